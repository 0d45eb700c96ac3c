"""The linear and Gaussian-kernel discriminants: their fit by ridge regression, and their scores.

A linear discriminant is fitted on the scaled features, and a kernel discriminant on Gaussian
kernels at Nyström *landmarks*. Held-out scores come in closed form. For privacy, each landmark is
the mean of a few neighbouring rows. No row enters two of them, so the landmarks cannot be solved
for a row, nor the kernels' weights for a label.

Scoring uses no BLAS and no call of ``exp``, so a row's scores have the same bits in any batch, on
any processor. Its arrays have one entry per row along their last axis.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel, kernel
from rocfront.distances import squared_distances
from rocfront.saved_values import read_float, read_floats, read_integer
from rocfront.seeds import stratified_sample

# So many rows of so many features fit in the first-level cache.
BLOCK_ROWS, _BLOCK_FEATURES = 128, 24
# The fourth power of a kernel of this exponent is still a normal number, and so quick to compute.
_LEAST_EXPONENT = -160.0
_LOG2_E, _LN2_HIGH, _LN2_LOW = 1.4426950408889634, 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds to an integer, and leaves that in the lowest bits with an exponent's bias.
_ROUNDER = 1.5 * 2.0**52 + 1023
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))

_GAMMA_FACTORS = (0.5, 2.0)
_MAX_LANDMARKS, _ROWS_PER_LANDMARK = 256, 5
_LANDMARK_DECIMALS = 3


class Discriminant(NamedTuple):
    """A linear model on the features or, given `gamma`, on Gaussian kernels at the landmarks.

    `scaling` is 0 for standard scores and 1 for ranks.
    """

    scaling: int
    gamma: float | None
    weights: Floats
    intercept: float

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, under the keys of the saved-model format."""
        return {
            "view": self.scaling,
            "gamma": self.gamma,
            "weights": self.weights.tolist(),
            "intercept": self.intercept,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any], landmarks: Floats) -> Self:
        """Rebuild a discriminant of a model with these landmarks."""
        n_scalings, n_features, n_landmarks = landmarks.shape
        gamma = None if saved["gamma"] is None else read_float(saved["gamma"], "gamma", low=0)
        n_inputs = n_features if gamma is None else n_landmarks
        return cls(
            read_integer(saved["view"], "view", below=n_scalings),
            gamma,
            read_floats(saved["weights"], "weights", (n_inputs,)),
            read_float(saved["intercept"], "intercept"),
        )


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


class DiscriminantScorer:
    """Scores all discriminants at once, given landmarks of shape (scalings, features, count).

    The first step gives *sums* over the features, which a change to one feature can update. For
    each scaling they are the products with each landmark and with each discriminant's weights,
    and last the squared norm.
    """

    def __init__(self, discriminants: Sequence[Discriminant], landmarks: Floats) -> None:
        scalings, width, count = landmarks.shape
        self._factors = np.zeros((scalings, count + len(discriminants), width))
        self._factors[:, :count] = -2 * landmarks.transpose(0, 2, 1)
        self._norms = np.ascontiguousarray((landmarks**2).sum(axis=1))
        self._weights = np.zeros((len(discriminants), count))
        for index, (scaling, gamma, weights, _) in enumerate(discriminants):
            if gamma is None:
                self._factors[scaling, count + index] = weights
            else:
                self._weights[index] = weights
        self._scalings = np.array([one.scaling for one in discriminants], dtype=np.int64)
        self._gammas = np.array([one.gamma for one in discriminants], dtype=float)
        self._intercepts = np.array([one.intercept for one in discriminants], dtype=float)

    def scores(self, scaled: Floats) -> Floats:
        """Return shape (discriminants, rows), given shape (scalings, features, rows)."""
        blocks = (scaled[..., at : at + BLOCK_ROWS] for at in range(0, scaled.shape[2], BLOCK_ROWS))
        return np.hstack([self.from_sums(self.sums(block)) for block in blocks])

    def sums(self, scaled: Floats) -> Floats:
        """Return the sums of these rows."""
        return _sums(self._factors, np.ascontiguousarray(scaled))

    def changed_sums(
        self, sums: Floats, old: Floats, new: Floats, features: Counts, copy: Counts, copies: int
    ) -> Floats:
        """Return `copies` of the rows' `sums`, where ``copy[k]`` has ``features[k]`` from `new`."""
        return _changed_sums(self._factors, sums, old, new, features, copy, copies)

    def from_sums(self, sums: Floats) -> Floats:
        """Return the scores of the rows that have these sums."""
        models = self._scalings, self._gammas, self._weights, self._intercepts
        return _from_sums(sums, self._norms, *models)


@kernel
def _sums(factors: Floats, scaled: Floats) -> Floats:
    """Return the sums. Saved models' scores depend on the order of these additions."""
    scalings, outputs, width = factors.shape
    rows = scaled.shape[2]
    sums = np.zeros((scalings, outputs + 1, rows))
    used = np.empty(_BLOCK_FEATURES, np.uint64)
    factor = np.empty(_BLOCK_FEATURES)
    # Unlike NumPy's arrays, this one is aligned for vector instructions.
    x = np.empty((_BLOCK_FEATURES, rows))
    for s in range(scalings):
        out = sums[s]
        for first in range(0, width, _BLOCK_FEATURES):
            size = min(_BLOCK_FEATURES, width - first)
            for feature in range(size):
                for row in range(rows):
                    x[feature, row] = value = scaled[s, first + feature, row]
                    out[outputs, row] += value * value
            for k in range(outputs):
                # Most one-hot features of a landmark are zero.
                count = 0
                for feature in range(size):
                    used[count] = feature
                    factor[count] = factors[s, k, first + feature]
                    count += factor[count] != 0
                for at in range(0, count - 7, 8):
                    a, b, c, d = used[at], used[at + 1], used[at + 2], used[at + 3]
                    e, f, g, h = used[at + 4], used[at + 5], used[at + 6], used[at + 7]
                    fa, fb, fc, fd = factor[at], factor[at + 1], factor[at + 2], factor[at + 3]
                    fe, ff, fg, fh = factor[at + 4], factor[at + 5], factor[at + 6], factor[at + 7]
                    for row in range(rows):
                        low = (fa * x[a, row] + fb * x[b, row]) + (fc * x[c, row] + fd * x[d, row])
                        high = (fe * x[e, row] + ff * x[f, row]) + (fg * x[g, row] + fh * x[h, row])
                        out[k, row] += low + high
                for at in range(count - count % 8, count - 1, 2):
                    a, b, fa, fb = used[at], used[at + 1], factor[at], factor[at + 1]
                    for row in range(rows):
                        out[k, row] += fa * x[a, row] + fb * x[b, row]
                if count % 2:
                    a, fa = used[count - 1], factor[count - 1]
                    for row in range(rows):
                        out[k, row] += fa * x[a, row]
    return sums


@kernel
def _changed_sums(
    factors: Floats,
    sums: Floats,
    old: Floats,
    new: Floats,
    features: Counts,
    copy: Counts,
    copies: int,
) -> Floats:
    scalings, outputs, rows = sums.shape
    changed = np.empty((scalings, outputs, copies, rows))
    for s in range(scalings):
        for k in range(outputs):
            for index in range(copies):
                for row in range(rows):
                    changed[s, k, index, row] = sums[s, k, row]
            for at in range(len(features)):
                f, index = features[at], copy[at]
                if k == outputs - 1:
                    for row in range(rows):
                        after, before = new[s, f, row], old[s, f, row]
                        changed[s, k, index, row] += (after - before) * (after + before)
                elif factors[s, k, f] != 0:
                    factor = factors[s, k, f]
                    for row in range(rows):
                        changed[s, k, index, row] += factor * (new[s, f, row] - old[s, f, row])
    return changed.reshape(scalings, outputs, copies * rows)


@kernel
def _from_sums(
    sums: Floats,
    norms: Floats,
    scalings: Counts,
    gammas: Floats,
    weights: Floats,
    intercepts: Floats,
) -> Floats:
    count = norms.shape[1]
    last, rows = sums.shape[1] - 1, sums.shape[2]
    scores = np.empty((len(gammas), rows))
    kernels = np.empty(rows)
    for d in range(len(gammas)):
        for row in range(rows):
            scores[d, row] = intercepts[d] + sums[scalings[d], count + d, row]
    for p in range(count):
        for d in range(len(gammas)):
            s, gamma, weight = scalings[d], gammas[d], weights[d, p]
            if np.isnan(gamma):
                continue
            # At four times the previous gamma, a kernel is the fourth power of the previous one.
            if d and s == scalings[d - 1] and gamma == 4 * gammas[d - 1]:
                for row in range(rows):
                    square = kernels[row] * kernels[row]
                    scores[d, row] += weight * (square * square)
                    kernels[row] = square * square
                continue
            norm = norms[s, p]
            for row in range(rows):
                exponent = -gamma * (sums[s, last, row] + norm + sums[s, p, row])
                exponent = exponent if exponent < 0 else 0.0
                kernels[row] = exponent if exponent > _LEAST_EXPONENT else _LEAST_EXPONENT
            for row in range(rows):
                kernels[row] = _exp(kernels[row])
                scores[d, row] += weight * kernels[row]
    return scores


@inner_kernel
def _exp(x: float) -> float:
    """Return ``exp(x)`` for x from -700 to 0, in steps that the compiler can vectorise."""
    shifted = x * _LOG2_E + _ROUNDER
    power = shifted - _ROUNDER
    c = _TAYLOR
    r = x - power * _LN2_HIGH - power * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = (c[0] + c[1] * r) + r2 * (c[2] + c[3] * r)
    middle = (c[4] + c[5] * r) + r2 * (c[6] + c[7] * r)
    high = (c[8] + c[9] * r) + r2 * (c[10] + c[11] * r) + r4 * c[12]
    scale = np.int64(np.float64(shifted).view(np.int64) << 52).view(np.float64)
    return float((low + r4 * (middle + r4 * high)) * scale)
