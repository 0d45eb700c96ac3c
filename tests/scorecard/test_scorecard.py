"""A scorecard finds planted items, and its tables and exports give the model's very points."""

import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from engines import DIALECTS, connect
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import rocfront
from rocfront import RocfrontError, ScorecardClassifier
from rocfront.cli.main import main

SAVED = Path(__file__).parents[1] / "fixtures" / "scorecard"
PLANTED = {
    "age >= 65": 3,
    "pulse < 50": 2,
    "ward in {b, d}": 2,
    "lactate is missing": 1,
}


def patients(rows, seed):
    """Return a table, labels that the `PLANTED` items give, and the true risks."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 95, rows),
            "pulse": rng.integers(30, 120, rows),
            "ward": rng.choice(list("abcde"), rows),
            "lactate": np.where(rng.random(rows) < 0.4, np.nan, rng.random(rows).round(2)),
            "noise": rng.normal(size=rows).round(2),
        }
    )
    holds = [X.age >= 65, X.pulse < 50, X.ward.isin(["b", "d"]), X.lactate.isna()]
    risks = expit(np.column_stack(holds) @ list(PLANTED.values()) - 4.5)
    return X, rng.random(rows) < risks, risks


def smooth(rows, seed):
    """Return a table in which the risk rises with `a`, and with `b` on both sides of 0."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    log_odds = X.a + X.b**2 - 2
    return X, rng.random(rows) < expit(log_odds), log_odds


@pytest.fixture(scope="module")
def model():
    return ScorecardClassifier().fit(*patients(4000, 0)[:2])


@pytest.fixture(scope="module")
def new():
    """Rows with gaps in every column, and with a ward that training lacked."""
    X = patients(200, 1)[0].replace({"ward": {"e": "z"}})
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.04)


pytestmark = pytest.mark.filterwarnings("ignore:Categories that training never saw")


def test_it_finds_the_planted_items_and_no_others(model):
    assert model.points_.columns.tolist() == ["column", "condition", "points"]
    found = model.points_.set_index("condition").points
    assert set(found.index) == set(PLANTED)
    assert np.corrcoef(found[list(PLANTED)], list(PLANTED.values()))[0, 1] > 0.97


def test_its_risks_are_the_true_ones_and_those_of_its_table(model):
    X, _, risks = patients(500, 2)
    stated = model.predict_proba(X)[:, 1]
    assert np.abs(stated - risks).mean() < 0.02
    assert_allclose(model.risks_.set_index("total").risk[model.total_points(X)], stated)


def test_a_reader_of_the_text_gets_the_models_points_risks_and_decisions(model, new):
    point = model.operating_point(max_fpr=0.1)
    text = point.to_text()
    holds = [new.age >= 65, new.pulse < 50, new.ward.isin(["b", "d"]), new.lactate.isna()]
    points = [int(re.search(rf"(\d)  {re.escape(one)}\n", text)[1]) for one in PLANTED]
    totals = np.column_stack(holds) @ points
    assert_array_equal(model.total_points(new), totals)
    assert_array_equal(point.predict(new), totals >= int(re.search(r"at least (\d+)", text)[1]))
    risks = np.array(" ".join(re.findall("Risk %(.*)", text)).split(), dtype=float)
    listed = list(map(int, " ".join(re.findall("Total (.*)", text)).split()))
    by_total = pd.Series(risks, listed)
    assert_allclose(by_total[totals], 100 * model.predict_proba(new)[:, 1], atol=0.05)
    possible = {sum(chosen) for chosen in product(*((0, one) for one in points))}
    assert listed == sorted(possible)
    assert int(re.search(r"at least (\d+)", text)[1]) in possible


def test_the_text_of_a_decision_has_the_risks_at_its_prevalence(model):
    text = model.operating_point(max_fpr=0.1, prevalence=0.02).to_text()
    share = patients(4000, 0)[1].mean()
    odds = model.risks_.risk / (1 - model.risks_.risk) * (0.02 / 0.98) / (share / (1 - share))
    risks = np.array(" ".join(re.findall("Risk %(.*)", text)).split(), dtype=float)
    assert "where 2.0% are positive" in text
    assert_allclose(risks, 100 * odds / (1 + odds), atol=0.05)


def test_contributions_add_up_to_the_score(model, new):
    assert np.ptp(model.decision_function(new) - model.contributions(new).sum(axis=1)) < 1e-9


def test_a_column_is_no_reason_if_a_typical_negative_earns_its_points_too():
    X = pd.DataFrame(product(range(10), range(10), range(4)), columns=["common", "rare", "copy"])
    model = ScorecardClassifier().fit(X, (X.common >= 2) & (X.rare >= 8))
    points = model.points_.set_index("condition").points
    assert set(points.index) == {"common >= 2", "rare >= 8"}
    ((reason,),) = model.operating_point().explain(X.tail(1))
    assert re.fullmatch(rf"rare = 9, typically [34]\.?\d* \(\+{points['rare >= 8']}\)", reason)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql_gives_the_models_very_points(model, new, dialect):
    point = model.operating_point(min_tpr=0.8)
    types = dict.fromkeys(new.columns, "double precision") | {"ward": "text"}
    with connect(dialect) as engine:
        engine.load(types, new.astype(object).where(new.notna(), None).to_numpy().tolist())
        found = engine.run(f"SELECT {point.to_sql(dialect, score=True)} FROM t ORDER BY row_id")
        assert [total for (total,) in found] == model.total_points(new).tolist()
        assert engine.decide(point.to_sql(dialect)) == [point.predict(new).tolist()]


def test_python_gives_the_models_very_points(model, new):
    point, module = model.operating_point(min_tpr=0.8), {}
    exec(point.to_python(), module)
    rows = new.to_dict("records")
    assert list(map(module["score"], rows)) == model.total_points(new).tolist()
    assert list(map(module["predict"], rows)) == point.predict(new).tolist()


def test_distinct_items_approximate_smooth_effects():
    model = ScorecardClassifier(8).fit(*smooth(1500, 0)[:2])
    assert len(model.points_) == model.points_.condition.nunique() == 8
    assert model.points_.points.between(1, 9).all()
    X, y, log_odds = smooth(5000, 1)
    assert roc_auc_score(y, model.total_points(X)) > roc_auc_score(y, log_odds) - 0.03


def test_many_items_on_few_wide_rows_stay_near_the_true_ranking():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5120, 30))
    log_odds = X[:, :3].sum(axis=1)
    y = rng.random(5120) < expit(log_odds)
    totals = ScorecardClassifier(30).fit(X[:120], y[:120]).total_points(X[120:])
    assert roc_auc_score(y[120:], totals) > roc_auc_score(y[120:], log_odds[120:]) - 0.12


@pytest.mark.parametrize("direction", [1, -1])
def test_a_constraint_holds_against_the_data(direction):
    X, y, _ = smooth(600, 0)
    X.loc[::9, "b"] = np.nan
    model = ScorecardClassifier(monotonic_cst={"b": direction}).fit(X, y)
    totals = model.total_points(pd.DataFrame({"a": 0.0, "b": np.linspace(-4, 4, 99), "c": 0.0}))
    steps = direction * np.diff(totals)
    assert steps.min() == 0 < steps.max()


def test_one_exact_threshold_gets_one_item_of_one_point():
    X = pd.DataFrame({"amount": np.arange(1000), "noise": np.arange(1000) % 7})
    model = ScorecardClassifier().fit(X, X.amount >= 613)
    assert model.points_.to_numpy().tolist() == [["amount", "amount >= 613", 1]]


def test_a_card_that_is_no_better_than_chance_has_no_items(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 10)), np.arange(200) % 4 == 0
    rocfront.save(ScorecardClassifier().fit(X, y), tmp_path / "model.json")
    model = rocfront.load(tmp_path / "model.json")
    assert model.points_.empty
    assert_allclose(model.predict_proba(X)[:, 1], 0.25, atol=1e-3)
    assert "at least 1" in model.operating_point().to_text()


def test_points_count_towards_a_positive_class_that_sorts_first():
    X = pd.DataFrame({"x": np.arange(40)})
    model = ScorecardClassifier(pos_label="bad").fit(X, np.where(X.x < 10, "bad", "good"))
    assert_array_equal(model.total_points(X), X.x < 10)
    assert_allclose(model.predict_proba(X)[:, 0], model.risks_.risk[model.total_points(X)])


@pytest.mark.parametrize("max_items", [0, 2.5, None])
def test_a_bad_number_of_items_is_refused(max_items):
    with pytest.raises(RocfrontError, match="max_items"):
        ScorecardClassifier(max_items).fit([[1], [2]], [0, 1])


def test_a_stored_scorecard_scores_and_decides_as_it_did():
    point, rows = rocfront.load(SAVED / "point.json"), pd.read_csv(SAVED / "rows.csv")
    assert_array_equal(point.model.total_points(rows), rows.total)
    assert_allclose(point.model.decision_function(rows), rows.score, rtol=1e-12)
    assert_array_equal(point.predict(rows), rows.flagged)


def test_the_command_line_fits_and_exports(tmp_path, capsys):
    X, y, _ = patients(300, 0)
    X.assign(died=y).to_csv(tmp_path / "t.csv", index=False)
    path = str(tmp_path / "m.json")
    fit = ["fit", str(tmp_path / "t.csv"), "--target", "died", "-o", path, "--folds", "2"]
    assert main([*fit, "--model", "scorecard", "--max-items", "2", "--json"]) == 0
    text = json.loads(capsys.readouterr().out)["rule"]["text"]
    assert len(rocfront.load(path).model.points_) == 2
    assert main(["export", path]) == 0
    assert capsys.readouterr().out.strip() == text
    assert main([*fit, "--max-items", "2"]) == 2
    assert main([*fit, "--model", "scorecard", "--max-conditions", "2"]) == 2
