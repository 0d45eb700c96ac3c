"""The searches that the section `synthesis` of a config asks for."""

import pytest

from rocfront import RocfrontError
from rocfront.study.plan import Plan
from rocfront.synthesis.strategy import SearchSpace


def planned(**synthesis):
    jobs = Plan({"datasets": ["wdbc"], "synthesis": synthesis}, print).contests
    return {(one.protocol, one.favoured, *one.rivals): one for job in jobs.values() for one in job}


def test_a_proposal_differs_from_its_baseline_by_the_proposal_alone():
    found = planned(proposals={"favoured": "naive_bayes", "rivals": ["knn", "logistic"]})
    baseline = found["strict", "naive_bayes", "logistic"].search
    for key, changed in {
        ("shape", "naive_bayes", "logistic"): {"n_samples", "n_features", "balance"},
        ("recombination", "naive_bayes", "knn"): {"recombination", "duplicates"},
        ("rivals", "naive_bayes", "knn", "logistic"): set(),
    }.items():
        search = found[key].search
        assert {name for name in search if search[name] != baseline.get(name)} == changed


def test_the_papers_mutation_runs_under_both_readings_and_budgets():
    searches = [one.search for one in planned().values() if one.search.get("mutation") == 1]
    assert sorted((one["redraw_folds"], one["generations"]) for one in searches) == [
        (False, 30),
        (False, 120),
        (True, 30),
        (True, 120),
    ]


def test_proposals_that_are_off_or_impossible_do_not_run():
    protocols = {
        key[0] for key in planned(parents=1, proposals={"run": ["recombination", "shape"]})
    }
    assert protocols & {"shape", "recombination", "rivals"} == {"shape"}


@pytest.mark.parametrize("samples", [10, 40])
@pytest.mark.parametrize("balance", [[0.3, 0.7], [0.1, 0.5], [0.55, 0.9], [0.33, 0.33]])
def test_the_default_range_of_sizes_suits_any_balance(samples, balance):
    search = planned(samples=samples, proposals={"balance": balance})[
        "shape", "rbf_svm", "knn"
    ].search
    space = SearchSpace.from_settings(search["n_samples"], 2, 2, balance, (0, 1), search["folds"])
    assert space.samples[0] >= samples // 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rival": ["knn"]}, "Did you mean 'rivals'?"),
        ({"run": ["shapes"]}, "'shape', 'recombination' or 'rivals'"),
        ({"favoured": "rbf"}, "proposals.favoured: 'rbf' is unknown"),
        ({"favoured": "knn"}, "both favoured and a rival"),
        ({"rivals": ["knn", "knn"]}, "each once"),
        ({"rivals": ["knn"]}, "needs two or more"),
        ({"features": 3}, "proposals.features: 3 will not do. Give [low, high]"),
        ({"features": None}, "proposals.features: None will not do"),
        ({"samples": [60, 20]}, "the smaller first"),
        ({"samples": [12, 20]}, "Start samples at 17"),
        ({"balance": [0, 0.5]}, "proposals.balance.0: 0 will not do"),
        ({"recombination": 0}, "proposals.recombination: 0 will not do"),
    ],
)
def test_a_bad_proposal_is_named(given, message):
    with pytest.raises(RocfrontError) as error:
        planned(proposals=given)
    assert message in str(error.value)
