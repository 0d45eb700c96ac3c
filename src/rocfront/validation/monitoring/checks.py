"""Three-way tests of the new rates against the promised ones, and against the goal.

A check is *broken* if the new rate is worse beyond the sampling error of both estimates. Their
difference is set against the two confidence intervals together (MOVER; Newcombe 1998), which
already allow for weights and groups. A p-value is the one-sided level at which the intervals just
cover the difference.

A check *holds* only if the new rows show that the rate is not much worse. That is a test of
non-inferiority with a constraint on the point estimate, both on the scale of odds. Any other check
is *inconclusive*.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from rocfront.core.request import LIMITS
from rocfront.roc.counts import Confusion
from rocfront.validation.goal import Goal
from rocfront.validation.monitoring.promise import Promise

SIGNIFICANCE = 0.05
"""The most that the chance of any false alarm may be, over all the checks of one file."""
TOLERANCE = 0.05
"""A promise may be missed by this share of its rate, or of the complement if that is smaller."""
MARGIN = 2.0
"""To hold, a rate's one-sided 95% bound must have odds within this factor of the expected ones."""

Outcome = Literal["holds", "broken", "inconclusive"]

# A better promise holds as this one would. Otherwise no file could confirm a promise of no errors.
_BEST_PROMISE = {"fpr": 0.01, "tpr": 0.95, "alert_rate": 0.01}
# To hold, the better end of a rate's 90% interval, the rate and the worse end must have odds
# within these factors of the expected ones. A promise is an estimate, so it gets more room.
_MARGINS = {"promise": (1.25, 1.4, MARGIN), "goal": (1.1, 1.25, MARGIN)}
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
    outcome : {"holds", "broken", "inconclusive"}
        Broken if `p_value` is below `SIGNIFICANCE` divided by the number of checks.
    """

    rate: str
    against: str
    expected: float
    observed: float
    interval: tuple[float, float]
    when_chosen: float | None
    p_value: float
    outcome: Outcome

    @property
    def broken(self) -> bool:
        """Whether the outcome is "broken"."""
        return self.outcome == "broken"

    @property
    def is_worse(self) -> bool:
        """Whether the check does not hold."""
        return self.outcome != "holds"

    @property
    def is_missed(self) -> bool:
        """Whether the new rows' whole interval is on the wrong side of `expected`."""
        low, high = self.interval
        if (self.rate, self.against) == ("alert_rate", "promise"):
            return not low <= self.expected <= high
        return low > self.expected if _WORSE.get(self.rate, 1) > 0 else high < self.expected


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
        checks += [_against_promise(name, labelled, promise, goal) for name in ("fpr", "tpr")]
    else:
        checks.append(_against_promise("alert_rate", everything, promise, goal))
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
            checks.append(
                Check("alerts_per_day", "goal", *scaled, None, check.p_value, check.outcome)
            )
    checks = [check for check in checks if not math.isnan(check.observed + check.expected)]
    return [
        check._replace(outcome="broken") if check.p_value < SIGNIFICANCE / len(checks) else check
        for check in checks
    ]


def rates_differ(first: Confusion, second: Confusion, name: str) -> float:
    """Return the two-sided p-value of two sets of rows having the same rate."""
    return min(1.0, 2 * min(_excess(name, sign, first, second) for sign in (1, -1)))


def _against_promise(name: str, new: Confusion, promise: Promise, goal: Goal) -> Check:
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
    stated = [old.at(at).rate(name) for old, _ in references for at in prevalences]
    # A rate that is within the goal's limit need not be as good as promised.
    limits = [goal.limit[1]] if goal.limit and LIMITS.get(goal.limit[0]) == name else []
    accepted = [*stated, *limits, _BEST_PROMISE[name]]
    holds = _is_not_inferior(new, name, _WORSE[name], accepted, "promise")
    if name == "alert_rate":
        holds = holds and _is_not_inferior(new, name, -1, stated, "promise")
    outcome: Outcome = "holds" if holds else "inconclusive"
    return Check(name, "promise", *rates, new.interval(name), own, min(1.0, p_value), outcome)


def _against_goal(name: str, limit: float, new: Confusion, promise: Promise) -> Check:
    sign, own = _WORSE[name], promise.own.at(new.prevalence)
    # A stricter limit than the point met, as at a higher daily volume, keeps the relative error.
    allowed, spent = (rate if sign > 0 else 1 - rate for rate in (limit, own.rate(name)))
    scale = 0.0 if promise.guaranteed else allowed / spent if spent > allowed else 1.0

    def allowance(z: float) -> float:
        # A point meets its limit on the rows that chose it, and so only within their error.
        return math.hypot(_reach(new, name, -sign, z), scale * _reach(own, name, sign, z))

    p_value = _p_value(sign * (new.rate(name) - limit), allowance)
    # The point's own error keeps a limit from being broken, but does not make a missed one hold.
    holds = _is_not_inferior(new, name, sign, [min(limit, 1.0)], "goal")
    outcome: Outcome = "holds" if holds else "inconclusive"
    return Check(name, "goal", limit, new.rate(name), new.interval(name), None, p_value, outcome)


def _is_not_inferior(
    new: Confusion, name: str, sign: int, accepted: list[float], against: str
) -> bool:
    """Return whether the new rate is shown to be little worse than the worst of `accepted`."""
    worst = logit(max(accepted) if sign > 0 else min(accepted))
    allowed = expit(worst + sign * np.log(_MARGINS[against]))
    low, high = new.interval(name, 1 - 2 * SIGNIFICANCE)
    observed = np.array([low, new.rate(name), high])[::sign]
    return bool(np.all(sign * (observed - allowed) <= 0))


def _excess(
    name: str, sign: int, new: Confusion, old: Confusion, spread: float = 0, tolerance: float = 0
) -> float:
    """Return the p-value of the new rate lying no further than the old in the direction `sign`."""
    rate = old.rate(name)

    def allowance(z: float) -> float:
        # Apply the between-fold variance on the logit scale.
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
