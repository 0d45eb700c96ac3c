"""Boolean rules on named columns: what an operating point exports."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from rocfront.errors import RocfrontError, check_number, saved_list
from rocfront.rules import export
from rocfront.rules.boolean_functions import FUNCTIONS
from rocfront.rules.conditions import OPERATORS, Condition, Step
from rocfront.rules.simplify import simplify
from rocfront.schema.categories import CategoryColumn, is_json_scalar
from rocfront.schema.numbers import NumberColumn
from rocfront.schema.schema import Schema

_TRUTH_TABLES = {function.name: function.truth for function in FUNCTIONS}


@dataclass(frozen=True)
class Rule:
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

    def to_text(self, columns: Schema | None = None) -> str:
        """Return the rule for a person to read, in the units of `columns`."""
        return export.to_text(self.start, self.steps, self._sources(columns))

    def to_sql(self, columns: Schema | None, dialect: str | None) -> str:
        """Return one Boolean SQL expression on the source `columns`, which is never NULL."""
        return export.to_sql(self.start, self.steps, self._sources(columns), dialect, columns)

    def to_python(self, columns: Schema | None = None) -> str:
        """Return source that defines ``predict(row)``, for cells as `columns` describes them."""
        return export.to_python(self.start, self.steps, self._sources(columns))

    def _sources(self, columns: Schema | None) -> export.Sources:
        """Without `columns`, a column holds plain numbers or the rule's own categories."""
        if columns is not None:
            return lambda condition: columns.source(condition.column)
        named: dict[Any, dict[Any, None]] = {}
        for condition in self.conditions:
            named.setdefault(condition.column, {}).update(dict.fromkeys(condition.categories))
        return lambda c: (
            CategoryColumn(str(c.column), categories=tuple(named[c.column]))
            if c.threshold is None
            else NumberColumn(str(c.column))
        )

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON."""
        steps = [
            {"operator": operator, "conditions": [_write_condition(c) for c in conditions]}
            for operator, conditions in self.steps
        ]
        return {"start": self.start, "steps": steps}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild a rule from the output of `to_dict`, or raise `RocfrontError`."""
        try:
            return cls(
                _read_boolean(saved, "start"), tuple(map(_read_step, saved_list(saved, "steps")))
            )
        except KeyError as error:
            raise RocfrontError(f"The saved rule is damaged: it lacks {error}.") from error
        except (TypeError, ValueError, OverflowError) as error:
            raise RocfrontError(f"The saved rule is damaged. {error}") from error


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
        decisive, decision, negated = (
            (test, both, neither) if only_b == both else (~test, neither, only_b)
        )
        chain.append(Step("or", (decisive,)) if decision else Step("and", (~decisive,)))
    return Rule(not negated, tuple(reversed(chain))).simplified()


def _write_condition(condition: Condition) -> dict[str, Any]:
    threshold = condition.threshold
    test: dict[str, Any] = {"categories": list(condition.categories)}
    if threshold is not None:
        test = {"threshold": threshold if math.isfinite(threshold) else str(threshold)}
    if condition.levels:
        test["levels"] = list(condition.levels)
    flags = {"negated": condition.negated, "missing": condition.missing}
    return {"column": condition.column} | test | flags


def _read_step(saved: Mapping[str, Any]) -> Step:
    conditions = tuple(map(_read_condition, saved_list(saved, "conditions")))
    if saved["operator"] not in OPERATORS or not conditions:
        raise RocfrontError("A step needs 'and', 'or' or 'xor', and at least one condition.")
    return Step(saved["operator"], conditions)


def _read_condition(saved: Mapping[str, Any]) -> Condition:
    column, flags = (
        _read_column_name(saved["column"]),
        (_read_boolean(saved, "negated"), _read_boolean(saved, "missing")),
    )
    if "threshold" not in saved:
        categories = tuple(map(_read_scalar, saved_list(saved, "categories")))
        levels = tuple(map(_read_scalar, saved_list(saved, "levels"))) if "levels" in saved else ()
        return Condition(column, None, categories, *flags, levels)
    threshold = saved["threshold"]
    threshold = float(threshold) if threshold in ("inf", "-inf") else threshold
    return Condition(
        column, check_number("A threshold", threshold, -math.inf, math.inf), (), *flags
    )


def _read_column_name(name: Any) -> Any:
    return (
        tuple(map(_read_column_name, name))
        if isinstance(name, list | tuple)
        else _read_scalar(name)
    )


def _read_scalar(value: Any) -> Any:
    if is_json_scalar(value):
        return value
    raise RocfrontError(f"{value!r} is not text, a Boolean or a finite number.")


def _read_boolean(saved: Mapping[str, Any], key: str) -> bool:
    if not isinstance(value := saved[key], bool):
        raise RocfrontError(f"{key!r} is not true or false.")
    return value
