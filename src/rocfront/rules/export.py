"""A chain of steps as text, SQL or Python."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Protocol

from rocfront.rules import rendering
from rocfront.rules.conditions import OPERATORS, Condition, Step
from rocfront.rules.dialect_names import dialect_name
from rocfront.schema.column import Column
from rocfront.schema.schema import Schema

# Python's parser takes 200 nested brackets. SQLite's takes under 100 pending symbols, and trees
# 1,000 deep, in which `a OR b OR c` is two levels. People read far less nesting than either.
_MAX_NESTING = 8
_MAX_OPERANDS = 50
_MAX_LINE_LENGTH = 88


class Exportable(Protocol):
    """A decision or a score that can be written as text, SQL and Python."""

    def to_text(self, columns: Schema | None = None) -> str: ...

    def to_sql(self, columns: Schema | None, dialect: str | None) -> str: ...

    def to_python(self, columns: Schema | None = None) -> str: ...


class _Formula(NamedTuple):
    """Source text, and its outermost operator if it has one."""

    text: str
    operator: str | None = None


class _Syntax(NamedTuple):
    """How one language writes a condition, the three operators, and false and true."""

    condition: Callable[[Condition], tuple[str, str | None]]
    operators: dict[str, str]
    constants: tuple[str, str]
    before_operator: str = " "
    xor_operand: str = "{}"

    def join(self, operator: str, parts: Sequence[_Formula]) -> _Formula:
        if len(parts) == 1:
            return parts[0]
        # `a != b != c` is a chained comparison in Python, and a syntax error in PostgreSQL.
        unbracketed = [None] if operator == "xor" else [None, operator, rendering.COMPARISON]
        texts = [part.text if part.operator in unbracketed else f"({part.text})" for part in parts]
        texts = list(map(self.xor_operand.format, texts)) if operator == "xor" else texts
        return _Formula(f"{self.before_operator}{self.operators[operator]} ".join(texts), operator)

    def group(self, step: Step) -> _Formula:
        parts = [_Formula(*self.condition(condition)) for condition in step.conditions]
        return self.join("or" if step.operator == "and" else "and", parts)

    def first_operand(self, start: bool, steps: Sequence[Step]) -> tuple[_Formula, Sequence[Step]]:
        """Return the first operand, and the steps that follow it."""
        if steps and start == (steps[0].operator == "and"):
            return self.group(steps[0]), steps[1:]
        return _Formula(self.constants[start], rendering.COMPARISON), steps

    def nested(self, start: bool, steps: Sequence[Step]) -> _Formula:
        formula, rest = self.first_operand(start, steps)
        for step in rest:
            formula = self.join(step.operator, [formula, self.group(step)])
        return formula


_SQL_OPERATORS = {"and": "AND", "or": "OR", "xor": "<>"}
_SQL_CONSTANTS = ("1 = 0", "1 = 1")

Sources = Callable[[Condition], Column]
"""Gives the description of the column that a condition tests."""


def to_text(start: bool, steps: Sequence[Step], source: Sources) -> str:
    """Return one formula, or a line per step if the formula would nest too deeply to read."""
    operators = {operator: operator for operator in OPERATORS}
    syntax = _Syntax(lambda c: rendering.text(c, source(c)), operators, ("never", "always"))
    if _is_shallow(steps):
        return syntax.nested(start, steps).text
    first, rest = syntax.first_operand(start, steps)
    lines = [f"  {step.operator:>3} ({syntax.group(step).text})" for step in rest]
    heading = "From the top, join each line to the result of all the lines above it:"
    return "\n".join([heading, f"      ({first.text})", *lines])


def to_sql(
    start: bool, steps: Sequence[Step], source: Sources, name: str | None, columns: Schema | None
) -> str:
    """Return a bracketed expression on the source columns, with a line for each condition."""
    from rocfront.rules.sql.conditions import predicate
    from rocfront.rules.sql.dialects import DIALECTS

    dialect = DIALECTS[dialect_name(name)]

    @cache
    def write(condition: Condition) -> tuple[str, str]:
        test = predicate(condition, source(condition), dialect, columns)
        return dialect.write(test), rendering.COMPARISON

    syntax = _Syntax(write, _SQL_OPERATORS, _SQL_CONSTANTS, "\n  ", dialect.xor_operand)
    return f"({_log_depth_sql(syntax, start, steps).text})"


def to_python(start: bool, steps: Sequence[Step], source: Sources) -> str:
    """Return the source of a module that defines ``predict(row)``."""
    from rocfront.rules.python.module import python_condition, python_module

    syntax = _Syntax(
        lambda c: (python_condition(c, source(c)), rendering.COMPARISON),
        {"and": "and", "or": "or", "xor": "!="},
        ("False", "True"),
    )
    first, rest = syntax.first_operand(start, steps)
    body = [f"fires = {first.text}"]
    for step in rest:
        joined = syntax.join(step.operator, [_Formula("fires"), syntax.group(step)])
        body.append(f"fires = {joined.text}")
    body.append("return fires")
    if _is_shallow(steps) and len(whole := syntax.nested(start, steps).text) <= _MAX_LINE_LENGTH:
        body = [f"return {whole}"]
    summary = '"""Return whether the rule fires on a mapping from column names to values."""'
    predict = "def predict(row):\n" + "".join(f"    {line}\n" for line in [summary, *body])
    return python_module(predict, ((c, source(c)) for step in steps for c in step.conditions))


def _is_shallow(steps: Sequence[Step]) -> bool:
    operators = [step.operator for step in steps]
    changes = sum(b != a or b == "xor" for a, b in pairwise(operators))
    return changes <= _MAX_NESTING and len(steps) <= _MAX_OPERANDS


def _log_depth_sql(syntax: _Syntax, start: bool, steps: Sequence[Step]) -> _Formula:
    """Return SQL of logarithmic depth, and of length n log n.

    A step decides a row if it is a true "or" or a false "and". On a row that none of the later
    steps decides, they keep or negate the result of the earlier steps. So the chain equals
    (the later steps, from False) xor (the earlier steps, and no later step decides).
    """
    if _is_shallow(steps):
        return syntax.nested(start, steps)
    earlier, later = steps[: len(steps) // 2], steps[len(steps) // 2 :]
    undecided = [
        syntax.group(step if step.operator == "and" else _negation(step))
        for step in later
        if step.operator != "xor"
    ]
    chunks = [
        _Formula(f"({syntax.join('and', undecided[first : first + _MAX_OPERANDS]).text})")
        for first in range(0, len(undecided), _MAX_OPERANDS)
    ]
    from_earlier = syntax.join("and", [_log_depth_sql(syntax, start, earlier), *chunks])
    return syntax.join("xor", [from_earlier, _log_depth_sql(syntax, False, later)])


def _negation(step: Step) -> Step:
    return Step("and", tuple(~condition for condition in step.conditions))
