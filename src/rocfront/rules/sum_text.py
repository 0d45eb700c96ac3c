"""The terms of a `RuleSum` for a reader: all of them, or those behind one row's score."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache

from rocfront.rules import rendering
from rocfront.rules.conditions import Condition
from rocfront.rules.literals import shortest_literal
from rocfront.rules.rule_sum import (
    POINTS_PER_UNIT,
    CategoryTerm,
    LinearTerm,
    Member,
    Term,
    WeightedRule,
    named,
)
from rocfront.schema.numbers import NumberColumn
from rocfront.schema.schema import Schema

_FORMULA = "formula"


class SumWording:
    """Writes terms in the names and units of `columns`, with their weights in log-odds."""

    def __init__(self, columns: Schema) -> None:
        self._columns = columns
        self._premise = cache(self._write_premise)

    def lines(self, term: Term) -> list[str]:
        """Return a term's line, and under a term on categories a line for each of its rules."""
        if isinstance(term, WeightedRule):
            return [f"{weight_text(term.points)} if {self._premise(term)}"]
        name = self._member(term.members[0])
        if isinstance(term, CategoryTerm):
            return [f"by {name}:", *(f"  {self.lines(rule)[0]}" for rule in term.rules)]
        low, high, fill = map(shortest_literal, (term.low, term.high, term.fill))
        absent = "undefined" if _divides(term.member) else "missing"
        span = f"from {low} to {high} ({absent} counts as {fill})"
        return [f"{weight_text(term.points)} in proportion as {name} goes {span}"]

    def reason(self, term: Term, points: int, cell: Callable[[Member], float]) -> str:
        """Return why a row, whose values `cell` gives, has these `points` of a term."""
        undefined = {m: why for m in term.members if (why := self._undefined(m, cell))}
        if isinstance(term, WeightedRule):
            fact = self._premise(term, tuple(undefined.items()))
        elif isinstance(term, LinearTerm) and not isinstance(term.member, int):
            fact = undefined.get(term.member) or (
                f"{self._member(term.member)} = {cell(term.member):.6g}"
            )
        else:
            j = term.members[0]
            fact = rendering.cell_text(cell(j), float("nan"), self._columns.sources[j])
        return f"{fact} ({weight_text(points)})"

    def _undefined(self, member: Member, cell: Callable[[Member], float]) -> str | None:
        """Return a clause on why a formula has no value in a row, or None if it has one."""
        if isinstance(member, int) or not math.isnan(cell(member)):
            return None
        return f"{self._member(member)} is undefined because {self._cause(member, cell)}"

    def _cause(self, member: Member, cell: Callable[[Member], float]) -> str:
        if isinstance(member, int):
            return f"{self._member(member)} is missing"
        operator, left, right = member
        for operand in (left, right):
            if math.isnan(cell(operand)):
                return self._cause(operand, cell)
        if operator == "/" and cell(right) == 0:
            return f"the divisor {self._member(right)} is 0"
        return "it overflows"

    def _write_premise(
        self, rule: WeightedRule, undefined: tuple[tuple[Member, str], ...] = ()
    ) -> str:
        """Write the conditions. For one on an `undefined` formula, write why it is so."""
        clauses = {member: (clause, None) for member, clause in undefined}
        parts = [clauses.get(c.column) or self._condition(c) for c in rule.conditions]
        parts = list(dict.fromkeys(parts))
        is_bare = len(parts) == 1
        return " and ".join(
            text if is_bare or operator == rendering.COMPARISON else f"({text})"
            for text, operator in parts
        )

    def _condition(self, condition: Condition) -> tuple[str, str | None]:
        if isinstance(j := condition.column, int):
            source = self._columns.sources[j]
            return rendering.text(named(condition, self._columns.names[j], source), source)
        text, operator = rendering.text(replace(condition, column=_FORMULA), NumberColumn(_FORMULA))
        # A formula also lacks a value where a divisor is 0.
        text = text.replace("missing", "undefined") if _divides(j) else text
        return text.replace(_FORMULA, self._member(j), 1), operator

    def _member(self, member: Member) -> str:
        if isinstance(member, int):
            name = str(self._columns.names[member])
            return name if name.isidentifier() else repr(name)
        operator, *operands = member
        texts = [
            self._member(m) if isinstance(m, int) else f"({self._member(m)})" for m in operands
        ]
        return f" {operator} ".join(texts)


def _divides(member: Member) -> bool:
    return not isinstance(member, int) and (member[0] == "/" or any(map(_divides, member[1:])))


def by_reason(terms: Sequence[Term]) -> list[list[Term]]:
    """Group the terms whose reasons would state one fact. The first of a group words it.

    Those are the linear terms on one member, with any rule on that column's categories alone.
    """
    groups: dict[Hashable, list[Term]] = {}
    for term in sorted(terms, key=lambda term: isinstance(term, WeightedRule)):
        key: Hashable = term.members[0]
        if isinstance(term, WeightedRule):
            first, *others = term.conditions
            if others or not first.categories or key not in groups:
                key = term.conditions
        groups.setdefault(key, []).append(term)
    return list(groups.values())


def weight_text(points: int) -> str:
    """Return points as log-odds, exactly."""
    return f"{points / POINTS_PER_UNIT:+.3f}"
