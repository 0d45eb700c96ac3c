"""A rule as the compiled search holds it: a binary tree of "and" and "or", in postfix order.

A formula is an integer array with a row per node. `KIND` is `AND`, `OR`, or the column that a test
is on. A test also has the number of its `ITEMS`, which are listed categories and an "or missing",
and from `MASK` on a bit for each bin that passes.

A formula is monotone in each node. So it fires on the node's *covered* rows whatever the node says,
and on its *decided* rows exactly where the node is true.
"""

from typing import NamedTuple, Self

import numpy as np

from rocfront.arrays import Booleans, Counts
from rocfront.compiled import inner_kernel, kernel
from rocfront.rule_search.binning import BINS, BinIndices
from rocfront.rule_search.row_sets import RowSet, all_rows, copy, hash_of, is_new, slot_of

Formula = Counts
KIND, ITEMS, MASK, FIELDS = 0, 1, 2, 2 + BINS // 64
AND, OR = -1, -2

_CACHED_TESTS = 256


class Expansion(NamedTuple):
    """What `expand` found for each node of the last formula, and its cache of tests."""

    rows: Counts
    covered: Counts
    decided: Counts
    start: Counts
    """The first node of its subtree."""
    parent: Counts
    everything: RowSet
    test_keys: Counts
    test_rows: Counts

    @classmethod
    def empty(cls, max_length: int, rows: int) -> Self:
        everything, nodes = all_rows(rows), 2 * max_length
        sets, links = (
            np.empty((3, nodes, len(everything)), np.int64),
            np.empty((2, nodes), np.int64),
        )
        cache = (
            np.zeros(_CACHED_TESTS, np.int64),
            np.empty((_CACHED_TESTS, len(everything)), np.int64),
        )
        return cls(sets[0], sets[1], sets[2], links[0], links[1], everything, *cache)


def bins_of(test: Counts) -> Booleans:
    """Return which bins pass a test, or each of an array of them."""
    octets = np.ascontiguousarray(test[..., MASK:]).view(np.uint8)
    return np.unpackbits(octets, axis=-1, bitorder="little").view(bool)


def mask_of(bins: Booleans) -> Counts:
    """Invert `bins_of`."""
    return np.packbits(bins, axis=-1, bitorder="little").view(np.int64)


@kernel
def rows_of(test: Counts, by_column: BinIndices, found: Expansion) -> RowSet:
    """Return the rows that pass a test. They are valid until the next call."""
    key = hash_of(test)
    words = found.test_rows[slot_of(found.test_keys, key)]
    if is_new(found.test_keys, key):
        column, passes = by_column[test[KIND]], np.empty(BINS, np.int64)
        for b in range(BINS):
            passes[b] = test[MASK + b // 64] >> b % 64 & 1
        for index in range(len(words)):
            word = 0
            for bit in range(min(64, len(column) - 64 * index)):
                word |= passes[column[np.uint64(64 * index + bit)]] << bit
            words[index] = word
    return words


@inner_kernel
def beside(
    operator: int,
    sibling: RowSet,
    covered: RowSet,
    decided: RowSet,
    to_covered: RowSet,
    to_decided: RowSet,
) -> None:
    """From a node's covered and decided rows, write those of a child that has `sibling`."""
    is_or = -np.int64(operator == OR)
    for i in range(len(sibling)):
        inside = decided[i] & sibling[i]
        to_covered[i], to_decided[i] = covered[i] | inside & is_or, inside ^ decided[i] & is_or


@inner_kernel
def expand(formula: Formula, by_column: BinIndices, found: Expansion) -> None:
    """Evaluate every node, and find its covered and decided rows."""
    rows, covered, decided, start = found.rows, found.covered, found.decided, found.start
    root = len(formula) - 1
    for node in range(len(formula)):
        if formula[node, KIND] >= 0:
            start[node] = node
            copy(rows_of(formula[node], by_column, found), rows[node])
        else:
            left, is_and = start[node - 1] - 1, formula[node, KIND] == AND
            start[node], found.parent[left], found.parent[node - 1] = start[left], node, node
            for i in range(rows.shape[1]):
                a, b = rows[left, i], rows[node - 1, i]
                rows[node, i] = a & b if is_and else a | b
    found.parent[root] = root
    for i in range(rows.shape[1]):
        covered[root, i], decided[root, i] = 0, found.everything[i]
    for child in range(root - 1, -1, -1):
        node = found.parent[child]
        sibling = rows[start[child] - 1 if child == node - 1 else node - 1]
        beside(
            formula[node, KIND],
            sibling,
            covered[node],
            decided[node],
            covered[child],
            decided[child],
        )


@inner_kernel
def is_chain(formula: Formula) -> bool:
    """Say whether a `Rule` can hold it: a chain of flat groups. Any of up to five tests is one.

    With equal operators merged, no node may have two children that have operators below them.
    """
    stack, size = np.empty((len(formula), 3), np.int64), 0
    for node in range(len(formula)):
        kind, has_gate, nested = formula[node, KIND], 0, 0
        for _ in range(2 if kind < 0 else 0):
            size -= 1
            is_merged = stack[size, 0] == kind
            has_gate |= stack[size, 1] if is_merged else int(stack[size, 0] < 0)
            nested += stack[size, 2] if is_merged else stack[size, 1]
        if nested > 1:
            return False
        stack[size, 0], stack[size, 1], stack[size, 2] = kind, has_gate, nested
        size += 1
    return True
