"""The complexity measures agree with DCoL, ECoL, cases worked on paper and dense versions."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import linprog
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer, load_iris

from rocfront import RocfrontError, complexity_measures
from rocfront.synthesis.measures import preprocess
from rocfront.synthesis.neighbourhoods import Neighbours, neighbour_graph

NAMES = {
    "ho-basu": "F1 F2 F3 L1 L2 L3 N1 N2 N3 N4 T1 T2",
    "lorena": "F1 F1v F2 F3 F4 L1 L2 L3 N1 N2 N3 N4 T1 LSC Density ClsCoef Hubs T2 T3 T4 C1 C2",
}
IRIS = load_iris(return_X_y=True)
LINE = [[0], [1], [3], [4]]
both = pytest.mark.parametrize("convention", NAMES)


def check(found, tolerance=1e-9, **expected):
    assert found[list(expected)].to_dict() == approx(expected, abs=tolerance)


def blobs(n=60, d=3, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % classes
    return rng.normal(size=(n, d)) + y[:, None], y


def adjacency(dataset):
    bits = neighbour_graph(dataset.X, dataset.y).astype("<u8").view(np.uint8)
    return np.unpackbits(bits, axis=1, bitorder="little")[:, : len(dataset.y)].astype(float)


def plain_hubs(graph):
    values, vectors = np.linalg.eigh(graph)
    top = vectors[:, values > values[-1] - 1e-9]
    scores = top @ top.sum(axis=0)
    return 1 - scores.mean() / scores.max()


def plain_cover(distance, enemy):
    def radius(i):
        j = enemy[i]
        return distance[i, j] / 2 if enemy[j] == i else distance[i, j] - radius(j)

    holds = distance < np.array([radius(i) for i in range(len(enemy))])[:, None]
    left, spheres = np.ones(len(enemy), bool), 0
    while left.any():
        centre = np.where(left, holds[:, left].sum(axis=1), -1).argmax()
        left &= ~holds[centre]
        left[centre], spheres = False, spheres + 1
    return spheres / len(enemy)


def test_wdbc_matches_the_dcol_manual():
    found = complexity_measures(*load_breast_cancer(return_X_y=True))
    check(found, 5e-4, F1=3.405, F3=0.517, N1=0.072, N2=0.558, N3=0.047, T1=0.998)
    assert found["F2"] == approx(5.683e-11, abs=5e-15)


def test_iris_matches_the_tests_of_ecol():
    found = complexity_measures(*IRIS, "lorena")
    check(found, 5e-7, F1=0.058628, F2=0.006382, F3=0.123333, F4=0.043333, L1=0.004336)
    check(found, 5e-7, L2=0.013333, N1=0.106667, N3=0.06, T1=0.12, T2=0.026667, T3=0.013333)
    check(found, T4=0.5, C1=1, C2=0)
    check(found, 5e-7, LSC=0.8164, Density=0.833199, ClsCoef=0.267396, Hubs=0.782687)
    uneven = complexity_measures(blobs(100)[0], np.repeat([1, 2, 3], [40, 40, 20]), "lorena")
    check(uneven, 1e-8, C1=0.96022972, C2=0.05263158)


def test_ecols_n2_averages_a_ratio_per_row_of_the_same_distances():
    dataset = preprocess(*IRIS)[0]
    near = Neighbours(dataset.X, dataset.y, euclidean=False)
    assert np.mean(
        near.intra_class_distance / (near.intra_class_distance + near.enemy_distance)
    ) == approx(0.198144, abs=5e-7)
    check(complexity_measures(*IRIS, "lorena"), 5e-7, N2=0.157910)


def test_ecols_f1v_pools_the_same_ratios_before_scaling():
    X, y = IRIS
    class_pairs = np.array(
        [complexity_measures(X[y != k], y[y != k], "lorena")["F1v"] for k in range(3)]
    )
    assert class_pairs[2] == approx(0.009593841)
    assert 1 / np.mean(1 / class_pairs) == approx(0.009504561)
    check(complexity_measures(X, y, "lorena"), F1v=class_pairs.mean())


def test_ecol_weights_the_same_graph_by_distance():
    dataset = preprocess(*IRIS)[0]
    weighted = adjacency(dataset) * cdist(dataset.X, dataset.X, "cityblock")
    assert plain_hubs(weighted) == approx(0.8380508)
    graph = (weighted > 0).astype(float)
    paths = graph @ graph
    assert 1 - graph.sum() / (150 * 149) == approx(0.8332886)
    assert 1 - (paths * graph).sum() / (paths.sum() - paths.trace()) == approx(0.267977, abs=5e-7)


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [-1, -1, 1, 1]])
def test_four_points_on_a_line(y):
    easy = {"F2": 0, "L1": 0, "L2": 0, "L3": 0, "N1": 0.5, "N3": 0, "N4": 0}
    check(complexity_measures(LINE, y), **easy, F1=9 / 0.5, F3=1, N2=4 / 10, T1=2 / 4, T2=4)
    found = complexity_measures(LINE, y, "lorena")
    check(found, **easy, F1=1 / 10, F1v=1 / 19, F3=0, F4=0, N2=4 / 14, T1=2 / 4, LSC=1 - 8 / 16)
    check(found, Density=1 - 2 / 6, ClsCoef=1, Hubs=0, T2=1 / 4, T3=1 / 4, T4=1, C1=1, C2=0)


def test_exclusive_or():
    X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]
    check(complexity_measures(X, y), F1=0, F2=1, F3=0, L1=1, N1=1, N2=2**0.5, N3=1, T1=1, T2=2)
    found = complexity_measures(X, y, "lorena")
    check(found, F1=1, F1v=1, F2=1, F3=1, F4=1, L2=0.5, N2=2 / 3, T1=1, LSC=0.75, Density=1, Hubs=1)


def test_overlapping_ranges():
    X, y = [[0], [1], [2], [5], [4], [6], [7], [8]], [0, 0, 0, 0, 1, 1, 1, 1]
    check(complexity_measures(X, y), F2=1 / 8, F3=6 / 8, N1=4 / 8)
    check(complexity_measures(X, y, "lorena"), F2=1 / 8, F3=2 / 8, F4=2 / 8)


@pytest.mark.parametrize("convention, metric", [("ho-basu", "euclidean"), ("lorena", "cityblock")])
@pytest.mark.parametrize("n, d, classes", [(7, 2, 2), (64, 2, 3), (129, 5, 2), (300, 3, 4)])
def test_neighbourhoods_match_dense_versions(convention, metric, n, d, classes):
    X, y = blobs(n, d, classes, seed=n)
    found, dataset = complexity_measures(X, y, convention), preprocess(X, y)[0]
    distance, same = cdist(dataset.X, dataset.X, metric), y[:, None] == y
    others = distance + np.diag(np.full(n, np.inf))
    intra_class, extra_class = np.where(same, others, np.inf), np.where(same, np.inf, others)
    ratio = intra_class.min(axis=1).sum() / extra_class.min(axis=1).sum()
    edges = np.array(minimum_spanning_tree(distance).nonzero())
    interpolated = dataset.interpolated(np.random.default_rng(0))
    check(
        found,
        N1=len(np.unique(edges[:, y[edges[0]] != y[edges[1]]])) / n,
        N3=np.mean(y[others.argmin(axis=1)] != y),
        N4=np.mean(
            dataset.y[cdist(interpolated.X, dataset.X, metric).argmin(axis=1)] != interpolated.y
        ),
    )
    if convention == "ho-basu":
        step = 0.55 * extra_class.min()
        radii = extra_class.min(axis=1) // step * step
        check(found, N2=ratio, T1=1 - (same & (distance < radii - radii[:, None])).any(1).mean())
    else:
        check(found, N2=ratio / (1 + ratio), T1=plain_cover(distance, extra_class.argmin(axis=1)))
        check(found, LSC=1 - np.mean(distance < extra_class.min(axis=1)[:, None]))


@pytest.mark.parametrize("n", [20, 64, 65, 300])
@pytest.mark.parametrize("tied", [False, True])
def test_graph_measures_and_the_cover_match_dense_versions(n, tied):
    X, y = blobs(n, 2, 3, seed=n)
    if tied:
        X = np.vstack([[0, 0], [4, 4], X[2:].round().clip(0, 4)])
    dataset = preprocess(X, y)[0]
    distance, same = cdist(dataset.X, dataset.X, "cityblock"), y[:, None] == y
    order = np.argsort(distance + np.diag(np.full(n, np.inf)), axis=1, kind="stable")
    near = order.argsort(axis=1) < n * 15 // 100
    graph = ((near | near.T) & same).astype(float)
    assert np.array_equal(adjacency(dataset), graph)
    paths = graph @ graph
    check(
        complexity_measures(X, y, "lorena"),
        1e-7,
        Density=1 - graph.sum() / (n * (n - 1)),
        ClsCoef=1 - (paths * graph).sum() / (paths.sum() - paths.trace()),
        Hubs=plain_hubs(graph),
        T1=plain_cover(distance, np.where(same, np.inf, distance).argmin(axis=1)),
    )


def test_the_dual_program_solves_the_primal():
    X, y = blobs()
    signed = np.column_stack([X, np.ones(60)]) * (2 * y - 1)[:, None]
    bounds = [(None, None)] * 4 + [(0, None)] * 60
    cost, constraints = np.r_[np.zeros(4), np.ones(60)], -np.hstack([signed, np.eye(60)])
    primal = linprog(cost, constraints, -np.ones(60), bounds=bounds)
    check(complexity_measures(X, y), L1=primal.fun / 60, L2=np.mean(signed @ primal.x[:4] < 0))


def test_interpolated_points_lie_between_two_rows_of_their_class():
    dataset = preprocess([[0, 0], [9, 9], [1, 1], [4, 4], [8, 8]], list("abacb"))[0]
    points = dataset.interpolated(np.random.default_rng(0))
    assert np.bincount(points.y).tolist() == [400, 400, 200]
    assert np.array_equal(points.X[:, 0], points.X[:, 1])
    for k, (low, high) in enumerate([(0, 1), (8, 9), (4, 4)]):
        values = 9 * points.X[points.y == k, 0]
        assert [values.min(), values.mean(), values.max()] == approx(
            [low, (low + high) / 2, high], abs=0.05
        )


@both
def test_names_labels_and_seeds(convention):
    X, y = blobs(classes=3)
    found = complexity_measures(X, y, convention)
    assert (found.name, " ".join(found.index)) == (convention, NAMES[convention])
    mixed = [["z", 2.5, False][k] for k in y]
    for labels in (mixed, pd.Series(np.array(list("cab"))[y], dtype="category"), y[:, None] - 7):
        assert found.equals(complexity_measures(pd.DataFrame(X), labels, convention))
    reseeded = complexity_measures(X, y, convention, random_state=1)
    assert set(found.index[found != reseeded]) == {"L3", "N4"}


@both
def test_units_and_constant_columns_change_only_the_dimension_measures(convention):
    X, y = blobs()
    found = complexity_measures(X, y, convention).drop(["T2", "T3", "T4"], errors="ignore")
    wider = np.column_stack([X * [5e307, 1e-300, -1], np.full(60, 0.1), np.full(60, np.nan)])
    check(complexity_measures(wider, y, convention), 1e-3, **found)


@both
def test_a_missing_value_takes_the_median(convention):
    X, y = blobs()
    holed = pd.DataFrame(X, dtype="Float64", copy=True)
    holed.iloc[0, 0], X[0, 0] = pd.NA, np.median(X[1:, 0])
    check(complexity_measures(holed, y, convention), **complexity_measures(X, y, convention))


AWKWARD = {
    "two rows": ([[0], [1]], [0, 1]),
    "a class of one row": (blobs(9)[0], [0] * 4 + [1] * 4 + [2]),
    "wide": blobs(8, 500),
    "duplicates": (LINE * 5, [0, 0, 1, 1] * 5),
    "contradictions": (LINE * 2, [0] * 4 + [1] * 4),
    "repeated contradictions": (LINE * 4, [0] * 8 + [1] * 8),
    "two classes on one point": ([[0.1]] * 6 + [[0], [1]], [0, 0, 0, 1, 1, 1, 2, 2]),
}


@both
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_values_in_range(convention, case):
    found = complexity_measures(*AWKWARD[case], convention)
    assert (found >= 0).all()
    unbounded = ["T2"] if convention == "lorena" else ["F1", "N2", "T2"]
    assert (found.drop(unbounded) <= 1 + 1e-12).all()


def test_a_column_that_equals_the_label_separates_perfectly():
    X, y = blobs()
    X[:, 0] = 0.1 + 0.2 * y
    assert complexity_measures(X, y)["F1"] == np.inf
    check(complexity_measures(X, y, "lorena"), F1=0, F1v=0, F2=0, F3=0, F4=0)


@both
def test_no_distance_matrix_is_allocated(convention):
    complexity_measures(*blobs(), convention)
    X, y = blobs(2000)
    tracemalloc.start()
    try:
        complexity_measures(X, y, convention)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2000 * 2000 * 4


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((LINE, [0, 0, 1, 1], "Lorena"), "Did you mean 'lorena'"),
        ((LINE, [0, 0, 1]), "4 rows and y has 3"),
        ((LINE, ["a"] * 4), "one class only, 'a'"),
        ((LINE, ["a", None, "b", np.nan]), "lacks 2 of its labels, the first in row 1"),
        ((np.empty((0, 2)), []), "no labels"),
        ((blobs()[0], np.arange(60) / 7), "60 distinct values"),
        (([[1, 2]] * 4, [0, 0, 1, 1]), "Every column of X is constant"),
        (([[0], [np.inf]], [0, 1]), "infinite in row 1"),
        ((pd.DataFrame({"hue": pd.Categorical(list("rgrg"))}), [0, 0, 1, 1]), "'hue'.*one-hot"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(RocfrontError, match=message):
        complexity_measures(*arguments)
