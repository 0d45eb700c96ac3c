"""Rounding error in a limit or in a value does not change a decision."""

import numpy as np
import pytest
from estimator_cases import estimator


@pytest.mark.parametrize(("limit", "fp"), [(1 - 0.4 - 1e-16, 6), (np.float32(0.7), 7)])
def test_an_estimator_reads_a_limit_as_its_decimal(limit, fp):
    model = estimator("ensemble").fit(np.repeat([[0.0], [1.0]], 20, axis=0), np.arange(40) >= 20)
    X, y = [[1]] * fp + [[0]] * (10 - fp) + [[1]], np.arange(11) == 10
    assert model.operating_point(max_fpr=limit, calibration=(X, y)).tp == 1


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
