"""Columns of dates, times of day and durations, and how their layouts are inferred."""

import datetime as dt
import re
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Booleans, Floats
from rocfront.messages import Message
from rocfront.schema import scalars
from rocfront.schema.cells import (
    NUMERIC_MARKERS,
    Cells,
    factorize,
    fullmatch,
    storage_of,
    to_microseconds,
    to_seconds,
)
from rocfront.schema.column import LIST_AS_MISSING, QuantityColumn, TrainingColumn
from rocfront.schema.layouts import (
    DOTTED_MONTHS,
    UNIVERSAL_PATTERNS,
    century_start_for,
    check_century,
    clock_layout,
    date_layout,
    day_layout,
    duration_layout,
    find_date_layouts,
    find_layouts,
    fixed_layout,
    layout_pattern,
    numeric_formats,
)

if TYPE_CHECKING:
    from rocfront.sql.cells import SqlCell, SqlValue

_EPOCH = dt.datetime(1970, 1, 1)
_ISO_TIMESTAMP = r"[0-9-]{10}[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?"
_ISO_DAYS = (-354_284, 376_199)  # within the years 1000 to 2999
_NOT_A_BARE_NUMBER = re.compile(r"[^\d.,-]|.-|\..*\.")
_LONG_CLOCK = r"-.*|\d+ days?.*|(?:2[4-9]|[3-9]\d|\d{3,}):[0-5]\d(?::.*)?|\d+:\d\d\.\d+"
_PROBED_CELLS = 10


@dataclass(frozen=True)
class TemporalColumn(QuantityColumn):
    """A column of dates, times of day or durations.

    Attributes
    ----------
    unit : str
        The unit of the model's values.
    bounds : tuple of float
        The least and the greatest of them.
    largest_converted : float
        The largest bare number in text that passes for a value in `unit`.
    formats : tuple of str
        Every layout that the training cells had, the most frequent first.
    """

    unit: ClassVar[str]
    bounds: ClassVar[tuple[float, float]]
    largest_converted: ClassVar[float]
    _native_storage: ClassVar[tuple[str, ...]]
    _remedy: ClassVar[Message] = Message("Correct it")

    formats: tuple[str, ...] = ()

    @classmethod
    def infer(cls, columns: Sequence[TrainingColumn]) -> list[tuple[Self, Floats]]:
        """Return the description and the values of each of a file's columns of this kind."""
        native = [one for one in columns if storage_of(one.cells.type) in cls._native_storage]
        texts = [one for one in columns if one.is_text and cls._recognises(one)]
        sources = [*(column.describe(cls) for column in native), *cls._describe_texts(texts)]
        described = zip([*native, *texts], sources, strict=True)
        return [(source, column.values(source)) for column, source in described]

    @property
    def converted_limit(self) -> float | None:
        """The largest bare number that text may hold in place of a raw cell, by `either_form`."""
        return self.largest_converted if self.either_form else None

    def explain(self, cell: Any, if_missing: Message = LIST_AS_MISSING) -> Message:
        """Return why a cell is invalid, and the remedy."""
        return Message(
            "which is not a {kind:words}{like:words}. {remedy}, or {if_missing}.",
            kind=self.kind,
            like=f" in the layout {self.formats[0]}" if self.formats else "",
            remedy=self._remedy,
            if_missing=if_missing,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return strict JSON, in which the fields of these kinds are under the key "datetime"."""
        saved = super().to_dict()
        keys = [key for key in ("formats", "century_start") if key in saved]
        if keys:
            saved["datetime"] = {key: saved.pop(key) for key in keys}
        return saved

    @classmethod
    @abstractmethod
    def _recognises(cls, column: TrainingColumn) -> bool:
        """Return whether most of the first cells of a column of text are of this kind."""

    @classmethod
    @abstractmethod
    def _describe_texts(cls, columns: Sequence[TrainingColumn]) -> Iterator[Self]:
        """Describe each of a file's columns of text that is of this kind."""


@dataclass(frozen=True)
class DateColumn(TemporalColumn):
    """A column of dates or timestamps. One without a zone counts as UTC.

    Its `formats` have the directives ``%Y %y %m %d %b %B %a %H %I %M %S %f %p %z`` of `strptime`.
    Names are English, in any case, and ``%q`` is a quarter. The time of day is optional, and the
    universal `DATE_LAYOUTS` are read too.

    Attributes
    ----------
    century_start : int
        The first of the hundred years that ``%y`` stands for.
    """

    kind = "date"
    unit = "days since 1970-01-01"
    bounds = (-719_162, 2_932_897)  # the years 1 to 9999
    # A spreadsheet's serial number of a recent date is larger.
    largest_converted = 36_500
    _native_storage = ("date", "timestamp")
    _remedy = Message("Correct it, check {dayfirst:option}")

    century_start: int = 1969

    @classmethod
    def infer(cls, columns: Sequence[TrainingColumn]) -> list[tuple[Self, Floats]]:
        """Return the description and the values of each of a file's columns of dates."""
        by_name = {column.name: column for column in columns}
        return [
            (cls._with_final_century(source, by_name[source.name], days), days)
            for source, days in super().infer(columns)
        ]

    @cached_property
    def patterns(self) -> tuple[str, ...]:
        """The regular expressions of a date without its time of day, in the order of trial."""
        own = (layout_pattern(day_layout(layout)) for layout in self.formats)
        return tuple(dict.fromkeys((*own, *UNIVERSAL_PATTERNS)))

    @property
    def dayfirst(self) -> bool | None:
        """Whether 01/02/2024 is in February, or None if no layout says."""
        layouts = set(map(day_layout, self.formats))
        for order in (True, False):
            if not layouts.isdisjoint(numeric_formats(order)):
                return order
        return None

    @property
    def looks_decimal(self) -> bool:
        """Whether another program would read these dates as numbers, as it does 07.2022."""
        return not DOTTED_MONTHS.keys().isdisjoint(self.formats)

    def to_source(self, value: float) -> dt.datetime:
        """Return days since 1970-01-01 as a datetime."""
        return _EPOCH + dt.timedelta(days=value)

    def with_convention(
        self,
        decimal: str | None = None,
        dayfirst: bool | None = None,
        century: int | None = None,
        missing: Sequence[str] | None = (),
    ) -> Self:
        """Return the column as a file with these options writes it. `missing` adds markers."""
        column = super().with_convention(missing=missing)
        if dayfirst is not None:
            opposite = numeric_formats(not dayfirst)
            kept = [layout for layout in self.formats if day_layout(layout) not in opposite]
            formats = dict.fromkeys((*kept, *numeric_formats(dayfirst)))
            column = replace(column, formats=tuple(formats))
        return column if century is None else replace(column, century_start=century)

    def with_century_of(self, days: Floats) -> Self:
        """Return the column whose two-digit years suit the training dates `days`."""
        return replace(self, century_start=century_start_for(days))

    def is_sound(self) -> bool:
        """Return whether the fields of a loaded column, whose types are right, make sense."""
        try:
            return all(map(re.compile, self.patterns))
        except re.error:
            return False

    def sql(self, cell: "SqlCell") -> "SqlValue":
        """Define the variable that holds a timestamp in exported SQL."""
        from rocfront.sql.datetimes import read_date

        return read_date(
            cell,
            NUMERIC_MARKERS.union(self.missing),
            lambda microseconds: microseconds / scalars.DAY,
            layouts=self.formats,
            day_layouts=list(map(day_layout, self.formats)),
            century_start=self.century_start,
            is_timestamp=self.storage == "timestamp",
        )

    @classmethod
    def _recognises(cls, column: TrainingColumn) -> bool:
        if fixed_layout(column):
            return True
        if not _starts_with(column, lambda cell: date_layout(cell, True)):
            return False
        sample = column.head[:: 1 + len(column.head) // 50]
        return bool(np.mean([_is_date(cell) for cell in sample]) >= 0.7)

    @classmethod
    def _describe_texts(cls, columns: Sequence[TrainingColumn]) -> Iterator[Self]:
        for column, formats in zip(columns, find_date_layouts(columns), strict=True):
            # Unless the option says otherwise, two-digit years are read as the past hundred years.
            century = column.options.century or dt.date.today().year - 99
            yield column.describe(cls, formats=formats, century_start=century)

    def _with_final_century(self, column: TrainingColumn, days: Floats) -> Self:
        """Return the column with the century for later files, given the training dates."""
        if column.options.century is not None:
            return replace(self, century_start=column.options.century)
        if any("%y" in layout for layout in self.formats):
            check_century(column, self.century_start, days)
        return self.with_century_of(days)

    def _parse_text(self, text: str) -> float:
        return scalars.parse_date(text, self.patterns, self.century_start)

    def _parse_texts(self, cells: Cells) -> Floats:
        if not any(layout.startswith("%Y-%d") for layout in self.formats):
            values = _cast_iso(cells)
            if values is not None:
                return values
        # Timestamps are mostly different, but their days and their times of day recur.
        pattern = re.sub(r"\?P<.>", "?:", scalars.DAY_AND_CLOCK)
        days, clocks = pc.extract_regex(cells, f"^{pattern}$").flatten()
        midnight = _each_distinct(
            pc.coalesce(days, cells),
            lambda day: scalars.parse_day(day, self.patterns, self.century_start),
        )
        elapsed = _each_distinct(clocks.fill_null("00:00"), scalars.parse_clock)
        return (midnight + elapsed) / scalars.DAY

    def _convert_native(self, cells: Cells) -> tuple[Floats, Booleans]:
        if storage_of(cells.type) not in self._native_storage:
            return super()._convert_native(cells)
        return to_microseconds(cells) / scalars.DAY, np.zeros(len(cells), dtype=bool)

    def _display(self, value: float) -> str:
        return str(self.to_source(value)).removesuffix(" 00:00:00")


@dataclass(frozen=True)
class TimeColumn(TemporalColumn):
    """A column of times of day."""

    kind = "time"
    unit = "hours since midnight"
    bounds = (0, 24)
    largest_converted = 24
    _native_storage = ("time",)

    def to_source(self, value: float) -> dt.time:
        """Return hours since midnight as a time, at most the last microsecond of the day."""
        return (_EPOCH + dt.timedelta(hours=min(max(value, 0), 24 - 3e-10))).time()

    def sql(self, cell: "SqlCell") -> "SqlValue":
        """Define the variable that holds the seconds since midnight in exported SQL."""
        from rocfront.sql.datetimes import read_time

        return read_time(cell, NUMERIC_MARKERS.union(self.missing), scalars.to_hours)

    @classmethod
    def _recognises(cls, column: TrainingColumn) -> bool:
        if not _starts_with(column, clock_layout):
            return False
        return bool(np.isfinite([scalars.parse_time(cell) for cell in column.head]).mean() >= 0.8)

    @classmethod
    def _describe_texts(cls, columns: Sequence[TrainingColumn]) -> Iterator[Self]:
        for column in columns:
            yield column.describe(cls, formats=find_layouts(column.present, clock_layout))

    def _parse_text(self, text: str) -> float:
        return scalars.parse_time(text)

    def _convert_native(self, cells: Cells) -> tuple[Floats, Booleans]:
        if storage_of(cells.type) not in ("time", "duration"):
            return super()._convert_native(cells)
        hours = np.round(to_microseconds(cells) / scalars.DAY * 24, 10)
        invalid = (hours < 0) | (hours >= 24)
        return np.where(invalid, np.nan, hours), invalid


@dataclass(frozen=True)
class DurationColumn(TemporalColumn):
    """A column of durations.

    Its `formats` are ``"%H:%M:%S"``, ``"%H:%M"`` or ``"%M:%S"`` with a first field of any size,
    ``"days"`` for ``2 days 03:00:00``, or ``"units"`` for ``1h 30m`` and ``PT1H30M``.
    """

    kind = "duration"
    unit = "seconds"
    bounds = (-np.inf, np.inf)
    largest_converted = sys.float_info.max
    _native_storage = ("duration",)

    @property
    def minutes_first(self) -> bool:
        """Whether 1:30 is 90 seconds rather than 90 minutes."""
        return "%M:%S" in self.formats

    def to_source(self, value: float) -> dt.timedelta:
        """Return seconds as a timedelta."""
        return dt.timedelta(seconds=value)

    def sql(self, cell: "SqlCell") -> "SqlValue":
        """Define the variable that holds the seconds in exported SQL."""
        from rocfront.sql.datetimes import read_duration

        markers = NUMERIC_MARKERS.union(self.missing)
        return read_duration(cell, markers, layouts=self.formats, minutes_first=self.minutes_first)

    @classmethod
    def _recognises(cls, column: TrainingColumn) -> bool:
        """Return whether the cells are durations that are neither times of day nor in one unit."""
        if not _starts_with(column, duration_layout):
            return False
        layouts = [duration_layout(cell) for cell in column.head]
        needed_share = 0.8 if len(set(column.head)) > 10 else 1
        if np.mean([layout is not None for layout in layouts]) < needed_share:
            return False
        cells = column.present
        if "units" not in layouts:
            return bool((fullmatch(cells, _LONG_CLOCK) & fullmatch(cells, scalars.ELAPSED)).any())
        if fullmatch(cells, scalars.ISO_DURATION).any() or set(layouts) - {"units", None}:
            return True
        is_code = fullmatch(cells, r"\d+[A-Z]")
        cells = cells.filter(fullmatch(cells, f"(?i:{scalars.IN_UNITS})") & ~is_code)
        units = {
            seconds
            for names, seconds in scalars.UNITS
            if fullmatch(cells, rf"(?i:.*\d ?(?:{names})(?:[^a-z].*)?)").any()
        }
        # Without hours or seconds, as in 1w and 3m, the letter m stands for months.
        has_months = units.isdisjoint((3600, 1)) and fullmatch(cells, r".*\d ?m").any()
        return len(units) > 1 and not has_months

    @classmethod
    def _describe_texts(cls, columns: Sequence[TrainingColumn]) -> Iterator[Self]:
        for column in columns:
            formats = find_layouts(column.present, duration_layout)
            # Players and stopwatches write 59:59, and then 1:00:00.
            has_both = {"%H:%M", "%H:%M:%S"} <= set(formats)
            if has_both and not fullmatch(column.present, r"-?(?:[6-9]\d|\d{3,}):\d\d").any():
                formats = tuple("%M:%S" if layout == "%H:%M" else layout for layout in formats)
            yield column.describe(cls, formats=formats)

    def _parse_text(self, text: str) -> float:
        return scalars.parse_duration(text, self.minutes_first)

    def _convert_native(self, cells: Cells) -> tuple[Floats, Booleans]:
        if storage_of(cells.type) not in ("time", "duration"):
            return super()._convert_native(cells)
        return to_seconds(cells), np.zeros(len(cells), dtype=bool)

    def _display(self, value: float) -> str:
        sign = "-" if value < 0 else ""
        return f"{sign}{self.to_source(abs(value))}"


def _each_distinct(cells: Cells, parse: Callable[[str], float]) -> Floats:
    codes, distinct = factorize(cells)
    return np.array([*map(parse, distinct.to_pylist()), np.nan])[codes]


def _cast_iso(cells: Cells) -> Floats | None:
    """Return the days if all cells are ISO timestamps, either all with a zone or all without."""
    for zone, suffix in ((None, ""), ("UTC", "(?:Z|[+-][0-9]{2}:[0-9]{2})")):
        if all(fullmatch(part, _ISO_TIMESTAMP + suffix).all() for part in (cells[:1], cells)):
            try:
                days = to_microseconds(cells.cast(pa.timestamp("us", zone))) / scalars.DAY
            except pa.ArrowInvalid:
                return None
            return days if ((days > _ISO_DAYS[0]) & (days < _ISO_DAYS[1])).all() else None
    return None


def _starts_with(column: TrainingColumn, layout_of: Callable[[str], str | None]) -> bool:
    """Return whether one of the very first cells has a layout, which rules most columns out."""
    first = column.head[:_PROBED_CELLS]
    return any(map(layout_of, filter(_NOT_A_BARE_NUMBER.search, first)))


def _is_date(cell: str) -> bool:
    layouts = filter(None, (date_layout(cell, dayfirst) for dayfirst in (True, False)))
    readings = (DateColumn("", formats=(layout,)).convert_value(cell) for layout in layouts)
    return any(reading is not None for reading in readings)
