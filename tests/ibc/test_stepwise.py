"""The combiner's default search, at low false positive rates."""

import itertools

import numpy as np
import pytest
from estimator_cases import gaussians
from numpy.testing import assert_array_equal
from saved_models import chains_of, document_of, load_document, responses

from rocfront import BooleanCombiner


def specialists(seed, rows):
    """Each positive stands out on one of the first four detectors. The other two are noise."""
    rng = np.random.default_rng(seed)
    y, X = rng.random(rows) < 0.1, rng.normal(size=(rows, 6))
    X[np.arange(rows), rng.integers(4, size=rows)] += 4 * y
    return X, y


def default_chain(model):
    document = document_of(model.operating_point())
    return chains_of(document["model"])[document["choice"]]


@pytest.mark.parametrize("rare", [1, 15, 2985])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_perfect_detector_stays_perfect_however_rare_a_class_is(rare, sign):
    rng = np.random.default_rng(rare)
    X = rng.normal(size=(3000, 3))
    y = X[:, 1].argsort().argsort() < rare
    X[:, 1] *= sign
    model = BooleanCombiner().fit(X, y)
    for limit in (0.2, 1):
        assert_array_equal(model.operating_point(max_fpr=limit).predict(X), y)
    assert_array_equal(model.predict(X), y)
    assert len(default_chain(model)) == 1


@pytest.mark.parametrize("join", [np.logical_and, np.logical_or])
def test_a_rare_sharp_combination_is_found(join):
    X = np.random.default_rng(0).random((5000, 4))
    share = 0.07 if join is np.logical_and else 0.003
    y = join(X[:, 3] < share, X[:, 1] > 1 - share)
    assert_array_equal(BooleanCombiner().fit(X, y).operating_point(max_fpr=0.001).predict(X), y)


def test_detectors_that_are_useless_alone_are_combined():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert BooleanCombiner().fit(X, y).predict(X).tolist() == y


def test_a_threshold_survives_a_change_of_precision():
    model = BooleanCombiner().fit(np.float32([[0.7], [0.8]]), [0, 1])
    assert model.predict([[0.7], [0.8]]).tolist() == [0, 1]


def test_the_budget_is_spent_on_new_rows_and_ibc_keeps_it_too():
    new, truth = specialists(99, 60_000)
    rates = np.zeros((2, 2))
    for seed, (row, thresholds) in itertools.product(range(6), enumerate(["auto", 100])):
        model = BooleanCombiner(thresholds).fit(*specialists(seed, 2500))
        fired = model.operating_point(max_fpr=0.004).predict(new)
        rates[row] += fired[~truth].mean() / 6, fired[truth].mean() / 6
    (fpr, tpr), (ibc_fpr, _) = rates
    assert 0.003 < fpr < 0.005 and ibc_fpr < 0.005
    # No single detector finds much over a quarter.
    assert tpr > 0.7


def test_the_search_stops_by_itself_or_at_max_steps():
    X, y = specialists(0, 2500)
    model = BooleanCombiner().fit(X, y)
    assert {step["member"] for step in default_chain(model)} >= {0, 1, 2, 3}
    assert max(map(len, chains_of(document_of(model)))) <= 10
    assert max(map(len, chains_of(document_of(BooleanCombiner(max_steps=2).fit(X, y))))) == 2


def test_the_training_counts_are_those_of_the_rounded_chains():
    X, y = gaussians(np.random.default_rng(0), 500, shifts=[1, -1, 2, 0, 0])
    X[::7, 0], X[::11, 1], X[::13, 1], X[:, 3] = np.nan, np.inf, -np.inf, np.nan
    X[:, 2], X[y & (X[:, 4] > 1), 4] = X[:, 2].round(), np.nan
    document = document_of(BooleanCombiner().fit(X, y))
    fired = responses(document, X)
    counts = [fired[:, rows].sum(axis=1) for rows in (~y, y)]
    assert_array_equal(counts, document["candidates"]["in_sample"])
    loaded = load_document(document)
    assert document_of(loaded) == document_of(BooleanCombiner().fit(X, y)) == document
    for limit in (0.02, 0.1, 0.5):
        point = loaded.operating_point(max_fpr=limit)
        position = document["candidates"]["choices"].index(document_of(point)["choice"])
        assert_array_equal(point.predict(X), fired[position])


def test_a_table_that_is_searched_on_a_sample_is_counted_in_full():
    X, y = specialists(0, 220_000)
    model = BooleanCombiner(max_steps=2).fit(X[:, :2], y, groups=range(len(y)))
    document = document_of(model)
    point = model.operating_point(max_fpr=0.01)
    position = document["candidates"]["choices"].index(document_of(point)["choice"])
    fired = point.predict(X[:, :2])
    in_sample = np.array(document["candidates"]["in_sample"])[:, position]
    assert_array_equal(in_sample, [fired[~y].sum(), fired[y].sum()])
    new, truth = specialists(1, 220_000)
    fired = point.predict(new[:, :2])
    assert fired[~truth].mean() == pytest.approx(point.fpr, abs=0.001)
    assert fired[truth].mean() == pytest.approx(point.tpr, abs=0.015)
