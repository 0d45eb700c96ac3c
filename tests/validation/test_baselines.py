"""The verdict on a user's baseline, where the model and the baseline cut the same scores."""

import numpy as np
import pandas as pd
import pytest
from shortcuts import without_drawing

Y = np.arange(2000) < 500
SCORES = Y + np.random.default_rng(0).normal(size=2000)


def flags(model_cut, baseline_cut):
    return pd.DataFrame({"x": model_cut < SCORES, "old": baseline_cut < SCORES, "y": Y}).astype(int)


@pytest.mark.parametrize(("limit", "verdict"), [(0.1, "unclear"), (0.3, "better")])
def test_a_model_that_only_spends_more_is_not_called_better(evaluate, limit, verdict):
    found = evaluate(flags(0.7, 1.3), "--baseline", "old", "--max-fpr", limit)
    assert found["baselines"][0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("goal", "model_cut", "baseline_cut", "missed"),
    [
        ("--min-tpr=0.9", -0.4, 3, "tpr"),
        ("--min-tpr=0.3", 1.4, 2.1, "tpr"),
        ("--max-fpr=0.05", 1.7, 0, "fpr"),
        ("--min-precision=0.6", 1.6, 0, "precision"),
        ("--max-alert-rate=0.1", 1.7, 0, "alert_rate"),
    ],
)
def test_a_baseline_that_misses_the_goal_does_not_win(
    evaluate, goal, model_cut, baseline_cut, missed
):
    arguments = flags(model_cut, baseline_cut), "--baseline", "old", goal
    (baseline,) = evaluate(*arguments)["baselines"]
    assert baseline["advantage"] < 0
    assert (baseline["verdict"], baseline["missed_limit"]) == ("not comparable", missed)
    text = evaluate(*arguments, as_json=False)
    assert f"is {baseline[missed]:.3f}." in text.partition("That baseline leads by")[2]
    assert "Unclear 'old'" in text


def test_a_baseline_that_leads_and_is_a_little_over_the_budget_is_said_to_be(evaluate, tmp_path):
    arguments = flags(1.7, 1.55), "--baseline", "old", "--max-fpr", 0.05
    (baseline,) = evaluate(*arguments)["baselines"]
    assert baseline["verdict"] == "not better" and baseline["fpr"] > 0.051
    with without_drawing():
        text = evaluate(*arguments, "--report", tmp_path / "card.html", as_json=False)
    assert f"leads but overspends: its FPR is {baseline['fpr']:.3f}" in text
    card = " ".join((tmp_path / "card.html").read_text().split())
    assert f"overspends the budget: its FPR is {baseline['fpr']:.1%}, against a limit of 5" in card
    assert "overspends" not in evaluate(*arguments[:-1], 0.1, as_json=False)
