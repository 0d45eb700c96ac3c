"""`EvolvedPool`: scikit-learn's interface, tables and labels."""

import numpy as np
import pandas as pd
import pytest
from estimator_cases import donors, gaussians
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from rocfront import BooleanCombiner, EvolvedPool, RocfrontError, evolve_pool

METHODS = {"tree": "GP", "linear": "L", "subspace": "LRS"}


def small(kind="tree", **parameters):
    return EvolvedPool(kind, **{"population": 8, "generations": 2, "random_state": 0} | parameters)


@estimator_checks.parametrize_with_checks([small(kind) for kind in METHODS])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_scikit_learns_checks_of_output_names(check):
    check("EvolvedPool", small())


def test_the_pipeline_can_be_tuned_on_a_frame_with_text_labels():
    pipeline = make_pipeline(small(pos_label="donated"), BooleanCombiner(pos_label="donated"))
    grid = {"evolvedpool__kind": list(METHODS)}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=2, error_score="raise")
    search.fit(*donors("rules", 300))
    assert search.cv_results_["mean_test_score"].min() > 0.6
    assert search.best_score_ > 0.8


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "tree", "max_height": 2, "mutation": 0.8, "impute": "mean"},
        {"kind": "linear", "crossover": 0.5, "eta": 3, "sigma": 0.5, "standardize": False},
    ],
)
def test_parameters_reach_the_pool(settings):
    X, y = gaussians(np.random.default_rng(0), 60)
    X[::7, 0] = np.nan
    pool = evolve_pool(X, y, population=8, generations=2, random_state=0, **settings)
    assert_array_equal(small(**settings).fit_transform(X, y), pool.scores(X))


@pytest.mark.parametrize("positive", ["donated", "not donated"])
def test_scores_rise_towards_the_named_class(positive):
    X, y = donors("rules")
    model = small("subspace", pos_label=positive).fit(X, y)
    assert model.pos_label_ == positive
    assert roc_auc_score(y == positive, model.transform(X).mean(axis=1)) > 0.8


def test_categories_are_indicated_by_name_and_unseen_ones_by_nothing():
    X = pd.DataFrame({"town": ["a", "b", "b", None] * 5, "size": np.arange(20.0)})
    model = small("linear").fit(X, X["town"] == "a")
    assert model.pool_.scaling.names == ("[town is b]", "[town is a]", "size")
    new = pd.DataFrame({"size": 1.0, "other": 0, "town": ["a", "new", None]})
    assert_array_equal(model.transform(new), model.pool_.scores([[0, 1, 1], [0, 0, 1], [0, 0, 1]]))


def test_categories_that_print_alike_stay_apart():
    X = pd.DataFrame({"code": [1, "1", "x"] * 4})
    scores = small("subspace").fit_transform(X, [True, False, False] * 4)
    assert scores[0].mean() > scores[1].mean()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kind": "subspaces"}, "Did you mean 'subspace'"),
        ({"kind": "subspace", "population": 0}, "population is 0"),
        ({"generations": -1}, "generations is -1"),
        ({"pos_label": "yes"}, "pos_label is 'yes'"),
    ],
)
def test_a_bad_parameter_is_named_and_leaves_no_stale_pool(parameters, message):
    X, y = gaussians(np.random.default_rng(0), 30)
    model = small().fit(X, y)
    with pytest.raises(RocfrontError, match=message):
        model.set_params(**parameters).fit(X, y)
    with pytest.raises(NotFittedError):
        model.transform(X)
