"""The columns that have a role: group, time, weight, amount, subgroup or baseline.

A baseline is what a user decides with today: a column of scores or flags, or a condition.
"""

import math
import operator
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.errors import RocfrontError
from rocfront.messages import Message, suggest
from rocfront.schema.categories import UNSEEN
from rocfront.schema.cells import (
    Cells,
    as_text,
    caseless_key,
    factorize,
    fullmatch,
    mask_missing,
    text_markers,
)
from rocfront.schema.column import Column
from rocfront.schema.inference import Parsed, infer_columns
from rocfront.schema.layouts import may_be_dates
from rocfront.schema.numbers import NumberColumn
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable, raise_cell_error

OTHER_SUBGROUPS = "(others)"
_MISSING_SUBGROUP = "(missing)"
_MAX_SUBGROUPS = 20
_MAX_DISTINCT_NUMBERS = 10
_YEAR_LAST = r"(?:[0-3]?\d[0-3]\d|0?[1-9]|1[0-2])(?:19|20)\d\d"
_YEAR_FIRST = r"(?:19|20)\d{4}(?:\d\d)?"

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


class Roles(NamedTuple):
    """The columns that have a role, by name.

    Attributes
    ----------
    time : str or None
        When each row arose: a date, or a number that rises with time.
    weight : str or None
        How many rows each row stands for.
    amount : str or None
        The money that catching a positive saves.
    by : tuple of str
        The columns whose values define subgroups.
    baselines : tuple of str
        Columns with a score or a flag, or conditions such as ``amount > 220``.
    group : str or None
        Which rows belong together.
    """

    time: str | None = None
    weight: str | None = None
    amount: str | None = None
    by: tuple[str, ...] = ()
    baselines: tuple[str, ...] = ()
    group: str | None = None

    def non_features(self, raw: RawTable) -> set[int]:
        """Return the indices of the columns whose role keeps them from being features."""
        named = {"the group": self.group, "the time": self.time, "the weight": self.weight}
        return {raw.column_index(name, role) for role, name in named.items() if name is not None}

    def mentioned_columns(self, raw: RawTable, target: str | None) -> set[str]:
        """Return the target, the columns with a role, and all that a condition may mention."""
        conditions = caseless_key(" ".join(self.baselines))
        found = {name for name in raw.names if caseless_key(name) in conditions}
        single = target, self.group, self.time, self.weight, self.amount
        for name in (*single, *self.by, *self.baselines):
            # `read_roles` reports a name that is wrong.
            with suppress(RocfrontError):
                found.add(raw.names[raw.column_index(name, "a role")])
        return found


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
    marker : Column or None
        Its column, if the scores are that column's numbers.
    """

    name: str
    scores: Floats
    is_flag: bool
    columns: tuple[str, ...]
    marker: Column | None = None


@dataclass(frozen=True)
class RoleColumns:
    """The values of the columns that have a role, one for each row.

    Attributes
    ----------
    names : Roles
        The names as the file spells them.
    groups : ndarray of int, or None
        The groups, numbered from 0 in order of appearance.
    group_names : ndarray or None
        The groups as the file spells them, by which a later file's can be recognised.
    times : ndarray or None
    dated : bool
        Whether `times` are days since 1970-01-01, and not numbers in an unknown unit.
    weights, amounts : ndarray or None
    subgroups : dict
        For each column of ``names.by``, every row's subgroup.
    baselines : list of Baseline
    """

    names: Roles = field(default_factory=Roles)
    groups: Counts | None = None
    group_names: NDArray[Any] | None = None
    times: Floats | None = None
    dated: bool = False
    weights: Floats | None = None
    amounts: Floats | None = None
    subgroups: dict[str, pd.Categorical] = field(default_factory=dict)
    baselines: list[Baseline] = field(default_factory=list)

    def take(self, rows: Counts) -> Self:
        """Return the values of the rows at these indices."""
        arrays: dict[str, Any] = {
            name: one[rows] for name, one in vars(self).items() if isinstance(one, np.ndarray)
        }
        return replace(
            self,
            **arrays,
            subgroups={name: values[rows] for name, values in self.subgroups.items()},
            baselines=[one._replace(scores=one.scores[rows]) for one in self.baselines],
        )


def read_roles(
    raw: RawTable,
    roles: Roles,
    options: ReadOptions,
    features: Parsed,
    target: str | None,
    y: Booleans,
) -> RoleColumns:
    """Parse and check the columns that `roles` names.

    A column among `features` is not parsed again. The `target` can have no role. Only the amounts
    of the positives in `y` are read, and the others are 0.
    """
    reader = _RoleReader(raw, options, features, target)
    found: dict[str, Any] = {}
    names: dict[str, Any] = {}
    if roles.group is not None:
        names["group"] = reader.resolve(roles.group, "group")
        found["groups"], found["group_names"] = reader.groups(names["group"])
    if roles.time is not None:
        names["time"] = reader.resolve(roles.time, "time")
        found["times"], found["dated"] = reader.times(names["time"])
    if roles.weight is not None:
        names["weight"] = reader.resolve(roles.weight, "weight")
        found["weights"] = reader.quantities(names["weight"], "weight")
    if roles.amount is not None:
        names["amount"] = reader.resolve(roles.amount, "amount")
        found["amounts"] = reader.quantities(names["amount"], "amount", y)
    subgroups = {}
    for name in roles.by:
        column, values = reader.parse(name, "subgroups")
        subgroups[column.name] = _subgroups(column, values)
    baselines = [_read_baseline(text, raw.names, reader) for text in dict.fromkeys(roles.baselines)]
    spelt = Roles(**names, by=tuple(subgroups), baselines=tuple(one.name for one in baselines))
    return RoleColumns(spelt, **found, subgroups=subgroups, baselines=baselines)


class _RoleReader:
    """Parses single columns as features are parsed, whether or not they are features."""

    def __init__(
        self, raw: RawTable, options: ReadOptions, features: Parsed, target: str | None
    ) -> None:
        self._raw = raw
        self._target = target
        self._parsed = dict(features)
        numbers = [one for one, _ in features.values() if isinstance(one, NumberColumn)]
        if any(column.number.decimal == "," for column in numbers):
            options = replace(options, decimal=options.decimal or ",")
        self._options = replace(options, features=None, drop=(), categorical=(), ordered=())

    def resolve(self, name: str, role: str) -> str:
        """Return the file's name for a column that the user gave by name or by position."""
        name = self._raw.names[self._raw.column_index(name, f"the {role}")]
        if name == self._target:
            raise RocfrontError(
                f"{name!r} is the target, so it cannot be the {role}. Name another."
            )
        return name

    def parse(self, name: str, role: str) -> tuple[Column, Floats]:
        name = self.resolve(name, role)
        if name not in self._parsed:
            alone = replace(self._raw, names=[name], columns=[self._cells(name)], notices=[])
            self._parsed |= infer_columns(alone, set(), replace(self._options, keep=(name,)))[0]
            self._raw.notices.extend(one for one in alone.notices if one.is_warning)
        return self._parsed[name]

    def groups(self, name: str) -> tuple[Counts, NDArray[Any]]:
        """Return each row's group as a code, and as text."""
        cells = as_text(self._cells(name))
        codes, _ = factorize(mask_missing(cells, text_markers(cells, self._options.missing)))
        self._refuse_missing(name, "group", codes < 0, "Give every row its group.")
        return codes.astype(np.int64), cells.to_numpy(zero_copy_only=False)

    def times(self, name: str) -> tuple[Floats, bool]:
        """Return values that rise with time, and whether they are dates."""
        column, values = self.parse(name, "time")
        remedy = "Give every row a date, or a number that rises with time."
        if column.kind == "time":
            raise RocfrontError(f"The time column {name!r} holds times of day only. {remedy}")
        if column.kind == "category" and not column.ordered:
            self._refuse_text(name, f"which is no date or number. {remedy}")
        self._refuse_missing(name, "time", np.isnan(values), remedy)
        if column.kind == "number":
            written = as_text(self._cells(name))
            if may_be_dates(written, values):
                problem = (
                    "which may be a date that does not sort as a number. Write it like 2022-07."
                )
                self._refuse(name, values % 1 > 0, problem)
            if fullmatch(written, _YEAR_LAST).all() and not fullmatch(written, _YEAR_FIRST).all():
                raise RocfrontError(
                    f"The time column {name!r} seems to hold dates with the year last, which do "
                    "not sort as numbers. Write them like 2022-07 or 2022-07-17."
                )
        return values, column.kind == "date"

    def quantities(self, name: str, role: str, needed: Booleans | None = None) -> Floats:
        """Return numbers from 0 up, with 0 in the rows that are not `needed`."""
        column, values = self.parse(name, role)
        unit = "row" if needed is None else "positive"
        remedy = f"Give every {unit} its {role}, as a number from 0 up."
        if column.kind != "number":
            self._refuse_text(name, f"which is no number. {remedy}")
        if needed is not None:
            values = np.where(needed, values, 0.0)
        self._refuse_missing(name, role, np.isnan(values), remedy)
        if (values < 0).any():
            self._refuse(name, values < 0, f"which is negative. {remedy}")
        if not values.any() and (needed is None or needed.any()):
            raise RocfrontError(f"The {role} column {name!r} is 0 for every {unit}. Name another.")
        return values

    def _cells(self, name: str) -> Cells:
        return self._raw.columns[self._raw.names.index(name)]

    def _refuse_missing(self, name: str, role: str, missing: Booleans, remedy: str) -> None:
        if missing.any():
            place = self._raw.describe_row(np.argmax(missing))
            raise RocfrontError(f"The {role} column {name!r} has no value in {place}. {remedy}")

    def _refuse_text(self, name: str, problem: str) -> NoReturn:
        """Raise an error that quotes the first cell without a digit, or else the first of all."""
        self._refuse(name, fullmatch(as_text(self._cells(name)), r"\D+"), problem)

    def _refuse(self, name: str, invalid: Booleans, problem: str) -> NoReturn:
        raise_cell_error(self._raw, name, self._cells(name), invalid, problem)


def _subgroups(column: Column, values: Floats) -> pd.Categorical:
    """Return the most frequent categories, the few distinct numbers, or else the quartiles."""
    present = ~np.isnan(values)
    codes = np.full(len(values), -1)
    if column.kind == "category":
        names, codes[present] = _frequent_categories(column, values[present].astype(np.intp))
    else:
        names, codes[present] = _intervals(column, values[present])
    labels = np.array([*names, _MISSING_SUBGROUP], dtype=object)
    return pd.Categorical(labels[codes], pd.unique(labels)).remove_unused_categories()


def _frequent_categories(column: Column, codes: Counts) -> tuple[list[str], Counts]:
    names = [str(category) for category in column.categories]
    if len(names) <= _MAX_SUBGROUPS:
        return names, codes
    sizes = np.bincount(codes, minlength=len(names))
    kept = np.sort(np.argsort(-sizes, kind="stable")[: _MAX_SUBGROUPS - 1])
    new_codes = np.full(len(names), len(kept))
    new_codes[kept] = np.arange(len(kept))
    return [*(names[code] for code in kept), OTHER_SUBGROUPS], new_codes[codes]


def _intervals(column: Column, values: Floats) -> tuple[list[str], Counts]:
    def show(value: float) -> str:
        return f"{value:.12g}" if column.kind == "number" else column.display(value)

    edges = np.unique(values)
    if len(edges) <= _MAX_DISTINCT_NUMBERS:
        return [show(edge) for edge in edges], np.searchsorted(edges, values)
    edges = np.unique(np.quantile(values, [0.25, 0.5, 0.75], method="lower"))
    ends = [show(edge) for edge in edges]
    inner = [f"over {low} to {high}" for low, high in pairwise(ends)]
    return [f"up to {ends[0]}", *inner, f"over {ends[-1]}"], np.searchsorted(edges, values)


def _read_baseline(text: str, names: Sequence[str], reader: _RoleReader) -> Baseline:
    """Evaluate `text`: one of the columns `names`, or comparisons joined by `and` and `or`."""
    if caseless_key(text) in map(caseless_key, names) or not _CONDITION.fullmatch(text):
        return _column_baseline(*reader.parse(text, "baseline"))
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
            column, values = reader.parse(_unquoted(match[1]), "baseline")
            used[column.name] = column, values
            terms.append(_compare(column, values, match[2], _unquoted(match[3])))
        alternatives.append(np.all(terms, axis=0))
    flags = np.any(alternatives, axis=0).astype(float)
    for column, values in used.values():
        if column.kind == "number":
            flags[np.isnan(values)] = np.nan
    return Baseline(text.strip(), flags, True, tuple(used))


def _column_baseline(column: Column, values: Floats) -> Baseline:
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
                "condition such as {example:cell}, or their order in {ordered:option}."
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
    marker = column if column.kind == "number" and not is_flag else None
    return Baseline(name, values, is_flag, (name,), marker)


def _compare(column: Column, values: Floats, sign: str, text: str) -> Booleans:
    """Return where a comparison holds, which it does not for a missing value."""
    name = column.name
    if column.kind == "category":
        if _COMPARISONS[sign] not in (operator.eq, operator.ne) and not column.ordered:
            template = (
                "The baseline compares {column:name} with {sign}, but it holds categories. Use = "
                "or !=, or give their order in {ordered:option}."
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
