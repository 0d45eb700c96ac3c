"""The study's support vector machines, whose Gaussian kernel has the same bits on any processor.

libsvm stops at a tolerance, so a change in the last digit of a cost or a kernel value can move its
solution by enough to flip a decision. BLAS, and ``exp`` and ``power`` in NumPy and the C library,
choose their code by processor. Here BLAS gets only sums that are exact in any order, and `exp`
consists of additions and multiplications, which IEEE 754 fixes.
"""

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.compiled import kernel
from rocfront.documents import Document
from rocfront.fast_paths import solve_svm

# Dot products of rows this long, in steps of the grid, stay well within a float's 53 bits.
_GRID_BITS = 24
# Lower values would reach subnormal numbers, which are slow, in libsvm's single precision.
_MIN_EXPONENT = -80.0


def grid_step(train: Floats) -> float:
    """Return a power of two, about 1e-7 of the length of the longest row."""
    longest = np.sqrt((train * train).sum(axis=1).max())
    return float(np.ldexp(1.0, np.frexp(longest)[1] - _GRID_BITS))


def on_grid(X: Floats, step: float) -> Floats:
    """Round to multiples of `step`. Distances between such rows have no rounding error."""
    return np.rint(X / step) * step


def exp(values: Floats, factor: float) -> Floats:
    """Return ``exp(factor * values)`` to twelve digits, for exponents from -80 to 80."""
    result = np.empty(values.shape)
    _exp(values.ravel(), factor, result.ravel())
    return result


def fit_machine(
    distances: Floats, y: Booleans, gamma: float, c_negative: float, c_positive: float
) -> Document:
    """Return a machine for `decision`, given the squared distances between its rows."""
    solution = solve_svm(exp(distances, -gamma), y, [c_negative, c_positive])
    return {"gamma": gamma, **solution._asdict()}


def decision(machine: Document, distances: Floats) -> Floats:
    """Return a machine's decision function, from squared distances of shape (training rows, rows).

    `machine` has its `gamma`, its support vectors' `rows` and `weights`, and its `intercept`.
    """
    terms = exp(distances[machine["rows"]], -machine["gamma"])
    terms *= np.asarray(machine["weights"])[:, None]
    return terms.sum(axis=0) + machine["intercept"]


@kernel
def _exp(values: Floats, factor: float, result: Floats) -> None:
    """Sum the Taylor series at a 1024th of the exponent, and square that ten times."""
    for i in range(len(values)):
        x = factor * values[i]
        x = (x if x > _MIN_EXPONENT else _MIN_EXPONENT) / 1024
        tail = 1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880))))
        power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * tail))))
        for _ in range(10):
            power *= power
        result[i] = power
