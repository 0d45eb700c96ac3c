"""Beam search along the whole ROC convex hull.

Every rule that a move produces is offered to all slopes. At a steep slope no single condition gains
anything, so a search for that slope alone would stall. Here a condition that pays at a shallow one
starts its conjunctions.
"""

from typing import NamedTuple, Self

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import inner_kernel, kernel_without_allocation
from rocfront.rule_search.best_tests import (
    COLUMN,
    PASSED,
    SPLIT_FIELDS,
    TOTAL_WEIGHT,
    SplitProblem,
    best_splits,
    halves,
    objective,
    total_weight,
    unpack,
    write_test,
)
from rocfront.rule_search.columns import BINS, DOWN, SUBSETS, UP
from rocfront.rule_search.formulas import (
    AND,
    FIELDS,
    ITEMS,
    KIND,
    MASK,
    OR,
    Expansion,
    Formula,
    RowSet,
    beside,
    copy,
    count_items,
    expand,
    hash_of,
    is_chain,
    is_new,
    mask_of,
    mix,
    slot_of,
    write_rows,
)

_INSERT, _INSERT_PAIR, _REPLACE = range(3)
_PASSES, _ASCENT_ROUNDS = 2, 3
_LOOKAHEAD_COLUMNS = 2
_MEDIAN_COLUMNS = 24
# Rules stop growing after this many lengths in a row that gain less than this TPR at every slope.
_PATIENCE, _LEAST_GAIN = 3, 0.001
# The uses of the beam's scratch formulas, and of its scratch sets of rows.
_SOURCE, _CHANGED, _SAVED_TESTS, _STACK, _SCRATCH_FORMULAS = range(5)
_COVERED, _DECIDED, _PAIR_COVERED, _PAIR_DECIDED, _FIRED, _OTHERS, _NOTHING = range(7)
_SCRATCH_SETS = 7
_CACHED_SPLITS, _REMEMBERED_MOVES = 2**11, 2**14


class Beam(NamedTuple):
    """The best formulas of each length at each slope, and what the search remembers.

    Attributes
    ----------
    formulas, objectives, weights, columns : ndarray
        By length, slope and place in the beam: a formula, its objective, the packed weight of the
        rows that it fires on, and a hash of the columns that it tests.
    allowed : ndarray
        The flags of the tests that each column allows.
    everything : ndarray
        The set of all rows.
    done : ndarray
        The hashes of the moves that were tried.
    split_keys, splits, gains, totals : ndarray
        A cache of `best_splits`, by the hash of its rows.
    scratch_formulas, scratch_sets : ndarray
        Space for the kernels, which allocate none.
    """

    formulas: Counts
    objectives: Floats
    weights: Counts
    columns: Counts
    allowed: Counts
    everything: RowSet
    done: Counts
    split_keys: Counts
    splits: Counts
    gains: Floats
    totals: Counts
    scratch_formulas: Counts
    scratch_sets: Counts

    @classmethod
    def empty(
        cls, max_length: int, slopes: int, width: int, allowed: Counts, everything: RowSet
    ) -> Self:
        shape = max_length + 1, slopes, width
        return cls(
            np.zeros((*shape, 2 * max_length - 1, FIELDS), np.int64),
            np.full(shape, -np.inf),
            np.zeros(shape, np.int64),
            np.zeros(shape, np.int64),
            allowed.copy(),
            everything,
            np.zeros(_REMEMBERED_MOVES, np.int64),
            np.zeros(_CACHED_SPLITS, np.int64),
            np.empty((_CACHED_SPLITS, slopes, SPLIT_FIELDS), np.int64),
            np.empty((_CACHED_SPLITS, slopes)),
            np.empty(_CACHED_SPLITS, np.int64),
            np.zeros((_SCRATCH_FORMULAS, 2 * max_length, FIELDS), np.int64),
            np.zeros((_SCRATCH_SETS, len(everything)), np.int64),
        )


def beam_search(
    problem: SplitProblem, allowed: Counts, max_length: int, width: int
) -> tuple[Counts, Counts]:
    """Return the beam's distinct formulas, padded to one size, and their lengths, shortest first.

    Each length and slope keeps `width` formulas. `allowed` has the flags of each column.
    """
    found = Expansion.empty(max_length, len(problem.weights))
    beam = Beam.empty(max_length, len(problem.slopes), width, allowed, found.everything)
    no_tests = np.zeros((0, FIELDS), np.int64)
    # Each round of single tests leaves out the columns that the beam has already.
    for _ in range(width):
        _grow(problem, beam, found, 1, no_tests)
        beam.allowed[beam.formulas[1, :, :, 0, KIND][beam.objectives[1] > -np.inf]] = 0
    beam.allowed[:] = allowed
    # In an interaction such as parity, no column gains anything alone.
    openers = no_tests
    if width > 1 and len(allowed) <= _MEDIAN_COLUMNS:
        openers = _median_tests(problem, allowed)

    # Deleting a condition can improve a shorter rule, which the next pass then grows.
    for _ in range(_PASSES):
        best = beam.objectives[1, :, 0].copy()
        useful_length = 1
        for length in range(2, max_length + 1):
            if length > useful_length + _PATIENCE:
                break
            _grow(problem, beam, found, length, openers)
            openers = no_tests
            reached = beam.objectives[length, :, 0]
            if (reached > best + _LEAST_GAIN * TOTAL_WEIGHT).any():
                useful_length = length
            best = np.maximum(best, reached)
    entries = np.nonzero(beam.objectives > -np.inf)
    keys = beam.weights[entries] ^ beam.columns[entries]
    distinct = np.sort(np.unique(keys, return_index=True)[1])
    return beam.formulas[entries][distinct], entries[0][distinct]


def _median_tests(problem: SplitProblem, allowed: Counts) -> Counts:
    """Return the tests that pass either half of each ordered column's weight, or a binary one."""
    mass = np.add(*unpack(problem.totals[:, 1:])).cumsum(axis=1)
    cuts = abs(mass - mass[:, -1:] / 2).argmin(axis=1) + 2
    bins = np.arange(BINS)
    is_known = (bins > 0) & (bins < problem.n_bins[:, None])
    is_upper = bins >= cuts[:, None]
    is_binary = (allowed == SUBSETS) & (problem.n_bins == 4)
    tests = np.zeros((2, len(allowed), FIELDS), np.int64)
    tests[..., KIND] = np.arange(len(allowed))
    tests[..., ITEMS] = is_binary
    tests[..., MASK:] = mask_of(is_known & np.array([is_upper, ~is_upper]))
    is_allowed = (allowed & np.array([[UP], [DOWN]]) > 0) | is_binary
    return tests[is_allowed & (cuts < problem.n_bins)]


@kernel_without_allocation
def _grow(
    problem: SplitProblem, beam: Beam, found: Expansion, length: int, openers: Counts
) -> None:
    """Make rules of `length` from the shorter ones, and improve them by coordinate ascent.

    A rule of length 2 may also start with one of the tests `openers`. This is the search's only
    kernel that Python calls, since each such kernel compiles all its callees again.
    """
    first = beam.scratch_formulas[_CHANGED, : 2 * length - 1]
    for index in range(1 if length == 1 else len(openers)):
        decided = beam.everything
        if length > 1:
            decided = beam.scratch_sets[_FIRED]
            copy(openers[index], first[0])
            first[2, KIND] = AND
            write_rows(first[0], problem.by_column, found, decided)
        _fill(problem, beam, first, length - 1, beam.scratch_sets[_NOTHING], decided)
    if length == 1:
        return

    for step in range(2 + _ASCENT_ROUNDS):
        move = min(step, _REPLACE)
        source = length if move == _REPLACE else length - 1 - move
        formula = beam.scratch_formulas[_SOURCE, : max(2 * source - 1, 0)]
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
    size = len(formula)
    sets = beam.scratch_sets
    covered, decided = sets[_COVERED], sets[_DECIDED]
    pair_covered, pair_decided = sets[_PAIR_COVERED], sets[_PAIR_DECIDED]
    grown = beam.scratch_formulas[_CHANGED, : size + 2 * count]
    firsts = beam.scratch_formulas[_SAVED_TESTS]
    for node in range(0 if count == 1 else size - 1, size):
        for operator in range(OR, AND + 1):
            if node < size - 1 and formula[found.parent[node], KIND] == operator:
                continue  # Joining it to the parent is the same.
            for new in range(node + 1, node + 1 + 2 * count):
                for field in range(FIELDS):
                    grown[new, field] = 0
            for old in range(size):
                copy(formula[old], grown[old + 2 * count * (old > node)])
            grown[node + 2 * count, KIND] = operator
            sibling = found.rows[node]
            beside(operator, sibling, found.covered[node], found.decided[node], covered, decided)
            if count == 1:
                _fill(problem, beam, grown, node + 1, covered, decided)
                continue
            dual = AND + OR - operator
            grown[node + 3, KIND] = dual
            for first in range(_write_informative(problem, beam, decided, firsts)):
                copy(firsts[first], grown[node + 1])
                write_rows(firsts[first], problem.by_column, found, sets[_FIRED])
                beside(dual, sets[_FIRED], covered, decided, pair_covered, pair_decided)
                _fill(problem, beam, grown, node + 2, pair_covered, pair_decided)


@inner_kernel
def _write_informative(problem: SplitProblem, beam: Beam, rows: RowSet, tests: Counts) -> int:
    """Write tests on different columns that a tree would split by, and return their number.

    The classes have equal weights.
    """
    slot = _find_splits(problem, beam, rows)
    negatives, positives = halves(beam.totals[slot])
    # With a constant in its place, numba would compile `write_test` a second time.
    no_slope = len(problem.slopes)
    for count in range(_LOOKAHEAD_COLUMNS):
        best, chosen = 0.0, no_slope
        for slope in range(len(problem.slopes)):
            split = beam.splits[slot, slope]
            negative, positive = halves(split[PASSED])
            fpr, tpr = negative / max(negatives, 1.0), positive / max(positives, 1.0)
            gini = (tpr - fpr) * abs(tpr - fpr) / max((tpr + fpr) * (2 - tpr - fpr), 1e-12)
            for earlier in range(count):
                gini *= tests[earlier, KIND] != split[COLUMN]
            if gini > best:
                best, chosen = gini, slope
        if chosen == no_slope:
            return count
        write_test(problem, rows, beam.splits[slot, chosen], chosen, tests[count])
    return _LOOKAHEAD_COLUMNS


@inner_kernel
def _replace(problem: SplitProblem, beam: Beam, found: Expansion, formula: Formula) -> None:
    """Replace each test by the best one given the others, and try deleting it."""
    size = len(formula)
    original = beam.scratch_formulas[_SAVED_TESTS, 0]
    shorter = beam.scratch_formulas[_CHANGED, : size - 2]
    fired = beam.scratch_sets[_FIRED]
    for node in range(size):
        if formula[node, KIND] < 0:
            continue
        covered, decided = found.covered[node], found.decided[node]
        copy(formula[node], original)
        _fill(problem, beam, formula, node, covered, decided)
        copy(original, formula[node])

        parent = found.parent[node]
        for old in range(size):
            if old != node and old != parent:
                copy(formula[old], shorter[old - (old > node) - (old > parent)])
        for i in range(len(fired)):
            fired[i] = covered[i] | decided[i] if formula[parent, KIND] == AND else covered[i]
        weight = total_weight(fired, problem.weights, problem.scratch[0])
        items = count_items(shorter)
        for slope in range(len(problem.slopes)):
            value = objective(weight, problem.slopes[slope]) - items * problem.item_penalties[slope]
            if value > beam.objectives[size // 2, slope, -1]:
                _enter(beam, shorter, slope, value, weight)


@inner_kernel
def _fill(
    problem: SplitProblem, beam: Beam, formula: Formula, hole: int, covered: RowSet, decided: RowSet
) -> None:
    """Put each slope's best test at the node `hole`, and offer the result to that slope."""
    length = (len(formula) + 1) // 2
    formula[hole, ITEMS] = 0
    if length > 1 and not is_new(beam.done, mix(mix(length, hash_of(covered)), hash_of(decided))):
        return
    formula[hole, KIND] = 0
    if length > 5 and not is_chain(formula, beam.scratch_formulas[_STACK]):
        return
    slot = _find_splits(problem, beam, decided)
    items = count_items(formula)
    fixed = total_weight(covered, problem.weights, problem.scratch[0])
    for s in range(len(problem.slopes)):
        split = beam.splits[slot, s]
        value = objective(fixed, problem.slopes[s]) - items * problem.item_penalties[s]
        value += beam.gains[slot, s]
        # A test that passes all the decided rows, or none, only pads a shorter rule.
        is_useful = split[COLUMN] >= 0 and split[PASSED] != 0 and split[PASSED] != beam.totals[slot]
        if is_useful and value > beam.objectives[length, s, -1]:
            write_test(problem, decided, split, s, formula[hole])
            _enter(beam, formula, s, value, fixed + split[PASSED])


@inner_kernel
def _find_splits(problem: SplitProblem, beam: Beam, decided: RowSet) -> int:
    """Return the place in the beam's cache of the best splits of some rows."""
    key = mix(hash_of(decided), hash_of(beam.allowed))
    slot = slot_of(beam.split_keys, key)
    if is_new(beam.split_keys, key):
        others = beam.scratch_sets[_OTHERS]
        for i in range(len(decided)):
            others[i] = decided[i] ^ beam.everything[i]
        beam.totals[slot] = best_splits(
            problem, beam.allowed, decided, others, beam.splits[slot], beam.gains[slot]
        )
    return slot


@inner_kernel
def _enter(beam: Beam, formula: Formula, slope: int, value: float, weight: int) -> None:
    """Keep a formula in the place of a worse one that is like it, or else of the worst.

    Formulas are alike if they test the same columns, or fire on the same weight of rows.
    """
    length = (len(formula) + 1) // 2
    columns = 0
    for node in range(len(formula)):
        if formula[node, KIND] >= 0:
            columns += mix(1, formula[node, KIND]) >> 8
    values, kept = beam.objectives[length, slope], beam.formulas[length, slope]
    weights, hashes = beam.weights[length, slope], beam.columns[length, slope]
    place = 0
    while place < len(values) - 1 and hashes[place] != columns and weights[place] != weight:
        place += 1
    if value <= values[place]:
        return
    while place and value > values[place - 1]:
        above = place - 1
        values[place], weights[place], hashes[place] = values[above], weights[above], hashes[above]
        for node in range(len(formula)):
            copy(kept[above, node], kept[place, node])
        place = above
    values[place], weights[place], hashes[place] = value, weight, columns
    for node in range(len(formula)):
        copy(formula[node], kept[place, node])
