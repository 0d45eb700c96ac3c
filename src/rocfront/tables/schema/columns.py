"""A user's table as a float matrix: names, categories and missing values."""

import datetime
import math
import warnings
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError, suggest

UNSEEN = -1
"""The code of a category that the training rows did not have."""

_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, pd.Period)
_MANY_NUMBERS = 10


class CellError(RocfrontError, TypeError):
    """A cell of a type that no table holds. scikit-learn expects a TypeError for it."""


@dataclass(frozen=True)
class Columns:
    """What the training table's columns were, and how to encode another table like it.

    Attributes
    ----------
    names : tuple
        A data frame's own column keys, text or not; "x0", "x1" and so on for an array.
    categories : tuple
        For each column, None if it holds numbers, or else a tuple of the values seen in training,
        as plain `str`, `bool`, `int` or `float`. Text, category, Boolean and mixed columns have
        categories. They are sorted, but a category column keeps its own order.
    named : bool
        Whether the names came from the user.
    scores : bool
        Whether the columns are detectors' scores. Then all are numbers, Booleans count as 0 and 1,
        and infinities are allowed.
    """

    names: tuple[Any, ...]
    categories: tuple[tuple[Any, ...] | None, ...]
    named: bool = True
    scores: bool = False

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def fit(cls, X: Any, *, scores: bool = False) -> Self:
        """Learn the names and categories of a data frame, an array or a list of rows."""
        table = _table(X)
        named = isinstance(table, pd.DataFrame)
        names = _keys(table) if named else tuple(f"x{j}" for j in range(table.shape[1]))
        _refuse_repeats([str(name) for name in names])
        categories = tuple(
            None if scores else _categories(_column(table, j), name) for j, name in enumerate(names)
        )
        return cls(names, categories, named, scores)

    def transform(self, X: Any, owner: str = "rocfront") -> Floats:
        """Return `X` as a C-contiguous float64 matrix, which may be `X` itself: never write to it.

        A missing value is NaN. A category is its position in `categories`, or `UNSEEN`. A data
        frame's columns are matched by name, and an array's by position. `owner` is for messages.
        """
        table = _table(X)
        positions = self._positions(table, owner)
        plain = isinstance(table, np.ndarray) and table.dtype.kind in "biuf"
        if plain and all(known is None for known in self.categories):
            matrix = np.ascontiguousarray(table, dtype=np.float64)
        else:
            matrix = np.empty((len(table), len(self)))
            for j, (name, known) in enumerate(zip(self.names, self.categories, strict=True)):
                column = _column(table, positions[j])
                matrix[:, j] = (
                    _numbers(column, name) if known is None else _codes(column, known, name)
                )
        if not self.scores and np.isinf(matrix).any():
            row, j = np.argwhere(np.isinf(matrix))[0]
            raise RocfrontError(
                f"Column {self.names[j]!r} of X is infinite in row {row}. "
                "Replace infinite values with finite ones, or with NaN if they are missing."
            )
        return matrix

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON."""
        return {
            "names": list(self.names),
            "categories": [None if known is None else list(known) for known in self.categories],
            "named": self.named,
            "scores": self.scores,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild what `to_dict` returned."""
        names = tuple(_key(name) for name in saved["names"])
        categories = tuple(None if known is None else tuple(known) for known in saved["categories"])
        if not names or len(set(names)) != len(names) or len(names) != len(categories):
            raise RocfrontError("The columns' names and categories do not match.")
        if not all(is_plain(value) for known in categories for value in known or ()):
            raise RocfrontError("A category is not text, a Boolean or a number.")
        return cls(names, categories, bool(saved["named"]), bool(saved["scores"]))

    def _positions(self, table: Any, owner: str) -> list[int]:
        if isinstance(table, pd.DataFrame):
            present = [str(key) for key in _keys(table)]
            places = {name: j for j, name in enumerate(present)}
            wanted = [str(name) for name in self.names]
            if not (absent := [name for name in wanted if name not in places]):
                used = set(wanted)
                _refuse_repeats([name for name in present if name in used])
                return [places[name] for name in wanted]
            if self.named:
                others = [name for name in present if name not in wanted]
                more = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
                raise RocfrontError(
                    f"X lacks the training column {absent[0]!r}{more}. "
                    + (suggest(absent[0], others) if others else "Give every training column.")
                )
        if table.shape[1] != len(self):
            raise RocfrontError(
                f"X has {table.shape[1]} features, but {owner} is expecting {len(self)} features "
                "as input. Give the training columns, in their order."
            )
        return list(range(len(self)))


def is_plain(value: Any) -> bool:
    """Return whether strict JSON keeps both `value` and its type."""
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _table(X: Any) -> Any:
    """Return a data frame or a two-dimensional array that has rows and columns."""
    if hasattr(X, "toarray"):
        raise RocfrontError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    table = X.to_pandas() if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas") else X
    if np.ma.isMaskedArray(table):
        kind = np.float64 if table.dtype.kind in "iuf" else object
        table = np.ma.filled(table.astype(kind), np.nan)
    elif isinstance(table, list | tuple):
        # As objects, the numbers in a row that also has text stay numbers.
        table = np.asarray(table, dtype=object)
        if table.ndim == 1 and any(np.ndim(row) for row in table):
            raise RocfrontError("The rows of X differ in length. Give each every column.")
    elif not isinstance(table, pd.DataFrame):
        table = np.asarray(table)
    if table.ndim != 2:
        raise RocfrontError(
            f"X has shape {table.shape}, not (rows, columns). Reshape your data: "
            "reshape(-1, 1) makes a table of one column, and reshape(1, -1) a table of one row."
        )
    if table.shape[1] == 0:
        raise RocfrontError(
            f"X has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    return table


def _keys(frame: pd.DataFrame) -> tuple[Any, ...]:
    return tuple(_key(key) for key in frame.columns)


def _key(key: Any) -> Any:
    if isinstance(key, tuple | list):
        return tuple(_key(part) for part in key)
    key = key.item() if isinstance(key, np.generic) else key
    return key if is_plain(key) else str(key)


def _refuse_repeats(names: list[str]) -> None:
    index = pd.Index(names)
    if index.has_duplicates:
        twice = index[index.duplicated()][0]
        raise RocfrontError(f"X has several columns named {twice!r}. Give each its own name.")


def _column(table: Any, j: int) -> pd.Series:
    if isinstance(table, pd.DataFrame):
        return table.iloc[:, j]
    values = table[:, j]
    if values.dtype.kind in "OSUT":
        return pd.Series(values.astype(object), dtype=object)
    return pd.Series(values.astype(values.dtype.newbyteorder("="), copy=False), copy=False)


def _distinct(column: pd.Series, name: Any) -> tuple[NDArray[np.intp], list[Any]]:
    """Return each row's place among the distinct values, -1 where missing, and those values."""
    try:
        places, values = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    except (TypeError, NotImplementedError):
        raise CellError(
            f"Column {name!r} of X holds lists, dictionaries or the like. Each cell of this "
            "argument must be a string, a Boolean or a number."
        ) from None
    return places, [_value(value, name) for value in values.tolist()]


def _value(value: Any, name: Any) -> Any:
    if isinstance(value, (*_TIMES, np.timedelta64)):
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


def _categories(column: pd.Series, name: Any) -> tuple[Any, ...] | None:
    if column.dtype.kind in "iuf":
        return None
    values = list(dict.fromkeys(_distinct(column, name)[1]))
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    if not declared and not any(isinstance(value, str | bool) for value in values):
        # A text column without a single value may still get text later.
        return () if not values and column.dtype != object else None
    if not all(is_plain(value) for value in values):
        raise RocfrontError(f"Column {name!r} of X has an infinite category. Replace it.")
    if declared:
        return tuple(values)
    words = [value for value in values if not _reads_as_number(value)]
    if len(values) - len(words) > max(_MANY_NUMBERS, len(words)):
        cause = f"also holds {words[0]!r}" if words else "holds them as text"
        warnings.warn(
            f"Column {name!r} of X looks like numbers but {cause}, so each value counts as a "
            "category. Convert it with pandas.to_numeric(errors='coerce') if it is a quantity, "
            "or with astype('category') if it is not.",
            stacklevel=2,
        )
    return tuple(sorted(values, key=lambda value: (isinstance(value, str), value)))


def _reads_as_number(value: Any) -> bool:
    try:
        float(value)
    except (ValueError, OverflowError):
        return False
    return True


def _numbers(column: pd.Series, name: Any) -> Floats:
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    places, values = _distinct(column, name)
    for place, value in enumerate(values):
        if not _reads_as_number(value):
            raise RocfrontError(
                f"Column {name!r} of X must hold numbers, but row {np.argmax(places == place)} "
                f"has {value!r}. Correct the value, or make it NaN if it is missing."
            )
    return np.array([*map(float, values), np.nan])[places]


def _codes(column: pd.Series, known: tuple[Any, ...], name: Any) -> Floats:
    places, values = _distinct(column, name)
    codes = {value: code for code, value in enumerate(known)}
    spelt = {str(value): value for value in known}
    if twins := [value for value in values if value not in codes and str(value) in spelt]:
        warnings.warn(
            f"Column {name!r} of X has {twins[0]!r} where training had {spelt[str(twins[0])]!r}, "
            "so it counts as an unseen category. Give the column the type that it had in training.",
            stacklevel=2,
        )
    return np.array([*(codes.get(value, UNSEEN) for value in values), np.nan])[places]
