"""Single conditions in each database, against the true values behind the cells."""

import itertools
import math
import re
import sqlite3
import warnings
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import sqlglot
from deployed import in_python
from engines import DIALECTS, connect
from saved_columns import CATEGORIES, KINDS, LEVELS, write_table

import rocfront
from rocfront.rules.expressions import OPERATORS, Condition, Step
from rocfront.rules.rule import Rule
from rocfront.schema.datetimes import DateColumn
from rocfront.schema.schema import Schema

FLAGS = list(itertools.product([False, True], repeat=2))


@pytest.fixture(scope="module", params=DIALECTS)
def engine(request):
    with connect(request.param) as opened:
        yield opened


def single(*args, **kwargs):
    return Rule(False, (Step("or", (Condition(*args, **kwargs),)),))


def read_columns(path, **options):
    with warnings.catch_warnings(action="ignore"):
        X, _ = rocfront.read_table(path, target="label", **options)
    return X, Schema.fit(X)


def described(tmp_path, cells, **options):
    """Return the schema of a file with these cells in its column x."""
    rows = [[cell, i % 2] for i, cell in enumerate(cells * 4)]
    return read_columns(write_table(tmp_path / "x.csv", ["x", "label"], rows), **options)[1]


def assert_decides(engine, rule, columns, declared, cells, expected):
    engine.load({"x": declared}, [[cell] for cell in cells])
    assert engine.decide(rule.to_sql(columns, engine.dialect)) == [list(map(bool, expected))]
    assert in_python(rule.to_python(columns), [{"x": cell} for cell in cells]) == expected


@pytest.fixture(scope="module", params=[",", ";"])
def every_kind(request, tmp_path_factory):
    """Return a file, its true values, and rules that cut each column at one of its cells."""
    kinds = [kind for kind in KINDS if kind.separator == request.param]
    values = [[kind.value(level) for kind in kinds] for level in range(LEVELS)] * 2
    cells = [[kind.write(v) for kind, v in zip(kinds, row, strict=True)] for row in values]
    for i in range(4):
        values.append([None] * len(kinds))
        cells.append([kind.blanks[i % len(kind.blanks)] for kind in kinds])
    path = tmp_path_factory.mktemp("kinds") / "table.csv"
    labelled = [[*row, i % 2] for i, row in enumerate(cells)]
    write_table(path, [*(kind.name for kind in kinds), "label"], labelled, request.param)
    X, columns = read_columns(path, categorical=[k.name for k in kinds if k in CATEGORIES])

    rng, checks = np.random.default_rng(0), []
    for j, kind in enumerate(kinds):
        name, truth = kind.name.strip(), [row[j] for row in values]
        for negated, missing in rng.permutation(FLAGS).tolist()[: 4 if kind in CATEGORIES else 1]:
            row = rng.integers(3, LEVELS - 3)
            if kind in CATEGORIES:
                rule = single(name, None, (X[name].iloc[row],), negated, missing)
                passes = [value == truth[row] for value in truth]
            else:
                rule = single(name, float(X[name].iloc[row]), (), negated, missing)
                passes = [value is not None and value >= truth[row] for value in truth]
            pairs = zip(truth, passes, strict=True)
            checks.append((rule, [missing if v is None else p != negated for v, p in pairs]))
    return kinds, path, values, columns, checks


def test_conditions_on_every_kind_of_column(engine, every_kind):
    kinds, path, values, columns, checks = every_kind
    queries = [rule.to_sql(columns, engine.dialect) for rule, _ in checks]
    types = {k.name.strip() if engine.dialect == "duckdb" else k.name: k.declared for k in kinds}
    for load in (
        lambda: engine.load_as_text(path, kinds[0].separator),
        lambda: engine.load(types, values),
    ):
        load()
        for (rule, expected), found in zip(checks, engine.decide(*queries), strict=True):
            assert found == expected, rule


def test_python_takes_native_values(every_kind):
    kinds, _, values, columns, checks = every_kind
    rows = [{kind.name: value for kind, value in zip(kinds, row, strict=True)} for row in values]
    for rule, expected in checks:
        assert in_python(rule.to_python(columns), rows) == expected, rule


def test_python_still_takes_converted_values(every_kind):
    kinds, path, _, columns, checks = every_kind
    X, _ = read_columns(path, categorical=[k.name for k in kinds if k in CATEGORIES])
    for rule, expected in checks[::3]:
        assert in_python(rule.to_python(columns), X.to_dict("records")) == expected, rule


@pytest.mark.parametrize(
    ("cells", "refused"),
    [
        (["17/05/2024", "18/05/2024", "19/05/2024"], "45430"),
        (["06:30", "07:45", "09:00"], "730"),
        (["1h 30m", "2h", "26h 5m"], "soon"),
        (["5%", "13.99%", "20%"], "13.99"),
        (["80,25", "310", "1.200,50"], "1.2.3"),
    ],
)
def test_converted_values_may_be_written_out_as_text(cells, refused, tmp_path):
    rows = [[cell, int(cell != cells[0])] for cell in cells * 8]
    path = write_table(tmp_path / "x.csv", ["x", "label"], rows, ";")
    X, columns = read_columns(path)
    text = X.astype(str)
    np.testing.assert_array_equal(columns.transform(text), X)
    source = single("x", X["x"][1]).to_python(columns)
    assert in_python(source, text.to_dict("records")) == [bool(label) for _, label in rows]
    with pytest.raises(ValueError, match=refused):
        in_python(source, [{"x": refused}])
    # Among raw cells, a bare number is a stray one.
    for mixed in ([refused], [cells[0], text["x"][0]]):
        with pytest.raises(rocfront.RocfrontError, match="Column 'x'"):
            columns.transform(pd.DataFrame({"x": mixed}))


def test_converted_text_is_refused_where_it_could_be_raw(tmp_path):
    rows = [[cell, i % 2] for i, cell in enumerate(["1,234", "0,5", "12,25"] * 4)]
    _, columns = read_columns(write_table(tmp_path / "x.csv", ["x", "label"], rows, ";"))
    with pytest.raises(ValueError, match=r"0\.5"):
        in_python(single("x", 1.0).to_python(columns), [{"x": "0.5"}])


def test_chains_with_xor_and_tests_for_missing_values(engine):
    rng = np.random.default_rng(1)
    cells = [None, *range(8)]
    thresholds = [-math.inf, math.inf, *map(float, range(8))]
    for length in (0, 1, 2, 3, 5, 30):
        steps, expected = [], [False] * len(cells)
        for _ in range(length):
            limit, (negated, missing) = thresholds[rng.integers(10)], FLAGS[rng.integers(4)]
            operator = OPERATORS[rng.integers(3) if steps else 1]
            steps.append(Step(operator, (Condition("x", limit, (), negated, missing),)))
            passes = [missing if x is None else (x >= limit) != negated for x in cells]
            join = getattr(np, f"logical_{operator}")
            expected = join(expected, passes).tolist()
        assert_decides(engine, Rule(False, tuple(steps)), None, "integer", cells, expected)


@pytest.mark.parametrize(
    ("training", "threshold", "cell"),
    [
        (["1.5", "2.25", "7"], 2.0, "12,5"),
        (["1.5", "2.25", "7"], 2.0, "3 kg"),
        (["1.5", "2.25", "7"], 2.0, "abc"),
        (["1.5", "2.25", "7"], 2.0, "inf"),
        (["2024-05-17", "2024-06-01"], 19860.0, "soon"),
        (["2024-05-17 10:30", "2024-06-01 11:00"], 19860.0, "2024-05-17 10:30 EST"),
        (["05/17/2024", "06/01/2024"], 19860.0, "17/05/2024"),
        (["10:30", "17:45"], 12.0, "noon"),
        (["1h 30m", "26h 5m"], 12.0, "long"),
        (["2024-05-17", "2024-06-01"], 19860.0, "01/02/2024"),
        (["2024-05-17", "2024-06-01"], 19860.0, "2024-13-01"),
        (["17.05.2024", "01.06.2024"], 19860.0, "05.17.2024"),
        (["17.05.2024", "01.06.2024"], 19860.0, "17.05.2024 10:30"),
        (["10:30", "17:45"], 12.0, "1030"),
        (["2,500.25", "7"], 2.0, "12,5"),
        (["2,500.25", "7"], 2.0, "0,125"),
        (["2,500.25", "7"], 2.0, "2.500,250"),
        (["1,5", "2,25"], 2.0, "50.25"),
        (["70 kg", "80 kg"], 2.0, "7,2500 kg"),
        (["5%", "13.99%"], 0.1, "0.2"),
    ],
)
def test_a_cell_unlike_those_of_training_stops_the_query(
    engine, tmp_path, training, threshold, cell
):
    sql = single("x", threshold).to_sql(described(tmp_path, training), engine.dialect)
    engine.load({"x": "text"}, [[training[0]]])
    assert len(engine.decide(sql)[0]) == 1
    engine.load({"x": "text"}, [[cell]])
    with pytest.raises(
        Exception, match=r"(?i)cannot read|invalid input|out of range|conver|not valid|invalid"
    ):
        engine.run(f"SELECT {sql} FROM t")


@pytest.mark.parametrize(
    ("cells", "threshold", "expected"),
    [
        (["₹1,00,000.5", "₹12,500", "-₹1,000", "₹1,250,000"], 20_000.0, [1, 0, 0, 1]),
        ([" $-   ", " $ -  ", "$1,200.50", "($3.00)", "-"], 0.0, [1, 1, 1, 0, 0]),
        (["5/17/2024, 1:00\u202fPM", "5/17/2024, 11:00\u202fAM"], 19860.5, [1, 0]),
        (["1:00\u202fPM", "11:00\u202fAM"], 12.0, [1, 0]),
        (["17OCT24:23:30:00", "18OCT24:00:30:00"], 20014.0, [0, 1]),
        (["Fri May 17 11:59:59 2024", "Fri May 17 12:00:00 2024"], 19860.5, [0, 1]),
        (["5%", "0", "13.99%"], 0.1, [0, 0, 1]),
        (["1.5\t", "\u00a02.5", "\t"], 2.0, [0, 1, 0]),
        (["17.05.2024\t", "\u00a016.05.2024"], 19860.0, [1, 0]),
        (
            ["2024-05-16 19:00:00.0000000 -05:00", "2024-05-17 01:00:00.0000000 +02:00"],
            19860.0,
            [1, 0],
        ),
    ],
)
def test_cells_as_banks_and_databases_write_them(engine, tmp_path, cells, threshold, expected):
    columns = described(tmp_path, cells)
    assert_decides(engine, single("x", threshold), columns, "text", cells, expected)


def test_an_accounting_dash_can_be_declared_missing(engine, tmp_path):
    cells = ["$-", "$0.00", "$5.00"]
    columns = described(tmp_path, cells, missing=["$-"])
    assert_decides(engine, single("x", 0.0), columns, "text", cells, [0, 1, 1])


def test_python_names_the_cell_that_it_cannot_read(tmp_path):
    source = single("x", 0.1).to_python(described(tmp_path, ["5%", "13.99%"]))
    with pytest.raises(ValueError, match=r"'x' has '13\.99'"):
        in_python(source, [{"x": "13.99"}])
    with pytest.raises(KeyError):
        in_python(source, [{"y": "5%"}])
    assert in_python(source, [{"\ufeffx": "13.99%"}]) == [True]


def test_markers_with_digits(engine, tmp_path):
    columns = described(tmp_path, ["1.5", "-999", "7", "code 9"], missing=["-999", "code 9"])
    cells = ["1.5", "-999", "-999.0", "code 9", "7"]
    assert_decides(engine, single("x", 2.0, (), True), columns, "text", cells, [1, 0, 0, 0, 0])


def test_categories_of_a_data_frame_that_differ_only_in_spacing(engine):
    cells = ["a b", "a  b", "a b ", "A B", "", "NA", "na", "İz", "ΟΔΟΣ", "straße", "tab\tand\nline"]
    columns = Schema.fit(pd.DataFrame({"x": cells}))
    engine.load({"x": "text"}, [[cell] for cell in [*cells, "other", None]])
    queries = [single("x", None, (cell,)).to_sql(columns, engine.dialect) for cell in cells]
    assert engine.decide(*queries) == np.eye(len(cells), len(cells) + 2, dtype=bool).tolist()
    rows = [{"x": cell} for cell in cells]
    for cell in cells:
        found = in_python(single("x", None, (cell,)).to_python(columns), rows)
        assert found == [other == cell for other in cells]


def test_native_columns_of_a_data_frame(engine):
    def columns(values, **options):
        return Schema.fit(pd.DataFrame({"x": values}), **options)

    # As a 32-bit float, 0.7 is below 0.7.
    narrow = [float(np.float32(0.7)), 0.75]
    assert_decides(engine, single("x", 0.7), columns(np.float32(narrow)), "real", narrow, [0, 1])
    exact = [Decimal("0.202"), Decimal("0.203")]
    assert_decides(engine, single("x", 0.203), columns([0.1]), "numeric(10,3)", exact, [0, 1])

    truths = [True, False, None]
    for rule, scores in ((single("x", None, (True,)), False), (single("x", 1.0), True)):
        for declared, cells in (("boolean", truths), ("text", ["True", "False", ""])):
            assert_decides(
                engine, rule, columns(truths[:2], scores=scores), declared, cells, [1, 0, 0]
            )

    noon = datetime(2024, 5, 17, 12, tzinfo=UTC)
    moments = [noon - timedelta(microseconds=1), noon, None]
    assert_decides(
        engine, single("x", 19860.5), columns(moments), "timestamptz", moments, [0, 1, 0]
    )
    days = [date(2024, 5, 17), date(2024, 5, 18)]
    assert_decides(engine, single("x", 19860.5), columns(days), "date", days, [0, 1])
    clocks = [time(14, 29, 59), time(14, 30)]
    assert_decides(engine, single("x", 14.5), columns(clocks), "time", clocks, [0, 1])
    spans = [timedelta(days=2, microseconds=-1), timedelta(days=2)]
    assert_decides(engine, single("x", 172_800.0), columns(spans), "interval", spans, [0, 1])

    cells = ["inf", "-inf", "nan", "3"]
    assert_decides(
        engine, single("x", 5.0), columns([1.0], scores=True), "text", cells, [1, 0, 0, 0]
    )


def test_mysql_in_other_modes_and_collations():
    cells = ["back\\", "é", "e", "É "]
    columns = Schema.fit(pd.DataFrame({"x": cells[:3]}))
    with connect("mysql") as mysql:
        mysql.load({"x": "varchar(9) CHARACTER SET latin1"}, [[cell] for cell in cells])
        mysql.run("SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE'")
        sql = single("x", None, ("back\\", "é"), True).to_sql(columns, "mariadb")
        assert mysql.decide(sql) == [[False, False, True, False]]


def test_sqlite_reports_an_absent_column():
    with (
        connect("sqlite") as sqlite,
        pytest.raises(sqlite3.OperationalError, match="no such column"),
    ):
        sqlite.load({"y": "text"}, [["1"]])
        sqlite.decide(single("x", 1.0).to_sql(None, "sqlite"))


def test_users_text_stays_text(engine):
    # BigQuery has no name with these characters.
    name = "a b" if engine.dialect == "bigquery" else "a\"b`c]d' --"
    category = "x'); drop table t; --\\"
    steps = Step("or", (Condition(name, None, (category,)),)), Step("xor", (Condition("n", 1.0),))
    engine.load({name: "text", "n": "integer"}, [[category, 0], [category, 1], ["x", 1]])
    assert engine.decide(Rule(False, steps).to_sql(None, engine.dialect)) == [[True, False, True]]


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "spark", "tsql"])
def test_users_text_stays_text_where_no_engine_runs(dialect):
    name, category = "a\"b`c]d' --", "x'); drop table t; --\\"
    sql = f"SELECT 1 FROM t WHERE {single(name, None, (category,)).to_sql(None, dialect)}"
    (parsed,) = sqlglot.parse(sql, dialect=dialect)
    assert name in {column.name for column in parsed.find_all(sqlglot.exp.Column)}
    strings = parsed.find_all(sqlglot.exp.Literal, sqlglot.exp.National)
    assert category in {string.name for string in strings}


def test_variables_shadow_no_column(engine):
    names = ["x", "x_value", "X_text", "stage_1", "x!"][: 4 if engine.dialect == "bigquery" else 5]
    conditions = tuple(Condition(name, float(k)) for k, name in enumerate(names))
    sql = Rule(False, (Step("or", conditions),)).to_sql(None, engine.dialect)
    rows = (np.arange(len(names)) - np.eye(len(names) + 1, len(names), dtype=int)).tolist()
    engine.load(dict.fromkeys(names, "integer"), rows)
    assert engine.decide(sql) == [[False] * len(names) + [True]]
    assert [k for (k,) in engine.run(f"SELECT row_id FROM t WHERE {sql}")] == [len(names)]


@pytest.mark.parametrize("line_end", ["\r\n", "\n", "\r"])
def test_a_category_with_a_line_break(engine, tmp_path, line_end):
    cells = [f"first{line_end}second", "first", "second"]
    columns = described(tmp_path, cells)
    (category,) = (one for one in columns.source("x").categories if one not in cells[1:])
    rule = single("x", None, (category,))
    assert "\r" not in rule.to_sql(columns, engine.dialect)
    assert_decides(engine, rule, columns, "text", [*cells, "first\r\nsecond"], [1, 0, 0, 1])


def test_a_date_column_takes_iso_times_without_seconds(engine, tmp_path):
    cells = ["2024-05-17 11:59", "2024-05-17T12:00", "2024-5-18", "2024-05-17 12:00:00.5"]
    columns = described(tmp_path, ["2024-05-17", "2024-06-01"])
    assert_decides(engine, single("x", 19860.5), columns, "text", cells, [0, 1, 1, 1])


def test_snowflake_by_its_manual(tmp_path):
    sql = single("x", 19860.0).to_sql(described(tmp_path, ["05/17/2024"]), "snowflake")
    # An unquoted name is stored in upper case, and FROM_PARTS takes month 17 for May.
    assert '"X"' in sql and '"x"' not in sql and "FROM_PARTS" not in sql
    assert '"unit price"' in single("unit price", 1.0).to_sql(None, "snowflake")


def test_sql_server_by_its_manual(every_kind):
    _, _, _, columns, checks = every_kind
    steps = tuple(step for rule, _ in checks for step in rule.steps)
    sql = Rule(False, steps).to_sql(columns, "SQL Server")
    # A style is valid from every type to text, but from a native date to a date only 0 and 1.
    assert set(re.findall(r"CONVERT\((\w+)", sql)) == {"NVARCHAR"}
    assert "SQL_VARIANT" not in sql


def test_refusals_give_the_reason():
    columns = Schema(("x",), (DateColumn("x", "text", formats=("%Y-%d-%m",)),))
    with pytest.raises(rocfront.RocfrontError, match=r"'x' holds dates written as %Y-%d.*Python"):
        single("x", 19860.0).to_sql(columns, "postgres")
    with pytest.raises(rocfront.RocfrontError, match="Did you mean 'postgres'"):
        single("x", 1.0).to_sql(None, "postgress")


def test_types_that_duckdb_finds_for_categories(tmp_path):
    columns = described(tmp_path, ["F", "M", "12", "x7"])
    with connect("duckdb") as duckdb:
        # A file in which everybody is F looks Boolean.
        duckdb.load_by_sniffing(write_table(tmp_path / "few.csv", ["x"], [["F"], ["F"]]))
        rules = single("x", None, ("F",)), single("x", None, ("M", "12"))
        queries = [rule.to_sql(columns, "duckdb") for rule in rules]
        assert duckdb.decide(*queries) == [[True, True], [False, False]]
        duckdb.load({"x": "ENUM('F', 'M', '12', 'x7')"}, [["F"], ["M"], ["x7"]])
        assert duckdb.decide(*queries) == [[True, False, False], [False, True, False]]
