"""The points of a `RuleSum` as one SQL expression.

Every operand is a double, and every operation is bracketed, so a database rounds as the model does.
"""

import math
from functools import cache

from rocfront.rules import rendering
from rocfront.rules.conditions import Condition
from rocfront.rules.literals import sql_float
from rocfront.rules.rule_sum import (
    LinearTerm,
    Member,
    RuleSum,
    Term,
    named,
    rules_of,
)
from rocfront.tables.schema.columns import Columns

# A sum nests one level for each operand, and SQLite and DuckDB allow 1,000 levels.
_MAX_OPERANDS = 32


class SumWriter:
    """Writes SQL on the model's values. Those of `sql.sums` read the source columns instead."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self._test, self._value = cache(self._write_test), cache(self._write_value)

    def points(self, rules: RuleSum) -> str:
        """Return the total, with a line for each term."""
        parts = [str(rules.intercept), *map(self._term, rules.terms)]
        while True:
            starts = range(0, len(parts), _MAX_OPERANDS)
            parts = ["(" + "\n  + ".join(parts[k : k + _MAX_OPERANDS]) + ")" for k in starts]
            if len(parts) == 1:
                return parts[0]

    def condition(self, condition: Condition, j: int) -> str:
        """Return a named condition on column `j`."""
        return rendering.sql(condition)[0]

    def column(self, j: int) -> str:
        """Return column `j` as a double."""
        return self.to_double(rendering.sql_name(self.columns.names[j]))

    def to_double(self, value: str) -> str:
        """Return a cast."""
        return f"CAST({value} AS DOUBLE PRECISION)"

    def literal(self, value: float) -> str:
        """Return a number that is read back exactly."""
        return sql_float(value)

    def floor(self, value: str) -> str:
        """Return the whole part of a positive number."""
        return f"FLOOR({value})"

    def finite(self, value: str) -> str:
        """Return the result of an operation, or NULL if it is infinite."""
        return f"({value})"

    def otherwise(self, test: str, default: bool) -> str:
        """Return `test` with `default` in place of NULL."""
        return f"COALESCE({test}, 1 = {int(default)})"

    def tests_value(self, condition: Condition) -> bool:
        """Return whether a condition on a column is written as one on a formula is."""
        return False

    def bound(self, member: Member, value: str) -> str:
        """Return what stands for a member's `value` wherever it is used."""
        return value

    def _term(self, term: Term) -> str:
        if not isinstance(term, LinearTerm):
            branches = (
                f"WHEN {' AND '.join(map(self._test, rule.conditions))} THEN {rule.points}"
                for rule in rules_of(term)
            )
            return f"CASE {' '.join(branches)} ELSE 0 END"
        low, high, fill, slope = map(self.literal, (term.low, term.high, term.fill, term.slope))
        x = f"COALESCE({self._value(term.member)}, {fill})"
        sign, inside = "-" * (term.points < 0), self.floor(f"({x} - ({low})) * {slope}")
        return f"CASE WHEN {x} >= {high} THEN {term.points} WHEN {x} > {low} THEN {sign}{inside} ELSE 0 END"  # noqa: E501

    def _write_test(self, condition: Condition) -> str:
        if isinstance(j := condition.column, int) and not self.tests_value(condition):
            return self.condition(
                named(condition, self.columns.names[j], self.columns.sources[j]), j
            )
        value, threshold = self._value(j), condition.threshold or 0.0
        if threshold != -math.inf:
            test = f"{value} {'<' if condition.negated else '>='} {self.literal(threshold)}"
            return self.otherwise(test, condition.missing)
        if condition.missing != condition.negated:
            return f"1 = {int(condition.missing)}"
        return f"{value} IS {'NULL' if condition.missing else 'NOT NULL'}"

    def _write_value(self, member: Member) -> str:
        if isinstance(member, int):
            return self.bound(member, self.column(member))
        operator, left, right = member[0], self._value(member[1]), self._value(member[2])
        right = f"NULLIF({right}, 0)" if operator == "/" else right
        return self.bound(member, self.finite(f"{left} {operator} {right}"))
