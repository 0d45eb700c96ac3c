"""What ``rocfront fit`` does in each fold: its budgets and its baselines."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from shortcuts import without_cut_offs, without_standard_baselines
from sklearn.linear_model import LogisticRegression

from rocfront.cli.main import main

RULE = ["--model", "rule", "--max-conditions", "2"]


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(200, 2)).round(3), columns=["a", "b"])
    frame["shop"] = rng.choice(["web", "till"], 200)
    return frame.assign(y=frame["a"] + rng.normal(size=200) > 0)


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    """Return the JSON of a fit, or None if it fails, and what it printed on stderr."""
    monkeypatch.chdir(tmp_path)

    @without_cut_offs()
    def run(frame, *flags):
        frame.to_csv("t.csv", index=False)
        main(["fit", "t.csv", "--target", "y", "--folds", "2", "--json", "-o", "m.json", *flags])
        out, err = capsys.readouterr()
        return json.loads(out or "null", parse_constant=pytest.fail), err

    return run


@without_standard_baselines()
def test_the_budgets_are_those_that_fit_accepts(table, fit):
    listed = [one["limit"] for one in fit(table, *RULE, "--max-fpr", "0.025")[0]["budgets"]]
    assert listed == [0.0125, 0.025, 0.05, 0.1]
    assert fit(table, *RULE, "--max-fpr", "0.0125")[0] is not None
    assert "too small" in fit(table, *RULE, "--max-fpr", "0.00625")[1]


@without_standard_baselines()
def test_the_combiner_drops_categories_even_if_kept_and_needs_a_number(table, fit):
    data = fit(table, "--model", "combiner", "--keep", "shop")[0]["data"]
    assert [column["name"] for column in data["columns"]] == ["a", "b"]
    assert "drops 1 column of categories, such as 'shop'" in data["warnings"][0]
    assert "--model rule" in fit(table[["shop", "y"]], "--model", "combiner")[1]


def test_a_baseline_that_fails_is_left_out(table, fit, monkeypatch):
    monkeypatch.setattr(LogisticRegression, "fit", lambda *_, **__: int("x"))
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        found, messages = fit(table, *RULE)
    assert "logistic regression is left out" in messages
    assert [baseline["kind"] for baseline in found["baselines"]] == ["column"]


def test_the_best_column_may_be_reversed_or_categorical_and_follows_the_money(fit):
    y, dear = np.arange(300) < 90, np.arange(300) < 15
    low = np.random.default_rng(0).normal(size=300) - 3 * (y & ~dear)
    frame = pd.DataFrame({"low": low, "kind": np.where(dear, "a", "b"), "y": y})
    flags = [*RULE, "--max-fpr", "0.1"]
    own, best, _ = fit(frame, *flags, "--baseline", "low")[0]["baselines"]
    assert own["note"].startswith("lower values") and best["note"] == "'low' in every fold"
    frame["loss"] = np.where(dear, 1000, 1)
    best, _ = fit(frame, *flags, "--amount", "loss", "--drop", "loss")[0]["baselines"]
    assert best["note"] == "'kind' in every fold"


def test_on_noise_the_baselines_are_at_chance(fit):
    frame = pd.DataFrame(np.random.default_rng(0).random((150, 60))).add_prefix("x")
    flags = "--model", "rule", "--max-conditions", "1", "--folds", "3", "--max-fpr", "0.1"
    found, _ = fit(frame.assign(y=np.arange(150) % 2 == 0), *flags)
    assert [one["auc"] for one in found["baselines"]] == pytest.approx([0.5, 0.5], abs=0.1)
