"""Squared Euclidean distances between rows."""

import numpy as np

from rocfront.arrays import Floats


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    """Return shape (rows, centres). The last digits depend on BLAS, unless the sums are exact."""
    squares = (rows**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * rows @ centres.T
    return np.maximum(squares, 0, out=squares)
