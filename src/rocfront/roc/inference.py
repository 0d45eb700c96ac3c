"""Confidence intervals and paired tests for the measures of ROC curves.

Each estimate carries *deviations* whose squares add up to its variance: DeLong's placement values,
or bootstrap replicates, centred and scaled. Estimates from one `Inference` share their rows and
resamples, so the deviations of a difference are the differences of the deviations.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse, special

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.intervals import CONFIDENCE, effective_size, kish_size, mixture_interval
from rocfront.seeds import RandomState, generator

_MAX_UNITS = 1000
_MAX_POINTS = 512
_REPLICATES = 2000
# A standard error or a difference below this is rounding error.
_ZERO = 1e-12

_Measure = Callable[[Floats, Floats, float], Floats]


class RankedRows(NamedTuple):
    """The ROC curve of a score, and each row's place on it.

    The curve joins its points by straight lines, so tied scores are ordered at random.

    Attributes
    ----------
    fpr, tpr : ndarray of shape (n_segments + 1,)
        The curve, from (0, 0) to (1, 1).
    segment : ndarray of shape (n_rows,)
        The segment that each row contributes to. Consecutive scores of one class share a segment.
    """

    fpr: Floats
    tpr: Floats
    segment: Counts

    @classmethod
    def of(cls, scores: Floats, y: Booleans, weights: Floats | None = None) -> Self:
        """Rank rows of both classes by `scores`, which hold no NaN."""
        distinct, level = np.unique(-scores, return_inverse=True)
        negative, positive = (np.bincount(level[rows], None, len(distinct)) > 0 for rows in (~y, y))
        starts = (negative & positive)[1:] | (np.diff(negative) | np.diff(positive))
        segment = np.append(0, np.cumsum(starts))[level]
        fp, tp = (
            np.cumsum(np.bincount(segment + 1, rows if weights is None else rows * weights))
            for rows in (~y, y)
        )
        return cls(fp / fp[-1], tp / tp[-1], segment)

    def placements(self, y: Booleans) -> Floats:
        """Return the share of the other class that each row is ranked correctly against."""
        fpr, tpr = ((rate[1:] + rate[:-1])[self.segment] / 2 for rate in (self.fpr, self.tpr))
        return np.where(y, 1 - fpr, tpr)


def tpr_at(fpr: Floats, tpr: Floats, limit: float) -> Floats:
    """Return the highest TPR of the curve at the false positive rate `limit`.

    The rates lie along the last axis, so this and `mean_tpr` also serve a stack of replicates.
    """
    # Sums of weights may miss a limit that they equal by a rounding error.
    inside = np.count_nonzero(fpr <= limit * (1 + 1e-12), axis=-1, keepdims=True)
    ends = np.concatenate([inside - 1, np.minimum(inside, fpr.shape[-1] - 1)], axis=-1)
    (x0, x1), (y0, y1) = (np.take_along_axis(rate, ends, axis=-1).T for rate in (fpr, tpr))
    return y0 + (y1 - y0) * np.clip((limit - x0) / np.where(x1 > x0, x1 - x0, 1), 0, 1)


def mean_tpr(fpr: Floats, tpr: Floats, limit: float = 1.0) -> Floats:
    """Return the area below the curve up to the false positive rate `limit`, over `limit`."""
    if limit < 1:
        fpr, tpr = np.minimum(fpr, limit), np.minimum(tpr, tpr_at(fpr, tpr, limit)[..., None])
    return np.clip(np.trapezoid(tpr, fpr, axis=-1) / limit, 0, 1)


def expected_cost(probability_cost: Any, fpr: Any, tpr: Any) -> Floats:
    """Return the expected cost of ROC points, over that of misclassifying every row."""
    return probability_cost * (1 - tpr) + (1 - probability_cost) * fpr


class Bootstrap:
    """The cluster bootstrap of some rows. All scores share it, so their replicates are paired.

    The *unit* that is resampled is a group or, without groups, a row. A row keeps its weight. Each
    replicate draws one unit fewer than there are, which makes the variance of a mean unbiased (Rao
    and Wu 1988). Classes are resampled apart unless some group holds both.

    Two reductions keep the cost of a replicate independent of the number of rows: many units are
    merged at random into `_MAX_UNITS` larger ones, which are still independent, and a long curve is
    thinned.
    """

    def __init__(
        self, y: Booleans, weights: Floats, units: Counts, replicates: int, rng: np.random.Generator
    ) -> None:
        """Draw the resamples. `units` numbers each row's unit from 0, without gaps."""
        negative, positive = (np.bincount(units, rows) > 0 for rows in (~y, y))
        strata = [negative | positive] if (negative & positive).any() else [negative, positive]
        merged = np.empty(len(negative), dtype=np.int64)
        draws: list[Any] = []
        for stratum in strata:
            count = int(stratum.sum())
            size = min(count, _MAX_UNITS)
            merged[stratum] = rng.permutation(count) % size + sum(map(len, draws))
            drawn = rng.integers(size, size=(max(size - 1, 1), replicates))
            cells = (drawn * replicates + np.arange(replicates)).ravel()
            times = np.bincount(cells, minlength=size * replicates).reshape(size, replicates)
            draws.append(times * (size / len(drawn)))
        self._y = y
        self._weights = weights
        self._units = merged[units]
        self._draws = np.concatenate(draws)

    def weights(self) -> Iterator[Floats]:
        """Yield the rows' weights in each replicate, which are 0 where a row was not drawn."""
        for draws in self._draws.T:
            yield self._weights * draws[self._units]

    def curves(self, ranking: RankedRows) -> tuple[Floats, Floats]:
        """Return the FPR and the TPR along the curve, for each replicate that has both classes."""
        kept = _kept_points(ranking)
        point = np.searchsorted(kept, np.arange(1, len(ranking.fpr)))[ranking.segment]
        shape = len(kept), len(self._draws)
        fp, tp = (
            np.cumsum(
                sparse.csr_array((self._weights[rows], (point[rows], self._units[rows])), shape)
                @ self._draws,
                axis=0,
            ).T
            for rows in (~self._y, self._y)
        )
        both = (fp[:, -1] > 0) & (tp[:, -1] > 0)
        return fp[both] / fp[both, -1:], tp[both] / tp[both, -1:]


def _kept_points(ranking: RankedRows) -> Counts:
    """Return the positions of points that trace the curve closely, on a logarithmic axis too."""
    fpr, tpr, _ = ranking
    if len(fpr) <= _MAX_POINTS:
        return np.arange(len(fpr))
    even = np.linspace(0, 1, _MAX_POINTS // 8)
    low = np.geomspace(fpr[fpr > 0][0], 1, _MAX_POINTS // 4)
    after = np.append(np.searchsorted(fpr, np.append(even, low)), np.searchsorted(tpr, even))
    # Both ends of a segment are kept, since it may be a long run of ties.
    return np.unique(np.concatenate([after, np.maximum(after - 1, 0), [len(fpr) - 1]]))


class CurveEstimate(NamedTuple):
    """A measure and its interval. `deviations` is None if the rows do not support a test."""

    value: float
    low: float
    high: float
    deviations: Floats | None = None


class Difference(NamedTuple):
    """One measure less another, with its interval and two-sided p-value."""

    value: float
    low: float
    high: float
    p_value: float


class Inference:
    """The sampling design of some labelled rows, whose weights are all above 0.

    Attributes
    ----------
    delong : bool
        Whether the rows are independent and of equal weight, so that the AUC needs no bootstrap.
    units : tuple of int
        The numbers of groups, or else rows, that hold negatives and that hold positives.
    """

    def __init__(
        self, sample: Sample, confidence: float = CONFIDENCE, random_state: RandomState = 0
    ) -> None:
        self.y = y = sample.y
        self.weights = sample.row_weights / sample.row_weights.max()
        self._rng = generator(random_state)
        self._unit = np.arange(len(y))
        self._clustered = sample.clustered
        if sample.groups is not None and sample.clustered:
            self._unit = np.unique(sample.groups, return_inverse=True)[1]
        self.delong = not sample.clustered and bool((self.weights == 1).all())
        totals: list[Any] = [np.bincount(self._unit, self.weights * rows) for rows in (~y, y)]
        self.units = tuple(int(np.count_nonzero(total)) for total in totals)
        self._negative_rows = kish_size(self.weights[~y])
        self._size = min(map(kish_size, totals))
        self._tail = (1 - confidence) / 2
        self._freedom = max(self._size - 1, 1)

    @property
    def auc_method(self) -> str:
        """The name of the method behind the interval and the test of an AUC."""
        if self.delong:
            return "DeLong"
        return "cluster bootstrap" if self._clustered else "bootstrap"

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """The resamples, drawn on first use."""
        return Bootstrap(self.y, self.weights, self._unit, _REPLICATES, self._rng)

    def resolves(self, fpr: float) -> bool:
        """Return whether at least one negative row is expected within the budget `fpr`."""
        return fpr * self._negative_rows >= 1 - 1e-9

    def effective_negatives(self, event: Booleans) -> float:
        """Return how many independent negatives would estimate the rate of `event` as precisely."""
        rows = ~self.y
        if self.units[0] == np.count_nonzero(rows):
            return self._negative_rows
        return effective_size(event[rows], self.weights[rows], self._unit[rows])

    def bootstrap_estimate(self, value: float, replicates: Floats) -> CurveEstimate:
        """Return Wilson's interval on the sample size that has the replicates' variance."""
        if min(self.units) < 2:
            return CurveEstimate(value, math.nan, math.nan)
        deviations = (replicates - replicates.mean()) / math.sqrt(max(len(replicates) - 1, 1))
        margin = self._quantile(delong=False) * _norm(deviations)
        return CurveEstimate(value, *self._wilson(value, margin), deviations)

    def delong_estimate(self, value: float, placements: Floats) -> CurveEstimate:
        """Return DeLong's interval of an AUC, or Wilson's where that would reach 0 or 1."""
        if min(self.units) < 2:
            return CurveEstimate(value, math.nan, math.nan)
        rows = np.where(self.y, float(self.units[1]), float(self.units[0]))
        deviations = (placements - value) / np.sqrt(rows * (rows - 1))
        margin = self._quantile(delong=True) * _norm(deviations)
        if min(value, 1 - value) > margin + _ZERO:
            return CurveEstimate(value, value - margin, value + margin, deviations)
        return CurveEstimate(value, *self._wilson(value, margin), deviations)

    def difference(
        self, first: CurveEstimate, other: CurveEstimate, *, delong: bool = False
    ) -> Difference:
        """Return `other` less `first`. `delong` says that both are from `delong_estimate`."""
        value = other.value - first.value
        unpaired = other.low - first.high, other.high - first.low
        if first.deviations is None or other.deviations is None:
            return Difference(value, *unpaired, math.nan)
        error = _norm(other.deviations - first.deviations)
        if error < _ZERO:
            # No unit differs from another in this respect, which leaves the sign test.
            p_value = 1.0 if abs(value) < _ZERO else min(1.0, 2 ** (1 - self._size))
            saturated = p_value < 1 or _norm(first.deviations) < _ZERO
            return Difference(value, *(unpaired if saturated else (value, value)), p_value)
        margin = self._quantile(delong=delong) * error
        statistic = -abs(value) / error
        tail = special.ndtr(statistic) if delong else special.stdtr(self._freedom, statistic)
        return Difference(value, max(value - margin, -1), min(value + margin, 1), 2 * float(tail))

    def _quantile(self, *, delong: bool) -> float:
        tail = self._tail
        return -float(special.ndtri(tail) if delong else special.stdtrit(self._freedom, tail))

    def _wilson(self, value: float, margin: float) -> tuple[float, float]:
        """Return the score interval of a proportion whose Wald interval has this half-width."""
        spread = value * (1 - value)
        low, high = value - margin, value + margin
        if spread > _ZERO:
            ratio = margin**2 / spread
            centre = value + ratio / 2
            half = math.sqrt(ratio * spread + ratio**2 / 4)
            low, high = (centre - half) / (1 + ratio), (centre + half) / (1 + ratio)
        # Even a sample without any error leaves room for an error rate of 1 - `perfect`.
        perfect = self._tail ** (1 / self._size)
        return max(min(low, perfect), 0.0), min(max(high, 1 - perfect), 1.0)


class ScoreCurve:
    """The ROC curve of one score, whose measures come with intervals."""

    def __init__(self, scores: Floats, inference: Inference) -> None:
        self._inference = inference
        self._ranking = RankedRows.of(scores, inference.y, inference.weights)
        self.fpr, self.tpr = self._ranking.fpr, self._ranking.tpr

    @cached_property
    def _replicates(self) -> tuple[Floats, Floats]:
        return self._inference.bootstrap.curves(self._ranking)

    @cached_property
    def _bias(self) -> float:
        """How far the empirical curve lies left of the true one: half an independent negative.

        No resample shows this, since none has a negative above the highest that was seen.
        """
        ranking = self._ranking
        return 0.5 / self._inference.effective_negatives(ranking.fpr[ranking.segment] < 0.5)

    def auc(self) -> CurveEstimate:
        """Return the area below the curve."""
        inference = self._inference
        value = float(mean_tpr(self.fpr, self.tpr))
        if inference.delong:
            return inference.delong_estimate(value, self._ranking.placements(inference.y))
        return inference.bootstrap_estimate(value, mean_tpr(*self._replicates))

    def partial_auc(self, max_fpr: float) -> CurveEstimate:
        """Return the mean TPR over the false positive rates up to `max_fpr`."""
        within = max(max_fpr - self._bias, 0.0)
        cautious = mean_tpr(self.fpr, self.tpr, within) * within / max_fpr if within else 0.0
        return self._within_budget(mean_tpr, max_fpr, float(cautious))

    def tpr_at(self, max_fpr: float) -> CurveEstimate:
        """Return the TPR at the false positive rate `max_fpr`."""
        within = max_fpr - self._bias
        cautious = tpr_at(self.fpr, self.tpr, within) if within > 0 else 0.0
        return self._within_budget(tpr_at, max_fpr, float(cautious))

    def band(self, grid: Floats | None = None) -> tuple[Floats, Floats, Floats]:
        """Return false positive rates, and the pointwise interval of the TPR at each.

        A given `grid` of rates rises to 1. The default suits a linear axis and a logarithmic one.
        """
        if grid is None:
            smallest = min(0.5 / np.count_nonzero(~self._inference.y), 0.01)
            grid = np.union1d(np.linspace(0, 1, 101), np.geomspace(smallest, 0.2, 60))
        low, high = np.array([self.tpr_at(limit)[1:3] for limit in grid]).T
        low[-1] = 1.0
        # The true curve rises, so a limit also bounds it at the rates on one side.
        return grid, np.maximum.accumulate(low), np.minimum.accumulate(high[::-1])[::-1]

    def lowest_cost_band(self, probability_costs: Floats) -> Floats:
        """Return the interval of the best threshold's normalised cost at each probability cost.

        The threshold that is best on these rows looks too good on them, so the upper limit is
        raised by the bootstrap's estimate of that bias, and by half an error in each class for the
        tails that no resample reaches.
        """
        negatives, positives = self._inference.units
        band = []
        for x in probability_costs:
            value = float(expected_cost(x, self.fpr, self.tpr).min())
            replicates = expected_cost(x, *self._replicates).min(axis=1)
            _, low, high, _ = self._inference.bootstrap_estimate(value, replicates)
            high += max(value - replicates.mean(), 0) + (x / positives + (1 - x) / negatives) / 2
            band.append([low, np.minimum(high, min(x, 1 - x))])
        return np.array(band)

    def _within_budget(self, measure: _Measure, max_fpr: float, cautious: float) -> CurveEstimate:
        """Estimate a measure, with the lower limit of `cautious`, its value less the bias."""
        inference = self._inference
        replicates = measure(*self._replicates, max_fpr)
        value = float(measure(self.fpr, self.tpr, max_fpr))
        estimate = inference.bootstrap_estimate(value, replicates)
        if estimate.deviations is None:
            return estimate
        if not inference.resolves(max_fpr):
            # The threshold for so small a budget may lie above every score that was seen.
            return CurveEstimate(value, 0.0, estimate.high)
        low = inference.bootstrap_estimate(cautious, replicates).low
        return estimate._replace(low=min(low, estimate.low))


def cost_band(counts: Confusion, probability_costs: Floats, level: float) -> Floats:
    """Return the interval of a fixed decision's normalised cost at each probability cost."""
    fpr = np.array([counts.fpr, *counts.interval("fpr", level)])
    fnr = 1 - np.array([counts.tpr, *counts.interval("tpr", level)[::-1]])
    return np.array([mixture_interval(x * fnr, (1 - x) * fpr) for x in probability_costs])


def _norm(deviations: Floats) -> float:
    return math.sqrt(np.square(deviations).sum())


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values adjusted by Holm's step-down method."""
    # statsmodels' version runs the garbage collector in every call, which takes far longer.
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    steps = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted.tolist()
