"""Header detection: whether the first row holds column names or data.

Each column gives evidence by comparing its first cell with the cells below. Text above numbers, or
a value that never recurs in a low-cardinality column, suggests a header. A value that recurs, or a
number above numbers, suggests data.
"""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.io.layout.cell_types import (
    is_mostly_numbers_or_datetimes,
    is_number,
    is_number_or_datetime,
    is_plain_text,
)
from rocfront.io.layout.hints import LayoutHints
from rocfront.io.layout.rows import row_cells
from rocfront.messages import quote_values
from rocfront.schema.cells import NUMERIC_MARKERS, Cells, caseless_key
from rocfront.schema.raw_table import RawTable

_EDGE_COLUMNS = 100
"""The number of columns that are examined at each end of a wide table."""


class _Evidence(Enum):
    """How a column's first cell relates to the cells below. Dates and times count as numbers."""

    TEXT_OVER_NUMBERS = auto()
    NUMBER_OVER_NUMBERS = auto()
    RECURRING_TEXT = auto()
    UNSEEN_TEXT_LOW_CARDINALITY = auto()
    UNSEEN_NUMBER = auto()
    UNSEEN_NUMBER_LOW_CARDINALITY = auto()


def detect_header(
    raw: RawTable, row: int, body: NDArray[np.bool_], repeats: NDArray[np.bool_], hints: LayoutHints
) -> bool:
    """Return whether `row` is a header, or raise an error if that is ambiguous.

    `body` masks the rows below it, and `repeats` those among them that equal it.
    """
    first = row_cells(raw, row)
    cells = {caseless_key(cell) for cell in first if cell}
    known = cells & set(map(caseless_key, hints.names))
    words = sum(map(is_plain_text, known))
    # A file for prediction may have any number of further columns.
    if words > 1 or words == len(hints.names) > 0:
        return True
    if 2 * words >= len(cells) or len(known) > max(1, 0.9 * len(cells)):
        return True
    sample = np.flatnonzero(body & ~repeats)[:100_000]
    below: list[Cells] = [column.take(sample) for column in raw.columns]
    pairs = zip(first, below, strict=True)
    text_over_numbers = any(
        is_plain_text(cell) and is_mostly_numbers_or_datetimes(column) for cell, column in pairs
    )
    if hints.names and not hints.has_header:
        return text_over_numbers and bool(_infer_header(first, below, None))
    if repeats.any() and not text_over_numbers:
        below = [column.take(np.flatnonzero(body)[:100_000]) for column in raw.columns]
    has_header = _infer_header(first, below, hints.target)
    if has_header is None:
        raise RocfrontError(
            f"{raw.describe_row(row).capitalize()} could be the columns' names or a row of data: "
            f"{quote_values(first)}. Set the option `header` to true or false."
        )
    return has_header


def _infer_header(first: Sequence[str], body: Sequence[Cells], target: object) -> bool | None:
    """Combine the evidence of the columns. Return None if it is inconclusive."""
    if not len(body[0]):
        return not any(map(is_number_or_datetime, first))
    width = len(first)
    edges = sorted(
        {*range(min(width, _EDGE_COLUMNS)), *range(max(0, width - _EDGE_COLUMNS), width)}
    )
    evidence = Counter(item for j in edges for item in _column_evidence(first[j], body[j]))
    n_text = evidence[_Evidence.TEXT_OVER_NUMBERS]
    n_numeric = evidence[_Evidence.NUMBER_OVER_NUMBERS]
    n_unseen = evidence[_Evidence.UNSEEN_TEXT_LOW_CARDINALITY]
    n_recurring = evidence[_Evidence.RECURRING_TEXT]
    n_unseen_numbers = evidence[_Evidence.UNSEEN_NUMBER]
    n_unseen_discrete = evidence[_Evidence.UNSEEN_NUMBER_LOW_CARDINALITY]
    names_target = (
        isinstance(target, str)
        and is_plain_text(target)
        and caseless_key(target) in map(caseless_key, first)
    )
    if names_target and not n_recurring:
        return True
    if n_text and not n_numeric:
        return True if names_target or n_text + n_unseen > n_recurring else None
    if not n_text and not n_numeric:
        if n_unseen > 2 * n_recurring:
            return True
        return False if n_recurring > 2 * n_unseen else None
    if n_recurring and n_recurring >= n_unseen:
        return False if n_text <= 1 else None
    # Numeric column names, such as years or wavelengths, are usually monotonic.
    numbers = _finite_numbers(first)
    steps = np.diff(numbers)
    monotonic = len(numbers) >= 2 and bool((steps > 0).all() or (steps < 0).all())
    if n_text:
        return True if n_unseen or n_text > n_numeric or (monotonic and n_numeric > 2) else None
    if n_unseen:
        return True if monotonic and n_unseen_numbers == n_numeric and n_numeric > 2 else None
    if len(numbers) >= 3 and monotonic and np.allclose(steps, steps[0]):
        # Evenly spaced numbers may be years, or the default column names of pandas.
        if not n_unseen_discrete and (len(numbers) < 5 or not n_unseen_numbers):
            return False
        return True if numbers[0] == 0 and steps[0] == 1 else None
    return None if monotonic and n_numeric > 3 and n_unseen_discrete else False


def _column_evidence(cell: str, below: Cells) -> list[_Evidence]:
    """Return the kinds of evidence that one column's first cell gives."""
    if cell.lower() in NUMERIC_MARKERS:
        return []
    sample = pc.unique(pc.utf8_lower(below[:2000]))
    low_cardinality = len(sample) <= min(len(below) / 2, 20)
    seen = cell.lower() in sample[:2000].to_pylist() if low_cardinality else False
    seen = seen or bool(pc.any(pc.equal(below, cell)).as_py())
    if not is_mostly_numbers_or_datetimes(below):
        if sample.to_pylist() == [""]:
            return []
        if seen:
            return [_Evidence.RECURRING_TEXT]
        return [_Evidence.UNSEEN_TEXT_LOW_CARDINALITY] if low_cardinality else []
    if is_number_or_datetime(cell):
        if seen:
            return [_Evidence.NUMBER_OVER_NUMBERS]
        unseen = [_Evidence.NUMBER_OVER_NUMBERS, _Evidence.UNSEEN_NUMBER]
        return [*unseen, _Evidence.UNSEEN_NUMBER_LOW_CARDINALITY] if low_cardinality else unseen
    if seen:
        return [_Evidence.RECURRING_TEXT]
    if low_cardinality:
        return [_Evidence.TEXT_OVER_NUMBERS, _Evidence.UNSEEN_TEXT_LOW_CARDINALITY]
    return [_Evidence.TEXT_OVER_NUMBERS]


def _finite_numbers(cells: Sequence[str]) -> list[float]:
    numbers = []
    for cell in filter(is_number, cells):
        try:
            numbers.append(float(cell.replace(",", ".")))
        except ValueError:
            return []
    return numbers if np.isfinite(numbers).all() else []
