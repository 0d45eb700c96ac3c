"""`compare` against published results, plain formulas and simulations with a known truth."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from binormal import draw, simulate
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from rocfront import RocfrontError, compare

Y, SCORES, GROUPS, _ = draw(np.random.default_rng(1), 60, 40, visits=3)
MEASURES = ["auc", "partial_auc", "tpr"]


def test_the_results_that_proc_publishes_for_asah():
    # From tests/testthat/test-roc.test.R and test-ci.auc.R of github.com/xrobin/pROC.
    path = Path(os.environ.get("ROCFRONT_TEST_DATA", ""), "scores/asah.parquet")
    if not path.exists():
        pytest.skip("ROCFRONT_TEST_DATA has no aSAH")
    data = pd.read_parquet(path)
    table = compare(data.label, data[["wfns", "s100b", "ndka"]])
    assert_allclose(table.p_value[1:], [0.0271757822291882, 0.00514557970691098], rtol=1e-10)
    assert_allclose(
        table.loc["ndka", ["auc_low", "auc", "auc_high"]].tolist(),
        [0.501244999271703, 0.611957994579946, 0.722670989888189],
        rtol=1e-10,
    )
    p_value = compare(data.label, data[["ndka", "s100b"]]).p_value["s100b"]
    assert p_value == pytest.approx(0.164295175223054, rel=1e-10)


def test_delong_over_all_pairs_with_ties_flags_and_infinities():
    tied = np.where(SCORES[:, 0] < 0, -np.inf, SCORES[:, 0].round())
    scores = {"tied": tied, "flag": SCORES[:, 1] > 1, "plain": SCORES[:, 1]}
    wins = np.array(
        [(s[Y, None] > s[~Y]) + (s[Y, None] == s[~Y]) / 2 for s in scores.values()], dtype=float
    )
    covariance = np.cov(wins.mean(axis=2)) / Y.sum() + np.cov(wins.mean(axis=1)) / (~Y).sum()
    auc, z = wins.mean(axis=(1, 2)), stats.norm.ppf(0.95)
    error = np.sqrt(np.diag(covariance) + covariance[0, 0] - 2 * covariance[0])[1:]
    table = compare(Y, scores, confidence=0.9, max_fpr=0.1)
    assert_allclose(table.auc_low, auc - z * np.sqrt(np.diag(covariance)))
    assert_allclose(table.auc_difference_high[1:], auc[1:] - auc[0] + z * error)
    assert_allclose(table.p_value[1:], 2 * stats.norm.sf(abs(auc[1:] - auc[0]) / error))
    for name, score in scores.items():
        fpr, tpr, _ = roc_curve(Y, stats.rankdata(score))
        end, within = np.interp(0.1, fpr, tpr), fpr <= 0.1
        partial = np.trapezoid([*tpr[within], end], [*fpr[within], 0.1]) / 0.1
        assert table.partial_auc[name] == pytest.approx(partial)
        assert table.tpr[name] == pytest.approx(end)


def test_integer_weights_are_repeated_rows_but_no_more_evidence():
    weights = np.arange(len(Y)) % 4
    rows = np.repeat(np.arange(len(Y)), weights)
    weighted = compare(Y, SCORES, sample_weight=weights)
    assert_allclose(weighted[MEASURES], compare(Y[rows], SCORES[rows])[MEASURES])
    assert weighted.auc[0] == pytest.approx(roc_auc_score(Y, SCORES[:, 0], sample_weight=weights))
    copies = compare(Y[rows], SCORES[rows], groups=rows)
    assert_allclose(weighted.auc_low, copies.auc_low)


def test_merging_units_and_thinning_the_curve_keep_the_standard_error():
    y, scores, _, _ = draw(np.random.default_rng(0), 9000, 3000)
    scores[:, 0] = np.maximum(scores[:, 0], 0.5)
    plain = compare(y, scores)
    doubled = compare(np.tile(y, 2), np.tile(scores, (2, 1)), np.tile(np.arange(len(y)), 2))
    assert doubled.method.tolist() == ["cluster bootstrap"] * 2
    for name in ("auc", "auc_difference"):
        widths = (table[f"{name}_high"] - table[f"{name}_low"] for table in (plain, doubled))
        assert_allclose(*widths, rtol=0.08)


def test_clustered_intervals_cover_and_tests_hold_their_level():
    # Ignoring the groups covers the AUC about 70% of the time, and rejects about 30%.
    rates = simulate(80, negatives=25, positives=15, visits=4, max_fpr=0.1)
    assert rates[MEASURES].min() > 0.88
    assert rates.drop(MEASURES).max() < 0.12


def test_the_seed_fixes_the_bootstrap():
    first = compare(Y, SCORES, GROUPS)
    assert first.equals(compare(Y, SCORES, [f"patient {group}" for group in GROUPS]))
    assert not first.equals(compare(Y, SCORES, GROUPS, random_state=1))


@pytest.mark.parametrize("groups", [None, np.arange(80) // 2])
def test_perfect_constant_and_equal_scores(groups):
    y = np.arange(80) >= 40
    table = compare(y, {"perfect": np.arange(80), "flag": y, "constant": np.zeros(80)}, groups)
    assert table.auc.tolist() == [1, 1, 0.5]
    assert table.auc_low["perfect"] == pytest.approx(0.025 ** (1 / (40 if groups is None else 20)))
    assert table.p_value["flag"] == 1 and table.auc_difference_low["flag"] < 0
    assert 0 < table.p_value["constant"] < 1e-5
    same = compare(Y, {"a": SCORES[:, 0], "b": 2 * SCORES[:, 0]}).loc["b"]
    assert same[["auc_difference_low", "auc_difference_high", "p_value"]].tolist() == [0, 0, 1]


def test_a_budget_below_one_false_positive_shows_nothing():
    row = compare(Y, SCORES, max_fpr=0.001).iloc[1]
    assert row.tpr_low == row.partial_auc_low == 0 and np.isnan(row.tpr_p_value)


def test_a_reversed_marker_is_reported_and_not_flipped():
    with pytest.warns(UserWarning, match="'albumin' is lower for the positives"):
        assert compare(Y, {"albumin": -SCORES[:, 0]}).auc["albumin"] < 0.3


def test_missing_scores_leave_the_comparison_paired():
    frame = pd.DataFrame(SCORES, columns=["a", "b"]).astype("Float64")
    frame.loc[:9, "b"] = pd.NA
    with pytest.warns(UserWarning, match="'b' lacks 10"):
        table = compare(Y, frame)
    assert table.pop("missing").tolist() == [0, 10]
    assert table.equals(compare(Y[10:], frame[10:]).drop(columns="missing"))


def test_text_labels_and_ordered_grades():
    grade = pd.cut(SCORES[:, 0], 3, labels=["mild", "severe", "critical"])
    table = compare(np.where(Y, "ill", "well"), grade, pos_label="ill")
    assert table.auc["score"] == pytest.approx(roc_auc_score(Y, grade.codes))


def test_few_groups():
    with pytest.warns(UserWarning, match="positives come from only 1 group, so there are no"):
        row = compare(Y, SCORES, np.where(Y, -1, GROUPS)).iloc[1]
    assert row.auc > 0.5 and row[["auc_low", "tpr_low", "p_value"]].isna().all()
    with pytest.warns(UserWarning, match="only 3 groups"):
        assert compare(Y, SCORES, GROUPS % 3).auc_low.max() < 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.where(Y, "ill", "well")}, "pos_label"),
        ({"scores": SCORES.T}, "one number per row"),
        ({"scores": {"grade": np.where(Y, "high", "low")}}, "'grade' holds string"),
        ({"scores": {}}, "no scores"),
        ({"scores": np.where(Y, np.nan, 1)}, "No row of one class"),
        ({"groups": GROUPS[1:]}, "one value per row"),
        ({"sample_weight": -np.ones(len(Y))}, "not negative"),
        ({"max_fpr": 5}, "from 0 to 1"),
        ({"confidence": 1}, "strictly between"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(RocfrontError, match=message):
        compare(**{"y": Y, "scores": SCORES} | arguments)
