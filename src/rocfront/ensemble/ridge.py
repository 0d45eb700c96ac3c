"""Ridge discriminants, with the score that each row would get from a fit without it."""

from collections.abc import Iterable

import numpy as np

from rocfront.arrays import Booleans, Floats


def ridge(
    features: Floats, y: Booleans, penalties: Iterable[float]
) -> tuple[Floats, float, Floats]:
    """Return weights, intercept and leave-one-out scores, at the penalty that suits those best."""
    centre = features.mean(axis=0)
    A, target = features - centre, y - y.mean()
    # The decomposition is of the smaller of the two Gram matrices. Either way, U Uᵀ = A Aᵀ.
    tall = len(A) >= A.shape[1]
    values, vectors = np.linalg.eigh(A.T @ A if tall else A @ A.T)
    values = np.maximum(values, 0)
    U = A @ vectors if tall else vectors * np.sqrt(values)
    penalty = np.array(list(penalties))
    shrink = 1 / (values[:, None] + penalty)
    residuals = target[:, None] - U @ (shrink * (U.T @ target)[:, None])
    leverage = 1 / len(A) + U**2 @ shrink
    left_out = residuals / np.maximum(1 - leverage, 1e-12)
    best = int((left_out**2).sum(axis=0).argmin())
    weights = A.T @ residuals[:, best] / penalty[best]
    return weights, float(y.mean() - centre @ weights), y - left_out[:, best]
