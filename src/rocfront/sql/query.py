"""One SQL expression in the making: its variables, and the operations that it is made of."""

import math
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby
from typing import Any, ClassVar, NamedTuple

from sqlglot import Dialect, exp

from rocfront.errors import RocfrontError
from rocfront.sql.names import VariableNames

Sql = Any
"""A sqlglot expression. Nodes may be shared, since generating SQL copies the tree."""

SPACES = " \t\n\r\u00a0\u202f\u2009\u200b\u3000\ufeff"
"""The characters that every dialect trims from a cell."""
DIGITS = "0123456789"
_EXACT_DECIMAL_DIGITS = 15


def node(value: Any) -> Sql:
    """Return a literal for a number or for rocfront's own text, and a node as it is."""
    if isinstance(value, str):
        return exp.Literal.string(value)
    if isinstance(value, int | float):
        return exp.Literal.number(value)
    return value


def call(function: str, *arguments: Any) -> Sql:
    """Return a call that sqlglot writes as it stands, where its translation would not do."""
    return exp.Anonymous(this=function, expressions=list(map(node, arguments)))


def cast(value: Any, type_name: str, function: str = "CAST") -> Sql:
    """Return a cast to a type as the dialect names it, which sqlglot then leaves alone."""
    return call(function, exp.Alias(this=node(value), alias=exp.Var(this=type_name)))


def case(*branches: tuple[Sql, Any], default: Any = None, of: Sql = None) -> Sql:
    """Return CASE, with a test and a result per branch."""
    ifs = [exp.If(this=node(test), true=node(result)) for test, result in branches]
    return exp.Case(this=of, ifs=ifs, default=node(default))


def binary(operator: type, left: Any, right: Any) -> Sql:
    """Return an operation on two operands, each in brackets if it is an operation itself."""
    return operator(this=_operand(left), expression=_operand(right))


def one_of(value: Sql, choices: Sequence[Any]) -> Sql:
    """Return a test of equality with any of `choices`, of which there is at least one."""
    if len(choices) == 1:
        return binary(exp.EQ, value, choices[0])
    return exp.In(this=_operand(value), expressions=list(map(node, choices)))


def negation(test: Sql) -> Sql:
    """Return NOT, with the brackets that make its precedence the same in every database."""
    return exp.Not(this=_operand(test))


def times(left: Any, right: Any) -> Sql:
    """Return a product."""
    return left if right == 1 else binary(exp.Mul, left, right)


def total(*terms: Any) -> Sql:
    """Return a sum, added from the left."""
    return reduce(lambda left, right: exp.Add(this=left, expression=right), map(node, terms))


def _operand(value: Any) -> Sql:
    is_operation = isinstance(value, exp.Binary | exp.In | exp.Not)
    return exp.Paren(this=value) if is_operation else node(value)


class Variable(NamedTuple):
    """A value that is computed once per row, by the SQL in `definition`."""

    name: str
    definition: str
    type_name: str


class Query(ABC):
    """Writes one expression for one database. The defaults suit one with regular expressions.

    `bind` defines a variable, in the first *stage* after those of the variables that it reads.
    `finish` then puts the stages around the result. An argument `cell` is a source column of any
    type, and `text` is an expression of type text.

    Parameters
    ----------
    columns : iterable of str
        The source columns that the expression reads, which no variable may shadow.
    """

    dialect: ClassVar[str]
    text_type = "STRING"
    double_type = "DOUBLE"
    integer_type = "INT"
    long_integer_type = "DECIMAL(38, 0)"
    timestamp_type = "TIMESTAMP"
    spaces_regex = r"[\s\p{Z}\x{200b}\x{feff}]+"
    has_regexes = True
    has_booleans = True
    """Whether a column can be Boolean, and then reads 'true' or 'false' as text."""
    has_infinity = True
    """Whether a double can be infinite. If not, the largest one stands for infinity."""
    overflows_to_infinity = False
    """Whether an overflow in arithmetic gives infinity. If not, it stops the query."""
    prints_all_digits = True
    """Whether a native double is the same after a trip through text."""
    folds_unicode = True
    """Whether LOWER is sure to know letters outside ASCII."""
    trims_headers = False
    """Whether the database's own reader of CSV trims the names of the columns."""
    sniffs_booleans = False
    """Whether that reader makes Booleans of a column that happens to have only yes, no, T or F."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._names = VariableNames(columns)
        self._generator = Dialect.get_or_raise(self.dialect).generator()
        self.stages: list[list[Variable]] = []
        self._stage_of: dict[str, int] = {}

    # Variables

    def bind(self, name: str, role: str, value: Sql, type_name: str) -> Sql:
        """Return a variable that holds `value`, and is called after a column's `name` and `role`.

        It is computed on every row, whether or not the branch that reads it is taken.
        """
        variable = Variable(self._names.new(name, role), self.write(value), type_name)
        words = re.findall(r"\w+", variable.definition)
        stage = 1 + max((self._stage_of.get(word, -1) for word in words), default=-1)
        if stage == len(self.stages):
            self.stages.append([])
        self.stages[stage].append(variable)
        self._stage_of[variable.name] = stage
        return exp.Var(this=self.reference(variable, stage))

    def finish(self, result: str, *, is_test: bool) -> str:
        """Return the whole expression. A test that is NULL counts as false."""
        if is_test:
            result = self.truth(result)
        if not self.stages:
            return f"({result})"
        return self.within_stages(result, is_test)

    def reference(self, variable: Variable, stage: int) -> str:
        """Return how the later stages and the result refer to a variable."""
        return variable.name

    @abstractmethod
    def within_stages(self, result: str, is_test: bool) -> str:
        """Return one operand that computes the stages in order, and then `result`."""

    def truth(self, test: str) -> str:
        """Return a test as a value that is never NULL, and can be compared with another."""
        return f"COALESCE({test}, FALSE)"

    def write(self, expression: Sql) -> str:
        """Return an expression as SQL."""
        return self._generator.generate(expression)

    def error(self, message: Sql) -> Sql:
        """Return a value that stops the query and shows `message`, at the latest in a cast."""
        return message

    # Names and literals

    def column(self, name: str) -> Sql:
        """Return a source column."""
        return exp.column(exp.to_identifier(_without_nul(name), quoted=True))

    def string(self, value: str) -> Sql:
        """Return users' text, with its invisible characters in a form that survives copying."""
        parts = []
        for is_visible, characters in groupby(_without_nul(value), str.isprintable):
            if is_visible:
                parts.append(self.visible_string("".join(characters)))
            else:
                parts += map(self.character, characters)
        return self.concatenate(*parts) if parts else node("")

    def visible_string(self, value: str) -> Sql:
        return node(value)

    def character(self, value: str) -> Sql:
        return exp.Chr(expressions=[node(ord(value))])

    def double(self, value: float) -> Sql:
        """Return a literal that equals `value` when it is compared with a double."""
        if math.isinf(value) and self.has_infinity:
            return cast("Infinity" if value > 0 else "-Infinity", self.double_type)
        if math.isinf(value):
            value = math.copysign(sys.float_info.max, value)
        digits = repr(float(value)).removesuffix(".0")
        # A long literal without an exponent is a DECIMAL, whose conversion may round twice.
        if "." in digits and "e" not in digits and len(digits) > _EXACT_DECIMAL_DIGITS:
            digits += "e0"
        return exp.Var(this=digits)

    def moment(self, iso_text: str) -> Sql:
        """Return a literal that compares with the results of `to_timestamp` and `make_date`."""
        return cast(iso_text, self.timestamp_type)

    # Text

    def text(self, cell: Sql) -> Sql:
        """Return a cell as text whose comparisons heed case and accents."""
        return cast(cell, self.text_type)

    def interval_text(self, cell: Sql) -> Sql:
        """Return a cell as text, with a native interval written as in ``2 days 03:00:00``."""
        return self.text(cell)

    def is_text(self, cell: Sql) -> Sql:
        return binary(exp.EQ, call("TYPEOF", cell), self.text_type)

    def clean(self, text: Sql, inner: str) -> Sql:
        """Trim `text`, and put one space for each run of the `inner` ones of `SPACES`.

        A dialect may do so for the rest of `SPACES` too.
        """
        spaces = self.string(self.spaces_regex)
        return call("TRIM", exp.RegexpReplace(this=text, expression=spaces, replacement=node(" ")))

    def replace(self, text: Sql, old: str, new: str) -> Sql:
        return call("REPLACE", text, self.string(old), self.string(new))

    def concatenate(self, *texts: Any) -> Sql:
        return reduce(lambda left, right: exp.DPipe(this=left, expression=right), map(node, texts))

    def substring(self, text: Sql, start: Any, *length: Any) -> Sql:
        return call("SUBSTR", text, start, *length)

    def position(self, text: Sql, mark: str) -> Sql:
        """Return where `mark` first occurs, counted from 1, or else 0."""
        return exp.StrPosition(this=text, substr=node(mark))

    def skip(self, text: Sql, characters: str) -> Sql:
        """Return `text` from its first character that is none of these."""
        return exp.Trim(this=text, expression=self.string(characters), position="LEADING")

    def matches(self, text: Sql, globs: Sequence[str], regex: str = "") -> Sql:
        """Return whether all of `text` matches any of `globs`, made of ``*`` and classes.

        A dialect that `has_regexes` prefers the stricter `regex`, if one is given.
        """
        regex = regex or "|".join(globs).replace("*", ".*")
        return self.has_match(text, f"^({regex})$")

    def has_match(self, text: Sql, regex: str) -> Sql:
        return exp.RegexpLike(this=text, expression=self.string(regex))

    def first_match(self, text: Sql, regex: str) -> Sql:
        """Return the first match of a regular expression without groups, or NULL."""
        found = exp.RegexpExtract(this=text, expression=node(regex), group=node(0))
        return call("NULLIF", found, "")

    # Numbers

    def is_number(self, text: Sql) -> Sql:
        """Return whether all of `text` is a finite number in the notation of SQL."""
        return self.has_match(text, "^[-+]?([0-9]+[.]?|[0-9]*[.][0-9]+)([eE][-+]?[0-9]+)?$")

    def native_double(self, cell: Sql) -> Sql:
        """Return a native number without a trip through text."""
        return cast(cell, self.double_type)

    def leading_integer(self, text: Sql) -> Sql:
        """Return the whole number with which `text` starts."""
        return cast(self.first_match(text, "^[0-9]+"), self.integer_type)

    def leading_number(self, text: Sql) -> Sql:
        """Return the same with its fraction. If there is none, the result is 0 or NULL."""
        return cast(self.first_match(text, "^[0-9.]+"), self.double_type)

    def number_before(self, text: Sql, mark: str) -> Sql:
        """Return the number before the first `mark`. If there is none, the result is 0 or NULL."""
        return self.leading_number(self.first_match(text, f"[0-9.]+ ?{re.escape(mark)}"))

    def floor(self, value: Sql) -> Sql:
        """Round down a number that is not negative."""
        return call("FLOOR", value)

    def remainder(self, dividend: Sql, divisor: int) -> Sql:
        """Return a remainder of integers that has the sign of the dividend."""
        return binary(exp.Mod, dividend, divisor)

    # Timestamps. An impossible date is an error or NULL.

    def to_timestamp(self, text: Sql) -> Sql:
        """Return a date that is written as 2024-05-17, or with a time of day after a space."""
        return cast(text, self.timestamp_type)

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        date = exp.DateFromParts(year=node(year), month=node(month), day=node(day))
        return cast(date, self.timestamp_type)

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        second = exp.Interval(this=node("1"), unit=exp.var("SECOND"))
        return total(moment, times(seconds, second))


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise RocfrontError(f"SQL cannot hold the NUL character in {text!r}. Remove it, and refit.")
    return text
