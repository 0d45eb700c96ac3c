"""Telling whether a file has a column raw or converted, for a model that was fitted in Python.

Such a model saw only numbers. Its user may give ``rocfront predict`` the raw file, or save the data
frame of `read_table` and give that. See `Column.either_form`.
"""

import sys
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.schema.cells import Cells
from rocfront.schema.column import TEMPORAL_UNITS, Column
from rocfront.schema.options import ReadOptions
from rocfront.schema.parsing.native import storage_of
from rocfront.schema.parsing.number_format import NumberFormat
from rocfront.schema.validation import Array, as_floats

_SAMPLE = 1000
# Numbers that mostly exceed this are percentages whose signs were stripped, rather than fractions.
_MAX_FRACTION = 2
# The largest plausible value of a converted column. A spreadsheet's serial number of a recent date
# is above the first, and most percentages that merely lack their sign are above the last.
_LIMITS = {"date": 36_500, "time": 24, "duration": sys.float_info.max, "number": 1}


def of_unknown_origin(column: Column, values: Array) -> Column:
    """Return `column` with `either_form` if its `values` may have come from `read_table`."""
    if column.kind != "number" or column.storage not in ("float", "float32"):
        return column
    sample = as_floats(values[:: 1 + len(values) // _SAMPLE])
    large = np.count_nonzero(np.abs(sample) > _MAX_FRACTION)
    small = np.count_nonzero(np.abs(sample) <= _MAX_FRACTION)
    return replace(column, either_form=True, fractions=bool(large <= small))


def may_be_converted(column: Column, values: Floats) -> bool:
    """Return whether text with `values` in Python's notation can be told from the raw text."""
    if column.kind != "number" or column.number.exponent:
        return True
    if column.number.decimal == ".":
        return False
    # With a decimal comma, 1.234 is a thousand.
    size = np.abs(values)
    size = size[(size >= 1) & (size < 1000)]
    return not ((size.round(3) == size) & (size.round(2) != size)).any()


def converted_limit(column: Column) -> float | None:
    """Return up to what size a bare number in text that `column` refuses is a converted value."""
    if not column.either_form:
        return None
    if column.kind != "number" or column.number.exponent:
        return _LIMITS[column.kind]
    return sys.float_info.max if column.number.decimal == "," else None


def in_form_of(column: Column, cells: Cells, options: ReadOptions) -> Column:
    """Return `column` in the form that `cells` have, which is final unless all are missing."""
    bare = Column(column.name, storage=column.storage, missing=column.missing)
    sample = pc.unique(cells)
    values, not_numbers = bare.convert(sample)
    if not not_numbers.any() and np.isnan(values).all():
        return column
    settled = replace(column, either_form=False)
    if column.kind != "number" or column.number.exponent:
        is_converted = not not_numbers.any() and np.nanmax(np.abs(values)) <= _LIMITS[column.kind]
        return bare if is_converted and not column.fits(sample) else settled
    if column.storage == "text":
        # Training knew its type, and the survey of conventions finds the decimal mark.
        return settled
    sample = sample.filter(not_numbers | ~np.isnan(values))[:_SAMPLE]
    if storage_of(sample.type) == "text" and pc.any(pc.match_substring(sample, "%")).as_py():
        percent = NumberFormat(column.number.decimal, suffix="%", exponent=-2)
        is_percent = column.fractions and not np.any(np.nan_to_num(values))
        return replace(settled, number=percent) if is_percent else settled
    for raw in (replace(settled, kind="date"), replace(settled, kind="time")):
        readings = (raw.with_convention(dayfirst=order) for order in (True, False))
        if any(reading.convert(sample)[1].mean() < 0.5 for reading in readings):
            return raw.with_convention(dayfirst=options.dayfirst, century=options.century)
    return settled


def describe_form(column: Column) -> str:
    """Return a note on a column that `in_form_of` changed."""
    if column.kind != "number":
        return (
            f"Column {column.name!r} holds {column.kind}s, read as {TEMPORAL_UNITS[column.kind]}."
        )
    if column.number.exponent:
        return f"Column {column.name!r} holds percentages, read as fractions (5% is 0.05)."
    return (
        f"Column {column.name!r} holds bare numbers, unlike the training file. They were taken for "
        "what read_table returns: days since 1970-01-01, hours since midnight, seconds or "
        "fractions."
    )
