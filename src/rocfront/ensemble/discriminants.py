"""The scores of the linear and Gaussian-kernel discriminants.

Arrays have one entry per row along their last axis. There is no BLAS and no call of ``exp``, so a
row's scores have the same bits in any batch, on any processor.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import inner_kernel, kernel
from rocfront.saved_values import read_float, read_floats, read_integer

# So many rows of so many features fit in the first-level cache.
BLOCK_ROWS, _BLOCK_FEATURES = 128, 24
# The fourth power of a kernel of this exponent is still a normal number, and so quick to compute.
_LEAST_EXPONENT = -160.0
_LOG2_E, _LN2_HIGH, _LN2_LOW = 1.4426950408889634, 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds to an integer, and leaves that in the lowest bits with an exponent's bias.
_ROUNDER = 1.5 * 2.0**52 + 1023
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))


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
