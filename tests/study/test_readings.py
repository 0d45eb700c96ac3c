"""The other readings of the paper, against brute force and scikit-learn."""

from itertools import combinations, product

import numpy as np
import pytest
from reference_ibc import plain_hull
from running import TINY, read
from scipy.spatial import ConvexHull
from sklearn.metrics import auc, roc_auc_score, roc_curve
from stages import fit_pools, run_script, write_rows

from rocfront.evolution.members import LinearScorers
from rocfront.evolution.nsga2 import Population
from rocfront.ibc.algorithm import ibc
from rocfront.rules.expressions import FUNCTIONS
from rocfront.study.measures import MEASURES
from rocfront.study.plan import Plan
from rocfront.study.readings import curves
from rocfront.study.readings.grid import GRID
from rocfront.study.readings.printed import PARTS, AveragedBins, select_as_printed
from rocfront.study.readings.toolbox import toolbox_ibc
from rocfront.study.readings.trial import Trial, member_aucs


def scored(seed, rows=60, members=6, signal=0.7):
    """Scores with many ties."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.4
    return np.round(2 * (rng.normal(size=(rows, members)) + signal * y[:, None])), y


def printed_dominators(bins):
    """Algorithm 1, asked about each pair as DEAP's sort of 2012 asks."""
    dominators = [set() for _ in bins]
    for i, j in combinations(range(len(bins)), 2):
        if (bins[i] > bins[j]).any():
            dominators[j].add(i)
        elif (bins[j] > bins[i]).any():
            dominators[i].add(j)
    return dominators


def test_algorithm_1_as_printed_can_leave_no_first_front():
    assert all(printed_dominators(np.array([[1, 2], [0, 4], [2, 3]])))


@pytest.mark.parametrize(("size", "width"), [(5, 1), (64, 3), (150, 4), (120, 40)])
def test_selection_as_printed_ranks_by_the_number_of_dominators(size, width):
    bins = np.random.default_rng(size).integers(1, 5, (size, width)).astype(np.uint16)
    counts = [len(found) for found in printed_dominators(bins)]
    selection = select_as_printed(Population(np.arange(size), bins), size // 2)
    assert selection.chosen.tolist() == sorted(range(size), key=counts.__getitem__)[: size // 2]
    assert selection.rank.tolist() == sorted(counts)[: size // 2]


def test_an_averaged_bin_is_the_mean_height_of_the_curve():
    scores, y = scored(0)
    bins = AveragedBins(scores, y).evaluate(LinearScorers(np.eye(6), np.zeros(6)))
    middles = (np.arange((~y).sum()) + 0.5) / (~y).sum()
    for column, found in zip(scores.T, bins, strict=True):
        heights = np.interp(middles, *roc_curve(y, column)[:2]) * y.sum()
        assert found == pytest.approx(PARTS * heights, abs=0.5 + 1e-9)


def test_member_aucs_equal_scikit_learns():
    scores, y = scored(1)
    assert member_aucs(scores, y) == pytest.approx([roc_auc_score(y, s) for s in scores.T])


def test_the_other_curves_through_three_points():
    points = {"fp": [1, 5, 3], "tp": [2, 4, 3], "negatives": 10, "positives": 5}
    assert curves.step_area(**points) == (2 * 2 + 2 * 3 + 5 * 4) / 50
    assert curves.unsorted_area(**points) == (1 + 4 * 3 - 2 * 3.5 + 7 * 4) / 50
    assert curves.open_area(**points) == auc([1, 3, 5, 10], [2, 3, 4, 5]) / 50
    assert curves.cornerless_area(**points) == auc([1, 3, 5], [2, 3, 4]) / 50


def counts(fired, y):
    return int((fired & ~y).sum()), int((fired & y).sum())


def test_the_front_holds_every_point_that_no_other_beats():
    scores, y = scored(2)
    every = {counts(column >= t, y) for column in scores.T for t in column} - {(0, 0)}
    front = {p for p in every if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in every)}
    tests = zip(*Trial(scores, y, scores, y, None).front_tests(), strict=True)
    assert [counts(scores[:, member] >= t, y) for member, t in tests] == sorted(front)


def test_both_sides_of_the_hull_are_qhulls_vertices():
    rng = np.random.default_rng(4)
    y, truth = rng.random((2, 300)) < 0.4
    scores = rng.normal(size=(2, 300, 2)) + np.array([y, truth])[..., None] * [1, -1]
    # Every test score occurs in training, so it does not matter where between two a threshold lies.
    train, test = np.clip(np.round(2 * scores), -4, 4)
    tests = [(member, t) for member in range(2) for t in [*train[:, member], np.inf]]
    hull = ConvexHull([counts(train[:, member] >= t, y) for member, t in tests])
    reached = sorted(counts(test[:, m] >= t, truth) for m, t in (tests[v] for v in hull.vertices))
    fp, tp = np.array([(0, 0), *reached, counts(np.ones(300, bool), truth)]).T
    found = GRID["both_sides"].area(Trial(train, y, test, truth, None))
    assert found == pytest.approx(auc(fp / fp[-1], tp / tp[-1]))


def test_a_later_toolbox_pass_combines_each_member_with_the_pass_before():
    scores, y = scored(3, rows=150, signal=0.4)
    first = ibc(scores, y, max_passes=1)
    second = toolbox_ibc(scores, y, thresholds=100, tolerance=0, max_passes=2)
    responses = first.responses(scores, first.vertices).T
    stored = {(first.fp[node], first.tp[node]) for node in first.stored}
    for column in scores.T:
        candidates = product(FUNCTIONS, responses, np.unique(column))
        fp, tp = np.array(
            [counts(np.take(f.truth, 2 * a + (column >= t)) == 1, y) for f, a, t in candidates]
        ).T
        stored |= {(fp[vertex], tp[vertex]) for vertex in plain_hull(fp.tolist(), tp.tolist())}
    assert second.history[1] > second.history[0]
    assert set(zip(*second.counts(scores, y, second.stored), strict=True)) == stored
    undone = toolbox_ibc(scores, y, thresholds=100, tolerance=0.4, max_passes=2)
    assert undone.to_dict() == first.to_dict()


def test_only_optimistic_readings_exceed_chance_on_noise():
    settings = {"thresholds": 8, "tolerance": 0.001, "max_passes": 3}
    values = {name: [] for name in GRID}
    for seed in range(40):
        rows = (*scored(seed, signal=0), *scored(100 + seed, signal=0))
        alone, combined = Trial(*rows, None), Trial(*rows, settings)
        for name, reading in GRID.items():
            values[name].append(reading.area(combined if "L-IBC" in reading.methods else alone))
    assert {name: bool(np.mean(found) > 0.535) for name, found in values.items()} == {
        name: reading.optimistic for name, reading in GRID.items()
    }


def run_stages(folder, y, X=None):
    """Run both stages on 60 rows in two folds, under the name of a data set that gets ten too."""
    if X is None:
        X = np.random.default_rng(0).normal(size=(60, 3)) + (np.arange(60) % 3 == 0)[:, None]
    rows, plan = write_rows(folder, X, y, np.arange(60) // 30), Plan(TINY, print)
    stored = [
        path for name in ("L", "GP") for path in fit_pools(plan, name, rows, 2, "heart")["pools"]
    ]
    evolved = {name: folder / name for name in ("pools", "ten_folds")}
    params = {"seed": 0, "searches": {name: plan.search(name) for name in ("L", "GP")}}
    run_script("evolve_readings", rows, evolved, params, dataset="heart")
    inputs, params = rows | evolved | {"stored": stored}, {"ibc": plan.config.ibc.model_dump()}
    run_script(
        "evaluate_readings", inputs, {"readings": folder / "readings"}, params, dataset="heart"
    )
    return read(folder / "pools")["pools"], read(folder / "readings")


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    y = np.arange(60) % 3 == 0
    return y, *run_stages(tmp_path_factory.mktemp("readings") / "plain", y)


def test_the_stages_give_every_declared_reading_and_protocol(staged):
    y, pools, found = staged
    assert sorted(
        (row["reading"], row["method"], row["fold"]) for row in found["values"]
    ) == sorted(
        (name, method, fold)
        for name, reading in GRID.items()
        for method, fold in product(set(reading.methods) - {"LRS-IBC"}, range(2))
    )
    for variant, folds in [("split", 2), ("ten_folds", 10)]:
        rows = {(r["fold"], r["measure"]) for r in found["variants"] if r["method"] == variant}
        assert rows >= set(product(range(folds), MEASURES))
    half = next(entry["combine_on"] for entry in pools if entry["variant"] == "split")
    assert (len(half), y[30:][half].sum()) == (15, 5)


def test_the_raw_columns_find_a_column_that_separates_in_either_direction(tmp_path):
    y = np.arange(60) % 3 == 0
    for sign in (1, -1):
        X = np.column_stack([np.random.default_rng(0).normal(size=60), sign * y])
        _, found = run_stages(tmp_path / str(sign), y, X)
        rows = [
            r for r in found["variants"] if (r["method"], r["measure"]) == ("raw_columns", "auc")
        ]
        assert [row["value"] for row in rows] == [1, 1]


def test_a_pool_on_its_own_has_no_reading_of_stored_points(staged):
    methods = {row["method"] for row in staged[2]["values"] if "stored" in row["reading"]}
    assert methods == {"L-IBC", "GP-IBC"}


def test_a_folds_test_labels_change_none_of_its_pools(staged, tmp_path):
    def of_fold_0(pools):
        return [p for p in pools if p["label"]["fold"] == 0 and p["variant"] != "ten_folds"]

    y, pools, _ = staged
    changed, _ = run_stages(tmp_path / "changed", y ^ (np.arange(60) < 30))
    assert of_fold_0(changed) == of_fold_0(pools)
    assert changed != pools
