"""Intervals for means over cross-validation folds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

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
    if not variances.any():
        return Estimate(mean, mean, mean)
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    half = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variances.sum()) / len(arrays))
    return Estimate(mean, mean - half, mean + half)
