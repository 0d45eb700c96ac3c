"""ROC curves, convex hulls and areas.

Points are counts of false and true positives, not rates, so hulls are exact. `y` is always a
Boolean array that is true for the positives. Nothing here needs numba.
"""

import numpy as np
from numpy.typing import ArrayLike

from rocfront.arrays import Booleans, Counts, Floats


def curve(scores: Floats, y: Booleans) -> tuple[Counts, Counts, Floats]:
    """Return false positives, true positives and thresholds of every rule `score >= threshold`.

    The first point is (0, 0), with an infinite threshold. Tied scores make one point. A row whose
    score is NaN never fires, so then the last point falls short of (negatives, positives).
    """
    known = ~np.isnan(scores)
    thresholds = np.unique(scores[known])[::-1]

    def fired(rows: Booleans) -> Counts:
        ordered = np.sort(scores[known & rows])
        return np.append(0, len(ordered) - np.searchsorted(ordered, thresholds))

    return fired(~y), fired(y), np.append(np.inf, thresholds)


def hull(fp: ArrayLike, tp: ArrayLike) -> Counts:
    """Return the indices of the upper convex hull's vertices, from left to right.

    The points must include (0, 0) and (negatives, positives), which become the two ends. A point
    inside an edge is no vertex, and of equal points the first counts.
    """
    fp, tp = np.asarray(fp, dtype=np.int64), np.asarray(tp, dtype=np.int64)
    order = np.lexsort((-tp, fp))
    rising = np.append(True, tp[order][1:] > np.maximum.accumulate(tp[order])[:-1])
    start = np.flatnonzero((fp == 0) & (tp == 0))[0]
    end = np.flatnonzero((fp == fp.max()) & (tp == tp.max()))[0]
    stairs = order[rising]
    chain = np.concatenate([[start], stairs[(stairs != start) & (stairs != end)], [end]])
    # A point on or under the line between its neighbours is no vertex. Dropping all of those at
    # once thins a long curve quickly; the scan below finishes in linear time.
    while len(chain) > 200:
        dx, dy = np.diff(fp[chain]), np.diff(tp[chain])
        keep = np.concatenate([[True], dy[:-1] * dx[1:] > dy[1:] * dx[:-1], [True]])
        chain = chain[keep]
        if keep.mean() > 0.9:
            break
    kept: list[tuple[int, int, int]] = []
    for point in zip(fp[chain].tolist(), tp[chain].tolist(), chain.tolist(), strict=True):
        while len(kept) > 1:
            (ax, ay, _), (bx, by, _) = kept[-2:]
            if (by - ay) * (point[0] - bx) > (point[1] - by) * (bx - ax):
                break
            kept.pop()
        kept.append(point)
    return np.array([index for _, _, index in kept], dtype=np.int64)


def area(fp: ArrayLike, tp: ArrayLike, negatives: int, positives: int) -> float:
    """Join the points and both corners in order of FPR, then TPR, and return the area below."""
    return _trapezoids(*_sorted(fp, tp, negatives, positives))


def front_area(fp: ArrayLike, tp: ArrayLike, negatives: int, positives: int) -> float:
    """Like `area`, with each point raised to the best TPR at or left of it."""
    x, y = _sorted(fp, tp, negatives, positives)
    return _trapezoids(x, np.maximum.accumulate(y))


def hull_area(fp: ArrayLike, tp: ArrayLike, negatives: int, positives: int) -> float:
    """Return the area below the convex hull of the points and both corners."""
    x, y = _sorted(fp, tp, negatives, positives)
    vertices = hull(x, y)
    return _trapezoids(x[vertices], y[vertices])


def partial_area(
    fp: ArrayLike, tp: ArrayLike, negatives: int, positives: int, limit: float
) -> float:
    """Return the mean TPR of the curve of `area` over false positive rates up to `limit` (< 1)."""
    x, y = _sorted(fp, tp, negatives, positives)
    edge = limit * negatives
    inside = int(np.searchsorted(x, edge, side="right"))
    height = np.interp(edge, x[inside - 1 : inside + 1], y[inside - 1 : inside + 1])
    return float(np.trapezoid([*y[:inside], height], [*x[:inside], edge]) / (edge * positives))


def auc(scores: Floats, y: Booleans) -> float:
    """Return the area below the ROC curve of `scores`."""
    fp, tp, _ = curve(scores, y)
    return area(fp, tp, int((~y).sum()), int(y.sum()))


def _sorted(fp: ArrayLike, tp: ArrayLike, negatives: int, positives: int) -> tuple[Counts, Counts]:
    x = np.append(np.asarray(fp, dtype=np.int64), [0, negatives])
    y = np.append(np.asarray(tp, dtype=np.int64), [0, positives])
    order = np.lexsort((y, x))
    return x[order], y[order]


def _trapezoids(x: Counts, y: Counts) -> float:
    return int(np.diff(x) @ (y[1:] + y[:-1])) / (2 * int(x[-1]) * int(y[-1]))
