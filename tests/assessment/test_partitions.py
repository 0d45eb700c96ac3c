"""The rows that fit, calibrate and test each model of `rocfront fit`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import rocfront
from rocfront.assessment import cross_validation as validation
from rocfront.assessment.partitions import TooFewError, default_folds, partition
from rocfront.base.selection import Request

PLAIN, GUARANTEED = Request(0.1, None, None, None), Request(0.1, None, None, 0.9)


@pytest.mark.parametrize("goal", [PLAIN, GUARANTEED, Request(None, 0.7, None, 0.9)])
@pytest.mark.parametrize("size", [None, 2, 5])
def test_sides_hold_both_classes_and_share_no_row_or_group(goal, size):
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.2
    groups = None if size is None else rng.integers(600 // size, size=600)
    units = np.arange(600) if groups is None else groups
    final, *folds = partition(y, groups, 4, goal, 0)
    assert final.test is None
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(600))
    assert np.ptp([y[fold.test].sum() for fold in folds]) <= 3
    for part in (final, *folds):
        sides = [rows for rows in part if rows is not None]
        assert all(0 < y[rows].sum() < len(rows) for rows in sides)
        seen = np.concatenate([np.unique(units[rows]) for rows in sides])
        assert sorted(seen) == sorted(set(units))
        if goal.confidence:
            pairs = list(zip(units[part.calibration], y[part.calibration], strict=True))
            assert len(pairs) == len(set(pairs))


def test_only_a_large_table_with_many_of_each_class_gets_fewer_folds():
    sizes = [(5000, 2500), (30_000, 100), (30_000, 7000)]
    assert [default_folds(np.arange(rows) < positives) for rows, positives in sizes] == [5, 5, 3]


def test_rows_without_a_group_are_spread_over_the_folds():
    y = np.arange(40) % 2 == 0
    _, *folds = partition(y, pd.Series(["a", "a"] + [None] * 38), 4, PLAIN, 0)
    assert [len(fold.test) for fold in folds] == [10] * 4


@pytest.mark.parametrize("folds", [2, 3, 5])
def test_the_count_that_a_refusal_asks_for_is_enough(folds):
    def labels(negatives):
        return np.arange(negatives + 20) < 20

    with pytest.raises(TooFewError) as refusal:
        partition(labels(30), None, folds, GUARANTEED, 0)
    y = labels(refusal.value.needed)
    for part in partition(y, None, folds, GUARANTEED, 0):
        assert (~y[part.calibration]).sum() >= 22


@pytest.mark.parametrize("cores", [1, 3])
def test_folds_equal_a_plain_loop_on_any_number_of_cores(cores, monkeypatch):
    monkeypatch.setattr(validation, "cpu_count", lambda: cores)
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    y = (X["a"] + rng.normal(size=200) > 0).to_numpy()
    model, parts = rocfront.BooleanRuleClassifier(2), partition(y, None, 2, PLAIN, 0)
    _, folds = validation.fit_and_validate(model, X, y, PLAIN, parts, lambda *_: None)
    for (train, _, test), fold in zip(parts[1:], folds, strict=True):
        fitted = clone(model).fit(X.iloc[train], y[train])
        point = fitted.operating_point(max_fpr=0.1).evaluate(X.iloc[test], y[test])
        auc = roc_auc_score(y[test], fitted.decision_function(X.iloc[test]))
        assert fold == (pytest.approx(auc), point.fp, point.tp, point.negatives, point.positives)
