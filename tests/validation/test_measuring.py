"""Paired comparisons over folds, on cases whose answer is known."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import rocfront
from rocfront.core.goal import Goal
from rocfront.roc.counts import Sample
from rocfront.validation.baselines import threshold_for
from rocfront.validation.measuring import Decisions, Folds, compare_methods
from rocfront.validation.wording import baseline_verdicts

GOAL = Goal(max_fpr=0.1)


def decide(scores):
    return Decisions("", "user", scores, scores > 1)


def assess(decisions, sample, goal, fold=None):
    folds = None if fold is None else Folds(fold, are_stratified=True)
    return compare_methods(decisions[0], decisions[1:], sample, goal, folds=folds)


def test_without_folds_the_tests_are_delongs_and_mcnemars():
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.4
    old, new = y + rng.normal(size=400), 1.3 * y + rng.normal(size=400)
    _, baseline = assess([decide(new), decide(old)], Sample(y), GOAL)
    table = rocfront.compare(y, {"old": old, "new": new})
    assert baseline.lead.auc_p_value == pytest.approx(table.loc["new", "p_value"])
    won, lost = (y & (new > 1) & (old <= 1)).sum(), (y & (new <= 1) & (old > 1)).sum()
    assert baseline.lead.advantage == pytest.approx((won - lost) / y.sum())
    assert baseline.lead.p_value == pytest.approx(binomtest(won, won + lost).pvalue, abs=0.005)


@pytest.mark.parametrize("step", [1e-9, 2])
def test_the_scale_and_the_prevalence_of_a_fold_do_not_move_the_auc(step):
    rng = np.random.default_rng(0)
    fold = np.arange(3000) % 2
    y = rng.random(3000) < np.where(fold, 0.1, 0.6)
    scores = (1.5 * y + rng.normal(size=3000)) // step * step
    shifted = scores + 50 * fold
    one, other = assess([decide(scores), decide(shifted)], Sample(y), GOAL, fold)
    aucs = [roc_auc_score(y[fold == k], scores[fold == k]) for k in (0, 1)]
    assert one.auc == other.auc == pytest.approx(np.mean(aucs))
    assert other.lead.auc_p_value == 1
    pooled = np.average(aucs, weights=np.bincount(fold, y))
    assert roc_auc_score(y, other.scores) == pytest.approx(pooled, abs=0.002)


def test_copies_of_a_row_in_one_group_add_no_evidence():
    y = np.arange(60) < 30
    new, old = 2.0 * (np.arange(60) < 20), 2.0 * (np.arange(60) < 16)
    found = []
    for rows in (np.arange(60), np.repeat(np.arange(60), 9)):
        both = [decide(new[rows]), decide(old[rows])]
        found.append(assess(both, Sample(y[rows], groups=rows), GOAL)[1])
    assert found[0].lead.p_value == pytest.approx(found[1].lead.p_value)
    assert found[1].lead.verdict == "unclear"


def test_a_model_that_only_spends_more_is_not_called_better():
    y = np.arange(2000) < 500
    scores = y + np.random.default_rng(0).normal(size=2000)
    both = [decide(scores + 0.3), decide(scores - 0.3)]
    for limit, verdict in ((0.1, "unclear"), (0.3, "better")):
        assert assess(both, Sample(y), Goal(max_fpr=limit))[1].lead.verdict == verdict


@pytest.mark.parametrize(
    ("goal", "cut", "missed"),
    [
        (Goal(min_tpr=0.9), 3, "tpr"),
        (Goal(min_tpr=0.3), 2.1, "tpr"),
        (Goal(max_fpr=0.05), 0, "fpr"),
        (Goal(min_precision=0.6), 0, "precision"),
        (Goal(max_alert_rate=0.1), 0, "alert_rate"),
    ],
)
def test_a_baseline_that_misses_the_goal_does_not_win(goal, cut, missed):
    y = np.arange(2000) < 500
    scores = y + np.random.default_rng(0).normal(size=2000)
    alerts = scores >= threshold_for(scores, Sample(y), goal)
    flag = Decisions("flag", "user", 1.0 * (scores > cut), scores > cut, is_flag=True)
    both = [Decisions("model", "model", scores, alerts), flag]
    model, baseline = assess(both, Sample(y), goal)
    assert baseline.lead.advantage < 0
    assert (baseline.lead.verdict, baseline.lead.missed_limit) == ("not comparable", missed)
    (said,) = baseline_verdicts(model, [baseline])
    assert f"is {baseline.counts.rate(missed):.3f}." in said.evidence
    assert "misses the goal" in said.evidence and "beat" not in said.claim


def test_a_baseline_that_is_fairly_ahead_is_the_one_that_is_named():
    y = np.arange(2000) < 500
    scores = y + np.random.default_rng(0).normal(size=2000)
    cuts = {"model": 2.5, "column": 1.4, "logistic": 0}
    everyone = [Decisions(kind, kind, scores, scores > cut) for kind, cut in cuts.items()]
    model, *others = assess(everyone, Sample(y), GOAL)
    assert [said.claim for said in baseline_verdicts(model, others)] == [
        "The model does not beat the column in TPR:"
    ]
