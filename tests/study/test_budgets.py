"""Points at false-alarm budgets, against brute force and a known truth."""

import numpy as np
import pytest
from running import TINY, read
from sklearn.metrics import roc_curve
from stages import fit_classifier, run_script, write_rows

from rocfront.study import gathering
from rocfront.study.budgets import by_best_point, by_threshold
from rocfront.study.measures import curve_points
from rocfront.study.plan import Plan


@pytest.mark.parametrize(("negatives", "budget"), [(99, 0.05), (150, 0.01), (40, 0.3)])
def test_a_threshold_spends_the_budget_on_average_and_no_more(negatives, budget):
    rng, uniform = np.random.default_rng(0), np.linspace(0, 1, 2001)
    spent = np.mean([by_threshold(rng.random(negatives), uniform, [budget]) for _ in range(2000)])
    assert budget - 1 / (negatives + 1) < spent < budget * 1.04


@pytest.mark.parametrize("seed", range(5))
def test_the_best_point_is_that_of_a_scan(seed):
    fp, tp = np.random.default_rng(seed).integers(1, 12, (2, 8))
    for budget in (0.01, 0.1, 0.25, 0.9):
        within = [(tp[i], -fp[i], -i) for i in range(8) if fp[i] / 20 <= budget]
        chosen = by_best_point(fp, tp, 20, np.eye(8, dtype=bool), [budget])
        assert np.flatnonzero(chosen).tolist() == ([-max(within)[2]] if within else [])


def test_a_curve_is_read_as_scikit_learns():
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.4
    scores, rates = rng.normal(y).round(1), [0.013, 0.1001, 0.52, 1]
    found = gathering._true_positives(curve_points(scores, y), rates) / y.sum()
    np.testing.assert_allclose(found, np.interp(rates, *roc_curve(y, scores)[:2]))


def fitted(folder, X, y, threshold_folds):
    """Fit a forest, which overfits its training rows, and test it on half of the rows."""
    rows = write_rows(folder, X, y, np.arange(len(y)) % 2)
    method = {"name": "M", "like": "Forest", "params": {"n_estimators": 30}}
    plan = Plan(TINY | {"methods": [method], "threshold_folds": threshold_folds}, print)
    scores = fit_classifier(plan, "M", rows)
    params = {"budgets": [0.1], "kind": "model"}
    points = {"points": [folder / "points"]}
    run_script("evaluate_scores", rows | {"scores": [scores]}, points, params, dataset="set")
    counts = read(folder / "points")[0]["at_budgets"]
    return counts["fp"][0] / counts["negatives"], read(scores)[0]


def test_out_of_fold_thresholds_hold_where_training_scores_do_not_and_see_no_test_label(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.3
    X = rng.normal(size=(2000, 2)) + y[:, None]
    spent, stored = fitted(tmp_path, X, y, 3)
    assert spent == pytest.approx(0.1, abs=0.035)
    assert fitted(tmp_path, X, y, 0)[0] > 0.25
    y[::2] ^= True
    assert fitted(tmp_path, X, y, 3)[1] == stored
