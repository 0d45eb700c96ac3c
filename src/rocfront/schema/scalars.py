"""Parsing one trimmed cell of text. Each function returns NaN for a cell that it cannot read.

These functions define what a cell means; the vectorised parsers only add shortcuts. They need
nothing but the standard library, so that exported Python can carry them.
"""

import datetime
import math
import re
from collections.abc import Sequence

DAY = 86_400e6
"""The microseconds in a day."""

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
CLOCK = (
    r"(?P<H>[0-9]{1,2}):(?P<M>[0-9]{2})(?::(?P<S>[0-9]{2})(?:\.(?P<f>[0-9]+))?)?"
    "(?:[ \u00a0\u202f]?(?P<p>[AaPp][Mm]))?"
)
ZONE = r"(?: ?(?P<z>Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?))?"
DAY_AND_CLOCK = rf"(?P<day>.*?[0-9])(?:T|:|,? +)(?P<clock>{CLOCK}{ZONE})"
ELAPSED = (
    r"(?:(?P<days>-?[0-9]{1,9}) days?,? )?(?P<sign>[+-])?(?P<first>[0-9]{1,9}):"
    r"(?P<second>[0-5][0-9])(?::(?P<third>[0-5][0-9]))?(?P<fraction>\.[0-9]+)?"
)
AMOUNT = r"[0-9]{1,12}(?:\.[0-9]+)?"
UNITS = (
    ("w|wks?|weeks?", 604_800),
    ("d|days?", 86_400),
    ("h|hrs?|hours?", 3600),
    ("m|mins?|minutes?", 60),
    ("s|secs?|seconds?", 1),
    ("ms", 0.001),
)
IN_UNITS = "-?" + "".join(f"(?:({AMOUNT}) ?(?:{names}),? ?)?" for names, _ in UNITS)
ISO_DURATION = (
    f"-?P(?:({AMOUNT})W)?(?:({AMOUNT})D)?(?:T(?:({AMOUNT})H)?(?:({AMOUNT})M)?(?:({AMOUNT})S)?)?"
)


def parse_number(
    text: str, pattern: str, symbols: Sequence[str], decimal: str, exponent: int
) -> float:
    """Return the value of a number that matches `pattern`. `NumberFormat` has the arguments."""
    if not re.fullmatch(pattern, text):
        return math.nan
    bare = text
    for symbol in symbols:
        bare = bare.replace(symbol, "")
    digits = re.sub(r"[\s'’<>=≤≥)" + ("," if decimal == "." else ".") + "]", "", bare)
    digits = re.sub("[(−–]", "-", digits).replace(",", ".").lower()
    if digits == "-":
        return 0.0
    digits = "-" + digits[:-1] if digits.endswith("-") else digits
    mantissa, _, power = digits.partition("e")
    try:
        value = float(f"{mantissa}e{int(power or 0) + exponent}" if exponent else digits)
    except ValueError:
        return math.nan
    if exponent and value and bare == text:
        return math.nan
    if "=" not in bare and ("<" in bare or ">" in bare):
        return value + (abs(value) / 2 or 1) * (1 if ">" in bare else -1)
    return value


def parse_clock(text: str) -> float:
    """Return the microseconds from midnight in UTC to a time of day, which may have a zone."""
    match = re.fullmatch(CLOCK + ZONE, text)
    return clock_microseconds(match.groupdict()) if match else math.nan


def clock_microseconds(fields: dict[str, str]) -> float:
    """Return the microseconds of the fields that are named after the directives of `strptime`."""
    hour, minute, second = (int(fields.get(name) or 0) for name in "HMS")
    half = fields.get("p")
    if half:
        is_afternoon = half.lower() == "pm"
        if hour > 12 and not is_afternoon:
            return math.nan
        if hour <= 12:
            hour = hour % 12 + (12 if is_afternoon else 0)
    zone = (fields.get("z") or "").replace(":", "").strip("ZUTCGM") or "+00"
    zone_hour, zone_minute = int(zone[1:3]), int(zone[3:] or 0)
    if max(hour, zone_hour) > 23 or max(minute, second, zone_minute) > 59:
        return math.nan
    minute -= (zone_hour * 60 + zone_minute) * (-1 if zone[0] == "-" else 1)
    microsecond = int((fields.get("f") or "")[:6].ljust(6, "0"))
    return ((hour * 60 + minute) * 60 + second) * 1e6 + microsecond


def parse_day(text: str, patterns: Sequence[str], century_start: int) -> float:
    """Return the microseconds since 1970-01-01 of a date, by the first pattern that matches."""
    for pattern in patterns:
        match = re.fullmatch(pattern, text)
        if match:
            break
    else:
        return math.nan
    fields = match.groupdict()
    if fields.get("Y"):
        year = int(fields["Y"])
    else:
        year = century_start + (int(fields.get("y") or 70) - century_start) % 100
    if fields.get("b"):
        month = MONTHS.index(fields["b"][:3].lower()) + 1
    elif fields.get("q"):
        month = 3 * int(fields["q"]) - 2
    else:
        month = int(fields.get("m") or 1)
    try:
        day = datetime.date(year, month, int(fields.get("d") or 1))
    except ValueError:
        return math.nan
    return (day - datetime.date(1970, 1, 1)).days * DAY + clock_microseconds(fields)


def parse_date(text: str, patterns: Sequence[str], century_start: int) -> float:
    """Return the days since 1970-01-01 in UTC of a date, which a time of day may follow."""
    match = re.fullmatch(DAY_AND_CLOCK, text)
    if match:
        day = parse_day(match["day"], patterns, century_start)
        return (day + parse_clock(match["clock"])) / DAY
    return parse_day(text, patterns, century_start) / DAY


def to_hours(microseconds: float) -> float:
    """Return hours, rounded to ten decimals."""
    return round(microseconds / DAY * 24 * 1e10) / 1e10


def parse_time(text: str) -> float:
    """Return the hours since midnight of a time of day."""
    microseconds = parse_clock(text) if re.fullmatch(CLOCK, text) else math.nan
    return microseconds if math.isnan(microseconds) else to_hours(microseconds)


def parse_duration(text: str, minutes_first: bool) -> float:
    """Return the seconds of a duration. `minutes_first` reads 1:30 as 90 seconds."""
    match = re.fullmatch(ELAPSED, text)
    if match:
        seconds = (int(match["first"]) * 60 + int(match["second"])) * 60 + int(match["third"] or 0)
        if not match["third"] and (minutes_first or match["fraction"]):
            seconds //= 60
        clock = (seconds + float(match["fraction"] or 0)) * (-1 if match["sign"] == "-" else 1)
        return round((int(match["days"] or 0) * 86_400 + clock) * 1e6) / 1e6
    match = re.fullmatch(ISO_DURATION, text) or re.fullmatch(IN_UNITS, text.lower())
    if not match or not any(match.groups()):
        return math.nan
    total = sum(float(n or 0) * unit[1] for n, unit in zip(match.groups(), UNITS, strict=False))
    return round(total * 1e6) / (-1e6 if text.startswith("-") else 1e6)
