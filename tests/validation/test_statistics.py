"""Splitters and statistical routines, against references, simulations and exhaustive checks.

No command shows their rows or takes their inputs, so this file imports them from private modules.
"""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm
from shortcuts import without_standard_baselines
from sklearn import metrics

import rocfront
from rocfront import RocfrontError
from rocfront.cli.main import main
from rocfront.core.goal import Goal
from rocfront.io.roles import Roles
from rocfront.roc.counts import Confusion, Sample
from rocfront.validation import fitting
from rocfront.validation.cautions import cautions
from rocfront.validation.curves import calibration, precision_band, roc_bands
from rocfront.validation.measuring import Decisions, Folds, compare_methods
from rocfront.validation.promise import Promise, rates_differ, run_checks
from rocfront.validation.result import Rates
from rocfront.validation.splits import (
    Split,
    Units,
    calibrate_on_latest,
    default_folds,
    forward_splits,
    stratified_splits,
)
from rocfront.validation.wording import compared_baselines

UNGUARANTEED, GUARANTEED = Goal(max_fpr=0.1), Goal(max_fpr=0.1, confidence=0.9)


def units(y, groups=None):
    return Units(y, np.arange(len(y)) if groups is None else groups)


@pytest.mark.parametrize("goal", [UNGUARANTEED, GUARANTEED, Goal(min_tpr=0.7, confidence=0.9)])
@pytest.mark.parametrize("size", [None, 2, 5])
def test_sets_hold_both_classes_and_share_no_row_or_group(goal, size):
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.2
    table = units(y, size and rng.integers(600 // size, size=600))
    final, *folds = stratified_splits(table, 4, goal, 0)
    assert not len(final.test)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(600))
    assert np.ptp([y[fold.test].sum() for fold in folds]) <= 3
    for split in (final, *folds):
        assert (split.calibration is None) == (goal.confidence is None)
        sets = [split.train, split.calibration, None if split is final else split.test]
        sets = [rows for rows in sets if rows is not None]
        assert all(0 < y[rows].sum() < len(rows) for rows in sets)
        seen = np.concatenate([np.unique(table.ids[rows]) for rows in sets])
        assert sorted(seen) == sorted(set(table.ids))
        assert sum(map(len, sets)) == 600


def test_only_a_large_table_with_many_of_each_class_gets_fewer_folds():
    sizes = [(5000, 2500), (30_000, 100), (30_000, 7000)]
    assert [default_folds(np.arange(rows) < positives) for rows, positives in sizes] == [5, 5, 3]


@pytest.mark.parametrize("folds", [2, 3, 5])
def test_the_class_size_that_the_error_asks_for_is_enough(folds):
    with pytest.raises(RocfrontError, match="30 negative rows") as caught:
        stratified_splits(units(np.arange(50) < 20), folds, GUARANTEED, 0)
    y = np.arange(int(re.search(r"at least (\d+)", str(caught.value))[1]) + 20) < 20
    for split in stratified_splits(units(y), folds, GUARANTEED, 0):
        assert (~y[split.calibration]).sum() >= 22


@pytest.mark.parametrize("groups", [None, "lasting", "brief"])
def test_every_set_is_later_than_the_one_before_and_shares_no_day_or_group(groups):
    rng = np.random.default_rng(0)
    y, times = rng.random(900) < 0.3, rng.random(900) * 30
    ids = {"lasting": rng.integers(60, size=900), "brief": (times * 3.3).astype(int)}.get(groups)
    table = units(y, ids)
    final, *folds = forward_splits(table, times, 4, 0, dated=True)
    assert len(final.train) == 900 and len(folds) == 4
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested) > (250 if groups == "lasting" else 550)
    for fold in folds:
        assert times[fold.train].max() // 1 < times[fold.test].min() // 1
        split = calibrate_on_latest(fold, table, times, Goal(max_fpr=0.3, confidence=0.8), rng)
        train, held, test = split.train, split.calibration, split.test
        assert times[train].max() < times[held].min() and times[held].max() < times[test].min()
        seen = np.concatenate([np.unique(table.ids[rows]) for rows in (train, held, test)])
        assert len(seen) == len(set(seen))


@pytest.mark.parametrize(("rows", "held"), [(400, list(range(300, 400))), (60, None)])
def test_the_latest_quarter_selects_the_point_if_it_is_large_enough(rows, held):
    every = np.arange(rows)
    table, rng = units(every % 3 == 0), np.random.default_rng(0)
    found = calibrate_on_latest(Split(every, every[:0]), table, every, UNGUARANTEED, rng)
    assert held == (None if found.calibration is None else found.calibration.tolist())
    assert len(found.train) == rows - len(held or ())


def test_testing_starts_once_there_are_positives_to_learn_from():
    times = np.arange(100.0)
    y = (times >= 60) & (times % 2 == 0)
    _, first, *_ = forward_splits(units(y), times, 3, 0, dated=False)
    assert y[first.train].sum() == 3
    with pytest.raises(RocfrontError, match="longer history"):
        forward_splits(units(times < 50), times[::-1], 3, 0, dated=False)


@pytest.mark.parametrize("cores", [1, 3])
@without_standard_baselines()
def test_folds_equal_a_sequential_loop_on_any_number_of_cores(cores, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(fitting, "cpu_count", lambda: cores)
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(200, 2)).round(3), columns=["a", "b"])
    table["shop"] = rng.choice(["web", "till"], 200)
    table.assign(y=table["a"] + rng.normal(size=200) > 0).to_csv("t.csv", index=False)
    flags = "--target y --folds 2 --model rule --max-conditions 2 --max-fpr 0.1 --json -o m.json"
    assert main(["fit", "t.csv", *flags.split()]) == 0
    out, progress = capsys.readouterr()
    found = json.loads(out, parse_constant=pytest.fail)
    assert "2 times to validate" in progress
    X, y = rocfront.read_table("t.csv", "y")
    counts = {0.1: [], 0.2: []}
    for split in stratified_splits(Units(y.to_numpy(), np.arange(200)), 2, Goal(), 0)[1:]:
        model = rocfront.BooleanRuleClassifier(2, random_state=0)
        model.fit(X.iloc[split.train], y.iloc[split.train])
        for limit, folds in counts.items():
            point = model.operating_point(max_fpr=limit)
            point = point.evaluate(X.iloc[split.test], y.iloc[split.test])
            folds.append([point.fp, point.tp])
    held_out = found["cross_validation"]
    assert [[fold["fp"], fold["tp"]] for fold in held_out["folds"]] == counts[0.1]
    assert [held_out["fp"], held_out["tp"]] == np.sum(counts[0.1], axis=0).tolist()
    budgets = {one["limit"]: [one["fp"], one["tp"]] for one in found["budgets"]}
    assert budgets[0.2] == np.sum(counts[0.2], axis=0).tolist()


# Paired comparisons over folds.


def decide(scores):
    return Decisions("", "user", scores, scores > 1)


def assess(decisions, sample, goal, fold=None):
    folds = None if fold is None else Folds(fold, are_stratified=True)
    return compare_methods(decisions[0], decisions[1:], sample, goal, folds=folds)


def test_without_folds_the_tests_are_delongs_and_mcnemars():
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.4
    old, new = y + rng.normal(size=400), 1.3 * y + rng.normal(size=400)
    _, baseline = assess([decide(new), decide(old)], Sample(y), UNGUARANTEED)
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
    one, other = assess([decide(scores), decide(shifted)], Sample(y), UNGUARANTEED, fold)
    aucs = [metrics.roc_auc_score(y[fold == k], scores[fold == k]) for k in (0, 1)]
    assert one.auc == other.auc == pytest.approx(np.mean(aucs))
    assert other.lead.auc_p_value == 1
    pooled = np.average(aucs, weights=np.bincount(fold, y))
    assert metrics.roc_auc_score(y, other.scores) == pytest.approx(pooled, abs=0.002)


def test_copies_of_a_row_in_one_group_add_no_evidence():
    y = np.arange(60) < 30
    new, old = 2.0 * (np.arange(60) < 20), 2.0 * (np.arange(60) < 16)
    found = []
    for rows in (np.arange(60), np.repeat(np.arange(60), 9)):
        both = [decide(new[rows]), decide(old[rows])]
        found.append(assess(both, Sample(y[rows], groups=rows), UNGUARANTEED)[1])
    assert found[0].lead.p_value == pytest.approx(found[1].lead.p_value)
    assert found[1].lead.verdict == "unclear"


def test_a_baseline_that_is_fairly_ahead_is_the_one_that_is_named():
    y = np.arange(2000) < 500
    scores = y + np.random.default_rng(0).normal(size=2000)
    cuts = {"unfair 1": 0, "unfair 2": 0.1, "unfair 3": 0.2, "fair": 1.4}
    everyone = [Decisions("model", "model", scores, scores > 2.5)]
    everyone += [Decisions(name, "user", scores, scores > cut) for name, cut in cuts.items()]
    _, *others = assess(everyone, Sample(y), UNGUARANTEED)
    assert [one.name for one in compared_baselines(others)] == ["unfair 1", "unfair 2", "fair"]


# The tests of a promise and of a goal.


def month(rng, groups, size, shift=0.0):
    """Return scores, of whose variance 64% is the group's, and their sample."""
    ids = np.repeat(np.arange(groups), size)
    y = (np.arange(groups) % 4 == 0)[ids]
    noise = 0.8 * rng.normal(size=groups)[ids] + 0.6 * rng.normal(size=len(ids))
    return noise + 1.5 * y + shift, Sample(y, groups=ids if size > 1 else None)


def share_broken(groups, size, later_groups, shift, repeats):
    rng, broken = np.random.default_rng(0), 0
    for _ in range(repeats):
        scores, sample = month(rng, groups, size)
        threshold = np.quantile(scores[~sample.y], 0.9)
        counts = Confusion.of(scores > threshold, sample)
        scores, sample = month(rng, later_groups, size, shift)
        new = Confusion.of(scores > threshold, sample)
        checks = run_checks(Promise(counts, "", False, counts), Goal(max_fpr=0.1), new, new, None)
        broken += any(check.outcome == "broken" for check in checks)
    return broken / repeats


@pytest.mark.parametrize(("groups", "size", "later"), [(400, 1, 8000), (100, 10, 100)])
def test_unchanged_rows_seldom_break_a_promise_and_shifted_ones_do(groups, size, later):
    assert share_broken(groups, size, later, 0, 100) <= 0.05
    assert share_broken(groups, size, later, 1.2, 10) >= 0.9


def test_large_samples_give_the_p_value_of_the_z_test():
    first, second = Confusion(30_000, 1, 100_000, 2), Confusion(30_500, 1, 100_000, 2)
    z = 0.005 / np.sqrt((0.3 * 0.7 + 0.305 * 0.695) / 100_000)
    assert rates_differ(first, second, "fpr") == pytest.approx(2 * norm.sf(z), rel=0.03)


def test_folds_that_disagree_loosen_the_promise():
    def is_broken(fps):
        folds = tuple(Confusion(fp, 500, 10_000, 1000) for fp in fps)
        total, new = Confusion(sum(fps), 2500, 50_000, 5000), Confusion(800, 500, 10_000, 1000)
        promise = Promise(total, "", False, total, folds=folds)
        return run_checks(promise, Goal(), new, new, None)[0].outcome == "broken"

    assert is_broken([500] * 5) and not is_broken([200, 350, 500, 650, 800])


def test_every_computed_limit_counts_as_its_decimal():
    for k in range(11):
        counts = Confusion(k, k, 10, 10)
        for limit in (1 - (10 - k) / 10, k * 0.1):
            for goal in (Goal(max_fpr=limit), Goal(min_tpr=limit)):
                found = cautions(goal, Rates(counts, 10), counts, Roles())
                assert "limit_missed" not in [notice.code for notice in found]


# The curves of the model card.


@pytest.fixture
def scored():
    rng = np.random.default_rng(0)
    probabilities = rng.beta(1, 3, 300)
    return rng.random(300) < probabilities, probabilities, rng.integers(0, 4, 300).astype(float)


def test_the_roc_curve_is_read_off_at_points_several_rows_apart(scored):
    y, scores, weights = scored
    (band,) = roc_bands(Sample(y, weights), [scores])
    fpr, tpr, _ = metrics.roc_curve(y, scores, sample_weight=weights)
    assert band.y == pytest.approx([tpr[fpr <= x + 1e-12].max() for x in band.x])
    assert (band.low <= band.y).all() and (band.y <= band.high).all()
    assert band.x[0] == 0 and band.x[-1] == 1 and (np.diff(band.x) > 0).all()
    assert len(band.x) < (~y).sum() / 3


def test_the_precision_is_that_of_the_highest_threshold_that_reaches_each_recall(scored):
    y, scores, weights = scored
    band = precision_band(Sample(y, weights), scores)
    kept = weights > 0
    precision, recall, _ = metrics.precision_recall_curve(
        y[kept], scores[kept], sample_weight=weights[kept]
    )
    assert band.y == pytest.approx([precision[recall >= x - 1e-12][-1] for x in band.x])
    assert len(band.x) <= y.sum() / 3


def test_calibration_bins_hold_enough_rows_and_add_up(scored):
    y, probabilities, _ = scored
    found = calibration(Sample(y), probabilities)
    assert min(found.rows) >= 20 and sum(found.rows) == len(y) and len(found.rows) > 3
    assert np.average(found.band.y, weights=found.rows) == pytest.approx(y.mean())
    assert np.average(found.band.x, weights=found.rows) == pytest.approx(probabilities.mean())
    assert found.brier == pytest.approx(metrics.brier_score_loss(y, probabilities))
    assert calibration(Sample(y[:25]), probabilities[:25]).rows == [25]
