"""Validation of numeric features and binary labels.

It uses only NumPy, because an evolution job imports neither pandas nor scikit-learn.
"""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Floats
from rocfront.errors import RocfrontError
from rocfront.messages import suggest


def binary_labels(y: Any, pos_label: Any = None) -> tuple[Booleans, Any, Any]:
    """Return `y` as Booleans that are true for the positives, the negative and the positive label.

    Boolean, 0/1 and -1/1 labels need no `pos_label`. All others do.
    """
    values = label_vector(y)
    classes = checked_classes(values)
    if len(classes) > 2:
        raise RocfrontError(
            f"Only binary classification is supported, and y has {len(classes)} classes. "
            f"Pass one class against the rest, such as y == {classes[0]!r}."
        )
    if pos_label is None:
        if set(classes) not in ({0, 1}, {-1, 1}):
            raise RocfrontError(
                f"The labels are {classes[0]!r} and {classes[1]!r}, and either could be the "
                "positive class. Name it with pos_label."
            )
        pos_label = 1
    if np.ndim(pos_label) or pos_label not in classes:
        raise RocfrontError(
            f"pos_label is {pos_label!r}, which is no label in y. {suggest(pos_label, classes)}"
        )
    negative, positive = classes if classes.index(pos_label) else classes[::-1]
    return np.array([label == positive for label in values.tolist()]), negative, positive


def checked_classes(values: NDArray[Any]) -> list[Any]:
    """Return the two or more classes in order of appearance, or raise if a label is missing."""
    classes = list(dict.fromkeys(values.tolist()))
    if any(_is_missing(label) for label in classes):
        rows = [row for row, label in enumerate(values.tolist()) if _is_missing(label)]
        raise RocfrontError(
            f"y lacks {len(rows)} of its labels, the first in row {rows[0]}. Drop those rows."
        )
    if len(classes) < 2:
        found = f"one class only, {classes[0]!r}" if classes else "no labels"
        raise RocfrontError(f"y has {found}. Give rows of both classes.")
    return classes


def column_names(X: Any) -> tuple[str, ...] | None:
    """Return the column names of a data frame, or None if `X` has none that are strings."""
    names = tuple(getattr(X, "columns", ()))
    if not names or not all(isinstance(name, str) for name in names):
        return None
    if len(set(names)) < len(names):
        duplicate = next(name for name in names if names.count(name) > 1)
        raise RocfrontError(f"X has several columns named {duplicate!r}. Give each its own name.")
    return tuple(str(name) for name in names)


def feature_matrix(X: Any, names: Sequence[str] | None = None) -> Floats:
    """Return `X` as a float matrix with NaN for missing values.

    Given `names`, the columns of a data frame are picked by name, and others are ignored.
    """
    if hasattr(X, "toarray"):
        raise RocfrontError("X is a sparse matrix. Pass X.toarray().")
    present = column_names(X)
    if names is not None and present is not None and tuple(names) != present:
        absent = [name for name in names if name not in present]
        if absent:
            raise RocfrontError(
                f"X lacks the training column {absent[0]!r}. {suggest(absent[0], present)}"
            )
        X, present = X[list(names)], tuple(names)
    try:
        table = np.asarray(X)
    except ValueError:
        raise RocfrontError("The rows of X differ in length. Give each every column.") from None
    if table.ndim != 2 or table.shape[1] == 0:
        raise RocfrontError(
            f"X has shape {table.shape}. Give a table of shape (rows, columns) with at least one "
            "column; reshape(-1, 1) makes one from a single column."
        )
    labels = present or range(table.shape[1])
    if table.dtype.kind not in "biuf":
        table = np.column_stack([_as_floats(table[:, j], name) for j, name in enumerate(labels)])
    matrix = np.ascontiguousarray(table, dtype=np.float64)
    if np.ma.isMaskedArray(X):
        matrix = np.where(np.ma.getmaskarray(X), np.nan, matrix)
    if np.isinf(matrix).any():
        row, column = np.argwhere(np.isinf(matrix))[0]
        raise RocfrontError(
            f"Column {labels[column]!r} of X is infinite in row {row}. "
            "Replace infinite values with finite ones, or with NaN to have them imputed."
        )
    return matrix


def check_same_rows(X: Sized, y: Sized) -> None:
    """Raise if `X` and `y` differ in length."""
    if len(X) != len(y):
        raise RocfrontError(f"X has {len(X)} rows and y has {len(y)}. Give one label per row.")


def as_array(values: Any) -> NDArray[Any]:
    """Return `values` as an array in which the items of a list keep their types."""
    # As objects, a NaN among texts stays a NaN and does not become the text "nan".
    return np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)


def label_vector(y: Any) -> NDArray[Any]:
    """Return `y` as a one-dimensional array in which each label keeps its type."""
    values = as_array(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise RocfrontError(f"y has shape {values.shape}. Give one label per row.")
    if values.dtype == object:
        if not all(label.__hash__ for label in values):
            raise RocfrontError("y holds lists or arrays. Give one label per row.")
        scalars = (label.item() if isinstance(label, np.generic) else label for label in values)
        values = np.fromiter(scalars, dtype=object, count=len(values))
    return values


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def _as_floats(column: NDArray[Any], name: object) -> Floats:
    numbers = np.empty(len(column))
    for row, value in enumerate(column):
        try:
            if isinstance(value, complex | np.datetime64 | np.timedelta64):
                raise TypeError
            numbers[row] = np.nan if _is_missing(value) else float(value)
        except (TypeError, ValueError, OverflowError):
            raise RocfrontError(
                f"Column {name!r} of X holds {str(value)!r} in row {row}, which is not a real "
                "number. Encode the column as numbers (one-hot, for categories), or drop it."
            ) from None
    return numbers
