"""Binning of columns into at most 256 bins, and conversion of a set of bins to a condition."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.roc.rounding import clear_of_rounding
from rocfront.rules.conditions import Condition

BinIndices = NDArray[np.uint8]

MISSING_BIN, OTHER_BIN = 0, 1
"""The bin of missing values, and in a column of categories that of rare and unseen ones."""

_MAX_BINS = 254
_MIN_CATEGORY_ROWS = 2


class BinnedColumns(NamedTuple):
    """A table as bin indices.

    Attributes
    ----------
    indices : ndarray of shape (rows, columns)
        The bin of each value.
    n_bins : ndarray of shape (columns,)
        The number of bins, counting `MISSING_BIN` and `OTHER_BIN` even if they are empty.
    is_numeric : ndarray of shape (columns,)
        Whether the column is numeric, as opposed to categorical.
    has_missing : ndarray of shape (columns,)
        Whether the column has missing values.
    bin_values : list of ndarray
        For numbers, the values on both sides of each gap between bins, with shape (gaps, 2). For
        categories, the category code of each bin after `OTHER_BIN`.
    """

    indices: BinIndices
    n_bins: Counts
    is_numeric: Booleans
    has_missing: Booleans
    bin_values: list[NDArray[Any]]

    def condition(self, column: int, bin_mask: NDArray[np.integer]) -> Condition:
        """Return the condition that passes the bins of `bin_mask`, with categories as codes."""
        missing, negated = bool(bin_mask[MISSING_BIN]), bool(bin_mask[1])
        differing = np.flatnonzero(bin_mask[2 : self.n_bins[column]] != negated)
        if not len(differing) and not self.has_missing[column]:
            # True on all training rows or on none: a constant, which simplification removes.
            missing = negated
        if not self.is_numeric[column]:
            listed = tuple(self.bin_values[column][differing].tolist())
            return Condition(column, None, listed, negated, missing)
        if not len(differing):
            return Condition(column, -math.inf, (), not negated, missing)
        threshold = round_between(*self.bin_values[column][differing[0]].tolist())
        return Condition(column, threshold, (), negated, missing)


def bin_columns(matrix: Floats, is_numeric: Booleans) -> BinnedColumns:
    """Bin a matrix of finite numbers, category codes and NaN."""
    indices = np.zeros(matrix.shape, dtype=np.uint8)
    n_bins, bin_values = np.empty(len(is_numeric), dtype=np.int64), []
    for j, column in enumerate(matrix.T):
        known = ~np.isnan(column)
        values, inverse, counts = np.unique(column[known], return_inverse=True, return_counts=True)
        if is_numeric[j]:
            starts = _bin_starts(values, counts)
            bins = 1 + np.searchsorted(starts, np.arange(len(values)), side="right")
            bin_values.append(np.column_stack([values[starts - 1], values[starts]]))
        else:
            frequent = np.sort(np.argsort(-counts, kind="stable")[:_MAX_BINS])
            frequent = frequent[counts[frequent] >= _MIN_CATEGORY_ROWS]
            bins = np.full(len(values), OTHER_BIN)
            bins[frequent] = np.arange(len(frequent)) + 2
            bin_values.append(values[frequent].astype(np.int64))
        indices[known, j], n_bins[j] = bins[inverse], len(bin_values[j]) + 2
    return BinnedColumns(
        indices, n_bins, is_numeric, (indices == MISSING_BIN).any(axis=0), bin_values
    )


def _bin_starts(values: Floats, counts: Counts) -> Counts:
    """Return the indices of the distinct values at which a new bin starts."""
    if len(counts) <= _MAX_BINS:
        return np.arange(1, len(counts))
    # One very common value must not use up the bins, and the tails, where rare classes and low
    # false positive rates lie, get finer ones.
    mass = np.cumsum(np.minimum(counts, counts.sum() / _MAX_BINS))
    uniform = np.linspace(0, 1, _MAX_BINS)
    levels = 0.2 * uniform + 0.4 * (1 - np.cos(np.pi * uniform))
    quantiles = np.unique(values[np.searchsorted(mass, levels * mass[-1]).clip(0, len(values) - 1)])
    # An edge at the roundest number between two quantiles recovers man-made limits, such as 1000.
    edges = [round_between(low, high) for low, high in pairwise(quantiles.tolist())]
    return np.searchsorted(values, edges)


def round_between(low: float, high: float) -> float:
    """Return a number of few digits that is above `low` and at most `high`, near their middle."""
    if low < 0 <= high:
        return 0.0
    if high.is_integer() and high - low == 1:
        return high
    middle = low / 2 + high / 2
    low, high = clear_of_rounding(low, high)
    for digits in range(17):
        for near in (middle, high):
            if low < (rounded := float(f"{near:.{digits}e}")) <= high:
                return rounded
    return high
