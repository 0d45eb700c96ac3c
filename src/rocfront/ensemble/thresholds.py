"""The thresholds that a fitted model tests, which turn its members' scores into bytes.

A score becomes a *bin*: the number of its member's thresholds that it reaches. A test on a score is
then a comparison of bytes.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel
from rocfront.ensemble.searching import count_reached

Bytes: TypeAlias = NDArray[np.uint8]
Positions: TypeAlias = NDArray[np.uint32]

MAX_BYTE = 255


class Thresholds:
    """The distinct ones among the tests ``scores[member] >= threshold``.

    Attributes
    ----------
    members : ndarray
        The member behind each row of bins, in order. One with over 255 thresholds has several.
    source, cut : ndarray
        Test `t` holds where ``bins[source[t]] >= cut[t]``.
    """

    def __init__(self, member: Counts, threshold: Floats) -> None:
        order = np.lexsort((threshold, member))
        tested, edges, is_new = member[order], threshold[order], np.ones(len(order), dtype=bool)
        is_new[1:] = (tested[1:] != tested[:-1]) | (edges[1:] != edges[:-1])
        tested, self._edges = tested[is_new], edges[is_new]
        rank = (np.arange(len(tested)) - np.searchsorted(tested, tested)) % MAX_BYTE
        self.members = tested[rank == 0]
        self._starts = np.append(np.flatnonzero(rank == 0), len(rank))

        edge = np.empty_like(order)
        edge[order] = np.cumsum(is_new) - 1
        self.source: Positions = (np.cumsum(rank == 0) - 1)[edge].astype(np.uint32)
        self.cut: Bytes = (rank[edge] + 1).astype(np.uint8)

    def bins(self, scores: Floats, positions: Counts, first: int = 0) -> Bytes:
        """Bin the rows of `scores` at `positions`, which are those of ``members[first:]``."""
        return _bin(scores, positions, self._edges, self._starts[first:])


@kernel
def _bin(scores: Floats, positions: Counts, edges: Floats, starts: Counts) -> Bytes:
    bins = np.empty((len(positions), scores.shape[1]), np.uint8)
    counts = np.empty(scores.shape[1], np.int64)
    for index in range(len(positions)):
        count_reached(edges[starts[index] : starts[index + 1]], scores[positions[index]], counts)
        for row in range(len(counts)):
            bins[index, row] = counts[row]
    return bins
