"""The files of the statistical packages SPSS, Stata and SAS, read with pyreadstat.

A labelled column is handed on as its codes, with the labels beside it.
"""

import math
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront import limits
from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.io.formats.readstat_process import ReadstatError, read_in_child
from rocfront.messages import Message, note, warning
from rocfront.schema.cells import TEXT, Cells, as_text, trim_and_normalise
from rocfront.schema.raw_table import RawTable

_SIGNATURES = {
    "sav": rb"\$FL[23]",
    "por": rb".{40,220}SPSS PORT FILE.{150,450}SPSSPORT",
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_PACKAGES = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
_STORAGE = {"int8": pa.int64(), "int16": pa.int64(), "int32": pa.int64(), "float": pa.float32()}
_MAX_LISTED_RANGE = 100
_XPORT_RECORD = 80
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


def detect_package(head: bytes) -> str | None:
    """Return pyreadstat's name for the format of a file that starts with `head`, if it has one."""
    return next((k for k, start in _SIGNATURES.items() if re.match(start, head, re.S)), None)


def read_statistical(content: bytes, extension: str, encoding: str | None) -> RawTable:
    """Read every variable, with its value labels, its missing codes and its dates."""
    columns, metadata = _read_checked(content, extension, encoding)
    raw = RawTable(_PACKAGES[extension], [], [], np.arange(1, metadata["number_rows"] + 1))
    raw.set_names([(name or "").strip() for name in columns])
    for name, (variable, values) in zip(raw.names, columns.items(), strict=True):
        labels = metadata["variable_value_labels"].get(variable, {})
        ranges = metadata["missing_ranges"].get(variable, [])
        tags = metadata["missing_user_values"].get(variable, [])
        storage = metadata["readstat_variable_types"][variable]
        if storage == "string":
            cells, codes = _convert_strings(values, ranges)
        else:
            codes = _blank_missing_ranges(values, ranges, labels)
            display_format = metadata["original_variable_types"][variable] or ""
            cells = _convert_numbers(raw, name, values, storage, display_format)
            # A label on a letter belongs to one of Stata's missing values .a to .z.
            tags = sorted({*tags, *(code for code in labels if isinstance(code, str))})
        raw.columns.append(cells)
        texts = {code: _text(code) for code in codes} | {tag: f".{tag}" for tag in tags}
        if texts:
            missing_labels = (_text(labels[code]) for code in texts if code in labels)
            raw.declared_missing[name] = tuple(filter(None, [*texts.values(), *missing_labels]))
        valid = {_text(c): _text(labels[c]) for c in sorted(labels.keys() - texts, key=_order)}
        valid = {code: label for code, label in valid.items() if code and label}
        if valid and not pa.types.is_temporal(cells.type):
            raw.value_labels[name] = valid
            if metadata["variable_measure"].get(variable) == "ordinal":
                raw.ordinal_columns.add(name)
    if raw.declared_missing:
        template = "The file declares missing-value codes for {count:# column}: {names:names}."
        names = list(raw.declared_missing)
        raw.notices.append(note("declared_missing", template, count=len(names), names=names))
    return raw


def _read_checked(
    content: bytes, extension: str, encoding: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the columns and the metadata of a file that is whole and within the limits."""
    package = _PACKAGES[extension]
    damaged = RocfrontError(f"The {package} file is cut off or damaged. Get it again.")
    if extension == "xport" and len(re.findall(rb"HEADER RECORD\*{7}MEMB", content)) > 1:
        raise RocfrontError("The SAS transport file holds several data sets. Export one of them.")
    # Only zlib can store a row in less than a byte.
    plausible_rows = math.inf if content.startswith(b"$FL3") else len(content)
    try:
        columns, metadata = read_in_child(
            content, extension, encoding, int(min(limits.ROWS, plausible_rows)), limits.CELLS
        )
    except ReadstatError as error:
        if not re.search("encoding|codec|character set", str(error)):
            raise damaged from None
        if extension == "xport" and encoding is None:
            # A transport file does not declare its encoding.
            return _read_checked(content, extension, "cp1252")
        template = (
            "The {package:words} file has text that cannot be decoded. Set "
            "{encoding:option}, or get the file again if it is damaged."
        )
        raise RocfrontError(Message(template, package=package)) from None
    if (metadata["number_rows"] or 0) > plausible_rows:
        raise damaged
    limits.check_shape(metadata["number_rows"] or 0, metadata["number_columns"])
    if not columns or not _ends_properly(content, extension, metadata):
        raise damaged
    return columns, metadata


def _ends_properly(content: bytes, extension: str, metadata: dict[str, Any]) -> bool:
    """Return whether a file is whole, for the formats of which ReadStat accepts a part."""
    if extension == "por":
        return content.rstrip(b" \r\n\x1a\0").endswith(b"Z")
    if content.startswith(b"<stata_dta>"):
        return b"</stata_dta>" in content[-1024:]
    if extension == "xport":
        start = content.find(b"HEADER RECORD*******OBS") + _XPORT_RECORD
        end = start + metadata["number_rows"] * sum(metadata["variable_storage_width"].values())
        return len(content) % _XPORT_RECORD == 0 and not content[end:].strip(b" \0")
    return True


def _convert_strings(values: list[str | None], ranges: list[Any]) -> tuple[Cells, list[Any]]:
    """Return a string variable with its missing codes blanked, and those codes."""
    cells = trim_and_normalise(pa.array(values, TEXT).fill_null(""))
    codes = [bounds["lo"] for bounds in ranges]
    is_missing = pc.is_in(cells, pa.array(list(map(_text, codes)), TEXT))
    return pc.if_else(is_missing, "", cells), codes


def _blank_missing_ranges(values: Any, ranges: list[Any], labels: dict[Any, str]) -> list[Any]:
    """Set the values in SPSS's missing ranges to NaN, and return the codes that they stand for.

    A wide range stands for the codes in it that occur or have a label.
    """
    codes: set[float] = set()
    for low, high in ((bounds["lo"], bounds["hi"]) for bounds in ranges):
        inside = (values >= low) & (values <= high)
        codes.update(np.unique(values[inside]).tolist())
        codes.update(c for c in labels if not isinstance(c, str) and low <= c <= high)
        if high - low <= _MAX_LISTED_RANGE:
            codes.update([low, *map(float, range(math.ceil(low), math.floor(high) + 1))])
        values[inside] = np.nan
    return sorted(codes)


def _convert_numbers(
    raw: RawTable, name: str, values: Any, storage: str, display_format: str
) -> Cells:
    try:
        dates = _convert_dates(values, raw.format, display_format)
        if dates is not None:
            return dates
    except OverflowError:
        template = (
            "Column {column:name} has the date format {layout:name} but values beyond the years 1 "
            "to 9999, so it was read as numbers."
        )
        raw.notices.append(warning("date_format", template, column=name, layout=display_format))
    return pa.array(values, from_pandas=True).cast(_STORAGE.get(storage, pa.float64()))


def _text(value: str | float) -> str:
    """Return a code or a label as the text that a cell with this value has."""
    cells = pa.array([value], TEXT if isinstance(value, str) else pa.float64())
    return str(trim_and_normalise(as_text(cells))[0].as_py())


def _order(code: str | float) -> tuple[bool, str | float]:
    return isinstance(code, str), code


def _convert_dates(values: Floats, package: str, display_format: str) -> Cells | None:
    """Return a column as the dates or times that its format declares, or None if it is no such.

    pyreadstat converts only the most common formats, and wraps a time at 24 hours. Raise
    OverflowError if a value lies outside the years 1 to 9999.
    """
    period = re.match(r"%-?t([wmqh])", display_format)
    if package == "Stata" and period:
        values = _first_days(values, _STATA_PERIODS_PER_YEAR[period[1]])
        display_format = "%td"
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
    months = within * (12 // per_year)
    days = 7 * within if per_year == 52 else 0
    first = (np.datetime64("1960-01") + 12 * years + months).astype("datetime64[D]") + days
    return np.where(np.isnan(periods), np.nan, (first - np.datetime64("1960-01-01")).astype(float))


def _clock_text(milliseconds: int) -> str:
    minutes, rest = divmod(abs(milliseconds), 60_000)
    sign = "-" if milliseconds < 0 else ""
    text = f"{sign}{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"
    return text.removesuffix(".000")
