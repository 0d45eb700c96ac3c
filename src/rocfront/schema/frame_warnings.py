"""Checks of in-memory cells that can be encoded, but perhaps not as the user meant."""

from collections.abc import Collection, Sequence
from typing import NoReturn

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.messages import counted, warn_caller
from rocfront.schema.categories import UNSEEN, CategoryColumn, as_number
from rocfront.schema.column import Column
from rocfront.schema.datetimes import DateColumn
from rocfront.schema.frames import Array, as_floats, show_cell
from rocfront.schema.numbers import NumberColumn

_Cells = Sequence[tuple[Column, Array, Floats]]
"""For each column its description, its cells, and their values."""

UNSEEN_MESSAGE = "Categories that training never saw"
"""How the warning about unseen categories starts, for filters."""

_MAX_COLUMNS_NAMED = 5
# The largest plausible fraction in a column whose training cells exceeded 100%.
_MAX_FRACTION = 5
# The words that `pandas.read_csv` reads as NaN, and that a file may have as categories.
_PANDAS_MARKERS = (
    *("None", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan"),
)
_READ_AS_TEXT = "Read the file with dtype=str and keep_default_na=False, or with read_table."


def warn_of_unseen(parsed: _Cells) -> None:
    """Warn once if any of these columns has a category that training did not have."""
    found = [
        (source, cells, values == UNSEEN)
        for source, cells, values in parsed
        if source.kind == "category" and (values == UNSEEN).any()
    ]
    if not found:
        return
    parts = [
        f"{unseen.sum():,} in {source.name!r} (such as {show_cell(cells[int(unseen.argmax())])})"
        for source, cells, unseen in found[:_MAX_COLUMNS_NAMED]
    ]
    if len(found) > len(parts):
        parts.append(f"more in {counted(len(found) - len(parts), 'other column')}")
    rows = int(np.logical_or.reduce([unseen for *_, unseen in found]).sum())
    warn_caller(
        f"{UNSEEN_MESSAGE} are in {counted(rows, 'row')}: {', '.join(parts)}. They count as none "
        "of the known ones."
    )


def warn_of_ambiguity(
    parsed: _Cells, from_file: bool, read_as_percentages: Collection[str] | None
) -> None:
    """Raise if another reader, such as pandas, changed what a cell meant. Warn once if it may have.

    `from_file` says that the training table was read from a file. `read_as_percentages` is None
    unless these cells come from `read_table`, and then names the columns that had percent signs.
    """
    doubts = []
    for source, cells, values in parsed:
        if source.storage != "text":
            continue
        doubt = _code_doubt(source, cells, values) if isinstance(source, CategoryColumn) else None
        if from_file:
            _check_converted(source, cells, values, read_as_percentages or ())
        if from_file and read_as_percentages is None and doubt is None:
            doubt = _pandas_doubt(source, cells, values)
        if doubt:
            doubts.append(f"Column {source.name!r} of X {doubt}")
    if doubts:
        warn_caller(" ".join(doubts[:_MAX_COLUMNS_NAMED]))


def _check_converted(
    source: Column, cells: Array, values: Floats, read_as_percentages: Collection[str]
) -> None:
    """Raise if numbers that count as converted values are months or percentages as written."""
    if isinstance(source, DateColumn) and source.looks_decimal and (values % 1 > 0).any():
        _refuse(source, f"the number {values[values % 1 > 0][0]} where training had months")
    if not (isinstance(source, NumberColumn) and source.is_percentage):
        return
    numbers = _numbers_among(cells, values)
    large = np.abs(numbers) > (1 if source.fractions else _MAX_FRACTION)
    are_mostly_large = large.sum() > np.count_nonzero(np.abs(numbers) > 0) / 2
    if are_mostly_large and source.name not in read_as_percentages:
        number = numbers[large][0]
        _refuse(
            source,
            f"the number {number:g}, which may mean {number:g}% or {number * 100:g}%",
            "Write the percentages as text with their sign.",
        )


def _pandas_doubt(source: Column, cells: Array, values: Floats) -> str | None:
    if isinstance(source, CategoryColumn):
        return _missing_doubt(source, cells, values)
    if isinstance(source, NumberColumn) and "." in source.number.grouping:
        return _grouping_doubt(source, cells, values)
    return None


def _refuse(source: Column, problem: str, remedy: str = _READ_AS_TEXT) -> NoReturn:
    raise RocfrontError(f"Column {source.name!r} of X has {problem}. {remedy}")


def _grouping_doubt(source: Column, cells: Array, values: Floats) -> str | None:
    """Where points separate thousands, pandas reads 2.500 as 2.5."""
    size = np.abs(_numbers_among(cells, values))
    fractions = size[size % 1 > 0]
    could_be_grouped = (fractions > 1) & (fractions < 1000) & (fractions.round(3) == fractions)
    if not len(fractions) or not could_be_grouped.all() or source.is_percentage:
        return None
    has_three_decimals = fractions.round(2) != fractions
    number = fractions[np.argmax(has_three_decimals)]
    problem = (
        f"the number {number:g}, but in the training file {number:.3f} meant {number * 1000:.0f}"
    )
    if has_three_decimals.any():
        _refuse(source, problem)
    return f"has {problem}. It counts as it is. {_READ_AS_TEXT}"


def _code_doubt(source: CategoryColumn, cells: Array, values: Floats) -> str | None:
    """The codes 1.1 and 1.10 are one number, and so are 1 and 01."""
    if cells.dtype.kind not in "iuf":
        return None
    doubt = None
    by_number = source.by_number
    shared = {as_number(str(category)) for category in source.categories} - by_number.keys()
    for number in pd.unique(cells[~np.isnan(values)]).tolist():
        problem = f"the number {number}, and a number cannot tell all codes apart"
        if number in shared:
            _refuse(source, problem)
        code = by_number.get(number)
        if code is not None and number % 1 and isinstance(source.categories[code], str):
            doubt = doubt or f"has {problem}. {_READ_AS_TEXT}"
    return doubt


def _missing_doubt(source: CategoryColumn, cells: Array, values: Floats) -> str | None:
    if np.isnan(values).any() and not isinstance(cells.dtype, pd.CategoricalDtype):
        for word in _PANDAS_MARKERS:
            code = source.by_spelling.get(word)
            if code is not None and code not in values and pd.isna(cells).any():
                return (
                    f"has missing values, and pandas reads its category {word!r} as missing. "
                    + _READ_AS_TEXT
                )
    return None


def _numbers_among(cells: Array, values: Floats) -> Floats:
    """Return the cells that are numbers rather than text, with NaN in place of the others."""
    if cells.dtype.kind in "iuf":
        return np.where(np.isnan(values), np.nan, as_floats(cells))
    if cells.dtype != object:
        return np.full(len(values), np.nan)
    return np.where([isinstance(cell, str) for cell in cells], np.nan, values)
