"""SQLite, which does with string functions what the other dialects do with regular expressions."""

from datetime import datetime
from itertools import groupby

from sqlglot import exp

from rocfront.rules.literals import sql_float
from rocfront.rules.sql.dialect import PADDING, UNREADABLE, Dialect
from rocfront.rules.sql.expressions import (
    Sql,
    all_of,
    any_of,
    binary,
    call,
    case,
    cast,
    like,
    negation,
    node,
    total,
)
from rocfront.rules.sql.layouts import DIGITS, DateLayout
from rocfront.schema.column import Column


class SQLite(Dialect):
    """It has no type for dates, so a moment is its seconds since 1970."""

    name = "sqlite"
    text_type, double_type, integer_type = "text", "REAL", "INTEGER"
    long_integer_type = "INTEGER"
    has_booleans = strict_casts = casts_fractions = folds_unicode = False
    prints_all_digits = False

    def column(self, source: Column) -> Sql:
        # In double quotes, the name of an absent column would silently be read as text.
        return exp.var(super().column(source).sql(dialect="mysql"))

    def boolean(self, value: bool) -> Sql:
        return node(int(value))

    def double(self, value: float) -> Sql:
        return exp.var(sql_float(value).removesuffix("e0"))

    def infinity(self, sign: int) -> Sql:
        return exp.var(f"{9 * sign}e999")

    def moment(self, value: datetime) -> Sql:
        whole = self.to_timestamp(node(str(value.replace(microsecond=0)).removesuffix(" 00:00:00")))
        return total(whole, value.microsecond / 1e6) if value.microsecond else whole

    def fail(self, text: Sql, type_name: str) -> Sql:
        # RAISE works only in triggers. The error for a bad JSON path quotes the path.
        return call("JSON_EXTRACT", "{}", binary(exp.DPipe, UNREADABLE, text))

    def text(self, cell: Sql) -> Sql:
        # Functions convert their arguments, and a cast would drop digits of a number.
        return cell

    def category_text(self, cell: Sql) -> Sql:
        return cast(cell, "TEXT")

    def trim(self, text: Sql) -> Sql:
        return call("TRIM", text, call("CHAR", *PADDING))

    def character(self, value: str) -> Sql:
        return call("CHAR", ord(value))

    def exactly(self, text: Sql) -> Sql:
        # Unlike a function, a cast keeps the column's collation.
        return binary(exp.Collate, text, exp.var("BINARY")) if isinstance(text, exp.Cast) else text

    def contains(self, text: Sql, regex: str, glob: str) -> Sql:
        return binary(exp.Glob, call("TRIM", text), glob)

    def contains_any(self, text: Sql, patterns: list[str]) -> Sql:
        return any_of(*(binary(exp.Glob, text, f"*{pattern}*") for pattern in patterns))

    def has_digit(self, text: Sql) -> Sql:
        return all_of(binary(exp.Glob, text, "*[0-9]*"), negation(binary(exp.Glob, text, "*0!*")))

    def is_number(self, text: Sql) -> Sql:
        # The comparison converts the text only if all of it is a number.
        return binary(exp.EQ, cast(text, "NUMERIC"), text)

    def is_iso(self, text: Sql) -> Sql:
        return self.contains(text, "", "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*")

    def to_timestamp(self, text: Sql) -> Sql:
        trimmed = text if isinstance(text, exp.Literal) else call("TRIM", text)
        return cast(call("STRFTIME", "%s", trimmed), "INTEGER")

    def has_layout(self, text: Sql, layout: DateLayout, clock: bool) -> Sql:
        glob = "".join(part.glob for part in layout)
        if clock:
            return any_of(
                self.contains(text, "", glob), self.contains(text, "", f"{glob}[^0-9]*:*")
            )
        if not any(part.directive in ("H", "I") for part in layout):
            return all_of(self.contains(text, "", glob), negation(like(text, "%:%")))
        return self.contains(text, "", glob)

    def field(self, text: Sql, layout: DateLayout, position: int) -> Sql:
        rest, wanted = call("LTRIM", text), layout[position]
        for is_number, group in groupby(layout[:position], lambda part: part.characters == DIGITS):
            parts = list(group)
            if is_number and all(part.width for part in parts):
                rest = call("SUBSTR", rest, 1 + sum(part.width or 0 for part in parts))
            elif wanted.directive == "b" or any(part.directive == "z" for part in parts):
                for part in parts:
                    rest = call("LTRIM", rest, part.characters)
            else:
                rest = call("LTRIM", rest, "".join(part.characters for part in parts))
        if wanted.directive == "b":
            return call("SUBSTR", rest, 1, 3)
        return cast(call("SUBSTR", rest, 1, wanted.width) if wanted.width else rest, "INTEGER")

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        return cast(
            call("STRFTIME", "%s", call("PRINTF", "%04d-%02d-%02d", year, month, day)), "INTEGER"
        )

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        return total(moment, exp.Paren(this=seconds))

    def clock_fields(self, text: Sql) -> list[Sql]:
        rest = self._from_colon(text)
        third = case((binary(exp.Glob, rest, ":??:*"), call("SUBSTR", rest, 5)), default=0)
        return [
            self._number_before(text, ":"),
            *map(self.to_double, (call("SUBSTR", rest, 2), third)),
        ]

    def amount(self, text: Sql, unit: str) -> Sql:
        if unit in ("m", "s", "ms"):
            text = self.replace(text, "ms", "z")
        if unit == "s":
            for plural in ("ks", "ys", "rs", "ns", "es"):
                text = self.replace(text, plural, "x")
        return self._number_before(text, "z" if unit == "ms" else unit)

    def zone(self, text: Sql) -> Sql:
        return call("LTRIM", self._from_colon(text), f"{DIGITS}:. apmutcgz")

    def remainder(self, dividend: Sql, divisor: int) -> Sql:
        return binary(exp.Mod, dividend, divisor)

    def _from_colon(self, text: Sql) -> Sql:
        return call("SUBSTR", text, call("INSTR", self.concatenate(text, ":"), ":"))

    def _number_before(self, text: Sql, mark: str) -> Sql:
        head = call("RTRIM", call("SUBSTR", text, 1, binary(exp.Sub, call("INSTR", text, mark), 1)))
        start = total(call("LENGTH", call("RTRIM", head, f"{DIGITS}.")), 1)
        return self.to_double(call("SUBSTR", head, start))
