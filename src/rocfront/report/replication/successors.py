"""What the paper's successors did on the benchmark's tables, which is a study of its own."""

import numpy as np
import pandas as pd

from rocfront.documents import Document
from rocfront.report.comparison.ranking import LEVEL
from rocfront.report.intervals import Estimate
from rocfront.report.table import Table, datasets_cell, estimate_cell, number_cell, p_cell
from rocfront.study.home import SUCCESSORS

_HALVES = {"confirm": "Confirming half", "choose": "Choosing half"}


def successors() -> tuple[Document, Table]:
    """Return the confirming half's results by difference and measure, and both halves' table."""
    rows = pd.read_csv(SUCCESSORS).to_dict("records")
    confirmed: Document = {}
    table = Table(
        ["Measure", "Difference", "Points", "Wins", "Losses", "p, Wilcoxon", "FPR"],
        labels=2,
        grouped=True,
    )
    for half, title in _HALVES.items():
        for row in (row for row in rows if row["Half"] == half):
            gain, spent = _estimate(row, "Points"), _estimate(row, "FPR")
            p, count = row["p, Wilcoxon"], row["Measure data sets"]
            table.add(
                datasets_cell(f"{title}: {row['Measure']}", count),
                row["Difference"],
                estimate_cell(gain, True, 2),
                number_cell(row["Wins"], 0),
                number_cell(row["Losses"], 0),
                p_cell(p),
                estimate_cell(spent, digits=2),
            )
            if half == "confirm":
                sign = int(np.sign(row["Points"])) if p <= LEVEL else 0
                found = {"gain": gain, "sign": sign, "spent": spent, "datasets": count}
                confirmed.setdefault(row["Difference"], {})[row["Measure"]] = found
    return confirmed, table


def _estimate(row: Document, column: str) -> Estimate | None:
    if np.isnan(row[column]):
        return None
    return Estimate(row[column], row[f"{column} low"], row[f"{column} high"])
