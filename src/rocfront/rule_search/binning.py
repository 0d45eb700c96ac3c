"""Columns cut into at most 256 bins, and sets of bins turned back into conditions."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Counts, Floats
from rocfront.rules.conditions import Condition

Codes = NDArray[np.uint8]

MISSING, OTHER = 0, 1
"""The bin of missing values, and in a column of categories that of rare and unseen ones."""

_MAX_BINS = 254
_MIN_ROWS = 2


class Bins(NamedTuple):
    """A table as bin numbers.

    Attributes
    ----------
    codes : ndarray of shape (rows, columns)
    sizes : ndarray of shape (columns,)
        The number of bins, counting `MISSING` and `OTHER` even if they are empty.
    ordered : ndarray of shape (columns,)
        Whether the column holds numbers.
    incomplete : ndarray of shape (columns,)
        Whether the column has missing values.
    contents : list of ndarray
        For numbers, the values on both sides of each gap between bins, with shape (gaps, 2). For
        categories, the category code of each bin after `OTHER`.
    """

    codes: Codes
    sizes: Counts
    ordered: NDArray[np.bool_]
    incomplete: NDArray[np.bool_]
    contents: list[NDArray[Any]]

    def condition(self, column: int, passes: NDArray[np.integer]) -> Condition:
        """Return the test that the bins `passes` pass, by column position and category code."""
        missing, negated = bool(passes[MISSING]), bool(passes[1])
        others = np.flatnonzero(passes[2 : self.sizes[column]] != negated)
        if not len(others) and not self.incomplete[column]:
            # True on all training rows or on none: a constant, which simplification removes.
            missing = negated
        if not self.ordered[column]:
            listed = tuple(self.contents[column][others].tolist())
            return Condition(column, None, listed, negated, missing)
        if not len(others):
            return Condition(column, -math.inf, (), not negated, missing)
        threshold = round_between(*self.contents[column][others[0]].tolist())
        return Condition(column, threshold, (), negated, missing)


def cut(matrix: Floats, ordered: NDArray[np.bool_]) -> Bins:
    """Bin a matrix of finite numbers, category codes and NaN."""
    codes = np.zeros(matrix.shape, dtype=np.uint8)
    sizes, contents = np.empty(len(ordered), dtype=np.int64), []
    for j, column in enumerate(matrix.T):
        known = ~np.isnan(column)
        values, places, counts = np.unique(column[known], return_inverse=True, return_counts=True)
        if ordered[j]:
            starts = _starts(values, counts)
            bins = 1 + np.searchsorted(starts, np.arange(len(values)), side="right")
            contents.append(np.column_stack([values[starts - 1], values[starts]]))
        else:
            common = np.sort(np.argsort(-counts, kind="stable")[:_MAX_BINS])
            common = common[counts[common] >= _MIN_ROWS]
            bins = np.full(len(values), OTHER)
            bins[common] = np.arange(len(common)) + 2
            contents.append(values[common].astype(np.int64))
        codes[known, j], sizes[j] = bins[places], len(contents[j]) + 2
    return Bins(codes, sizes, ordered, (codes == MISSING).any(axis=0), contents)


def _starts(values: Floats, counts: Counts) -> Counts:
    """Return the distinct values, by position, at which a new bin starts."""
    if len(counts) <= _MAX_BINS:
        return np.arange(1, len(counts))
    # One very common value must not use up the bins, and the tails, where rare classes and low
    # false positive rates lie, get finer ones.
    mass = np.cumsum(np.minimum(counts, counts.sum() / _MAX_BINS))
    even = np.linspace(0, 1, _MAX_BINS)
    shares = 0.2 * even + 0.4 * (1 - np.cos(np.pi * even))
    marks = np.unique(values[np.searchsorted(mass, shares * mass[-1]).clip(0, len(values) - 1)])
    # Cutting at the roundest number of each stretch finds limits that people set, such as 1000.
    cuts = [round_between(low, high) for low, high in pairwise(marks.tolist())]
    return np.searchsorted(values, cuts)


def round_between(low: float, high: float) -> float:
    """Return a number of few digits that is above `low` and at most `high`, near their middle."""
    if low < 0 <= high:
        return 0.0
    if high.is_integer() and high - low == 1:
        return high
    middle = low / 2 + high / 2
    for digits in range(17):
        for near in (middle, high):
            if low < (rounded := float(f"{near:.{digits}e}")) <= high:
                return rounded
    return high
