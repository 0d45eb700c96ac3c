"""What a saved point remembers, and three-way tests of new rates against its promise and goal.

A check is *broken* if the new rate is worse beyond the sampling error of both estimates. Their
difference is set against the two confidence intervals together (MOVER; Newcombe 1998), which
already allow for weights and groups. A p-value is the one-sided level at which the intervals just
cover the difference.

A check *holds* only if the new rows show that the rate is not much worse. That is a test of
non-inferiority with a constraint on the point estimate, both on the scale of odds. Any other check
is *inconclusive*.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

from rocfront.arrays import Booleans, Floats
from rocfront.core.goal import Goal, Limit
from rocfront.core.model import fitted_model
from rocfront.core.operating_point import OperatingPoint, with_calibration_rows
from rocfront.core.overlap import checksum
from rocfront.core.profile import Profile, profile_from_state
from rocfront.roc.counts import RATES, Confusion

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
_MAX_Z = 7.0


@dataclass(frozen=True)
class Promise:
    """The rates that a point should have on new rows.

    Attributes
    ----------
    counts : Confusion
    estimated_on : str
        The rows that it counts.
    optimistic : bool
        Whether those rows chose the point, because no others were at hand.
    own : Confusion
        The saved point's own counts. Held-out ones are those of the folds' points.
    guaranteed : bool
        Whether the point was chosen with a confidence.
    folds : tuple of Confusion
        The parts of `counts`, if they were cross-validated.
    """

    counts: Confusion
    estimated_on: str
    optimistic: bool
    own: Confusion
    guaranteed: bool = False
    folds: tuple[Confusion, ...] = ()

    def instability(self, name: str) -> float:
        """Return how far one fit's true rate strays from the mean, as a standard deviation.

        It is the spread between the folds beyond their sampling error, by the method of moments.
        """
        folds = [fold.at(None) for fold in self.folds]
        folds = [fold for fold in folds if not math.isnan(fold.rate(name))]
        if len(folds) < 2:
            return 0.0
        sizes = [(fold.sizes or {}).get(name, fold.fraction(name)[1]) for fold in folds]
        rates = np.array([fold.rate(name) for fold in folds])
        sampling = rates.mean() * (1 - rates.mean()) * np.mean(1 / np.maximum(sizes, 1))
        return math.sqrt(max(0.0, rates.var(ddof=1) - sampling) * (1 + 1 / len(folds)))

    def with_design_effect(self, counts: Confusion) -> Confusion:
        """Return the counts of rows whose groups are unknown, as if grouped like the promise's."""
        old = self.counts.at(None)
        if old.sizes is None:
            return counts
        sizes = dict(counts.sizes or {})
        for name in RATES:
            before = old.fraction(name)[1]
            now = counts.at(None).fraction(name)[1]
            scaled = now * min(1.0, old.sizes.get(name, before) / before) if before else now
            sizes[name] = min(scaled, sizes.get(name, now))
        return replace(counts, sizes=sizes)


class Record(NamedTuple):
    """What a point remembers for a later check. The keys of `point.record` are part of the format.

    Attributes
    ----------
    goal : Goal
        As the user stated it, which may be per day. It is empty if it is not known.
    roles : dict
        The names of the target, group, time, weight and amount columns, where known. Under
        "positive" may be the target's labels for the positive class, if they are not the model's.
    promise : Promise
        The held-out rates, or else the best that the point has.
    hourly, stamp_days
        As `timeline.hourly_shares` and `timeline.stamp_days` give them.
    profile : Profile or None
        The reference for drift: the later rows that chose the point, or else the training rows.
    checksum : list of int, or None
        That of the file whose rows chose the point.
    """

    goal: Goal
    roles: dict[str, Any]
    promise: Promise
    hourly: Floats | None
    stamp_days: float
    profile: Profile | None
    checksum: list[int] | None

    @classmethod
    def of(cls, point: OperatingPoint) -> Self:
        """Read what the functions below have added to `point`."""
        record = point.record
        encoding = fitted_model(point.model).encoding
        layout = encoding.columns.layout
        roles = {} if layout is None else {"target": layout.target, "group": layout.group}
        guaranteed = point.guarantee is not None
        if record.get("promise"):
            counts = Confusion.from_dict(record["promise"]["counts"])
            folds = tuple(map(Confusion.from_dict, record["promise"]["folds"]))
            basis = str(record["promise"]["estimated_on"])
            promise = Promise(counts, basis, False, point.counts, guaranteed, folds)
        else:
            own = point.counts
            promise = Promise(own, point.estimated_on, point.optimistic, own, guaranteed)
        return cls(
            goal=Goal(**record["goal"]) if "goal" in record else point.goal or Goal(),
            roles=roles | record.get("roles", {}),
            promise=promise,
            hourly=None if record.get("hours") is None else np.array(record["hours"], dtype=float),
            stamp_days=float(record.get("stamp_days", 1)),
            profile=profile_from_state(record.get("profile"), encoding.columns) or encoding.profile,
            checksum=record.get("checksum"),
        )


def with_promise(
    point: OperatingPoint,
    goal: Goal,
    roles: dict[str, Any],
    held_out: Confusion | None,
    folds: Sequence[Confusion],
    estimated_on: str,
) -> OperatingPoint:
    """Return `point` with its goal, its columns' roles and any cross-validated rates."""
    promise = None
    if held_out is not None:
        promise = {
            "counts": held_out.to_dict(),
            "folds": [fold.to_dict() for fold in folds],
            "estimated_on": estimated_on,
        }
    return _with_entries(point, goal=goal.to_dict(), roles=roles, promise=promise)


def with_rows(
    point: OperatingPoint, matrix: Floats, y: Booleans, chose: Any, profile: Profile | None = None
) -> OperatingPoint:
    """Return `point` with what recognises an encoded file, and those of its rows that `chose` it.

    A `profile` replaces the model's as the reference for drift.
    """
    return _with_entries(
        with_calibration_rows(point, matrix[chose], y[chose]),
        checksum=checksum(matrix),
        profile=None if profile is None else [column.to_dict() for column in profile],
    )


def with_calendar(
    point: OperatingPoint, hourly: Floats | None, stamp_days: float
) -> OperatingPoint:
    """Return `point` with the share of a day's rows in each hour, and the days of one stamp."""
    hours = None if hourly is None else hourly.tolist()
    return _with_entries(point, hours=hours, stamp_days=stamp_days)


def _with_entries(point: OperatingPoint, **entries: Any) -> OperatingPoint:
    return replace(point, record=point.record | entries)


class Check(NamedTuple):
    """One rate of the new rows, against what it should be.

    Attributes
    ----------
    rate : str
        As `result.Rates` names it.
    against : {"promise", "goal"}
    expected : float
        The promised rate, or the goal's limit.
    observed : float
    interval : (float, float)
        The 95% interval of `observed`.
    when_chosen : float or None
        For a promise, the saved point's own rate on the rows that chose it.
    p_value : float
        Of the rate being no worse.
    outcome : {"holds", "broken", "inconclusive"}
        Broken if `p_value` is below `SIGNIFICANCE` divided by the number of checks.
    worse : tuple of int
        The directions in which a change counts against the point: 1 for a rise, and -1 for a fall.
    """

    rate: str
    against: str
    expected: float
    observed: float
    interval: tuple[float, float]
    when_chosen: float | None
    p_value: float
    outcome: Outcome
    worse: tuple[int, ...]

    @property
    def is_missed(self) -> bool:
        """Whether the new rows' whole interval is on the wrong side of `expected`."""
        low, high = self.interval
        is_above = 1 in self.worse and low > self.expected
        is_below = -1 in self.worse and high < self.expected
        return is_above or is_below


def run_checks(
    promise: Promise,
    goal: Goal,
    labelled: Confusion | None,
    overall: Confusion,
    days: float | None,
) -> list[Check]:
    """Test each rate that the rows define.

    `labelled` counts the rows with labels, if those represent the file. `overall` counts all rows,
    whatever their labels, and `days` is the time that they cover.
    """
    if labelled is None:
        checks = [_against_promise("alert_rate", (1, -1), overall, promise, goal)]
    else:
        checks = [
            _against_promise("fpr", (1,), labelled, promise, goal),
            _against_promise("tpr", (-1,), labelled, promise, goal),
        ]
    limit = goal.limit
    counts = labelled
    if limit and limit.rate == "alert_rate" and not (labelled and goal.prevalence):
        # Alerts are counted as they came, unless the goal is about another prevalence.
        counts = overall
    if limit and counts and not limit.per_day:
        checks.append(_against_goal(limit, goal.value, counts, promise))
    elif limit and counts and days:
        volume = overall.rows / days
        check = _against_goal(limit, goal.value / volume, counts, promise)
        low, high = check.interval
        daily = check._replace(
            rate="alerts_per_day",
            expected=goal.value,
            observed=check.observed * volume,
            interval=(low * volume, high * volume),
        )
        checks.append(daily)
    checks = [check for check in checks if not math.isnan(check.observed + check.expected)]
    return [
        check._replace(outcome="broken") if check.p_value < SIGNIFICANCE / len(checks) else check
        for check in checks
    ]


def rates_differ(first: Confusion, second: Confusion, name: str) -> float:
    """Return the two-sided p-value of two sets of rows having the same rate."""
    return min(1.0, 2 * min(_excess(name, sign, first, second) for sign in (1, -1)))


def _against_promise(
    name: str, worse: tuple[int, ...], new: Confusion, promise: Promise, goal: Goal
) -> Check:
    # The folds' points are not the saved one. What that showed when it was chosen is no change.
    prevalences = {None, promise.own.prevalence} if name == "alert_rate" else {None}
    references = [(promise.counts.at(at), promise.instability(name)) for at in prevalences]
    references += [(promise.own.at(at), 0.0) for at in prevalences]
    stated = [old.rate(name) for old, _ in references]
    p_value = 1.0
    holds = True
    for sign in worse:
        one_sided = max(_excess(name, sign, new, *reference, TOLERANCE) for reference in references)
        p_value = min(p_value, len(worse) * one_sided)
        accepted = [*stated]
        if sign == worse[0]:
            accepted.append(_BEST_PROMISE[name])
            # A rate that is within the goal's limit need not be as good as promised.
            if goal.limit and goal.limit.rate == name and not goal.limit.per_day:
                accepted.append(goal.value)
        holds = holds and _is_not_inferior(new, name, sign, accepted, "promise")
    return Check(
        name,
        "promise",
        expected=promise.counts.at(None).rate(name),
        observed=new.rate(name),
        interval=new.interval(name),
        when_chosen=promise.own.at(None).rate(name),
        p_value=p_value,
        outcome="holds" if holds else "inconclusive",
        worse=worse,
    )


def _against_goal(limit: Limit, value: float, new: Confusion, promise: Promise) -> Check:
    name = limit.rate
    sign = -1 if limit.is_floor else 1
    own = promise.own.at(new.prevalence)
    allowed = limit.as_error(value)
    spent = limit.as_error(own.rate(name))
    # A stricter limit than the point met, as at a higher daily volume, keeps the relative error.
    scale = allowed / spent if spent > allowed else 1.0
    if promise.guaranteed:
        scale = 0.0

    def allowance(z: float) -> float:
        # A point meets its limit on the rows that chose it, and so only within their error.
        return math.hypot(_reach(new, name, -sign, z), scale * _reach(own, name, sign, z))

    # The point's own error keeps a limit from being broken, but does not make a missed one hold.
    holds = _is_not_inferior(new, name, sign, [min(value, 1.0)], "goal")
    return Check(
        name,
        "goal",
        expected=value,
        observed=new.rate(name),
        interval=new.interval(name),
        when_chosen=None,
        p_value=_p_value(sign * (new.rate(name) - value), allowance),
        outcome="holds" if holds else "inconclusive",
        worse=(sign,),
    )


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
    if allowance(_MAX_Z) <= excess:
        return float(ndtr(-_MAX_Z))
    return float(ndtr(-brentq(lambda z: allowance(z) - excess, 0, _MAX_Z, xtol=1e-6)))
