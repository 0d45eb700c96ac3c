"""``rocfront evaluate``, on months of made-up payments."""

import json

import numpy as np
import pandas as pd
import pytest
from running import ROOT
from shortcuts import without_standard_baselines

import rocfront
from rocfront.cli.main import main


def payments(month, rows=1500):
    rng = np.random.default_rng(month)
    risk = rng.normal(size=rows).round(3)
    days = pd.Timestamp(2024, month, 1) + pd.to_timedelta(np.arange(rows) * 30 // rows, "D")
    return pd.DataFrame(
        {
            "day": days.strftime("%Y-%m-%d"),
            "risk": risk,
            "amount": rng.integers(10, 100, rows),
            "shop": rng.choice(["web", "mall"], rows),
            "fraud": np.where(risk + 0.5 * rng.normal(size=rows) > 1.2, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate")
    payments(6).to_csv(folder / "june.csv", index=False)
    flags = "--model rule --max-conditions 1 --folds 3 --time day --amount amount"
    flags += " --max-alerts-per-day 5 --target fraud"
    with without_standard_baselines():
        code = main(["fit", str(folder / "june.csv"), *flags.split(), "-o", str(folder / "m.json")])
    assert code == 0
    return folder / "m.json"


@pytest.fixture
def check(model, tmp_path, capsys):
    def run(table, *flags, model=model, as_json=True):
        table.to_csv(tmp_path / "new.csv", index=False)
        capsys.readouterr()
        arguments = [model, tmp_path / "new.csv", *flags, *["--json"] * as_json]
        code = main(["evaluate", *map(str, arguments)])
        out, err = capsys.readouterr()
        return (code, json.loads(out)) if out and as_json else (code, out + err)

    return run


def broken(result):
    return {(c["rate"], c["against"]) for c in result["checks"] if c["broken"]}


def test_an_unchanged_month_holds_and_is_counted_by_the_saved_roles(model, check):
    july, flags = payments(7), ("--by", "shop", "--baseline", "amount > 90", "--baseline", "risk")
    code, result = check(july, *flags)
    assert (code, result["verdict"]) == (0, "holds")
    alerts, frauds = rocfront.load(model).predict(july) == "yes", july["fraud"] == "yes"
    observed = result["observed"]
    assert (observed["tp"], observed["fp"]) == ((alerts & frauds).sum(), (alerts & ~frauds).sum())
    assert observed["amount_caught"] == july["amount"][alerts & frauds].sum()
    assert observed["alerts_per_day"] == pytest.approx(alerts.sum() / 30)
    assert sum(period["tp"] for period in result["periods"]) == observed["tp"]
    by_shop = {part["name"]: part["tp"] for part in result["subgroups"]["shop"]}
    assert by_shop == (alerts & frauds).groupby(july["shop"]).sum().to_dict()
    assert result["baselines"][0]["tp"] == (frauds & (july["amount"] > 90)).sum()
    assert [c["rate"] for c in result["checks"]] == ["fpr", "tpr", "alerts_per_day"]
    assert (result["drift"][0]["name"], result["drift"][0]["used"]) == ("risk", True)
    text = check(july, *flags, as_json=False)[1]
    assert all(title in text for title in ("Checks", "By period", "By 'shop'", "Drift in 0 of 3"))


def test_each_finding_has_its_exit_code(check):
    july = payments(7)
    code, result = check(july.assign(risk=july["risk"] - 1))
    assert (code, broken(result)) == (3, {("tpr", "promise")})
    code, result = check(payments(7, rows=4500))
    assert (code, broken(result)) == (3, {("alerts_per_day", "goal")})
    code, result = check(july, "--min-tpr", "0.99")
    assert (code, broken(result)) == (3, {("tpr", "goal")})
    code, result = check(july.assign(risk=july["risk"].mask(july["risk"] < -1)))
    assert code == 4 and result["drift"][0]["missing"] == (july["risk"] < -1).mean()
    code, result = check(july.assign(shop=july["shop"].replace("web", "app")))
    shop = result["drift"][1]
    assert code == 0 and shop["drifted"] and shop["unseen"] == (july["shop"] == "web").mean()
    assert check(payments(6).sample(frac=0.5, random_state=0))[0] == 5
    assert check(payments(6).drop(columns="fraud"))[0] == 5


def test_a_file_without_labels_gets_its_alerts_and_drift(check):
    july = payments(7)
    for table in (july.drop(columns="fraud"), july.assign(fraud="")):
        code, result = check(table, "--no-labels")
        assert code == 0 and result["observed"] is None and len(result["drift"]) == 3
        assert {period["fpr"] for period in result["periods"]} == {None}
    shrunk = table.assign(risk=july["risk"] / 100)
    code, text = check(shrunk, "--no-labels", "--by", "shop", as_json=False)
    assert code == 3 and "The alert rate is 0.000," in text and "FPR" not in text
    code, text = check(july.drop(columns="fraud"), "--target", "fraud")
    assert code == 1 and "no column 'fraud'" in text


def test_labels_may_be_respelt_partial_or_of_one_class(check, tmp_path):
    july = payments(7)
    expected = check(july)[1]["observed"]
    assert check(july.assign(fraud=july["fraud"] == "yes"))[1]["observed"] == expected
    renamed = july.assign(fraud=july["fraud"].map({"yes": "bad", "no": "fine"}))
    assert check(renamed, "--positive", "bad")[1]["observed"] == expected
    code, text = check(renamed)
    assert code == 1 and "line 2" in text and "--positive" in text
    code, result = check(july.assign(fraud=july["fraud"].mask(july.index % 2 == 0)))
    assert (code, result["data"]["labelled_rows"]) == (0, 750)
    assert check(july[july["fraud"] == "no"])[1]["observed"]["tpr"] is None
    reviewed = july.assign(fraud=july["fraud"].where(july["risk"] > 1))
    code, result = check(reviewed)
    assert code == 6 and [c["rate"] for c in result["checks"]] == ["alert_rate", "alerts_per_day"]
    assert check(reviewed, "-o", tmp_path / "new.json")[0] == 1


def test_a_new_point_has_its_own_goal_promise_and_reference(model, check, tmp_path):
    july, august = (payments(m).assign(risk=lambda t: t["risk"] + 1) for m in (7, 8))
    assert check(august)[0] == 3
    before, new = model.read_bytes(), tmp_path / "new.json"
    code, text = check(july, "--max-alerts-per-day", "8", "-o", new, as_json=False)
    assert code == 0 and "New operating point" in text
    assert 0 < (rocfront.load(new).predict(july) == "yes").sum() <= 8 * 30
    code, result = check(august, model=new)
    assert (code, result["goal"]["max_alerts_per_day"]) == (0, 8)
    assert not result["promise"]["optimistic"] and result["data"]["amount"] == "amount"
    assert check(july, model=new)[0] == 5
    assert check(july, "-o", model)[0] == 1 and model.read_bytes() == before
    code, text = check(payments(6), "-o", tmp_path / "refused.json")
    assert code == 1 and "training rows" in text and not (tmp_path / "refused.json").exists()


def test_a_new_point_that_never_fires_is_not_saved(check, tmp_path):
    noise = payments(7).assign(fraud=payments(8)["fraud"])
    code, text = check(noise, "--cost-fp", 1000, "-o", tmp_path / "new.json")
    assert code == 1 and "flags nothing" in text and not (tmp_path / "new.json").exists()


def test_models_from_python(model, check, tmp_path):
    june, july, path = payments(6), payments(7), tmp_path / "python.json"
    X, y = rocfront.read_table(model.parent / "june.csv", "fraud", "no", drop=["day"])
    rocfront.save(rocfront.BooleanRuleClassifier(max_conditions=1).fit(X, y), path)
    code, result = check(july, model=path)
    assert (code, result["observed"]["positives"]) == (0, (july["fraud"] == "no").sum())
    rocfront.save(
        rocfront.BooleanCombiner().fit(june[["risk"]].values, june["fraud"] == "yes"), path
    )
    code, result = check(july[["fraud", "risk"]], "--target", "fraud", model=path)
    assert (code, result["observed"]["positives"]) == (0, (july["fraud"] == "yes").sum())


def test_a_model_of_format_1(capsys):
    loans = ROOT / "tests/fixtures/loans"
    files = [str(loans / name) for name in ("format-1-command-line.json", "training.csv")]
    assert main(["evaluate", *files, "--json"]) == 5
    result, point = json.loads(capsys.readouterr().out), rocfront.load(files[0])
    assert (result["observed"]["fp"], result["observed"]["tp"]) == (point.fp, point.tp)
    assert result["drift"] == []
    assert main(["evaluate", files[0], str(loans / "new.csv"), "--no-labels", "--json"]) != 0
    assert "drift" in json.loads(capsys.readouterr().out)["unchecked"][0]


def test_a_placeholder_date_does_not_hide_a_broken_daily_budget(check):
    july = payments(7, rows=4500)
    july.loc[0, "day"] = "1970-01-01"
    _, result = check(july)
    assert ("alerts_per_day", "goal") in broken(result)
    assert any("between 1970-01-01 and 2024-07-01" in text for text in result["warnings"])


def test_only_the_amounts_of_positives_are_read_as_in_fit(check):
    july = payments(7).astype({"amount": float})
    refunds = july.index[july["fraud"] == "no"][:4]
    july.loc[refunds, "amount"] = [-5, np.nan, -1, np.nan]
    total = july["amount"][july["fraud"] == "yes"].sum()
    assert check(july)[1]["observed"]["amount_total"] == total
    negatives = july[july["fraud"] == "no"]
    assert "no positives, so the TPR is not checked" in check(negatives)[1]["unchecked"][0]
    assert "Catches" not in check(negatives, as_json=False)[1]


def test_a_broken_promise_names_the_drifted_column(check):
    code, result = check(payments(7).eval("risk = risk + 2"))
    assert code == 3 and result["message"].endswith("drifted: 'risk'.")


def test_a_limit_outside_the_interval_is_not_said_to_hold(check):
    july = payments(7, rows=6000)
    fpr_low = check(july)[1]["observed"]["fpr_interval"][0]
    code, result = check(july, "--max-fpr", 0.85 * fpr_low)
    assert code in (3, 6) and result["checks"][-1]["outcome"] != "holds"


def test_a_morning_is_a_part_of_a_day(check, tmp_path):
    def timed(month, rows, span):
        times = pd.date_range(f"2024-{month}-1", periods=rows, freq=pd.Timedelta(span) / rows)
        return payments(month, rows).assign(day=times.strftime("%Y-%m-%d %H:%M"))

    june, model, new = (tmp_path / name for name in ("june.csv", "m.json", "new.json"))
    timed(6, 960, "4D").to_csv(june, index=False)
    flags = "--model rule --max-conditions 1 --folds 2 --time day --max-alerts-per-day 30"
    flags += " --target fraud"
    with without_standard_baselines():
        assert main(["fit", str(june), *flags.split(), "-o", str(model)]) == 0
    _, result = check(timed(7, 240, "6h"), "-o", new, model=model)
    assert result["data"]["days"] == pytest.approx(0.25)
    assert result["periods"][0]["name"] == "2024-07-01 00:00 to 05:58"
    assert ("alerts_per_day", "goal") in broken(result)
    assert result["new_point"]["alerts_per_day"] <= 30
    assert check(timed(8, 120, "12h"), model=new)[1]["data"]["days"] == pytest.approx(0.5)
