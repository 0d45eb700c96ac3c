"""The rule search from end to end.

For one ratio of error costs, the best rule maximises ``TPR - slope * FPR``. `search_rules`
maximises this for many slopes at once.

1. **Binning** (`columns`). Each column gets at most 254 bins of values, and one for missing values.
2. **Beam search** on the labels (`beam_search`). Rules, as `formulas`, grow by one or two
   conditions, and coordinate ascent improves them. Each move offers the result of `best_tests` to
   every slope.
3. **Separation.** If a rule makes no error, and that cannot be chance, steps 4 and 6 are skipped.
4. **Soft labels** (`soft_labels`). Unless the table is large, bagged randomised trees give
   out-of-bag soft labels, and the beam search runs on those too. Reported counts use the real
   labels.
5. **Threshold sweep** (`variants`). Each condition runs through all its thresholds or subsets.
6. **Cross-fitting.** A narrow search without each fold measures the optimism of rules by length. It
   gives each variant's counts on new rows, and the length that is justified. The non-dominated
   variants become the operating points.
"""

import math
from dataclasses import dataclass, field, replace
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
from rocfront.roc.rounding import roundest_threshold
from rocfront.rule_search.beam_search import beam_search
from rocfront.rule_search.best_tests import TOTAL_WEIGHT, SplitProblem, pack, unpack
from rocfront.rule_search.columns import BinnedTable, Domain, SearchedColumn
from rocfront.rule_search.formulas import ITEMS, KIND, decode
from rocfront.rule_search.model import evaluate_rules
from rocfront.rule_search.soft_labels import soft_label
from rocfront.rule_search.variants import Sweep, Variants, count_rows
from rocfront.rules.expressions import Condition
from rocfront.rules.rule import Rule
from rocfront.trees.binning import Bytes

_MAX_CONDITIONS = 32
_SLOPES = 2.0 ** np.array([-7, -5, -3, -2, -1, *range(13)])
_BEAM_WIDTH, _SOFT_BEAM_WIDTH = 3, 2
_FOLDS = 5
# A smaller table gets one narrow search, on its soft labels. Its folds are too small to limit the
# length of the default rule.
_FEW_ROWS = 100
# Listing a category, or "or missing", costs this share of a row of each class, and this share of
# the sampling error of TPR - FPR.
_ITEM_ROWS, _ITEM_ERROR = 0.3, 0.005
# The share of the folds' optimism that counts against a length, since the final search is
# regularised. False positives count in full where a budget depends on them.
_LENGTH_OPTIMISM = 0.65
# The spacing of the final front, and of a fold's.
_SPACING, _FOLD_SPACING = 0.02, 0.1
# A separating rule describes the labels this many times more briefly than a list of the positives.
_COMPRESSION = 2.0
# The share of the rows that a threshold at the nearest edge of a bin can get wrong.
_ERRORS_PER_THRESHOLD = 0.01
# The thresholds of so many rules of each length are moved to exact values, in so many rounds.
_ADJUSTED_RULES, _ADJUSTING_ROUNDS = 4, 3


@dataclass
class LazyRules:
    """Some `rules`, then `formulas`. Most are never used, so each is decoded on demand."""

    columns: list[SearchedColumn]
    rules: list[Rule]
    formulas: Counts
    lengths: Counts
    decoded: dict[int, Rule] = field(default_factory=dict)

    def __getitem__(self, position: int) -> Rule:
        index = position - len(self.rules)
        if index < 0:
            return self.rules[position]
        if index not in self.decoded:
            rule = decode(self.formulas[index], self.lengths[index], self.columns)
            self.decoded[index] = rule.simplified()
        return self.decoded[index]


class RuleFront(NamedTuple):
    """Rules with their counts: never, always, the default, and the others.

    `balanced` is the position of the default rule, which aims at the best balanced accuracy.
    """

    rules: LazyRules
    candidates: Candidates
    balanced: int


def search_rules(
    training: TrainingSet, domains: list[Domain], max_conditions: int, rng: np.random.Generator
) -> RuleFront:
    """Return a front of rules, which name columns by position and categories by code."""
    search = _Search(training, domains, max_conditions, rng)
    rules = [Rule.constant(False), Rule.constant(True)]
    folds = None
    if search.perfect is None:
        partitions = cross_fitting.training_folds(training, _FOLDS, rng)
        folds = [search.fold(rows) for rows in partitions]
        sweep, variants = search.sweep()
        kept, longest = _select(variants, folds)
        default = variants.best_balanced(_is_small(training) | (variants.lengths <= longest))
        if default is not None:
            kept = np.append(default, kept[kept != default])
        balanced = 0 if default is None else 2
    else:
        rules.append(search.perfect)
        sweep, variants = search.sweep()
        kept = variants.strictest(variants.hard[1] < search.totals[1])
        balanced = 2
    found = LazyRules(search.binned.columns, rules, sweep.formulas(kept), variants.lengths[kept])
    candidates = _candidates(training, search, found, variants.take(kept), folds)
    return RuleFront(found, candidates, balanced)


def search_balanced_rule(
    matrix: Floats, y: Booleans, max_conditions: int, rng: np.random.Generator
) -> Rule:
    """Return a rule that decides as the `balanced` one of `search_rules`, on numeric columns.

    On a small table that rule depends neither on the folds nor on the front, so they are skipped.
    """
    training = TrainingSet.of(matrix, Sample(y))
    domains = [Domain()] * matrix.shape[1]
    if not _is_small(training):
        front = search_rules(training, domains, max_conditions, rng)
        return front.rules[front.balanced]
    search = _Search(training, domains, max_conditions, rng)
    if search.perfect:
        return search.perfect
    sweep, variants = search.sweep()
    best = variants.best_balanced()
    if best is None:
        return Rule.constant(False)
    return decode(sweep.formulas(np.array([best]))[0], sweep.lengths[best], search.binned.columns)


class _Search:
    """The formulas that the searches find, and a rule that separates the classes if one does.

    Its counts, and the classes' `totals`, are in effective rows.
    """

    def __init__(
        self,
        training: TrainingSet,
        domains: list[Domain],
        max_conditions: int,
        rng: np.random.Generator,
    ) -> None:
        self.binned = binned = BinnedTable.fit(training, domains)
        self._allowed = binned.allowed
        self._as_new = binned.as_new_rows(domains)
        self._length = min(max_conditions, _MAX_CONDITIONS)
        self._is_small = _is_small(training)
        y, weights = training.y, training.effective_weights
        self._by_class = weights * np.array([~y, y])
        # Fixed-point weights, in a power of two so that whole rows count exactly.
        self._unit = 2.0 ** (math.frexp(training.sizes.max())[1] - 30)
        self._counting = np.ceil(weights / self._unit).astype(np.int64) << np.where(y, 32, 0)
        self.totals = self._unpack(self._counting.sum())
        self.perfect: Rule | None = None
        self._found: list[tuple[Counts, Counts]] = []

        soft = soft_label(binned, training, rng) if self._is_small else None
        if soft is None:
            self._search(self._pose(binned.indices, *self._by_class), _BEAM_WIDTH)
            formulas, lengths = self._found[0]
            fp, tp = self.count(binned.indices, formulas, lengths)
            errors = fp + self.totals[1] - tp
            self.perfect = _perfect_rule(formulas, lengths, errors, binned, training)
            soft = None if self.perfect else soft_label(binned, training, rng)
        if soft is not None:
            self._search(self._pose(*soft), 1 if self._is_small else _SOFT_BEAM_WIDTH)

    def count(self, by_column: Bytes, formulas: Counts, lengths: Counts) -> Floats:
        """Return the formulas' false and true positives."""
        return self._unpack(count_rows(by_column, self._counting[None], formulas, lengths)[0])

    def sweep(self) -> tuple[Sweep, Variants]:
        """Return the formulas with all their variants, and the counts of each."""
        formulas, lengths = map(np.concatenate, zip(*self._found, strict=True))
        return self._sweep(self._problem, self._counting, formulas, lengths)

    def fold(self, rows: Booleans) -> Fold:
        """Search `rows` alone, and count the rules on the others.

        A narrow search of the labels overfits about as much as the wide, regularised one does.
        Unless the table is small, its formulas join those of the final search.
        """
        problem = self._pose(self.binned.indices.compress(rows, axis=1), *self._by_class[:, rows])
        found = beam_search(problem, self._allowed, self._length, 1)
        if not self._is_small:
            self._found.append(found)
        sweep, variants = self._sweep(problem, self._counting[rows], *found)
        kept = variants.front(_FOLD_SPACING)
        lengths = variants.lengths[kept]
        counting = self._counting[~rows]
        by_column = self._as_new.compress(~rows, axis=1)
        packed = count_rows(by_column, counting[None], sweep.formulas(kept), lengths)[0]
        return Fold(
            Rules(variants.hard[:, kept], lengths, variants.totals),
            Rules(self._unpack(packed), lengths, self._unpack(counting.sum())),
        )

    def _search(self, problem: SplitProblem, width: int) -> None:
        """Add the formulas of a beam search. The last problem gives the sweep its soft counts."""
        self._problem = problem
        self._found.append(beam_search(problem, self._allowed, self._length, width))

    def _sweep(
        self, problem: SplitProblem, counting: Counts, formulas: Counts, lengths: Counts
    ) -> tuple[Sweep, Variants]:
        totals = self._unpack(counting.sum())
        # Synthetic rows have soft labels only.
        counting = np.append(counting, np.zeros(len(problem.weights) - len(counting), np.int64))
        sweep = Sweep(problem, self._allowed, counting, formulas, lengths)
        hard = self._unpack(sweep.weights[0])
        soft = np.array(unpack(sweep.weights[1])) * (totals[:, None] / TOTAL_WEIGHT)
        return sweep, Variants(hard, soft, sweep.lengths, sweep.items, totals)

    def _unpack(self, packed: Counts) -> Floats:
        return np.array(unpack(packed), dtype=np.float64) * self._unit

    def _pose(self, by_column: Bytes, negative: Floats, positive: Floats) -> SplitProblem:
        negatives, positives = self.totals.tolist()
        # A slope at which a few rows outweigh a whole class finds nothing new.
        steepest, shallowest = max(negatives / 4, 1), 1 / max(positives / 4, 1)
        slopes = _SLOPES[(shallowest <= _SLOPES) & (steepest >= _SLOPES)]
        penalties = _ITEM_ROWS * (1 / positives + slopes / negatives)
        penalties += _ITEM_ERROR * (1 / negatives + 1 / positives) ** 0.5
        weights, n_bins = pack(negative, positive), self.binned.n_bins
        return SplitProblem.of(by_column, n_bins, weights, slopes, TOTAL_WEIGHT * penalties)


def _is_small(training: TrainingSet) -> bool:
    return bool(training.weights.sum() < _FEW_ROWS)


def _select(variants: Variants, folds: list[Fold]) -> tuple[Counts, int]:
    """Return the variants that are best on new rows, and the default rule's justified length."""
    shortlist = variants.front(_SPACING)
    listed = variants.take(shortlist)
    lengths, totals = listed.lengths, listed.totals
    optimism = cross_fitting.optimism(Rules(listed.hard, lengths, totals), folds)
    fp = listed.hard[0] + optimism[0]
    lenient_fp, lenient_tp = listed.hard + _LENGTH_OPTIMISM * optimism
    longest = cross_fitting.justified_length(fp, lenient_tp, lengths, totals)
    allowed = np.flatnonzero(lengths <= longest)
    merit = listed.merit(optimism[1])
    front = allowed[non_dominated(fp[allowed], merit[allowed], lengths[allowed])]
    kept = np.union1d(shortlist[front], variants.strictest(variants.lengths <= longest))
    youden = cross_fitting.best_youden
    return kept, cross_fitting.justified_length(lenient_fp, lenient_tp, lengths, totals, youden)


def _candidates(
    training: TrainingSet,
    search: _Search,
    found: LazyRules,
    chosen: Variants,
    folds: list[Fold] | None,
) -> Candidates:
    """Return the operating points of the rules, whose formulas have the counts `chosen`."""
    # The share of each class that a rule flags if it never fires, always does, or is perfect.
    shares = np.array([[0, 1, 0], [0, 1, 1]])[:, : len(found.rules)]
    known = shares * search.totals[:, None]
    optimism = cross_fitting.optimism(
        Rules(chosen.hard, chosen.lengths, chosen.totals), folds or []
    )
    expected = np.hstack([known, chosen.hard + optimism])
    merit = np.append(known[1], chosen.merit(optimism[1]))

    # The search saw held-out target encodings, and the rules use those of all rows.
    by_column = search.binned.in_sample(training.matrix)
    in_sample = np.hstack([known, search.count(by_column, found.formulas, found.lengths)])
    lengths = np.append(np.zeros(len(found.rules), dtype=np.int64), found.lengths)
    rules = Rules(in_sample, lengths, search.totals)

    def flagged(weights: Floats, label: int) -> Floats:
        """Return the weight that each rule flags, of which 62 bits hold the sums exactly."""
        exponent = math.frexp(weights.sum())[1] - 62
        whole = np.ldexp(weights, -exponent).astype(np.int64)
        sums = count_rows(by_column, whole[None], found.formulas, found.lengths)[0]
        return np.append(shares[label] * weights.sum(), np.ldexp(sums, exponent))

    sample = training.sample
    counts: NDArray[Any] = in_sample.astype(np.int64)
    if not training.is_plain:
        counts = np.array([flagged(sample.row_weights * (sample.y == c), c) for c in (0, 1)])
    amounts = None if sample.gains is None else flagged(sample.gains, 1)
    return cross_fitting.rule_candidates(training, counts, amounts, rules, expected, merit, folds)


def _perfect_rule(
    formulas: Counts, lengths: Counts, errors: Floats, binned: BinnedTable, training: TrainingSet
) -> Rule | None:
    """Return the shortest rule that separates the classes, if that cannot be chance.

    It must describe the labels several times more briefly than a list of the positives does.
    That list, and the formulas' `errors`, count effective rows.
    """
    matrix, y = training.matrix, training.y
    negatives, positives = training.sizes
    rows = negatives + positives
    listing = math.lgamma(rows + 1) - math.lgamma(positives + 1) - math.lgamma(negatives + 1)
    n_bins = binned.n_bins
    items = formulas[..., ITEMS].sum(axis=1)
    description = lengths * math.log(2 * n_bins.sum()) + items * math.log(n_bins.max()) / 2
    hopeful = _COMPRESSION * description <= listing
    hopeful &= errors <= _ERRORS_PER_THRESHOLD * rows * lengths
    # A rule on a target encoding fits its training rows by construction.
    hopeful &= formulas[..., KIND].max(axis=1) < matrix.shape[1]
    for length in np.unique(lengths[hopeful]):
        candidates = np.flatnonzero(hopeful & (lengths == length))
        for index in candidates[np.argsort(errors[candidates], kind="stable")[:_ADJUSTED_RULES]]:
            rule = decode(formulas[index], length, binned.columns).simplified()
            before = errors[index] * len(y) / rows
            for _ in range(_ADJUSTING_ROUNDS):
                rule = _adjusted(rule, matrix, y, binned.columns)
                left = np.count_nonzero(evaluate_rules([rule], matrix)[:, 0] != y)
                if not left:
                    return rule
                if 4 * left > before:
                    break
                before = left
    return None


def _adjusted(rule: Rule, matrix: Floats, y: Booleans, columns: list[SearchedColumn]) -> Rule:
    """Move each threshold in turn from the edge of a bin to where it errs least."""
    for condition in dict.fromkeys(rule.conditions):
        if condition.threshold is None or not math.isfinite(condition.threshold):
            continue
        extremes = [_with_threshold(rule, condition, value) for value in (-math.inf, math.inf)]
        if_above, if_below = evaluate_rules(extremes, matrix).T
        decided = if_above != if_below
        values, index = np.unique(matrix[decided, condition.column], return_inverse=True)
        if len(values) > 1:
            gains = np.bincount(index, np.where(if_below == y, 1, -1)[decided]).cumsum()
            cut = int(gains[:-1].argmax())
            low, high = values[cut : cut + 2].tolist()
            threshold = roundest_threshold(low, high, columns[condition.column].unit_seconds)
            rule = _with_threshold(rule, condition, threshold)
    return rule


def _with_threshold(rule: Rule, old: Condition, threshold: float) -> Rule:
    new = replace(old, threshold=threshold)
    return rule.with_conditions(lambda condition: new if condition == old else condition)
