"""Formulas, feature crosses and monotonic constraints, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rocfront
from rocfront import ROCEnsembleClassifier
from rocfront.core.model import fitted_model
from rocfront.ensemble import interactions
from rocfront.ensemble.formulas import evaluate, evolve_formulas, formula_from_json
from rocfront.ensemble.interactions import score_crosses
from rocfront.rules.expressions import columns_of


def out_of_bag_auc(model):
    return np.trapezoid(model.roc_.tpr, model.roc_.fpr)


@pytest.mark.parametrize("saved", [["^", 0, 1], ["+", -1, 0], ["+", 0], 0.5, ["+", True, 0]])
def test_a_damaged_formula_is_refused(saved):
    with pytest.raises((ValueError, TypeError)):
        formula_from_json(saved)


@pytest.mark.parametrize("planted", [("/", 3, 7), ("-", ("*", 1, 2), 8), ("/", ("+", 0, 9), 4)])
def test_evolution_finds_a_planted_formula(planted):
    rng = np.random.default_rng(0)
    matrix = rng.lognormal(size=(1500, 12))
    truth = evaluate(planted, matrix)
    y = truth > np.median(truth)
    best = evolve_formulas(matrix, list(range(12)), np.arange(1500), y - 0.5, rng)[0]
    assert set(columns_of(best)) == set(columns_of(planted))
    assert abs(roc_auc_score(y, evaluate(best, matrix)) - 0.5) > 0.48


@pytest.mark.parametrize("width", [2, 4])
def test_no_column_of_a_formula_cancels(width):
    # The residuals follow one column, which `(a + b) - b` would give back.
    rng = np.random.default_rng(0)
    matrix = rng.lognormal(size=(600, width))
    residuals = (matrix[:, 0] > 1) - 0.5
    found = evolve_formulas(matrix, list(range(width)), np.arange(600), residuals, rng)
    assert found
    for formula in found:
        for j in columns_of(formula):
            changed = matrix * np.where(np.arange(width) == j, 1.7, 1)
            assert not np.allclose(evaluate(formula, changed), evaluate(formula, matrix))


def test_a_ratio_of_nearly_equal_columns_is_learnt_and_survives_saving(tmp_path):
    rng = np.random.default_rng(1)
    X = rng.lognormal(0, 2, (1600, 6))
    ratio = rng.uniform(0.95, 1.05, 1600)
    X[:, 1], y = X[:, 0] * ratio, abs(ratio - 1) > 0.03
    model = ROCEnsembleClassifier(max_chains=60, random_state=0).fit(X[:600], y[:600])
    assert roc_auc_score(y[600:], model.decision_function(X[600:])) > 0.98
    rocfront.save(model, tmp_path / "model.json")
    loaded = rocfront.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def test_a_cross_of_two_categories_is_learnt_and_survives_saving(tmp_path):
    rng = np.random.default_rng(2)
    codes = rng.integers(15, size=(3000, 5))
    y = (rng.random((15, 15)) < 0.5)[codes[:, 1], codes[:, 3]]
    X = pd.DataFrame(codes).where(codes > 0).astype("category")
    model = ROCEnsembleClassifier(max_chains=40, random_state=0).fit(X[:2000], y[:2000])
    assert fitted_model(model).predictor.members.crosses[0].columns == [1, 3]
    assert roc_auc_score(y[2000:], model.decision_function(X[2000:])) > 0.98
    rocfront.save(model, tmp_path / "model.json")
    loaded = rocfront.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def test_on_noise_the_searches_do_not_flatter_the_out_of_bag_curve():
    rng = np.random.default_rng(5)
    X = np.column_stack([rng.normal(size=(1000, 15)), rng.integers(6, size=(1000, 12))])
    model = ROCEnsembleClassifier(random_state=0).fit(X, rng.random(1000) < 0.5)
    assert not fitted_model(model).predictor.members.crosses
    # The hull of a random score's curve has an area of about 0.52 on so many rows.
    assert out_of_bag_auc(model) < 0.56


def test_crosses_that_pass_by_chance_do_not_flatter_it_either(monkeypatch):
    def pass_the_screen(training, rows, *arguments):
        is_screen = len(rows) == len(training.y)
        return {(0, 1): 99} if is_screen else score_crosses(training, rows, *arguments)

    monkeypatch.setattr(interactions, "score_crosses", pass_the_screen)
    rng = np.random.default_rng(1)
    X, y = rng.integers(3, size=(300, 20)), rng.random(300) < 0.5
    model = ROCEnsembleClassifier(random_state=0).fit(X, y)
    assert len(fitted_model(model).predictor.members.crosses) > 20
    assert out_of_bag_auc(model) < 0.61


@pytest.mark.parametrize("constrained", [{"a": 1, "grade": -1}, {"a": -1, "b": 1, "c": 1}])
def test_the_score_is_monotonic_in_a_constrained_column_whatever_the_labels(constrained):
    rng = np.random.default_rng(6)
    X = pd.DataFrame(rng.normal(size=(500, 3)), columns=list("abc"))
    X["grade"] = pd.Categorical.from_codes(rng.integers(10, size=500), list("ABCDEFGHIJ"), True)
    y = np.sin(3 * X.a) + X.a * X.b + X.c + np.cos(X.grade.cat.codes) > rng.normal(size=500)
    model = ROCEnsembleClassifier(max_chains=40, monotonic_cst=constrained, random_state=0)
    model.fit(X.mask(rng.random(X.shape) < 0.05), y)
    assert out_of_bag_auc(model) > 0.65
    for name, direction in constrained.items():
        grid = X.grade.cat.categories if name == "grade" else np.linspace(-3, 3, 15)
        scores = np.array([model.decision_function(X[:40].assign(**{name: v})) for v in grid])
        assert (direction * np.diff(scores, axis=0) >= -1e-12).all()
