"""``rocfront evaluate``: check a saved point on new rows, and choose a new one on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.arguments import check_both_classes, check_positive_known, checked_sample
from rocfront.core.duplicates import TrainingSet, counted_rows
from rocfront.core.goal import Goal
from rocfront.core.model import fitted_model
from rocfront.core.operating_point import OperatingPoint, calibration_sketch
from rocfront.core.overlap import Overlap, checksum
from rocfront.core.predictor import Predictor
from rocfront.core.profile import profile_of
from rocfront.core.selection import REFUSED_OVERLAP, choose_point
from rocfront.errors import RocfrontError
from rocfront.io.dataset import Dataset
from rocfront.io.new_rows import read_new_rows
from rocfront.io.roles import Roles
from rocfront.messages import Message, Notice, note, warning
from rocfront.roc.counts import Confusion, Sample
from rocfront.threads import ignoring_warnings
from rocfront.validation import timeline
from rocfront.validation.baselines import user_baseline
from rocfront.validation.drift import measure_drift
from rocfront.validation.measuring import (
    Period,
    Predictions,
    budget_choices,
    choose_at_volume,
    measure,
)
from rocfront.validation.promise import (
    Check,
    Record,
    rates_differ,
    run_checks,
    with_calendar,
    with_promise,
    with_rows,
)
from rocfront.validation.result import Evaluation, Performance, Rates, Result
from rocfront.validation.splits import Split

# The level at which alerts count as labelled more or less often than other rows.
_SELECTION_SIGNIFICANCE = 1e-3
_FOLDS = 5


@dataclass(frozen=True)
class NewRows:
    """A file as a saved point sees it.

    In `dataset`, a row of counts has become several. In `sample`, an unlabelled row stands as a
    negative. `expects_labels` is false if the user said that the file has none.
    """

    point: OperatingPoint
    record: Record
    dataset: Dataset
    sample: Sample
    expects_labels: bool

    @cached_property
    def alerts(self) -> Booleans:
        """The point's decisions."""
        return fitted_model(self.point.model).fires(self.dataset.matrix, self.point.choice)

    @property
    def dates(self) -> Floats | None:
        """The rows' times, if they are dates."""
        return self.dataset.roles.times if self.dataset.roles.dated else None

    def days(self, rows: Any = ...) -> float | None:
        """Return the number of days that some rows cover, by default all of them."""
        if self.dates is None:
            return None
        hourly, step = self.record.hourly, self.record.stamp_days
        return timeline.days_covered(self.dates[rows], self.dates, hourly, step)

    @cached_property
    def rows_per_day(self) -> float | None:
        """The recent daily volume."""
        if self.dates is None:
            return None
        hourly, step = self.record.hourly, self.record.stamp_days
        return timeline.rows_per_day(self.dates, self.sample.weights, hourly, step)

    @property
    def is_part_of_day(self) -> bool:
        """Whether the rows span some hours, whose share of a day's rows is unknown."""
        if self.dates is None:
            return False
        return timeline.is_unknown_part_of_day(self.dates, self.record.hourly)

    @cached_property
    def is_selective(self) -> bool:
        """Whether alerts are labelled more often than other rows, or less."""
        has_label = self.dataset.labelled
        if has_label.all() or not has_label.any():
            return False
        labelled = Confusion.of(self.alerts[has_label], self.sample[has_label])
        others = Confusion.of(self.alerts[~has_label], self.sample[~has_label])
        return rates_differ(labelled, others, "alert_rate") < _SELECTION_SIGNIFICANCE

    @property
    def unusable(self) -> set[int]:
        """The model's columns that the file lacks, or has an invalid cell in."""
        return {*self.dataset.absent, *self.dataset.invalid}

    @property
    def lacking(self) -> list[int]:
        """The `unusable` columns that some other point of the model needs."""
        model = fitted_model(self.point.model)
        return sorted(self.unusable.intersection(model.used_columns(model.candidates.choices)))


def read_rows(
    point: OperatingPoint, path: str, roles: Roles, options: dict[str, Any], *, labels: bool
) -> NewRows:
    """Read a file for `point`. `roles` and the reader's `options` override the saved ones."""
    record = Record.of(point)
    predictor = Predictor(fitted_model(point.model), point.choice, every_column=True)
    options = dict(options)
    roles = roles._replace(group=options.pop("group", None))
    dataset = read_new_rows(
        predictor, path, roles=roles, saved=record.roles, labels=labels, **options
    )
    given = dataset.roles
    sample = checked_sample(dataset.y, given.weights, given.group_names)
    sample = replace(sample, amounts=given.amounts)
    if sample.weights is not None:
        times = [] if given.times is None else [given.times]
        rows, sample = counted_rows(np.column_stack([dataset.matrix, *times]), sample)
        dataset = dataset.take(rows)
    return NewRows(point, record, dataset, sample, expects_labels=labels)


def evaluate(rows: NewRows, given: Goal, *, choose_new: bool = False) -> Result:
    """Check the point on `rows`.

    What is set in the goal `given` replaces the saved goal: for the new point if `choose_new`, and
    else for the check.
    """
    if given.is_set or choose_new:
        check_positive_known(rows.point.model.pos_label, rows.point.model.classes_, "A goal")
    record = rows.record
    saved = replace(record.goal, prevalence=given.prevalence or record.goal.prevalence)
    wanted = replace(given, prevalence=saved.prevalence) if given.is_set else saved
    goal = saved if choose_new else wanted
    # A daily budget that the user gives needs dates. A saved one goes unchecked without them.
    given.at_volume(rows.rows_per_day)

    fitted, calibrated = _overlaps(rows)
    overlap = fitted or calibrated
    new_point = _new_point(rows, wanted, fitted) if choose_new else None

    performance = _measure(rows, goal)
    overall = Confusion.of(rows.alerts, rows.sample)
    if rows.dataset.roles.names.group is None and record.roles.get("group") is not None:
        overall = record.promise.with_design_effect(overall)
        counts = record.promise.with_design_effect(performance.model.counts)
        performance = replace(performance, model=replace(performance.model, counts=counts))
    is_representative = rows.dataset.labelled.any() and not rows.is_selective
    labelled = performance.model.counts if is_representative else None
    checks = run_checks(record.promise, goal, labelled, overall, rows.days())
    if rows.is_part_of_day:
        # The hours count as a whole day, so they can only show that a daily budget is broken.
        checks = [one for one in checks if one.rate != "alerts_per_day" or one.outcome == "broken"]

    drift = []
    if record.profile:
        drift = measure_drift(
            rows.point,
            record.profile,
            rows.dataset.matrix,
            rows.sample,
            rows.alerts,
            rows.dataset.absent,
        )
    origin = Evaluation(
        promise=replace(record.promise, counts=record.promise.counts.at(goal.prevalence)),
        overall=Rates(overall, rows.days()),
        checks=checks,
        drift=drift,
        has_training_rows=_is_large(overlap),
        new_point=new_point,
    )
    unchecked = _unchecked_rates(rows, performance.model.counts)
    unchecked += _unchecked_goal(rows, goal, checks, is_given=given.is_set)
    dataset = rows.dataset.with_notices(*_notices(rows, overlap, performance))
    return Result(dataset, rows.point, goal, performance, unchecked, origin)


def _overlaps(rows: NewRows) -> tuple[Overlap | None, Overlap | None]:
    """Return how far the rows fitted the model, and how far they calibrated the point."""
    encoding = fitted_model(rows.point.model).encoding
    if not rows.dataset.labelled.any():
        known = encoding.training_checksum, rows.record.checksum
        is_same = checksum(rows.dataset.matrix) in known
        return Overlap(whole=True) if is_same else None, None
    matrix = rows.dataset.matrix[rows.dataset.labelled]
    y = rows.sample.y[rows.dataset.labelled]
    sketch = calibration_sketch(rows.point)
    return encoding.training_overlap(matrix, y), sketch.overlap(matrix, y) if sketch else None


def _is_large(overlap: Overlap | None) -> bool:
    return overlap is not None and overlap.extent >= REFUSED_OVERLAP


def _measure(rows: NewRows, goal: Goal) -> Performance:
    """Measure the point on the labelled rows, or its alerts on all rows if none has a label."""
    model = fitted_model(rows.point.model)
    kept = rows.dataset.labelled
    if not kept.any():
        kept = ~kept
        goal = Goal()
    sample = rows.sample[kept]
    roles = rows.dataset.roles.take(np.flatnonzero(kept))
    goal = replace(goal, confidence=None)
    if goal.limit is not None and goal.limit.per_day and rows.dates is None:
        # The baselines get as many alerts as the model raises.
        alert_rate = Confusion.of(rows.alerts, rows.sample).alert_rate
        goal = Goal(max_alert_rate=alert_rate, prevalence=goal.prevalence)

    baselines = []
    budgets = {}
    prevalence = None
    if sample.negatives and sample.positives:
        everyone = np.arange(len(sample))
        split = Split(everyone, everyone, rows_per_day=rows.rows_per_day)
        flattered = Message("its threshold was chosen on these rows, which flatters it")
        for baseline in roles.baselines:
            remarks = [] if baseline.is_flag else [flattered]
            baselines.append(user_baseline(baseline, sample, goal, [split], *remarks))
        # The training rows' points at other limits do not compare with one that other rows chose.
        if not calibration_sketch(rows.point) and not rows.lacking:
            budgets = budget_choices(model.candidates, goal, rows.rows_per_day, attainable=True)
        if goal.prevalence is not None:
            # With a stated prevalence, these rows need not be a sample of the deployment.
            prevalence = sample.positives / (sample.negatives + sample.positives)
    predictions = Predictions.of(
        model, rows.dataset.matrix[kept], rows.point.choice, budgets, prevalence
    )
    if not rows.unusable.isdisjoint(model.scored_columns):
        predictions = predictions._replace(probabilities=None)

    days = rows.days()
    if days and not kept.all():
        days *= (sample.negatives + sample.positives) / rows.sample.row_weights.sum()
    periods = []
    if roles.times is not None:
        period_of = timeline.periods_of(roles.times, roles.dated)
        for members in (period_of == period for period in np.unique(period_of)):
            name = timeline.format_span(roles.times[members], roles.dated)
            # Unless all rows count, some of a period's alerts are not among these.
            periods.append(Period(name, members, rows.days(members) if kept.all() else None))
    goal = goal.at_volume(rows.rows_per_day)
    return measure(
        predictions, baselines, sample, goal, days=days, periods=periods, subgroups=roles.subgroups
    )


def _notices(rows: NewRows, overlap: Overlap | None, performance: Performance) -> list[Notice]:
    """Return what the user should know about these rows, short of an inconclusive verdict."""
    found = []
    if rows.dates is not None:
        found += timeline.day_warnings(
            rows.dates, rows.dataset.roles.names.time, rows.record.hourly
        )
    if overlap is not None and not _is_large(overlap):
        template = "A few of these rows are training rows, which flatters the rates a little."
        found.append(warning("few_training_rows", template))
    share = fitted_model(rows.point.model).encoding.training_group_share(rows.sample)
    if share and not _is_large(overlap):
        template = (
            "About {share:.0%} of the groups in {column:name} are training groups. The model may "
            "look better on them than on the new groups that its promise is about."
        )
        group = rows.dataset.roles.names.group
        found.append(warning("training_groups", template, share=share, column=group))
    if rows.dataset.roles.baselines and not performance.has_both_classes:
        found.append(warning("no_baselines", "The baselines need labelled rows of both classes."))
    if rows.dataset.absent:
        template = "The file lacks some training columns, so training rows are not recognised."
        found.append(note("overlap_unknown", template))
    if not rows.record.profile:
        template = "The model has no summary of its training columns, so drift is not measured."
        found.append(note("no_profile", template))
    return found


def _unchecked_rates(rows: NewRows, counts: Confusion) -> list[Notice]:
    """Return why the rows cannot show that the promise is kept, if they cannot."""
    target = rows.record.roles.get("target")
    if not rows.expects_labels:
        if rows.record.profile:
            return []
        template = (
            "Without labels or a measure of drift, the alert rate alone shows too little. Fit the "
            "model again, or choose a new point on labelled rows with -o."
        )
    elif not rows.dataset.labelled.any():
        template = "The file has no labels in {column:name}" if target else "The file has no labels"
        template += (
            ", so the FPR and the TPR are not checked. Give {no_labels:option} if that is expected."
        )
    elif rows.is_selective:
        template = (
            "Whether a row has a label depends on whether it is an alert, so the FPR and the TPR "
            "are biased and are not checked. Label all rows, or a random sample."
        )
    elif not counts.positives:
        template = "The file has no positives, so the TPR is not checked."
    elif not counts.negatives:
        template = "The file has no negatives, so the FPR is not checked."
    else:
        return []
    return [warning("promise_unchecked", template, column=target)]


def _unchecked_goal(
    rows: NewRows, goal: Goal, checks: list[Check], *, is_given: bool
) -> list[Notice]:
    """Return why the rows cannot show that the goal's limit is kept, if they cannot."""
    if goal.limit is None:
        return []
    # Without labels, a saved limit on errors is not expected to be checked.
    is_expected = rows.dataset.labelled.any() or is_given
    if goal.limit.per_day and rows.dates is None:
        template = "The daily budget is not checked: name a column of dates as {time:option}."
    elif goal.limit.per_day and rows.is_part_of_day:
        template = "A part of a day cannot show that the daily budget is kept: give whole days."
    elif is_expected and not any(check.against == "goal" for check in checks):
        template = "These rows cannot show whether the goal holds: {goal:words}."
    else:
        return []
    return [warning("goal_unchecked", template, goal=goal.describe())]


def _new_point(rows: NewRows, goal: Goal, overlap: Overlap | None) -> OperatingPoint:
    """Return the point of the same model that meets `goal` best on the labelled rows.

    From then on they are its reference for drift, and it recognises them.
    """
    _check_can_choose(rows, goal, overlap)
    estimator = rows.point.model
    matrix = rows.dataset.matrix[rows.dataset.labelled]
    sample = rows.sample[rows.dataset.labelled]
    check_both_classes(sample, "labelled")
    # The same customers may well return, but a guarantee is about new groups and refuses them.
    point = choose_at_volume(
        estimator, goal, rows.rows_per_day, matrix, sample, held_out=goal.confidence is None
    )
    if not point.counts.alerts:
        raise RocfrontError(
            f"On these rows, the point for {goal.describe()} flags nothing, so it is not saved. "
            "Loosen the goal, or give more rows."
        )
    held_out, folds = _cross_validate(estimator, goal.at_volume(rows.rows_per_day), matrix, sample)

    assert rows.dataset.target is not None
    names = rows.dataset.roles.names
    roles = {role: getattr(names, role) for role in ("time", "weight", "amount", "group")}
    roles |= {
        "target": rows.dataset.target.name,
        "positive": list(rows.dataset.target.positives) or None,
    }
    point = with_promise(point, goal, roles, held_out, folds, "held-out calibration rows")
    step = rows.record.stamp_days
    if rows.dates is not None:
        step = timeline.stamp_days(rows.dates, step)
    point = with_calendar(point, rows.record.hourly, step)
    columns = fitted_model(estimator).encoding.columns
    profile = profile_of(rows.dataset.matrix, rows.sample, columns, is_training=False)
    earlier = rows.record.profile
    if profile and earlier:
        absent = rows.dataset.absent
        profile = tuple(earlier[j] if j in absent else new for j, new in enumerate(profile))
    return with_rows(point, rows.dataset.matrix, rows.sample.y, rows.dataset.labelled, profile)


def _check_can_choose(rows: NewRows, goal: Goal, overlap: Overlap | None) -> None:
    if not goal.is_set:
        raise RocfrontError(
            Message("The model has no saved goal. Give -o one, such as {max_fpr:option} 0.05.")
        )
    if _is_large(overlap):
        raise RocfrontError(
            "The file holds training rows, on which the model looks better than it is. Choose the "
            "new point on later rows alone, or run 'rocfront fit' with the new goal."
        )
    if rows.is_selective:
        raise RocfrontError(
            "Whether a row has a label depends on whether it is an alert, so the labelled rows "
            "cannot choose a point. Label all rows, or a random sample."
        )
    if rows.lacking:
        names = fitted_model(rows.point.model).encoding.columns.names
        message = Message(
            "A new point is chosen among all the model's rules, and some test {columns:names}, "
            "which the file lacks or has invalid cells in. Give those columns as in training.",
            columns=[names[j] for j in rows.lacking],
        )
        raise RocfrontError(message)


def _cross_validate(
    estimator: Any, goal: Goal, matrix: Floats, sample: Sample
) -> tuple[Confusion | None, list[Confusion]]:
    """Count each fold at the point that the others choose, unless one of them cannot choose."""
    if goal.confidence is not None:
        # On fewer rows a guarantee takes a wider margin, so the folds would promise too little.
        return None, []
    fold_of = TrainingSet(matrix, sample).folds(_FOLDS, np.random.default_rng(0))
    alerts = np.zeros(len(sample), dtype=bool)
    folds = []
    for test in (fold_of == fold for fold in np.unique(fold_of)):
        try:
            with ignoring_warnings():
                point = choose_point(estimator, goal, matrix[~test], sample[~test], held_out=True)
        except RocfrontError:
            return None, []
        alerts[test] = fitted_model(estimator).fires(matrix[test], point.choice)
        folds.append(Confusion.of(alerts[test], sample[test]))
    return Confusion.of(alerts, sample, goal.prevalence), folds
