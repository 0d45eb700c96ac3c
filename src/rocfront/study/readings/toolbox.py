"""IBC with the later passes of a public MATLAB implementation (shariful-cu/BugReassigned).

`rocfront.ibc` chains the members in every pass. Here only the first pass does. In a later one, each
member is combined with the responses that the pass before left, and its own hull is stored.
"""

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ibc.algorithm import ibc
from rocfront.ibc.chains import ChainForest, Node
from rocfront.ibc.threshold_search import (
    FP,
    N_FIELDS,
    NODE,
    TP,
    TRUTH_TABLES,
    QuantisedScores,
    find_points_above_hull,
    merge_into_hull,
    quantise,
)
from rocfront.roc import curves


def toolbox_ibc(
    scores: Floats, y: Booleans, *, thresholds: int, tolerance: float, max_passes: int
) -> ChainForest:
    """Return the chains. A pass that gains less training AUC than `tolerance` is undone."""
    forest = ibc(scores, y, thresholds=thresholds, max_passes=1)
    quantised = quantise(scores, y, thresholds)
    # No pass can gain more than what is missing.
    while len(forest.history) < max_passes and 1 - forest.history[-1] >= tolerance:
        longer = _parallel_pass(forest, scores, quantised)
        gain = longer.history[-1] - forest.history[-1]
        if gain < tolerance or gain == 0:
            break
        forest = longer
    return forest


def _parallel_pass(forest: ChainForest, scores: Floats, quantised: QuantisedScores) -> ChainForest:
    parents = forest.vertices
    hull = np.zeros((len(parents), N_FIELDS), dtype=np.int64)
    hull[:, FP], hull[:, TP] = forest.fp[parents], forest.tp[parents]
    fired = np.pad(forest.responses(scores, parents).T, [(0, 0), (0, -len(scores) % 64)])
    responses = np.ascontiguousarray(np.packbits(fired, axis=1, bitorder="little")).view(np.uint64)
    nodes, members, member = list(forest.nodes), scores.shape[1], -1
    while True:
        member, points = find_points_above_hull(
            quantised.labelled_bins, quantised.n_thresholds, (member + 1, members), responses,
            np.arange(len(parents)), hull, TRUTH_TABLES,
        )  # fmt: skip
        if member == members:
            break
        vertices = merge_into_hull(hull, points)
        for fp, tp, response, function, index, _ in vertices[vertices[:, NODE] < 0].tolist():
            threshold = quantised.thresholds.item(member, index)
            nodes.append(Node(int(parents[response]), function, member, threshold, fp, tp))
    added = np.arange(len(forest.nodes), len(nodes))
    candidates: Counts = np.concatenate([parents, added])
    fp, tp = np.array([(nodes[node].fp, nodes[node].tp) for node in candidates]).T
    auc = curves.hull_area(fp, tp, forest.negatives, forest.positives)
    stored = np.concatenate([forest.stored, added])
    return ChainForest(nodes, candidates[curves.hull(fp, tp)], stored, [*forest.history, auc])
