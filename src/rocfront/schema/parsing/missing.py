"""Missing-value markers: the strings, such as NA, that stand for a missing value."""

import re
from collections.abc import Collection
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from rocfront.schema.cells import TEXT, Cells

TEXT_MARKERS = (
    *("?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT"),
    *("NULL", "null", "<null>", "\\N"),
)
"""The default markers of any column. In text, "None" and "-" are often real categories."""

ARFF_MARKERS = ("?", "<null>")
"""Those that ARFF and KEEL define."""

NUMERIC_MARKERS = frozenset(
    {"", "none", "nil", "missing", "n.a.", "n.a", "-nan", ".", "..", "-", "--", "–", "—"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {value.lower() for value in TEXT_MARKERS}
)
"""The markers of a column of numbers, dates or times, compared in lower case."""

_NUMERIC_MARKER_ARRAY = pa.array(sorted(NUMERIC_MARKERS), TEXT)


def mask_missing(cells: Cells, markers: tuple[str, ...] | list[str]) -> Cells:
    """Return the cells with null in place of blanks and of `markers`."""
    return pc.if_else(pc.is_in(cells, pa.array(["", *markers], TEXT)), None, cells)


def mask_few(cells: Cells, markers: Collection[str]) -> Cells:
    """Return the text with null in place of a few `markers`, without copying it."""
    valid = reduce(pc.and_, (pc.not_equal(cells, pa.scalar(m, cells.type)) for m in markers))
    if valid.true_count + cells.null_count == len(cells):
        return cells
    if cells.offset:
        return pc.if_else(valid, cells, None)
    buffers = [valid.fill_null(False).buffers()[1], *cells.buffers()[1:]]
    return pa.Array.from_buffers(cells.type, len(cells), buffers)


def mask_missing_numeric(cells: Cells, markers: tuple[str, ...] | list[str] | None) -> Cells:
    """Mask `markers` and `NUMERIC_MARKERS` in a column of numbers, dates or times."""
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
