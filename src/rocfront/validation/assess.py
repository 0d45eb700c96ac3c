"""Fit a model to a table, select its operating point, and cross-validate both steps."""

from dataclasses import replace

import numpy as np

from rocfront.core.operating_point import OperatingPoint
from rocfront.core.request import Request
from rocfront.core.transitional import point_internals
from rocfront.io.dataset import Dataset
from rocfront.roc.counts import Confusion
from rocfront.validation.baselines import standard_baselines, user_baseline
from rocfront.validation.breach import check_limit_kept
from rocfront.validation.breakdown import Slice, by_subgroup
from rocfront.validation.budgets import Budget, budget_goals
from rocfront.validation.contenders import Decisions, assess_decisions
from rocfront.validation.cross_validation import FoldResult, OnProgress, PlannedFit, cross_validate
from rocfront.validation.monitoring.promise import with_hours, with_promise, with_rows
from rocfront.validation.plan import ValidationPlan, make_plan
from rocfront.validation.procedure import Procedure
from rocfront.validation.result import Assessment
from rocfront.validation.timeline import hourly_shares, stamp_days
from rocfront.validation.training_data import TrainingData


def fit_and_assess(
    procedure: Procedure,
    data: TrainingData,
    folds: int | None = None,
    progress: OnProgress | None = None,
) -> Assessment:
    """Apply `procedure` to the whole table, and to the training rows of each fold.

    Parameters
    ----------
    procedure : Procedure
    data : TrainingData
    folds : int, optional
        The number of folds. By default, `default_folds` chooses it.
    progress : callable, optional
        As in `cross_validate`. It is first called once the table is known to be large enough.

    Returns
    -------
    Assessment
        Its model records how the file was parsed, so that after saving and loading it
        parses new files alike.

    Raises
    ------
    ClassTooSmallError
        Before any fit, if a class is too small for the folds or for the guarantee.
    RocfrontError
        If the held-out rates are far beyond the goal's limit.
    """
    dataset = data.dataset
    plan = make_plan(
        dataset, procedure.goal, folds, procedure.seed, independent=procedure.independent
    )
    description = dataset.describe()
    dataset = dataset.take(plan.rows)
    classes = np.array([data.negative_label, data.positive_label], dtype=object)
    labels = classes[plan.sample.y.astype(int)]
    estimator = procedure.make_estimator(data.positive_label)
    point, results = cross_validate(estimator, dataset.X, labels, plan.sample, plan.fits, progress)
    return replace(_assess(procedure, dataset, plan, point, results), description=description)


def _assess(
    procedure: Procedure,
    dataset: Dataset,
    plan: ValidationPlan,
    point: OperatingPoint,
    results: list[FoldResult],
) -> Assessment:
    """Pool the folds' predictions, and set them against the baselines."""
    final, *folds = plan.fits
    train, calibration, _ = final.partition
    goal, roles, prevalence = procedure.goal, dataset.roles, procedure.goal.prevalence
    rows = np.concatenate([fold.partition.test for fold in folds])
    fold_of = np.repeat(np.arange(len(folds)), [len(result.alerts) for result in results])
    sample, days = plan.sample[rows], None if plan.days is None else sum(plan.days)
    alerts = np.concatenate([result.alerts for result in results])

    folds = [_with_default_goal(fold, procedure) for fold in folds]
    check_limit_kept(goal, plan, dataset.X, alerts, point)
    # A rule is one point, so it has no scores and no AUC.
    scores = None if procedure.has_rule else np.concatenate([one.scores for one in results])
    ranked = alerts.astype(float) if scores is None else scores
    decisions = [Decisions("model", "model", ranked, alerts, is_flag=scores is None)]
    for baseline in roles.baselines:
        is_feature = baseline.name in dataset.X
        decisions.append(user_baseline(baseline, plan.sample, folds, is_feature))
    decisions += standard_baselines(dataset.X, plan.sample, folds)
    request = folds[0].request
    if goal.max_alerts_per_day is not None and days:
        request = goal.request(sample.row_weights.sum() / days)
    model, *baselines = assess_decisions(
        decisions, sample, request, fold_of, stratified=plan.scheme != "forward"
    )

    by_fold = [
        Slice.of(
            name,
            fold_of == k,
            sample,
            alerts,
            scores,
            prevalence,
            plan.days[k] if plan.days else None,
        )
        for k, name in enumerate(plan.fold_names)
    ]
    pooled = None if model.is_flag else model.scores
    subgroups = {
        name: by_subgroup(sample, alerts, values[rows], pooled, prevalence, days)
        for name, values in roles.subgroups.items()
    }
    budgets = []
    for k, other in enumerate(budget_goals(goal)):
        fired = np.concatenate([result.alternatives[k] for result in results])
        assert other.limit is not None
        budgets.append(Budget(*other.limit, Confusion.of(fired, sample, prevalence)))
    probabilities = [r.probabilities for r in results if r.probabilities is not None]
    if calibration is not None:
        matrix = point_internals(point).model.encoding.columns.transform(dataset.X, warn=False)
        point = with_rows(point, matrix, plan.sample.y, calibration)
    if roles.times is not None and roles.dated:
        point = with_hours(point, hourly_shares(roles.times), stamp_days(roles.times))
    names = {role: getattr(roles.names, role) for role in ("time", "weight", "amount")}
    by_fold_counts = [fold.confusion for fold in by_fold]
    basis = "later periods of the training file" if plan.scheme == "forward" else "held-out folds"
    return Assessment(
        procedure=procedure,
        point=with_promise(point, goal, names, model.confusion, by_fold_counts, basis),
        training_rows=len(train),
        calibration_rows=0 if calibration is None else len(calibration),
        rows_per_day=plan.rows_per_day,
        description=dataset.describe(),
        roles=roles.names,
        group=dataset.roles.names.group,
        scheme=plan.scheme,
        sample=sample,
        days=days,
        probabilities=np.concatenate(probabilities) if probabilities else None,
        model=model,
        baselines=baselines,
        folds=by_fold,
        subgroups=subgroups,
        budgets=budgets,
    )


def _with_default_goal(fit: PlannedFit, procedure: Procedure) -> PlannedFit:
    """State what the estimator's default point aims at, so that baselines can aim at it too."""
    if procedure.goal.is_set or procedure.has_rule:
        return fit
    return fit._replace(request=Request(costs=(1.0, 1.0), prevalence=fit.request.prevalence))
