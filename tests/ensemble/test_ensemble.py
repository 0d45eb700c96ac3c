"""ROCEnsembleClassifier and its parts, against plain versions and known distributions."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import rocfront
from rocfront import ROCEnsembleClassifier
from rocfront.core.duplicates import TrainingSet
from rocfront.core.model import fitted_model
from rocfront.ensemble import discriminants
from rocfront.ensemble.bags import (
    RISING_STEP,
    BaggedBins,
    Bags,
    BagView,
    MemberSampling,
    Settings,
    draw_bags,
)
from rocfront.ensemble.boosting import (
    AT_LEAST,
    GAIN,
    MEMBER,
    THRESHOLD,
    WEIGHT,
    BoostingParameters,
    boost_chains,
    fit_booster,
)
from rocfront.ensemble.classifier import PortableEnsembleClassifier
from rocfront.ensemble.discriminants import ridge
from rocfront.roc import curves
from rocfront.roc.counts import Sample


def known(rows, seed):
    """Rows with their true probabilities: a slope, an interaction and three noise columns."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 6))
    p = expit(1.5 * X[:, 0] + 2.5 * ((X[:, 1] > 0) & (X[:, 2] > 0)) - 1.5)
    return X, rng.random(rows) < p, p


@pytest.fixture(scope="module")
def model():
    return ROCEnsembleClassifier(random_state=0).fit(*known(1500, 0)[:2])


def out_of_bag_auc(model):
    points = fitted_model(model).candidates
    return curves.area(points.fp, points.tp, points.negatives, points.positives)


@pytest.mark.parametrize("shape", [(30, 4), (12, 40)])
def test_ridge_equals_scikit_learns_also_with_each_row_left_out(shape):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape), rng.random(shape[0]) < 0.5
    weights, intercept, leave_one_out, _ = ridge(X, y, [3.0], np.ones(len(y)))
    np.testing.assert_allclose(X @ weights + intercept, Ridge(3.0).fit(X, 1.0 * y).predict(X))
    np.testing.assert_allclose(
        leave_one_out, cross_val_predict(Ridge(3.0), X, 1.0 * y, cv=LeaveOneOut())
    )


@pytest.mark.parametrize("blocks", [None, 3, 12])
@pytest.mark.parametrize("shape", [(30, 4), (14, 40)])
def test_weighted_ridge_equals_refitting_without_each_block(shape, blocks):
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(size=shape), rng.random(shape[0]) < 0.5, rng.lognormal(size=shape[0])
    block = np.arange(len(y)) if blocks is None else rng.integers(blocks, size=len(y))
    fit = ridge(X, y, [3.0], w, None if blocks is None else block)
    np.testing.assert_allclose(X @ fit.weights + fit.intercept, Ridge(3.0).fit(X, y, w).predict(X))
    for b in np.unique(block):
        other = Ridge(3.0).fit(X[block != b], y[block != b], w[block != b])
        np.testing.assert_allclose(fit.held_out[block == b], other.predict(X[block == b]))
        if blocks is not None:
            np.testing.assert_allclose(fit.without_block[b], [*other.coef_, other.intercept_])


@pytest.mark.parametrize("monotonic", [False, True])
def test_a_chain_takes_the_best_split_at_each_depth_and_newton_leaf_values(monotonic):
    rng = np.random.default_rng(1)
    bins, y = rng.integers(1, 9, (2, 200)).astype(np.uint8), rng.random(200) < 0.4
    start, w = rng.normal(size=200), rng.uniform(0.5, 2, 200)
    log_odds, splits, p = start.copy(), np.zeros((1, 3, 5)), expit(start)
    constraints = np.full(2, RISING_STEP * monotonic)
    view = BagView(bins[[0, 1, 0]], np.full(3, 9), np.array([2, 1]), constraints, np.arange(1.0, 3))
    parameters = BoostingParameters(3, 8, 0.1, 2.0, members_per_split=50)
    rows, state = np.arange(200, dtype=np.uint32), np.array([7], np.uint64)
    intercept = boost_chains(view, y, w, rows, parameters, state, log_odds, splits)

    def value(rows):
        return (w * (y - p))[rows].sum() / ((w * p * (1 - p))[rows].sum() + 2)

    def gain(rows, high):
        parts = [(1, rows & high), (1, rows & ~high), (-1, rows)]
        allowed = not monotonic or value(rows & high) > value(rows & ~high)
        return allowed * sum(sign * value(part) * (w * (y - p))[part].sum() for sign, part in parts)

    node, newton, from_rules = np.ones(200, dtype=bool), np.zeros(200), np.full(200, intercept)
    assert splits[0, 0, MEMBER] >= 0
    for split in splits[0, splits[0, :, MEMBER] >= 0]:
        assert split[GAIN] == pytest.approx(max(gain(node, v > c) for v in bins for c in range(8)))
        passes = (bins[int(split[MEMBER])] > split[THRESHOLD]) == split[AT_LEAST]
        newton[node & ~passes] = value(node & ~passes)
        node &= passes
        from_rules += split[WEIGHT] * node
    newton[node] = value(node)
    np.testing.assert_allclose(log_odds - start, 0.1 * newton, atol=1e-12)
    np.testing.assert_allclose(from_rules, 0.1 * newton, atol=1e-12)


def test_a_bag_sees_its_own_scores_of_a_refitted_member_and_the_shared_ones_of_the_rest():
    scores = np.array([[1.0, 2, 3, 4], [8, 7, 6, 5]])
    shared = BaggedBins.fit(scores, 64, 3)
    own = {0: [(1, scores[1, ::-1])], 1: [], 2: [(1, np.full(4, 6.0)), (0, scores[0] + 1)]}
    binned = shared.refitted(own.get)
    assert binned.bins[binned.places].tolist() == [
        [[1, 2, 3, 4], [1, 2, 3, 4]],
        [[1, 2, 3, 4], [4, 3, 2, 1]],
        [[2, 3, 4, 4], [2, 2, 2, 2]],
    ]


def test_the_monotonic_constraint_blocks_leave_one_out_leakage():
    y = np.random.default_rng(0).random(300) < 0.5
    left_out_mean = (y.sum() - y) / 299
    rng = np.random.default_rng(0)
    training = TrainingSet(left_out_mean[:, None], Sample(y))
    sampling = MemberSampling(np.ones((5, 1)), np.array([False]), np.array([RISING_STEP]))
    bags = Bags(training, draw_bags(training, 1, rng), BaggedBins.fit([left_out_mean], 64, 5))
    booster = fit_booster(
        bags, sampling, BoostingParameters(3, 16, 0.1, 1.0), Settings(50, None, rng)
    )
    assert [len(rules.weight) for rules in booster.models] == [0] * 5


def test_it_comes_near_the_best_possible_auc_and_says_so_out_of_bag(model):
    X, y, p = known(20_000, 1)
    found = roc_auc_score(y, model.decision_function(X))
    assert found > roc_auc_score(y, p) - 0.015
    assert out_of_bag_auc(model) == pytest.approx(found, abs=0.03)


def test_probabilities_are_calibrated(model):
    X, _, p = known(20_000, 1)
    predicted = model.predict_proba(X)[:, 1]
    deciles = pd.DataFrame({"ours": predicted, "true": p}).groupby(pd.qcut(predicted, 10)).mean()
    assert (deciles["ours"] - deciles["true"]).abs().max() < 0.06


def test_the_columns_that_matter_come_first(model):
    importances = model.feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[:3].min() > 3 * importances[3:].max()


@pytest.mark.parametrize("columns", [3, 220])
def test_random_labels_give_chance_out_of_bag_too(columns):
    found = []
    for seed in range(2):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(0, 3, (1200, columns)), rng.random(1200) < 0.5
        fitted = ROCEnsembleClassifier(random_state=seed).fit(X[:200], y[:200])
        found.append(
            (out_of_bag_auc(fitted), roc_auc_score(y[200:], fitted.decision_function(X[200:])))
        )
    assert np.mean(found, axis=0) == pytest.approx([0.5, 0.5], abs=0.07)


@pytest.mark.parametrize("max_rules", [None, 5])
def test_threads_change_nothing(max_rules):
    X, y, _ = known(200, 0)
    model = ROCEnsembleClassifier(max_chains=10, max_rules=max_rules, random_state=0)
    one, two = (model.set_params(n_jobs=n).fit(X, y).decision_function(X) for n in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_many_categories_and_missing_values_carry_signal_and_survive_saving(tmp_path):
    rng = np.random.default_rng(0)
    town, gap = rng.integers(0, 150, 5000), rng.random(5000) < 0.3
    p = expit(3 * (town % 2) + 3 * gap - 2.5)
    y = rng.random(5000) < p
    X = pd.DataFrame(
        {"town": town.astype(str) + "!", "x": np.where(gap, np.nan, 1e200), "none": np.nan}
    )
    fitted = ROCEnsembleClassifier(random_state=0).fit(X[:3500], y[:3500])
    scores = fitted.decision_function(X[3500:])
    assert roc_auc_score(y[3500:], scores) > roc_auc_score(y[3500:], p[3500:]) - 0.03
    rocfront.save(fitted, tmp_path / "model.json")
    np.testing.assert_array_equal(
        rocfront.load(tmp_path / "model.json").decision_function(X[3500:]), scores
    )
    with pytest.warns(UserWarning, match="never saw"):
        scores = fitted.decision_function(X[:3].assign(town="new", x=-1e308, none=5.0))
    assert np.isfinite(scores).all()


def test_last_digits_from_blas_do_not_move_the_portable_ensemble(monkeypatch):
    X, y, _ = known(150, 0)
    X, rng = X[:, :3].round(), np.random.default_rng(0)

    def noisy_ridge(*arguments):
        fit = ridge(*arguments)
        return fit._replace(held_out=fit.held_out + rng.normal(0, 1e-15, len(fit.held_out)))

    def spread(kind):
        runs = [kind(max_chains=20, random_state=0).fit(X, y).decision_function(X) for _ in "ab"]
        return np.ptp(runs, axis=0).max()

    monkeypatch.setattr(discriminants, "ridge", noisy_ridge)
    assert spread(PortableEnsembleClassifier) < 1e-9 < 1e-4 < spread(ROCEnsembleClassifier)
