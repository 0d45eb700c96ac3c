"""Decide before any fit which rows each fit sees, and what it aims at."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.arguments import check_both_classes, checked_sample
from rocfront.core.duplicates import FEW_COPIES, copied_share, observations
from rocfront.core.request import Request
from rocfront.core.selection import checked_test
from rocfront.io.dataset import Dataset
from rocfront.roc.counts import Sample
from rocfront.validation.budgets import budget_goals
from rocfront.validation.cross_validation import PlannedFit
from rocfront.validation.forward import calibrate_on_latest, forward_partitions
from rocfront.validation.goal import Goal
from rocfront.validation.partitions import (
    Indices,
    Partition,
    default_folds,
    make_partitions,
)
from rocfront.validation.timeline import days_covered, format_span, rows_per_day, stamp_days


class ValidationPlan(NamedTuple):
    """The fits that make and validate a model.

    Attributes
    ----------
    rows : ndarray
        The table's row for each observation. A row of counts stands for several, and every
        other array and index of the plan refers to observations.
    sample : Sample
    scheme : {"stratified", "grouped", "forward"}
    fits : list of PlannedFit
        The final model's, then those of the folds.
    fold_names : list of str
    days : list of float or None
        How many days' rows each fold tests.
    rows_per_day : float or None
        The daily volume that the final model expects.
    """

    rows: Indices
    sample: Sample
    scheme: Literal["stratified", "grouped", "forward"]
    fits: list[PlannedFit]
    fold_names: list[str]
    days: list[float] | None
    rows_per_day: float | None


def make_plan(
    dataset: Dataset, goal: Goal, folds: int | None, seed: int, *, independent: bool = False
) -> ValidationPlan:
    """Return folds that go forward in time if the rows have times, and stratified ones if not.

    Copies of a row share a fold, unless the rows are declared to be `independent`.
    """
    source, units = _observations(dataset)
    sample = units
    if independent:
        sample = units = replace(units, groups=np.arange(len(units)))
    elif dataset.roles.groups is None and copied_share(units) < FEW_COPIES:
        sample = replace(units, groups=None)
    roles, y = dataset.roles.take(source), sample.y
    times, dates = roles.times, roles.times if roles.dated else None

    def volume(rows: Indices) -> float | None:
        if dates is None:
            return None
        return rows_per_day(dates[rows], sample.row_weights[rows], step=stamp_days(dates))

    daily = volume(np.arange(len(y)))
    partitions = _partitions(units, times, roles.dated, folds, goal.request(daily), seed)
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
        is_grouped = dataset.roles.groups is not None and sample.clustered
        scheme: Literal["stratified", "grouped"] = "grouped" if is_grouped else "stratified"
        return ValidationPlan(source, sample, scheme, fits, names, None, None)
    names = [format_span(times[test], roles.dated) for test in tests]
    days = None if dates is None else [_days_tested(test, dates, sample) for test in tests]
    return ValidationPlan(source, sample, "forward", fits, names, days, daily)


def _observations(dataset: Dataset) -> tuple[Indices, Sample]:
    """Expand a table of counts, and group copies. Rows of different times are no copies."""
    roles = dataset.roles
    sample = checked_sample(dataset.y, roles.weights, roles.group_names, roles.amounts)
    check_both_classes(sample, "training")
    if sample.groups is None:
        sample = replace(sample, groups=dataset.roles.groups)
    matrix = dataset.matrix
    if roles.times is not None:
        matrix = np.column_stack([matrix, roles.times])
    return observations(matrix, sample)


def _partitions(
    sample: Sample,
    times: Floats | None,
    dated: bool,
    folds: int | None,
    request: Request,
    seed: int,
) -> list[Partition]:
    y, groups = sample.y, sample.groups
    folds = folds or default_folds(y)
    if times is None:
        return make_partitions(y, groups, folds, request, seed)
    partitions = forward_partitions(y, times, groups, folds, seed, dated=dated)
    if request.limit is None:
        return partitions
    rng = np.random.default_rng(seed)
    return [calibrate_on_latest(one, y, times, groups, request, rng) for one in partitions]


def _days_tested(test: Indices, dates: Floats, sample: Sample) -> float:
    """Return the length of a fold's period, times the share of its rows that the fold tests."""
    period = (dates >= dates[test].min()) & (dates <= dates[test].max())
    return days_covered(dates[test], dates) * sample.row_weights[test].sum() / sample.count(period)
