"""Tests of whether new rates are worse than the promised ones, or than the goal.

Both rates are estimates. So their difference is set against the two confidence intervals together
(MOVER; Newcombe 1998), which already allow for weights and groups. A p-value is the one-sided level
at which the intervals just cover the difference.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from rocfront.assessment.goal import Goal
from rocfront.assessment.monitoring.promise import Promise
from rocfront.base.request import LIMITS
from rocfront.roc.counts import Confusion

SIGNIFICANCE = 0.05
"""The most that the chance of any false alarm may be, over all the checks of one file."""
TOLERANCE = 0.05
"""A promise may be missed by this share of its rate, or of the complement if that is smaller."""

# The direction in which each rate gets worse.
_WORSE = {"fpr": 1, "tpr": -1, "precision": -1, "alert_rate": 1}
_MAX_Z, _BISECTIONS = 7.0, 20


class Check(NamedTuple):
    """One rate of the new rows, against what it should be.

    Attributes
    ----------
    rate : {"fpr", "tpr", "precision", "alert_rate", "alerts_per_day"}
    against : {"promise", "goal"}
    expected : float
        The promised rate, or the goal's limit.
    observed : float
    interval : (float, float)
        The 95% interval of `observed`.
    when_chosen : float or None
        For a promise, the saved point's own rate on the rows that chose it.
    p_value : float
        Of the rate being no worse. The promised alert rate is tested in both directions.
    broken : bool
        Whether `p_value` is below `SIGNIFICANCE` divided by the number of checks.
    """

    rate: str
    against: str
    expected: float
    observed: float
    interval: tuple[float, float]
    when_chosen: float | None
    p_value: float
    broken: bool = False

    @property
    def is_worse(self) -> bool:
        """Whether `observed` is on the wrong side of `expected` and `when_chosen`, if by chance."""
        if (self.rate, self.against) == ("alert_rate", "promise"):
            return self.broken
        known = [rate for rate in (self.expected, self.when_chosen) if rate is not None]
        return all(_WORSE.get(self.rate, 1) * (self.observed - rate) > 1e-12 for rate in known)

    @property
    def is_excused(self) -> bool:
        """Whether the new rows clearly miss the goal, but the check allows for that."""
        low, high = self.interval
        is_missed = self.against == "goal" and self.is_worse and not low <= self.expected <= high
        return is_missed and not self.broken


def run_checks(
    promise: Promise,
    goal: Goal,
    labelled: Confusion | None,
    everything: Confusion,
    days: float | None,
) -> list[Check]:
    """Test each rate that the rows define.

    `labelled` counts the rows with labels, if those represent the file. `everything` counts all
    rows, whatever their labels, and `days` is the time that they cover.
    """
    checks = []
    if labelled is not None:
        checks += [_against_promise(name, labelled, promise) for name in ("fpr", "tpr")]
    if labelled is None or not labelled.positives or not labelled.negatives:
        checks.append(_against_promise("alert_rate", everything, promise))
    if goal.limit is not None:
        name, limit = goal.limit
        # Alerts are counted as they came, unless the goal is about another prevalence.
        alerts = labelled if labelled is not None and goal.prevalence else everything
        if name in LIMITS:
            if (counts := alerts if name == "max_alert_rate" else labelled) is not None:
                checks.append(_against_goal(LIMITS[name], limit, counts, promise))
        elif days:
            volume = everything.rows / days
            check = _against_goal("alert_rate", limit / volume, alerts, promise)
            low, high = check.interval
            scaled = limit, check.observed * volume, (low * volume, high * volume)
            checks.append(Check("alerts_per_day", "goal", *scaled, None, check.p_value))
    checks = [check for check in checks if not math.isnan(check.observed + check.expected)]
    return [check._replace(broken=check.p_value < SIGNIFICANCE / len(checks)) for check in checks]


def rates_differ(first: Confusion, second: Confusion, name: str) -> float:
    """Return the two-sided p-value of two sets of rows having the same rate."""
    return min(1.0, 2 * min(_excess(name, sign, first, second) for sign in (1, -1)))


def _against_promise(name: str, new: Confusion, promise: Promise) -> Check:
    # The folds' points are not the saved one. What that showed when it was chosen is no change.
    references = [(promise.confusion, promise.instability(name)), (promise.own, 0.0)]
    prevalences = {None, promise.own.prevalence} if name == "alert_rate" else {None}
    signs = (1, -1) if name == "alert_rate" else (_WORSE[name],)
    p_value = len(signs) * min(
        max(
            _excess(name, sign, new, old.at(prevalence), spread, TOLERANCE)
            for old, spread in references
            for prevalence in prevalences
        )
        for sign in signs
    )
    rates = promise.confusion.at(None).rate(name), new.rate(name)
    own = promise.own.at(None).rate(name)
    return Check(name, "promise", *rates, new.interval(name), own, min(1.0, p_value))


def _against_goal(name: str, limit: float, new: Confusion, promise: Promise) -> Check:
    sign, own = _WORSE[name], promise.own.at(new.prevalence)
    # A stricter limit than the point met, as at a higher daily volume, keeps the relative error.
    allowed, spent = (rate if sign > 0 else 1 - rate for rate in (limit, own.rate(name)))
    scale = 0.0 if promise.guaranteed else allowed / spent if spent > allowed else 1.0

    def allowance(z: float) -> float:
        # A point meets its limit on the rows that chose it, and so only within their error.
        return math.hypot(_reach(new, name, -sign, z), scale * _reach(own, name, sign, z))

    p_value = _p_value(sign * (new.rate(name) - limit), allowance)
    return Check(name, "goal", limit, new.rate(name), new.interval(name), None, p_value)


def _excess(
    name: str, sign: int, new: Confusion, old: Confusion, spread: float = 0, tolerance: float = 0
) -> float:
    """Return the p-value of the new rate lying no further than the old in the direction `sign`."""
    rate = old.rate(name)

    def allowance(z: float) -> float:
        # On the scale of log-odds, so that no spread excuses a rate of 0 or 1.
        strayed = expit(logit(rate) + sign * z * spread / (rate * (1 - rate))) if spread else rate
        return math.hypot(_reach(new, name, -sign, z), _reach(old, name, sign, z), strayed - rate)

    return _p_value(sign * (new.rate(name) - rate) - tolerance * min(rate, 1 - rate), allowance)


def _reach(counts: Confusion, name: str, sign: int, z: float) -> float:
    """Return how far a rate's interval, `z` standard errors wide, goes in the direction `sign`."""
    end = counts.interval(name, float(2 * ndtr(z) - 1))[sign > 0]
    return float(np.nan_to_num(abs(end - counts.rate(name))))


def _p_value(excess: float, allowance: Callable[[float], float]) -> float:
    """Return the upper tail of the z at which `allowance` grows to `excess`, or 1 if it is less."""
    if not excess > allowance(0):
        return 1.0
    low, high = 0.0, _MAX_Z
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if allowance(middle) < excess else (low, middle)
    return float(ndtr(-low))
