"""Choose a new operating point on labelled rows, without a refit, and give it its own promise."""

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.arguments import check_both_classes, check_positive_known
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.profile import profile_of
from rocfront.core.request import Request
from rocfront.core.transitional import choose_on, point_internals
from rocfront.errors import RocfrontError
from rocfront.messages import quote_values
from rocfront.roc.counts import Confusion, Sample
from rocfront.seeds import assign_stratified_folds, assign_stratified_group_folds
from rocfront.threads import ignoring_warnings
from rocfront.validation.goal import Goal
from rocfront.validation.monitoring.new_rows import NewRows
from rocfront.validation.monitoring.promise import (
    saved_profile,
    with_hours,
    with_promise,
    with_rows,
)
from rocfront.validation.timeline import rows_per_day, stamp_days

_FOLDS = 5


def request_on(goal: Goal, rows: NewRows) -> Request:
    """Return `goal` as the estimators take it, at the daily volume of these rows."""
    if rows.dates is None:
        return goal.request()
    return goal.request(rows_per_day(rows.dates, rows.roles.weights, rows.hourly, rows.stamp_days))


def rethreshold(point: OperatingPoint, goal: Goal, rows: NewRows) -> OperatingPoint:
    """Return the point of the same model that meets `goal` best on the labelled `rows`.

    From then on they are its reference for drift, and it recognises them.
    """
    model = point_internals(point).model
    columns = model.encoding.columns
    check_positive_known(point.model.pos_label, point.model.classes_, "A goal")
    if rows.target is None:
        raise RocfrontError("A new point needs labels. Give a file with them, and name `target`.")
    if lacking := sorted(rows.unusable.intersection(model.used_columns(model.candidates.choices))):
        names = quote_values([str(columns.names[j]) for j in lacking])
        raise RocfrontError(
            f"A new point is chosen among all the model's rules, and some test {names}, which the "
            "file lacks or has invalid cells in. Give those columns as in training."
        )
    matrix, sample = rows.matrix[rows.labelled], rows.sample[rows.labelled]
    check_both_classes(sample, "labelled")
    request = request_on(goal, rows)
    # The same customers may well return, but a guarantee is about new groups and refuses them.
    chosen = choose_on(point.model, request, matrix, sample, held_out=request.confidence is None)
    held_out, folds = _cross_validate(point, request, matrix, sample)
    roles = {role: getattr(rows.roles.names, role) for role in ("time", "weight", "amount")}
    roles |= {"target": rows.target, "group": rows.group, "positive": rows.positive}
    chosen = with_promise(chosen, goal, roles, held_out, folds, "held-out calibration rows")
    step = rows.stamp_days if rows.dates is None else stamp_days(rows.dates, rows.stamp_days)
    chosen = with_hours(chosen, rows.hourly, step)
    profile = profile_of(rows.matrix, rows.sample, columns, is_training=False)
    earlier = saved_profile(point)
    if profile and earlier:
        profile = tuple(earlier[j] if j in rows.absent else new for j, new in enumerate(profile))
    return with_rows(chosen, rows.matrix, rows.sample.y, rows.labelled, profile)


def _cross_validate(
    point: OperatingPoint, request: Request, matrix: Floats, sample: Sample
) -> tuple[Confusion | None, list[Confusion]]:
    """Count each fold at the point that the others choose, unless one of them cannot choose."""
    if request.confidence is not None:
        # On fewer rows a guarantee takes a wider margin, so the folds would promise too little.
        return None, []
    rng, alerts, folds = np.random.default_rng(0), np.zeros(len(sample), dtype=bool), []
    if sample.groups is None:
        fold_of = assign_stratified_folds(sample.y, _FOLDS, rng)
    else:
        fold_of = assign_stratified_group_folds(sample.y, sample.groups, _FOLDS, rng)
    for fold in np.unique(fold_of):
        test = fold_of == fold
        try:
            with ignoring_warnings():
                rest = matrix[~test], sample[~test]
                chosen = choose_on(point.model, request, *rest, held_out=True)
        except RocfrontError:
            return None, []
        model, choice = point_internals(chosen)
        alerts[test] = model.fires(matrix[test], choice)
        folds.append(Confusion.of(alerts[test], sample[test]))
    return Confusion.of(alerts, sample, request.prevalence), folds
