"""How long the methods take to fit. Times differ between runs, so they stay out of tables/."""

from statistics import median

import pandas as pd

from rocfront.documents import Document
from rocfront.report.results import Results
from rocfront.report.table import Cell, Table, number_cell

_SHORTEST = 0.001


def fit_seconds(seconds: dict[tuple[str, ...], Document], results: Results) -> pd.DataFrame:
    """Return the median CPU seconds of a fit by data set and method, with all that it builds on.

    `seconds` has each job's times by (data set, method, "fit" or "fusion").
    """
    rows = []
    for dataset in results.datasets:
        for name, method in results.described.items():
            parts = [seconds[dataset, method["pool"] or name, "fit"]["fit"]]
            if method["fusion"]:
                parts.append(seconds[dataset, method["folder"], "fusion"][method["fusion"]])
            for detector in method["scores_of"]:
                parts += seconds[dataset, detector, "fit"].values()
            rows.append((dataset, name, round(sum(map(median, parts)), 4)))
    return pd.DataFrame(rows, columns=["dataset", "method", "seconds"])


def typical_seconds(times: pd.DataFrame) -> dict[str, float]:
    """Return each method's median over the data sets."""
    return times.groupby("method")["seconds"].median().clip(lower=_SHORTEST).to_dict()


def time_table(times: pd.DataFrame, ranking: Document) -> Table:
    table = Table(["Method", "Mean AUC", "Median fit", "Longest fit"])
    typical = typical_seconds(times)
    longest = times.groupby("method")["seconds"].max()
    for method in ranking["order"]:
        cells = [
            Cell(duration(one), values={"": one}) for one in (typical[method], longest[method])
        ]
        table.add(method, number_cell(ranking["means"][method], 2), *cells)
    return table


def duration(seconds: float) -> str:
    return f"{seconds:,.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
