"""The names of the SQL dialects. The command line needs them without importing sqlglot."""

from rocfront.errors import RocfrontError
from rocfront.messages import suggest

DIALECT_NAMES = ("sqlite", "duckdb", "postgres", "mysql", "bigquery", "snowflake", "spark", "tsql")
_ALIASES = {
    "sqlite3": "sqlite",
    **dict.fromkeys(("postgresql", "pg", "psql", "pgsql"), "postgres"),
    "mariadb": "mysql",
    **dict.fromkeys(("sparksql", "databricks"), "spark"),
    **dict.fromkeys(("mssql", "sqlserver"), "tsql"),
}


def dialect_name(given: object) -> str:
    """Return the one of `DIALECT_NAMES` that `given` means, in any case, or raise."""
    if given is None:
        raise RocfrontError(
            "SQL needs a dialect, since databases read names, text and dates differently. Give one "
            f"of {', '.join(DIALECT_NAMES)}."
        )
    key = "".join(filter(str.isalnum, given.lower())) if isinstance(given, str) else ""
    if (name := _ALIASES.get(key, key)) not in DIALECT_NAMES:
        raise RocfrontError(f"There is no SQL dialect {given!r}. {suggest(given, DIALECT_NAMES)}")
    return name
