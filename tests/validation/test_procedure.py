"""Fitting and assessing a procedure on a file, and the summary of its results."""

import json

import pytest
from public_surface import transactions

from rocfront.validation.assess import fit_and_assess
from rocfront.validation.goal import Goal
from rocfront.validation.partitions import ClassTooSmallError
from rocfront.validation.procedure import Procedure
from rocfront.validation.summary import limit_violation, summarise
from rocfront.validation.training_data import read_training_data


@pytest.fixture
def data(tmp_path):
    transactions(160).to_csv(tmp_path / "table.csv", index=False)
    return read_training_data(str(tmp_path / "table.csv"), positive="fraud")


def test_the_summary_pools_the_folds_and_progress_counts_the_fits(data):
    procedure, calls = Procedure("rule", max_conditions=2, goal=Goal(max_fpr=0.1)), []
    result = fit_and_assess(procedure, data, 2, lambda *call: calls.append(call))
    summary = summarise(result)
    held_out = json.loads(json.dumps(summary, allow_nan=False))["cross_validation"]
    assert calls == [(0, 3), (1, 3), (2, 3), (3, 3)]
    assert held_out["tpr"] == sum(fold.confusion.tp for fold in result.folds) / data.dataset.y.sum()
    assert result.training_rows == held_out["negatives"] + held_out["positives"] == 160
    assert result.point.fpr <= 0.1
    assert set(result.point.predict(data.dataset.X)) == {"fraud", "ok"}


def test_a_small_class_is_refused_before_any_fit(data):
    procedure = Procedure("rule", goal=Goal(max_fpr=0.001, confidence=0.95))
    with pytest.raises(ClassTooSmallError) as caught:
        fit_and_assess(procedure, data, progress=lambda *_: pytest.fail("A fit started."))
    error = caught.value
    assert (error.positive, error.folds, error.for_guarantee) == (False, 5, True)


@pytest.mark.parametrize(
    ("max_fpr", "min_tpr", "expected"),
    [
        (None, None, None),
        (0.1, None, None),
        (0.08, None, ("fpr", 0.1, 0.08, False)),
        (0.01, None, ("fpr", 0.1, 0.01, True)),
        (None, 0.8, None),
        (None, 0.95, ("tpr", 0.8, 0.95, True)),
    ],
)
def test_a_violation_is_significant_outside_the_interval(max_fpr, min_tpr, expected):
    rates = {"fpr": 0.1, "fpr_interval": (0.05, 0.15), "tpr": 0.8, "tpr_interval": (0.7, 0.9)}
    summary = {"goal": {"max_fpr": max_fpr, "min_tpr": min_tpr}, "cross_validation": rates}
    assert limit_violation(summary) == expected
