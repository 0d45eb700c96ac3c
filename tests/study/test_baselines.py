"""The study's faster and portable routes to scikit-learn's models, against scikit-learn."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale
from sklearn.svm import SVC

from rocfront.distances import squared_distances
from rocfront.fast_paths import solve_svm
from rocfront.study import forest, rbf
from rocfront.study.baselines import TunedSVM, random_forest
from rocfront.study.encoding import encoder
from rocfront.study.svm_pool import decisions

X = np.random.default_rng(0).normal(size=(120, 5))
Y = X[:, 0] * X[:, 1] + X[:, 2] > np.random.default_rng(1).normal(size=120)


@pytest.mark.parametrize(
    "rows",
    [X, X.round(), X * 1e-6, (X > 1.5) * np.arange(5), np.where(X > 1, np.nan, X)],
    ids=["distinct", "tied", "nearly tied", "mostly constant", "missing"],
)
def test_the_forest_is_scikit_learns(rows):
    expected = RandomForestClassifier(15, random_state=3).fit(rows[:80], Y[:80])
    found = random_forest(15, 3).fit(rows[:80], Y[:80])
    new = np.vstack([rows, np.where(X < -1, np.nan, rows)])
    np.testing.assert_array_equal(found.predict_proba(new), expected.predict_proba(new))
    assert forest.grow_tree.fast is not None


@pytest.mark.parametrize("columns", [["a", "kind", "gaps", "empty"], ["kind"], ["a", "gaps"]])
def test_the_one_hot_encoding_is_that_of_a_column_transformer(columns):
    kind = pd.Categorical(np.where(X[:, 1] > 1, None, X[:, 1].round().astype(str)))
    gaps = np.where(X[:, 2] > 1, np.nan, X[:, 2])
    frame = pd.DataFrame({"a": X[:, 0], "kind": kind, "gaps": gaps, "empty": np.nan})[columns]
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    expected = make_column_transformer(
        (one_hot, make_column_selector(dtype_include="category")),
        remainder=make_pipeline(imputer, StandardScaler()),
    ).fit(frame[:20])
    found = encoder("onehot").fit(frame[:20])
    np.testing.assert_array_equal(found.transform(frame), expected.transform(frame))


@pytest.mark.parametrize("seed", [0, 1])
def test_the_svm_is_tuned_as_by_a_grid_search(seed):
    grid = {"C": [0.1, 1, 10, 100], "gamma": np.array([0.1, 0.3, 1, 3]) / 5}
    inner = StratifiedKFold(3, shuffle=True, random_state=seed)
    search = GridSearchCV(SVC(), grid, scoring="roc_auc", cv=inner).fit(scale(X), Y)
    model = TunedSVM(seed).fit(scale(X), Y)
    assert search.best_params_ == {"C": model.machine_.C, "gamma": model.machine_.gamma}
    found = model.decision_function(scale(X))
    np.testing.assert_allclose(found, search.decision_function(scale(X)), atol=0.01)


def test_a_machine_decides_as_scikit_learn_does():
    rows, costs = rbf.on_grid(X, rbf.grid_step(X[:80])), {0: 0.5, 1: 4}
    expected = SVC(gamma=0.3, class_weight=costs).fit(rows[:80], Y[:80].astype(int))
    machine = rbf.fit_machine(squared_distances(rows[:80], rows[:80]), Y[:80], 0.3, 0.5, 4)
    found = decisions([machine], rows[:80], rows[80:])[:, 0]
    np.testing.assert_allclose(found, expected.decision_function(rows[80:]), atol=1e-3)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_distances_on_the_grid_are_exact(unit):
    rows = rbf.on_grid(X[:12] * unit, rbf.grid_step(X * unit))
    np.testing.assert_allclose(rows, X[:12] * unit, rtol=0, atol=1e-6 * unit)
    exact = np.vectorize(Fraction)(rows)
    assert (squared_distances(rows, rows) == ((exact[:, None] - exact) ** 2).sum(axis=2)).all()


def test_exp_has_twelve_digits():
    values = np.linspace(-40, 40, 2001)
    np.testing.assert_allclose(rbf.exp(values, 2.0), np.exp(2 * values), rtol=1e-12)
    assert rbf.exp(np.array([0, 1e9, np.inf]), -1.0).tolist() == pytest.approx([1, 0, 0])


def test_libsvm_is_called_directly_with_the_installed_scikit_learn():
    kernel = rbf.exp(squared_distances(X, X), -0.3)
    expected = SVC(kernel="precomputed", class_weight={0: 0.5, 1: 4}).fit(kernel, Y.astype(int))
    rows, weights, intercept = solve_svm.fast(kernel, Y, [0.5, 4])
    np.testing.assert_array_equal(rows, expected.support_)
    np.testing.assert_array_equal(weights, expected.dual_coef_[0])
    assert intercept == expected.intercept_[0]
