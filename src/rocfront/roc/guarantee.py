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
from rocfront.errors import RocfrontError
from rocfront.messages import Message
from rocfront.roc.candidates import Candidates, UnattainableError
from rocfront.roc.counts import RATES, Confusion, Rate, Sample
from rocfront.roc.rounding import at_most, keeps, rounded_down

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
        The calibration rows, whose weights are above 0 and only `check` reads.
    confidence : float
        One less the error level of all the tests together.
    prevalence : float or None
        If given, a rate that depends on it is bounded through the FPR and the TPR, at half the
        error level each.
    """

    rate: Rate
    limit: float
    is_floor: bool
    sample: Sample
    confidence: float
    prevalence: float | None = None

    @property
    def claim(self) -> str:
        """What is to be shown, such as "FPR is at most 0.01"."""
        return self.rate.claim(self.limit, self.is_floor, self.prevalence)

    @property
    def units(self) -> str:
        """What the test counts, such as "negatives" or "groups with a negative"."""
        return _units(self.rate, self.sample.clustered)

    @property
    def by_class(self) -> bool:
        """Whether the rate is bounded through the FPR and the TPR."""
        return self.prevalence is not None and self.rate.depends_on_prevalence

    def describe(self) -> str:
        """Return the sentence that holds for a rule that passes."""
        sentence = f"With confidence {self.confidence:g}, the true {self.claim}"
        if not self.sample.clustered:
            return f"{sentence}."
        if self.by_class:
            return (
                f"{sentence}, where FPR and TPR are averages over new groups, each counting once."
            )
        return f"{sentence} on average over new {self.units}, each counting once whatever its size."

    def check(self) -> None:
        """Raise if the rows have unequal weights, or are too few for any rule to pass."""
        self._check_equal_weights()
        y = self.sample.y
        alpha = 1 - self.confidence
        flawless = y if self.rate.is_predictive else np.full_like(y, self.is_floor)
        if self.passes(flawless, alpha):
            return
        start = f"To show with confidence {self.confidence:g} that the {self.claim} takes"
        remedy = "loosen the limit, or lower the confidence."
        if self.by_class:
            units = "groups" if self.sample.clustered else "rows"
            raise RocfrontError(
                f"{start} more calibration {units}: even without one error, these would show only "
                f"{self._bound(flawless, alpha):.3g}. Give more {units}, {remedy}"
            )
        found = self._counted_errors(flawless).units
        needed = max(found + 1, rows_needed(self._allowed, self.confidence))
        units = self.units
        if self.rate.is_predictive:
            # A flawless rule gives its decision to the rows of one class.
            units = _units(RATES["tpr" if self.rate.of_decision else "fpr"], self.sample.clustered)
        raise RocfrontError(
            f"{start} at least {needed:,} {units}, and the calibration rows have {found:,}. Give "
            f"more {units}, {remedy}"
        )

    def best_threshold(self, training: Candidates, scores: Floats) -> float:
        """Return the last threshold on the rows' `scores` that passes.

        Unless the rate is a predictive value, it is an order statistic of the scores
        (Neyman–Pearson classification). Otherwise it is one of the thresholds of `training`.
        """
        if self.rate.is_predictive:
            return self.best_choice(training, lambda threshold: scores >= threshold)
        y = self.sample.y
        _, among = self.rate.masks(y, y)
        thresholds = np.unique(scores[among])
        if not self.is_floor:
            thresholds = np.nextafter(thresholds[::-1], np.inf)
        # The first threshold makes no error on these rows, so `check` has shown that it passes.
        low, high = 0, len(thresholds)
        while high - low > 1:
            middle = (low + high) // 2
            fired = scores >= thresholds[middle]
            if self.passes(fired, 1 - self.confidence) and self._keeps_overall(fired):
                low = middle
            else:
                high = middle
        return float(thresholds[low])

    def best_choice(self, training: Candidates, fires: Callable[[Any], Booleans]) -> Any:
        """Test the points in a sequence that `training` fixes, and return the last that passes."""
        alpha = 1 - self.confidence
        order, shares = self._sequence(training)
        choices = [training.choices[position] for position in order]
        passed = sequential_tests(choices, alpha * shares, lambda c, at: self.passes(fires(c), at))
        for choice in reversed(passed):
            if self._keeps_overall(fires(choice)):
                return choice
        if not self.rate.is_predictive:
            # The constant rule makes no error of this kind on any row, so it needs no test.
            return choices[0]
        best = max(self._bound(fires(choice), alpha / 2) for choice in choices)
        reason = f"The most that they could show is about {rounded_down(best)}."
        if self._keeps(best):
            reason = "It is at the edge of what they can show."
        raise UnattainableError(
            f"For no point do the calibration rows show with confidence {self.confidence:g} that "
            f"the {self.claim}. {reason} Give more rows, or lower the limit or the confidence."
        )

    def passes(self, fired: Booleans, alpha: float) -> bool:
        """Return whether the rule that fires on these rows passes at the level `alpha`."""
        if self.by_class:
            return self._keeps(self._bound(fired, alpha))
        return bool(at_most(self._counted_errors(fired).p_value(self._allowed), alpha))

    @property
    def _allowed(self) -> float:
        """The limit as an error rate."""
        return 1 - self.limit if self.is_floor else self.limit

    def _counted_errors(self, fired: Booleans) -> Errors:
        """Return the errors that the rate, or one less a floor's rate, is the mean of."""
        event, among = self.rate.masks(fired, self.sample.y)
        return self._errors(~event if self.is_floor else event, among)

    def _keeps(self, value: float) -> bool:
        """Return whether a value of the rate is within the limit."""
        return bool(keeps(value, self.limit, self.is_floor))

    def _keeps_overall(self, fired: Booleans) -> bool:
        """Return whether the rate over all rows keeps the limit, as the groups' mean alone may."""
        if not self.sample.clustered:
            return True
        rows = Confusion.of(fired, Sample(self.sample.y))
        counts = rows.fp, rows.tp, rows.negatives, rows.positives
        count, total = self.rate.fraction(*counts, self.prevalence)
        return bool(total > 0) and self._keeps(count / total)

    def _bound(self, fired: Booleans, alpha: float) -> float:
        """Return the strictest limit with which the rule passes."""
        if not self.by_class:
            bound = self._counted_errors(fired).upper_bound(alpha)
            return 1 - bound if self.is_floor else bound
        # A predictive value is lowest at the highest FPR and the lowest TPR.
        y = self.sample.y
        fpr = self._flagged(fired, ~y, alpha / 2, self.is_floor and not self.rate.is_predictive)
        tpr = self._flagged(fired, y, alpha / 2, self.is_floor)
        count, total = self.rate.fraction(fpr, tpr, 1, 1, self.prevalence)
        return count / total

    def _sequence(self, training: Candidates) -> tuple[Counts, Floats]:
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

    def _check_equal_weights(self) -> None:
        """Raise unless the weights are equal among the rows of each rate that is tested."""
        y, weights = self.sample.y, self.sample.row_weights
        if self.by_class:
            parts = [weights[~y], weights[y]]
        elif self.rate.depends_on_prevalence:
            parts = [weights]
        else:
            parts = [weights[y == self.rate.of_class]]
        if any(len(np.unique(part)) > 1 for part in parts):
            raise RocfrontError(
                Message(
                    "{confidence:option} cannot be given for calibration rows of unequal weight: "
                    "its tests count independent rows, and a weight does not say how many of those "
                    "a row is. Leave it out, and read the intervals. If the weights count separate "
                    "cases, repeat the rows. If they undo a sampling by class, leave them out and "
                    "give {prevalence:option}."
                )
            )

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


def _units(rate: Rate, clustered: bool) -> str:
    if not clustered:
        return rate.rows
    if rate == RATES["alert_rate"]:
        return "groups"
    article = "an" if rate.row[0] in "aeiou" else "a"
    return f"groups with {article} {rate.row}"
