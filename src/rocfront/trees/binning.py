"""The binner: from a column to small integers, and from a set of those back to conditions.

Bin 0 holds the missing values, and the bins of known values follow. A learner decides only where
the bins of numbers start, or which categories get a bin of their own.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.roc.rounding import midway
from rocfront.rules.expressions import Condition

Bytes: TypeAlias = NDArray[np.uint8]
Positions: TypeAlias = NDArray[np.uint32]

ThresholdBetween: TypeAlias = Callable[[float, float], float]
"""Gives a threshold above its first argument, and at most its second."""

MISSING_BIN = 0
OTHER_BIN = 1
"""In a column of categories without an order, the bin of the rare and the unseen ones."""

# So many values and their counts fit in the first-level cache.
_BLOCK_ROWS = 1024


class NumberBins(NamedTuple):
    """Intervals of a column's values. Bin ``k + 1`` runs from ``lowest[k]`` to ``highest[k]``.

    Both ends are training values. Cut `k` is the gap between the bins ``k + 1`` and ``k + 2``.
    """

    lowest: Floats
    highest: Floats

    @classmethod
    def fit(cls, values: Floats, choose_starts: Callable[[Floats], Floats]) -> Self:
        """Start a bin at each number that `choose_starts` returns for the sorted, known values."""
        ordered = np.sort(values[~np.isnan(values)])
        if not len(ordered):
            return cls(ordered, ordered)
        starts = np.unique(np.append(0, ordered.searchsorted(choose_starts(ordered))))
        starts = starts[starts < len(ordered)]
        ends = np.append(starts[1:], len(ordered)) - 1
        return cls(ordered[starts], ordered[ends])

    @property
    def n_cuts(self) -> int:
        """The number of gaps between bins."""
        return max(len(self.lowest) - 1, 0)

    @property
    def n_bins(self) -> int:
        """The number of bins. The first two count even if they are empty."""
        return self.n_cuts + 2

    def indices(self, values: Floats, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """Return the bin of each training value."""
        return bin_indices(self.lowest, values, dtype)

    def gap(self, cut: int) -> tuple[float, float]:
        """Return the training values on either side of a cut."""
        return self.highest.item(cut), self.lowest.item(cut + 1)

    def thresholds(self) -> Floats:
        """Return a threshold midway below each bin. Every known value reaches the first."""
        first = np.full(min(len(self.lowest), 1), np.finfo(np.float64).min)
        return np.append(first, midway(self.highest[:-1], self.lowest[1:]))

    def of_categories(self, values: Floats) -> "CategoryBins":
        """Return these bins for categories that stand for `values`. The last is the unseen one."""
        bins = bin_indices(self.thresholds()[1:], values, np.int64) + 1
        return CategoryBins(bins, self.n_bins, is_ordered=True)

    def of_ranks(self, n_categories: int) -> "CategoryBins":
        """Return these bins for ordered categories, among which an unseen one ranks lowest."""
        return self.of_categories(np.append(np.arange(n_categories), -np.inf))

    def conditions(
        self, column: Any, passes: Booleans, between: ThresholdBetween
    ) -> list[Condition]:
        """Return the conditions that together hold in just the interval of bins that `passes`."""
        missing = bool(passes[MISSING_BIN])
        found = [
            Condition(column, between(*self.gap(cut)), (), bool(passes[cut + 1]), missing)
            for cut in _cuts(passes, self.n_bins)
        ]
        return found or [Condition(column, -np.inf, (), not passes[1], missing)]


class CategoryBins(NamedTuple):
    """Sets of a column's categories.

    Attributes
    ----------
    by_code : ndarray
        The bin of each category, and last that of an unseen one.
    n_bins : int
        The number of bins. The first two count even if they are empty.
    is_ordered : bool
        Whether a split keeps the order of the bins.
    """

    by_code: Counts
    n_bins: int
    is_ordered: bool = False

    @classmethod
    def naming(cls, codes: Counts, n_categories: int) -> Self:
        """Give each of `codes` its own bin, in that order. The others share `OTHER_BIN`."""
        by_code = np.full(n_categories + 1, OTHER_BIN)
        by_code[codes] = OTHER_BIN + 1 + np.arange(len(codes))
        return cls(by_code, len(codes) + 2)

    def indices(self, codes: Floats) -> Bytes:
        """Return the bin of each code. A negative code is that of an unseen category."""
        bins = np.where(np.isnan(codes), MISSING_BIN, look_up(self.by_code, codes))
        return bins.astype(np.uint8)

    def conditions(self, column: Any, passes: Booleans, _: ThresholdBetween) -> list[Condition]:
        """Return the conditions that together hold in just the bins that `passes`.

        Ordered bins get a condition for each end of their interval, as numbers do.
        """
        cuts = _cuts(passes, self.n_bins) if self.is_ordered else []
        sides = [(self.by_code > cut + 1) != passes[cut + 1] for cut in cuts]
        found = []
        for holds in sides or [passes[self.by_code]]:
            # The condition lists the categories that it treats unlike an unseen one.
            negated = bool(holds[-1])
            listed = tuple(np.flatnonzero(holds != negated).tolist())
            found.append(Condition(column, None, listed, negated, bool(passes[MISSING_BIN])))
        return found


Bins: TypeAlias = NumberBins | CategoryBins


def _cuts(passes: Booleans, n_bins: int) -> list[int]:
    """Return the cuts at which the known values change from passing to failing, or back."""
    return (passes[2:n_bins] != passes[1 : n_bins - 1]).nonzero()[0].tolist()


def commonest(counts: Counts, limit: int, min_count: int) -> Counts:
    """Return up to `limit` codes that occur at least `min_count` times, the commonest first."""
    codes = np.argsort(-counts, kind="stable")[:limit]
    return codes[counts[codes] >= min_count]


def count_categories(codes: Floats, n_categories: int) -> Counts:
    """Return the number of rows of each category."""
    return np.bincount(codes[codes >= 0].astype(np.intp), minlength=n_categories)


def look_up(table: NDArray[Any], codes: Floats) -> NDArray[Any]:
    """Return each code's entry of `table`. The last entry is for missing and unseen categories."""
    return table[np.fmax(codes, -1).astype(np.intp)]


def bin_indices(thresholds: Floats, values: Floats, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
    """Return how many of the increasing `thresholds` each value reaches, and 0 for NaN."""
    # One layout of the arguments means one compilation.
    values = np.require(values, np.float64, ["C", "W"])
    counts = np.empty(len(values), np.int64)
    count_reached(thresholds, values, counts)
    return counts.astype(dtype)


@kernel
def count_reached(thresholds: Floats | Counts, values: Floats | Counts, counts: Counts) -> None:
    """Write how many of the increasing `thresholds` each value reaches. NaN reaches none.

    This is a binary search without branches, on a block of values in lockstep. On unsorted values
    it is several times as fast as NumPy's.
    """
    for start in range(0, len(values), _BLOCK_ROWS):
        block = values[start : start + _BLOCK_ROWS]
        reached = counts[start : start + _BLOCK_ROWS]
        for row in range(len(block)):
            reached[row] = 0
        remaining = len(thresholds)
        while remaining:
            step = max(remaining // 2, 1)
            for row in range(len(block)):
                middle = np.uint64(reached[row] + step - 1)
                reached[row] += step * (thresholds[middle] <= block[row])
            remaining -= step


@kernel
def even_quantiles(ordered: Floats, limit: int) -> Floats:
    """Return up to `limit` distinct ones of some sorted values, among which NaN comes last.

    If there are more, they are taken at evenly spaced ranks from the lowest to the highest.
    """
    n_known = len(ordered)
    while n_known > 0 and np.isnan(ordered[n_known - 1]):
        n_known -= 1
    n_distinct = 1
    for rank in range(1, n_known):
        n_distinct += ordered[rank] != ordered[rank - 1]
    takes_all = n_distinct <= limit
    chosen = np.empty(min(limit, n_known))
    size = 0
    for index in range(n_known if takes_all else limit):
        rank = index if takes_all else index * (n_known - 1) // (limit - 1)
        if size == 0 or ordered[rank] != chosen[size - 1]:
            # Adding zero turns -0.0, whose place in a sort is arbitrary, into 0.0.
            chosen[size] = ordered[rank] + 0.0
            size += 1
    return chosen[:size]
