"""Histogram split search: the best condition at one position of a rule, given the others.

A rule is monotone in each of its conditions. So the condition at one position decides exactly the
rows that are covered if it is true and not if it is false. Histograms of those rows' weights, by
column and bin, give the best condition over all columns, thresholds and category subsets at once.
"""

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.rule_search.binning import MISSING_BIN, OTHER_BIN, BinIndices
from rocfront.rule_search.rule_arrays import (
    BIN_MASK,
    COLUMN,
    CONNECTIVE,
    OR_STEP,
    SAME_STEP,
    EncodedCondition,
    EncodedRule,
)

RowMasks = NDArray[np.uint8]

TIE_TOLERANCE = 1e-12


@kernel
def evaluate_condition(
    by_column: BinIndices, condition: EncodedCondition, passed: RowMasks
) -> None:
    """Write to `passed` which rows pass `condition`."""
    column, bin_mask = by_column[condition[COLUMN]], condition[BIN_MASK:]
    for row in range(len(passed)):
        passed[row] = bin_mask[column[row]]


@kernel
def build_histograms(
    by_row: BinIndices,
    weights: Floats,
    rule: EncodedRule,
    passed: RowMasks,
    position: int,
    scratch: RowMasks,
    histograms: Floats,
) -> float:
    """Fill `histograms` with the weights of the rows that the condition at `position` decides.

    `passed` holds each condition's result on each row. Return the weight of the rows that the rule
    covers whatever that condition is.
    """
    # Both cases are evaluated at once: bit 0 with the condition false, and bit 1 with it true.
    fires, group, rows = scratch[0], scratch[1], len(weights)
    for row in range(rows):
        fires[row] = 0
    connective = OR_STEP
    for index in range(len(rule)):
        outcomes = passed[index]
        scale = np.uint8(0 if index == position else 3)
        fixed = np.uint8(2 if index == position else 0)
        if rule[index, CONNECTIVE] != SAME_STEP:
            connective = int(rule[index, CONNECTIVE])
            for row in range(rows):
                group[row] = outcomes[row] * scale | fixed
        elif connective == OR_STEP:
            for row in range(rows):
                group[row] &= outcomes[row] * scale | fixed
        else:
            for row in range(rows):
                group[row] |= outcomes[row] * scale | fixed
        if index + 1 == len(rule) or rule[index + 1, CONNECTIVE] != SAME_STEP:
            if connective == OR_STEP:
                for row in range(rows):
                    fires[row] |= group[row]
            else:
                for row in range(rows):
                    fires[row] &= group[row]
    histograms.fill(0.0)
    always_covered = 0.0
    for row in range(rows):
        always_covered += weights[row] * (fires[row] & 1)
        if fires[row] == 2:
            weight = weights[row]
            for j in range(by_row.shape[1]):
                histograms[j, by_row[row, j]] += weight
    return always_covered


@kernel
def best_condition(
    histograms: Floats,
    n_bins: Counts,
    is_numeric: Booleans,
    item_penalty: float,
    condition: EncodedCondition,
) -> float:
    """Write the best condition to `condition`, and return its weight less its item penalties.

    Columns whose missing bin is NaN are skipped. Where empty bins make a run of thresholds tie, the
    middle one is taken.
    """
    best, column, first, last, negated = -np.inf, 0, 0, 0, False
    for j in range(len(n_bins)):
        bins = histograms[j]
        total = 0.0
        for b in range(1, n_bins[j]):
            total += bins[b]
        # The comparison is negated so that a NaN propagates, and the column never wins.
        missing_gain = (
            bins[MISSING_BIN] - item_penalty if not bins[MISSING_BIN] <= item_penalty else 0.0
        )
        if is_numeric[j]:
            below = 0.0
            for b in range(1, n_bins[j]):
                gain = missing_gain + max(below, total - below)
                if gain > best + TIE_TOLERANCE:
                    best, column, first, last, negated = gain, j, b, b, below > total - below
                elif column == j and last == b - 1 and bins[b - 1] == 0:
                    last = b
                below += bins[b]
        else:
            in_set, not_in_set = missing_gain, missing_gain + total
            for b in range(OTHER_BIN + 1, n_bins[j]):
                in_set += max(bins[b] - item_penalty, 0.0)
                not_in_set += max(-bins[b] - item_penalty, 0.0)
            if max(in_set, not_in_set) > best + TIE_TOLERANCE:
                best, column = max(in_set, not_in_set), j
                negated = not_in_set > in_set + TIE_TOLERANCE
    bins, bin_mask = histograms[column], condition[BIN_MASK:]
    condition[COLUMN], bin_mask[MISSING_BIN] = column, bins[MISSING_BIN] > item_penalty
    for b in range(1, n_bins[column]):
        if is_numeric[column]:
            bin_mask[b] = (b >= (1 if first == 1 else (first + last + 1) // 2)) != negated
        else:
            listed = b > OTHER_BIN and (-bins[b] if negated else bins[b]) > item_penalty
            bin_mask[b] = listed != negated
    return best


@kernel
def count_items(rule: EncodedRule, position: int, n_bins: Counts, is_numeric: Booleans) -> int:
    """Count the categories and the "or missing" in all conditions but that at `position`."""
    count = 0
    for index in range(len(rule)):
        if index != position:
            j, bin_mask = rule[index, COLUMN], rule[index, BIN_MASK:]
            count += bin_mask[MISSING_BIN]
            for b in range(OTHER_BIN + 1, 0 if is_numeric[j] else n_bins[j]):
                count += bin_mask[b] != bin_mask[OTHER_BIN]
    return count
