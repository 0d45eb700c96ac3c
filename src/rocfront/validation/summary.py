"""A result as strict JSON. The keys are public: docs/command-line.md lists them."""

import math
from dataclasses import asdict
from typing import Any

from rocfront.core.operating_point import OperatingPoint
from rocfront.messages import as_flag, worded
from rocfront.roc.counts import RATES, Confusion
from rocfront.roc.diagnostics import UNDEFINED, Measure, likelihood_ratios
from rocfront.validation.breakdowns import Breakdown
from rocfront.validation.curves import Benefit, Calibration
from rocfront.validation.promise import Check, Promise, Record
from rocfront.validation.result import (
    Evaluation,
    Fit,
    Method,
    Rates,
    Result,
    Slice,
    has_rule,
    is_crisp,
)
from rocfront.validation.review import CutOff, review_of
from rocfront.validation.wording import evaluation_verdict, remarks

Summary = dict[str, Any]

_COUNTS = ("fp", "tp", "negatives", "positives", "amount_caught", "amount_total", "prevalence")
# The beginnings of the keys that mean something for rows without labels.
_WITHOUT_LABELS = ("name", "rows", "groups", "alert")


def summarise(result: Result) -> Summary:
    """Return what ``--json`` prints of a fit or an evaluation."""
    performance = result.performance
    if isinstance(result.origin, Fit):
        summary = _of_fit(result, result.origin)
    else:
        summary = _of_evaluation(result, result.origin)
    review = review_of(result)
    return summary | {
        "goal": asdict(result.goal),
        "baselines": [_baseline(baseline, result) for baseline in performance.baselines],
        "subgroups": {
            column: _slices(slices, result) for column, slices in performance.subgroups.items()
        },
        "budgets": [
            {"limit_name": budget.limit.name, "limit": budget.value} | _rates(budget)
            for budget in performance.budgets
        ],
        "calibration": None if review.calibration is None else _calibration(review.calibration),
        "decision_curves": [_decision_curve(*pair) for pair in review.benefits],
        "cut_offs": [_cut_off(one) for one in review.cut_offs],
        "differences": {
            "periods": _differences(review.periods),
            "subgroups": {column: _differences(part) for column, part in review.subgroups.items()},
        },
    }


def _of_fit(result: Result, fit: Fit) -> Summary:
    point = result.point
    model = result.performance.model
    names = result.dataset.roles.names
    rule = None
    if has_rule(point):
        # The command adds the SQL if it has a dialect.
        rule = {"text": point.to_text(), "sql": None, "python": point.to_python()}
    return {
        "model": fit.model,
        "seed": fit.seed,
        "roles": {role: getattr(names, role) for role in ("time", "weight", "amount", "group")},
        "data": result.dataset.describe(as_flag),
        "cross_validation": {
            **_method(model),
            "scheme": fit.scheme,
            "rows": len(model.sample),
            "days": model.days,
            "group": names.group,
            "folds": _slices(result.performance.periods, result),
        },
        "operating_point": {
            **_rates(Rates.at_volume(point.counts, fit.rows_per_day)),
            "rows_per_day": fit.rows_per_day,
            "estimated_on": point.estimated_on,
            "fitted_rows": fit.fitted_rows,
            "calibration_rows": fit.calibration_rows,
            "guarantee": point.guarantee,
        },
        "rule": rule,
        "importances": result.importances,
        "cautions": worded(result.notices, as_flag),
    }


def _of_evaluation(result: Result, evaluation: Evaluation) -> Summary:
    dataset = result.dataset
    model = result.performance.model
    overall = evaluation.overall
    observed = {"auc": model.auc, "auc_interval": model.auc_interval}
    observed |= _rates(model) | _likelihood_ratios(model.counts)
    new_point = evaluation.new_point
    return {
        "verdict": result.verdict,
        "message": str(evaluation_verdict(result)),
        "data": {
            "rows": len(dataset),
            "labelled_rows": int(dataset.labelled.sum()),
            "days": overall.days,
            "training_rows": evaluation.has_training_rows,
            "target": None if dataset.target is None else dataset.target.name,
            "positive": result.point.model.pos_label_,
            **dataset.roles.names._asdict(),
        },
        "promise": _promise(evaluation.promise),
        "alerts": {
            "count": overall.counts.alerts,
            "alert_rate": overall.rate("alert_rate"),
            "alert_rate_interval": overall.interval("alert_rate"),
            "alerts_per_day": overall.rate("alerts_per_day"),
        },
        "observed": observed if result.has_labels else None,
        "checks": [_check(check) for check in evaluation.checks],
        "unchecked": worded(result.notices, as_flag),
        "periods": _slices(result.periods, result),
        "drift": [column._asdict() for column in evaluation.drift],
        "new_point": None if new_point is None else _new_point(new_point, model.days),
        "notes": worded((one for one in dataset.notices if not one.is_warning), as_flag),
        "warnings": worded((one for one in dataset.notices if one.is_warning), as_flag),
    }


def _rates(rates: Rates) -> Summary:
    found: Summary = {}
    for name in (*RATES, "amount_share", "alerts_per_day"):
        found[name] = rates.rate(name)
        found[f"{name}_interval"] = rates.interval(name)
    return found | {name: getattr(rates.counts, name) for name in _COUNTS}


def _slices(slices: list[Slice], result: Result) -> list[Summary]:
    found = []
    for one in slices:
        entry = {"name": one.name, "rows": one.rows, "groups": one.groups, "auc": one.auc}
        entry |= _rates(one)
        if not result.has_labels:
            entry |= {key: None for key in entry if not key.startswith(_WITHOUT_LABELS)}
        found.append(entry)
    return found


def _method(method: Method) -> Summary:
    keys = ("name", "kind", "figure", "value", "auc", "auc_interval")
    entry = {key: getattr(method, key) for key in keys}
    return entry | _rates(method) | _likelihood_ratios(method.counts)


def _finite(value: float) -> float | None:
    """Return None for NaN and for infinity, which strict JSON lacks."""
    return float(value) if math.isfinite(value) else None


def _measure(name: str, found: Measure) -> Summary:
    """Return an estimate and its interval, in which None stands for an open end."""
    is_undefined = math.isnan(found.low) or math.isnan(found.high)
    interval = None if is_undefined else (_finite(found.low), _finite(found.high))
    return {name: _finite(found.value), f"{name}_interval": interval}


def _likelihood_ratios(counts: Confusion) -> Summary:
    positive = negative = UNDEFINED
    if counts.negatives and counts.positives:
        positive, negative = likelihood_ratios(counts)
    return _measure("lr_positive", positive) | _measure("lr_negative", negative)


def _calibration(found: Calibration) -> Summary:
    bins = [
        {"rows": rows, "predicted": predicted} | _measure("observed", Measure(*observed))
        for rows, predicted, *observed in zip(found.rows, *found.band, strict=True)
    ]
    return {
        **_measure("intercept", found.intercept),
        **_measure("slope", found.slope),
        "brier": found.brier,
        "brier_of_prevalence": found.brier_of_prevalence,
        "bins": bins,
    }


def _decision_curve(method: Method, benefit: Benefit) -> Summary:
    points = [
        {"threshold": threshold, **_measure("net_benefit", Measure(*own)), "flag_all": flag_all}
        for threshold, *own, flag_all in zip(*benefit.band, benefit.treat_all, strict=True)
    ]
    return {
        "name": method.name,
        "kind": method.kind,
        "prevalence": benefit.prevalence,
        "useful_range": benefit.useful_range,
        "points": points,
    }


def _cut_off(found: CutOff) -> Summary:
    entry = {"column": found.column.name, "flags": "above" if found.flags_higher else "below"}
    return entry | _measure("value", found.estimate)


def _differences(part: Breakdown) -> list[Summary]:
    return [
        {
            "name": contrast.slice.name,
            "rate": contrast.rate,
            "value": contrast.slice.rate(contrast.rate),
            "others": contrast.others.rate(contrast.rate),
            "p_value": contrast.p_value,
            "significant": contrast.is_significant,
        }
        for contrast in part.contrasts
    ]


def _baseline(baseline: Method, result: Result) -> Summary:
    lead = baseline.lead
    assert lead is not None
    auc = lead.auc
    difference = UNDEFINED if auc is None else Measure(auc.value, auc.low, auc.high)
    return _method(baseline) | {
        "is_flag": baseline.is_flag,
        "note": remarks(baseline) or None,
        "rows": len(baseline.sample),
        "missing": len(result.performance.model.sample) - len(baseline.sample),
        "model": None if baseline.rival is None else _method(baseline.rival),
        **_measure("auc_difference", difference),
        "p_value": lead.auc_p_value,
        "test": lead.auc_test,
        "advantage": lead.advantage,
        "advantage_p_value": lead.p_value,
        "overspent": lead.overspent,
        "missed_limit": lead.missed_limit,
        "verdict": lead.verdict,
    }


def _check(check: Check) -> Summary:
    entry = check._asdict() | {"broken": check.outcome == "broken"}
    del entry["worse"]
    return entry


def _promise(promise: Promise) -> Summary:
    basis = {"estimated_on": promise.estimated_on, "optimistic": promise.optimistic}
    return _rates(Rates(promise.counts)) | basis


def _new_point(point: OperatingPoint, days: float | None) -> Summary:
    record = Record.of(point)
    return {
        "goal": asdict(record.goal),
        **_rates(Rates(point.counts, days)),
        "optimistic": point.optimistic,
        "guarantee": point.guarantee,
        "threshold": None if point.threshold is None else _finite(point.threshold),
        "rule": point.to_text() if is_crisp(point) else None,
        "promise": _promise(record.promise),
    }
