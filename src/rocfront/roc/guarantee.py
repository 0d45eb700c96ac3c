"""Control of a rate with confidence, by hypothesis tests on calibration rows (Learn then Test).

A decision rule passes if the rows reject that its true rate breaks the limit. For independent rows
the test is binomial. For rows in groups it is that of Hoeffding and Bentkus, on the mean of the
groups' own rates. Rules are tested in an order that does not depend on those rows, which controls
the family-wise error rate.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.roc.counts import Sample
from rocfront.roc.rounding import at_most

# Where the tests of a precision start, by alerts relative to the most promising rule, and the
# share of the error level that each start gets.
_STARTS = ((1 / 3, 0.25), (1, 0.5), (2, 0.25))
# Each rule in such a sequence raises this many times the alerts of the one before, or more.
_STEP = 1.02


class Errors(NamedTuple):
    """A sum of error rates over independent units: rows if `binary`, and otherwise groups."""

    total: float
    units: int
    binary: bool

    def p_value(self, limit: float) -> float:
        """Return the p-value of the hypothesis that the mean error rate exceeds `limit`."""
        from scipy.special import bdtr, rel_entr

        if self.total >= self.units:
            return 1.0
        tail = float(bdtr(math.ceil(self.total - 1e-9), self.units, limit))
        if self.binary:
            return tail
        mean = min(self.total / self.units, limit)
        divergence = rel_entr(mean, limit) + rel_entr(1 - mean, 1 - limit)
        return min(math.exp(-self.units * divergence), math.e * tail)

    def upper_bound(self, alpha: float) -> float:
        """Return the lowest limit that passes at the level `alpha`."""
        from scipy.optimize import brentq

        if self.p_value(1.0) >= alpha:
            return 1.0
        return float(brentq(lambda limit: self.p_value(limit) - alpha, 0.0, 1.0))


@dataclass(frozen=True, eq=False)
class RateTest:
    """The test that a rate keeps its limit: from above for FPR and alert rate, else from below.

    Attributes
    ----------
    rate : {"fpr", "tpr", "precision", "alert_rate"}
    limit : float
    sample : Sample
        The calibration rows. Their weights are not read.
    prevalence : float or None
        If given, a precision or an alert rate is bounded through the FPR and the TPR, at half the
        error level each.
    """

    rate: str
    limit: float
    sample: Sample
    prevalence: float | None = None

    @property
    def is_floor(self) -> bool:
        """Whether the rate must be at least the limit."""
        return self.rate in ("tpr", "precision")

    @property
    def by_class(self) -> bool:
        """Whether the rate is bounded through the FPR and the TPR."""
        return self.prevalence is not None and self.rate in ("precision", "alert_rate")

    def errors(self, fired: Booleans) -> Errors:
        """Return the errors that the rate, or one less a floor's rate, is the mean of."""
        y = self.sample.y
        event, among = {
            "fpr": (fired, ~y),
            "tpr": (~fired, y),
            "precision": (~y, fired),
            "alert_rate": (fired, np.ones_like(y)),
        }[self.rate]
        return self._errors(event, among)

    def passes(self, fired: Booleans, alpha: float) -> bool:
        """Return whether the rule that fires on these rows passes at the level `alpha`."""
        if self.by_class:
            return self.keeps(self.bound(fired, alpha))
        limit = 1 - self.limit if self.is_floor else self.limit
        return bool(at_most(self.errors(fired).p_value(limit), alpha))

    def keeps(self, value: float) -> bool:
        """Return whether a value of the rate is within the limit."""
        return bool(at_most(self.limit, value) if self.is_floor else at_most(value, self.limit))

    def bound(self, fired: Booleans, alpha: float) -> float:
        """Return the strictest limit with which the rule passes."""
        if self.prevalence is None or not self.by_class:
            bound = self.errors(fired).upper_bound(alpha)
            return 1 - bound if self.is_floor else bound
        y, prevalence = self.sample.y, self.prevalence
        false = (1 - prevalence) * self._errors(fired, ~y).upper_bound(alpha / 2)
        if self.rate == "alert_rate":
            return false + prevalence * self._errors(fired, y).upper_bound(alpha / 2)
        true = prevalence * (1 - self._errors(~fired, y).upper_bound(alpha / 2))
        return true / (true + false)

    def _errors(self, event: Booleans, among: Booleans) -> Errors:
        if self.sample.groups is None or not self.sample.clustered:
            return Errors(int(np.count_nonzero(event & among)), int(np.count_nonzero(among)), True)
        groups = self.sample.groups[among]
        rows, events = np.bincount(groups), np.bincount(groups, event[among])
        rates = events[rows > 0] / rows[rows > 0]
        return Errors(float(rates.sum()), len(rates), False)


def rows_needed(limit: float, confidence: float) -> int:
    """Return the fewest rows, or groups, with which an error rate can pass: with zero errors."""
    return max(1, math.ceil(math.log1p(-confidence) / math.log1p(-limit) - 1e-9))


def loosest_threshold(test: RateTest, scores: Floats, passes: Callable[[Booleans], bool]) -> float:
    """Return the last threshold that `passes`, for a rate that is monotonic in the threshold.

    It is an order statistic of the scores (Neyman–Pearson classification). The strictest threshold
    makes no error on these rows, and must pass.
    """
    y = test.sample.y
    if test.rate == "tpr":
        thresholds = np.unique(scores[y])
    else:
        counted = scores[~y] if test.rate == "fpr" else scores
        thresholds = np.nextafter(np.unique(counted)[::-1], np.inf)
    low, high = 0, len(thresholds)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if passes(scores >= thresholds[middle]) else (low, middle)
    return float(thresholds[low])


def precision_sequence(order: Counts, alerts: Floats, promise: Floats) -> tuple[Counts, Floats]:
    """Return the rules of `order` to test for a precision, and their shares of the error level.

    The strictest rules raise too few alerts to pass, however precise they are. So the tests start
    at the rule with the highest `promise`, and at one on either side in case that misleads.
    """
    kept: list[int] = []
    for rule in order[alerts[order] > 0].tolist():
        if not kept or alerts[rule] >= _STEP * alerts[kept[-1]]:
            kept.append(rule)
    sizes, shares = np.log(alerts[kept]), np.zeros(len(kept))
    best = sizes[promise[kept].argmax()]
    for factor, share in _STARTS:
        shares[np.abs(sizes - best - math.log(factor)).argmin()] += share
    return np.array(kept), shares


def sequential_tests(
    rules: Sequence[Any], levels: Floats, passes: Callable[[Any, float], bool]
) -> list[Any]:
    """Return the rules that pass, where each that does hands its error level on to the next.

    This is the fallback procedure. The chance that any rule passes wrongly is at most the sum of
    `levels`, so any of them may be chosen. If only the first has a level, it is a fixed sequence.
    """
    passed, level = [], 0.0
    for rule, own in zip(rules, levels, strict=True):
        if (level := level + own) and passes(rule, level):
            passed.append(rule)
        else:
            level = 0.0
    return passed
