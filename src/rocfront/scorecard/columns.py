"""The binned columns, and the items that they allow.

An *item* is a set of one column's bins. The bins of all columns are numbered in one sequence, so a
*histogram* of the whole table is one array, and one sparse product fills it.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.core.privacy import MIN_CELL_ROWS, shared_rows
from rocfront.roc.rounding import UNIT_SECONDS, roundest_threshold
from rocfront.rules.expressions import Condition
from rocfront.schema.column import Column
from rocfront.schema.schema import Schema
from rocfront.trees.binning import MISSING_BIN, OTHER_BIN, Bins, CategoryBins, NumberBins, look_up

_MAX_BINS = 48
# However common a value is, it takes the place of at most this many bins.
_MAX_BINS_PER_VALUE = 4
# The log-likelihood by which a split must beat the round ones, to start a bin of its own.
_EXACT_SPLIT_GAIN = 4.0
# Keeps the Newton step of an empty bin at 0.
_LEAST_HESSIAN = 0.1


class BinnedColumn(NamedTuple):
    """The bins of one column, and its monotonic constraint."""

    bins: Bins
    direction: int
    unit_seconds: int

    @classmethod
    def fit(cls, j: int, source: Column, direction: int, training: TrainingSet) -> Self:
        """Bin column `j` of the training rows."""
        values = np.ascontiguousarray(training.matrix[:, j])
        n_categories = len(source.categories)
        unit_seconds = UNIT_SECONDS.get(source.kind, 0)
        if source.kind == "category" and not source.ordered:
            is_shared = shared_rows(values, n_categories, training) >= MIN_CELL_ROWS
            return cls(CategoryBins.naming(np.flatnonzero(is_shared), n_categories), 0, 0)
        intervals = _bin_numbers(values, training.y, unit_seconds)
        bins = intervals.of_ranks(n_categories) if source.kind == "category" else intervals
        return cls(bins, direction, unit_seconds)

    @property
    def is_ordered(self) -> bool:
        """Whether an item is a threshold, and not any set of categories."""
        return isinstance(self.bins, NumberBins) or self.bins.is_ordered

    def indices(self, values: Floats) -> Counts:
        """Return the bin of each training value. Categories may need more than a byte."""
        if isinstance(self.bins, NumberBins):
            return self.bins.indices(values, np.int64)
        return np.where(np.isnan(values), MISSING_BIN, look_up(self.bins.by_code, values))


class Item(NamedTuple):
    """The bins of one column whose rows earn points."""

    column: int
    passes: Booleans


class BinnedTable:
    """Some rows, with their bins `indices` in shape (columns, rows)."""

    def __init__(self, columns: list[BinnedColumn], indices: Counts) -> None:
        self.columns = columns
        self.indices = indices
        self.starts = np.cumsum([0, *(column.bins.n_bins for column in columns)])
        n_columns, n_rows = indices.shape
        cells = (indices.T + self.starts[:-1]).ravel()
        row_starts = n_columns * np.arange(n_rows + 1)
        shape = self.starts[-1], n_rows
        self._one_hot = sparse.csc_array((np.ones(len(cells)), cells, row_starts), shape)
        self.counts = self.histogram(np.ones(n_rows))

    @classmethod
    def fit(cls, training: TrainingSet, schema: Schema, monotonic: Counts) -> Self:
        """Bin every column of the training rows."""
        columns = [
            BinnedColumn.fit(j, source, monotonic[j], training)
            for j, source in enumerate(schema.sources)
        ]
        pairs = zip(columns, training.matrix.T, strict=True)
        return cls(columns, np.array([column.indices(values) for column, values in pairs]))

    def bins_of(self, column: int) -> slice:
        """Return a column's part of a histogram."""
        return slice(self.starts[column], self.starts[column + 1])

    def histogram(self, values: Floats) -> Floats:
        """Return the sums in each bin of `values`, whose first axis is the rows."""
        return self._one_hot @ values

    def row_sums(self, effects: Floats) -> Floats:
        """Return each row's sum of `effects`, which has a value for every bin."""
        return effects @ self._one_hot

    def holds(self, item: Item) -> Booleans:
        """Return which rows earn the points of an item."""
        return item.passes[self.indices[item.column]]

    def design(self, items: list[Item]) -> Floats:
        """Return ones for the intercept, and then where each item holds, in shape (terms, rows)."""
        return np.array([np.ones(self.indices.shape[1]), *map(self.holds, items)])

    def condition(self, item: Item) -> Condition:
        """Return an item as a condition, worded briefly where no training row decides that."""
        column = self.columns[item.column]
        is_seen = self.counts[self.bins_of(item.column)] > 0
        passes = item.passes.copy()
        passes[MISSING_BIN] &= is_seen[MISSING_BIN]
        if not column.is_ordered and not is_seen[OTHER_BIN]:
            # The condition lists the categories on the other side, which should be the fewer.
            named = passes[OTHER_BIN + 1 :]
            passes[OTHER_BIN] = 2 * named.sum() > len(named)
        between = partial(roundest_threshold, unit_seconds=column.unit_seconds)
        (condition,) = column.bins.conditions(item.column, passes, between)
        return condition


class Cuts:
    """Every way to cut a column in two, as the prefixes of sequences of its bins.

    A column of numbers has its bins in order, after the missing values. If there are any, a second
    sequence has them last. Categories are sorted by their Newton steps, since the best set of
    categories is then a prefix.

    Attributes
    ----------
    directions : ndarray of shape (cuts,)
        1 where only the rest of the column may earn points, -1 where only the prefix may, else 0.
    """

    def __init__(self, table: BinnedTable) -> None:
        self._table = table
        sequences, owners, directions = [], [], []
        for j, column in enumerate(table.columns):
            bins = np.arange(table.starts[j], table.starts[j + 1])
            sequences.append(bins)
            owners.append(j)
            # The missing values have no place in the order, so a cut around them alone is free.
            directions += [0] + [column.direction] * (len(bins) - 1)
            if column.is_ordered and table.counts[bins[MISSING_BIN]]:
                sequences.append(np.roll(bins, -1))
                owners.append(j)
                directions += [column.direction] * len(bins)
        lengths = np.array([len(sequence) for sequence in sequences])
        self.directions = np.array(directions)
        self._bins = np.concatenate(sequences)
        self._columns = np.repeat(owners, lengths)
        self._firsts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        is_ordered = np.array([column.is_ordered for column in table.columns])
        self._of_categories = np.flatnonzero(~is_ordered[self._columns])

    def order(self, gradients: Floats, hessians: Floats) -> Counts:
        """Return all the sequences, end to end, given two histograms."""
        order = self._bins.copy()
        bins = order[self._of_categories]
        steps = gradients[bins] / (hessians[bins] + _LEAST_HESSIAN)
        order[self._of_categories] = bins[np.lexsort((steps, self._columns[self._of_categories]))]
        return order

    def sums(self, order: Counts, histogram: Floats) -> Floats:
        """Return the sums of a histogram over each prefix."""
        running = np.zeros((len(order) + 1, *histogram.shape[1:]))
        np.cumsum(histogram[order], axis=0, out=running[1:])
        return running[1:] - running[self._firsts]

    def listed(self, order: Counts) -> Counts:
        """Return the number of categories that each cut's condition lists, beyond the first."""
        cuts = self._of_categories
        columns = self._columns[cuts]
        starts = self._table.starts
        # A condition lists the side that does not have the unseen categories.
        is_other = np.zeros(starts[-1])
        is_other[starts[:-1] + OTHER_BIN] = 1
        has_other = self.sums(order, is_other)[cuts] > 0
        in_prefix = cuts - self._firsts[cuts] + 1
        listed = np.zeros(len(order), dtype=np.int64)
        listed[cuts] = np.where(has_other, np.diff(starts)[columns] - in_prefix, in_prefix)
        return np.maximum(listed - 1, 0)

    def item(self, order: Counts, cut: int, is_prefix: bool) -> Item:
        """Return one side of a cut."""
        j = int(self._columns[cut])
        passes = np.full(self._table.columns[j].bins.n_bins, not is_prefix)
        passes[order[self._firsts[cut] : cut + 1] - self._table.starts[j]] = is_prefix
        return Item(j, passes)


def _bin_numbers(values: Floats, y: Booleans, unit_seconds: int) -> NumberBins:
    """Start bins at round numbers, near the quantiles of the rows and of the rarer class.

    One more starts at the column's best split, if that is clearly better than all the others.
    """
    is_minority = y if 2 * y.sum() < len(y) else ~y
    weights = 1 / len(y) + is_minority / is_minority.sum()
    known = ~np.isnan(values)

    def choose_starts(_: Floats) -> Floats:
        distinct, positions = np.unique(values[known], return_inverse=True)
        if len(distinct) <= _MAX_BINS:
            return distinct
        mass = np.bincount(positions, weights[known])
        mass = np.minimum(mass, _MAX_BINS_PER_VALUE * mass.sum() / _MAX_BINS).cumsum()
        reached = mass.searchsorted(np.linspace(0, mass[-1], _MAX_BINS))
        quantiles = distinct[np.unique(reached)].tolist()
        starts = np.array([roundest_threshold(*pair, unit_seconds) for pair in pairwise(quantiles)])
        gains = _split_gains(positions, y[known])
        best_round = gains[distinct.searchsorted(starts)].max(initial=0)
        if gains.max() > best_round + _EXACT_SPLIT_GAIN:
            starts = np.append(starts, distinct[gains.argmax()])
        return starts

    return NumberBins.fit(values, choose_starts)


def _split_gains(positions: Counts, y: Booleans) -> Floats:
    """Return the log-likelihood that a split just below each distinct value gains."""

    def log_likelihood(rows: Floats, positives: Floats) -> Floats:
        negatives = rows - positives
        return xlogy(positives, positives) + xlogy(negatives, negatives) - xlogy(rows, rows)

    counts = np.array([np.bincount(positions), np.bincount(positions, y)])
    below = counts.cumsum(axis=1) - counts
    above = counts.sum(axis=1, keepdims=True) - below
    both = log_likelihood(*below) + log_likelihood(*above)
    return both - both[0]
