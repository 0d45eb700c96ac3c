"""A weighted sum of short rules and linear terms, in fixed point.

Weights are whole *points*, so the sum is the same in any order and in any language. A *member* is
a column's position, or a formula: an operator and two members. Categories are codes.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from rocfront.arrays import Floats
from rocfront.rules.conditions import Condition
from rocfront.schema.column import Column

POINTS_PER_UNIT = 1000
"""The points in one unit of log-odds."""

Member = Any
MemberValues = Callable[[Member], Floats]
"""Gives a member's value on each row."""


class WeightedRule(NamedTuple):
    """Points for the rows that pass all the conditions, whose `column` is a member."""

    conditions: tuple[Condition, ...]
    points: int

    @property
    def members(self) -> list[Member]:
        """What it tests."""
        return [condition.column for condition in self.conditions]

    def of_rows(self, values: MemberValues) -> Floats:
        """Return the points of each row."""
        passes = [condition.passes(values(condition.column)) for condition in self.conditions]
        return np.logical_and.reduce(passes) * float(self.points)

    def scaled(self, factor: float) -> Self:
        """Return the rule with its points multiplied and rounded."""
        return self._replace(points=round(self.points * factor))


class LinearTerm(NamedTuple):
    """A winsorised linear term: 0 up to `low`, and `points` from `high`. Missing is `fill`."""

    member: Member
    low: float
    high: float
    fill: float
    points: int

    @property
    def members(self) -> list[Member]:
        """Its one member."""
        return [self.member]

    @property
    def slope(self) -> float:
        """The absolute points per unit of the member."""
        return abs(self.points) / (self.high - self.low)

    def of_rows(self, values: MemberValues) -> Floats:
        """Return the points of each row, rounded towards 0."""
        x = np.clip(np.nan_to_num(values(self.member), nan=self.fill), self.low, self.high)
        size = np.where(x >= self.high, abs(self.points), np.floor((x - self.low) * self.slope))
        return size * math.copysign(1, self.points)

    def scaled(self, factor: float) -> Self:
        """Return the term with its points multiplied and rounded."""
        return self._replace(points=round(self.points * factor))


class CategoryTerm(NamedTuple):
    """A linear term on a one-hot column: rules of one condition each, on disjoint categories."""

    rules: tuple[WeightedRule, ...]

    @property
    def members(self) -> list[Member]:
        """Its one column."""
        return self.rules[0].members

    def of_rows(self, values: MemberValues) -> Floats:
        """Return the points of each row."""
        return np.sum([rule.of_rows(values) for rule in self.rules], axis=0)

    def scaled(self, factor: float) -> Self:
        """Return the term with its points multiplied and rounded."""
        return self._replace(rules=tuple(rule.scaled(factor) for rule in self.rules))


Term = WeightedRule | LinearTerm | CategoryTerm


class RuleSum(NamedTuple):
    """An intercept and terms, whose points add up to a row's log-odds."""

    intercept: int
    terms: tuple[Term, ...]

    def points(self, values: MemberValues, rows: int) -> Floats:
        """Return each row's total."""
        total = np.full(rows, float(self.intercept))
        for term in self.terms:
            total += term.of_rows(values)
        return total

    def columns(self) -> tuple[int, ...]:
        """Return the positions of the columns that it reads, sorted."""
        return tuple(sorted({j for term in self.terms for j in term_columns(term)}))

    def conditions(self) -> Iterator[Condition]:
        """Yield the conditions of all its rules."""
        for term in self.terms:
            for rule in rules_of(term):
                yield from rule.conditions


def rules_of(term: Term) -> tuple[WeightedRule, ...]:
    """Return the rules in a term."""
    if isinstance(term, CategoryTerm):
        return term.rules
    return (term,) if isinstance(term, WeightedRule) else ()


def term_columns(term: Term) -> set[int]:
    """Return the positions of the columns that a term reads."""
    return {j for member in term.members for j in columns_of(member)}


def columns_of(member: Member) -> list[int]:
    """Return a member's columns, from left to right."""
    if isinstance(member, int):
        return [member]
    return columns_of(member[1]) + columns_of(member[2])


def is_exact_operand(source: Column) -> bool:
    """Return whether SQL reads the very double that the model does, as arithmetic needs.

    It reads a percentage, a date or a time in other units, and a conversion would round.
    """
    return source.kind == "number" and not source.is_percentage


def named(condition: Condition, name: Any, source: Column) -> Condition:
    """Return a condition on a position and codes as one on `name` and the source's categories."""
    categories = tuple(source.categories[code] for code in condition.categories)
    levels = source.categories if source.ordered else ()
    return replace(condition, column=name, categories=categories, levels=levels)
