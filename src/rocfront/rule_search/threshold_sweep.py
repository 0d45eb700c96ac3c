"""The threshold sweep, which fills the ROC front between the rules of the beam search.

A variant of a rule changes one test, its *source*: to another threshold on an ordered column, or to
another prefix of the categories in order of their share of positives.
"""

import numpy as np

from rocfront.arrays import Booleans, Counts
from rocfront.compiled import kernel
from rocfront.rule_search.binning import BINS, MISSING_BIN, OTHER_BIN, BinIndices
from rocfront.rule_search.formulas import ITEMS, KIND, MASK, Expansion, bins_of, expand, mask_of
from rocfront.rule_search.row_sets import hash_of, is_new, list_rows, mix
from rocfront.rule_search.split_search import (
    DOWN,
    SUBSETS,
    UP,
    SplitProblem,
    histogram,
    total_weight,
    unpack,
)


class Sweep:
    """Some formulas, then all their variants.

    Attributes
    ----------
    weights : ndarray of shape (2, variants)
        The packed weight of the rows that each fires on: by `counting`, and by the problem's.
    lengths, items : ndarray of shape (variants,)
        Their numbers of tests and of items.
    """

    def __init__(
        self,
        problem: SplitProblem,
        allowed: Counts,
        counting: Counts,
        formulas: Counts,
        lengths: Counts,
    ) -> None:
        weightings, self._formulas = np.array([counting, problem.weights]), formulas
        self._sources, by_bin, covered = _histograms(
            problem.by_column, weightings, formulas, lengths
        )
        by_bin = by_bin[..., : problem.n_bins.max()].swapaxes(0, 1)
        owner, tests = self._sources[:, 0], formulas[*self._sources.T]
        passes, is_set = bins_of(tests)[:, : by_bin.shape[2]], allowed[tests[:, KIND]] == SUBSETS
        ranks = _rank_bins(passes, by_bin, allowed[tests[:, KIND]], problem.n_bins[tests[:, KIND]])
        self._order, first, self._last = ranks

        # A variant passes the first `prefix` bins of its source's order.
        ordered = np.take_along_axis(by_bin, self._order[None], axis=2)
        self._occupied, places = ordered.sum(axis=0) != 0, np.arange(ordered.shape[2])
        is_free = (places >= first[:, None]) & (places < self._last[:, None])
        source, place = np.nonzero(is_free & self._occupied)
        self._source, self._prefix = source, place + 1
        varied = ordered.cumsum(axis=2)[:, source, place] + covered[source].T
        unchanged = count_rows(problem.by_column, weightings, formulas, lengths)
        self.weights = np.concatenate([unchanged, varied], axis=1)

        items = formulas[..., ITEMS].sum(axis=1)
        listed = np.where(
            passes[source, OTHER_BIN],
            self._last[source] - self._prefix,
            self._prefix - first[source],
        )
        others = items[owner] - tests[:, ITEMS] + passes[:, MISSING_BIN]
        self.items = np.append(items, others[source] + is_set[source] * listed)
        self.lengths = np.append(lengths, lengths[owner[source]])

    def formulas(self, chosen: Counts) -> Counts:
        """Return some of the variants."""
        is_varied = chosen >= len(self._formulas)
        varied = chosen[is_varied] - len(self._formulas)
        source, prefix = self._source[varied], self._prefix[varied, None]
        owners = chosen.copy()
        owners[is_varied], node = self._sources[source].T
        # Where empty bins make a run of thresholds tie, the middle one is taken.
        places = np.arange(self._order.shape[1])
        ahead = self._occupied[source] & (places >= prefix) & (places < self._last[source, None])
        prefix = np.where(
            ahead.any(axis=1), (prefix[:, 0] + ahead.argmax(axis=1)) // 2, self._last[source]
        )
        bins = np.zeros((len(source), BINS), dtype=bool)
        np.put_along_axis(bins, self._order[source], places < prefix[:, None], axis=1)
        found = self._formulas[owners]
        found[np.flatnonzero(is_varied), node, MASK:] = mask_of(bins)
        return found


def _rank_bins(
    passes: Booleans, by_bin: Counts, allowed: Counts, n_bins: Counts
) -> tuple[Counts, Counts, Counts]:
    """Order each source's bins: those that always pass, the free ones, and the rest.

    Return the order, and the places at which the free bins start and end.
    """
    bins, is_set = np.arange(passes.shape[1]), (allowed == SUBSETS)[:, None]
    negative, positive = unpack(by_bin[-1])
    free = np.where(is_set, (bins > OTHER_BIN) & by_bin.any(axis=0), bins > MISSING_BIN)
    free &= bins < n_bins[:, None]
    is_down = np.where(
        allowed == UP | DOWN,
        passes[:, 1] & ~passes[np.arange(len(passes)), n_bins - 1],
        allowed == DOWN,
    )
    by_value = np.where(is_down[:, None], bins, -bins) / BINS
    by_purity = negative / np.maximum(negative + positive, 1) - passes
    always = passes & ~free
    keys = np.where(free, np.where(is_set, by_purity, by_value), np.where(always, -9, 9))
    return keys.argsort(axis=1, kind="stable"), always.sum(axis=1), (always | free).sum(axis=1)


def count_rows(
    by_column: BinIndices, weightings: Counts, formulas: Counts, lengths: Counts
) -> Counts:
    """Return the packed weight that each formula fires on, with shape (weightings, formulas)."""
    found = Expansion.empty(formulas.shape[1], by_column.shape[1])
    return _count_rows(by_column, weightings, formulas, lengths, found)


@kernel
def _count_rows(
    by_column: BinIndices, weightings: Counts, formulas: Counts, lengths: Counts, found: Expansion
) -> Counts:
    totals, rows = (
        np.empty((len(weightings), len(formulas)), np.int64),
        np.empty(by_column.shape[1], np.int64),
    )
    for index in range(len(formulas)):
        size = 2 * lengths[index] - 1
        expand(formulas[index, :size], by_column, found)
        for w in range(len(weightings)):
            totals[w, index] = total_weight(found.rows[size - 1], weightings[w], rows)
    return totals


def _histograms(
    by_column: BinIndices, weightings: Counts, formulas: Counts, lengths: Counts
) -> tuple[Counts, Counts, Counts]:
    """Return the distinct sources as (formula, node), their histograms and covered weight."""
    most, found = int(lengths.sum()), Expansion.empty(formulas.shape[1], by_column.shape[1])
    results = [np.empty((most, *shape), np.int64) for shape in ([2], [2, BINS], [2])]
    count = _fill_histograms(by_column, weightings, formulas, lengths, found, *results)
    return results[0][:count], results[1][:count], results[2][:count]


@kernel
def _fill_histograms(
    by_column: BinIndices,
    weightings: Counts,
    formulas: Counts,
    lengths: Counts,
    found: Expansion,
    sources: Counts,
    by_bin: Counts,
    covered: Counts,
) -> int:
    count, seen, rows = 0, np.zeros(2**12, np.int64), np.empty(by_column.shape[1], np.int64)
    for index in range(len(formulas)):
        formula = formulas[index, : 2 * lengths[index] - 1]
        expand(formula, by_column, found)
        for node in range(len(formula)):
            column, sets = (
                formula[node, KIND],
                mix(hash_of(found.covered[node]), hash_of(found.decided[node])),
            )
            if column >= 0 and is_new(seen, mix(sets, 4 * column + (formula[node, MASK] & 3))):
                for w in range(2):
                    covered[count, w] = total_weight(found.covered[node], weightings[w], rows)
                decided = rows[: list_rows(found.decided[node], rows)]
                for w in range(2):
                    histogram(decided, by_column[column], weightings[w], by_bin[count, w])
                sources[count, 0], sources[count, 1] = index, node
                count += 1
    return count
