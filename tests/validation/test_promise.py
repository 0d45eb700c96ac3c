"""The tests of a promise and of a goal, on simulated rows."""

import numpy as np
import pytest
from scipy.stats import norm

from rocfront.core.goal import Goal
from rocfront.roc.counts import Confusion, Sample
from rocfront.validation.promise import Promise, rates_differ, run_checks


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


def test_a_large_fall_among_few_positives_does_not_hold():
    promised, new = Confusion(40, 111, 838, 162), Confusion(10, 16, 213, 37)
    checks = run_checks(Promise(promised, "", False, promised), Goal(), new, new, None)
    assert checks[1].rate == "tpr" and checks[1].outcome != "holds"
