"""The fitted model of a compact ensemble: prediction, contributions and the saved form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.contributions import Part
from rocfront.core.model import Encoding, FittedModel
from rocfront.ensemble.formulas import evaluate, formula_from_json, formula_to_json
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
    term_columns,
)
from rocfront.saved_values import read_float, read_floats, read_integer, read_integers, require

_BLOCK_ROWS = 1 << 15
# Sums of points are exact in floating point below this.
_MAX_POINTS = 2**53


@dataclass(frozen=True, eq=False, repr=False)
class CompactModel(FittedModel):
    """The terms of a `ROCEnsembleClassifier` with `max_rules`. Scores are log-odds.

    A column's importance is its part of the mean absolute deviations of the terms that read it.
    """

    kind = "compact-ensemble"
    length_option = "max_rules"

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

    def parts(self) -> list[Part]:
        return [
            Part(partial(_term_points, term), sorted(term_columns(term)), 1 / POINTS_PER_UNIT)
            for term in self.rules.terms
        ]

    def to_state(self) -> dict[str, Any]:
        terms = [_write_term(term) for term in self.rules.terms]
        return {"intercept": self.rules.intercept, "terms": terms, "importances": self.importances}

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        rules = RuleSum(_read_points(state["intercept"]), tuple(map(_read_term, state["terms"])))
        sources = encoding.columns.sources
        operands = [term.member for term in rules.terms if isinstance(term, LinearTerm)]
        for condition in rules.conditions():
            if isinstance(condition.column, tuple):
                operands.append(condition.column)
            n_categories = len(sources[columns_of(condition.column)[0]].categories)
            fits = condition.threshold is None or not n_categories
            fits &= all(code < n_categories for code in condition.categories)
            require(fits, "A rule does not fit the column that it tests.")
        require(
            all(is_exact_operand(sources[j]) for one in operands for j in columns_of(one)),
            "A formula or a linear term reads a column that is not a number.",
        )
        importances = read_floats(state["importances"], "importances", (len(sources),))
        return cls(encoding, candidates, rules, importances.tolist())


def log_odds(rules: RuleSum, matrix: Floats) -> Floats:
    """Return the log-odds of encoded rows."""
    points = np.empty(len(matrix))
    for start in range(0, len(matrix), _BLOCK_ROWS):
        block = matrix[start : start + _BLOCK_ROWS]
        values = cache(lambda member, block=block: np.ascontiguousarray(evaluate(member, block)))
        points[start : start + _BLOCK_ROWS] = rules.points(values, len(block))
    return points / POINTS_PER_UNIT


def _term_points(term: Term, matrix: Floats) -> Floats:
    return term.of_rows(partial(evaluate, matrix=matrix))


def _write_term(term: Term) -> dict[str, Any]:
    if isinstance(term, CategoryTerm):
        return {"categories": [_write_term(rule) for rule in term.rules]}
    if isinstance(term, LinearTerm):
        linear = [formula_to_json(term.member), term.low, term.high, term.fill]
        return {"linear": linear, "points": term.points}
    return {"if": [_write_condition(one) for one in term.conditions], "points": term.points}


def _write_condition(condition: Condition) -> list[Any]:
    test: Any = condition.threshold
    if test is None:
        test = list(condition.categories)
    elif test == -math.inf:
        test = None
    return [formula_to_json(condition.column), test, condition.negated, condition.missing]


def _read_term(saved: dict[str, Any]) -> Term:
    if "categories" in saved:
        require(saved["categories"], "A term on categories has no rule.")
        return CategoryTerm(tuple(map(_read_rule, saved["categories"])))
    if "linear" not in saved:
        return _read_rule(saved)
    member, *numbers = saved["linear"]
    low, high, fill = read_floats(numbers, "linear", (3,)).tolist()
    require(0 < high - low < math.inf, "A linear term has no range.")
    return LinearTerm(formula_from_json(member), low, high, fill, _read_points(saved["points"]))


def _read_rule(saved: dict[str, Any]) -> WeightedRule:
    require(saved["if"], "A rule has no condition.")
    return WeightedRule(tuple(map(_read_condition, saved["if"])), _read_points(saved["points"]))


def _read_condition(saved: list[Any]) -> Condition:
    member, test, negated, missing = saved
    threshold, codes = None, []
    if isinstance(test, list):
        codes = read_integers(test, "categories").tolist()
    else:
        threshold = -math.inf if test is None else read_float(test, "threshold")
    return Condition(formula_from_json(member), threshold, (*codes,), bool(negated), bool(missing))


def _read_points(saved: Any) -> int:
    return read_integer(saved, "points", -_MAX_POINTS, _MAX_POINTS)
