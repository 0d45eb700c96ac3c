"""Classifying single cells, for the layout heuristics that run before dtype inference."""

import re

from rocfront.schema.cells import NUMERIC_MARKERS, Cells
from rocfront.schema.layouts import clock_layout, date_layout
from rocfront.schema.number_format import CURRENCY, number_pattern

_SAMPLE_CELLS = 60
_NUMBER = re.compile("|".join(number_pattern(m, f"{CURRENCY}|%", censored=True) for m in ".,"))
_YEAR_OR_CLOCK = re.compile(r"\d\d")


def is_number(cell: str) -> bool:
    """Return whether a cell is a number with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def is_datetime(cell: str) -> bool:
    """Return whether a cell looks like a date or a time of day."""
    if not _YEAR_OR_CLOCK.search(cell):
        return False
    layout = date_layout(cell, True)
    # A month or a quarter, such as Jan 2024, often names a column.
    return bool(clock_layout(cell) or (layout and ("%d" in layout or layout == "%Y-%m")))


def is_number_or_datetime(cell: str) -> bool:
    """Return whether a cell is a number, a date or a time."""
    return is_number(cell) or is_datetime(cell)


def is_plain_text(cell: str) -> bool:
    """Return whether a cell is neither a number, a date, a time nor a missing-value marker."""
    return cell.lower() not in NUMERIC_MARKERS and not is_number_or_datetime(cell)


def is_mostly_numbers_or_datetimes(cells: Cells) -> bool:
    """Return whether at least 75% of a column's first values are numbers, dates or times."""
    sample = [
        cell for cell in cells[:_SAMPLE_CELLS].to_pylist() if cell.lower() not in NUMERIC_MARKERS
    ]
    return bool(sample) and sum(map(is_number_or_datetime, sample)) >= 0.75 * len(sample)
