"""The best test on a set of rows, for every slope at once.

The objective is linear in the classes' weights, so one histogram serves all slopes, and needs none
of the Newton steps of `rocfront.trees.split_search`. A row's weights as a negative and as a
positive are integers, packed into the two halves of one 64-bit word. So one addition serves both,
and sums are exact on every processor.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import inner_kernel, kernel_without_allocation, popcount
from rocfront.rule_search.columns import BINS, DOWN, SUBSETS, UP
from rocfront.rule_search.formulas import FIELDS, ITEMS, KIND, MASK, RowSet, list_rows
from rocfront.trees.binning import MISSING_BIN, OTHER_BIN, Bytes

TOTAL_WEIGHT = 2**30
"""What the weights of each class add up to, but for rounding."""
PASSED, COLUMN, CUT, NEGATED, MISSING, SPLIT_FIELDS = range(6)
"""A split: the packed weight that passes, its column, its first upper bin (0 for a set), flags."""

_LOW_HALF = 2**32 - 1
_CUTS_PER_BOUND = 8


class SplitProblem(NamedTuple):
    """Binned, weighted rows, and the objective: ``positive - slope * negative``, less penalties."""

    by_column: Bytes
    n_bins: Counts
    weights: Counts
    slopes: Floats
    item_penalties: Floats
    totals: Counts
    """Each column's histogram of all rows."""
    scratch: Counts
    """Of shape (2, rows)."""
    scratch_bins: Counts
    """Four histograms, and a row for the scan of one."""

    @classmethod
    def of(
        cls, by_column: Bytes, n_bins: Counts, weights: Counts, slopes: Floats, penalties: Floats
    ) -> Self:
        """Pose the problem, given the rows' packed `weights` and an item's penalty by slope."""
        by_column = np.ascontiguousarray(by_column)
        rows = np.arange(len(weights))
        totals = np.empty((len(by_column), BINS), np.int64)
        for column, bins in zip(by_column, totals, strict=True):
            histogram(rows, column, weights, bins)
        scratch = np.empty((2, len(rows)), np.int64)
        scratch_bins = np.empty((5, BINS + 1), np.int64)
        return cls(by_column, n_bins, weights, slopes, penalties, totals, scratch, scratch_bins)


def pack(negative: Floats, positive: Floats) -> Counts:
    """Return the rows' packed weights. Each class is scaled to `TOTAL_WEIGHT`."""
    low = np.rint(negative * (TOTAL_WEIGHT / negative.sum())).astype(np.int64)
    high = np.rint(positive * (TOTAL_WEIGHT / positive.sum())).astype(np.int64)
    return high << 32 | low


def unpack(packed: Counts) -> tuple[Counts, Counts]:
    """Return the negative and the positive parts of an array of packed weights."""
    return packed & _LOW_HALF, packed >> 32


@inner_kernel
def halves(packed: Any) -> tuple[float, float]:
    """Return the negative and the positive part of one packed weight."""
    return float(packed & _LOW_HALF), float(packed >> 32)


@inner_kernel
def objective(packed: Any, slope: float) -> float:
    negative, positive = halves(packed)
    return positive - slope * negative


@inner_kernel
def total_weight(words: RowSet, weights: Counts, rows: Counts) -> int:
    """Return the packed weight of a set. `rows` is scratch space."""
    total = 0
    for i in range(list_rows(words, rows)):
        total += weights[rows[i]]
    return total


@kernel_without_allocation
def histogram(rows: Counts, column: Bytes, weights: Counts, bins: Counts) -> None:
    """Write the packed weight of some rows in each bin of one column."""
    for b in range(len(bins)):
        bins[b] = 0
    for row in rows:
        bins[column[row]] += weights[row]


@inner_kernel
def best_splits(
    problem: SplitProblem,
    allowed: Counts,
    words: RowSet,
    others: RowSet,
    splits: Counts,
    gains: Floats,
) -> int:
    """Write each slope's best split of the rows `words`, and its gain. Return their weight.

    `others` are all remaining rows. If those are fewer, their histograms are subtracted instead.
    """
    by_column, n_bins = problem.by_column, problem.n_bins
    slopes, penalties = problem.slopes, problem.item_penalties
    rows, gathered = problem.scratch[0], problem.scratch[1]
    count = 0
    for word in words:
        count += popcount(np.uint64(word))
    subtracts = 2 * count > len(rows)
    count = list_rows(others if subtracts else words, rows)
    for i in range(count):
        gathered[i] = -problem.weights[rows[i]] if subtracts else problem.weights[rows[i]]
    for s in range(len(gains)):
        gains[s] = -np.inf
        splits[s, COLUMN] = -1
        splits[s, PASSED] = 0

    bins, scratch = problem.scratch_bins, problem.scratch_bins[4]
    total = 0
    last = len(by_column) - 1
    # Four columns at a time keep the histograms in the cache, and the additions independent.
    for first in range(0, last + 1, 4):
        for k in range(4):
            j = min(first + k, last)
            for b in range(n_bins[j]):
                bins[k, b] = problem.totals[j, b] if subtracts else 0
        c0, c1 = by_column[first], by_column[min(first + 1, last)]
        c2, c3 = by_column[min(first + 2, last)], by_column[min(first + 3, last)]
        for i in range(count):
            row, weight = np.uint64(rows[i]), gathered[i]
            bins[0, c0[row]] += weight
            bins[1, c1[row]] += weight
            bins[2, c2[row]] += weight
            bins[3, c3[row]] += weight
        if first == 0:
            for b in range(n_bins[0]):
                total += bins[0, b]
        for j in range(first, min(first + 4, last + 1)):
            column = bins[j - first, : n_bins[j]]
            if allowed[j] == SUBSETS:
                _scan_subsets(column, j, slopes, penalties, scratch, splits, gains)
            elif allowed[j]:
                _scan_thresholds(column, j, allowed[j], slopes, penalties, scratch, splits, gains)
    return total


@inner_kernel
def _scan_thresholds(
    bins: Counts,
    j: int,
    allowed: int,
    slopes: Floats,
    penalties: Floats,
    below: Counts,
    splits: Counts,
    gains: Floats,
) -> None:
    """Enter the column's thresholds where they are better. `below` is scratch space."""
    size = len(bins)
    below[1] = 0
    for b in range(1, size):
        below[b + 1] = below[b] + bins[b]
    for missing in range(2 if bins[MISSING_BIN] else 1):
        for negated in range(0 if allowed & UP else 1, 2 if allowed & DOWN else 1):
            sign = 2 * negated - 1
            base = missing * bins[MISSING_BIN] + (1 - negated) * below[size]
            for low in range(1, size + 1, _CUTS_PER_BOUND):
                high = min(low + _CUTS_PER_BOUND, size + 1)
                # No cut in a block has more positives, or fewer negatives, than one of its ends.
                one, other = base + sign * below[low], base + sign * below[high - 1]
                fewest = halves(min(one, other))[0]
                most = halves(max(one, other))[1]
                hopeful = 0
                for s in range(len(slopes)):
                    hopeful += most - slopes[s] * fewest > gains[s]
                for cut in range(low, high if hopeful else low):
                    passed = base + sign * below[cut]
                    negative, positive = halves(passed)
                    for s in range(len(slopes) if cut == 1 or bins[cut - 1] else 0):
                        gain = positive - slopes[s] * negative - missing * penalties[s]
                        if gain > gains[s]:
                            gains[s] = gain
                            splits[s, PASSED], splits[s, COLUMN], splits[s, CUT] = passed, j, cut
                            splits[s, NEGATED], splits[s, MISSING] = negated, missing
    # Where empty bins make a run of thresholds tie, the middle one is taken.
    for s in range(len(slopes)):
        if splits[s, COLUMN] == j and splits[s, CUT] > 1:
            last = splits[s, CUT]
            while last < size and not bins[last]:
                last += 1
            splits[s, CUT] = size if last == size else (splits[s, CUT] + last + 1) // 2


@inner_kernel
def _scan_subsets(
    bins: Counts,
    j: int,
    slopes: Floats,
    penalties: Floats,
    occupied: Counts,
    splits: Counts,
    gains: Floats,
) -> None:
    """Enter the column's best sets of categories, those listed as passing or as failing."""
    known = bins[OTHER_BIN]
    count = 0
    for b in range(OTHER_BIN + 1, len(bins)):
        known += bins[b]
        occupied[count] = bins[b]
        count += bins[b] != 0
    for s in range(len(slopes)):
        slope, penalty = slopes[s], penalties[s]
        gaining = losing = n_gaining = n_losing = 0
        for b in range(count):
            value = objective(occupied[b], slope)
            gaining += occupied[b] * (value > penalty)
            n_gaining += value > penalty
            losing += occupied[b] * (value < -penalty)
            n_losing += value < -penalty
        missing = objective(bins[MISSING_BIN], slope) > penalty
        for negated in range(2):
            passed = (known - losing if negated else gaining) + missing * bins[MISSING_BIN]
            items = (n_losing if negated else n_gaining) + missing
            gain = objective(passed, slope) - items * penalty
            if gain > gains[s]:
                gains[s] = gain
                splits[s, PASSED], splits[s, COLUMN], splits[s, CUT] = passed, j, 0
                splits[s, NEGATED], splits[s, MISSING] = negated, missing


@inner_kernel
def write_test(
    problem: SplitProblem, words: RowSet, split: Counts, slope: int, test: Counts
) -> None:
    """Write the node for a split that `best_splits` found on the rows `words`."""
    column = split[COLUMN]
    is_negated = split[NEGATED] == 1
    is_set = split[CUT] == 0
    for field in range(FIELDS):
        test[field] = 0
    test[KIND] = column
    test[ITEMS] = test[MASK] = split[MISSING]
    bins = problem.scratch_bins[0]
    if is_set:
        rows = problem.scratch[0]
        histogram(rows[: list_rows(words, rows)], problem.by_column[column], problem.weights, bins)
    for b in range(1, problem.n_bins[column]):
        is_listed = b >= split[CUT]
        if is_set:
            value = objective(bins[b], problem.slopes[slope]) * (-1 if is_negated else 1)
            is_listed = b > OTHER_BIN and value > problem.item_penalties[slope]
            test[ITEMS] += is_listed
        test[MASK + b // 64] |= np.int64(is_listed != is_negated) << (b % 64)
