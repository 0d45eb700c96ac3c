"""A rule as the compiled search holds it: a binary tree of "and" and "or", in postfix order.

A formula is an integer array with a row per node. `KIND` is `AND`, `OR`, or the column that a test
is on. A test also has the number of its `ITEMS`, which are listed categories and an "or missing",
and from `MASK` on a bit for each bin that passes. `decode` turns a formula into a `Rule`.

A formula is monotone in each node. So it fires on the node's *covered* rows whatever the node says,
and on its *decided* rows exactly where the node is true. A set of rows is an array of 64-bit words,
and the search remembers its work by their hashes.
"""

from typing import NamedTuple, Self

import numpy as np

from rocfront.arrays import Booleans, Counts
from rocfront.compiled import inner_kernel, trailing_zeros
from rocfront.rule_search.columns import BINS, SearchedColumn
from rocfront.rules.expressions import Condition, Step
from rocfront.rules.rule import Rule
from rocfront.trees.binning import Bytes

Formula = Counts
RowSet = Counts

KIND, ITEMS, MASK = range(3)
FIELDS = MASK + BINS // 64
AND, OR = -1, -2

_CACHED_TESTS = 256


def bins_of(test: Counts) -> Booleans:
    """Return which bins pass a test, or each of an array of them."""
    octets = np.ascontiguousarray(test[..., MASK:]).view(np.uint8)
    return np.unpackbits(octets, axis=-1, bitorder="little").view(bool)


def mask_of(bins: Booleans) -> Counts:
    """Invert `bins_of`."""
    return np.packbits(bins, axis=-1, bitorder="little").view(np.int64)


@inner_kernel
def count_items(formula: Formula) -> int:
    items = 0
    for node in range(len(formula)):
        items += formula[node, ITEMS]
    return items


@inner_kernel
def is_chain(formula: Formula, stack: Counts) -> bool:
    """Say whether a `Rule` can hold it: a chain of flat groups. Any of up to five tests is one.

    With equal operators merged, no node may have two children that have operators below them.
    `stack` is scratch space, of the formula's shape.
    """
    # For each subtree: its kind, whether it has another operator below it, and how many of its
    # children have one below them.
    size = 0
    for node in range(len(formula)):
        kind = formula[node, KIND]
        has_gate = nested = 0
        for _ in range(2 if kind < 0 else 0):
            size -= 1
            is_merged = stack[size, 0] == kind
            has_gate |= stack[size, 1] if is_merged else stack[size, 0] < 0
            nested += stack[size, 2] if is_merged else stack[size, 1]
        if nested > 1:
            return False
        stack[size, 0], stack[size, 1], stack[size, 2] = kind, has_gate, nested
        size += 1
    return True


class _Gate(NamedTuple):
    """Two or more children, none of them with the same operator."""

    operator: str
    children: list["_Gate | Condition"]


def decode(formula: Formula, length: int, columns: list[SearchedColumn]) -> Rule:
    """Return the rule of a formula with `length` tests. Some of them may be redundant."""
    stack: list[_Gate | Condition] = []
    for node in formula[: 2 * length - 1]:
        if node[KIND] >= 0:
            stack.append(columns[node[KIND]].condition(bins_of(node)))
            continue
        gate = _Gate("and" if node[KIND] == AND else "or", [])
        for child in stack[-2:]:
            is_merged = isinstance(child, _Gate) and child.operator == gate.operator
            gate.children.extend(_parts(child) if is_merged else [child])
        stack[-2:] = [gate]
    return Rule(False, tuple(_steps(stack[0])))


def _parts(part: _Gate | Condition) -> list[_Gate | Condition]:
    return part.children if isinstance(part, _Gate) else [part]


def _group(part: _Gate | Condition) -> tuple[Condition, ...]:
    return tuple(one for one in _parts(part) if isinstance(one, Condition))


def _steps(part: _Gate | Condition) -> list[Step]:
    if isinstance(part, Condition):
        return [Step("or", (part,))]
    # Only the start of a chain can be nested.
    head, *rest = sorted(part.children, key=lambda child: len(_group(child)) == len(_parts(child)))
    return [*_steps(head), *(Step(part.operator, _group(child)) for child in rest)]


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
    def empty(cls, max_length: int, n_rows: int) -> Self:
        """Allocate the arrays for formulas of up to `max_length` tests."""
        everything = mask_of(np.arange(n_rows + -n_rows % 64) < n_rows)
        rows, covered, decided = np.empty((3, 2 * max_length, len(everything)), np.int64)
        start, parent = np.empty((2, 2 * max_length), np.int64)
        test_keys = np.zeros(_CACHED_TESTS, np.int64)
        test_rows = np.empty((_CACHED_TESTS, len(everything)), np.int64)
        return cls(rows, covered, decided, start, parent, everything, test_keys, test_rows)


@inner_kernel
def expand(formula: Formula, by_column: Bytes, found: Expansion) -> None:
    """Evaluate every node, and find its covered and decided rows."""
    rows, covered, decided = found.rows, found.covered, found.decided
    start, parent = found.start, found.parent
    for node in range(len(formula)):
        if formula[node, KIND] >= 0:
            start[node] = node
            write_rows(formula[node], by_column, found, rows[node])
            continue
        left, right = start[node - 1] - 1, node - 1
        start[node] = start[left]
        parent[left] = parent[right] = node
        is_and = formula[node, KIND] == AND
        for i in range(rows.shape[1]):
            a, b = rows[left, i], rows[right, i]
            rows[node, i] = a & b if is_and else a | b
    root = len(formula) - 1
    parent[root] = root
    for i in range(rows.shape[1]):
        covered[root, i] = 0
        decided[root, i] = found.everything[i]
    for child in range(root - 1, -1, -1):
        node = parent[child]
        operator = formula[node, KIND]
        sibling = rows[start[child] - 1 if child == node - 1 else node - 1]
        beside(operator, sibling, covered[node], decided[node], covered[child], decided[child])


@inner_kernel
def write_rows(test: Counts, by_column: Bytes, found: Expansion, rows: RowSet) -> None:
    """Write the `rows` that pass a test."""
    key = hash_of(test)
    words = found.test_rows[slot_of(found.test_keys, key)]
    if is_new(found.test_keys, key):
        column, mask = by_column[test[KIND]], test[MASK:]
        for index in range(len(words)):
            word = 0
            for bit in range(min(64, len(column) - 64 * index)):
                b = column[np.uint64(64 * index + bit)]
                word |= ((mask[b >> 6] >> (b & 63)) & 1) << bit
            words[index] = word
    copy(words, rows)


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
    # Under "or", the sibling's rows are covered. Under "and", only they are decided.
    if_or = -np.int64(operator == OR)
    for i in range(len(sibling)):
        inside = decided[i] & sibling[i]
        to_covered[i] = covered[i] | (inside & if_or)
        to_decided[i] = inside ^ (decided[i] & if_or)


@inner_kernel
def list_rows(words: RowSet, rows: Counts) -> int:
    """Write the members of a set to `rows`, and return their number."""
    count = 0
    for index in range(len(words)):
        word = np.uint64(words[index])
        while word:
            rows[count] = 64 * index + trailing_zeros(word)
            count += 1
            word &= word - np.uint64(1)
    return count


@inner_kernel
def mix(state: int, value: int) -> int:
    """Return a 64-bit hash of both arguments. The multiplier is that of SplitMix64."""
    mixed = (np.uint64(state) ^ np.uint64(value)) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(1)
    return int(np.int64(mixed ^ mixed >> np.uint64(29)))


@inner_kernel
def hash_of(words: Counts) -> int:
    state = len(words)
    for word in words:
        state = mix(state, word)
    return state


@inner_kernel
def slot_of(table: Counts, key: int) -> int:
    """Return the place of `key` in a direct-mapped cache, whose length is a power of two."""
    return key & (len(table) - 1)


@inner_kernel
def is_new(table: Counts, key: int) -> bool:
    """Enter `key` in a direct-mapped cache, and say whether it was absent."""
    slot = slot_of(table, key)
    was_absent = table[slot] != key
    table[slot] = key
    return bool(was_absent)


@inner_kernel
def copy(source: Counts, target: Counts) -> None:
    """Copy by a loop, since a slice assignment takes numba seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]
