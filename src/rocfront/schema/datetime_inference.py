"""Inferring dates, times and durations, with the order of day and month from the whole file."""

import datetime
import re
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.schema.calendar_numbers import dotted_month_layout
from rocfront.schema.cells import factorize, fullmatch
from rocfront.schema.column import TEMPORAL_UNITS, Column, ColumnKind
from rocfront.schema.parsing import scalars
from rocfront.schema.parsing.datetime_format import (
    DatetimeFormat,
    century_start_for,
    years_of,
)
from rocfront.schema.parsing.layouts import clock_layout, date_layout, duration_layout, find_layouts
from rocfront.schema.parsing.native import storage_of
from rocfront.schema.training_column import TrainingColumn

_KIND_OF_STORAGE: dict[str | None, ColumnKind] = {
    "date": "date",
    "timestamp": "date",
    "time": "time",
    "duration": "duration",
}
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.]")
_THREE_SHORT_FIELDS = re.compile(r"(\d\d)[-/.]\d\d[-/.](\d\d)\b")
_NOT_A_BARE_NUMBER = re.compile(r"[^\d.,-]|.-|\..*\.")
_LONG_CLOCK = r"-.*|\d+ days?.*|(?:2[4-9]|[3-9]\d|\d{3,}):[0-5]\d(?::.*)?|\d+:\d\d\.\d+"


@dataclass
class TemporalColumn:
    """A column of dates, times or durations, before the order of day and month is known.

    `evidence` counts the dates that only a day first (True) or a month first (False) can explain.
    `ambiguous` has the number of the others, and `marks` what stands between day and month.
    `layout` is that of all the cells, if it is known already.
    """

    column: TrainingColumn
    kind: ColumnKind
    evidence: Counter[bool] = field(default_factory=Counter)
    ambiguous: int = 0
    marks: set[str] = field(default_factory=set)
    layout: str | None = None


def try_temporal(column: TrainingColumn) -> TemporalColumn | None:
    """Return the column if its type or most of its first cells are dates, times or durations."""
    if not column.is_text:
        kind = _KIND_OF_STORAGE.get(storage_of(column.cells.type))
        return TemporalColumn(column, kind) if kind else None
    if column.name in column.raw.declared_formats:
        return TemporalColumn(column, "date", layout=column.raw.declared_formats[column.name])
    head = column.head
    if not any(map(_NOT_A_BARE_NUMBER.search, head[:10])):
        layout = dotted_month_layout(column)
        return TemporalColumn(column, "date", layout=layout) if layout else None
    if not any(
        date_layout(cell, True) or duration_layout(cell) or clock_layout(cell) for cell in head[:10]
    ):
        return None
    if np.mean([_is_date(cell) for cell in head[:: 1 + len(head) // 50]]) >= 0.7:
        return _count_orders(TemporalColumn(column, "date"))
    if _holds_durations(column):
        return TemporalColumn(column, "duration")
    is_time = np.isfinite([scalars.parse_time(cell) for cell in head]).mean() >= 0.8
    return TemporalColumn(column, "time") if is_time else None


def _is_date(cell: str) -> bool:
    layouts = (date_layout(cell, dayfirst) for dayfirst in (True, False))
    formats = (DatetimeFormat((layout,)) for layout in layouts if layout)
    return any(not np.isnan(form.parse_text("date", cell)) for form in formats)


def _holds_durations(column: TrainingColumn) -> bool:
    """Return whether the cells are durations that are neither times of day nor in one unit."""
    layouts = [duration_layout(cell) for cell in column.head]
    if np.mean([layout is not None for layout in layouts]) < (
        0.8 if len(set(column.head)) > 10 else 1
    ):
        return False
    cells = column.distinct.filter(column.present)
    if "units" not in layouts:
        long = fullmatch(cells, _LONG_CLOCK) & fullmatch(cells, scalars.ELAPSED)
        return bool(long.any())
    if fullmatch(cells, scalars.ISO_DURATION).any() or set(layouts) - {"units", None}:
        return True
    cells = cells.filter(
        fullmatch(cells, f"(?i:{scalars.IN_UNITS})") & ~fullmatch(cells, r"\d+[A-Z]")
    )
    units = [
        fullmatch(cells, rf"(?i:.*\d ?(?:{names})(?:[^a-z].*)?)").any()
        for names, _ in scalars.UNITS
    ]
    # Beside days and weeks only, as in 1w and 3m, the letter m stands for months.
    months = fullmatch(cells, r".*\d ?m").any() and not (units[2] or units[4])
    return bool(sum(units) > 1 and not months)


def _count_orders(dates: TemporalColumn) -> TemporalColumn:
    column = dates.column
    codes, starts = factorize(pc.utf8_slice_codeunits(column.distinct, 0, 6))
    counts = np.bincount(codes, column.counts * column.present).astype(int).tolist()
    for start, count in zip(starts.to_pylist(), counts, strict=True):
        if count and (match := _DAY_AND_MONTH.match(start)):
            first, second = int(match[1]), int(match[3])
            dates.marks.add(match[2])
            if (first > 12) != (second > 12):
                dates.evidence[first > 12] += count
            elif first != second:
                dates.ambiguous += count
    return dates


def _implied_order(columns: list[TemporalColumn]) -> bool | None:
    """Return the one order that the dates imply, or else None.

    A field above 12 must be the day. Failing that, dates written with points have the day first.
    """
    implied = {order for dates in columns for order in dates.evidence}
    implied = implied or {True for dates in columns if dates.marks == {"."}}
    return implied.pop() if len(implied) == 1 else None


def resolve_temporal(
    temporal: TemporalColumn, others: list[TemporalColumn]
) -> tuple[Column, Floats]:
    """Return a column's description and values, and reject invalid cells."""
    column, kind = temporal.column, temporal.kind
    source, century = column.source(kind), column.options.century
    if column.is_text:
        source = replace(source, datetime=_find_format(temporal, others))
        source = source.with_convention(century=century or datetime.date.today().year - 99)
        distinct, invalid = source.convert_distinct(column.distinct)
        if invalid.any():
            order = "check the option `dayfirst`, " * (kind == "date")
            column.refuse(
                invalid,
                f"which is not a {kind} like the others. Correct it, list it in the option "
                f"`missing`, {order}or name the column in the option `drop`.",
            )
        values = distinct[column.codes]
    else:
        values = source.parse(column.cells)
    column.raw.notes.append(
        f"Column {column.name!r} holds {kind}s, read as {TEMPORAL_UNITS[kind]}."
    )
    if kind == "duration" and "%H:%M" in source.datetime.formats:
        column.raw.notes.append(f"In column {column.name!r}, '1:30' is an hour and a half.")
    if kind == "date" and century is None:
        century = century_start_for(years_of(values))
        has_short_years = any("%y" in layout for layout in source.datetime.formats)
        if has_short_years and not np.isnan(values).all():
            _check_century(column, source, values)
            column.raw.notes.append(
                f"In column {column.name!r}, two-digit years stand for {century} to "
                f"{century + 99}. The option `century` sets the first of them."
            )
    return column.with_missing_seen(source.with_convention(century=century), values), values


def _find_format(temporal: TemporalColumn, others: list[TemporalColumn]) -> DatetimeFormat:
    column = temporal.column
    if temporal.layout:
        return DatetimeFormat((temporal.layout,))
    cells = column.distinct.filter(column.present)
    if temporal.kind == "date":
        dayfirst = _column_order(temporal, others)
        return find_layouts(cells, lambda cell: date_layout(cell, dayfirst))
    found = find_layouts(cells, clock_layout if temporal.kind == "time" else duration_layout)
    # Players and stopwatches write 59:59, and then 1:00:00.
    if (
        temporal.kind == "duration"
        and {"%H:%M", "%H:%M:%S"} <= set(found.formats)
        and not fullmatch(cells, r"-?(?:[6-9]\d|\d{3,}):\d\d").any()
    ):
        formats = ("%M:%S" if layout == "%H:%M" else layout for layout in found.formats)
        return replace(found, formats=tuple(formats))
    return found


def _column_order(dates: TemporalColumn, others: list[TemporalColumn]) -> bool:
    """Return the order by the column's own dates, those written alike, or all of the file's."""
    column = dates.column
    if column.options.dayfirst is not None or not dates.marks:
        return bool(column.options.dayfirst)
    _check_year_is_last(column)
    alike = [other for other in others if other.marks == dates.marks]
    order = dates.evidence[True] >= dates.evidence[False] if dates.evidence else None
    for group in (alike, others):
        order = _implied_order(group) if order is None else order
    has_one_witness = sum(other.evidence.total() for other in others) == 1
    if order is None or (has_one_witness and dates.ambiguous >= 10 and dates.marks != {"."}):
        starts = map(_DAY_AND_MONTH.match, column.distinct.to_pylist())
        fields = [(int(match[1]), int(match[3])) if match else (99, 99) for match in starts]
        first, second = np.array(fields).T
        either = np.maximum(first, second) <= 12
        differing = either & (first != second)
        column.refuse(
            differing if differing.any() else either,
            "where the day or the month may come first. Set the option `dayfirst`.",
        )
    return order


def _check_year_is_last(column: TrainingColumn) -> None:
    """Raise if dates such as 24-05-17 have a few first fields, and the days of a month last."""
    matches = [*filter(None, map(_THREE_SHORT_FIELDS.match, column.head))]
    firsts, thirds = ({int(match[field]) for match in matches} for field in (1, 2))
    if len(thirds) > max(12, 2 * len(firsts)) and min(thirds) >= 1 and 28 <= max(thirds) <= 31:
        column.refuse(
            fullmatch(column.distinct, f"{_THREE_SHORT_FIELDS.pattern}.*"),
            "where the year seems to come first. Write it with four digits, or if it comes last, "
            "set the option `dayfirst`.",
        )


def _check_century(column: TrainingColumn, source: Column, days: Floats) -> None:
    """Raise if two-digit years, read as past ones, look like dates that fall due in the future."""
    this_year = datetime.date.today().year
    years = np.unique(years_of(days))
    start = source.datetime.century_start
    # A year such as 9999 stands for "never", and was written with four digits.
    years = years[(start <= years) & (years < start + 100)]
    if not len(years):
        return
    gap_to_next_century = years[0] + 100 - years[-1]
    is_cut_in_two = np.diff(years).max(initial=0) > 30 and gap_to_next_century <= 15
    if is_cut_in_two or years[-1] < start + 10:
        column.refuse(
            np.isin(np.arange(len(column.distinct)), column.codes[np.nanargmin(days)]),
            f"which may be in {years[0]} or {years[0] + 100}. Set the option `century` to the "
            f"first of the hundred years that two digits stand for, such as {start} or "
            f"{this_year - 50}.",
        )
