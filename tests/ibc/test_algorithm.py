"""IBC and the pool hull against brute force, and the forests that they return."""

import json
import subprocess
import sys

import numpy as np
import pytest
from estimator_cases import gaussians
from reference_ibc import FUNCTIONS, plain_hull, plain_thresholds, reference_ibc

from rocfront import RocfrontError
from rocfront.ibc.algorithm import ibc
from rocfront.ibc.chains import ALWAYS, NEVER, ChainForest, Node, pool_front, pool_hull, roots
from rocfront.ibc.combiner import hull_auc
from rocfront.ibc.stepwise import quantise_tails, smoothed_copies
from rocfront.ibc.threshold_search import (
    TRUTH_TABLES,
    constant_responses,
    find_best_extensions,
    quantise,
)
from rocfront.roc import curves


def awkward_case(seed):
    """Return scores with ties, NaN, infinities, and crisp, constant and repeated members."""
    rng = np.random.default_rng(seed)
    rows = rng.choice([2, 5, 20, 63, 64, 65, 128, 200])
    y = rng.random(rows) < rng.uniform(0.2, 0.8)
    y[:2] = True, False
    columns = []
    for _ in range(rng.integers(1, 7)):
        column = rng.normal(size=rows) + rng.normal() * y
        kinds = [column, column, column.round(), column.round(1), column > 0, column * 1e-300]
        kinds += [np.full(rows, rng.choice([3.0, np.nan])), *columns[-1:]]
        column = kinds[rng.integers(len(kinds))].astype(float)
        for special in (np.nan, np.inf, -np.inf):
            if rng.random() < 0.25:
                column[rng.random(rows) < 0.15] = special
        columns.append(column)
    return np.column_stack(columns), y


def noisy_case(seed, rows=150, members=6):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.4
    return rng.normal(size=(rows, members)) + 0.6 * y[:, None], y


def points(forest, nodes):
    return [(forest.fp[node], forest.tp[node], forest.steps(node)) for node in nodes]


def assert_equals_brute_force(scores, y, **settings):
    forest, plain = ibc(scores, y, **settings), reference_ibc(scores, y, **settings)
    assert points(forest, forest.vertices) == [point[:3] for point in plain.vertices]
    assert points(forest, forest.stored) == [point[:3] for point in plain.stored]
    assert forest.history == plain.history
    fired = np.column_stack([point.response for point in plain.stored])
    np.testing.assert_array_equal(forest.responses(scores, forest.stored), fired)


@pytest.mark.parametrize("seed", range(105))
def test_ibc_equals_brute_force(seed):
    assert_equals_brute_force(
        *awkward_case(seed),
        thresholds=[2, 5, 16, 17, 40][seed % 5],
        tolerance=[0, 0.001, 0.02][seed % 3],
        max_steps=[None, None, None, None, 1, 2, 3][seed % 7],
    )


def test_ibc_equals_brute_force_with_the_default_settings():
    assert_equals_brute_force(*noisy_case(0, rows=400, members=12))


def test_ibc_equals_brute_force_when_rows_and_members_span_blocks():
    assert_equals_brute_force(*noisy_case(1, rows=33_000, members=3), thresholds=4, max_passes=2)


@pytest.mark.parametrize("limit", [2, 7, 100, 40_000])
def test_bins_count_the_thresholds_reached(limit):
    scores, y = noisy_case(2, rows=35_000, members=3)
    scores[::7, 1], scores[:, 2] = np.nan, scores[:, 2].round()
    quantised = quantise(scores, y, limit)
    for member, column in enumerate(scores.T):
        expected = plain_thresholds(column, limit)
        reached = np.where(np.isnan(column), 0, np.searchsorted(expected, column, side="right"))
        np.testing.assert_array_equal(
            quantised.thresholds[member, : quantised.n_thresholds[member]], expected
        )
        np.testing.assert_array_equal(quantised.labelled_bins[member], 2 * reached + y)


@pytest.mark.parametrize("seed", range(5))
def test_training_auc_never_falls(seed):
    scores, y = noisy_case(seed)
    by_pass = ibc(scores, y, tolerance=0).history
    by_member = [ibc(scores[:, :count], y, max_passes=1).history[0] for count in range(1, 7)]
    assert by_pass == sorted(by_pass)
    assert by_member == sorted(by_member)


def test_ibc_is_no_worse_than_the_pool_hull_when_every_score_is_a_threshold():
    scores, y = noisy_case(3, rows=90)
    assert ibc(scores, y, max_steps=1).history[-1] >= pool_hull(scores, y).history[-1]


def test_passes_and_steps_are_limited():
    scores, y = noisy_case(4)
    assert len(ibc(scores, y, tolerance=0, max_passes=2).history) == 2
    assert len(ibc(scores, y, tolerance=1).history) == 1
    short = ibc(scores, y, max_steps=3)
    assert max(len(short.steps(node)) for node in short.stored) == 3


@pytest.mark.parametrize("fit", [ibc, pool_hull])
def test_scale_and_memory_layout_change_nothing(fit):
    scores, y = noisy_case(5)
    before = scores.copy()
    plain, scaled = fit(scores, y), fit(np.asfortranarray(scores * 2.0**-900), y)
    assert (plain.fp.tolist(), plain.tp.tolist()) == (scaled.fp.tolist(), scaled.tp.tolist())
    np.testing.assert_array_equal(scores, before)


def test_ibc_negates_a_reversed_member():
    forest = ibc([[1], [2], [3], [4]], [True, True, False, False])
    assert forest.history[-1] == 1
    assert forest.steps(forest.vertices[1]) == [("a and not b", 0, 3.0)]


@pytest.mark.parametrize("seed", range(40))
def test_pool_hull_equals_brute_force(seed):
    scores, y = awkward_case(seed)
    tests = [(0, 0, []), ((~y).sum(), y.sum(), [])]
    for member, column in enumerate(scores.T):
        for threshold in np.unique(column[~np.isnan(column)]):
            fired = column >= threshold
            tests.append(((fired & ~y).sum(), (fired & y).sum(), [("a and b", member, threshold)]))
    expected = plain_hull([test[0] for test in tests], [test[1] for test in tests])
    forest = pool_hull(scores, y)
    assert points(forest, forest.vertices) == [tests[index] for index in expected]
    assert set(forest.stored) == set(forest.vertices)


def test_a_large_pools_front_has_the_first_member_that_reaches_each_point():
    rng = np.random.default_rng(0)
    y = rng.random(80) < 0.4
    scores = (rng.normal(size=(80, 400)) + y[:, None]).round(1)
    falling = -np.sort(-scores[~y], axis=0)
    reached = (scores[y][None] > falling[:, None]).sum(axis=1)
    best, winners = pool_front(scores, y)
    np.testing.assert_array_equal(best, reached.max(axis=1))
    np.testing.assert_array_equal(winners, reached.argmax(axis=1))


@pytest.mark.parametrize("fit", [ibc, pool_hull])
@pytest.mark.parametrize("column", [[9, 9, 5, 5], [3] * 4, [np.nan] * 4])
def test_no_vertex_lies_inside_a_tie(fit, column):
    forest = fit(np.array([column, column]).T, [True, False, True, False])
    assert forest.vertices.tolist() == [NEVER, ALWAYS]
    assert (forest.history, forest.members()) == ([0.5], [])


@pytest.mark.parametrize("fit", [ibc, pool_hull])
@pytest.mark.parametrize(("high", "low"), [(1e-10, 0), (0.1 + 0.2, 0.3), (np.inf, 1e308)])
def test_close_scores_stay_apart_after_saving(fit, high, low):
    scores, y = [[high], [low], [low]], [True, False, False]
    forest = reloaded(fit(scores, y))
    assert forest.history[-1] == 1
    assert forest.responses(scores, forest.vertices[1:2]).ravel().tolist() == y


def test_random_labels_give_a_held_out_auc_of_a_half():
    rng = np.random.default_rng(6)
    areas = []
    for _ in range(40):
        scores, y = rng.normal(size=(600, 5)), rng.random(600) < 0.5
        forest = ibc(scores[:200], y[:200])
        fp, tp = forest.counts(scores[200:], y[200:], forest.vertices)
        areas.append(curves.area(fp, tp, fp[-1], tp[-1]))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.02)


def reloaded(forest):
    return ChainForest.from_dict(json.loads(json.dumps(forest.to_dict(), allow_nan=False)))


@pytest.mark.parametrize("fit", [ibc, pool_hull])
def test_a_reloaded_forest_gives_its_recorded_counts(fit):
    for seed in range(30):
        scores, y = awkward_case(seed)
        original = fit(scores, y)
        forest = reloaded(original)
        assert (forest.nodes, forest.to_dict()) == (original.nodes, original.to_dict())
        fp, tp = forest.counts(scores, y, range(len(forest.nodes)))
        assert (fp.tolist(), tp.tolist()) == (forest.fp.tolist(), forest.tp.tolist())


def chain(*steps):
    nodes = roots(1, 1)
    for function, member, threshold in steps:
        nodes.append(Node(len(nodes) - 1, function, member, threshold, 0, 0))
    return ChainForest(nodes, [NEVER, ALWAYS], range(len(nodes)), [0.5])


def test_a_chain_knows_its_members():
    forest = chain((2, 1, 0.5), (5, 0, -2.0), (9, 1, 3.0))
    assert (forest.members([2]), forest.members()) == ([1], [0, 1])


@pytest.mark.parametrize(("function", "name"), list(enumerate(FUNCTIONS)))
def test_each_function_does_what_its_name_says(function, name):
    scores = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    forest = chain((0, 0, 1.0), (function, 1, 1.0))
    assert forest.steps(3)[-1][0] == name
    np.testing.assert_array_equal(
        forest.responses(scores, [3])[:, 0], FUNCTIONS[name](*(scores.T == 1))
    )


def test_chains_may_be_deeper_than_the_recursion_limit():
    forest = reloaded(chain((0, 0, 1.0), *[(8, 0, 1.0)] * 3000))
    last = len(forest.nodes) - 1
    assert len(forest.steps(last)) == 3001
    assert forest.responses([[0], [1]], [last]).tolist() == [[False], [True]]


def test_no_rows_or_no_nodes_give_empty_responses():
    forest = chain((0, 0, 1.0))
    assert forest.responses(np.empty((0, 1)), [2]).shape == (0, 1)
    assert forest.responses(np.ones((3, 1)), []).shape == (3, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s, y: ibc(s, y, thresholds=1), "thresholds"),
        (lambda s, y: ibc(s, y, tolerance=-1), "tolerance"),
        (lambda s, y: ibc(s, y, max_passes=0), "max_passes"),
        (lambda s, y: ibc(s, y, max_steps=0), "max_steps"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(RocfrontError, match=message):
        call(*noisy_case(8))


def test_forests_and_the_pool_hull_need_no_compiler():
    code = (
        "import sys, rocfront.ibc.chains;"
        "assert not {'numba', 'pandas', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_order_of_columns_equals_reordering_the_matrix():
    rng = np.random.default_rng(0)
    y, order = rng.random(200) < 0.4, [2, 0, 3, 1]
    scores = rng.normal(size=(200, 4)) + y[:, None]
    found, moved = ibc(scores, y, order=order), ibc(scores[:, order], y)
    assert np.array_equal(
        found.responses(scores, found.stored), moved.responses(scores[:, order], moved.stored)
    )


def test_hull_auc_covers_all_tests_and_their_negations():
    rng = np.random.default_rng(0)
    values = [np.nan, -np.inf, np.inf, *range(9)]
    for _ in range(400):
        y = np.append([False, True], rng.random(rng.integers(20)) < 0.5)
        scores = rng.choice(values[: rng.integers(1, 13)], len(y))
        negatives, positives = int((~y).sum()), int(y.sum())
        fp, tp, _ = curves.curve(scores, y)
        fp, tp = np.append(fp, negatives - fp), np.append(tp, positives - tp)
        assert hull_auc(scores, y) == curves.hull_area(fp, tp, negatives, positives)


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
