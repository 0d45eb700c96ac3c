"""Arrow arrays of cells, and the string operations that all the subpackages use."""

import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells = Any
"""An Arrow array: trimmed text, or numbers if the format stores them as such."""

Mask = NDArray[np.bool_]
TEXT = pa.large_string()
WHITESPACE = " \t\n\u00a0\u202f\u2009\u200b\u3000\ufeff"


def has_text_dtype(cells: Cells) -> bool:
    """Return whether the array holds text rather than numbers."""
    return bool(cells.type == TEXT)


def as_text(cells: Cells) -> Cells:
    """Cast the cells to text, with an empty string for null and NaN."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(TEXT).fill_null("")


def to_mask(booleans: Any) -> Mask:
    """Convert a Boolean Arrow array to a NumPy mask that is false where the array is null."""
    return np.asarray(booleans.fill_null(False).to_numpy(zero_copy_only=False))


def fullmatch(cells: Cells, pattern: str) -> Mask:
    """Return a mask of the cells that match the regular expression `pattern` in full."""
    return to_mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def contains_byte(cells: Cells, character: str) -> bool:
    """Return whether any cell of `TEXT` has this ASCII character, by one scan of its memory."""
    _, offsets, data = cells.buffers()
    start, end = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)[[0, -1]]
    return bool(end > start and (np.frombuffer(data, np.uint8)[start:end] == ord(character)).any())


def factorize(cells: Cells) -> tuple[NDArray[np.intp], Cells]:
    """Return each cell's index among the unique values, -1 where null, and those values."""
    encoded = cells.dictionary_encode()
    return encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy(), encoded.dictionary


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
    """Trim cells from a binary format and normalise them to NFC, as is done for text files."""
    if pc.any(pc.match_substring_regex(cells, r"[\pM\x{1100}-\x{11ff}]")).as_py():
        cells = pa.array([unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()], TEXT)
    return trim(cells)


def category_codes(values: Any) -> NDArray[np.float64]:
    """Return the codes of a `pandas.Categorical` as floats, with NaN where one is missing."""
    return np.where(values.codes < 0, np.nan, values.codes)
