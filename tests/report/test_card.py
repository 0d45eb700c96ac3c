"""The model card, as ``--report`` writes it."""

import base64
import csv
import io
import json
import re
from contextlib import redirect_stdout
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from shortcuts import without_drawing, without_standard_baselines

import rocfront
from rocfront.cli.main import main
from rocfront.report.card import page as card_page
from rocfront.report.card.formats import measure, percent
from rocfront.roc.diagnostics import Measure

SCORE, POSITIVE, REGION = "_$\\x{$<b>&", "<script>x", "=cmd|'/c'!A1"


class Page(HTMLParser):
    """A card's text, tags and embedded files."""

    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.images, self.files, self.links = "", set(), [], {}, []
        self.ids = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.tags.add(tag)
        self.ids += [found["id"]] if "id" in found else []
        if address := found.get("href") or found.get("src"):
            self.links.append(address)
            content = base64.b64decode(address.partition(",")[2])
            if tag == "img":
                self.images.append((found["alt"], ElementTree.fromstring(content)))
            elif "download" in found:
                self.files[found["download"]] = content

    def handle_data(self, data):
        self.text += data

    def table(self, name):
        return list(csv.DictReader(io.StringIO(self.files[f"{name}.csv"].decode())))

    def everything(self):
        tables = (content.decode() for name, content in self.files.items() if ".csv" in name)
        drawn = (alt + "".join(svg.itertext()) for alt, svg in self.images)
        return "\n".join([self.text, *tables, *drawn])


def write_table(path, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    y = rng.random(400) < 0.3
    frame = pd.DataFrame(
        {
            SCORE: (2 * y + rng.normal(shift, 1, 400)).round(3),
            "other": (y + rng.normal(size=400)).round(3),
            "region": ["hermit"] * 3 + [REGION, "north"] * 198 + ["north"],
            "customer_id": [f"client{k % 10}" for k in range(400)],
            "outcome": np.where(y, POSITIVE, "fine"),
        }
    )
    path.write_text(frame.to_csv(index=False) + "\nSource: Jane Doe\n")
    return frame


def run(*arguments):
    with redirect_stdout(io.StringIO()) as output:
        code = main([*map(str, arguments), "--json"])
    return code, json.loads(output.getvalue() or "null")


def fit_arguments(folder):
    return [
        *("fit", folder / "a<i>.csv", "--target", "outcome", "--positive", POSITIVE),
        *("--model", "rule", "--max-conditions", 1, "--folds", 2, "--max-fpr", 0.1),
        *("--drop", "customer_id", "--drop", "region"),
    ]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    write_table(folder / "a<i>.csv", 0)
    code, summary = run(
        *fit_arguments(folder),
        *("--baseline", SCORE, "--by", "region", "--by", "customer_id"),
        *("-o", folder / "model.json", "--report", folder / "card.html"),
    )
    assert code == 0
    return folder, summary, Page(folder / "card.html")


def test_the_card_shows_the_results_that_the_command_prints(fitted):
    _, summary, page = fitted
    printed = [summary["cross_validation"], *summary["baselines"]]
    for row, entry in zip(page.table("operating-points"), printed, strict=True):
        shown = [float(row[key]) for key in ("TPR", "FPR low", "FPR high", "Precision", "FP")]
        expected = [entry["tpr"], *entry["fpr_interval"], entry["precision"], entry["fp"]]
        assert shown == pytest.approx(expected, abs=1e-6)
    tests = [float(row["p"]) for row in page.table("paired-tests")[1:]]
    assert tests == pytest.approx([entry["advantage_p_value"] for entry in printed[1:]], rel=0.01)
    assert f"finds {percent(printed[0]['tpr'])} of the positives" in page.text
    assert summary["rule"]["text"] in page.text
    assert "no probabilities to calibrate" in page.text


def test_a_rules_likelihood_ratios_net_benefit_and_a_markers_cut_off(fitted):
    folder, summary, page = fitted
    tpr, fpr, tp, fp = (summary["cross_validation"][key] for key in ("tpr", "fpr", "tp", "fp"))
    row = page.table("operating-points")[0]
    expected = [tpr / fpr, (1 - tpr) / (1 - fpr)]
    assert [float(row["LR+"]), float(row["LR−"])] == pytest.approx(expected, abs=1e-6)
    (row,) = (row for row in page.table("decision-curve") if row["threshold"] == "0.2")
    assert float(row["net benefit"]) == pytest.approx((tp - fp / 4) / 400, abs=1e-6)
    assert "beats flagging all and flagging none at thresholds from" in page.text
    # The best column is the user's baseline, so there is one cut-off.
    (shown,) = re.findall(r"alone would flag values above (\S+) \((\S+) to (\S+)\)", page.text)
    value, low, high = map(float, shown)
    frame = pd.read_csv(folder / "a<i>.csv", nrows=400)
    negatives = frame.loc[frame["outcome"] == "fine", SCORE].astype(float)
    assert low < value < high and 0.09 < (negatives > value).mean() <= 0.1
    (printed,) = summary["cut_offs"]
    assert (printed["column"], printed["flags"]) == (SCORE, "above")
    assert [printed["value"], *printed["value_interval"]] == pytest.approx(
        [value, low, high], abs=0.001
    )


def test_the_json_has_the_cards_ratios_net_benefit_and_tests_of_subgroups(fitted):
    _, summary, page = fitted
    methods = [summary["cross_validation"], *summary["baselines"]]
    for row, entry in zip(page.table("operating-points"), methods, strict=True):
        shown = [float(row[key]) for key in ("LR+", "LR+ low", "LR+ high", "LR−")]
        printed = [entry["lr_positive"], *entry["lr_positive_interval"], entry["lr_negative"]]
        assert shown == pytest.approx(printed, abs=1e-6)
    (curve,) = summary["decision_curves"]
    for row, point in zip(page.table("decision-curve"), curve["points"], strict=True):
        shown = [float(value) for value in list(row.values())[1:]]
        printed = [point["threshold"], point["net_benefit"], *point["net_benefit_interval"]]
        assert shown == pytest.approx([*printed, point["flag_all"]], abs=1e-6)
    tests = summary["differences"]["subgroups"]
    (test,) = (one for one in tests["region"] if one["rate"] == "tpr")
    first, second = page.table("subgroups-1")
    shown = [float(first["TPR"]), float(second["TPR"]), float(first["TPR p"])]
    assert shown == pytest.approx([test["value"], test["others"], test["p_value"]], rel=0.01)
    assert tests["customer_id"] == [] and summary["calibration"] is None


def test_the_card_is_one_file_with_figures_to_save(fitted):
    page = fitted[2]
    assert all(link.startswith("data:") or link[1:] in page.ids for link in page.links)
    assert len(set(page.ids)) == len(page.ids)
    assert page.images and all(alt for alt, _ in page.images)
    assert page.files["roc.pdf"].startswith(b"%PDF")
    assert page.files["roc.png"].startswith(b"\x89PNG")


def test_users_text_stays_text(fitted):
    page = fitted[2]
    assert not page.tags & {"script", "b", "i"}
    assert all(text in page.text for text in (SCORE, POSITIVE, REGION, "a<i>.csv"))
    assert SCORE in "".join(page.images[0][1].itertext())
    assert {row["region"] for row in page.table("subgroups-1")} == {f"'{REGION}", "north"}


def test_the_card_withholds_cells_small_subgroups_identifiers_and_folders(fitted):
    _, summary, page = fitted
    for secret in ("Jane Doe", "hermit", "client3"):
        assert secret in json.dumps(summary) and secret not in page.everything()
    assert "private-folder" not in page.everything()
    assert "Not shown: 1 subgroup of fewer than 20 rows" in page.text


def test_the_totals_do_not_give_away_a_withheld_subgroup(fitted):
    _, summary, page = fitted
    shown = sum(int(row["Positives"]) + int(row["Rows"]) for row in page.table("subgroups-1"))
    assert shown == summary["cross_validation"]["positives"] + summary["cross_validation"]["rows"]


def test_a_rule_has_no_columns_for_a_test_of_its_auc(fitted):
    page = fitted[2]
    assert page.table("paired-tests")[1]["AUC"] and "p of AUC" not in page.text


@without_drawing()
def test_a_long_rule_is_folded_away_whole(fitted, tmp_path, monkeypatch):
    rule = "\n".join(f"+0.1 if amount < {k}" for k in range(400))
    monkeypatch.setattr(rocfront.OperatingPoint, "to_text", lambda _: rule)
    write_table(tmp_path / "new.csv", 1)
    files = fitted[0] / "model.json", tmp_path / "new.csv"
    run("evaluate", *files, "--no-labels", "--report", tmp_path / "card.html")
    text = Page(tmp_path / "card.html").text
    assert rule in text and "this long rule" in text and "this long rule" not in fitted[2].text


@without_drawing()
def test_no_cell_of_a_messy_file_reaches_a_card(tmp_path, capsys):
    """Every cell that a notice could quote holds the word or the digits of a secret."""
    rng = np.random.default_rng(0)
    y = rng.random(200) < 0.4
    columns = {
        "x": (2 * y + rng.normal(size=200)).round(3),
        "dose": [f"7,3{k:02}" for k in rng.integers(100, size=200)],
        "lab": ["<0.7319", *rng.random(199).round(2)],
        "stray": ["secret1", *rng.integers(99, size=199)],
        "shop": ["Secret2", "secret2 ", *rng.choice(["web", "till"], 198)],
        "constant": "secret3",
        "email": [f"secret{k}@example.org" for k in range(200)],
        "day": ["1973-01-09", *(np.datetime64("2024-01-01") + np.arange(199) // 5).astype(str)],
        "y": y * 1,
    }
    frame = pd.DataFrame(columns)
    table, model = tmp_path / "t.csv", tmp_path / "m.json"
    table.write_text(f"Export of secret4\n\n{frame.to_csv(index=False)}\nSource: secret5\n")
    flags = "--target y --model rule --max-conditions 1 --folds 2 --time day --drop stray"
    assert run("fit", table, *flags.split(), "-o", model, "--report", tmp_path / "fit.html")[0] == 0
    later = frame.assign(x=frame["x"] + 0.01, shop="secret6", lab="secret7")
    table.write_text(f"{later.to_csv(index=False)}\nSource: secret8\n")
    run("evaluate", model, table, "--report", tmp_path / "check.html")
    printed = capsys.readouterr().err
    assert [text for text in ("secret5", "secret8", "no row between") if text not in printed] == []
    for name in ("fit.html", "check.html"):
        shown = Page(tmp_path / name).everything()
        assert not re.findall(r"(?i)secret|7,3\d\d|<0.7319|no row between", shown)
        assert re.search(r"Left out for quoting the file's content: \d+ messages about “", shown)


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0%"), (1, "100%"), (0.593, "59.3%"), (0.00026, "0.026%"), (0.99996, "99.9960%")],
)
def test_a_percentage_is_told_from_none_and_from_all(value, text):
    assert percent(value) == text


@pytest.mark.parametrize("report", ["absent/card.html", "model.html", "notes.txt", "in.html"])
def test_a_bad_path_is_refused_before_the_table_is_read(tmp_path, capsys, report):
    (table := tmp_path / "in.html").write_text("not a table")
    code, _ = run("fit", table, "-o", tmp_path / "model.html", "--report", tmp_path / report)
    error = capsys.readouterr().err
    assert code in (1, 2) and ("--report" in error or "absent/card.html" in error)
    assert list(tmp_path.iterdir()) == [table] and table.read_text() == "not a table"


def test_a_failure_to_draw_keeps_the_model_and_the_results(fitted, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(card_page, "render_card", lambda *_: 1 / 0)
    model, card = tmp_path / "model.json", tmp_path / "card.html"
    code, summary = run(*fit_arguments(fitted[0]), "-o", model, "--report", card)
    assert code == 1 and "model.json is saved" in capsys.readouterr().err
    assert rocfront.load(model).to_text() == summary["rule"]["text"] and not card.exists()


@without_drawing()
def test_the_card_of_an_evaluation_gives_the_verdict_and_the_drift(fitted, tmp_path):
    write_table(tmp_path / "new.csv", 1, shift=1.5)
    model, card = fitted[0] / "model.json", tmp_path / "card.html"
    code, _ = run("evaluate", model, tmp_path / "new.csv", "--report", card)
    page = Page(card)
    assert code == 3 and "The promise and the goal are broken." in page.text
    results = {row["Rate"]: row["Result"] for row in page.table("checks")}
    assert results["FPR, against the promise"] == "broken"
    assert [row["Column"] for row in page.table("drift") if row["Result"] == "drifted"] == [SCORE]
    assert "Jane Doe" not in page.everything() and str(tmp_path) not in page.everything()


@without_drawing()
def test_a_table_of_counts_has_the_share_of_positives_of_its_rows(tmp_path):
    counts = pd.DataFrame({"grade": [1, 1, 2, 2], "y": [0, 1] * 2, "n": [170, 5, 10, 15]})
    counts.to_csv(tmp_path / "t.csv", index=False)
    flags = [
        "--target",
        "y",
        "--weight",
        "n",
        "--model",
        "rule",
        "--max-conditions",
        "1",
        "--folds",
        "2",
    ]
    run(
        "fit",
        tmp_path / "t.csv",
        *flags,
        "-o",
        tmp_path / "m.json",
        "--report",
        tmp_path / "c.html",
    )
    assert "in 20 rows by weight (10.0%)" in Page(tmp_path / "c.html").text


@without_drawing()
def test_subgroups_that_differ_only_in_their_alert_rate_are_said_to_differ(fitted, tmp_path):
    frame = write_table(tmp_path / "new.csv", 3)
    # A third of the negatives share a ward with nearly all positives.
    rank = frame.groupby("outcome").cumcount()
    is_busy = np.where(frame["outcome"] == POSITIVE, rank % 20 != 0, rank % 3 == 0)
    frame.assign(ward=np.where(is_busy, "busy", "calm")).to_csv(tmp_path / "new.csv", index=False)
    files = fitted[0] / "model.json", tmp_path / "new.csv"
    run("evaluate", *files, "--by", "ward", "--report", tmp_path / "card.html")
    text = " ".join(Page(tmp_path / "card.html").text.split())
    assert re.search(r"The alert rate is \S+ in “busy”, against \S+ in “calm” \(p < 0.001\)", text)
    assert "No difference is shown in the TPR or FPR." in text
    assert "Holm’s correction for 4 tests" in text
    assert "The rates differ between values of “ward”." in text


def test_rows_without_labels_give_a_card_without_error_rates(fitted, tmp_path):
    frame = write_table(tmp_path / "new.csv", 2)
    frame.drop(columns="outcome").assign(week=np.arange(400) // 100).to_csv(
        tmp_path / "new.csv", index=False
    )
    model, card = fitted[0] / "model.json", tmp_path / "card.html"
    breakdowns = "--by", "region", "--time", "week", "--no-labels"
    code, _ = run("evaluate", model, tmp_path / "new.csv", *breakdowns, "--report", card)
    page = Page(card)
    assert code == 0 and "The file has no labels." in page.text
    assert "operating-points.csv" not in page.files and "FPR" not in page.table("subgroups-1")[0]
    assert [row["Rows"] for row in page.table("periods")] == ["100"] * 4


@without_drawing()
def test_a_scorecard_applied_by_hand_gives_the_models_predictions(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.4
    frame = pd.DataFrame({name: (y + rng.normal(size=300)).round(1) for name in ("a", "b")})
    table, model, card, output = (tmp_path / name for name in ("t.csv", "m", "c.html", "p.csv"))
    frame.assign(y=y).to_csv(table, index=False)
    flags = "--target y --model scorecard --max-items 4 --folds 2 --max-fpr 0.2 --prevalence 0.1"
    with without_standard_baselines():
        _, summary = run("fit", table, *flags.split(), "-o", model, "--report", card)
    run("predict", model, table, "-o", output)
    page, predicted = Page(card), pd.read_csv(output)
    totals = sum(
        frame.eval(row["Condition"]) * int(row["Points"]) for row in page.table("scorecard")
    )
    least = int(re.search(r"A total of (\d+) or more predicts", page.text)[1])
    assert (totals >= least).tolist() == predicted["prediction"].tolist()
    risks = np.array([float(row["risk"]) for row in page.table("risks")])
    assert risks[totals] == pytest.approx(predicted["probability"].to_numpy(), abs=1e-5)
    assert "The slope is" in page.text
    calibration = summary["calibration"]
    for name in ("intercept", "slope"):
        assert measure(Measure(calibration[name], *calibration[f"{name}_interval"])) in page.text
    observed = [float(row["Observed"]) for row in page.table("calibration")]
    assert observed == pytest.approx([one["observed"] for one in calibration["bins"]], abs=1e-6)
