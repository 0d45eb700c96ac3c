"""Parsing a file that writes numbers or dates in another way than the training file did.

A *convention* is the decimal mark, or the order of day and month. Cells are read as in training,
unless one cannot be and the whole file speaks for the other convention. That is settled before the
first batch whose values depend on it, so no batch is ever parsed in a way that is later revised.
Most files confirm the conventions of training in their first batch, and are read only once.

A model that was fitted in Python takes a column in either *form*: as raw text, or as the numbers
that `read_table` makes of it. And bare numbers may gain one currency sign, since some saved models
do not record theirs. A column has the form of the first batch in which it has values.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from rocfront.arrays import Booleans, Floats
from rocfront.messages import note, warning
from rocfront.schema.cells import TEXT, Cells, as_text, contains_byte, fullmatch, storage_of
from rocfront.schema.column import Column
from rocfront.schema.datetimes import DateColumn, TimeColumn
from rocfront.schema.number_format import CURRENCY, OTHER_MARK, NumberFormat
from rocfront.schema.numbers import NumberColumn, converted_form
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable

Converted = dict[str, tuple[Floats, Booleans]]
"""For each column its values, and which of its cells are invalid."""

_Convention = str | bool | None
"""A decimal mark or a value of `dayfirst`. It is None if the dates of training had no order."""

_WAYS: dict[_Convention, str] = {
    ".": "a decimal point",
    ",": "a decimal comma",
    True: "the day first",
    False: "the month first",
}
_SEVERAL = 2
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
                self._adopt_form(before[name], pc.unique(cells[name]))
        if not self._is_settled and (rejected or self._is_in_doubt(cells)):
            self._settle(rejected)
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

    def _adopt_form(self, column: Column, cells: Cells) -> None:
        """Change a column that has rejected `cells` to its other form, if they have that."""
        signs = _currency_signs(cells)
        if isinstance(column, NumberColumn) and not column.number.symbol and len(signs) == 1:
            number = replace(column.number, prefix=signs[0])
            self.columns[column.name] = replace(column, number=number)
            template = "Column {column:name} has '{sign:words}', which the model does not record."
            self._head.notices.append(note("currency", template, column=column.name, sign=signs[0]))
            return
        if not column.either_form:
            return
        if isinstance(column, NumberColumn) and not column.is_percentage:
            found = _raw_form(column, cells)
        else:
            found = converted_form(column, cells)
        if found is None:
            return
        options = self._options
        self.columns[column.name] = found.with_convention(None, options.dayfirst, options.century)
        template = (
            "Column {column:name} holds {form:words}s, unlike the training data. The model takes "
            "what read_table returns: days since 1970-01-01, hours since midnight, seconds or "
            "fractions."
        )
        form = "percentage" if found.is_percentage else found.kind
        self._head.notices.append(warning("other_form", template, column=column.name, form=form))

    def _conventions(self) -> dict[str, _Convention]:
        """Return the convention of each column for which the options declare none."""
        found: dict[str, _Convention] = {}
        for name, column in self.columns.items():
            if isinstance(column, NumberColumn) and self._options.decimal is None:
                found[name] = column.number.decimal
            elif isinstance(column, DateColumn) and self._options.dayfirst is None:
                found[name] = column.dayfirst
        return found

    def _is_in_doubt(self, cells: dict[str, Cells]) -> bool:
        """Return whether a cell reads both ways, while none has confirmed the way of training."""
        ambiguous = set()
        for name, convention in self._conventions().items():
            if convention not in self._confirmed:
                evidence = _evidence(self.columns[name], cells[name])
                if evidence[convention]:
                    self._confirmed.add(convention)
                if evidence["ambiguous"]:
                    ambiguous.add(convention)
        return bool(ambiguous - self._confirmed)

    def _settle(self, rejected: list[str]) -> None:
        """Settle all conventions by the whole file. Columns that shared one share the evidence."""
        self._is_settled = True
        conventions = self._conventions()
        if not conventions:
            return
        evidence: dict[_Convention, Counter[Any]] = defaultdict(Counter)
        for batch in self._read(list(conventions)):
            for name, cells in zip(batch.names, batch.columns, strict=True):
                evidence[conventions[name]] += _evidence(self.columns[name], cells)
        fails_with_comma = any(conventions.get(name) == "," for name in rejected)
        if fails_with_comma and self._head.separator == "," and self._has_other_separator:
            # A comma-separated file has decimal points, unless a cell says otherwise.
            evidence[","]["."] += _SEVERAL
        for name, trained in conventions.items():
            found = self._convention_of_file(trained, evidence[trained])
            if isinstance(found, str):
                self.columns[name] = self.columns[name].with_convention(decimal=found)
            else:
                self.columns[name] = self.columns[name].with_convention(dayfirst=found)
            if found not in (None, trained):
                template = "The whole file was read with {way:words}, unlike the training data."
                self._head.notices.append(note("other_convention", template, way=_WAYS[found]))

    def _convention_of_file(self, trained: _Convention, evidence: Counter[Any]) -> _Convention:
        """Return the convention that the file's cells need, or None if they leave a doubt."""
        needed = [convention for convention in _WAYS if evidence[convention]]
        if trained in needed:
            return trained
        if len(needed) != 1:
            return None
        count = evidence[needed[0]]
        if self._has_other_separator or trained is None:
            is_enough = count >= _SEVERAL or not evidence["ambiguous"]
        else:
            # A few stray cells must not change the meaning of many others.
            is_enough = count >= max(_SEVERAL, evidence["ambiguous"] / 4)
        return needed[0] if is_enough else None


def _evidence(column: Column, cells: Cells) -> Counter[Any]:
    """Count the cells that only one convention reads, and the "ambiguous" ones with two values."""
    if storage_of(cells.type) != "text":
        return Counter()
    cells = cells.cast(TEXT)
    # Whole numbers and ISO dates depend on no convention, and are passed over quickly.
    readings: dict[_Convention, Column]
    if column.kind == "number":
        readings = {mark: column.with_convention(decimal=mark) for mark in ".,"}
        if not contains_byte(cells, ".") and not contains_byte(cells, ","):
            return Counter()
    else:
        readings = {order: column.with_convention(dayfirst=order) for order in (True, False)}
        cells = cells.filter(pc.invert(pc.match_substring_regex(cells, r"^\d{4}\D")))
    distinct, counts = pc.value_counts(cells.drop_null()).flatten()
    one, other = readings
    first, first_fails = readings[one].convert(distinct)
    second, second_fails = readings[other].convert(distinct)
    masks = {
        one: second_fails & ~first_fails,
        other: first_fails & ~second_fails,
        "ambiguous": (first != second) & ~np.isnan(first) & ~np.isnan(second),
    }
    return Counter({key: int(counts.to_numpy()[mask].sum()) for key, mask in masks.items()})


def _currency_signs(cells: Cells) -> list[str]:
    if storage_of(cells.type) != "text":
        return []
    text = as_text(cells)
    amounts = text.filter(pc.match_substring_regex(text, "[0-9]"))
    found = pc.extract_regex(amounts, f"(?P<sign>{CURRENCY})").drop_null()
    return list(set(found.field("sign").to_pylist()))


def _raw_form(column: NumberColumn, cells: Cells) -> Column | None:
    """Return the column of percentages, dates or times that may have given a model's floats."""
    if column.storage == "text":
        return None
    values, invalid = column.convert(cells)
    if np.nan_to_num(values).any():
        return None
    cells = cells.filter(invalid)[:_SAMPLE]
    candidates: list[Column] = [
        kind(column.name, column.storage, column.missing) for kind in (DateColumn, TimeColumn)
    ]
    if column.fractions and fullmatch(as_text(cells), ".*%.*").any():
        percent = NumberFormat(column.number.decimal, suffix="%", exponent=-2)
        candidates.append(replace(column, number=percent))
    for raw in candidates:
        readings = raw.with_convention(".", True), raw.with_convention(",", False)
        if any(reading.convert(cells)[1].mean() < 0.5 for reading in readings):
            return raw
    return None
