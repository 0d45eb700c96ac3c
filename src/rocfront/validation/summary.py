"""Summarise a cross-validated procedure as JSON data.

The keys are public: ``rocfront fit --json`` prints them, and docs/command-line.md lists them.
"""

from typing import Any, NamedTuple

from rocfront.core.model import fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.transitional import point_counts
from rocfront.roc.rounding import at_most
from rocfront.validation.breakdown import rates
from rocfront.validation.result import Assessment

Summary = dict[str, Any]


class LimitViolation(NamedTuple):
    """A cross-validated rate that is on the wrong side of the requested limit.

    Attributes
    ----------
    rate : str
        Its key, such as "fpr" or "alerts_per_day".
    observed, limit : float
    significant : bool
        Whether the limit lies outside the observed rate's 95% interval.
    """

    rate: str
    observed: float
    limit: float
    significant: bool


def summarise(assessment: Assessment) -> Summary:
    """Return the settings, the held-out results and the final model's properties as strict JSON."""
    procedure, point, days = assessment.procedure, assessment.point, assessment.days
    held_out, counts, daily = (
        assessment.model.to_dict(days),
        point_counts(point),
        assessment.rows_per_day,
    )
    roles = {key: getattr(assessment.roles, key) for key in ("time", "weight", "amount")}
    return {
        "model": procedure.model,
        "seed": procedure.seed,
        "goal": procedure.goal._asdict(),
        "roles": roles | {"group": assessment.group},
        "data": assessment.description,
        "cross_validation": {
            **{key: value for key, value in held_out.items() if key not in ("is_flag", "note")},
            "scheme": assessment.scheme,
            "rows": len(assessment.sample),
            "days": days,
            "group": assessment.group,
            "folds": [fold.to_dict() for fold in assessment.folds],
        },
        "baselines": [baseline.to_dict(days) for baseline in assessment.baselines],
        "subgroups": {
            name: [subgroup.to_dict() for subgroup in subgroups]
            for name, subgroups in assessment.subgroups.items()
        },
        "budgets": [budget.to_dict(days) for budget in assessment.budgets],
        "operating_point": {
            **rates(counts, counts.rows / daily if daily else None),
            "rows_per_day": daily,
            "estimated_on": point.estimated_on,
            "fitted_rows": assessment.training_rows,
            "calibration_rows": assessment.calibration_rows,
            "guarantee": point.guarantee,
        },
        "rule": _exported_rule(point) if procedure.has_rule or procedure.max_rules else None,
        "importances": None if procedure.has_rule else feature_importances(point.model),
    }


def limit_violation(summary: Summary) -> LimitViolation | None:
    """Return how the cross-validated rates miss the goal's limit, or None if they do not."""
    held_out = summary["cross_validation"]
    for name, limit in summary["goal"].items():
        side, _, rate = name.partition("_")
        if side not in ("max", "min") or limit is None or (observed := held_out[rate]) is None:
            continue
        if not (at_most(observed, limit) if side == "max" else at_most(limit, observed)):
            low, high = held_out[f"{rate}_interval"]
            return LimitViolation(rate, observed, limit, significant=not low <= limit <= high)
    return None


def _exported_rule(point: OperatingPoint) -> dict[str, str | None]:
    """Return the rule as text and Python. The caller adds the SQL if it has a dialect."""
    return {"text": point.to_text(), "sql": None, "python": point.to_python()}


def feature_importances(estimator: Any) -> dict[str, float]:
    """Return the importance of each feature by name, in descending order."""
    names = fitted_model(estimator).encoding.columns.names
    importances = zip(map(str, names), estimator.feature_importances_.tolist(), strict=True)
    return dict(sorted(importances, key=lambda pair: -pair[1]))
