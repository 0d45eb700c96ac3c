"""Accuracy against fit time. Times differ between runs, so they stay out of the summary."""

from statistics import median

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from rocfront.documents import Document
from rocfront.escaping import csv_text
from rocfront.report.style import GREY, Panel, looks, new_axes, panel, use_style
from rocfront.report.table import Cell, Table
from rocfront.report.wording import number
from rocfront.study.comparison import records

_SHORTEST = 0.001


def timings_csv(seconds: dict[tuple[str, ...], Document], summary: Document) -> str:
    """Return the median CPU seconds of a fit by data set and method, with all that it builds on.

    `seconds` has each job's times by (data set, method, "fit" or "fusion").
    """
    rows = []
    for dataset in summary["datasets"]:
        for name, method in summary["study"]["methods"].items():
            parts = [seconds[dataset, method["pool"] or name, "fit"]["fit"]]
            if method["fusion"]:
                parts.append(seconds[dataset, method["folder"], "fusion"][method["fusion"]])
            for detector in method["scores_of"]:
                parts += seconds[dataset, detector, "fit"].values()
            rows.append((dataset, name, round(sum(map(median, parts)), 4)))
    return csv_text(["dataset", "method", "seconds"], rows)


def cost(timings: str, summary: Document) -> Document:
    """Return the times as `csv`, `table` and `panel`, and the `fastest` of the leading methods."""
    ranking = summary["comparison"]
    times: dict[str, list[float]] = {method: [] for method in ranking["order"]}
    for row in records(timings):
        times[row["method"]].append(float(row["seconds"]))
    seconds = {method: max(median(each), _SHORTEST) for method, each in times.items()}
    table = Table(["Method", "Mean AUC", "Median fit", "Longest fit"])
    for method, each in times.items():
        texts = number(ranking["means"][method], 2), _time(seconds[method]), _time(max(each))
        table.add(method, *map(Cell, texts))
    return {
        "csv": timings,
        "table": table.summary(),
        "panel": _scatter(seconds, ranking, list(summary["methods"])),
        "fastest": _fastest(seconds, ranking["leading"]),
    }


def _fastest(seconds: dict[str, float], leading: list[str]) -> dict[str, str]:
    leader, fastest = leading[0], min(leading, key=seconds.__getitem__)
    text = f"A typical fit takes {_time(seconds[fastest])} of CPU"
    if fastest != leader:
        text += f", against {_time(seconds[leader])} for {leader}"
    among = "them" if len(leading) == len(seconds) else f"the {len(leading)} leading methods"
    lead = f"Of {among}, {fastest} is the fastest."
    lead = lead if len(leading) > 1 else "What it costs."
    return {"lead": lead, "text": f"{text}."}


def _scatter(seconds: dict[str, float], ranking: Document, methods: list[str]) -> Panel:
    use_style()
    axes, look = new_axes("", 4.6, max(3.4, 1 + 0.19 * len(methods))), looks(methods)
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
    alt = ", ".join(f"{m} {auc[m]:.1f} in {_time(time)}" for m, time in seconds.items())
    return panel(axes, "cost", f"Mean AUC against fit time: {alt}.")


def _time(seconds: float) -> str:
    return f"{seconds:,.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
