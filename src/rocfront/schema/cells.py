"""Arrow arrays of cells: their storage types, string operations and missing-value markers."""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Floats
from rocfront.schema.scalars import DAY

Cells = Any
"""An Arrow array: trimmed text, or numbers if the format stores them as such."""

Storage = Literal[
    "text", "integer", "float", "float32", "boolean", "date", "timestamp", "time", "duration"
]

TEXT = pa.large_string()
WHITESPACE = " \t\n\r\u00a0\u202f\u2009\u200b\u3000\ufeff"
NUMERIC_STORAGE = ("integer", "float", "float32", "boolean")

TEXT_MARKERS = (
    *("?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT"),
    *("NULL", "null", "<null>", "\\N"),
)
"""The default missing-value markers of any column. In text, "None" and "-" are often categories."""

ARFF_MARKERS = ("?", "<null>")
"""The markers that ARFF and KEEL define."""

NUMERIC_MARKERS = frozenset(
    {"", "none", "nil", "missing", "n.a.", "n.a", "-nan", ".", "..", "-", "--", "–", "—"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {value.lower() for value in TEXT_MARKERS}
)
"""The markers of a column of numbers, dates or times, compared in lower case."""

_NUMERIC_MARKER_ARRAY = pa.array(sorted(NUMERIC_MARKERS), TEXT)
_STORAGE: tuple[tuple[Callable[[pa.DataType], bool], Storage], ...] = (
    (pa.types.is_string, "text"),
    (pa.types.is_large_string, "text"),
    (pa.types.is_integer, "integer"),
    (pa.types.is_float32, "float32"),
    (pa.types.is_floating, "float"),
    (pa.types.is_decimal, "float"),
    (pa.types.is_boolean, "boolean"),
    (pa.types.is_date, "date"),
    (pa.types.is_timestamp, "timestamp"),
    (pa.types.is_time, "time"),
    (pa.types.is_duration, "duration"),
)
_MAX_SHAPES = 5000
_MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1.0}


def storage_of(dtype: pa.DataType) -> Storage | None:
    """Return the `Column.storage` of an Arrow type, or None if no column has that type."""
    dtype = dtype.value_type if pa.types.is_dictionary(dtype) else dtype
    return next((storage for has_type, storage in _STORAGE if has_type(dtype)), None)


def has_text_dtype(cells: Cells) -> bool:
    """Return whether the array holds text rather than numbers."""
    return bool(cells.type == TEXT)


def as_text(cells: Cells) -> Cells:
    """Cast the cells to text, with an empty string for null and NaN."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(TEXT).fill_null("")


def first_text(cells: Cells, rows: Booleans) -> str:
    """Return the first cell where `rows` is true, as text."""
    row = int(rows.argmax())
    return str(as_text(cells[row : row + 1])[0].as_py())


def to_floats(cells: Cells) -> Floats:
    """Cast numbers, Booleans or the text of bare numbers to floats, with NaN for null."""
    # Arrow's direct cast of a decimal is not correctly rounded.
    exact = cells.cast(TEXT) if pa.types.is_decimal(cells.type) else cells
    return np.asarray(exact.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def to_microseconds(cells: Cells) -> Floats:
    """Return the whole microseconds of native dates, timestamps, times or durations."""
    if pa.types.is_date(cells.type):
        return _ticks(cells) * (DAY if pa.types.is_date32(cells.type) else 1e3)
    if cells.type.unit != "ns":
        return _ticks(cells) * _MICROSECONDS[cells.type.unit]
    whole = cells.view(pa.int64()).fill_null(0).to_numpy() // 1000
    return np.where(to_mask(cells.is_valid()), whole, np.nan)


def to_seconds(cells: Cells) -> Floats:
    """Return the seconds of native times or durations."""
    if cells.type.unit == "ns":
        return _ticks(cells) / 1e9
    return to_microseconds(cells) / 1e6


def _ticks(cells: Cells) -> Floats:
    return to_floats(cells.view(pa.int32() if cells.type.bit_width == 32 else pa.int64()))


def to_mask(booleans: Any) -> Booleans:
    """Convert a Boolean Arrow array to a NumPy mask that is false where the array is null."""
    return np.asarray(booleans.fill_null(False).to_numpy(zero_copy_only=False))


def fullmatch(cells: Cells, pattern: str) -> Booleans:
    """Return a mask of the cells that match the regular expression `pattern` in full."""
    return to_mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def occurs(cells: Cells, pattern: str) -> bool:
    """Return whether the regular expression `pattern` matches a part of any cell."""
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def text_offsets(cells: Cells) -> NDArray[np.int64]:
    """Return where each cell of `TEXT` starts in the array's memory, and where the last ends."""
    return np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1, 8 * cells.offset)


def contains_byte(cells: Cells, character: str) -> bool:
    """Return whether any cell of `TEXT` has this ASCII character, by one scan of its memory."""
    start, end = text_offsets(cells)[[0, -1]]
    data = cells.buffers()[2]
    return bool(end > start and (np.frombuffer(data, np.uint8)[start:end] == ord(character)).any())


def factorize(cells: Cells) -> tuple[NDArray[np.intp], Cells]:
    """Return each cell's index among the unique values, -1 where null, and those values."""
    encoded = cells.dictionary_encode()
    return encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy(), encoded.dictionary


def one_per_shape(cells: Cells) -> dict[str, int]:
    """Return a cell of each shape, with the number of such cells. Digits do not alter a shape."""
    _, offsets, data = cells.buffers()
    characters = np.frombuffer(data or b"", np.uint8)
    is_digit = (characters >= ord("0")) & (characters <= ord("9"))
    zeroed = pa.py_buffer(np.where(is_digit, np.uint8(ord("0")), characters))
    shapes = pa.Array.from_buffers(cells.type, len(cells), [None, offsets, zeroed], 0, cells.offset)
    _, rows, counts = np.unique(factorize(shapes)[0], return_index=True, return_counts=True)
    return dict(zip(cells.take(rows[:_MAX_SHAPES]).to_pylist(), counts.tolist(), strict=False))


def caseless_key(text: str) -> str:
    """Return `text` case-folded and with its whitespace collapsed, for caseless matching."""
    return " ".join(text.split()).casefold()


def trim(cells: Cells) -> Cells:
    """Strip whitespace, including non-breaking and zero-width spaces, from each cell."""
    return pc.utf8_trim(cells, WHITESPACE)


def clean_text(text: str) -> str:
    """Trim one cell and normalise it to NFC."""
    return unicodedata.normalize("NFC", text).strip(WHITESPACE)


def trim_and_normalise(cells: Cells) -> Cells:
    """Trim cells and normalise them to NFC. Most columns need neither, which is quick to see."""
    # The bytes of characters beyond ASCII are negative.
    lowest = np.frombuffer(cells.buffers()[2] or b"", np.int8).min(initial=127)
    if lowest > ord(" "):
        return cells
    if lowest < 0 and occurs(cells, r"[\pM\x{1100}-\x{11ff}]"):
        cells = pa.array([unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()], TEXT)
    return trim(cells)


def mask_missing(cells: Cells, markers: Collection[str]) -> Cells:
    """Return the cells with null in place of blanks and of `markers`."""
    return pc.if_else(pc.is_in(cells, pa.array(["", *markers], TEXT)), None, cells)


def mask_missing_numeric(cells: Cells, markers: Collection[str] | None) -> Cells:
    """Booleans `markers` and `NUMERIC_MARKERS` in a column of numbers, dates or times."""
    cells = mask_missing(cells, markers) if markers else cells
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), _NUMERIC_MARKER_ARRAY), None, cells)


def text_markers(cells: Cells, given: tuple[str, ...] | None) -> tuple[str, ...]:
    """Return the markers of a text column: those `given`, or else the defaults.

    Among upper-case codes such as EU, "NA" is taken for a code.
    """
    if given is not None:
        return given
    others = pc.unique(mask_missing(cells, TEXT_MARKERS)).drop_null()[:300].to_pylist()
    codes = [value for value in others if re.fullmatch("[A-Z]{2,5}", value) and value != "NO"]
    if len(codes) == len(others) >= 2 and any(len(code) == 2 for code in codes):
        return tuple(value for value in TEXT_MARKERS if value != "NA")
    return TEXT_MARKERS
