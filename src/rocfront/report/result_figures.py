"""Figures of the results: GP-IBC against the paper, every fold, and the paper's Figures 5 to 7."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.collections import LineCollection

from rocfront.documents import Document
from rocfront.report.results import Results
from rocfront.report.style import (
    COLOURS,
    INK,
    Panel,
    looks,
    new_axes,
    panel,
    roc_axes,
)
from rocfront.study.measures import FAIR, MEASURES


def reproduced(results: Results) -> Panel:
    """GP-IBC on each data set: as published, and under each reading that is free of test labels."""
    axes = new_axes("GP-IBC: published and reproduced", 4.6, 2.1 + 0.55 * len(results.compared))
    rows, colour = np.arange(len(results.compared)), COLOURS["GP-IBC"]
    published, deviation, _ = np.array(results.reported("GP-IBC")).T
    left = published - deviation
    band = axes.barh(
        rows,
        np.minimum(published + deviation, 100) - left,
        0.84,
        left,
        color="#E2E2E2",
        linewidth=0,
    )
    stroke = axes.vlines(published, rows - 0.42, rows + 0.42, color=INK, linewidth=2)
    legend: dict[str, Any] = {"Published, with its standard deviation": (band, stroke)}
    for measure, shift, marker, face, note in [
        (FAIR, -0.25, "o", colour, " (the fair reading)"),
        ("auc_stored", 0, "s", "white", ""),
        ("auc", 0.25, "^", "white", ""),
    ]:
        mean, low, high = np.array(
            [results.mean([n], "GP-IBC", measure) for n in results.compared]
        ).T
        axes.hlines(rows + shift, low, high, color=colour, linewidth=1, alpha=0.6)
        (legend[f"Ours: {MEASURES[measure].label.lower()}{note}"],) = axes.plot(
            mean, rows + shift, marker, color=colour, markerfacecolor=face, markersize=6
        )
    axes.set_yticks(rows, [results.title(name) for name in results.compared])
    axes.use_sticky_edges = False
    axes.set(xlabel="AUC (%)", ylim=(len(rows) - 0.5, -0.5), xlim=(None, 100.6))
    axes.grid(axis="y", visible=False)
    axes.figure.legend(legend.values(), legend, loc="outside lower center")
    alt = "; ".join(
        f"{results.title(name)}: published {value:.1f}, ours as a vote "
        f"{results.values(name, 'GP-IBC', FAIR).mean():.1f}"
        for name, value in zip(results.compared, published, strict=True)
    )
    return panel(axes, "reproduced", f"AUC of GP-IBC. {alt}.")


def folds(results: Results, dataset: str) -> Panel:
    """Each method's held-out AUC on one data set: every fold, the mean and its interval."""
    methods = [method for method in results.methods if results.has(dataset, method, "auc")]
    axes = new_axes(results.title(dataset), height=1.0 + 0.2 * len(methods))
    rows = pd.DataFrame({method: results.nearest(dataset, method, FAIR) for method in methods})
    mean, low, high = np.array([results.mean([dataset], method, FAIR) for method in methods]).T
    palette = {method: look.colour for method, look in looks(results.methods).items()}
    sns.stripplot(rows, orient="h", palette=palette, jitter=False, size=5.5, alpha=0.8, ax=axes)
    axes.hlines(range(len(methods)), low, high, color=INK, linewidth=0.8, zorder=4)
    axes.plot(
        mean, range(len(methods)), "|", color=INK, markersize=11, markeredgewidth=1.8, zorder=4
    )
    axes.set(xlabel="Held-out AUC (%)")
    alt = ", ".join(f"{method} {value:.1f}" for method, value in zip(methods, mean, strict=True))
    return panel(axes, f"folds-{dataset}", f"Mean held-out AUC on {results.title(dataset)}: {alt}.")


def sweeps(results: Results) -> list[Panel]:
    """Figure 5: AUC against the generations and against the population."""
    settings, panels = results.config["sweeps"], []
    rows = results.sweep[results.sweep["measure"] == FAIR].assign(
        value=lambda frame: 100 * frame["value"]
    )
    limits = (
        rows.groupby(["method", "population", "generations"])["value"].mean().agg(["min", "max"])
    )
    for letter, varied, steps, fixed in [
        ("a", "generations", settings["generations"], "population"),
        ("b", "population", settings["populations"], "generations"),
    ]:
        value = settings[f"fixed_{fixed}"]
        axes = new_axes(f"({letter}) {fixed.capitalize()} fixed at {value}", height=3.9)
        shown = rows[(rows[fixed] == value) & rows[varied].isin(steps)]
        order = ["L", "L-IBC", "GP", "GP-IBC"]
        sns.lineplot(
            shown, x=varied, y="value", hue="method", style="method", hue_order=order,
            style_order=order, palette=COLOURS, markers=["o", "o", "s", "s"],
            dashes=[(3, 2), "", (3, 2), ""], errorbar=None, ax=axes,
        )  # fmt: skip
        axes.set(xlabel=varied.capitalize(), ylabel="Held-out AUC of the vote (%)")
        axes.set_ylim(limits["min"] - 1, limits["max"] + 1)
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        axes.legend().remove()
        alt = f"Mean held-out AUC of L, L-IBC, GP and GP-IBC against the {varied}."
        panels.append(panel(axes, f"figure5{letter}", alt))
    return panels


def traced_fold(trace: Document, name: str) -> list[Panel]:
    """Figures 6 and 7: one fold's pool and its combination, on training and on test rows."""
    panels = []
    for side, rows in [("train", "Training"), ("test", "Test")]:
        curves = [np.transpose(curve) for curve in trace[side]["members"]]
        axes = roc_axes(f"{rows} rows: the pool")
        for lines, colour, label in [
            (curves, "#C4C4C4", f"All {len(curves)} members"),
            (
                [curves[member] for member in trace["used"]],
                INK,
                f"The {len(trace['used'])} that IBC uses",
            ),
        ]:
            axes.add_collection(
                LineCollection(
                    lines,
                    colors=colour,
                    linewidths=0.25,
                    alpha=0.3 if colour == INK else 1,
                    rasterized=True,
                )
            )
            axes.plot([], [], color=colour, label=label)
        axes.legend(loc="lower right", frameon=True)
        alt = f"The ROC curve of every tree on the {rows.lower()} rows."
        panels.append(panel(axes, f"{name}-{side}-pool", alt))

        axes, areas = roc_axes(f"{rows} rows: hull and IBC"), []
        for key, method, label, marker in [
            ("hull", "GP", "Pool hull", "s"),
            ("ibc", "GP-IBC", "IBC", "o"),
        ]:
            found = trace[side][key]
            fp, tp = np.transpose(sorted(zip(found["fp"], found["tp"], strict=True)))
            areas.append(f"{label}: AUC {100 * found['auc']:.1f}")
            axes.plot(
                fp / found["negatives"], tp / found["positives"], color=COLOURS[method],
                marker=marker, markersize=4, linestyle="--" if key == "hull" else "-",
                label=areas[-1],
            )  # fmt: skip
        axes.legend(loc="lower right")
        panels.append(panel(axes, f"{name}-{side}-ibc", f"{rows} rows. {'. '.join(areas)}."))
    return panels
