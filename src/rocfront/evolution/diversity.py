"""Survivor selection that rewards AUC and disagreement at equal false positive rates."""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel, popcount
from rocfront.evolution.disagreement import FALSE_POSITIVE_RATES, threshold_ranks
from rocfront.evolution.nsga2 import Population
from rocfront.evolution.pareto import Bits, Selection
from rocfront.evolution.scorers.pool import Scorers
from rocfront.evolution.size_limits import select_bins

# Decisions are compared on a sample, so that their time and memory do not grow with the rows.
ROWS_PER_CLASS = 128


class DecisionVectors:
    """Members' predictions on a fixed sample of rows, at each of `FALSE_POSITIVE_RATES`.

    The disagreement of two members is the Hamming distance of their decisions, divided by `count`.
    """

    def __init__(self, rows: Floats, y: Booleans, rng: np.random.Generator) -> None:
        negatives = rng.permutation(np.flatnonzero(~y))[:ROWS_PER_CLASS]
        positives = rng.permutation(np.flatnonzero(y))[:ROWS_PER_CLASS]
        self._columns = np.ascontiguousarray(rows[np.concatenate([negatives, positives])].T)
        self._negatives = len(negatives)
        self._threshold_ranks = threshold_ranks(len(negatives))
        self.count = len(FALSE_POSITIVE_RATES) * self._columns.shape[1]

    def evaluate(self, scorers: Scorers) -> Bits:
        """Return a row of bits per member. A score at the threshold is classified as negative."""
        members = len(scorers)
        scores = np.empty((members, self._columns.shape[1]))
        scorers.score(self._columns, np.arange(members), scores)
        thresholds = np.sort(scores[:, : self._negatives])[:, self._threshold_ranks]
        return _pack_decisions(scores, np.ascontiguousarray(thresholds))


class DiversitySelection:
    """Greedy selection by training AUC plus disagreement with the nearest selected individual.

    An instance serves one run of `evolve`: it caches the decision vectors of the last survivors,
    which are the first rows of the next candidates.
    """

    def __init__(
        self,
        rows: Floats,
        y: Booleans,
        scorers: Callable[[NDArray[Any]], Scorers],
        rng: np.random.Generator,
        max_bins: int | None = None,
    ) -> None:
        self._decisions = DecisionVectors(rows, y, rng)
        self._scorers = scorers
        negatives = int((~y).sum())
        self._pairs = int(y.sum()) * negatives
        # A bin is weighted by the number of bins that it represents after subsampling.
        self._widths = np.diff(select_bins(negatives, max_bins), append=negatives)
        self._survivors: Bits | None = None

    def __call__(self, candidates: Population, count: int) -> Selection:
        """Choose `count` rows. Each is a front of its own, so the earlier wins a tournament."""
        cached = [] if self._survivors is None else [self._survivors]
        children = candidates.individuals[sum(map(len, cached)) :]
        bits = np.concatenate([*cached, self._decisions.evaluate(self._scorers(children))])
        auc = np.einsum("ij,j->i", candidates.objectives, self._widths) / self._pairs
        chosen = _greedy_max_min(auc, bits, self._decisions.count, count)
        self._survivors = bits[chosen]
        return Selection(chosen, np.arange(count), np.zeros(count))


@kernel
def _pack_decisions(scores: Floats, thresholds: Floats) -> Bits:
    """Return a bit per member, threshold and row. Each threshold starts a new word."""
    words = (scores.shape[1] + 63) // 64
    bits = np.empty((len(scores), thresholds.shape[1] * words), np.uint64)
    for m in range(len(scores)):
        for t in range(thresholds.shape[1]):
            threshold = thresholds[m, t]
            for w in range(words):
                part, word = scores[m, 64 * w : 64 * w + 64], np.uint64(0)
                for i in range(len(part)):
                    word |= np.uint64(part[i] > threshold) << np.uint64(i)
                bits[m, t * words + w] = word
    return bits


@kernel
def _greedy_max_min(quality: Floats, bits: Bits, decisions: int, count: int) -> Counts:
    """Select `count` rows by lazy greedy evaluation, breaking ties by index.

    A row's priority can only decrease as others are selected, so only the top of the heap is
    updated.
    """
    size, words = bits.shape
    priority = quality + 1.0
    compared = np.zeros(size, np.int64)
    chosen = np.empty(count, np.int64)
    queue = [(-priority[i], i) for i in range(size)]
    heapq.heapify(queue)
    n_chosen = 0
    while n_chosen < count:
        i = heapq.heappop(queue)[1]
        if compared[i] == n_chosen:
            chosen[n_chosen] = i
            n_chosen += 1
            continue
        nearest, own = decisions, bits[i]
        for j in chosen[compared[i] : n_chosen]:
            other, differing = bits[j], 0
            for w in range(words):
                differing += popcount(own[w] ^ other[w])
            nearest = min(nearest, differing)
        compared[i] = n_chosen
        priority[i] = min(priority[i], quality[i] + nearest / decisions)
        heapq.heappush(queue, (-priority[i], i))
    return chosen
