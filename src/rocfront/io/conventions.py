"""Reading a file for prediction that has another decimal mark or date order than training had.

A cell is read as in training if it can be. Another convention takes over only if it holds for the
whole file, and never on the word of one stray cell.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from rocfront.schema.cells import TEXT, Cells, fullmatch
from rocfront.schema.column import Column
from rocfront.schema.column_forms import in_form_of
from rocfront.schema.options import ReadOptions
from rocfront.schema.parsing.native import storage_of
from rocfront.schema.parsing.number_format import CURRENCY, OTHER_MARK, NumberFormat


def as_declared(
    columns: Sequence[Column],
    options: ReadOptions,
    separator: str | None = None,
    trained_separator: str | None = None,
) -> list[Column]:
    """Return the columns with which to start on a file, given its options and its delimiter.

    Another delimiter casts doubt on the decimal mark. Then 1,234 is not taken for a thousand unless
    training had such numbers, and the error leads to a `ConventionSurvey`.
    """
    declared = []
    for column in columns:
        number = column.number
        is_usual = separator == "," and number.decimal == "."
        in_doubt = separator not in (None, trained_separator) and not is_usual
        if (
            column.kind == "number"
            and in_doubt
            and OTHER_MARK[number.decimal] not in number.grouping
        ):
            column = replace(column, number=replace(number, strict=True))
        declared.append(
            column.with_convention(
                options.decimal, options.dayfirst, options.century, options.missing
            )
        )
    return declared


class ConventionSurvey:
    """Counts the cells of a file that speak for and against the conventions of training.

    Parameters
    ----------
    columns : sequence of Column
    options : ReadOptions, optional
        A convention that they declare stays as it is.
    separator, trained_separator : str, optional
        The delimiters of this file and of the training file.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        options: ReadOptions | None = None,
        separator: str | None = None,
        trained_separator: str | None = None,
    ) -> None:
        self._columns = {column.name: column for column in columns}
        self._options = options or ReadOptions()
        self._separator, self._other_separator = separator, separator != trained_separator
        # Columns that shared a convention in training share their evidence.
        self._counts: dict[tuple[str, Any], Counter[Any]] = {}
        self._currencies: dict[str, set[str]] = {}

    def add(self, name: str, cells: Cells) -> None:
        """Count some more cells of a column."""
        if self._columns[name].either_form:
            self._columns[name] = in_form_of(self._columns[name], cells, self._options)
        column = self._columns[name]
        if column.kind not in ("number", "date") or storage_of(cells.type) != "text":
            return
        distinct, counts = pc.value_counts(cells.cast(TEXT).drop_null()).flatten()
        counts = counts.to_numpy()
        tally = self._counts.setdefault(_convention(column), Counter())
        readings: dict[Any, Column]
        if column.kind == "number":
            if not column.number.symbol:
                signs = pc.extract_regex(distinct, f"(?P<sign>{CURRENCY})").drop_null()
                found = pc.unique(signs.field("sign")).to_pylist()
                self._currencies.setdefault(name, set()).update(found)
            column = self._with_currency(column)
            readings = {mark: column.with_convention(decimal=mark) for mark in ".,"}
        else:
            readings = {order: column.with_convention(dayfirst=order) for order in (True, False)}
            tally["dotted"] += counts[fullmatch(distinct, r"\s*\d\d?\.\d\d?\..*")].sum()
        (one, (first, bad_first)), (other, (second, bad_second)) = (
            (key, reading.convert(distinct)) for key, reading in readings.items()
        )
        tally[one] += counts[bad_second & ~bad_first].sum()
        tally[other] += counts[bad_first & ~bad_second].sum()
        tally["ambiguous"] += counts[(first != second) & ~np.isnan(first) & ~np.isnan(second)].sum()

    def resolve(self) -> list[Column]:
        """Return the columns as the file writes them, unchanged where it does not say."""
        resolved = []
        for column in self._columns.values():
            tally = self._counts.get(_convention(column))
            decimal = dayfirst = None
            if tally is not None and column.kind == "number" and not self._options.decimal:
                decimal = self._decimal_mark(column.number, tally)
            elif tally is not None and column.kind == "date" and self._options.dayfirst is None:
                dayfirst = _date_order(column.datetime.dayfirst, tally)
            resolved.append(self._with_currency(column).with_convention(decimal, dayfirst))
        return resolved

    def _with_currency(self, column: Column) -> Column:
        """Accept the file's one currency in a column that had bare numbers."""
        signs = self._currencies.get(column.name, set())
        if len(signs) != 1:
            return column
        return replace(column, number=replace(column.number, prefix=min(signs)))

    def _decimal_mark(self, number: NumberFormat, tally: Counter[Any]) -> str | None:
        trained = number.decimal
        if tally[trained]:
            return trained
        other = OTHER_MARK[trained]
        if not tally[other]:
            return "." if number.strict and self._separator == "," else None
        if self._other_separator:
            return other if tally[other] > 1 or not tally["ambiguous"] else None
        return other if tally[other] > max(1, tally["ambiguous"]) else None


def _convention(column: Column) -> tuple[str, Any]:
    is_number = column.kind == "number"
    return column.kind, column.number.decimal if is_number else column.datetime.dayfirst


def _date_order(trained: bool | None, tally: Counter[Any]) -> bool | None:
    if trained is None:
        if tally[True] or tally[False]:
            return bool(tally[True] >= tally[False])
        return True if tally["dotted"] or not tally["ambiguous"] else None
    if not tally[trained] and tally[not trained] >= max(2, tally["ambiguous"] / 4):
        return not trained
    # Dates with points have the day first in most places, whatever training did with slashes.
    return None if tally["dotted"] and not trained and not tally[trained] else trained
