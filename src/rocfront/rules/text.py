"""Trees, conditions and cells as text for a reader, in the names and units of the source."""

import math
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

from rocfront.rules.expressions import (
    OPERATORS,
    POINTS_PER_UNIT,
    CategoryTerm,
    Chain,
    Condition,
    Input,
    LinearTerm,
    Member,
    Operand,
    Printer,
    Score,
    Term,
    Tree,
    WeightedRule,
    joined,
    operand_of,
    rules_of,
    shortest_literal,
    term_in_tree,
)
from rocfront.schema.categories import HASH_PREFIX, POOLED, UNSEEN
from rocfront.schema.column import Column
from rocfront.schema.numbers import NumberColumn
from rocfront.schema.schema import Schema

_UNQUOTED = re.compile(r"[\w.-]+( [\w.-]+)*")
_KEYWORDS = {"and", "or", "xor", "not", "in", "is", "missing", "always", "never", "True", "False"}
_UNDEFINED = """\
A formula is undefined where it divides by zero, overflows or has a missing value.
It then counts as missing, and fails any condition that does not say "undefined".\
"""


class TextPrinter(Printer):
    """Writes a tree for a reader. A condition is false on a missing value unless it says so."""

    operators: ClassVar = {operator: operator for operator in OPERATORS}
    constants: ClassVar = {False: "never", True: "always"}

    def whole(self, tree: Tree) -> str:
        """Return one formula, or a line for each link of a chain or term of a sum."""
        if isinstance(tree, Score):
            return self._score(tree)
        if not isinstance(tree, Chain):
            return self.test(tree)
        heading = "From the top, join each line to the result of all the lines above it:"
        lines = [f"  {operator:>3} ({self.test(test)})" for operator, test in tree.links]
        return "\n".join([heading, f"      ({self.test(tree.first)})", *lines])

    def condition(self, condition: Condition) -> tuple[str, bool]:
        """Return a condition, and whether it has an "or" for missing values."""
        operand = condition.column
        if isinstance(operand, Input):
            name = _quoted_if_ambiguous(str(operand.name))
        else:
            name = _operand_text(operand)
        absent = _word_for_missing(operand)
        if condition.constant_result == condition.missing:
            return self.constants[condition.missing], False
        if condition.constant_result is not None:
            return f"{name} {'is' if condition.missing else 'is not'} {absent}", False
        comparison = _comparison(condition)
        if not condition.missing:
            return f"{name} {comparison}", False
        if condition.negated and condition.categories and _tail(condition) is None:
            # In "is not a or missing", a reader would take the "not" to cover both.
            return f"{name} is {absent} or {comparison}", True
        return f"{name} {comparison} or {absent}", True

    def _score(self, score: Score) -> str:
        if score.least is None:
            heading = "the log-odds are the sum of:"
        elif math.isinf(score.least):
            return self.constants[score.least < 0]
        else:
            heading = f"this sum of log-odds is at least {_weight_text(score.least)}:"
        lines = [heading, f"{_weight_text(score.rules.intercept)} to start with"]
        for term in score.rules.terms:
            lines += self._term_lines(term)
        text = "\n  ".join(lines)
        if any(_divides(member) for term in score.rules.terms for member in term.members):
            text += f"\n{_UNDEFINED}"
        return text

    def _term_lines(self, term: Term) -> list[str]:
        """Return a term's line, and under a term on categories a line for each of its rules."""
        if isinstance(term, WeightedRule):
            return [f"{_weight_text(term.points)} if {self.test(joined('and', term.conditions))}"]
        name = _operand_text(term.members[0])
        if isinstance(term, CategoryTerm):
            return [f"by {name}:", *(f"  {self._term_lines(rule)[0]}" for rule in term.rules)]
        low, high, fill = map(shortest_literal, (term.low, term.high, term.fill))
        span = f"from {low} to {high} ({_word_for_missing(term.member)} counts as {fill})"
        return [f"{_weight_text(term.points)} in proportion as {name} goes {span}"]


def condition_text(condition: Condition, source: Column) -> str:
    """Return a condition of a rule, whose column `source` describes."""
    return TextPrinter().test(replace(condition, column=Input(condition.column, source)))


def cell_text(value: float, typical: float, source: Column) -> str:
    """Return one encoded cell for a reader, with the `typical` value unless that is NaN."""

    def shown(encoded: float) -> str:
        if source.kind != "category":
            return _quantity_text(float(encoded), source)
        return _category_text(source.to_source(encoded))

    def is_withheld(encoded: float) -> bool:
        if not source.withheld:
            return False
        return encoded == POOLED or str(source.to_source(encoded)).startswith(HASH_PREFIX)

    if math.isnan(value):
        fact = "is missing"
    elif source.kind == "category" and value == UNSEEN:
        fact = "has a category that training lacked"
    elif is_withheld(value):
        fact = "has a rare or personal category"
    elif source.kind == "category":
        fact = f"is {shown(value)}"
    else:
        fact = f"= {shown(value)}"
    usual = "" if math.isnan(typical) or is_withheld(typical) else f" (typical: {shown(typical)})"
    return f"{_quoted_if_ambiguous(source.name)} {fact}{usual}"


class SumWording:
    """Words the reasons behind a row's score, for the terms of a sum on `columns`."""

    def __init__(self, columns: Schema) -> None:
        self._columns = columns
        self._premise = cache(self._write_premise)

    def reason(self, term: Term, points: int, cell: Callable[[Member], float]) -> str:
        """Return why a row, whose values `cell` gives, has these `points` of a term."""
        undefined = {
            member: f"{self._name(member)} is undefined because {self._cause(member, cell)}"
            for member in term.members
            if not isinstance(member, int) and math.isnan(cell(member))
        }
        if isinstance(term, WeightedRule):
            fact = self._premise(term, tuple(undefined.items()))
        elif isinstance(term, LinearTerm) and not isinstance(term.member, int):
            fact = undefined.get(term.member) or (
                f"{self._name(term.member)} = {cell(term.member):.6g}"
            )
        else:
            j = term.members[0]
            fact = cell_text(cell(j), float("nan"), self._columns.sources[j])
        return f"{fact} ({_weight_text(points)})"

    def _cause(self, member: Member, cell: Callable[[Member], float]) -> str:
        if isinstance(member, int):
            return f"{self._name(member)} is missing"
        operator, left, right = member
        for operand in (left, right):
            if math.isnan(cell(operand)):
                return self._cause(operand, cell)
        if operator == "/" and cell(right) == 0:
            return f"the divisor {self._name(right)} is 0"
        return "it overflows"

    def _name(self, member: Member) -> str:
        return _operand_text(operand_of(member, self._columns))

    def _write_premise(self, rule: WeightedRule, undefined: tuple[tuple[Member, str], ...]) -> str:
        """Write the conditions. For one on an `undefined` formula, write why it is so."""
        printer = TextPrinter()
        clauses = {operand_of(member, self._columns): clause for member, clause in undefined}
        (in_tree,) = rules_of(term_in_tree(rule, self._columns))
        write = printer.test if len(rule.conditions) == 1 else printer.operand
        parts = [clauses.get(c.column) or write(c) for c in in_tree.conditions]
        return " and ".join(dict.fromkeys(parts))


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


def _weight_text(points: float) -> str:
    """Return points as log-odds, exactly."""
    return f"{points / POINTS_PER_UNIT:+.3f}"


def _operand_text(operand: Operand) -> str:
    """Return an operand as it is written in arithmetic."""
    if isinstance(operand, Input):
        name = str(operand.name)
        return name if name.isidentifier() else repr(name)
    left, right = (
        _operand_text(side) if isinstance(side, Input) else f"({_operand_text(side)})"
        for side in (operand.left, operand.right)
    )
    return f"{left} {operand.operator} {right}"


def _word_for_missing(operand: Operand) -> str:
    """Return "undefined" for a formula that also lacks a value where a divisor is 0."""
    return "undefined" if _divides(operand) else "missing"


def _divides(operand: Operand) -> bool:
    if isinstance(operand, Input):
        return False
    return operand.operator == "/" or _divides(operand.left) or _divides(operand.right)


def _comparison(condition: Condition) -> str:
    """Return what follows the name in a condition."""
    operand, negated = condition.column, condition.negated
    if condition.threshold is not None:
        source = operand.source if isinstance(operand, Input) else None
        return f"{'<' if negated else '>='} {_quantity_text(condition.threshold, source)}"
    tail = _tail(condition)
    if tail is not None:
        level, is_upper = tail
        return f"{'<' if is_upper == negated else '>='} {_category_text(level)}"
    values = [_category_text(value) for value in condition.categories]
    if len(values) == 1:
        return f"{'is not' if negated else 'is'} {values[0]}"
    return f"{'not in' if negated else 'in'} {{{', '.join(values)}}}"


def _tail(condition: Condition) -> tuple[Any, bool] | None:
    """If the categories are one end of their levels, return the first level above the cut.

    With it comes whether they are the upper end.
    """
    levels, listed = condition.levels, set(condition.categories)
    if len(listed) < len(levels):
        if listed == set(levels[-len(listed) :]):
            return levels[-len(listed)], True
        if listed == set(levels[: len(listed)]):
            return levels[len(listed)], False
    return None


def _quantity_text(value: float, source: Column | None) -> str:
    """Return a value in the units of its column, if it has one with units."""
    is_bare = isinstance(source, NumberColumn) and not (
        source.number.symbol or source.is_percentage
    )
    return shortest_literal(value) if source is None or is_bare else source.display(value)


def _category_text(value: Any) -> str:
    return _quoted_if_ambiguous(value, value=True) if isinstance(value, str) else str(value)


def _quoted_if_ambiguous(word: str, *, value: bool = False) -> str:
    """Quote a name or a category if a reader could take it for part of the rule, or a number."""
    unambiguous = _UNQUOTED.fullmatch(word) and _KEYWORDS.isdisjoint(word.split())
    return word if unambiguous and not (value and re.fullmatch(r"[\d.-]+", word)) else repr(word)
