"""A file's cells before they have types: what every format is read into."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.errors import RocfrontError, suggest

Cells = Any
"""An Arrow array: trimmed text, or numbers if the format stores them as such."""

Mask = NDArray[np.bool_]
TEXT = pa.large_string()


@dataclass
class Grid:
    """Named columns of cells, and what the format says about them.

    Attributes
    ----------
    lines : ndarray
        Each row's line in the file, from 1.
    named : bool
        Whether the names come from the file.
    unnamed : set
        The columns that a header leaves without a name.
    declared : dict
        "number" or "category", for the columns whose type the format gives.
    stored : dict
        For a column of a sheet that mixes numbers and text, the numbers, with NaN at the text.
    excluded : dict
        Why the format counts a column as no feature.
    """

    format: str
    names: list[str]
    columns: list[Cells]
    lines: NDArray[np.int64]
    named: bool = True
    separator: str | None = None
    target: str | None = None
    unnamed: set[str] = field(default_factory=set)
    declared: dict[str, str] = field(default_factory=dict)
    stored: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def take(self, rows: Mask) -> None:
        """Keep only the marked rows."""
        if not rows.all():
            mask = pa.array(rows)
            self.columns = [cells.filter(mask) for cells in self.columns]
            self.stored = {name: values[rows] for name, values in self.stored.items()}
            self.lines = self.lines[rows]

    def where(self, row: int | np.integer) -> str:
        """Name a row as the user's editor would."""
        return f"{'row' if self.format in ('xlsx', 'Parquet') else 'line'} {self.lines[row]}"

    def find(self, column: object, role: str) -> int:
        """Return the position of a column that the user gave by name or by position."""
        if isinstance(column, str):
            if column in self.names:
                return self.names.index(column)
            if len(alike := [j for j, n in enumerate(self.names) if fold(n) == fold(column)]) == 1:
                return alike[0]
            if not re.fullmatch(r"-?\d{1,9}", column.strip()):
                unnamed = (
                    ""
                    if self.named
                    else " The file was read as having no header; if it has one, set the option "
                    "`header` to true."
                )
                raise RocfrontError(
                    f"There is no column {column!r} for {role}. "
                    f"{suggest(column, self.names)}{unnamed}"
                )
        elif isinstance(column, bool) or not isinstance(column, Integral):
            raise RocfrontError(f"{column!r} cannot be {role}. Give a column's name or position.")
        position, width = int(column), len(self.names)
        if not -width <= position < width:
            raise RocfrontError(
                f"There is no column at position {position} for {role}. "
                f"Give a name, or a position from 0 to {width - 1}."
            )
        return position % width


def fold(text: str) -> str:
    """Return `text` without differences of case and spacing."""
    return " ".join(text.split()).casefold()


def is_text(cells: Cells) -> bool:
    """Return whether the cells are text, and not stored numbers."""
    return bool(cells.type == TEXT)


def as_text(cells: Cells) -> Cells:
    """Return the cells as text, blank where there is no value."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(TEXT).fill_null("")


def flags(truths: Any) -> Mask:
    """Return an Arrow array of truth values for NumPy, false where null."""
    return np.asarray(truths.fill_null(False).to_numpy(zero_copy_only=False))


def matches(cells: Cells, pattern: str) -> Mask:
    """Mark the cells that match `pattern` whole."""
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def distinct(cells: Cells) -> tuple[NDArray[np.intp], Cells]:
    """Return each row's place among the distinct values, -1 where null, and those values."""
    encoded = cells.dictionary_encode()
    return encoded.indices.fill_null(-1).to_numpy().astype(np.intp), encoded.dictionary


def shown(text: object) -> str:
    """Quote a cell for a message, cut to a readable length."""
    return repr(text if len(text := str(text)) <= 60 else f"{text[:57]}...")


def listed(items: Sequence[object], most: int = 5) -> str:
    """Quote the first few items for a message."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(shown, items[:most])) + rest
