"""Split rows forward in time: every fit is tested on rows that are later than all that it saw."""

import math
from functools import partial

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core.request import Request
from rocfront.errors import RocfrontError
from rocfront.messages import counted
from rocfront.validation.partitions import Indices, Partition, calibration_size

# The earliest rows are only trained on. With fewer, the first folds would understate the model.
_FIRST_TRAINING_SHARE = 1 / 3
_MIN_CLASS_SIZE, _MIN_CALIBRATION_CLASS_SIZE = 3, 10
_CALIBRATION_SHARES = (0.25, 1 / 3, 0.5)


def forward_partitions(
    y: Booleans, times: Floats, groups: Indices | None, folds: int, seed: int, *, dated: bool
) -> list[Partition]:
    """Return the final model's partition, then one for each of up to `folds` periods.

    The periods hold about equally many rows. Rows of one time are never split, and neither is a
    day, unless there are too few days. No group is on both sides of a fold: see `_separate`.

    Raises
    ------
    RocfrontError
        If no time divides the rows into a training set and later rows of both classes.
    """
    rng = np.random.default_rng(seed)
    if dated and len(np.unique(times // 1)) >= 2 * (folds + 1):
        times = times // 1
    distinct, step_of, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(distinct) < 2:
        raise RocfrontError("All rows have the same time. Name another column, or omit `time`.")
    before = np.cumsum(sizes) - sizes
    earliest = max(_first_trainable_step(step_of, y == side, groups) for side in (True, False))
    first = max(earliest, _nearest(before, _FIRST_TRAINING_SHARE * len(y)), 1)
    if first >= len(distinct) or len(np.unique(y[step_of >= first])) < 2:
        raise _too_little_history(y, times)
    goals = np.linspace(before[first], len(y), folds + 1)[:-1]
    starts = np.unique([_nearest(before, goal) for goal in goals])
    partitions = [Partition(np.arange(len(y)), None, None)]
    for start, end in zip(starts, [*starts[1:], len(distinct)], strict=True):
        train, test = (np.flatnonzero(rows) for rows in (step_of < start, step_of < end))
        train, test = _separate(train, np.setdiff1d(test, train), y, groups, rng)
        if len(test) and _smaller_class(train, y, groups) >= _MIN_CLASS_SIZE:
            partitions.append(Partition(train, None, test))
    if len({bool(label) for part in partitions[1:] for label in np.unique(y[part.test])}) < 2:
        raise _too_little_history(y, times)
    return partitions


def calibrate_on_latest(
    partition: Partition,
    y: Booleans,
    times: Floats,
    groups: Indices | None,
    request: Request,
    rng: np.random.Generator,
) -> Partition:
    """Move the latest training rows into a calibration set, so that they select the point.

    They are as new to the model as the coming rows will be, and the most like them. A quarter is
    held out, or up to half for a guarantee. Without a guarantee, nothing is held out if that
    leaves either set too small.
    """

    def split(share: float) -> tuple[Indices, Indices]:
        is_late = times[rows] > np.quantile(times[rows], 1 - share, method="lower")
        return _separate(rows[~is_late], rows[is_late], y, groups, rng)

    smaller_class = partial(_smaller_class, y=y, groups=groups)
    rows, found, best = partition.train, 0, partition
    if request.confidence is None:
        train, held = split(_CALIBRATION_SHARES[0])
        is_enough = min(map(smaller_class, (train, held))) >= _MIN_CALIBRATION_CLASS_SIZE
        is_worthwhile = is_enough and 2 * len(train) >= len(rows)
        return Partition(train, held, partition.test) if is_worthwhile else partition
    counted, needed = request.rows_needed()
    for train, held in map(split, _CALIBRATION_SHARES):
        if smaller_class(train) >= _MIN_CLASS_SIZE and smaller_class(held):
            found, best = _size(held, counted, y, groups), Partition(train, held, partition.test)
        if found >= calibration_size(request):
            break
    if found < needed:
        unit = {True: "positive ", False: "negative ", None: ""}[counted]
        unit += "rows" if groups is None else "groups"
        raise RocfrontError(
            f"This guarantee takes {needed:,} {unit} among the latest rows of each fit, beside "
            f"some of each class, and one fit has {found:,}. Give a longer history, loosen the "
            "limit, or lower or leave out `confidence`."
        )
    return best


def _separate(
    earlier: Indices, later: Indices, y: Booleans, groups: Indices | None, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """Drop rows so that each group is on one side only.

    The groups of the later rows lose their earlier rows. If that costs a class more than half of
    them, a random half of the shared groups loses its later rows instead.
    """
    if groups is None:
        return earlier, later
    shared = np.intersect1d(groups[earlier], groups[later])
    is_lost = np.isin(groups[earlier], shared)
    if any(2 * (is_lost & side).sum() > side.sum() for side in (y[earlier], ~y[earlier])):
        shared = rng.permutation(shared)[: math.ceil(len(shared) / 2)]
    earlier = earlier[~np.isin(groups[earlier], shared)]
    return earlier, later[~np.isin(groups[later], groups[earlier])]


def _size(rows: Indices, side: bool | None, y: Booleans, groups: Indices | None) -> int:
    """Return the number of groups, or else of `rows`, of the class `side` or of both."""
    rows = rows if side is None else rows[y[rows] == side]
    return len(rows if groups is None else np.unique(groups[rows]))


def _smaller_class(rows: Indices, y: Booleans, groups: Indices | None) -> int:
    return min(_size(rows, side, y, groups) for side in (True, False))


def _first_trainable_step(step_of: Indices, in_class: Booleans, groups: Indices | None) -> int:
    """Return the first step before which a class has enough rows or groups to fit a model."""
    order = np.argsort(step_of[in_class], kind="stable")
    steps = step_of[in_class][order]
    if groups is not None:
        steps = np.sort(steps[np.unique(groups[in_class][order], return_index=True)[1]])
    return int(steps[_MIN_CLASS_SIZE - 1] if len(steps) >= _MIN_CLASS_SIZE else step_of.max()) + 1


def _nearest(values: Indices, goal: float) -> int:
    return int(np.abs(values - goal).argmin())


def _too_little_history(y: Booleans, times: Floats) -> RocfrontError:
    late = times > np.median(times)
    return RocfrontError(
        f"Validating forward in time takes {_MIN_CLASS_SIZE} rows or groups of each class to fit "
        f"on, and later rows of both. The earlier half has {counted(y[~late].sum(), 'positive')} "
        f"in {counted((~late).sum(), 'row')}, and the later {y[late].sum():,} in {late.sum():,}. "
        "Give a longer history, or validate on random folds: omit `time`, and name any date in "
        "`drop` or `keep`."
    )
