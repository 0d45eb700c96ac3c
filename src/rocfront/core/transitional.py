"""Names that their callers are leaving. Deleted when the last has."""

from dataclasses import replace
from typing import Any, NamedTuple

from rocfront.core.goal import Goal
from rocfront.core.model import FittedModel, fitted_model
from rocfront.core.operating_point import (
    OperatingPoint,
    with_calibration_rows,
)
from rocfront.core.selection import choose_point
from rocfront.documents import Document
from rocfront.roc.counts import Confusion


class PointInternals(NamedTuple):
    """Transitional."""

    model: FittedModel
    choice: Any


def point_internals(point: OperatingPoint) -> PointInternals:
    """Transitional."""
    return PointInternals(fitted_model(point.model), point.choice)


def point_counts(point: OperatingPoint) -> Confusion:
    """Transitional."""
    return point.counts


def point_request(point: OperatingPoint) -> Goal | None:
    """Transitional."""
    return point.goal


def point_record(point: OperatingPoint) -> Document:
    """Transitional."""
    return point.record


def with_record(point: OperatingPoint, **entries: Any) -> OperatingPoint:
    """Transitional."""
    return replace(point, record=point.record | entries)


def choose(
    estimator: Any, request: Any, calibration: Any, *, held_out: bool = False
) -> OperatingPoint:
    """Transitional."""
    goal = Goal(**request.to_dict())
    if calibration is None:
        return choose_point(estimator, goal)
    X, labels, sample = calibration
    model = fitted_model(estimator)
    matrix, y = model.encode_labelled(X, labels, model.candidates.choices, warn=False)
    point = choose_point(estimator, goal, matrix, replace(sample, y=y), held_out=held_out)
    kept = sample.row_weights > 0
    return with_calibration_rows(point, matrix[kept], y[kept])


def choose_on(
    estimator: Any, request: Any, matrix: Any, sample: Any, *, held_out: bool = False
) -> OperatingPoint:
    """Transitional."""
    return choose_point(estimator, Goal(**request.to_dict()), matrix, sample, held_out=held_out)


def fit_sample(estimator: Any, X: Any, y: Any, sample: Any) -> None:
    """Transitional."""
    from rocfront.core.classifier import fit_encoded
    from rocfront.core.training import encode_training

    data = encode_training(X, y, estimator.pos_label, scores=estimator._takes_scores)  # noqa: SLF001
    fit_encoded(estimator, replace(data, sample=replace(sample, y=data.sample.y)))
