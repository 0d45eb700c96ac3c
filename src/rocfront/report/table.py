"""A table that a page shows, and that a CSV file repeats in full precision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from rocfront.escaping import csv_text
from rocfront.messages import counted
from rocfront.report.intervals import Estimate
from rocfront.report.wording import interval, number, p_value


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
    """Rows of cells under `columns`, which are the names in the CSV file.

    Attributes
    ----------
    labels : int
        The number of leading columns that hold text. The others hold numbers.
    grouped : bool
        Whether the first column names a group of rows, and the second a row within it.
    headings : dict
        What is shown in place of a column's name. A column with None is only in the CSV file.
    transposed_under : str
        If set, the columns are shown as rows under this heading, without their details.
    """

    columns: Sequence[str]
    labels: int = 1
    grouped: bool = False
    headings: Mapping[str, str | None] = field(default_factory=dict)
    transposed_under: str = ""
    rows: list[list[Cell]] = field(default_factory=list)

    def add(self, *cells: Cell | str) -> None:
        self.rows.append([Cell(c, values={"": c}) if isinstance(c, str) else c for c in cells])

    def shown(self) -> dict[str, Any]:
        """Return what the page and the LaTeX file show: `columns`, and `groups` of `rows`."""
        headings = [self.headings.get(name, name) for name in self.columns]
        kept = [place for place, heading in enumerate(headings) if heading is not None]
        lines = [[Cell(str(heading)) for heading in headings], *self.rows]
        lines = [[line[place] for place in kept] for line in lines]
        if self.transposed_under:
            lines[0][0] = Cell(self.transposed_under)
            lines = [
                [replace(cell, detail="") for cell in line] for line in zip(*lines, strict=True)
            ]
        header, *rows = (
            [{"text": cell.text, "detail": cell.detail, "mark": cell.mark} for cell in line]
            for line in lines
        )
        first = int(self.grouped)
        groups = groupby(rows, key=lambda row: row[0] if self.grouped else None)
        return {
            "columns": [cell["text"] for cell in header[first:]],
            "labels": sum(place < self.labels for place in kept) - first,
            "groups": [
                {"title": title, "rows": [row[first:] for row in members]}
                for title, members in groups
            ],
        }

    def csv(self) -> str:
        """Return the table with a column for each of the cells' values."""
        keys = [
            (place, suffix)
            for place in range(len(self.columns))
            for suffix in dict.fromkeys(key for row in self.rows for key in row[place].values)
        ]
        header = [f"{self.columns[place]} {suffix}".strip() for place, suffix in keys]
        rows = (
            [_rounded(row[place].values.get(suffix, "")) for place, suffix in keys]
            for row in self.rows
        )
        return csv_text(header, rows)

    def summary(self) -> dict[str, Any]:
        """Return what is shown, with the `rows` and the `csv` that a card embeds."""
        return self.shown() | {"rows": self.rows, "csv": self.csv()}


def number_cell(value: float, digits: int = 1, signed: bool = False) -> Cell:
    return Cell(number(value, digits, signed), values={"": value})


def share_cell(count: int, total: int) -> Cell:
    return Cell(f"{count} of {total}", values={"": count, "of": total})


def p_cell(value: float | None) -> Cell:
    return Cell(values={"": ""}) if value is None else Cell(p_value(value), values={"": value})


def datasets_cell(measure: str, count: int) -> Cell:
    """Return the heading of a group of rows that rests on `count` data sets."""
    return Cell(measure, counted(count, "data set"), {"": measure, "data sets": count})


def estimate_cell(found: Estimate | None, signed: bool = False, digits: int = 1) -> Cell:
    """Return a mean with its interval. Without one, the CSV still gets the three columns."""
    if found is None:
        return Cell(values=dict.fromkeys(["", "low", "high"], ""))
    values: dict[str, float | str] = {"": found.mean, "low": found.low, "high": found.high}
    return Cell(number(found.mean, digits, signed), interval(found, digits, signed), values)


def _rounded(value: float | str) -> float | str:
    return round(float(value), 6) + 0.0 if isinstance(value, float) else value
