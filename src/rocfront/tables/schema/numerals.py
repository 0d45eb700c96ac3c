"""Numbers as people write them: decimal marks, grouped thousands, currencies and percentages."""

import re
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.tables.grid import Cells, Mask, distinct, flags, matches

_CURRENCY = "(?:US|R|A|C)?[$]|[€£¥₹₩₽]|USD|EUR|GBP|CHF"
_SPACE = "[ \u00a0\u202f\u2009]"


def _pattern(decimal: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"[+-]?(?:(?:{digits})(?:[eE][+-]?\d+)?|(?i:inf|infinity))"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_ORNAMENTS = (
    (_SPACE, " "),
    ("[−–]", "-"),
    (f" ?(?:{_CURRENCY}|%) ?", ""),
    (r"^\(([^()+-]+)\)$", r"-\1"),
    (r"^([\d., ]+)-$", r"-\1"),
    (r"^'", ""),
)
_EITHER = re.compile("|".join(_PATTERNS.values()), re.ASCII)
_PLAIN = r"[+-]?(?:\d+|[1-9]\d{0,2}\.\d{3})"


@dataclass
class Numerals:
    """A text column read as numbers, once with each decimal mark.

    Attributes
    ----------
    readings : dict
        The values under "." and under ",", NaN where a cell is missing or is no such number.
    present : ndarray
        The cells that are not missing.
    percent : ndarray or None
        The cells with a percent sign, if there are any. They are divided by 100.
    currencies : list
        The currency signs that were removed.
    """

    readings: dict[str, Floats]
    present: Mask
    percent: Mask | None
    currencies: list[str]

    @property
    def numeric(self) -> Mask:
        """The cells that are a number under either mark."""
        return ~(np.isnan(self.readings["."]) & np.isnan(self.readings[","]))

    @property
    def marks(self) -> list[str]:
        """The decimal marks under which every one of those cells is a number."""
        numeric = self.numeric
        return [m for m, values in self.readings.items() if not np.isnan(values[numeric]).any()]

    @property
    def doubtful(self) -> Mask:
        """The cells whose value depends on the mark, like 1,234."""
        point, comma = self.readings["."], self.readings[","]
        return (point != comma) & ~np.isnan(point) & ~np.isnan(comma)


def is_number(cell: str) -> bool:
    """Return whether one cell is a number in any spelling."""
    if _EITHER.fullmatch(cell):
        return True
    bare = reduce(lambda text, rule: re.sub(rule[0], rule[1], text), _ORNAMENTS, cell)
    return bool(_EITHER.fullmatch(bare))


def parse(cells: Cells) -> Numerals:
    """Read text cells, null where missing, as numbers."""
    present = flags(cells.is_valid())
    try:
        point = _floats(cells)
    except pa.ArrowInvalid:
        return _parse_written(cells, present)
    # Only a column of nothing but 12 and 1.234 could be grouping its thousands with points.
    if (present[:50] & ~matches(cells[:50], _PLAIN)).any():
        comma = np.where(flags(pc.match_substring(cells, ".")), np.nan, point)
        return Numerals({".": point, ",": comma}, present, None, [])
    if not pc.any(pc.match_substring(cells, ".")).as_py():
        return Numerals({".": point, ",": point}, present, None, [])
    return _parse_written(cells, present)


def _floats(cells: Cells) -> Floats:
    return np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _parse_written(cells: Cells, present: Mask) -> Numerals:
    places, written = distinct(cells)
    percent = flags(pc.match_substring(written, "%"))
    bare, currencies = written, []
    if ornate := not matches(written, r"[+-]?[\d.,]+|[A-Za-z]+").all():
        for pattern, replacement in _ORNAMENTS:
            bare = pc.replace_substring_regex(bare, pattern, replacement)
    readings, numeric = {}, np.zeros(len(written), dtype=bool)
    for mark, pattern in _PATTERNS.items():
        valid = matches(bare, pattern)
        digits = pc.replace_substring(bare.filter(valid), "," if mark == "." else ".", "")
        digits = pc.replace_substring_regex(digits, "[ '’]", "") if ornate else digits
        values = np.full(len(written) + 1, np.nan)
        values[:-1][valid] = _floats(pc.replace_substring(digits, ",", "."))
        # Shifting the exponent gives 0.07 for 7%, where dividing may miss by a bit.
        for place in np.flatnonzero(percent & np.isfinite(values[:-1])):
            digits, exponent = f"{values[place]:.14e}".split("e")
            values[place] = float(f"{digits}e{int(exponent) - 2}")
        readings[mark], numeric = values[places], numeric | valid
    if ornate:
        signs = pc.extract_regex(written.filter(numeric), f"(?P<sign>{_CURRENCY})").drop_null()
        currencies = pc.unique(signs.field("sign")).to_pylist()
    percent = percent & numeric
    marked = np.append(percent, False)[places] if percent.any() else None
    return Numerals(readings, present, marked, currencies)
