"""Stepwise Boolean combination: the default search of `BooleanCombiner`, made for low FPRs.

It builds the same chains as IBC, with the same kernels, and differs in four ways.

1. The thresholds are dense in the tails (`tails`).
2. Each step adds the best test of *any* member, so no step is spent on a member for coming first.
   It keeps the points that no other dominates, between the hull's vertices too.
3. The search runs on the rows, where it finds sharp boundaries, and on a smoothed bootstrap of them
   (`smoothing`), where it cannot fit single rows.
4. Each search runs in lockstep with one per fold, and chains are compared by their cross-fitted
   counts. It stops when further tests gain nothing on the held-out rows.

The kernels count rows, so rows of unequal weights are repeated in proportion to them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rocfront import roc
from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core import cross_fitting
from rocfront.core.cross_fitting import Fold, Rules
from rocfront.core.duplicates import TrainingSet, resample
from rocfront.ibc.chains import ALWAYS, NEVER, ChainForest, Node, roots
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

FOLDS = 3
_COPIES, _FOLD_COPIES = 8, 4
# A search ends after this many steps without a gain. Two members may be of use only together.
_PATIENCE = 2
_MAX_RESAMPLED_SCORES = 2_000_000
# Larger tables are not smoothed, for the time that it takes.
_MAX_SMOOTHED_SCORES = 500_000
# The spacing, as in `tail_ranks`, of the false positives at which chains are kept, and extended.
_KEPT_SPACING, _EXTENDED_SPACING = 30, 2


class Combination(NamedTuple):
    """Chains, each node's counts on new rows in effective rows, and the folds that gave those."""

    forest: ChainForest
    expected: Floats
    folds: list[Fold]


class _Search:
    """One search on some of the training rows, which takes a step at a time.

    With `copies` above 1, it searches that many smoothed copies of the rows.
    """

    def __init__(
        self, training: TrainingSet, rows: Booleans, members: list[int], copies: int
    ) -> None:
        self._training, self._rows, self._members = training, rows, members
        scores, y = training.matrix, training.y[rows]
        if not rows.all() or len(members) < scores.shape[1]:
            scores = scores[np.flatnonzero(rows)[:, None], members]
        if (training.weights != 1).any():
            most = max(_MAX_RESAMPLED_SCORES // len(members), 2 * len(y))
            drawn = resample(y, training.weights[rows], most)
            copies = 1 if copies == 1 else max(2, copies * len(y) // len(drawn))
            scores, y = scores[drawn], y[drawn]
        if copies > 1:
            scores, y = smoothed_copies(scores, y, copies)
        self._cuts: dict[tuple[int, float], float] = {}
        self._sorted: dict[int, Floats] = {}
        self.nodes = roots(*np.bincount(y).tolist())
        # A fold's chains are only measured, so it needs fewer of them.
        spacing = _KEPT_SPACING if rows.all() else 0
        self._steps = _steps(quantise_tails(scores, y), self.nodes[ALWAYS], spacing)
        self.counted = count_chains(_forest(self.nodes), 0, training, rows)

    def advance(self) -> bool:
        """Add and count the chains with one more test, and return whether there were any."""
        step, first = next(self._steps, []), len(self.nodes)
        for node in step:
            member = self._members[node.member]
            cut = self._cut(member, node.threshold)
            self.nodes.append(node._replace(member=member, threshold=cut))
        added = count_chains(_forest(self.nodes), first, self._training, self._rows)
        self.counted = Fold(*map(Rules.joined, self.counted, added))
        return bool(step)

    def _cut(self, member: int, score: float) -> float:
        """Return a short number between `score` and the next lower score of the member."""
        if member not in self._sorted:
            self._sorted[member] = np.sort(self._training.matrix[self._rows, member])
        if (member, score) not in self._cuts:
            ordered = self._sorted[member]
            rank = int(ordered.searchsorted(score))
            # A test that all known scores pass asks only whether the score is missing.
            cut = central_threshold(*ordered[rank - 1 : rank + 1].tolist()) if rank else -np.inf
            self._cuts[member, score] = cut
        return self._cuts[member, score]

    def smoothed(self, copies: int) -> "_Search":
        """Return a new search of smoothed rows, among the members that this one has used."""
        used = _forest(self.nodes).members() or self._members
        return _Search(self._training, self._rows, used, copies)


def count_chains(forest: ChainForest, first: int, training: TrainingSet, rows: Booleans) -> Fold:
    """Count the nodes from `first` on: on `rows`, which they were found on, and on the others."""
    ids, y = range(first, len(forest.nodes)), training.y
    weights = None if (training.effective_weights == 1).all() else training.effective_weights
    parts = []
    matrix, lengths = training.matrix, forest.depths()[first:]
    for part in (rows, ~rows):
        totals = np.bincount(y[part], training.effective_weights[part], 2).astype(np.float64)
        own = slice(None) if part.all() else part
        counts = forest.counts(matrix[own], y[own], ids, None if weights is None else weights[own])
        parts.append(Rules(np.array(counts, dtype=np.float64), lengths, totals))
    return Fold(*parts)


def combine_stepwise(training: TrainingSet, max_steps: int, tolerance: float) -> Combination:
    """Return the chains that are best on new rows, and those that they extend.

    A search ends after `max_steps`, or when its steps add no more than `tolerance` to the
    cross-fitted area under the ROC curve, with the FPR on a logarithmic scale.
    """
    members = list(range(training.matrix.shape[1]))
    everything = np.ones(len(training.y), dtype=bool)
    partitions = cross_fitting.training_folds(training, FOLDS, np.random.default_rng(0))
    final = _Search(training, everything, members, 1)
    inner = [_Search(training, rows, members, 1) for rows in partitions]
    nodes, expected = _run(final, inner, max_steps, tolerance)
    if 0 < len(training.y) * len(_forest(final.nodes).members()) <= _MAX_SMOOTHED_SCORES:
        smoothed = [one.smoothed(_FOLD_COPIES) for one in inner]
        more, more_expected = _run(final.smoothed(_COPIES), smoothed, max_steps, tolerance)
        shift = len(nodes) - 2
        for node in more[2:]:
            nodes.append(node._replace(parent=node.parent + shift * (node.parent > ALWAYS)))
        expected = np.hstack([expected, more_expected[:, 2:]])
    forest, expected = _best_chains(nodes, expected.round(3), training)
    return Combination(forest, expected, [one.counted for one in inner])


def _run(
    final: _Search, inner: list[_Search], max_steps: int, tolerance: float
) -> tuple[list[Node], Floats]:
    """Return the nodes of `final` up to its best step, and their counts on new rows."""
    best, best_area, idle = final.counted.trained.counts, -np.inf, 0
    for _ in range(max_steps):
        if idle == _PATIENCE or not final.advance():
            break
        for one in inner:
            one.advance()
        chains = final.counted.trained
        expected = chains.counts + cross_fitting.optimism(chains, [one.counted for one in inner])
        front = non_dominated(chains.counts[0], chains.counts[1], chains.lengths)
        area = cross_fitting.mean_tpr(expected[0, front], expected[1, front], chains.totals)
        idle += 1
        separates = ((chains.counts[0] == 0) & (chains.counts[1] == chains.totals[1])).any()
        if area > best_area + tolerance or separates:
            best, best_area, idle = expected, area, 0
    return final.nodes[: best.shape[1]], best


def _steps(scores: QuantisedScores, always: Node, spacing: int) -> Iterator[list[Node]]:
    """Yield the chains of one test, of two and so on, that beat all shorter ones on these rows.

    Their ids follow the roots', in the order in which they are yielded. With a `spacing` of 0, they
    are only the chains that the next step extends.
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
        kept = np.union1d(extended, _spread(points, always, spacing)) if spacing else extended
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


def _best_chains(
    nodes: list[Node], expected: Floats, training: TrainingSet
) -> tuple[ChainForest, Floats]:
    """Keep the chains that no other dominates on new rows, and those that they extend."""
    # The nodes have the counts of whichever rows were searched, and get those of the real ones.
    fp, tp = _forest(nodes).counts(training.matrix, training.y, range(len(nodes)))
    nodes = [node._replace(fp=int(fp[k]), tp=int(tp[k])) for k, node in enumerate(nodes)]
    forest = _forest(nodes)
    depths = forest.depths()
    front = non_dominated(expected[0], expected[1], depths).tolist()
    # The folds of a very small table may justify no chain, and `predict` still needs one.
    youden = tp / tp[ALWAYS] - fp / fp[ALWAYS]
    fallback = int(np.where((depths <= 1) | (youden == 1), youden, -1).argmax())
    ids = [NEVER, ALWAYS, *forest.ancestry([*front, fallback])]
    new = {-1: -1} | {old: index for index, old in enumerate(ids)}
    kept = [nodes[old]._replace(parent=new[nodes[old].parent]) for old in ids]
    vertices = roc.hull(fp[ids], tp[ids])
    return ChainForest(kept, vertices, range(len(kept)), []), expected[:, ids]


def _forest(nodes: list[Node]) -> ChainForest:
    """Return the chains as a forest to evaluate, which knows nothing of their hull."""
    return ChainForest(nodes, [NEVER, ALWAYS], [NEVER, ALWAYS], [])
