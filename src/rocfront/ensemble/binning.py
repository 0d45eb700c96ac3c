"""The members' training scores as bin indices, for the histogram split search."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ibc.quantisation import quantise
from rocfront.roc.rounding import midway


class BinnedMembers(NamedTuple):
    """Each member's split thresholds, and each training row's bin.

    Member `m` has the increasing thresholds ``thresholds[m, :n_thresholds[m]]``. ``bins[m, row]``
    is the number of them that the row's score reaches, and 0 for NaN.
    """

    thresholds: Floats
    n_thresholds: Counts
    bins: NDArray[np.uint8]


def bin_members(blocks: Iterable[Floats], y: Booleans, max_thresholds: int) -> BinnedMembers:
    """Bin blocks of members at their quantiles. A threshold lies midway to the next lower score."""
    parts = []
    for scores in blocks:
        thresholds, n_thresholds, labelled_bins = quantise(scores, y, max_thresholds)
        for edges, count, column in zip(thresholds, n_thresholds, scores.T, strict=True):
            sorted_scores = np.sort(column)
            lower = sorted_scores[np.searchsorted(sorted_scores, edges[1:count]) - 1]
            edges[1:count] = midway(lower, edges[1:count])
            # The lowest threshold separates the missing scores from all others.
            edges[0] = np.finfo(np.float64).min
        parts.append((thresholds, n_thresholds, (labelled_bins >> 1).astype(np.uint8)))
    return BinnedMembers(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
