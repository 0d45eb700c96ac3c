"""`rocfront fit` with goals, and with columns that have a role."""

import json
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from shortcuts import without_cut_offs, without_standard_baselines

import rocfront
from rocfront.cli.main import main

FIT = ["fit", "data.csv", "--target", "y", "-o", "model.json", "--folds", "2"]
QUICK = ["--model", "rule", "--max-conditions", "1"]


@pytest.fixture
def table():
    """Twenty rows on each of 30 days, in no order."""
    rng = np.random.default_rng(0)
    day, y = rng.permutation(600) // 20, rng.random(600) < 0.3
    columns = {"x": (2 * y + rng.normal(size=600)).round(2), "amount": rng.integers(1, 99, 600)}
    columns |= {"date": np.datetime64("2024-01-01") + day, "w": rng.integers(0, 4, 600)}
    return pd.DataFrame(columns | {"sex": rng.choice(["f", "m"], 600), "y": y})


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    @without_cut_offs()
    def run(frame, *options, code=0, model=QUICK):
        frame.to_csv("data.csv", index=False)
        with nullcontext() if "--amount" in options else without_standard_baselines():
            found = main([*FIT, *model, *map(str, options)])
        out, err = capsys.readouterr()
        assert found == code, err
        return json.loads(out, parse_constant=pytest.fail) if "--json" in options else out + err

    return run


def test_a_flag_is_counted_on_the_later_rows_with_their_weights_and_amounts(table, fit):
    roles = ["--time", "date", "--weight", "w", "--amount", "amount", "--by", "sex"]
    found = fit(table, *roles, "--max-alerts-per-day", 6, "--baseline", "x > 1", "--json")
    held_out, flag = found["cross_validation"], found["baselines"][0]
    start = held_out["folds"][0]["name"][:10]
    later = table[table["date"] >= start]
    alerts = later[later["x"] > 1]
    assert held_out["days"] == later["date"].nunique()
    assert flag["alerts_per_day"] == pytest.approx(alerts["w"].sum() / held_out["days"])
    assert flag["precision"] == pytest.approx(np.average(alerts["y"], weights=alerts["w"]))
    assert flag["amount_caught"] == (alerts["w"] * alerts["amount"] * alerts["y"]).sum()
    for parts in (held_out["folds"], found["subgroups"]["sex"]):
        assert sum(part["tp"] for part in parts) == held_out["tp"]
    assert {b["limit"]: b["tp"] for b in found["budgets"]}[6] == held_out["tp"]
    assert [column["name"] for column in found["data"]["columns"]] == ["x", "amount", "sex"]
    latest = table[table["date"] >= "2024-01-24"]
    assert found["operating_point"]["calibration_rows"] == (latest["w"] > 0).sum()
    fired = latest[rocfront.load("model.json").predict(latest)]
    assert 3 < fired["w"].sum() / latest["w"].sum() * table["w"].sum() / 30 <= 6.2
    caught = (fired["w"] * fired["amount"] * fired["y"]).sum()
    assert found["operating_point"]["amount_caught"] == caught


def test_forward_folds_expose_a_signal_that_turns_round(table, fit):
    table.loc[table["date"] >= "2024-01-11", "x"] *= -1
    first = fit(table, "--time", "date", "--drop", "w", "--json")["cross_validation"]["folds"][0]
    assert first["tpr"] < first["fpr"]
    assert "forward in time" in fit(table)


def test_the_output_says_when_the_users_score_is_better(table, fit):
    table["mine"] = table["y"] + np.linspace(0, 0.5, 600)
    flags = "--baseline", "mine", "--drop", "mine", "--max-fpr", 0.1
    assert fit(table, *flags, "--json")["baselines"][0]["note"] is None
    out = fit(table, *flags)
    assert "baselines in TPR" in out and "No       'mine': " in out


def test_an_ordinary_fit_takes_one_screen_with_one_set_of_rates(table, fit):
    shown = fit(table, "--max-fpr", 0.2, "--amount", "amount")
    lines = shown.splitlines()
    assert len(lines) <= 25 and max(map(len, lines)) <= 100
    questions = "What to expect", "Does it beat", "Rule: predict", "What to do next"
    assert sorted(questions, key=shown.index) == list(questions)
    assert shown.count("falsely flags") == 1 and "rocfront predict model.json" in shown


def test_the_output_does_not_grow_with_the_table_and_hides_no_kind_of_warning(table, fit):
    def lines_of(count):
        wide, flags = table.copy(), ["--time", "date", "--max-fpr", 0.2, "--folds", count // 3]
        for k in range(count):
            wide[f"leak{k}"], wide[f"by{k}"] = table["y"] * (k + 1), table["sex"]
            wide[f"old{k}"] = table["amount"] + k
            flags += ["--by", f"by{k}", "--baseline", f"old{k}", "--drop", f"old{k}"]
        return fit(wide, *flags).splitlines()

    few, many = lines_of(6), lines_of(12)
    assert len(many) == len(few) <= 36
    assert any(line.startswith("Dropped 'old0'") and "7 more" in line for line in many)
    assert any(line.startswith("Warning:") and "'leak0'" in line for line in many)


def test_precision_is_met_and_reported_at_the_prevalence(table, fit):
    found = fit(table, "--min-precision", 0.3, "--prevalence", 0.05, "--json")
    for rates in (found["operating_point"], found["cross_validation"]):
        hits, false_alarms = 0.05 * rates["tpr"], 0.95 * rates["fpr"]
        assert rates["precision"] == pytest.approx(hits / (hits + false_alarms))
    assert found["operating_point"]["precision"] >= 0.3


def test_costs_move_the_point(table, fit):
    cheap, dear = (fit(table, "--cost-fn", cost, "--json")["cross_validation"] for cost in (1, 20))
    assert cheap["tpr"] < dear["tpr"]
    assert dear["value"] == pytest.approx(dear["fp"] + 20 * (dear["positives"] - dear["tp"]))


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--max-alerts-per-day", 5], 2, "needs --time"),
        (["--max-fpr", 0.1, "--cost-fp", 2], 2, "one goal"),
        (["--prevalence", 0], 2, "strictly between"),
        (["--max-alerts-per-day", 5, "--time", "amount"], 1, "needs dates"),
        (["--time", "date", "--max-fpr", 0.001, "--confidence", 0.9], 1, "out --confidence"),
        (["--weight", "w", "--max-fpr", 0.2, "--confidence", 0.9], 1, "unequal weight"),
    ],
)
def test_goals_that_cannot_be_served_are_refused_before_any_fit(options, code, message, table, fit):
    shown = fit(table, *options, code=code)
    assert message in shown and "Fitting" not in shown


def test_a_goal_that_every_row_meets_gets_a_caution(table, fit):
    assert "flag nearly every row" in fit(table, "--min-precision", 0.1)


def test_a_daily_budget_is_refused_in_its_own_terms(table, fit):
    shown = fit(table, "--time", "date", "--max-alerts-per-day", 0.01, code=1)
    assert "too few to choose a point for --max-alerts-per-day 0.01" in shown
    # The volume grows twentyfold, and the alerts with it.
    days = np.append(np.arange(200) // 2, 100 + np.arange(400) // 40)
    table["date"] = np.datetime64("2024-01-01") + days
    shown += fit(table, "--time", "date", "--max-alerts-per-day", 1, code=1)
    assert "number of alerts a day is" in shown and "at most 1," in shown
    assert "alert rate" not in shown and "alert-rate" not in shown


def test_rows_of_different_times_are_no_copies(table, fit):
    later = table.assign(date=table["date"] + pd.Timedelta(days=30))
    for rows, are_copies in ((later, False), (table, True)):
        found = fit(pd.concat([table, rows]), "--time", "date", "--json")
        fold = found["cross_validation"]["folds"][0]
        assert ((fold["groups"] or fold["rows"]) < 0.6 * fold["rows"]) == are_copies


def test_the_combiner_does_not_blame_a_flag_that_was_not_given(table, fit):
    out = fit(table, "--model", "combiner", "--drop", "w")
    assert "'sex': it holds categories" in out and "named in --drop" in out


def test_an_amount_without_a_goal_makes_the_ensemble_minimise_cost(table, fit):
    found = fit(table[:300], "--amount", "amount", "--folds", 2, "--json", model=[])
    held_out = found["cross_validation"]
    assert found["goal"]["cost_fp"] == 1
    assert held_out["amount_caught"] > 0.9 * held_out["amount_total"]
