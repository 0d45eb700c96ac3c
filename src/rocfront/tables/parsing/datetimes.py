"""Parsing dates as days since 1970-01-01, and times of day as hours since midnight."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.tables.cells import TEXT, Cells, factorize, fullmatch

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_TIME_SUFFIX = rf"(?:(?:T|,? +){_CLOCK}(?: ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?)?"
_YEAR_FIRST = (
    rf"[12]\d{{3}}(?:[-/.]\d\d?[-/.]\d\d?{_TIME_SUFFIX}|-(?:0[1-9]|1[0-2]))"
    rf"|9999-12-31{_TIME_SUFFIX}"
)
_YEAR_LAST = rf"(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d){_TIME_SUFFIX}"
_NAMED_MONTH = (
    rf"(?:[A-Za-z]{{3,9}}, )?"
    rf"(?:\d\d?[-. ]+{_MONTH}[-, ]+(?:\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}}){_TIME_SUFFIX}"
)
DATE_PATTERN = f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED_MONTH}"
TIME_PATTERN = _CLOCK
_DATE_OR_TIME = re.compile(f"{DATE_PATTERN}|{TIME_PATTERN}")
_DATE_FIELDS = r"^(\d+)[-/.](\d+)[-/.](\d+)"


def is_datetime(cell: str) -> bool:
    """Return whether one cell matches the pattern of a date or of a time."""
    return bool(_DATE_OR_TIME.fullmatch(cell))


def dayfirst_evidence(cells: Cells) -> tuple[set[bool], str | None]:
    """Return the values of `dayfirst` that the dates imply, and the first ambiguous date if any.

    A field above 12 must be the day. Failing that, dates written with points have the day first.
    """
    year_last = cells.filter(fullmatch(cells, _YEAR_LAST))
    if not len(year_last):
        return set(), None
    first, second = (
        pc.replace_substring_regex(year_last, _DATE_FIELDS + ".*", part).cast(pa.int64()).to_numpy()
        for part in (r"\1", r"\2")
    )
    implied = {order for order, day in ((True, first), (False, second)) if (day > 12).any()}
    if not implied and fullmatch(year_last, r"\d+\.\d+\..*").all():
        implied = {True}
    ambiguous = np.flatnonzero((first != second) & (first <= 12) & (second <= 12))
    return implied, year_last[int(ambiguous[0])].as_py() if len(ambiguous) else None


def parse_dates(cells: Cells, dayfirst: bool) -> Floats:
    """Return days since 1970-01-01 in UTC, NaN where a cell is missing or not a valid date."""
    codes, uniques = factorize(cells)
    year_last = fullmatch(uniques, _YEAR_LAST)
    iso = uniques
    if year_last.any():
        reordered = pc.replace_substring_regex(
            iso, _DATE_FIELDS, r"\3-\2-\1" if dayfirst else r"\3-\1-\2"
        )
        reordered = pc.replace_substring_regex(reordered, r"^(69|[7-9]\d)-", r"19\1-")
        reordered = pc.replace_substring_regex(reordered, r"^(\d\d)-", r"20\1-")
        iso = pc.if_else(pa.array(year_last), reordered, iso)
    well_formed = fullmatch(uniques, DATE_PATTERN)
    values = np.full(len(uniques), np.nan)
    values[well_formed] = _days_since_epoch(iso.filter(well_formed), "ISO8601")
    # With format="mixed", pandas would swap a month above 12 with the day instead of failing.
    impossible = fullmatch(iso, r"\d{4}[-/.](?:1[3-9]|[2-9]\d)[-/.].*")
    rest = well_formed & np.isnan(values) & ~impossible
    if rest.any():
        with_century = pc.replace_substring_regex(
            iso.filter(rest), f"({_MONTH}[-, ]+)(69|[7-9]\\d)$", r"\119\2"
        )
        with_century = pc.replace_substring_regex(
            with_century, f"({_MONTH}[-, ]+)(\\d\\d)$", r"\120\2"
        )
        values[rest] = _days_since_epoch(with_century, "mixed")
    return np.append(values, np.nan)[codes]


def parse_times(cells: Cells) -> Floats:
    """Return hours since midnight, NaN where a cell is missing or not a valid time of day."""
    codes, uniques = factorize(cells)
    well_formed = fullmatch(uniques, TIME_PATTERN)
    dated = pa.array(
        [f"1970-01-01 {time}" for time in uniques.filter(well_formed).to_pylist()], TEXT
    )
    values = np.full(len(uniques) + 1, np.nan)
    values[:-1][well_formed] = np.round(_days_since_epoch(dated, "mixed") * 24, 10)
    return values[codes]


def _days_since_epoch(cells: Cells, date_format: str) -> Floats:
    with warnings.catch_warnings(action="ignore"):
        timestamps = pd.to_datetime(
            cells.to_pandas(), format=date_format, utc=True, errors="coerce"
        )
    elapsed = timestamps.dt.tz_localize(None).to_numpy().astype("datetime64[us]") - np.datetime64(
        0, "us"
    )
    return np.asarray(elapsed / np.timedelta64(1, "D"), dtype=np.float64)
