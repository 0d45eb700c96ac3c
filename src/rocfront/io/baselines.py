"""What a user decides with today: a column of scores or flags, or a condition on columns."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Floats
from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.schema.cells import caseless_key, category_codes
from rocfront.schema.column import Column
from rocfront.schema.parsing.categories import UNSEEN

ColumnReader = Callable[[str], tuple[Column, Any]]

_COMPARISONS = {
    **{">=": operator.ge, "<=": operator.le, "==": operator.eq, "!=": operator.ne},
    **{">": operator.gt, "<": operator.lt, "=": operator.eq},
}
_CONDITION = re.compile(rf"""\s*("[^"]+"|.+?)\s*({"|".join(_COMPARISONS)})\s*(.+?)\s*""", re.S)
_TRUE, _FALSE = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}


class Baseline(NamedTuple):
    """A score or a flag for each row.

    Attributes
    ----------
    name : str
        The column's name, or the condition.
    scores : ndarray
        NaN where it was not measured. A flag is 0 or 1.
    is_flag : bool
        Whether it is a decision already, and so needs no threshold.
    columns : tuple of str
        The columns that it reads.
    """

    name: str
    scores: Floats
    is_flag: bool
    columns: tuple[str, ...]


def read_baseline(text: str, names: Sequence[str], read: ColumnReader) -> Baseline:
    """Evaluate `text`: one of the columns `names`, or comparisons joined by `and` and `or`."""
    if caseless_key(text) in map(caseless_key, names) or not _CONDITION.fullmatch(text):
        return _from_column(*read(text))
    columns, alternatives, unmeasured = [], [], []
    for alternative in _split(text, "or"):
        terms = []
        for term in _split(alternative, "and"):
            if not (match := _CONDITION.fullmatch(term)):
                raise RocfrontError(
                    f"The baseline has {term.strip()!r}, which is no comparison. Write it like "
                    "'amount > 220 and country = FR', and quote a value that holds 'and' or 'or'."
                )
            source, values = read(_unquoted(match[1]))
            columns.append(source.name)
            if source.kind == "number":
                unmeasured.append(np.isnan(values))
            terms.append(_compare(source, values, match[2], _unquoted(match[3])))
        alternatives.append(np.all(terms, axis=0))
    flags = np.any(alternatives, axis=0).astype(float)
    if unmeasured:
        flags[np.any(unmeasured, axis=0)] = np.nan
    return Baseline(text.strip(), flags, True, tuple(dict.fromkeys(columns)))


def _from_column(source: Column, values: Any) -> Baseline:
    name = source.name
    if source.kind != "category":
        if np.isnan(values).all():
            raise RocfrontError(f"The baseline {name!r} has no values. Name another column.")
        is_flag = bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
        return Baseline(name, _flags(values) if is_flag else values, is_flag, (name,))
    words = [str(category).lower() for category in source.categories]
    if set(words) <= _TRUE | _FALSE:
        flags = np.array([*(word in _TRUE for word in words), np.nan], dtype=float)
        return Baseline(name, _flags(flags[values.codes]), True, (name,))
    if source.ordered:
        return Baseline(name, category_codes(values), False, (name,))
    example = f"{name} = {source.categories[0]}"
    raise RocfrontError(
        f"The baseline {name!r} holds categories, not scores or flags. Give a condition such as "
        f"{example!r}, or their order in the option `ordered`."
    )


def _flags(values: Floats) -> Floats:
    """Return 0 for a blank in a column that marks only the alerts."""
    return values if (values == 0).any() else np.nan_to_num(values)


def _compare(source: Column, values: Any, sign: str, text: str) -> Booleans:
    """Return where a comparison holds, which it does not for a missing value."""
    if source.kind == "category":
        if _COMPARISONS[sign] not in (operator.eq, operator.ne) and not source.ordered:
            raise RocfrontError(
                f"The baseline compares {source.name!r} with {sign}, but it holds categories. Use "
                "= or !=, or give their order in the option `ordered`."
            )
        values, value = category_codes(values), source.parse_value(text)
        if value == UNSEEN or math.isnan(value):
            hint = suggest(text, [str(category) for category in source.categories])
            raise RocfrontError(f"Column {source.name!r} has no {text!r} for the baseline. {hint}")
    elif math.isnan(value := _quantity(source, text)):
        raise RocfrontError(
            f"The baseline compares {source.name!r} with {text!r}, which is no {source.kind}. "
            "Write it like 'amount > 220', with the column first and without parentheses."
        )
    elif source.number.exponent and "%" not in text and value > np.nanmax(values, initial=1):
        raise RocfrontError(
            f"The baseline compares {source.name!r} with {text}, but it holds percentages, which "
            f"are all below {value * 100:g}%. Write {text}% if that is meant."
        )
    return _COMPARISONS[sign](values, value) & ~np.isnan(values)


def _quantity(source: Column, text: str) -> float:
    """Parse a value as Python writes it, or else as the file does. NaN if it is neither."""
    with suppress(ValueError):
        if source.kind == "number":
            return float(text)
    with suppress(RocfrontError):
        return source.parse_value(text)
    with suppress(ValueError):
        if source.kind == "date":
            return pd.to_datetime(text, format="ISO8601").timestamp() / 86_400
    return math.nan


def _split(text: str, word: str) -> list[str]:
    """Split `text` at each `word` that stands outside quotes."""
    pattern = rf"""(?<!\w)(?:"[^"]*"|'[^']*')|\s({word})\s"""
    cuts = [match.span() for match in re.finditer(pattern, text, re.I) if match[1]]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
