"""Rules that make no error, with their thresholds moved from bin edges to the exact values."""

from dataclasses import replace
from math import inf, isfinite, lgamma, log

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.roc.rounding import roundest_threshold
from rocfront.rule_search.binning import BinnedColumns
from rocfront.rule_search.decoding import decode
from rocfront.rule_search.evaluation import evaluate_rules
from rocfront.rule_search.formulas import ITEMS, KIND
from rocfront.rules.expressions import Condition
from rocfront.rules.rule import Rule

_CANDIDATES = 4
_ROUNDS = 3
_COMPRESSION = 2.0
_ERRORS_PER_THRESHOLD = 0.01
"""The share of the rows that a threshold at the nearest edge of a bin can get wrong."""


def perfect_rule(
    formulas: Counts,
    lengths: Counts,
    errors: Floats,
    binned: BinnedColumns,
    training: TrainingSet,
) -> Rule | None:
    """Return the shortest rule that separates the classes, if that cannot be chance.

    It must describe the labels several times more briefly than a list of the positives does.
    That list, and the formulas' `errors`, count effective rows.
    """
    matrix, y = training.matrix, training.y
    rows, positives = training.sizes.sum(), training.sizes[1]
    listing = lgamma(rows + 1) - lgamma(positives + 1) - lgamma(rows - positives + 1)
    items = formulas[..., ITEMS].sum(axis=1)
    description = lengths * log(2 * binned.n_bins.sum()) + items * log(binned.n_bins.max()) / 2
    hopeful = (_COMPRESSION * description <= listing) & (
        errors <= _ERRORS_PER_THRESHOLD * rows * lengths
    )
    # A rule on the rates of categories fits its training rows by construction.
    hopeful &= formulas[..., KIND].max(axis=1) < matrix.shape[1]
    for length in np.unique(lengths[hopeful]):
        candidates = np.flatnonzero(hopeful & (lengths == length))
        for index in candidates[np.argsort(errors[candidates], kind="stable")[:_CANDIDATES]]:
            rule, left = decode(formulas[index], length, binned), errors[index] * len(y) / rows
            for _ in range(_ROUNDS):
                before, (rule, left) = left, _adjusted(rule, matrix, y, binned.unit_seconds)
                if not left:
                    return rule
                if 4 * left > before:
                    break
    return None


def _adjusted(
    rule: Rule, matrix: Floats, y: Booleans, unit_seconds: tuple[int, ...]
) -> tuple[Rule, int]:
    """Move each threshold in turn to where it errs least. Return the rule and its errors."""
    for condition in dict.fromkeys(rule.conditions):
        if condition.threshold is None or not isfinite(condition.threshold):
            continue
        extremes = [_with_threshold(rule, condition, value) for value in (-inf, inf)]
        if_above, if_below = evaluate_rules(extremes, matrix).T
        decided = if_above != if_below
        values, index = np.unique(matrix[decided, condition.column], return_inverse=True)
        if len(values) > 1:
            gains = np.bincount(index, np.where(if_below == y, 1, -1)[decided]).cumsum()
            cut = int(gains[:-1].argmax())
            low, high = values[cut : cut + 2].tolist()
            threshold = roundest_threshold(low, high, unit_seconds[condition.column])
            rule = _with_threshold(rule, condition, threshold)
    return rule, int((evaluate_rules([rule], matrix)[:, 0] != y).sum())


def _with_threshold(rule: Rule, old: Condition, threshold: float) -> Rule:
    new = replace(old, threshold=threshold)
    return rule.with_conditions(lambda condition: new if condition == old else condition)
