"""Where each database differs from `Query`, and how it defines variables within an expression."""

import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction

from sqlglot import exp

from rocfront.sql.query import (
    DIGITS,
    SPACES,
    Query,
    Sql,
    Variable,
    binary,
    call,
    case,
    cast,
    negation,
    node,
    one_of,
    times,
    total,
)


def _lines(items: Iterable[str]) -> str:
    """Return a list with an indented line for each item."""
    return ",".join(f"\n  {item}" for item in items)


def _aliased(stage: Iterable[Variable]) -> str:
    return _lines(f"{variable.definition} AS {variable.name}" for variable in stage)


class Postgres(Query):
    """A stage is a lateral subquery. Its OFFSET stops the planner from copying its values."""

    dialect = "postgres"
    text_type = "TEXT"
    double_type = "DOUBLE PRECISION"
    spaces_regex = r"[\s\u00a0\u202f\u2009\u200b\u3000\ufeff]+"
    # It does not in a database with the locale C.
    folds_unicode = False

    def within_stages(self, result: str, is_test: bool) -> str:
        tables = [
            f"(SELECT{_aliased(stage)}\nOFFSET 0) AS stage_{k}"
            for k, stage in enumerate(self.stages, 1)
        ]
        return f"(SELECT {result}\nFROM {', LATERAL '.join(tables)})"

    def is_text(self, cell: Sql) -> Sql:
        # Unlike the type's name, this also knows enumerations and domains.
        return binary(exp.EQ, call("JSONB_TYPEOF", call("TO_JSONB", cell)), "string")

    def first_match(self, text: Sql, regex: str) -> Sql:
        return call("SUBSTRING", text, regex)


class DuckDB(Query):
    """A stage is a struct in a list comprehension. A subquery would reorder the rows."""

    dialect = "duckdb"
    text_type = "VARCHAR"
    overflows_to_infinity = True
    trims_headers = True
    sniffs_booleans = True

    def reference(self, variable: Variable, stage: int) -> str:
        return f"_s{stage + 1}.{variable.name}"

    def within_stages(self, result: str, is_test: bool) -> str:
        for k, stage in reversed(list(enumerate(self.stages, 1))):
            fields = _lines(f"'{variable.name}': {variable.definition}" for variable in stage)
            result = f"[{result}\nFOR _s{k} IN [{{{fields}}}]][1]"
        return f"({result})"

    def error(self, message: Sql) -> Sql:
        return call("ERROR", message)

    def is_text(self, cell: Sql) -> Sql:
        return self.has_match(call("TYPEOF", cell), "^(VARCHAR|ENUM)")

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        return total(moment, call("TO_MICROSECONDS", cast(times(seconds, 10**6), "BIGINT")))


class MySQL(Query):
    """What MySQL 8 and MariaDB 10.6 share, whatever the ``sql_mode`` and the collation.

    A stage is a JSON_TABLE, the only table in MariaDB that can read the outer query's columns.
    """

    dialect = "mysql"
    text_type = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
    integer_type = "SIGNED"
    timestamp_type = "DATETIME(6)"
    spaces_regex = "[[:space:]\u200b\ufeff]+"
    has_booleans = False
    has_infinity = False

    def within_stages(self, result: str, is_test: bool) -> str:
        tables = []
        for k, stage in enumerate(self.stages, 1):
            values = _lines(variable.definition for variable in stage)
            columns = _lines(
                f"{variable.name} {variable.type_name} PATH '$[{position}]'"
                for position, variable in enumerate(stage)
            )
            tables.append(
                f"JSON_TABLE(JSON_ARRAY({values}\n), '$' COLUMNS ({columns}\n)) AS stage_{k}"
            )
        # Without RAND, MariaDB reuses a row's result for any row that its collation calls equal.
        return f"(SELECT {result}\nFROM {', '.join(tables)}\nWHERE RAND() >= 0)"

    def error(self, message: Sql) -> Sql:
        # An expression cannot raise an error of its own. That of an overflow quotes the expression.
        return call("EXP", total(1000, call("LENGTH", message)))

    def column(self, name: str) -> Sql:
        # No name can end in a space.
        return super().column(name.rstrip())

    def visible_string(self, value: str) -> Sql:
        # Whether a backslash is an escape depends on sql_mode.
        if "\\" in value:
            return self.character(value)
        if value.isascii():
            return node(value)
        return exp.Introducer(this="_utf8mb4", expression=node(value))

    def character(self, value: str) -> Sql:
        return exp.Introducer(this="_utf8mb4", expression=exp.HexString(this=value.encode().hex()))

    def text(self, cell: Sql) -> Sql:
        return binary(exp.Collate, cast(cell, "CHAR CHARACTER SET utf8mb4"), exp.var("utf8mb4_bin"))

    def is_text(self, cell: Sql) -> Sql:
        return binary(exp.NEQ, call("CHARSET", cell), "binary")

    def skip(self, text: Sql, characters: str) -> Sql:
        return call("REGEXP_REPLACE", text, self.string(f"^[{_for_class(characters)}]+"), "")

    def has_match(self, text: Sql, regex: str) -> Sql:
        return binary(exp.GT, call("REGEXP_INSTR", text, self.string(regex)), 0)

    def first_match(self, text: Sql, regex: str) -> Sql:
        return call("NULLIF", call("REGEXP_SUBSTR", text, regex), "")

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        return self.to_timestamp(call("CONCAT", call("LPAD", year, 4, "0"), "-", month, "-", day))

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        microseconds = call("ROUND", times(seconds, 10**6))
        return call("TIMESTAMPADD", exp.var("MICROSECOND"), microseconds, moment)


def _for_class(characters: str) -> str:
    """Return characters in an order in which no hyphen makes a range."""
    return "".join(sorted(set(characters), key=lambda character: (character != "-", character)))


class BigQuery(Query):
    """A stage is an array of one struct. Tools built on sqlglot cannot parse a WITH expression."""

    dialect = "bigquery"
    double_type = "FLOAT64"
    integer_type = "INT64"
    long_integer_type = "BIGNUMERIC"
    timestamp_type = "DATETIME"

    def within_stages(self, result: str, is_test: bool) -> str:
        tables = [f"UNNEST([STRUCT({_aliased(stage)}\n)])" for stage in self.stages]
        return f"(SELECT {result}\nFROM {', '.join(tables)})"

    def error(self, message: Sql) -> Sql:
        # Without a cast, its type is INT64, which cannot be cast to a date.
        return cast(call("ERROR", message), self.text_type)

    def interval_text(self, cell: Sql) -> Sql:
        return call("REGEXP_REPLACE", self.text(cell), "^0-0 (-?[0-9]+) ", r"\1 days ")

    def to_timestamp(self, text: Sql) -> Sql:
        with_seconds = call("REGEXP_REPLACE", text, " [0-9]+:[0-9]+$", r"\0:00")
        return cast(with_seconds, self.timestamp_type)

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        microseconds = cast(times(seconds, 10**6), self.integer_type)
        interval = exp.Interval(this=microseconds, unit=exp.var("MICROSECOND"))
        return call("DATETIME_ADD", moment, interval)


class Spark(Query):
    """A stage is a struct that is passed to a lambda. It works with and without ANSI mode."""

    dialect = "spark"
    overflows_to_infinity = True

    def reference(self, variable: Variable, stage: int) -> str:
        return f"_s{stage + 1}.{variable.name}"

    def within_stages(self, result: str, is_test: bool) -> str:
        for k, stage in reversed(list(enumerate(self.stages, 1))):
            result = f"TRANSFORM(ARRAY(STRUCT({_aliased(stage)}\n)), _s{k} -> {result})[0]"
        return f"({result})"

    def error(self, message: Sql) -> Sql:
        return call("RAISE_ERROR", message)

    def character(self, value: str) -> Sql:
        # Its CHR knows only Latin-1.
        return cast(exp.HexString(this=value.encode().hex()), self.text_type)

    def interval_text(self, cell: Sql) -> Sql:
        is_interval = call("TYPEOF", cell).like("interval%")
        in_full = self.text(cast(self.text(cell), "INTERVAL DAY TO SECOND"))
        rewritten = call("REGEXP_REPLACE", in_full, ".*'(-?)([0-9]+) (.*)'.*", "$1$2 days $1$3")
        return case((is_interval, rewritten), default=self.text(cell))

    def is_text(self, cell: Sql) -> Sql:
        return self.has_match(call("TYPEOF", cell), "^(string|varchar|char)")


class Snowflake(Query):
    """A stage is an object that is passed to a lambda, since few subqueries may be correlated.

    The lambdas are not nested, so each object repeats the earlier values.
    """

    dialect = "snowflake"
    text_type = "VARCHAR"
    timestamp_type = "TIMESTAMP_NTZ"
    spaces_regex = "[\\s\u00a0\u202f\u2009\u200b\u3000\ufeff]+"
    overflows_to_infinity = True
    prints_all_digits = False

    def reference(self, variable: Variable, stage: int) -> str:
        return f"_s:{variable.name}::{variable.type_name}"

    def within_stages(self, result: str, is_test: bool) -> str:
        objects = []
        earlier: list[str] = []
        for stage in self.stages:
            fields = [*earlier, *(f"'{one.name}', {one.definition}" for one in stage)]
            objects.append(f"OBJECT_CONSTRUCT({_lines(fields)}\n)")
            earlier += [f"'{one.name}', _s:{one.name}" for one in stage]
        array = f"ARRAY_CONSTRUCT({objects[0]})"
        for step in [*objects[1:], result]:
            array = f"TRANSFORM({array}, _s -> {step})"
        return f"({array}[0]::{'BOOLEAN' if is_test else self.double_type})"

    def column(self, name: str) -> Sql:
        # A name that needs no quotes is taken to have had none, which makes it upper case.
        is_plain = re.fullmatch("[A-Za-z_][A-Za-z0-9_$]*", name)
        return super().column(name.upper() if is_plain else name)

    def is_text(self, cell: Sql) -> Sql:
        return super().is_text(call("TO_VARIANT", cell))

    def native_double(self, cell: Sql) -> Sql:
        # A Boolean column has no direct cast.
        return cast(call("TO_VARIANT", cell), self.double_type)

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        # TIMESTAMP_NTZ_FROM_PARTS would take month 17 for May of the next year.
        written = self.concatenate(call("LPAD", year, 4, "0"), "-", month, "-", day)
        return call("TO_TIMESTAMP_NTZ", written, "YYYY-MM-DD")

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        microseconds = call("ROUND", times(seconds, 10**6))
        return call("DATEADD", exp.var("MICROSECOND"), microseconds, moment)


class WithoutRegexes(Query):
    """A database that has only wildcards and string functions."""

    has_regexes = False
    has_booleans = False
    prints_all_digits = False

    def skip_from_end(self, text: Sql, characters: str) -> Sql:
        """Return `text` up to its last character that is none of these."""
        return call("RTRIM", text, characters)

    def clean(self, text: Sql, inner: str) -> Sql:
        text = exp.Trim(this=text, expression=self.string(SPACES))
        for space in inner.replace(" ", ""):
            text = self.replace(text, space, " ")
        if " " in inner:
            # Each space gets a mark, and each mark that a space follows goes with that space.
            for old, new in ((" ", " \x01"), ("\x01 ", ""), ("\x01", "")):
                text = self.replace(text, old, new)
        return text

    def number_before(self, text: Sql, mark: str) -> Sql:
        length = binary(exp.Sub, call("NULLIF", self.position(text, mark), 0), 1)
        head = call("RTRIM", self.substring(text, 1, length))
        start = total(exp.Length(this=self.skip_from_end(head, f"{DIGITS}.")), 1)
        return self.leading_number(call("LTRIM", self.substring(head, start)))


class SQLite(WithoutRegexes):
    """A stage is a common table expression. Its OFFSET stops the planner from copying its values.

    There is no type for dates, so a timestamp is text in ISO 8601.
    """

    dialect = "sqlite"
    text_type = "TEXT"
    double_type = "REAL"
    integer_type = "INTEGER"
    long_integer_type = "INTEGER"
    timestamp_type = "TEXT"
    overflows_to_infinity = True
    folds_unicode = False

    def within_stages(self, result: str, is_test: bool) -> str:
        tables = []
        for k, stage in enumerate(self.stages, 1):
            values = (
                f" *,{_aliased(stage)}\nFROM stage_{k - 1} " if k > 1 else f"{_aliased(stage)}\n"
            )
            tables.append(f"stage_{k} AS (SELECT{values}LIMIT 1 OFFSET 0)")
        return f"(WITH {', '.join(tables)}\nSELECT {result}\nFROM stage_{len(tables)})"

    def truth(self, test: str) -> str:
        # FALSE would be read as a column of that name.
        return f"COALESCE({test}, 0)"

    def error(self, message: Sql) -> Sql:
        # RAISE works only in triggers. The error for a bad JSON path quotes the path.
        return call("JSON_EXTRACT", "{}", message)

    def column(self, name: str) -> Sql:
        # In double quotes, the name of an absent column would silently be read as text.
        return exp.Var(this=super().column(name).sql(dialect="mysql"))

    def string(self, value: str) -> Sql:
        # The shorter form of the text that every column is trimmed by.
        return call("CHAR", *map(ord, value)) if value == SPACES else super().string(value)

    def double(self, value: float) -> Sql:
        if math.isinf(value):
            return exp.Var(this="9e999" if value > 0 else "-9e999")
        if 0 < abs(value) < 1e-280:
            # It loses digits on the smallest exponents. Scaling by a power of two is exact.
            return exp.Paren(this=times(self.double(value * 2.0**200), self.double(2.0**-200)))
        # It rounds twice, and so misreads digits that lie almost midway between two doubles.
        digits = repr(float(value)).removesuffix(".0")
        error = abs(Fraction(digits) - Fraction(value))
        is_short = len(digits) <= 12 and "e" not in digits
        margin = Fraction(4997 if is_short else 4900, 10_000)
        if error > Fraction(math.ulp(math.nextafter(value, 0))) * margin:
            digits = f"{value:.17e}"
        return exp.Var(this=digits)

    def moment(self, iso_text: str) -> Sql:
        return node(iso_text)

    def is_text(self, cell: Sql) -> Sql:
        return binary(exp.EQ, call("TYPEOF", cell), "text")

    def matches(self, text: Sql, globs: Sequence[str], regex: str = "") -> Sql:
        return exp.or_(*(binary(exp.Glob, text, glob) for glob in globs))

    def is_number(self, text: Sql) -> Sql:
        # The comparison converts the text only if all of it is a number.
        return binary(exp.EQ, cast(text, "NUMERIC"), text)

    def leading_integer(self, text: Sql) -> Sql:
        return cast(text, self.integer_type)

    def leading_number(self, text: Sql) -> Sql:
        return cast(text, self.double_type)

    def floor(self, value: Sql) -> Sql:
        # Only some builds have FLOOR.
        return cast(value, self.integer_type)

    def to_timestamp(self, text: Sql) -> Sql:
        return call("DATETIME", text)

    def make_date(self, year: Sql, month: Sql, day: Sql) -> Sql:
        return call("DATETIME", call("PRINTF", "%04d-%02d-%02d", year, month, day))

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        # Its dates keep only milliseconds. Two days are added so that the count is positive.
        count = cast(call("ROUND", times(total(seconds, 172_800), 10**6)), self.integer_type)
        whole = exp.Div(this=count, expression=node(10**6), typed=True)
        shift = self.concatenate(exp.Paren(this=whole), " seconds")
        fraction = call("PRINTF", ".%06d", self.remainder(count, 10**6))
        return self.concatenate(call("DATETIME", moment, "-2 days", shift), fraction)


class TSQL(WithoutRegexes):
    """SQL Server 2017. A stage is a CROSS APPLY, and a test is no value."""

    dialect = "tsql"
    text_type = "NVARCHAR(4000)"
    double_type = "FLOAT"
    timestamp_type = "DATETIMEOFFSET"
    has_infinity = False

    def finish(self, result: str, *, is_test: bool) -> str:
        value = super().finish(result, is_test=is_test)
        return f"({value} = 1)" if is_test else value

    def within_stages(self, result: str, is_test: bool) -> str:
        tables = [
            f"(SELECT{_aliased(stage)}\n) AS stage_{k}" for k, stage in enumerate(self.stages, 1)
        ]
        return f"(SELECT {result}\nFROM {' CROSS APPLY '.join(tables)})"

    def truth(self, test: str) -> str:
        return f"CASE WHEN {test} THEN 1 ELSE 0 END"

    def visible_string(self, value: str) -> Sql:
        return exp.National(this=value)

    def character(self, value: str) -> Sql:
        return call("NCHAR", ord(value))

    def text(self, cell: Sql) -> Sql:
        # Style 121 writes every type of date as 2024-05-17 10:30:00, and other types as usual.
        text = call("CONVERT", exp.Var(this=self.text_type), cell, 121)
        return binary(exp.Collate, text, exp.var("Latin1_General_100_BIN2"))

    def is_text(self, cell: Sql) -> Sql:
        # SQL_VARIANT_PROPERTY refuses varchar(max). Only text has the same bytes as its own text.
        texts = [cast(cell, "VARCHAR(8000)"), cast(cell, self.text_type)]
        stored, *written = (cast(value, "VARBINARY(8000)") for value in (cell, *texts))
        return one_of(stored, written)

    def substring(self, text: Sql, start: Sql, *length: Sql) -> Sql:
        return call("SUBSTRING", text, start, *(length or [4000]))

    def skip(self, text: Sql, characters: str) -> Sql:
        # TRIM takes a set of characters only for both ends, so a mark protects the other end.
        trimmed = exp.Trim(this=self.concatenate(text, "|"), expression=self.string(characters))
        return self.replace(trimmed, "|", "")

    def skip_from_end(self, text: Sql, characters: str) -> Sql:
        return call("REVERSE", self.skip(call("REVERSE", text), characters))

    def matches(self, text: Sql, globs: Sequence[str], regex: str = "") -> Sql:
        return exp.or_(*(text.like(self.string(glob.replace("*", "%"))) for glob in globs))

    def is_number(self, text: Sql) -> Sql:
        # A cast takes blank text for 0.
        casts = negation(cast(text, self.double_type, "TRY_CAST").is_(exp.Null()))
        return exp.and_(text.like("%[0-9]%"), casts)

    def leading_integer(self, text: Sql) -> Sql:
        return cast(self._leading(text, "0-9"), self.integer_type)

    def leading_number(self, text: Sql) -> Sql:
        return cast(self._leading(text, "0-9."), self.double_type)

    def add_seconds(self, moment: Sql, seconds: Sql) -> Sql:
        # The microseconds of a day would overflow DATEADD's integer.
        whole = call("FLOOR", seconds)
        microseconds = call("ROUND", times(binary(exp.Sub, seconds, whole), 10**6), 0)
        moment = call("DATEADD", exp.var("SECOND"), whole, moment)
        return call("DATEADD", exp.var("MICROSECOND"), microseconds, moment)

    def _leading(self, text: Sql, characters: str) -> Sql:
        end = call("PATINDEX", f"%[^{characters}]%", self.concatenate(text, "|"))
        return call("LEFT", text, binary(exp.Sub, end, 1))


QUERIES: dict[str, type[Query]] = {
    query.dialect: query
    for query in (SQLite, DuckDB, Postgres, MySQL, BigQuery, Snowflake, Spark, TSQL)
}
"""The writer of each of `DIALECT_NAMES`."""
