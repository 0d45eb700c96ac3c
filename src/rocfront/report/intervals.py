"""Student t intervals for means over folds or independent runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from rocfront.arrays import Floats
from rocfront.roc.intervals import CONFIDENCE


class Estimate(NamedTuple):
    """A mean, and the bounds of its two-sided interval at the level `CONFIDENCE`."""

    mean: float
    low: float
    high: float

    def clipped(self, low: float, high: float) -> "Estimate":
        """Cut the interval to the values that are possible, but never past its mean."""
        low, high = min(low, self.mean), max(high, self.mean)
        return Estimate(self.mean, max(self.low, low), min(self.high, high))


class Reported(NamedTuple):
    """Another study's mean and standard deviation over the folds of one cross-validation."""

    mean: float
    deviation: float
    folds: int


def cross_validated_mean(
    samples: Iterable[ArrayLike],
    folds: int,
    minus: Iterable[Reported] = (),
    confidence: float = CONFIDENCE,
) -> Estimate:
    """Return the mean over data sets of the mean over folds, with a corrected resampled t interval.

    `samples` has one array per data set, with one value per repeat and fold. Training folds
    overlap, so each variance is scaled by 1/n + 1/(folds - 1), not by 1/n (Nadeau and Bengio 2003).
    Data sets count as fixed and independent, with Welch-Satterthwaite degrees of freedom.

    `minus` holds independent results to subtract, such as a paper's on the same data sets. Their
    variances are corrected in the same way, and widen the interval.
    """
    return cross_validated_test(samples, folds, minus, confidence)[0]


def cross_validated_test(
    samples: Iterable[ArrayLike],
    folds: int,
    minus: Iterable[Reported] = (),
    confidence: float = CONFIDENCE,
) -> tuple[Estimate, float]:
    """Return `cross_validated_mean`, and the two-sided p-value of its being zero."""
    arrays = [np.asarray(sample, dtype=float) for sample in samples]
    sizes = np.array([len(array) for array in arrays])
    variances = np.array([array.var(ddof=1) for array in arrays]) * (1 / sizes + 1 / (folds - 1))
    mean = float(np.mean([array.mean() for array in arrays]))
    for other in minus:
        mean -= other.mean / len(arrays)
        sizes = np.append(sizes, other.folds)
        scale = 1 / other.folds + 1 / (other.folds - 1)
        variances = np.append(variances, other.deviation**2 * scale)
    return _t_interval(mean, variances / len(arrays) ** 2, sizes, confidence)


def independent_mean(values: ArrayLike, confidence: float = CONFIDENCE) -> Estimate:
    """Return the mean of independent values, with its one-sample t interval."""
    array = np.asarray(values, dtype=float)
    variance = np.array([array.var(ddof=1) / len(array)])
    return _t_interval(array.mean(), variance, [len(array)], confidence)[0]


def welch_test(first: ArrayLike, second: ArrayLike) -> tuple[Estimate, float]:
    """Return the mean of `first` minus that of `second`, with Welch's interval and p-value."""
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    variances = np.array([a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)])
    return _t_interval(a.mean() - b.mean(), variances, [len(a), len(b)])


def stratified_difference(
    first: Sequence[ArrayLike], second: Sequence[ArrayLike], confidence: float = CONFIDENCE
) -> Estimate:
    """Return the mean over fixed strata of `first`'s mean minus `second`'s, with Welch's interval.

    Each has one sample per stratum, and all the samples are independent.
    """
    samples = [np.asarray(sample, dtype=float) / len(first) for sample in (*first, *second)]
    means = [sample.mean() for sample in samples]
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    difference = sum(means[: len(first)]) - sum(means[len(first) :])
    return _t_interval(difference, variances, [len(sample) for sample in samples], confidence)[0]


def _t_interval(
    mean: float, variances: Floats, sizes: ArrayLike, confidence: float = CONFIDENCE
) -> tuple[Estimate, float]:
    """Return the t interval and the two-sided p-value of a sum of independent sample means.

    `variances` are their squared standard errors, and `sizes` their sample sizes.
    """
    mean, standard_error = float(mean), float(np.sqrt(variances.sum()))
    if standard_error == 0:
        return Estimate(mean, mean, mean), float(mean == 0)
    degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (np.asarray(sizes) - 1)).sum()
    half_width = float(stdtrit(degrees_of_freedom, (1 + confidence) / 2)) * standard_error
    p_value = float(2 * stdtr(degrees_of_freedom, -abs(mean) / standard_error))
    return Estimate(mean, mean - half_width, mean + half_width), p_value
