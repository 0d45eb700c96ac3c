"""The whole grid of readings in one figure."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.patches import Rectangle

from rocfront.documents import Document
from rocfront.report.replication.readings import COLUMNS, HULL
from rocfront.report.style import INK, Panel, new_axes, panel

# One hue from dark to light, which needs no colour vision. The darkest is the closest.
_SHADES = ListedColormap(["#08519C", "#6BAED6", "#C6DBEF", "#F2F2F2"])
_RATIOS = BoundaryNorm([0, 1, 2, 4, 8], _SHADES.N, clip=True)
_FAMILIES = {False: "Nothing is picked by test labels", True: "Test labels pick the points"}
_PARTS = ["Error of the means", "Error of the standard deviations"]
_TABLES = {"L": "2", "GP": "2", "L-IBC": "1, 2", "GP-IBC": "1–4", "LRS-IBC": "3", HULL: "4"}
_LABEL_WIDTH, _GAP = 6.6, 0.4
_PLACES = [
    (part, column, part * (len(COLUMNS) + _GAP) + index)
    for part in range(len(_PARTS))
    for index, column in enumerate(COLUMNS)
]


def readings_figure(summary: Document) -> Panel:
    """Draw readings against the published columns, from `ScoredReadings.summary`."""
    rows, yardsticks = summary["rows"], summary["yardsticks"]
    lines = len(rows) + len(_FAMILIES) * 1.5 + 1
    axes = new_axes(width=9.4, height=0.205 * (lines + 4) + 0.6)
    axes.set(xlim=(-_LABEL_WIDTH, _PLACES[-1][2] + 1), ylim=(lines, -3.6))
    axes.set_axis_off()
    for part, title in enumerate(_PARTS):
        middle = part * (len(COLUMNS) + _GAP) + len(COLUMNS) / 2
        _write(axes, middle, -3, f"{title}, in points", weight="bold")
    for y, label in [
        (-1.6, "Published column"),
        (-0.6, "Table"),
        (0.5, "Two runs would differ by"),
    ]:
        _write(axes, -0.15, y, label, ha="right", style="italic")
    for part, column, x in _PLACES:
        _write(axes, x + 0.5, -1.6, "Hull" if column == HULL else column, size=7.5)
        _write(axes, x + 0.5, -0.6, _TABLES[column], size=7.5)
        _write(axes, x + 0.5, 0.5, _points(yardsticks[column][part]), style="italic")
    top = 1.0
    for optimistic, family in _FAMILIES.items():
        axes.axhline(top + 0.3, color=INK, linewidth=0.8)
        _write(axes, -0.15, top + 1, family, ha="right", weight="bold")
        top += 1.5
        for row in (row for row in rows if row["optimistic"] == optimistic):
            _write(axes, -0.15, top + 0.5, row["label"], ha="right")
            for part, column, x in _PLACES:
                if column in row["cells"]:
                    error, compatible = row["cells"][column][part]
                    _cell(axes, x, top, error, error / yardsticks[column][part], compatible)
            top += 1
    bar = axes.figure.colorbar(
        ScalarMappable(_RATIOS, _SHADES), ax=axes, location="bottom", shrink=0.3, aspect=25,
        fraction=0.02, pad=0.01, anchor=(0.75, 1), ticks=_RATIOS.boundaries[:-1],
    )  # fmt: skip
    bar.set_label("Error as a multiple of what two runs would differ by", size=8.5)
    alt = (
        f"A grid of {len(rows)} readings against {len(COLUMNS)} published columns, shaded by the "
        "error of the means and of the standard deviations. readings.csv has its values."
    )
    return panel(axes, "readings", alt)


def _cell(axes: Axes, x: float, y: float, error: float, ratio: float, compatible: bool) -> None:
    shade = int(np.asarray(_RATIOS(ratio)))
    axes.add_artist(Rectangle((x, y), 1, 1, facecolor=_SHADES(shade), edgecolor="white"))
    text = f"{_points(error)}•" if compatible else _points(error)
    _write(axes, x + 0.5, y + 0.55, text, size=8, color=INK if shade else "white")


def _write(axes: Axes, x: float, y: float, text: str, **style: object) -> None:
    axes.text(x, y, text, {"ha": "center", "va": "center", "size": 8.5} | style, in_layout=False)


def _points(value: float) -> str:
    if value < 0.995:
        return f"{value:.2f}"
    return f"{value:.1f}" if value < 9.95 else f"{value:.0f}"
