"""The rule search from end to end: binning, soft labels, beam searches and the threshold sweep."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.rule_search.beam_search import beam_search
from rocfront.rule_search.binning import BinnedColumns, bin_columns
from rocfront.rule_search.evaluation import evaluate_rules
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


class _BeamSearches:
    """The binned, soft-labelled rows and the penalties that all beam searches of a fit share."""

    def __init__(
        self, matrix: Floats, y: Booleans, is_numeric: Booleans, rng: np.random.Generator
    ) -> None:
        self.binned = bin_columns(matrix, is_numeric)
        self.negatives, self.positives = int((~y).sum()), int(y.sum())
        self.by_row, self.negative, self.positive = soft_label(self.binned, y, rng)
        self.by_column = np.ascontiguousarray(self.by_row.T)
        # On very few rows the penalties must stay below what one condition can gain.
        noise_scale = min(1.0, (1 / self.negatives + 1 / self.positives) ** 0.5)
        self.condition_penalty = _CONDITION_PENALTY * noise_scale
        self.item_penalty = _ITEM_PENALTY * noise_scale
        self.found: list[tuple[EncodedRule, int]] = []

    def run(self, row_weights: Floats, beam_width: int, incumbents: EncodedRules) -> None:
        """Add the best rule under `row_weights`, and its length, to `found`."""
        length = beam_search(
            self.by_row,
            self.by_column,
            self.binned.n_bins,
            self.binned.is_numeric,
            row_weights,
            min(beam_width, len(self.by_column)),
            self.condition_penalty,
            self.item_penalty,
            incumbents,
        )
        self.found.append((incumbents[length - 1].copy(), length))

    def run_balanced(self, max_conditions: int) -> EncodedRules:
        """Search at slope 1, and return the best rule of each length."""
        length = min(max_conditions, _MAX_CONDITIONS)
        incumbents = np.zeros((length, length, BIN_MASK + self.binned.n_bins.max()), dtype=np.int32)
        self.run(self.positive - self.negative, _BALANCED_BEAM_WIDTH, incumbents)
        return incumbents


def search_rules(
    matrix: Floats,
    y: Booleans,
    is_numeric: Booleans,
    max_conditions: int,
    rng: np.random.Generator,
    monotonic: NDArray[np.int8] | None = None,
) -> RuleFront:
    """Return a front of rules. The columns that are not `is_numeric` hold category codes.

    The rules name columns by position, and categories by code.
    """
    searches = _BeamSearches(matrix, y, is_numeric, rng)
    binned, negatives, positives = searches.binned, searches.negatives, searches.positives
    negative, positive = searches.negative, searches.positive

    # At a steep slope no single condition gains, so each search is warm-started from the last.
    balanced = searches.run_balanced(max_conditions)
    low_fpr, high_tpr = balanced.copy(), balanced.copy()
    for slope in _SLOPES:
        if slope <= negatives / 2:
            searches.run(positive - slope * negative, _BEAM_WIDTH, low_fpr)
        if slope <= positives / 2:
            searches.run(slope * positive - negative, _BEAM_WIDTH, high_tpr)

    weights = np.zeros((4, len(negative)))
    weights[:2], weights[2:, : len(y)] = (negative, positive), (~y, y)
    rules, lengths = (np.array(part) for part in zip(*searches.found, strict=True))
    encoded, lengths, fp, tp = sweep_thresholds(
        rules, lengths, binned, searches.by_column, weights, searches.condition_penalty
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


def search_balanced_rule(
    matrix: Floats, y: Booleans, is_numeric: Booleans, max_conditions: int, rng: np.random.Generator
) -> Rule:
    """Return the `balanced` rule of `search_rules`, without searching the rest of the front."""
    searches = _BeamSearches(matrix, y, is_numeric, rng)
    searches.run_balanced(max_conditions)
    ((encoded, length),) = searches.found
    rule = decode(encoded[:length], searches.binned)
    fires = evaluate_rules([rule], matrix)
    return Rule.constant(bool(fires.any())) if fires.all() or not fires.any() else rule


def _distinct_points(
    lengths: Counts, fp: Counts, tp: Counts, negatives: int, positives: int
) -> list[int]:
    """Return the shortest rule per ROC point but the corners. Rule 0 always keeps its point."""
    order = np.argsort(lengths, kind="stable").tolist()
    pairs = list(zip(fp.tolist(), tp.tolist(), strict=True))
    representative = {pairs[i]: i for i in [*reversed(order), 0]}
    corners = (0, 0), (negatives, positives)
    return [i for i in order if representative[pairs[i]] == i and pairs[i] not in corners]
