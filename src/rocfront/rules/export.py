"""A chain of steps as text, SQL or Python."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rocfront.rules import rendering
from rocfront.rules.conditions import Condition, Step

# Python's parser takes 200 nested brackets. SQLite's takes under 100 pending symbols, and trees
# 1,000 deep, in which `a OR b OR c` is two levels. People read far less nesting than either.
_MAX_NESTING = 8
_MAX_OPERANDS = 50
_MAX_LINE_LENGTH = 88


class _Formula(NamedTuple):
    """Source text, and its outermost operator if it has one."""

    text: str
    operator: str | None = None


class _Syntax(NamedTuple):
    """How one language writes a condition, the three operators, and false and true."""

    condition: Callable[[Condition], tuple[str, str | None]]
    operators: dict[str, str]
    constants: tuple[str, str]

    def join(self, operator: str, parts: Sequence[_Formula]) -> _Formula:
        if len(parts) == 1:
            return parts[0]
        # `a != b != c` is a chained comparison in Python, and a syntax error in PostgreSQL.
        unbracketed = [None] if operator == "xor" else [None, operator, rendering.COMPARISON]
        texts = [part.text if part.operator in unbracketed else f"({part.text})" for part in parts]
        return _Formula(f" {self.operators[operator]} ".join(texts), operator)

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


_TEXT = _Syntax(rendering.text, {"and": "and", "or": "or", "xor": "xor"}, ("never", "always"))
_SQL = _Syntax(rendering.sql, {"and": "AND", "or": "OR", "xor": "<>"}, ("1 = 0", "1 = 1"))
_PYTHON = _Syntax(rendering.python, {"and": "and", "or": "or", "xor": "!="}, ("False", "True"))

_MISSING_SOURCE = """\
def _missing(value):
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA
        return True
"""
_NUMBER_SOURCE = '''\
def _number(value):
    """Return a float. Every comparison with a missing one is false."""
    return float("nan" if _missing(value) else value)
'''
_CATEGORY_SOURCE = '''\
def _category(value):
    """Return text, a Boolean or a number; None if the value is missing."""
    if _missing(value):
        return None
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, (str, int, float)):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return float(value) if hasattr(value, "__float__") else str(value)
'''


def to_text(start: bool, steps: Sequence[Step]) -> str:
    """Return one formula, or a line per step if the formula would nest too deeply to read."""
    if _is_shallow(steps):
        return _TEXT.nested(start, steps).text
    first, rest = _TEXT.first_operand(start, steps)
    lines = [f"  {step.operator:>3} ({_TEXT.group(step).text})" for step in rest]
    heading = "From the top, join each line to the result of all the lines above it:"
    return "\n".join([heading, f"      ({first.text})", *lines])


def to_sql(start: bool, steps: Sequence[Step]) -> str:
    """Return an expression that can be joined to others without further brackets."""
    formula = _log_depth_sql(start, steps)
    return f"({formula.text})"


def to_python(start: bool, steps: Sequence[Step]) -> str:
    """Return the source of a module that defines ``predict(row)``."""
    first, rest = _PYTHON.first_operand(start, steps)
    body = [f"fires = {first.text}"]
    for step in rest:
        joined = _PYTHON.join(step.operator, [_Formula("fires"), _PYTHON.group(step)])
        body.append(f"fires = {joined.text}")
    body.append("return fires")
    if _is_shallow(steps) and len(whole := _PYTHON.nested(start, steps).text) <= _MAX_LINE_LENGTH:
        body = [f"return {whole}"]
    summary = '"""Return whether the rule fires on a mapping from column names to values."""'
    parts = ["def predict(row):\n" + "".join(f"    {line}\n" for line in [summary, *body])]
    numeric = {c.threshold is not None for step in steps for c in step.conditions}
    parts += [_NUMBER_SOURCE] * (True in numeric) + [_CATEGORY_SOURCE] * (False in numeric)
    return "\n\n".join(parts + [_MISSING_SOURCE] * bool(numeric))


def _is_shallow(steps: Sequence[Step]) -> bool:
    operators = [step.operator for step in steps]
    changes = sum(b != a or b == "xor" for a, b in pairwise(operators))
    return changes <= _MAX_NESTING and len(steps) <= _MAX_OPERANDS


def _log_depth_sql(start: bool, steps: Sequence[Step]) -> _Formula:
    """Return SQL of logarithmic depth, and of length n log n.

    A step decides a row if it is a true "or" or a false "and". On a row that none of the later
    steps decides, they keep or negate the result of the earlier steps. So the chain equals
    (the later steps, from False) xor (the earlier steps, and no later step decides).
    """
    if _is_shallow(steps):
        return _SQL.nested(start, steps)
    earlier, later = steps[: len(steps) // 2], steps[len(steps) // 2 :]
    undecided = [
        _SQL.group(step if step.operator == "and" else _negation(step))
        for step in later
        if step.operator != "xor"
    ]
    chunks = [
        _Formula(f"({_SQL.join('and', undecided[first : first + _MAX_OPERANDS]).text})")
        for first in range(0, len(undecided), _MAX_OPERANDS)
    ]
    from_earlier = _SQL.join("and", [_log_depth_sql(start, earlier), *chunks])
    return _SQL.join("xor", [from_earlier, _log_depth_sql(False, later)])


def _negation(step: Step) -> Step:
    return Step("and", tuple(~condition for condition in step.conditions))
