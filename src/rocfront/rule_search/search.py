"""A front of short rules over the whole ROC range.

Its rules test columns by position and categories by code, as the matrix has them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.rule_search.beam import AND, BINS, COLUMN, JOIN, LINK, Flags, Table, best_rule
from rocfront.rule_search.binning import Bins, cut
from rocfront.rule_search.smoothing import smooth
from rocfront.rule_search.sweep import sweep
from rocfront.rules.conditions import Condition, Step
from rocfront.rules.rule import Rule

_LONGEST = 32
_SLOPES = (2, 4, 8, 20, 60, 250)
"""How many times more one kind of error rate costs than the other."""

_BALANCED_WIDTH, _WIDTH = 8, 3
# What a condition and a listed category cost, in units of sqrt(1 / negatives + 1 / positives).
_PENALTY, _LISTING = 0.025, 0.005


@dataclass
class Found:
    """Rules that are spelt out on first use, since most of a front is never looked at."""

    bins: Bins
    tables: list[Table]
    spelt: dict[int, Rule] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.tables) + 2

    def __getitem__(self, position: int) -> Rule:
        if position < 2:
            return Rule.constant(position == 1)
        if position not in self.spelt:
            self.spelt[position] = _spell(self.tables[position - 2], self.bins)
        return self.spelt[position]


class Front(NamedTuple):
    """Rules with their counts on the training rows: never, always, then the shortest first.

    `balanced` is the position of the rule that is expected to have the best balanced accuracy.
    """

    rules: Found
    fp: Counts
    tp: Counts
    balanced: int


def search(
    matrix: Floats, y: Booleans, ordered: Flags, max_conditions: int, rng: np.random.Generator
) -> Front:
    """Find rules on a matrix whose `ordered` columns hold numbers, and the rest hold codes."""
    bins, negatives, positives = cut(matrix, ordered), int((~y).sum()), int(y.sum())
    codes, negative, positive = smooth(bins, y, rng)
    columns = np.ascontiguousarray(codes.T)
    # With a handful of rows the costs must stay below what one condition can gain.
    noise = min(1.0, (1 / negatives + 1 / positives) ** 0.5)
    costs, longest = (_PENALTY * noise, _LISTING * noise), min(max_conditions, _LONGEST)
    found: list[tuple[Table, int]] = []

    def climb(weight: Floats, width: int, leaders: Table) -> None:
        width = min(width, len(ordered))
        length = best_rule(codes, columns, bins.sizes, ordered, weight, width, *costs, leaders)
        found.append((leaders[length - 1].copy(), length))

    # At a steep slope no single condition pays, so each search starts from the last one's rules.
    centre = np.zeros((longest, longest, BINS + bins.sizes.max()), dtype=np.int32)
    climb(positive - negative, _BALANCED_WIDTH, centre)
    strict, lenient = centre.copy(), centre.copy()
    for slope in _SLOPES:
        if slope <= negatives / 2:
            climb(positive - slope * negative, _WIDTH, strict)
        if slope <= positives / 2:
            climb(slope * positive - negative, _WIDTH, lenient)

    weights = np.zeros((4, len(codes)))
    weights[:2], weights[2:, : len(y)] = (negative, positive), (~y, y)
    rules, lengths = (np.array(part) for part in zip(*found, strict=True))
    tables, lengths, fp, tp = sweep(rules, lengths, bins, columns, weights, costs[0])
    kept = _distinct(lengths, fp, tp, negatives, positives)
    spare = bins._replace(codes=bins.codes[:0].copy())
    return Front(
        Found(spare, [tables[i, : lengths[i]] for i in kept]),
        np.append([0, negatives], fp[kept]),
        np.append([0, positives], tp[kept]),
        2 + kept.index(0) if 0 in kept else int(fp[0] > 0),
    )


def _distinct(lengths: Counts, fp: Counts, tp: Counts, negatives: int, positives: int) -> list[int]:
    """Return one rule per pair of counts but the corners, shortest first. Rule 0 wins its pair."""
    order = np.argsort(lengths, kind="stable").tolist()
    pairs = list(zip(fp.tolist(), tp.tolist(), strict=True))
    owners = {pairs[i]: i for i in [*reversed(order), 0]}
    corners = (0, 0), (negatives, positives)
    return [i for i in order if owners[pairs[i]] == i and pairs[i] not in corners]


def _spell(table: Table, bins: Bins) -> Rule:
    steps: list[Step] = []
    for line in table:
        condition = bins.condition(int(line[COLUMN]), line[BINS:])
        if line[LINK] == JOIN:
            steps[-1] = Step(steps[-1].operator, (*steps[-1].conditions, condition))
        else:
            steps.append(Step("and" if line[LINK] == AND else "or", (condition,)))
    return Rule(False, tuple(steps)).simplified()


def responses(rules: Sequence[Rule], matrix: Floats) -> Booleans:
    """Return whether each rule of a front fires on each row, with shape (rows, rules)."""
    used = {c.column for rule in rules for step in rule.steps for c in step.conditions}
    columns = {j: np.ascontiguousarray(matrix[:, j]) for j in used}
    fired = np.empty((len(rules), len(matrix)), dtype=np.bool_)
    for fires, rule in zip(fired, rules, strict=True):
        fires[:] = rule.start
        for operator, conditions in rule.steps:
            passed = [_passes(c, columns[c.column]) for c in conditions]
            if operator == "and":
                fires &= np.logical_or.reduce(passed)
            elif operator == "or":
                fires |= np.logical_and.reduce(passed)
            else:
                fires ^= np.logical_and.reduce(passed)
    return fired.T


def _passes(condition: Condition, values: Floats) -> Booleans:
    threshold = condition.threshold
    holds = np.isin(values, condition.categories) if threshold is None else values >= threshold
    return np.where(np.isnan(values), condition.missing, holds != condition.negated)
