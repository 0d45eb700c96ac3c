"""Evolution on large tables uses a limited number of rows and bins."""

import warnings

import numpy as np
import pytest
import reference_evolution as plain

from rocfront import RocfrontError, evolve_pool
from rocfront.evolution import nsga2, pareto
from rocfront.evolution.algorithm import snapshots
from rocfront.evolution.members import LinearScorers
from rocfront.evolution.roc_bins import RocBins, select_bins
from rocfront.seeds import proportional_sample, stratified_sample


def table(rows, positives):
    rng = np.random.default_rng(0)
    y = rng.permutation(rows) < positives
    return rng.normal(size=(rows, 3)) + y[:, None], y


def reference_bins(negatives, limit):
    return [n + int((negatives - limit) * (n / (limit - 1)) ** 2) for n in range(limit)]


@pytest.mark.parametrize(("negatives", "limit"), [(3, 2), (513, 512), (3900, 512), (10**7, 512)])
def test_selected_bins_span_the_curve_and_are_densest_at_its_start(negatives, limit):
    kept = select_bins(negatives, limit)
    assert kept.tolist() == reference_bins(negatives, limit)
    assert (kept[0], kept[-1]) == (0, negatives - 1)
    assert (np.diff(kept) > 0).all()
    assert (kept <= np.linspace(0, negatives - 1, limit)).all()


@pytest.mark.parametrize("decimals", [0, 12])
def test_subsampled_bins_equal_the_definition(decimals):
    scores, y = table(2500, 400)
    scores = np.tile(scores.round(decimals), 20) * np.linspace(-1, 1, 60)
    found = RocBins(scores, y, 50).evaluate(LinearScorers(np.eye(60), np.zeros(60)))
    expected = [plain.bins(column, y)[reference_bins(2100, 50)].tolist() for column in scores.T]
    assert found.tolist() == expected


@pytest.mark.parametrize(("positives", "taken"), [(1, 1), (50, 50), (300, 50), (990, 90)])
def test_the_minority_class_fills_up_to_half_of_the_sample(positives, taken):
    _, y = table(1000, positives)
    sample = stratified_sample(y, 100, np.random.default_rng(0), minority_share=0.5)
    assert (len(set(sample)), y[sample].sum()) == (100, taken)


@pytest.mark.parametrize("kind", ["linear", "tree"])
def test_selection_on_a_large_table_is_deaps_on_the_samples_bins(kind, monkeypatch):
    X, y = table(5000, 60)
    seen = []
    monkeypatch.setattr(nsga2, "select", lambda *given: seen.append(given) or pareto.select(*given))
    with pytest.warns(UserWarning, match="300 of the 5,000 rows.*20 of 240.*max_rows and max_bins"):
        pool = evolve_pool(X, y, kind, 20, 3, 0, max_rows=300, max_bins=20)
    sample = stratified_sample(y, 300, np.random.default_rng(0), minority_share=0.5)
    bins = [plain.bins(s, y[sample])[reference_bins(240, 20)] for s in pool.scores(X[sample]).T]
    candidates, count = seen[-1]
    assert np.array_equal(bins, candidates[plain.select(candidates, count)[0]])


@pytest.mark.parametrize(
    ("rows", "lifted"), [(2000, {}), (4500, {"max_rows": 4500, "max_bins": 4500})]
)
def test_small_tables_and_raised_limits_leave_nothing_out(rows, lifted):
    X, y = table(rows, 10)
    with warnings.catch_warnings(action="error"):
        pool = evolve_pool(X, y, "linear", 10, 3, 0, **lifted)
        whole = evolve_pool(X, y, "linear", 10, 3, 0, max_rows=None, max_bins=None)
    assert pool.to_dict() == whole.to_dict()


def test_the_warning_points_at_the_caller_and_names_only_the_limit_that_applies():
    with pytest.warns(UserWarning, match="512 of 1,991 ROC bins.*raise max_bins;") as caught:
        evolve_pool(*table(2001, 10), "linear", 4, 1)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("extra", [{}, {"validation": 0.3}, {"diversity": True}])
def test_snapshots_print_what_they_leave_out(extra, capsys):
    [(_, pool)] = snapshots(*table(9000, 30), [2], population=6, random_state=0, **extra)
    assert len(pool) == 6
    assert "4,000 of the 9,000 rows and 512 of" in capsys.readouterr().out


@pytest.mark.parametrize("bad", [{"max_rows": 3}, {"max_rows": 0.5}, {"max_bins": 1}])
def test_unusable_limits_are_refused(bad):
    with pytest.raises(RocfrontError, match=next(iter(bad))):
        evolve_pool(*table(20, 10), **bad)


@pytest.mark.parametrize(("positives", "taken"), [(10, 10), (200, 100), (12_500, 1000)])
def test_a_proportional_sample_keeps_a_rare_class(positives, taken):
    y = np.arange(50_000) < positives
    sample = proportional_sample(y, 4000, np.random.default_rng(0), min_minority=100)
    assert np.bincount(y[sample]).tolist() == [4000 - taken, taken]
