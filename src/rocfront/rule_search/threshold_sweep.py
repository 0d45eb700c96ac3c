"""The threshold sweep, which fills the ROC front between the rules of the beam search.

A variant of a rule changes one condition: to another threshold on a numeric column, or to another
prefix of the categories in order of their share of positives.
"""

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel
from rocfront.rule_search.binning import MISSING_BIN, OTHER_BIN, BinIndices, BinnedColumns
from rocfront.rule_search.rule_arrays import BIN_MASK, COLUMN, EncodedRules
from rocfront.rule_search.split_search import build_histograms, evaluate_condition

_SPACING = 0.04
"""One variant is kept per interval of this width in ``logit(FPR) + logit(TPR)``."""


def sweep_thresholds(
    rules: EncodedRules,
    lengths: Counts,
    binned: BinnedColumns,
    by_column: BinIndices,
    weights: Floats,
    condition_penalty: float,
) -> tuple[EncodedRules, Counts, Counts, Counts]:
    """Return the first rule and the best variants, with their lengths, false and true positives.

    `weights` has shape (4, rows): the soft weights as a negative and as a positive, which select
    the variants, and indicators of the real negatives and positives, which give their counts.
    """
    histograms, always_covered = _condition_histograms(by_column, weights, rules, lengths)
    rule_of, position = np.nonzero(np.arange(rules.shape[1]) < lengths[:, None])
    column, bin_indices = rules[rule_of, position, COLUMN], np.arange(histograms.shape[1])
    is_numeric, used = binned.is_numeric[column, None], bin_indices < binned.n_bins[column, None]
    bin_mask = (rules[rule_of, position, BIN_MASK:] == 1) & used

    # Rank the bins so that each variant passes a prefix of them. Fixed bins go to the two ends.
    mass = histograms[..., 0] + histograms[..., 1]
    free = used & np.where(
        is_numeric, bin_indices > MISSING_BIN, (bin_indices > OTHER_BIN) & (mass > 0)
    )
    by_value = np.where(bin_mask[:, [1]], bin_indices, -bin_indices) / (2 * len(bin_indices))
    by_purity = histograms[..., 0] / np.where(mass > 0, mass, 1) - bin_mask
    keys = np.where(free, np.where(is_numeric, by_value, by_purity), np.where(bin_mask, -9, 9))
    order = np.argsort(keys, axis=1, kind="stable")
    totals = np.zeros((len(rule_of), len(bin_indices) + 1, len(weights)))
    np.cumsum(histograms[np.arange(len(rule_of))[:, None], order], axis=1, out=totals[:, 1:])
    totals += always_covered[:, None]

    prefixes = np.arange(len(bin_indices) + 1)
    shortest = (bin_mask & ~free).sum(axis=1, keepdims=True)
    longest, current = shortest + free.sum(axis=1, keepdims=True), bin_mask.sum(axis=1)
    source, prefix = np.nonzero((prefixes >= shortest) & (prefixes <= longest))
    nearest = np.argsort(abs(prefix - current[source]), kind="stable")
    source, prefix = source[nearest], prefix[nearest]
    kept = _nondominated(
        totals[source, prefix], condition_penalty * lengths[rule_of[source]].astype(np.float64)
    )
    source, prefix = np.append(0, source[kept]), np.append(current[0], prefix[kept])

    variants = rules[rule_of[source]]
    ranks = order.argsort(axis=1)[source]
    variants[np.arange(len(source)), position[source], BIN_MASK:] = ranks < prefix[:, None]
    fp, tp = totals[source, prefix, 2:].T.astype(np.int64)
    return variants, lengths[rule_of[source]], fp, tp


def _nondominated(totals: Floats, penalties: Floats) -> Counts:
    """Return the positions of the non-dominated variants, thinned. Ties go to the first."""
    negative, positive = totals[:, :2].T.round(9)
    order = np.lexsort((penalties - positive, negative))
    penalised_tpr = (positive - penalties)[order]
    order = order[np.append(True, penalised_tpr[1:] > np.maximum.accumulate(penalised_tpr)[:-1])]
    rates = totals[order, :2].clip(1e-5, 1 - 1e-5)
    cells = np.log(rates / (1 - rates)).sum(axis=1) // _SPACING
    return order[np.append(cells[1:] != cells[:-1], True)]


@kernel
def _condition_histograms(
    by_column: BinIndices, weights: Floats, rules: EncodedRules, lengths: Counts
) -> tuple[Floats, Floats]:
    """Run `build_histograms` for each condition, on its own column, under each of `weights`."""
    rows, max_bins, n_conditions = by_column.shape[1], rules.shape[2] - BIN_MASK, 0
    for length in lengths:
        n_conditions += length
    histograms = np.zeros((n_conditions, max_bins, len(weights)))
    always_covered = np.zeros((n_conditions, len(weights)))
    passed, scratch = np.zeros((rules.shape[1], rows), np.uint8), np.zeros((2, rows), np.uint8)
    histogram, condition = np.zeros((1, max_bins)), 0
    for index in range(len(rules)):
        rule = rules[index, : lengths[index]]
        for position in range(len(rule)):
            evaluate_condition(by_column, rule[position], passed[position])
        for position in range(len(rule)):
            column = by_column[rule[position, COLUMN]].reshape((rows, 1))
            for weighting in range(len(weights)):
                always_covered[condition, weighting] = build_histograms(
                    column, weights[weighting], rule, passed, position, scratch, histogram
                )
                for b in range(max_bins):
                    histograms[condition, b, weighting] = histogram[0, b]
            condition += 1
    return histograms, always_covered
