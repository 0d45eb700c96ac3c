"""Summarise an evaluation as JSON data.

The keys are public: ``rocfront evaluate --json`` prints them, and docs/command-line.md lists them.
"""

from typing import Any

from rocfront.core.model import CrispModel, fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.transitional import point_counts
from rocfront.validation.breakdown import Slice, rates
from rocfront.validation.monitoring.promise import Promise, promise_of, saved_goal
from rocfront.validation.monitoring.result import Evaluation
from rocfront.validation.monitoring.wording import verdict_sentence

_WITHOUT_LABELS = ("name", "rows", "groups", "alert")


def summarise(evaluation: Evaluation) -> dict[str, Any]:
    """Return all the findings as strict JSON."""
    model, confusion, days = evaluation.model, evaluation.confusion, evaluation.labelled_days
    observed = None
    if confusion is not None:
        scored = model.to_dict() if model is not None and not model.is_flag else {}
        observed = {key: scored.get(key) for key in ("auc", "auc_interval")}
        observed |= rates(confusion, days)

    def parts(slices: list[Slice]) -> list[dict[str, Any]]:
        return [
            {
                key: value if confusion is not None or key.startswith(_WITHOUT_LABELS) else None
                for key, value in part.to_dict().items()
            }
            for part in slices
        ]

    new_point = evaluation.new_point
    return {
        "verdict": evaluation.verdict,
        "message": verdict_sentence(evaluation),
        "data": {
            "rows": evaluation.rows,
            "labelled_rows": 0 if evaluation.sample is None else len(evaluation.sample),
            "days": evaluation.days,
            "training_rows": evaluation.training_rows,
            "target": evaluation.target,
            "positive": evaluation.positive,
            "group": evaluation.group,
            **evaluation.roles._asdict(),
        },
        "goal": evaluation.goal._asdict(),
        "promise": _promise(evaluation.promise),
        "alerts": {
            "count": evaluation.alerts,
            "alert_rate": evaluation.alert_rate,
            "alert_rate_interval": evaluation.alert_rate_interval,
            "alerts_per_day": evaluation.alerts_per_day,
        },
        "observed": observed,
        "checks": [check._asdict() | {"broken": check.broken} for check in evaluation.checks],
        "unchecked": evaluation.unchecked,
        "periods": parts(evaluation.periods),
        "subgroups": {name: parts(slices) for name, slices in evaluation.subgroups.items()},
        "baselines": [baseline.to_dict(days) for baseline in evaluation.baselines],
        "budgets": [budget.to_dict(days) for budget in evaluation.budgets],
        "drift": [column._asdict() for column in evaluation.drift],
        "new_point": None if new_point is None else _new_point(new_point, days),
        "notes": evaluation.notes,
        "warnings": evaluation.warnings,
    }


def _promise(promise: Promise) -> dict[str, Any]:
    basis = {"estimated_on": promise.estimated_on, "optimistic": promise.optimistic}
    return rates(promise.confusion) | basis


def _new_point(point: OperatingPoint, days: float | None) -> dict[str, Any]:
    return {
        "goal": saved_goal(point)._asdict(),
        **rates(point_counts(point), days),
        "optimistic": point.optimistic,
        "guarantee": point.guarantee,
        "threshold": point.threshold if abs(point.threshold or 0) < float("inf") else None,
        "rule": point.to_text() if isinstance(fitted_model(point.model), CrispModel) else None,
        "promise": _promise(promise_of(point)),
    }
