"""The choice of an operating point: by a limit on one rate, by costs, or with a guarantee."""

import copy
from dataclasses import replace
from typing import Any

from rocfront.arrays import Floats
from rocfront.base.encoding import Encoding
from rocfront.base.guaranteed import choose_with_guarantee
from rocfront.base.model import CrispModel, fitted_model
from rocfront.base.operating_point import Estimator, OperatingPoint, with_calibration_rows
from rocfront.base.overlap import Overlap
from rocfront.base.point_state import counts_to_fields
from rocfront.base.request import Request
from rocfront.base.sample import check_both_classes, checked_sample
from rocfront.errors import RocfrontError
from rocfront.roc.candidates import Candidates, rounded_down
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.rounding import at_most
from rocfront.tables.schema.encoding_warnings import warn_caller

_CALIBRATION = "calibration rows"
_REFUSED_OVERLAP = 0.05
# A precision gets a warning if its interval reaches below this share of what was asked for.
_DOUBTFUL_PRECISION = 0.7


def choose(
    estimator: Estimator, request: Request, calibration: Any, *, held_out: bool = False
) -> OperatingPoint:
    """Return the point of a fitted `estimator` that best meets `request`.

    `calibration` is None, `(X, y[, sample_weight[, groups]])`, or `(X, y, sample)` where a `Sample`
    gives the weights, groups and amounts. `held_out` is as in `choose_on`.
    """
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
        sample = checked_sample(y, *extras)
    point = choose_on(estimator, request, matrix, sample, held_out=held_out)
    counted = slice(None) if sample.weights is None else sample.weights > 0
    return with_calibration_rows(point, matrix[counted], y[counted])


def choose_on(
    estimator: Estimator,
    request: Request,
    matrix: Floats,
    sample: Sample,
    *,
    held_out: bool = False,
) -> OperatingPoint:
    """Return the point that best meets `request` on encoded calibration rows.

    `held_out` says that the caller itself kept those rows from the fit.
    """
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


def _report_groups(encoding: Encoding, sample: Sample, request: Request) -> None:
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
        warn_caller(
            "The model was fitted with groups, but the calibration rows have none, so the "
            "guarantee takes them to be independent. If they are not, pass "
            "calibration=(X, y, None, groups)."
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


def _select(estimator: Estimator, candidates: Candidates, request: Request) -> OperatingPoint:
    """Return the best of `candidates`, or the default point if `request` has no goal."""
    if (best := request.best(candidates)) is not None:
        point = _point_at(estimator, candidates, best, request)
        true, alerts = candidates.expected_fraction("precision", request.prevalence)
        _warn_if_doubtful(point, request, true[best] / alerts[best] if alerts[best] else 0.0)
        return point
    model = fitted_model(estimator)
    default = model.default_choice()
    if isinstance(model, CrispModel):
        counted = default
    else:
        # No score lies between the default threshold and this one, so their counts are equal.
        counted = min(threshold for threshold in candidates.choices if threshold >= default)
    point = _point_at(estimator, candidates, candidates.choices.index(counted), request)
    return replace(point, _choice=default, optimistic=candidates is model.candidates)


def _point_at(
    estimator: Estimator, candidates: Candidates, index: int, request: Request
) -> OperatingPoint:
    choice, counts = candidates.choices[index], candidates.confusion(index)
    return _new_point(estimator, choice, counts, candidates.estimated_on, request)


def _new_point(
    estimator: Estimator, choice: Any, counts: Confusion, estimated_on: str, request: Request
) -> OperatingPoint:
    fields = counts_to_fields(counts.at(request.prevalence))
    return OperatingPoint(
        estimator, choice, estimated_on=estimated_on, optimistic=True, _request=request, **fields
    )


def _warn_if_doubtful(point: OperatingPoint, request: Request, expected_precision: float) -> None:
    """Warn of a point that keeps its limit only in a way that the user cannot have meant."""
    if request.max_alert_rate and not point.tp:
        warn_caller(
            f"The best point with an alert rate of at most {request.max_alert_rate:g} finds none "
            "of the positives, since every rule or threshold that finds any flags more rows. "
            "Raise max_alert_rate."
        )
    if (floor := request.min_precision) is None:
        return
    if (low := point.precision_interval[0]) < _DOUBTFUL_PRECISION * floor:
        warn_caller(
            f"The precision of {point.precision:.3g} rests on few rows, and may be as low as "
            f"{low:.2g}. Check it on more rows with evaluate."
        )
    elif not at_most(floor, expected_precision):
        warn_caller(
            f"The precision is {point.precision:.3g} on the rows that chose the point, but expect "
            f"about {rounded_down(expected_precision)} on new rows. Lower min_precision, or pass "
            "held-out rows as calibration."
        )
