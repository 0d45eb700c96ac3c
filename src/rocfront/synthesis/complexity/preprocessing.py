"""Validation, median imputation, min-max scaling and label encoding, for every measure."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Counts, Floats
from rocfront.core.inputs import check_same_rows, feature_matrix, label_vector
from rocfront.errors import RocfrontError

_MIN_INTERPOLATED = 1000
_ALWAYS_ALLOWED_CLASSES = 20


@dataclass(frozen=True)
class ScaledDataset:
    """Rows in the unit hypercube, and their classes, encoded in order of first appearance."""

    X: Floats
    y: Counts

    def class_pairs(self) -> Iterator[tuple[Floats, Floats]]:
        """Yield the rows of both classes, for every pair of classes."""
        return combinations([self.X[self.y == k] for k in range(self.y.max() + 1)], 2)

    def interpolated(self, rng: np.random.Generator) -> "ScaledDataset":
        """Interpolate at random between each row and others of its class, equally often per row."""
        n = len(self.y)
        sizes = np.bincount(self.y)
        order = np.argsort(self.y, kind="stable")
        position = np.tile(np.arange(n), -(-_MIN_INTERPOLATED // n))
        y = self.y[order[position]]
        start, size = (np.cumsum(sizes) - sizes)[y], sizes[y]
        partner = start + (position - start + rng.integers(1, np.maximum(size, 2))) % size
        a, b = self.X[order[position]], self.X[order[partner]]
        return ScaledDataset(a + rng.random((len(y), 1)) * (b - a), y)


def preprocess(X: Any, y: Any) -> tuple[ScaledDataset, Floats]:
    """Return the scaled data set, without constant columns, and half the range of every column."""
    matrix, labels = feature_matrix(X), label_vector(y)
    check_same_rows(matrix, labels)
    classes = _encode_labels(labels)
    # Halving is exact, and keeps the range of any finite column finite.
    matrix = matrix / 2
    for column in np.flatnonzero(np.isnan(matrix).any(axis=0)):
        missing = np.isnan(matrix[:, column])
        matrix[missing, column] = 0 if missing.all() else np.median(matrix[~missing, column])
    ranges = np.ptp(matrix, axis=0)
    if not ranges.any():
        raise RocfrontError("Every column of X is constant. Give at least one column that varies.")
    varying = matrix[:, ranges > 0]
    scaled = (varying - varying.min(axis=0)) / ranges[ranges > 0]
    return ScaledDataset(np.ascontiguousarray(scaled), classes), ranges


def _encode_labels(labels: Any) -> Counts:
    numbers, classes = pd.factorize(labels)
    if len(rows := np.flatnonzero(numbers < 0)):
        raise RocfrontError(
            f"y lacks {len(rows)} of its labels, the first in row {rows[0]}. Drop those rows."
        )
    if len(classes) < 2:
        found = f"one class only, {classes.tolist()[0]!r}" if len(classes) else "no labels"
        raise RocfrontError(f"y has {found}. Give rows of at least two classes.")
    if len(classes) > max(_ALWAYS_ALLOWED_CLASSES, len(numbers) / 2):
        raise RocfrontError(
            f"y has {len(classes)} distinct values in {len(numbers)} rows, like a quantity or an "
            "identifier. Give class labels, or cut the values into a few classes."
        )
    return numbers.astype(np.int64)
