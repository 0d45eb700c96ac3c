"""`EvolvedPool`: scikit-learn's interface, tables and labels, and its agreement with the study."""

import json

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
from rocfront.core.model import fitted_model
from rocfront.schema.schema import Schema
from rocfront.seeds import derive_seed
from rocfront.study.config import Config
from rocfront.study.runner.job import Job
from rocfront.study.stages import combine, evolve, subspace
from rocfront.study.stages.stored import read_ensembles, read_saved_pool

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


@pytest.mark.parametrize("kind", METHODS)
def test_the_pipeline_finds_the_studys_pool_and_chains(kind, tmp_path):
    X, y = donors("rules", 120)
    X["town"], y = X["town"].astype("category"), (y == "donated").to_numpy()
    columns, fold = Schema.fit(X), np.arange(len(y)) % 3
    categories = json.dumps(dict(zip(columns.names, columns.categories, strict=True)))
    np.savez(tmp_path / "data.npz", X=columns.transform(X), y=y, columns=categories)
    pd.Series(fold).to_csv(tmp_path / "splits.csv")
    defaults = Config().model_dump()
    evolution = defaults.get(kind, {}).keys() - {"population", "generations"}
    settings = defaults | {"budgets": [(8, 2)], "subspace": {"members": 8}}
    settings["evolution"] = {key: defaults[kind][key] for key in evolution} | {"kind": kind}
    settings["fusion"] = {"method": f"{METHODS[kind]}-IBC", "ibc": defaults["ibc"]}
    pools, ensembles = tmp_path / "pool", tmp_path / "ensembles"
    inputs = {"data": [tmp_path / "data.npz"], "splits": [tmp_path / "splits.csv"]}
    place = {"dataset": "set", "method": METHODS[kind], "fold": "0"}
    job = Job(settings, inputs, {"pools": [pools]}, place)
    (subspace if kind == "subspace" else evolve).run(job)
    combine.run(Job(settings, inputs | {"pools": [pools]}, {"ensembles": [ensembles]}, place))

    seed = derive_seed(0, **job.label(0), **({} if kind == "subspace" else {"population": 8}))
    pipeline = make_pipeline(small(kind, random_state=seed), BooleanCombiner(thresholds=100))
    members, combiner = pipeline.fit(X[fold != 0], y[fold != 0])
    ours, stored = members.pool_.to_dict(), read_saved_pool(pools)[1]
    ours["scaling"]["names"] = None
    assert ours == stored
    chains = json.loads(json.dumps(fitted_model(combiner).forest.to_dict()))
    assert chains == read_ensembles(ensembles)[0]["ensemble"]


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
