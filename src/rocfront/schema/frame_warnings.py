"""Checks of in-memory cells that can be encoded, but perhaps not as the user meant.

A file that `pandas.read_csv` has read has lost how its cells were written. Where that changed a
cell's meaning, the cell is refused. Where it may have, there is a warning.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.messages import counted, warn_caller
from rocfront.schema.categories import UNSEEN, CategoryColumn, as_number
from rocfront.schema.column import Column
from rocfront.schema.datetimes import DateColumn
from rocfront.schema.frames import Array, show_cell
from rocfront.schema.numbers import NumberColumn

_MAX_COLUMNS_NAMED = 5
# The largest plausible fraction in a column whose training cells exceeded 100%.
_MAX_FRACTION = 5
_PANDAS_MARKERS = {"None", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan"}
_READ_AS_TEXT = "Read the file with dtype=str and keep_default_na=False, or with read_table."


def warn_of_unseen(parsed: Sequence[tuple[Column, Array, Floats]]) -> None:
    """Warn once of unseen categories, given each column's description, cells and values."""
    parts = []
    rows = np.False_
    for source, cells, values in parsed:
        if source.kind == "category" and UNSEEN in values:
            unseen = values == UNSEEN
            example = show_cell(cells[int(unseen.argmax())])
            parts.append(f"{unseen.sum():,} in {source.name!r} (such as {example})")
            rows = rows | unseen
    if parts:
        warn_caller(
            f"Categories that training never saw are in {counted(rows.sum(), 'row')}: "
            f"{', '.join(parts[:_MAX_COLUMNS_NAMED])}. They count as none of the known ones."
        )


def check_cells(
    source: Column,
    cells: Array,
    values: Floats,
    from_file: bool,
    percentages: Collection[str] | None,
) -> None:
    """Check the cells of a column that training had as text, in a file if `from_file`.

    `percentages` is None unless the cells come from `read_table`, and then names the columns that
    had percent signs.
    """
    may_be_from_pandas = from_file and percentages is None
    if isinstance(source, NumberColumn):
        if source.is_percentage and source.name not in (percentages or ()):
            _check_fractions(source, _numbers_among(cells, values))
        elif "." in source.number.grouping and may_be_from_pandas:
            _check_thousands(source, _numbers_among(cells, values))
    elif isinstance(source, CategoryColumn):
        if cells.dtype.kind in "iuf":
            _check_codes(source, cells)
        if may_be_from_pandas:
            _check_blanks(source, cells, values)
    elif isinstance(source, DateColumn) and source.looks_decimal and (values % 1 > 0).any():
        _report(source, "fractions where training had months", is_certain=True)


def _check_codes(source: CategoryColumn, cells: Array) -> None:
    """Check numbers among categories of text: the codes 1.1 and 1.10 are one number."""
    spelt = {as_number(category) for category in source.categories if isinstance(category, str)}
    numbers = [number for number in pd.unique(cells).tolist() if number in spelt]
    lost = [number for number in numbers if number not in source.by_number]
    doubtful = lost or [number for number in numbers if number % 1]
    if doubtful:
        problem = f"the number {doubtful[0]}, and a number cannot tell all codes apart"
        _report(source, problem, is_certain=bool(lost))


def _check_blanks(source: CategoryColumn, cells: Array, values: Floats) -> None:
    """Warn of missing values beside a category, such as None, that no cell has."""
    if cells.dtype == "category" or not np.isnan(values).any():
        return
    for word in source.by_spelling.keys() & _PANDAS_MARKERS:
        if source.by_spelling[word] not in values and pd.isna(cells).any():
            problem = f"missing values, and pandas reads its category {word!r} as missing"
            _report(source, problem, is_certain=False)


def _check_fractions(source: NumberColumn, sizes: Floats) -> None:
    """Raise if the numbers in a column of percentages are mostly too large to be fractions."""
    large = sizes[sizes > (1 if source.fractions else _MAX_FRACTION)]
    if len(large) > np.count_nonzero(sizes > 0) / 2:
        raise RocfrontError(
            f"Column {source.name!r} of X has a number that may mean {large[0]:g}% or "
            f"{large[0] * 100:g}%. Write the percentages as text with their sign."
        )


def _check_thousands(source: NumberColumn, sizes: Floats) -> None:
    """Where points separate thousands, pandas reads 2.500 as 2.5."""
    fractions = sizes[sizes % 1 > 0]
    could_be_grouped = (fractions > 1) & (fractions < 1000) & (fractions.round(3) == fractions)
    if len(fractions) and could_be_grouped.all():
        number = fractions[0]
        problem = f"{number:g}, but in the training file {number:.3f} meant {number * 1000:.0f}"
        _report(source, problem, is_certain=(fractions.round(2) != fractions).any())


def _numbers_among(cells: Array, values: Floats) -> Floats:
    """Return the absolute values of the cells that are numbers rather than text."""
    if cells.dtype == object:
        return np.abs(values[[not isinstance(cell, str) for cell in cells]])
    return np.abs(values if cells.dtype.kind in "iuf" else values[:0])


def _report(source: Column, problem: str, is_certain: bool) -> None:
    message = f"Column {source.name!r} of X has {problem}. {_READ_AS_TEXT}"
    if is_certain:
        raise RocfrontError(message)
    warn_caller(message)
