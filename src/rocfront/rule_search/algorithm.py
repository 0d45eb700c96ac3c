"""The rule search from end to end: binning, beam searches, the sweep, and the choice of a front."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core import cross_fitting
from rocfront.core.cross_fitting import Fold, Rules
from rocfront.core.duplicates import TrainingSet
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Sample
from rocfront.roc.curves import non_dominated
from rocfront.rule_search.beam_search import beam_search
from rocfront.rule_search.binning import BINS, BinIndices, Domain, bin_columns
from rocfront.rule_search.decoding import LazyRules, decode
from rocfront.rule_search.merit import Variants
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
_FOLDS = 5
_FEW_ROWS = 100
"""A smaller table gets one narrow search, on its soft labels. Its folds are too small to
have a say in the default rule."""
# Listing a category, or "or missing", costs this share of a row of each class, and this share of
# the sampling error of TPR - FPR.
_ITEM_ROWS, _ITEM_ERROR = 0.3, 0.005
_LENGTH_OPTIMISM = 0.65
"""The share of the folds' optimism that counts against a length, since the final search is
regularised. False positives count in full where a budget depends on them."""
_SPACING, _FOLD_SPACING = 0.02, 0.1
"""A front keeps one rule per interval of this width in `cross_fitting.places`."""
_STRICT_SPACING = 0.15
"""The same for the strictest rules, in the logarithm of their true positives."""


class RuleFront(NamedTuple):
    """Rules with their counts: never, always, the default, and the others.

    `balanced` is the position of the default rule, which aims at the best balanced accuracy.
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
        self._as_new = binned.with_unseen(domain.marginal or {})
        y, weights = training.y, training.effective_weights
        self._by_class = weights * np.array([~y, y])
        # Fixed-point weights, in a power of two so that whole rows count exactly.
        self._unit = 2.0 ** (math.frexp(training.sizes.max())[1] - 30)
        self._counting = np.ceil(weights / self._unit).astype(np.int64) << np.where(y, 32, 0)
        self.totals = self._unpack(self._counting.sum())
        self.perfect, is_small, found = None, _is_small(training), []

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

    def sweep(self) -> tuple[Sweep, Variants]:
        """Return the formulas with all their variants, and the counts of each."""
        return self._sweep(self._problem, self._counting, *self._found)

    def fold(self, rows: Booleans) -> Fold:
        """Search `rows` alone, and count the rules on the others.

        A narrow search of the labels overfits about as much as the wide, regularised one does.
        Unless the table is small, its formulas join those of the final search.
        """
        problem = self._pose(self.binned.indices[rows], *self._by_class[:, rows])
        found = beam_search(problem, self._allowed, self._length, 1)
        if not _is_small(self._training):
            self._found = [np.concatenate(part) for part in zip(self._found, found, strict=True)]
        sweep, variants = self._sweep(problem, self._counting[rows], *found)
        kept = _front(variants, _FOLD_SPACING)
        lengths, counting = variants.lengths[kept], self._counting[~rows]
        by_column = np.ascontiguousarray(self._as_new[~rows].T)
        packed = count_rows(by_column, counting[None], sweep.formulas(kept), lengths)[0]
        return Fold(
            Rules(variants.hard[:, kept], lengths, variants.totals),
            Rules(self._unpack(packed), lengths, self._unpack(counting.sum())),
        )

    def _sweep(
        self, problem: SplitProblem, counting: Counts, formulas: Counts, lengths: Counts
    ) -> tuple[Sweep, Variants]:
        totals = self._unpack(counting.sum())
        # Synthetic rows have soft labels only.
        counting = np.pad(counting, (0, len(problem.weights) - len(counting)))
        sweep = Sweep(problem, self._allowed, counting, formulas, lengths)
        hard = self._unpack(sweep.weights[0])
        soft = np.array(unpack(sweep.weights[1])) * (totals[:, None] / TOTAL_WEIGHT)
        return sweep, Variants(hard, soft, sweep.lengths, sweep.items, totals)

    def _unpack(self, packed: Counts) -> Floats:
        return np.array(unpack(packed), dtype=np.float64) * self._unit

    def _pose(self, indices: BinIndices, negative: Floats, positive: Floats) -> SplitProblem:
        negatives, positives = self.totals.tolist()
        # A slope at which a few rows outweigh a whole class finds nothing new.
        slopes = _SLOPES[
            (max(negatives / 4, 1) >= _SLOPES) & (max(positives / 4, 1) >= 1 / _SLOPES)
        ]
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
    binned, totals = search.binned, search.totals
    rules, shares = [Rule.constant(False), Rule.constant(True)], np.array([[0, 1], [0, 1]])
    folds, default = None, None
    if search.perfect is None:
        partitions = cross_fitting.training_folds(training, _FOLDS, rng)
        folds = [search.fold(rows) for rows in partitions]
        sweep, variants = search.sweep()
        kept, longest = _select(variants, folds)
        default = variants.best_balanced(_is_small(training) | (variants.lengths <= longest))
        if default is not None:
            kept = np.append(default, kept[kept != default])
    else:
        rules, shares = [*rules, search.perfect], np.column_stack([shares, [0, 1]])
        sweep, variants = search.sweep()
        kept = _strict_variants(variants, variants.hard[1] < totals[1])

    chosen, formulas = variants.take(kept), sweep.formulas(kept)
    optimism = cross_fitting.optimism(Rules(chosen.hard, chosen.lengths, totals), folds or [])
    known = shares * totals[:, None]
    expected = np.hstack([known, chosen.hard + optimism])
    merit = np.append(known[1], chosen.merit(optimism[1]))
    # The search saw out-of-fold rates of categories, and the rules use those of all rows.
    by_column = np.ascontiguousarray(binned.in_sample(training.matrix).T)
    in_sample = np.hstack([known, search.count(by_column, formulas, chosen.lengths)])
    counts: NDArray[Any] = in_sample.astype(np.int64)
    sample, amounts = training.sample, None
    if not training.is_plain:
        gains = [] if sample.gains is None else [sample.gains]
        weightings = np.array([*(sample.row_weights * [~sample.y, sample.y]), *gains])
        whole = shares[[0, 1, 1][: len(weightings)]] * weightings.sum(axis=1, keepdims=True)
        sums = np.hstack([whole, _sum_weights(by_column, weightings, formulas, chosen.lengths)])
        counts, amounts = sums[:2], sums[2] if gains else None
    lengths = np.append(np.zeros(len(rules), dtype=np.int64), chosen.lengths)
    counted = Rules(in_sample, lengths, totals)
    without_rows = binned._replace(indices=binned.indices[:0].copy())
    return RuleFront(
        LazyRules(without_rows, rules, formulas, chosen.lengths),
        cross_fitting.rule_candidates(training, counts, amounts, counted, expected, merit, folds),
        2 if search.perfect or default is not None else 0,
    )


def _select(variants: Variants, folds: list[Fold]) -> tuple[Counts, int]:
    """Return the variants that are best on new rows, and the default rule's justified length."""
    shortlist = _front(variants, _SPACING)
    listed, totals = variants.take(shortlist), variants.totals
    optimism = cross_fitting.optimism(Rules(listed.hard, listed.lengths, totals), folds)
    fp, merit = listed.hard[0] + optimism[0], listed.merit(optimism[1])
    tp = listed.hard[1] + _LENGTH_OPTIMISM * optimism[1]
    longest = cross_fitting.justified_length(fp, tp, listed.lengths, totals)
    allowed = np.flatnonzero(listed.lengths <= longest)
    front = allowed[non_dominated(fp[allowed], merit[allowed], listed.lengths[allowed])]
    stricter = _strict_variants(variants, variants.lengths <= longest)
    fp = listed.hard[0] + _LENGTH_OPTIMISM * optimism[0]
    youden = cross_fitting.best_youden
    balanced = cross_fitting.justified_length(fp, tp, listed.lengths, totals, youden)
    return np.union1d(shortlist[front], stricter), balanced


def _strict_variants(variants: Variants, allowed: Booleans) -> Counts:
    """Return the shortest `allowed` variants that flag positives only, from very few to many.

    The front has only the last of them. The others serve a small budget of alerts, and calibration
    rows that have more negatives there.
    """
    fp, tp = variants.hard
    pure = np.flatnonzero(allowed & (fp == 0) & (tp > 0))
    pure = pure[np.lexsort((-variants.merit()[pure], variants.lengths[pure]))]
    return pure[np.unique(np.log(tp[pure]) // _STRICT_SPACING, return_index=True)[1]]


def _front(variants: Variants, spacing: float) -> Counts:
    """Return the variants that none of at most their length dominates, thinned."""
    fp, merit, totals = variants.hard[0], variants.merit(), variants.totals
    is_constant = ~variants.hard.any(axis=0) | (variants.hard == totals[:, None]).all(axis=0)
    # Most are beaten by one of their length with a whole false positive less, which spares sorting.
    whole = fp.astype(np.intp)
    best = np.full((variants.lengths.max(initial=0) + 1, whole.max(initial=0) + 2), -np.inf)
    np.maximum.at(best, (variants.lengths, whole + 1), merit)
    best = np.maximum.accumulate(best, axis=1)
    hopeful = np.flatnonzero(~is_constant & (merit > best[variants.lengths, whole]))
    fronts = cross_fitting.fronts_by_length(fp[hopeful], merit[hopeful], variants.lengths[hopeful])
    kept = [np.zeros(0, dtype=np.int64)]
    for front in fronts.values():
        cells = cross_fitting.places(variants.hard[:, hopeful[front]], totals).round(9) // spacing
        kept.append(hopeful[front[np.append(True, cells[1:] != cells[:-1])]])
    return np.unique(np.concatenate(kept))


def _is_small(training: TrainingSet) -> bool:
    return bool(training.weights.sum() < _FEW_ROWS)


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
    """Return the `balanced` rule of `search_rules` on numeric columns, faster on a small table."""
    training, domain = TrainingSet.of(matrix, Sample(y)), Domain.numeric(matrix.shape[1])
    if not _is_small(training):
        front = search_rules(training, domain, max_conditions, rng)
        return front.rules[front.balanced]
    search = _Search(training, domain, max_conditions, rng)
    if search.perfect:
        return search.perfect
    sweep, variants = search.sweep()
    if (best := variants.best_balanced()) is None:
        return Rule.constant(False)
    return decode(sweep.formulas(np.array([best]))[0], sweep.lengths[best], search.binned)
