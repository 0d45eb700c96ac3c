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
from rocfront.errors import RocfrontError
from rocfront.io.formats.readstat_process import ReadstatError, read_in_child
from rocfront.io.formats.statistical_dates import convert_dates
from rocfront.io.layout.column_names import deduplicate_names
from rocfront.messages import counted, quote_values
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


def detect_package(head: bytes) -> str | None:
    """Return pyreadstat's name for the format of a file that starts with `head`, if it has one."""
    return next((k for k, start in _SIGNATURES.items() if re.match(start, head, re.S)), None)


def read_statistical(content: bytes, extension: str, encoding: str | None) -> RawTable:
    """Read every variable, with its value labels, its missing codes and its dates."""
    columns, metadata = _read_checked(content, extension, encoding)
    raw = RawTable(_PACKAGES[extension], [], [], np.arange(1, metadata["number_rows"] + 1))
    raw.names = deduplicate_names(raw, [(name or "").strip() for name in columns])
    blanked = {}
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
            blanked[name] = texts
            missing_labels = (_text(labels[code]) for code in texts if code in labels)
            raw.declared_missing[name] = tuple(filter(None, [*texts.values(), *missing_labels]))
        valid = {_text(c): _text(labels[c]) for c in sorted(labels.keys() - texts, key=_order)}
        valid = {code: label for code, label in valid.items() if code and label}
        if valid and not pa.types.is_temporal(cells.type):
            raw.value_labels[name] = valid
            if metadata["variable_measure"].get(variable) == "ordinal":
                raw.ordinal_columns.add(name)
    if blanked:
        raw.notes.append(
            f"The file declares missing-value codes for {counted(len(blanked), 'column')}: "
            f"{quote_values(list(blanked))}."
        )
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
        raise RocfrontError(
            f"The {package} file has text that cannot be decoded. Set the option `encoding`, or "
            "get the file again if it is damaged."
        ) from None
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
        if (dates := convert_dates(values, raw.format, display_format)) is not None:
            return dates
    except OverflowError:
        raw.warnings.append(
            f"Column {name!r} has the date format {display_format!r} but values beyond the years "
            "1 to 9999, so it was read as numbers."
        )
    return pa.array(values, from_pandas=True).cast(_STORAGE.get(storage, pa.float64()))


def _text(value: str | float) -> str:
    """Return a code or a label as the text that a cell with this value has."""
    cells = pa.array([value], TEXT if isinstance(value, str) else pa.float64())
    return str(trim_and_normalise(as_text(cells))[0].as_py())


def _order(code: str | float) -> tuple[bool, str | float]:
    return isinstance(code, str), code
