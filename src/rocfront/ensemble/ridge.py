"""Fitting the discriminants: weighted ridge regression, with held-out scores in closed form.

A linear discriminant is fitted on the scaled features, and a kernel discriminant on Gaussian
kernels at Nyström *landmarks*. For privacy, each landmark is the mean of a few neighbouring rows.
No row enters two of them, so the landmarks cannot be solved for a row, nor the kernels' weights for
a label.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.distances import squared_distances
from rocfront.ensemble.discriminants import Discriminant
from rocfront.seeds import stratified_sample

_GAMMA_FACTORS = (0.5, 2.0)
_MAX_LANDMARKS, _ROWS_PER_LANDMARK = 256, 5
_LANDMARK_DECIMALS = 3


class RidgeFit(NamedTuple):
    """A linear model, and each row's score by the model that was fitted without it or its block.

    Given blocks, row `b` of `without_block` has the weights, then the intercept, of the model that
    was fitted without block `b`.
    """

    weights: Floats
    intercept: float
    held_out: Floats
    without_block: Floats | None = None

    def on_inputs(self, to_features: Floats) -> Self:
        """Return the same models for inputs, whose product with `to_features` it was fitted on."""
        without = self.without_block
        if without is not None:
            without = np.column_stack([without[:, :-1] @ to_features.T, without[:, -1]])
        return self._replace(weights=to_features @ self.weights, without_block=without)


class FittedDiscriminant(NamedTuple):
    """A ridge fit, with the `scaling` and the `gamma` of its `Discriminant`."""

    scaling: int
    gamma: float | None
    fit: RidgeFit

    def discriminant(self, without_block: int | None = None) -> Discriminant:
        """Return the model of all rows, or of those outside one block."""
        if without_block is None or self.fit.without_block is None:
            return Discriminant(self.scaling, self.gamma, self.fit.weights, self.fit.intercept)
        model = self.fit.without_block[without_block]
        return Discriminant(self.scaling, self.gamma, model[:-1], model[-1])


def fit_discriminants(
    scaled: tuple[Floats, Floats],
    landmarks: Floats,
    y: Booleans,
    weights: Floats,
    blocks: Counts | None,
) -> Iterator[FittedDiscriminant]:
    """Yield the linear discriminant of each scaling, and then the kernel discriminants."""
    for scaling, features in enumerate(scaled):
        penalties = weights.sum() * np.logspace(-4, 1, 11)
        yield FittedDiscriminant(scaling, None, ridge(features, y, penalties, weights, blocks))
    for scaling, features in enumerate(scaled):
        centres = landmarks[scaling].T
        distances = squared_distances(features, centres)
        between = squared_distances(centres, centres)
        for factor in _GAMMA_FACTORS:
            gamma = factor / max(float(features.var(axis=0).sum()), 1e-12)
            # Ridge regression on the Nyström features approximates kernel ridge regression.
            eigenvalues, eigenvectors = np.linalg.eigh(np.exp(-gamma * between))
            kept = eigenvalues > 1e-6 * eigenvalues[-1]
            whiten = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])
            nystroem = np.exp(-gamma * distances) @ whiten
            fit = ridge(nystroem, y, np.logspace(-2, 1.5, 8), weights, blocks)
            yield FittedDiscriminant(scaling, gamma, fit.on_inputs(whiten))


def average_landmarks(
    scaled: tuple[Floats, Floats], y: Booleans, groups: Counts | None, rng: np.random.Generator
) -> Floats:
    """Return landmarks of shape (scalings, features, landmarks) for rows in both scalings."""
    ranks = scaled[1]
    # The mean of equal rows would be that row.
    is_free = ~pd.DataFrame(ranks).duplicated().to_numpy()
    count = min(_MAX_LANDMARKS, int(is_free.sum()) // _ROWS_PER_LANDMARK)
    if not count:
        return np.zeros((len(scaled), ranks.shape[1], 1))
    seeds = rng.permutation(stratified_sample(y, max(count, 2), rng))[:count]
    clusters = []
    # Rounding keeps the last digits of BLAS from breaking ties.
    for distances in squared_distances(ranks[seeds], ranks).round(6):
        free = np.flatnonzero(is_free)
        nearest = free[np.argsort(distances[free], kind="stable")]
        if groups is not None:
            # The rows of one group may be nearly equal, so a row of each group comes first.
            nearest = nearest[np.argsort(pd.Index(groups[nearest]).duplicated(), kind="stable")]
        clusters.append(nearest[:_ROWS_PER_LANDMARK])
        is_free[clusters[-1]] = False
    means = [features[np.array(clusters)].mean(axis=1).T for features in scaled]
    return np.round(means, _LANDMARK_DECIMALS)


def ridge(
    features: Floats,
    y: Booleans,
    penalties: Iterable[float],
    row_weights: Floats,
    blocks: Counts | None = None,
) -> RidgeFit:
    """Fit at the penalty of least held-out error. The rows of a block are held out together."""
    centre = np.average(features, 0, row_weights)
    mean = np.average(y, weights=row_weights)
    root, total = np.sqrt(row_weights), row_weights.sum()
    A = (features - centre) * root[:, None]
    target = (y - mean) * root
    # The decomposition is of the smaller of the two Gram matrices. Either way, U Uᵀ = A Aᵀ.
    tall = len(A) >= A.shape[1]
    eigenvalues, eigenvectors = np.linalg.eigh(A.T @ A if tall else A @ A.T)
    eigenvalues = np.maximum(eigenvalues, 0)
    U = A @ eigenvectors if tall else eigenvectors * np.sqrt(eigenvalues)
    penalty = np.array(list(penalties))
    shrink = 1 / (eigenvalues[:, None] + penalty)
    residuals = target[:, None] - U @ (shrink * (U.T @ target)[:, None])
    if blocks is None:
        leverage = row_weights[:, None] / total + U**2 @ shrink
        errors = residuals / np.maximum(1 - leverage, 1e-12)
    else:
        # The intercept is one more direction, which is not shrunk.
        basis = np.column_stack([U, root / np.sqrt(total)])
        factors = np.vstack([shrink, np.full(len(penalty), 1 - 1e-12)])
        errors = np.empty_like(residuals)
        for rows in (blocks == block for block in np.unique(blocks)):
            errors[rows] = _block_errors(basis[rows], factors, residuals[rows])
    best = int((errors**2).sum(axis=0).argmin())
    weights = A.T @ residuals[:, best] / penalty[best]
    fit = RidgeFit(weights, float(mean - centre @ weights), y - errors[:, best] / root)
    if blocks is None:
        return fit
    # Leaving a block out is the same as replacing its labels by their held-out predictions.
    by_block = (blocks == np.arange(blocks.max() + 1)[:, None]) * errors[:, best]
    directions = eigenvectors.T if tall else eigenvectors.T @ A
    others = weights - (by_block @ (U if tall else eigenvectors) * shrink[:, best]) @ directions
    intercepts = mean - by_block @ root / total - others @ centre
    return fit._replace(without_block=np.column_stack([others, intercepts]))


def _block_errors(basis: Floats, factors: Floats, residuals: Floats) -> Floats:
    """Solve ``(I - H) errors = residuals`` for each penalty, where H is a block of the hat matrix.

    H is ``basis diag(factors) basisᵀ``. A large block is solved by the Woodbury identity.
    """
    errors = np.empty_like(residuals)
    gram = basis.T @ basis if len(basis) > basis.shape[1] else None
    for k, (factor, residual) in enumerate(zip(factors.T, residuals.T, strict=True)):
        if gram is None:
            hat = (basis * factor) @ basis.T
            errors[:, k] = np.linalg.solve(np.eye(len(basis)) - hat, residual)
        else:
            inner = np.linalg.solve(np.diag(1 / factor) - gram, basis.T @ residual)
            errors[:, k] = residual + basis @ inner
    return errors
