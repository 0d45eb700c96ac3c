"""The convex hull of a pool's ROC curves, without any combination."""

import numpy as np
from numpy.typing import ArrayLike

from rocfront import roc
from rocfront.ibc.chains import ALWAYS, NEVER, ChainForest, Node, roots
from rocfront.ibc.validation import check_training
from rocfront.rules.expressions import AND


def pool_hull(scores: ArrayLike, y: ArrayLike) -> ChainForest:
    """Return the (member, threshold) pairs on the hull of all members' full ROC curves.

    Parameters
    ----------
    scores : array of shape (rows, members)
        Higher means more positive: no test is negated. A test on NaN is false.
    y : Boolean array of shape (rows,)
        True for the positives.

    Returns
    -------
    ChainForest
        Chains of one step. Where members tie for a vertex, the first of them is used.
    """
    matrix, labels = check_training(scores, y)
    negatives, positives = int((~labels).sum()), int(labels.sum())
    # The most true positives at up to 0, 1, 2, ... false positives, and the first member with them.
    best, winners = np.zeros((2, negatives), dtype=np.int64)
    for member, column in enumerate(matrix.T):
        # Negated scores sort from the highest down, and NaN comes last.
        reached = np.sort(-column[labels]).searchsorted(np.sort(-column[~labels]))
        winners[reached > best] = member
        np.maximum(best, reached, out=best)
    fp, tp = np.append([0, negatives], np.arange(negatives)), np.append([0, positives], best)
    on_hull = roc.hull(fp, tp)
    nodes = roots(negatives, positives)
    for false, true in zip(fp[on_hull[1:-1]].tolist(), tp[on_hull[1:-1]].tolist(), strict=True):
        member = int(winners[false])
        # A vertex's lowest firing row is a positive. Subtracting from zero avoids -0.0.
        threshold = 0.0 - float(np.sort(-matrix[labels, member])[true - 1])
        nodes.append(Node(ALWAYS, AND, member, threshold, false, true))
    vertices = [NEVER, *range(2, len(nodes)), ALWAYS]
    auc = roc.area(fp[on_hull], tp[on_hull], negatives, positives)
    return ChainForest(nodes, vertices, vertices, [auc])
