"""ROC curves, convex hulls and areas.

Points are counts of false and true positives, not rates, so hulls are exact. With weights
they are sums of weights, as floats. `y` is always a Boolean array that is true for the positives.
Nothing here needs numba.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocfront.arrays import Booleans, Counts, Floats


def curve(
    scores: Floats, y: Booleans, weights: Floats | None = None
) -> tuple[NDArray[Any], NDArray[Any], Floats]:
    """Return false positives, true positives and thresholds of every rule `score >= threshold`.

    The first point is (0, 0), with an infinite threshold. Tied scores make one point. A row whose
    score is NaN never fires, so then the last point falls short of (negatives, positives).
    A row of weight 0 is left out.
    """
    known = ~np.isnan(scores) if weights is None else ~np.isnan(scores) & (weights > 0)
    thresholds = np.unique(scores[known])[::-1]
    fp, tp = (
        np.append(0, count_at_or_above(scores, thresholds, known & rows, weights))
        for rows in (~y, y)
    )
    return fp, tp, np.append(np.inf, thresholds)


def count_at_or_above(
    scores: Floats, thresholds: ArrayLike, rows: Booleans, weights: Floats | None = None
) -> NDArray[Any]:
    """Return the number, or the total weight, of the `rows` whose score reaches each threshold."""
    scores = scores[rows]
    thresholds = np.asarray(thresholds, dtype=np.float64)
    if weights is None:
        return len(scores) - np.searchsorted(np.sort(scores), thresholds)
    order = np.argsort(scores)
    from_top = np.append(0.0, np.cumsum(weights[rows][order[::-1]]))
    return from_top[len(scores) - np.searchsorted(scores[order], thresholds)]


def non_dominated(fp: Counts | Floats, tp: Counts | Floats, *tie_breakers: ArrayLike) -> Counts:
    """Return the indices of the points that no other dominates, from left to right.

    Of equal points, the one that is lowest in `tie_breakers` is returned, and else the first.
    """
    order = np.lexsort((*map(np.asarray, reversed(tie_breakers)), -tp, fp))
    return order[np.append(True, np.diff(np.maximum.accumulate(tp[order])) > 0)[: len(order)]]


def hull(fp: ArrayLike, tp: ArrayLike) -> Counts:
    """Return the indices of the upper convex hull's vertices, from left to right.

    The points must include (0, 0) and (negatives, positives), which become the two ends. Collinear
    points are not vertices, and of duplicate points the first is returned.
    """
    fp, tp = _as_counts(fp), _as_counts(tp)
    start = np.flatnonzero((fp == 0) & (tp == 0))[0]
    end = np.flatnonzero((fp == fp.max()) & (tp == tp.max()))[0]
    front = non_dominated(fp, tp)
    path = np.concatenate([[start], front[(front != start) & (front != end)], [end]])
    # A point on or under the line between its neighbours is no vertex. Dropping all of those at
    # once thins a long curve quickly; the monotone chain scan below finishes in linear time.
    while len(path) > 200:
        dx, dy = np.diff(fp[path]), np.diff(tp[path])
        keep = np.concatenate([[True], dy[:-1] * dx[1:] > dy[1:] * dx[:-1], [True]])
        path = path[keep]
        if keep.mean() > 0.9:
            break
    kept: list[tuple[int, int, int]] = []
    for point in zip(fp[path].tolist(), tp[path].tolist(), path.tolist(), strict=True):
        while len(kept) > 1:
            (ax, ay, _), (bx, by, _) = kept[-2:]
            if (by - ay) * (point[0] - bx) > (point[1] - by) * (bx - ax):
                break
            kept.pop()
        kept.append(point)
    return np.array([index for _, _, index in kept], dtype=np.int64)


def area(fp: ArrayLike, tp: ArrayLike, negatives: float, positives: float) -> float:
    """Join the points and both corners in order of FPR, then TPR, and return the area below."""
    return _trapezoidal_area(*_sorted_with_corners(fp, tp, negatives, positives))


def front_area(fp: ArrayLike, tp: ArrayLike, negatives: float, positives: float) -> float:
    """Like `area`, with each point raised to the best TPR at or left of it."""
    x, y = _sorted_with_corners(fp, tp, negatives, positives)
    return _trapezoidal_area(x, np.maximum.accumulate(y))


def hull_area(fp: ArrayLike, tp: ArrayLike, negatives: float, positives: float) -> float:
    """Return the area below the convex hull of the points and both corners."""
    x, y = _sorted_with_corners(fp, tp, negatives, positives)
    vertices = hull(x, y)
    return _trapezoidal_area(x[vertices], y[vertices])


def partial_area(
    fp: ArrayLike, tp: ArrayLike, negatives: float, positives: float, limit: float
) -> float:
    """Return the mean TPR of the curve of `area` over false positive rates up to `limit` (< 1)."""
    x, y = _sorted_with_corners(fp, tp, negatives, positives)
    max_fp = limit * negatives
    inside = int(np.searchsorted(x, max_fp, side="right"))
    height = np.interp(max_fp, x[inside - 1 : inside + 1], y[inside - 1 : inside + 1])
    return float(np.trapezoid([*y[:inside], height], [*x[:inside], max_fp]) / (max_fp * positives))


def auc(scores: Floats, y: Booleans, weights: Floats | None = None) -> float:
    """Return the area below the ROC curve of `scores`."""
    fp, tp, _ = curve(scores, y, weights)
    negatives, positives = (
        rows.sum() if weights is None else weights[rows].sum() for rows in (~y, y)
    )
    return area(fp, tp, max(negatives, fp[-1]), max(positives, tp[-1]))


def ks_distance(first: Floats, second: Floats) -> float:
    """Return the Kolmogorov-Smirnov distance between two samples."""
    # `ks_2samp` also computes a p-value, which divides by zero for samples of one row.
    values = np.concatenate([first, second])
    shares = [np.sort(one).searchsorted(values, side="right") / len(one) for one in (first, second)]
    return float(np.abs(shares[0] - shares[1]).max())


def _as_counts(values: ArrayLike) -> NDArray[Any]:
    """Return 64-bit integers, unless the values are floats."""
    array = np.asarray(values)
    return array.astype(
        np.float64 if array.dtype.kind == "f" and array.size else np.int64, copy=False
    )


def _sorted_with_corners(
    fp: ArrayLike, tp: ArrayLike, negatives: float, positives: float
) -> tuple[NDArray[Any], NDArray[Any]]:
    x = np.append(_as_counts(fp), [0, negatives])
    y = np.append(_as_counts(tp), [0, positives])
    order = np.lexsort((y, x))
    return x[order], y[order]


def _trapezoidal_area(x: NDArray[Any], y: NDArray[Any]) -> float:
    return (np.diff(x) @ (y[1:] + y[:-1])).item() / (2 * x[-1].item() * y[-1].item())
