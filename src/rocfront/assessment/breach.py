"""Refuse a model whose held-out rates are far beyond the limit of its goal."""

import numpy as np
import pandas as pd

from rocfront import roc
from rocfront.arrays import Booleans, Floats
from rocfront.assessment.goal import Goal
from rocfront.assessment.plan import ValidationPlan
from rocfront.assessment.wording import NAMES, format_rate
from rocfront.errors import RocfrontError
from rocfront.roc.counts import Confusion

# A breach has at least this many times the odds of error that the limit allows, and the limit
# lies outside the interval of this level.
_ODDS_RATIO, _LEVEL = 2, 0.9999


def check_limit_kept(
    goal: Goal, held_out: Confusion, plan: ValidationPlan, X: pd.DataFrame, alerts: Booleans
) -> None:
    """Raise an error that names the likely cause, if the folds break the limit beyond doubt.

    `alerts` are those of the folds' test rows.
    """
    if goal.limit is None:
        return
    name, limit = goal.limit
    if name == "max_alerts_per_day":
        name, limit = "max_alert_rate", limit * sum(plan.days or ()) / held_out.rows
    side, _, rate = name.partition("_")
    observed, (low, high) = held_out.rate(rate), held_out.interval(rate, _LEVEL)
    errors, least, allowed = observed, low, limit
    if side == "min":
        errors, least, allowed = 1 - observed, 1 - high, 1 - limit
    # No sample shows a rate of 0, so such a limit asks for the fewest errors that can be had.
    if not 0 < allowed < least or errors * (1 - allowed) < _ODDS_RATIO * allowed * (1 - errors):
        return
    cause = "Too few rows or groups may have chosen the point. Give more, or loosen the limit."
    # In stratified folds, no column differs between training and test rows but by chance.
    column = None if plan.scheme == "stratified" else _most_shifted(X, plan, alerts)
    if column is not None:
        rows = "later rows" if plan.scheme == "forward" else "held-out rows"
        cause = (
            f"The likely cause is {column!r}, whose values on the {rows} are unlike those that "
            "the model was fitted on. Name it in `drop`, or fit to rows that are like the new ones."
        )
    elif plan.scheme == "forward":
        cause = "No column has shifted, so the risk or the volume has. Fit to recent rows alone."
    raise RocfrontError(
        f"The held-out {NAMES[rate]} is {format_rate(observed)}, and the goal is at "
        f"{'most' if side == 'max' else 'least'} {limit:.3g}, so no model is saved. {cause}"
    )


def _most_shifted(X: pd.DataFrame, plan: ValidationPlan, alerts: Booleans) -> str | None:
    """Return the column whose shift from training to test rows best explains the alerts."""
    folds = [fit.partition for fit in plan.fits[1:]]
    tested = np.concatenate([fold.test for fold in folds])
    blame = {}
    for name, column in X.items():
        shifts = [_distance(column.iloc[fold.train], column.iloc[fold.test]) for fold in folds]
        values = column.iloc[tested]
        # If every later row is an alert, no column tells the alerts from the others.
        relevance = 0.1 + _distance(values[alerts], values[~alerts])
        if np.mean(shifts) > 0.1:
            blame[str(name)] = np.mean(shifts) * relevance
    return max(blame, key=blame.__getitem__, default=None)


def _distance(first: pd.Series, second: pd.Series) -> float:
    """Return how well a column tells two sets of rows apart, from 0 to 1."""
    if first.empty or second.empty:
        return 0.0
    if isinstance(first.dtype, pd.CategoricalDtype):
        shares = [part.value_counts(normalize=True, dropna=False) for part in (first, second)]
        return float(shares[0].sub(shares[1], fill_value=0).abs().sum() / 2)
    values: Floats = np.nan_to_num(np.concatenate([first, second]), nan=-np.inf)
    fp, tp, _ = roc.curve(values, np.arange(len(values)) >= len(first))
    return float(np.abs(tp / len(second) - fp / len(first)).max())
