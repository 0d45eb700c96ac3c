"""Tables that fool random folds of rows: repeated people, copies, counts, dates and baselines."""

import json
import warnings
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from shortcuts import without_cut_offs, without_drawing, without_standard_baselines
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import rocfront
from rocfront.cli.main import main

RULE = ["--model", "rule", "--max-conditions", "2"]
PERIODS = [0.05, 0.6, 0.05, 0.05, 0.6, 0.05, 0.6, 0.05]


@pytest.fixture
def fit(tmp_path, capsys, monkeypatch):
    """Run `rocfront fit`, and return its JSON, or else its error message."""
    monkeypatch.chdir(tmp_path)

    @without_cut_offs()
    def run(table, *flags, baselines=False):
        table.to_csv("table.csv", index=False)
        arguments = ["table.csv", "--target", "y", "--folds", "3", "--json", "-o", "model.json"]
        with without_drawing(), nullcontext() if baselines else without_standard_baselines():
            code = main(["fit", *arguments, *flags])
        out, error = capsys.readouterr()
        return error if code else json.loads(out)

    return run


def people(seed, count=80, rows=4, noise=0.05):
    """Return rows whose label is their person's and is otherwise random, and each one's person."""
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(count), rows)
    X = rng.normal(size=(count, 5))[person] + rng.normal(0, noise, (len(person), 5))
    return pd.DataFrame(X).add_prefix("x").assign(y=(rng.random(count) < 0.4)[person]), person


def dated(seed, risks):
    """Return rows whose risk is that of their period of 30 days."""
    rng = np.random.default_rng(seed)
    day = rng.integers(30 * len(risks), size=900)
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    y = rng.random(900) < np.array(risks)[day // 30]
    return pd.DataFrame({"when": when, "x": rng.normal(size=900), "y": y})


@pytest.mark.parametrize(("name", "prefix"), [("patientID", ""), ("who", "k"), ("seq", "")])
def test_an_identifier_that_repeats_gives_the_figures_of_the_group(fit, name, prefix):
    table, person = people(0)
    table[name] = [f"{prefix}{number}" for number in person]
    quick = "--model", "rule", "--max-conditions", "1"
    inferred, named = fit(table, *quick), fit(table, *quick, "--group", name)
    assert inferred["roles"]["group"] == name
    assert inferred["cross_validation"] == named["cross_validation"]


def test_independent_rows_have_no_groups(fit):
    table, person = people(0)
    found = fit(table.assign(patientID=person), "--model", "combiner", "--independent")
    assert found["cross_validation"]["scheme"] == "stratified"


def test_a_shop_is_a_feature_and_a_code_that_decides_the_label_needs_a_flag(fit):
    rng = np.random.default_rng(0)
    shop = rng.integers(60, size=600)
    table = pd.DataFrame({"shop_id": [f"s{n}" for n in shop], "x": rng.normal(size=600)})
    summary = fit(table.assign(y=rng.random(600) < np.where(shop % 3, 0.1, 0.5)), *RULE)
    assert [column["name"] for column in summary["data"]["columns"]] == ["shop_id", "x"]
    table = table.rename(columns={"shop_id": "code"}).assign(y=shop % 3 == 0)
    assert "--group" in (message := fit(table, *RULE)) and "--keep" in message
    assert fit(table, *RULE, "--keep", "code")["roles"]["group"] is None


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_copies_share_a_fold(fit, jitter):
    table, _ = people(0, count=200, rows=1)
    table = pd.concat([table, *[table[table.y]] * 3])
    table.iloc[:, :5] += np.random.default_rng(0).normal(0, jitter, (len(table), 5))
    held_out = fit(table, "--max-fpr", "0.1")["cross_validation"]
    assert held_out["auc"] < 0.62
    assert held_out["tpr_interval"][0] < held_out["fpr"] + 0.02


def disguised(kind):
    """Return noise whose rows are not independent, although no column names a group."""
    rng = np.random.default_rng(0)
    if kind == "attributes":
        table, person = people(0, count=120, noise=3)
        return table[["x0", "y"]].assign(height=rng.normal(170, 9, 120).round(2)[person])
    if kind == "near-copies":
        return people(0, count=120, noise=0.1)[0]
    table = pd.DataFrame(rng.integers(5, size=(400, 5))).add_prefix("x")
    table["y"] = rng.random(400) < 0.2
    if kind == "oversampled":
        return pd.concat([table, table[table.y].sample(300, replace=True, random_state=0)])
    table = pd.concat([table, *[table[table.y]] * 3])
    return table.assign(record=rng.permutation(len(table)))


@pytest.mark.parametrize("kind", ["attributes", "near-copies", "oversampled", "numbered"])
def test_disguised_copies_do_not_flatter_a_model_of_noise(kind):
    table = disguised(kind)
    X, forest = table.drop(columns="y"), ExtraTreesClassifier(20, max_features=None, random_state=0)
    model = rocfront.ThresholdClassifier(
        forest, cv=StratifiedKFold(4, shuffle=True, random_state=0)
    )
    flattered = model.fit(X, table.y, groups=range(len(X))).operating_point(max_fpr=0.2).tpr
    assert model.fit(X, table.y).operating_point(max_fpr=0.2).tpr < 0.4 < flattered


@pytest.mark.parametrize(
    "model",
    [
        rocfront.ROCEnsembleClassifier(random_state=0),
        rocfront.ThresholdClassifier(ExtraTreesClassifier(20, random_state=0)),
    ],
)
def test_an_estimator_states_the_rates_on_new_people(model):
    table, person = people(0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Taking 'patient_id'")
        model.fit(table.drop(columns="y").assign(patient_id=person), table.y)
    # The label is noise, so the true TPR equals the FPR.
    assert model.operating_point(max_fpr=0.2).tpr < 0.45


def test_a_table_of_counts_validates_as_its_rows(fit):
    counts = pd.DataFrame({"grade": np.repeat([1, 2, 3, 4], 2), "y": [0, 1] * 4})
    counts["n"] = [400, 10, 200, 20, 50, 40, 20, 70]
    rows = counts.loc[counts.index.repeat(counts.n), ["grade", "y"]]
    flags = [*RULE, "--max-fpr", "0.05"]
    held_out = fit(counts, *flags, "--weight", "n")["cross_validation"]
    assert held_out == fit(rows, *flags)["cross_validation"]
    assert held_out["tpr_interval"] == pytest.approx(binomtest(70, 140).proportion_ci())
    assert "--weight" in fit(counts, *flags)
    model = rocfront.ThresholdClassifier(DecisionTreeClassifier(), random_state=0)
    model.fit(counts[["grade"]], counts.y, sample_weight=counts.n)
    assert model.operating_point(max_fpr=0.05).tpr == pytest.approx(70 / 140, abs=0.06)
    pd.testing.assert_frame_equal(
        rocfront.compare(counts.y, counts.grade, sample_weight=counts.n),
        rocfront.compare(rows.y, rows.grade),
    )


def test_a_later_table_of_counts_checks_and_calibrates_as_its_rows(fit, capsys):
    counts = pd.DataFrame({"grade": np.repeat([1, 2, 3, 4], 2), "y": [0, 1] * 4})
    counts["n"] = [400, 10, 200, 20, 50, 40, 20, 70]
    fit(counts, *RULE, "--max-fpr", "0.05", "--weight", "n")
    later = counts.assign(n=[410, 11, 190, 22, 52, 37, 19, 73])
    later.to_csv("later.csv", index=False)
    assert main(["evaluate", "model.json", "later.csv"]) == 0
    assert main(["evaluate", "model.json", "later.csv", "-o", "new.json"]) == 0
    assert "On 814 rows" in capsys.readouterr().out
    model = rocfront.load("model.json").model
    table = later[["grade"]], later.y, later.n
    point = model.operating_point(max_fpr=0.05, calibration=table)
    for one in (point, point.evaluate(*table)):
        assert one.tpr_interval == pytest.approx(binomtest(73, 143).proportion_ci())


def test_a_table_that_is_too_small_for_a_limit_names_the_flag(fit):
    table, _ = people(0, rows=1)
    assert "loosen --max-fpr to" in fit(table, *RULE, "--max-fpr", "0.001")
    assert "more rows" not in fit(table, *RULE, "--max-fpr", "0")


def test_a_risk_that_changes_by_period_is_validated_forward_without_the_date(fit):
    table = dated(0, PERIODS)
    summary = fit(table, *RULE)
    assert (summary["roles"]["time"], summary["cross_validation"]["scheme"]) == ("when", "forward")
    assert "when" not in summary["rule"]["text"]
    assert fit(table, *RULE, "--keep", "when")["cross_validation"]["scheme"] == "stratified"


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("when", lambda dates: dates),
        ("when", lambda dates: dates.dt.strftime("%Y-%m")),
        ("when", lambda dates: dates.dt.strftime("%Y%m%d").astype(int)),
        ("day", lambda dates: 2 * dates.dt.dayofyear),
    ],
    ids=["date", "text", "digits", "count"],
)
def test_an_estimator_leaves_out_a_date_whose_effect_changes_by_period(name, spell):
    table = dated(0, PERIODS)
    X = pd.DataFrame({name: spell(table.when), "x": table.x})
    with pytest.warns(UserWarning, match=f"Leaving out '{name}'"):
        model = rocfront.BooleanRuleClassifier(max_conditions=2).fit(X, table.y)
    assert name not in model.operating_point(max_fpr=0.2).to_text()


def test_any_classifier_is_validated_on_other_periods():
    table = dated(0, PERIODS)
    X = pd.DataFrame({"date": table.when.dt.dayofyear, "x": table.x})
    model = rocfront.ThresholdClassifier(ExtraTreesClassifier(20, random_state=0), random_state=0)
    within = model.fit(X, table.y, groups=range(len(X))).operating_point(max_fpr=0.2).tpr
    assert model.fit(X, table.y).operating_point(max_fpr=0.2).tpr < 0.35 < within


def test_a_trend_in_a_date_that_some_rows_lack_needs_a_flag(fit):
    table = dated(0, [0.1] * 4 + [0.6] * 4)
    assert "--time" in fit(table.assign(when=table.when.where(table.index > 9)), *RULE)


def test_no_model_leans_on_a_date_by_chance(fit):
    # Too few rows show the effect, yet a cut-off on the date would flag every later row.
    table = dated(0, [0.0]).head(60).sort_values("when").assign(y=np.arange(60) >= 54)
    summary = fit(table, *RULE)
    assert [column["name"] for column in summary["data"]["dropped"]] == ["when"]
    assert "when" not in summary["rule"]["text"]


@pytest.mark.parametrize(("name", "risks"), [("when", [0.3] * 8), ("born", [0.1] * 4 + [0.6] * 4)])
def test_a_date_that_does_not_matter_or_dates_a_birth_changes_nothing(fit, name, risks):
    table = dated(0, risks).rename(columns={"when": name})
    summary = fit(table.assign(x=table.x + 3 * table.y), "--model", "rule", "--max-conditions", "1")
    assert summary["cross_validation"]["scheme"] == "stratified"
    assert not summary["data"]["dropped"]


def test_a_broken_limit_fails_and_names_the_column(fit):
    rng, day = np.random.default_rng(0), np.arange(1200) // 10
    y = rng.random(1200) < 0.2
    sensor = rng.normal(size=1200) + 3 * y + 20 * (day / 120) ** 2
    table = pd.DataFrame({"day": day, "x": rng.normal(size=1200), "sensor": sensor, "y": y})
    message = fit(table, "--time", "day", "--max-fpr", "0.05")
    assert "'sensor'" in message and "--drop" in message
    assert not Path("model.json").exists()


def test_the_logistic_baseline_takes_logarithms_of_skewed_markers_and_a_rule_has_no_auc(fit):
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.3
    logarithms = 2 * (rng.normal(size=(600, 4)) + 0.8 * y[:, None])
    expert = cross_val_score(LogisticRegression(), logarithms, y, scoring="roc_auc").mean()
    summary = fit(
        pd.DataFrame(np.exp(logarithms)).add_prefix("m").assign(y=y), *RULE, baselines=True
    )
    assert summary["baselines"][-1]["auc"] == pytest.approx(expert, abs=0.015)
    held_out = summary["cross_validation"]
    assert {held_out["auc"], *(fold["auc"] for fold in held_out["folds"])} == {None}


def test_a_marker_is_compared_where_it_was_measured(fit):
    rng = np.random.default_rng(0)
    y, measured = rng.random(400) < 0.3, rng.random(400) < 0.5
    marker = np.where(measured, rng.normal(size=400) + 2 * y, np.nan)
    table = pd.DataFrame({"weak": rng.normal(size=400) + y, "marker": marker, "y": y})
    auc = roc_auc_score(y[measured], marker[measured])
    flags = ["--baseline", "marker", "--drop", "marker", "--report", "card.html"]
    baseline = fit(table, *flags)["baselines"][0]
    assert baseline["auc"] == pytest.approx(auc, abs=0.02) and baseline["auc_difference"] < 0
    assert (baseline["rows"], baseline["missing"]) == (measured.sum(), (~measured).sum())
    with pytest.warns(UserWarning, match="missing score"):
        compared = rocfront.compare(y, table[["weak", "marker"]]).loc["marker"]
    assert (compared.auc, compared.missing) == (pytest.approx(auc), (~measured).sum())


@pytest.mark.parametrize("function", [rocfront.compare, rocfront.ROCDisplay.from_predictions])
def test_series_in_another_order_are_refused(function):
    table, _ = people(0)
    with pytest.raises(rocfront.RocfrontError, match="another order"):
        function(table.y, table.x0.sort_values())
