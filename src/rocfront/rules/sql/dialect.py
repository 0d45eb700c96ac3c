"""The operations that exported SQL is made of, as most databases spell them."""

import math
import sys
from datetime import datetime, time
from typing import ClassVar

from sqlglot import exp

from rocfront.errors import RocfrontError
from rocfront.rules.literals import shortest_literal, without_nul
from rocfront.rules.sql.expressions import Sql, binary, call, case, cast, node, one_of, times, total
from rocfront.rules.sql.layouts import DateLayout
from rocfront.schema.cells import WHITESPACE
from rocfront.schema.column import Column

UNREADABLE = "rocfront cannot read the cell "
PADDING = sorted(map(ord, {*WHITESPACE, "\r"}))
"""The code points that are trimmed from a cell."""
_EXACT_DECIMAL_DIGITS = 15


class Dialect:
    """One database's SQL. The defaults suit a database with regular expressions.

    An argument `cell` is a column of any type, and `text` an expression of type text.
    """

    name: ClassVar[str]
    text_type = "STRING"
    double_type = "DOUBLE"
    integer_type = "INT"
    timestamp_type = "TIMESTAMP"
    long_integer_type = "DECIMAL(38, 0)"
    has_booleans = True
    """Whether a column can be Boolean, and then reads 'true' or 'false' as text."""
    has_infinity = True
    """Whether a double can be infinite. If not, the largest one stands for infinity."""
    prints_all_digits = True
    """Whether a native double is the same after a trip through text."""
    strict_casts = True
    """Whether the cast of bad text is an error, rather than NULL or a guess."""
    zoned_type: str | None = None
    """The type whose cast from text takes account of an offset from UTC."""
    casts_fractions = True
    """Whether a timestamp keeps its microseconds in a cast."""
    folds_unicode = True
    """Whether LOWER is sure to know letters outside ASCII."""
    trims_headers = False
    """Whether the database's own reader of CSV trims the names of the columns."""
    sniffs_booleans = False
    """Whether that reader makes Booleans of a column that happens to have only yes, no, T or F."""
    xor_operand = "{}"
    """The form in which a test can be compared with another."""
    padding_regex = r"[\s\p{Z}\x{200b}\x{feff}]"

    def write(self, expression: Sql) -> str:
        """Return an expression as SQL."""
        return str(expression.sql(dialect=self.name))

    def refusal(self, source: Column, what: str) -> RocfrontError:
        """Return the error for a column that this dialect cannot read."""
        return RocfrontError(
            f"Column {source.name!r} holds {what}, which the dialect {self.name} cannot read. "
            "Convert the column in the training table and in the database and fit again, or "
            "export the rule as Python."
        )

    # Names and literals

    def column(self, source: Column) -> Sql:
        """Return a source column, under the name that its table's header has."""
        return exp.column(exp.to_identifier(without_nul(self.column_name(source)), quoted=True))

    def column_name(self, source: Column) -> str:
        return source.header or source.name

    def string(self, value: str) -> Sql:
        return exp.Literal.string(without_nul(value))

    def boolean(self, value: bool) -> Sql:
        return exp.Boolean(this=value)

    def double(self, value: float) -> Sql:
        """Return a literal that equals `value` when it is compared with a double."""
        digits = shortest_literal(value)
        # A long literal without an exponent is a DECIMAL, whose conversion may round twice.
        if "." in digits and "e" not in digits and len(digits) > _EXACT_DECIMAL_DIGITS:
            digits += "e0"
        return exp.Literal.number(digits)

    def infinity(self, sign: int) -> Sql:
        if not self.has_infinity:
            return self.double(sign * sys.float_info.max)
        return cast("Infinity" if sign > 0 else "-Infinity", self.double_type)

    def at_least(self, value: Sql, threshold: float, negated: bool) -> Sql:
        """Return ``value >= threshold`` for a double, or with `negated` ``<``."""
        if not self.has_infinity:
            threshold = min(threshold, sys.float_info.max)
        if threshold == math.inf:
            return binary(exp.LTE if negated else exp.GT, value, self.double(sys.float_info.max))
        return binary(exp.LT if negated else exp.GTE, value, self.double(threshold))

    def moment(self, value: datetime) -> Sql:
        """Return a literal that compares with the results of `to_timestamp` and `make_date`."""
        if value.time() == time():
            return cast(value.date().isoformat(), "DATE")
        return cast(value.isoformat(" "), self.timestamp_type)

    # Logic

    def otherwise(self, test: Sql, default: bool) -> Sql:
        """Return `test` with `default` in place of NULL."""
        return call("COALESCE", test, self.boolean(default))

    def choose(self, test: Sql, then: Sql, otherwise: Sql) -> Sql:
        """Return one of two tests."""
        return case((test, then), default=otherwise)

    def fail(self, text: Sql, type_name: str) -> Sql:
        """Return an expression of this type that stops the query, with `text` in the message."""
        return call("ERROR", call("CONCAT", UNREADABLE, text))

    # Text

    def text(self, cell: Sql) -> Sql:
        return cast(cell, self.text_type)

    def number_text(self, cell: Sql) -> Sql:
        """Return a cell as text that keeps all the digits of a native number."""
        return self.text(cell)

    def category_text(self, cell: Sql) -> Sql:
        """Return a cell as text that keeps all characters."""
        return self.text(cell)

    def is_text(self, cell: Sql) -> Sql:
        return binary(exp.EQ, call("TYPEOF", cell), self.text_type)

    def trim(self, text: Sql) -> Sql:
        """Remove the white space that the reader removes, which is more than TRIM does."""
        return call("REGEXP_REPLACE", text, f"^{self.padding_regex}+|{self.padding_regex}+$", "")

    def replace(self, text: Sql, old: str, new: str) -> Sql:
        return call(
            "REPLACE", text, self.character(old) if _is_blank(old) else self.string(old), new
        )

    def with_plain_spaces(self, text: Sql, source: Column) -> Sql:
        """Return `text` with spaces in place of the other white space that training had."""
        for character in source.padding:
            text = self.replace(text, character, " ")
        return text

    def character(self, value: str) -> Sql:
        """Return an invisible character in a form that survives copying."""
        return call("CHR", ord(value))

    def exactly(self, text: Sql) -> Sql:
        """Return text whose comparisons heed case, accents and trailing spaces."""
        return text

    def is_marker(self, text: Sql, markers: list[str]) -> Sql:
        """Return whether the trimmed `text` is one of some missing-value markers."""
        return one_of(self.exactly(self.trim(text)), list(map(self.string, markers)))

    def contains(self, text: Sql, regex: str, glob: str) -> Sql:
        """Return whether `regex` occurs in `text`. `glob` says the same of the whole text."""
        return exp.RegexpLike(this=text, expression=node(regex))

    def contains_any(self, text: Sql, patterns: list[str]) -> Sql:
        """Return whether `text` has one of the patterns, made of ``*`` and classes like [0-9]."""
        return self.contains(text, "|".join(patterns).replace("*", ".*"), "")

    def has_digit(self, text: Sql) -> Sql:
        """Return whether a cell is more than a marker such as NA or #DIV/0!."""
        return self.contains(text, "[0-9]([^!]|$)", "")

    def extract(self, text: Sql, before: str, wanted: str, after: str = "") -> Sql:
        """Return the first match of `wanted` between two other regular expressions, or NULL."""
        return call("NULLIF", call("REGEXP_EXTRACT", text, f"{before}({wanted}){after}", 1), "")

    # Numbers

    def is_number(self, text: Sql) -> Sql:
        """Return whether a cast reads all of `text`. Only a dialect with lax casts needs it."""
        return self.contains(text, "^ *[-+]?([0-9]+[.]?|[0-9]*[.][0-9]+)([eE][-+]?[0-9]+)? *$", "")

    def to_double(self, value: Sql) -> Sql:
        return cast(value, self.double_type)

    def to_boolean(self, cell: Sql) -> Sql:
        """Return a cell as a Boolean. Only a dialect that `has_booleans` needs it."""
        return cast(call("NULLIF", self.text(cell), ""), "BOOLEAN")

    # Dates and times, in lower case

    def is_iso(self, text: Sql) -> Sql:
        """Return whether `text` is a date or a timestamp without a zone, as databases print it."""
        return self.contains(text, "^ *[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9:.]+)? *$", "")

    def to_timestamp(self, text: Sql) -> Sql:
        return cast(text, self.timestamp_type)

    def has_layout(self, text: Sql, layout: DateLayout, clock: bool) -> Sql:
        """Return whether `text` has this layout, which with `clock` a time of day may follow."""
        regex = "".join(part.regex for part in layout)
        return self.contains(text, f"^ *{regex}{'(?:[^0-9].*:.*)?' * clock} *$", "")

    def field(self, text: Sql, layout: DateLayout, position: int) -> Sql:
        """Return a field of a date: an integer, or the first three letters of a name."""
        before = "^ *" + "".join(part.regex for part in layout[:position])
        if layout[position].directive == "b":
            return self.extract(text, before, "[a-z]{3}")
        return cast(self.extract(text, before, layout[position].regex), self.integer_type)

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        return call("MAKE_DATE", year, month, day)

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        second = exp.Interval(this=node("1"), unit=exp.var("SECOND"))
        return total(moment, times(seconds, second))

    def clock_fields(self, text: Sql) -> list[Sql]:
        """Return the three numbers around the first colons in `text`, with 0 for an absent one."""
        fields = (("", "[0-9]+", ":"), (":", "[0-9.]+"), ("^[^:]*:[0-9]+:", "[0-9.]+"))
        return [self._number_or_zero(self.extract(text, *field)) for field in fields]

    def amount(self, text: Sql, unit: str) -> Sql:
        """Return the number before a unit (w, d, h, m, s or ms), or 0 if there is none."""
        after = " ?m(?:[^s]|$)" if unit == "m" else f" ?{unit}"
        return self._number_or_zero(self.extract(text, "", "[0-9.]+", after))

    def zone(self, text: Sql) -> Sql:
        """Return the offset that follows a time of day, such as +02:00, or NULL."""
        return self.extract(text, ":[0-9:.]+[ apm]*", "[-+][0-9:]+")

    def concatenate(self, left: Sql, right: Sql) -> Sql:
        return binary(exp.DPipe, left, right)

    def remainder(self, dividend: Sql, divisor: int) -> Sql:
        """Return a remainder that has the sign of the dividend."""
        return call("MOD", dividend, divisor)

    def _number_or_zero(self, text: Sql) -> Sql:
        return call("COALESCE", self.to_double(text), 0)


def _is_blank(text: str) -> bool:
    return len(text) == 1 and not text.isprintable()
