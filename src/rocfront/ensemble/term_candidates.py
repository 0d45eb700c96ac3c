"""The candidate terms of a compact ensemble: rules and linear terms that fit a gradient.

A *feature* is a column or a formula, in coarse bins. Rules come from a few iterations of boosting
on a quadratic approximation of the loss, and linear terms from a fixed set of ranges.
"""

import math
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.ensemble.formulas import Formula, evaluate
from rocfront.roc.rounding import central_threshold
from rocfront.rules.expressions import LinearTerm, Term, WeightedRule, columns_of, is_exact_operand
from rocfront.schema.schema import Schema
from rocfront.trees.binning import (
    Bins,
    Bytes,
    CategoryBins,
    NumberBins,
    commonest,
    count_categories,
)
from rocfront.trees.split_search import HISTOGRAM_SHAPE, best_partition, fill_histograms

MIN_ROWS = 4
"""No rule and no named category has fewer training rows, so none describes a single row."""
RULE_PENALTY, LINEAR_PENALTY = 2.0, 0.5

_BINS = 64
_QUANTILES = np.array([0.003, 0.008, *np.linspace(0.017, 0.983, _BINS - 6), 0.992, 0.997])
_LINEAR_RANGES = ((0.01, 0.99), (0.01, 0.5), (0.5, 0.99), (0.2, 0.8), (0.01, 0.2), (0.8, 0.99))
_MIN_LINEAR_CUTS = 7
# Between these magnitudes, arithmetic on four operands neither overflows nor underflows.
_TINY, _HUGE = 1e-40, 1e40
_ROUNDING_ERROR = 1e-11
_MAX_CONDITIONS = 4
_FEATURES_PER_SPLIT = 32
_LEARNING_RATE = 0.6


class Feature(NamedTuple):
    """One member's bins.

    Attributes
    ----------
    member : int or tuple
    bins : NumberBins or CategoryBins
    median_bin : int
        The bin whose side a missing value takes, if a rule's training rows had none.
    linear_ranges : tuple of (int, int)
        The cuts between which a linear term may run.
    """

    member: Formula
    bins: Bins
    median_bin: int = 1
    linear_ranges: tuple[tuple[int, int], ...] = ()

    @classmethod
    def fit(cls, member: Formula, values: Floats, columns: Schema) -> tuple[Self, Bytes]:
        """Return the feature, and each row's bin."""
        sources = [columns.sources[j] for j in columns_of(member)]
        n_categories = len(sources[0].categories)
        if sources[0].kind == "category" and not sources[0].ordered:
            named = commonest(count_categories(values, n_categories), _BINS - 2, MIN_ROWS)
            sets = CategoryBins.naming(named, n_categories)
            return cls(member, sets), sets.indices(values)
        bins = NumberBins.fit(values, partial(_bin_starts, is_formula=isinstance(member, tuple)))
        indices = bins.indices(values)
        *below_cuts, n_known = np.cumsum(np.bincount(indices, minlength=2)[1:]).tolist()
        median_bin = 1 + sum(rows <= n_known // 2 for rows in below_cuts)
        if n_categories:
            return cls(member, bins.of_ranks(n_categories), median_bin), indices
        ranges = set()
        exports = all(map(is_exact_operand, sources))
        exports &= is_moderate(bins.highest[:-1]) and is_moderate(bins.lowest[1:])
        if exports and bins.n_cuts >= _MIN_LINEAR_CUTS:
            ends = np.searchsorted(below_cuts, np.multiply(_LINEAR_RANGES, n_known))
            ends = np.minimum(ends, bins.n_cuts - 1)
            ranges = {(low, high) for low, high in ends.tolist() if high - low > 2}
        return cls(member, bins, median_bin, tuple(sorted(ranges))), indices

    @property
    def is_ordered(self) -> bool:
        """Whether a split keeps the order of its bins."""
        return isinstance(self.bins, NumberBins) or self.bins.is_ordered

    def linear_term(self, cuts: tuple[int, int], points: int) -> LinearTerm:
        """Return the linear term between two cuts."""
        bins = self.bins
        assert isinstance(bins, NumberBins)
        median_cut = min(self.median_bin, bins.n_cuts) - 1
        low, high, fill = (central_threshold(*bins.gap(cut)) for cut in (*cuts, median_cut))
        return LinearTerm(self.member, low, high, fill, points)

    def linear_shape(self, cuts: tuple[int, int]) -> Floats:
        """Return about what share of its points that linear term gives each bin."""
        assert isinstance(self.bins, NumberBins)
        edges = self.bins.lowest[1:]
        centres = np.concatenate([edges[:1], edges[:-1] / 2 + edges[1:] / 2, edges[-1:]])
        shape = np.zeros(_BINS)
        shape[1 : self.bins.n_bins] = np.interp(centres, edges[list(cuts)], (0, 1))
        shape[0] = shape[self.median_bin]
        return shape


def _bin_starts(ordered: Floats, is_formula: bool) -> Floats:
    starts = np.unique(ordered)
    if len(starts) >= _BINS:
        starts = ordered[(_QUANTILES * len(ordered)).astype(int)]
        # The least value may be so common that it needs a bin to itself.
        if starts[0] == ordered[0]:
            starts = np.append(starts, ordered[ordered > ordered[0]][0])
    if not is_formula:
        return starts
    # Results that differ only by the rounding of their arithmetic get no cut between them.
    sizes = np.abs(ordered)
    sizes = np.maximum(sizes[1:], np.quantile(sizes, 0.75, method="lower"))
    is_apart = np.diff(ordered / 2) > _ROUNDING_ERROR * sizes
    firsts = ordered[np.append(True, is_apart)]
    return firsts[np.searchsorted(firsts, starts, side="right") - 1]


def bin_features(
    matrix: Floats, formulas: list[Formula], columns: Schema
) -> tuple[list[Feature], Bytes]:
    """Return the features of the columns and then the formulas, and their rows' bins."""
    members = [*range(len(columns)), *formulas]
    features = []
    bins = np.empty((len(members), len(matrix)), np.uint8)
    for index, member in enumerate(members):
        feature, bins[index] = Feature.fit(member, evaluate(member, matrix), columns)
        features.append(feature)
    return features, bins


def is_moderate(values: Floats) -> bool:
    """Return whether a database can do arithmetic on values like these without an error."""
    sizes = np.abs(values)
    return not ((sizes > _HUGE) | ((sizes < _TINY) & (sizes > 0))).any()


class Problem(NamedTuple):
    """Rows with soft `targets` between 0 and 1, and the features that terms may use.

    The first features are the columns of `matrix`. `monotonic` has each feature's constraint.
    """

    matrix: Floats
    targets: Floats
    weights: Floats
    features: list[Feature]
    bins: Bytes
    monotonic: Counts


class Candidate(NamedTuple):
    """A rule's features, each with the bins that pass; or a linear term's one, with its cuts."""

    tests: tuple[tuple[int, bytes], ...]
    cuts: tuple[int, int] | None = None


class Proposer:
    """Finds candidates, and knows their values on the rows, their signs and their final form."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        features = problem.features
        self._n_bins = np.array([feature.bins.n_bins for feature in features])
        self._median_bins = np.array([feature.median_bin for feature in features])
        self._is_ordered = np.array([feature.is_ordered for feature in features])
        self._linear = [(k, cuts) for k, one in enumerate(features) for cuts in one.linear_ranges]
        self._shapes = np.array([features[k].linear_shape(cuts) for k, cuts in self._linear])
        self._usage = np.ones(len(features))
        self.sign = cache(self._sign)

    def propose(
        self, gradient: Floats, hessian: Floats, chains: int, rng: np.random.Generator
    ) -> list[Candidate]:
        """Return some linear terms, and the rules within `chains` chains of conditions."""
        found = self._propose_linear(gradient, hessian, chains // 2)
        # A weighted draw without replacement, which favours the features of earlier splits.
        shape = chains, _MAX_CONDITIONS
        keys = rng.exponential(size=(*shape, len(self._usage))) / self._usage
        count = min(_FEATURES_PER_SPLIT, math.ceil(0.7 * len(self._usage)))
        drawn = np.ascontiguousarray(np.sort(np.argpartition(keys, count - 1)[..., :count]))
        features = np.full(shape, -1)
        passes = np.zeros((*shape, _BINS), dtype=bool)
        _grow_rules(
            self._problem.bins, self._n_bins, self._median_bins, self._is_ordered,
            self._problem.monotonic, drawn, rng.random(shape), gradient.copy(), hessian, features,
            passes,
        )  # fmt: skip
        np.add.at(self._usage, features[features >= 0], max(0.5, len(self._usage) / 200))
        for chain, sides in zip(features.tolist(), passes, strict=True):
            tests: list[tuple[int, bytes]] = []
            for feature, side in zip(chain, sides, strict=True):
                if feature >= 0:
                    tests.append((feature, side.tobytes()))
                    found.append(Candidate(tuple(sorted(tests))))
            if len(tests) > 2:
                found.append(Candidate(tuple(sorted(tests[1:]))))
        return found

    def _propose_linear(self, gradient: Floats, hessian: Floats, count: int) -> list[Candidate]:
        """Return the linear terms of the largest gains, at most one on each feature."""
        if not self._linear:
            return []
        owners, inverse = np.unique([k for k, _ in self._linear], return_inverse=True)
        bins = self._problem.bins
        g = np.array([np.bincount(bins[k], gradient, _BINS) for k in owners])[inverse]
        h = np.array([np.bincount(bins[k], hessian, _BINS) for k in owners])[inverse]
        centred = self._shapes - (self._shapes * h).sum(axis=1, keepdims=True) / hessian.sum()
        gains = (centred * g).sum(axis=1) ** 2 / ((centred**2 * h).sum(axis=1) + LINEAR_PENALTY)
        best: dict[int, tuple[int, int]] = {}
        for index in np.argsort(-gains, kind="stable").tolist():
            best.setdefault(*self._linear[index])
        return [Candidate(((k, b""),), cuts) for k, cuts in list(best.items())[:count]]

    def values(self, candidate: Candidate) -> Floats | Booleans:
        """Return the candidate's value on each row, from 0 to 1."""
        problem = self._problem
        if candidate.cuts is not None:
            term = self.term(candidate, 1 << 20)
            return term.of_rows(lambda member: evaluate(member, problem.matrix)) / (1 << 20)
        passes = (np.frombuffer(side, bool).take(problem.bins[k]) for k, side in candidate.tests)
        return np.logical_and.reduce(list(passes))

    def _sign(self, candidate: Candidate) -> int:
        """Return the sign that the monotonic constraints ask of the weight, or 0."""
        for k, side in candidate.tests:
            rise = side[self._n_bins[k] - 1] - side[1] if candidate.cuts is None else 1
            if self._problem.monotonic[k] and rise:
                return int(self._problem.monotonic[k]) * rise
        return 0

    def term(self, candidate: Candidate, points: int) -> Term:
        """Return the candidate as a term with a weight of `points`."""
        features = self._problem.features
        if candidate.cuts is not None:
            return features[candidate.tests[0][0]].linear_term(candidate.cuts, points)
        merged: dict[int, Booleans] = {}
        for k, side in candidate.tests:
            merged[k] = np.frombuffer(side, bool) & merged.get(k, True)
        conditions = []
        for k, passes in merged.items():
            conditions += features[k].bins.conditions(features[k].member, passes, central_threshold)
        return WeightedRule(tuple(conditions), points)


@kernel
def _grow_rules(
    bins: Bytes,
    n_bins: Counts,
    median_bins: Counts,
    is_ordered: Booleans,
    monotonic: Counts,
    drawn: Counts,
    coins: Floats,
    gradient: Floats,
    hessian: Floats,
    features: Counts,
    passes: Booleans,
) -> None:
    """Grow one chain of conditions for each row of `features`. Each of its prefixes is a rule.

    Condition `d` of chain `c` is the best split on the features ``drawn[c, d]``. Its feature goes
    to ``features[c, d]`` and its bins to ``passes[c, d]``. ``coins[c, d]`` draws the side, in
    proportion to the sides' gains. `gradient` is updated, so that later chains find other rules.

    All conditions of a chain on `monotonic` features ask for the same sign of its weight.
    """
    node = np.empty(len(gradient), np.uint32)
    node_gradient, node_hessian = np.empty(len(node)), np.empty(len(node))
    histograms = np.empty((drawn.shape[2], *HISTOGRAM_SHAPE))
    is_upper = np.empty((drawn.shape[2], _BINS), np.bool_)
    sides = np.empty((2, 2))
    for chain in range(len(features)):
        size = len(node)
        for row in range(size):
            node[row] = row
        sign = 0
        for depth in range(_MAX_CONDITIONS):
            for i in range(size):
                node_gradient[i], node_hessian[i] = gradient[node[i]], hessian[node[i]]
            tried = drawn[chain, depth]
            fill_histograms(
                bins, tried, n_bins, node[:size], node_gradient, node_hessian, histograms
            )
            best_gain, best = 1e-9, -1
            for k in range(len(tried)):
                feature = tried[k]
                gain = best_partition(
                    histograms[k, : n_bins[feature]], is_ordered[feature], median_bins[feature],
                    monotonic[feature], RULE_PENALTY, MIN_ROWS, is_upper[k],
                )  # fmt: skip
                if gain > best_gain:
                    best_gain, best = gain, k
            if best < 0:
                break

            feature = features[chain, depth] = tried[best]
            column, upper = bins[feature], is_upper[best]
            sides.fill(0.0)
            for i in range(size):
                sides[int(upper[column[node[i]]]), 0] += node_gradient[i]
                sides[int(upper[column[node[i]]]), 1] += node_hessian[i]
            low = sides[0, 0] / (sides[0, 1] + RULE_PENALTY)
            high = sides[1, 0] / (sides[1, 1] + RULE_PENALTY)
            low_odds, high_odds = low * sides[0, 0], high * sides[1, 0]
            if depth == 0:
                low_odds, high_odds = sides[0, 1], sides[1, 1]
            side = coins[chain, depth] * (low_odds + high_odds) < high_odds
            if monotonic[feature]:
                if sign:
                    side = sign == monotonic[feature]
                sign = monotonic[feature] if side else -monotonic[feature]
            for bin_ in range(_BINS):
                passes[chain, depth, bin_] = upper[bin_] == side

            kept = 0
            for i in range(size):
                row = node[i]
                goes_up = upper[column[row]]
                gradient[row] -= _LEARNING_RATE * hessian[row] * (high if goes_up else low)
                node[kept] = row
                kept += goes_up == side
            size = kept
