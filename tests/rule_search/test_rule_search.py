"""BooleanRuleClassifier finds short rules, counts them rightly, and exports what it decides."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from deployed import in_python, in_sqlite
from saved_models import conditions_of, document_of, responses
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import rocfront
from rocfront import BooleanRuleClassifier, RocfrontError


def table(rows, seed, jobs=("admin", "it's", "a\nb", "{x}")):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            'the "age"': pd.array(rng.integers(18, 80, rows), dtype="Int64"),
            "a b": rng.normal(size=rows).astype(np.float32),
            "a_b": rng.normal(size=rows) * 1e-7,
            "<job>": rng.choice(jobs, rows),
            "$(paid)": pd.array(rng.random(rows) < 0.5, dtype="boolean"),
            "grade": pd.Categorical(rng.integers(4, size=rows)),
        }
    )
    signs = [X.iloc[:, 0] > 50, X["a b"], X["a_b"] * -1e7, X["<job>"] == "it's", X["$(paid)"]]
    risk = sum(sign.to_numpy(float) for sign in [*signs, X["grade"] == 2])
    X = X.mask(rng.random(X.shape) < 0.1)
    risk += 2 * X["a b"].isna().to_numpy() + rng.normal(size=rows) / 2
    return X, np.where(risk > 2.5, "bad", "good")


@pytest.fixture(scope="module")
def fitted():
    X, y = table(900, 0)
    return BooleanRuleClassifier(pos_label="bad").fit(X, y), X, y


def test_every_export_decides_new_rows_as_the_model_does(fitted):
    model, X = fitted[0], table(200, 1, jobs=("admin", "it's", "a\nb", "{x}", "unseen"))[0]
    plain = X.astype(object).where(X.notna(), None).to_dict("records")
    native = [{name: X[name].iloc[i] for name in X} for i in range(len(X))]
    for limit in np.linspace(0.1, 1, 30) ** 2:
        point = model.operating_point(max_fpr=limit)
        expected = (point.predict(X) == "bad").tolist()
        assert in_sqlite(point.to_sql("sqlite"), plain) == expected
        assert in_python(point.to_python(), native) == expected


@pytest.mark.parametrize("limit", [1, 2, 5, 9])
def test_all_rules_are_short_and_have_their_recorded_counts(limit):
    X, y = table(400, limit)
    document = document_of(BooleanRuleClassifier(limit, pos_label="bad").fit(X, y))
    fired = responses(document, X)
    counts = [fired[:, y == label].sum(axis=1).tolist() for label in ("good", "bad")]
    assert counts == document["candidates"]["in_sample"]
    assert max(len(conditions_of(rule)) for rule in document["state"]["rules"]) <= limit


def test_the_front_uses_each_budget_on_new_rows(fitted):
    limits, new = [0.02, 0.05, 0.1, 0.3], table(10_000, 5)
    points = [fitted[0].operating_point(max_fpr=limit).evaluate(*new) for limit in limits]
    assert [point.fpr for point in points] == pytest.approx(limits, rel=0.25, abs=0.01)
    assert all(a.tpr < b.tpr for a, b in itertools.pairwise(points))


def test_predict_is_the_default_point_and_the_sign_of_the_score(fitted):
    model, X = fitted[0], table(300, 2)[0]
    assert (model.predict(X) == model.operating_point().predict(X)).all()
    assert (model.predict(X) == model.classes_[(model.decision_function(X) > 0) * 1]).all()


def test_a_saved_or_pickled_model_has_the_same_rules(fitted, tmp_path):
    model, X, _ = fitted
    rocfront.save(model, tmp_path / "model.json")
    for copy in (rocfront.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (copy.decision_function(X) == model.decision_function(X)).all()
        for goal in ({}, {"max_fpr": 0.05}, {"min_tpr": 0.99}):
            assert copy.operating_point(**goal).to_sql("sqlite") == model.operating_point(
                **goal
            ).to_sql("sqlite")


def test_equal_data_give_equal_rules(fitted):
    model, X, y = fitted
    again = BooleanRuleClassifier(pos_label="bad").fit(X, y)
    assert document_of(again) == document_of(model)


@pytest.mark.parametrize("rows", [1500, 12_000])
def test_a_planted_rule_is_recovered(rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(10, size=(rows, 8)), columns=list("abcdefgh"))
    y = ((X.a >= 6) & (X.b < 4)) | ((X.c >= 7) & (X.d >= 5))
    model = BooleanRuleClassifier().fit(X, y)
    terms = model.operating_point().to_text().replace("(", "").replace(")", "").split(" or ")
    assert sorted(sorted(term.split(" and ")) for term in terms) == [
        ["a >= 6", "b < 4"],
        ["c >= 7", "d >= 5"],
    ]


def test_a_round_limit_is_found_among_many_values():
    X = pd.DataFrame({"amount": np.random.default_rng(0).lognormal(6, 1, 20_000)})
    model = BooleanRuleClassifier().fit(X, X["amount"] >= 1000)
    assert model.operating_point().to_text() == "amount >= 1000"


def test_a_strict_budget_finds_a_conjunction_of_weak_conditions():
    rng = np.random.default_rng(0)
    X = rng.random((6000, 6))
    y = (X[:, :3] > 0.5).all(axis=1) | (rng.random(6000) < 0.3)
    point = BooleanRuleClassifier().fit(X, y).operating_point(max_fpr=0.01)
    assert point.tpr > 0.3


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ([1, 2, 8, np.nan], "x >= 5 or missing"),
        ([1, np.nan, 8, 9], "x >= 4"),
        ([1, 2, np.nan, np.nan], "x is missing"),
        (["a", "b", None, None], "x is missing"),
        (["a", "b", "c", "c"], "x is c"),
        ([0, 0, 1, 1], "x >= 1"),
        ([7, 7, 7, 7], "never"),
        ([np.nan] * 4, "never"),
    ],
)
def test_one_column(values, text):
    model = BooleanRuleClassifier().fit(pd.DataFrame({"x": values * 3}), [0, 0, 1, 1] * 3)
    assert model.operating_point().to_text() == text


def test_two_rows_are_enough():
    assert BooleanRuleClassifier().fit([[0], [1]], [0, 1]).predict([[0], [1]]).tolist() == [0, 1]


def test_identifiers_are_not_memorised():
    X = pd.DataFrame({"id": [f"row {i}" for i in range(600)], "x": np.arange(600) % 10})
    y = (X["x"] >= 5) ^ (np.random.default_rng(0).random(600) < 0.1)
    assert BooleanRuleClassifier().fit(X, y).operating_point().to_text() == "x >= 5"


def test_it_beats_a_tree_of_the_same_size():
    X, y = load_breast_cancer(return_X_y=True)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    tree = DecisionTreeClassifier(max_leaf_nodes=6, class_weight="balanced", random_state=0)
    ours, theirs = (
        cross_val_score(model, X, y, cv=folds, scoring="balanced_accuracy").mean()
        for model in (BooleanRuleClassifier(), tree)
    )
    assert ours > theirs


def test_it_works_in_a_pipeline_in_a_grid_search():
    pipeline = make_pipeline(BooleanRuleClassifier(pos_label="bad"))
    grid = {"booleanruleclassifier__max_conditions": [1, 4]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=2).fit(*table(600, 3))
    assert search.best_score_ > 0.75


@pytest.mark.parametrize("limit", [0, 2.5, None, True])
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(RocfrontError, match="max_conditions"):
        BooleanRuleClassifier(limit).fit([[0], [1]], [0, 1])


def test_rules_on_a_complete_table_never_mention_missing_values():
    X, y = table(500, 4)
    complete = X.notna().all(axis=1)
    model = BooleanRuleClassifier(pos_label="bad").fit(X[complete], y[complete])
    conditions = [c for rule in document_of(model)["state"]["rules"] for c in conditions_of(rule)]
    assert {condition["missing"] for condition in conditions} == {False}
    # A threshold of minus infinity would read "is not missing".
    assert all(math.isfinite(float(condition.get("threshold", 0))) for condition in conditions)
    for limit in np.linspace(0.1, 1, 10):
        assert "missing" not in model.operating_point(max_fpr=limit).to_text()


@pytest.mark.parametrize("rows", [60, 600])
@pytest.mark.parametrize(
    ("start", "limit", "shown"),
    [
        (pd.Timedelta(0), "39h", "1 day, 15:00:00"),
        (pd.Timestamp("2024-05-16"), "39h", "2024-05-17 15:00:00"),
        (None, "9h20min", "09:20:00"),
    ],
)
def test_a_threshold_on_time_is_round_on_the_clock(start, limit, shown, rows):
    away = pd.to_timedelta(np.linspace(130, 9000, rows // 2).round(), "s")
    elapsed = pd.Series(pd.Timedelta(limit) + away.append(-away))
    column = (pd.Timestamp(0) + elapsed).dt.time if start is None else start + elapsed
    y = elapsed > pd.Timedelta(limit)
    model = BooleanRuleClassifier(max_conditions=1).fit(pd.DataFrame({"t": column}), y)
    assert model.operating_point(max_fpr=0).to_text() == f"t >= {shown}"
