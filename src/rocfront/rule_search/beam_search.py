"""Beam search along the whole ROC convex hull.

Every rule that a move produces is offered to all slopes. At a steep slope no single condition gains
anything, so a search for that slope alone would stall. Here a condition that pays at a shallow one
starts its conjunctions.
"""

import numpy as np

from rocfront.arrays import Counts
from rocfront.compiled import inner_kernel, kernel
from rocfront.rule_search.beam import Beam, count_items, enter, fill, find_splits
from rocfront.rule_search.binning import BINS
from rocfront.rule_search.formulas import (
    AND,
    FIELDS,
    ITEMS,
    KIND,
    MASK,
    OR,
    Expansion,
    Formula,
    beside,
    expand,
    mask_of,
    rows_of,
)
from rocfront.rule_search.row_sets import RowSet, copy, is_new, mix
from rocfront.rule_search.split_search import (
    COLUMN,
    DOWN,
    PASSED,
    SUBSETS,
    TOTAL_WEIGHT,
    UP,
    SplitProblem,
    halves,
    objective,
    total_weight,
    unpack,
    write_test,
)

_INSERT, _INSERT_PAIR, _REPLACE = range(3)
_PASSES, _ASCENT_ROUNDS = 2, 3
_LOOKAHEAD_COLUMNS = 2
_MEDIAN_COLUMNS = 24
# Rules stop growing after this many lengths in a row that gain less than this TPR at every slope.
_PATIENCE, _LEAST_GAIN = 3, 0.001


def beam_search(
    problem: SplitProblem, allowed: Counts, max_length: int, width: int
) -> tuple[Counts, Counts]:
    """Return the beam's distinct formulas, padded to one size, and their lengths, shortest first.

    Each length and slope keeps `width` formulas. `allowed` has the flags of each column.
    """
    found = Expansion.empty(max_length, len(problem.weights))
    beam = Beam.empty(max_length, len(problem.slopes), width, allowed, found.everything)
    nothing = np.zeros_like(found.everything)
    for _ in range(width):
        fill(problem, beam, np.zeros((1, FIELDS), np.int64), 0, nothing, found.everything)
        beam.allowed[beam.formulas[1, :, :, 0, KIND][beam.objectives[1] > -np.inf]] = 0
    beam.allowed[:] = allowed
    # In an interaction such as parity, no column gains anything alone.
    if max_length > 1 and width > 1 and len(allowed) <= _MEDIAN_COLUMNS:
        for test in _median_tests(problem, allowed):
            pair = np.array([test, test, [AND, *[0] * (FIELDS - 1)]])
            fill(problem, beam, pair, 1, nothing, rows_of(test, problem.by_column, found))

    # Deleting a condition can improve a shorter rule, which the next pass then grows.
    for _ in range(_PASSES):
        best, useful = beam.objectives[1, :, 0].copy(), 1
        for length in range(2, max_length + 1):
            if length <= useful + _PATIENCE:
                _grow(problem, beam, found, length)
                reached = beam.objectives[length, :, 0]
                useful = length if (reached > best + _LEAST_GAIN * TOTAL_WEIGHT).any() else useful
                best = np.maximum(best, reached)
    entries = np.nonzero(beam.objectives > -np.inf)
    distinct = np.sort(
        np.unique(beam.weights[entries] ^ beam.columns[entries], return_index=True)[1]
    )
    return beam.formulas[entries][distinct], entries[0][distinct]


def _median_tests(problem: SplitProblem, allowed: Counts) -> Counts:
    """Return the tests that pass either half of each ordered column's weight, or a binary one."""
    mass = np.add(*unpack(problem.totals[:, 1:])).cumsum(axis=1)
    cuts = abs(mass - mass[:, -1:] / 2).argmin(axis=1) + 2
    bins, is_binary = np.arange(BINS), (allowed == SUBSETS) & (problem.n_bins == 4)
    used, upper = (bins > 0) & (bins < problem.n_bins[:, None]), bins >= cuts[:, None]
    tests = np.zeros((2, len(allowed), FIELDS), np.int64)
    tests[..., KIND], tests[..., ITEMS] = np.arange(len(allowed)), is_binary
    tests[..., MASK:] = mask_of(used & np.array([upper, ~upper]))
    return tests[((allowed & np.array([[UP], [DOWN]]) > 0) | is_binary) & (cuts < problem.n_bins)]


@kernel
def _grow(problem: SplitProblem, beam: Beam, found: Expansion, length: int) -> None:
    """Make rules of `length` from the shorter ones, and improve them by coordinate ascent."""
    for step in range(2 + _ASCENT_ROUNDS):
        move = min(step, _REPLACE)
        source = length if move == _REPLACE else length - 1 - move
        formula = np.empty((max(2 * source - 1, 0), FIELDS), np.int64)
        for slope in range(len(problem.slopes)):
            for place in range(1 if move == _INSERT_PAIR else beam.objectives.shape[2]):
                entry = mix(beam.weights[source, slope, place], beam.columns[source, slope, place])
                exists = beam.objectives[source, slope, place] > -np.inf
                if exists and is_new(beam.done, mix(entry, 3 * length + move)):
                    for node in range(len(formula)):
                        copy(beam.formulas[source, slope, place, node], formula[node])
                    expand(formula, problem.by_column, found)
                    if move == _REPLACE:
                        _replace(problem, beam, found, formula)
                    else:
                        _insert(problem, beam, found, formula, length - source)


@inner_kernel
def _insert(
    problem: SplitProblem, beam: Beam, found: Expansion, formula: Formula, count: int
) -> None:
    """Join the best test to each node, or a pair of tests to the root.

    A pair, ``or (a and b)`` or ``and (a or b)``, may gain where `a` alone loses.
    """
    size, sets = len(formula), np.empty((4, len(found.everything)), np.int64)
    grown = np.empty((size + 2 * count, FIELDS), np.int64)
    for node in range(0 if count == 1 else size - 1, size):
        for operator in range(OR, AND + 1):
            if node < size - 1 and formula[found.parent[node], KIND] == operator:
                continue  # Joining it to the parent is the same.
            grown.fill(0)
            for old in range(size):
                copy(formula[old], grown[old + 2 * count * (old > node)])
            grown[node + 2 * count, KIND] = operator
            beside(
                operator,
                found.rows[node],
                found.covered[node],
                found.decided[node],
                sets[0],
                sets[1],
            )
            if count == 1:
                fill(problem, beam, grown, node + 1, sets[0], sets[1])
                continue
            grown[node + 3, KIND] = dual = AND + OR - operator
            for first in _most_informative(problem, beam, sets[1]):
                copy(first, grown[node + 1])
                beside(
                    dual,
                    rows_of(first, problem.by_column, found),
                    sets[0],
                    sets[1],
                    sets[2],
                    sets[3],
                )
                fill(problem, beam, grown, node + 2, sets[2], sets[3])


@inner_kernel
def _most_informative(problem: SplitProblem, beam: Beam, rows: RowSet) -> Counts:
    """Return tests on different columns that a tree would split by, at equal class weights."""
    slot, tests = find_splits(problem, beam, rows), np.empty((_LOOKAHEAD_COLUMNS, FIELDS), np.int64)
    negatives, positives = halves(beam.totals[slot])
    for count in range(_LOOKAHEAD_COLUMNS):
        best, chosen = 0.0, -1
        for slope in range(len(problem.slopes)):
            split = beam.splits[slot, slope]
            negative, positive = halves(split[PASSED])
            fpr, tpr = negative / max(negatives, 1.0), positive / max(positives, 1.0)
            gini = (tpr - fpr) * abs(tpr - fpr) / max((tpr + fpr) * (2 - tpr - fpr), 1e-12)
            for earlier in range(count):
                gini *= tests[earlier, KIND] != split[COLUMN]
            if gini > best:
                best, chosen = gini, slope
        if chosen < 0:
            return tests[:count]
        write_test(problem, rows, beam.splits[slot, chosen], chosen, tests[count])
    return tests


@inner_kernel
def _replace(problem: SplitProblem, beam: Beam, found: Expansion, formula: Formula) -> None:
    """Replace each test by the best one given the others, and try deleting it."""
    size, original = len(formula), np.empty(FIELDS, np.int64)
    shorter, rest = (
        np.empty((size - 2, FIELDS), np.int64),
        np.empty(len(found.everything), np.int64),
    )
    for node in range(size):
        if formula[node, KIND] < 0:
            continue
        parent, covered, decided = found.parent[node], found.covered[node], found.decided[node]
        copy(formula[node], original)
        fill(problem, beam, formula, node, covered, decided)
        copy(original, formula[node])

        for old in range(size):
            if old != node and old != parent:
                copy(formula[old], shorter[old - (old > node) - (old > parent)])
        for i in range(len(rest)):
            rest[i] = covered[i] | decided[i] if formula[parent, KIND] == AND else covered[i]
        weight, items = (
            total_weight(rest, problem.weights, problem.scratch[0]),
            count_items(shorter),
        )
        for slope in range(len(problem.slopes)):
            value = objective(weight, problem.slopes[slope]) - items * problem.item_penalties[slope]
            if value > beam.objectives[size // 2, slope, -1]:
                enter(beam, shorter, slope, value, weight)
