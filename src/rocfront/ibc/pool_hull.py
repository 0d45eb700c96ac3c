"""The convex hull of a pool's ROC curves, without any combination."""

import numpy as np
from numpy.typing import ArrayLike

from rocfront import roc
from rocfront.ibc.chains import ALWAYS, NEVER, ChainForest, Node, roots
from rocfront.ibc.validation import check_training
from rocfront.rules.boolean_functions import AND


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
    nodes = roots(negatives, positives)
    for member, column in enumerate(matrix.T):
        fp, tp, thresholds = roc.curve(np.ascontiguousarray(column), labels)
        member_vertices = roc.hull(np.append(fp, negatives), np.append(tp, positives))[1:-1]
        tests = zip(
            thresholds[member_vertices].tolist(),
            fp[member_vertices].tolist(),
            tp[member_vertices].tolist(),
            strict=True,
        )
        nodes += [Node(ALWAYS, AND, member, *test) for test in tests]
    fp, tp = np.array([(node.fp, node.tp) for node in nodes]).T
    pool_vertices = roc.hull(fp, tp)
    kept = nodes[:2] + [nodes[index] for index in pool_vertices[1:-1]]
    vertices = [NEVER, *range(2, len(kept)), ALWAYS]
    auc = roc.area(fp[pool_vertices], tp[pool_vertices], negatives, positives)
    return ChainForest(kept, vertices, vertices, [auc])
