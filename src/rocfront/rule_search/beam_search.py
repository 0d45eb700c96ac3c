"""Beam search for the short rule that covers the greatest total weight of rows.

The objective is that weight, less a penalty per condition and per *item*: a listed category or an
"or missing". The children of a rule insert one condition, at any position and with any connective.
Coordinate ascent then optimises each rule in the beam. The search stops when several lengths in a
row bring no gain.
"""

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.rule_search.binning import MISSING_BIN, BinIndices
from rocfront.rule_search.rule_arrays import (
    AND_STEP,
    COLUMN,
    CONNECTIVE,
    OR_STEP,
    SAME_STEP,
    EncodedCondition,
    EncodedRule,
    EncodedRules,
)
from rocfront.rule_search.split_search import (
    TIE_TOLERANCE,
    RowMasks,
    best_condition,
    build_histograms,
    count_items,
    evaluate_condition,
)

_ASCENT_CYCLES = 2
_PATIENCE = 3


@kernel
def beam_search(
    by_row: BinIndices,
    by_column: BinIndices,
    n_bins: Counts,
    is_numeric: Booleans,
    weights: Floats,
    beam_width: int,
    condition_penalty: float,
    item_penalty: float,
    incumbents: EncodedRules,
) -> int:
    """Write the best rule of each length to `incumbents`, and return the best length.

    Rules already in `incumbents`, from a search with similar weights, warm-start the beam. `by_row`
    holds the bin indices in shape (rows, columns), and `by_column` is its transpose.
    """
    max_length, slots = len(incumbents), beam_width + 1
    beam = np.zeros((2 * slots, max_length, incumbents.shape[2]), np.int32)
    objectives = np.zeros(2 * slots)
    trial = np.zeros((max_length, incumbents.shape[2]), np.int32)
    passed = np.zeros((max_length, len(weights)), np.uint8)
    scratch = np.zeros((2, len(weights)), np.uint8)
    histograms = np.zeros((len(n_bins), incumbents.shape[2]))
    best, best_length, parents = -np.inf, 1, 1
    for length in range(1, max_length + 1):
        # The two halves of the beam alternate as parents and children.
        old, new, children = length % 2 * slots, (length + 1) % 2 * slots, 0
        rule = trial[:length]
        for parent in range(old, old + parents):
            for position in range(length - 1, 0 if length > 1 else -1, -1):
                for index in range(length - 1):
                    moved = index + (index >= position)
                    if position == length - 1 or index == position:
                        _copy(beam[parent, index], rule[moved])
                        evaluate_condition(by_column, rule[moved], passed[moved])
                next_connective = rule[position + 1, CONNECTIVE] if position + 1 < length else -1
                first_connective = OR_STEP if position == 0 else AND_STEP
                for connective in range(first_connective, SAME_STEP + (position > 1)):
                    if next_connective == SAME_STEP or next_connective == connective:  # noqa: SIM109
                        continue  # The same rule arises at the next position.
                    rule[position, CONNECTIVE] = connective
                    fixed = build_histograms(
                        by_row, weights, rule, passed, position, scratch, histograms
                    )
                    fixed -= item_penalty * count_items(rule, position, n_bins, is_numeric)
                    # The best conditions on other columns keep the beam diverse.
                    for _ in range(min(beam_width, len(n_bins)) if length < 3 else 1):
                        objective = fixed + best_condition(
                            histograms, n_bins, is_numeric, item_penalty, rule[position]
                        )
                        histograms[rule[position, COLUMN], MISSING_BIN] = np.nan
                        if length == 1 or abs(objective - objectives[parent]) > TIE_TOLERANCE:
                            children = _insert_in_beam(
                                beam[new:], objectives[new:], children, beam_width, rule, objective
                            )
        # An incumbent that was never written is all zeros, so it does not start with `OR_STEP`.
        if incumbents[length - 1, 0, CONNECTIVE] == OR_STEP:
            for index in range(length):
                _copy(incumbents[length - 1, index], beam[new + children, index])
            objectives[new + children] = -np.inf
            children += 1
        best_of_length = -np.inf
        for child in range(new, new + children):
            rule = beam[child, :length]
            objectives[child] = _coordinate_ascent(
                by_row,
                by_column,
                n_bins,
                is_numeric,
                weights,
                item_penalty,
                rule,
                passed,
                scratch,
                histograms,
            )
            if objectives[child] > best_of_length + TIE_TOLERANCE:
                best_of_length = objectives[child]
                for index in range(length):
                    _copy(rule[index], incumbents[length - 1, index])
        if best_of_length - condition_penalty * length > best + TIE_TOLERANCE:
            best, best_length = best_of_length - condition_penalty * length, length
        if length >= best_length + _PATIENCE:
            break
        parents = children
    return best_length


@kernel
def _coordinate_ascent(
    by_row: BinIndices,
    by_column: BinIndices,
    n_bins: Counts,
    is_numeric: Booleans,
    weights: Floats,
    item_penalty: float,
    rule: EncodedRule,
    passed: RowMasks,
    scratch: RowMasks,
    histograms: Floats,
) -> float:
    """Replace each condition in turn by the best one given the others; return the objective."""
    for index in range(len(rule)):
        evaluate_condition(by_column, rule[index], passed[index])
    best, unimproved = -np.inf, 0
    for iteration in range(_ASCENT_CYCLES * len(rule)):
        position = iteration % len(rule)
        objective = build_histograms(by_row, weights, rule, passed, position, scratch, histograms)
        objective += best_condition(histograms, n_bins, is_numeric, item_penalty, rule[position])
        objective -= item_penalty * count_items(rule, position, n_bins, is_numeric)
        evaluate_condition(by_column, rule[position], passed[position])
        unimproved = 1 if objective > best + TIE_TOLERANCE else unimproved + 1
        best = objective
        if unimproved == len(rule):
            break
    return best


@kernel
def _insert_in_beam(
    beam: EncodedRules,
    objectives: Floats,
    count: int,
    beam_width: int,
    rule: EncodedRule,
    objective: float,
) -> int:
    """Add `rule` to the `count` rules of the beam, and return their new number.

    A full beam drops its worst rule. A rule with the objective of another counts as a duplicate.
    """
    worst = 0
    for slot in range(count):
        if abs(objectives[slot] - objective) <= TIE_TOLERANCE:
            return count
        if objectives[slot] < objectives[worst]:
            worst = slot
    slot = count if count < beam_width else worst
    if count < beam_width or objective > objectives[slot]:
        objectives[slot] = objective
        for index in range(len(rule)):
            _copy(rule[index], beam[slot, index])
    return min(count + 1, beam_width)


@kernel
def _copy(source: EncodedCondition, target: EncodedCondition) -> None:
    """Copy by a loop, since a slice assignment takes numba seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]
