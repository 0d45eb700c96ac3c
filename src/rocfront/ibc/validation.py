"""Validation of the score matrices and labels that IBC and the pool hull take."""

import numpy as np
from numpy.typing import ArrayLike

from rocfront.arrays import Booleans, Floats
from rocfront.errors import RocfrontError


def check_scores(scores: ArrayLike) -> Floats:
    """Return `scores` as a float matrix of shape (rows, members)."""
    try:
        matrix = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise RocfrontError(f"The scores are not a table of numbers: {error}.") from error
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise RocfrontError(
            f"The scores have shape {matrix.shape}. Give a matrix with one column per member."
        )
    return matrix


def check_labels(y: ArrayLike, rows: int) -> Booleans:
    """Return `y` if it holds one Boolean for each of `rows` rows."""
    labels = np.asarray(y)
    if labels.dtype != np.bool_:
        raise RocfrontError(
            f"The labels have type {labels.dtype}. Give Booleans that are true for the positives."
        )
    if labels.shape != (rows,):
        raise RocfrontError(
            f"The labels have shape {labels.shape}. Give one for each of the {rows} rows."
        )
    return labels


def check_training(scores: ArrayLike, y: ArrayLike) -> tuple[Floats, Booleans]:
    """Return scores and labels that hold both classes."""
    matrix = check_scores(scores)
    labels = check_labels(y, len(matrix))
    if labels.all() or not labels.any():
        raise RocfrontError(
            f"The labels hold {labels.sum()} positives and {(~labels).sum()} negatives. "
            "Give rows of both classes."
        )
    return matrix, labels
