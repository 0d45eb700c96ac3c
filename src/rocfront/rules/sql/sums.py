"""The points of a `RuleSum` as one SQL expression on the source columns.

Every operand is a double, and every operation is bracketed, so a database rounds as the model does.
"""

import math
from collections import defaultdict
from functools import cache

from rocfront.rules.conditions import Condition
from rocfront.rules.dialect_names import dialect_name
from rocfront.rules.rule_sum import (
    LinearTerm,
    Member,
    RuleSum,
    Term,
    columns_of,
    is_exact_operand,
    named,
    rules_of,
)
from rocfront.rules.sql.conditions import FLAG_THRESHOLDS, as_loaded, predicate
from rocfront.rules.sql.dialect import Dialect
from rocfront.rules.sql.dialects import DIALECTS
from rocfront.rules.sql.numbers import number
from rocfront.schema.schema import Schema

# A sum nests one level for each operand, and SQLite and DuckDB allow 1,000 levels.
_MAX_OPERANDS = 32
# Elsewhere an overflow stops the query.
_INFINITE_ON_OVERFLOW = ("sqlite", "duckdb", "snowflake", "spark")


class SumWriter:
    """Writes the sum for one database."""

    def __init__(self, columns: Schema, dialect: Dialect) -> None:
        self.columns, self._dialect = columns, dialect
        self._test, self._value = cache(self._write_test), cache(self._write_value)

    def points(self, rules: RuleSum) -> str:
        """Return the total, with a line for each term."""
        parts = [str(rules.intercept), *map(self._term, rules.terms)]
        while True:
            starts = range(0, len(parts), _MAX_OPERANDS)
            parts = ["(" + "\n  + ".join(parts[k : k + _MAX_OPERANDS]) + ")" for k in starts]
            if len(parts) == 1:
                return parts[0]

    def to_double(self, value: str) -> str:
        """Return a cast."""
        return f"CAST({value} AS {self._dialect.double_type})"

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
        low, high, fill, slope = map(self._literal, (term.low, term.high, term.fill, term.slope))
        x = f"COALESCE({self._value(term.member)}, {fill})"
        sign, inside = "-" * (term.points < 0), self._floor(f"({x} - ({low})) * {slope}")
        return f"CASE WHEN {x} >= {high} THEN {term.points} WHEN {x} > {low} THEN {sign}{inside} ELSE 0 END"  # noqa: E501

    def _write_test(self, condition: Condition) -> str:
        if isinstance(j := condition.column, int) and not self.tests_value(condition):
            source = self.columns.sources[j]
            condition = named(condition, self.columns.names[j], source)
            return self._dialect.write(predicate(condition, source, self._dialect, self.columns))
        value, threshold = self._value(j), condition.threshold or 0.0
        if threshold != -math.inf:
            test = f"{value} {'<' if condition.negated else '>='} {self._literal(threshold)}"
            return self._otherwise(test, condition.missing)
        if condition.missing != condition.negated:
            return f"1 = {int(condition.missing)}"
        return f"{value} IS {'NULL' if condition.missing else 'NOT NULL'}"

    def _write_value(self, member: Member) -> str:
        if isinstance(member, int):
            return self.bound(member, self._column(member))
        operator, left, right = member[0], self._value(member[1]), self._value(member[2])
        right = f"NULLIF({right}, 0)" if operator == "/" else right
        return self.bound(member, self._finite(f"{left} {operator} {right}"))

    def _column(self, j: int) -> str:
        source = as_loaded(self.columns.sources[j], self._dialect, self.columns)
        value = self._dialect.write(number(source, self._dialect))
        # SQLite types each value by itself, and a branch may give it an integer.
        return self.to_double(value) if self._dialect.name == "sqlite" else value

    def _literal(self, value: float) -> str:
        return self._dialect.write(self._dialect.double(value))

    def _floor(self, value: str) -> str:
        # SQLite has FLOOR only in some builds.
        is_sqlite = self._dialect.name == "sqlite"
        return f"CAST({value} AS INTEGER)" if is_sqlite else f"FLOOR({value})"

    def _finite(self, value: str) -> str:
        """Return the result of an operation, or NULL if it is infinite."""
        if self._dialect.name not in _INFINITE_ON_OVERFLOW:
            return f"({value})"
        above, below = (self._dialect.write(self._dialect.infinity(sign)) for sign in (1, -1))
        return f"NULLIF(NULLIF({value}, {above}), {below})"

    def _otherwise(self, test: str, default: bool) -> str:
        """Return `test` with `default` in place of NULL."""
        if self._dialect.name != "tsql":
            return f"COALESCE({test}, 1 = {int(default)})"
        return f"CASE WHEN {'NOT ' * default}({test}) THEN 1 ELSE 0 END = {int(not default)}"


class SubquerySumWriter(SumWriter):
    """Computes each number and formula once, in the derived tables of a scalar subquery.

    DuckDB copies the argument of each NULLIF, and would take minutes to plan the plain form.
    """

    def __init__(self, columns: Schema, dialect: Dialect) -> None:
        super().__init__(columns, dialect)
        self._by_size: dict[int, list[str]] = defaultdict(list)

    def points(self, rules: RuleSum) -> str:
        total, table = super().points(rules), ""
        # PostgreSQL does not merge a derived table with an OFFSET into the query.
        fence = " OFFSET 0" * (self._dialect.name == "postgres")
        for size, values in sorted(self._by_size.items()):
            listed = ",\n  ".join(["*"] * bool(table) + values)
            table = f"\nFROM (SELECT {listed}{table}{fence}) AS rocfront_{size}"
        return f"(SELECT {total}{table})" if table else total

    def tests_value(self, condition: Condition) -> bool:
        source = self.columns.sources[condition.column]
        # The column of any other may be Boolean in the database.
        is_number = source.storage != "boolean" and condition.threshold not in FLAG_THRESHOLDS
        return is_number and is_exact_operand(source)

    def bound(self, member: Member, value: str) -> str:
        values = self._by_size[size := len(columns_of(member))]
        name = f"rocfront_{size}_{len(values)}"
        values.append(f"{value} AS {name}")
        return name


def dialect_writer(columns: Schema, name: str | None) -> SumWriter:
    """Return a writer for one expression in the dialect of this name."""
    dialect = DIALECTS[dialect_name(name)]
    binds = dialect.name in ("duckdb", "postgres")
    return (SubquerySumWriter if binds else SumWriter)(columns, dialect)
