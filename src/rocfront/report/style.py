"""The look that all figures share. Each panel is its own SVG, so a phone can stack them."""

import io
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Panel = dict[str, str]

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


def use_style() -> None:
    settings: dict[str, Any] = {
        "font.sans-serif": ["DejaVu Sans", "Verdana"],
        "grid.color": "#E6E6E6",
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "axes.titlesize": 10.5,
        "axes.titleweight": "bold",
        "svg.fonttype": "none",
        "svg.hashsalt": "rocfront",
        "text.parse_math": False,
    }
    mpl.use("svg")
    sns.set_theme("paper", "whitegrid", font_scale=1.05, rc=settings)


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


def legend_below(axes: Axes, columns: int = 2) -> None:
    axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)


def panel(axes: Axes, name: str, alt: str) -> Panel:
    """Render a panel. The same data always gives the same bytes."""
    stream = io.StringIO()
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.savefig(stream, format="svg", dpi=100, metadata={"Date": None, "Creator": None})
    return {"name": name, "alt": alt, "svg": stream.getvalue()}
