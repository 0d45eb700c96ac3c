"""How a column writes its dates, times of day or durations, and the parsing of such cells."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from rocfront.arrays import Floats
from rocfront.schema.cells import Cells, factorize, fullmatch
from rocfront.schema.parsing import scalars

CENTURY_START = 1969
"""The first of the hundred years that a two-digit year stands for if a model records none."""

MONTH = "(?P<m>0?[1-9]|1[0-2])"
YEAR = "(?P<Y>(?:19|20)[0-9]{2})"
DOTTED_MONTHS = {"%m.%Y": rf"{MONTH}\.{YEAR}", "%Y.%m": rf"{YEAR}\.(?P<m>0[1-9]|1[0-2])"}
"""The layouts that another program would read as a decimal number, and their patterns."""

_MONTH_NAMES = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_FIELDS = {
    "Y": "(?P<Y>[12][0-9]{3}|9999|0001)",
    "y": "(?P<y>[0-9]{2})",
    "q": "(?P<q>[1-4])",
    **{name: f"(?P<{name}>[0-9]{{1,2}})" for name in "mdHMS"},
    "I": "(?P<H>[0-9]{1,2})",
    "f": "(?P<f>[0-9]+)",
    "p": "(?P<p>[AaPp][Mm])",
    "z": "(?P<z>Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?)",
    **dict.fromkeys("bB", f"(?P<b>(?i:{_MONTH_NAMES}))"),
    **dict.fromkeys("aA", "(?P<a>(?i:mon|tue|wed|thu|fri|sat|sun)[A-Za-z]{0,6})"),
}
_TRAILING_CLOCK = re.compile(r"(?:T|:|,? +)%[HI]:%M(?::%S(?:\.%f)?)?(?: ?%p)?(?: ?%z|Z)?$")
_ISO_TIMESTAMP = r"[0-9-]{10}[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?"
_ISO_DAYS = (-354_285, 376_200)  # the years 1000 to 2999


def _expand(template: str) -> str:
    return re.sub("%(.)", lambda match: _FIELDS[match[1]], template)


UNAMBIGUOUS = tuple(
    _expand(template)
    for template in (
        "%Y[-/.]%m[-/.]%d",
        "%Y-(?P<m>0[1-9]|1[0-2])",
        r"(?:%a,? )?%d[-./ ]*%b\.?[-,/ ]*(?:%Y|%y)",
        r"(?:%a,? )?%b\.? +%d,? %Y",
        r"%b[- ]?%Y",
        "%Y[Mm]%m",
        "%Y[- ]?[Qq]%q",
        "%q Q %Y",
    )
)
"""The patterns of the dates that any date column accepts, since they have one reading only."""


MONTHS_AND_QUARTERS = tuple(
    _expand(template)
    for template in (
        f"{MONTH}[-/]{YEAR}",
        f"{YEAR}/(?P<m>0[1-9]|1[0-2])",
        r"%b(?:/|\.? |, )%Y",
        "%Y[-/ ]%b",
        "[Qq]%q[-/ ]%Y",
    )
)
"""The patterns of further layouts, which a column accepts only if its training cells had them."""


def years_of(days: Floats) -> NDArray[np.int64]:
    """Return the years of the days since 1970-01-01 that are not missing."""
    known = np.floor(days[np.abs(days) < 1e6]).astype(np.int64)
    return known.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970


def century_start_for(training_years: ArrayLike) -> int:
    """Return the first of the hundred years that two digits stand for in a column of dates.

    The last is this year. Dates that run up to the present get up to ten more, for later files.
    """
    this_year, years = datetime.date.today().year, np.asarray(training_years)
    years = years[np.abs(years - this_year) < 100]
    if not len(years) or years.max() < this_year - 15:
        return this_year - 99
    earliest, latest = int(years.min()), int(years.max())
    # The years in between go to the nearer end of the training dates.
    midpoint = (latest + earliest + 99) // 2
    last = min(midpoint, max(latest, this_year) + 10)
    return max(last, latest, this_year) - 99


def numeric_formats(dayfirst: bool) -> tuple[str, ...]:
    """Return the layouts that have the year last, and day and month as numbers in this order."""
    fields = ("%d", "%m") if dayfirst else ("%m", "%d")
    return tuple(mark.join((*fields, year)) for year in ("%Y", "%y") for mark in "/.-")


def day_layout(layout: str) -> str:
    """Return a layout without the time of day at its end."""
    return _TRAILING_CLOCK.sub("", layout)


def layout_pattern(layout: str) -> str:
    """Return a layout's regular expression, with groups that are named after the directives."""
    parts = re.findall("%.|.", layout, re.DOTALL)
    pattern = "".join(
        _FIELDS[part[1]] if part[1:] in _FIELDS else re.escape(part[-1]) for part in parts
    )
    # Numbers that touch can be told apart only by their widths.
    return pattern.replace("{1,2}", "{2}") if re.search("%[YymdHM]%[YymdHMS]", layout) else pattern


@dataclass(frozen=True)
class DatetimeFormat:
    """The layouts in which a column of text writes its dates, times of day or durations.

    Attributes
    ----------
    formats : tuple of str
        Every layout that the training cells had, the most frequent first, in the directives
        ``%Y %y %m %d %b %B %a %H %I %M %S %f %p %z`` of `strptime`. Names are English, in any case,
        and ``%q`` is a quarter. The time of day is optional, and `UNAMBIGUOUS` dates are read too.
        A duration has ``"%H:%M:%S"``, ``"%H:%M"`` or ``"%M:%S"`` with a first field of any size,
        ``"days"`` for ``2 days 03:00:00``, or ``"units"`` for ``1h 30m`` and ``PT1H30M``.
    century_start : int
        The first of the hundred years that ``%y`` stands for.
    padded : bool
        Whether every day, month and hour of the training cells had two digits.
    """

    formats: tuple[str, ...] = ()
    century_start: int = CENTURY_START
    padded: bool = True

    @cached_property
    def patterns(self) -> tuple[str, ...]:
        """The regular expressions of a date without its time of day, in the order of trial."""
        own = (layout_pattern(day_layout(layout)) for layout in self.formats)
        return tuple(dict.fromkeys((*own, *UNAMBIGUOUS)))

    @property
    def dayfirst(self) -> bool | None:
        """Whether 01/02/2024 is in February, or None if no layout says."""
        layouts = set(map(day_layout, self.formats))
        return next((o for o in (True, False) if layouts & set(numeric_formats(o))), None)

    @property
    def looks_decimal(self) -> bool:
        """Whether another program would read these dates as numbers, as it does 07.2022."""
        return not DOTTED_MONTHS.keys().isdisjoint(self.formats)

    @property
    def minutes_first(self) -> bool:
        """Whether the duration 1:30 is 90 seconds rather than 90 minutes."""
        return "%M:%S" in self.formats

    def with_order(self, dayfirst: bool) -> Self:
        """Return the format that reads day and month in this order, whatever separates them."""
        opposite = numeric_formats(not dayfirst)
        kept = [layout for layout in self.formats if day_layout(layout) not in opposite]
        return replace(self, formats=tuple(dict.fromkeys((*kept, *numeric_formats(dayfirst)))))

    def parse_text(self, kind: str, text: str) -> float:
        """Return the value of one trimmed "date", "time" or "duration", or NaN if it is none."""
        if kind == "date":
            return scalars.parse_date(text, self.patterns, self.century_start)
        if kind == "time":
            return scalars.parse_time(text)
        return scalars.parse_duration(text, self.minutes_first)

    def parse_texts(self, kind: str, cells: Cells) -> Floats:
        """Return what `parse_text` gives for each cell."""
        if kind != "date":
            return _each_distinct(cells, lambda text: self.parse_text(kind, text))
        may_be_iso = not any(layout.startswith("%Y-%d") for layout in self.formats)
        if may_be_iso and (values := _cast_iso(cells)) is not None:
            return values
        # Timestamps are mostly different, but their days and their times of day recur.
        days, clocks = split_clock(cells)
        start = _each_distinct(
            days, lambda d: scalars.parse_day(d, self.patterns, self.century_start)
        )
        elapsed = _each_distinct(clocks, lambda clock: scalars.parse_clock(clock) if clock else 0)
        return (start + elapsed) / scalars.DAY


def split_clock(cells: Cells) -> tuple[Cells, Cells]:
    """Return each date without its time of day, and that time or an empty string."""
    pattern = re.sub(r"\?P<.>", "?:", scalars.DAY_AND_CLOCK)
    parts = pc.extract_regex(cells, f"^{pattern}$")
    days, clocks = parts.flatten()
    return pc.coalesce(days, cells), clocks.fill_null("")


def _each_distinct(cells: Cells, parse: Callable[[str], float]) -> Floats:
    codes, distinct = factorize(cells)
    return np.array([*map(parse, distinct.to_pylist()), np.nan])[codes]


def _cast_iso(cells: Cells) -> Floats | None:
    """Return the days if all cells are ISO timestamps, either all with a zone or all without."""
    for zone, suffix in ((None, ""), ("UTC", "(?:Z|[+-][0-9]{2}:[0-9]{2})")):
        if all(fullmatch(part, _ISO_TIMESTAMP + suffix).all() for part in (cells[:1], cells)):
            try:
                stamps = cells.cast(pa.timestamp("us", zone)).cast(pa.int64())
            except pa.ArrowInvalid:
                return None
            days: Floats = stamps.to_numpy(zero_copy_only=False) / scalars.DAY
            return days if ((days > _ISO_DAYS[0] + 1) & (days < _ISO_DAYS[1] - 1)).all() else None
    return None
