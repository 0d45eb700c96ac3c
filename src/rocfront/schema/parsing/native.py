"""Converting cells that are stored as numbers, Booleans, dates, times or durations."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rocfront.arrays import Floats
from rocfront.schema.cells import TEXT, Cells, Mask, to_mask
from rocfront.schema.parsing.scalars import DAY

_STORAGE = (
    (pa.types.is_string, "text"),
    (pa.types.is_large_string, "text"),
    (pa.types.is_integer, "integer"),
    (pa.types.is_float32, "float32"),
    (pa.types.is_floating, "float"),
    (pa.types.is_decimal, "float"),
    (pa.types.is_boolean, "boolean"),
    (pa.types.is_date, "date"),
    (pa.types.is_timestamp, "timestamp"),
    (pa.types.is_time, "time"),
    (pa.types.is_duration, "duration"),
)
_MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1.0}


def storage_of(dtype: pa.DataType) -> Any:
    """Return the `Column.storage` of an Arrow type, or None if no column has that type."""
    dtype = dtype.value_type if pa.types.is_dictionary(dtype) else dtype
    return next((storage for has_type, storage in _STORAGE if has_type(dtype)), None)


def convert(cells: Cells, kind: str, encoded: bool) -> tuple[Floats, Mask]:
    """Return the model's values for a column of this kind, and a mask of the invalid cells."""
    storage, none = storage_of(cells.type), np.zeros(len(cells), dtype=bool)
    if storage in ("integer", "float", "float32", "boolean"):
        # Arrow's direct cast of a decimal is not correctly rounded.
        exact = cells.cast(TEXT) if pa.types.is_decimal(cells.type) else cells
        values = exact.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if kind == "number" or (encoded and storage != "boolean"):
            return values, none
        return np.full(len(cells), np.nan), ~np.isnan(values)
    if kind == "date" and storage in ("date", "timestamp"):
        return _microseconds(cells) / DAY, none
    if kind == "time" and storage in ("time", "duration"):
        hours = np.round(_microseconds(cells) / DAY * 24, 10)
        invalid = (hours < 0) | (hours >= 24)
        return np.where(invalid, np.nan, hours), invalid
    if (kind, storage) in (("duration", "duration"), ("duration", "time"), ("number", "duration")):
        if cells.type.unit == "ns":
            return _ticks(cells) / 1e9, none
        return _microseconds(cells) / 1e6, none
    return np.full(len(cells), np.nan), to_mask(cells.is_valid())


def _ticks(cells: Cells) -> Floats:
    integers = cells.view(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    return np.asarray(integers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _microseconds(cells: Cells) -> Floats:
    if pa.types.is_date(cells.type):
        return _ticks(cells) * (DAY if pa.types.is_date32(cells.type) else 1e3)
    if cells.type.unit != "ns":
        return _ticks(cells) * _MICROSECONDS[cells.type.unit]
    whole = cells.view(pa.int64()).fill_null(0).to_numpy() // 1000
    return np.where(to_mask(cells.is_valid()), whole, np.nan)


def is_null(value: Any) -> bool:
    """Return whether a Python value is None, NaN, NaT or the like."""
    return value is None or (not isinstance(value, str) and pd.isna(value) is True)


def as_cells(value: Any) -> Cells | None:
    """Return one Python value as an Arrow array, or None if it is no value of a table."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = (pd.Timestamp if isinstance(value, np.datetime64) else pd.Timedelta)(value)
    try:
        cells = pa.array([value])
    except (pa.ArrowException, TypeError, OverflowError):
        return None
    return cells if storage_of(cells.type) else None


def with_text(cells: Cells) -> list[tuple[Any, str]]:
    """Return each cell as a Python number if it is one, else as text, and always as text too."""
    try:
        texts = cells.cast(TEXT).to_pylist()
    except pa.ArrowException:
        texts = list(map(str, cells.to_pylist()))
    is_number = storage_of(cells.type) in ("integer", "float", "float32", "boolean")
    return list(zip(cells.to_pylist() if is_number else texts, texts, strict=True))


def cell_at(cells: Cells, row: int) -> Any:
    """Return one cell for a message."""
    try:
        return cells[row].as_py()
    except (OverflowError, ValueError):
        return cells[row].value
