"""Judge a fitted point by its folds: refuse a broken limit, and warn of lesser faults."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from rocfront.arrays import Booleans, Floats
from rocfront.core.goal import Goal
from rocfront.core.model import fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.training import TrainingData
from rocfront.errors import RocfrontError
from rocfront.io.roles import Roles
from rocfront.messages import Message, Notice, warning
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.curves import ks_distance
from rocfront.roc.rounding import keeps
from rocfront.validation.result import Rates, Scheme, limited_rate
from rocfront.validation.splits import Plan
from rocfront.validation.wording import NAMES, format_rate, format_value

# A breach has this many times the odds of error that the limit allows, and the limit lies outside
# the interval of this level. At the larger ratio, the interval is not widened for groups.
_ODDS_RATIO = 2
_GROSS_ODDS_RATIO = 4
_BREACH_LEVEL = 0.9999
# A column is suspected from this distance between its training and test rows.
_MIN_SHIFT = 0.1
_MAX_PROBED_ROWS = 2_000
# The FPR from which a point is no filter, and the odds ratio from which two rates are unlike.
_NEARLY_ALL = 0.95
_UNLIKE = 1.5


def is_breached(goal: Goal, alerts: Booleans, sample: Sample, scheme: Scheme) -> bool:
    """Return whether the folds' `alerts` break the limit beyond doubt. It must not be per day."""
    limit = goal.limit
    if limit is None:
        return False
    allowed = limit.as_error(goal.value)

    def exceeds(rows: Sample, odds_ratio: float) -> bool:
        counts = Confusion.of(alerts, rows, goal.prevalence)
        errors = limit.as_error(counts.rate(limit.rate))
        least = min(map(limit.as_error, counts.interval(limit.rate, _BREACH_LEVEL)))
        # No sample shows a rate of 0, so such a limit asks for the fewest errors that can be had.
        return 0 < allowed < least and errors * (1 - allowed) >= odds_ratio * allowed * (1 - errors)

    # In stratified folds, no column differs between training and test rows but by chance.
    if scheme != "stratified" and exceeds(sample, _ODDS_RATIO):
        return True
    return exceeds(replace(sample, groups=None), _GROSS_ODDS_RATIO)


def breach_error(
    goal: Goal, held_out: Rates, data: TrainingData, plan: Plan, point: OperatingPoint
) -> RocfrontError:
    """Return the error for a limit that `is_breached`, with its likely cause."""
    assert goal.limit is not None
    columns = [] if plan.scheme == "stratified" else _most_shifted(data, plan, point)
    cause = Message("Give more rows or groups, fit to recent rows alone, or loosen the limit.")
    if columns:
        cause = Message(
            "The likely cause is {columns:names}, whose held-out values are unlike those that the "
            "model was fitted on. Name it in {drop:option}, or fit to rows like the new ones.",
            columns=columns,
        )
    rate = limited_rate(goal.limit)
    message = Message(
        "The held-out {rate:words} is {observed:words}, and the goal is at {side:words} "
        "{limit:g}, so no model is saved. {cause}",
        rate=NAMES[rate],
        observed=format_value(rate, held_out.rate(rate)),
        side="least" if goal.limit.is_floor else "most",
        limit=goal.value,
        cause=cause,
    )
    return RocfrontError(message)


def _most_shifted(data: TrainingData, plan: Plan, point: OperatingPoint) -> list[str]:
    """Return up to two columns, by the product of their shift and permutation importance."""
    model = fitted_model(point.model)
    rng = np.random.default_rng(0)
    probed = data.matrix[rng.permutation(len(data.matrix))[:_MAX_PROBED_ROWS]]
    probed = model.encoding.recode(probed, data.schema)
    alerts = model.fires(probed, point.choice)
    blame = {}
    for j, name in enumerate(data.schema.names):
        shift = _shift(data, j, plan)
        if shift > _MIN_SHIFT:
            shuffled = probed.copy()
            shuffled[:, j] = probed[rng.permutation(len(probed)), j]
            changed = np.mean(model.fires(shuffled, point.choice) != alerts)
            # A fold's model may use a column that the final one does not.
            blame[str(name)] = shift * (changed + 1 / len(probed))
    ranked = sorted(blame, key=blame.__getitem__, reverse=True)
    return [name for name in ranked[:2] if blame[name] >= blame[ranked[0]] / 10]


def _shift(data: TrainingData, j: int, plan: Plan) -> float:
    """Return how well a column tells the folds' training rows from their test rows, from 0 to 1."""
    values = np.nan_to_num(data.matrix[:, j], nan=-np.inf)
    is_categorical = data.schema.sources[j].kind == "category"
    distance = _total_variation if is_categorical else ks_distance
    return float(np.mean([distance(values[fold.train], values[fold.test]) for fold in plan.folds]))


def _total_variation(first: Floats, second: Floats) -> float:
    one, other = (pd.Series(values).value_counts(normalize=True) for values in (first, second))
    return float(one.sub(other, fill_value=0).abs().sum() / 2)


def cautions(goal: Goal, held_out: Rates, own: Confusion, roles: Roles) -> list[Notice]:
    """Return a warning of each way in which a point with the counts `own` may disappoint."""
    found = [
        _limit_missed(goal, held_out, roles),
        _degenerate(goal, held_out.counts, own),
        _unlike_the_folds(held_out.counts, own),
    ]
    return [notice for notice in found if notice is not None]


def _limit_missed(goal: Goal, held_out: Rates, roles: Roles) -> Notice | None:
    if goal.limit is None:
        return None
    rate = limited_rate(goal.limit)
    observed = held_out.rate(rate)
    interval = held_out.interval(rate)
    if observed is None or interval is None:
        return None
    if keeps(observed, goal.value, goal.limit.is_floor):
        return None
    is_chance = interval[0] <= goal.value <= interval[1]
    remedy = "Leave a margin if the limit is strict."
    if goal.confidence is None and roles.weight is None and (is_chance or roles.time is None):
        remedy = "Add {confidence:option} 0.95 for a point that keeps to it on new rows."
    # Enough significant digits that the rate does not print as the limit itself.
    digits = next(n for n in range(3, 18) if float(f"{observed:.{n}g}") != goal.value)
    return warning(
        "limit_missed",
        "The held-out {rate:words} of {observed:words} is {side:words} of {limit:g}{chance:words}. "
        "{remedy}",
        rate=NAMES[rate],
        observed=f"{observed:,.1f}" if observed >= 100 else f"{observed:#.{digits}g}",
        side="below the goal" if goal.limit.is_floor else "above the budget",
        limit=goal.value,
        chance=", though by no more than chance explains" if is_chance else "",
        remedy=Message(remedy),
    )


def _degenerate(goal: Goal, held_out: Confusion, own: Confusion) -> Notice | None:
    """Warn of a point that flags too little or too much to be of use."""
    if not goal.is_set and (held_out.tpr < 0.5 or not own.tp):
        return warning(
            "misses_most",
            "This point misses most positives. Set the trade-off with {max_fpr:option} or "
            "{min_tpr:option}.",
        )
    if not own.tp or not held_out.tp:
        template = "The saved point, or that of every fold, finds no positive. Loosen the goal."
        return warning("finds_nothing", template)
    if goal.is_set and own.fpr >= _NEARLY_ALL:
        template = "The goal lets the saved point flag nearly every row. Tighten it."
        return warning("flags_nearly_all", template)
    return None


def _unlike_the_folds(held_out: Confusion, own: Confusion) -> Notice | None:
    """Warn if the saved point is expected to err clearly more than those of the folds did."""
    for rate, high, low in (("fpr", own, held_out), ("tpr", held_out, own)):
        is_apart = high.interval(rate)[0] > low.interval(rate)[1]
        if own.tp and is_apart and logit(high.rate(rate)) - logit(low.rate(rate)) > np.log(_UNLIKE):
            return warning(
                "unlike_the_folds",
                "The saved point is unlike those of the folds: its {rate:words} is {own:words} by "
                "its own estimate, against {held_out:words} held out. The held-out rates may not "
                "describe it, so check it on new rows with 'rocfront evaluate'.",
                rate=NAMES[rate],
                own=format_rate(own.rate(rate)),
                held_out=format_rate(held_out.rate(rate)),
            )
    return None
