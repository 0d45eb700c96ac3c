"""One condition as a predicate that is never NULL."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from sqlglot import exp

from rocfront.rules.conditions import Condition
from rocfront.rules.sql.categories import membership
from rocfront.rules.sql.datetimes import datetime_threshold, datetime_value
from rocfront.rules.sql.dialect import Dialect
from rocfront.rules.sql.expressions import Sql, binary, negation
from rocfront.rules.sql.numbers import number, written_threshold
from rocfront.schema.column import Column
from rocfront.schema.number_format import NumberFormat
from rocfront.schema.schema import Schema

FLAG_THRESHOLDS = (-math.inf, 0, 0.5, 1)
"""A column of 0 and 1, which a database may hold as Booleans, has no other thresholds."""


def as_loaded(source: Any, dialect: Dialect, columns: Schema | None) -> Column:
    """Return the column under the name that the database's own reader gives it."""
    if dialect.trims_headers and columns and columns.layout and columns.layout.separator:
        return replace(source, header=source.header.strip())
    return source


def predicate(condition: Condition, source: Any, dialect: Dialect, columns: Schema | None) -> Sql:
    """Return `condition` on its source column, which is one of `columns` if those are known."""
    source = as_loaded(source, dialect, columns)
    threshold, negated, missing = condition.threshold, condition.negated, condition.missing
    if threshold is None:
        listed = set(condition.categories)
        codes = {code for code, category in enumerate(source.categories) if category in listed}
        # An unseen category is in no set, so the test is for the cells that are decided otherwise.
        differs = membership(source, codes, missing != negated, dialect)
        return negation(differs) if negated else differs
    if source.storage == "boolean" and dialect.has_booleans and 0 < threshold <= 1:
        truth = binary(
            exp.EQ, dialect.to_boolean(dialect.column(source)), dialect.boolean(not negated)
        )
        return dialect.otherwise(truth, missing)
    if source.kind == "number":
        booleans = threshold in FLAG_THRESHOLDS
        read = partial(number, booleans=booleans, infinities=columns is None or columns.scores)
        value = read(source, dialect)
    else:
        value = datetime_value(source, dialect)
    if threshold == -math.inf:
        is_missing = binary(exp.Is, value, exp.Null())
        if missing != negated:
            return binary(exp.EQ, 1, int(missing))
        return is_missing if missing else negation(is_missing)
    if source.kind == "number":
        test = dialect.at_least(value, written_threshold(threshold, source.number), negated)
        if source.number.exponent:
            # A native number has no percent sign, so it is a fraction, as it is for the model.
            fraction = read(replace(source, number=NumberFormat()), dialect)
            native = dialect.at_least(fraction, threshold, negated)
            test = dialect.choose(dialect.is_text(dialect.column(source)), test, native)
    else:
        limit = datetime_threshold(threshold, source, dialect)
        test = binary(exp.LT if negated else exp.GTE, value, limit)
    return dialect.otherwise(test, missing)
