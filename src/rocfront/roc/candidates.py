"""The operating points that a model can attain, and the choice of one.

The points form a sequence from the strictest to the loosest, with counts on held-out rows. A limit
takes the last point before its errors run out. That choice does not search for the point with the
best counts, so they remain estimates of its rates on new rows.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.errors import RocfrontError
from rocfront.roc.counts import RATES, Confusion, Sample, as_count
from rocfront.roc.curves import count_at_or_above, curve, hull, non_dominated
from rocfront.roc.rounding import at_most, midway
from rocfront.saved_values import read_float, read_floats, read_integers, require

# A threshold that adds only negatives is kept if it raises their count by this share.
_NEGATIVE_SPACING = 0.02
_RESAMPLES = 200
_MAX_RESAMPLED_POINTS = 2000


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
        negatives, positives = sample.negatives, sample.positives
        sizes = sample.least_sizes(columns) or None
        units = sample.units(columns)
        return cls(
            fp, tp, negatives, positives, estimated_on, choices, order, amounts, sizes, units
        )

    @classmethod
    def from_scores(cls, scores: Floats, sample: Sample, estimated_on: str) -> Self:
        """Return the useful thresholds, both corners, and the threshold at 0.

        A threshold lies midway between two scores, and on the same side of 0 as the higher. Rows
        whose score is NaN are left out.
        """
        known = ~np.isnan(scores)
        scores, sample = scores[known], sample[known]
        fp, tp, thresholds = curve(scores, sample.y, sample.weights)
        keep = _useful_steps(fp, tp, sample.units(scores[:, None])[0])
        at_zero = int(np.count_nonzero(thresholds > 0)) - 1
        keep[[0, at_zero]] = True
        thresholds[1:-1] = midway(thresholds[2:], thresholds[1:-1])
        if at_zero:
            thresholds[at_zero] = max(thresholds[at_zero], math.nextafter(0, 1))
        # The last point gets the threshold -inf, so that it fires on every new row too.
        fp, tp = np.append(fp[keep], fp[-1]), np.append(tp[keep], tp[-1])
        choices = [*thresholds[keep].tolist(), -np.inf]
        amounts = None
        if sample.gains is not None:
            amounts = count_at_or_above(scores, choices, sample.y, sample.gains)
        order = np.arange(len(choices))
        return cls.of(fp, tp, sample, estimated_on, choices, order, amounts, scores[:, None])

    def confusion(self, index: int) -> Confusion:
        """Return the counts of the point at `index`."""
        fp, tp = as_count(self.fp[index]), as_count(self.tp[index])
        negatives, positives = as_count(self.negatives), as_count(self.positives)
        caught = total = None
        if self.amounts is not None:
            caught, total = float(self.amounts[index]), float(self.amounts.max())
        return Confusion(fp, tp, negatives, positives, caught, total, self.sizes)

    def rates(self, name: str, prevalence: float | None = None) -> Floats:
        """Return one of `counts.RATES` for every point, or NaN where it is undefined."""
        rate = RATES[name]
        count, total = rate.fraction(self.fp, self.tp, self.negatives, self.positives, prevalence)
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
        return hull(self.fp, self.tp)

    def offered_vertices(self) -> Counts:
        """Like `vertices`, among the points that a goal may take."""
        return self.order[hull(self.fp[self.order], self.tp[self.order])]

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

    def resolution(self, name: str, prevalence: float | None) -> float:
        """Return what one independent row adds to a rate that is no predictive value."""
        fpr = self.units[0] / self.negatives
        tpr = self.units[1] / self.positives
        if not RATES[name].depends_on_prevalence:
            return tpr if RATES[name].of_class else fpr
        share = self._prevalence(prevalence)
        return (1 - share) ** 2 * fpr + share**2 * tpr

    def last_within(self, name: str, limit: float, is_floor: bool, prevalence: float | None) -> int:
        """Return the position of the last point whose rate on new rows is within `limit`.

        The rate is one that rises along `order`, so a floor is approached from the loosest point.
        A threshold at the k-th error of n rows has an expected error rate of k / (n + 1), as in
        split conformal prediction. The points from that error to the next share the interval up
        to (k + 1) / (n + 1) evenly.
        """
        order, errors, merit = self.order, self.rates(name, prevalence), self.gains
        if is_floor:
            order, errors, merit = order[::-1], 1 - errors, -self.fp
            limit = 1 - limit
        step = self.resolution(name, prevalence)
        counted = np.maximum.accumulate(errors[order])
        first = np.searchsorted(counted, counted, side="left")
        after = np.searchsorted(counted, counted, side="right")
        progress = (np.arange(len(order)) - first + 0.5) / (after - first)
        expected = (counted + step * progress) / (1 + step)
        allowed = at_most(counted, limit) & at_most(expected, limit)
        # The first point makes no error on any row.
        count = max(1, int(np.logical_and.accumulate(allowed).sum()))
        # No point after the first that has all there is to gain is worth its errors.
        complete = np.flatnonzero(merit[order] == merit.max())[0]
        return int(order[min(count - 1, complete)])

    def shown(self, name: str, prevalence: float | None) -> Floats:
        """Return the lower confidence limit of a rate at each of `offered_vertices`."""
        counts = [self.confusion(vertex).at(prevalence) for vertex in self.offered_vertices()]
        return np.array([one.interval(name)[0] for one in counts])

    def best_above(self, name: str, floor: float, prevalence: float | None) -> int | None:
        """Return the position of the best point whose predictive value reaches `floor`.

        Return None if no point's interval lies above `floor`. Any table has a few rows that are
        all of one class by chance.
        """
        is_shown = self.shown(name, prevalence) >= floor
        if not is_shown.any():
            return None
        # The last point to reach the floor is selected for that, so it must clear a standard error.
        if RATES[name].of_decision:
            cautious = replace(self, fp=_raised_errors(self.fp, self.tp, self.units))
            merit = self.gains
        else:
            fn, tn = self.positives - self.tp, self.negatives - self.fp
            cautious = replace(self, tp=self.positives - _raised_errors(fn, tn, self.units[::-1]))
            merit = -self.fp
        allowed = at_most(floor, cautious.rates(name, prevalence))
        allowed[self.offered_vertices()[is_shown]] = True
        among = self.order[allowed[self.order]]
        return int(among[merit[among].argmax()])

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

        The lowest of many estimated costs is biased low. The bias is estimated by the bootstrap:
        the rows between neighbouring points are resampled, and the choice is repeated.
        """
        order = self.order[:: 1 + len(self.order) // _MAX_RESAMPLED_POINTS]
        counts = np.maximum.accumulate([self.fp[order], self.tp[order]], axis=1)
        units = np.array(self.units)[:, None]
        between = np.diff(counts, prepend=0) / units
        draws = np.random.default_rng(0).poisson(between, (_RESAMPLES, *between.shape))
        noise = ((draws - draws.mean(axis=0)) * units).cumsum(axis=2)
        per_positive = self.gains.max() / self.positives
        fp = counts[0] + noise[:, 0]
        gains = self.gains[order] + per_positive * noise[:, 1]
        chosen = self._cost(fp, gains, cost_fp, cost_fn, prevalence).argmin(axis=1)
        bias = noise[np.arange(_RESAMPLES), :, chosen].mean(axis=0)
        bias = np.rint(bias / units[:, 0]) * units[:, 0]
        if not (counts % 1).any():
            bias = np.rint(bias)

        own = self.confusion(index)
        if index in (self.order[0], self.order[-1]):
            return own
        false = as_count(np.clip(own.fp - bias[0], 0, own.negatives))
        true = as_count(np.clip(own.tp - bias[1], 0, own.positives))
        return replace(own, fp=false, tp=true)

    def to_dict(self) -> dict[str, Any]:
        """Return strict JSON."""
        saved = {
            "fp": self.fp.tolist(),
            "tp": self.tp.tolist(),
            "negatives": as_count(self.negatives),
            "positives": as_count(self.positives),
            "estimated_on": self.estimated_on,
            "choices": [choice_to_state(choice) for choice in self.choices],
            "order": self.order.tolist(),
            "units": list(self.units),
            "optimistic": self.optimistic,
        }
        if self.in_sample is not None:
            saved["in_sample"] = self.in_sample.tolist()
        if self.amounts is not None:
            saved["amounts"] = self.amounts.tolist()
        if self.sizes is not None:
            saved["sizes"] = self.sizes
        return saved

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Invert `to_dict`, or raise if the parts do not agree."""
        choices = [choice_from_state(choice) for choice in saved["choices"]]
        shape = [len(choices)]
        totals = [read_float(saved[key], key, math.ulp(0)) for key in ("negatives", "positives")]
        order = read_integers(saved["order"], "order", below=len(choices))
        for key, total in zip(("fp", "tp"), totals, strict=True):
            ends = read_floats(saved[key], key, shape, 0, total)[order[[0, -1]]]
            require(ends.tolist() == [0, total], "The order of its operating points is damaged.")
        amounts = in_sample = None
        if "amounts" in saved:
            amounts = read_floats(saved["amounts"], "amounts", shape, 0)
        if "in_sample" in saved:
            read_floats(saved["in_sample"], "in_sample", [2, *shape], 0)
            in_sample = np.array(saved["in_sample"])
        sizes = {name: read_float(size, name, 0) for name, size in saved.get("sizes", {}).items()}
        units = read_floats(saved["units"], "units", [2], math.ulp(0)).tolist()
        return cls(
            # Whole counts stay integers, so that hulls are exact.
            fp=np.array(saved["fp"]),
            tp=np.array(saved["tp"]),
            negatives=as_count(totals[0]),
            positives=as_count(totals[1]),
            estimated_on=str(saved["estimated_on"]),
            choices=choices,
            order=order,
            amounts=amounts,
            sizes=sizes or None,
            units=(units[0], units[1]),
            in_sample=in_sample,
            optimistic=bool(saved["optimistic"]),
        )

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


def choice_to_state(choice: Any) -> Any:
    """Return a threshold or a rule's index as strict JSON, which has no infinity."""
    choice = choice.item() if isinstance(choice, np.generic) else choice
    return str(choice) if choice in (math.inf, -math.inf) else choice


def choice_from_state(saved: Any) -> Any:
    """Invert `choice_to_state`."""
    if saved in ("inf", "-inf"):
        return float(saved)
    is_number = isinstance(saved, int | float) and not math.isnan(saved)
    require(is_number, "A threshold is not a number.")
    return saved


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


def _raised_errors(wrong: NDArray[Any], right: NDArray[Any], units: tuple[float, float]) -> Floats:
    """Return the counts of `wrong` decisions, raised by a standard error of their log-odds."""
    wrong = wrong / units[0] + 0.5
    right = right / units[1] + 0.5
    return wrong * units[0] * np.exp(np.sqrt(1 / wrong + 1 / right))
