"""Each measure of AUC against a brute-force version, and on noise."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from sklearn.metrics import roc_auc_score

from rocfront.evolution.saved_scores import FALSE_POSITIVE_RATES, mean_disagreement
from rocfront.ibc.algorithm import ibc
from rocfront.ibc.chains import pool_hull
from rocfront.study.measures import LABEL_FREE, MEASURES, areas, point_sets


def rates(decisions, y):
    return [(column[~y].mean(), column[y].mean()) for column in decisions.T]


def joined(points):
    fpr, tpr = np.array(sorted([(0, 0), *points, (1, 1)])).T
    return np.trapezoid(tpr, fpr)


def hull(points):
    return ConvexHull([(0, 0), *points, (1, 1), (1, 0)]).volume


def case(seed):
    """Few distinct scores, so that ties are everywhere."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(30) < rng.integers(1, 30)
    stored = rng.random((30, 9)) < rng.random(9) + 0.2 * y[:, None]
    return y, stored[:, :3], stored, rng.integers(6, size=(30, 4)) + 1.0 * y[:, None]


@pytest.mark.parametrize("seed", range(40))
def test_the_measures_equal_brute_force(seed):
    y, final, stored, scores = case(seed)
    found = dict(areas(point_sets(y, final, stored, scores)))
    every_test = np.column_stack([s >= t for s in scores.T for t in np.unique(s)])
    expected = {
        "auc": joined(rates(final, y)),
        "auc_stored": joined(rates(stored, y)),
        "auc_vote": roc_auc_score(y, stored.sum(axis=1)),
        "auc_hull": hull(rates(final, y)),
        "auc_stored_hull": hull(rates(stored, y)),
        "auc_members_hull": hull(rates(stored, y) + rates(every_test, y)),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found.keys() >= MEASURES.keys()


def test_a_pool_votes_with_its_vertices_and_has_no_stored_points():
    y, final, _, scores = case(0)
    found = dict(areas(point_sets(y, final, None, scores)))
    assert found["auc_vote"] == pytest.approx(roc_auc_score(y, final.sum(axis=1)))
    assert not [name for name in found if "stored" in name]


@pytest.mark.parametrize("fuse", [pool_hull, ibc])
def test_on_noise_only_the_label_free_measures_average_one_half(fuse):
    rng, y, found = np.random.default_rng(0), np.arange(60) % 2 == 0, []
    for _ in range(200):
        forest, test = fuse(rng.normal(size=(60, 4)), y), rng.normal(size=(60, 4))
        final, stored = (forest.responses(test, ids) for ids in (forest.vertices, forest.stored))
        found.append(dict(areas(point_sets(y, final, stored, test))))
    means = {name: np.mean([one[name] for one in found]) for name in MEASURES}
    # The standard error of each mean is about 0.005.
    assert [means[name] for name in LABEL_FREE] == pytest.approx([0.5] * 3, abs=0.015)
    assert min(means["auc_hull"], means["auc_stored_hull"]) > 0.52
    assert means["auc_members_hull"] > 0.6


def test_diversity_is_the_mean_disagreement_of_all_pairs():
    y, _, _, scores = case(1)
    negatives = np.sort(scores[~y], axis=0)[::-1]
    decisions = np.concatenate(
        [scores > negatives[int(rate * len(negatives))] for rate in FALSE_POSITIVE_RATES]
    )
    expected = np.mean([(a != b).mean() for a, b in combinations(decisions.T, 2)])
    assert mean_disagreement(scores, y) == pytest.approx(expected)
    assert mean_disagreement(scores[:, [0, 0]], y) == 0
