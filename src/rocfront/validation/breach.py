"""Refuse a model whose held-out rates are far beyond the limit of its goal."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans
from rocfront.core.operating_point import OperatingPoint
from rocfront.errors import RocfrontError
from rocfront.roc.counts import Confusion
from rocfront.roc.curves import ks_distance
from rocfront.threads import ignoring_warnings
from rocfront.validation.goal import Goal
from rocfront.validation.plan import ValidationPlan
from rocfront.validation.wording import NAMES, format_rate

# A breach has this many times the odds of error that the limit allows, and the limit lies outside
# the interval of this level. At the larger ratio, the uncertainty of few groups is no excuse.
_ODDS_RATIO, _GROSS_ODDS_RATIO, _LEVEL = 2, 4, 0.9999
_MIN_SHIFT, _MAX_PROBED_ROWS = 0.1, 2_000


def check_limit_kept(
    goal: Goal, plan: ValidationPlan, X: pd.DataFrame, alerts: Booleans, point: OperatingPoint
) -> None:
    """Raise an error that names the likely cause, if the folds break the limit beyond doubt.

    `alerts` are those of the folds' test rows, and `point` is the final model's.
    """
    if goal.limit is None:
        return
    sample = plan.sample[np.concatenate([fit.partition.test for fit in plan.fits[1:]])]
    held_out = Confusion.of(alerts, sample, goal.prevalence)
    by_row = Confusion.of(alerts, replace(sample, groups=None), goal.prevalence)
    name, limit = goal.limit
    if name == "max_alerts_per_day":
        name, limit = "max_alert_rate", limit * sum(plan.days or ()) / held_out.rows
    # In stratified folds, no column differs between training and test rows but by chance.
    may_shift = plan.scheme != "stratified"
    is_clear = may_shift and _is_breach(held_out, name, limit, _ODDS_RATIO)
    if not is_clear and not _is_breach(by_row, name, limit, _GROSS_ODDS_RATIO):
        return
    cause = "Too few rows or groups may have chosen the point. Give more, or loosen the limit."
    if may_shift and (columns := _most_shifted(X, plan, point)):
        rows = "later rows" if plan.scheme == "forward" else "held-out groups"
        cause = (
            f"The likely cause is {' or '.join(map(repr, columns))}, whose values on the {rows} "
            "are unlike those that the model was fitted on. Name it in `drop`, or fit to rows that "
            "are like the new ones."
        )
    elif plan.scheme == "forward":
        cause = "No column has shifted, so the risk or the volume has. Fit to recent rows alone."
    side, _, rate = name.partition("_")
    raise RocfrontError(
        f"The held-out {NAMES[rate]} is {format_rate(held_out.rate(rate))}, and the goal is at "
        f"{'most' if side == 'max' else 'least'} {limit:.3g}, so no model is saved. {cause}"
    )


def _is_breach(counts: Confusion, name: str, limit: float, odds_ratio: float) -> bool:
    side, _, rate = name.partition("_")
    observed, (low, high) = counts.rate(rate), counts.interval(rate, _LEVEL)
    errors, least, allowed = observed, low, limit
    if side == "min":
        errors, least, allowed = 1 - observed, 1 - high, 1 - limit
    # No sample shows a rate of 0, so such a limit asks for the fewest errors that can be had.
    return 0 < allowed < least and errors * (1 - allowed) >= odds_ratio * allowed * (1 - errors)


def _most_shifted(X: pd.DataFrame, plan: ValidationPlan, point: OperatingPoint) -> list[str]:
    """Return up to two columns, by the product of their shift and permutation importance."""
    folds = [fit.partition for fit in plan.fits[1:]]
    rng = np.random.default_rng(0)
    rows = X.iloc[rng.permutation(len(X))[:_MAX_PROBED_ROWS]]
    blame = {}
    for name, column in X.items():
        shift = np.mean([_distance(column.iloc[one.train], column.iloc[one.test]) for one in folds])
        if shift > _MIN_SHIFT:
            shuffled = rows.copy()
            shuffled[name] = rows[name].array.take(rng.permutation(len(rows)))
            with ignoring_warnings(UserWarning):
                changed = np.mean(point.predict(shuffled) != point.predict(rows))
            # A fold's model may use a column that the final one does not.
            blame[str(name)] = shift * (changed + 1 / len(rows))
    ranked = sorted(blame, key=blame.__getitem__, reverse=True)
    return [name for name in ranked[:2] if blame[name] >= blame[ranked[0]] / 10]


def _distance(first: pd.Series, second: pd.Series) -> float:
    """Return how well a column tells two sets of rows apart, from 0 to 1."""
    if first.empty or second.empty:
        return 0.0
    if isinstance(first.dtype, pd.CategoricalDtype):
        shares = [part.value_counts(normalize=True, dropna=False) for part in (first, second)]
        return float(shares[0].sub(shares[1], fill_value=0).abs().sum() / 2)
    one, other = (np.nan_to_num(np.asarray(part), nan=-np.inf) for part in (first, second))
    return ks_distance(one, other)
