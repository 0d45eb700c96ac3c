"""Warnings about in-memory cells that were encoded, but perhaps not as the user meant."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Floats
from rocfront.errors import counted
from rocfront.tables.parsing.categories import UNSEEN
from rocfront.tables.quoting import quote_value
from rocfront.tables.schema import frame_attrs
from rocfront.tables.schema.source_column import SourceColumn
from rocfront.tables.schema.validation import Column, as_floats

Parsed = Sequence[tuple[SourceColumn, Column, Floats]]
"""For each column its description, its cells, and their values."""

UNSEEN_MESSAGE = "Categories that training never saw"
"""How the warning about unseen categories starts, for filters."""

_MAX_COLUMNS_NAMED = 5
# The words that `pandas.read_csv` reads as NaN, and that a file may have as categories.
_PANDAS_MARKERS = (
    *("None", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan"),
)
_READ_AS_TEXT = "Read the file with dtype=str and keep_default_na=False, or with read_table."


def warn_of_unseen(parsed: Parsed) -> None:
    """Warn once if any of these columns has a category that training did not have."""
    found = [
        (source, cells, unseen)
        for source, cells, values in parsed
        if source.kind == "category" and (unseen := values == UNSEEN).any()
    ]
    if not found:
        return
    parts = [
        f"{unseen.sum():,} in {source.name!r} (such as {_first(cells, unseen)})"
        for source, cells, unseen in found[:_MAX_COLUMNS_NAMED]
    ]
    if others := len(found) - len(parts):
        parts.append(f"more in {counted(others, 'other column')}")
    rows = int(np.logical_or.reduce([unseen for *_, unseen in found]).sum())
    warn_caller(
        f"{UNSEEN_MESSAGE} are in {counted(rows, 'row')}: {', '.join(parts)}. They count as none "
        "of the known ones."
    )


def warn_of_ambiguity(parsed: Parsed, table: Any, from_file: bool) -> None:
    """Warn once if another reader, such as pandas, may have changed what a file's cell meant.

    The cells come from `table`. `from_file` says that the training table was read from a file.
    """
    doubts = [
        f"Column {source.name!r} of X {doubt}"
        for source, cells, values in parsed
        if (doubt := _doubt(source, cells, values, table, from_file))
    ]
    if doubts:
        warn_caller(" ".join(doubts[:_MAX_COLUMNS_NAMED]))


def _doubt(
    source: SourceColumn, cells: Column, values: Floats, table: Any, from_file: bool
) -> str | None:
    if source.storage != "text":
        return None
    if source.kind == "category" and (doubt := _code_doubt(source, cells, values)):
        return doubt
    if not from_file or source.kind not in ("category", "number"):
        return None
    if frame_attrs.is_from_reader(table):
        # That reader changes no meaning, but its file may have lacked the percent signs.
        doubt = _number_doubt(source, cells, values) if source.number.exponent else None
        return doubt if doubt and not frame_attrs.had_percent_signs(table, source.name) else None
    return (_number_doubt if source.kind == "number" else _missing_doubt)(source, cells, values)


def _number_doubt(source: SourceColumn, cells: Column, values: Floats) -> str | None:
    is_percent = source.number.exponent == -2
    if not is_percent and "." not in source.number.grouping:
        return None
    numbers = _numbers_among(cells, values)
    size = np.abs(numbers)
    if is_percent and (large := size > 1).any():
        number = numbers[large][0]
        return (
            f"has the number {number:g}, which counts as {number * 100:g}%. If it means "
            f"{number:g}%, write it with the percent sign or divide it by 100."
        )
    fractional = size % 1 > 0
    could_be_grouped = fractional & (size > 1) & (size < 1000) & (size.round(3) == size)
    if not is_percent and could_be_grouped.any() and (could_be_grouped == fractional).all():
        number = numbers[could_be_grouped][0]
        return (
            f"has the number {number:g}, which counts as it is, but in the training file "
            f"{number:.3f} meant {number * 1000:.0f}. {_READ_AS_TEXT}"
        )
    return None


def _code_doubt(source: SourceColumn, cells: Column, values: Floats) -> str | None:
    """The codes 1.1 and 1.10 are one number, and so are 1 and 01."""
    if cells.dtype.kind not in "iuf":
        return None
    for number in pd.unique(cells[values >= 0]).tolist():
        code = source.codes.by_number.get(number)
        if code is None and source.withheld:
            continue
        if code is None or (number % 1 and isinstance(source.categories[code], str)):
            return (
                f"has the number {number} where training had text, and a number cannot tell all "
                f"codes apart. {_READ_AS_TEXT}"
            )
    return None


def _missing_doubt(source: SourceColumn, cells: Column, values: Floats) -> str | None:
    if np.isnan(values).any() and not isinstance(cells.dtype, pd.CategoricalDtype):
        for word in _PANDAS_MARKERS:
            code = source.codes.by_spelling.get(word)
            if code is not None and code not in values and pd.isna(cells).any():
                return (
                    f"has missing values, and pandas reads its category {word!r} as missing. "
                    + _READ_AS_TEXT
                )
    return None


def _numbers_among(cells: Column, values: Floats) -> Floats:
    """Return the cells that are numbers rather than text, with NaN in place of the others."""
    if cells.dtype.kind in "iuf":
        return np.where(np.isnan(values), np.nan, as_floats(cells))
    if cells.dtype != object:
        return np.full(len(values), np.nan)
    return np.where([isinstance(cell, str) for cell in cells], np.nan, values)


def _first(cells: Column, where: Booleans) -> str:
    cell = cells[int(np.argmax(where))]
    return quote_value(cell) if isinstance(cell, str) else str(cell)


def warn_caller(message: str) -> None:
    """Warn at the line of the caller's own code, however deep in the package this is."""
    frame: Any = sys._getframe()  # noqa: SLF001
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("rocfront."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
