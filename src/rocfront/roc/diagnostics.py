"""The measures by which a diagnostic test or a risk model is reviewed.

These are the likelihood ratios of a decision, the net benefit of acting on it, and the calibration
of probabilities. All intervals allow for weights and groups.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from rocfront.arrays import Floats
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.inference import cost_band
from rocfront.roc.intervals import CONFIDENCE, kish_size, share_interval

# Probabilities are kept this far from 0 and 1, so that their log-odds are finite.
_LEAST_PROBABILITY = 1e-12


class Measure(NamedTuple):
    """An estimate and the limits of its interval. What is undefined is NaN."""

    value: float
    low: float
    high: float


UNDEFINED = Measure(math.nan, math.nan, math.nan)


def likelihood_ratios(counts: Confusion) -> tuple[Measure, Measure]:
    """Return TPR / FPR and (1 - TPR) / (1 - FPR): how an alert, and no alert, change the odds.

    The intervals combine those of the two rates by MOVER, which needs no correction for an empty
    cell. A ratio and its upper limit may be infinite.
    """
    tpr = np.array([counts.tpr, *counts.interval("tpr")])
    fpr = np.array([counts.fpr, *counts.interval("fpr")])
    fnr = 1 - tpr[[0, 2, 1]]
    tnr = 1 - fpr[[0, 2, 1]]
    return _ratio(tpr, fpr), _ratio(fnr, tnr)


def _ratio(numerator: Floats, denominator: Floats) -> Measure:
    if not numerator[0] and not denominator[0]:
        return UNDEFINED
    shares = np.array(share_interval(numerator, denominator))
    with np.errstate(divide="ignore"):
        low, high = shares / (1 - shares)
        return Measure(float(numerator[0] / denominator[0]), float(low), float(high))


def net_benefit(tpr: float, fpr: float, prevalence: float, thresholds: Floats) -> Floats:
    """Return the true positives per row, less the false ones at each threshold's odds."""
    return prevalence * tpr - (1 - prevalence) * fpr * thresholds / (1 - thresholds)


def decision_curve(
    sample: Sample,
    probabilities: Floats,
    thresholds: Floats,
    prevalence: float | None = None,
    level: float = CONFIDENCE,
) -> tuple[Floats, float]:
    """Return the net benefit of treating the rows whose probability reaches each threshold.

    A probability of 0 or 1 is a fixed decision. At a stated `prevalence`, the probabilities are
    restated by Bayes' theorem from the share of positives in `sample`.

    Returns
    -------
    curve : ndarray of shape (3, n_thresholds)
        The net benefit and the limits of its interval. That takes the prevalence as known, so it
        also holds for the difference from treating all.
    prevalence : float
        The stated one, or else that of `sample`.
    """
    share = sample.positives / (sample.negatives + sample.positives)
    if prevalence is not None:
        shift = special.logit(prevalence) - special.logit(share)
        probabilities = special.expit(special.logit(probabilities) + shift)
        share = prevalence
    # The net benefit is the prevalence less the expected cost, where a missed positive costs 1.
    highest_cost = share + (1 - share) * thresholds / (1 - thresholds)
    curve = np.empty((3, len(thresholds)))
    # Thresholds with no probability between them flag the same rows, which are counted once.
    passed = np.searchsorted(np.sort(probabilities), thresholds)
    for count in np.unique(passed):
        alike = passed == count
        counts = Confusion.of(probabilities >= thresholds[alike][0], sample)
        curve[:, alike] = net_benefit(counts.tpr, counts.fpr, share, thresholds[alike])
        # Treating none has no sampling error, and neither has treating all.
        if 0 < count < len(sample):
            low, high = cost_band(counts, share / highest_cost[alike], level).T
            curve[1:, alike] = share - highest_cost[alike] * np.array([high, low])
    return curve, share


def calibration_line(sample: Sample, probabilities: Floats) -> tuple[Measure, Measure]:
    """Return the calibration intercept and slope, which are 0 and 1 for true probabilities.

    The slope is that of a logistic regression of the outcome on the log-odds. The intercept is
    that of one whose slope is fixed at 1, which is known as calibration-in-the-large. The slope is
    undefined if the classes' probabilities do not overlap. No weight may be 0.
    """
    log_odds = special.logit(np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    ones = np.ones(len(sample))
    intercept = _last_coefficient(ones[:, None], log_odds, sample)
    negatives, positives = log_odds[~sample.y], log_odds[sample.y]
    if negatives.max() <= positives.min() or positives.max() <= negatives.min():
        return intercept, UNDEFINED
    design = np.column_stack([ones, log_odds - log_odds.mean()])
    return intercept, _last_coefficient(design, 0 * ones, sample)


def _last_coefficient(design: Floats, offset: Floats, sample: Sample) -> Measure:
    """Fit a weighted logistic regression, with a t interval from the cluster-robust variance."""
    weights = sample.row_weights / sample.row_weights.sum()
    signs = np.where(sample.y, -1, 1)

    def loss(coefficients: Floats) -> float:
        return float(weights @ np.logaddexp(0, signs * (offset + design @ coefficients)))

    def residuals(coefficients: Floats) -> Floats:
        return weights * (special.expit(offset + design @ coefficients) - sample.y)

    def gradient(coefficients: Floats) -> Floats:
        return residuals(coefficients) @ design

    def hessian(coefficients: Floats) -> Floats:
        fitted = special.expit(offset + design @ coefficients)
        return (design.T * weights * fitted * (1 - fitted)) @ design

    start = np.zeros(design.shape[1])
    coefficients = optimize.minimize(
        loss, start, method="trust-exact", jac=gradient, hess=hessian, tol=1e-10
    ).x
    value = float(coefficients[-1])

    units = np.arange(len(sample)) if sample.groups is None else sample.groups
    # As for the AUC, the class with fewer independent units sets the degrees of freedom.
    fewest = min(kish_size(weights * members, units) for members in (~sample.y, sample.y))
    if fewest < 2:
        return Measure(value, math.nan, math.nan)
    influences = residuals(coefficients) * (design @ np.linalg.pinv(hessian(coefficients))[-1])
    variance = np.square(np.bincount(units, influences)).sum() * fewest / (fewest - 1)
    margin = math.sqrt(variance) * float(special.stdtrit(fewest - 1, (1 + CONFIDENCE) / 2))
    return Measure(value, value - margin, value + margin)
