"""The databases in which tests run exported SQL, and the ways in which each loads a table.

PostgreSQL and MySQL (or MariaDB) take part if ROCFRONT_TEST_POSTGRES and ROCFRONT_TEST_MYSQL hold
their URLs, as they do under .ci/databases. Every table is temporary. Under .ci/warehouses, Spark
and BigQuery take their place.
"""

import csv
import datetime
import os
import sqlite3
from contextlib import closing, contextmanager
from decimal import Decimal
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest

SERVERS = {"postgres": "ROCFRONT_TEST_POSTGRES", "mysql": "ROCFRONT_TEST_MYSQL"}
WAREHOUSES = tuple(os.environ.get("ROCFRONT_TEST_WAREHOUSES", "").split())
DIALECTS = WAREHOUSES or ("sqlite", "duckdb", *SERVERS)
PRESENT = tuple(name for name in DIALECTS if name not in SERVERS or os.environ.get(SERVERS[name]))

_MYSQL_TYPES = {
    "real": "float",
    "timestamp": "datetime(6)",
    "timestamptz": "datetime(6)",
    "time": "time(6)",
    "interval": "time(6)",
}


@contextmanager
def connect(dialect):
    """Open an engine, or skip the test if it has no server."""
    if dialect not in PRESENT:
        pytest.skip(f"{dialect} does not take part")
    if dialect in WAREHOUSES:
        import warehouses

        yield warehouses.ENGINES[dialect]()
        return
    with closing(_connection(dialect)) as connection:
        yield Engine(dialect, connection)


def _connection(dialect):
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    # Sessions are not in UTC, so that SQL that depends on their zone fails.
    if dialect == "duckdb":
        import duckdb

        offline = {"threads": 1, "autoinstall_known_extensions": False}
        return duckdb.connect(config=offline).execute("SET TimeZone = 'Asia/Kolkata'")
    url = os.environ[SERVERS[dialect]]
    if dialect == "postgres":
        import psycopg

        return psycopg.connect(url, autocommit=True, options="-c TimeZone=America/New_York")
    import pymysql

    parts = urlsplit(url)
    return pymysql.connect(
        host=parts.hostname,
        port=parts.port or 3306,
        user=unquote(parts.username),
        password=unquote(parts.password or ""),
        database=parts.path[1:],
        init_command="SET time_zone = '+05:30'",
    )


class Engine:
    """A connection with one table, `t`, whose column `row_id` gives the order of the rows."""

    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection
        self.cursor = connection if dialect == "duckdb" else connection.cursor()

    def run(self, statement):
        self.cursor.execute(statement)
        return self.cursor.fetchall() if self.cursor.description else None

    def decide(self, *expressions):
        """Return each expression's decisions, none of which may be NULL."""
        rows = self.run(f"SELECT {', '.join(expressions)} FROM t ORDER BY row_id")
        assert {value for row in rows for value in row} <= {0, 1}
        return [list(map(bool, column)) for column in zip(*rows, strict=True)]

    def load(self, types, rows):
        """Fill the table with Python's values, in columns of these types of PostgreSQL."""
        quote = "`" if self.dialect == "mysql" else '"'
        columns = [
            f"{quote}{self._name(name).replace(quote, 2 * quote)}{quote} {self._type(kind)}"
            for name, kind in types.items()
        ]
        self.run("DROP TABLE IF EXISTS t")
        self.run(f"CREATE TEMPORARY TABLE t (row_id integer, {', '.join(columns)})")
        values = [[i, *map(self._value, row)] for i, row in enumerate(rows)]
        if self.dialect == "postgres":
            with self.cursor.copy("COPY t FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
        elif self.dialect == "duckdb":
            texts = [[None if value is None else str(value) for value in row] for row in values]
            self.connection.from_df(pd.DataFrame(texts, dtype=object)).insert_into("t")
        else:
            marks = ", ".join(["%s" if self.dialect == "mysql" else "?"] * (len(types) + 1))
            self.cursor.executemany(f"INSERT INTO t VALUES ({marks})", values)

    def load_as_text(self, path, separator=","):
        """Load a file as SQLite's .import or a staging table does: as text, '' for a blank."""
        with path.open(encoding="utf-8", newline="") as file:
            names, *rows = csv.reader(file, delimiter=separator)
        names = [name.strip() for name in names] if self.dialect == "duckdb" else names
        self.load(dict.fromkeys(names, "text"), rows)

    def load_by_sniffing(self, path, **for_pandas):
        """Load a file with the types that DuckDB, or for SQLite pandas, finds in it."""
        self.run("DROP TABLE IF EXISTS t")
        if self.dialect == "duckdb":
            source = "read_parquet(?)" if path.suffix == ".parquet" else "read_csv(?)"
            query = f"CREATE TABLE t AS SELECT row_number() OVER () AS row_id, * FROM {source}"
            self.cursor.execute(query, [str(path)])
        else:
            frame = pd.read_csv(path, float_precision="round_trip", **for_pandas)
            frame.to_sql("t", self.connection, index_label="row_id")

    def _name(self, name):
        return str(name).rstrip() if self.dialect == "mysql" else str(name)

    def _type(self, kind):
        if self.dialect == "sqlite" and kind in ("date", "timestamp", "timestamptz", "time"):
            return "text"
        return _MYSQL_TYPES.get(kind, kind) if self.dialect == "mysql" else kind

    def _value(self, value):
        if isinstance(value, datetime.timedelta) and self.dialect != "postgres":
            seconds = abs(value) // datetime.timedelta(seconds=1)
            sign = "-" * (value.days < 0)
            clock = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
            return f"{sign}{clock}.{abs(value).microseconds:06}"
        if isinstance(value, datetime.datetime) and value.tzinfo and self.dialect == "mysql":
            return value.astimezone(datetime.UTC).replace(tzinfo=None)
        if self.dialect == "sqlite" and isinstance(value, Decimal):
            return float(value)
        is_temporal = isinstance(value, datetime.date | datetime.time)
        return str(value) if self.dialect == "sqlite" and is_temporal else value
