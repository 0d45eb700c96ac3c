"""The extremely randomised trees, against brute force and scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference_forest import plain_votes
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

from rocfront.core.duplicates import TrainingSet
from rocfront.ensemble.bags import (
    RISING_STEP,
    BaggedBins,
    Bags,
    BagView,
    MemberSampling,
    Settings,
    draw_bags,
)
from rocfront.ensemble.forest import LEAF, Forest, ForestVoter, fit_forest, grow_tree
from rocfront.roc.counts import Sample


def fitted(X, y, constraint=0, partitions=1):
    rng, training = np.random.default_rng(0), TrainingSet(X, Sample(y))
    bags, width = draw_bags(training, partitions, rng), X.shape[1]
    binned = BaggedBins.fit(X.T, 255, len(bags))
    sampling = MemberSampling(np.ones((len(bags), width)), None, np.full(width, constraint))
    forests, log_odds = fit_forest(Bags(training, bags, binned), sampling, Settings(1, None, rng))
    return Forest.joined(forests), log_odds, bags


def test_each_split_is_the_purest_and_each_leaf_votes_its_weighted_share():
    # A member with two values has one threshold, and so many draws try every member.
    rng = np.random.default_rng(0)
    bins, y = rng.integers(3, 5, (5, 150)).astype(np.uint8), rng.random(150) < 0.4
    weights, places = rng.integers(1, 9, 150).astype(np.int32), np.array([4, 2, 1, 0])
    view = BagView(bins, np.full(5, 5), places, np.zeros(4, int), np.arange(1.0, 5))
    rows, state = np.arange(120, dtype=np.uint32), np.array([3], np.uint64)
    tree = grow_tree(view, y, weights, rows, 80, 9, state)

    def impurity(rows, upper):
        sides = rows & upper, rows & ~upper
        return sum(np.sqrt(weights[side & y].sum() * weights[side & ~y].sum()) for side in sides)

    queue = [np.arange(150) < 120]
    for member, value in tree.T:
        rows = queue.pop(0)
        splits = [one > 3 for one in bins[places] if np.ptp(one[rows])]
        assert (member != LEAF) == bool(splits and rows.sum() >= 9 and np.ptp(1 * y[rows]))
        if member == LEAF:
            assert value == pytest.approx(1000 * np.average(y, weights=weights * rows), abs=0.51)
            continue
        upper = bins[places[member]] > value
        assert impurity(rows, upper) == pytest.approx(min(impurity(rows, one) for one in splits))
        queue += [rows & ~upper, rows & upper]
    assert not queue
    assert tree.shape[1] > 15


@pytest.mark.parametrize("partitions", [1, 2])
def test_a_row_is_voted_on_by_the_trees_of_the_bags_that_it_is_out_of(partitions):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(60, 3)), rng.random(60) < 0.4
    X[rng.random(X.shape) < 0.1] = np.nan
    forest, log_odds, bags = fitted(X, y, partitions=partitions)
    expected = np.zeros(60)
    ends = np.cumsum(forest.sizes.reshape(len(bags), -1).sum(axis=1))[:-1]
    splits = np.cumsum(forest.member != LEAF)[ends - 1]
    parts = map(
        np.split, (forest.member, forest.threshold, forest.vote), (ends, splits, ends - splits)
    )
    for rows, *own in zip(bags, np.split(forest.sizes, len(bags)), *parts, strict=True):
        expected[rows] += plain_votes(Forest(*own), X[rows]) / partitions
    assert_allclose(expit(log_odds), 0.01 + 0.98 * expected, atol=1e-6)


def test_it_is_as_accurate_as_scikit_learns():
    X = np.random.default_rng(2).uniform(-1, 1, (1100, 4))
    y = np.sin(5 * X[:, 0]) * np.sin(4 * X[:, 1]) > 0
    ours = plain_votes(fitted(X[:800], y[:800])[0], X[800:])
    peer = ExtraTreesClassifier(30, max_features=None, random_state=0).fit(X[:640], y[:640])
    theirs = roc_auc_score(y[800:], peer.predict_proba(X[800:])[:, 1])
    assert roc_auc_score(y[800:], ours) > theirs - 0.02 > 0.85


def test_the_constraint_blocks_leave_one_out_leakage():
    y = np.random.default_rng(3).random(100) < 0.5
    left_out_mean = ((y.sum() - y) / 99)[:, None]
    assert roc_auc_score(y, fitted(left_out_mean, y)[1]) == 1
    assert (fitted(left_out_mean, y, RISING_STEP)[0].sizes == 1).all()


def test_lone_leaves_vote_without_any_bins():
    forest = Forest(np.ones(2, int), np.full(2, LEAF), np.zeros(0), np.array([100, 400]))
    voter = ForestVoter(forest, np.zeros(0, np.uint32), np.zeros(0, np.uint8))
    assert voter.probabilities(np.zeros((0, 3), np.uint8)).tolist() == [0.25] * 3


@pytest.mark.parametrize(
    "damage",
    [
        {"sizes": [1, 3]},
        {"sizes": [4]},
        {"sizes": [3, 0, 1]},
        {"member": [-1, 1, -1, -1]},
        {"member": [2, -1, -1, -1]},
        {"member": [-2, -1, -1, -1]},
        {"threshold": []},
        {"threshold": [None]},
        {"vote": [0, 1001, 5]},
        {"vote": [0, 5]},
    ],
)
def test_a_damaged_forest_is_refused(damage):
    saved = {"sizes": [3, 1], "member": [1, -1, -1, -1], "threshold": [0.5], "vote": [0, 1000, 5]}
    assert Forest.from_dict(saved | {"weight": 1.0}, 2).to_dict() == saved | {"weight": 1.0}
    with pytest.raises(ValueError, match=f"trees|{next(iter(damage))}|threshold"):
        Forest.from_dict(saved | damage | {"weight": 1.0}, 2)
