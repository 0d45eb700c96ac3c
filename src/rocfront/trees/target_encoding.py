"""Target encoding: the shrunk mean label of a category, or of the joint value of a few columns.

A training row gets the mean without it and its group. That mean is lower where the row's own label
is positive, so a learner must let its score only rise with the encoding. For privacy, a category or
joint value of fewer than `MIN_CELL_ROWS` rows counts as unseen.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.core.duplicates import TrainingSet
from rocfront.core.privacy import MIN_CELL_ROWS, shared_rows
from rocfront.trees.binning import count_reached, look_up

_PRIOR_ROWS = 3.0
# Subtracting a row from a sum leaves a rounding error that depends on its label. A threshold
# between two otherwise equal values would read it, so encodings are rounded.
_DECIMALS = 9


class TargetEncoding(NamedTuple):
    """The mean label of each category of a column, and last the prevalence, for any other."""

    column: int
    means: Floats

    @classmethod
    def fit(cls, column: int, n_categories: int, training: TrainingSet) -> tuple[Self, Floats]:
        """Return the encoding, and each row's mean without it and its group."""
        means, held_out = _mean_labels(training.matrix[:, column], n_categories, training)
        return cls(column, means), held_out

    def codes(self, matrix: Floats) -> Floats:
        """Return each row's position in `means`, which is negative or NaN for the last."""
        return matrix[:, self.column]

    def scores(self, matrix: Floats) -> Floats:
        """Return each row's encoding."""
        return look_up(self.means, self.codes(matrix))


class Cross(NamedTuple):
    """The target encoding of the joint values of some columns.

    Attributes
    ----------
    columns : list of int
    levels : list of ndarray
        Each column's distinct values, sorted, with minus infinity for a missing one.
    cells : ndarray
        The joint values of enough rows, as sorted flat indices into the product of `levels`.
    means : ndarray
        Each cell's shrunk mean label, and last the prevalence, for any other cell.
    """

    columns: list[int]
    levels: list[Floats]
    cells: Counts
    means: Floats

    @classmethod
    def fit(cls, columns: list[int], training: TrainingSet) -> tuple[Self, Floats]:
        """Return the encoding, and each row's mean without it and its group."""
        values = as_levels(training.matrix[:, columns])
        _, cells, row_cells = _joint_values(values)
        is_common = shared_rows(row_cells.astype(float), len(cells), training) >= MIN_CELL_ROWS
        kept = is_common[row_cells]
        codes = np.full(len(kept), np.nan)
        levels, cells, codes[kept] = _joint_values(values[kept])
        means, held_out = _mean_labels(codes, len(cells), training)
        return cls(columns, levels, cells, means), held_out

    def codes(self, matrix: Floats) -> Counts:
        """Return each row's position in `means`, which is -1 for the last."""
        flat = np.zeros(len(matrix), np.int64)
        is_known = np.ones(len(matrix), dtype=bool)
        for j, levels in zip(self.columns, self.levels, strict=True):
            position = _positions(levels, as_levels(matrix[:, j]))
            flat = flat * len(levels) + position
            is_known &= position >= 0
        return _positions(self.cells, np.where(is_known, flat, -1))

    def scores(self, matrix: Floats) -> Floats:
        """Return each row's encoding."""
        return self.means[self.codes(matrix)]


def scores_in_bag(
    encoding: TargetEncoding | Cross,
    training: TrainingSet,
    in_bag: Booleans,
    rng: np.random.Generator,
) -> Floats:
    """Return every training row's encoding by the labels of the rows `in_bag` alone.

    New rows get the means of all rows, which differ from a bag's by chance. A learner that told
    cells apart by such a difference would score new rows unlike its out-of-bag ones, and overspend
    a budget. So a row of the bag gets its held-out mean as it might be after the other rows have
    joined, with their number and labels drawn at random.
    """
    codes = encoding.codes(training.matrix).astype(float)
    bag = TrainingSet(codes[in_bag, None], training.sample[in_bag])
    if bag.y.all() or not bag.y.any():
        return np.zeros(len(codes))
    n_cells = len(encoding.means) - 1
    means, held_out = _mean_labels(codes[in_bag], n_cells, bag)

    rows = shared_rows(codes[in_bag], n_cells, bag)
    others = look_up(np.append(np.maximum(rows - 1, 0), 0), codes[in_bag])
    joining = rng.poisson(others * (len(codes) / len(bag.y) - 1))
    positives = rng.binomial(joining, held_out)
    grown = held_out + (positives - joining * held_out) / (others + joining + _PRIOR_ROWS)

    scores = look_up(means, codes)
    scores[in_bag] = grown.round(_DECIMALS)
    return scores


def shrunk_means(
    cells: Counts, n_cells: int, values: Floats, weights: Floats, groups: Counts | None
) -> tuple[Floats, Floats]:
    """Return each cell's sum of `values` over its weight, and that without each row's group."""
    sums = np.bincount(cells, values, n_cells)
    totals = np.bincount(cells, weights, n_cells)
    if groups is not None:
        own = pd.factorize(groups * len(sums) + cells)[0]
        values = np.bincount(own, values)[own]
        weights = np.bincount(own, weights)[own]
    held_out = (sums[cells] - values) / (totals[cells] - weights + _PRIOR_ROWS)
    return sums / (totals + _PRIOR_ROWS), held_out


def as_levels(values: Floats) -> Floats:
    """Return values that can be compared and sorted: missing is minus infinity, and -0.0 is 0.0."""
    return np.where(np.isnan(values), -np.inf, values + 0.0)


def _mean_labels(codes: Floats, n_categories: int, training: TrainingSet) -> tuple[Floats, Floats]:
    """Return the `means` of an encoding, and each row's mean without it and its group."""
    is_common = shared_rows(codes, n_categories, training) >= MIN_CELL_ROWS
    known = look_up(np.append(is_common, False), codes)
    weights = training.weights
    prevalence = np.average(training.y, weights=weights)
    excess = weights * (training.y - prevalence)
    groups = None if training.groups is None else training.groups[known]
    held_out = np.zeros(len(codes))
    effects, held_out[known] = shrunk_means(
        codes[known].astype(np.int64), n_categories, excess[known], weights[known], groups
    )
    means = prevalence + np.append(effects, 0.0)
    return means.round(_DECIMALS), (prevalence + held_out).round(_DECIMALS)


def _joint_values(values: Floats) -> tuple[list[Floats], Counts, Counts]:
    """Return the `levels` and the `cells` of a `Cross` of these columns, and each row's cell."""
    found = [np.unique(column, return_inverse=True) for column in values.T]
    levels, ranks = map(list, zip(*found, strict=True))
    flat = np.ravel_multi_index(ranks, [max(len(one), 1) for one in levels])
    cells, codes = np.unique(flat, return_inverse=True)
    return levels, cells, codes


@kernel
def _positions(known: Floats | Counts, values: Floats | Counts) -> Counts:
    """Return the position of each value among the increasing `known` ones, or -1."""
    found = np.empty(len(values), np.int64)
    count_reached(known, values, found)
    for row in range(len(values)):
        last = found[row] - 1
        found[row] = last if last >= 0 and known[last] == values[row] else -1
    return found
