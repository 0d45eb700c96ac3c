"""The number in a cell, in the source's units, and a model's threshold in those units."""

import math
from decimal import Decimal
from typing import Any

from sqlglot import exp

from rocfront.rules.sql.dialect import Dialect
from rocfront.rules.sql.expressions import (
    Sql,
    all_of,
    binary,
    call,
    case,
    like,
    negation,
    node,
    one_of,
    times,
    total,
)
from rocfront.schema.number_format import OTHER_MARK, SPACES, NumberFormat


def number(
    source: Any, dialect: Dialect, *, booleans: bool = False, infinities: bool = False
) -> Sql:
    """Return the written number as a double, such as 13.99 for 13.99%, or NULL if it is missing.

    With `booleans`, true and false are 1 and 0. With `infinities`, inf is a number.
    """
    cell, form = dialect.column(source), source.number
    printed = dialect.number_text(cell)
    text = dialect.with_plain_spaces(printed, source)
    bare = signed = _without_marks(text, form, dialect)
    if "5-" in form.negatives:
        bare = exp.Trim(this=call("TRIM", signed), expression=node("-"), position="TRAILING")
    branches = []
    if form.decimal == "," or (
        bare is not printed and not (dialect.prints_all_digits or form.exponent)
    ):
        # As text, a native number would have a point, and in SQLite fewer digits.
        native = case((dialect.has_digit(printed), dialect.to_double(printed)))
        branches.append((negation(dialect.is_text(cell)), native))
    if markers := [m for m in source.missing if _needs_own_test(m, source)]:
        branches.append((dialect.is_marker(text, markers), exp.Null()))
    if form.is_currency:
        has_symbol = binary(exp.NEQ, call("TRIM", text), "-")
        branches.append((all_of(one_of(call("TRIM", signed), ["-"]), has_symbol), 0))
    for is_invalid in _hidden_faults(cell, text, form, dialect):
        branches.append((is_invalid, dialect.fail(text, dialect.double_type)))
    # Through text, a 32-bit column gives back the digits that were loaded into it.
    value = dialect.to_double(cell if source.storage == "float32" and bare is printed else bare)
    if "5-" in form.negatives:
        value = times(value, case((like(call("TRIM", signed), "%-"), -1), default=1))
    if form.censored:
        value = _beyond_limits(value, text)
    if dialect.strict_casts:
        branches.append((dialect.has_digit(text), value))
    else:
        branches.append((dialect.is_number(bare), value))
        branches.append((dialect.has_digit(text), dialect.fail(text, dialect.double_type)))
    word = call("LOWER", call("TRIM", text))
    if source.storage == "boolean" or (booleans and dialect.has_booleans):
        branches += [(one_of(word, ["true"]), 1), (one_of(word, ["false"]), 0)]
    if infinities:
        branches.append((like(word, "-inf%"), dialect.infinity(-1)))
        branches.append((like(word, "%inf%"), dialect.infinity(1)))
    value = case(*branches)
    for sentinel in source.sentinels:
        value = call("NULLIF", value, dialect.double(float(form.to_source(sentinel))))
    return value


def written_threshold(threshold: float, form: NumberFormat) -> float:
    """Return the least written number whose value reaches `threshold`."""
    if not form.exponent or math.isinf(threshold) or not threshold:
        return threshold

    def passes(written: float) -> bool:
        return float(Decimal(repr(written)).scaleb(form.exponent)) >= threshold

    least = float(form.to_source(threshold))
    while not passes(least):
        least = math.nextafter(least, math.inf)
    while passes(below := math.nextafter(least, -math.inf)):
        least = below
    return least


def _hidden_faults(cell: Sql, text: Sql, form: NumberFormat, dialect: Dialect) -> list[Sql]:
    """Return tests for cells that the model refuses, but that cast once their marks are gone."""
    faults = []
    if _drops_other_mark(form):
        mark, digit, digits = OTHER_MARK[form.decimal], "[0-9]", text
        for symbol in form.symbols:
            if any(character in ".," for character in symbol):
                digits = dialect.replace(digits, symbol, "")
        misplaced = [
            f"[{mark}][^0-9]",
            f"[{mark}]{digit}[^0-9]",
            # Indian numbers have groups of two, but never as the last.
            f"[{mark}]{digit * 2}[^0-9{mark}]",
            f"[{mark}]{digit * 4}",
            f"{digit * 4}[{mark}]",
            f"[^0-9][{mark}]",
            f"[^0-9]0[{mark}]",
            f"[{form.decimal}]*[{mark}]",
        ]
        padded = dialect.concatenate(dialect.concatenate(" ", digits), " ")
        has_mark = all_of(like(text, f"%{mark}%"), dialect.has_digit(text))
        faults.append(all_of(has_mark, dialect.contains_any(padded, misplaced)))
    if form.exponent:
        lacks_sign = negation(dialect.contains_any(text, ["[%]"]))
        is_nonzero = dialect.contains_any(text, ["[1-9]"])
        faults.append(all_of(dialect.is_text(cell), lacks_sign, is_nonzero))
    return faults


def _drops_other_mark(form: NumberFormat) -> bool:
    """Return whether the SQL removes the point or the comma that is not the decimal mark."""
    is_likely = (form.symbols or form.decimal == ",") and not (form.strict or form.exponent)
    return bool(is_likely) or OTHER_MARK[form.decimal] in form.grouping


def _without_marks(text: Sql, form: NumberFormat, dialect: Dialect) -> Sql:
    """Return text that a cast reads, given the marks that the training cells had."""
    removed = [*form.symbols, *form.grouping]
    if _drops_other_mark(form):
        removed.append(OTHER_MARK[form.decimal])
    if form.symbols or form.censored:
        removed += " " if form.symbol == form.prefix + form.suffix else SPACES
    if set(removed) & set(SPACES[1:]) or " " in form.grouping:
        removed += SPACES
    removed += "<>=≤≥" * form.censored + ")" * ("(5)" in form.negatives)
    for mark in dict.fromkeys(removed):
        text = dialect.replace(text, mark, "")
    for notation in form.negatives:
        if notation != "5-":
            text = dialect.replace(text, notation[0], "-")
    return dialect.replace(text, ",", ".") if form.decimal == "," else text


def _beyond_limits(value: Sql, text: Sql) -> Sql:
    """Move <x and >x past x, as `NumberFormat.censored` says."""
    side = case((like(text, "%=%"), 0), (like(text, "%<%"), -1), (like(text, "%>%"), 1), default=0)
    half = call("COALESCE", call("NULLIF", times(call("ABS", value), 0.5), 0), 1)
    return total(value, times(side, half))


def _needs_own_test(marker: str, source: Any) -> bool:
    """Return whether a marker would pass for a number, and is none of the column's sentinels."""
    value = source.number.parse_text(marker)
    return (any(map(str.isdigit, marker)) or value == 0) and value not in source.sentinels
