"""Each member's thresholds, and how many of them each row reaches."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel

Codes = NDArray[np.unsignedinteger[Any]]

_BLOCK_VALUES = 1 << 16
_BLOCK_ROWS = 1 << 10


class Levels(NamedTuple):
    """All that IBC needs to know of the scores and the labels.

    Member `m` has the increasing thresholds `thresholds[m, :sizes[m]]`. A row's level is the number
    of them that its score reaches, 0 for NaN, and `codes[m, row]` is `2 * level + label`.
    """

    thresholds: Floats
    sizes: Counts
    codes: Codes


def quantise(scores: Floats, y: Booleans, limit: int, order: Sequence[int] | None = None) -> Levels:
    """Choose up to `limit` thresholds per member, and find the level of every row.

    A member with no more than `limit` distinct scores has them all as thresholds. Otherwise they
    are its scores at evenly spaced ranks, from the lowest to the highest, without repeats.
    The members are the columns in `order`, by default all.
    """
    rows, members = len(scores), scores.shape[1] if order is None else len(order)
    limit = min(limit, rows)
    thresholds = np.zeros((members, limit))
    sizes = np.zeros(members, dtype=np.int64)
    codes = np.empty((members, rows), dtype=np.uint16 if limit < 2**15 else np.uint32)
    labels = y.astype(np.uint8)
    step = max(1, _BLOCK_VALUES // rows)
    for start in range(0, members, step):
        block = slice(start, start + step)
        columns = np.array(scores.T[block if order is None else list(order[block])], order="C")
        ordered = np.sort(columns, axis=1)
        _quantise(columns, ordered, labels, thresholds[block], sizes[block], codes[block])
    return Levels(thresholds, sizes, codes)


@kernel
def _quantise(
    columns: Floats,
    ordered: Floats,
    labels: NDArray[np.uint8],
    thresholds: Floats,
    sizes: Counts,
    codes: Codes,
) -> None:
    levels = np.empty(_BLOCK_ROWS, dtype=np.uint64)
    for member in range(len(columns)):
        chosen = thresholds[member]
        size = sizes[member] = _choose(ordered[member], chosen)
        for start in range(0, len(labels), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            column, label, code = columns[member][block], labels[block], codes[member][block]
            levels[:] = 0
            # A binary search for many rows in step, which leaves no branch to mispredict.
            width = size + 1
            while width > 1:
                half = np.uint64(width >> 1)
                middle = chosen[(width >> 1) - 1 :]
                for row in range(len(column)):
                    levels[row] += half * np.uint64(column[row] >= middle[levels[row]])
                width -= width >> 1
            for row in range(len(column)):
                code[row] = levels[row] + levels[row] + label[row]


@kernel
def _choose(ordered: Floats, chosen: Floats) -> int:
    known, limit = len(ordered), len(chosen)
    while known > 0 and np.isnan(ordered[known - 1]):
        known -= 1
    distinct = 1
    for rank in range(1, known):
        distinct += ordered[rank] != ordered[rank - 1]
    size = 0
    for index in range(known if distinct <= limit else limit):
        rank = index if distinct <= limit else index * (known - 1) // (limit - 1)
        if size == 0 or ordered[rank] != chosen[size - 1]:
            # Adding zero turns -0.0, whose place in a sort is arbitrary, into 0.0.
            chosen[size] = ordered[rank] + 0.0
            size += 1
    return size
