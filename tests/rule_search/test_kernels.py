"""The search for one condition, against brute force."""

import itertools

import numpy as np
import pytest

from rocfront.core.duplicates import TrainingSet
from rocfront.roc.counts import Sample
from rocfront.rule_search.beam_search import beam_search
from rocfront.rule_search.best_tests import SplitProblem
from rocfront.rule_search.columns import SUBSETS, BinnedTable, Domain
from rocfront.rule_search.formulas import decode
from rocfront.rule_search.model import evaluate_rules


@pytest.mark.parametrize("seed", range(10))
def test_one_condition_is_the_best_of_all_at_every_slope(seed):
    rng = np.random.default_rng(seed)
    matrix = np.where(rng.random((90, 3)) < 0.1, np.nan, rng.integers([20, 4, 4], size=(90, 3)))
    domains = [Domain(), Domain(), Domain(4, SUBSETS)]
    binned = BinnedTable.fit(TrainingSet(matrix, Sample(np.arange(90) < 30)), domains)
    (negative, positive), slopes = rng.integers(1000, size=(2, 90)) ** 2, np.array([0.7, 1, 1.5])
    weights = positive << 32 | negative
    problem = SplitProblem.of(binned.indices, binned.n_bins, weights, slopes, np.zeros(3))
    formulas, _ = beam_search(problem, binned.allowed, 1, 1)
    found = evaluate_rules([decode(one, 1, binned.columns) for one in formulas], matrix).T

    tests = [(j, matrix[:, j] >= t) for j in (0, 1) for t in range(21)]
    tests += [(j, matrix[:, j] < t) for j in (0, 1) for t in range(21)]
    subsets = [s for size in range(5) for s in itertools.combinations(range(4), size)]
    tests += [(2, np.isin(matrix[:, 2], subset)) for subset in subsets]
    for slope in slopes:
        gain = positive - slope * negative
        best = max(gain @ t + max(0, gain @ np.isnan(matrix[:, j])) for j, t in tests)
        assert max(0, gain.sum(), *(found @ gain)) == pytest.approx(best)
