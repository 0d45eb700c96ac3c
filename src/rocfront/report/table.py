"""A table that the page shows and that a CSV file repeats in full precision."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rocfront.escaping import csv_text
from rocfront.report.intervals import Estimate
from rocfront.report.wording import interval, number


@dataclass
class Cell:
    """`text` is shown, with `detail` in smaller type. `values` go to the CSV, by column suffix."""

    text: str = ""
    detail: str = ""
    values: dict[str, float | str] = field(default_factory=dict)
    mark: str = ""
    """A class of the page's style sheet."""


@dataclass
class Table:
    """The first `labels` columns name a row, and the others hold numbers."""

    columns: Sequence[str]
    labels: int = 1
    rows: list[list[Cell]] = field(default_factory=list)
    transposed_under: str = ""
    """If set, the page shows the columns as rows under this heading, and omits the details."""

    def add(self, *cells: Cell | str) -> None:
        self.rows.append([Cell(c, values={"": c}) if isinstance(c, str) else c for c in cells])

    def summary(self) -> dict[str, Any]:
        keys = [
            (position, suffix)
            for position in range(len(self.columns))
            for suffix in dict.fromkeys(key for row in self.rows for key in row[position].values)
        ]
        columns, rows = list(self.columns), self.rows
        if self.transposed_under:
            first, *others = zip(map(Cell, columns), *rows, strict=True)
            columns = [self.transposed_under, *(cell.text for cell in first[1:])]
            rows = [[replace(cell, detail="") for cell in row] for row in others]
        return {
            "columns": columns,
            "labels": self.labels,
            "rows": [
                [{"text": c.text, "detail": c.detail, "mark": c.mark} for c in row] for row in rows
            ],
            "csv": csv_text(
                [f"{self.columns[position]} {suffix}".strip() for position, suffix in keys],
                (
                    [_rounded(row[p].values.get(suffix, "")) for p, suffix in keys]
                    for row in self.rows
                ),
            ),
        }


def number_cell(value: float, digits: int = 1, signed: bool = False) -> Cell:
    return Cell(number(value, digits, signed), values={"": value})


def estimate_cell(found: Estimate | None, signed: bool = False, digits: int = 1) -> Cell:
    """Return a mean with its interval. Without one, the CSV still gets the three columns."""
    if found is None:
        return Cell(values=dict.fromkeys(["", "low", "high"], ""))
    values: dict[str, float | str] = {"": found.mean, "low": found.low, "high": found.high}
    return Cell(number(found.mean, digits, signed), interval(found, digits, signed), values)


def _rounded(value: float | str) -> float | str:
    return round(float(value), 6) + 0.0 if isinstance(value, float) else value
