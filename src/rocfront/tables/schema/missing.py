"""The words that stand for a missing value."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from rocfront.tables.grid import TEXT, Cells

IN_TEXT = (
    *("?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT"),
    *("NULL", "null", "<null>", "\\N"),
)
"""Missing in any column. "None" and "-" are not here: among words, they are often an answer."""

IN_NUMBERS = frozenset(
    {"", "none", "nil", "missing", "n.a.", "n.a", "-nan", ".", "..", "-", "--", "–", "—"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {word.lower() for word in IN_TEXT}
)
"""Missing among numbers or dates, in any case."""

_IN_NUMBERS = pa.array(sorted(IN_NUMBERS), TEXT)


def without(cells: Cells, words: tuple[str, ...] | list[str]) -> Cells:
    """Return the cells, null where blank or one of `words`."""
    return pc.if_else(pc.is_in(cells, pa.array(["", *words], TEXT)), None, cells)


def without_gaps(cells: Cells, words: tuple[str, ...] | list[str] | None) -> Cells:
    """Return cells that should be numbers or dates, null where they say that there is none."""
    cells = without(cells, words) if words else cells
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), _IN_NUMBERS), None, cells)


def text_markers(cells: Cells, given: tuple[str, ...] | None) -> tuple[str, ...]:
    """Return the words that mean missing in a text column. Among codes like EU, NA is a code."""
    if given is not None:
        return given
    others = pc.unique(without(cells, IN_TEXT)).drop_null()[:300].to_pylist()
    codes = [word for word in others if re.fullmatch("[A-Z]{2,5}", word) and word != "NO"]
    if len(codes) == len(others) >= 2 and any(len(code) == 2 for code in codes):
        return tuple(word for word in IN_TEXT if word != "NA")
    return IN_TEXT
