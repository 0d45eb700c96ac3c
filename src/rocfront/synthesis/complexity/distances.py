"""Distances from one point to all rows, so that no distance matrix is stored."""

import numpy as np

from rocfront.arrays import Floats
from rocfront.compiled import kernel


@kernel
def fill_distances(columns: Floats, point: Floats, euclidean: bool, out: Floats) -> None:
    """Write the Euclidean or Gower distance from `point` to each row, given as `X.T`, to `out`."""
    width, n = columns.shape
    for row in range(n):
        out[row] = 0.0
    for j in range(width):
        column, value = columns[j], point[j]
        if euclidean:
            for row in range(n):
                out[row] += (column[row] - value) ** 2
        else:
            for row in range(n):
                out[row] += abs(column[row] - value)
    if euclidean:
        for row in range(n):
            out[row] = np.sqrt(out[row])
    else:
        for row in range(n):
            out[row] /= width
