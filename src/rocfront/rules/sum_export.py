"""A `RuleSum` as text, SQL or Python: its score, or the decision at a threshold on it."""

import math
from dataclasses import dataclass, replace

from rocfront.rules.conditions import Condition
from rocfront.rules.rule_sum import (
    POINTS_PER_UNIT,
    LinearTerm,
    Member,
    RuleSum,
    columns_of,
    named,
    rules_of,
)
from rocfront.rules.sum_text import SumWording, weight_text
from rocfront.schema.schema import Schema


@dataclass(frozen=True)
class SumExport:
    """The exports of `rules` on `columns`, with the methods of `Rule`.

    They decide whether the log-odds reach `threshold` or, if that is None, give the log-odds.
    """

    rules: RuleSum
    columns: Schema
    threshold: float | None

    @property
    def conditions(self) -> list[Condition]:
        """Its conditions on single columns, and a stand-in for each operand of its arithmetic."""
        single = [c for c in self.rules.conditions() if isinstance(c.column, int)]
        operands = [m for term in self.rules.terms for m in term.members if not isinstance(m, int)]
        operands += [term.member for term in self.rules.terms if isinstance(term, LinearTerm)]
        single += [Condition(j, 0.0) for member in operands for j in columns_of(member)]
        return list(map(self._named, single))

    def to_text(self, columns: Schema | None = None) -> str:
        """Return a line for each term."""
        heading, wording = "the log-odds are the sum of:", SumWording(self.columns)
        if self.threshold is not None:
            if math.isinf(self.threshold):
                return "never" if self.threshold > 0 else "always"
            heading = f"this sum of log-odds is at least {weight_text(self._least_points())}:"
        lines = [line for term in self.rules.terms for line in wording.lines(term)]
        return "\n  ".join([heading, f"{weight_text(self.rules.intercept)} to start with", *lines])

    def to_sql(self, columns: Schema | None = None, dialect: str | None = None) -> str:
        """Return one expression, which is never NULL."""
        from rocfront.rules.sql.sums import dialect_writer

        writer = dialect_writer(self.columns, dialect)
        if self.threshold is None:
            return f"({writer.to_double(writer.points(self.rules))} / {POINTS_PER_UNIT})"
        if math.isinf(self.threshold):
            return f"(1 = {int(self.threshold < 0)})"
        return f"({writer.points(self.rules)} >= {self._least_points()})"

    def to_python(self, columns: Schema | None = None) -> str:
        """Return source that defines ``score(row)`` and, given a threshold, ``predict(row)``."""
        from rocfront.rules.python.module import python_comparison, python_module, python_value

        def value(member: Member) -> str:
            if isinstance(member, int):
                return f"x{member}"
            return f"_apply({member[0]!r}, {value(member[1])}, {value(member[2])})"

        def test(condition: Condition) -> str:
            source = self.columns.sources[columns_of(member := condition.column)[0]]
            return python_comparison(value(member), self._named(condition), source)

        names, sources = self.columns.names, self.columns.sources
        body = ['"""Return the log-odds, given a mapping from column names to values."""']
        body += [f"x{j} = {python_value(names[j], sources[j])}" for j in self.rules.columns()]
        body.append(f"points = {self.rules.intercept}")
        for term in self.rules.terms:
            if isinstance(term, LinearTerm):
                arguments = ", ".join(map(repr, (term.low, term.high, term.fill, term.points)))
                body.append(f"points += _linear({value(term.member)}, {arguments})")
            for rule in rules_of(term):
                premise = " and ".join(map(test, rule.conditions))
                body += [f"if {premise}:", f"    points += {rule.points}"]
        body.append(f"return points / {POINTS_PER_UNIT}")
        functions = "def score(row):\n" + "".join(f"    {line}\n" for line in body)
        if self.threshold is not None:
            decision = str(self.threshold < 0)
            if math.isfinite(self.threshold):
                decision = f"score(row) >= {self._least_points() / POINTS_PER_UNIT}"
            summary = '"""Return whether the row is predicted positive."""'
            functions = f"def predict(row):\n    {summary}\n    return {decision}\n\n\n{functions}"
        return python_module(
            functions, ((c, self.columns.source(c.column)) for c in self.conditions)
        )

    def _named(self, condition: Condition) -> Condition:
        if not isinstance(j := condition.column, int):
            return replace(condition, column=None)
        return named(condition, self.columns.names[j], self.columns.sources[j])

    def _least_points(self) -> int:
        """Return the fewest points whose log-odds reach the finite threshold."""
        threshold = self.threshold or 0.0
        points = math.floor(threshold * POINTS_PER_UNIT) - 1
        while points / POINTS_PER_UNIT < threshold:
            points += 1
        return points
