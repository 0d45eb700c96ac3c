"""One condition as text, SQL or Python. Each function also returns its outermost operator."""

import math
import re
import sys
from fractions import Fraction
from typing import Any

import numpy as np

from rocfront.errors import RocfrontError
from rocfront.rules.conditions import Condition

COMPARISON = "comparison"

_FLOAT64_EXACT_INTEGERS = 2**53
_FLOAT32_EXACT_INTEGERS = 2**24
_TINY, _SCALE = 1e-280, 2.0**-200
_UNQUOTED = re.compile(r"[\w.-]+( [\w.-]+)*")
_KEYWORDS = {"and", "or", "xor", "not", "in", "is", "missing", "always", "never", "True", "False"}


def text(condition: Condition) -> tuple[str, str | None]:
    """Return the condition for a reader. It is false on a missing value unless it says so."""
    name = _quoted_if_ambiguous(str(condition.column))
    if (present := _constant_result(condition)) is not None:
        if present == condition.missing:
            return "always" if present else "never", COMPARISON
        return f"{name} is {'not missing' if present else 'missing'}", COMPARISON
    if condition.threshold is not None:
        test = f"{'<' if condition.negated else '>='} {_shortest_literal(condition.threshold)}"
    elif (tail := _tail(condition)) is not None:
        level, is_upper = tail
        test = f"{'<' if is_upper == condition.negated else '>='} {_category_text(level)}"
    else:
        values = [_category_text(value) for value in condition.categories]
        if len(values) == 1:
            test = f"is {'not ' * condition.negated}{values[0]}"
        else:
            test = f"{'not ' * condition.negated}in {{{', '.join(values)}}}"
    if condition.missing:
        return f"{name} {test} or missing", "or missing"
    return f"{name} {test}", COMPARISON


def sql(condition: Condition) -> tuple[str, str | None]:
    """Return the condition as SQL that is never NULL."""
    name = _sql_quoted(str(condition.column), '"')
    null_check = f"{name} IS NULL" if condition.missing else f"{name} IS NOT NULL"
    if (present := _constant_result(condition)) is not None:
        return f"1 = {int(present)}" if present == condition.missing else null_check, COMPARISON
    if (threshold := condition.threshold) is None:
        values = ", ".join(map(_sql_value, condition.categories))
        test = f"{name} {'NOT ' * condition.negated}IN ({values})"
    else:
        if abs(threshold) >= _FLOAT64_EXACT_INTEGERS:
            # The model compares floats, and SQL would compare a large integer exactly.
            name = f"CAST({name} AS DOUBLE PRECISION)"
        if threshold == math.inf:
            test = f"{name} {'<=' if condition.negated else '>'} {_sql_float(sys.float_info.max)}"
        else:
            test = f"{name} {'<' if condition.negated else '>='} {_sql_float(threshold)}"
    return f"({test} {'OR' if condition.missing else 'AND'} {null_check})", None


def python(condition: Condition) -> tuple[str, str | None]:
    """Return the condition as a Python expression over `row`."""
    cell = f"row[{condition.column!a}]"
    if (threshold := condition.threshold) is not None:
        limit = (
            _shortest_literal(threshold) if math.isfinite(threshold) else f"float('{threshold}')"
        )
        comparison = "<" if condition.negated != condition.missing else ">="
        return f"{'not ' * condition.missing}_number({cell}) {comparison} {limit}", COMPARISON
    values = [*condition.categories, *[None] * (condition.missing != condition.negated)]
    listed = f"{{{', '.join(map(ascii, values))}}}" if values else "()"
    return f"_category({cell}) {'not ' * condition.negated}in {listed}", COMPARISON


def _constant_result(condition: Condition) -> bool | None:
    """Return the condition's result if it is the same on all non-missing values, else None."""
    if condition.threshold == -math.inf:
        return not condition.negated
    if condition.threshold is None and not condition.categories:
        return condition.negated
    return None


def _tail(condition: Condition) -> tuple[Any, bool] | None:
    """If the categories are one end of their levels, return the first level above the cut.

    With it comes whether they are the upper end.
    """
    levels, listed = condition.levels, set(condition.categories)
    if len(listed) < len(levels):
        if listed == set(levels[-len(listed) :]):
            return levels[-len(listed)], True
        if listed == set(levels[: len(listed)]):
            return levels[len(listed)], False
    return None


def _category_text(value: Any) -> str:
    return _quoted_if_ambiguous(value, value=True) if isinstance(value, str) else str(value)


def _quoted_if_ambiguous(word: str, *, value: bool = False) -> str:
    """Quote a name or a category if a reader could take it for part of the rule, or a number."""
    unambiguous = _UNQUOTED.fullmatch(word) and _KEYWORDS.isdisjoint(word.split())
    return word if unambiguous and not (value and re.fullmatch(r"[\d.-]+", word)) else repr(word)


def _shortest_literal(number: float) -> str:
    whole = float(number).is_integer() and abs(number) < _FLOAT64_EXACT_INTEGERS
    return str(int(number)) if whole else repr(float(number))


def _sql_quoted(word: str, quote: str) -> str:
    if "\0" in word:
        raise RocfrontError(f"SQL cannot hold the NUL character in {word!r}. Remove it, and refit.")
    return quote + word.replace(quote, 2 * quote) + quote


def _sql_value(value: Any) -> str:
    if isinstance(value, str):
        return _sql_quoted(value, "'")
    return str(value).upper() if isinstance(value, int) else _sql_float(value)


def _sql_float(number: float) -> str:
    """Return a literal that databases read as exactly this double."""
    if 0 < abs(number) < _TINY:
        # SQLite loses digits on the smallest exponents. Scaling by a power of two is exact.
        return f"({_sql_float(number / _SCALE)} * {_sql_float(_SCALE)})"
    digits = _shortest_literal(number)
    error = abs(Fraction(digits) - Fraction(number))
    if (
        error == 0
        and abs(number) <= _FLOAT32_EXACT_INTEGERS
        and float(np.float32(number)) == number
    ):
        return digits
    # SQLite rounds twice, and so misreads digits that lie almost midway between two doubles.
    if error > Fraction(math.ulp(math.nextafter(number, 0))) * Fraction(49, 100):
        return f"{number:.17e}"
    # Without an exponent, DuckDB rounds the literal to the precision of a 32-bit column.
    return digits if "e" in digits else f"{digits}e0"
