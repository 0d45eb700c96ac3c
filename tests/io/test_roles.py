"""Columns with a role: times, weights, amounts, subgroups and baselines."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shortcuts import without_standard_baselines

import rocfront
from rocfront.cli.main import main

TEXT = """\
day;w;amount;shop;a > b;held;y
2024-01-03;1,5;10,5;web;3;yes;1
2024-01-01;2;-4;bed and bath;2;no;0
2024-01-02;0;300;till;;;1
2024-01-02;1;;web;1;no;0
"""
# How often each row is repeated. No two sets of rows have the same sum.
COPIES = np.array([2, 4, 8, 16])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fit(capsys):
    """Return the JSON of a fit, or else its error message."""

    def run(text, *flags):
        Path("t.csv").write_text(text)
        quick = "--target y --model rule --max-conditions 1 --folds 2 --json -o m.json"
        if "--group" not in flags:
            quick += " --independent"
        with without_standard_baselines():
            code = main(["fit", "t.csv", *quick.split(), *flags])
        out, err = capsys.readouterr()
        return err.partition("rocfront: error:")[2] if code else json.loads(out)

    return run


def repeated(text, counts):
    header, *lines = text.splitlines(keepends=True)
    return header + "".join(line * count for line, count in zip(lines, counts, strict=True))


def counts_of(baseline):
    return baseline["tp"], baseline["fp"], baseline["missing"]


def counts_for(flags):
    """Return `counts_of` a baseline with these flags in the four rows, given their `COPIES`."""
    alerts = COPIES * (np.array(flags) == 1)
    return alerts[::2].sum(), alerts[1::2].sum(), COPIES[np.isnan(flags)].sum()


def test_time_and_weight_are_no_features_and_the_others_stay(fit):
    header, *lines = TEXT.splitlines(keepends=True)
    text = header + "".join(
        f"2024-01-{day:02}{line[10:]}" for day in range(1, 13) for line in lines
    )
    flags = "--time DAY --weight w --amount amount --by shop --baseline held"
    found = fit(text, *flags.split())
    assert [one["name"] for one in found["data"]["columns"]] == ["amount", "shop", "a > b", "held"]
    assert found["roles"] == {"time": "day", "weight": "w", "amount": "amount", "group": None}
    assert (list(found["subgroups"]), found["baselines"][0]["name"]) == (["shop"], "held")
    held_out = found["cross_validation"]
    days = held_out["days"]
    assert held_out["folds"][-1]["name"].endswith("2024-01-12")
    assert (held_out["positives"], held_out["negatives"]) == (1.5 * days, 3 * days)
    assert held_out["amount_total"] == 1.5 * 10.5 * days


def test_a_dropped_column_keeps_its_role(fit):
    flags = "--drop amount --drop held --drop day --amount amount --by held"
    found = fit(repeated(TEXT, COPIES), *flags.split())
    assert [column["name"] for column in found["data"]["columns"]] == ["w", "shop", "a > b"]
    assert found["cross_validation"]["amount_total"] == 2 * 10.5 + 8 * 300
    sizes = {part["name"]: part["rows"] for part in found["subgroups"]["held"]}
    assert sizes == {"yes": 2, "no": 20, "(missing)": 8}


def test_many_numbers_make_quartiles(fit):
    found = fit("age,y\n" + "".join(f"{n},{n % 2}\n" for n in range(1, 17)), "--by", "age")
    sizes = {part["name"]: part["rows"] for part in found["subgroups"]["age"]}
    assert sizes == {"up to 4": 4, "over 4 to 8": 4, "over 8 to 12": 4, "over 12": 4}


def test_a_baseline_is_a_column_or_a_condition(fit):
    flags = {
        "held": [1, 0, np.nan, 0],
        "amount > 10.5": [0, 0, 1, np.nan],
        "amount != 300": [1, 1, 0, np.nan],
        "amount>=10 AND shop=web or shop = 'bed and bath'": [1, 1, 0, np.nan],
        '"a > b" <= 2': [0, 1, np.nan, 1],
        "day < 2024-01-02": [0, 1, 0, 0],
    }
    options = [f"--baseline={text}" for text in ["a > b", *flags]]
    scores, *others = fit(repeated(TEXT, COPIES), "--drop", "day", *options)["baselines"]
    assert (scores["is_flag"], scores["auc"], scores["missing"]) == (False, 1, 8)
    assert all(baseline["is_flag"] for baseline in others)
    found = {baseline["name"]: counts_of(baseline) for baseline in others}
    assert found == {text: counts_for(values) for text, values in flags.items()}


@pytest.mark.parametrize(
    ("old", "new", "role", "message"),
    [
        (";2;-4", ";;-4", ["--weight", "w"], "no value in line 3"),
        (";2;-4", ";-2;-4", ["--weight", "w"], "'-2' in line 3, which is negative"),
        (";2;-4", ";two;-4", ["--weight", "w"], "'two' in line 3"),
        (";300;", ";;", ["--amount", "amount"], "no value in line 4"),
        ("2024-01-01", "", ["--time", "day"], "no value in line 3"),
        ("2024-01-01", "soon", ["--time", "day"], "'soon' in line 3"),
        ("", "", ["--group", "held"], "no value in line 4"),
        ("", "", ["--time", "y"], "is the target"),
        ("", "", ["--baseline", "y = 1"], "is the target"),
        ("", "", ["--baseline", "amuont > 1"], "Did you mean 'amount'"),
        ("", "", ["--baseline", "amount > much"], "no number"),
        ("", "", ["--baseline", "shop"], "Give a condition"),
        ("", "", ["--baseline", "shop = wbe"], "has no 'wbe'"),
        ("", "", ["--baseline", "shop > web"], "holds categories"),
    ],
)
def test_bad_cells_and_names_are_explained(old, new, role, message, fit):
    assert message in fit(TEXT.replace(old, new), *role)


def test_a_threshold_on_percentages_needs_its_sign(fit):
    text = repeated("rate,y\n5%,1\n13.99%,0\n20%,1\n,0\n", COPIES)
    found = fit(text, "--baseline", "rate > 15%", "--baseline", "rate > 0.15")["baselines"]
    assert list(map(counts_of, found)) == [counts_for([0, 0, 1, np.nan])] * 2
    assert "Write 15%" in fit(text, "--baseline", "rate > 15")


@pytest.mark.parametrize("last", ["NA", "unheard of"])
def test_roles_in_evaluation_know_the_order_of_training(last, tmp_path, capsys):
    levels = ["low", "mid", "high"]
    X = pd.DataFrame({"grade": pd.Categorical(levels * 20, levels, ordered=True)})
    model = str(tmp_path / "m.json")
    rocfront.save(rocfront.BooleanRuleClassifier(1).fit(X, X["grade"] == "high"), model)
    rows = f"low,0\nmid,0\nhigh,1\n{last},0\n" * 10
    (tmp_path / "new.csv").write_text(f"grade,y\n{rows}")
    role = ["--baseline", "grade >= mid"] if last == "NA" else ["--by", "grade"]
    main(["evaluate", model, str(tmp_path / "new.csv"), "--target", "y", "--json", *role])
    found = json.loads(capsys.readouterr().out)
    if last == "NA":
        assert (found["baselines"][0]["fp"], found["baselines"][0]["tp"]) == (10, 10)
    else:
        assert last in [subgroup["name"] for subgroup in found["subgroups"]["grade"]]
