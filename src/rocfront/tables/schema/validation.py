"""Validating an in-memory table: a data frame, an array or a list of rows."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rocfront.errors import RocfrontError


def is_plain(value: Any) -> bool:
    """Return whether strict JSON keeps both `value` and its type."""
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def as_2d(X: Any) -> Any:
    """Return `X` as a data frame or a two-dimensional array, with at least one column."""
    if hasattr(X, "toarray"):
        raise RocfrontError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    table = X.to_pandas() if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas") else X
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
            f"X has shape {table.shape}, not (rows, columns). Reshape your data: "
            "reshape(-1, 1) makes a table of one column, and reshape(1, -1) a table of one row."
        )
    if table.shape[1] == 0:
        raise RocfrontError(
            f"X has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    return table


def column_names(frame: pd.DataFrame) -> tuple[Any, ...]:
    """Return a data frame's column names in a form that JSON can hold."""
    return tuple(serialisable_name(name) for name in frame.columns)


def serialisable_name(name: Any) -> Any:
    """Return a column name as a JSON scalar, or as a tuple of them for a `pandas.MultiIndex`."""
    if isinstance(name, tuple | list):
        return tuple(serialisable_name(part) for part in name)
    name = name.item() if isinstance(name, np.generic) else name
    return name if is_plain(name) else str(name)


def check_unique_names(names: list[str]) -> None:
    """Raise an error if a column name occurs twice."""
    index = pd.Index(names)
    if index.has_duplicates:
        duplicate = index[index.duplicated()][0]
        raise RocfrontError(f"X has several columns named {duplicate!r}. Give each its own name.")


def get_column(table: Any, j: int) -> pd.Series:
    """Return column `j` of the result of `as_2d`, in native byte order."""
    if isinstance(table, pd.DataFrame):
        column = table.iloc[:, j]
        if getattr(getattr(column.dtype, "pyarrow_dtype", None), "ordered", False):
            # An ordered Arrow dictionary becomes an ordered categorical.
            return column.array.__arrow_array__().to_pandas()
        return column
    values = table[:, j]
    if values.dtype.kind in "OSUT":
        return pd.Series(values.astype(object), dtype=object)
    return pd.Series(values.astype(values.dtype.newbyteorder("="), copy=False), copy=False)
