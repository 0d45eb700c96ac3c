"""The combiner's default search, at low false positive rates."""

import itertools

import numpy as np
import pytest
from estimator_cases import gaussians
from numpy.testing import assert_array_equal

import rocfront
from rocfront import BooleanCombiner
from rocfront.core.model import fitted_model
from rocfront.ibc.stepwise import quantise_tails, smoothed_copies
from rocfront.ibc.threshold_search import TRUTH_TABLES, constant_responses, find_best_extensions
from rocfront.roc.rounding import central_threshold


def specialists(seed, rows):
    """Each positive stands out on one of the first four detectors. The other two are noise."""
    rng = np.random.default_rng(seed)
    y, X = rng.random(rows) < 0.1, rng.normal(size=(rows, 6))
    X[np.arange(rows), rng.integers(4, size=rows)] += 4 * y
    return X, y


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
    fitted = fitted_model(model)
    assert len(fitted.forest.steps(fitted.default_choice())) == 1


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


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.7, 0.8, 0.75), (-3, 5, 0), (0, 1, 1), (212.4, 231.9, 220), (1, np.inf, np.inf),
     (-np.inf, 2, 2), (-1.7e308, 1.7e308, 0), (0.3, 0.1 + 0.2, 0.1 + 0.2)],
)  # fmt: skip
def test_thresholds_have_few_digits(low, high, expected):
    assert central_threshold(float(low), float(high)) == expected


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
    model = fitted_model(BooleanCombiner().fit(X, y))
    assert {member for _, member, _ in model.forest.steps(model.default_choice())} >= {0, 1, 2, 3}
    assert model.forest.depths().max() <= 10
    assert fitted_model(BooleanCombiner(max_steps=2).fit(X, y)).forest.depths().max() == 2


def test_the_training_counts_are_those_of_the_rounded_chains(tmp_path):
    X, y = gaussians(np.random.default_rng(0), 500, shifts=[1, -1, 2, 0, 0])
    X[::7, 0], X[::11, 1], X[::13, 1], X[:, 3] = np.nan, np.inf, -np.inf, np.nan
    X[:, 2], X[y & (X[:, 4] > 1), 4] = X[:, 2].round(), np.nan
    rocfront.save(model := BooleanCombiner().fit(X, y), tmp_path / "model.json")
    ours, loaded = fitted_model(model), fitted_model(rocfront.load(tmp_path / "model.json"))
    counts = loaded.counts(X, y, ours.candidates.choices)
    assert_array_equal(counts, ours.candidates.in_sample)
    assert_array_equal(loaded.candidates.fp, ours.candidates.fp)
    assert fitted_model(BooleanCombiner().fit(X, y)).to_dict() == ours.to_dict()


def test_one_step_finds_the_front_of_all_tests_and_their_negations():
    X, y = gaussians(np.random.default_rng(0), 90)
    _, n_thresholds, bins = quantise_tails(X, y)
    envelope = np.append(np.zeros((~y).sum(), dtype=np.int64), y.sum())
    points, _ = find_best_extensions(
        bins, n_thresholds, constant_responses(90), envelope, TRUTH_TABLES
    )
    tests = [sign * column >= sign * cut for column in X.T for cut in column for sign in (1, -1)]
    counts = {((fired & ~y).sum(), (fired & y).sum()) for fired in tests}
    front = [a for a in counts if not any(b != a and b[0] <= a[0] and b[1] >= a[1] for b in counts)]
    assert [tuple(point) for point in points[:, :2]] == sorted(front)


def test_smoothing_keeps_each_class_its_moments():
    X, y = gaussians(np.random.default_rng(0), 2000, shifts=[1.0, 0.0])
    X[:, 1] += X[:, 0]
    rows, labels = smoothed_copies(X, y, 4)
    assert (rows[:2000] != X).mean() > 0.9
    for label in (False, True):
        ours, real = rows[labels == label], X[y == label]
        assert ours.mean(axis=0) == pytest.approx(real.mean(axis=0), abs=0.03)
        assert np.cov(ours.T) == pytest.approx(np.cov(real.T), rel=0.04)
