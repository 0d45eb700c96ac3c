"""The findings of ``rocfront evaluate`` and ``rocfront predict``, where the truth is known."""

import json
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest
from shortcuts import without_standard_baselines

import rocfront
from rocfront.cli.main import main

PRICES = np.array([4.99, 9.99, 14.99, 19.99, 24.99])


def orders(seed, rows=2000):
    """Return rows whose label depends on `risk`, `price` and `channel`."""
    return _orders(seed, rows).copy()


@cache
def _orders(seed, rows):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "risk": rng.normal(size=rows).round(3),
            "price": rng.choice(PRICES, rows),
            "channel": rng.choice(["web", "phone", "mall"], rows, p=[0.2, 0.4, 0.4]),
            "shop": [f"S{number}" for number in rng.zipf(1.4, rows) % 3000],
            "age": rng.normal(40, 10, rows).round(1),
        }
    )
    table["age"] = table["age"].mask(rng.random(rows) < 0.3)
    is_fraud = (table["risk"] > 1.3) | ((table["price"] > 17) & (table["channel"] == "web"))
    return table.assign(fraud=(is_fraud ^ (rng.random(rows) < 0.04)) * 1)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Return the paths of a rule from the command line, and of an ensemble from Python."""
    folder = tmp_path_factory.mktemp("monitoring")
    table, rule, ensemble = (folder / name for name in ("t.csv", "rule.json", "ensemble.json"))
    orders(0).to_csv(table, index=False)
    flags = "--target fraud --model rule --max-conditions 3 --folds 2"
    with without_standard_baselines():
        assert main(["fit", str(table), *flags.split(), "-o", str(rule)]) == 0
    model = rocfront.ROCEnsembleClassifier(max_chains=30, random_state=0)
    rocfront.save(model.fit(orders(0).drop(columns="fraud"), orders(0)["fraud"]), ensemble)
    return {"rule": rule, "ensemble": ensemble}


@pytest.fixture
def run(models, tmp_path, capsys):
    """Run a command on a table, and return its exit code, its JSON and its messages."""

    def call(command, table, *flags, model="rule"):
        path = tmp_path / "new.csv"
        table.to_csv(path, index=False)
        capsys.readouterr()
        code = main([command, *map(str, [models.get(model, model), path, "--json", *flags])])
        out, err = capsys.readouterr()
        return code, json.loads(out or "null"), err

    return call


def drifted(result):
    return [column["name"] for column in result["drift"] if column["used"] and column["drifted"]]


@pytest.mark.parametrize("model", ["rule", "ensemble"])
def test_unchanged_rows_raise_no_alarm(run, model):
    results = [
        run("evaluate", orders(seed, 4000), "--target", "fraud", model=model)[1]
        for seed in range(1, 9)
    ]
    verdicts = Counter(result["verdict"] for result in results)
    assert verdicts["holds"] >= 6 and set(verdicts) <= {"holds", "inconclusive"}


def test_absent_labels_never_hold(run):
    table = orders(1)
    shuffled = table["fraud"].sample(frac=1, random_state=0).to_numpy()
    renamed = table.drop(columns="fraud").assign(outcome=shuffled)
    code, _, message = run("evaluate", renamed)
    assert code == 1 and all(word in message for word in ("'fraud'", "'outcome'", "--no-labels"))
    assert run("evaluate", renamed, "--target", "outcome")[0] == 3
    for unlabelled in (table.drop(columns="fraud"), table.assign(fraud="")):
        code, result, _ = run("evaluate", unlabelled)
        assert code == 6 and "no labels in 'fraud'" in result["message"]
    code, result, _ = run("evaluate", renamed, "--no-labels")
    assert (code, result["verdict"]) == (0, "stable")
    assert run("evaluate", renamed, "--no-labels", "--max-fpr", 0.5)[0] == 6


def test_few_rows_never_hold(run):
    for seed in range(1, 6):
        code, result, _ = run("evaluate", orders(seed, rows=25))
        assert code == 6 and "too few" in result["message"]


def test_a_fall_of_the_tpr_does_not_hold_in_a_small_file(run):
    for seed in range(1, 9):
        table = orders(seed, rows=200)
        missed = table.index[table["fraud"] == 1][::3]
        table.loc[missed, ["risk", "price"]] = 0, PRICES[0]
        checks = run("evaluate", table)[1]["checks"]
        assert next(check for check in checks if check["rate"] == "tpr")["outcome"] != "holds"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"price": lambda t: t["price"] - 0.01}, []),
        ({"risk": lambda t: t["risk"].mask(t["risk"] < 0, t["risk"] - 3)}, []),
        ({"age": lambda t: t["age"] + 15}, []),
        ({"channel": lambda t: t["channel"].replace("mall", "phone")}, []),
        ({"price": lambda t: t["price"] * 100}, ["price"]),
        ({"risk": lambda t: t["risk"] * 100}, ["risk"]),
        ({"risk": lambda t: t["risk"].clip(upper=1.6) - 0.4 * (t["risk"] > 1.6)}, ["risk"]),
        ({"price": 0}, ["price"]),
        ({"risk": lambda t: t["risk"] + 0.6}, ["risk"]),
        ({"risk": lambda t: t["risk"].mask(t.index % 4 == 0)}, ["risk"]),
        ({"channel": lambda t: t["channel"].replace("phone", "web")}, ["channel"]),
        ({"channel": lambda t: t["channel"].replace("web", "online")}, ["channel"]),
    ],
)
@pytest.mark.parametrize("model", ["rule", "ensemble"])
def test_a_shift_is_drift_if_it_hides_values_or_changes_decisions(run, model, change, expected):
    result = run("evaluate", orders(1).assign(**change), "--no-labels", model=model)[1]
    assert drifted(result) == expected
    assert {column["name"] for column in result["drift"] if column["shifted"]} <= {*change}


@pytest.mark.parametrize(("factor", "offset"), [(100, 0), (0.01, 0), (1, 1), (1.8, 32)])
def test_the_share_of_changed_alerts_is_near_the_true_one(run, models, factor, offset):
    table, point = orders(1), rocfront.load(models["rule"])
    moved = table.assign(risk=factor * table["risk"] + offset)
    before, after = (point.predict(rows) == 1 for rows in (table, moved))
    expected = (before != after).sum() / min((before | after).sum(), (~before | ~after).sum())
    risk = run("evaluate", moved)[1]["drift"][0]
    assert (risk["name"], risk["changed"]) == ("risk", pytest.approx(expected, abs=0.1))


def test_a_cent_less_shifts_a_price_list_and_is_no_drift(run, tmp_path):
    table, path = orders(0)[["price", "risk", "fraud"]], tmp_path / "prices.json"
    # With two prices a cent apart, the histogram has an edge between them.
    table["price"] += 0.01 * (table.index % 5 > 0)
    model = rocfront.BooleanRuleClassifier(max_conditions=1)
    rocfront.save(model.fit(table[["price"]].round(2), table["price"] > 17), path)
    (price,) = run("evaluate", orders(1), "--no-labels", model=path)[1]["drift"]
    assert price["psi"] > 0.5 and price["used"] and not price["drifted"]


def test_recoded_categories_drift_although_all_are_rare(run, tmp_path):
    def shops(seed, prefix):
        number = np.random.default_rng(seed).integers(600, size=2000)
        return orders(seed).assign(shop=[f"{prefix}{k}" for k in number])

    table, path = shops(0, "S"), tmp_path / "shops.json"
    model = rocfront.ROCEnsembleClassifier(max_chains=10, random_state=0)
    rocfront.save(model.fit(table[["shop", "risk"]], table["fraud"]), path)
    for prefix in "ST":
        result = run("evaluate", shops(1, prefix), "--no-labels", model=path)[1]
        shop = next(column for column in result["drift"] if column["name"] == "shop")
        assert shop["drifted"] == (prefix == "T")


def test_psi_has_its_textbook_value(run):
    before, after = orders(0), orders(1, rows=4000)
    after.loc[:1500, "channel"] = "web"
    p, q = (table["channel"].value_counts(normalize=True) for table in (before, after))
    drift = {column["name"]: column for column in run("evaluate", after)[1]["drift"]}
    assert drift["channel"]["psi"] == pytest.approx(((q - p) * np.log(q / p)).sum(), rel=0.01)


@pytest.mark.parametrize(
    ("step", "layout", "days"), [("MS", "%b-%Y", 31), ("7D", "%Y-%m-%d", 7), ("QS", "%Y-%m-%d", 92)]
)
def test_a_stamp_stands_for_its_period(run, tmp_path, step, layout, days):
    stamps = pd.date_range("2018-01-01", periods=3, freq=step).strftime(layout)
    tables = [orders(k, 600)[["risk"]].assign(period=stamps[k]) for k in range(3)]
    tables = [table.assign(fraud=table["risk"] + table.index % 3 > 3) for table in tables]
    pd.concat(tables[:2]).to_csv(tmp_path / "t.csv", index=False)
    flags = f"--target fraud --model rule --max-conditions 1 --max-alerts-per-day {45 / days}"
    model = tmp_path / "stamps.json"
    arguments = [tmp_path / "t.csv", *flags.split(), "--time", "period", "-o", model]
    with without_standard_baselines():
        assert main(["fit", *map(str, arguments)]) == 0
    code, result, _ = run("evaluate", tables[2], model=model)
    assert code != 3 and result["data"]["days"] == days
    assert 15 < result["alerts"]["count"] < 60 and 15 < 600 * result["promise"]["alert_rate"] < 60


def test_a_rule_has_no_auc(run):
    result = run("evaluate", orders(1), "--by", "channel")[1]
    assert {part["auc"] for part in [result["observed"], *result["subgroups"]["channel"]]} == {None}
    result = run("evaluate", orders(1), "--target", "fraud", model="ensemble")[1]
    assert result["observed"]["auc"] > 0.8


def test_predict_refuses_an_outage_of_a_used_column(run, tmp_path):
    down, output = orders(1).assign(risk=np.nan), tmp_path / "out.csv"
    code, _, message = run("predict", down, "-o", output)
    assert code == 1 and "'risk' is blank in 2,000 of 2,000" in message and not output.exists()
    code, result, message = run("predict", down, "--allow-blank", "risk", "-o", output)
    assert (code, result["blank_columns"]) == (0, {"risk": 2000}) and "'risk'" in message
    assert run("predict", orders(1).assign(channel="N/A"))[0] == 1
    assert run("predict", orders(1).assign(age=np.nan), model="ensemble")[0] == 1


def test_predict_names_a_partial_outage_and_not_the_usual_blanks(run):
    table = orders(1)
    code, result, message = run("predict", table.assign(risk=table["risk"][500:]))
    assert (code, result["blank_columns"]) == (0, {"risk": 500}) and "'risk'" in message
    assert run("predict", table.assign(age=np.nan))[1]["blank_columns"] == {}
    for rows in (table, table[:10], table[table["age"].isna()][:2]):
        assert run("predict", rows, model="ensemble")[1]["blank_columns"] == {}


@pytest.mark.parametrize("model", ["rule", "ensemble"])
def test_python_names_a_blank_column(models, model):
    table = orders(1).drop(columns="fraud").assign(risk=np.nan, shop="S1")
    with pytest.warns(UserWarning, match="'risk' is blank"):
        rocfront.load(models[model]).predict(table)
