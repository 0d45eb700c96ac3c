"""The paper's Figures 1 to 4, which explain the method on synthetic scores."""

import numpy as np

from rocfront.documents import Document
from rocfront.report.style import GREY, INK, SERIES, Panel, panel, roc_axes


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
