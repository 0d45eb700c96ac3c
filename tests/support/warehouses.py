"""Spark, and BigQuery's reference evaluator, as engines for the tests. See .ci/warehouses.

ROCFRONT_TEST_SPARK_ANSI=false turns off Spark's ANSI mode, so that a bad cast is NULL.
"""

import datetime
import os
import tempfile
from functools import cache

from engines import Engine
from sqlglot import exp


class Warehouse(Engine):
    """An engine whose table is a list of literals."""

    def __init__(self):
        self.table = None

    def load(self, types, rows):
        names = ["row_id", *(self.quoted(exp.to_identifier(str(name), True)) for name in types)]
        kinds = ["integer", *types.values()]
        structs = []
        for number, row in enumerate(rows):
            cells = map(self.literal, [number, *row], kinds)
            fields = (f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True))
            structs.append(f"STRUCT({', '.join(fields)})")
        self.table = ", ".join(structs)

    def quoted(self, node):
        return node.sql(dialect=self.dialect)

    def literal(self, value, kind):
        if isinstance(value, datetime.timedelta):
            return self.interval(value // datetime.timedelta(microseconds=1))
        text = "NULL" if value is None else self.quoted(exp.Literal.string(str(value)))
        if kind.startswith("numeric"):
            return f"CAST({text} AS {self.decimal or kind})"
        return f"CAST({text} AS {self.types.get(kind, kind)})"


@cache
def _spark_session():
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": tempfile.gettempdir(),
        "spark.sql.ansi.enabled": os.environ.get("ROCFRONT_TEST_SPARK_ANSI", "true"),
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


class Spark(Warehouse):
    dialect = "spark"
    decimal = None
    types = {  # noqa: RUF012
        "text": "string",
        "double precision": "double",
        "timestamp": "timestamp_ntz",
        "timestamptz": "timestamp",
        "time": "string",
        "interval": "interval day to second",
    }

    def interval(self, microseconds):
        return f"MAKE_DT_INTERVAL(0, 0, 0, {microseconds / 1e6:f})"

    def run(self, statement):
        query = f"WITH t AS (SELECT INLINE(ARRAY({self.table}))) {statement}"
        return [tuple(row) for row in _spark_session().sql(query).collect()]


@cache
def _zetasql_setting():
    from zetasql.api import CatalogBuilder
    from zetasql.types import (
        AnalyzerOptions,
        LanguageOptions,
        ProductMode,
        ZetaSQLBuiltinFunctionOptions,
    )

    language = LanguageOptions.maximum_features()
    language.product_mode = ProductMode.PRODUCT_EXTERNAL
    functions = ZetaSQLBuiltinFunctionOptions(language_options=language)
    catalog = CatalogBuilder("tests").with_builtin_functions(functions).build()
    return AnalyzerOptions(language_options=language), catalog


class BigQuery(Warehouse):
    dialect = "bigquery"
    decimal = "numeric"
    types = {  # noqa: RUF012
        "text": "string",
        "integer": "int64",
        "bigint": "int64",
        "real": "float64",
        "double precision": "float64",
        "boolean": "bool",
        "timestamp": "datetime",
        "timestamptz": "timestamp",
    }

    def interval(self, microseconds):
        return f"INTERVAL '{microseconds / 1e6:f}' SECOND"

    def run(self, statement):
        from zetasql.api import PreparedQuery

        options, catalog = _zetasql_setting()
        query = f"WITH t AS (SELECT * FROM UNNEST([{self.table}])) {statement}"
        builder = PreparedQuery.builder().set_sql(query).set_analyzer_options(options)
        with builder.set_catalog(catalog).prepare() as prepared:
            rows = prepared.execute().content.table_data.row
        return [tuple(_plain(cell.to_proto()) for cell in row.cell) for row in rows]


def _plain(cell):
    kind = cell.WhichOneof("value")
    return None if kind is None else getattr(cell, kind)


ENGINES = {"spark": Spark, "bigquery": BigQuery}
