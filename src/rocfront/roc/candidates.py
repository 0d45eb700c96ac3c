"""The operating points that a model can attain, and the choice of one."""

import math
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rocfront import roc
from rocfront.arrays import Booleans, Counts, Floats
from rocfront.errors import RocfrontError
from rocfront.roc.counts import Confusion, Sample, as_count, fraction
from rocfront.roc.curves import count_at_or_above
from rocfront.roc.intervals import kish_size
from rocfront.roc.rounding import at_most, midway

# Three equally likely errors of an expected count of false positives, in Poisson standard errors.
_COUNT_ERRORS = np.array([-0.5, 0.0, 0.5])
# A precision counts as reached only with this many true positives, or with half of the positives.
_MIN_TRUE_POSITIVES = 5
# A search of rules finds pure corners of ten rows even in noise. Its points need this many, or
# this much evidence against chance, in nats, which fewer rows of a very rare class can give.
_MIN_SEARCHED_TRUE_POSITIVES, _MIN_EVIDENCE = 15, 30


class UnattainableError(RocfrontError):
    """No operating point meets the goal."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """Every operating point that a model attains without randomising between two of them.

    They must include the point that never fires and the one that always does. Of points with equal
    counts the first is chosen, so put the simplest first.

    Attributes
    ----------
    fp, tp : ndarray of shape (candidates,)
        False and true positives: integers, or sums of weights.
    negatives, positives : int or float
        The number of rows of each class that they were counted on.
    estimated_on : str
        Which rows those were, as in "training rows".
    choices : list
        What identifies each point to the model: a threshold, which may be infinite, or any value
        that survives a JSON round trip, such as a rule's index.
    expected : ndarray of shape (2, candidates) or None
        The false and true positives to expect on as many new rows. A model gives them where its
        counts are optimistic, because the points were selected on the rows that they count.
    amounts : ndarray of shape (candidates,) or None
        The amount that each catches. A choice then maximises that, and not the true positives.
    sizes : dict or None
        The `Sample.least_sizes` of the rows.
    row_weight : float
        The weight of one effective negative row, in which the sampling error of `expected` goes.
    """

    fp: NDArray[Any]
    tp: NDArray[Any]
    negatives: float
    positives: float
    estimated_on: str
    choices: list[Any]
    expected: Floats | None = None
    amounts: Floats | None = None
    sizes: dict[str, float] | None = None
    row_weight: float = 1.0

    @classmethod
    def of(
        cls,
        fp: NDArray[Any],
        tp: NDArray[Any],
        sample: Sample,
        estimated_on: str,
        choices: list[Any],
        expected: Floats | None = None,
        amounts: Floats | None = None,
    ) -> Self:
        """Return the points with these sums of `sample.weights`, and `amounts` of its `gains`."""
        totals, sizes = (sample.negatives, sample.positives), sample.least_sizes() or None
        row = 1.0
        if sample.weights is not None and sample.negatives:
            row = sample.negatives / kish_size(sample.weights * ~sample.y, None)
        return cls(fp, tp, *totals, estimated_on, choices, expected, amounts, sizes, row)

    @classmethod
    def from_scores(cls, scores: Floats, sample: Sample, estimated_on: str) -> Self:
        """Return the thresholds that gain a positive, both corners, and the threshold at 0.

        A threshold lies midway between two scores, and on the same side of 0 as the higher. Rows
        whose score is NaN are left out.
        """
        known = ~np.isnan(scores)
        scores, sample = scores[known], sample[known]
        fp, tp, thresholds = roc.curve(scores, sample.y, sample.weights)
        keep = np.append(True, np.diff(tp) > 0)
        keep[-1] = False
        at_zero = int(np.count_nonzero(thresholds > 0)) - 1
        keep[[0, at_zero]] = True
        thresholds[1:-1] = midway(thresholds[2:], thresholds[1:-1])
        if at_zero:
            thresholds[at_zero] = max(thresholds[at_zero], math.nextafter(0, 1))
        # The last point gets the threshold -inf, so that it fires on every new row too.
        fp, tp = np.append(fp[keep], fp[-1]), np.append(tp[keep], tp[-1])
        choices, amounts = [*thresholds[keep].tolist(), -np.inf], None
        if sample.gains is not None:
            amounts = count_at_or_above(scores, choices, sample.y, sample.gains)
        return cls.of(fp, tp, sample, estimated_on, choices, amounts=amounts)

    def confusion(self, index: int) -> Confusion:
        """Return the counts of the point at `index`."""
        counts = map(as_count, (self.fp[index], self.tp[index], self.negatives, self.positives))
        fp, tp, negatives, positives = counts
        caught = total = None
        if self.amounts is not None:
            caught, total = float(self.amounts[index]), float(self.amounts.max())
        return Confusion(fp, tp, negatives, positives, caught, total, self.sizes)

    def rates(self, name: str, prevalence: float | None = None) -> Floats:
        """Return one of `counts.RATES` for every point, or NaN where it is undefined."""
        count, total = fraction(name, self.fp, self.tp, self.negatives, self.positives, prevalence)
        with np.errstate(invalid="ignore"):
            return count / total

    @property
    def gains(self) -> NDArray[Any]:
        """What a choice maximises: the amounts caught, or else the true positives."""
        return self.tp if self.amounts is None else self.amounts

    @property
    def fpr(self) -> Floats:
        """The false positive rates."""
        return self.fp / self.negatives

    @property
    def tpr(self) -> Floats:
        """The true positive rates."""
        return self.tp / self.positives

    def vertices(self) -> Counts:
        """Return the positions of the hull's vertices, from left to right."""
        return roc.hull(self.fp, self.tp)

    def max_balanced_accuracy(self) -> int:
        """Return the position of the vertex with the best balanced accuracy; ties go left."""
        vertices = self.vertices()
        youden = self.tp[vertices] * self.negatives - self.fp[vertices] * self.positives
        return int(vertices[youden.argmax()])

    def max_tpr_at_fpr(self, limit: float) -> int:
        """Return the position of the highest TPR at an FPR of at most `limit`.

        With `expected`, the highest expected TPR is taken. That of a point which is expected to
        exceed the limit is discounted by the square of the excess, so overspending does not pay.
        The discount is averaged over the sampling error of the count. So where the curve is flat, a
        point with a margin is preferred.
        """
        expected_fp = None if self.expected is None else self.expected[0]
        return self._best_within(at_most(self.fpr, limit), expected_fp, limit * self.negatives)

    def max_tpr_at_alert_rate(self, limit: float, prevalence: float | None = None) -> int:
        """Like `max_tpr_at_fpr`, with a limit on the share of all rows that is flagged."""
        alerts = (
            None if self.expected is None else self.expected_fraction("alert_rate", prevalence)[0]
        )
        allowed = at_most(self.rates("alert_rate", prevalence), limit)
        return self._best_within(allowed, alerts, limit * (self.negatives + self.positives))

    def max_tpr_at_precision(self, floor: float, prevalence: float | None = None) -> int:
        """Return the position of the highest TPR at a precision of at least `floor`.

        A few true positives do not count, and with `expected` the precision on new rows must reach
        `floor` too, by a standard error. Both guard against a lucky corner of the rows. If no point
        passes, those that find half of the positives are excused, and the most precise is taken.

        Raises
        ------
        UnattainableError
            If there is no such point.
        """
        own = self.rates("precision", prevalence)
        lasting = np.minimum(own, self._cautious_precision(prevalence))
        broad = 2 * self.tp >= self.positives
        supported = broad | self._beyond_luck()
        if (allowed := supported & at_most(floor, lasting)).any():
            return self._most(allowed, self._expected_gains())
        if (allowed := broad & at_most(floor, own)).any():
            return self._most(allowed, lasting)
        reached = np.select([broad, supported], [own, lasting], -1)
        best = self._most(reached == reached.max(), self.gains)
        where = "" if prevalence is None else f" at prevalence {prevalence:g}"
        luck = ""
        if at_most(floor, own).any():
            luck = ", except on so few of them that it is unlikely to hold on new rows"
        raise UnattainableError(
            f"No operating point has a precision of {floor:g}{where} on the {self.estimated_on}"
            f"{luck}. The best attainable is {rounded_down(reached[best])}, at a TPR of "
            f"{self.tpr[best]:.3g}. Lower min_precision to that, or fit a stronger model."
        )

    def min_fpr_at_tpr(self, floor: float) -> int:
        """Return the position of the lowest FPR at a TPR of at least `floor`."""
        allowed = np.flatnonzero(at_most(floor, self.tpr))
        return int(allowed[np.lexsort((-self.gains[allowed], self.fp[allowed]))[0]])

    def min_expected_cost(self, cost_fp: float, cost_fn: float, prevalence: float | None) -> int:
        """Return the position of the lowest expected cost; of ties, a non-dominated one.

        With `amounts`, `cost_fn` is the cost of each unit of the amount that is missed.
        """
        if prevalence is None:
            prevalence = self.positives / (self.negatives + self.positives)
        missed = 1 - self.tpr
        if self.amounts is not None:
            missed = (self.amounts.max() - self.amounts) / self.positives
        cost = cost_fp * (1 - prevalence) * self.fpr + cost_fn * prevalence * missed
        tied = np.flatnonzero(cost <= cost.min() * (1 + 1e-12))
        return int(tied[np.lexsort((-self.tp[tied], self.fp[tied]))[0]])

    def expected_fraction(self, name: str, prevalence: float | None) -> tuple[Floats, Floats]:
        """Return the numerator and the denominator of a rate that are expected on new rows."""
        fp, tp = (self.fp, self.tp) if self.expected is None else self.expected
        return fraction(name, fp, tp, self.negatives, self.positives, prevalence)

    def _beyond_luck(self) -> Booleans:
        """Return which points have enough true positives for their precision to mean something."""
        found = self.tp / self._unit("tpr", self.positives)
        enough = found >= _MIN_TRUE_POSITIVES
        if self.expected is None:
            return enough
        lift = self.rates("precision") * (self.negatives + self.positives) / self.positives
        evidence = found * np.log(np.fmax(lift, 1))
        return enough & ((found >= _MIN_SEARCHED_TRUE_POSITIVES) | (evidence >= _MIN_EVIDENCE))

    def _cautious_precision(self, prevalence: float | None) -> Floats:
        """Return the expected precision less a standard error, which is a limit of Wilson's."""
        if self.expected is None:
            return self.rates("precision", prevalence)
        fp, tp = self.expected / self._unit("alert_rate", self.negatives + self.positives)
        alerts = np.maximum(fp + tp, 1e-9)
        low = np.maximum(tp + 0.5 - np.sqrt(tp * fp / alerts + 0.25), 0) / (alerts + 1)
        true, all_ = fraction("precision", 1 - low, low, self.negatives, self.positives, prevalence)
        return true / all_

    def _best_within(self, allowed: Booleans, spent: Floats | None, budget: float) -> int:
        """Return the `allowed` point that gains most, less a discount for `spent` over `budget`."""
        merit = self._expected_gains()
        if spent is not None:
            # No rule can be shown to raise less than one false alarm in this many rows.
            row = self.row_weight
            budget = max(budget, row)
            spends = np.outer(1 + _COUNT_ERRORS / math.sqrt(budget / row), spent / budget)
            merit = merit * (1 / np.maximum(spends, 1) ** 2).mean(axis=0)
        return self._most(allowed, merit)

    def _most(self, allowed: Booleans, merit: NDArray[Any]) -> int:
        among = np.flatnonzero(allowed)
        return int(among[np.lexsort((self.fp[among], -merit[among]))[0]])

    def _expected_gains(self) -> NDArray[Any]:
        if self.expected is None:
            return self.gains
        if self.amounts is None:
            return self.expected[1]
        return self.amounts * self.expected[1] / np.where(self.tp > 0, self.tp, 1)

    def _unit(self, rate: str, total: float) -> float:
        """Return the weight of one row. Whole weights count rows, and others have no set scale."""
        if not (self.fp % 1).any() and not (self.tp % 1).any():
            return 1.0
        return total / (self.sizes or {}).get(rate, total)


def rounded_down(rate: float) -> str:
    """Return a rate to three significant digits, such that it can be asked for as a floor."""
    return f"{float(Context(3, ROUND_FLOOR).create_decimal(f'{rate:.15g}')):g}"
