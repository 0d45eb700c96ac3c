"""The points of a `RuleSum` in a database's dialect, on the source columns."""

from collections import defaultdict

from rocfront.rules.conditions import Condition
from rocfront.rules.dialect_names import dialect_name
from rocfront.rules.rule_sum import Member, RuleSum, columns_of, is_exact_operand
from rocfront.rules.sql.conditions import FLAG_THRESHOLDS, as_loaded, predicate
from rocfront.rules.sql.dialect import Dialect
from rocfront.rules.sql.dialects import DIALECTS
from rocfront.rules.sql.numbers import number
from rocfront.rules.sum_sql import SumWriter
from rocfront.tables.schema.columns import Columns

# Elsewhere an overflow stops the query.
_INFINITE_ON_OVERFLOW = ("sqlite", "duckdb", "snowflake", "spark")


class DialectSumWriter(SumWriter):
    """Writes SQL for one database, on the source columns."""

    def __init__(self, columns: Columns, dialect: Dialect) -> None:
        super().__init__(columns)
        self._dialect = dialect

    def condition(self, condition: Condition, j: int) -> str:
        test = predicate(condition, self.columns.sources[j], self._dialect, self.columns)
        return self._dialect.write(test)

    def column(self, j: int) -> str:
        source = as_loaded(self.columns.sources[j], self._dialect, self.columns)
        value = self._dialect.write(number(source, self._dialect))
        # SQLite types each value by itself, and a branch may give it an integer.
        return self.to_double(value) if self._dialect.name == "sqlite" else value

    def to_double(self, value: str) -> str:
        return f"CAST({value} AS {self._dialect.double_type})"

    def literal(self, value: float) -> str:
        return self._dialect.write(self._dialect.double(value))

    def floor(self, value: str) -> str:
        # SQLite has FLOOR only in some builds.
        is_sqlite = self._dialect.name == "sqlite"
        return f"CAST({value} AS INTEGER)" if is_sqlite else super().floor(value)

    def finite(self, value: str) -> str:
        if self._dialect.name not in _INFINITE_ON_OVERFLOW:
            return super().finite(value)
        above, below = (self._dialect.write(self._dialect.infinity(sign)) for sign in (1, -1))
        return f"NULLIF(NULLIF({value}, {above}), {below})"

    def otherwise(self, test: str, default: bool) -> str:
        if self._dialect.name != "tsql":
            return super().otherwise(test, default)
        return f"CASE WHEN {'NOT ' * default}({test}) THEN 1 ELSE 0 END = {int(not default)}"


class SubquerySumWriter(DialectSumWriter):
    """Computes each number and formula once, in the derived tables of a scalar subquery.

    DuckDB copies the argument of each NULLIF, and would take minutes to plan the plain form.
    """

    def __init__(self, columns: Columns, dialect: Dialect) -> None:
        super().__init__(columns, dialect)
        self._by_size: dict[int, list[str]] = defaultdict(list)

    def points(self, rules: RuleSum) -> str:
        total, table = super().points(rules), ""
        # PostgreSQL does not merge a derived table with an OFFSET into the query.
        fence = " OFFSET 0" * (self._dialect.name == "postgres")
        for size, values in sorted(self._by_size.items()):
            listed = ",\n  ".join(["*"] * bool(table) + values)
            table = f"\nFROM (SELECT {listed}{table}{fence}) AS rocfront_{size}"
        return f"(SELECT {total}{table})" if table else total

    def tests_value(self, condition: Condition) -> bool:
        source = self.columns.sources[condition.column]
        # The column of any other may be Boolean in the database.
        is_number = source.storage != "boolean" and condition.threshold not in FLAG_THRESHOLDS
        return is_number and is_exact_operand(source)

    def bound(self, member: Member, value: str) -> str:
        values = self._by_size[size := len(columns_of(member))]
        name = f"rocfront_{size}_{len(values)}"
        values.append(f"{value} AS {name}")
        return name


def dialect_writer(columns: Columns, name: str) -> SumWriter:
    """Return a writer for one expression in the dialect of this name."""
    dialect = DIALECTS[dialect_name(name)]
    binds = dialect.name in ("duckdb", "postgres")
    return (SubquerySumWriter if binds else DialectSumWriter)(columns, dialect)
