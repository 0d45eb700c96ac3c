"""Paired comparisons over folds, and the baselines, on cases whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import rocfront
from rocfront.core.request import Request
from rocfront.io.roles import Baseline
from rocfront.roc.counts import Sample
from rocfront.validation import baselines
from rocfront.validation.contenders import Decisions, assess_decisions
from rocfront.validation.cross_validation import PlannedFit
from rocfront.validation.partitions import make_partitions
from rocfront.validation.verdicts import verdicts

REQUEST = Request(max_fpr=0.1)


def decide(scores):
    return Decisions("", "user", scores, scores > 1)


def folds_of(y):
    return [PlannedFit(part, REQUEST) for part in make_partitions(y, None, 3, REQUEST, 0)[1:]]


def test_without_folds_the_tests_are_delongs_and_mcnemars():
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.4
    old, new = y + rng.normal(size=400), 1.3 * y + rng.normal(size=400)
    _, baseline = assess_decisions([decide(new), decide(old)], Sample(y), REQUEST)
    table = rocfront.compare(y, {"old": old, "new": new})
    assert baseline.p_value == pytest.approx(table.loc["new", "p_value"])
    won, lost = (y & (new > 1) & (old <= 1)).sum(), (y & (new <= 1) & (old > 1)).sum()
    assert baseline.advantage == pytest.approx((won - lost) / y.sum())
    assert baseline.advantage_p_value == pytest.approx(binomtest(won, won + lost).pvalue, abs=0.005)


@pytest.mark.parametrize("step", [1e-9, 2])
def test_the_scale_and_the_prevalence_of_a_fold_do_not_move_the_auc(step):
    rng = np.random.default_rng(0)
    fold = np.arange(3000) % 2
    y = rng.random(3000) < np.where(fold, 0.1, 0.6)
    scores = (1.5 * y + rng.normal(size=3000)) // step * step
    shifted = scores + 50 * fold
    one, other = assess_decisions([decide(scores), decide(shifted)], Sample(y), REQUEST, fold)
    aucs = [roc_auc_score(y[fold == k], scores[fold == k]) for k in (0, 1)]
    assert one.auc == other.auc == pytest.approx(np.mean(aucs))
    assert other.p_value == 1
    pooled = np.average(aucs, weights=np.bincount(fold, y))
    assert roc_auc_score(y, other.scores) == pytest.approx(pooled, abs=0.002)


def test_copies_of_a_row_in_one_group_add_no_evidence():
    y = np.arange(60) < 30
    new, old = 2.0 * (np.arange(60) < 20), 2.0 * (np.arange(60) < 16)
    found = []
    for rows in (np.arange(60), np.repeat(np.arange(60), 9)):
        both = [decide(new[rows]), decide(old[rows])]
        found.append(assess_decisions(both, Sample(y[rows], groups=rows), REQUEST)[1])
    assert found[0].advantage_p_value == pytest.approx(found[1].advantage_p_value)
    assert found[1].verdict == "unclear"


def test_a_model_that_only_spends_more_is_not_called_better():
    y = np.arange(2000) < 500
    scores = y + np.random.default_rng(0).normal(size=2000)
    both = [decide(scores + 0.3), decide(scores - 0.3)]
    for limit, verdict in ((0.1, "unclear"), (0.3, "better")):
        assert assess_decisions(both, Sample(y), Request(limit))[1].verdict == verdict


@pytest.mark.parametrize(
    ("request_", "cut", "missed"),
    [
        (Request(min_tpr=0.9), 3, "tpr"),
        (Request(min_tpr=0.3), 2.1, "tpr"),
        (Request(max_fpr=0.05), 0, "fpr"),
        (Request(min_precision=0.6), 0, "precision"),
        (Request(max_alert_rate=0.1), 0, "alert_rate"),
    ],
)
def test_a_baseline_that_misses_the_goal_does_not_win(request_, cut, missed):
    y = np.arange(2000) < 500
    scores = y + np.random.default_rng(0).normal(size=2000)
    alerts = scores >= baselines.threshold_for(scores, Sample(y), request_)
    flag = Decisions("flag", "user", 1.0 * (scores > cut), scores > cut, is_flag=True)
    both = [Decisions("model", "model", scores, alerts), flag]
    model, baseline = assess_decisions(both, Sample(y), request_)
    assert baseline.advantage < 0
    assert (baseline.verdict, baseline.missed_limit) == ("not comparable", missed)
    (said,) = verdicts(model.to_dict(), [baseline.to_dict()])
    assert f"is {baseline.confusion.rate(missed):.3f}." in said.evidence
    assert "misses the goal" in said.evidence and "beat" not in said.claim


def test_a_baseline_that_is_fairly_ahead_is_the_one_that_is_named():
    y = np.arange(2000) < 500
    scores = y + np.random.default_rng(0).normal(size=2000)
    cuts = {"model": 2.5, "column": 1.4, "logistic": 0}
    everyone = [Decisions(kind, kind, scores, scores > cut) for kind, cut in cuts.items()]
    model, *others = (one.to_dict() for one in assess_decisions(everyone, Sample(y), REQUEST))
    assert [said.claim for said in verdicts(model, others)] == [
        "The model does not beat the column in TPR"
    ]


def test_on_noise_the_baselines_are_at_chance():
    rng = np.random.default_rng(0)
    y, X = np.arange(150) % 2 == 0, pd.DataFrame(rng.random((150, 60))).add_prefix("x")
    folds = folds_of(y)
    held_out = y[np.concatenate([fold.partition.test for fold in folds])]
    aucs = [
        roc_auc_score(held_out, d.scores) for d in baselines.standard_baselines(X, Sample(y), folds)
    ]
    assert aucs == pytest.approx([0.5, 0.5], abs=0.1)


def test_the_best_column_may_be_reversed_or_categorical_and_follows_the_money():
    rng = np.random.default_rng(0)
    y = np.arange(300) < 90
    dear = np.arange(300) < 15
    X = pd.DataFrame({"low": rng.normal(size=300) - 3 * (y & ~dear), "empty": np.nan})
    X["kind"] = pd.Categorical(np.where(dear, "a", "b"))
    for amounts, column in ((None, "low"), (np.where(dear, 1000.0, 1.0), "kind")):
        best, _ = baselines.standard_baselines(X, Sample(y, amounts=amounts), folds_of(y))
        assert best.note == f"{column!r} in every fold"
    own = Baseline("low", X["low"].to_numpy(), False, ("low",))
    assert "lower values" in baselines.user_baseline(own, Sample(y), folds_of(y)).note


def test_a_baseline_that_fails_is_left_out(monkeypatch):
    monkeypatch.setattr(baselines, "logistic_scores", lambda *_: int("x"))
    y = np.arange(30) < 15
    with pytest.warns(UserWarning, match="logistic regression is left out"):
        found = baselines.standard_baselines(pd.DataFrame({"x": y * 1.0}), Sample(y), folds_of(y))
    assert [decisions.kind for decisions in found] == ["column"]
