"""One condition as text, with its outer operator, and one cell as text."""

import math
import re
from typing import Any

from rocfront.rules.conditions import Condition
from rocfront.rules.literals import shortest_literal
from rocfront.schema.categories import HASH_PREFIX, POOLED, UNSEEN
from rocfront.schema.column import Column
from rocfront.schema.numbers import NumberColumn

COMPARISON = "comparison"

_UNQUOTED = re.compile(r"[\w.-]+( [\w.-]+)*")
_KEYWORDS = {"and", "or", "xor", "not", "in", "is", "missing", "always", "never", "True", "False"}


def text(condition: Condition, source: Column) -> tuple[str, str | None]:
    """Return the condition for a reader. It is false on a missing value unless it says so."""
    name = _quoted_if_ambiguous(str(condition.column))
    if (present := _constant_result(condition)) is not None:
        if present == condition.missing:
            return "always" if present else "never", COMPARISON
        return f"{name} is {'not missing' if present else 'missing'}", COMPARISON
    if condition.threshold is not None:
        test = (
            f"{'<' if condition.negated else '>='} {_threshold_text(condition.threshold, source)}"
        )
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


def cell_text(value: float, typical: float, source: Column) -> str:
    """Return one encoded cell for a reader, with the `typical` value unless that is NaN."""

    def shown(encoded: float) -> str:
        if source.kind != "category":
            return _threshold_text(float(encoded), source)
        return _category_text(source.to_source(encoded))

    def is_withheld(encoded: float) -> bool:
        if not source.withheld:
            return False
        return encoded == POOLED or str(source.to_source(encoded)).startswith(HASH_PREFIX)

    if math.isnan(value):
        fact = "is missing"
    elif source.kind == "category" and value == UNSEEN:
        fact = "has a category that training lacked"
    elif is_withheld(value):
        fact = "has a rare or personal category"
    elif source.kind == "category":
        fact = f"is {shown(value)}"
    else:
        fact = f"= {shown(value)}"
    usual = "" if math.isnan(typical) or is_withheld(typical) else f" (typical: {shown(typical)})"
    return f"{_quoted_if_ambiguous(source.name)} {fact}{usual}"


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


def _threshold_text(threshold: float, source: Column) -> str:
    if isinstance(source, NumberColumn) and not (source.number.symbol or source.is_percentage):
        return shortest_literal(threshold)
    return source.display(threshold)


def _category_text(value: Any) -> str:
    return _quoted_if_ambiguous(value, value=True) if isinstance(value, str) else str(value)


def _quoted_if_ambiguous(word: str, *, value: bool = False) -> str:
    """Quote a name or a category if a reader could take it for part of the rule, or a number."""
    unambiguous = _UNQUOTED.fullmatch(word) and _KEYWORDS.isdisjoint(word.split())
    return word if unambiguous and not (value and re.fullmatch(r"[\d.-]+", word)) else repr(word)
