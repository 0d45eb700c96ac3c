"""The date, time of day or duration in a cell, and a model's threshold in the same terms."""

import re
from bisect import bisect_left
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from sqlglot import exp

from rocfront.rules.sql.dialect import Dialect
from rocfront.rules.sql.expressions import (
    Sql,
    all_of,
    any_of,
    binary,
    call,
    case,
    cast,
    like,
    negation,
    node,
    times,
    total,
)
from rocfront.rules.sql.layouts import DateLayout, parse_layout
from rocfront.schema import scalars
from rocfront.schema.layouts import day_layout

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_ISO = "%Y-%m-%d"
_PLAIN_ISO = re.compile(r"%Y-%m-%d([T ]%H:%M(:%S(\.%f)?)?)?")
_CASTABLE_ISO = re.compile(r"%Y-%m-%d([T ]%H:%M(:%S(\.%f)?( ?%z|Z)?)?)?")
_UNITS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_TSQL_STYLES = {"%d/%m/%Y": 103, "%m/%d/%Y": 101, "%Y/%m/%d": 120}


def datetime_value(source: Any, dialect: Dialect) -> Sql:
    """Return a date as a timestamp in UTC, or a time or a duration as seconds. NULL is missing."""
    cell = dialect.column(source)
    text = dialect.with_plain_spaces(dialect.text(cell), source)
    if dialect.name == "tsql":
        value = case((dialect.has_digit(text), _in_tsql(source, dialect)))
    else:
        read = {"date": _timestamp, "time": _time_of_day, "duration": _duration}[source.kind]
        type_name = dialect.timestamp_type if source.kind == "date" else dialect.double_type
        unreadable = case((dialect.has_digit(text), dialect.fail(text, type_name)))
        value = call("COALESCE", read(source, dialect, text), unreadable)
    if markers := [marker for marker in source.missing if any(map(str.isdigit, marker))]:
        return case((dialect.is_marker(text, markers), exp.Null()), default=value)
    return value


def datetime_threshold(threshold: float, source: Any, dialect: Dialect) -> Sql:
    """Return what `datetime_value` must reach for the model's value to reach `threshold`."""
    if source.kind == "date":
        limits = [(limit - _EPOCH) // _MICROSECOND for limit in (datetime.min, datetime.max)]
        least = _least(lambda microseconds: microseconds / scalars.DAY >= threshold, *limits)
        # Far from 1970, several microseconds share a value. Prefer the whole second among them.
        whole = -(-least // 10**6) * 10**6
        least = whole if whole / scalars.DAY == least / scalars.DAY else least
        return dialect.moment(_EPOCH + min(least, limits[1]) * _MICROSECOND)
    if source.kind == "time":
        least = _least(lambda count: scalars.to_hours(count) >= threshold, 0, int(scalars.DAY))
    else:
        least = _least(lambda count: count / 1e6 >= threshold, -(2**61), 2**61)
    if least % 10**6 or "units" in source.formats:
        # The model rounds to microseconds, and a sum of fractions may fall just short of one.
        return dialect.double((least - 0.5) / 1e6)
    seconds = least // 10**6
    if seconds < 60:
        return node(seconds)
    parts = zip((seconds // 3600, seconds // 60 % 60, seconds % 60), (3600, 60, 1), strict=True)
    return total(*(times(node(count), unit) for count, unit in parts if count))


def _least(passes: Callable[[int], bool], low: int, high: int) -> int:
    return low + bisect_left(range(low, high), True, key=passes)


def _timestamp(source: Any, dialect: Dialect, text: Sql) -> Sql:
    formats, native = source.formats, source.storage == "timestamp"
    clock = native or any(day_layout(layout) != layout for layout in formats)
    timed = clock or any("%M" in layout for layout in formats)
    zoned = native or any("%z" in layout or layout.endswith("Z") for layout in formats)
    fractions = native or any("%f" in layout for layout in formats)
    lower = call("LOWER", text)

    # What a cast reads: any native date, and most text in ISO 8601.
    branches = [(dialect.is_iso(text), dialect.to_timestamp(text))]
    castable = _PLAIN_ISO
    if timed and dialect.zoned_type:
        has_zone = dialect.contains(text, "^ *[0-9]{4}-[0-9-]{5}[ T][0-9:.]+ ?(Z|UTC|GMT|[-+])", "")
        joined = text
        if any(" %z" in layout for layout in formats):
            # After a space, DuckDB expects the name of a zone.
            joined = dialect.replace(dialect.replace(text, " +", "+"), " -", "-")
        in_utc = exp.AtTimeZone(this=cast(joined, dialect.zoned_type), zone=node("UTC"))
        branches.append((has_zone, in_utc))
        castable = _CASTABLE_ISO
    elif zoned or (fractions and not dialect.casts_fractions):
        branches = []
    others = [f for f in formats if not (castable.fullmatch(f) and source.padded)]
    if not branches or any(day_layout(layout) == _ISO for layout in others):
        branches, others = [], [_ISO, *others]
    if not others:
        return case(*branches)

    layouts = {parse_layout(layout): layout for layout in others}
    if None in layouts or any(layout.startswith("%Y-%d") for layout in others):
        raise dialect.refusal(source, f"dates written as {layouts.get(None, '%Y-%d-%m')}")
    has_letters = any(re.search("[a-zA-Z]", re.sub("%[Yymd]", "", day_layout(f))) for f in others)
    spelt = lower if has_letters else text
    days = [
        (dialect.has_layout(spelt, layout, clock), _day(layout, source, dialect, spelt))
        for layout in sorted(filter(None, layouts), key=_specificity)
    ]
    if not timed:
        return case(*branches, *days)
    if colons := [layout for layout in others if re.search("%[Yyd]:%[HI]", layout)]:
        # In 17MAY2024:10:30:00, the first colon is not the clock's.
        if any("%M" in layout and layout not in colons for layout in others):
            raise dialect.refusal(source, f"dates written as {colons[0]} among others")
        rest = call("SUBSTR", text, total(exp.StrPosition(this=text, substr=node(":")), 1))
        text = case((like(call("TRIM", text), "____-__-__ %"), text), default=rest)
    seconds = _clock(source, dialect, text, zoned)
    if zoned:
        seconds = binary(exp.Sub, seconds, _offset(dialect, call("LOWER", text)))
    value = dialect.add_seconds(case(*days), seconds)
    return case(*branches, default=value) if branches else value


def _specificity(layout: DateLayout) -> tuple[int, bool, bool]:
    """Order layouts so that none takes another's cells, even by SQLite's loose patterns."""
    directives = [part.directive for part in layout if part.directive]
    return -len(set(directives) - {"a"}), "b" not in directives, "y" in directives


def _day(layout: DateLayout, source: Any, dialect: Dialect, text: Sql) -> Sql:
    fields = {
        part.directive: dialect.field(text, layout, position)
        for position, part in enumerate(layout)
        if part.directive in ("Y", "y", "m", "b", "q", "d")
    }
    if "y" in fields:
        start = source.century_start
        since_start = dialect.remainder(total(fields["y"], 100 - start % 100), 100)
        fields["Y"] = total(start, since_start)
    if "b" in fields:
        numbered = ((name, month) for month, name in enumerate(scalars.MONTHS, 1))
        fields["m"] = case(*numbered, of=fields["b"])
    if "q" in fields:
        fields["m"] = binary(exp.Sub, times(fields["q"], 3), 2)
    return dialect.make_date(fields.get("Y", 1970), fields.get("m", 1), fields.get("d", 1))


def _clock(source: Any, dialect: Dialect, text: Sql, zoned: bool = False) -> Sql:
    """Return the seconds of the time of day in `text`, or 0 if it has none.

    The result is NULL for an AM or PM that training lacked, and unless `zoned` for an offset.
    """
    hours, minutes, seconds = dialect.clock_fields(text)
    lower, formats = call("LOWER", text), source.formats
    unexpected = [] if zoned else [like(text, "%:%+%"), like(text, "%:%-%")]
    if any("%p" in layout for layout in formats) or (source.storage == "text" and not formats):
        shift = case(
            (all_of(like(lower, "%:%pm%"), binary(exp.LT, hours, 12)), 12),
            (all_of(like(lower, "%:%am%"), binary(exp.EQ, hours, 12)), -12),
            default=0,
        )
        hours = total(hours, shift)
    else:
        unexpected += [like(lower, "%:%am%"), like(lower, "%:%pm%")]
    value = total(times(hours, 3600), times(minutes, 60), seconds)
    return case((negation(any_of(*unexpected)), value)) if unexpected else value


def _offset(dialect: Dialect, text: Sql) -> Sql:
    """Return the seconds by which the zone in `text` is ahead of UTC."""
    zone = call("REPLACE", call("COALESCE", dialect.zone(text), "+00"), ":", "")
    hhmm = cast(call("SUBSTR", dialect.concatenate(zone, "00"), 1, 5), dialect.integer_type)
    # An hour is 100 in hhmm, so 36 s per unit, and a minute lacks 24 s of its 60.
    return total(times(hhmm, 36), times(dialect.remainder(hhmm, 100), 24))


def _time_of_day(source: Any, dialect: Dialect, text: Sql) -> Sql:
    is_time = dialect.contains(text, "^ *[0-9]{1,2}:[0-9:.]+[ APMapm]*$", "[0-9]*:[0-9][0-9]*")
    is_time = all_of(is_time, negation(dialect.contains(text, "[-/T]", "*[-/T]*")))
    return case((is_time, _clock(source, dialect, text)))


def _duration(source: Any, dialect: Dialect, text: Sql) -> Sql:
    lower, form = call("LOWER", call("TRIM", text)), source
    first, second, third = dialect.clock_fields(text)
    clock = total(times(first, 3600), times(second, 60), third)
    # Two fields are minutes and seconds if training said so, or if the second has a fraction.
    is_short = all_of(
        negation(like(text, "%:%:%")), like(text, "%:%" if form.minutes_first else "%:%.%")
    )
    clock = case((is_short, total(times(first, 60), second)), default=clock)
    sign = case((like(lower, "-%"), -1), default=1)
    is_negative = any_of(
        like(lower, "% -%"), all_of(like(lower, "-%"), negation(like(lower, "%d%")))
    )
    days = times(times(sign, dialect.amount(lower, "d")), _UNITS["d"])
    elapsed = total(days, times(case((is_negative, -1), default=1), clock))
    is_elapsed = dialect.contains(
        lower, "^(-?[0-9]+ days?(,? |$)|[-+]?[0-9]+:)[-+0-9:.]*$", "*[0-9]:[0-9][0-9]*"
    )
    if form.minutes_first and "%H:%M:%S" not in form.formats:
        # A loader that takes 12:30 for a time of day has made hours of the minutes.
        is_elapsed = all_of(negation(like(text, "%:%:%")), is_elapsed)
    branches = [(is_elapsed, elapsed)]
    if "units" in form.formats:
        amounts = (times(dialect.amount(lower, unit), size) for unit, size in _UNITS.items())
        has_units = dialect.contains(lower, "^[^:]*[0-9] ?[wdhms][^:]*$", "*[0-9]*[wdhms]*")
        branches.append((has_units, times(sign, total(*amounts))))
    return case(*branches)


def _in_tsql(source: Any, dialect: Dialect) -> Sql:
    """Return the conversion that SQL Server has for a column, which leaves native values alone."""
    cell, formats = dialect.column(source), source.formats
    if source.kind == "time":
        elapsed = call(
            "DATEDIFF_BIG", exp.var("MICROSECOND"), cast("00:00", "TIME"), cast(cell, "TIME")
        )
        return binary(exp.Div, elapsed, exp.var("1e6"))
    if source.kind == "duration":
        raise dialect.refusal(source, "durations")
    styles = {_TSQL_STYLES.get(re.sub("[-.]", "/", day_layout(f))) for f in formats} or {120}
    if None in styles or len(styles) > 1:
        raise dialect.refusal(source, f"dates written as {' and '.join(formats[:3])}")
    return call("CONVERT", exp.var(dialect.timestamp_type), cell, styles.pop())
