"""The dialects that no test runs in a real engine. sqlglot only parses what they write."""

from datetime import datetime

from sqlglot import exp

from rocfront.rules.literals import without_nul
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
    times,
)


class BigQuery(Dialect):
    name = "bigquery"
    double_type, integer_type, long_integer_type = "FLOAT64", "INT64", "BIGNUMERIC"
    zoned_type = "TIMESTAMP"

    def moment(self, value: datetime) -> Sql:
        return self.to_timestamp(node(str(value).removesuffix(" 00:00:00")))

    def extract(self, text: Sql, before: str, wanted: str, after: str = "") -> Sql:
        return call("REGEXP_EXTRACT", text, f"{before}({wanted}){after}")

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        return call("TIMESTAMP", call("DATE", year, month, day))

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        microseconds = cast(times(seconds, 10**6), "INT64")
        interval = exp.Interval(this=microseconds, unit=exp.var("MICROSECOND"))
        return call("TIMESTAMP_ADD", moment, interval)


class Snowflake(Dialect):
    """Its regular expressions are POSIX's, in which every group captures."""

    name = "snowflake"
    text_type, timestamp_type = "VARCHAR", "TIMESTAMP_NTZ"

    def fail(self, text: Sql, type_name: str) -> Sql:
        return cast(call("CONCAT", UNREADABLE, text), type_name)

    def is_text(self, cell: Sql) -> Sql:
        return super().is_text(call("TO_VARIANT", cell))

    def to_double(self, value: Sql) -> Sql:
        # As text, a double has fewer digits.
        is_cell = isinstance(value, exp.Cast) and isinstance(value.this, exp.Column)
        return super().to_double(value.this if is_cell else value)

    def trim(self, text: Sql) -> Sql:
        characters = call("CONCAT", *(call("CHR", code) for code in PADDING))
        return call("TRIM", text, characters)

    def contains(self, text: Sql, regex: str, glob: str) -> Sql:
        return binary(exp.GT, call("REGEXP_INSTR", text, regex.replace("(?:", "(")), 0)

    def extract(self, text: Sql, before: str, wanted: str, after: str = "") -> Sql:
        regex = f"{before}({wanted}){after}".replace("(?:", "(")
        return call("REGEXP_SUBSTR", text, regex, 1, 1, "e")

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        return call("TIMESTAMP_NTZ_FROM_PARTS", year, month, day, 0, 0, 0)

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        return call("DATEADD", exp.var("MICROSECOND"), times(seconds, 10**6), moment)


class Spark(Dialect):
    """Whether a bad cast is an error depends on ``spark.sql.ansi.enabled``."""

    name = "spark"
    strict_casts = False

    def fail(self, text: Sql, type_name: str) -> Sql:
        return call("RAISE_ERROR", call("CONCAT", UNREADABLE, text))

    def is_text(self, cell: Sql) -> Sql:
        return binary(exp.EQ, call("TYPEOF", cell), "string")

    def character(self, value: str) -> Sql:
        # Its CHR knows only Latin-1.
        return cast(exp.HexString(this=value.encode().hex()), "STRING")

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        return call("MAKE_TIMESTAMP", year, month, day, 0, 0, 0)


class TSQL(Dialect):
    """SQL Server 2017. A test is no value in it, and it has no regular expressions."""

    name = "tsql"
    text_type, double_type, timestamp_type = "NVARCHAR(4000)", "FLOAT", "DATETIMEOFFSET"
    xor_operand = "CASE WHEN {} THEN 1 ELSE 0 END"
    has_booleans = has_infinity = False

    def string(self, value: str) -> Sql:
        # A backslash before a line break would continue the line.
        first, *rest = without_nul(value).replace("\\\n", "\\\0\n").split("\0")
        parts = [exp.National(this=part) for part in (first, *rest)]
        return call("CONCAT", *parts) if rest else parts[0]

    def character(self, value: str) -> Sql:
        return call("NCHAR", ord(value))

    def otherwise(self, test: Sql, default: bool) -> Sql:
        return binary(
            exp.EQ, case((negation(test) if default else test, 1), default=0), int(not default)
        )

    def choose(self, test: Sql, then: Sql, otherwise: Sql) -> Sql:
        return any_of(all_of(test, then), all_of(negation(test), otherwise))

    def fail(self, text: Sql, type_name: str) -> Sql:
        return cast(call("CONCAT", UNREADABLE, text), type_name)

    def number_text(self, cell: Sql) -> Sql:
        return call("CONVERT", exp.var(self.text_type), cell, 3)

    def is_text(self, cell: Sql) -> Sql:
        return like(self.text(call("SQL_VARIANT_PROPERTY", cell, "BaseType")), "%char")

    def trim(self, text: Sql) -> Sql:
        characters = call("CONCAT", *(call("NCHAR", code) for code in PADDING))
        return exp.Trim(this=text, expression=characters)

    def exactly(self, text: Sql) -> Sql:
        return binary(exp.Collate, text, exp.var("Latin1_General_100_BIN2"))

    def contains_any(self, text: Sql, patterns: list[str]) -> Sql:
        return any_of(*(like(text, f"*{pattern}*".replace("*", "%")) for pattern in patterns))

    def has_digit(self, text: Sql) -> Sql:
        return all_of(like(text, "%[0-9]%"), negation(like(text, "%0!%")))
