"""The rule search from end to end: binning, beam searches, the sweep, and the choice of a front."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.base.training_set import TrainingSet
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Sample
from rocfront.roc.curves import non_dominated
from rocfront.rule_search import optimism
from rocfront.rule_search.beam_search import beam_search
from rocfront.rule_search.binning import BINS, BinIndices, Domain, bin_columns
from rocfront.rule_search.decoding import LazyRules, decode
from rocfront.rule_search.formulas import ITEMS
from rocfront.rule_search.separation import perfect_rule
from rocfront.rule_search.soft_labels import soft_label
from rocfront.rule_search.split_search import (
    DOWN,
    SUBSETS,
    TOTAL_WEIGHT,
    UP,
    SplitProblem,
    histogram,
    pack,
    unpack,
)
from rocfront.rule_search.threshold_sweep import Sweep, count_rows
from rocfront.rules.rule import Rule

_MAX_CONDITIONS = 32
_SLOPES = 2.0 ** np.array([-7, -5, -3, -2, -1, *range(13)])
_BEAM_WIDTH, _SOFT_BEAM_WIDTH = 3, 2
_FEW_PER_CLASS = 10
_FEW_ROWS = 100
"""A smaller table gets one narrow search, on its soft labels."""
# Listing a category, or "or missing", costs this share of a row of each class, and this share of
# the sampling error of TPR - FPR.
_ITEM_ROWS, _ITEM_ERROR = 0.3, 0.005
_SPACING = 0.04
"""One rule is kept per interval of this width in ``logit(FPR) + logit(TPR)``."""


class RuleFront(NamedTuple):
    """Rules with their counts on the training rows: never, always, the default, and the others.

    The `candidates` also have the counts to expect on new rows, unless the classes are separable.
    `balanced` is the position of the rule that is expected to have the best balanced accuracy.
    """

    rules: LazyRules
    candidates: Candidates
    balanced: int


class _Search:
    """The formulas that the searches find, and a rule that separates the classes if one does.

    Its counts, and the classes' `totals`, are in effective rows.
    """

    def __init__(
        self, training: TrainingSet, domain: Domain, max_conditions: int, rng: np.random.Generator
    ) -> None:
        self._training, self._length = training, min(max_conditions, _MAX_CONDITIONS)
        self.binned = binned = bin_columns(training, domain, rng)
        directions = np.select([binned.monotonic > 0, binned.monotonic < 0], [UP, DOWN], UP | DOWN)
        self._allowed = np.where(binned.is_ordered, directions, SUBSETS)
        self._by_column = np.ascontiguousarray(binned.indices.T)
        y, weights = training.y, training.effective_weights
        self._by_class = weights * np.array([~y, y])
        # Fixed-point weights, in a power of two so that whole rows count exactly.
        self._unit = 2.0 ** (math.frexp(training.sizes.max())[1] - 30)
        self._counting = np.ceil(weights / self._unit).astype(np.int64) << np.where(y, 32, 0)
        self.totals = self._unpack(self._counting.sum())
        self.perfect, is_small, found = None, training.weights.sum() < _FEW_ROWS, []

        soft = soft_label(binned, training, rng) if is_small else None
        if soft is None:
            self._problem = self._pose(binned.indices, *self._by_class)
            found.append(beam_search(self._problem, self._allowed, self._length, _BEAM_WIDTH))
            fp, tp = self.count(self._by_column, *found[0])
            self.perfect = perfect_rule(*found[0], fp + self.totals[1] - tp, binned, training)
            soft = None if self.perfect else soft_label(binned, training, rng)
        if soft is not None:
            self._problem, width = self._pose(*soft), 1 if is_small else _SOFT_BEAM_WIDTH
            found.append(beam_search(self._problem, self._allowed, self._length, width))
        self._found = [np.concatenate(part) for part in zip(*found, strict=True)]

    def count(self, by_column: BinIndices, formulas: Counts, lengths: Counts) -> Floats:
        """Return the formulas' false and true positives."""
        return self._unpack(count_rows(by_column, self._counting[None], formulas, lengths)[0])

    def sweep(self) -> tuple[Sweep, optimism.Counted]:
        """Return the formulas with all their variants, and the counts of each."""
        counting = np.pad(self._counting, (0, len(self._problem.weights) - len(self._counting)))
        sweep = Sweep(self._problem, self._allowed, counting, *self._found)
        hard = self._unpack(sweep.weights[0])
        soft = np.array(unpack(sweep.weights[1])) * (self.totals[:, None] / TOTAL_WEIGHT)
        return sweep, optimism.Counted(hard, soft, optimism.complexity(sweep.lengths, sweep.items))

    def selection_bias(self, rng: np.random.Generator) -> float:
        """Search each half of the rows, and measure how its rules overspend on the other half."""
        if self.totals.min() < _FEW_PER_CLASS:
            return optimism.TYPICAL_BIAS
        first, halves = self._training.folds(2, rng) == 0, []
        sizes = np.array([self._by_class[:, own].sum(axis=1) for own in (first, ~first)])
        if not sizes.all():
            return optimism.TYPICAL_BIAS
        # Weights and groups make the halves unequal. Each is scaled to half of the negatives.
        is_even = np.ptp(sizes[:, 0]) <= 1
        scales = np.ones((2, 1)) if is_even else self.totals[0] / 2 / sizes[:, :1]
        for own, scale in ((first, scales), (~first, scales[::-1])):
            negative, positive = self._by_class[:, own]
            problem = self._pose(self.binned.indices[own], negative, positive, lowest_slope=1)
            formulas, lengths = beam_search(problem, self._allowed, self._length, 1)
            by_half = self._counting * np.array([own, ~own])
            fp = scale * self._unpack(count_rows(self._by_column, by_half, formulas, lengths))[0]
            halves.append([*fp, optimism.complexity(lengths, formulas[..., ITEMS].sum(axis=1))])
        return optimism.selection_bias(np.concatenate(halves, axis=1), self.totals[0] / 2)

    def _unpack(self, packed: Counts) -> Floats:
        return np.array(unpack(packed), dtype=np.float64) * self._unit

    def _pose(
        self,
        indices: BinIndices,
        negative: Floats,
        positive: Floats,
        lowest_slope: float = 0,
    ) -> SplitProblem:
        negatives, positives = self.totals.tolist()
        # A slope at which a few rows outweigh a whole class finds nothing new.
        slopes = _SLOPES[
            (max(negatives / 4, 1) >= _SLOPES) & (max(positives / 4, 1) >= 1 / _SLOPES)
        ]
        slopes = slopes[slopes >= lowest_slope]
        penalties = _ITEM_ROWS * (1 / positives + slopes / negatives)
        penalties += _ITEM_ERROR * (1 / negatives + 1 / positives) ** 0.5
        by_column, weights = np.ascontiguousarray(indices.T), pack(negative, positive)
        totals, rows = np.empty((len(by_column), BINS), np.int64), np.arange(len(weights))
        for column, bins in zip(by_column, totals, strict=True):
            histogram(rows, column, weights, bins)
        costs, scratch = (slopes, TOTAL_WEIGHT * penalties), np.empty((2, len(rows)), np.int64)
        return SplitProblem(by_column, self.binned.n_bins, weights, *costs, totals, scratch)


def search_rules(
    training: TrainingSet, domain: Domain, max_conditions: int, rng: np.random.Generator
) -> RuleFront:
    """Return a front of rules, which name columns by position and categories by code."""
    search = _Search(training, domain, max_conditions, rng)
    (sweep, counted), totals, binned = search.sweep(), search.totals, search.binned
    rules, shares = [Rule.constant(False), Rule.constant(True)], np.array([[0, 1], [0, 1]])
    if search.perfect is None:
        estimates = optimism.expected_counts(counted, totals, search.selection_bias(rng))
        default = optimism.best_balanced(counted, totals)
    else:
        estimates, default = counted.hard, None
        rules, shares = [*rules, search.perfect], np.column_stack([shares, [0, 1]])
    # The second front serves a budget so small that no rule is expected to meet it.
    fronts = [_front(fp, estimates[1], counted, totals) for fp in (estimates[0], counted.hard[0])]
    kept = np.union1d(*fronts)
    kept = kept[np.argsort(counted.complexity[kept], kind="stable")]
    kept = kept if default is None else np.append(default, kept[kept != default])

    formulas, lengths, sample = sweep.formulas(kept), sweep.lengths[kept], training.sample
    hard, is_rated = counted.hard[:, kept], len(binned.n_bins) > training.matrix.shape[1]
    if is_rated or not training.is_plain:
        # The search saw out-of-fold rates of categories, and the rules use those of all rows.
        by_column = np.ascontiguousarray(binned.in_sample(training.matrix).T)
        hard = search.count(by_column, formulas, lengths)
    searched, amounts = np.hstack([shares * totals[:, None], hard]), None
    counts: NDArray[Any] = searched.astype(np.int64)
    if not training.is_plain:
        gains = [] if sample.gains is None else [sample.gains]
        weightings = np.array([*(sample.row_weights * [~sample.y, sample.y]), *gains])
        known = shares[[0, 1, 1][: len(weightings)]] * weightings.sum(axis=1, keepdims=True)
        sums = np.hstack([known, _sum_weights(by_column, weightings, formulas, lengths)])
        counts, amounts = sums[:2], sums[2] if gains else None
    # If even the default rule makes no error, no budget has anything to add to it.
    expected = None
    if not (search.perfect or (default is not None and hard[:, 0].tolist() == [0, totals[1]])):
        expected = np.hstack([shares * totals[:, None], estimates[:, kept]])
        expected = training.in_sample_units(expected, searched, counts)
    (fp, tp), choices = counts, list(range(counts.shape[1]))
    return RuleFront(
        LazyRules(binned._replace(indices=binned.indices[:0].copy()), rules, formulas, lengths),
        Candidates.of(fp, tp, sample, "training rows", choices, expected, amounts),
        2 if search.perfect or default is not None else 0,
    )


def _sum_weights(
    by_column: BinIndices, weightings: Floats, formulas: Counts, lengths: Counts
) -> Floats:
    """Return `count_rows` for a sample's weights, which 62 bits hold exactly."""
    exponents = np.frexp(weightings.sum(axis=1, keepdims=True))[1] - 62
    whole = np.ldexp(weightings, -exponents).astype(np.int64)
    return np.ldexp(count_rows(by_column, whole, formulas, lengths), exponents)


def search_balanced_rule(
    matrix: Floats, y: Booleans, max_conditions: int, rng: np.random.Generator
) -> Rule:
    """Return the `balanced` rule of `search_rules` on numeric columns, without the front."""
    training = TrainingSet.of(matrix, Sample(y))
    search = _Search(training, Domain.numeric(matrix.shape[1]), max_conditions, rng)
    if search.perfect:
        return search.perfect
    sweep, counted = search.sweep()
    if (best := optimism.best_balanced(counted, search.totals)) is None:
        return Rule.constant(False)
    return decode(sweep.formulas(np.array([best]))[0], sweep.lengths[best], search.binned)


def _front(fp: Floats, tp: Floats, counted: optimism.Counted, totals: Floats) -> Counts:
    """Return the non-dominated variants, thinned, without those that are constant in training."""
    is_constant = ~counted.hard.any(axis=0) | (counted.hard == totals[:, None]).all(axis=0)
    tp, whole = np.where(is_constant, 0, tp), fp.astype(np.intp)
    # Most are beaten by one with a whole false positive less, which spares sorting them.
    np.maximum.at(best := np.zeros(whole.max(initial=0) + 2), whole + 1, tp)
    order = np.flatnonzero(tp > np.maximum.accumulate(best)[whole])
    order = order[non_dominated(fp[order], tp[order], counted.complexity[order])]
    rates = (np.array([fp[order], tp[order]]) / totals[:, None]).clip(1e-6, 1 - 1e-6)
    cells = np.log(rates / (1 - rates)).sum(axis=0).round(9) // _SPACING
    return order[np.append(cells[1:] != cells[:-1], True)[: len(order)]]
