"""Non-dominated sorting, crowding distance and NSGA-II selection, for many integer objectives.

Objectives are counts, one row per individual, and larger is better. The results equal those of
DEAP's ``selNSGA2``, order included: counts tie often, and order breaks the ties.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel, trailing_zeros

Objectives = NDArray[np.integer[Any]]
Bits = NDArray[np.uint64]
UnsignedIndices = NDArray[np.uint32]

# The number of objectives that prefilter pairs before the exact dominance test. Affects speed only.
_PREFILTER_OBJECTIVES = 16
# The number of objectives that are transposed at once for the crowding distance.
_TILE_WIDTH = 32
# A counting sort visits every possible value, so above this count a comparison sort is faster.
_COUNTING_SORT_MAX = 4096


class Selection(NamedTuple):
    """The selected rows in order, with their non-domination ranks and crowding distances."""

    chosen: Counts
    rank: Counts
    crowding: Floats


def select(objectives: Objectives, count: int) -> Selection:
    """Select `count` rows: whole fronts first, then the last front by crowding distance."""
    objectives = _as_unsigned(objectives)
    selected_fronts = fronts(objectives, count)
    largest = int(objectives.max())
    distances = [_crowding(objectives, front, largest) for front in selected_fronts]
    remaining = count - sum(len(front) for front in selected_fronts[:-1])
    best = np.argsort(-distances[-1], kind="stable")[:remaining]
    selected_fronts[-1], distances[-1] = selected_fronts[-1][best], distances[-1][best]
    rank = np.repeat(np.arange(len(selected_fronts)), [len(front) for front in selected_fronts])
    return Selection(np.concatenate(selected_fronts), rank, np.concatenate(distances))


def fronts(objectives: Objectives, count: int) -> list[Counts]:
    """Return the best fronts, as few as hold `count` rows.

    A front is ordered by the position of each row's last dominator in the front before, then by
    first appearance, with equal rows together.
    """
    objectives = _as_unsigned(objectives)
    size = len(objectives)
    possible_dominators = _possible_dominators(objectives)
    row_sums = sum_rows(objectives)
    position = np.full(size, -1)
    known_dominator = np.full(size, -1)
    found: list[Counts] = []
    n_ranked = 0
    while n_ranked < min(count, size):
        keys = _next_front(objectives, row_sums, possible_dominators, position, known_dominator)
        front = np.flatnonzero(keys >= 0)
        front = front[np.argsort(keys[front], kind="stable")]
        position[front] = np.arange(n_ranked, n_ranked + len(front))
        n_ranked += len(front)
        found.append(front)
    return found


def count_dtype(largest: int) -> type[np.unsignedinteger[Any]]:
    """Return the dtype in which selection handles counts up to `largest` without a copy."""
    return np.uint16 if largest < 2**16 else np.uint32


def _as_unsigned(objectives: Objectives) -> Objectives:
    if objectives.dtype in (np.uint16, np.uint32):
        return np.ascontiguousarray(objectives)
    shifted = objectives.astype(np.int64) - objectives.min(axis=0)
    return np.ascontiguousarray(shifted, dtype=count_dtype(shifted.max()))


def _crowding(objectives: Objectives, front: Counts, largest: int) -> Floats:
    """Sort by one objective after another, stably, and add up the gaps between neighbours."""
    if largest <= _COUNTING_SORT_MAX:
        return _crowding_by_counting(objectives, front, largest)
    width = objectives.shape[1]
    distance, order = np.zeros(len(front)), np.arange(len(front))
    for first in range(0, width, _TILE_WIDTH):
        for column in objectives[front, first : first + _TILE_WIDTH].T:
            order = order[column[order].argsort(kind="stable")]
            values = column[order]
            distance[order[0]] = distance[order[-1]] = np.inf
            span = float(values[-1] - values[0])
            if span:
                distance[order[1:-1]] += (values[2:] - values[:-2]) / (width * span)
    return distance


@kernel
def sum_rows(objectives: Objectives) -> Counts:
    """Return each row's sum, which is larger for a row that dominates another."""
    row_sums = np.empty(len(objectives), np.int64)
    for i in range(len(objectives)):
        total = 0
        for k in range(objectives.shape[1]):
            total += objectives[i, k]
        row_sums[i] = total
    return row_sums


@kernel
def _possible_dominators(objectives: Objectives) -> Bits:
    """Return for each row the bitset of rows that are at least as good in a few of the columns."""
    size, width = objectives.shape
    possible_dominators = np.full((size, (size + 63) // 64), ~np.uint64(0))
    for i in range(size):
        possible_dominators[i, -1] >>= np.uint64(-size % 64)
    for n in range(min(_PREFILTER_OBJECTIVES, width)):
        # ROC curves differ most in their first bins, so the prefilter is densest there.
        k = max(n, n * n * width // _PREFILTER_OBJECTIVES**2)
        keep_no_worse(objectives, k, possible_dominators)
    return possible_dominators


@kernel
def keep_no_worse(objectives: Objectives, k: int, bitsets: Bits) -> None:
    """Remove from each row's bitset the rows that are worse than it in objective `k`."""
    size, words = bitsets.shape
    column = np.empty(size, np.int64)
    low = high = np.int64(objectives[0, k])
    for i in range(size):
        column[i] = objectives[i, k]
        low, high = min(low, column[i]), max(high, column[i])
    if low == high:
        return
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
            bitsets[i, w] &= at_least[row, w]


@kernel
def _weakly_dominates(objectives: Objectives, better: int, worse: int) -> bool:
    fails = False
    for k in range(objectives.shape[1]):
        fails |= objectives[better, k] < objectives[worse, k]
    return not fails


@kernel
def _next_front(
    objectives: Objectives,
    row_sums: Counts,
    possible_dominators: Bits,
    position: Counts,
    known_dominator: Counts,
) -> Counts:
    """Return a sort key for each row of the next front, and -1 for the other rows.

    `position` is -1 for an unranked row. `known_dominator` caches one dominator of each row, and
    the row is skipped while that one is unranked.
    """
    size = len(objectives)
    keys = np.full(size, -1)
    for i in range(size):
        if position[i] >= 0 or (known_dominator[i] >= 0 and position[known_dominator[i]] < 0):
            continue
        last, first_duplicate, dominated = -1, i, False
        for w in range(possible_dominators.shape[1]):
            bits = possible_dominators[i, w]
            while bits and not dominated:
                j = w * 64 + trailing_zeros(bits)
                bits &= bits - np.uint64(1)
                if row_sums[j] > row_sums[i]:
                    if (position[j] < 0 or position[j] > last) and _weakly_dominates(
                        objectives, j, i
                    ):
                        last, dominated, known_dominator[i] = position[j], position[j] < 0, j
                elif (
                    row_sums[j] == row_sums[i]
                    and j < first_duplicate
                    and _weakly_dominates(objectives, j, i)
                ):
                    first_duplicate = j
        if not dominated:
            keys[i] = (last + 1) * size + first_duplicate
    return keys


@kernel
def _crowding_by_counting(objectives: Objectives, front: Counts, largest: int) -> Floats:
    size, width = len(front), objectives.shape[1]
    distance = np.zeros(size)
    order, next_order = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for i in range(size):
        order[i] = i
    columns = np.empty((_TILE_WIDTH, size), objectives.dtype)
    scratch = np.empty((3, largest + 2), np.uint32)
    for first in range(0, width, _TILE_WIDTH):
        count = min(_TILE_WIDTH, width - first)
        histograms = np.zeros((count, largest + 1), np.uint32)
        for i in range(size):
            row = objectives[front[i], first:]
            for k in range(count):
                value = row[k]
                columns[k, i] = value
                histograms[k, value] += 1
        for k in range(count):
            # Good curves all reach the top early, and an objective that is constant sorts nothing.
            if histograms[k, columns[k, 0]] == size:
                distance[order[0]] = distance[order[size - 1]] = np.inf
                continue
            _accumulate_crowding(
                columns[k], histograms[k], order, next_order, scratch, width, distance
            )
            order, next_order = next_order, order
    return distance


@kernel
def _accumulate_crowding(
    column: Objectives,
    histogram: UnsignedIndices,
    before: UnsignedIndices,
    after: UnsignedIndices,
    scratch: UnsignedIndices,
    width: int,
    total: Floats,
) -> None:
    """Counting-sort `before` into `after` by `column`, and add that objective's gaps to `total`."""
    size, one = len(column), np.uint32(1)
    heads, tails, values = scratch[0], scratch[1], scratch[2]
    # Unsigned indices avoid numba's check for negative indices.
    runs = start = np.uint64(0)
    for value in range(len(histogram)):
        length = histogram[value]
        heads[value] = start
        start += length
        tails[value] = start - one
        values[runs] = value
        runs += np.uint64(length > 0)
    # Filling each run from both of its ends gives instruction-level parallelism.
    for i in range((size + 1) // 2):
        a, b = before[i], before[np.uint64(size - 1 - i)]
        u, v = column[a], column[b]
        head, tail = heads[u], tails[v]
        after[head], after[tail] = a, b
        heads[u], tails[v] = head + one, tail - one
    total[after[0]] = total[after[size - 1]] = np.inf
    # Inside a run of equal values the gap is 0, so only its two ends contribute.
    values[runs] = values[runs - one]
    norm = width * float(values[runs] - values[0])
    below, start = np.int64(0), np.uint64(0)
    for run in range(np.int64(runs)):
        length, above = histogram[values[run]], np.int64(values[run + 1] - values[run])
        total[after[start]] += (below + above * (length == 1)) / norm
        start += length
        total[after[start - one]] += above * (length > 1) / norm
        below = above
