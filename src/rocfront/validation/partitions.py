"""Split rows into training, calibration and test sets, stratified by class and by whole groups."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans
from rocfront.core.request import Request
from rocfront.errors import RocfrontError
from rocfront.seeds import assign_stratified_group_folds

Indices = NDArray[np.intp]

# The calibration set takes a fraction of the groups within these bounds. It aims at a multiple of
# the minimum sample size for the guarantee, because the minimum allows no error at all.
_MIN_CALIBRATION_FRACTION, _MAX_CALIBRATION_FRACTION = 0.25, 0.5
_SAMPLE_SIZE_MULTIPLE = 4
_LARGE_TABLE_ROWS, _LARGE_CLASS_ROWS = 20_000, 1_000


class Partition(NamedTuple):
    """The row indices of one fit.

    Attributes
    ----------
    train : ndarray
    calibration : ndarray or None
        The rows that select the operating point. None if the training rows do.
    test : ndarray or None
        None for the final model.
    """

    train: Indices
    calibration: Indices | None
    test: Indices | None


class ClassTooSmallError(RocfrontError):
    """One class has too few rows, or occurs in too few groups, for the folds or the guarantee.

    Attributes
    ----------
    positive : bool
        Whether it is the positive class.
    found, needed : int
        The number of its groups, or of its rows if there are no groups, and the minimum.
    folds : int
        The number of folds.
    for_guarantee : bool
        Whether it is the calibration sets that need so many.
    """

    def __init__(
        self, positive: bool, found: int, needed: int, folds: int, *, for_guarantee: bool
    ) -> None:
        self.positive, self.found, self.needed = positive, found, needed
        self.folds, self.for_guarantee = folds, for_guarantee
        super().__init__(f"A class has {found:,} rows or groups, and needs {needed:,}.")


def default_folds(y: Booleans) -> int:
    """Return 5, or 3 for a table so large that the learning curve is flat at two thirds of it."""
    large = len(y) >= _LARGE_TABLE_ROWS and min(y.sum(), (~y).sum()) >= _LARGE_CLASS_ROWS
    return 3 if large else 5


def make_partitions(
    y: Booleans, groups: Any, folds: int, request: Request, seed: int
) -> list[Partition]:
    """Return the final model's partition, then one for each stratified fold.

    Parameters
    ----------
    y : ndarray of bool, of shape (n_samples,)
    groups : array-like of shape (n_samples,), or None
        No group occurs in two sets of a partition. A row with a missing group is a group of one.
    folds : int
    request : Request
        If it has a `confidence`, each partition gets a calibration set.
    seed : int

    Raises
    ------
    ClassTooSmallError
        If a class is too small for the folds or for the guarantee.
    """
    rng, group_ids = np.random.default_rng(seed), _group_ids(groups, len(y))
    every_row = np.arange(len(y))

    def count_groups(rows: Indices, positive: bool) -> int:
        return len(np.unique(group_ids[rows][y[rows] == positive]))

    for positive in (True, False):
        found = count_groups(every_row, positive)
        # Two folds need four, so that each fit sees more than one example of the class.
        if found < (needed := max(folds, 4 if folds == 2 else 3)):
            raise ClassTooSmallError(positive, found, needed, folds, for_guarantee=False)
    fold_of = assign_stratified_group_folds(y, group_ids, folds, rng)
    splits: list[tuple[Indices, Indices | None]] = [(every_row, None)]
    splits += [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(folds)]
    if request.confidence is None:
        return [Partition(train, None, test) for train, test in splits]

    # A guarantee that counts any row has enough if the negatives alone are enough.
    counted, sample_size = request.rows_needed()
    bounded_class = bool(counted)
    for positive, minimum in (
        (bounded_class, math.ceil(sample_size / _MAX_CALIBRATION_FRACTION)),
        (not bounded_class, 4),
    ):
        if min(count_groups(train, positive) for train, _ in splits) < minimum:
            found = count_groups(every_row, positive)
            needed = max(found + 1, math.ceil(minimum * folds / (folds - 1)))
            raise ClassTooSmallError(positive, found, needed, folds, for_guarantee=True)
    wanted = calibration_size(request)
    return [
        Partition(*_split_calibration(train, y, group_ids, bounded_class, wanted, rng), test)
        for train, test in splits
    ]


def calibration_size(request: Request) -> float:
    """Return how many of the rows or groups that a guarantee counts are worth holding out."""
    # A precision is tested on the alerts alone, which may be few of the positives.
    is_precision = request.min_precision is not None
    return math.inf if is_precision else _SAMPLE_SIZE_MULTIPLE * request.rows_needed()[1]


def _group_ids(groups: Any, rows: int) -> Indices:
    """Number the groups from 0, and give each row without a group a number of its own."""
    if groups is None:
        return np.arange(rows)
    ids, known = pd.factorize(pd.Series(groups))
    ids[ids < 0] = len(known) + np.arange(np.count_nonzero(ids < 0))
    return ids


def _split_calibration(
    rows: Indices,
    y: Booleans,
    group_ids: Indices,
    bounded_class: bool,
    wanted: float,
    rng: np.random.Generator,
) -> tuple[Indices, Indices]:
    """Split `rows` by group into a training set and a stratified calibration set."""
    rows = rng.permutation(rows)
    bounded_groups, other_groups = (
        pd.unique(group_ids[rows][y[rows] == label]) for label in (bounded_class, not bounded_class)
    )
    share = wanted / len(bounded_groups)
    fraction = float(np.clip(share, _MIN_CALIBRATION_FRACTION, _MAX_CALIBRATION_FRACTION))
    # Groups with both classes count towards both quotas, and single-class groups fill the rest.
    mixed = np.intersect1d(bounded_groups, other_groups)
    held_mixed = rng.permutation(mixed)[: round(fraction * len(mixed))]
    held_groups = [held_mixed]
    for class_groups in (bounded_groups, other_groups):
        single_class = rng.permutation(np.setdiff1d(class_groups, mixed))
        quota = math.ceil(fraction * len(class_groups))
        held_groups.append(single_class[: max(0, quota - len(held_mixed))])
    is_held = np.isin(group_ids[rows], np.concatenate(held_groups))
    return np.sort(rows[~is_held]), np.sort(rows[is_held])
