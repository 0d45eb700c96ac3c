"""The binner, the split search and the target encoder, against their definitions."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rocfront.compiled import kernel
from rocfront.core.duplicates import TrainingSet
from rocfront.roc.counts import Sample
from rocfront.roc.rounding import central_threshold
from rocfront.trees.binning import CategoryBins, NumberBins
from rocfront.trees.split_search import best_partition
from rocfront.trees.target_encoding import Cross, TargetEncoding, scores_in_bag


def test_thresholds_split_the_rows_as_their_bins_do_and_lie_in_the_gaps():
    values = np.array([np.nan, 1.0, 1.0, 3.0, 10.0, np.nextafter(10, 11)])
    bins = NumberBins.fit(values, np.unique)
    assert bins.indices(values).tolist() == [0, 1, 1, 2, 3, 4]
    assert bins.thresholds()[1:3].tolist() == [2.0, 6.5]
    for index, threshold in enumerate(bins.thresholds()):
        assert_array_equal(values >= threshold, bins.indices(values) > index)


def test_a_column_without_values_has_only_the_bin_of_missing_ones():
    bins = NumberBins.fit(np.full(3, np.nan), np.unique)
    assert (bins.indices(np.full(3, np.nan)).tolist(), len(bins.thresholds())) == ([0] * 3, 0)


@pytest.mark.parametrize("kind", ["numbers", "ranks", "categories"])
def test_conditions_hold_in_just_the_bins_that_pass(kind):
    values = np.array([np.nan, -1, 0, 1, 2, 3, 4, 5])
    bins = NumberBins.fit(values, lambda ordered: np.array([0.5, 2, 5]))
    if kind == "ranks":
        bins = bins.of_ranks(6)
    if kind == "categories":
        bins = CategoryBins.naming(np.array([4, 0, 2]), 6)
    for passes in map(np.array, itertools.product([False, True], repeat=bins.n_bins)):
        is_interval = (np.diff(np.flatnonzero(passes[1:])) == 1).all()
        if is_interval or kind == "categories":
            holds = [one.passes(values) for one in bins.conditions(0, passes, central_threshold)]
            assert_array_equal(np.all(holds, axis=0), passes[bins.indices(values)])


@kernel
def partition(histogram, is_ordered, direction, is_upper):
    return best_partition(histogram, is_ordered, 2, direction, 2.0, 4, is_upper)


@pytest.mark.parametrize(("is_ordered", "direction"), [(True, 0), (True, -1), (False, 0)])
def test_the_partition_is_the_best_that_is_allowed(is_ordered, direction):
    def step(rows):
        return histogram[rows, 0].sum() / (histogram[rows, 1].sum() + 2)

    def gain(upper):
        sides = [(1, upper), (1, ~upper), (-1, upper | ~upper)]
        return sum(sign * step(rows) * histogram[rows, 0].sum() for sign, rows in sides)

    rng = np.random.default_rng(0)
    for has_missing in [False, True] * 20:
        histogram = np.column_stack([rng.normal(size=6), rng.random(6), np.full((6, 2), 4.0)])
        histogram[0] *= has_missing
        keys = np.arange(5) if is_ordered else [step(np.arange(6) == b) for b in range(1, 6)]
        splits = [
            np.append(missing, keys > cut)
            for cut in np.sort(keys)[:-1]
            for missing in (False, True)
        ]
        allowed = [upper for upper in splits if direction * (step(upper) - step(~upper)) >= 0]
        allowed += [np.arange(6) > 0] * has_missing
        is_upper = np.empty(6, dtype=bool)
        found = partition(histogram.copy(), is_ordered, direction, is_upper)
        assert found == pytest.approx(max([0, *map(gain, allowed)]))
        assert not found or gain(is_upper) == pytest.approx(found)
        assert has_missing or is_upper[0] == is_upper[2]


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("width", [1, 2])
def test_a_held_out_encoding_is_the_mean_of_the_other_rows(width, grouped):
    rng = np.random.default_rng(3)
    matrix, y = rng.integers(3, size=(60, 2)).astype(float)[:, :width], rng.random(60) < 0.4
    groups = rng.integers(20, size=60) if grouped else np.arange(60)
    training = TrainingSet(matrix, Sample(y, groups=groups))
    encoding, held_out = (
        Cross.fit([0, 1], training) if width == 2 else TargetEncoding.fit(0, 8, training)
    )

    def mean(rows):
        return (y[rows].sum() + 3 * y.mean()) / (rows.sum() + 3)

    cells = (matrix[:, None] == matrix).all(axis=2)
    others = cells & (groups[:, None] != groups)
    assert_allclose(held_out, list(map(mean, others)), atol=1e-9)
    assert_allclose(encoding.scores(matrix), list(map(mean, cells)), atol=1e-9)
    assert encoding.scores(np.array([[7.0, 0], [np.nan, 1]])) == pytest.approx(y.mean())


def test_the_last_digits_of_an_encoding_do_not_tell_the_rows_own_label():
    rng = np.random.default_rng(4)
    codes, y = np.repeat(np.arange(500.0), 4), rng.random(2000) < 0.3
    _, held_out = TargetEncoding.fit(0, 500, TrainingSet(codes[:, None], Sample(y)))
    assert len(np.unique(held_out)) == 4


@pytest.mark.parametrize("width", [1, 2])
def test_the_rows_of_a_bag_see_as_much_chance_as_the_other_rows_will_add(width):
    rng = np.random.default_rng(5)
    cells, y = rng.integers(400, size=40_000), rng.random(40_000) < 0.2
    matrix = np.column_stack([cells] if width == 1 else divmod(cells, 20)).astype(float)
    training, in_bag = TrainingSet(matrix, Sample(y)), rng.random(40_000) < 0.8
    encoding, final = (
        Cross.fit([0, 1], training) if width == 2 else TargetEncoding.fit(0, 400, training)
    )
    own, held_out = TargetEncoding.fit(
        0, 400, TrainingSet(cells[in_bag, None].astype(float), Sample(y[in_bag]))
    )
    scores = scores_in_bag(encoding, training, in_bag, rng)
    assert_allclose(scores[~in_bag], own.means[cells[~in_bag]])
    simulated, real = scores[in_bag] - held_out, final[in_bag] - held_out
    # The draws take the bag's mean for true. Its error is a fifth of the real change's variance.
    assert simulated.var() == pytest.approx(0.8 * real.var(), rel=0.15)
    assert abs(simulated.mean()) < 0.001
    assert abs(np.corrcoef(simulated, y[in_bag])[0, 1]) < 0.02
