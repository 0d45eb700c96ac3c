"""Training, calibration and test sets, stratified and forward in time."""

import re

import numpy as np
import pytest

from rocfront import RocfrontError
from rocfront.core.goal import Goal
from rocfront.validation.splits import (
    Split,
    Units,
    calibrate_on_latest,
    default_folds,
    forward_splits,
    stratified_splits,
)

UNGUARANTEED, GUARANTEED = Goal(max_fpr=0.1), Goal(max_fpr=0.1, confidence=0.9)


def units(y, groups=None):
    return Units(y, np.arange(len(y)) if groups is None else groups)


@pytest.mark.parametrize("goal", [UNGUARANTEED, GUARANTEED, Goal(min_tpr=0.7, confidence=0.9)])
@pytest.mark.parametrize("size", [None, 2, 5])
def test_sets_hold_both_classes_and_share_no_row_or_group(goal, size):
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.2
    table = units(y, size and rng.integers(600 // size, size=600))
    final, *folds = stratified_splits(table, 4, goal, 0)
    assert not len(final.test)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(600))
    assert np.ptp([y[fold.test].sum() for fold in folds]) <= 3
    for split in (final, *folds):
        assert (split.calibration is None) == (goal.confidence is None)
        sets = [split.train, split.calibration, None if split is final else split.test]
        sets = [rows for rows in sets if rows is not None]
        assert all(0 < y[rows].sum() < len(rows) for rows in sets)
        seen = np.concatenate([np.unique(table.ids[rows]) for rows in sets])
        assert sorted(seen) == sorted(set(table.ids))
        assert sum(map(len, sets)) == 600


def test_only_a_large_table_with_many_of_each_class_gets_fewer_folds():
    sizes = [(5000, 2500), (30_000, 100), (30_000, 7000)]
    assert [default_folds(np.arange(rows) < positives) for rows, positives in sizes] == [5, 5, 3]


@pytest.mark.parametrize("folds", [2, 3, 5])
def test_the_class_size_that_the_error_asks_for_is_enough(folds):
    with pytest.raises(RocfrontError, match="30 negative rows") as caught:
        stratified_splits(units(np.arange(50) < 20), folds, GUARANTEED, 0)
    y = np.arange(int(re.search(r"at least (\d+)", str(caught.value))[1]) + 20) < 20
    for split in stratified_splits(units(y), folds, GUARANTEED, 0):
        assert (~y[split.calibration]).sum() >= 22


@pytest.mark.parametrize("groups", [None, "lasting", "brief"])
def test_every_set_is_later_than_the_one_before_and_shares_no_day_or_group(groups):
    rng = np.random.default_rng(0)
    y, times = rng.random(900) < 0.3, rng.random(900) * 30
    ids = {"lasting": rng.integers(60, size=900), "brief": (times * 3.3).astype(int)}.get(groups)
    table = units(y, ids)
    final, *folds = forward_splits(table, times, 4, 0, dated=True)
    assert len(final.train) == 900 and len(folds) == 4
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested) > (250 if groups == "lasting" else 550)
    for fold in folds:
        assert times[fold.train].max() // 1 < times[fold.test].min() // 1
        split = calibrate_on_latest(fold, table, times, Goal(max_fpr=0.3, confidence=0.8), rng)
        train, held, test = split.train, split.calibration, split.test
        assert times[train].max() < times[held].min() and times[held].max() < times[test].min()
        seen = np.concatenate([np.unique(table.ids[rows]) for rows in (train, held, test)])
        assert len(seen) == len(set(seen))


@pytest.mark.parametrize(("rows", "held"), [(400, list(range(300, 400))), (60, None)])
def test_the_latest_quarter_selects_the_point_if_it_is_large_enough(rows, held):
    every = np.arange(rows)
    table, rng = units(every % 3 == 0), np.random.default_rng(0)
    found = calibrate_on_latest(Split(every, every[:0]), table, every, UNGUARANTEED, rng)
    assert held == (None if found.calibration is None else found.calibration.tolist())
    assert len(found.train) == rows - len(held or ())


def test_testing_starts_once_there_are_positives_to_learn_from():
    times = np.arange(100.0)
    y = (times >= 60) & (times % 2 == 0)
    _, first, *_ = forward_splits(units(y), times, 3, 0, dated=False)
    assert y[first.train].sum() == 3
    with pytest.raises(RocfrontError, match="longer history"):
        forward_splits(units(times < 50), times[::-1], 3, 0, dated=False)
