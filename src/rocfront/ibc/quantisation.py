"""Quantile binning of scores: each member's thresholds, and each row's bin."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel

LabelledBins = NDArray[np.unsignedinteger[Any]]

_BLOCK_VALUES = 1 << 16
_BLOCK_ROWS = 1 << 10


class QuantisedScores(NamedTuple):
    """The scores and the labels, in the form that IBC searches.

    Member `m` has the increasing thresholds ``thresholds[m, :n_thresholds[m]]``. A row's bin is the
    number of them that its score reaches, and 0 for NaN. ``labelled_bins[m, row]`` is
    ``2 * bin + label``, so that one histogram counts both classes.
    """

    thresholds: Floats
    n_thresholds: Counts
    labelled_bins: LabelledBins


def quantise(
    scores: Floats, y: Booleans, max_thresholds: int, order: Sequence[int] | None = None
) -> QuantisedScores:
    """Choose up to `max_thresholds` thresholds per member, and find the bin of every row.

    A member with no more distinct scores than that has them all as thresholds. Otherwise they are
    its scores at evenly spaced ranks, from the lowest to the highest, without duplicates.
    The members are the columns in `order`, by default all.
    """
    rows, members = len(scores), scores.shape[1] if order is None else len(order)
    max_thresholds = min(max_thresholds, rows)
    thresholds = np.zeros((members, max_thresholds))
    n_thresholds = np.zeros(members, dtype=np.int64)
    labelled_bins = np.empty(
        (members, rows), dtype=np.uint16 if max_thresholds < 2**15 else np.uint32
    )
    labels = y.astype(np.uint8)
    block_members = max(1, _BLOCK_VALUES // rows)
    for start in range(0, members, block_members):
        block = slice(start, start + block_members)
        columns = np.array(scores.T[block if order is None else list(order[block])], order="C")
        sorted_scores = np.sort(columns, axis=1)
        _quantise_block(
            columns,
            sorted_scores,
            labels,
            thresholds[block],
            n_thresholds[block],
            labelled_bins[block],
        )
    return QuantisedScores(thresholds, n_thresholds, labelled_bins)


@kernel
def _quantise_block(
    columns: Floats,
    sorted_scores: Floats,
    labels: NDArray[np.uint8],
    thresholds: Floats,
    n_thresholds: Counts,
    labelled_bins: LabelledBins,
) -> None:
    bins = np.empty(_BLOCK_ROWS, dtype=np.uint64)
    for member in range(len(columns)):
        chosen = thresholds[member]
        size = n_thresholds[member] = _choose_thresholds(sorted_scores[member], chosen)
        for start in range(0, len(labels), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            column, label = columns[member][block], labels[block]
            encoded = labelled_bins[member][block]
            bins[:] = 0
            # A branchless binary search, run on a block of rows in lockstep.
            width = size + 1
            while width > 1:
                half = np.uint64(width >> 1)
                middle = chosen[(width >> 1) - 1 :]
                for row in range(len(column)):
                    bins[row] += half * np.uint64(column[row] >= middle[bins[row]])
                width -= width >> 1
            for row in range(len(column)):
                encoded[row] = bins[row] + bins[row] + label[row]


@kernel
def _choose_thresholds(sorted_scores: Floats, chosen: Floats) -> int:
    """Write one member's thresholds to `chosen`, and return their number."""
    n_known, max_thresholds = len(sorted_scores), len(chosen)
    while n_known > 0 and np.isnan(sorted_scores[n_known - 1]):
        n_known -= 1
    n_distinct = 1
    for rank in range(1, n_known):
        n_distinct += sorted_scores[rank] != sorted_scores[rank - 1]
    size, take_all = 0, n_distinct <= max_thresholds
    for index in range(n_known if take_all else max_thresholds):
        rank = index if take_all else index * (n_known - 1) // (max_thresholds - 1)
        if size == 0 or sorted_scores[rank] != chosen[size - 1]:
            # Adding zero turns -0.0, whose place in a sort is arbitrary, into 0.0.
            chosen[size] = sorted_scores[rank] + 0.0
            size += 1
    return size
