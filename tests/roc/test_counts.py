"""Weighted counts against independent oracles, and intervals against a known truth."""

import numpy as np
import pytest
from coverage_simulation import DESIGNS, GOALS, coverage, guarantee_record, independent
from numpy.testing import assert_array_equal
from scipy import stats
from sklearn import metrics

from rocfront.core.goal import Goal
from rocfront.core.selection import best_position
from rocfront.roc import curves
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import RATES, Confusion, Sample
from rocfront.roc.guarantee import Errors

SCORES, ROWS = independent(np.random.default_rng(0))
Y, FIRED = ROWS.y, SCORES > 1
REQUESTS = [Goal(**goal) for goal in [*GOALS, {"cost_fn": 3}]]


def test_weighted_rates_and_areas_equal_scikit_learns():
    weights, scores = np.random.default_rng(1).lognormal(size=len(Y)), SCORES.round(1)
    counts = Confusion.of(FIRED, Sample(Y, weights))
    precision, recall, *_ = metrics.precision_recall_fscore_support(Y, FIRED, sample_weight=weights)
    assert [counts.npv, counts.precision] == pytest.approx(precision)
    assert [1 - counts.fpr, counts.tpr] == pytest.approx(recall)
    assert counts.alert_rate == pytest.approx(np.average(FIRED, weights=weights))
    expected = metrics.roc_auc_score(Y, scores, sample_weight=weights)
    assert curves.auc(scores, Y, weights) == pytest.approx(expected)


def test_rates_at_a_prevalence_follow_bayes_rule():
    counts = Confusion(10, 80, 100, 100, prevalence=0.05)
    assert counts.alert_rate == pytest.approx(0.04 + 0.095)
    assert counts.precision == pytest.approx(0.04 / 0.135)
    assert counts.npv == pytest.approx(0.855 / 0.865)
    # No false positive in a hundred does not show a high precision for a rare class.
    assert Confusion(0, 80, 100, 100, prevalence=0.001).interval("precision")[0] < 0.03


def test_unit_weights_and_single_row_groups_give_exact_intervals():
    counts = Confusion.of(FIRED, Sample(Y, np.ones(len(Y)), np.arange(len(Y))))
    for name in RATES:
        exact = stats.binomtest(*counts.fraction(name)).proportion_ci()
        assert counts.interval(name) == pytest.approx(tuple(exact))


def test_copies_within_a_group_add_no_information():
    copies = np.repeat(np.arange(len(Y)), 10)
    counts = Confusion.of(FIRED[copies], Sample(Y[copies], groups=copies))
    assert counts.interval("fpr") == pytest.approx(Confusion.of(FIRED, ROWS).interval("fpr"), 0.01)


def test_a_rate_of_no_rows_is_undefined():
    counts = Confusion.of(np.zeros_like(Y), Sample(Y, groups=np.arange(len(Y)) // 3))
    assert np.isnan(counts.precision)
    assert counts.interval("precision") == (0, 1)


def test_whole_weights_choose_as_repeated_rows_do_and_their_scale_does_not_matter():
    weights = np.random.default_rng(2).integers(0, 4, len(Y))
    repeated = Candidates.from_scores(SCORES.repeat(weights), Sample(Y.repeat(weights)), "rows")
    for scale in (1, 1e-3 / 7):
        weighted = Candidates.from_scores(SCORES, Sample(Y, weights * scale), "rows")
        assert weighted.choices == repeated.choices
        assert weighted.tpr == pytest.approx(repeated.tpr)
        assert [best_position(weighted, r) for r in REQUESTS] == [
            best_position(repeated, r) for r in REQUESTS
        ]


def test_sums_of_weights_do_not_depend_on_their_order():
    weights = Sample(Y, np.random.default_rng(3).lognormal(0, 3, len(Y))).weights
    assert weights.sum() == np.cumsum(weights)[-1] == np.cumsum(np.sort(weights))[-1]
    assert_array_equal(Sample(Y, weights)[Y].weights, weights[Y])


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover(design):
    assert coverage(design, 150).min() >= stats.binom.ppf(0.001, 150, 0.95) / 150


def test_intervals_that_ignore_groups_do_not_cover():
    assert coverage("100 groups", 100, ignore_design=True).max() < 0.88


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_guarantees_hold(goal, grouped):
    record = guarantee_record(goal, grouped, trials=25)
    assert record.broken <= stats.binom.ppf(0.99, 25, 0.1) / 25
    assert record.refused < 0.7


def test_the_test_for_groups_keeps_its_level_on_extreme_rates():
    # Group rates of 0.001 or 1, whose mean is the limit: the sum is rarely a whole number.
    ones = np.arange(51)
    chances, limit = stats.binom.pmf(ones, 50, 0.1), 0.1 + 0.9 * 0.001
    p_values = np.array([Errors(k + (50 - k) * 0.001, 50, False).p_value(limit) for k in ones])
    for alpha in (0.01, 0.05, 0.2):
        assert 0 < chances[p_values <= alpha].sum() <= alpha
