"""The fitted model of a compact ensemble: prediction, reasons and the saved form."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.model import Encoding, FittedModel
from rocfront.core.reasons import Explainer
from rocfront.ensemble.formulas import evaluate, formula_from_json
from rocfront.errors import RocfrontError
from rocfront.roc.candidates import Candidates
from rocfront.rules.export import Exportable, SumExport
from rocfront.rules.expressions import (
    POINTS_PER_UNIT,
    CategoryTerm,
    Condition,
    LinearTerm,
    RuleSum,
    Term,
    WeightedRule,
    columns_of,
    is_exact_operand,
)
from rocfront.rules.text import SumWording, by_reason

_BLOCK_ROWS = 1 << 15


@dataclass(frozen=True, eq=False, repr=False)
class CompactModel(FittedModel):
    """The terms of a `ROCEnsembleClassifier` with `max_rules`. Scores are log-odds.

    A column's importance is its part of the mean absolute deviations of the terms that read it.
    """

    kind = "compact-ensemble"

    rules: RuleSum
    importances: list[float]

    def scores(self, matrix: Floats) -> Floats:
        return log_odds(self.rules, matrix)

    def used_columns(self, choices: Sequence[Any]) -> tuple[int, ...]:
        return self.rules.columns()

    def rule(self, choice: float) -> SumExport:
        return SumExport(self.rules, self.encoding.columns, choice)

    def score_export(self, prevalence: float | None) -> Exportable:
        if self.probability_model is not None:
            return self.probability_model.score_export(prevalence)
        shift = round(self.log_odds_shift(prevalence) * POINTS_PER_UNIT)
        shifted = self.rules._replace(intercept=self.rules.intercept + shift)
        return SumExport(shifted, self.encoding.columns, None)

    def explainer(self, choice: Any, limit: int | None) -> Explainer:
        wording, groups = SumWording(self.encoding.columns), by_reason(self.rules.terms)

        def explain(matrix: Floats) -> list[list[str]]:
            values = cache(partial(evaluate, matrix=matrix))
            points = np.zeros((len(groups), len(matrix)), dtype=np.int32)
            for total, group in zip(points, groups, strict=True):
                total[:] = sum(term.of_rows(values) for term in group)
            reasons = []
            for row, own in enumerate(points.T):
                fired = [k for k in np.argsort(-own, kind="stable").tolist() if own[k]]
                cell = partial(lambda member, row: float(values(member)[row]), row=row)
                found = [wording.reason(groups[k][0], int(own[k]), cell) for k in fired[:limit]]
                reasons.append(found or ["no rule changes the starting score"])
            return reasons

        return explain

    def to_state(self) -> dict[str, Any]:
        terms = json.loads(json.dumps([_write_term(term) for term in self.rules.terms]))
        return {"intercept": self.rules.intercept, "terms": terms, "importances": self.importances}

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        rules = RuleSum(_whole(state["intercept"]), tuple(map(_read_term, state["terms"])))
        sources, importances = encoding.columns.sources, list(map(float, state["importances"]))
        operands = [term.member for term in rules.terms if isinstance(term, LinearTerm)]
        for condition in rules.conditions():
            known = range(len(sources[columns_of(condition.column)[0]].categories))
            operands += [] if isinstance(condition.column, int) else [condition.column]
            if (condition.threshold is not None and known) or set(condition.categories) - {*known}:
                raise RocfrontError("A rule does not fit the column that it tests.")
        if not all(is_exact_operand(sources[j]) for one in operands for j in columns_of(one)):
            raise RocfrontError("A formula or a linear term reads a column that is not a number.")
        if len(importances) != len(sources):
            raise RocfrontError("It does not have one importance for each column.")
        return cls(encoding, candidates, rules, importances)


def log_odds(rules: RuleSum, matrix: Floats) -> Floats:
    """Return the log-odds of encoded rows."""
    points = np.empty(len(matrix))
    for start in range(0, len(matrix), _BLOCK_ROWS):
        block = matrix[start : start + _BLOCK_ROWS]
        values = cache(lambda member, block=block: np.ascontiguousarray(evaluate(member, block)))
        points[start : start + _BLOCK_ROWS] = rules.points(values, len(block))
    return points / POINTS_PER_UNIT


def _write_term(term: Term) -> dict[str, Any]:
    if isinstance(term, CategoryTerm):
        return {"categories": [_write_term(rule) for rule in term.rules]}
    if isinstance(term, LinearTerm):
        return {"linear": [term.member, term.low, term.high, term.fill], "points": term.points}
    tests = [
        [c.column, c.categories if c.threshold is None else _finite(c), c.negated, c.missing]
        for c in term.conditions
    ]
    return {"if": tests, "points": term.points}


def _finite(condition: Condition) -> float | None:
    return None if condition.threshold == -math.inf else condition.threshold


def _read_term(saved: dict[str, Any]) -> Term:
    if "categories" in saved:
        return CategoryTerm(tuple(map(_read_rule, saved["categories"])))
    if "linear" not in saved:
        return _read_rule(saved)
    member, *numbers = saved["linear"]
    low, high, fill = map(float, numbers)
    if not (low < high and math.isfinite(high - low + fill)):
        raise RocfrontError("A linear term has no range.")
    return LinearTerm(formula_from_json(member), low, high, fill, _whole(saved["points"]))


def _read_rule(saved: dict[str, Any]) -> WeightedRule:
    conditions = []
    for member, test, negated, missing in saved["if"]:
        is_set = isinstance(test, list)
        threshold = None if is_set else -math.inf if test is None else float(test)
        codes = tuple(map(_whole, test)) if is_set else ()
        flags = bool(negated), bool(missing)
        conditions.append(Condition(formula_from_json(member), threshold, codes, *flags))
    if not conditions:
        raise RocfrontError("A rule has no condition.")
    return WeightedRule(tuple(conditions), _whole(saved["points"]))


def _whole(saved: Any) -> int:
    if type(saved) is not int:
        raise RocfrontError(f"{saved!r} is not a whole number.")
    return saved
