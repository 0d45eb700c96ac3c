"""The t intervals, against SciPy's."""

import numpy as np
import pytest
from scipy import stats

from rocfront.report.intervals import (
    cross_validated_mean,
    independent_mean,
    stratified_difference,
    welch_test,
)


def test_the_interval_is_students_widened_for_overlapping_folds():
    values = np.random.default_rng(0).normal(size=15)
    plain = stats.ttest_1samp(values, 0).confidence_interval()
    found = cross_validated_mean([values], folds=5)
    assert found.mean == pytest.approx(values.mean())
    assert found.high - found.low == pytest.approx((plain.high - plain.low) * np.sqrt(1 + 15 / 4))


def test_two_data_sets_combine_as_in_welchs_test():
    a, b = np.random.default_rng(1).normal(size=(2, 5)) * [[1], [3]]
    welch = stats.ttest_ind(a, -b, equal_var=False).confidence_interval()
    found = cross_validated_mean([a, b], folds=5)
    assert found.high - found.low == pytest.approx(
        (welch.high - welch.low) / 2 * np.sqrt(1 + 5 / 4)
    )


def test_equal_folds_have_no_spread():
    assert cross_validated_mean([[3, 3, 3]], folds=3) == (3, 3, 3)


def test_intervals_over_independent_runs_equal_scipys():
    a, b = np.random.default_rng(0).normal(size=6), np.random.default_rng(1).normal(1, 3, size=9)
    test = stats.ttest_ind(a, b, equal_var=False)
    found, p = welch_test(a, b)
    assert (found.low, found.high, p) == pytest.approx((*test.confidence_interval(), test.pvalue))
    assert independent_mean(a)[1:] == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())


def test_a_stratified_difference_is_welchs_in_one_stratum_and_averages_several():
    a, b, c, d = np.random.default_rng(2).normal(size=(4, 6)) * [[1], [3], [2], [1]]
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval(0.98)
    assert stratified_difference([a], [b], 0.98)[1:] == pytest.approx(tuple(welch))
    found = stratified_difference([a, c], [b, d])
    parts = [stats.sem(sample) ** 2 / 4 for sample in (a, b, c, d)]
    freedom = 5 * sum(parts) ** 2 / sum(part**2 for part in parts)
    expected = stats.t.interval(0.95, freedom, np.mean(a + c - b - d) / 2, sum(parts) ** 0.5)
    assert found[1:] == pytest.approx(expected)
