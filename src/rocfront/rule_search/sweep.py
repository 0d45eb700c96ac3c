"""Fill the gaps between a few rules by moving one condition of each through all its settings."""

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel
from rocfront.rule_search.beam import BINS, COLUMN, Table, histogram, mark
from rocfront.rule_search.binning import MISSING, OTHER, Bins, Codes

_SPACING = 0.04
"""The least distance between kept rules, in the sum of the log-odds of their two rates."""


def sweep(
    rules: Table, lengths: Counts, bins: Bins, columns: Codes, weights: Floats, penalty: float
) -> tuple[Table, Counts, Counts, Counts]:
    """Return the first rule and the best variants: tables, lengths, false and true positives.

    The four lines of `weights` give each row's share of the smoothed negatives and positives, and
    whether it is a real negative or positive. The smoothed ones decide which variants are best.
    """
    sums, certain = _histograms(columns, weights, rules, lengths)
    owner, line = np.nonzero(np.arange(rules.shape[1]) < lengths[:, None])
    column, places = rules[owner, line, COLUMN], np.arange(sums.shape[1])
    ordered, used = bins.ordered[column, None], places < bins.sizes[column, None]
    passes = (rules[owner, line, BINS:] == 1) & used

    # Rank the bins so that each setting passes a prefix of them. Fixed bins go to the two ends.
    mass = sums[..., 0] + sums[..., 1]
    free = used & np.where(ordered, places > MISSING, (places > OTHER) & (mass > 0))
    by_value = np.where(passes[:, [1]], places, -places) / (2 * len(places))
    by_purity = sums[..., 0] / np.where(mass > 0, mass, 1) - passes
    keys = np.where(free, np.where(ordered, by_value, by_purity), np.where(passes, -9, 9))
    order = np.argsort(keys, axis=1, kind="stable")
    totals = np.zeros((len(owner), len(places) + 1, len(weights)))
    np.cumsum(sums[np.arange(len(owner))[:, None], order], axis=1, out=totals[:, 1:])
    totals += certain[:, None]

    prefixes, fewest = np.arange(len(places) + 1), (passes & ~free).sum(axis=1, keepdims=True)
    most, current = fewest + free.sum(axis=1, keepdims=True), passes.sum(axis=1)
    source, prefix = np.nonzero((prefixes >= fewest) & (prefixes <= most))
    nearest = np.argsort(abs(prefix - current[source]), kind="stable")
    source, prefix = source[nearest], prefix[nearest]
    kept = _front(totals[source, prefix], penalty * lengths[owner[source]].astype(np.float64))
    source, prefix = np.append(0, source[kept]), np.append(current[0], prefix[kept])

    tables = rules[owner[source]]
    ranks = order.argsort(axis=1)[source]
    tables[np.arange(len(source)), line[source], BINS:] = ranks < prefix[:, None]
    fp, tp = totals[source, prefix, 2:].T.astype(np.int64)
    return tables, lengths[owner[source]], fp, tp


def _front(totals: Floats, costs: Floats) -> Counts:
    """Return the positions of well-spaced variants that no other beats; the first of equals."""
    negative, positive = totals[:, :2].T.round(9)
    order = np.lexsort((costs - positive, negative))
    merit = (positive - costs)[order]
    order = order[np.append(True, merit[1:] > np.maximum.accumulate(merit)[:-1])]
    rates = totals[order, :2].clip(1e-5, 1 - 1e-5)
    cells = np.log(rates / (1 - rates)).sum(axis=1) // _SPACING
    return order[np.append(cells[1:] != cells[:-1], True)]


@kernel
def _histograms(
    columns: Codes, weights: Floats, rules: Table, lengths: Counts
) -> tuple[Floats, Floats]:
    """Return, for each line of each rule and each of `weights`, what `histogram` does."""
    rows, size, lines = columns.shape[1], rules.shape[2] - BINS, 0
    for length in lengths:
        lines += length
    sums, certain = np.zeros((lines, size, len(weights))), np.zeros((lines, len(weights)))
    passed, work = np.zeros((rules.shape[1], rows), np.uint8), np.zeros((2, rows), np.uint8)
    one, at = np.zeros((1, size)), 0
    for number in range(len(rules)):
        rule = rules[number, : lengths[number]]
        for line in range(len(rule)):
            mark(columns, rule[line], passed[line])
        for line in range(len(rule)):
            codes = columns[rule[line, COLUMN]].reshape((rows, 1))
            for kind in range(len(weights)):
                certain[at, kind] = histogram(codes, weights[kind], rule, passed, line, work, one)
                for b in range(size):
                    sums[at, b, kind] = one[0, b]
            at += 1
    return sums, certain
