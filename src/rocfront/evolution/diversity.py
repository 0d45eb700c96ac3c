"""Select members that are good and that make different errors at equal false positive rates."""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.evolution.bounds import kept_bins
from rocfront.evolution.nsga2 import Population
from rocfront.evolution.pareto import Bits, Selection
from rocfront.evolution.scorers.pool import Scorers

RATES = (0.05, 0.1, 0.2, 0.4)
# Decisions are compared on a sample, so that their time and memory do not grow with the rows.
ROWS_PER_CLASS = 128


class Decisions:
    """What members decide on a fixed sample of rows, at each false positive rate in `RATES`.

    The disagreement of two members is the share of their `count` decisions that differ.
    """

    def __init__(self, rows: Floats, y: Booleans, rng: np.random.Generator) -> None:
        negatives = rng.permutation(np.flatnonzero(~y))[:ROWS_PER_CLASS]
        positives = rng.permutation(np.flatnonzero(y))[:ROWS_PER_CLASS]
        self._columns = np.ascontiguousarray(rows[np.concatenate([negatives, positives])].T)
        self._negatives = len(negatives)
        self._places = [len(negatives) - 1 - int(rate * len(negatives)) for rate in RATES]
        self.count = len(RATES) * self._columns.shape[1]

    def of(self, scorers: Scorers) -> Bits:
        """Return a row of bits per member. As in the ROC bins, a tie with the threshold is a no."""
        members = len(scorers)
        scores = np.empty((members, self._columns.shape[1]))
        scorers.score(self._columns, np.arange(members), scores)
        thresholds = np.sort(scores[:, : self._negatives])[:, self._places]
        alarms = np.zeros((members, -(-self.count // 64) * 64), np.bool_)
        alarms[:, : self.count] = (scores[:, None] > thresholds[:, :, None]).reshape(members, -1)
        return np.packbits(alarms, axis=1).view(np.uint64)


class DiverseSelection:
    """Choose one at a time, by training AUC plus disagreement with the nearest already chosen.

    An instance serves one run of `evolve`: it remembers the decisions of the last survivors, which
    lead the next candidates.
    """

    def __init__(
        self,
        rows: Floats,
        y: Booleans,
        scorers: Callable[[NDArray[Any]], Scorers],
        rng: np.random.Generator,
        max_bins: int | None = None,
    ) -> None:
        self._decisions = Decisions(rows, y, rng)
        self._scorers = scorers
        negatives = int((~y).sum())
        self._pairs = int(y.sum()) * negatives
        # A bin stands in for those that are left out after it.
        self._widths = np.diff(kept_bins(negatives, max_bins), append=negatives)
        self._survivors: Bits | None = None

    def __call__(self, candidates: Population, count: int) -> Selection:
        """Choose `count` rows. Each is a front of its own, so the earlier wins a tournament."""
        known = [] if self._survivors is None else [self._survivors]
        children = candidates.individuals[sum(map(len, known)) :]
        bits = np.concatenate([*known, self._decisions.of(self._scorers(children))])
        auc = np.einsum("ij,j->i", candidates.objectives, self._widths) / self._pairs
        chosen = _spread_out(auc, bits, self._decisions.count, count)
        self._survivors = bits[chosen]
        return Selection(chosen, np.arange(count), np.zeros(count))


@kernel
def _spread_out(quality: Floats, bits: Bits, decisions: int, count: int) -> Counts:
    """Take `count` rows greedily, the first of equals.

    A row's merit can only fall as others are taken, so only the leader is brought up to date.
    """
    size, words = bits.shape
    merit = quality + 1.0
    compared = np.zeros(size, np.int64)
    chosen = np.empty(count, np.int64)
    queue = [(-merit[i], i) for i in range(size)]
    heapq.heapify(queue)
    taken = 0
    while taken < count:
        i = heapq.heappop(queue)[1]
        if compared[i] == taken:
            chosen[taken] = i
            taken += 1
            continue
        nearest, own = decisions, bits[i]
        for j in chosen[compared[i] : taken]:
            other, differing = bits[j], 0
            for w in range(words):
                differing += _ones(own[w] ^ other[w])
            nearest = min(nearest, differing)
        compared[i] = taken
        merit[i] = min(merit[i], quality[i] + nearest / decisions)
        heapq.heappush(queue, (-merit[i], i))
    return chosen


@kernel
def _ones(word: np.uint64) -> int:
    """Count the set bits. The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
