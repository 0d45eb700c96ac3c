"""The figures that compare methods: mean ranks, means, shortfalls and ROC curves."""

from math import ceil

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from rocfront.documents import Document
from rocfront.report.comparison.cost import duration
from rocfront.report.contents import logbook_columns
from rocfront.report.results import Results
from rocfront.report.style import GREY, INK, Panel, looks, new_axes, panel
from rocfront.study.measures import FAIR, PARTIAL_LIMIT

_LOWEST_FPR = 0.001
_MARKERS_PER_CURVE = 4
_LONG_NAME = 13
_MANY_GENERATIONS = 100
_LOGBOOK = {
    "hull_area": ("Hull area", "Training AUC of the hull (%)", 100),
    "front_size": ("Front size", "Survivors that no other dominates", 1),
    "diversity": ("Diversity", "Distinct ROC curves (%)", 100),
    "tree_size": ("Tree size", "Mean number of nodes", 1),
}
"""The title, the axis label and the scale of each column's panel."""


def critical_difference(results: Results, ranking: Document) -> Panel:
    """Mean ranks, with a bar beside each group of methods that cannot be told apart."""
    methods, groups = ranking["by_rank"], ranking["groups"]
    ranks = [ranking["ranks"][method] for method in methods]
    axes = _method_rows(f"Mean rank on {len(results.datasets)} data sets", methods)
    _dots(axes, results, methods, ranks, ranking["leading"] if ranking["generalises"] else methods)
    for row, rank in enumerate(ranks):
        axes.annotate(
            f"{rank:.1f}", (rank, row), (7, 0), textcoords="offset points", va="center", size=8.5
        )
    span = len(methods) - 1
    start, step = len(methods) + 0.16 * span, 0.045 * span
    for place, (first, last) in enumerate(groups):
        axes.vlines(start + place * step, first - 0.25, last + 0.25, color=INK, linewidth=2.5)
    ticks = MaxNLocator(6, integer=True).tick_values(1, len(methods))
    axes.set_xticks([1, *(tick for tick in ticks if 1 + span / 10 < tick <= len(methods))])
    axes.set(xlim=(1 - span / 20, start + len(groups) * step), xlabel="Mean rank (1 is best)")
    alt = ", ".join(f"{method} {rank:.1f}" for method, rank in zip(methods, ranks, strict=True))
    return panel(axes, "ranks", f"Critical-difference diagram. Mean ranks: {alt}.")


def means(results: Results, ranking: Document) -> Panel:
    """Each method's mean AUC over the data sets, with its interval over folds."""
    methods = ranking["order"]
    axes = _method_rows(f"Mean over {len(results.datasets)} data sets", methods)
    mean, low, high = np.array([results.mean(results.datasets, m, FAIR) for m in methods]).T
    axes.hlines(range(len(methods)), low, high, color=INK, linewidth=0.8)
    _dots(axes, results, methods, mean.tolist(), ranking["leading"])
    axes.set(xlabel="Held-out AUC (%)")
    alt = ", ".join(f"{method} {value:.1f}" for method, value in zip(methods, mean, strict=True))
    return panel(axes, "means", f"Mean held-out AUC: {alt}.")


def shortfalls(results: Results, ranking: Document) -> Panel:
    """How far each method is behind the best one on each data set."""
    methods, look = ranking["order"], looks(results.methods)
    values = np.array(
        [[results.nearest(name, m, FAIR).mean() for name in results.datasets] for m in methods]
    )
    gaps = values.max(axis=0) - values
    axes, medians = _method_rows("Behind the best, by data set", methods), np.median(gaps, axis=1)
    for row, method in enumerate(methods):
        axes.plot(gaps[row], [row] * len(gaps[row]), "o", color=look[method].colour, alpha=0.5)
    axes.plot(medians, range(len(methods)), "|", color=INK, markersize=12, markeredgewidth=1.8)
    axes.set_xscale("symlog", linthresh=1)
    axes.set_xticks([0, 0.5, 1, 2, 5, 10, 20, 50], ["0", "0.5", "1", "2", "5", "10", "20", "50"])
    axes.set(xlabel="Points of AUC", xlim=(-0.08, 1.2 * max(gaps.max(), 1)))
    alt = ", ".join(f"{method} {gap:.1f}" for method, gap in zip(methods, medians, strict=True))
    return panel(axes, "shortfalls", f"Median points of AUC behind the best method: {alt}.")


def mean_curves(results: Results, order: list[str]) -> list[Panel]:
    """Every method's test curve, averaged over folds and data sets: whole, and at low FPR."""
    datasets, zoom = results.datasets, (_LOWEST_FPR, PARTIAL_LIMIT)
    return [
        _curves(results, order, datasets, "roc", "The whole curve", (0, 1)),
        _curves(results, order, datasets, "roc-low", "At few false alarms", zoom),
    ]


def dataset_curves(results: Results, order: list[str], dataset: str) -> Panel:
    name, title = f"curves-{dataset}", results.title(dataset)
    return _curves(results, order, [dataset], name, title, (_LOWEST_FPR, 1))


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


def cost(results: Results, ranking: Document, seconds: dict[str, float]) -> Panel:
    """Each method's mean AUC against the time of a typical fit."""
    methods = results.methods
    axes = new_axes("", 4.6, max(3.4, 1 + 0.19 * len(methods)))
    look = looks(methods)
    auc = ranking["means"]
    # The names stand in a column at the right, in the order of the points, so that none overlap.
    heights = (np.arange(len(methods)) + 0.5) / len(methods)
    for method, height in zip(sorted(methods, key=auc.get), heights, strict=True):
        colour, marker, _ = look[method]
        style: Document = {"color": colour, "marker": marker, "markeredgewidth": 1.2}
        style["mfc"] = colour if method in ranking["leading"] else "white"
        axes.plot(seconds[method], auc[method], markersize=7, zorder=4, **style)
        axes.text(1.04, height, method, transform=axes.transAxes, va="center", size=8.5)
        axes.annotate(
            "", (seconds[method], auc[method]), (1.03, height), textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "alpha": 0.6},
        )  # fmt: skip
    axes.set(xscale="log", xlabel="CPU seconds of one fit", ylabel="Mean held-out AUC (%)")
    axes.set_xlim(min(seconds.values()) / 3.2, max(seconds.values()) * 3.2)
    is_narrow = max(seconds.values()) < 30 * min(seconds.values())
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 3) if is_narrow else (1,)),
        major_formatter=FuncFormatter(lambda time, _: f"{time:g}"),
        minor_locator=NullLocator(),
    )
    alt = ", ".join(f"{m} {auc[m]:.1f} in {duration(time)}" for m, time in seconds.items())
    return panel(axes, "cost", f"Mean AUC against fit time: {alt}.")


def convergence(results: Results, logbook: list[Document]) -> list[Panel]:
    """Each column of the logbook by generation, as a mean over the folds and the data sets."""
    records = pd.DataFrame(logbook).drop(columns="dataset").astype({"tree_size": float})
    means = records.groupby(["method", "generation"], sort=False).mean()
    look = looks(list(dict.fromkeys([*results.methods, *records["method"]])))
    panels = []
    for column in logbook_columns(results.described):
        title, label, scale = _LOGBOOK[column]
        lines = dict(list((scale * means[column].dropna()).groupby("method", sort=False)))
        axes = new_axes(title, height=3.2 + 0.19 * ceil(len(lines) / 2))
        for method, values in lines.items():
            colour, marker, line = look[method]
            style: Document = {"color": colour, "marker": marker, "linestyle": line}
            axes.plot(values.to_numpy(), label=method, markevery=[-1], **style)
        axes.set(xlabel="Generation", ylabel=label)
        if records["generation"].max() >= _MANY_GENERATIONS:
            axes.set_xscale("symlog", linthresh=1, linscale=0.3)
            axes.xaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
            axes.set(xlabel="Generation (log scale)", xlim=(0, 1.3 * records["generation"].max()))
        axes.figure.legend(axes.lines, list(lines), loc="outside lower center", ncols=2)
        alt = ", ".join(
            f"{method} from {values.iloc[0]:.1f} to {values.iloc[-1]:.1f}"
            for method, values in lines.items()
        )
        panels.append(panel(axes, f"convergence-{column}", f"{label} by generation: {alt}."))
    return panels


def _curves(
    results: Results,
    methods: list[str],
    datasets: list[str],
    name: str,
    title: str,
    limits: tuple[float, float],
) -> Panel:
    """Overlay curves between two false positive rates, on a log scale unless the first is zero."""
    columns = 3 if max(map(len, methods)) < _LONG_NAME else 2
    axes = new_axes(title, 4.4, 3.7 + 0.19 * ceil(len(methods) / columns))
    fpr, look = np.array(results.curves["fpr"]), looks(results.methods)
    shown = (fpr >= limits[0] * 0.999) & (fpr <= limits[1] * 1.001)
    spaced = np.geomspace if limits[0] else np.linspace
    # The methods' markers take turns along the axis, so that they do not hide each other.
    places = spaced(*limits, _MARKERS_PER_CURVE * len(methods) + 2)[1:-1]
    marked = np.abs(fpr[shown] - places[:, None]).argmin(axis=1)
    tpr = {(row["dataset"], row["method"]): row["tpr"] for row in results.curves["rows"]}
    for place, method in enumerate(methods):
        axes.plot(
            fpr[shown], np.mean([tpr[dataset, method] for dataset in datasets], axis=0)[shown],
            color=look[method].colour, linestyle=look[method].line, marker=look[method].marker,
            markevery=marked[place :: len(methods)].tolist(), markersize=4.5, linewidth=1.1,
            label=method, zorder=3 - place / len(methods),
        )  # fmt: skip
    if limits[0]:
        axes.set_xscale("log")
        axes.xaxis.set(
            major_formatter=FuncFormatter(lambda rate, _: f"{rate:g}"),
            minor_locator=NullLocator(),
        )
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    axes.figure.legend(axes.lines, methods, loc="outside lower center", ncols=columns)
    return panel(axes, name, f"{title}: the mean test ROC curves of {', '.join(methods)}.")


def _method_rows(title: str, methods: list[str]) -> Axes:
    axes = new_axes(title, 4.6, 1.0 + 0.24 * len(methods))
    axes.set_yticks(range(len(methods)), methods)
    axes.set_ylim(len(methods) - 0.4, -0.6)
    return axes


def _dots(
    axes: Axes, results: Results, methods: list[str], values: list[float], filled: list[str]
) -> None:
    look = looks(results.methods)
    for row, (method, value) in enumerate(zip(methods, values, strict=True)):
        colour = look[method].colour
        face = colour if method in filled else "white"
        axes.plot(value, row, "o", color=colour, mfc=face, markersize=7, markeredgewidth=1.5)
