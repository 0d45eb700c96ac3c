"""Classifying single cells, for the layout heuristics that run before dtype inference."""

from rocfront.tables.cells import Cells
from rocfront.tables.parsing.datetimes import is_datetime
from rocfront.tables.parsing.missing import NUMERIC_MARKERS
from rocfront.tables.parsing.numbers import is_number

_SAMPLE_CELLS = 60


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
