"""ROC curves, hulls and areas against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from sklearn.metrics import roc_auc_score, roc_curve

from rocfront.roc import curves


def scored_rows(seed, rows=200):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < rng.uniform(0.1, 0.9)
    return (rng.normal(size=rows) + rng.normal() * y).round([0, 1, 12][seed % 3]), y


def assert_hull_equals_scipy(fp, tp):
    # The lower right corner closes the hull, so all of SciPy's other vertices are upper ones.
    corner = (int(max(fp)), -1)
    points = np.vstack([np.column_stack([fp, tp]), corner])
    expected = {tuple(point) for point in points[ConvexHull(points).vertices].tolist()} - {corner}
    assert [(fp[index], tp[index]) for index in curves.hull(fp, tp)] == sorted(expected)


@pytest.mark.parametrize("seed", range(15))
def test_curve_and_auc_equal_scikit_learn(seed):
    scores, y = scored_rows(seed)
    fp, tp, thresholds = curves.curve(scores, y)
    fpr, tpr, expected = roc_curve(y, scores, drop_intermediate=False)
    np.testing.assert_array_equal(fp / (~y).sum(), fpr)
    np.testing.assert_array_equal(tp / y.sum(), tpr)
    np.testing.assert_array_equal(thresholds, expected)
    assert curves.auc(scores, y) == pytest.approx(roc_auc_score(y, scores), abs=1e-12)


@pytest.mark.parametrize("rows", [60, 20_000])
@pytest.mark.parametrize("seed", range(9))
def test_hull_of_a_curve_equals_scipy(seed, rows):
    fp, tp, _ = curves.curve(*scored_rows(seed, rows))
    assert_hull_equals_scipy(fp, tp)


@pytest.mark.parametrize(("count", "size"), [(3, 2), (10, 4), (100, 30), (5000, 1000)])
def test_hull_of_a_cloud_equals_scipy(count, size):
    rng = np.random.default_rng(count)
    for _ in range(20):
        cloud = np.vstack([rng.integers(0, size + 1, (count, 2)), [0, 0], [size, size]])
        assert_hull_equals_scipy(*rng.permutation(cloud).T)


def test_hull_with_more_than_200_vertices_equals_scipy():
    steps = np.arange(501)
    fp, tp = steps * 2, steps * (1000 - steps)
    assert len(curves.hull(fp, tp)) == 501
    assert_hull_equals_scipy(np.append(fp, fp[1:] - 1), np.append(tp, (tp[1:] + tp[:-1]) // 2))


def test_the_first_of_equal_points_is_the_vertex():
    assert curves.hull([4, 1, 0, 1, 0, 4], [4, 3, 0, 3, 0, 4]).tolist() == [2, 1, 0]


def test_tied_scores_make_one_point():
    scores, y = np.array([9.0, 9, 5, 5]), np.array([True, False, True, False])
    fp, tp, _ = curves.curve(scores, y)
    assert (fp.tolist(), tp.tolist()) == ([0, 1, 2], [0, 1, 2])
    assert curves.hull(fp, tp).tolist() == [0, 2]
    assert curves.auc(scores, y) == 0.5


def test_a_tiny_difference_is_no_tie():
    assert curves.auc(np.array([1e-10, 0, 0]), np.array([True, False, False])) == 1


def test_nan_never_fires_and_infinities_keep_their_rank():
    scores, y = np.array([np.inf, 0, -np.inf, np.nan]), np.array([True, False, True, False])
    fp, tp, _ = curves.curve(scores, y)
    assert (fp.tolist(), tp.tolist()) == ([0, 0, 1, 1], [0, 1, 1, 2])
    assert curves.auc(scores, y) == 0.75
    assert curves.auc(np.full(4, np.nan), y) == 0.5


def test_random_labels_average_a_half():
    rng = np.random.default_rng(0)
    areas = [curves.auc(rng.normal(size=100).round(), rng.random(100) < 0.3) for _ in range(300)]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.015)


def test_the_three_areas_treat_a_concavity_differently():
    concave = [2, 1], [1, 3], 4, 4
    assert curves.area(*concave) == 8.5 / 16
    assert curves.front_area(*concave) == 11.5 / 16
    assert curves.hull_area(*concave) == 12 / 16


def test_partial_area_equals_scikit_learns_before_its_standardisation():
    rng = np.random.default_rng(0)
    for _ in range(20):
        y = rng.permutation(57) < 20
        scores = rng.integers(0, 12, 57) + 2.0 * y
        area = 0.1 * curves.partial_area(*curves.curve(scores, y)[:2], 37, 20, 0.1)
        assert (1 + (area - 0.005) / 0.095) / 2 == pytest.approx(
            roc_auc_score(y, scores, max_fpr=0.1)
        )
