"""Validating an in-memory table: a data frame, an array or a list of rows."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError

Array = Any
"""The cells of one column: a NumPy array, or an extension array of pandas."""


def is_json_scalar(value: Any) -> bool:
    """Return whether strict JSON keeps both `value` and its type."""
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def as_2d(X: Any) -> Any:
    """Return `X` as a data frame or a two-dimensional array, with at least one column."""
    # A data frame would search its column names for an attribute that it lacks.
    is_frame = isinstance(X, pd.DataFrame)
    if not is_frame and hasattr(X, "toarray"):
        raise RocfrontError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    table = X.to_pandas() if not is_frame and hasattr(X, "to_pandas") else X
    if np.ma.isMaskedArray(table):
        dtype = np.float64 if table.dtype.kind in "iuf" else object
        table = np.ma.filled(table.astype(dtype), np.nan)
    elif isinstance(table, list | tuple):
        # As objects, the numbers in a row that also has text stay numbers.
        table = np.asarray(table, dtype=object)
        if table.ndim == 1 and any(np.ndim(row) for row in table):
            raise RocfrontError("The rows of X differ in length. Give each every column.")
    elif not isinstance(table, pd.DataFrame):
        table = np.asarray(table)
    if table.ndim != 2:
        raise RocfrontError(
            f"X has shape {table.shape}, not (rows, columns). Reshape your data: {_reshaping(X)}."
        )
    if table.shape[1] == 0:
        raise RocfrontError(
            f"X has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    return table


def _reshaping(X: Any) -> str:
    """Return how to make a table of `X`."""
    if isinstance(X, pd.Series):
        return "X.to_frame() makes a table of one column, and X.to_frame().T a table of one row"
    if isinstance(X, Mapping):
        return "pandas.DataFrame(X) makes a table of columns, and pandas.DataFrame([X]) of one row"
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        return "pandas.DataFrame(X) makes a table of these rows"
    return "reshape(-1, 1) makes a table of one column, and reshape(1, -1) a table of one row"


def column_names(frame: pd.DataFrame) -> tuple[Any, ...]:
    """Return a data frame's column names in a form that JSON can hold."""
    return tuple(serialisable_name(name) for name in frame.columns)


def serialisable_name(name: Any) -> Any:
    """Return a column name as a JSON scalar, or as a tuple of them for a `pandas.MultiIndex`."""
    if isinstance(name, tuple | list):
        return tuple(serialisable_name(part) for part in name)
    name = name.item() if isinstance(name, np.generic) else name
    return name if is_json_scalar(name) else str(name)


def check_unique_names(names: list[str]) -> None:
    """Raise an error if a column name occurs twice."""
    index = pd.Index(names)
    if index.has_duplicates:
        duplicate = index[index.duplicated()][0]
        raise RocfrontError(f"X has several columns named {duplicate!r}. Give each its own name.")


def as_floats(column: Array) -> Floats:
    """Return a column of a numeric dtype as float64, with NaN where a value is missing."""
    if isinstance(column, np.ndarray):
        return np.asarray(column, dtype=np.float64)
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def get_cells(table: Any, j: int) -> Array:
    """Return `get_column`, but sooner and without pandas's dtype if a data frame has one row."""
    if not isinstance(table, pd.DataFrame) or len(table) != 1:
        return get_column(table, j)
    cell = table.iat[0, j]
    cells = np.empty(1, dtype=cell.dtype if isinstance(cell, np.floating | np.integer) else object)
    cells[0] = cell
    return cells


def get_column(table: Any, j: int) -> Array:
    """Return column `j` of the result of `as_2d`, in native byte order."""
    if isinstance(table, pd.DataFrame):
        column = table.iloc[:, j]
        if isinstance(column.dtype, np.dtype) and column.dtype.kind not in "mM":
            values = column.to_numpy()
        elif getattr(getattr(column.dtype, "pyarrow_dtype", None), "ordered", False):
            # An ordered Arrow dictionary becomes an ordered categorical.
            return column.array.__arrow_array__().to_pandas().array
        else:
            return column.array
    else:
        values = table[:, j]
    if values.dtype.kind in "SUT":
        return values.astype(object)
    values = values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))
    return pd.Series(values).array if values.dtype.kind in "mM" else values
