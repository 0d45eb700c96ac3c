"""Intervals for means over cross-validation folds, and over independent runs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from rocfront.arrays import Floats

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def estimate(samples: Iterable[ArrayLike], folds: int) -> Estimate:
    """Return the mean over data sets of the mean over folds, with a corrected resampled t interval.

    `samples` has one array per data set, with one value per repeat and fold. Training folds
    overlap, so each variance is scaled by 1/n + 1/(folds - 1), not by 1/n (Nadeau and Bengio 2003).
    Data sets count as fixed and independent, with Welch-Satterthwaite degrees of freedom.
    """
    arrays = [np.asarray(sample, dtype=float) for sample in samples]
    sizes = np.array([len(array) for array in arrays])
    variances = np.array([array.var(ddof=1) for array in arrays]) * (1 / sizes + 1 / (folds - 1))
    mean = float(np.mean([array.mean() for array in arrays]))
    return _interval(mean, variances / len(arrays) ** 2, sizes)[0]


def independent_mean(values: ArrayLike) -> Estimate:
    """Return the mean of independent values, with Student's interval."""
    array = np.asarray(values, dtype=float)
    return _interval(array.mean(), np.array([array.var(ddof=1) / len(array)]), [len(array)])[0]


def welch(first: ArrayLike, second: ArrayLike) -> tuple[Estimate, float]:
    """Return the difference between two independent means, with Welch's interval and p-value."""
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    variances = np.array([a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)])
    return _interval(a.mean() - b.mean(), variances, [len(a), len(b)])


def _interval(mean: float, variances: Floats, sizes: ArrayLike) -> tuple[Estimate, float]:
    """Return the interval and p-value of a sum of independent terms with these variances."""
    mean, error = float(mean), float(np.sqrt(variances.sum()))
    if error == 0:
        return Estimate(mean, mean, mean), float(mean == 0)
    freedom = variances.sum() ** 2 / (variances**2 / (np.asarray(sizes) - 1)).sum()
    half = float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * error
    return Estimate(mean, mean - half, mean + half), float(2 * stdtr(freedom, -abs(mean) / error))
