"""The variants that fill the ROC front between the rules of the beam search, and their merit.

A variant of a rule changes one test, its *source*: to another threshold on an ordered column, or to
another prefix of the categories in order of their share of positives.

A rule's true positives on its training rows include selection bias. The out-of-bag soft labels
estimate it, but they blur sharp effects, so they may move a count only as far as sampling
error could. Merit only chooses among rules: `rocfront.core.cross_fitting` measures their rates.
"""

from typing import NamedTuple, Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel_without_allocation
from rocfront.core import cross_fitting
from rocfront.rule_search.best_tests import SplitProblem, histogram, total_weight, unpack
from rocfront.rule_search.columns import BINS, DOWN, SUBSETS, UP
from rocfront.rule_search.formulas import (
    ITEMS,
    KIND,
    MASK,
    Expansion,
    bins_of,
    expand,
    hash_of,
    is_new,
    list_rows,
    mask_of,
    mix,
)
from rocfront.trees.binning import MISSING_BIN, OTHER_BIN, Bytes

# The weights of the soft labels, and of the true positives that the folds show to be bias.
_SOFT_WEIGHT, _OPTIMISM_WEIGHT = 0.6, 0.3
# The penalties of a rule's length and of its items, in standard errors of its true positives.
_LENGTH_PENALTY, _ITEM_PENALTY = 0.1, 0.003
# For the default rule: the penalty of a condition, and the share of it that an item costs.
_CONDITION_PENALTY, _ITEM_SHARE = 0.03, 0.1
# The strictest rules are this far apart, in the logarithm of their true positives.
_STRICT_SPACING = 0.15
_REMEMBERED_SOURCES = 2**12


class Variants(NamedTuple):
    """Rules' false and true positives by the labels and by the soft labels, in effective rows.

    An item is a listed category or an "or missing". `totals` are the negatives and the positives.
    """

    hard: Floats
    soft: Floats
    lengths: Counts
    items: Counts
    totals: Floats

    def take(self, chosen: Counts) -> Self:
        """Return some of the rules."""
        return self._replace(
            hard=self.hard[:, chosen],
            soft=self.soft[:, chosen],
            lengths=self.lengths[chosen],
            items=self.items[chosen],
        )

    def merit(self, optimism: Floats | float = 0.0) -> Floats:
        """Return the regularised true positives, given their `optimism` if it is known."""
        tp = self.hard[1]
        error = np.sqrt(tp * (1 - tp / self.totals[1]) + 1)
        reach = np.sqrt(self.lengths) * error
        surplus = np.clip(tp - self.soft[1], -reach, reach)
        penalty = _LENGTH_PENALTY * np.sqrt(self.lengths - 1) + _ITEM_PENALTY * self.items
        merit = tp - _SOFT_WEIGHT * surplus + _OPTIMISM_WEIGHT * optimism - penalty * error
        return merit.round(3)

    def best_balanced(self, allowed: Booleans | bool = True) -> int | None:
        """Return the `allowed` rule with the best regularised TPR - FPR, if any beats chance."""
        negatives, positives = self.totals.tolist()
        fp, tp = self.hard + _SOFT_WEIGHT * (self.soft - self.hard)
        # On very few rows the penalty must stay below what one condition can gain.
        error = min(1.0, (1 / negatives + 1 / positives) ** 0.5)
        size = self.lengths + _ITEM_SHARE * self.items
        merit = tp / positives - fp / negatives - _CONDITION_PENALTY * error * size
        useful = np.flatnonzero(allowed & (self.hard[1] * negatives > self.hard[0] * positives))
        return int(useful[merit[useful].argmax()]) if len(useful) else None

    def front(self, spacing: float) -> Counts:
        """Return the rules that none of at most their length dominates.

        One is kept per interval of the width `spacing` in `cross_fitting.places`.
        """
        fp, merit, lengths = self.hard[0], self.merit(), self.lengths
        is_constant = ~self.hard.any(axis=0) | (self.hard == self.totals[:, None]).all(axis=0)
        # Most are beaten by one of their length with a false positive less, which spares sorting.
        whole = fp.astype(np.intp)
        best = np.full((lengths.max(initial=0) + 1, whole.max(initial=0) + 2), -np.inf)
        np.maximum.at(best, (lengths, whole + 1), merit)
        best = np.maximum.accumulate(best, axis=1)
        hopeful = np.flatnonzero(~is_constant & (merit > best[lengths, whole]))
        fronts = cross_fitting.fronts_by_length(fp[hopeful], merit[hopeful], lengths[hopeful])
        kept = [np.zeros(0, dtype=np.int64)]
        for front in fronts.values():
            rules = hopeful[front]
            cells = cross_fitting.places(self.hard[:, rules], self.totals).round(9) // spacing
            kept.append(rules[np.append(True, cells[1:] != cells[:-1])])
        return np.unique(np.concatenate(kept))

    def strictest(self, allowed: Booleans) -> Counts:
        """Return the shortest `allowed` rules that flag positives only, from very few to many.

        The front has only the last of them. The others serve a small budget of alerts, and
        calibration rows that have more negatives there.
        """
        fp, tp = self.hard
        pure = np.flatnonzero(allowed & (fp == 0) & (tp > 0))
        pure = pure[np.lexsort((-self.merit()[pure], self.lengths[pure]))]
        return pure[np.unique(np.log(tp[pure]) // _STRICT_SPACING, return_index=True)[1]]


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
        self._formulas = formulas
        weightings = np.array([counting, problem.weights])
        tally = _tally(problem.by_column, weightings, formulas, lengths, lengths.sum())
        unchanged, self._sources, by_bin, covered = tally
        by_bin = by_bin[..., : problem.n_bins.max()].swapaxes(0, 1)
        owner, node = self._sources.T
        tests = formulas[owner, node]
        columns = tests[:, KIND]
        passes = bins_of(tests)[:, : by_bin.shape[2]]
        ranked = _rank_bins(passes, by_bin, allowed[columns], problem.n_bins[columns])
        self._order, first, self._last = ranked

        # A variant passes the first `prefix` bins of its source's order.
        ordered = np.take_along_axis(by_bin, self._order[None], axis=2)
        self._occupied = ordered.sum(axis=0) != 0
        places = np.arange(ordered.shape[2])
        is_free = (places >= first[:, None]) & (places < self._last[:, None])
        source, place = np.nonzero(is_free & self._occupied)
        self._source = source
        self._prefix = place + 1
        varied = ordered.cumsum(axis=2)[:, source, place] + covered[source].T
        self.weights = np.concatenate([unchanged, varied], axis=1)

        items = formulas[..., ITEMS].sum(axis=1)
        passing, failing = self._prefix - first[source], self._last[source] - self._prefix
        listed = np.where(passes[source, OTHER_BIN], failing, passing)
        others = items[owner] - tests[:, ITEMS] + passes[:, MISSING_BIN]
        is_set = allowed[columns] == SUBSETS
        self.items = np.append(items, others[source] + is_set[source] * listed)
        self.lengths = np.append(lengths, lengths[owner[source]])

    def formulas(self, chosen: Counts) -> Counts:
        """Return some of the variants."""
        is_varied = chosen >= len(self._formulas)
        varied = chosen[is_varied] - len(self._formulas)
        source, prefix = self._source[varied], self._prefix[varied]
        owners = chosen.copy()
        owners[is_varied], node = self._sources[source].T
        # Where empty bins make a run of thresholds tie, the middle one is taken.
        places = np.arange(self._order.shape[1])
        last = self._last[source]
        ahead = self._occupied[source] & (places >= prefix[:, None]) & (places < last[:, None])
        prefix = np.where(ahead.any(axis=1), (prefix + ahead.argmax(axis=1)) // 2, last)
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
    bins = np.arange(passes.shape[1])
    is_set = (allowed == SUBSETS)[:, None]
    free = np.where(is_set, (bins > OTHER_BIN) & by_bin.any(axis=0), bins > MISSING_BIN)
    free &= bins < n_bins[:, None]
    always = passes & ~free

    passes_lower = passes[:, 1] & ~passes[np.arange(len(passes)), n_bins - 1]
    is_down = np.where(allowed == UP | DOWN, passes_lower, allowed == DOWN)
    by_value = np.where(is_down[:, None], bins, -bins) / BINS
    negative, positive = unpack(by_bin[-1])
    by_purity = negative / np.maximum(negative + positive, 1) - passes
    keys = np.where(is_set, by_purity, by_value)
    keys[~free] = np.inf
    keys[always] = -np.inf
    return keys.argsort(axis=1, kind="stable"), always.sum(axis=1), (always | free).sum(axis=1)


def count_rows(by_column: Bytes, weightings: Counts, formulas: Counts, lengths: Counts) -> Counts:
    """Return the packed weight that each formula fires on, with shape (weightings, formulas)."""
    return _tally(np.ascontiguousarray(by_column), weightings, formulas, lengths, 0).totals


class _Tally(NamedTuple):
    """Packed weights under each weighting, of some formulas and of their distinct sources.

    Attributes
    ----------
    totals : ndarray of shape (weightings, formulas)
        The weight that each formula fires on.
    sources : ndarray of shape (sources, 2)
        Each source's formula and node.
    by_bin : ndarray of shape (sources, weightings, BINS)
        The histogram of its decided rows.
    covered : ndarray of shape (sources, weightings)
        The weight of its covered rows.
    """

    totals: Counts
    sources: Counts
    by_bin: Counts
    covered: Counts


def _tally(
    by_column: Bytes, weightings: Counts, formulas: Counts, lengths: Counts, max_sources: int
) -> _Tally:
    totals = np.empty((len(weightings), len(formulas)), np.int64)
    sources = np.empty((max_sources, 2), np.int64)
    by_bin = np.empty((max_sources, len(weightings), BINS), np.int64)
    covered = np.empty((max_sources, len(weightings)), np.int64)
    tally = _Tally(totals, sources, by_bin, covered)
    found = Expansion.empty(formulas.shape[1], by_column.shape[1])
    seen = np.zeros(_REMEMBERED_SOURCES, np.int64)
    rows = np.empty(by_column.shape[1], np.int64)
    count = _fill_tally(by_column, weightings, formulas, lengths, found, seen, rows, tally)
    return _Tally(totals, sources[:count], by_bin[:count], covered[:count])


@kernel_without_allocation
def _fill_tally(
    by_column: Bytes,
    weightings: Counts,
    formulas: Counts,
    lengths: Counts,
    found: Expansion,
    seen: Counts,
    rows: Counts,
    tally: _Tally,
) -> int:
    """Write the totals, and sources while there is room. Return the number of sources."""
    totals, sources, by_bin, covered = tally
    count = 0
    for index in range(len(formulas)):
        formula = formulas[index, : 2 * lengths[index] - 1]
        expand(formula, by_column, found)
        for w in range(len(weightings)):
            totals[w, index] = total_weight(found.rows[len(formula) - 1], weightings[w], rows)
        for node in range(len(formula)):
            column = formula[node, KIND]
            if column < 0 or count == len(sources):
                continue
            # Tests of a column on the same rows, with equal first two bins, have equal variants.
            sets = mix(hash_of(found.covered[node]), hash_of(found.decided[node]))
            if is_new(seen, mix(sets, 4 * column + (formula[node, MASK] & 3))):
                for w in range(len(weightings)):
                    covered[count, w] = total_weight(found.covered[node], weightings[w], rows)
                decided = rows[: list_rows(found.decided[node], rows)]
                for w in range(len(weightings)):
                    histogram(decided, by_column[column], weightings[w], by_bin[count, w])
                sources[count, 0], sources[count, 1] = index, node
                count += 1
    return count
