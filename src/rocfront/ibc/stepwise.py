"""Stepwise Boolean combination: the default search of `BooleanCombiner`, made for low FPRs.

It builds the same chains as IBC, with the same kernels, and differs in four ways.

1. The thresholds are dense in the tails (`tails`).
2. Each step adds the best test of *any* member, so no step is spent on a member for coming first.
   It keeps the points that no other dominates, between the hull's vertices too.
3. The search runs on the rows, where it finds sharp boundaries, and on a smoothed bootstrap of them
   (`smoothing`), where it cannot fit single rows.
4. Chains are compared by the counts expected on new rows (`optimism`). So a test is added only if
   it gains more than luck would, and the search stops by itself.

The kernels count rows, so rows of unequal weights are repeated in proportion to them.
"""

import math
from collections.abc import Iterator

import numpy as np

from rocfront import roc
from rocfront.arrays import Booleans, Counts, Floats
from rocfront.base.training_set import TrainingSet, resample
from rocfront.ibc.chains import ALWAYS, NEVER, ChainForest, Node, roots
from rocfront.ibc.optimism import expected_counts
from rocfront.ibc.quantisation import QuantisedScores
from rocfront.ibc.smoothing import smoothed_copies
from rocfront.ibc.tails import quantise_tails, tail_ranks
from rocfront.ibc.threshold_search import (
    FP,
    TP,
    TRUTH_TABLES,
    compute_responses,
    constant_responses,
    find_best_extensions,
)
from rocfront.roc.curves import non_dominated
from rocfront.roc.rounding import central_threshold

_COPIES = 8
_MAX_RESAMPLED_SCORES = 2_000_000
# Larger tables are not smoothed, for the time that it takes.
_MAX_SMOOTHED_SCORES = 500_000
# The spacing, as in `tail_ranks`, of the false positives at which chains are kept, and extended.
_KEPT_SPACING, _EXTENDED_SPACING = 30, 2


def combine_stepwise(
    training: TrainingSet, max_steps: int, tolerance: float
) -> tuple[ChainForest, Floats, Floats]:
    """Return the chains, and each node's false and true positives: expected, and as searched.

    Both are in effective rows, and the first are those to expect on new rows.
    A search ends after `max_steps`, or a step that adds no more than `tolerance` to the area under
    the expected ROC curve, with the FPR on a logarithmic scale.
    """
    scores, y, totals = training.matrix, training.y, training.sizes
    members, negatives = scores.shape[1], math.ceil(totals[0])
    if (training.weights != 1).any():
        drawn = resample(y, training.weights, max(_MAX_RESAMPLED_SCORES // members, 2 * len(y)))
        scores, y = scores[drawn], y[drawn]
    per_row = (np.bincount(y) / totals)[:, None]

    def search(rows: Floats, labels: Booleans) -> ChainForest:
        copies, area = len(labels) // len(y), 0.0
        nodes, reached = roots(*np.bincount(labels).tolist()), np.zeros(negatives + 1)
        for depth, step in enumerate(_steps(quantise_tails(rows, labels), nodes[ALWAYS]), 1):
            nodes += step
            counts = np.array([(node.fp, node.tp) for node in step]).T / (copies * per_row)
            fp, tp = expected_counts(counts, np.full(len(step), depth), totals, members, copies > 1)
            np.maximum.at(reached, np.ceil(fp).astype(np.int64).clip(max=negatives), tp / totals[1])
            previous, area = area, _logarithmic_area(reached)
            # Two members may be of use together though neither is alone.
            if depth == max_steps or (depth > 1 and area - previous <= tolerance):
                break
        return _forest(nodes)

    def expect(forest: ChainForest, counts: tuple[Counts, Counts], smoothed: bool) -> Floats:
        effective = np.minimum(np.array(counts) / per_row, totals[:, None])
        return expected_counts(effective, forest.depths(), totals, members, smoothed)

    sharp = search(scores, y)
    nodes, expected = list(sharp.nodes), expect(sharp, (sharp.fp, sharp.tp), False)
    used = sharp.members()
    if 0 < len(training.y) * len(used) <= _MAX_SMOOTHED_SCORES:
        copies = max(2, _COPIES * len(training.y) // len(y))
        smooth = search(*smoothed_copies(scores[:, used], y, copies))
        fp, tp = smooth.counts(scores[:, used], y, range(len(smooth.nodes)))
        expected = np.hstack([expected, expect(smooth, (fp, tp), True)[:, 2:]])
        shift = len(nodes) - 2
        for index, node in enumerate(smooth.nodes[2:], 2):
            parent = node.parent + shift * (node.parent > ALWAYS)
            counts = int(fp[index]), int(tp[index])
            nodes.append(Node(parent, node.function, used[node.member], node.threshold, *counts))
    forest, expected = _best_chains(nodes, expected.round(3), scores)
    return forest, expected, np.array([forest.fp, forest.tp]) / per_row


def _steps(scores: QuantisedScores, always: Node) -> Iterator[list[Node]]:
    """Yield the chains of one test, of two and so on, that beat all shorter ones on these rows.

    Their ids follow the roots', in the order in which they are yielded.
    """
    thresholds, n_thresholds, labelled_bins = scores
    responses = constant_responses(labelled_bins.shape[1])
    parents, first_id = [NEVER, ALWAYS], 2
    envelope = np.append(np.zeros(always.fp, dtype=np.int64), always.tp)
    while True:
        points, members = find_best_extensions(
            labelled_bins, n_thresholds, responses, envelope, TRUTH_TABLES
        )
        if len(points) == 0:
            return
        envelope[points[:, FP]] = points[:, TP]
        envelope = np.maximum.accumulate(envelope)
        extended = _spread(points, always, _EXTENDED_SPACING)
        kept = np.union1d(extended, _spread(points, always, _KEPT_SPACING))
        yield [
            Node(parents[response], function, member, thresholds.item(member, index), fp, tp)
            for (fp, tp, response, function, index, _), member in zip(
                points[kept].tolist(), members[kept].tolist(), strict=True
            )
        ]
        updated = responses[[0] * (len(extended) + 1) + [-1]]
        for member in np.unique(members[extended]).tolist():
            own = np.flatnonzero(members[extended] == member)
            part = updated[own]
            compute_responses(
                labelled_bins[member], n_thresholds[member], responses, points[extended[own]],
                TRUTH_TABLES, part,
            )  # fmt: skip
            updated[own + 1] = part
        responses = updated
        parents = [NEVER, *(first_id + kept.searchsorted(extended)).tolist(), ALWAYS]
        first_id += len(kept)


def _spread(points: Counts, always: Node, spacing: int) -> Counts:
    """Return the positions of the hull's vertices, and of the best point within each tail rank."""
    fp, tp = np.append([0, always.fp], points[:, FP]), np.append([0, always.tp], points[:, TP])
    within = points[:, FP].searchsorted(tail_ranks(always.fp, spacing), side="right") - 1
    return np.union1d(roc.hull(fp, tp)[1:-1] - 2, np.maximum(within, 0))


def _logarithmic_area(tpr: Floats) -> float:
    """Return the mean over log FPR of the best TPR, given one for each count of false positives."""
    return float(np.average(np.maximum.accumulate(tpr)[1:], weights=1 / np.arange(1, len(tpr))))


def _best_chains(nodes: list[Node], expected: Floats, scores: Floats) -> tuple[ChainForest, Floats]:
    """Keep the chains that no other is expected to dominate, with their thresholds rounded."""
    forest = _forest(nodes)
    front = non_dominated(expected[0], expected[1], forest.depths())[1:]
    ids = [NEVER, ALWAYS, *forest.ancestry(front.tolist())]
    new = {-1: -1} | {old: index for index, old in enumerate(ids)}
    kept = [nodes[old]._replace(parent=new[nodes[old].parent]) for old in ids]
    for member in forest.members(front):
        ordered = np.sort(scores[:, member])
        for index, node in enumerate(kept):
            if node.member == member:
                rank = int(ordered.searchsorted(node.threshold))
                # A test that all known scores pass asks only whether the score is missing.
                cut = central_threshold(*ordered[rank - 1 : rank + 1].tolist()) if rank else -np.inf
                kept[index] = node._replace(threshold=cut)
    return _forest(kept), expected[:, ids]


def _forest(nodes: list[Node]) -> ChainForest:
    vertices = roc.hull([node.fp for node in nodes], [node.tp for node in nodes])
    return ChainForest(nodes, vertices, range(len(nodes)), [])
