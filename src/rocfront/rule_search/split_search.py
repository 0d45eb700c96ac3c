"""Histogram split search: the best test on a set of rows, for every slope at once.

A row's weights as a negative and as a positive are integers, packed into the two halves of one
64-bit word. So one addition serves both, and sums are exact on every processor.
"""

from typing import Any, NamedTuple

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import inner_kernel, kernel, popcount
from rocfront.rule_search.binning import BINS, MISSING_BIN, OTHER_BIN, BinIndices
from rocfront.rule_search.formulas import FIELDS, ITEMS, KIND, MASK
from rocfront.rule_search.row_sets import RowSet, list_rows

TOTAL_WEIGHT = 2**30
"""What the weights of each class add up to, but for rounding."""
UP, DOWN, SUBSETS = 1, 2, 4
"""The tests that a column allows, as flags: ``>=``, ``<``, and sets of categories."""
PASSED, COLUMN, CUT, NEGATED, MISSING, SPLIT_FIELDS = range(6)
"""A split: the packed weight that passes, its column, its first upper bin (0 for a set), flags."""

_LOW_HALF = 2**32 - 1
_BLOCK = 8


class SplitProblem(NamedTuple):
    """Binned, weighted rows, and the objective: ``positive - slope * negative``, less penalties."""

    by_column: BinIndices
    n_bins: Counts
    weights: Counts
    slopes: Floats
    item_penalties: Floats
    totals: Counts
    """Each column's histogram of all rows."""
    scratch: Counts
    """Of shape (2, rows)."""


def pack(negative: Floats, positive: Floats) -> Counts:
    """Return the rows' packed weights. Each class is scaled to `TOTAL_WEIGHT`."""
    low, high = (
        np.rint(w * (TOTAL_WEIGHT / w.sum())).astype(np.int64) for w in (negative, positive)
    )
    return high << 32 | low


def unpack(packed: Counts) -> tuple[Counts, Counts]:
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


@kernel
def histogram(rows: Counts, column: BinIndices, weights: Counts, bins: Counts) -> None:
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
    by_column, n_bins, rows, gathered = (
        problem.by_column,
        problem.n_bins,
        problem.scratch[0],
        problem.scratch[1],
    )
    count, width, size = 0, len(by_column), len(rows)
    for word in words:
        count += popcount(np.uint64(word))
    subtracts = 2 * count > size
    count = list_rows(others if subtracts else words, rows)
    for i in range(count):
        gathered[i] = -problem.weights[rows[i]] if subtracts else problem.weights[rows[i]]
    for s in range(len(gains)):
        gains[s], splits[s, COLUMN], splits[s, PASSED] = -np.inf, -1, 0
    bins, sums, total = np.empty((4, BINS), np.int64), np.empty(BINS + 1, np.int64), 0
    # Four columns at a time keep the histograms in the cache, and the additions independent.
    for first in range(0, width, 4):
        for k in range(4):
            j = min(first + k, width - 1)
            for b in range(n_bins[j]):
                bins[k, b] = problem.totals[j, b] if subtracts else 0
        c0, c1 = by_column[first], by_column[min(first + 1, width - 1)]
        c2, c3 = by_column[min(first + 2, width - 1)], by_column[min(first + 3, width - 1)]
        for i in range(count):
            row, weight = np.uint64(rows[i]), gathered[i]
            bins[0, c0[row]] += weight
            bins[1, c1[row]] += weight
            bins[2, c2[row]] += weight
            bins[3, c3[row]] += weight
        for b in range(n_bins[0] if first == 0 else 0):
            total += bins[0, b]
        for j in range(first, min(first + 4, width)):
            column, slopes, penalties = (
                bins[j - first, : n_bins[j]],
                problem.slopes,
                problem.item_penalties,
            )
            if allowed[j] == SUBSETS:
                _scan_subsets(column, j, slopes, penalties, sums, splits, gains)
            elif allowed[j]:
                _scan_thresholds(column, j, allowed[j], slopes, penalties, sums, splits, gains)
    return total


@inner_kernel
def _scan_thresholds(
    bins: Counts,
    j: int,
    allowed: int,
    slopes: Floats,
    penalties: Floats,
    sums: Counts,
    splits: Counts,
    gains: Floats,
) -> None:
    """Enter the column's thresholds where they are better."""
    size, sums[1] = len(bins), 0
    for b in range(1, size):
        sums[b + 1] = sums[b] + bins[b]
    for missing in range(2 if bins[MISSING_BIN] else 1):
        for negated in range(0 if allowed & UP else 1, 2 if allowed & DOWN else 1):
            sign, base = 2 * negated - 1, missing * bins[MISSING_BIN] + (1 - negated) * sums[size]
            for low in range(1, size + 1, _BLOCK):
                high = min(low + _BLOCK, size + 1)
                # No cut in a block has more positives, or fewer negatives, than one of its ends.
                one, other = base + sign * sums[low], base + sign * sums[high - 1]
                fewest, most, hopeful = halves(min(one, other))[0], halves(max(one, other))[1], 0
                for s in range(len(slopes)):
                    hopeful += most - slopes[s] * fewest > gains[s]
                for cut in range(low, high if hopeful else low):
                    passed = base + sign * sums[cut]
                    negative, positive = halves(passed)
                    for s in range(len(slopes) if cut == 1 or bins[cut - 1] else 0):
                        gain = positive - slopes[s] * negative - missing * penalties[s]
                        if gain > gains[s]:
                            gains[s], splits[s, PASSED], splits[s, COLUMN] = gain, passed, j
                            splits[s, CUT], splits[s, NEGATED], splits[s, MISSING] = (
                                cut,
                                negated,
                                missing,
                            )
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
    whole, count = bins[OTHER_BIN], 0
    for b in range(OTHER_BIN + 1, len(bins)):
        whole, occupied[count], count = whole + bins[b], bins[b], count + (bins[b] != 0)
    for s in range(len(slopes)):
        slope, penalty = slopes[s], penalties[s]
        inside, outside, n_inside, n_outside = 0, whole, 0, 0
        for b in range(count):
            value = objective(occupied[b], slope)
            inside, n_inside = (
                inside + occupied[b] * (value > penalty),
                n_inside + (value > penalty),
            )
            outside, n_outside = (
                outside - occupied[b] * (value < -penalty),
                n_outside + (value < -penalty),
            )
        missing = objective(bins[MISSING_BIN], slope) > penalty
        for negated in range(2):
            passed = (outside if negated else inside) + missing * bins[MISSING_BIN]
            gain = (
                objective(passed, slope)
                - ((n_outside if negated else n_inside) + missing) * penalty
            )
            if gain > gains[s]:
                gains[s], splits[s, PASSED], splits[s, COLUMN] = gain, passed, j
                splits[s, CUT], splits[s, NEGATED], splits[s, MISSING] = 0, negated, missing


@inner_kernel
def write_test(
    problem: SplitProblem, words: RowSet, split: Counts, slope: int, test: Counts
) -> None:
    """Write the node for a split that `best_splits` found on the rows `words`."""
    column, negated, rows = split[COLUMN], split[NEGATED] == 1, problem.scratch[0]
    for field in range(FIELDS):
        test[field] = 0
    test[KIND], test[ITEMS], test[MASK] = column, split[MISSING], split[MISSING]
    bins = np.empty(0 if split[CUT] else BINS, np.int64)
    if not split[CUT]:
        histogram(rows[: list_rows(words, rows)], problem.by_column[column], problem.weights, bins)
    for b in range(1, problem.n_bins[column]):
        is_listed = b >= split[CUT]
        if not split[CUT]:
            value = objective(bins[b], problem.slopes[slope]) * (-1 if negated else 1)
            is_listed = b > OTHER_BIN and value > problem.item_penalties[slope]
            test[ITEMS] += is_listed
        test[MASK + b // 64] |= np.int64(is_listed != negated) << b % 64
