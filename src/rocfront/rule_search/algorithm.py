"""The rule search from end to end: binning, soft labels, beam searches and the threshold sweep."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.rule_search.beam_search import beam_search
from rocfront.rule_search.binning import BinnedColumns, bin_columns
from rocfront.rule_search.rule_arrays import BIN_MASK, EncodedRule, EncodedRules, decode
from rocfront.rule_search.soft_labels import soft_label
from rocfront.rule_search.threshold_sweep import sweep_thresholds
from rocfront.rules.rule import Rule

_MAX_CONDITIONS = 32
_SLOPES = (2, 4, 8, 20, 60, 250)
"""The search optimises the ROC iso-performance lines of slope 1, these, and their reciprocals."""

_BALANCED_BEAM_WIDTH, _BEAM_WIDTH = 8, 3
# Per condition, and per listed category or "or missing". The unit is the scale of the sampling
# error of TPR - FPR: sqrt(1 / negatives + 1 / positives).
_CONDITION_PENALTY, _ITEM_PENALTY = 0.025, 0.005


@dataclass
class LazyRules:
    """The two constant rules, then `encoded`. Most are never used, so each is decoded on demand."""

    binned: BinnedColumns
    encoded: list[EncodedRule]
    decoded: dict[int, Rule] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.encoded) + 2

    def __getitem__(self, position: int) -> Rule:
        if position < 2:
            return Rule.constant(position == 1)
        if position not in self.decoded:
            self.decoded[position] = decode(self.encoded[position - 2], self.binned)
        return self.decoded[position]


class RuleFront(NamedTuple):
    """Rules with their counts on the training rows: never, always, then the shortest first.

    `balanced` is the position of the rule that is expected to have the best balanced accuracy.
    """

    rules: LazyRules
    fp: Counts
    tp: Counts
    balanced: int


def search_rules(
    matrix: Floats, y: Booleans, is_numeric: Booleans, max_conditions: int, rng: np.random.Generator
) -> RuleFront:
    """Return a front of rules. The columns that are not `is_numeric` hold category codes.

    The rules name columns by position, and categories by code.
    """
    binned, negatives, positives = bin_columns(matrix, is_numeric), int((~y).sum()), int(y.sum())
    by_row, negative, positive = soft_label(binned, y, rng)
    by_column = np.ascontiguousarray(by_row.T)
    # On very few rows the penalties must stay below what one condition can gain.
    noise_scale = min(1.0, (1 / negatives + 1 / positives) ** 0.5)
    condition_penalty, item_penalty = _CONDITION_PENALTY * noise_scale, _ITEM_PENALTY * noise_scale
    max_length = min(max_conditions, _MAX_CONDITIONS)
    found: list[tuple[EncodedRule, int]] = []

    def run_beam_search(row_weights: Floats, beam_width: int, incumbents: EncodedRules) -> None:
        beam_width = min(beam_width, len(is_numeric))
        length = beam_search(
            by_row,
            by_column,
            binned.n_bins,
            is_numeric,
            row_weights,
            beam_width,
            condition_penalty,
            item_penalty,
            incumbents,
        )
        found.append((incumbents[length - 1].copy(), length))

    # At a steep slope no single condition gains, so each search is warm-started from the last.
    balanced = np.zeros((max_length, max_length, BIN_MASK + binned.n_bins.max()), dtype=np.int32)
    run_beam_search(positive - negative, _BALANCED_BEAM_WIDTH, balanced)
    low_fpr, high_tpr = balanced.copy(), balanced.copy()
    for slope in _SLOPES:
        if slope <= negatives / 2:
            run_beam_search(positive - slope * negative, _BEAM_WIDTH, low_fpr)
        if slope <= positives / 2:
            run_beam_search(slope * positive - negative, _BEAM_WIDTH, high_tpr)

    weights = np.zeros((4, len(by_row)))
    weights[:2], weights[2:, : len(y)] = (negative, positive), (~y, y)
    rules, lengths = (np.array(part) for part in zip(*found, strict=True))
    encoded, lengths, fp, tp = sweep_thresholds(
        rules, lengths, binned, by_column, weights, condition_penalty
    )
    kept = _distinct_points(lengths, fp, tp, negatives, positives)
    without_rows = binned._replace(indices=binned.indices[:0].copy())
    # Rule 0 is the balanced one. If it lies in a corner, that constant rule takes its place.
    return RuleFront(
        LazyRules(without_rows, [encoded[i, : lengths[i]] for i in kept]),
        np.append([0, negatives], fp[kept]),
        np.append([0, positives], tp[kept]),
        2 + kept.index(0) if 0 in kept else int(fp[0] > 0),
    )


def _distinct_points(
    lengths: Counts, fp: Counts, tp: Counts, negatives: int, positives: int
) -> list[int]:
    """Return the shortest rule per ROC point but the corners. Rule 0 always keeps its point."""
    order = np.argsort(lengths, kind="stable").tolist()
    pairs = list(zip(fp.tolist(), tp.tolist(), strict=True))
    representative = {pairs[i]: i for i in [*reversed(order), 0]}
    corners = (0, 0), (negatives, positives)
    return [i for i in order if representative[pairs[i]] == i and pairs[i] not in corners]
