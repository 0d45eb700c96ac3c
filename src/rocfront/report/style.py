"""The look that all figures share. Each panel is its own SVG, so a phone can stack them."""

import io
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Panel = dict[str, Any]
"""A `name`, the `alt` text, the `svg`, and the matplotlib `figure`."""

# From the palettes of Okabe and Ito and of Paul Tol. A pool has the lighter shade, its combination
# the darker, and the baselines are grey. No figure tells the methods apart by colour alone.
COLOURS = {
    "L": "#56B4E9",
    "L-IBC": "#0072B2",
    "GP": "#E69F00",
    "GP-IBC": "#D55E00",
    "LRS": "#7FCEB9",
    "LRS-IBC": "#009E73",
    "SVM-P": "#CC79A7",
    "GP-VAL": "#C9B037",
    "GP-VAL-IBC": "#8C6D1F",
    "GP-DIV": "#E8A090",
    "GP-DIV-IBC": "#A33B2A",
    "Ensemble": "#332288",
    "Rule": "#882255",
    "Combiner": "#8877CC",
    "Logistic": "#B0B0B0",
    "SVM": "#8A8A8A",
    "Forest": "#666666",
    "Boosting": "#444444",
}
INK, GREY = "#222222", "#8A8A8A"
SERIES = ["#332288", "#AA4499", "#117733", "#999933"]
"""For lines that stand for no method of the study."""

# For users' methods, from Tol's palettes. Neighbours differ in lightness as well as in hue.
_SPARE_COLOURS = [
    "#117733", "#EE3377", "#33BBEE", "#997700", "#000000", "#EE7733",
    "#004488", "#44AA99", "#994455", "#BBBB44", "#AA4499", "#6699CC",
]  # fmt: skip
# Their numbers share no factor, so the first 36 methods each have a pair of their own.
_MARKERS, _LINES = "os^DvP<X>", ["-", "--", "-.", ":"]


class Look(NamedTuple):
    colour: str
    marker: str
    line: str


def looks(methods: Sequence[str]) -> dict[str, Look]:
    """Return how each of a study's methods is drawn."""
    spare = cycle(_SPARE_COLOURS)
    return {
        method: Look(COLOURS.get(method) or next(spare), marker, line)
        for method, marker, line in zip(methods, cycle(_MARKERS), cycle(_LINES))
    }


def use_style() -> None:
    """Set the look for the rest of the process."""
    mpl.use("svg")
    mpl.style.use(_styles())


def styled() -> AbstractContextManager[None]:
    """Set the look within a block, whatever the user's own settings are."""
    return mpl.style.context(_styles(), after_reset=True)


def _styles() -> list[Any]:
    settings: dict[str, Any] = {
        "font.sans-serif": ["DejaVu Sans", "Verdana"],
        "grid.color": "#E6E6E6",
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "axes.titlesize": 10.5,
        "axes.titleweight": "bold",
        "lines.linewidth": 1.2,
        "lines.markersize": 4.8,
        "lines.markeredgewidth": 1.0,
        "patch.edgecolor": "white",
        "patch.force_edgecolor": True,
        "patch.linewidth": 0.8,
        **dict.fromkeys(["font.size", "axes.labelsize"], 10.08),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], 9.24),
        "pdf.fonttype": 42,  # Many publishers refuse the default, Type 3.
        "svg.fonttype": "none",
        "svg.hashsalt": "rocfront",
        "text.parse_math": False,
    }
    # Matplotlib's copy of seaborn's theme spares the card the import of seaborn.
    return ["seaborn-v0_8-whitegrid", "seaborn-v0_8-paper", settings]


def new_axes(title: str = "", width: float = 3.9, height: float = 3.7) -> Axes:
    axes = Figure(figsize=(width, height), layout="constrained").add_subplot()
    axes.set_title(title, loc="left")
    return axes


def roc_axes(title: str = "") -> Axes:
    axes = new_axes(title)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7, linestyle=":")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    return axes


def panel(axes: Axes, name: str, alt: str) -> Panel:
    """Render a panel. The same data always gives the same bytes."""
    stream = io.StringIO()
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.savefig(stream, format="svg", dpi=100, metadata={"Date": None, "Creator": None})
    return {"name": name, "alt": alt, "svg": stream.getvalue(), "figure": figure}


def as_pdf(drawn: Panel) -> bytes:
    """Render a panel as PDF, with the layout that its SVG has."""
    stream = io.BytesIO()
    drawn["figure"].set_layout_engine("none")
    metadata = dict.fromkeys(["CreationDate", "Creator", "Producer"])
    drawn["figure"].savefig(stream, format="pdf", dpi=200, metadata=metadata)
    return stream.getvalue()
