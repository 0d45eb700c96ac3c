"""The search finds what is there at a low false positive rate, and spends its budget."""

import numpy as np
import pandas as pd
import pytest
from saved_models import document_of, responses
from sklearn.tree import DecisionTreeClassifier

import rocfront
from rocfront import BooleanRuleClassifier

SHAPES = [
    "a",
    "a & b",
    "a | b",
    "a & b & c",
    "a | b & c",
    "a & (b | c)",
    "a & b | c & d",
    "(a | b) & (c | d)",
    "a & b & (c | d)",
    "a & (b | c & d)",
    "a & b & c & d & e",
    "a & b | c & d & e",
    "a | b & c | d & e",
    "(a | b) & (c | d) & e",
    "a & (b & c | d & e)",
    "a & (b | c) | d & e",
    "a & (b | c & (d | e))",
]


def planted(shape, columns, share, seed):
    """Return rows labelled by a rule, with about 150 positives or more, and fresh such rows.

    The tests are upper or lower tails. A narrow table uses columns twice.
    """
    rng, rows = np.random.default_rng(seed), max(3000, int(150 / share))
    ranks = rng.random((2 * rows, min(columns, 5)), dtype=np.float32)
    values = {}
    for j, letter in enumerate(sorted(set(shape) & set("abcde"))):
        column = ranks[:, j % columns]
        values[letter] = column if (j // columns + seed + j % columns) % 2 else 1 - column
    # With one threshold for all, the formula fires where its min and max exceed that threshold.
    fuzzy = eval(shape, {letter: Fuzzy(column) for letter, column in values.items()}).values
    y = fuzzy > np.quantile(fuzzy, 1 - share)
    noise = rng.random((2 * rows, columns - ranks.shape[1]), dtype=np.float32)
    X = np.column_stack([np.exp(3 * ranks), noise])[:, rng.permutation(columns)]
    return X[:rows], y[:rows], X[rows:], y[rows:]


class Fuzzy:
    def __init__(self, values):
        self.values = values

    def __and__(self, other):
        return Fuzzy(np.minimum(self.values, other.values))

    def __or__(self, other):
        return Fuzzy(np.maximum(self.values, other.values))


SIZES = [(2, 0.1), (100, 0.05), (5, 0.001), (20, 0.01), (3, 0.02), (60, 0.2)]
PLANTED = [(shape, *SIZES[i % len(SIZES)], i) for i, shape in enumerate(SHAPES)]


@pytest.mark.parametrize(("shape", "columns", "share", "seed"), PLANTED)
def test_a_planted_rule_is_recovered(shape, columns, share, seed):
    X, y, new, truth = planted(shape, columns, share, seed)
    model = BooleanRuleClassifier(random_state=seed).fit(X, y)
    assert (model.predict(X) == y).all()
    assert (model.operating_point(max_fpr=0.001).predict(X) == y).all()
    assert (model.predict(new) != truth).sum() <= 0.08 * truth.sum()


@pytest.mark.parametrize(
    "label",
    [
        lambda X: (X.x > 1) | (X.c == "a") & (X.x > 0),
        lambda X: (X.x > 0) ^ (X.z > 0),
        lambda X: X.x.between(0.5, 0.52),
        lambda X: (X.x > 1) & (X.c != "b") | X.gap.isna() & (X.z < -1),
    ],
)
def test_rules_with_categories_intervals_parity_and_gaps_are_recovered(label):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(5000, 3)), columns=["x", "z", "gap"])
    X = X.assign(c=rng.choice(list("abc"), 5000), gap=X.gap.where(X.gap < 0.5))
    assert (BooleanRuleClassifier().fit(X, label(X)).predict(X) == label(X)).all()


@pytest.mark.parametrize(
    "values", [np.arange(10) // 5, np.arange(60) // 50, np.arange(24_000) % 2000 // 1995]
)
@pytest.mark.parametrize("kind", [float, "category"])
def test_every_budget_gets_the_default_rule_if_that_makes_no_error(values, kind):
    rows = len(values)
    X = pd.DataFrame({"x": np.arange(rows) % 2000 if kind is float or rows > 99 else values})
    model = BooleanRuleClassifier().fit(X.astype(kind), values)
    for limit in (0.3, 0.6, 1):
        assert model.operating_point(max_fpr=limit).to_text() == model.operating_point().to_text()


def test_it_finds_what_a_tree_does_in_a_far_tail():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(20_000, 6))
    sure = (X[:, 0] > 17.3) | (X[:, 1] > 6) & (X[:, 2] > 1.5) & (X[:, 2] < 2.4)
    y = sure | (rng.random(len(X)) < 0.003)
    tree = DecisionTreeClassifier(max_leaf_nodes=6, random_state=0).fit(X, y).predict(X)
    point = BooleanRuleClassifier().fit(X, y).operating_point(max_fpr=0.001)
    assert point.tp >= max((tree & y).sum(), sure.sum())


@pytest.mark.parametrize("seed", range(2))
def test_no_point_goes_against_a_monotonic_constraint(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["up", "down", "free"])
    X["flag"] = rng.random(600) < 0.5
    y = rng.random(600) < 1 / (1 + np.exp(X.flag - X.up**2 - np.sin(3 * X.down) + X.free))
    steps = [X.assign(up=X.up + 0.5), X.assign(down=X.down - 0.5), X.assign(flag=True)]

    def violations(**constraints):
        document = document_of(BooleanRuleClassifier(monotonic_cst=constraints).fit(X, y))
        before, *after = (responses(document, rows) for rows in (X, *steps))
        return [int((before & ~fires).sum()) for fires in after]

    assert violations(up=1, down=-1, flag=1) == [0, 0, 0]
    assert min(violations()[:2]) > 0


def test_an_ordered_category_is_tested_by_a_threshold():
    levels = ["low", "mid", "high", "severe"]
    X = pd.DataFrame({"grade": pd.Categorical(levels[:3] * 20, levels, ordered=True)})
    point = BooleanRuleClassifier().fit(X, X.grade == "high").operating_point()
    assert point.to_text() == "grade >= high"
    assert point.predict(pd.DataFrame({"grade": levels})).tolist() == [False, False, True, True]


@pytest.mark.parametrize(("shops", "least_tpr"), [(600, 0.9), (1500, 0.2)])
def test_more_categories_than_bins_are_used_and_honestly_counted(shops, least_tpr, tmp_path):
    # Among 1,500 shops most have under ten rows, and are pooled.
    rng = np.random.default_rng(0)
    shop = rng.integers(shops, size=24_000)
    X, y = (
        pd.DataFrame({"shop": pd.Categorical(shop)}),
        rng.random(len(shop)) < 0.6 * (shop % 10 == 0),
    )
    rocfront.save(BooleanRuleClassifier(2).fit(X[:12_000], y[:12_000]), tmp_path / "model.json")
    point = rocfront.load(tmp_path / "model.json").operating_point(max_fpr=0.05)
    fires = point.predict(X)
    new = point.evaluate(X[12_000:], y[12_000:])
    assert new.fpr < point.fpr_interval[1] and new.tpr > point.tpr_interval[0]
    assert fires[12_000:][y[12_000:]].mean() > least_tpr
    assert fires[12_000:][~y[12_000:]].mean() < 0.05
