"""Thresholds that are dense in the tails of each class, where low error rates are decided."""

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ibc.quantisation import QuantisedScores

_QUANTILES = 100
_SPACING = 5


def tail_ranks(size: int, spacing: int) -> Counts:
    """Return ranks in ``range(size)``: all near both ends, and ever fewer towards the middle.

    The step grows by one for every `spacing` ranks from the nearer end.
    """
    ranks, rank = [], 0
    while 2 * rank < size:
        ranks += [rank, size - 1 - rank]
        rank += 1 + rank // spacing
    return np.unique(np.array(ranks, dtype=np.int64))


def quantise_tails(scores: Floats, y: Booleans) -> QuantisedScores:
    """Choose each member's thresholds among its scores, and find the bin of every row.

    They are its quantiles, and those that cut off the rows at each class's `tail_ranks`. So a
    member that separates the classes has the threshold that does it, however rare one of them is.
    """
    chosen = []
    labelled_bins = np.empty(scores.shape[::-1], dtype=np.uint16)
    for member in range(scores.shape[1]):
        column = np.ascontiguousarray(scores[:, member])
        known = ~np.isnan(column)
        chosen.append(_choose_thresholds(column[known], y[known]))
        labelled_bins[member] = 2 * known * chosen[-1].searchsorted(column, side="right") + y
    n_thresholds = np.array([len(values) for values in chosen], dtype=np.int64)
    thresholds = np.zeros((len(chosen), n_thresholds.max()))
    thresholds[np.arange(thresholds.shape[1]) < n_thresholds[:, None]] = np.concatenate(chosen)
    return QuantisedScores(thresholds, n_thresholds, labelled_bins)


def _choose_thresholds(scores: Floats, y: Booleans) -> Floats:
    ordered = np.sort(scores)
    distinct = np.unique(ordered)
    if len(distinct) <= _QUANTILES:
        return distinct
    chosen = [ordered[np.arange(_QUANTILES) * len(ordered) // _QUANTILES]]
    for rows in (~y, y):
        values = np.sort(scores[rows])
        tails = values[tail_ranks(len(values), _SPACING)]
        lower, upper = np.array_split(tails, 2)
        above = ordered.searchsorted(upper, side="right")
        chosen += [lower, ordered[np.minimum(above, len(ordered) - 1)]]
    return np.unique(np.concatenate(chosen))
