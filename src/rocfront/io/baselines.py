"""What a user decides with today: a column of scores or flags, or a condition on columns."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Floats
from rocfront.errors import RocfrontError
from rocfront.messages import Message, suggest
from rocfront.schema.categories import UNSEEN
from rocfront.schema.cells import caseless_key
from rocfront.schema.column import Column

ColumnReader = Callable[[str], tuple[Column, Floats]]

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_CONDITION = re.compile(rf"""\s*("[^"]+"|.+?)\s*({"|".join(_COMPARISONS)})\s*(.+?)\s*""", re.S)
_TRUE = {"1", "true", "t", "yes", "y"}
_FALSE = {"0", "false", "f", "no", "n"}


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
    used = {}
    alternatives = []
    for alternative in _split(text, "or"):
        terms = []
        for term in _split(alternative, "and"):
            match = _CONDITION.fullmatch(term)
            if match is None:
                raise RocfrontError(
                    f"The baseline has {term.strip()!r}, which is no comparison. Write it like "
                    "'amount > 220 and country = FR', and quote a value that holds 'and' or 'or'."
                )
            column, values = read(_unquoted(match[1]))
            used[column.name] = column, values
            terms.append(_compare(column, values, match[2], _unquoted(match[3])))
        alternatives.append(np.all(terms, axis=0))
    flags = np.any(alternatives, axis=0).astype(float)
    for column, values in used.values():
        if column.kind == "number":
            flags[np.isnan(values)] = np.nan
    return Baseline(text.strip(), flags, True, tuple(used))


def _from_column(column: Column, values: Floats) -> Baseline:
    name = column.name
    if column.kind == "category":
        words = [str(category).lower() for category in column.categories]
        if set(words) <= _TRUE | _FALSE:
            true_codes = [code for code, word in enumerate(words) if word in _TRUE]
            values = np.where(np.isnan(values), np.nan, np.isin(values, true_codes))
        elif column.ordered:
            return Baseline(name, values, False, (name,))
        else:
            template = (
                "The baseline {column:name} holds categories, not scores or flags. Give a "
                "condition such as {example:cell}, or their order in the option {ordered:option}."
            )
            example = f"{name} = {column.categories[0]}"
            raise RocfrontError(Message(template, column=name, example=example))
    measured = values[~np.isnan(values)]
    if not len(measured):
        raise RocfrontError(f"The baseline {name!r} has no values. Name another column.")
    is_flag = bool(np.isin(measured, (0, 1)).all())
    if is_flag and measured.all():
        # The column marks only the alerts, so a blank is no alert.
        values = np.nan_to_num(values)
    return Baseline(name, values, is_flag, (name,))


def _compare(column: Column, values: Floats, sign: str, text: str) -> Booleans:
    """Return where a comparison holds, which it does not for a missing value."""
    name = column.name
    if column.kind == "category":
        if _COMPARISONS[sign] not in (operator.eq, operator.ne) and not column.ordered:
            template = (
                "The baseline compares {column:name} with {sign}, but it holds categories. Use = "
                "or !=, or give their order in the option {ordered:option}."
            )
            raise RocfrontError(Message(template, column=name, sign=sign))
        value = column.parse_value(text)
        if value == UNSEEN or math.isnan(value):
            hint = suggest(text, column.categories)
            raise RocfrontError(f"Column {name!r} has no {text!r} for the baseline. {hint}")
    else:
        value = _quantity(column, text)
        if math.isnan(value):
            raise RocfrontError(
                f"The baseline compares {name!r} with {text!r}, which is no {column.kind}. Write "
                "it like 'amount > 220', with the column first and without parentheses."
            )
        if column.is_percentage and "%" not in text and value > np.nanmax(values, initial=1):
            raise RocfrontError(
                f"The baseline compares {name!r} with {text}, but it holds percentages, which are "
                f"all below {value * 100:g}%. Write {text}% if that is meant."
            )
    return _COMPARISONS[sign](values, value) & ~np.isnan(values)


def _quantity(column: Column, text: str) -> float:
    """Parse a value as Python writes it, or else as the file does. NaN if it is neither."""
    with suppress(ValueError):
        if column.kind == "number":
            return float(text)
    with suppress(RocfrontError):
        return column.parse_value(text)
    with suppress(ValueError):
        if column.kind == "date":
            return pd.to_datetime(text, format="ISO8601").timestamp() / 86_400
    return math.nan


def _split(text: str, word: str) -> list[str]:
    """Split `text` at each `word` that stands outside quotes."""
    pattern = rf"""(?<!\w)(?:"[^"]*"|'[^']*')|\s({word})\s"""
    cuts = [match.span() for match in re.finditer(pattern, text, re.I) if match[1]]
    starts = [0, *(end for _, end in cuts)]
    ends = [*(start for start, _ in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
