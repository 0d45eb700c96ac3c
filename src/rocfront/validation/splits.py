"""Decide before any fit which rows it is trained on, calibrated on and tested on.

Folds go forward in time if the rows have times, and are stratified by class if not. No group is on
two sides of a split.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.arguments import check_both_classes, checked_sample
from rocfront.core.duplicates import FEW_COPIES, copied_share, observations
from rocfront.core.goal import Goal
from rocfront.core.selection import checked_test, rows_for_guarantee
from rocfront.errors import RocfrontError
from rocfront.io.dataset import Dataset
from rocfront.messages import Message, counted
from rocfront.roc.counts import Sample
from rocfront.seeds import assign_stratified_group_folds
from rocfront.validation.result import Scheme
from rocfront.validation.timeline import days_covered, format_span, rows_per_day, stamp_days

# From these sizes the learning curve is flat at two thirds of the table, so three folds suffice.
_LARGE_TABLE_ROWS = 20_000
_LARGE_CLASS_ROWS = 1_000
# The calibration set takes the first of these shares of the rows, or up to the last. It aims at a
# multiple of the minimum sample size for a guarantee, because the minimum allows no error at all.
_CALIBRATION_SHARES = (0.25, 1 / 3, 0.5)
_SAMPLE_SIZE_MULTIPLE = 4
# The earliest rows are only trained on. With fewer, the first folds would understate the model.
_FIRST_TRAINING_SHARE = 1 / 3
# The fewest rows or groups of each class to fit on, and on either side of a calibration set that
# no guarantee demands.
_MIN_CLASS_SIZE = 3
_MIN_CALIBRATION_CLASS_SIZE = 10

_NO_ROWS = np.zeros(0, dtype=np.int64)
_TOO_LITTLE_HISTORY = Message(
    "Validating forward in time takes {needed} rows or groups of each class to fit on, and rows of "
    "both at later times. Give a longer history, or validate on random folds: omit {time:option}, "
    "and name any date in {drop:option} or {keep:option}.",
    needed=_MIN_CLASS_SIZE,
)


@dataclass(frozen=True, eq=False)
class Split:
    """The row indices of one fit.

    Attributes
    ----------
    train, test : ndarray
        The final model has no test rows.
    calibration : ndarray or None
        The rows that choose the operating point. None if the training rows do.
    rows_per_day : float or None
        The daily volume that the point is chosen for.
    name, days
        What the test rows are called, and how many days' rows they are.
    """

    train: Counts
    test: Counts
    calibration: Counts | None = None
    rows_per_day: float | None = None
    name: str = ""
    days: float | None = None


class Plan(NamedTuple):
    """The fits that make and validate a model.

    `rows` has the table's row for each observation. A row of counts stands for several, and
    `sample` and the splits refer to observations.
    """

    rows: Counts
    sample: Sample
    scheme: Scheme
    final: Split
    folds: list[Split]


@dataclass(frozen=True)
class Units:
    """The independent units that a split keeps whole.

    Attributes
    ----------
    y : ndarray
    ids : ndarray
        Each row's unit: its group, its set of copies, or the row itself.
    noun : str
        What a message calls one.
    labels : tuple of str
        The names of the negative and the positive class.
    """

    y: Booleans
    ids: Counts
    noun: str = "row"
    labels: tuple[str, str] = ("negative", "positive")

    def count(self, rows: Counts, side: bool | None) -> int:
        """Return the number of units among `rows` that have the class `side`, or either class."""
        if side is not None:
            rows = rows[self.y[rows] == side]
        return len(np.unique(self.ids[rows]))

    def smaller_class(self, rows: Counts) -> int:
        """Return the lesser of the two classes' counts."""
        return min(self.count(rows, True), self.count(rows, False))

    def too_small(self, side: bool, found: int, shortfall: Message) -> RocfrontError:
        """Return the error for a class of only `found` units."""
        message = Message(
            "The table has {found:words} ({label:name}), and {shortfall} A group, or a row with "
            "its copies, counts once unless you give {independent:option}.",
            found=counted(found, f"{'positive' if side else 'negative'} {self.noun}"),
            label=self.labels[side],
            shortfall=shortfall,
        )
        return RocfrontError(message)


def make_plan(
    dataset: Dataset, goal: Goal, folds: int | None, seed: int, *, independent: bool = False
) -> Plan:
    """Plan the fits. Copies of a row share a fold, unless the rows are declared `independent`."""
    rows, sample = _observations(dataset)
    if independent:
        sample = replace(sample, groups=np.arange(len(sample)))
    has_groups = dataset.roles.groups is not None
    ids = np.arange(len(sample)) if sample.groups is None else sample.groups
    assert dataset.target is not None
    labels = dataset.target.negative, dataset.target.positive
    units = Units(sample.y, ids, "group" if has_groups else "row", labels)
    if not independent and not has_groups and copied_share(sample) < FEW_COPIES:
        # A few copies share a fold, and otherwise count as rows of their own.
        sample = replace(sample, groups=None)

    folds = folds or default_folds(sample.y)
    roles = dataset.roles.take(rows)
    scheme: Scheme
    if roles.times is None:
        scheme = "grouped" if has_groups and sample.clustered else "stratified"
        splits = stratified_splits(units, folds, goal.at_volume(None), seed)
    else:
        scheme = "forward"
        splits = _timed_splits(units, sample, roles.times, roles.dated, folds, goal, seed)
    if goal.confidence is not None:
        for split in splits:
            checked_test(goal.at_volume(split.rows_per_day), sample[split.calibration])
    return Plan(rows, sample, scheme, splits[0], splits[1:])


def default_folds(y: Booleans) -> int:
    """Return 5, or 3 for a large table."""
    is_large = len(y) >= _LARGE_TABLE_ROWS and min(y.sum(), (~y).sum()) >= _LARGE_CLASS_ROWS
    return 3 if is_large else 5


def _observations(dataset: Dataset) -> tuple[Counts, Sample]:
    """Expand a table of counts, and group copies. Rows of different times are no copies."""
    roles = dataset.roles
    sample = checked_sample(dataset.y, roles.weights, roles.group_names, roles.amounts)
    check_both_classes(sample, "training")
    if sample.groups is None:
        sample = replace(sample, groups=roles.groups)
    matrix = dataset.matrix
    if roles.times is not None:
        matrix = np.column_stack([matrix, roles.times])
    return observations(matrix, sample)


def _calibration_size(goal: Goal) -> float:
    """Return how many of the units that a guarantee counts are worth holding out."""
    if goal.limit is not None and goal.limit.rate == "precision":
        # A precision is tested on the alerts alone, which may be few of the positives.
        return math.inf
    _, needed = rows_for_guarantee(goal)
    return _SAMPLE_SIZE_MULTIPLE * needed


def stratified_splits(units: Units, folds: int, goal: Goal, seed: int) -> list[Split]:
    """Return the final model's split, then the folds'. A guarantee gives each a calibration set."""
    units = replace(units, ids=pd.factorize(units.ids)[0])
    every_row = np.arange(len(units.y))
    # Two folds need four, so that each fit sees more than one example of the class.
    needed = 4 if folds == 2 else folds
    for side in (True, False):
        found = units.count(every_row, side)
        if found < needed:
            template = "{count} folds need at least {needed}. Give more, or lower {folds:option}."
            raise units.too_small(side, found, Message(template, count=folds, needed=needed))
    rng = np.random.default_rng(seed)
    fold_of = assign_stratified_group_folds(units.y, units.ids, folds, rng)
    splits = [Split(every_row, _NO_ROWS)]
    for k in range(folds):
        splits.append(Split(every_row[fold_of != k], every_row[fold_of == k], name=f"fold {k + 1}"))
    if goal.confidence is None:
        return splits

    # A guarantee that counts any row has enough if the negatives alone are enough.
    tested_class, needed = rows_for_guarantee(goal)
    bounded = bool(tested_class)
    minimums = {bounded: math.ceil(needed / _CALIBRATION_SHARES[-1]), not bounded: 4}
    for side, minimum in minimums.items():
        if min(units.count(split.train, side) for split in splits) < minimum:
            found = units.count(every_row, side)
            total = max(found + 1, math.ceil(minimum * folds / (folds - 1)))
            template = (
                "this guarantee needs at least {total:,}. Give more, loosen the limit, or lower or "
                "leave out {confidence:option}."
            )
            raise units.too_small(side, found, Message(template, total=total))
    wanted = _calibration_size(goal)
    return [_calibrate_at_random(split, units, bounded, wanted, rng) for split in splits]


def _calibrate_at_random(
    split: Split, units: Units, bounded: bool, wanted: float, rng: np.random.Generator
) -> Split:
    """Move a stratified share of the training units, `wanted` of one class, to calibration."""
    rows = rng.permutation(split.train)
    by_class = [
        pd.unique(units.ids[rows][units.y[rows] == side]) for side in (bounded, not bounded)
    ]
    share = np.clip(wanted / len(by_class[0]), _CALIBRATION_SHARES[0], _CALIBRATION_SHARES[-1])
    # Units with both classes count towards both quotas, and those of one class fill the rest.
    mixed = np.intersect1d(*by_class)
    held = [rng.permutation(mixed)[: round(float(share) * len(mixed))]]
    for ids in by_class:
        quota = math.ceil(share * len(ids)) - len(held[0])
        held.append(rng.permutation(np.setdiff1d(ids, mixed))[: max(0, quota)])
    is_held = np.isin(units.ids[rows], np.concatenate(held))
    return replace(split, train=np.sort(rows[~is_held]), calibration=np.sort(rows[is_held]))


def _timed_splits(
    units: Units, sample: Sample, times: Floats, dated: bool, folds: int, goal: Goal, seed: int
) -> list[Split]:
    """Return forward splits with their calibration sets and, for dates, their days and volumes."""

    def volume(rows: Booleans) -> float | None:
        if not dated:
            return None
        return rows_per_day(times[rows], sample.row_weights[rows], step=stamp_days(times))

    daily = volume(np.ones(len(times), dtype=bool))
    goal = goal.at_volume(daily)
    splits = forward_splits(units, times, folds, seed, dated=dated)
    if goal.limit is not None:
        rng = np.random.default_rng(seed)
        splits = [calibrate_on_latest(split, units, times, goal, rng) for split in splits]
    timed = [replace(splits[0], rows_per_day=daily)]
    for split in splits[1:]:
        tested = times[split.test]
        days = None
        if dated:
            # A fold tests only a share of its period's rows if it has given up some groups.
            period = (times >= tested.min()) & (times <= tested.max())
            weight = sample.row_weights[split.test].sum()
            days = days_covered(tested, times) * weight / sample.count(period)
        # The volume is that of all earlier rows, also those that the fit does not see.
        expected = volume(times < tested.min())
        name = format_span(tested, dated)
        timed.append(replace(split, rows_per_day=expected, name=name, days=days))
    return timed


def forward_splits(
    units: Units, times: Floats, folds: int, seed: int, *, dated: bool
) -> list[Split]:
    """Return the final model's split, then one for each of up to `folds` periods.

    The periods hold about equally many rows. Rows of one time are never split, and neither is a
    day, unless there are too few days.
    """
    y = units.y
    if dated and len(np.unique(times // 1)) >= 2 * (folds + 1):
        times = times // 1
    _, step_of, sizes = np.unique(times, return_inverse=True, return_counts=True)
    before = np.cumsum(sizes) - sizes

    def step_after(rows: float) -> int:
        return int(np.abs(before - rows).argmin())

    earliest = max(_first_trainable_step(step_of, units, side) for side in (True, False))
    first = max(earliest, step_after(_FIRST_TRAINING_SHARE * len(y)), 1)
    if first >= len(sizes):
        raise RocfrontError(_TOO_LITTLE_HISTORY)
    bounds = np.linspace(before[first], len(y), folds + 1)[:-1]
    starts = np.unique([step_after(rows) for rows in bounds])
    rng = np.random.default_rng(seed)
    splits = [Split(np.arange(len(y)), _NO_ROWS)]
    for start, end in zip(starts, [*starts[1:], len(sizes)], strict=True):
        earlier = np.flatnonzero(step_of < start)
        period = np.flatnonzero((step_of >= start) & (step_of < end))
        train, test = _separate(earlier, period, units, rng)
        if len(test) and units.smaller_class(train) >= _MIN_CLASS_SIZE:
            splits.append(Split(train, test))
    if not units.smaller_class(np.concatenate([split.test for split in splits])):
        raise RocfrontError(_TOO_LITTLE_HISTORY)
    return splits


def calibrate_on_latest(
    split: Split, units: Units, times: Floats, goal: Goal, rng: np.random.Generator
) -> Split:
    """Move the latest training rows into a calibration set, so that they choose the point.

    They are as new to the model as the coming rows will be, and the most like them. A quarter is
    held out, or up to half for a guarantee. Without a guarantee, nothing is held out if that
    leaves either set too small.
    """
    rows = split.train

    def hold_out(share: float) -> tuple[Counts, Counts]:
        is_late = times[rows] > np.quantile(times[rows], 1 - share, method="lower")
        return _separate(rows[~is_late], rows[is_late], units, rng)

    if goal.confidence is None:
        train, held = hold_out(_CALIBRATION_SHARES[0])
        smallest = min(units.smaller_class(train), units.smaller_class(held))
        if smallest < _MIN_CALIBRATION_CLASS_SIZE or 2 * len(train) < len(rows):
            return split
        return replace(split, train=train, calibration=held)

    tested_class, needed = rows_for_guarantee(goal)
    found = 0
    for train, held in map(hold_out, _CALIBRATION_SHARES):
        if units.smaller_class(train) >= _MIN_CLASS_SIZE and units.smaller_class(held):
            found = units.count(held, tested_class)
            split = replace(split, train=train, calibration=held)
        if found >= _calibration_size(goal):
            break
    if found < needed:
        message = Message(
            "This guarantee takes {needed:,} of the {noun:words}s that its limit counts among the "
            "latest rows of each fit, and one fit has {found:,}. Give a longer history, loosen the "
            "limit, or lower or leave out {confidence:option}.",
            needed=needed,
            noun=units.noun,
            found=found,
        )
        raise RocfrontError(message)
    return split


def _separate(
    earlier: Counts, later: Counts, units: Units, rng: np.random.Generator
) -> tuple[Counts, Counts]:
    """Drop rows so that each unit is on one side only.

    The units of the later rows lose their earlier rows. If that costs a class more than half of
    them, a random half of the shared units loses its later rows instead.
    """
    ids = units.ids
    shared = np.intersect1d(ids[earlier], ids[later])
    is_lost = np.isin(ids[earlier], shared)
    y = units.y[earlier]
    if any(2 * (is_lost & side).sum() > side.sum() for side in (y, ~y)):
        shared = rng.permutation(shared)[: math.ceil(len(shared) / 2)]
    earlier = earlier[~np.isin(ids[earlier], shared)]
    return earlier, later[~np.isin(ids[later], ids[earlier])]


def _first_trainable_step(step_of: Counts, units: Units, side: bool) -> int:
    """Return the first step before which a class has enough units to fit a model."""
    rows = units.y == side
    arrivals = np.sort(pd.Series(step_of[rows]).groupby(units.ids[rows]).min())
    if len(arrivals) < _MIN_CLASS_SIZE:
        return int(step_of.max()) + 1
    return int(arrivals[_MIN_CLASS_SIZE - 1]) + 1
