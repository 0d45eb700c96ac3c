"""The ranking of members by the area under their own ROC convex hull."""

import numpy as np

from rocfront import roc
from rocfront.arrays import Booleans, Floats


def best_first(scores: Floats, y: Booleans) -> list[int]:
    """Return the columns of `scores` by decreasing `hull_auc`; ties keep their order."""
    return sorted(range(scores.shape[1]), key=lambda member: -hull_auc(scores[:, member], y))


def hull_auc(scores: Floats, y: Booleans) -> float:
    """Return the area under the ROC convex hull of one member's tests and their negations."""
    negatives, positives = int((~y).sum()), int(y.sum())
    known = ~np.isnan(scores)
    negative, positive = np.sort(scores[known & ~y]), np.sort(scores[known & y])
    # Only a threshold at a positive's score can give a vertex. Negated tests also fire on NaN.
    ranks = np.arange(len(positive) + 1)
    at_least = np.append(0, len(negative) - negative.searchsorted(positive)[::-1]), ranks
    below = (
        negatives - len(negative) + np.append(0, negative.searchsorted(positive, side="right")),
        positives - len(positive) + ranks,
    )
    fp, tp = np.concatenate([at_least, below], axis=1)
    # Points under the diagonal, or under the next point, need not go through the hull.
    kept = (tp * negatives > fp * positives) & np.append(fp[1:] != fp[:-1], True)
    kept[len(positive)] = True
    return roc.hull_area(fp[kept], tp[kept], negatives, positives)
