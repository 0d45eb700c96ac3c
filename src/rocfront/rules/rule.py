"""Boolean rules on named columns: their saved form, and the reasons why one fires on a row."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from rocfront.arrays import Booleans
from rocfront.documents import reporting_damage
from rocfront.errors import RocfrontError, check_count, check_flag, check_number
from rocfront.rules.export import Exportable
from rocfront.rules.expressions import (
    FUNCTIONS,
    OPERATORS,
    Chain,
    Condition,
    Input,
    Step,
    Test,
    Tree,
    joined,
)
from rocfront.rules.simplify import simplify, sufficiency_test
from rocfront.saved_values import read_list, require
from rocfront.schema.categories import CategoryColumn, is_json_scalar
from rocfront.schema.column import Column
from rocfront.schema.numbers import NumberColumn
from rocfront.schema.schema import Schema

_TRUTH_TABLES = {function.name: function.truth for function in FUNCTIONS}
# Python's parser takes 200 nested brackets. SQLite's takes under 100 pending symbols, and trees
# 1,000 deep, in which `a OR b OR c` is two levels. People read far less nesting than either.
_MAX_NESTING = 8
_MAX_OPERANDS = 50


@dataclass(frozen=True)
class Rule(Exportable):
    """A left-deep Boolean formula: the constant `start`, to which `steps` apply in order."""

    start: bool
    steps: tuple[Step, ...] = ()

    @classmethod
    def constant(cls, decision: bool) -> Self:
        """Return the rule that always, or never, fires."""
        return cls(bool(decision))

    @property
    def conditions(self) -> list[Condition]:
        """The tests of all the steps."""
        return [condition for step in self.steps for condition in step.conditions]

    def with_conditions(self, change: Callable[[Condition], Condition]) -> Self:
        """Return the rule with `change` applied to each condition."""
        steps = (Step(step.operator, tuple(map(change, step.conditions))) for step in self.steps)
        return type(self)(self.start, tuple(steps))

    def simplified(self) -> Self:
        """Return an equivalent rule without redundant conditions."""
        return type(self)(*simplify(self.start, self.steps))

    def tree(self, columns: Schema | None) -> Tree:
        """Return one nested formula, or a chain if that would be too deep.

        Without `columns`, a column holds plain numbers or the rule's own categories.
        """
        source = self._own_column if columns is None else columns.source
        names = dict.fromkeys(condition.column for condition in self.conditions)
        inputs = {name: Input(name, source(name)) for name in names}
        steps = self.with_conditions(lambda c: replace(c, column=inputs[c.column])).steps
        links = [
            (operator, joined("or" if operator == "and" else "and", conditions))
            for operator, conditions in steps
        ]
        formula: Test = self.start
        if links and self.start == (steps[0].operator == "and"):
            _, formula = links.pop(0)

        operators = [step.operator for step in steps]
        nesting = sum(after != before or after == "xor" for before, after in pairwise(operators))
        if nesting > _MAX_NESTING or len(steps) > _MAX_OPERANDS:
            return Chain(formula, tuple(links))
        for operator, group in links:
            formula = joined(operator, [formula, group])
        return formula

    def _own_column(self, name: Any) -> Column:
        conditions = [condition for condition in self.conditions if condition.column == name]
        if conditions[0].threshold is not None:
            return NumberColumn(str(name))
        categories = dict.fromkeys(value for one in conditions for value in one.categories)
        return CategoryColumn(str(name), categories=tuple(categories))

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON."""
        steps = [
            {"operator": operator, "conditions": [write_condition(c) for c in conditions]}
            for operator, conditions in self.steps
        ]
        return {"start": self.start, "steps": steps}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild a rule from the output of `to_dict`, or raise `RocfrontError`."""
        with reporting_damage("The saved rule"):
            start = check_flag("start", saved["start"])
            return cls(start, tuple(map(_read_step, read_list(saved["steps"], "steps"))))


def chain_rule(steps: Iterable[tuple[str, int, float]], names: Sequence[Any]) -> Rule:
    """Return the simplified rule of an IBC chain, with `names` for the members.

    Each step is (Boolean function's name, member, threshold). An empty chain always fires.
    """
    # From the last step back, De Morgan's laws push each negation down to a test or to the start.
    chain, negated = [], False
    for function, member, threshold in reversed(list(steps)):
        neither, only_b, only_a, both = (
            bool(value) != negated for value in _TRUTH_TABLES[function]
        )
        test = Condition(names[member], float(threshold))
        if neither != only_a and only_b != both:
            chain.append(Step("xor", (test,)))
            negated = neither
            continue
        # One outcome of the test fixes the result. The other keeps or negates the earlier steps.
        if only_b == both:
            decisive, decision, negated = test, both, neither
        else:
            decisive, decision, negated = ~test, neither, only_b
        chain.append(Step("or", (decisive,)) if decision else Step("and", (~decisive,)))
    return Rule(not negated, tuple(reversed(chain))).simplified()


class RuleReasons:
    """Finds why a rule fires on a row: a minimal set of conditions that is sufficient for it.

    Such a set is a prime implicant of the rule. Reading the chain backwards gives a sufficient set
    for all rows at once. All that holds of its columns is added, since a reader sees their values.
    Each distinct set then loses the columns that it does not need, and then the conditions. The
    result is remembered from batch to batch.
    """

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        # Under an xor, it may be the failure of a condition that makes the rule fire.
        self._facts = list(dict.fromkeys(f for c in rule.conditions for f in (c, ~c)))
        self._by_column = [
            [k for k, fact in enumerate(self._facts) if fact.column == column]
            for column in dict.fromkeys(fact.column for fact in self._facts)
        ]
        self._is_sufficient = sufficiency_test(rule.start, rule.steps)
        self._minimal: dict[bytes, tuple[Condition, ...]] = {}

    def find(
        self, passes: Callable[[Condition], Booleans], rows: int
    ) -> list[tuple[Condition, ...]]:
        """Return the reasons, in the rule's order, for rows on all of which the rule fires.

        `passes` says on which of those rows a condition holds.
        """
        cited = self._sufficient(passes, rows)
        for facts in self._by_column:
            holds = np.column_stack([passes(self._facts[k]) for k in facts])
            cited[:, facts] = holds & cited[:, facts].any(axis=1, keepdims=True)
        return [self._minimise(row) for row in cited]

    def _sufficient(self, passes: Callable[[Condition], Booleans], rows: int) -> Booleans:
        """Return which facts settle each row, with shape (rows, facts)."""
        position = {fact: k for k, fact in enumerate(self._facts)}
        cited = np.zeros((rows, len(self._facts)), dtype=bool)
        # What the earlier steps must give, on the rows that the later ones leave undecided.
        undecided, wanted = np.ones(rows, dtype=bool), np.ones(rows, dtype=bool)
        for operator, conditions in reversed(self._rule.steps):
            conjunction = [~c for c in conditions] if operator == "and" else conditions
            truth = np.array([passes(condition) for condition in conjunction])
            holds, first_failure = truth.all(axis=0), truth.argmin(axis=0)
            # A step that could only have given the wanted result need not be ruled out.
            matters = {"or": ~wanted, "and": wanted, "xor": undecided}[operator]
            for k, condition in enumerate(conjunction):
                cited[:, position[condition]] |= undecided & holds
                cited[:, position[~condition]] |= (
                    undecided & ~holds & matters & (first_failure == k)
                )
            if operator == "xor":
                wanted ^= holds
            else:
                undecided &= ~holds
        return cited

    def _minimise(self, cited: Booleans) -> tuple[Condition, ...]:
        key = cited.tobytes()
        if key not in self._minimal:
            kept = np.flatnonzero(cited).tolist()
            for dropped in [*self._by_column[::-1], *([k] for k in kept[::-1])]:
                others = [k for k in kept if k not in dropped]
                if others != kept and self._is_sufficient([self._facts[k] for k in others]):
                    kept = others
            self._minimal[key] = tuple(self._facts[k] for k in kept)
        return self._minimal[key]


# The saved form


def write_condition(condition: Condition) -> dict[str, Any]:
    """Return a condition as strict JSON."""
    threshold = condition.threshold
    test: dict[str, Any] = {"categories": list(condition.categories)}
    if threshold is not None:
        test = {"threshold": threshold if math.isfinite(threshold) else str(threshold)}
    if condition.levels:
        test["levels"] = list(condition.levels)
    flags = {"negated": condition.negated, "missing": condition.missing}
    return {"column": condition.column} | test | flags


def _read_step(saved: Mapping[str, Any]) -> Step:
    conditions = tuple(map(read_condition, read_list(saved["conditions"], "conditions")))
    if saved["operator"] not in OPERATORS or not conditions:
        raise RocfrontError("A step needs 'and', 'or' or 'xor', and at least one condition.")
    return Step(saved["operator"], conditions)


def read_condition(saved: Mapping[str, Any]) -> Condition:
    """Invert `write_condition`."""
    condition = Condition(
        _read_column_name(saved["column"]),
        negated=check_flag("negated", saved["negated"]),
        missing=check_flag("missing", saved["missing"]),
    )
    if "threshold" not in saved:
        categories = tuple(map(_read_scalar, read_list(saved["categories"], "categories")))
        levels = tuple(map(_read_scalar, read_list(saved.get("levels", []), "levels")))
        return replace(condition, categories=categories, levels=levels)
    threshold = saved["threshold"]
    if threshold in ("inf", "-inf"):
        threshold = float(threshold)
    return replace(condition, threshold=check_number("A threshold", threshold, -math.inf, math.inf))


def check_encoded(condition: Condition, columns: Schema) -> None:
    """Raise unless a saved condition on a position and codes fits that one of `columns`."""
    known = columns.categories[check_count("A column", condition.column, 0)]
    codes = [check_count("A category", code, 0) for code in condition.categories]
    fits = (known is None) != (condition.threshold is None)
    fits &= all(code < len(known or ()) for code in codes)
    require(fits, "A rule does not fit the column that it tests.")


def _read_column_name(name: Any) -> Any:
    if isinstance(name, list | tuple):
        return tuple(map(_read_column_name, name))
    return _read_scalar(name)


def _read_scalar(value: Any) -> Any:
    if is_json_scalar(value):
        return value
    raise RocfrontError(f"{value!r} is not text, a Boolean or a finite number.")
