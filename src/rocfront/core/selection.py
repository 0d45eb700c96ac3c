"""The choice of an operating point: by a limit on one rate, by costs, or with a guarantee."""

import copy
import math
from dataclasses import replace
from typing import Any

from rocfront.arrays import Floats
from rocfront.core.duplicates import counted_rows
from rocfront.core.encoding import Encoding
from rocfront.core.goal import Goal
from rocfront.core.guaranteed import choose_with_guarantee
from rocfront.core.model import CrispModel, fitted_model
from rocfront.core.operating_point import Estimator, OperatingPoint, with_calibration_rows
from rocfront.core.overlap import Overlap
from rocfront.core.point_state import counts_to_fields
from rocfront.core.sample import check_both_classes, checked_sample
from rocfront.errors import RocfrontError
from rocfront.messages import counted, warn_caller
from rocfront.roc.candidates import Candidates, UnattainableError, rounded_down, rounded_up
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.rounding import at_most

_CALIBRATION = "calibration rows"
_REFUSED_OVERLAP = 0.05


def choose(
    estimator: Estimator, request: Any, calibration: Any, *, held_out: bool = False
) -> OperatingPoint:
    """Return the point of a fitted `estimator` that best meets `request`.

    `calibration` is None, `(X, y[, sample_weight[, groups]])`, or `(X, y, sample)` where a `Sample`
    gives the weights, groups and amounts. `held_out` is as in `choose_on`.
    """
    request = Goal(**request.to_dict())
    model = fitted_model(estimator)
    if calibration is None:
        if request.confidence is not None:
            raise RocfrontError(
                "confidence needs rows that played no part in fitting. Hold some back, and pass "
                "them as calibration=(X, y)."
            )
        # The point keeps a shallow copy, which a later `fit` of the original does not affect.
        return _select(copy.copy(estimator), model.candidates, request)
    if not isinstance(calibration, tuple | list) or not 2 <= len(calibration) <= 4:
        raise RocfrontError(
            "calibration must be a pair. Pass calibration=(X, y), or (X, y, sample_weight, groups)."
        )
    X, labels, *extras = calibration
    matrix, y = model.encode_labelled(X, labels, model.candidates.choices, warn=not held_out)
    if extras and isinstance(extras[0], Sample):
        sample = replace(extras[0], y=y)
    else:
        rows, sample = counted_rows(matrix, checked_sample(y, *extras))
        matrix, y = matrix[rows], y[rows]
    point = choose_on(estimator, request, matrix, sample, held_out=held_out)
    kept = slice(None) if sample.weights is None else sample.weights > 0
    return with_calibration_rows(point, matrix[kept], y[kept])


def choose_on(
    estimator: Estimator,
    request: Any,
    matrix: Floats,
    sample: Sample,
    *,
    held_out: bool = False,
) -> OperatingPoint:
    """Return the point that best meets `request` on encoded calibration rows.

    `held_out` says that the caller itself kept those rows from the fit.
    """
    request = Goal(**request.to_dict())
    estimator = copy.copy(estimator)
    model = fitted_model(estimator)
    if not held_out:
        if overlap := model.encoding.training_overlap(matrix, sample.y):
            _report_overlap(overlap)
        _report_groups(model.encoding, sample, request)
    if request.confidence is not None:
        choice, counts, guarantee = choose_with_guarantee(model, request, matrix, sample)
        point = _new_point(estimator, choice, counts, _CALIBRATION, request)
        return replace(point, guarantee=guarantee)
    check_both_classes(sample, "calibration")
    return _select(estimator, model.candidates_on(matrix, sample, _CALIBRATION), request)


def _report_groups(encoding: Encoding, sample: Sample, request: Goal) -> None:
    """Refuse calibration rows with a good share of training groups, and warn of a few."""
    problem = "on which the model looks better than it does on new groups"
    remedy = "Hold whole groups back from fit. If these are other groups, give them other names."
    if (share := encoding.training_group_share(sample)) >= _REFUSED_OVERLAP:
        raise RocfrontError(
            f"About {share:.0%} of the calibration groups are training groups, {problem}. {remedy}"
        )
    if share:
        warn_caller(f"A few of the calibration groups are training groups, {problem}. {remedy}")
    if request.confidence and encoding.training_groups is not None and sample.groups is None:
        raise RocfrontError(
            "The model was fitted on rows in groups, and a guarantee must count groups too. Pass "
            "calibration=(X, y, None, groups). If these rows are independent, give each a group "
            "of its own."
        )


def _report_overlap(overlap: Overlap) -> None:
    """Refuse calibration rows with a good share of training rows, and warn of a few."""
    problem = "on which the model looks better than it is"
    remedy = "Hold rows back from fit, and calibrate on those alone."
    if overlap.whole:
        raise RocfrontError(f"The calibration rows are the training rows, {problem}. {remedy}")
    if overlap.extent >= _REFUSED_OVERLAP:
        raise RocfrontError(
            f"The calibration rows include training rows, {problem}: in one class, about "
            f"{max(overlap.share, 0.01):.0%} of them, beyond what chance explains. {remedy}"
        )
    warn_caller(f"A few of the calibration rows are training rows, {problem}. {remedy}")


def _select(estimator: Estimator, candidates: Candidates, request: Goal) -> OperatingPoint:
    """Return the best of `candidates`, or the default point if `request` has no goal."""
    model, index = fitted_model(estimator), _best(candidates, request)
    choice = model.default_choice() if index is None else candidates.choices[index]
    costs, prevalence = request.costs, request.prevalence
    if index is None and isinstance(model, CrispModel):
        index = candidates.choices.index(choice)
        if candidates is model.candidates:
            # The same rows chose the default rule, for its balanced accuracy.
            costs, prevalence = (1, 1), 0.5
    elif index is None:
        # No score lies between the default threshold and this one, so their counts are equal.
        index = candidates.choices.index(min(one for one in candidates.choices if one >= choice))
    counts = candidates.confusion(index)
    if costs is not None:
        counts = candidates.cheapest_confusion(index, *costs, prevalence)
    if request.limit is not None and index == candidates.order[0] and request.min_tpr is None:
        name, limit = request.limit.name, request.value
        warn_caller(
            f"The point flags nothing, since every rule or threshold that flags a row would exceed "
            f"{name}={limit:g} on new rows. Raise {name}, or give more rows."
        )
    point = _new_point(estimator, choice, counts, candidates.estimated_on, request)
    return replace(point, optimistic=candidates.optimistic)


def _best(candidates: Candidates, request: Goal) -> int | None:
    """Return the position of the point that meets the goal, or raise if the rows are too few."""
    index, problem = best_position(candidates, request), _too_few_rows(candidates, request)
    if problem is None:
        return index
    if index is None or index != candidates.separating():
        raise UnattainableError(problem)
    # The folds lose the positive at the boundary. If they lose more, the separation is luck.
    if candidates.fp[index] or candidates.tp[index] < candidates.positives - candidates.units[1]:
        raise UnattainableError(problem)
    # More rows would not change the choice of a point that separates the classes.
    warn_caller(f"The point separates the classes, but may break the limit on new rows. {problem}")
    return index


def _new_point(
    estimator: Estimator, choice: Any, counts: Confusion, estimated_on: str, request: Goal
) -> OperatingPoint:
    fields = counts_to_fields(counts.at(request.prevalence))
    return OperatingPoint(
        estimator, choice, estimated_on=estimated_on, optimistic=False, _request=request, **fields
    )


def _too_few_rows(candidates: Candidates, goal: Goal) -> str | None:
    """Return a message if the limit allows less than one error on the rows of `candidates`."""
    if goal.limit is None or goal.min_precision is not None:
        return None
    name, limit = goal.limit.name, goal.value
    allowed = 1 - limit if name == "min_tpr" else limit
    step = candidates.resolution(goal.limit.rate, goal.prevalence)
    if at_most(min(step, 1), allowed):
        return None
    row = {"max_fpr": "negative", "min_tpr": "positive"}.get(name, "row")
    needs = "no number of them can show that it holds. Loosen"
    if allowed:
        least = math.ceil(round(1 / allowed, 6))
        needs = f"it takes at least {least:,}. Give more rows, or loosen"
    looser = rounded_down(max(1 - step, 0)) if name == "min_tpr" else rounded_up(min(step, 1))
    return (
        f"The table is too small for {name}={limit:g}: the {candidates.estimated_on} have "
        f"{counted(round(1 / step), f'independent {row}')}, and {needs} {name} to {looser}."
    )


def best_position(candidates: Candidates, goal: Goal) -> int | None:
    """Return the position of the candidate that meets the goal best, if there is a goal."""
    separating = candidates.separating()
    if separating is not None and _is_kept(goal, candidates, separating):
        return separating
    if goal.max_fpr is not None:
        return candidates.max_tpr_at_fpr(goal.max_fpr)
    if goal.min_tpr is not None:
        return candidates.min_fpr_at_tpr(goal.min_tpr)
    if goal.min_precision is not None:
        return candidates.max_tpr_at_precision(goal.min_precision, goal.prevalence)
    if goal.max_alert_rate is not None:
        return candidates.max_tpr_at_alert_rate(goal.max_alert_rate, goal.prevalence)
    if goal.costs is not None:
        return candidates.min_expected_cost(*goal.costs, goal.prevalence)
    return None


def _is_kept(goal: Goal, candidates: Candidates, index: int) -> bool:
    """Return whether the goal limits a count of errors, and the point at `index` keeps it."""
    if goal.limit is None or goal.min_precision is not None:
        return False
    name, limit = goal.limit.name, goal.value
    rate = candidates.rates(goal.limit.rate, goal.prevalence)[index]
    return bool(at_most(limit, rate) if name == "min_tpr" else at_most(rate, limit))
