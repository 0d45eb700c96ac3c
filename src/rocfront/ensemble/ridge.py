"""Ridge regression on the labels, with leave-one-out scores in closed form."""

from collections.abc import Iterable

import numpy as np

from rocfront.arrays import Booleans, Floats


def ridge(
    features: Floats, y: Booleans, penalties: Iterable[float]
) -> tuple[Floats, float, Floats]:
    """Return weights, intercept and leave-one-out scores, at the least leave-one-out error."""
    centre = features.mean(axis=0)
    A, target = features - centre, y - y.mean()
    # The decomposition is of the smaller of the two Gram matrices. Either way, U Uᵀ = A Aᵀ.
    tall = len(A) >= A.shape[1]
    eigenvalues, eigenvectors = np.linalg.eigh(A.T @ A if tall else A @ A.T)
    eigenvalues = np.maximum(eigenvalues, 0)
    U = A @ eigenvectors if tall else eigenvectors * np.sqrt(eigenvalues)
    penalty = np.array(list(penalties))
    shrink = 1 / (eigenvalues[:, None] + penalty)
    residuals = target[:, None] - U @ (shrink * (U.T @ target)[:, None])
    leverage = 1 / len(A) + U**2 @ shrink
    loo_residuals = residuals / np.maximum(1 - leverage, 1e-12)
    best = int((loo_residuals**2).sum(axis=0).argmin())
    weights = A.T @ residuals[:, best] / penalty[best]
    return weights, float(y.mean() - centre @ weights), y - loo_residuals[:, best]
