"""The look of the displays: lines that differ in colour and dash, bands, and ROC axes."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import cbook, pyplot, ticker
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from rocfront.arrays import Floats

# Okabe and Ito's palette, less its yellow. The dashes tell curves apart in greyscale.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9"]
_DASHES = ["-", "--", "-.", ":"]
_LABELS = ("False positive rate", "True positive rate")
_CLINICAL_LABELS = ("1 \N{MINUS SIGN} Specificity", "Sensitivity")
_REFERENCE = "_reference"


def axes_or_new(ax: Axes | None) -> Axes:
    """Return `ax`, or else the axes of a new square figure."""
    return pyplot.subplots(figsize=(4.8, 4.8), layout="constrained")[1] if ax is None else ax


def draw_curve(ax: Axes, x: Floats, y: Floats, own: dict[str, Any], line: dict[str, Any]) -> Line2D:
    """Draw the next curve of `ax`. The user's `line` overrides the display's `own` properties."""
    drawn = sum(not str(other.get_label()).startswith(_REFERENCE) for other in ax.get_lines())
    style: dict[str, Any] = {}
    if mpl.rcParams["axes.prop_cycle"] == mpl.rcParamsDefault["axes.prop_cycle"]:
        style = {
            "color": _COLOURS[drawn % len(_COLOURS)],
            "linestyle": _DASHES[drawn % len(_DASHES)],
        }
    return ax.plot(x, y, **(style | own | cbook.normalize_kwargs(line, Line2D)))[0]


def draw_band(ax: Axes, band: Floats | None, curve: Line2D) -> PolyCollection | None:
    """Shade between the limits of `band`, whose rows are positions, lower and upper limits."""
    if band is None:
        return None
    x, low, high = band
    return ax.fill_between(x, low, high, color=curve.get_color(), alpha=0.13, linewidth=0)


def draw_reference(ax: Axes, x: Any, y: Any) -> None:
    """Draw the curve of a classifier that knows nothing, unless `ax` has it."""
    if all(line.get_label() != _REFERENCE for line in ax.get_lines()):
        ax.plot(x, y, color="0.55", linewidth=0.8, linestyle=":", label=_REFERENCE)


def draw_legend(ax: Axes, corner: Any) -> None:
    """Draw the legend, if any curve has a name."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc=corner, fontsize="small", edgecolor="none", framealpha=0.7, handlelength=2.4)


def set_roc_axes(ax: Axes, log_from: float | None, clinical: bool) -> None:
    """Make `ax` square ROC axes, whose FPR is logarithmic from `log_from` if that is given."""
    diagonal = np.append(0, np.geomspace(1e-8, 1, 200))
    draw_reference(ax, diagonal, diagonal)
    xlabel, ylabel = _CLINICAL_LABELS if clinical or ax.get_ylabel() == "Sensitivity" else _LABELS
    ax.set(xlabel=xlabel, ylabel=ylabel, ylim=(-0.02, 1.02))
    if log_from is None:
        ax.set(xlim=(-0.02, 1.02), aspect="equal")
        return
    left = log_from
    if ax.get_xscale() == "log" and not ax.get_autoscalex_on():
        left = min(left, ax.get_xlim()[0])
    ax.set(aspect="auto", box_aspect=1, xscale="log")
    ax.set_xlim(left, 1)
    ax.xaxis.set_major_formatter(
        ticker.FuncFormatter(lambda x, _: f"{x:.8f}".rstrip("0").rstrip("."))
    )
