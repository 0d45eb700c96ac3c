"""Training, calibration and test sets."""

import numpy as np
import pandas as pd
import pytest

from rocfront.core.request import Request
from rocfront.validation.partitions import ClassTooSmallError, default_folds, make_partitions

UNGUARANTEED, GUARANTEED = Request(0.1, None, None, None), Request(0.1, None, None, 0.9)


@pytest.mark.parametrize("goal", [UNGUARANTEED, GUARANTEED, Request(None, 0.7, None, 0.9)])
@pytest.mark.parametrize("size", [None, 2, 5])
def test_sets_hold_both_classes_and_share_no_row_or_group(goal, size):
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.2
    groups = None if size is None else rng.integers(600 // size, size=600)
    group_ids = np.arange(600) if groups is None else groups
    final, *folds = make_partitions(y, groups, 4, goal, 0)
    assert final.test is None
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(600))
    assert np.ptp([y[fold.test].sum() for fold in folds]) <= 3
    for part in (final, *folds):
        sets = [rows for rows in part if rows is not None]
        assert all(0 < y[rows].sum() < len(rows) for rows in sets)
        seen = np.concatenate([np.unique(group_ids[rows]) for rows in sets])
        assert sorted(seen) == sorted(set(group_ids))
        assert sum(map(len, sets)) == 600


def test_only_a_large_table_with_many_of_each_class_gets_fewer_folds():
    sizes = [(5000, 2500), (30_000, 100), (30_000, 7000)]
    assert [default_folds(np.arange(rows) < positives) for rows, positives in sizes] == [5, 5, 3]


def test_rows_without_a_group_are_spread_over_the_folds():
    y = np.arange(40) % 2 == 0
    _, *folds = make_partitions(y, pd.Series(["a", "a"] + [None] * 38), 4, UNGUARANTEED, 0)
    assert [len(fold.test) for fold in folds] == [10] * 4


@pytest.mark.parametrize("folds", [2, 3, 5])
def test_the_class_size_that_the_error_asks_for_is_enough(folds):
    def labels(negatives):
        return np.arange(negatives + 20) < 20

    with pytest.raises(ClassTooSmallError) as caught:
        make_partitions(labels(30), None, folds, GUARANTEED, 0)
    y = labels(caught.value.needed)
    for part in make_partitions(y, None, folds, GUARANTEED, 0):
        assert (~y[part.calibration]).sum() >= 22
