"""Formulas, feature crosses and monotonic constraints, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from saved_models import document_of
from sklearn.metrics import roc_auc_score

import rocfront
from rocfront import ROCEnsembleClassifier


def out_of_bag_auc(model):
    return np.trapezoid(model.roc_.tpr, model.roc_.fpr)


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
    assert document_of(model)["state"]["members"]["crosses"][0]["columns"] == [1, 3]
    assert roc_auc_score(y[2000:], model.decision_function(X[2000:])) > 0.98
    rocfront.save(model, tmp_path / "model.json")
    loaded = rocfront.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def test_on_noise_the_searches_do_not_flatter_the_out_of_bag_curve():
    rng = np.random.default_rng(5)
    X = np.column_stack([rng.normal(size=(1000, 15)), rng.integers(6, size=(1000, 12))])
    model = ROCEnsembleClassifier(random_state=0).fit(X, rng.random(1000) < 0.5)
    assert "crosses" not in document_of(model)["state"]["members"]
    # The hull of a random score's curve has an area of about 0.52 on so many rows.
    assert out_of_bag_auc(model) < 0.56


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
