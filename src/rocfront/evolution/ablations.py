"""Two variations on the paper's evolution, which the study compares with it.

`ArchivingGenome` guards against overfitting by an external archive that is selected on validation
rows. `DiversitySelection` rewards AUC and disagreement at equal false positive rates.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel, kernel, popcount
from rocfront.errors import RocfrontError
from rocfront.evolution.nsga2 import Genome, Population
from rocfront.evolution.pareto import Bits, Objectives, Selection, select
from rocfront.evolution.pool import Scorers
from rocfront.evolution.roc_bins import select_bins
from rocfront.evolution.saved_scores import FALSE_POSITIVE_RATES, threshold_ranks
from rocfront.seeds import assign_stratified_group_folds

# Groups are dealt into this many parts, of which a share is held out.
_MAX_PARTS = 20

# Decisions are compared on a sample, so that their time and memory do not grow with the rows.
ROWS_PER_CLASS = 128
_WORDS_PER_RATE = 2 * ROWS_PER_CLASS // 64
_WORDS = _WORDS_PER_RATE * len(FALSE_POSITIVE_RATES)


def validation_mask(
    y: Booleans, share: float, rng: np.random.Generator, groups: Counts | None = None
) -> Booleans:
    """Draw a stratified validation split by whole groups, with each class on both sides of it."""
    if groups is not None and len(np.unique(groups)) < len(y):
        parts = min(_MAX_PARTS, *(len(np.unique(groups[rows])) for rows in (y, ~y)))
        if parts < 2:
            raise RocfrontError("Validation needs 2 groups of each class. Add groups.")
        held = min(max(round(share * parts), 1), parts - 1)
        return assign_stratified_group_folds(y, groups, parts, rng) < held
    mask = np.zeros(len(y), np.bool_)
    for name, rows in (("negative", np.flatnonzero(~y)), ("positive", np.flatnonzero(y))):
        if len(rows) < 2:
            raise RocfrontError(
                f"Validation needs 2 rows of each class, and the {name} class has {len(rows)}. "
                "Add rows, or set validation to 0."
            )
        count = min(max(round(share * len(rows)), 1), len(rows) - 1)
        mask[rng.choice(rows, count, replace=False)] = True
    return mask


class ArchivingGenome:
    """Wraps a genome, and submits each new individual to an external archive.

    The archive has the size of the initial population, and never affects the search. NSGA-II
    selects it on the objectives that `validate` returns.
    """

    archive: Population

    def __init__(self, genome: Genome, validate: Callable[[NDArray[Any]], Objectives]) -> None:
        self._genome = genome
        self._validate = validate

    def initial(self, size: int, rng: np.random.Generator) -> Population:
        """Return random individuals, and initialise the archive with them."""
        population = self._genome.initial(size, rng)
        self._update(
            Population(population.individuals, self._validate(population.individuals)), size
        )
        return population

    def vary(self, offspring: Population, rng: np.random.Generator) -> Counts:
        """Vary the offspring, and update the archive with those that changed."""
        changed = self._genome.vary(offspring, rng)
        if len(changed):
            children = offspring.individuals[changed]
            candidates = Population(
                np.concatenate([self.archive.individuals, children]),
                np.concatenate([self.archive.objectives, self._validate(children)]),
            )
            self._update(candidates, len(self.archive.individuals))
        return changed

    def _update(self, candidates: Population, size: int) -> None:
        self.archive = candidates.take(select(candidates.objectives, size).chosen)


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
        self._widths = np.diff(select_bins(negatives, max_bins), append=negatives).astype(np.uint32)
        self._survivors: Bits | None = None

    def __call__(self, candidates: Population, count: int) -> Selection:
        """Choose `count` rows. Each is a front of its own, so the earlier wins a tournament."""
        cached = [] if self._survivors is None else [self._survivors]
        children = candidates.individuals[sum(map(len, cached)) :]
        bits = np.concatenate([*cached, self._decisions.evaluate(self._scorers(children))])
        auc = _weighted_row_sums(candidates.objectives, self._widths) / self._pairs
        chosen = _greedy_max_min(auc, bits, self._decisions.count, count)
        self._survivors = bits[chosen]
        return Selection(chosen, np.arange(count), np.zeros(count))


@kernel
def _pack_decisions(scores: Floats, thresholds: Floats) -> Bits:
    """Return a bit per member, threshold and row. Each threshold starts a new word."""
    bits = np.empty((len(scores), _WORDS), np.uint64)
    for m in range(len(scores)):
        for t in range(thresholds.shape[1]):
            threshold = thresholds[m, t]
            for w in range(_WORDS_PER_RATE):
                part, word = scores[m, 64 * w : 64 * w + 64], np.uint64(0)
                for i in range(len(part)):
                    word |= np.uint64(part[i] > threshold) << np.uint64(i)
                bits[m, t * _WORDS_PER_RATE + w] = word
    return bits


@kernel
def _weighted_row_sums(objectives: Objectives, weights: NDArray[np.uint32]) -> Counts:
    sums = np.empty(len(objectives), np.int64)
    for i in range(len(objectives)):
        total = np.uint64(0)
        for k in range(len(weights)):
            total += objectives[i, k] * weights[k]
        sums[i] = total
    return sums


@kernel
def _greedy_max_min(quality: Floats, bits: Bits, decisions: int, count: int) -> Counts:
    """Select `count` rows by lazy greedy evaluation, breaking ties by index.

    A row's priority can only decrease as others are selected, so only the leader is updated.
    """
    size = len(bits)
    priority = np.empty(size, np.float64)
    compared = np.empty(size, np.int64)
    # A tournament tree: node 1 is the root, and row i is the leaf `size + i`.
    winners = np.empty(2 * size, np.int64)
    for i in range(size):
        priority[i], compared[i], winners[size + i] = quality[i] + 1.0, 0, i
    for node in range(size - 1, 0, -1):
        winners[node] = _winner(priority, winners[2 * node], winners[2 * node + 1])
    chosen = np.empty(count, np.int64)
    # With the words transposed, a row is compared with several chosen ones per instruction.
    chosen_bits = np.empty((_WORDS, count), np.uint64)
    n_chosen = 0
    while n_chosen < count:
        i = winners[1]
        if compared[i] == n_chosen:
            chosen[n_chosen] = i
            for w in range(_WORDS):
                chosen_bits[w, n_chosen] = bits[i, w]
            n_chosen += 1
            priority[i] = -np.inf
        else:
            nearest = decisions
            for place in range(compared[i], n_chosen):
                differing = 0
                for w in range(_WORDS):
                    differing += popcount(bits[i, w] ^ chosen_bits[w, np.uint64(place)])
                nearest = min(nearest, differing)
            compared[i] = n_chosen
            priority[i] = min(priority[i], quality[i] + nearest / decisions)
        node = size + i
        while node > 1:
            i = _winner(priority, i, winners[node ^ 1])
            node >>= 1
            winners[node] = i
    return chosen


@inner_kernel
def _winner(priority: Floats, a: int, b: int) -> int:
    a_wins = (priority[a] > priority[b]) | ((priority[a] == priority[b]) & (a < b))
    return a if a_wins else b
