"""Describing a training column that is in memory, by its dtype and its Python values."""

import datetime
import re
from typing import Any

import pandas as pd
import pyarrow as pa

from rocfront.errors import RocfrontError
from rocfront.messages import warn_caller
from rocfront.schema.column import Column, ColumnKind, Storage
from rocfront.schema.ordinal_encoding import factorize_column
from rocfront.schema.parsing.datetime_format import century_start_for, years_of
from rocfront.schema.parsing.missing import TEXT_MARKERS
from rocfront.schema.validation import Array, is_json_scalar

_MAX_NUMERIC_CATEGORIES = 10
_MAX_STRAY_WORDS = 5
_WHOLE_NUMBER = re.compile(r"-?\d+(?:\.0)?|nan")
# A datetime is also a date, so it comes first.
_TEMPORAL: tuple[tuple[type, ColumnKind, Storage], ...] = (
    (datetime.datetime, "date", "timestamp"),
    (datetime.date, "date", "date"),
    (datetime.time, "time", "time"),
    (datetime.timedelta, "duration", "duration"),
)


def describe_column(column: Array, name: Any, *, scores: bool = False) -> Column:
    """Describe a result of `get_column`. With `scores`, nothing is a category.

    Text, category, Boolean and mixed columns have categories, as plain `str`, `bool`, `int` or
    `float`. They are sorted, but a category column keeps its own order. An ordered one also keeps
    the levels that training lacks, so that its codes are ranks.
    """
    dtype, label = column.dtype, str(name)
    if dtype.kind in "iuf":
        if dtype.kind != "f":
            return Column(label, "number", "integer")
        is_single = getattr(dtype, "itemsize", 8) < 8
        return Column(label, "number", "float32" if is_single else "float")
    if dtype.kind == "m":
        return Column(label, "duration", "duration")
    if dtype.kind == "M":
        is_date = isinstance(dtype, pd.ArrowDtype) and pa.types.is_date(dtype.pyarrow_dtype)
        source = Column(label, "date", "date" if is_date else "timestamp")
        years = years_of(source.parse(pa.array(column)))
        return source.with_convention(century=century_start_for(years))
    declared = isinstance(dtype, pd.CategoricalDtype)
    ordered = declared and bool(dtype.ordered)
    if ordered:
        column = pd.Categorical(dtype.categories, dtype=dtype)
    values = list(dict.fromkeys(factorize_column(column, name)[1]))
    if temporal := _describe_temporal(values, name):
        if temporal.kind != "date":
            return temporal
        return temporal.with_convention(century=century_start_for([day.year for day in values]))
    if scores or not (declared or any(isinstance(value, str | bool) for value in values)):
        # A text column without a single value may still get text later.
        if scores or values or pd.api.types.is_object_dtype(dtype):
            return Column(label, "number", _storage(values) if values else "float")
        return in_memory_categories(label, ())
    if not all(is_json_scalar(value) for value in values):
        raise RocfrontError(f"Column {name!r} of X has an infinite category. Replace it.")
    if not declared:
        _check_not_numbers(values, name)
        values.sort(key=lambda value: (isinstance(value, str), value))
    return in_memory_categories(label, tuple(values), ordered)


def in_memory_categories(name: str, categories: tuple[Any, ...], ordered: bool = False) -> Column:
    """Describe categories that no file gave. Where a file holds them, it has the usual markers."""
    spelt = {str(category).strip() for category in categories}
    missing = tuple(marker for marker in TEXT_MARKERS if marker not in spelt)
    storage = _storage(categories)
    return Column(name, "category", storage, missing, categories=categories, ordered=ordered)


def _storage(values: Any) -> Storage:
    types = set(map(type, values))
    if types == {bool}:
        return "boolean"
    if types == {int}:
        return "integer"
    return "float" if types and types <= {int, float} else "text"


def _describe_temporal(values: list[Any], name: Any) -> Column | None:
    """Describe Python's dates, times or durations, or return None if there are none."""
    found = {
        next(((kind, storage) for cls, kind, storage in _TEMPORAL if isinstance(value, cls)), None)
        for value in {type(value): value for value in values}.values()
    }
    if ("date", "timestamp") in found:
        found.discard(("date", "date"))
    if len(found) > 1:
        raise RocfrontError(
            f"Column {name!r} of X mixes dates or times with other values. Give it one type, as "
            "pandas.to_datetime does, or drop it."
        )
    only = found.pop() if found else None
    return None if only is None else Column(str(name), *only)


def _check_not_numbers(values: list[Any], name: Any) -> None:
    """Raise if a column of text or mixed types holds many numbers that are not evidently codes."""
    words = [value for value in values if not _is_float_like(value)]
    if len(values) - len(words) <= max(_MAX_NUMERIC_CATEGORIES, len(words)):
        return
    texts = [value.strip() for value in values if isinstance(value, str)]
    has_leading_zeros = any(re.match(r"0\d", text) for text in texts)
    lettered_codes = sum(bool(re.search(r"[A-Za-z].*\d", word)) for word in words)
    if has_leading_zeros or lettered_codes > _MAX_STRAY_WORDS:
        return
    remedy = (
        "Convert it with pandas.to_numeric(errors='coerce') if it is a quantity, or with "
        "astype('category') if it is not."
    )
    # Whole numbers are turned into text to declare them categories, as by `astype(str)`.
    if len(texts) == len(values) and all(map(_WHOLE_NUMBER.fullmatch, texts)):
        warn_caller(f"Column {name!r} of X holds numbers as text, so each is a category. {remedy}")
        return
    cause = f"also holds {words[0]!r}" if words else "holds them as text"
    raise RocfrontError(f"Column {name!r} of X looks like numbers but {cause}. {remedy}")


def _is_float_like(value: Any) -> bool:
    try:
        float(value)
    except (ValueError, OverflowError):
        return False
    return True
