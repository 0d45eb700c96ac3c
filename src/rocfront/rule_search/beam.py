"""The beam: the best formulas of each length at each slope, and how a move offers it new ones."""

from typing import NamedTuple, Self

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import inner_kernel, kernel
from rocfront.rule_search.formulas import FIELDS, ITEMS, KIND, Formula, is_chain
from rocfront.rule_search.row_sets import RowSet, copy, hash_of, is_new, mix, slot_of
from rocfront.rule_search.split_search import (
    COLUMN,
    PASSED,
    SPLIT_FIELDS,
    SplitProblem,
    best_splits,
    objective,
    total_weight,
    write_test,
)

_CACHED_SPLITS, _REMEMBERED_MOVES = 2**11, 2**14


class Beam(NamedTuple):
    """The first four arrays are indexed by length, slope and a place in the beam's width."""

    formulas: Counts
    objectives: Floats
    weights: Counts
    """The packed weight of the rows that each fires on."""
    columns: Counts
    """A hash of the columns that it tests."""
    allowed: Counts
    everything: RowSet
    done: Counts
    split_keys: Counts
    splits: Counts
    gains: Floats
    totals: Counts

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
        )


@inner_kernel
def find_splits(problem: SplitProblem, beam: Beam, decided: RowSet) -> int:
    """Return the place in the beam's cache of the best splits of some rows."""
    key = mix(hash_of(decided), hash_of(beam.allowed))
    slot = slot_of(beam.split_keys, key)
    if is_new(beam.split_keys, key):
        others = np.empty(len(decided), np.int64)
        for i in range(len(decided)):
            others[i] = decided[i] ^ beam.everything[i]
        beam.totals[slot] = best_splits(
            problem, beam.allowed, decided, others, beam.splits[slot], beam.gains[slot]
        )
    return slot


@kernel
def fill(
    problem: SplitProblem, beam: Beam, formula: Formula, hole: int, covered: RowSet, decided: RowSet
) -> None:
    """Put each slope's best test at the node `hole`, and offer the result to that slope."""
    length, formula[hole, ITEMS] = (len(formula) + 1) // 2, 0
    if length > 1 and not is_new(beam.done, mix(mix(length, hash_of(covered)), hash_of(decided))):
        return
    formula[hole, KIND] = 0
    if length > 5 and not is_chain(formula):
        return
    slot, items = find_splits(problem, beam, decided), count_items(formula)
    fixed = total_weight(covered, problem.weights, problem.scratch[0])
    for s in range(len(problem.slopes)):
        split = beam.splits[slot, s]
        value = objective(fixed, problem.slopes[s]) - items * problem.item_penalties[s]
        value += beam.gains[slot, s]
        # A test that passes all the decided rows, or none, only pads a shorter rule.
        is_useful = split[COLUMN] >= 0 and split[PASSED] != 0 and split[PASSED] != beam.totals[slot]
        if is_useful and value > beam.objectives[length, s, -1]:
            write_test(problem, decided, split, s, formula[hole])
            enter(beam, formula, s, value, fixed + split[PASSED])


@inner_kernel
def count_items(formula: Formula) -> int:
    items = 0
    for node in range(len(formula)):
        items += formula[node, ITEMS]
    return items


@inner_kernel
def enter(beam: Beam, formula: Formula, slope: int, value: float, weight: int) -> None:
    """Keep a formula in the place of a worse one that is like it, or else of the worst.

    Formulas are alike if they test the same columns, or fire on the same weight of rows.
    """
    length, columns = (len(formula) + 1) // 2, 0
    for node in range(len(formula)):
        columns += mix(1, formula[node, KIND]) >> 8 if formula[node, KIND] >= 0 else 0
    values, kept = beam.objectives[length, slope], beam.formulas[length, slope]
    weights, hashes = beam.weights[length, slope], beam.columns[length, slope]
    place = 0
    while place < len(values) - 1 and hashes[place] != columns and weights[place] != weight:
        place += 1
    if value <= values[place]:
        return
    while place and value > values[place - 1]:
        values[place], weights[place], hashes[place] = (
            values[place - 1],
            weights[place - 1],
            hashes[place - 1],
        )
        for node in range(len(formula)):
            copy(kept[place - 1, node], kept[place, node])
        place -= 1
    values[place], weights[place], hashes[place] = value, weight, columns
    for node in range(len(formula)):
        copy(formula[node], kept[place, node])
