"""Encoding one in-memory column as floats, by its `Column`.

A cell may be raw, as a file has it, or already converted, as `read_table` returns it. A number in a
column of quantities is converted. Text is raw, unless that fails and the whole column is converted
values that were written out as text.
"""

import datetime
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.messages import quote_value
from rocfront.schema.column import Column, InvalidCellError
from rocfront.schema.column_forms import converted_limit
from rocfront.schema.validation import Array, as_floats

_TEMPORAL_TYPES = (datetime.date, datetime.time, datetime.timedelta)
_SCALAR_TYPES = (str, float, int, np.bool_, np.integer, pd.Timestamp)
# Below this many values, Python is quicker than starting Arrow's kernels.
_FEW = 32
# The days from 1970-01-01 to the ends of the years 1 and 9999, and the hours of a day.
_RANGES = {"date": (-719_162, 2_932_897), "time": (0, 24)}


class CellError(RocfrontError, TypeError):
    """A cell of a type that no table holds. scikit-learn expects a TypeError for it."""


class ColumnEncoder:
    """Encodes the cells of one column of a data frame or an array.

    `from_file` says that training read a file, so that a number in a column of dates or times is
    what the reader made of one. `allow_infinite` is for detectors' scores.
    """

    def __init__(self, source: Column, name: Any, from_file: bool, allow_infinite: bool) -> None:
        self._source, self._name = source, name
        self._from_file, self._allow_infinite = from_file, allow_infinite
        self._code_of_category = {value: code for code, value in enumerate(source.categories)}

    def encode(self, column: Array, *, coerce: bool = False) -> Floats:
        """Return the model's values. An invalid cell is an error, or with `coerce` NaN."""
        source, kind = self._source, column.dtype.kind
        if source.kind == "number" and kind in "biuf":
            values = source.without_sentinels(as_floats(column))
        elif source.kind != "category" and self._from_file and kind in "iuf":
            values = self._converted_datetimes(column, coerce)
        else:
            values = self._raw_or_converted(column, coerce)
        if not self._allow_infinite and (infinite := np.isinf(values)).any():
            if not coerce:
                raise RocfrontError(
                    f"Column {self._name!r} of X is infinite in row {np.argmax(infinite)}. "
                    "Replace infinite values with finite ones, or with NaN if they are missing."
                )
            values = np.where(infinite, np.nan, values)
        return values

    def _raw_or_converted(self, column: Array, coerce: bool) -> Floats:
        if (limit := converted_limit(self._source)) is None:
            return self._encode_cells(column, coerce)
        try:
            return self._encode_cells(column, False)
        except RocfrontError:
            bare = Column(self._source.name, missing=self._source.missing)
            with suppress(RocfrontError):
                values = ColumnEncoder(bare, self._name, False, False).encode(column)
                if not (np.abs(values) > limit).any():
                    return values
            if not coerce:
                raise
        return self._encode_cells(column, True)

    def _converted_datetimes(self, column: Array, coerce: bool) -> Floats:
        """Take numbers as days, hours or seconds, unless they cannot be such."""
        values = as_floats(column)
        limits = _RANGES.get(self._source.kind)
        if limits and ((values < limits[0]) | (values > limits[1])).any():
            return self._encode_cells(column, coerce)
        return values

    def _encode_cells(self, column: Array, coerce: bool) -> Floats:
        is_native = column.dtype.kind in "mM" or isinstance(column.dtype, pd.StringDtype)
        if is_native and self._source.kind != "category" and len(column) > _FEW and not coerce:
            try:
                return self._source.parse(pa.array(column), encoded=self._from_file)
            except InvalidCellError as error:
                raise self._error(column[error.row], error.row, error.problem) from None
        try:
            codes, cells = factorize_column(column, self._name)
        except RocfrontError:
            if not coerce:
                raise
            return np.full(len(column), np.nan)
        values = np.full(len(cells) + 1, np.nan)
        for code, cell in enumerate(cells):
            try:
                values[code] = self._encode_cell(cell)
            except InvalidCellError as error:
                if not coerce:
                    row = int(np.argmax(codes == code))
                    raise self._error(cell, row, error.problem) from None
        return values[codes]

    def _encode_cell(self, cell: Any) -> float:
        source = self._source
        if (code := self._code_of_category.get(cell)) is not None:
            return code
        value = source.parse_value(cell, encoded=self._from_file)
        if source.kind in _RANGES and isinstance(cell, int | float):
            low, high = _RANGES[source.kind]
            if value < low or value > high:
                # Such a number is no converted value, so it can only be raw, as 20240517 is.
                return source.parse_value(f"{cell:.15g}")
        return value

    def _error(self, cell: Any, row: int, problem: str) -> RocfrontError:
        shown = quote_value(cell) if isinstance(cell, str) else str(cell)
        problem = problem.replace("list it in the option `missing`", "make it NaN if it is missing")
        if self._source.is_plain and problem.startswith("but held numbers"):
            return RocfrontError(
                f"Column {self._name!r} of X must hold numbers, but row {row} has {shown}. "
                "Correct the value, or make it NaN if it is missing."
            )
        return RocfrontError(f"Column {self._name!r} of X has {shown} in row {row}, {problem}")


def factorize_column(column: Array, name: Any) -> tuple[NDArray[np.intp], list[Any]]:
    """Return each row's index among the unique values, -1 where missing, and those values."""
    if len(column) == 1 and isinstance(cell := column[0], _SCALAR_TYPES):
        # A single row is decided often, and pandas would take most of that time.
        present = [] if cell != cell else [_python_scalar(cell, name)]
        return np.array([len(present) - 1]), present
    try:
        codes, values = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    except (TypeError, NotImplementedError):
        raise CellError(
            f"Column {name!r} of X holds lists, dictionaries or the like. Each cell of this "
            "argument must be a string, a Boolean or a number."
        ) from None
    return codes, [_python_scalar(value, name) for value in values.tolist()]


def _python_scalar(value: Any, name: Any) -> Any:
    """Return a cell as a `str`, `bool`, `int`, `float`, or one of the types of `datetime`."""
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value)
    if isinstance(value, np.timedelta64):
        return pd.Timedelta(value)
    if isinstance(value, pd.Period):
        return value.start_time
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, complex):
        raise RocfrontError(f"Complex data not supported: column {name!r} of X. Give real numbers.")
    if isinstance(value, (str, int, float, *_TEMPORAL_TYPES)):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return float(value) if isinstance(value, Real | Decimal) else str(value)
