"""Confidence intervals and paired tests for the measures of ROC curves.

Each estimate carries *deviations* whose squares add up to its variance: DeLong's placement values,
or bootstrap replicates, centred and scaled. Estimates from one `Inference` share their rows and
resamples, so the deviations of a difference are the differences of the deviations.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.roc.bootstrap import Bootstrap
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.intervals import effective_size, kish_size, mixture_interval
from rocfront.roc.ranking import RankedRows, expected_cost, mean_tpr, tpr_at

_Measure = Callable[[Floats, Floats, float], Floats]

_REPLICATES = 2000
# A standard error or a difference below this is rounding error.
_ZERO = 1e-12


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
        self,
        y: Booleans,
        weights: Floats | None,
        groups: Counts | None,
        confidence: float,
        rng: np.random.Generator,
    ) -> None:
        self.y, self._rng = y, rng
        equal = weights is None or weights.min() == weights.max()
        self.weights = np.ones(len(y)) if weights is None or equal else weights / weights.max()
        grouped = groups is not None and len(np.unique(groups)) < len(y)
        self._unit = np.arange(len(y))
        if groups is not None and grouped:
            self._unit = np.unique(groups, return_inverse=True)[1]
        self.delong = equal and not grouped
        totals: list[Any] = [np.bincount(self._unit, self.weights * rows) for rows in (~y, y)]
        self.units = tuple(int(np.count_nonzero(total)) for total in totals)
        self._negative_rows = kish_size(self.weights[~y], None)
        self._size = min(kish_size(total, None) for total in totals)
        self._tail = (1 - confidence) / 2
        self._freedom = max(self._size - 1, 1)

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
        margin, statistic = self._quantile(delong=delong) * error, -abs(value) / error
        tail = special.ndtr(statistic) if delong else special.stdtr(self._freedom, statistic)
        return Difference(value, max(value - margin, -1), min(value + margin, 1), 2 * float(tail))

    def _quantile(self, *, delong: bool) -> float:
        tail = self._tail
        return -float(special.ndtri(tail) if delong else special.stdtrit(self._freedom, tail))

    def _wilson(self, value: float, margin: float) -> tuple[float, float]:
        """Return the score interval of a proportion whose Wald interval has this half-width."""
        spread, low, high = value * (1 - value), value - margin, value + margin
        if spread > _ZERO:
            ratio = margin**2 / spread
            centre, half = value + ratio / 2, math.sqrt(ratio * spread + ratio**2 / 4)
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
        value, inference = float(mean_tpr(self.fpr, self.tpr)), self._inference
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
        band, (negatives, positives) = [], self._inference.units
        for x in probability_costs:
            value = float(expected_cost(x, self.fpr, self.tpr).min())
            replicates = expected_cost(x, *self._replicates).min(axis=1)
            _, low, high, _ = self._inference.bootstrap_estimate(value, replicates)
            high += max(value - replicates.mean(), 0) + (x / positives + (1 - x) / negatives) / 2
            band.append([low, np.minimum(high, min(x, 1 - x))])
        return np.array(band)

    def _within_budget(self, measure: _Measure, max_fpr: float, cautious: float) -> CurveEstimate:
        """Estimate a measure, with the lower limit of `cautious`, its value less the bias."""
        inference, replicates = self._inference, measure(*self._replicates, max_fpr)
        value = float(measure(self.fpr, self.tpr, max_fpr))
        estimate = inference.bootstrap_estimate(value, replicates)
        if estimate.deviations is None:
            return estimate
        if not inference.resolves(max_fpr):
            # The threshold for so small a budget may lie above every score that was seen.
            return CurveEstimate(value, 0.0, estimate.high)
        low = inference.bootstrap_estimate(cautious, replicates).low
        return estimate._replace(low=min(low, estimate.low))


def cost_band(fired: Booleans, sample: Sample, probability_costs: Floats, level: float) -> Floats:
    """Return the interval of a fixed decision's normalised cost at each probability cost."""
    counts = Confusion.of(fired, sample)
    fpr = np.array([counts.fpr, *counts.interval("fpr", level)])
    fnr = 1 - np.array([counts.tpr, *counts.interval("tpr", level)[::-1]])
    return np.array([mixture_interval(x * fnr, (1 - x) * fpr) for x in probability_costs])


def _norm(deviations: Floats) -> float:
    return math.sqrt(np.square(deviations).sum())
