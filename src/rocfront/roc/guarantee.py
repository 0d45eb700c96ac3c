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
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Confusion, Rate, Sample
from rocfront.roc.rounding import at_most, keeps

# Where the tests of a predictive value start, by rows relative to the most promising rule, and
# the share of the error level that each start gets.
_STARTS = ((1 / 3, 0.25), (1, 0.5), (2, 0.25))
# Each rule in such a sequence counts this many times the rows of the one before, or more.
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
    """The test that a rate keeps a limit.

    Attributes
    ----------
    rate : Rate
    limit : float
    is_floor : bool
        Whether the rate must be at least the limit. Otherwise it must be at most that.
    sample : Sample
        The calibration rows. Their weights are not read.
    prevalence : float or None
        If given, a rate that depends on it is bounded through the FPR and the TPR, at half the
        error level each.
    """

    rate: Rate
    limit: float
    is_floor: bool
    sample: Sample
    prevalence: float | None = None

    @property
    def by_class(self) -> bool:
        """Whether the rate is bounded through the FPR and the TPR."""
        return self.prevalence is not None and self.rate.depends_on_prevalence

    def errors(self, fired: Booleans) -> Errors:
        """Return the errors that the rate, or one less a floor's rate, is the mean of."""
        event, among = self.rate.masks(fired, self.sample.y)
        return self._errors(~event if self.is_floor else event, among)

    def passes(self, fired: Booleans, alpha: float) -> bool:
        """Return whether the rule that fires on these rows passes at the level `alpha`."""
        if self.by_class:
            return self.keeps(self.bound(fired, alpha))
        limit = 1 - self.limit if self.is_floor else self.limit
        return bool(at_most(self.errors(fired).p_value(limit), alpha))

    def keeps(self, value: float) -> bool:
        """Return whether a value of the rate is within the limit."""
        return bool(keeps(value, self.limit, self.is_floor))

    def keeps_overall(self, fired: Booleans) -> bool:
        """Return whether the rate over all rows keeps the limit, as the groups' mean alone may."""
        if not self.sample.clustered:
            return True
        rows = Confusion.of(fired, Sample(self.sample.y))
        counts = rows.fp, rows.tp, rows.negatives, rows.positives
        count, total = self.rate.fraction(*counts, self.prevalence)
        return bool(total > 0) and self.keeps(count / total)

    def bound(self, fired: Booleans, alpha: float) -> float:
        """Return the strictest limit with which the rule passes."""
        if not self.by_class:
            bound = self.errors(fired).upper_bound(alpha)
            return 1 - bound if self.is_floor else bound
        # A predictive value is lowest at the highest FPR and the lowest TPR.
        y = self.sample.y
        fpr = self._flagged(fired, ~y, alpha / 2, self.is_floor and not self.rate.is_predictive)
        tpr = self._flagged(fired, y, alpha / 2, self.is_floor)
        count, total = self.rate.fraction(fpr, tpr, 1, 1, self.prevalence)
        return count / total

    def loosest_threshold(self, scores: Floats, alpha: float) -> float:
        """Return the last threshold that passes, for a rate that is no predictive value.

        It is an order statistic of the scores (Neyman–Pearson classification). The first threshold
        makes no error on these rows, and must pass.
        """
        y = self.sample.y
        _, among = self.rate.masks(y, y)
        thresholds = np.unique(scores[among])
        if not self.is_floor:
            thresholds = np.nextafter(thresholds[::-1], np.inf)
        low, high = 0, len(thresholds)
        while high - low > 1:
            middle = (low + high) // 2
            fired = scores >= thresholds[middle]
            if self.passes(fired, alpha) and self.keeps_overall(fired):
                low = middle
            else:
                high = middle
        return float(thresholds[low])

    def sequence(self, training: Candidates) -> tuple[Counts, Floats]:
        """Return the positions of the points to test, and their shares of the error level.

        For a predictive value, the first points have too few rows to pass, however right they
        are. So the tests start at the most promising point, and at one on either side in case that
        misleads.
        """
        if not self.rate.is_predictive:
            order = training.order[::-1] if self.is_floor else training.order
            return order, np.eye(1, len(order))[0]
        counts = training.fp, training.tp, training.negatives, training.positives
        _, rows = self.rate.fraction(*counts, None)
        sizes = rows / (training.negatives + training.positives)
        order = training.order if self.rate.of_decision else training.order[::-1]
        kept: list[int] = []
        for point in order[sizes[order] > 0].tolist():
            if not kept or sizes[point] >= _STEP * sizes[kept[-1]]:
                kept.append(point)

        right, total = self.rate.fraction(*counts, self.prevalence)
        # The arcsine gives a proportion a variance that depends on the number of rows alone.
        margins = np.arcsin(np.sqrt(right[kept] / total[kept])) - math.asin(math.sqrt(self.limit))
        log_sizes = np.log(sizes[kept])
        best = log_sizes[np.argmax(margins * np.sqrt(rows[kept]))]
        shares = np.zeros(len(kept))
        for factor, share in _STARTS:
            shares[np.abs(log_sizes - best - math.log(factor)).argmin()] += share
        return np.array(kept), shares

    def _flagged(self, fired: Booleans, among: Booleans, alpha: float, is_lower: bool) -> float:
        """Return a one-sided confidence limit of the share of some rows that is flagged."""
        if is_lower:
            return 1 - self._errors(~fired, among).upper_bound(alpha)
        return self._errors(fired, among).upper_bound(alpha)

    def _errors(self, event: Booleans, among: Booleans) -> Errors:
        if self.sample.groups is None or not self.sample.clustered:
            return Errors(int(np.count_nonzero(event & among)), int(np.count_nonzero(among)), True)
        groups = self.sample.groups[among]
        rows = np.bincount(groups)
        events = np.bincount(groups, event[among])
        rates = events[rows > 0] / rows[rows > 0]
        return Errors(float(rates.sum()), len(rates), False)


def rows_needed(limit: float, confidence: float) -> int:
    """Return the fewest rows, or groups, with which an error rate can pass: with zero errors."""
    return max(1, math.ceil(math.log1p(-confidence) / math.log1p(-limit) - 1e-9))


def sequential_tests(
    rules: Sequence[Any], levels: Floats, passes: Callable[[Any, float], bool]
) -> list[Any]:
    """Return the rules that pass, where each that does hands its error level on to the next.

    This is the fallback procedure. The chance that any rule passes wrongly is at most the sum of
    `levels`, so any of them may be chosen. If only the first has a level, it is a fixed sequence.
    """
    passed = []
    level = 0.0
    for rule, own in zip(rules, levels, strict=True):
        level += own
        if level and passes(rule, level):
            passed.append(rule)
        else:
            level = 0.0
    return passed
