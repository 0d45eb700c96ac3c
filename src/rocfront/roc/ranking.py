"""The empirical ROC curve of one score on weighted rows, and the measures that are read off it.

A curve joins its points by straight lines, so tied scores are ordered at random. The measures take
rates along the last axis, and serve one curve or a stack of bootstrap replicates alike.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats


class RankedRows(NamedTuple):
    """The ROC curve of a score, and each row's place on it.

    Attributes
    ----------
    fpr, tpr : ndarray of shape (n_segments + 1,)
        The curve, from (0, 0) to (1, 1).
    segment : ndarray of shape (n_rows,)
        The segment that each row contributes to. Consecutive scores of one class share a segment.
    """

    fpr: Floats
    tpr: Floats
    segment: Counts

    @classmethod
    def of(cls, scores: Floats, y: Booleans, weights: Floats | None = None) -> Self:
        """Rank rows of both classes by `scores`, which hold no NaN."""
        distinct, level = np.unique(-scores, return_inverse=True)
        negative, positive = (np.bincount(level[rows], None, len(distinct)) > 0 for rows in (~y, y))
        starts = (negative & positive)[1:] | (np.diff(negative) | np.diff(positive))
        segment = np.append(0, np.cumsum(starts))[level]
        fp, tp = (
            np.cumsum(np.bincount(segment + 1, rows if weights is None else rows * weights))
            for rows in (~y, y)
        )
        return cls(fp / fp[-1], tp / tp[-1], segment)

    def placements(self, y: Booleans) -> Floats:
        """Return the share of the other class that each row is ranked correctly against."""
        fpr, tpr = ((rate[1:] + rate[:-1])[self.segment] / 2 for rate in (self.fpr, self.tpr))
        return np.where(y, 1 - fpr, tpr)


def tpr_at(fpr: Floats, tpr: Floats, limit: float) -> Floats:
    """Return the highest TPR of the curve at the false positive rate `limit`."""
    # Sums of weights may miss a limit that they equal by a rounding error.
    inside = np.count_nonzero(fpr <= limit * (1 + 1e-12), axis=-1, keepdims=True)
    ends = np.concatenate([inside - 1, np.minimum(inside, fpr.shape[-1] - 1)], axis=-1)
    (x0, x1), (y0, y1) = (np.take_along_axis(rate, ends, axis=-1).T for rate in (fpr, tpr))
    return y0 + (y1 - y0) * np.clip((limit - x0) / np.where(x1 > x0, x1 - x0, 1), 0, 1)


def mean_tpr(fpr: Floats, tpr: Floats, limit: float = 1.0) -> Floats:
    """Return the area below the curve up to the false positive rate `limit`, over `limit`."""
    if limit < 1:
        fpr, tpr = np.minimum(fpr, limit), np.minimum(tpr, tpr_at(fpr, tpr, limit)[..., None])
    return np.clip(np.trapezoid(tpr, fpr, axis=-1) / limit, 0, 1)


def expected_cost(probability_cost: Any, fpr: Any, tpr: Any) -> Floats:
    """Return the expected cost of ROC points, over that of misclassifying every row."""
    return probability_cost * (1 - tpr) + (1 - probability_cost) * fpr
