"""Columns with a role: times, weights, amounts, subgroups and baselines."""

import json

import numpy as np
import pandas as pd
import pytest

import rocfront
from rocfront.cli.main import main
from rocfront.errors import RocfrontError
from rocfront.io.reader import read_dataset
from rocfront.io.roles import Roles

TEXT = """\
day;w;amount;shop;a > b;held;y
2024-01-03;1,5;10,5;web;3;yes;1
2024-01-01;2;-4;bed and bath;2;no;0
2024-01-02;0;300;till;;;1
2024-01-02;1;;web;1;no;0
"""


@pytest.fixture
def read(tmp_path):
    def run(text=TEXT, drop=(), **roles):
        (tmp_path / "t.csv").write_text(text)
        return read_dataset(tmp_path / "t.csv", "y", roles=Roles(**roles), drop=drop)

    return run


def test_time_and_weight_are_no_features_and_the_others_stay(read):
    data = read(time="DAY", weight="w", amount="amount", by=("shop",), baselines=("held",))
    assert list(data.X) == ["amount", "shop", "a > b", "held"]
    assert data.roles.names == Roles("day", "w", "amount", ("shop",), ("held",))
    assert data.roles.dated and data.roles.times.tolist() == [19725, 19723, 19724, 19724]
    assert data.roles.weights.tolist() == [1.5, 2, 0, 1]
    assert data.roles.amounts.tolist() == [10.5, 0, 300, 0]


def test_a_dropped_column_keeps_its_role(read):
    data = read(drop=["amount", "held"], amount="amount", by=("held",))
    assert "amount" not in data.X and data.roles.amounts[0] == 10.5
    assert list(data.roles.subgroups["held"]) == ["yes", "no", "(missing)", "no"]


def test_many_numbers_make_quartiles(read):
    data = read("age,y\n" + "".join(f"{n},{n % 2}\n" for n in range(1, 17)), by=("age",))
    sizes = data.roles.subgroups["age"].value_counts().to_dict()
    assert sizes == {"up to 4": 4, "over 4 to 8": 4, "over 8 to 12": 4, "over 12": 4}


@pytest.mark.parametrize(
    ("text", "scores", "is_flag"),
    [
        ("a > b", [3, 2, np.nan, 1], False),
        ("held", [1, 0, np.nan, 0], True),
        ("amount > 10.5", [0, 0, 1, np.nan], True),
        ("amount != 300", [1, 1, 0, np.nan], True),
        ("amount>=10 AND shop=web or shop = 'bed and bath'", [1, 1, 0, np.nan], True),
        ('"a > b" <= 2', [0, 1, np.nan, 1], True),
        ("day < 2024-01-02", [0, 1, 0, 0], True),
    ],
)
def test_a_baseline_is_a_column_or_a_condition(text, scores, is_flag, read):
    (baseline,) = read(baselines=(text,)).roles.baselines
    np.testing.assert_array_equal(baseline.scores, scores)
    assert baseline.is_flag == is_flag


@pytest.mark.parametrize(
    ("old", "new", "roles", "message"),
    [
        (";2;-4", ";;-4", {"weight": "w"}, "no value in line 3"),
        (";2;-4", ";-2;-4", {"weight": "w"}, "'-2' in line 3, which is negative"),
        (";2;-4", ";two;-4", {"weight": "w"}, "'two' in line 3"),
        (";300;", ";;", {"amount": "amount"}, "no value in line 4"),
        ("2024-01-01", "", {"time": "day"}, "no value in line 3"),
        ("2024-01-01", "soon", {"time": "day"}, "'soon' in line 3"),
        ("", "", {"time": "y"}, "is the target"),
        ("", "", {"baselines": ("y = 1",)}, "is the target"),
        ("", "", {"baselines": ("amuont > 1",)}, "Did you mean 'amount'"),
        ("", "", {"baselines": ("amount > much",)}, "no number"),
        ("", "", {"baselines": ("shop",)}, "Give a condition"),
        ("", "", {"baselines": ("shop = wbe",)}, "has no 'wbe'"),
        ("", "", {"baselines": ("shop > web",)}, "holds categories"),
    ],
)
def test_bad_cells_and_names_are_explained(old, new, roles, message, read):
    with pytest.raises(RocfrontError, match=message):
        read(TEXT.replace(old, new), **roles)


def test_a_threshold_on_percentages_needs_its_sign(read):
    text = "rate,y\n5%,0\n13.99%,0\n20%,1\n,1\n"
    for condition in ("rate > 15%", "rate > 0.15"):
        (baseline,) = read(text, baselines=(condition,)).roles.baselines
        np.testing.assert_array_equal(baseline.scores, [0, 0, 1, np.nan])
    with pytest.raises(RocfrontError, match="Write 15%"):
        read(text, baselines=("rate > 15",))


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
