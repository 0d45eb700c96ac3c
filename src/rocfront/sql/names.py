"""The names of the dialects and of variables, which are needed without importing sqlglot."""

import re
from collections.abc import Iterable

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
# PostgreSQL keeps 63 characters of a name.
_MAX_STEM_LENGTH = 40


def dialect_name(given: object) -> str:
    """Return the one of `DIALECT_NAMES` that `given` means, in any case, or raise."""
    if given is None:
        raise RocfrontError(
            "SQL needs a dialect, since databases read names, text and dates differently. Give one "
            f"of {', '.join(DIALECT_NAMES)}."
        )
    key = "".join(filter(str.isalnum, given.lower())) if isinstance(given, str) else ""
    name = _ALIASES.get(key, key)
    if name not in DIALECT_NAMES:
        raise RocfrontError(f"There is no SQL dialect {given!r}. {suggest(given, DIALECT_NAMES)}")
    return name


class VariableNames:
    """Makes names such as ``rate_value``, which need no quotes in any dialect or in Python.

    No two are the same in any case, and none is one of the `reserved` names.
    """

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = {name.strip().casefold() for name in reserved}

    def new(self, column: str, role: str) -> str:
        """Return an unused name for a value that has this `role` in reading a column."""
        stem = "_".join(re.findall("[a-z0-9]+", column.lower()))[:_MAX_STEM_LENGTH]
        if not stem[:1].isalpha():
            stem = f"column{stem}"
        name = f"{stem}_{role}"
        count = 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{role}_{count}"
        self._taken.add(name)
        return name
