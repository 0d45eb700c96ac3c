"""The layouts of dates, times of day and durations, in the directives of `strptime`.

To support another way of writing dates, add an entry to `DATE_LAYOUTS`. Inference records the
layouts that a column has, and the parser and the SQL and Python exports follow from that record.

Layouts are matched by regular expressions and not by `strptime`, which takes the names of months
from the locale, has no quarters, and fixes the century of a two-digit year.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rocfront.arrays import Floats
from rocfront.schema import scalars
from rocfront.schema.cells import Cells, factorize, fullmatch


class DateLayout(NamedTuple):
    """A way to write a date, which a time of day may follow.

    Attributes
    ----------
    template : str
        A regular expression in which the directives of `_FIELDS` stand for the fields.
    is_universal : bool
        Whether every date column accepts it. Otherwise only one whose training cells had it does.
    """

    template: str
    is_universal: bool = False


_MONTH = "(?P<m>0?[1-9]|1[0-2])"
_PADDED_MONTH = "(?P<m>0[1-9]|1[0-2])"
_RECENT_YEAR = "(?P<Y>(?:19|20)[0-9]{2})"

DATE_LAYOUTS = (
    DateLayout("%a %b %d %H:%M:%S %Y"),  # Fri May 17 10:30:00 2024
    DateLayout("%Y[-/.]%m[-/.]%d", is_universal=True),  # 2024-05-17
    DateLayout(f"%Y-{_PADDED_MONTH}", is_universal=True),  # 2024-05
    DateLayout(r"(?:%a,? )?%d[-./ ]*%b\.?[-,/ ]*(?:%Y|%y)", is_universal=True),  # 17MAY2024
    DateLayout(r"(?:%a,? )?%b\.? +%d,? %Y", is_universal=True),  # May 17, 2024
    DateLayout("%b[- ]?%Y", is_universal=True),  # MAY2024
    DateLayout("%Y[Mm]%m", is_universal=True),  # 2024m5
    DateLayout("%Y[- ]?[Qq]%q", is_universal=True),  # 2024q2
    DateLayout("%q Q %Y", is_universal=True),  # 2 Q 2024
    DateLayout(f"{_MONTH}[-/]{_RECENT_YEAR}"),  # 05/2024
    DateLayout(f"{_RECENT_YEAR}/{_PADDED_MONTH}"),  # 2024/05
    DateLayout(r"%b(?:/|\.? |, )%Y"),  # May/2024
    DateLayout("%Y[-/ ]%b"),  # 2024-May
    DateLayout("[Qq]%q[-/ ]%Y"),  # Q2 2024
)
"""The layouts that have one reading, in the order of trial. `numeric_formats` has the others."""

DOTTED_MONTHS = {
    "%m.%Y": rf"{_MONTH}\.{_RECENT_YEAR}",
    "%Y.%m": rf"{_RECENT_YEAR}\.{_PADDED_MONTH}",
}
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
# Version numbers such as 1.2.10 are no dates.
_VERSION = re.compile(r"(?:\d[-.]\d\d?|\d\d[-.]\d)[-.]\d\d(?!\d)")
_MAX_SHAPES = 5000
_SAMPLE_ROWS = 200
_WEEKS = 53
_DAYS = 31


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
    pattern = "".join(_FIELDS.get(part[1:]) or re.escape(part[-1]) for part in parts)
    # Numbers that touch can be told apart only by their widths.
    return pattern.replace("{1,2}", "{2}") if re.search("%[YymdHM]%[YymdHMS]", layout) else pattern


def _template_pattern(layout: DateLayout) -> str:
    return re.sub("%(.)", lambda match: _FIELDS[match[1]], layout.template)


UNIVERSAL_PATTERNS = tuple(_template_pattern(one) for one in DATE_LAYOUTS if one.is_universal)
"""The regular expressions of the dates that every date column accepts."""

_PATTERNS_BY_ORDER = {
    dayfirst: (
        *map(layout_pattern, numeric_formats(dayfirst)),
        *map(_template_pattern, DATE_LAYOUTS),
    )
    for dayfirst in (True, False)
}


def date_layout(text: str, dayfirst: bool) -> str | None:
    """Return the layout of a cell that looks like a date, whether or not that day exists."""
    if _VERSION.match(text):
        return None
    day = text
    rest = ""
    parts = re.fullmatch(scalars.DAY_AND_CLOCK, text)
    if parts:
        day = parts["day"]
        between = text[len(day) : parts.start("clock")]
        rest = between + (clock_layout(parts["clock"], scalars.ZONE) or "")
    for pattern in _PATTERNS_BY_ORDER[dayfirst]:
        match = re.fullmatch(pattern, day)
        if match:
            return _with_directives(match) + rest
    return None


def clock_layout(text: str, ending: str = "") -> str | None:
    """Return the layout of a cell that looks like a time of day, and then matches `ending`."""
    match = re.fullmatch(scalars.CLOCK + ending, text)
    # Browsers and Java put a non-breaking space before AM and PM.
    return re.sub(r"\s", " ", _with_directives(match)) if match else None


def duration_layout(text: str) -> str | None:
    """Return the layout of a cell that is a duration. `DurationColumn` lists the layouts."""
    match = re.fullmatch(scalars.ELAPSED, text)
    if match is None:
        return None if np.isnan(scalars.parse_duration(text, False)) else "units"
    if match["days"]:
        return "days"
    if match["third"]:
        return "%H:%M:%S.%f" if match["fraction"] else "%H:%M:%S"
    return "%M:%S.%f" if match["fraction"] else "%H:%M"


def _with_directives(match: re.Match[str]) -> str:
    """Return the text of a match with a directive of `strptime` in place of each group."""
    text = match.string
    fields = match.groupdict()
    for name in sorted(filter(fields.get, fields), key=match.start, reverse=True):
        directive = name
        if name in "ab" and len(fields[name]) > 3:
            directive = name.upper()
        elif name == "H" and fields.get("p"):
            directive = "I"
        text = f"{text[: match.start(name)]}%{directive}{text[match.end(name) :]}"
    return text


def find_layouts(
    cells: Cells, layout_of: Callable[[str], str | None]
) -> tuple[tuple[str, ...], bool]:
    """Return the layouts of text without nulls, the most frequent first, and whether it is padded.

    Cells that differ only in their digits have one shape, and one cell of each shape is looked at.
    """
    _, offsets, data = cells.buffers()
    characters = np.frombuffer(data, np.uint8)
    is_digit = (characters >= ord("0")) & (characters <= ord("9"))
    zeroed = pa.py_buffer(np.where(is_digit, np.uint8(ord("0")), characters))
    shapes = pa.Array.from_buffers(cells.type, len(cells), [None, offsets, zeroed], 0, cells.offset)
    _, rows, counts = np.unique(factorize(shapes)[0], return_index=True, return_counts=True)
    layouts = Counter[str]()
    padded = True
    for text, count in zip(cells.take(rows[:_MAX_SHAPES]).to_pylist(), counts, strict=False):
        layout = layout_of(text)
        if layout:
            layouts[layout] += count
            whole_seconds = re.sub(r"(:\d\d)\.\d+", r"\1", text)
            padded &= not re.search(r"(?<!\d)\d(?!\d)", whole_seconds)
    return tuple(layout for layout, _ in layouts.most_common()), padded


def has_year_as_fraction(values: Floats) -> bool:
    """Return whether the numbers are all several months or weeks with a year, such as 47.2022."""
    for part in (values[:_SAMPLE_ROWS], values):
        periods, years = np.divmod((part[np.isfinite(part)] * 10_000).round(6), 10_000)
        if not np.isin(years, range(1900, 2100)).all():
            return False
    found = np.unique(periods)
    return len(found) > 1 and bool(found[0] >= 1 and found[-1] <= _WEEKS)


def may_be_dates(cells: Cells, values: Floats) -> bool:
    """Return whether the numbers of a time column may be dates such as 07.22, 17.05 or 2022.7."""
    if has_year_as_fraction(values):
        return True
    if fullmatch(cells, r"(?:19|20)\d\d[.,](?:[1-9]|[1-4]\d|5[0-3])").all():
        has_two_digits = fullmatch(cells, r".*[.,]\d\d")
        return bool(has_two_digits.any() and not has_two_digits.all())
    if not fullmatch(cells, r"(?:0?[1-9]|[12]\d|3[01])[.,]\d\d").all():
        return False
    # The fractions of a quantity spread from .00 to .99, unlike months, days or recent years.
    first_fields, second_fields = np.divmod((values * 100).round(), 100)
    return bool(np.ptp(first_fields) > 0 and 0 < np.ptp(second_fields) <= _DAYS)
