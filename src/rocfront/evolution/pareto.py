"""Pareto fronts, crowding and NSGA-II's selection, for hundreds of integer objectives.

Objectives are counts, one row per individual, and larger is better. The results equal those of
DEAP's ``selNSGA2``, order included: counts tie all the time, and order decides among ties.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from rocfront.compiled import kernel

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]
Objectives = NDArray[np.integer[Any]]
Bits = NDArray[np.uint64]
Indices = NDArray[np.uint32]

# How many objectives screen the pairs before the exact test. It changes the speed alone.
_SCREENED = 16
# How many objectives crowding transposes at once.
_TILE = 32
# A counting sort visits every possible value, so above this count a general sort is faster.
_COUNTABLE = 4096


class Selection(NamedTuple):
    """The chosen rows in order, with each one's front (from 0) and its crowding distance there."""

    chosen: Counts
    rank: Counts
    crowding: Floats


def select(objectives: Objectives, count: int) -> Selection:
    """Choose `count` rows: whole fronts first, then the least crowded of the last front."""
    objectives = _unsigned(objectives)
    layers = fronts(objectives, count)
    largest = int(objectives.max())
    distances = [_crowding(objectives, front, largest) for front in layers]
    room = count - sum(len(front) for front in layers[:-1])
    best = np.argsort(-distances[-1], kind="stable")[:room]
    layers[-1], distances[-1] = layers[-1][best], distances[-1][best]
    rank = np.repeat(np.arange(len(layers)), [len(front) for front in layers])
    return Selection(np.concatenate(layers), rank, np.concatenate(distances))


def fronts(objectives: Objectives, count: int) -> list[Counts]:
    """Return the best fronts, as few as hold `count` rows.

    A front is ordered by the place of each row's last dominator in the front before, then by
    first appearance, with equal rows together.
    """
    objectives = _unsigned(objectives)
    size = len(objectives)
    rivals = _rivals(objectives)
    totals = _totals(objectives)
    place = np.full(size, -1)
    witness = np.full(size, -1)
    found: list[Counts] = []
    placed = 0
    while placed < min(count, size):
        keys = _next_front(objectives, totals, rivals, place, witness)
        front = np.flatnonzero(keys >= 0)
        front = front[np.argsort(keys[front], kind="stable")]
        place[front] = np.arange(placed, placed + len(front))
        placed += len(front)
        found.append(front)
    return found


def crowding(objectives: Objectives) -> Floats:
    """Return the crowding distance of each row of one front."""
    objectives = _unsigned(objectives)
    return _crowding(objectives, np.arange(len(objectives)), int(objectives.max()))


def count_type(largest: int) -> type[np.unsignedinteger[Any]]:
    """Return the type in which selection handles counts up to `largest` without a copy."""
    return np.uint16 if largest < 2**16 else np.uint32


def _unsigned(objectives: Objectives) -> Objectives:
    if objectives.dtype in (np.uint16, np.uint32):
        return np.ascontiguousarray(objectives)
    shifted = objectives.astype(np.int64) - objectives.min(axis=0)
    return np.ascontiguousarray(shifted, dtype=count_type(shifted.max()))


def _crowding(objectives: Objectives, front: Counts, largest: int) -> Floats:
    """Sort by one objective after another, stably, and add up the gaps between neighbours."""
    if largest <= _COUNTABLE:
        return _crowding_by_counting(objectives, front, largest)
    width = objectives.shape[1]
    distance, order = np.zeros(len(front)), np.arange(len(front))
    for first in range(0, width, _TILE):
        for column in objectives[front, first : first + _TILE].T:
            order = order[column[order].argsort(kind="stable")]
            values = column[order]
            distance[order[0]] = distance[order[-1]] = np.inf
            if spread := float(values[-1] - values[0]):
                distance[order[1:-1]] += (values[2:] - values[:-2]) / (width * spread)
    return distance


@kernel
def _totals(objectives: Objectives) -> Counts:
    totals = np.empty(len(objectives), np.int64)
    for i in range(len(objectives)):
        total = 0
        for k in range(objectives.shape[1]):
            total += objectives[i, k]
        totals[i] = total
    return totals


@kernel
def _rivals(objectives: Objectives) -> Bits:
    """Return for each row the bitset of rows that are at least as good in a few of the columns."""
    size, width = objectives.shape
    words = (size + 63) // 64
    rivals = np.full((size, words), ~np.uint64(0))
    column = np.empty(size, np.int64)
    for n in range(min(_SCREENED, width)):
        # ROC curves differ most in their first bins, so the screen is densest there.
        k = max(n, n * n * width // _SCREENED**2)
        low = high = np.int64(objectives[0, k])
        for i in range(size):
            column[i] = objectives[i, k]
            low, high = min(low, column[i]), max(high, column[i])
        at_least = np.zeros((high - low + 1, words), np.uint64)
        for i in range(size):
            at_least[column[i] - low, i >> 6] |= np.uint64(1) << np.uint64(i & 63)
        for value in range(high - low, 0, -1):
            above, here = at_least[value], at_least[value - 1]
            for w in range(words):
                here[w] |= above[w]
        for i in range(size):
            row = np.uint64(column[i] - low)
            for w in range(words):
                rivals[i, w] &= at_least[row, w]
    return rivals


@kernel
def _covers(objectives: Objectives, better: int, worse: int) -> bool:
    fails = False
    for k in range(objectives.shape[1]):
        fails |= objectives[better, k] < objectives[worse, k]
    return not fails


@kernel
def _next_front(
    objectives: Objectives, totals: Counts, rivals: Bits, place: Counts, witness: Counts
) -> Counts:
    """Return a sort key for each row that only placed rows dominate, and -1 for the others.

    `witness` remembers one dominator of each row: while that is unplaced, the row needs no look.
    """
    size = len(objectives)
    keys = np.full(size, -1)
    for i in range(size):
        if place[i] >= 0 or (witness[i] >= 0 and place[witness[i]] < 0):
            continue
        last, twin, dominated = -1, i, False
        for w in range(rivals.shape[1]):
            bits = rivals[i, w]
            while bits and not dominated:
                j = w * 64 + np.int64(trailing_zeros(bits))  # type: ignore[call-arg]
                bits &= bits - np.uint64(1)
                if totals[j] > totals[i]:
                    if (place[j] < 0 or place[j] > last) and _covers(objectives, j, i):
                        last, dominated, witness[i] = place[j], place[j] < 0, j
                elif totals[j] == totals[i] and j < twin and _covers(objectives, j, i):
                    twin = j
        if not dominated:
            keys[i] = (last + 1) * size + twin
    return keys


@kernel
def _crowding_by_counting(objectives: Objectives, front: Counts, largest: int) -> Floats:
    size, width = len(front), objectives.shape[1]
    distance = np.zeros(size)
    order, spare = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for i in range(size):
        order[i] = i
    columns = np.empty((_TILE, size), objectives.dtype)
    scratch = np.empty((3, largest + 2), np.uint32)
    for first in range(0, width, _TILE):
        count = min(_TILE, width - first)
        tallies = np.zeros((count, largest + 1), np.uint32)
        for i in range(size):
            row = objectives[front[i], first:]
            for k in range(count):
                value = row[k]
                columns[k, i] = value
                tallies[k, value] += 1
        for k in range(count):
            _sort_and_add(columns[k], tallies[k], order, spare, scratch, width, distance)
            order, spare = spare, order
    return distance


@kernel
def _sort_and_add(
    column: Objectives,
    tally: Indices,
    before: Indices,
    after: Indices,
    scratch: Indices,
    width: int,
    total: Floats,
) -> None:
    """Counting-sort `before` into `after` by `column`, and add that objective's gaps to `total`."""
    size, one = len(column), np.uint32(1)
    heads, tails, values = scratch[0], scratch[1], scratch[2]
    # Unsigned indices spare numba its test for negative ones.
    runs = start = np.uint64(0)
    for value in range(len(tally)):
        length = tally[value]
        heads[value] = start
        start += length
        tails[value] = start - one
        values[runs] = value
        runs += np.uint64(length > 0)
    # Filling each run from both of its ends lets the processor overlap the steps.
    for i in range((size + 1) // 2):
        a, b = before[i], before[np.uint64(size - 1 - i)]
        u, v = column[a], column[b]
        head, tail = heads[u], tails[v]
        after[head], after[tail] = a, b
        heads[u], tails[v] = head + one, tail - one
    total[after[0]] = total[after[size - 1]] = np.inf
    if runs == 1:
        return
    # Inside a run of equal values the gap is 0, so only its two ends gain.
    values[runs] = values[runs - one]
    norm = width * float(values[runs] - values[0])
    below, start = np.int64(0), np.uint64(0)
    for run in range(np.int64(runs)):
        length, above = tally[values[run]], np.int64(values[run + 1] - values[run])
        total[after[start]] += (below + above * (length == 1)) / norm
        start += length
        total[after[start - one]] += above * (length > 1) / norm
        below = above
