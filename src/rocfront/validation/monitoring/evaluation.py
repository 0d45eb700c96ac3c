"""Apply a saved operating point to a file, and compare the outcome with what it promised."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.model import CrispModel
from rocfront.core.operating_point import OperatingPoint, calibration_sketch
from rocfront.core.overlap import Overlap, checksum
from rocfront.core.transitional import point_internals, point_record
from rocfront.errors import RocfrontError
from rocfront.io.roles import Roles
from rocfront.roc.counts import RATES, Confusion, Sample
from rocfront.validation.baselines import user_baseline
from rocfront.validation.breakdown import by_period, by_subgroup
from rocfront.validation.budgets import Budget, budget_goals, choice_for
from rocfront.validation.contenders import Decisions, assess_decisions
from rocfront.validation.cross_validation import PlannedFit
from rocfront.validation.goal import Goal
from rocfront.validation.monitoring.checks import Check, rates_differ, run_checks
from rocfront.validation.monitoring.drift import measure_drift
from rocfront.validation.monitoring.new_rows import NewRows, read_new_rows
from rocfront.validation.monitoring.promise import (
    Promise,
    promise_of,
    saved_goal,
    saved_profile,
    saved_roles,
)
from rocfront.validation.monitoring.result import Evaluation
from rocfront.validation.monitoring.rethreshold import request_on, rethreshold
from rocfront.validation.partitions import Partition
from rocfront.validation.timeline import day_warnings, days_covered, is_unknown_part_of_day

# The share of training rows from which a file cannot check a promise.
_TOO_MUCH_OVERLAP = 0.05
_SELECTION_SIGNIFICANCE = 1e-3


def evaluate(
    point: OperatingPoint,
    path: str,
    goal: Goal,
    roles: Roles,
    options: dict[str, Any],
    *,
    choose_new: bool = False,
    labels: bool = True,
) -> Evaluation:
    """Check `point` on a file.

    Parameters
    ----------
    point : OperatingPoint
    path : str
    goal : Goal
        What is set in it replaces the saved goal: for the new point if `choose_new`, else for the
        check.
    roles : Roles
        They override the saved ones.
    options : dict
        The reader's, with "target", "positive" and "group".
    choose_new : bool, default=False
        Whether to choose a new point on these rows too.
    labels : bool, default=True
        Whether the file has labels. Without them, only the alerts and the drift are checked.
    """
    model, choice = point_internals(point)
    saved = saved_goal(point)
    saved = saved._replace(prevalence=goal.prevalence or saved.prevalence)
    wanted = goal._replace(prevalence=saved.prevalence) if goal.is_set else saved
    if choose_new and not wanted.is_set:
        raise RocfrontError("The model has no saved goal. Give -o one, such as --max-fpr 0.05.")
    rows = read_new_rows(point, path, roles, options, labels=labels)
    if goal.is_set:
        # A goal that was given must be possible on this file; a saved one is passed over.
        request_on(goal, rows)
    alerts = model.fires(rows.matrix, choice)
    fitted, chose = _overlaps(point, rows)
    checked = saved if choose_new else wanted
    evaluation = _check(point, path, checked, rows, alerts, fitted or chose)
    if labels:
        evaluation.unchecked.extend(_unchecked_rates(evaluation, _is_selective(rows, alerts)))
    elif not evaluation.drift:
        evaluation.unchecked.append(
            "Without labels or a measure of drift, the alert rate alone shows too little. Fit the "
            "model again, or choose a new point on labelled rows with -o."
        )
    # Without labels, a saved limit on errors is not expected to be checked.
    if rows.target is not None or goal.is_set or checked.max_alerts_per_day is not None:
        evaluation.unchecked.extend(_unchecked_goal(checked, evaluation.checks, rows))
    if choose_new:
        if fitted and fitted.extent >= _TOO_MUCH_OVERLAP:
            raise RocfrontError(
                f"{path} holds training rows, on which the model looks better than it is. Choose "
                "the new point on later rows alone, or run 'rocfront fit' with the new goal."
            )
        if _is_selective(rows, alerts):
            raise RocfrontError(
                f"In {path}, whether a row has a label depends on whether it is an alert, so the "
                "labelled rows cannot choose a point. Label all rows, or a random sample."
            )
        evaluation = replace(evaluation, new_point=rethreshold(point, wanted, rows))
    return _break_down(_compare(evaluation, rows, alerts), rows, alerts)


def _check(
    point: OperatingPoint,
    path: str,
    goal: Goal,
    rows: NewRows,
    alerts: Booleans,
    overlap: Overlap | None,
) -> Evaluation:
    """Return the overall rates, their tests and the drift."""
    model, promise = point_internals(point).model, promise_of(point)
    notes, warnings, days = [*rows.notes], [*rows.warnings], None
    if rows.dates is not None:
        days = days_covered(rows.dates, hourly=rows.hourly, step=rows.stamp_days)
        warnings += day_warnings(rows.dates, rows.roles.names.time, rows.hourly)
    overall, confusion, sample = Confusion.of(alerts, rows.sample), None, None
    if rows.target is not None:
        sample = rows.sample[rows.labelled]
        confusion = Confusion.of(alerts[rows.labelled], sample, goal.prevalence)
    if rows.group is None and saved_roles(point).get("group") is not None:
        overall = _with_design_effect(overall, promise)
        confusion = confusion and _with_design_effect(confusion, promise)
    representative = None if _is_selective(rows, alerts) else confusion
    checks = run_checks(promise, goal, representative, overall, days)
    if rows.dates is not None and is_unknown_part_of_day(rows.dates, rows.hourly):
        # The hours count as a whole day, so they can only show that a daily budget is broken.
        checks = [check for check in checks if check.rate != "alerts_per_day" or check.broken]
    is_training = overlap is not None and overlap.extent >= _TOO_MUCH_OVERLAP
    if overlap is not None and not is_training:
        warnings.append("A few of these rows are training rows, which flatters the rates a little.")
    if not is_training and (share := model.encoding.training_group_share(rows.sample)):
        warnings.append(
            f"About {share:.0%} of the groups in {rows.group!r} are training groups. The model may "
            "look better on them than on the new groups that its promise is about."
        )
    if rows.absent:
        notes.append("The file lacks some training columns, so training rows are not recognised.")
    drift = []
    if profile := saved_profile(point):
        drift = measure_drift(point, profile, rows, alerts)
    else:
        notes.append("The model has no summary of its training columns, so drift is not measured.")
    return Evaluation(
        point=point,
        file=path,
        rows=len(alerts),
        target=rows.target,
        group=rows.group,
        roles=rows.roles.names,
        goal=goal,
        promise=replace(promise, confusion=promise.confusion.at(goal.prevalence)),
        days=days,
        overall=overall,
        confusion=confusion,
        checks=checks,
        unchecked=[],
        drift=drift,
        training_rows=is_training,
        notes=notes,
        warnings=warnings,
        sample=sample,
        labelled_days=days * confusion.rows / overall.rows if days and confusion else None,
    )


def _with_design_effect(counts: Confusion, promise: Promise) -> Confusion:
    """Return the counts of rows whose groups are unknown, as if grouped like the promise's rows."""
    old = promise.confusion.at(None)
    if old.sizes is None:
        return counts
    sizes = {}
    for name in RATES:
        before, now = old.fraction(name)[1], counts.at(None).fraction(name)[1]
        scaled = now * min(1.0, old.sizes.get(name, before) / before) if before else now
        sizes[name] = min(scaled, (counts.sizes or {}).get(name, now))
    return replace(counts, sizes=(counts.sizes or {}) | sizes)


def _unchecked_rates(evaluation: Evaluation, is_selective: bool) -> list[str]:
    """Return why the labels cannot show the FPR or the TPR, if they cannot."""
    confusion = evaluation.confusion
    if confusion is None:
        target = saved_roles(evaluation.point).get("target")
        named = "" if target is None else f" in {target!r}"
        return [
            f"The file has no labels{named}, so the FPR and the TPR are not checked. Give "
            "--no-labels if that is expected."
        ]
    if is_selective:
        return [
            "Whether a row has a label depends on whether it is an alert, so the FPR and the TPR "
            "are biased and are not checked. Label all rows, or a random sample."
        ]
    totals = {("positives", "TPR"): confusion.positives, ("negatives", "FPR"): confusion.negatives}
    return [
        f"The file has no {noun}, so the {rate} is not checked."
        for (noun, rate), total in totals.items()
        if not total
    ]


def _unchecked_goal(goal: Goal, checks: list[Check], rows: NewRows) -> list[str]:
    """Return why the file cannot show that the goal's limit is kept, if it cannot."""
    if goal.max_alerts_per_day is not None:
        if rows.dates is None:
            return ["The daily budget is not checked: name a column of dates as --time."]
        if is_unknown_part_of_day(rows.dates, rows.hourly):
            return ["A part of a day cannot show that the daily budget is kept: give whole days."]
    if goal.limit is not None and not any(check.against == "goal" for check in checks):
        return [f"These rows cannot show whether the goal holds: {goal.describe()}."]
    return []


def _overlaps(point: OperatingPoint, rows: NewRows) -> tuple[Overlap | None, Overlap | None]:
    """Return how far the rows fitted the model, and how far they calibrated the point."""
    encoding, sketch = point_internals(point).model.encoding, calibration_sketch(point)
    if rows.target is None:
        is_same = checksum(rows.matrix) in (
            encoding.training_checksum,
            point_record(point).get("checksum"),
        )
        return Overlap(whole=True) if is_same else None, None
    matrix, y = rows.matrix[rows.labelled], rows.sample.y[rows.labelled]
    return encoding.training_overlap(matrix, y), sketch.overlap(matrix, y) if sketch else None


def _is_selective(rows: NewRows, alerts: Booleans) -> bool:
    """Return whether alerts are labelled more often than other rows, or less."""
    if rows.labelled.all() or not rows.labelled.any():
        return False
    one, other = (Confusion.of(alerts[p], rows.sample[p]) for p in (rows.labelled, ~rows.labelled))
    return rates_differ(one, other, "alert_rate") < _SELECTION_SIGNIFICANCE


def _compare(evaluation: Evaluation, rows: NewRows, alerts: Booleans) -> Evaluation:
    """Add the model's AUC, the user's baselines and the other budgets."""
    sample, goal, labelled = evaluation.sample, evaluation.goal, rows.labelled
    if sample is None or not sample.negatives or not sample.positives:
        if rows.roles.baselines:
            evaluation.warnings.append("The baselines need labelled rows of both classes.")
        return evaluation
    model = point_internals(evaluation.point).model
    matrix, alerts = rows.matrix[labelled], alerts[labelled]
    if goal.max_alerts_per_day is not None and evaluation.days is None:
        goal = Goal(max_alert_rate=evaluation.alert_rate, prevalence=goal.prevalence)
    request = request_on(goal._replace(confidence=None), rows)
    # A rule's score is a vote of all the model's rules, so its AUC would not be this rule's.
    is_flag = isinstance(model, CrispModel) or not rows.unusable.isdisjoint(model.scored_columns)
    scores = alerts.astype(float) if is_flag else model.scores(matrix)
    decisions = [Decisions("model", "model", scores, alerts, is_flag)]
    everyone = np.arange(len(sample))
    fold = PlannedFit(Partition(everyone, None, everyone), request)
    for baseline in rows.roles.baselines:
        one = user_baseline(baseline._replace(scores=baseline.scores[labelled]), sample, [fold])
        if not one.is_flag:
            remarks = one.note, "its threshold was chosen on these rows, which flatters it"
            one = one._replace(note="; ".join(filter(None, remarks)))
        decisions.append(one)
    own, *baselines = assess_decisions(decisions, sample, request)
    probabilities = None
    if not is_flag:
        # With a stated prevalence, these rows need not be a sample of the deployment.
        share = sample.positives / (sample.negatives + sample.positives)
        is_sampled = goal.prevalence is not None and 0 < share < 1
        probabilities = model.probabilities(matrix, scores, share if is_sampled else None)
    return replace(
        evaluation,
        model=own,
        baselines=baselines,
        budgets=_budgets(evaluation.point, goal, rows, sample, scores),
        probabilities=probabilities,
    )


def _budgets(
    point: OperatingPoint, goal: Goal, rows: NewRows, sample: Sample, scores: Floats
) -> list[Budget]:
    model = point_internals(point).model
    # The training rows' points at other limits do not compare with one that other rows chose.
    if calibration_sketch(point) or rows.unusable & set(
        model.used_columns(model.candidates.choices)
    ):
        return []
    budgets, matrix = [], rows.matrix[rows.labelled]
    for other in budget_goals(goal):
        choice = choice_for(model.candidates, request_on(other, rows))
        alerts = model.fires(matrix, choice) if isinstance(model, CrispModel) else scores >= choice
        assert other.limit is not None
        budgets.append(Budget(*other.limit, Confusion.of(alerts, sample, goal.prevalence)))
    return budgets


def _break_down(evaluation: Evaluation, rows: NewRows, alerts: Booleans) -> Evaluation:
    """Add the outcomes by period and by subgroup: of the labelled rows, if there are any."""
    has_labels, roles, model = rows.target is not None, rows.roles, evaluation.model
    kept = rows.labelled if has_labels else np.ones(len(alerts), dtype=bool)
    sample, alerts = rows.sample[kept], alerts[kept]
    scores = None if model is None or model.is_flag else model.scores
    prevalence = evaluation.goal.prevalence if has_labels else None
    days, periods = evaluation.labelled_days if has_labels else evaluation.days, []
    if roles.times is not None:
        times = roles.times[kept]
        periods = by_period(sample, alerts, times, roles.dated, scores, prevalence, rows.hourly)
        if not kept.all():
            # Some of a period's alerts are not among its labelled rows.
            periods = [period._replace(days=None) for period in periods]
        elif rows.stamp_days > 1 and len(periods) == 1:
            periods = [periods[0]._replace(days=days)]
    subgroups = {
        name: by_subgroup(sample, alerts, values[kept], scores, prevalence, days)
        for name, values in roles.subgroups.items()
    }
    return replace(evaluation, periods=periods, subgroups=subgroups)
