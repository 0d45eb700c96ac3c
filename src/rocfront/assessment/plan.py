"""Decide before any fit which rows each fit sees, and what it aims at."""

from typing import Literal, NamedTuple

import numpy as np

from rocfront.arrays import Floats
from rocfront.assessment.budgets import budget_goals
from rocfront.assessment.cross_validation import PlannedFit
from rocfront.assessment.forward import calibrate_on_latest, forward_partitions
from rocfront.assessment.goal import Goal
from rocfront.assessment.partitions import (
    Indices,
    Partition,
    default_folds,
    make_partitions,
)
from rocfront.assessment.timeline import days_covered, format_span, rows_per_day
from rocfront.base.guaranteed import checked_test
from rocfront.base.request import Request
from rocfront.base.sample import check_both_classes, checked_sample
from rocfront.roc.counts import Sample
from rocfront.tables.dataset import Dataset


class ValidationPlan(NamedTuple):
    """The fits that make and validate a model.

    Attributes
    ----------
    sample : Sample
        That of the whole table.
    scheme : {"stratified", "grouped", "forward"}
    fits : list of PlannedFit
        The final model's, then those of the folds.
    fold_names : list of str
    days : list of float or None
        How many days' rows each fold tests.
    rows_per_day : float or None
        The daily volume that the final model expects.
    """

    sample: Sample
    scheme: Literal["stratified", "grouped", "forward"]
    fits: list[PlannedFit]
    fold_names: list[str]
    days: list[float] | None
    rows_per_day: float | None


def make_plan(dataset: Dataset, goal: Goal, folds: int | None, seed: int) -> ValidationPlan:
    """Return folds that go forward in time if the rows have times, and stratified ones if not."""
    roles, y = dataset.roles, dataset.y.to_numpy(dtype=bool)
    sample = checked_sample(y, roles.weights, dataset.group_names, roles.amounts)
    check_both_classes(sample, "training")
    times, dates = roles.times, roles.times if roles.dated else None

    def volume(rows: Indices) -> float | None:
        return None if dates is None else rows_per_day(dates[rows], sample.row_weights[rows])

    daily = volume(np.arange(len(y)))
    partitions = _partitions(sample, times, roles.dated, folds, goal.request(daily), seed)
    fits = []
    for partition in partitions:
        expected = daily
        if dates is not None and partition.test is not None:
            # The volume is that of all earlier rows, also those that the fit does not see.
            expected = volume(np.flatnonzero(dates < dates[partition.test].min()))
        alternatives = [other.request(expected) for other in budget_goals(goal)]
        fits.append(PlannedFit(partition, goal.request(expected), alternatives))
        if goal.confidence is not None:
            checked_test(fits[-1].request, sample[partition.calibration])
    tests = [partition.test for partition in partitions if partition.test is not None]
    if times is None:
        names = [f"fold {k}" for k in range(1, len(tests) + 1)]
        scheme: Literal["stratified", "grouped"] = "grouped" if sample.clustered else "stratified"
        return ValidationPlan(sample, scheme, fits, names, None, None)
    names = [format_span(times[test], roles.dated) for test in tests]
    days = None if dates is None else [_days_tested(test, dates, sample) for test in tests]
    return ValidationPlan(sample, "forward", fits, names, days, daily)


def _partitions(
    sample: Sample,
    times: Floats | None,
    dated: bool,
    folds: int | None,
    request: Request,
    seed: int,
) -> list[Partition]:
    """Partition the rows that have a weight."""
    rows = np.flatnonzero(sample.row_weights > 0)
    y, groups = sample.y[rows], sample[rows].groups
    folds = folds or default_folds(y)
    if times is None:
        partitions = make_partitions(y, groups, folds, request, seed)
    else:
        partitions = forward_partitions(y, times[rows], groups, folds, seed, dated=dated)
        if request.limit is not None:
            rng = np.random.default_rng(seed)
            partitions = [
                calibrate_on_latest(partition, y, times[rows], groups, request, rng)
                for partition in partitions
            ]
    return [
        Partition(rows[train], *(None if part is None else rows[part] for part in others))
        for train, *others in partitions
    ]


def _days_tested(test: Indices, dates: Floats, sample: Sample) -> float:
    """Return the length of a fold's period, times the share of its rows that the fold tests."""
    period = (dates >= dates[test].min()) & (dates <= dates[test].max())
    return days_covered(dates[test], dates) * sample.row_weights[test].sum() / sample.count(period)
