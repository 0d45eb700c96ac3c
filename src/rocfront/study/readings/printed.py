"""Two steps of the evolution as the paper prints them, where the method follows its prose."""

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel, trailing_zeros
from rocfront.evolution.nsga2 import Population
from rocfront.evolution.pareto import (
    Bits,
    Objectives,
    Selection,
    is_sampled,
    no_worse,
    record_failure,
    start_comparisons,
)
from rocfront.evolution.pool import Scorers
from rocfront.evolution.roc_bins import RocBins

PARTS = 4
"""Objectives are integers, so an averaged bin counts in these parts of one positive."""


def select_as_printed(candidates: Population, count: int) -> Selection:
    """Select by Algorithm 1, under which a curve dominates any that it beats in one bin.

    Curves that cross then dominate each other. DEAP's sort of 2012 asks about each pair once, the
    earlier individual first, so the earlier wins unless the later is at least as good in every
    bin. That relation has cycles, whose members reach no front. Ranking by the number of
    dominators always ends, and equals the sort wherever distinct curves form no cycle.
    """
    objectives = np.ascontiguousarray(candidates.objectives)
    dominators = _count_dominators(objectives, *start_comparisons(objectives))
    chosen = np.argsort(dominators, kind="stable")[:count]
    return Selection(chosen, dominators[chosen], np.zeros(len(chosen)))


class AveragedBins(RocBins):
    """Bins that hold the curve's mean height, as in Figure 3, so that a tie earns partial credit.

    There is always one bin per negative.
    """

    def __init__(self, rows: Floats, y: Booleans, max_bins: int | None = None) -> None:
        super().__init__(rows, y)
        self._by_class = np.ascontiguousarray(np.concatenate([rows[~y], rows[y]]).T)
        self._n_bins = int((~y).sum())

    def evaluate(self, scorers: Scorers, members: Counts | None = None) -> Objectives:
        members = np.arange(len(scorers)) if members is None else members
        scores = np.empty((len(members), self._by_class.shape[1]))
        scorers.score(self._by_class, members, scores)
        scores[:, : self._n_bins].sort()
        scores[:, self._n_bins :].sort()
        bins = np.empty((len(members), self._n_bins), np.uint16)
        _mean_heights(scores, bins)
        return bins


@kernel
def _count_dominators(
    objectives: Objectives,
    row_sums: Counts,
    first_equal: Counts,
    candidates: Bits,
    failures: Counts,
) -> Counts:
    """Count the earlier rows whose curves cross a row's, and all that dominate it in every bin."""
    size = len(objectives)
    copies = np.zeros(size, np.int32)
    for i in range(size):
        copies[first_equal[i]] += 1
    # These two are filled in for the first copy of each curve.
    above = np.zeros(size, np.int32)
    never_cross = np.zeros((size, size), np.uint8)
    for i in range(size):
        if first_equal[i] < i:
            continue
        never_cross[i, i] = 1
        for w in range(candidates.shape[1]):
            bits = candidates[i, w]
            while bits:
                j = w * 64 + trailing_zeros(bits)
                bits &= bits - np.uint64(1)
                if row_sums[j] <= row_sums[i]:
                    continue
                if no_worse(objectives, j, i):
                    above[i] += copies[j]
                    never_cross[i, j] = never_cross[j, i] = 1
                elif is_sampled(i, j):
                    record_failure(objectives, j, i, candidates, failures)
                    bits &= candidates[i, w]
    dominators = np.empty(size, np.int64)
    earlier_copies = np.zeros(size, np.int32)
    for i in range(size):
        curve, crossing = first_equal[i], np.int32(i)
        for j in range(i):
            crossing = np.int32(crossing - never_cross[curve, j] * earlier_copies[j])
        dominators[i] = crossing + above[curve]
        earlier_copies[curve] += 1
    return dominators


@kernel
def _mean_heights(scores: Floats, bins: Objectives) -> None:
    """Fill `bins` from rows of sorted negatives, then sorted positives, rounding halves up."""
    n_bins = bins.shape[1]
    for m in range(len(scores)):
        negatives, positives = scores[m, :n_bins][::-1], scores[m, n_bins:][::-1]
        k = above = 0
        while k < n_bins:
            score, run, rise = negatives[k], 1, 0
            while k + run < n_bins and negatives[k + run] == score:
                run += 1
            while above < len(positives) and positives[above] > score:
                above += 1
            while above + rise < len(positives) and positives[above + rise] == score:
                rise += 1
            for step in range(run):
                credit = (PARTS * rise * (2 * step + 1) + run) // (2 * run) if rise else 0
                bins[m, k + step] = PARTS * above + credit
            k, above = k + run, above + rise
