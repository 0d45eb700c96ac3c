"""Ranks, tests and budgets, against independent computations and on equal methods."""

import io
import re
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from report_pages import words
from scipy import stats
from simulated_study import results_of, write_report

from rocfront.report.comparison import budgets
from rocfront.report.comparison.ranking import Ranking, datasets_needed
from rocfront.report.comparison.tables import deployed_table, question_tables
from rocfront.report.style import looks
from rocfront.roc.inference import holm
from rocfront.study.measures import FAIR


def simulated(datasets, leads, seed=0, names=None):
    rng = np.random.default_rng(seed)
    means = rng.uniform(70, 90, (datasets, 1)) + leads + rng.normal(0, 0.3, (datasets, len(leads)))
    return results_of(means[..., None] + rng.normal(0, 0.3, (*means.shape, 5)), names)


def said(folder, datasets, leads):
    """Return the text of both pages, for methods m0, m1, ... of which each is twice as slow."""
    rng = np.random.default_rng(0)
    means = rng.uniform(70, 90, (datasets, 1)) + leads + rng.normal(0, 0.3, (datasets, len(leads)))

    def auc(dataset, method, _):
        return means[int(dataset[1:]), int(method[1:])] / 100

    methods = [f"m{place}" for place in range(len(leads))]
    names = [f"d{place}" for place in range(datasets)]
    return words(" ".join(write_report(folder, methods, names, auc=auc, draws=False).values()))


def test_holms_method_is_the_closure_of_bonferronis():
    p = [0.03, 0.001, 0.4, 0.012, 0.03, 0.9]
    subsets = [s for size in range(1, 7) for s in combinations(range(6), size)]
    closed = [max(len(s) * min(p[j] for j in s) for s in subsets if i in s) for i in range(6)]
    assert holm(p) == pytest.approx(np.minimum(closed, 1))


def test_two_methods_are_tested_by_every_flip_of_the_signs():
    results = simulated(9, [0.3, 0])
    gaps = np.array(
        [(results.values(d, "m0") - results.values(d, "m1")).mean() for d in results.datasets]
    )
    ranks, pair = stats.rankdata(abs(gaps)), Ranking(results, FAIR).pairs["m1", "m0"]
    flipped = abs(np.array(list(product([-1, 1], repeat=9))) @ ranks)
    assert pair.p_datasets == pytest.approx((flipped >= abs(np.sign(gaps) @ ranks)).mean())
    assert pair.over_datasets[1:] == pytest.approx(
        stats.ttest_1samp(-gaps, 0).confidence_interval(), abs=1e-5
    )
    assert (pair.wins, pair.losses) == ((gaps < -0.1).sum(), (gaps > 0.1).sum())


@pytest.mark.parametrize("pairs", [1, 3, 66, 300])
def test_too_few_data_sets_are_those_on_which_no_result_could_count(pairs):
    needed = datasets_needed(pairs)
    least = [pairs * stats.wilcoxon(np.arange(1, n + 1)).pvalue for n in (needed, needed - 1)]
    assert least[0] <= 0.05 < least[1]


def test_the_opening_names_the_leader_and_those_that_cannot_be_told_from_it(tmp_path):
    text = said(tmp_path, 20, [0, 3, 3.05, -3])
    assert re.search(r"Use (m1, though m2|m2, though m1) cannot be told from it\.", text)
    assert "It is ahead of m0 and m3" in text
    assert "Of the 2 leading methods, m1 is the fastest. A typical fit takes 0.2 s of CPU" in text
    found = Ranking(simulated(20, [0, 3, 3.05, -3]), FAIR)
    assert (found.groups(), found.ranks["m3"]) == ([(0, 1)], 4)


@pytest.mark.parametrize("datasets", [1, 4])
def test_few_data_sets_leave_the_answer_to_the_folds(tmp_path, datasets):
    text = said(tmp_path, datasets, [0, 5, 0])
    assert "Use m1: it is ahead of every other method." in text
    assert "rests on the folds" in text
    assert "too few data sets" in text
    assert Ranking(simulated(datasets, [0, 5, 0]), FAIR).groups() == [(0, 2)]


def test_identical_methods_are_not_told_apart(tmp_path):
    found = Ranking(results_of(np.full((10, 3, 5), 100.0)), FAIR).summary()
    assert (found["behind"], set(found["ranks"].values())) == ([], {2})
    assert "its lead could be chance" in said(tmp_path, 10, [0, 0, 0])


def test_equal_methods_are_seldom_told_apart():
    rankings = (Ranking(simulated(10, [0, 0, 0], seed), FAIR) for seed in range(40))
    wrong = sum(any(pair.sign for pair in ranking.pairs.values()) for ranking in rankings)
    assert wrong <= stats.binom.ppf(0.95, 40, 0.05)


def test_the_pools_are_also_compared_on_the_large_data_sets():
    results = simulated(12, [0, 2, 5, 5], names=["LRS", "LRS-IBC", "Pool", "Pool-IBC"])
    tables = question_tables(results, {f"d{n}": 250 * n for n in range(12)})
    assert [[cell.text for cell in row[:4]] for row in tables["pool_against_subspaces"].rows] == [
        [scope, difference, "ahead", wins]
        for scope, wins in [("All", "12"), ("2,000 rows or more", "4")]
        for difference in ["Pool minus LRS", "Pool-IBC minus LRS-IBC"]
    ]
    assert [row[2].text for row in tables["ibc_against_pool"].rows[:2]] == [
        "ahead",
        "not told apart",
    ]


def test_budgets_pool_the_folds_and_charge_for_overspending():
    columns = ["dataset", "repeat", "fold", "fp", "tp", "negatives"]
    counts = pd.DataFrame(
        [
            *[("d0", 0, 0, 0, 10, 250), ("d0", 0, 1, 10, 30, 250)],
            *[("d0", 1, 0, 0, 10, 250), ("d0", 1, 1, 0, 20, 250)],
            *[("d1", 0, 0, 0, 50, 250), ("d1", 0, 1, 0, 50, 249)],
        ],
        columns=columns,
    ).assign(method="m0", max_fpr=0.01, positives=50, optimistic_tp=25.0)
    rates = budgets.by_dataset(counts)
    assert rates["in_mean"].tolist() == ["yes", "no"]
    (row,) = budgets.budget_table(simulated(2, [0]), rates).rows
    assert (row[0].text, row[0].detail) == ("1%", "1 data set")
    assert [cell.values[""] for cell in row[2:]] == [(40 / 2 + 30) / 2, 35, 1, 50]
    assert budgets.unmeasured(budgets.by_dataset(counts.assign(max_fpr=0.001))) == ["0.1%"]


def test_no_two_methods_differ_in_colour_alone():
    drawn = looks([f"m{index}" for index in range(25)]).values()
    assert len({(look.marker, look.line) for look in drawn}) == 25


def test_deployed_points_are_compared_over_the_data_sets_with_enough_negatives():
    results = simulated(7, [0, 1], names=["Pool", "Pool-IBC"])
    rng = np.random.default_rng(0)
    fp, tp = rng.integers(5, 30, (7, 2)), rng.integers(20, 60, (7, 2))
    negatives = [100, *[1000] * 6]
    counts = pd.DataFrame(
        {"dataset": f"d{d}", "method": results.methods[m], "repeat": 0, "max_fpr": 0.01}
        | {"fp": fp[d, m], "tp": tp[d, m], "optimistic_tp": 0}
        | {"negatives": negatives[d], "positives": 100}
        for d, m in np.ndindex(fp.shape)
    )
    table = pd.read_csv(io.StringIO(deployed_table(results, budgets.by_dataset(counts)).csv()))
    assert table["Difference"].tolist() == ["Pool-IBC minus Pool"] * 2
    assert table["Measure data sets"].tolist() == [7, 6]
    within = (tp * np.minimum(1, 10 / fp))[1:]
    gaps, row = within[:, 1] - within[:, 0], table.iloc[1]
    expected = [gaps.mean(), *stats.ttest_1samp(gaps, 0).confidence_interval()]
    np.testing.assert_allclose(
        row[["Points", "Points low", "Points high"]].tolist(), expected, 1e-5
    )
    assert row["p, Wilcoxon"] == pytest.approx(stats.wilcoxon(gaps).pvalue)
    assert [row["Rival's FPR"], row["FPR"]] == pytest.approx(fp[1:].mean(axis=0) / 10)
