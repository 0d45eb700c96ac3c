"""The conversion of a source column's cells to timestamps, times of day or durations.

Every function takes `markers`, all the missing-value markers of the column. Text is in lower case.
"""

import re
import string
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlglot import exp

from rocfront.errors import RocfrontError
from rocfront.sql.cells import NARROW_SPACES, SqlCell, SqlValue, cleaned
from rocfront.sql.query import (
    DIGITS,
    Query,
    Sql,
    binary,
    call,
    case,
    cast,
    negation,
    node,
    one_of,
    times,
    total,
)

FromMicroseconds = Callable[[int], float]
"""Gives the model's value of a number of microseconds."""

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_ISO = "%Y-%m-%d"
_SEPARATORS = "-/., "
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Milliseconds are rewritten to z, so that each unit has its own letter.
_UNITS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1, "z": 0.001}


def read_date(
    cell: SqlCell,
    markers: Collection[str],
    from_microseconds: FromMicroseconds,
    *,
    layouts: Sequence[str],
    day_layouts: Sequence[str],
    century_start: int,
    is_timestamp: bool,
) -> SqlValue:
    """Convert a cell to a timestamp in UTC.

    `layouts` are those of training, and `day_layouts` the same without a time of day at the end.
    `is_timestamp` says that training had native timestamps.
    """
    query = cell.query
    has_clock = is_timestamp or any("%M" in layout for layout in layouts)
    text = _lower_text(cell, query.text(cell.column), NARROW_SPACES if has_clock else "")
    days = []
    parsed = [_ISO, *day_layouts]
    if not has_clock:
        days.append((_is_iso(query, text), query.to_timestamp(query.replace(text, "t", " "))))
        # Without regular expressions, the cast takes only months and days of two digits.
        parsed = [layout for layout in day_layouts if layout != _ISO or not query.has_regexes]
    for parts in sorted(dict.fromkeys(_parts(cell, layout) for layout in parsed), key=_precedence):
        days.append(
            (_has_layout(query, text, parts, has_clock), _day(query, text, parts, century_start))
        )
    value = case(*days)
    if has_clock:
        clock = _with_clock_at_first_colon(cell, text, layouts)
        value = query.add_seconds(value, _seconds_in_utc(cell, clock))

    def literals(threshold: float) -> list[Sql]:
        low, high = ((limit - _EPOCH) // _MICROSECOND for limit in (datetime.min, datetime.max))
        least = _least(from_microseconds, threshold, low, high)
        moment = _EPOCH + min(least, high) * _MICROSECOND
        return [query.moment(moment.isoformat(" ").removesuffix(" 00:00:00"))]

    return SqlValue(_checked(cell, text, value, markers, query.timestamp_type), literals)


def read_time(
    cell: SqlCell, markers: Collection[str], from_microseconds: FromMicroseconds
) -> SqlValue:
    """Convert a cell to the seconds since midnight."""
    query = cell.query
    text = _lower_text(cell, query.text(cell.column), NARROW_SPACES)
    clock = _Clock.find(cell, text)
    starts_with_clock = query.matches(text, ["[0-9]:[0-9][0-9]*", "[0-9][0-9]:[0-9][0-9]*"])
    value = case((exp.and_(starts_with_clock, clock.zone.eq("")), clock.since_midnight(text)))

    def literals(threshold: float) -> list[Sql]:
        return [_seconds_literal(query, _least(from_microseconds, threshold, 0, 86_400 * 10**6))]

    return SqlValue(_checked(cell, text, value, markers, query.double_type), literals)


def read_duration(
    cell: SqlCell, markers: Collection[str], *, layouts: Sequence[str], minutes_first: bool
) -> SqlValue:
    """Convert a cell to seconds. With `minutes_first`, 1:30 is 90 seconds."""
    query = cell.query
    text = _lower_text(cell, query.interval_text(cell.column), "")
    sign = case((text.like("-%"), -1), default=1)
    branches = [_elapsed(cell, text, sign, layouts, minutes_first)]
    if "units" in layouts:
        # Only the s of seconds may remain, so the plurals of the other units lose theirs.
        amounts = query.replace(text, "ms", "z")
        for plural in ("ks", "ys", "rs", "ns", "es"):
            amounts = query.replace(amounts, plural, "x")
        amounts = cell.bind_text("amounts", amounts)
        parts = [times(_number_before(query, amounts, u), size) for u, size in _UNITS.items()]
        has_units = query.matches(text, ["*[0-9]*[wdhms]*"], "[^:]*[0-9] ?[wdhms][^:]*")
        branches.append((has_units, times(sign, total(*parts))))

    def literals(threshold: float) -> list[Sql]:
        least = _least(lambda count: count / 1e6, threshold, -(2**61), 2**61)
        return [_seconds_literal(query, least, is_exact="units" not in layouts)]

    return SqlValue(_checked(cell, text, case(*branches), markers, query.double_type), literals)


def _lower_text(cell: SqlCell, text: Sql, inner: str) -> Sql:
    return cell.bind_text("text", call("LOWER", cell.query.clean(text, inner)))


def _checked(cell: SqlCell, text: Sql, value: Sql, markers: Collection[str], type_name: str) -> Sql:
    """Return the variable for a `value`, which stops the query if it is NULL and no marker."""
    is_marker = cell.is_among(text, (cleaned(marker).lower() for marker in markers))
    checked = call("COALESCE", value, cell.failure(text, type_name))
    return cell.query.bind(cell.name, "value", case((negation(is_marker), checked)), type_name)


def _least(from_microseconds: FromMicroseconds, threshold: float, low: int, high: int) -> int:
    """Return the fewest microseconds in a range whose value reaches a threshold."""
    return low + bisect_left(range(low, high), threshold, key=from_microseconds)


def _seconds_literal(query: Query, microseconds: int, is_exact: bool = True) -> Sql:
    """Return a threshold in seconds."""
    seconds, fraction = divmod(microseconds, 10**6)
    if fraction or not is_exact:
        # The model rounds to microseconds, and a sum of fractions may fall just short of one.
        return query.double((microseconds - 0.5) / 1e6)
    return node(seconds)


# The day of a date


class _Part(NamedTuple):
    """A field of a layout, or the text between two.

    `directive` is its letter in `strptime`, if it has one. It consists of `characters`, and
    `width` is their number if that is fixed.
    """

    directive: str
    characters: str
    width: int | None = None

    @property
    def regex(self) -> str:
        if self.width is None:
            return self._class + ("{1,2}" if self.directive in ("d", "m") else "+")
        return self._class + (f"{{{self.width}}}" if self.width > 1 else "")

    @property
    def glob(self) -> str:
        """A pattern that matches at least what `regex` does."""
        return self._class * self.width if self.width else f"{self._class}*"

    @property
    def _class(self) -> str:
        ranges = self.characters.replace(DIGITS, "0-9").replace(string.ascii_lowercase, "a-z")
        # MySQL takes [:] for the start of a named class.
        return ranges if ranges == ":" else f"[{ranges}]"


def _parts(cell: SqlCell, layout: str) -> tuple[_Part, ...]:
    """Return the parts of a layout, or raise if SQL cannot read it."""
    if re.search(r"^%Y-%d|%[HI](?!:%M)|%[^YymdqaAbBHIMSfpz]|[\\\[\]^]", layout):
        raise RocfrontError(
            f"Column {cell.name!r} holds dates written as {layout}, which exported SQL cannot "
            "read. Convert the column in the training table and in the database and fit again, or "
            "export the rule as Python."
        )
    # Numbers that touch can be told apart only by their widths.
    usual_width = 2 if re.search("%[Yymd]%[Yymd]", layout) else None
    widths = {"Y": 4, "y": 2, "q": 1}
    parts = []
    for token in re.findall(f"%.|[{_SEPARATORS}]+|.", layout):
        if token[0] in _SEPARATORS:
            parts.append(_Part("", _SEPARATORS))
        elif token[0] != "%":
            parts.append(_Part("", token.lower(), 1))
        elif token[1] in "aAbBp":
            parts.append(_Part(token[1].lower(), string.ascii_lowercase))
        elif token[1] == "z":
            parts.append(_Part("z", f"-+:{DIGITS}utcgmz"))
        else:
            parts.append(_Part(token[1], DIGITS, widths.get(token[1], usual_width)))
    return tuple(parts)


def _precedence(parts: Sequence[_Part]) -> tuple[int, bool, bool]:
    """Order layouts so that none takes another's cells, even by the loose globs."""
    directives = {part.directive for part in parts} - {"", "a"}
    return -len(directives), "b" not in directives, "y" in directives


def _is_iso(query: Query, text: Sql) -> Sql:
    regex = "[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([ t][0-9]{2}:[0-9:.]+)?"
    return query.matches(text, ["[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*"], regex)


def _has_layout(query: Query, text: Sql, parts: Sequence[_Part], has_clock: bool) -> Sql:
    """Return whether `text` has this layout, which with `has_clock` a time of day may follow."""
    glob = "".join(part.glob for part in parts)
    regex = "".join(part.regex for part in parts)
    if has_clock:
        return query.matches(text, [glob, f"{glob}[^0-9]*:*"], f"{regex}([^0-9].*:.*)?")
    test = query.matches(text, [glob], regex)
    return test if query.has_regexes else exp.and_(test, negation(text.like("%:%")))


def _day(query: Query, text: Sql, parts: Sequence[_Part], century_start: int) -> Sql:
    fields = {
        part.directive: _field(query, text, parts[:position], part)
        for position, part in enumerate(parts)
        if part.directive in ("Y", "y", "m", "b", "q", "d")
    }
    if "y" in fields:
        since_start = query.remainder(total(fields["y"], 100 - century_start % 100), 100)
        fields["Y"] = total(century_start, since_start)
    if "b" in fields:
        fields["m"] = case(*((name, k) for k, name in enumerate(_MONTHS, 1)), of=fields["b"])
    if "q" in fields:
        fields["m"] = binary(exp.Sub, times(fields["q"], 3), 2)
    return query.make_date(fields.get("Y", 1970), fields.get("m", 1), fields.get("d", 1))


def _field(query: Query, text: Sql, before: Sequence[_Part], wanted: _Part) -> Sql:
    """Return a field of a date: an integer, or the first three letters of a month."""
    for part in before:
        if part.width:
            text = query.substring(text, 1 + part.width)
        else:
            text = query.skip(text, part.characters)
    if wanted.directive == "b":
        return query.substring(text, 1, 3)
    if wanted.width:
        return cast(query.substring(text, 1, wanted.width), query.integer_type)
    return query.leading_integer(text)


# The time of day


class _Clock(NamedTuple):
    """The three numbers around the first colons of a cell, 0 if absent, and the text after them."""

    first: Sql
    second: Sql
    third: Sql
    zone: Sql

    @classmethod
    def find(cls, cell: SqlCell, text: Sql) -> "_Clock":
        query = cell.query
        colon = query.position(query.concatenate(text, ":"), ":")
        rest = cell.bind_text("minutes", query.substring(text, total(colon, 1)))
        after_second = query.skip(rest, f"{DIGITS}.")
        third = query.leading_number(query.substring(after_second, 2))
        return cls(
            first=_number_before(query, text, ":"),
            second=call("COALESCE", query.leading_number(rest), 0),
            third=case((after_second.like(":%"), third), default=0),
            zone=query.skip(rest, f"{DIGITS}:. apm"),
        )

    @property
    def seconds(self) -> Sql:
        return total(times(self.first, 3600), times(self.second, 60), self.third)

    def since_midnight(self, text: Sql) -> Sql:
        """Return the seconds of a time of day, which `text` may mark with AM or PM."""
        shift = case(
            (exp.and_(text.like("%:%pm%"), self.first < 12), 43_200),
            (exp.and_(text.like("%:%am%"), self.first.eq(12)), -43_200),
            default=0,
        )
        return total(self.seconds, shift)


def _number_before(query: Query, text: Sql, mark: str) -> Sql:
    return call("COALESCE", query.number_before(text, mark), 0)


def _with_clock_at_first_colon(cell: SqlCell, text: Sql, layouts: Sequence[str]) -> Sql:
    """Return `text`, without its day if a colon follows that, as in 17MAY2024:10:30:00."""
    if not any(re.search("%[Yyd]:%[HI]", layout) for layout in layouts):
        return text
    query = cell.query
    rest = query.substring(text, total(query.position(text, ":"), 1))
    is_usual = query.matches(text, ["*[0-9,][ t][0-9]:*", "*[0-9,][ t][0-9][0-9]:*"])
    return cell.bind_text("clock", case((is_usual, text), default=rest))


def _seconds_in_utc(cell: SqlCell, text: Sql) -> Sql:
    """Return the seconds from a date's midnight in UTC, or NULL for a zone that is not known."""
    query = cell.query
    clock = _Clock.find(cell, text)
    zone = cell.bind_text("zone", query.replace(clock.zone, ":", ""))
    hhmm = cast(query.substring(query.concatenate(zone, "00"), 1, 5), query.integer_type)
    # An hour is 100 in hhmm, so 36 s per unit, and a minute lacks 24 s of its 60.
    ahead = total(times(hhmm, 36), times(query.remainder(hhmm, 100), 24))
    offset = case(
        (one_of(zone, ["", "z", "utc", "gmt"]), 0),
        (query.matches(zone, ["[-+][0-9][0-9]", "[-+][0-9][0-9][0-9][0-9]*"]), ahead),
    )
    seconds = binary(exp.Sub, clock.since_midnight(text), offset)
    return query.bind(cell.name, "seconds", seconds, query.double_type)


def _elapsed(
    cell: SqlCell, text: Sql, sign: Sql, layouts: Sequence[str], minutes_first: bool
) -> tuple[Sql, Sql]:
    """Return the test and the value for a duration such as 26:30 or ``-1 days +02:00:00``."""
    query = cell.query
    clock = _Clock.find(cell, text)
    has_two_fields = negation(text.like("%:%:%"))
    # Two fields are minutes and seconds if training said so, or if the second has a fraction.
    is_short = exp.and_(has_two_fields, text.like("%:%" if minutes_first else "%:%.%"))
    seconds = case((is_short, total(times(clock.first, 60), clock.second)), default=clock.seconds)
    clock_sign = case((text.like("% -%"), -1), (text.like("%d%"), 1), default=sign)
    days = times(times(sign, _number_before(query, text, "d")), _UNITS["d"])
    regex = "(-?[0-9]+ days?(,? |$)|[-+]?[0-9]+:)[-+0-9:.]*"
    is_elapsed = query.matches(text, ["*[0-9]:[0-9][0-9]*"], regex)
    if minutes_first and "%H:%M:%S" not in layouts:
        # A loader that takes 12:30 for a time of day has made hours of the minutes.
        is_elapsed = exp.and_(has_two_fields, is_elapsed)
    return is_elapsed, total(days, times(clock_sign, seconds))
