"""A worksheet, as the readers of xlsx and xls hand it to `workbook`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol


class CellRange(NamedTuple):
    """A rectangle of cells. Rows count from 1, and columns from 0."""

    rows: range
    columns: range


@dataclass
class FormulaResults:
    """The formulas of a worksheet whose stored results may be no results.

    Attributes
    ----------
    valueless : list of (int, int)
        The row and column of each formula for which nothing is stored.
    placeholders, computed : dict
        For each column, the rows of the formulas that store the writing program's default result,
        and those of the other formulas.
    stale : bool
        Whether the workbook says that it was not computed before it was saved.
    """

    valueless: list[tuple[int, int]] = field(default_factory=list)
    placeholders: dict[int, list[int]] = field(default_factory=dict)
    computed: dict[int, list[int]] = field(default_factory=dict)
    stale: bool = False


class Worksheet(Protocol):
    """One sheet of a workbook."""

    title: str
    visible: bool

    def rows(self) -> Iterator[Sequence[Any]]:
        """Yield every row from the first, as Python values with None for an empty cell."""

    def merged_ranges(self) -> list[CellRange]:
        """Return the ranges of merged cells."""

    def formulas(self) -> FormulaResults:
        """Return what is known of the formulas' results."""
