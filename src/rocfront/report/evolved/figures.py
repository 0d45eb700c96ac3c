"""Figures of the evolved data sets: a gallery, the gap matrix, and the measures' sensitivity."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from rocfront.report.evolved.measures import outcomes
from rocfront.report.evolved.searches import READINGS, judged_key
from rocfront.report.evolved.sets import Evolved, Key
from rocfront.report.style import SERIES, Panel, new_axes, panel

_CLASSES = [("o", SERIES[0]), ("^", "#B8860B")]
_MARKS = {"differs": "●", "own error": "○", "blind": "×", "unsettled": ""}
_REGIONS = ListedColormap(["#DDDAF0", "#F9EFCF"])


def evolved_figures(evolved: Evolved) -> dict[str, list[Panel]]:
    contrasts = evolved.contrasts().query("against == 'reverse' and verdict != 'constant'")
    return {
        "raway1": [
            _boundaries(evolved, judged_key(reading), f"{reading.capitalize()} folds")
            for reading in READINGS
        ],
        "gap_matrix": [_gap_matrix(evolved)],
        "gallery": [
            _boundaries(evolved, ("strict", *pair), evolved.pair_title(*pair))
            for pair in evolved.pairs
        ],
        "sensitivity_map": [
            _sensitivity(evolved, rows, str(convention))
            for convention, rows in contrasts.groupby("convention", sort=False)
        ],
    }


def _boundaries(evolved: Evolved, key: Key, title: str) -> Panel:
    """The typical set of a group, under each classifier's decision regions."""
    protocol, favoured, rival = key
    (shown,) = (one for one in evolved.groups[key] if "regions" in one)
    X, y = np.array(shown["X"]), np.array(shown["y"])
    figure = Figure(figsize=(3.9, 2.4), layout="constrained")
    figure.suptitle(title, fontsize=10.5, fontweight="bold", x=0.012, ha="left")
    sides = [(favoured, shown["favoured_score"]), (rival, shown["rival_score"])]
    scores = [f"{evolved.titles[name]}: {100 * score:.0f}%" for name, score in sides]
    for axes, lines, score in zip(
        figure.subplots(1, 2), shown["regions"]["maps"], scores, strict=True
    ):
        axes.imshow(
            [list(map(int, line)) for line in lines], cmap=_REGIONS, vmin=0, vmax=1,
            extent=shown["regions"]["extent"], origin="lower", interpolation="none",
        )  # fmt: skip
        for label, (marker, colour) in enumerate(_CLASSES):
            axes.plot(
                *X[y == label].T,
                marker,
                color=colour,
                markersize=4.5,
                markeredgewidth=0.4,
                markeredgecolor="white",
            )
        axes.set(xticks=[], yticks=[], xlabel=score)
    alt = f"{len(y)} points of two classes under both decision boundaries. {'. '.join(scores)}."
    return panel(axes, f"evolved-{protocol}-{favoured}-over-{rival}", alt)


def _gap_matrix(evolved: Evolved) -> Panel:
    names = evolved.classifiers
    titles = [evolved.titles[name] for name in names]
    gaps = [
        [np.nan if a == b else evolved.mean(("strict", a, b), "gap").mean for b in names]
        for a in names
    ]
    axes = new_axes("Mean gap, in points of accuracy", 4.2, 3.9)
    sns.heatmap(
        pd.DataFrame(gaps, titles, titles), annot=True, fmt=".0f", cmap="Purples", vmin=0,
        cbar=False, square=True, linewidths=1, ax=axes,
    )  # fmt: skip
    axes.set(xlabel="Rival", ylabel="Favoured")
    axes.tick_params(axis="y", rotation=0)
    axes.grid(visible=False)
    return panel(axes, "gap-matrix", "The mean gap for each favoured classifier and rival.")


def _sensitivity(evolved: Evolved, rows: pd.DataFrame, convention: str) -> Panel:
    rows = rows.assign(
        pair=list(map(evolved.pair_title, rows["favoured"], rows["rival"])),
        mark=outcomes(rows).map(_MARKS),
    )
    values, marks, is_own_error = (
        rows.pivot(index="measure", columns="pair", values=column).loc[
            rows["measure"].unique(), rows["pair"].unique()
        ]
        for column in ("difference", "mark", "own_error")
    )
    axes = new_axes(f"Convention {convention}", height=2.0 + 0.2 * len(values))
    sns.heatmap(
        values, annot=marks.mask(is_own_error, ""), fmt="", cmap="PuOr", vmin=-8, vmax=8,
        linewidths=0.5, yticklabels=True,
        cbar_kws={"label": "Difference (control SDs)", "extend": "both"}, ax=axes,
    )  # fmt: skip
    for cell in rows[rows["own_error"]].itertuples():
        x, y = values.columns.get_loc(cell.pair), values.index.get_loc(cell.measure)
        axes.add_patch(Rectangle((x, y), 1, 1, facecolor="#C8C8C8", edgecolor="white", lw=0.5))
        axes.text(x + 0.5, y + 0.5, cell.mark, ha="center", va="center")
    axes.set(xlabel="", ylabel="")
    axes.set_xticklabels(values.columns, rotation=40, ha="right", fontsize=8)
    axes.tick_params(axis="y", rotation=0)
    alt = f"How far each {convention} measure differs between the two directions of each pair."
    return panel(axes, f"sensitivity-{convention}", alt)
