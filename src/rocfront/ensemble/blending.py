"""From the boosters' out-of-bag log-odds to one calibrated score."""

from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from rocfront.arrays import Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.boosting import log_loss

_GRID_STEPS, _LEAST_WEIGHT = 8, 0.03


def blend_weights(log_odds: Floats, training: TrainingSet) -> Floats:
    """Return convex weights for a few models, given their `log_odds` of shape (models, rows).

    They are the mean of a grid on the simplex, weighted by the likelihood at temperature 2. That
    varies less on few rows than the maximum-likelihood weights. A model whose weight is too small
    to repay its time in prediction gets none.
    """
    counts = product(range(_GRID_STEPS + 1), repeat=len(log_odds) - 1)
    grid = np.array([(*w, _GRID_STEPS - sum(w)) for w in counts if sum(w) <= _GRID_STEPS])
    y, row_weights = training.y, training.effective_weights
    losses = np.array([log_loss(w / _GRID_STEPS @ log_odds, y, row_weights) for w in grid])
    weights = softmax(-losses / 2) @ grid / _GRID_STEPS
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()


def platt_scaling(log_odds: Floats, training: TrainingSet) -> tuple[float, float]:
    """Return the slope and intercept of a logistic regression of the labels on `log_odds`.

    A weak Gaussian prior keeps the slope near 1 on few rows, and a bound keeps it positive.
    The classes count as they do in the rates, whatever weights the boosters gave them.
    """
    y, row_weights = training.y, training.sample.row_weights
    totals, boosted = np.bincount(y, row_weights), np.bincount(y, training.weights)
    # The rarer class holds most of the evidence, so its effective size sets the scale.
    row_weights = row_weights * (training.sizes / totals)[totals.argmin()]
    centre, total = np.average(log_odds, weights=row_weights), row_weights.sum()
    start = centre + np.diff(np.log(totals / boosted))[0]

    def objective(parameters: Floats) -> tuple[float, Floats]:
        slope, at_centre = parameters
        calibrated = slope * (log_odds - centre) + at_centre
        residual = row_weights * (expit(calibrated) - y)
        loss = log_loss(calibrated, y, row_weights) + 2 * (slope - 1) ** 2
        gradient = [residual @ (log_odds - centre) + 4 * (slope - 1), residual.sum()]
        return loss / total, np.array(gradient) / total

    bounds = [(0.1, None), (None, None)]
    slope, at_centre = minimize(objective, [1.0, start], jac=True, bounds=bounds).x
    return float(slope), float(at_centre - slope * centre)
