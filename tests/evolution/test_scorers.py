import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import reference_evolution as plain
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from rocfront import RocfrontError, evolve_pool
from rocfront.core.inputs import binary_labels
from rocfront.evolution.pool import Pool, subspace_pool
from rocfront.evolution.preprocessing import Scaling
from rocfront.evolution.saved_scores import saved_scores

KINDS = ["linear", "tree", "subspace"]


def table(rows=60, columns=5):
    rng = np.random.default_rng(0)
    X = rng.normal(3, 2, size=(rows, columns))
    return X, X[:, 0] > rng.normal(3, 1, size=rows)


def fitted(kind, X, y):
    if kind == "subspace":
        return subspace_pool(X, y, members=21, random_state=0)
    return evolve_pool(X, y, kind, population=21, generations=2, random_state=0)


def saved(kind, **members):
    scaling = {"names": None, "fill": [0, 0], "center": [0, 0], "scale": [1, 1]}
    return {"kind": kind, "scaling": scaling, **members}


@pytest.mark.parametrize("impute", ["median", "mean"])
def test_scaling_equals_scikit_learn(impute):
    X, _ = table()
    X[::4, 1] = np.nan
    imputer = SimpleImputer(strategy=impute).fit(X[:40])
    filled = imputer.transform(X)
    expected = StandardScaler().fit(filled[:40]).transform(filled)
    np.testing.assert_allclose(Scaling.fit(X[:40], impute).transform(X), expected, atol=1e-12)
    np.testing.assert_allclose(Scaling.fit(X[:40], impute, False).transform(X), filled)


def test_scaling_handles_constant_empty_huge_and_tiny_columns():
    steps = np.array([-1.0, 0.0, 1.0])
    X = np.column_stack([[0.1] * 3, [np.nan] * 3, steps * 1e308, steps * 1e-300])
    Z = Scaling.fit(X).transform(X)
    assert not Z[:, :2].any()
    np.testing.assert_allclose(Z[:, 2:].T, [steps / steps.std()] * 2)


@pytest.mark.parametrize("columns", [1, 3, 4, 9])
@pytest.mark.parametrize("kind", ["linear", "subspace"])
def test_linear_scores_add_terms_from_left_to_right(kind, columns):
    X, y = table(columns=columns)
    pool = fitted(kind, X, y)
    members = zip(pool.to_dict()["weights"], pool.to_dict()["intercepts"], strict=True)
    expected = [plain.linear_scores(*member, pool.scaling.transform(X)) for member in members]
    np.testing.assert_array_equal(pool.scores(X).T, expected)


def test_tree_scores_equal_deap_compile():
    X, y = table(rows=2100, columns=3)
    X[:, 1] = X[:, 1].round()
    pool = evolve_pool(X, y, "tree", 150, 0, random_state=0, standardize=False, max_bins=None)
    expected = [plain.tree_scores(text, X) for text in pool.to_dict()["trees"]]
    np.testing.assert_array_equal(pool.scores(X).T, expected)


def test_division_by_zero_and_overflow_give_zero():
    trees = ["/ x0 - x0 x0", "+ 2.0 / x0 0.0", "* x1 x1", "- * x1 x1 * x1 x1", "x0", "-0.5"]
    row = [[3.0, 1e200]]
    assert Pool.from_dict(saved("tree", trees=trees)).scores(row).tolist() == [
        [0, 2, 0, 0, 3, -0.5]
    ]
    assert Pool.from_dict(saved("linear", weights=[[1, 1e200]], intercepts=[0])).scores(row) == 0


def test_the_highest_trees_that_load_also_score():
    trees = ["+ " * 64 + "x0 " * 64 + "1.0", "+ x0 " * 64 + "1.0", "+ " * 64 + "1.0 " * 65]
    assert Pool.from_dict(saved("tree", trees=trees)).scores([[1, 0]]).tolist() == [[65] * 3]


@pytest.mark.parametrize("kind", KINDS)
def test_scores_are_identical_alone_in_company_and_after_reloading(kind):
    X, y = table()
    X[3, 2] = np.nan
    pool = fitted(kind, X, y)
    scores = pool.scores(X)
    assert (pool.kind, len(pool), pool.n_features, scores.shape) == (kind, 21, 5, (60, 21))
    again = Pool.from_dict(json.loads(json.dumps(pool.to_dict(), allow_nan=False)))
    assert again.to_dict() == pool.to_dict()
    assert again.scores(X).tobytes() == scores.tobytes()
    assert np.vstack([pool.scores(row[None]) for row in X]).tobytes() == scores.tobytes()
    assert pool.scores(np.asfortranarray(X), [7, 0, 7]).tobytes() == scores[:, [7, 0, 7]].tobytes()
    assert pool.scores(X[:0]).shape == (0, 21)
    assert pool.scores(X, []).shape == (60, 0)


def test_data_frames_are_matched_by_name():
    X, y = table(columns=3)
    frame = pd.DataFrame(X, columns=["a b", "a_b", "c"]).astype({"c": "Float64"})
    frame.loc[0, "c"], X[0, 2] = pd.NA, np.nan
    pool = Pool.from_dict(fitted("linear", frame, y).to_dict())
    shuffled = frame.assign(note="text")[["c", "note", "a_b", "a b"]]
    np.testing.assert_array_equal(pool.scores(shuffled), pool.scores(X))
    assert "* a b" in pool.describe(0)
    with pytest.raises(RocfrontError, match="lacks the training column 'c'"):
        pool.scores(frame.drop(columns="c"))
    with pytest.raises(RocfrontError, match="2 columns, and the training rows had 3"):
        pool.scores(X[:, :2])


@pytest.mark.parametrize("members", [[21], [-1], [0.5], [True], 3, [[0]]])
def test_unknown_members_are_refused(members):
    X, y = table()
    with pytest.raises(RocfrontError, match="from 0 to 20"):
        fitted("subspace", X, y).scores(X, members)


def test_formulas():
    trees = Pool.from_dict(saved("tree", trees=["- * + x0 x1 -0.5 - x0 / x1 * x0 2.0", "x1"]))
    assert trees.describe(0, ["a", "b"]) == "(a + b) * (-0.5) - (a - protected_div(b, a * 2))"
    assert trees.describe(1) == "x1"
    weights = [[-0.5, 1 / 3], [0, 2], [0, 0]]
    linear = Pool.from_dict(saved("subspace", weights=weights, intercepts=[0, -1, 0]))
    formulas = [linear.describe(member, ["a", "b"]) for member in range(3)]
    assert formulas == ["-0.5 * a + 0.3333 * b", "2 * b - 1", "0"]


BAD_TREES = ["", "+", "+ x0", "x0 x1", "x0 + x1", "x2", "x-1", "nan", "1e999", "print(1)", 3]


@pytest.mark.parametrize(
    "damaged",
    [
        None,
        {},
        saved("forest"),
        saved(["tree"]),
        saved("tree"),
        saved("tree", trees=[]),
        saved("tree", trees=["+ " * 65 + "x0 " * 66]),
        *(saved("tree", trees=["x0", tree]) for tree in BAD_TREES),
        *(
            saved("linear", weights=weights, intercepts=[0])
            for weights in ([], [[1]], [1, 2], [[1, 2], [3]], [[1, 2]] * 2, [[1, None]], [["1", 2]])
        ),
        *(
            saved("tree", trees=["x0"]) | {"scaling": saved("")["scaling"] | change}
            for change in ({"scale": [1, 0]}, {"center": [0]}, {"names": ["a", "a"]})
        ),
    ],
)
def test_damaged_pools_are_refused(damaged):
    with pytest.raises(RocfrontError, match="damaged"):
        Pool.from_dict(damaged)


@pytest.mark.parametrize("standardize", [True, False])
def test_subspace_members_are_least_squares_fits(standardize):
    X, y = table()
    pool = subspace_pool(X, y, members=40, standardize=standardize, random_state=0)
    used = np.array(pool.to_dict()["weights"]) != 0
    assert set(used.sum(axis=1)) == {2, 3, 4, 5}
    for columns, scores in zip(used, pool.scores(X).T, strict=True):
        expected = LinearRegression().fit(X[:, columns], 2 * y - 1).predict(X[:, columns])
        np.testing.assert_allclose(scores, expected, atol=1e-10)


def test_subspace_copes_with_collinear_constant_and_too_many_columns():
    X, y = table(columns=1)
    expected = LinearRegression().fit(X, 2 * y - 1).predict(X)
    for columns in (X, np.hstack([X, 3 * X + 1, X, np.ones_like(X)])):
        for scores in fitted("subspace", columns, y).scores(columns).T:
            np.testing.assert_allclose(scores, expected, atol=1e-10)
    assert not np.any(fitted("subspace", np.ones((60, 2)), y).to_dict()["weights"])
    wide, _ = table(rows=4, columns=30)
    assert np.abs(fitted("subspace", wide, [0, 1, 0, 1]).scores(wide)).max() < 2


@pytest.mark.parametrize(
    ("y", "pos_label", "negative", "positive"),
    [
        ([True, False], None, False, True),
        (np.array([1.0, 0.0]), None, 0.0, 1.0),
        ([np.int8(1), np.int8(-1)], None, -1, 1),
        ([[0], [1]], 0, 1, 0),
        (pd.Series(["donated", "not donated"]), "donated", "not donated", "donated"),
        (pd.Series(["b", "a"], dtype="category"), "b", "a", "b"),
        (pd.Series([True, False], dtype="boolean"), None, False, True),
    ],
)
def test_labels(y, pos_label, negative, positive):
    found, *labels = binary_labels(y, pos_label)
    assert found.dtype == bool
    assert found.tolist() == [True, False]
    assert repr(labels) == repr([negative, positive])


@pytest.mark.parametrize(
    ("y", "pos_label", "message"),
    [
        (["no", "yes"], None, "Name it with pos_label"),
        ([1, 2], None, "Name it with pos_label"),
        (["no", "yes"], "Yes", "Did you mean 'yes'"),
        ([1, 1], None, "one class only"),
        ([], None, "no labels"),
        ([0, 1, 2], None, "3 classes"),
        (np.array([0, 1, np.nan]), None, "first in row 2"),
        (["a", np.nan], "a", "first in row 1"),
        (pd.Series([None, True, False], dtype="boolean"), None, "first in row 0"),
        (np.eye(2), None, "one label per row"),
        ([[0], [1, 0]], None, "one label per row"),
        (None, None, "one label per row"),
    ],
)
def test_bad_labels(y, pos_label, message):
    with pytest.raises(RocfrontError, match=message):
        binary_labels(y, pos_label)


def test_a_linear_job_imports_nothing_heavy():
    script = """
import sys
import rocfront.evolution.preprocessing
assert "numba" not in sys.modules
import rocfront.evolution.pool
rocfront.evolve_pool([[0], [1]], [0, 1], population=2, generations=1)
assert not {"deap", "sklearn", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("kind", KINDS)
def test_the_interpreter_gives_the_kernels_bits(kind):
    X, y = table()
    pool = fitted(kind, X, y)
    # Zeros to divide by, missing values, and scores that overflow.
    X[:3], X[3:6, 1], X[6], X[7] = pool.scaling.center, np.nan, 1.7e308, -1e200
    assert saved_scores(pool.to_dict(), X).tobytes() == pool.scores(X).tobytes()
