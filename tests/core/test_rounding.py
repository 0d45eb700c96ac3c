"""Rounding error in a limit or in a value does not change a decision."""

import numpy as np
import pytest
from estimator_cases import estimator

from rocfront.roc import guarantee
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import RATES, Sample
from rocfront.roc.rounding import roundest_threshold
from rocfront.study.budgets import by_best_point


def test_a_computed_limit_gives_the_point_of_its_decimal():
    steps = np.arange(11)
    for k in range(11):
        for limit in (1 - (10 - k) / 10, k * 0.1):
            assert by_best_point(steps, steps, 10, np.tri(11, dtype=bool).T, [limit]).sum() == (
                k and k + 1
            )


@pytest.mark.parametrize(("limit", "fp"), [(1 - 0.4 - 1e-16, 6), (np.float32(0.7), 7)])
def test_an_estimator_reads_a_limit_as_its_decimal(limit, fp):
    model = estimator("ensemble").fit(np.repeat([[0.0], [1.0]], 20, axis=0), np.arange(40) >= 20)
    X, y = [[1]] * fp + [[0]] * (10 - fp) + [[1]], np.arange(11) == 10
    assert model.operating_point(max_fpr=limit, calibration=(X, y)).tp == 1


@pytest.mark.parametrize(
    ("min_tpr", "confidence", "rows"),
    [(0.1, 0.9, 1), (0.1, 0.99, 2), (0.2, 0.96, 2), (0.9, 0.19, 2)],
)
def test_a_guarantee_passes_with_exactly_the_rows_that_it_needs(min_tpr, confidence, rows):
    assert guarantee.rows_needed(1 - min_tpr, confidence) == rows
    test = guarantee.RateTest(
        RATES["tpr"], min_tpr, True, Sample(np.ones(rows, dtype=bool)), confidence
    )
    assert test.passes(np.arange(rows) >= 0, 1 - confidence)
    assert not test.passes(np.arange(rows) >= 1, 1 - confidence)


def test_a_round_threshold_parts_its_values_at_either_precision():
    for scale in (1000, 100, 10, -10, -1000):
        for k in range(1, 120):
            values = sorted([k / scale, (k + 1) / scale])
            single = np.float32(values).tolist()
            for observed in (values, single):
                threshold = roundest_threshold(*observed)
                assert max(values[0], single[0]) < threshold <= min(values[1], single[1])


@pytest.mark.parametrize("kind", ["rules", "ensemble"])
@pytest.mark.parametrize(("values", "dtype"), [((0.7, 0.8), "f4"), ((0.6, 0.7), "f8")])
def test_a_change_of_precision_changes_no_decision(kind, values, dtype):
    X, y = np.repeat(values, 40).astype(dtype)[:, None], np.arange(80) >= 40
    model, held_out = estimator(kind).fit(X, y), (X[10:], y[10:])
    points = [
        model,
        model.operating_point(max_fpr=0),
        model.operating_point(min_tpr=1),
        model.operating_point(max_fpr=0, calibration=held_out),
        model.operating_point(max_fpr=0.2, confidence=0.9, calibration=held_out),
        model.operating_point(min_tpr=0.8, confidence=0.9, calibration=held_out),
    ]
    for point in points:
        for later in ("f4", "f8"):
            assert point.predict(np.array(values, dtype=later)[:, None]).tolist() == [False, True]


def test_a_threshold_on_a_score_lies_midway_and_keeps_its_side_of_zero():
    scores, y = np.array([5.0, 3, 1, -3, -4, -6]), np.array([1, 0, 1, 0, 1, 0]) == 1
    candidates = Candidates.from_scores(scores, Sample(y), "rows")
    assert candidates.choices == [np.inf, 4, 2, 5e-324, -3.5, -5, -np.inf]
    assert candidates.tp.tolist() == [(scores[y] >= t).sum() for t in candidates.choices]
