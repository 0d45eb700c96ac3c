"""A user's classifiers as contenders for the evolved data sets."""

import json

import numpy as np
import pytest
from running import TINY, read
from sklearn.base import clone
from stages import run_script

from rocfront import RocfrontError
from rocfront.study.contender_models import build_contender
from rocfront.study.plan import Plan

KNN = "sklearn.neighbors.KNeighborsClassifier"
NEAREST = {"name": "1-NN", "estimator": KNN, "params": {"n_neighbors": 1}}
MINE = {"name": "Mine", "estimator": "noisy.py:Noisy", "params": {"noise": 0.1}}
SOURCE = """
import numpy as np

class Noisy:
    def __init__(self, noise, random_state=None):
        self.noise, self.rng = noise, np.random.default_rng(random_state)

    def fit(self, X, y):
        X = np.asarray(X)
        self.centre = X.mean(axis=0) + self.noise * np.random.random()
        self.weights = X[y == 1].mean(axis=0) - self.centre + self.noise * self.rng.random()

    def decision_function(self, X):
        return (np.asarray(X) - self.centre) @ self.weights
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("roster")
    (path / "noisy.py").write_text(SOURCE)
    return path


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def roster(**synthesis):
    return Plan(TINY | {"synthesis": {"enabled": False, **synthesis}}, print)


def plan():
    synthesis = {"enabled": True, "classifiers": [MINE, "tree"], "generations": 1, "replicates": 2}
    return Plan(TINY | {"synthesis": synthesis}, print)


def test_each_kind_of_entry_gets_a_name_a_title_and_its_own_errors():
    ridge = "sklearn.linear_model.RidgeClassifier"
    found = roster(classifiers=["1-NN", "Logistic", ridge, "tree"], pairs=[[NEAREST, ridge]])
    described = found.description()["contenders"]
    assert found.synthesis.pairs == [["1-NN", "RidgeClassifier"]]
    assert {described["titles"][n]: described["own_errors"][n] for n in described["matrix"]} == {
        "1-NN": ["N3", "N4"],
        "Logistic": ["L1", "L2", "L3"],
        "RidgeClassifier": ["L1", "L2", "L3"],
        "Tree": [],
    }


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["Forrest"], "Did you mean 'Forest'"),
        (["GP-IBC"], "is a pool"),
        (["Combiner"], "takes the scores of other methods"),
        ([NEAREST | {"name": "knn"}], "'knn' is taken"),
        ([NEAREST | {"name": "several"}], "'several' is taken"),
        ([NEAREST | {"name": "5-NN"}], "cannot be told from 'knn'"),
        (["logistic", "Logistic"], "cannot be told from 'logistic'"),
        ([{"name": "Short", "like": "Rule"}], "`like` does not apply"),
        ([NEAREST, "1-NN"], "each once"),
        ([KNN, {"estimator": KNN}], "each once"),
    ],
)
def test_a_bad_entry_is_refused_with_its_key(entries, message):
    with pytest.raises(RocfrontError, match=f"synthesis.classifiers: .*{message}"):
        roster(classifiers=["rbf_svm", *entries])


def test_a_missing_file_is_refused_by_the_plan():
    synthesis = {"enabled": True, "pairs": [["knn", "absent.py:Mine"]]}
    with pytest.raises(RocfrontError, match=r"classifier 'Mine': there is no file absent\.py"):
        Plan(TINY | {"synthesis": synthesis}, print)


@pytest.mark.parametrize("name", ["Rule", "Forest"])
def test_a_built_in_method_can_contend(name):
    declared = roster(classifiers=[name, "knn"], pairs=[]).declarations([name])[name]
    if name == "Forest":
        declared["params"] = {"n_estimators": 5}
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 2)) + 6 * y[:, None]
    assert clone(build_contender(declared, seed=0)).fit(X[:44], y[:44]).score(X[44:], y[44:]) > 0.8


def test_a_random_class_without_get_params_gives_the_same_sets_twice(tmp_path):
    params = {"seed": 0, "contest": plan().contest("strict", "Mine", "tree")}
    for name in ("first", "second"):
        run_script("evolve_datasets", output={"sets": tmp_path / name}, params=params)
    assert read(tmp_path / "first") == read(tmp_path / "second")
    assert [one["failures"] for one in read(tmp_path / "first")] == [0, 0]


def test_a_contenders_folder_stays_out_of_the_report(folder):
    path = f"{folder}/noisy.py:Noisy"
    synthesis = {"enabled": False, "classifiers": [MINE | {"estimator": path}, path]}
    summary = Plan(TINY | {"synthesis": synthesis}, print).description()
    assert str(folder) not in json.dumps(summary)


def test_a_contenders_file_is_among_those_that_a_bundle_carries():
    assert list(plan().user_files().values()) == ["code/1/noisy.py"]
