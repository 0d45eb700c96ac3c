"""Dates as days since 1970-01-01, and times of day as hours."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.tables.grid import TEXT, Cells, distinct, matches

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_TIME = rf"(?:(?:T|,? +){_CLOCK}(?: ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?)?"
_YEAR_FIRST = rf"[12]\d{{3}}(?:[-/.]\d\d?[-/.]\d\d?{_TIME}|-(?:0[1-9]|1[0-2]))|9999-12-31{_TIME}"
_YEAR_LAST = rf"(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d){_TIME}"
_WORDED = (
    rf"(?:[A-Za-z]{{3,9}}, )?"
    rf"(?:\d\d?[-. ]+{_MONTH}[-, ]+(?:\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
)
DATE = f"{_YEAR_FIRST}|{_YEAR_LAST}|{_WORDED}"
TIME = _CLOCK
_EITHER = re.compile(f"{DATE}|{TIME}")
_PARTS = r"^(\d+)[-/.](\d+)[-/.](\d+)"


def is_moment(cell: str) -> bool:
    """Return whether one cell has the shape of a date or a time."""
    return bool(_EITHER.fullmatch(cell))


def orders(cells: Cells) -> tuple[set[bool], str | None]:
    """Return the values of `dayfirst` that some date proves, and a date that needs to be told."""
    written = cells.filter(matches(cells, _YEAR_LAST))
    if not len(written):
        return set(), None
    first, second = (
        pc.replace_substring_regex(written, _PARTS + ".*", part).cast(pa.int64()).to_numpy()
        for part in (r"\1", r"\2")
    )
    proved = {order for order, day in ((True, first), (False, second)) if (day > 12).any()}
    if not proved and matches(written, r"\d+\.\d+\..*").all():
        proved = {True}
    open_ = np.flatnonzero((first != second) & (first <= 12) & (second <= 12))
    return proved, written[int(open_[0])].as_py() if len(open_) else None


def days(cells: Cells, dayfirst: bool) -> Floats:
    """Return days since 1970-01-01 in UTC, NaN where a cell is missing or no date."""
    places, written = distinct(cells)
    last = matches(written, _YEAR_LAST)
    iso = written
    if last.any():
        turned = pc.replace_substring_regex(iso, _PARTS, r"\3-\2-\1" if dayfirst else r"\3-\1-\2")
        turned = pc.replace_substring_regex(turned, r"^(69|[7-9]\d)-", r"19\1-")
        turned = pc.replace_substring_regex(turned, r"^(\d\d)-", r"20\1-")
        iso = pc.if_else(pa.array(last), turned, iso)
    shaped = matches(written, DATE)
    values = np.full(len(written), np.nan)
    values[shaped] = _days(iso.filter(shaped), "ISO8601")
    # The general parser would swap a month of 13 with the day, so it never sees one.
    impossible = matches(iso, r"\d{4}[-/.](?:1[3-9]|[2-9]\d)[-/.].*")
    rest = shaped & np.isnan(values) & ~impossible
    if rest.any():
        worded = pc.replace_substring_regex(
            iso.filter(rest), f"({_MONTH}[-, ]+)(69|[7-9]\\d)$", r"\119\2"
        )
        worded = pc.replace_substring_regex(worded, f"({_MONTH}[-, ]+)(\\d\\d)$", r"\120\2")
        values[rest] = _days(worded, "mixed")
    return np.append(values, np.nan)[places]


def hours(cells: Cells) -> Floats:
    """Return hours since midnight, NaN where a cell is missing or no time of day."""
    places, written = distinct(cells)
    shaped = matches(written, TIME)
    dated = pa.array([f"1970-01-01 {time}" for time in written.filter(shaped).to_pylist()], TEXT)
    values = np.full(len(written) + 1, np.nan)
    values[:-1][shaped] = np.round(_days(dated, "mixed") * 24, 10)
    return values[places]


def _days(cells: Cells, form: str) -> Floats:
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(cells.to_pandas(), format=form, utc=True, errors="coerce")
    since = moments.dt.tz_localize(None).to_numpy().astype("datetime64[us]") - np.datetime64(
        0, "us"
    )
    return np.asarray(since / np.timedelta64(1, "D"), dtype=np.float64)
