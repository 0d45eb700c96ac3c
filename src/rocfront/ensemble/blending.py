"""From the three boosters' out-of-bag log-odds to one calibrated score."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from rocfront.arrays import Booleans, Floats
from rocfront.ensemble.boosting import log_loss


def blend_weights(log_odds: Floats, y: Booleans) -> Floats:
    """Return convex weights for three models, given their `log_odds` of shape (3, rows).

    They are the mean of a grid on the simplex, weighted by the likelihood at temperature 2. That
    varies less on few rows than the maximum-likelihood weights.
    """
    grid = np.array([(a, b, 10 - a - b) for a in range(11) for b in range(11 - a)]) / 10
    losses = np.array([log_loss(weights @ log_odds, y) for weights in grid])
    return softmax(-losses / 2) @ grid


def platt_scaling(log_odds: Floats, y: Booleans) -> tuple[float, float]:
    """Return the slope and intercept of a logistic regression of `y` on `log_odds`.

    A weak Gaussian prior keeps the slope near 1 on few rows, and a bound keeps it positive.
    """
    centre = log_odds.mean()

    def objective(parameters: Floats) -> tuple[float, Floats]:
        slope, at_centre = parameters
        calibrated = slope * (log_odds - centre) + at_centre
        residual = expit(calibrated) - y
        loss = log_loss(calibrated, y) + 2 * (slope - 1) ** 2
        gradient = [residual @ (log_odds - centre) + 4 * (slope - 1), residual.sum()]
        return loss / len(y), np.array(gradient) / len(y)

    bounds = [(0.1, None), (None, None)]
    slope, at_centre = minimize(objective, [1.0, centre], jac=True, bounds=bounds).x
    return float(slope), float(at_centre - slope * centre)
