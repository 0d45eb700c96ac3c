"""Parsing a file that writes numbers or dates in another way than the training file did.

A *convention* is the decimal mark, or the order of day and month. Cells are read as in training,
unless one cannot be and the whole file speaks for the other convention. That is settled before the
first batch whose values depend on it, so no batch is ever parsed in a way that is later revised.
Most files confirm the conventions of training in their first batch, and are read only once.

A *form* belongs to one column: a currency sign that training lacked, or, for a model that was
fitted in Python, raw text in place of converted numbers or the reverse. A column has the form of
the first batch in which it has values.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from rocfront.arrays import Booleans, Floats
from rocfront.messages import Notice, note, warning
from rocfront.schema.cells import TEXT, Cells, contains_byte, fullmatch, storage_of
from rocfront.schema.column import Column
from rocfront.schema.datetimes import DateColumn, TimeColumn
from rocfront.schema.number_format import CURRENCY, OTHER_MARK, NumberFormat
from rocfront.schema.numbers import NumberColumn
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable

Converted = dict[str, tuple[Floats, Booleans]]
"""For each column its values, and which of its cells are invalid."""

_Convention = tuple[str, Any]
"""A kind of column, with its decimal mark or its `dayfirst` in training."""

_SAMPLE = 1000


class FileColumns:
    """A model's columns as one file writes them.

    Parameters
    ----------
    columns : iterable of Column
        As in training, but under the names that the file has for them.
    head : RawTable
        The start of the file. It receives the notices.
    options : ReadOptions
        A convention that they declare is final.
    trained_separator : str or None
        The delimiter of the training file.
    read : callable
        Takes names of columns, and yields those columns of the whole file in batches.
    """

    def __init__(
        self,
        columns: Iterable[Column],
        head: RawTable,
        options: ReadOptions,
        trained_separator: str | None,
        read: Callable[[list[str]], Iterable[RawTable]],
    ) -> None:
        self._head = head
        self._options = options
        self._read = read
        self._has_other_separator = head.separator != trained_separator
        self.columns = {column.name: self._as_declared(column) for column in columns}
        self._with_values: set[str] = set()
        self._confirmed: set[_Convention] = set()
        self._is_settled = False

    def convert(self, cells: dict[str, Cells], stored: dict[str, Floats]) -> Converted:
        """Parse the next batch. `stored` has the numbers behind a worksheet's cells."""

        def convert(name: str) -> tuple[Floats, Booleans]:
            return self.columns[name].convert(cells[name], stored=stored.get(name))

        before = dict(self.columns)
        converted = {name: convert(name) for name in self.columns}
        rejected = [name for name, (_, invalid) in converted.items() if invalid.any()]
        for name in rejected:
            if name not in self._with_values:
                self._adopt_form(name, cells[name])
        if not self._is_settled and (rejected or self._is_in_doubt(cells)):
            self._is_settled = True
            if rejected or self._has_rejected_cell():
                self._survey()
        for name, column in self.columns.items():
            if column is not before[name]:
                converted[name] = convert(name)
            if name not in self._with_values and not np.isnan(converted[name][0]).all():
                self._with_values.add(name)
        return converted

    def _as_declared(self, column: Column) -> Column:
        """Return a column with what the file and the options declare.

        Another delimiter casts doubt on the decimal mark. Then 1,234 is not taken for a thousand,
        unless training had such numbers or the rest of the file says so.
        """
        separator = self._head.separator
        if isinstance(column, NumberColumn) and separator and self._has_other_separator:
            number = column.number
            is_usual = separator == "," and number.decimal == "."
            if not is_usual and OTHER_MARK[number.decimal] not in number.grouping:
                column = replace(column, number=replace(number, strict=True))
        options = self._options
        column = column.with_convention(
            options.decimal, options.dayfirst, options.century, options.missing
        )
        layout = self._head.declared_formats.get(column.name)
        if layout and isinstance(column, DateColumn):
            return replace(column, formats=(layout,))
        return column

    def _adopt_form(self, name: str, cells: Cells) -> None:
        column = self.columns[name]
        distinct = pc.unique(cells)
        found = _other_form(column, distinct, self._options) if column.either_form else None
        found = found or _with_currency(column, distinct)
        if found is not None:
            self.columns[name], notice = found
            self._head.notices.append(notice)

    def _conventions(self) -> dict[str, _Convention]:
        """Return the convention of each column for which the options declare none."""
        found: dict[str, _Convention] = {}
        for name, column in self.columns.items():
            if isinstance(column, NumberColumn) and self._options.decimal is None:
                found[name] = "number", column.number.decimal
            elif isinstance(column, DateColumn) and self._options.dayfirst is None:
                found[name] = "date", column.dayfirst
        return found

    def _is_in_doubt(self, cells: dict[str, Cells]) -> bool:
        """Return whether a cell reads both ways, while none has confirmed the way of training."""
        ambiguous = set()
        for name, convention in self._conventions().items():
            if convention not in self._confirmed:
                evidence = _evidence(self.columns[name], cells[name])
                if evidence[convention[1]]:
                    self._confirmed.add(convention)
                if evidence["ambiguous"]:
                    ambiguous.add(convention)
        return bool(ambiguous - self._confirmed)

    def _has_rejected_cell(self) -> bool:
        """Look through the whole file, which is several times faster than a survey."""
        return not all(
            self.columns[name].fits(cells)
            for batch in self._read(list(self._conventions()))
            for name, cells in zip(batch.names, batch.columns, strict=True)
        )

    def _survey(self) -> None:
        """Settle all conventions by the whole file. Columns that shared one share the evidence."""
        conventions = self._conventions()
        evidence: dict[_Convention, Counter[Any]] = defaultdict(Counter)
        for batch in self._read(list(conventions)) if conventions else ():
            for name, cells in zip(batch.names, batch.columns, strict=True):
                evidence[conventions[name]] += _evidence(self.columns[name], cells)
        for name, (kind, trained) in conventions.items():
            column = self.columns[name]
            found = evidence[kind, trained]
            if not found["rejected"]:
                continue
            settled: str | bool | None
            if isinstance(column, NumberColumn):
                settled = self._decimal_mark(column.number, found)
                self.columns[name] = column.with_convention(decimal=settled)
            else:
                settled = _date_order(trained, found)
                self.columns[name] = column.with_convention(dayfirst=settled)
            if settled not in (None, trained):
                self._head.notices.append(_convention_note(settled))

    def _decimal_mark(self, number: NumberFormat, evidence: Counter[Any]) -> str | None:
        """Return the file's decimal mark, or None if it does not say."""
        if evidence[number.decimal]:
            return number.decimal
        other = OTHER_MARK[number.decimal]
        if not evidence[other]:
            return "." if number.strict and self._head.separator == "," else None
        if self._has_other_separator:
            is_enough = evidence[other] > 1 or not evidence["ambiguous"]
        else:
            is_enough = evidence[other] > max(1, evidence["ambiguous"])
        return other if is_enough else None


def _date_order(trained: bool | None, evidence: Counter[Any]) -> bool | None:
    """Return whether the file's dates have the day first, or None if it does not say."""
    if trained is None:
        if evidence[True] or evidence[False]:
            return evidence[True] >= evidence[False]
        return True if evidence["dotted"] or not evidence["ambiguous"] else None
    if evidence[trained]:
        return trained
    if evidence[not trained] >= max(2, evidence["ambiguous"] / 4):
        return not trained
    # Dates with points have the day first in most places, whatever training did with slashes.
    return None if evidence["dotted"] and not trained else trained


def _evidence(column: Column, cells: Cells) -> Counter[Any]:
    """Count the cells of a column of numbers or dates that bear on its convention.

    The key of those that only one convention reads is that decimal mark or that `dayfirst`. The
    "ambiguous" ones have two values, `column` as it stands has "rejected" some, and the "dotted"
    ones are dates like 01.02.2024.
    """
    evidence: Counter[Any] = Counter()
    if storage_of(cells.type) != "text":
        return evidence
    cells = cells.cast(TEXT)
    readings: dict[Any, Column]
    if column.kind == "number":
        readings = {mark: column.with_convention(decimal=mark) for mark in ".,"}
        if not any(contains_byte(cells, mark) for mark in readings):
            return evidence
    else:
        readings = {order: column.with_convention(dayfirst=order) for order in (True, False)}
        cells = cells.filter(pc.invert(pc.match_substring_regex(cells, r"^\d{4}\D")))
    distinct, counts = pc.value_counts(cells.drop_null()).flatten()
    counts = counts.to_numpy()
    one, other = readings
    first, first_fails = readings[one].convert(distinct)
    second, second_fails = readings[other].convert(distinct)
    masks = {
        one: second_fails & ~first_fails,
        other: first_fails & ~second_fails,
        "ambiguous": (first != second) & ~np.isnan(first) & ~np.isnan(second),
        "rejected": column.convert(distinct)[1] & ~(first_fails & second_fails),
        "dotted": fullmatch(distinct, r"\s*\d\d?\.\d\d?\..*"),
    }
    return Counter({key: int(counts[mask].sum()) for key, mask in masks.items()})


def _convention_note(settled: str | bool | None) -> Notice:
    if isinstance(settled, str):
        template = (
            "The whole file has '{mark:words}' as its decimal mark, unlike the training data, and "
            "was read so. The option {decimal:option} declares the mark."
        )
        return note("other_decimal_mark", template, mark=settled)
    template = (
        "The dates of the whole file have the {first:words} first, and were read so. The option "
        "{dayfirst:option} declares the order."
    )
    return note("other_date_order", template, first="day" if settled else "month")


def _with_currency(column: Column, cells: Cells) -> tuple[Column, Notice] | None:
    """Return a column of bare numbers with the one currency that `cells` have, if they do."""
    is_text = storage_of(cells.type) == "text"
    if not is_text or not isinstance(column, NumberColumn) or column.number.symbol:
        return None
    found = pc.extract_regex(cells.cast(TEXT), f"(?P<sign>{CURRENCY})").drop_null()
    signs = pc.unique(found.field("sign")).to_pylist()
    if len(signs) != 1:
        return None
    template = "Column {column:name} has '{sign:words}', which training lacked."
    notice = note("new_currency", template, column=column.name, sign=signs[0])
    return replace(column, number=replace(column.number, prefix=signs[0])), notice


def _other_form(column: Column, cells: Cells, options: ReadOptions) -> tuple[Column, Notice] | None:
    """Return a column of `either_form` in the form of `cells`, which it has rejected."""
    name = column.name
    bare = NumberColumn(name, storage=column.storage, missing=column.missing)
    values, not_numbers = bare.convert(cells)
    if not isinstance(column, NumberColumn) or column.is_percentage:
        if not_numbers.any() or (np.abs(values) > column.converted_limit).any():
            return None
        template = (
            "Column {column:name} holds bare numbers, unlike the training file. They were taken "
            "for what read_table returns: days since 1970-01-01, hours since midnight, seconds or "
            "fractions."
        )
        return bare, note("converted_values", template, column=name)
    if column.storage == "text":
        # Training knew that these are numbers, so only their decimal mark can differ.
        return None
    # The model saw only numbers, and cannot know whether they had this unit.
    cells = cells.filter(not_numbers | ~np.isnan(values))[:_SAMPLE]
    if storage_of(cells.type) == "text" and fullmatch(cells.cast(TEXT), ".*%.*").any():
        if not column.fractions or np.nan_to_num(values).any():
            return None
        percent = NumberFormat(column.number.decimal, suffix="%", exponent=-2)
        template = "Column {column:name} holds percentages, read as fractions (5% is 0.05)."
        return replace(column, number=percent), warning("raw_values", template, column=name)
    for kind in (DateColumn, TimeColumn):
        raw = kind(name, column.storage, column.missing)
        readings = (raw.with_convention(dayfirst=order) for order in (True, False))
        if any(reading.convert(cells)[1].mean() < 0.5 for reading in readings):
            template = "Column {column:name} holds {kind:words}s, read as {unit:words}."
            notice = warning("raw_values", template, column=name, kind=raw.kind, unit=raw.unit)
            return raw.with_convention(dayfirst=options.dayfirst, century=options.century), notice
    return None
