"""A point's rates and intervals, against scikit-learn, SciPy and Bayes' rule."""

import numpy as np
import pytest
from estimator_cases import gaussians
from first_column import first_column
from scipy import stats
from sklearn import metrics

X, Y = gaussians(np.random.default_rng(0), 600, shifts=[1.5])
FIRED = X[:, 0] > 0


def above_zero(**goal):
    return first_column().fit([[-1], [1]], [False, True]).operating_point(**goal)


def counted(fp, tp, **goal):
    """Evaluate on 100 distinct rows of each class, of which `fp` and `tp` fire."""
    rank = np.arange(100) + 0.5
    scores = np.append(fp - rank, tp - rank - 0.25)
    return above_zero(**goal).evaluate(scores[:, None], np.arange(200) >= 100)


def test_weighted_rates_equal_scikit_learns():
    weights = np.random.default_rng(1).lognormal(size=len(Y))
    point = above_zero().evaluate(X, Y, weights)
    precision, recall, *_ = metrics.precision_recall_fscore_support(Y, FIRED, sample_weight=weights)
    assert [point.npv, point.precision] == pytest.approx(precision)
    assert [1 - point.fpr, point.tpr] == pytest.approx(recall)
    assert point.alert_rate == pytest.approx(np.average(FIRED, weights=weights))


def test_rates_at_a_prevalence_follow_bayes_rule():
    point = counted(10, 80, prevalence=0.05)
    assert point.alert_rate == pytest.approx(0.04 + 0.095)
    assert point.precision == pytest.approx(0.04 / 0.135)
    assert point.npv == pytest.approx(0.855 / 0.865)
    # No false positive in a hundred does not show a high precision for a rare class.
    rare = counted(0, 80, prevalence=0.001)
    assert rare.precision == 1
    assert rare.precision_interval[0] < 0.03


def test_unit_weights_and_single_row_groups_give_exact_intervals():
    point = above_zero().evaluate(X, Y, np.ones(len(Y)), np.arange(len(Y)))
    trials = {
        "fpr": FIRED[~Y],
        "tpr": FIRED[Y],
        "precision": Y[FIRED],
        "npv": ~Y[~FIRED],
        "alert_rate": FIRED,
    }
    for name, outcomes in trials.items():
        exact = stats.binomtest(outcomes.sum(), len(outcomes)).proportion_ci()
        assert getattr(point, f"{name}_interval") == pytest.approx(tuple(exact))


def test_rates_of_zero_and_one_have_exact_intervals():
    point = counted(0, 100)
    assert point.fpr_interval == pytest.approx((0, 1 - 0.025**0.01))
    assert point.tpr_interval == pytest.approx((0.025**0.01, 1))


def test_copies_within_a_group_add_no_information():
    copies = np.repeat(np.arange(len(Y)), 10)
    point = above_zero().evaluate(X[copies], Y[copies], groups=copies)
    assert point.fpr_interval == pytest.approx(above_zero().evaluate(X, Y).fpr_interval, 0.01)


def test_a_rate_of_no_rows_is_undefined():
    point = above_zero().evaluate(X - 100, Y, groups=np.arange(len(Y)) // 3)
    assert np.isnan(point.precision)
    assert point.precision_interval == (0, 1)
