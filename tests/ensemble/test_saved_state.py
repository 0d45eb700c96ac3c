"""A saved ensemble that is damaged is refused, and one with extreme values is not."""

import copy
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from saved_models import document_of, load_document

import rocfront
from rocfront import ROCEnsembleClassifier, RocfrontError

FOREST = {
    "sizes": [3, 1],
    "member": [1, -1, -1, -1],
    "threshold": [0.5],
    "vote": [0, 1000, 5],
    "weight": 1.0,
}


@pytest.fixture(scope="module")
def intact():
    """The document of a model with members of every family."""
    rng = np.random.default_rng(2)
    codes = rng.integers(12, size=(1000, 2))
    y = (rng.random((12, 12)) < 0.5)[codes[:, 0], codes[:, 1]]
    X = pd.DataFrame(codes, columns=["a", "b"]).astype("category").assign(x=rng.normal(size=1000))
    document = document_of(ROCEnsembleClassifier(max_chains=2, random_state=0).fit(X, y))
    members = document["state"]["members"]
    features = rng.normal(size=(1000, len(members["discriminants"][0]["weights"])))
    pool = rocfront.evolve_pool(
        features, y, kind="tree", population=4, generations=1, random_state=0
    )
    members["trees"] = [{"pool": pool.to_dict(), "chosen": [0]}]
    members["formulas"] = [["*", 2, 2]]
    document["state"]["forest"] = FOREST
    return document


@pytest.fixture
def document(intact):
    return copy.deepcopy(intact)


def test_the_intact_document_loads_and_keeps_its_forest(document):
    assert document_of(load_document(document))["state"]["forest"] == FOREST


@pytest.mark.parametrize("saved", [["^", 0, 1], ["+", -1, 0], ["+", 0], 0.5, ["+", True, 0]])
def test_a_damaged_formula_is_refused(document, saved):
    document["state"]["members"]["formulas"] = [saved]
    with pytest.raises(RocfrontError, match="damaged"):
        load_document(document)


@pytest.mark.parametrize(
    "damage",
    [
        {"sizes": [1, 3]},
        {"sizes": [4]},
        {"sizes": [3, 0, 1]},
        {"member": [-1, 1, -1, -1]},
        {"member": [10_000, -1, -1, -1]},
        {"member": [-2, -1, -1, -1]},
        {"threshold": []},
        {"threshold": [None]},
        {"vote": [0, 1001, 5]},
        {"vote": [0, 5]},
    ],
)
def test_a_damaged_forest_is_refused(document, damage):
    document["state"]["forest"] |= damage
    with pytest.raises(RocfrontError, match=f"damaged.*(trees|{next(iter(damage))}|threshold)"):
        load_document(document)


def numbers_in(state, path=()):
    """Yield the path to the first float of each list or key of a saved state."""
    if isinstance(state, float):
        yield path
    elif isinstance(state, dict):
        for key, value in state.items():
            yield from numbers_in(value, (*path, key))
    elif isinstance(state, list):
        for index, value in list(enumerate(state))[:2]:
            yield from numbers_in(value, (*path, index))


def test_no_saved_number_may_be_nan(document):
    state = document["state"]
    paths = list(numbers_in(state))
    assert {"mean", "means", "rates", "landmarks", "weight"} <= {key for p in paths for key in p}
    for *parents, key in paths:
        holder = reduce(getitem, parents, state)
        original, holder[key] = holder[key], "nan"
        with pytest.raises(RocfrontError, match="damaged"):
            load_document(document)
        holder[key] = original


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-320, 1.7e308])
def test_a_fit_on_extreme_values_can_be_saved(unit, tmp_path):
    values = np.random.default_rng(0).uniform(-1, 1, (120, 3))
    values[:, 1:] = np.sign(values[:, 1:])
    X, y = values * unit, (values[:, 1] == values[:, 2]) & (values[:, 0] > -0.5)
    model = ROCEnsembleClassifier(max_chains=20, random_state=0).fit(X, y)
    rocfront.save(model, tmp_path / "model.json")
    loaded = rocfront.load(tmp_path / "model.json")
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))
    assert loaded.score(X, y) > 0.9
