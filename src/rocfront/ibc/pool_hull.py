"""The convex hull of a pool's ROC curves, without any combination."""

import numpy as np
from numpy.typing import ArrayLike

from rocfront import roc
from rocfront.ibc.chains import ALWAYS, NEVER, Ensemble, Node, roots
from rocfront.ibc.inputs import check_training
from rocfront.rules.boolean_functions import AND


def pool_hull(scores: ArrayLike, y: ArrayLike) -> Ensemble:
    """Return the (member, threshold) pairs on the hull of all members' full ROC curves.

    Parameters
    ----------
    scores : array of shape (rows, members)
        Higher means more positive: no test is negated. A test on NaN is false.
    y : Boolean array of shape (rows,)
        True for the positives.

    Returns
    -------
    Ensemble
        Chains of one step. Where members share a vertex, the first of them has it.
    """
    matrix, labels = check_training(scores, y)
    negatives, positives = int((~labels).sum()), int(labels.sum())
    nodes = roots(negatives, positives)
    for member, column in enumerate(matrix.T):
        fp, tp, thresholds = roc.curve(np.ascontiguousarray(column), labels)
        inner = roc.hull(np.append(fp, negatives), np.append(tp, positives))[1:-1]
        tests = zip(thresholds[inner].tolist(), fp[inner].tolist(), tp[inner].tolist(), strict=True)
        nodes += [Node(ALWAYS, AND, member, *test) for test in tests]
    fp, tp = np.array([(node.fp, node.tp) for node in nodes]).T
    outer = roc.hull(fp, tp)
    kept = nodes[:2] + [nodes[index] for index in outer[1:-1]]
    vertices = [NEVER, *range(2, len(kept)), ALWAYS]
    auc = roc.area(fp[outer], tp[outer], negatives, positives)
    return Ensemble(kept, vertices, vertices, [auc])
