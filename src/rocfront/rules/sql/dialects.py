"""All the dialects by name, and where PostgreSQL, DuckDB and MySQL differ from `Dialect`."""

from sqlglot import exp

from rocfront.rules.sql.dialect import PADDING, UNREADABLE, Dialect
from rocfront.rules.sql.expressions import (
    Sql,
    binary,
    call,
    cast,
    node,
    times,
    total,
)
from rocfront.rules.sql.parsed_only import TSQL, BigQuery, Snowflake, Spark
from rocfront.rules.sql.sqlite import SQLite
from rocfront.schema.column import Column


class Postgres(Dialect):
    name = "postgres"
    text_type, double_type, zoned_type = "TEXT", "DOUBLE PRECISION", "TIMESTAMPTZ"
    # Not in a database with the locale C.
    folds_unicode = False

    def is_text(self, cell: Sql) -> Sql:
        # Unlike the type's name, this also knows enumerations and domains.
        return binary(exp.EQ, call("JSONB_TYPEOF", call("TO_JSONB", cell)), "string")

    def trim(self, text: Sql) -> Sql:
        escaped = "".join(chr(code) if code == 32 else f"\\{code:04X}" for code in PADDING)
        return call("BTRIM", text, exp.UnicodeString(this=escaped))

    def fail(self, text: Sql, type_name: str) -> Sql:
        return cast(call("CONCAT", UNREADABLE, text), type_name)

    def extract(self, text: Sql, before: str, wanted: str, after: str = "") -> Sql:
        return call("SUBSTRING", text, f"{before}({wanted}){after}")


class DuckDB(Dialect):
    name = "duckdb"
    text_type, zoned_type = "VARCHAR", "TIMESTAMPTZ"
    trims_headers = sniffs_booleans = True

    def is_text(self, cell: Sql) -> Sql:
        return self.contains(call("TYPEOF", cell), "^(VARCHAR|ENUM)", "")

    def trim(self, text: Sql) -> Sql:
        return call("REGEXP_REPLACE", *super().trim(text).expressions, "g")

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        return total(moment, call("TO_MICROSECONDS", cast(times(seconds, 10**6), "BIGINT")))


class MySQL(Dialect):
    """What MySQL 8 and MariaDB 10.4 share, whatever the ``sql_mode`` and the collation."""

    name = "mysql"
    text_type, integer_type, timestamp_type = "CHAR", "SIGNED", "DATETIME(6)"
    has_booleans = has_infinity = strict_casts = False

    def column_name(self, source: Column) -> str:
        # No name can end in a space.
        return super().column_name(source).rstrip()

    def string(self, value: str) -> Sql:
        # Whether a backslash is an escape depends on sql_mode.
        if "\\" in value or not value.isprintable():
            return exp.Introducer(
                this="_utf8mb4", expression=exp.HexString(this=value.encode().hex())
            )
        return (
            node(value)
            if value.isascii()
            else exp.Introducer(this="_utf8mb4", expression=node(value))
        )

    def character(self, value: str) -> Sql:
        return self.string(value)

    def fail(self, text: Sql, type_name: str) -> Sql:
        # An expression cannot raise an error of its own. That of an overflow quotes the expression.
        overflow = call("EXP", total(1000, call("LENGTH", call("CONCAT", UNREADABLE, text))))
        return overflow if type_name == self.double_type else cast(overflow, type_name)

    def category_text(self, cell: Sql) -> Sql:
        return cast(cell, "CHAR CHARACTER SET utf8mb4")

    def is_text(self, cell: Sql) -> Sql:
        return binary(exp.NEQ, call("CHARSET", cell), "binary")

    def trim(self, text: Sql) -> Sql:
        regex = call("REPLACE", "^[[:space:]~]+|[[:space:]~]+$", "~", self.string("\u200b\ufeff"))
        return call("REGEXP_REPLACE", text, regex, "")

    def exactly(self, text: Sql) -> Sql:
        return cast(text, "BINARY")

    def contains(self, text: Sql, regex: str, glob: str) -> Sql:
        return binary(exp.GT, call("REGEXP_INSTR", text, regex), 0)

    def extract(self, text: Sql, before: str, wanted: str, after: str = "") -> Sql:
        # The two write a reference to a group differently, so none is used.
        found = call("REGEXP_SUBSTR", text, before + wanted + (after and f"(?={after})"))
        return call("NULLIF", call("REGEXP_SUBSTR", found, f"{wanted}$") if before else found, "")

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        return self.to_timestamp(call("CONCAT", year, "-", month, "-", day))

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        microseconds = call("ROUND", times(seconds, 10**6))
        return call("TIMESTAMPADD", exp.var("MICROSECOND"), microseconds, moment)

    def concatenate(self, left: Sql, right: Sql) -> Sql:
        return call("CONCAT", left, right)


DIALECTS = {
    dialect.name: dialect()
    for dialect in (SQLite, DuckDB, Postgres, MySQL, BigQuery, Snowflake, Spark, TSQL)
}
