"""Telling codes that are written in digits, such as 02134 or 038.10, from quantities."""

import re

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.schema.cells import fullmatch
from rocfront.schema.parsing.native import storage_of
from rocfront.schema.training_column import TrainingColumn

_EXACT_INTEGERS = 2**53
_MIN_CODE_WIDTH = 4
_FEW_CODES = 30
_SIGNIFICANCE = 1e-3
_DIGITS = r"\d+(?:\.\d+)?"
_LEADING_ZERO = r"0\d+(?:\.\d+)?"
_TRAILING_ZERO = r"\d+\.\d+0"


def holds_codes(column: TrainingColumn, values: Floats) -> bool:
    """Return whether a column that parses as the numbers `values` is to be read as categories."""
    is_too_long = _has_more_digits_than_a_float(column, values)
    if column.kept:
        if is_too_long:
            column.raw.warnings.append(
                f"Column {column.name!r} has whole numbers with more digits than a float can hold, "
                "so they were rounded. The option `categorical` reads them as codes."
            )
        return False
    if is_too_long:
        reason = "has whole numbers with more digits than a float can hold"
    elif not column.is_text or not all(re.fullmatch(_DIGITS, cell) for cell in column.head[:20]):
        return False
    elif _leading_zeros_matter(column):
        reason = "has leading zeros"
    elif _counts_after_the_point(column) or _trailing_zeros_matter(column):
        reason = "has values such as 1.1 and 1.10 that differ in trailing zeros"
    else:
        return False
    column.raw.notes.append(
        f"Column {column.name!r} {reason}, so it was read as codes. The option `keep` reads it as "
        "numbers."
    )
    return True


def _has_more_digits_than_a_float(column: TrainingColumn, values: Floats) -> bool:
    largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
    return bool(
        largest >= _EXACT_INTEGERS
        and storage_of(column.cells.type) in ("text", "integer")
        and column.name not in column.raw.stored_numbers
        and fullmatch(column.distinct.filter(column.present), r"-?\d+").all()
    )


def _leading_zeros_matter(column: TrainingColumn) -> bool:
    """Return whether there are leading zeros, other than the padding of a month or an amount."""
    if not fullmatch(column.cells, _LEADING_ZERO).any():
        return False
    cells = _spellings(column)
    padded = cells[cells["text"].str.fullmatch(_LEADING_ZERO)]
    widths = cells["text"].str.replace(r"\..*", "", regex=True).str.len()
    if padded.empty:
        return False
    if not cells["decimals"].any() and widths.nunique() == 1:
        return bool(widths.iloc[0] >= _MIN_CODE_WIDTH)
    if widths[padded.index].max() < 3:
        return False
    if cells["decimals"].any() and len(cells) <= min(_FEW_CODES, cells["rows"].sum() / 5):
        return True
    # Padding gives all numbers the same decimals, and each of them one spelling.
    return bool(cells["decimals"].nunique() > 1 or cells["value"].duplicated().any())


def _counts_after_the_point(column: TrainingColumn) -> bool:
    """Return whether the digits after the point count up, as in the versions 1.9, 1.10 and 1.11."""
    counter = r"\d+\.(?:\d|[1-5]\d)"
    if not all(re.fullmatch(counter, cell) for cell in column.head):
        return False
    if len({len(cell.partition(".")[2]) for cell in column.head}) == 1:
        return False
    cells = column.distinct.filter(column.present)
    if not fullmatch(cells, counter).all():
        return False
    counters = {int(cell.partition(".")[2]) for cell in cells.to_pylist()}
    return {9, 10} <= counters and set(range(10, max(counters))) <= counters


def _trailing_zeros_matter(column: TrainingColumn) -> bool:
    """Return whether some values have a trailing zero far more or less often than the others.

    A zero that only formats a quantity is independent of its value, unlike that of the code 1.10.
    """
    decimals = {len(cell.partition(".")[2]) for cell in column.head}
    if len(decimals) == 1 or not fullmatch(column.cells, _TRAILING_ZERO).any():
        return False
    cells = _spellings(column)
    if len(cells) > cells["rows"].sum() / 5:
        return False
    has_zero = cells["text"].str.fullmatch(_TRAILING_ZERO)
    could_have_zero = cells["decimals"].between(1, cells["decimals"][has_zero].max() - 1)
    cells["with_zero"] = cells["rows"] * has_zero
    by_value = cells[has_zero | could_have_zero].groupby("value")[["with_zero", "rows"]].sum()
    with_zero, rows = by_value["with_zero"].to_numpy(), by_value["rows"].to_numpy()
    if not ((with_zero > 0) & (with_zero < rows)).any():
        return False

    from scipy.stats import binom

    counts = binom(rows, with_zero.sum() / rows.sum())
    p_value = np.minimum(counts.cdf(with_zero), counts.sf(with_zero - 1)).min()
    return len(rows) == 1 or bool(p_value * len(rows) < _SIGNIFICANCE)


def _spellings(column: TrainingColumn) -> pd.DataFrame:
    """Return the text, value, number of decimals and number of rows of each cell of digits."""
    is_digits = fullmatch(column.distinct, _DIGITS) & column.present
    text = pd.Series(column.distinct.filter(is_digits).to_pylist(), dtype="str")
    return pd.DataFrame(
        {
            "text": text,
            "value": text.astype(float),
            "decimals": text.str.replace(r"^\d+\.?", "", regex=True).str.len(),
            "rows": column.counts[is_digits],
        }
    )
