"""Short constructors of sqlglot's nodes. A plain `str` or number stands for a literal."""

from functools import reduce
from typing import Any

from sqlglot import exp

Sql = Any
"""A sqlglot expression. Nodes may be shared, since generating SQL copies the tree."""


def node(value: Any) -> Sql:
    """Return a literal for text or a number, and a node as it is."""
    if isinstance(value, str):
        return exp.Literal.string(value)
    return exp.Literal.number(value) if isinstance(value, int | float) else value


def call(function: str, *arguments: Any) -> Sql:
    """Return a call that sqlglot writes as it stands, without translating it."""
    return exp.Anonymous(this=function, expressions=list(map(node, arguments)))


def cast(value: Any, type_name: str) -> Sql:
    """Return a cast to a type as the dialect names it."""
    to = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=type_name)
    return exp.Cast(this=node(value), to=to)


def case(*branches: tuple[Sql, Any], default: Any = None, of: Sql = None) -> Sql:
    """Return CASE, with a test and a result per branch."""
    ifs = [exp.If(this=node(test), true=node(result)) for test, result in branches]
    return exp.Case(this=of, ifs=ifs, default=node(default))


def one_of(value: Sql, choices: list[Any]) -> Sql:
    """Return a test of equality with any of `choices`, of which there is at least one."""
    if len(choices) == 1:
        return binary(exp.EQ, value, choices[0])
    return exp.In(this=_operand(value), expressions=list(map(node, choices)))


def like(text: Sql, pattern: str) -> Sql:
    """Return LIKE."""
    return binary(exp.Like, text, pattern)


def binary(operator: type, left: Any, right: Any) -> Sql:
    """Return an operation on two operands, each in brackets if it is an operation itself."""
    return operator(this=_operand(left), expression=_operand(right))


def times(left: Any, right: Any) -> Sql:
    """Return a product."""
    return left if isinstance(right, int) and right == 1 else binary(exp.Mul, left, right)


def total(*terms: Any) -> Sql:
    """Return a sum, added from the left."""
    return reduce(lambda left, right: exp.Add(this=left, expression=right), map(node, terms))


def all_of(*tests: Sql) -> Sql:
    """Return a conjunction."""
    return exp.and_(*tests, copy=False)


def any_of(*tests: Sql) -> Sql:
    """Return a disjunction."""
    return exp.or_(*tests, copy=False)


def negation(test: Sql) -> Sql:
    """Return NOT, with the brackets that make its precedence the same in every database."""
    return exp.Not(this=_operand(test))


def _operand(value: Any) -> Sql:
    is_operation = isinstance(value, exp.Binary | exp.In | exp.Not | exp.AtTimeZone)
    return exp.Paren(this=value) if is_operation else node(value)
