"""A sum of terms has the same score in every export, and its SQL converts each column once."""

import re

import numpy as np
import pandas as pd
import pytest
import sqlglot
from deployed import in_python
from engines import DIALECTS, connect

from rocfront.rules.export import SumExport
from rocfront.rules.expressions import CategoryTerm, Condition, LinearTerm, RuleSum, WeightedRule
from rocfront.schema.schema import Schema
from rocfront.sql.names import DIALECT_NAMES


def loans(rng, rows):
    table = pd.DataFrame({name: rng.normal(size=rows).round(2) for name in "abcde"})
    table["opened"] = pd.to_datetime(rng.integers(19_000, 20_000, rows), unit="D")
    table["shop"] = rng.choice(["north", "south", "east", "west"], rows)
    return table.mask(rng.random(table.shape) < 0.1)


def random_sum(rng, rules):
    """Return a sum on the columns of `loans`, with terms of all kinds."""
    members = [0, 1, 2, 3, 4, ("/", 0, 1), ("-", ("*", 2, 3), ("+", 4, 0))]

    def condition():
        flags = (rng.random(2) < 0.5).tolist()
        kind = rng.integers(9)
        if kind == 8:
            return Condition(6, None, tuple(rng.choice(4, 2, replace=False).tolist()), *flags)
        if kind == 7:
            return Condition(5, float(rng.integers(19_000, 20_000)), (), *flags)
        return Condition(members[kind], round(rng.normal(), 2), (), *flags)

    def points():
        return int(rng.integers(-999, 999))

    terms = [LinearTerm(member, -1.25, 1.5, 0.1, points()) for member in members]
    shops = [WeightedRule((Condition(6, None, (code,)),), points()) for code in range(3)]
    terms.append(CategoryTerm(tuple(shops)))
    terms += [WeightedRule((condition(), condition(), condition()), points()) for _ in range(rules)]
    return RuleSum(points(), tuple(terms))


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(0)
    table = loans(rng, 40)
    return table, Schema.fit(table), random_sum(rng, 200)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_long_sum_has_the_models_score(case, dialect):
    table, columns, rules = case
    matrix = columns.transform(table)

    def values(member):
        if isinstance(member, int):
            return matrix[:, member]
        operator, left, right = member
        function = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}[operator]
        with np.errstate(all="ignore"):
            result = function(values(left), values(right))
        return np.where(np.isfinite(result), result, np.nan)

    scores = rules.points(values, len(table)) / 1000
    decision = SumExport(rules, columns, float(np.sort(scores)[20]))
    expected = (scores >= decision.threshold).tolist()
    assert in_python(decision.to_python(), table.to_dict("records")) == expected
    types = dict.fromkeys("abcde", "double precision") | {"opened": "timestamp", "shop": "text"}
    with connect(dialect) as engine:
        engine.load(types, table.astype(object).where(table.notna(), None).to_numpy().tolist())
        score = SumExport(rules, columns, None).to_sql(dialect=dialect)
        found = engine.run(f"SELECT {score} FROM t ORDER BY row_id")
        assert [value for (value,) in found] == scores.tolist()
        assert engine.decide(decision.to_sql(dialect=dialect)) == [expected]


@pytest.mark.parametrize("dialect", DIALECT_NAMES)
def test_sql_reads_a_column_as_often_in_a_long_sum_as_in_a_short_one(case, dialect):
    _, columns, rules = case
    short, long = (
        SumExport(rules._replace(terms=terms), columns, 0.0).to_sql(dialect=dialect)
        for terms in (rules.terms[:40], rules.terms)
    )
    source_column = re.compile(r'(?i)["`\[](?:[a-e]|opened|shop)["`\]]')
    assert 7 <= len(source_column.findall(long)) == len(source_column.findall(short))
    # A view of BigQuery holds 256,000 characters.
    assert len(long) < 64_000
    if dialect in ("snowflake", "tsql"):
        sqlglot.parse_one(f"SELECT 1 FROM t WHERE {long}", dialect)
