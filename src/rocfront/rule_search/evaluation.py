"""Evaluation of rules that name columns by position, on an encoded matrix."""

from collections.abc import Sequence

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.rules.rule import Rule


def evaluate_rules(rules: Sequence[Rule], matrix: Floats) -> Booleans:
    """Return whether each rule fires on each row, with shape (rows, rules)."""
    used = {c.column for rule in rules for c in rule.conditions}
    columns = {j: np.ascontiguousarray(matrix[:, j]) for j in used}
    fired = np.empty((len(rules), len(matrix)), dtype=np.bool_)
    for fires, rule in zip(fired, rules, strict=True):
        fires[:] = rule.start
        for operator, conditions in rule.steps:
            passed = [c.passes(columns[c.column]) for c in conditions]
            if operator == "and":
                fires &= np.logical_or.reduce(passed)
            elif operator == "or":
                fires |= np.logical_and.reduce(passed)
            else:
                fires ^= np.logical_and.reduce(passed)
    return fired.T
