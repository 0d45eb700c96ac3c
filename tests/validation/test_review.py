"""The statistics that a reviewer asks of a card, against references and in simulations."""

import json

import numpy as np
import pandas as pd
import pytest
from review_simulation import covered, draw, finds_a_false_difference, subgroup_tests, true_log_odds
from scipy import optimize, stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from rocfront.cli.main import main
from rocfront.core.goal import Goal
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.diagnostics import calibration_line, likelihood_ratios
from rocfront.validation.baselines import cut_off
from rocfront.validation.curves import benefit


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_calibration_line_is_that_of_weighted_logistic_regressions(rng):
    sample, marker = draw(rng, 400, weighted=True)
    log_odds = 2 * true_log_odds(marker) + 1
    intercept, slope = calibration_line(sample, expit(log_odds))
    reference = LogisticRegression(C=np.inf, tol=1e-10)
    reference.fit(log_odds[:, None], sample.y, sample.weights)
    assert slope.value == pytest.approx(reference.coef_.item(), rel=1e-5)
    balanced = optimize.brentq(lambda a: sample.weights @ (expit(log_odds + a) - sample.y), -9, 9)
    assert intercept.value == pytest.approx(balanced, rel=1e-5)
    assert slope.low < 0.5 < slope.high < 1 and intercept.high < 0


@pytest.mark.parametrize("probabilities", [[0.3] * 4, [0, 0, 1, 1]])
def test_probabilities_that_do_not_overlap_have_no_slope(probabilities):
    intercept, slope = calibration_line(Sample(np.arange(4) > 1), np.array(probabilities, float))
    assert np.isfinite(intercept).all() and np.isnan(slope).all()


def test_likelihood_ratios_are_relative_risks_and_take_an_empty_cell():
    ratios = likelihood_ratios(Confusion(fp=300, tp=700, negatives=3000, positives=1000))
    for ratio, counts in zip(
        ratios, [(700, 1000, 300, 3000), (300, 1000, 2700, 3000)], strict=True
    ):
        katz = stats.contingency.relative_risk(*counts)
        assert ratio == pytest.approx((katz.relative_risk, *katz.confidence_interval()), rel=0.01)
    positive, _ = likelihood_ratios(Confusion(fp=0, tp=5, negatives=50, positives=10))
    assert 1 < positive.low < positive.value == positive.high == np.inf


def test_intervals_and_tests_keep_their_level_with_weights_and_groups(rng):
    draws = [draw(rng, 150, visits=4, weighted=True) for _ in range(60)]
    assert pd.DataFrame(covered(*one) for one in draws).mean().min() >= 0.88
    assert np.mean([finds_a_false_difference(*one) for one in draws[:30]]) < 0.1
    # The same rows show that the groups matter.
    ignored = pd.DataFrame(covered(Sample(one.y, one.weights), marker) for one, marker in draws)
    assert ignored["Slope"].mean() < 0.88


def test_only_a_model_that_knows_something_is_called_useful(rng):
    sample, marker = draw(rng, 1000)
    probabilities = expit(true_log_odds(marker))
    low, high = benefit(sample, probabilities, None).useful_range
    assert low < 0.15 and high > 0.6
    assert benefit(sample, rng.permutation(probabilities), None).useful_range is None


def test_a_cut_off_at_a_limit_has_the_interval_of_a_quantile(rng):
    sample, marker = draw(rng, 1000)
    # Low values are positive here.
    sign, found = cut_off(-marker, sample, Goal(max_fpr=0.1))
    negatives = -marker[~sample.y]
    exact = stats.quantile_test(negatives, p=0.1).confidence_interval()
    assert sign == -1
    assert found == pytest.approx((np.quantile(negatives, 0.1), *exact), abs=0.03)


def test_copies_in_a_group_do_not_narrow_a_cut_off_and_few_rows_leave_it_open(rng):
    sample, marker = draw(rng, 200)
    rows = np.repeat(np.arange(200), 5)
    _, once = cut_off(marker, sample, Goal(min_tpr=0.8))
    _, copied = cut_off(marker[rows], Sample(sample.y[rows], groups=rows), Goal(min_tpr=0.8))
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.25)
    assert cut_off(marker, sample, Goal(max_fpr=0.01))[1].high == np.inf


def test_a_subgroup_is_tested_about_as_by_fishers_test_with_holms_correction(rng):
    sample, marker = draw(rng, 3000)
    subgroup = np.arange(3000) % 3
    alerts = marker + 0.35 * (subgroup == 2) * ~sample.y > 1
    tests = subgroup_tests(sample, alerts, subgroup)
    strongest = min(tests, key=lambda test: test.p_value)
    assert (strongest.rate, strongest.slice.name, len(tests)) == ("fpr", "2", 12)
    table = pd.crosstab(subgroup[~sample.y] == 2, alerts[~sample.y])
    exact = 12 * stats.fisher_exact(table).pvalue
    assert np.log(strongest.p_value) == pytest.approx(np.log(exact), rel=0.1)
    assert not any(test.is_significant for test in tests if test.rate == "tpr")


def test_the_best_columns_cut_off_counts_its_blank_rows_as_its_rates_do(tmp_path, capsys):
    # Above 0, 8% of all negatives are flagged, but 16% of those that have a value.
    x = [np.nan] * 100 + [0] * 84 + [1] * 14 + [2] * 2 + [0] * 20 + [1] * 40 + [2] * 40
    pd.DataFrame({"x": x, "y": [0] * 200 + [1] * 100}).to_csv(tmp_path / "t.csv", index=False)
    flags = ["--target", "y", "--max-fpr", "0.12", "--model", "scorecard", "--folds", "3", "--json"]
    assert main(["fit", str(tmp_path / "t.csv"), "-o", str(tmp_path / "m.json"), *flags]) == 0
    summary = json.loads(capsys.readouterr().out)
    (column,) = (one for one in summary["baselines"] if one["kind"] == "column")
    assert (column["fp"], column["tp"]) == (16, 80)
    assert 0 < summary["cut_offs"][0]["value"] <= 1
