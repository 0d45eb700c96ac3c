"""The opening figure, and Figures 1 to 7 of Lévesque et al."""

from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from rocfront.documents import Document
from rocfront.report.intervals import Estimate
from rocfront.report.replication.readings import HULL
from rocfront.report.results import Results
from rocfront.report.style import (
    COLOURS,
    GREY,
    INK,
    SERIES,
    Panel,
    new_axes,
    panel,
    roc_axes,
)
from rocfront.study.measures import FAIR, MEASURES
from rocfront.study.methods import CONTROL

_HEADLINE_MARKS: dict[str, Document] = {
    "Published": {"marker": "D", "color": INK},
    "Ours, as described": {"marker": "s", "color": "#D55E00"},
    "Ours, as a vote": {"marker": "o", "color": "#0072B2"},
    "Ours, the pool's hull": {"marker": "^", "color": "#009E73"},
}


def headline(results: Results) -> Panel:
    """The paper's three main numbers beside ours, and what a hull finds in shuffled labels."""

    def ours(method: str, measure: str, datasets: list[str] = results.compared) -> Estimate:
        return results.mean(datasets, method, measure)

    published, described, vote, picked = _HEADLINE_MARKS
    rows: dict[str, dict[str, Estimate | float]] = {
        title: {
            published: results.published_mean(method),
            described: ours(method, "auc"),
            vote: ours(method, FAIR),
        }
        for title, method in [("Trees alone", "GP"), ("Trees combined\nby IBC", "GP-IBC")]
    }
    rows["Hull on the\ntest rows"] = {
        published: results.published_mean(HULL),
        described: ours("GP-IBC", "auc_hull"),
        picked: ours("GP", "auc_members_hull"),
    }
    blocks = [rows]
    if len(results.control):
        shuffled: dict[str, Estimate | float] = {
            vote: ours("GP", FAIR, [CONTROL]),
            picked: ours("GP", "auc_members_hull", [CONTROL]),
        }
        blocks.append({"Trees on\nshuffled labels": shuffled})

    figure = Figure(figsize=(4.7, 4.2), layout="constrained")
    heights = [len(block) for block in blocks]
    column = figure.subplots(len(blocks), height_ratios=heights, squeeze=False)[:, 0]
    handles = {}
    alt = []
    for axes, block in zip(column, blocks, strict=True):
        for row, (title, marks) in enumerate(block.items()):
            for height, (name, found) in zip(
                np.linspace(-0.26, 0.26, 3), marks.items(), strict=False
            ):
                style = _HEADLINE_MARKS[name]
                mean = found.mean if isinstance(found, Estimate) else found
                if isinstance(found, Estimate):
                    axes.hlines(row + height, found.low, found.high, color=style["color"], lw=1)
                (handles[name],) = axes.plot(mean, row + height, ls="", markersize=6.5, **style)
                alt.append(f"{' '.join(title.split())}, {name.lower()}: {mean:.1f}")
        axes.set_yticks(range(len(block)), list(block))
        axes.set_yticks(np.arange(len(block) - 1) + 0.5, minor=True)
        axes.set_ylim(len(block) - 0.5, -0.5)
        axes.grid(axis="y", visible=False)
        axes.grid(axis="y", which="minor", visible=True)
    axes.set_xlabel("Area under the ROC curve (AUC), in percent")
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=2)
    return panel(axes, "headline", "; ".join(alt) + ".")


def method_figures(examples: Document) -> dict[str, list[Panel]]:
    return {
        "figure1": [_equal_auc(examples["equal_auc"])],
        "figure2": [_dominance(examples["dominance"])],
        "figure3": [_bins(examples["bins"])],
        "figure4": [_combination(examples["combination"])],
    }


def _equal_auc(curves: list[Document]) -> Panel:
    axes = roc_axes()
    for name, curve, colour in zip("AB", curves, SERIES, strict=False):
        axes.plot(
            curve["fpr"], curve["tpr"], color=colour, label=f"{name}: AUC {100 * curve['auc']:.1f}"
        )
    axes.legend(loc="lower right")
    return panel(axes, "figure1", "Two ROC curves that cross and enclose the same area.")


def _dominance(example: Document) -> Panel:
    axes = roc_axes()
    edges = np.linspace(0, 1, len(example["front"]) + 1)
    axes.stairs(example["front"], edges, baseline=None, color="#D0D0D0", linewidth=6, label="Front")
    for name, curve, colour in zip("ABCD", example["curves"], SERIES, strict=True):
        status, style = ("dominated", "--") if curve["dominated"] else ("not dominated", "-")
        axes.plot(curve["fpr"], curve["tpr"], style, color=colour, label=f"{name}: {status}")
    axes.legend(loc="lower right")
    return panel(axes, "figure2", "Four ROC curves with their front; a dominated curve is dashed.")


def _bins(example: Document) -> Panel:
    axes, bins = roc_axes(), example["bins"]
    left = np.arange(len(bins)) / len(bins)
    axes.bar(left, bins, 1 / len(bins), align="edge", color="#D9D6EC", label=f"{len(bins)} bins")
    axes.plot(example["curve"]["fpr"], example["curve"]["tpr"], color=SERIES[0], label="ROC curve")
    axes.legend(loc="lower right", frameon=True)
    return panel(axes, "figure3", "An ROC curve over a histogram with one bar per negative row.")


def _combination(example: Document) -> Panel:
    axes = roc_axes()
    lines: list[tuple[str, Document, Document]] = [
        ("A", example["curves"][0], {"color": SERIES[0]}),
        ("B", example["curves"][1], {"color": SERIES[1]}),
        ("Their hull", example["hull"], {"color": GREY, "linestyle": "--"}),
        ("Combined", example["ibc"], {"color": INK, "marker": "o", "markersize": 3}),
    ]
    for name, curve, style in lines:
        axes.plot(
            curve["fpr"], curve["tpr"], label=f"{name}: AUC {100 * curve['auc']:.1f}", **style
        )
    axes.legend(loc="lower right")
    return panel(axes, "figure4", "Two ROC curves, their hull, and their Boolean combination.")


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
        (FAIR, -0.25, "o", colour, ""),
        ("auc_stored", 0, "s", "white", ""),
        ("auc", 0.25, "^", "white", " (as described)"),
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
            ("hull", "GP", "Pool alone", "s"),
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
        if side == "test":
            best = trace["test"]["members_hull"]
            areas.append(f"Pool's hull on these rows: AUC {100 * best['auc']:.1f}")
            axes.plot(best["fpr"], best["tpr"], ":", color=INK, label=areas[-1])
        axes.legend(loc="lower right")
        panels.append(panel(axes, f"{name}-{side}-ibc", f"{rows} rows. {'. '.join(areas)}."))
    return panels
