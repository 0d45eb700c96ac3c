"""The dates and times of SPSS, Stata and SAS, which are numbers with a display format.

pyreadstat converts only the most common formats, and wraps a time at 24 hours.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.schema.cells import TEXT, Cells

_DAY = 86_400
_EPOCHS = {"SPSS": "1582-10-14", "Stata": "1960-01-01", "SAS": "1960-01-01"}
_FIRST, _LAST = (np.datetime64(day, "s").astype(float) for day in ("0001-01-01", "10000-01-01"))
_SAS_DATES = (
    r"DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|JULIAN|JULDAY|YEAR|MONTH"
    r"|(WEEK|WORD)DAT[EX]|WEEKDAY|(MON|DOW)NAME|QTRR?|(E|B|IS)8601DA|NLDATE[A-Z]*"
    r"|EURDF(DD|DE|MY|WDX|WKX)"
)
_SAS_TIMESTAMPS = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(E|B|IS)8601D[TNXZ]|NLDATM[A-Z]*"
    r"|EURDFDT"
)
# For each package: a pattern of formats, what they display, and the seconds in one stored unit.
_FORMATS: dict[str, list[tuple[str, str, float]]] = {
    "SPSS": [
        (r"[AEJS]?DATE|QYR|MOYR|WKYR", "date", 1),
        (r"DATETIME|YMDHMS", "timestamp", 1),
        (r"TIME", "time", 1),
        (r"[DM]TIME", "duration", 1),
    ],
    "Stata": [
        (r"%-?t[cC][Hh][HhMmSsAaPp:._]*", "time of day", 0.001),
        (r"%-?t[cC].*", "timestamp", 0.001),
        (r"%-?(td|d).*", "date", _DAY),
    ],
    "SAS": [
        (_SAS_DATES, "date", _DAY),
        (_SAS_TIMESTAMPS, "timestamp", 1),
        (r"TOD|TIMEAMPM|NLTIM[A-Z]*", "time of day", 1),
        (r"TIME|HHMM|HOUR|MMSS|(E|B|IS)8601(T[MXZ]|LZ)", "time", 1),
    ],
}
_STATA_PERIODS_PER_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def convert_dates(values: Floats, package: str, display_format: str) -> Cells | None:
    """Return a column as the dates or times that its format declares, or None if it is no such.

    Raise OverflowError if a value lies outside the years 1 to 9999.
    """
    if package == "Stata" and (period := re.match(r"%-?t([wmqh])", display_format)):
        values, display_format = _first_days(values, _STATA_PERIODS_PER_YEAR[period[1]]), "%td"
    name = display_format if package == "Stata" else display_format.upper().rstrip("0123456789.")
    declared = next((row[1:] for row in _FORMATS[package] if re.fullmatch(row[0], name)), None)
    if declared is None:
        return None
    kind, unit = declared
    missing = np.isnan(values)
    with np.errstate(over="ignore"):
        seconds = np.where(missing, 0, values) * unit
    if kind in ("date", "timestamp"):
        seconds += np.datetime64(_EPOCHS[package], "s").astype(float)
    if not ((seconds >= _FIRST) & (seconds < _LAST)).all():
        raise OverflowError
    if kind == "date":
        return pa.array((seconds // _DAY).astype(np.int32), pa.date32(), mask=missing)
    # A float of seconds since 1582 is exact to the millisecond, not to the microsecond.
    milliseconds = np.round(seconds * 1000).astype(np.int64)
    if kind == "time":
        # It may be a time of day or a duration, and as text it can be parsed as either.
        cells = pa.array(map(_clock_text, milliseconds.tolist()), TEXT)
        return pc.if_else(missing, "", cells)
    if kind == "time of day":
        return pa.array(milliseconds % (_DAY * 1000) * 1000, pa.time64("us"), mask=missing)
    dtype = pa.timestamp("ms") if kind == "timestamp" else pa.duration("ms")
    return pa.array(milliseconds, dtype, mask=missing)


def _first_days(periods: Floats, per_year: int) -> Floats:
    """Return the first day of each of Stata's weeks, months, quarters or halves, all from 1960."""
    if (np.abs(periods) > 10_000 * per_year).any():
        raise OverflowError
    years, within = np.divmod(np.floor(np.nan_to_num(periods)).astype(np.int64), per_year)
    months, days = (0, 7 * within) if per_year == 52 else (within * (12 // per_year), 0)
    first = (np.datetime64("1960-01") + 12 * years + months).astype("datetime64[D]") + days
    return np.where(np.isnan(periods), np.nan, (first - np.datetime64("1960-01-01")).astype(float))


def _clock_text(milliseconds: int) -> str:
    minutes, rest = divmod(abs(milliseconds), 60_000)
    text = f"{'-' * (milliseconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"
    return text.removesuffix(".000")
