"""Finding the layouts in which a column writes its dates, times of day or durations."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from rocfront.schema.cells import Cells, factorize
from rocfront.schema.parsing import scalars
from rocfront.schema.parsing.datetime_format import (
    MONTHS_AND_QUARTERS,
    UNAMBIGUOUS,
    DatetimeFormat,
    layout_pattern,
    numeric_formats,
)

# Version numbers such as 1.2.10 are no dates.
_VERSION = re.compile(r"(?:\d[-.]\d\d?|\d\d[-.]\d)[-.]\d\d(?!\d)")
_CTIME = "%a %b %d %H:%M:%S %Y"
_DAY_PATTERNS = {
    order: (
        *map(layout_pattern, (*numeric_formats(order), _CTIME)),
        *UNAMBIGUOUS,
        *MONTHS_AND_QUARTERS,
    )
    for order in (True, False)
}
_MAX_SHAPES = 5000


def date_layout(text: str, dayfirst: bool) -> str | None:
    """Return the layout of a cell that looks like a date, whether or not that day exists."""
    if _VERSION.match(text):
        return None
    day, rest = text, ""
    if parts := re.fullmatch(scalars.DAY_AND_CLOCK, text):
        day = parts["day"]
        rest = text[len(day) : parts.start("clock")] + (clock_layout(parts["clock"], True) or "")
    for pattern in _DAY_PATTERNS[dayfirst]:
        if match := re.fullmatch(pattern, day):
            return _with_directives(match) + rest
    return None


def clock_layout(text: str, zone: bool = False) -> str | None:
    """Return the layout of a cell that looks like a time of day."""
    match = re.fullmatch(scalars.CLOCK + scalars.ZONE * zone, text)
    # Browsers and Java put a non-breaking space before AM and PM.
    return re.sub(r"\s", " ", _with_directives(match)) if match else None


def duration_layout(text: str) -> str | None:
    """Return the layout of a cell that is a duration."""
    if match := re.fullmatch(scalars.ELAPSED, text):
        if match["days"]:
            return "days"
        fields = "%H:%M:%S" if match["third"] else "%M:%S" if match["fraction"] else "%H:%M"
        return fields + ".%f" * bool(match["fraction"])
    return None if np.isnan(scalars.parse_duration(text, False)) else "units"


def _with_directives(match: re.Match[str]) -> str:
    """Return the text of a match with a directive of `strptime` in place of each group."""
    text, fields = match.string, match.groupdict()
    for name in sorted(filter(fields.get, fields), key=match.start, reverse=True):
        directive = name.upper() if name in "ab" and len(fields[name]) > 3 else name
        directive = "I" if name == "H" and fields.get("p") else directive
        text = f"{text[: match.start(name)]}%{directive}{text[match.end(name) :]}"
    return text


def find_layouts(cells: Cells, layout_of: Callable[[str], str | None]) -> DatetimeFormat:
    """Return the format of text cells without nulls. One cell of each shape is looked at."""
    _, offsets, data = cells.buffers()
    characters = np.frombuffer(data, np.uint8)
    is_digit = (characters >= ord("0")) & (characters <= ord("9"))
    zeroed = pa.py_buffer(np.where(is_digit, np.uint8(ord("0")), characters))
    shapes = pa.Array.from_buffers(cells.type, len(cells), [None, offsets, zeroed], 0, cells.offset)
    _, rows, counts = np.unique(factorize(shapes)[0], return_index=True, return_counts=True)
    layouts, padded = Counter[str](), True
    for text, count in zip(cells.take(rows[:_MAX_SHAPES]).to_pylist(), counts, strict=False):
        if layout := layout_of(text):
            layouts[layout] += count
            padded &= not re.search(r"(?<!\d)\d(?!\d)", re.sub(r"(:\d\d)\.\d+", r"\1", text))
    return DatetimeFormat(tuple(layout for layout, _ in layouts.most_common()), padded=padded)
