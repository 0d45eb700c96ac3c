"""Curves, areas, thresholds and tests, against scikit-learn, SciPy and known truths."""

import math

import numpy as np
import pytest
from coverage_simulation import DESIGNS, GOALS, coverage, guarantee_record, independent
from numpy.testing import assert_array_equal
from scipy import stats
from scipy.spatial import ConvexHull
from sklearn.metrics import roc_auc_score, roc_curve

from rocfront.core.goal import Goal
from rocfront.core.selection import best_position
from rocfront.roc import curves, guarantee
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import RATES, Sample
from rocfront.roc.guarantee import Errors
from rocfront.roc.rounding import central_threshold, roundest_threshold


@pytest.mark.parametrize(
    ("min_tpr", "confidence", "rows"),
    [(0.1, 0.9, 1), (0.1, 0.99, 2), (0.2, 0.96, 2), (0.9, 0.19, 2)],
)
def test_a_guarantee_passes_with_exactly_the_rows_that_it_needs(min_tpr, confidence, rows):
    assert guarantee.rows_needed(1 - min_tpr, confidence) == rows
    test = guarantee.RateTest(
        RATES["tpr"], min_tpr, True, Sample(np.ones(rows, dtype=bool)), confidence
    )
    assert test.passes(np.arange(rows) >= 0, 1 - confidence)
    assert not test.passes(np.arange(rows) >= 1, 1 - confidence)


def test_a_round_threshold_parts_its_values_at_either_precision():
    for scale in (1000, 100, 10, -10, -1000):
        for k in range(1, 120):
            values = sorted([k / scale, (k + 1) / scale])
            single = np.float32(values).tolist()
            for observed in (values, single):
                threshold = roundest_threshold(*observed)
                assert max(values[0], single[0]) < threshold <= min(values[1], single[1])


def test_a_threshold_on_a_score_lies_midway_and_keeps_its_side_of_zero():
    scores, y = np.array([5.0, 3, 1, -3, -4, -6]), np.array([1, 0, 1, 0, 1, 0]) == 1
    candidates = Candidates.from_scores(scores, Sample(y), "rows")
    assert candidates.choices == [np.inf, 4, 2, 5e-324, -3.5, -5, -np.inf]
    assert candidates.tp.tolist() == [(scores[y] >= t).sum() for t in candidates.choices]


def test_testing_stops_at_the_first_failure():
    def passed(levels):
        return guarantee.sequential_tests([0.1, 0.9, 0.1, 0.2], levels, lambda p, level: p <= level)

    assert passed([0.3, 0, 0, 0]) == [0.1]
    assert passed([0.15, 0, 0.15, 0]) == [0.1, 0.1]
    assert passed([0.1, 0, 0.1, 0.1]) == [0.1, 0.1, 0.2]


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


SCORES, ROWS = independent(np.random.default_rng(0))
Y = ROWS.y


REQUESTS = [Goal(**goal) for goal in [*GOALS, {"cost_fn": 3}]]


def test_a_weighted_area_equals_scikit_learns():
    weights, scores = np.random.default_rng(1).lognormal(size=len(Y)), SCORES.round(1)
    expected = roc_auc_score(Y, scores, sample_weight=weights)
    assert curves.auc(scores, Y, weights) == pytest.approx(expected)


def test_whole_weights_choose_as_repeated_rows_do_and_their_scale_does_not_matter():
    weights = np.random.default_rng(2).integers(0, 4, len(Y))
    repeated = Candidates.from_scores(SCORES.repeat(weights), Sample(Y.repeat(weights)), "rows")
    for scale in (1, 1e-3 / 7):
        weighted = Candidates.from_scores(SCORES, Sample(Y, weights * scale), "rows")
        assert weighted.choices == repeated.choices
        assert weighted.tpr == pytest.approx(repeated.tpr)
        assert [best_position(weighted, r) for r in REQUESTS] == [
            best_position(repeated, r) for r in REQUESTS
        ]


def test_sums_of_weights_do_not_depend_on_their_order():
    weights = Sample(Y, np.random.default_rng(3).lognormal(0, 3, len(Y))).weights
    assert weights.sum() == np.cumsum(weights)[-1] == np.cumsum(np.sort(weights))[-1]
    assert_array_equal(Sample(Y, weights)[Y].weights, weights[Y])


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover(design):
    assert coverage(design, 150).min() >= stats.binom.ppf(0.001, 150, 0.95) / 150


def test_intervals_that_ignore_groups_do_not_cover():
    assert coverage("100 groups", 100, ignore_design=True).max() < 0.88


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_guarantees_hold(goal, grouped):
    record = guarantee_record(goal, grouped, trials=25)
    assert record.broken <= stats.binom.ppf(0.99, 25, 0.1) / 25
    assert record.refused < 0.7


def test_the_test_for_groups_keeps_its_level_on_extreme_rates():
    # Group rates of 0.001 or 1, whose mean is the limit: the sum is rarely a whole number.
    ones = np.arange(51)
    chances, limit = stats.binom.pmf(ones, 50, 0.1), 0.1 + 0.9 * 0.001
    p_values = np.array([Errors(k + (50 - k) * 0.001, 50, False).p_value(limit) for k in ones])
    for alpha in (0.01, 0.05, 0.2):
        assert 0 < chances[p_values <= alpha].sum() <= alpha


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(37.0, 38.0, 38), (0.123, 0.187, 0.15), (-3.0, 8.0, 0), (940.0, 1200.0, 1000)],
)
def test_thresholds_are_round(low, high, expected):
    assert roundest_threshold(low, high) == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize("low", [0.3, 0.0, -5e-324, 1e308, 1.7e308, -1.7e308, 2.0**53])
def test_thresholds_part_neighbouring_floats(low):
    high = math.nextafter(low, math.inf)
    assert roundest_threshold(low, high) == high


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.7, 0.8, 0.75), (-3, 5, 0), (0, 1, 1), (212.4, 231.9, 220), (1, np.inf, np.inf),
     (-np.inf, 2, 2), (-1.7e308, 1.7e308, 0), (0.3, 0.1 + 0.2, 0.1 + 0.2)],
)  # fmt: skip
def test_thresholds_have_few_digits(low, high, expected):
    assert central_threshold(float(low), float(high)) == expected
