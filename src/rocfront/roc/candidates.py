"""The operating points that a model can attain, and the choice of one.

The points form a sequence from the strictest to the loosest, with counts on held-out rows. A limit
takes the last point before its errors run out. That choice does not search for a point whose counts
are lucky, so they remain estimates of its rates on new rows.
"""

import math
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rocfront import roc
from rocfront.arrays import Booleans, Counts, Floats
from rocfront.errors import RocfrontError
from rocfront.roc.counts import Confusion, Sample, as_count, fraction
from rocfront.roc.curves import count_at_or_above, non_dominated
from rocfront.roc.rounding import at_most, midway

# A threshold that adds only negatives is kept if it raises their count by this share.
_NEGATIVE_SPACING = 0.02
_RESAMPLES, _MAX_RESAMPLED_POINTS = 200, 2000


class UnattainableError(RocfrontError):
    """No operating point meets the goal, or the rows are too few to show that one does."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """Every operating point that a model attains without randomising between two of them.

    Attributes
    ----------
    fp, tp : ndarray of shape (candidates,)
        The false and true positives to expect on new rows: integers, or sums of weights.
    negatives, positives : int or float
        The number of rows of each class that they are out of.
    estimated_on : str
        Which rows gave the counts, as in "out-of-fold rows".
    choices : list
        What identifies each point to the model: a threshold, which may be infinite, or any value
        that survives a JSON round trip, such as a rule's index.
    order : ndarray
        The positions of the points that a goal may take, from the one that never fires to the one
        that always does.
    amounts : ndarray of shape (candidates,) or None
        The amount that each catches. A choice then maximises that, and not the true positives.
    sizes : dict or None
        By rate, the effective sample size of its interval, if that is not the number of rows.
    units : pair of float
        The weight of one independent negative, and of one independent positive.
    in_sample : ndarray of shape (2, candidates) or None
        For crisp rules, the false and true positives on the training rows.
    optimistic : bool
        Whether `fp` and `tp` rest on rows that fitted the model.
    """

    fp: NDArray[Any]
    tp: NDArray[Any]
    negatives: float
    positives: float
    estimated_on: str
    choices: list[Any]
    order: Counts
    amounts: Floats | None = None
    sizes: dict[str, float] | None = None
    units: tuple[float, float] = (1.0, 1.0)
    in_sample: NDArray[Any] | None = None
    optimistic: bool = False

    @classmethod
    def of(
        cls,
        fp: NDArray[Any],
        tp: NDArray[Any],
        sample: Sample,
        estimated_on: str,
        choices: list[Any],
        order: Counts,
        amounts: Floats | None,
        columns: Floats,
    ) -> Self:
        """Return the points with these sums of `sample.weights`, and `amounts` of its `gains`.

        `columns` describe the same rows, and show how alike the rows of a group are.
        """
        totals = sample.negatives, sample.positives
        sizes = sample.least_sizes(columns) or None
        units = sample.units(columns)
        return cls(fp, tp, *totals, estimated_on, choices, order, amounts, sizes, units)

    @classmethod
    def from_scores(cls, scores: Floats, sample: Sample, estimated_on: str) -> Self:
        """Return the useful thresholds, both corners, and the threshold at 0.

        A threshold lies midway between two scores, and on the same side of 0 as the higher. Rows
        whose score is NaN are left out.
        """
        known = ~np.isnan(scores)
        scores, sample = scores[known], sample[known]
        fp, tp, thresholds = roc.curve(scores, sample.y, sample.weights)
        keep = _useful_steps(fp, tp, sample.units(scores[:, None])[0])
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
        order = np.arange(len(choices))
        return cls.of(fp, tp, sample, estimated_on, choices, order, amounts, scores[:, None])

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

    def as_fitted(self) -> Self:
        """Return the points with their counts on the training rows, if those are known."""
        if self.in_sample is None:
            return self
        return replace(self, fp=self.in_sample[0], tp=self.in_sample[1], optimistic=True)

    def vertices(self) -> Counts:
        """Return the positions of the hull's vertices, from left to right."""
        return roc.hull(self.fp, self.tp)

    def offered_vertices(self) -> Counts:
        """Like `vertices`, among the points that a goal may take."""
        return self.order[roc.hull(self.fp[self.order], self.tp[self.order])]

    def max_balanced_accuracy(self) -> int:
        """Return the position of the vertex with the best balanced accuracy; ties go left."""
        vertices = self.vertices()
        youden = self.tp[vertices] * self.negatives - self.fp[vertices] * self.positives
        return int(vertices[youden.argmax()])

    def separating(self) -> int | None:
        """Return the position of a point that makes no error on the training rows, if any."""
        fitted = self.as_fitted()
        is_perfect = (fitted.fp == 0) & (fitted.tp == self.positives)
        found = self.order[is_perfect[self.order]]
        return int(found[0]) if len(found) else None

    def is_nearly_exact(self) -> bool:
        """Return whether some point makes so few errors that no period can have many."""
        errors = np.maximum(self.fpr, 1 - self.tpr)
        return self.separating() is not None or bool(errors.min() <= 0.02)

    def resolution(self, rate: str, prevalence: float | None = None) -> float:
        """Return what one independent row adds to the FPR, the TPR or the alert rate."""
        fpr, tpr = self.units[0] / self.negatives, self.units[1] / self.positives
        if rate != "alert_rate":
            return fpr if rate == "fpr" else tpr
        share = self._prevalence(prevalence)
        return (1 - share) ** 2 * fpr + share**2 * tpr

    def max_tpr_at_fpr(self, limit: float) -> int:
        """Return the position of the loosest point whose FPR on new rows is within `limit`."""
        return _last_within(self.order, self.fpr, self.gains, limit, self.resolution("fpr"))

    def min_fpr_at_tpr(self, floor: float) -> int:
        """Return the position of the strictest point whose TPR on new rows reaches `floor`."""
        step = self.resolution("tpr")
        return _last_within(self.order[::-1], 1 - self.tpr, -self.fp, 1 - floor, step)

    def max_tpr_at_alert_rate(self, limit: float, prevalence: float | None = None) -> int:
        """Like `max_tpr_at_fpr`, with a limit on the share of all rows that is flagged."""
        alerts = self.rates("alert_rate", prevalence)
        step = self.resolution("alert_rate", prevalence)
        return _last_within(self.order, alerts, self.gains, limit, step)

    def max_tpr_at_precision(self, floor: float, prevalence: float | None = None) -> int:
        """Return the position of the highest TPR at a precision on new rows of at least `floor`.

        Raises
        ------
        UnattainableError
            If no point's interval of precision lies above `floor`. Any table has a few rows that
            are all positive by chance.
        """
        vertices = self.offered_vertices()
        counts = [self.confusion(vertex).at(prevalence) for vertex in vertices]
        shown = np.array([one.interval("precision")[0] for one in counts])
        if shown.max() < floor:
            where = "" if prevalence is None else f" at prevalence {prevalence:g}"
            raise UnattainableError(
                f"For no operating point do the {self.estimated_on} show a precision of "
                f"{floor:g}{where}. The most that they show is {rounded_down(shown.max())}, at a "
                f"TPR of {counts[shown.argmax()].tpr:.3g}. Lower min_precision to that, give more "
                "rows, or fit a stronger model."
            )
        # The last point to reach the floor is a lucky one, so it must clear it by a standard error.
        false, true = self.fp / self.units[0] + 0.5, self.tp / self.units[1] + 0.5
        log_odds_error = np.sqrt(1 / false + 1 / true)
        cautious = replace(self, fp=false * self.units[0] * np.exp(log_odds_error))
        allowed = at_most(floor, cautious.rates("precision", prevalence))
        allowed[vertices[shown >= floor]] = True
        among = self.order[allowed[self.order]]
        return int(among[self.gains[among].argmax()])

    def min_expected_cost(self, cost_fp: float, cost_fn: float, prevalence: float | None) -> int:
        """Return the position of the lowest expected cost; of ties, a non-dominated one.

        With `amounts`, `cost_fn` is the cost of each unit of the amount that is missed.
        """
        order = self.order
        cost = self._cost(self.fp[order], self.gains[order], cost_fp, cost_fn, prevalence)
        tied = order[cost <= cost.min() * (1 + 1e-12)]
        return int(tied[np.lexsort((-self.tp[tied], self.fp[tied]))[0]])

    def cheapest_confusion(
        self, index: int, cost_fp: float, cost_fn: float, prevalence: float | None
    ) -> Confusion:
        """Return the counts of a point that was chosen for its cost, less their selection bias.

        The cheapest of many points is partly the luckiest. The bias is estimated by the bootstrap:
        the rows between neighbouring points are resampled, and the choice is repeated.
        """
        order = self.order[:: 1 + len(self.order) // _MAX_RESAMPLED_POINTS]
        counts = np.maximum.accumulate([self.fp[order], self.tp[order]], axis=1)
        units = np.array(self.units)[:, None]
        between = np.diff(counts, prepend=0) / units
        draws = np.random.default_rng(0).poisson(between, (_RESAMPLES, *between.shape))
        luck = ((draws - draws.mean(axis=0)) * units).cumsum(axis=2)
        per_positive = self.gains.max() / self.positives
        fp, gains = counts[0] + luck[:, 0], self.gains[order] + per_positive * luck[:, 1]
        chosen = self._cost(fp, gains, cost_fp, cost_fn, prevalence).argmin(axis=1)
        bias = luck[np.arange(_RESAMPLES), :, chosen].mean(axis=0)
        bias = np.rint(bias / units[:, 0]) * units[:, 0]
        if not (counts % 1).any():
            bias = np.rint(bias)

        own = self.confusion(index)
        if index in (self.order[0], self.order[-1]):
            return own
        false = as_count(np.clip(own.fp - bias[0], 0, own.negatives))
        true = as_count(np.clip(own.tp - bias[1], 0, own.positives))
        return replace(own, fp=false, tp=true)

    def _cost(
        self, fp: Floats, gains: Floats, cost_fp: float, cost_fn: float, prevalence: float | None
    ) -> Floats:
        share = self._prevalence(prevalence)
        missed = (self.gains.max() - gains) / self.positives
        return cost_fp * (1 - share) * (fp / self.negatives) + cost_fn * share * missed

    def _prevalence(self, stated: float | None) -> float:
        return self.positives / (self.negatives + self.positives) if stated is None else stated


def front_order(fp: NDArray[Any], merit: NDArray[Any], *tie_breakers: NDArray[Any]) -> Counts:
    """Return an `order` of the points that no other dominates.

    The point that never fires must be the first, and the one that always does the second.
    """
    front = non_dominated(fp, merit, *tie_breakers)
    useful = (front > 1) & (merit[front] > 0) & (fp[front] < fp[1])
    return np.concatenate([[0], front[useful], [1]])


def _useful_steps(fp: NDArray[Any], tp: NDArray[Any], unit: float) -> Booleans:
    """Return which points of a ROC curve a goal may want, leaving out the two ends.

    A step over a single negative gains no positive on these rows, but may on new ones. A step over
    many tied negatives has shown that it gains nothing.
    """
    is_single = np.diff(fp) < 1.5 * unit
    is_spaced = np.diff(np.log1p(fp / unit) // _NEGATIVE_SPACING) > 0
    useful = (np.diff(tp) > 0) | (is_single & is_spaced & (tp[1:] < tp[-1]))
    useful[-1] = False
    return np.append(False, useful)


def _last_within(
    order: Counts, errors: Floats, gains: NDArray[Any], limit: float, step: float
) -> int:
    """Return the last point of `order` whose expected error rate on new rows is within `limit`.

    One independent row adds `step` to the rate. A threshold at the k-th error of n rows has an
    expected rate of k / (n + 1), as in split conformal prediction. The points from that error to
    the next share the interval up to (k + 1) / (n + 1) evenly.
    """
    counted = np.maximum.accumulate(errors[order])
    first = np.searchsorted(counted, counted, side="left")
    after = np.searchsorted(counted, counted, side="right")
    progress = (np.arange(len(order)) - first + 0.5) / (after - first)
    expected = (counted + step * progress) / (1 + step)
    allowed = at_most(counted, limit) & at_most(expected, limit)
    # The first point makes no error on any row.
    count = max(1, int(np.logical_and.accumulate(allowed).sum()))
    # No point after the first that has all there is to gain is worth its errors.
    complete = np.flatnonzero(gains[order] == gains.max())[0]
    return int(order[min(count - 1, complete)])


def rounded_down(rate: float) -> str:
    """Return a rate to three significant digits, such that it can be asked for as a floor."""
    return f"{float(Context(3, ROUND_FLOOR).create_decimal(f'{rate:.15g}')):g}"


def rounded_up(rate: float) -> str:
    """Return a rate to two significant digits, such that it can be asked for as a limit."""
    return f"{float(Context(2, ROUND_CEILING).create_decimal(f'{rate:.15g}')):g}"
