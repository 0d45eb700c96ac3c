"""The layouts of dates, times of day and durations, in the directives of `strptime`.

To support another way of writing dates, add an entry to `DATE_LAYOUTS`. Inference records the
layouts that a column has, and the parser and the SQL and Python exports follow from that record.

Two things are ambiguous, the order of day and month and the century of a two-digit year. Each is
settled by one rule, and where that rule has too little evidence, an error names the option to set.

Layouts are matched by regular expressions and not by `strptime`, which takes the names of months
from the locale, has no quarters, and fixes the century of a two-digit year.
"""

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.messages import Message
from rocfront.schema import scalars
from rocfront.schema.cells import Cells, fullmatch, one_per_shape
from rocfront.schema.column import TrainingColumn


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
_UP_TO_12 = r"(?:0?\d|1[0-2])"
_ABOVE_12 = r"(?:1[3-9]|[23]\d)"
_THREE_SHORT_FIELDS = re.compile(r"(\d\d)[-/.]\d\d[-/.](\d\d)\b")
_DAYS = 31
_NEAR_YEARS = 15
_DUE = re.compile(r"(?<![a-z])due|expir|maturity|deadline", re.IGNORECASE)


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


def find_layouts(cells: Cells, layout_of: Callable[[str], str | None]) -> tuple[str, ...]:
    """Return the layouts of text without nulls, the most frequent first."""
    layouts = Counter[str | None]()
    for text, count in one_per_shape(cells).items():
        layouts[layout_of(text)] += count
    return tuple(layout for layout, _ in layouts.most_common() if layout)


def find_date_layouts(columns: Sequence[TrainingColumn]) -> Iterator[tuple[str, ...]]:
    """Yield the layouts of each of a file's columns of dates in text."""
    evidence = {one.name: _order_evidence(one) for one in columns if not fixed_layout(one)}
    in_file = sum(evidence.values(), Counter[bool]())
    for column in columns:
        layout = fixed_layout(column)
        if layout:
            yield (layout,)
        else:
            dayfirst = _day_comes_first(column, evidence[column.name], in_file)
            yield find_layouts(column.present, partial(date_layout, dayfirst=dayfirst))


def fixed_layout(column: TrainingColumn) -> str | None:
    """Return the layout that the file declares, or that of months such as 07.2022 in every cell."""
    if column.name in column.raw.declared_formats:
        return column.raw.declared_formats[column.name]
    if column.declared_type == "number" or not column.head:
        return None
    for layout, pattern in DOTTED_MONTHS.items():
        if not all(re.fullmatch(pattern, cell) for cell in column.head):
            continue
        if not fullmatch(column.present, pattern).all():
            return None
        months = pc.unique(pc.extract_regex(column.present, pattern).field("m")).to_pylist()
        # An exchange rate from 1.1950 to 1.2050 has a single value in the place of the month.
        return layout if len(months) > 1 or months[0].startswith("0") else None
    return None


def _order_evidence(column: TrainingColumn) -> Counter[bool]:
    """Count the dates that only a day first (True) or a month first (False) can explain."""
    rows = column.counts * column.is_present
    day_first = fullmatch(column.distinct, f"{_ABOVE_12}[-/.]{_UP_TO_12}[-/.].*")
    month_first = fullmatch(column.distinct, f"{_UP_TO_12}[-/.]{_ABOVE_12}[-/.].*")
    return +Counter({True: int(rows[day_first].sum()), False: int(rows[month_first].sum())})


def _day_comes_first(column: TrainingColumn, own: Counter[bool], in_file: Counter[bool]) -> bool:
    """Return the order by the column's own dates, by the file's, or by points between the fields.

    A single date does not settle ten others.
    """
    if column.options.dayfirst is not None:
        return column.options.dayfirst
    _check_year_is_last(column)
    ambiguous = column.is_present & fullmatch(column.distinct, f"(?:{_UP_TO_12}[-/.]){{2}}.*")
    evidence = own or (in_file if len(in_file) == 1 else None)
    if evidence and (in_file.total() > 1 or column.counts[ambiguous].sum() < 10):
        return evidence[True] >= evidence[False]
    has_points = fullmatch(column.distinct.filter(ambiguous), r"\d+\..*").all()
    if ambiguous.any() and (in_file[False] or not has_points):
        problem = "where the day or the month may come first. Set {dayfirst:option}."
        column.refuse(ambiguous, problem)
    return True


def _check_year_is_last(column: TrainingColumn) -> None:
    """Raise if dates such as 24-05-17 have a few first fields, and the days of a month last."""
    matches = [*filter(None, map(_THREE_SHORT_FIELDS.match, column.head))]
    firsts = {int(match[1]) for match in matches}
    lasts = {int(match[2]) for match in matches}
    if len(lasts) > max(12, 2 * len(firsts)) and min(lasts) >= 1 and 28 <= max(lasts) <= 31:
        column.refuse(
            fullmatch(column.distinct, f"{_THREE_SHORT_FIELDS.pattern}.*"),
            "where the year seems to come first. Write it with four digits, or if it comes last, "
            "set {dayfirst:option}.",
        )


def _years_of(days: Floats) -> NDArray[np.int64]:
    """Return the years of the days since 1970-01-01 that are not missing."""
    known = np.floor(days[np.abs(days) < 1e6]).astype(np.int64)
    return known.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970


def century_start_for(days: Floats) -> int:
    """Return the first of the hundred years that two digits stand for, given the training dates.

    The last is this year. Dates that run up to the present get up to ten more, for later files.
    """
    this_year = dt.date.today().year
    years = _years_of(days)
    years = years[(this_year - 100 < years) & (years <= this_year)]
    if not len(years) or years.max() < this_year - 15:
        return this_year - 99
    # The years in between go to the nearer end of the training dates.
    midpoint = int(years.min() + years.max() - 99) // 2
    return min(max(midpoint, this_year - 99), this_year - 89)


def check_century(column: TrainingColumn, start: int, days: Floats) -> None:
    """Warn of two-digit years in the last century, or raise if they seem to lie in the future."""
    years = np.unique(_years_of(days))
    # A year such as 9999 stands for "never", and was written with four digits.
    years = years[(start <= years) & (years < start + 100)]
    this_year = dt.date.today().year
    if not len(years) or years[0] // 100 == this_year // 100:
        return
    remedy = Message(
        "Set {century:option} to the first of the hundred years that two digits stand for, such as "
        "{start} or {centred}.",
        start=start,
        centred=this_year - 50,
    )
    gap_to_next_century = years[0] + 100 - years[-1]
    is_cut_in_two = np.diff(years).max(initial=0) > 30 and gap_to_next_century <= _NEAR_YEARS
    are_all_near = years[-1] < start + _NEAR_YEARS
    is_named_due = years[0] < this_year - 50 and _DUE.search(column.name)
    if is_cut_in_two or are_all_near or is_named_due:
        column.refuse_rows(
            days == np.nanmin(days),
            "which may be in {early} or {late}. {remedy}",
            early=years[0],
            late=years[0] + 100,
            remedy=remedy,
        )
    column.warn(
        "last_century",
        "Read the two-digit years of {column:name} as {first} to {last}. {remedy}",
        first=years[0],
        last=years[-1],
        remedy=remedy,
    )


def may_be_dates(cells: Cells, values: Floats) -> bool:
    """Return whether the numbers of a time column may be dates such as 07.22, 47.2022 or 2022.7."""
    if fullmatch(cells, r"\d\d?[.,](?:19|20)\d\d?").all():
        return bool(np.ptp(values) >= 1)
    if fullmatch(cells, r"(?:19|20)\d\d[.,](?:[1-9]|[1-4]\d|5[0-3])").all():
        has_two_digits = fullmatch(cells, r".*[.,]\d\d")
        return bool(has_two_digits.any() and not has_two_digits.all())
    if not fullmatch(cells, r"(?:0?[1-9]|[12]\d|3[01])[.,]\d\d").all():
        return False
    # The fractions of a quantity spread from .00 to .99, unlike months, days or recent years.
    first_fields, second_fields = np.divmod((values * 100).round(), 100)
    return bool(np.ptp(first_fields) > 0 and 0 < np.ptp(second_fields) <= _DAYS)
