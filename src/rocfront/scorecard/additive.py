"""A smooth additive logistic model on the binned columns, which gives the soft labels.

Each column has an effect with a Gaussian prior. That of categories is independent between them.
That of ordered bins is a random walk along their ranks, written in its leading eigenvectors, which
are cosines. Backfitting updates one column at a time by a Newton step. It also estimates each
column's prior variance from the data (MacKay 1992), so a column of noise gets next to no effect.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit

from rocfront.arrays import Booleans, Floats
from rocfront.core.calibration import log_loss
from rocfront.scorecard.columns import BinnedTable

_PASSES = 12
_COSINES = 20
_FIRST_VARIANCE = 0.3
# The prior standard deviation of the missing values' effect, relative to that of the known ones.
_MISSING_SCALE = 1.4
# A floor on the variance of a label, which keeps Newton steps finite.
_LEAST_VARIANCE = 1e-3
_TOLERANCE, _SHORTEST_STEP = 0.005, 0.02


def fit_additive(table: BinnedTable, y: Booleans, weights: Floats) -> tuple[Floats, float]:
    """Return each bin's effect, and the model's effective degrees of freedom.

    The effects of a row's bins add up to its log-odds.
    """
    totals = np.bincount(y, weights)
    intercept = np.log(totals[1] / totals[0])
    log_odds = np.full(len(y), intercept)
    balanced = table.histogram(weights / totals[y.astype(int)])
    bases = [
        _basis(balanced[table.bins_of(j)]) if column.is_ordered else None
        for j, column in enumerate(table.columns)
    ]
    effects = np.zeros(len(balanced))
    variances = np.full(len(bases), _FIRST_VARIANCE)
    freedoms = np.zeros(len(bases))
    for _ in range(_PASSES):
        probabilities = expit(log_odds)
        first_gradient = weights * (y - probabilities)
        gradient = first_gradient.copy()
        steps = np.zeros(len(effects))
        hessian = weights * np.maximum(probabilities * (1 - probabilities), _LEAST_VARIANCE)
        hessians = table.histogram(hessian)
        typical = np.exp(np.log(variances).mean())
        for j, basis in enumerate(bases):
            bins, indices = table.bins_of(j), table.indices[j]
            own = hessians[bins]
            sums = np.bincount(indices, gradient, len(own)) + own * effects[bins]
            if basis is None:
                fitted, size, freedoms[j] = _independent_effects(sums, own, variances[j])
            else:
                fitted, size, freedoms[j] = _smooth_effects(basis, sums, own, variances[j])
            steps[bins] = fitted - effects[bins]
            gradient -= hessian * steps[bins][indices]
            # The typical variance of the columns counts as one more degree of freedom.
            variances[j] = (size + typical) / (freedoms[j] + 1)
        change = (first_gradient - gradient) / hessian
        length = step_length(partial(log_loss, y=y, row_weights=weights), log_odds, change)
        effects += length * steps
        log_odds += length * change
    effects[table.bins_of(0)] += intercept
    return effects, float(freedoms.sum())


def step_length(loss: Callable[[Floats], float], start: Floats, step: Floats) -> float:
    """Return the share of a Newton step to take, which is halved while the step overshoots.

    The loss may rise slightly, since it need not include the penalties.
    """
    limit = (1 + _TOLERANCE) * loss(start)
    length = 1.0
    while length > _SHORTEST_STEP and loss(start + length * step) > limit:
        length /= 2
    return length


def _basis(mass: Floats) -> Floats:
    """Return a constant, an indicator of missing values and cosines, in shape (bins, functions).

    A bin's place is the mean of its rank among the bins and that of its rows, which have `mass`.
    """
    known = mass[1:] / (mass[1:].sum() or 1.0)
    widths = (known + 1 / len(known)) / 2
    places = widths.cumsum() - widths / 2
    frequencies = np.arange(1, min(len(known), _COSINES + 1))
    basis = np.zeros((len(mass), 2 + len(frequencies)))
    basis[:, 0] = 1
    basis[0, 1] = _MISSING_SCALE
    basis[1:, 2:] = np.cos(np.pi * np.outer(places, frequencies)) / frequencies
    return basis


def _smooth_effects(
    basis: Floats, sums: Floats, hessians: Floats, variance: float
) -> tuple[Floats, float, float]:
    """Return a ridge fit to each bin, its coefficients' sum of squares and its degrees of freedom.

    The constant has no penalty, and counts in neither figure.
    """
    penalties = np.full(basis.shape[1], 1 / variance)
    penalties[0] = 0
    covariance = np.linalg.inv((basis.T * hessians) @ basis + np.diag(penalties))
    coefficients = covariance @ (sums @ basis)
    freedom = len(penalties) - 1 - covariance.diagonal() @ penalties
    return basis @ coefficients, float(coefficients[1:] @ coefficients[1:]), freedom


def _independent_effects(
    sums: Floats, hessians: Floats, variance: float
) -> tuple[Floats, float, float]:
    """Like `_smooth_effects` with an indicator for each bin, which has a closed form."""
    covariances = 1 / (hessians + 1 / variance)
    shrinkage = hessians * covariances
    constant = sums @ covariances / shrinkage.sum()
    coefficients = (sums - hessians * constant) * covariances
    freedom = shrinkage.sum() - shrinkage @ shrinkage / shrinkage.sum()
    return constant + coefficients, float(coefficients @ coefficients), freedom
