"""Encoding one in-memory column as floats: numbers as they are, and categories as ordinal codes."""

import datetime
import warnings
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.tables.schema.validation import is_plain

UNSEEN = -1
"""The code of a category that the training rows did not have."""

_TEMPORAL_TYPES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, pd.Period)
_MAX_NUMERIC_CATEGORIES = 10


class CellError(RocfrontError, TypeError):
    """A cell of a type that no table holds. scikit-learn expects a TypeError for it."""


def is_ordered(column: pd.Series) -> bool:
    """Return whether a column's type declares an order of its categories."""
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)


def learn_categories(column: pd.Series, name: Any) -> tuple[Any, ...] | None:
    """Return the categories of a training column, or None if it is numeric."""
    if column.dtype.kind in "iuf":
        return None
    if is_ordered(column):
        column = pd.Series(pd.Categorical(column.cat.categories, dtype=column.dtype))
    values = list(dict.fromkeys(_factorize_column(column, name)[1]))
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    if not declared and not any(isinstance(value, str | bool) for value in values):
        # A text column without a single value may still get text later.
        return () if not values and column.dtype != object else None
    if not all(is_plain(value) for value in values):
        raise RocfrontError(f"Column {name!r} of X has an infinite category. Replace it.")
    if declared:
        return tuple(values)
    non_numeric = [value for value in values if not _is_float_like(value)]
    if len(values) - len(non_numeric) > max(_MAX_NUMERIC_CATEGORIES, len(non_numeric)):
        cause = f"also holds {non_numeric[0]!r}" if non_numeric else "holds them as text"
        warnings.warn(
            f"Column {name!r} of X looks like numbers but {cause}, so each value counts as a "
            "category. Convert it with pandas.to_numeric(errors='coerce') if it is a quantity, "
            "or with astype('category') if it is not.",
            stacklevel=2,
        )
    return tuple(sorted(values, key=lambda value: (isinstance(value, str), value)))


def encode_numbers(column: pd.Series, name: Any) -> Floats:
    """Return a numeric column as float64, with NaN where a value is missing."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, values = _factorize_column(column, name)
    for code, value in enumerate(values):
        if not _is_float_like(value):
            raise RocfrontError(
                f"Column {name!r} of X must hold numbers, but row {np.argmax(codes == code)} "
                f"has {value!r}. Correct the value, or make it NaN if it is missing."
            )
    return np.array([*map(float, values), np.nan])[codes]


def encode_categories(column: pd.Series, known: tuple[Any, ...], name: Any) -> Floats:
    """Return each value's index in `known`, `UNSEEN` if it is not there, or NaN if missing."""
    codes, values = _factorize_column(column, name)
    code_of_category = {value: code for code, value in enumerate(known)}
    by_spelling = {str(value): value for value in known}
    if type_mismatches := [
        value for value in values if value not in code_of_category and str(value) in by_spelling
    ]:
        warnings.warn(
            f"Column {name!r} of X has {type_mismatches[0]!r} where training had "
            f"{by_spelling[str(type_mismatches[0])]!r}, so it counts as an unseen category. "
            "Give the column the type that it had in training.",
            stacklevel=2,
        )
    return np.array([*(code_of_category.get(value, UNSEEN) for value in values), np.nan])[codes]


def _factorize_column(column: pd.Series, name: Any) -> tuple[NDArray[np.intp], list[Any]]:
    """Return each row's index among the unique values, -1 where missing, and those values."""
    try:
        codes, values = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    except (TypeError, NotImplementedError):
        raise CellError(
            f"Column {name!r} of X holds lists, dictionaries or the like. Each cell of this "
            "argument must be a string, a Boolean or a number."
        ) from None
    return codes, [_python_scalar(value, name) for value in values.tolist()]


def _python_scalar(value: Any, name: Any) -> Any:
    """Return a cell as a `str`, `bool`, `int` or `float`. Reject dates and complex numbers."""
    if isinstance(value, (*_TEMPORAL_TYPES, np.timedelta64)):
        raise RocfrontError(
            f"Column {name!r} of X holds dates or times. Turn it into numbers, such as the days "
            "since an event or the hour of the day, or drop it."
        )
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, complex):
        raise RocfrontError(f"Complex data not supported: column {name!r} of X. Give real numbers.")
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return float(value) if isinstance(value, Real | Decimal) else str(value)


def _is_float_like(value: Any) -> bool:
    try:
        float(value)
    except (ValueError, OverflowError):
        return False
    return True
