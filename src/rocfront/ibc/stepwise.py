"""Stepwise Boolean combination: the default search of `BooleanCombiner`, made for low FPRs.

It builds the same chains as IBC, with the same kernels, and differs in four ways.

1. The thresholds are dense in the tails of each class (`quantise_tails`).
2. Each step adds the best test of *any* member, so no step is spent on a member for coming first.
   It keeps the points that no other dominates, between the hull's vertices too.
3. The search runs on the rows, where it finds sharp boundaries, and on a smoothed bootstrap of them
   (`smoothed_copies`), where it cannot fit single rows.
4. Each search runs in lockstep with one per fold, and chains are compared by their cross-fitted
   counts. It stops when further tests gain nothing on the held-out rows.

The kernels count rows, so rows of unequal weights are repeated in proportion to them.

A very large table of unweighted, independent rows is searched on a stratified sample. The chains
are then counted on all rows, of which only the sampled ones have optimism.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core import cross_fitting
from rocfront.core.cross_fitting import Fold, Rules
from rocfront.core.duplicates import TrainingSet, resample
from rocfront.ibc.chains import ALWAYS, NEVER, ChainForest, Node, roots
from rocfront.ibc.threshold_search import (
    FP,
    TP,
    TRUTH_TABLES,
    Bitsets,
    QuantisedScores,
    compute_responses,
    constant_responses,
    find_best_extensions,
)
from rocfront.roc import curves
from rocfront.roc.curves import non_dominated
from rocfront.roc.rounding import central_threshold
from rocfront.trees.binning import NumberBins

_FOLDS = 3
# A search ends after this many steps without a gain. Two members may be of use only together.
_PATIENCE = 2
# At a low FPR the false positives are the scarce rows, so most of a sample is negatives.
_MAX_SEARCHED_ROWS, _SEARCHED_POSITIVES = 200_000, 50_000
_MAX_RESAMPLED_SCORES = 2_000_000
_QUANTILES = 100
# The spacing, as in `tail_ranks`, of the thresholds, and of the false positives at which chains are
# kept and extended.
_THRESHOLD_SPACING, _KEPT_SPACING, _EXTENDED_SPACING = 5, 30, 2
_COPIES, _FOLD_COPIES = 8, 4
# Larger tables are not smoothed, for the time that it takes.
_MAX_SMOOTHED_SCORES = 500_000
# The standard deviation of the smoothing noise, as a share of the class's.
_BANDWIDTH = 0.25


class Combination(NamedTuple):
    """Chains, with each node's counts in effective rows.

    `trained` are the counts on the training rows, and `expected` those that `folds` predict for new
    rows.
    """

    forest: ChainForest
    trained: Rules
    expected: Floats
    folds: list[Fold]


def combine_stepwise(training: TrainingSet, max_steps: int, tolerance: float) -> Combination:
    """Return the chains that are best on new rows, and those that they extend.

    A search ends after `max_steps`, or when its steps add no more than `tolerance` to the
    cross-fitted area under the ROC curve, with the FPR on a logarithmic scale.
    """
    if not training.is_plain or len(training.y) <= _MAX_SEARCHED_ROWS:
        return _combine_on_all_rows(training, fold_rows(training), max_steps, tolerance)
    rows = _sampled_rows(training.y)
    searched = TrainingSet(np.asfortranarray(training.matrix[rows]), training.sample[rows])
    # The sample is so large that one held-out half measures the optimism as well as both do.
    found = _combine_on_all_rows(searched, fold_rows(searched)[:1], max_steps, tolerance)
    trained = _Rows(training.matrix, training.y, training.effective_weights).counted(found.forest)
    forest = _with_counts(found.forest, *trained.counts.astype(np.int64))
    optimism = found.expected - found.trained.counts
    return Combination(forest, trained, trained.counts + optimism, found.folds)


def _sampled_rows(y: Booleans) -> Counts:
    negatives, positives = np.flatnonzero(~y), np.flatnonzero(y)
    n_positives = min(len(positives), _SEARCHED_POSITIVES)
    n_negatives = min(len(negatives), _MAX_SEARCHED_ROWS - n_positives)
    rng = np.random.default_rng(0)
    parts = [
        rng.choice(negatives, n_negatives, replace=False),
        rng.choice(positives, _MAX_SEARCHED_ROWS - n_negatives, replace=False),
    ]
    return np.sort(np.concatenate(parts))


def fold_rows(training: TrainingSet) -> list[Booleans]:
    """Return the training rows of each fold on which a combiner is cross-fitted."""
    return list(cross_fitting.training_folds(training, _FOLDS, np.random.default_rng(0)))


def _combine_on_all_rows(
    training: TrainingSet, partitions: list[Booleans], max_steps: int, tolerance: float
) -> Combination:
    members = list(range(training.matrix.shape[1]))
    final = _Search(training, np.ones(len(training.y), dtype=bool), members)
    inner = [_Search(training, rows, members) for rows in partitions]
    found = _run(final, inner, max_steps, tolerance)
    if 0 < len(training.y) * len(final.used_members()) <= _MAX_SMOOTHED_SCORES:
        smoothed = [search.smoothed(_FOLD_COPIES) for search in inner]
        found = _joined(found, _run(final.smoothed(_COPIES), smoothed, max_steps, tolerance))
    return _best_chains(found, training)


def count_chains(forest: ChainForest, training: TrainingSet, rows: Booleans) -> Fold:
    """Count the nodes on `rows`, which they were found on, and on the others."""
    return Fold(_Rows.of(training, rows).counted(forest), _Rows.of(training, ~rows).counted(forest))


class _Rows(NamedTuple):
    """Some training rows, with their effective weights."""

    matrix: Floats
    y: Booleans
    weights: Floats

    @classmethod
    def of(cls, training: TrainingSet, rows: Booleans) -> Self:
        if rows.all():
            return cls(training.matrix, training.y, training.effective_weights)
        # Tests read whole columns, so the copy is in column-major order.
        matrix = training.matrix.T.compress(rows, axis=1).T
        return cls(matrix, training.y[rows], training.effective_weights[rows])

    def counted(self, forest: ChainForest, first: int = 0) -> Rules:
        """Count the nodes from `first` on."""
        ids = range(first, len(forest.nodes))
        is_weighted = (self.weights != 1).any()
        counts = forest.counts(self.matrix, self.y, ids, self.weights if is_weighted else None)
        totals = np.bincount(self.y, self.weights, 2).astype(np.float64)
        return Rules(np.array(counts, dtype=np.float64), forest.depths()[first:], totals)


class _Search:
    """One search on some of the training rows, which takes a step at a time.

    With `copies` above 1, it searches that many smoothed copies of the rows.
    """

    def __init__(
        self, training: TrainingSet, rows: Booleans, members: list[int], copies: int = 1
    ) -> None:
        self._training = training
        self._rows = rows
        self._held_out = _Rows.of(training, ~rows)
        self._members = members
        self._is_counted_by_search = copies == 1 and training.is_plain
        self._sorted: dict[int, Floats] = {}
        self._thresholds: dict[tuple[int, float], float] = {}
        scores, y = self._searched_rows(copies)
        self.nodes = roots(*np.bincount(y).tolist())
        # A fold's chains are only measured, so it needs fewer of them.
        spacing = _KEPT_SPACING if rows.all() else 0
        self._steps = _steps(quantise_tails(scores, y), self.nodes[ALWAYS], spacing)
        self.counted = count_chains(ChainForest(self.nodes), training, rows)

    def _searched_rows(self, copies: int) -> tuple[Floats, Booleans]:
        training, rows, members = self._training, self._rows, self._members
        scores, y = training.matrix, training.y[rows]
        if not rows.all() or len(members) < scores.shape[1]:
            scores = scores.T[members].compress(rows, axis=1).T
        if (training.weights != 1).any():
            max_rows = max(_MAX_RESAMPLED_SCORES // len(members), 2 * len(y))
            drawn = resample(y, training.weights[rows], max_rows)
            if copies > 1:
                copies = max(2, copies * len(y) // len(drawn))
            scores, y = scores[drawn], y[drawn]
        return smoothed_copies(scores, y, copies) if copies > 1 else (scores, y)

    def advance(self) -> bool:
        """Add and count the chains with one more test, and return whether there were any."""
        first = len(self.nodes)
        for node in next(self._steps, []):
            member = self._members[node.member]
            threshold = self._threshold(member, node.threshold)
            self.nodes.append(node._replace(member=member, threshold=threshold))
        forest = ChainForest(self.nodes)
        held_out = self._held_out.counted(forest, first)
        if self._is_counted_by_search:
            counts = np.array([forest.fp[first:], forest.tp[first:]], dtype=np.float64)
            trained = Rules(counts, held_out.lengths, self.counted.trained.totals)
        else:
            trained = _Rows.of(self._training, self._rows).counted(forest, first)
        self.counted = Fold(*map(Rules.joined, self.counted, (trained, held_out)))
        return len(self.nodes) > first

    def _threshold(self, member: int, score: float) -> float:
        """Return a short number between `score` and the next lower score of the member."""
        if member not in self._sorted:
            self._sorted[member] = np.sort(self._training.matrix[:, member].compress(self._rows))
        if (member, score) not in self._thresholds:
            ordered = self._sorted[member]
            rank = int(ordered.searchsorted(score))
            # A test that all known scores pass asks only whether the score is missing.
            found = central_threshold(*ordered[rank - 1 : rank + 1].tolist()) if rank else -np.inf
            self._thresholds[member, score] = found
        return self._thresholds[member, score]

    def used_members(self) -> list[int]:
        """Return the members that its chains test."""
        return sorted({node.member for node in self.nodes[2:]})

    def smoothed(self, copies: int) -> "_Search":
        """Return a new search of smoothed rows, among the members that this one has used."""
        return _Search(self._training, self._rows, self.used_members() or self._members, copies)


def _run(final: _Search, inner: list[_Search], max_steps: int, tolerance: float) -> Combination:
    """Return the chains of `final` up to the step that is best on new rows."""
    best = final.counted.trained
    best_expected = best.counts
    best_area = -np.inf
    idle_steps = 0
    for _ in range(max_steps):
        if idle_steps == _PATIENCE or not final.advance():
            break
        for search in inner:
            search.advance()
        chains = final.counted.trained
        expected = chains.counts + cross_fitting.optimism(chains, [one.counted for one in inner])
        front = non_dominated(chains.counts[0], chains.counts[1], chains.lengths)
        area = cross_fitting.mean_tpr(expected[0, front], expected[1, front], chains.totals)
        idle_steps += 1
        if area > best_area + tolerance:
            best, best_expected, best_area = chains, expected, area
            idle_steps = 0
    forest = ChainForest(final.nodes[: len(best.lengths)])
    return Combination(forest, best, best_expected, [search.counted for search in inner])


def _joined(first: Combination, second: Combination) -> Combination:
    """Return the chains of both under the same roots, with the folds of the first."""
    nodes = list(first.forest.nodes)
    shift = len(nodes) - 2
    for node in second.forest.nodes[2:]:
        nodes.append(node._replace(parent=node.parent + shift) if node.parent > ALWAYS else node)
    counts, lengths, totals = second.trained
    trained = first.trained.joined(Rules(counts[:, 2:], lengths[2:], totals))
    expected = np.hstack([first.expected, second.expected[:, 2:]])
    return Combination(ChainForest(nodes), trained, expected, first.folds)


def _best_chains(found: Combination, training: TrainingSet) -> Combination:
    """Keep the chains that no other dominates on new rows, and those that they extend."""
    counts, lengths, totals = found.trained
    expected = found.expected.round(3)
    front = non_dominated(expected[0], expected[1], lengths).tolist()
    # The folds of a very small table may justify no chain, and `predict` still needs one.
    youden = counts[1] / counts[1, ALWAYS] - counts[0] / counts[0, ALWAYS]
    fallback = int(np.where((lengths <= 1) | (youden == 1), youden, -1).argmax())
    kept = [NEVER, ALWAYS, *found.forest.ancestry([*front, fallback])]
    forest = ChainForest(found.forest.nodes, stored=kept).pruned()
    trained = Rules(counts[:, kept], lengths[kept], totals)

    # The nodes have the counts of whichever rows were searched, and get those of the real ones.
    if training.is_plain:
        fp, tp = trained.counts.astype(np.int64)
    else:
        fp, tp = forest.counts(training.matrix, training.y, forest.stored)
    return Combination(_with_counts(forest, fp, tp), trained, expected[:, kept], found.folds)


def _with_counts(forest: ChainForest, fp: Counts, tp: Counts) -> ChainForest:
    nodes = [node._replace(fp=fp.item(k), tp=tp.item(k)) for k, node in enumerate(forest.nodes)]
    return ChainForest(nodes, curves.hull(fp, tp), forest.stored)


def _steps(scores: QuantisedScores, always: Node, spacing: int) -> Iterator[list[Node]]:
    """Yield the chains of one test, of two and so on, that beat all shorter ones on these rows.

    Their ids follow the roots', in the order in which they are yielded. With a `spacing` of 0, they
    are only the chains that the next step extends.
    """
    thresholds, n_thresholds, labelled_bins = scores
    responses = constant_responses(labelled_bins.shape[1])
    parents = [NEVER, ALWAYS]
    first_id = 2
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
        nodes = []
        for point, member in zip(points[kept].tolist(), members[kept].tolist(), strict=True):
            fp, tp, response, function, index, _ = point
            threshold = thresholds.item(member, index)
            nodes.append(Node(parents[response], function, member, threshold, fp, tp))
        yield nodes
        responses = _responses_of(points[extended], members[extended], scores, responses)
        parents = [NEVER, *(first_id + kept.searchsorted(extended)).tolist(), ALWAYS]
        first_id += len(kept)


def _responses_of(
    points: Counts, members: Counts, scores: QuantisedScores, earlier: Bitsets
) -> Bitsets:
    """Return the responses of `points`, between those that never and always fire."""
    responses = earlier[[0] * (len(points) + 1) + [-1]]
    for member in np.unique(members).tolist():
        own = np.flatnonzero(members == member)
        part = responses[own]
        bins, n_thresholds = scores.labelled_bins[member], scores.n_thresholds[member]
        compute_responses(bins, n_thresholds, earlier, points[own], TRUTH_TABLES, part)
        responses[own + 1] = part
    return responses


def _spread(points: Counts, always: Node, spacing: int) -> Counts:
    """Return the positions of the hull's vertices, and of the best point within each tail rank."""
    fp, tp = np.append([0, always.fp], points[:, FP]), np.append([0, always.tp], points[:, TP])
    within = points[:, FP].searchsorted(tail_ranks(always.fp, spacing), side="right") - 1
    return np.union1d(curves.hull(fp, tp)[1:-1] - 2, np.maximum(within, 0))


def tail_ranks(size: int, spacing: int) -> Counts:
    """Return ranks in ``range(size)``: all near both ends, and ever fewer towards the middle.

    The step grows by one for every `spacing` ranks from the nearer end.
    """
    ranks, rank = [], 0
    while 2 * rank < size:
        ranks += [rank, size - 1 - rank]
        rank += 1 + rank // spacing
    return np.unique(np.array(ranks, dtype=np.int64))


def quantise_tails(scores: Floats, y: Booleans) -> QuantisedScores:
    """Choose each member's thresholds among its scores, and find the bin of every row.

    They are its quantiles, and those that cut off the rows at each class's `tail_ranks`. So a
    member that separates the classes has the threshold that does it, however rare one of them is.
    """
    thresholds = []
    labelled_bins = np.empty(scores.shape[::-1], dtype=np.uint16)
    for member in range(scores.shape[1]):
        column = np.ascontiguousarray(scores[:, member])
        bins = NumberBins.fit(column, partial(_tail_starts, column, y))
        thresholds.append(bins.lowest)
        labelled_bins[member] = 2 * bins.indices(column, np.uint16) + y
    counts = np.array([len(own) for own in thresholds])
    table = np.array([np.pad(own, (0, counts.max() - len(own))) for own in thresholds])
    return QuantisedScores(table, counts, labelled_bins)


def _tail_starts(column: Floats, y: Booleans, ordered: Floats) -> Floats:
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(distinct) <= _QUANTILES:
        return distinct
    starts = [ordered[np.arange(_QUANTILES) * len(ordered) // _QUANTILES]]
    for in_class in (~y, y):
        values = np.sort(column.compress(in_class & ~np.isnan(column)))
        lower, upper = np.array_split(values[tail_ranks(len(values), _THRESHOLD_SPACING)], 2)
        above = ordered.searchsorted(upper, side="right")
        starts += [lower, ordered[np.minimum(above, len(ordered) - 1)]]
    return np.concatenate(starts)


def smoothed_copies(scores: Floats, y: Booleans, copies: int) -> tuple[Floats, Booleans]:
    """Return `copies` of each row with noise added, and their labels. The noise has a fixed seed.

    It is added to the normal scores of the ranks, so the members' scales do not matter. It is a
    multiple of the difference between two rows of the same class, so it has that class's
    correlations. Every result is one of the member's scores, and missing scores stay missing.
    """
    rng = np.random.default_rng(0)
    labels = np.tile(y, copies)
    first, second = donors = np.empty((2, len(labels)), dtype=np.int64)
    for label in (False, True):
        rows = np.flatnonzero(y == label)
        donors[:, labels == label] = rng.choice(rows, (2, copies * len(rows)))
    result = np.full((scores.shape[1], len(labels)), np.nan)
    for column, smoothed in zip(scores.T, result, strict=True):
        known = ~np.isnan(column)
        ordered = np.sort(column[known])
        if len(ordered) == 0:
            continue
        ranks = (ordered.searchsorted(column) + ordered.searchsorted(column, side="right")) / 2
        normal = np.where(known, ndtri(ranks / len(ordered)), np.nan)
        noise = np.nan_to_num(normal[first] - normal[second]) * (_BANDWIDTH / np.sqrt(2))
        kept = np.tile(known, copies)
        # Shrinking towards the class's mean takes back the variance that the noise adds.
        sizes = np.maximum(np.bincount(y[known], minlength=2), 1)
        mean = (np.bincount(y[known], normal[known], minlength=2) / sizes)[labels.astype(np.intp)]
        noisy = mean + (np.tile(normal, copies) + noise - mean) / np.sqrt(1 + _BANDWIDTH**2)
        moved = ndtr(noisy[kept]) * len(ordered)
        smoothed[kept] = ordered[np.minimum(moved.astype(np.int64), len(ordered) - 1)]
    return result.T, labels
