"""How a column writes its numbers: finding its marks, and parsing cells that have them."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.schema.cells import Cells, fullmatch, occurs, one_per_shape, to_floats
from rocfront.schema.scalars import parse_number

SPACES = " \u00a0\u202f\u2009"
OTHER_MARK = {".": ",", ",": "."}
CURRENCY = "(?:US|R|A|C)?[$]|[€£¥₹₩₽]|USD|EUR|GBP|CHF"

_LIMIT = "[<>]=?|[≤≥]"
_SIGN = f"{CURRENCY}|%"
_UNIT = r"(?:[^\W\d_]|[°‰/]|[x×]?10[\^*]\d+/)[\w/^·°.]{0,14}(?: [^\W\d_]{1,8}\.?)?"
_PARTS = re.compile(
    rf"'?(?P<limit>{_LIMIT})?\s?[(+−–-]?(?P<prefix>(?:{_SIGN})\s?)?[(+−–-]?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[\s'’]\d{3})*+(?:[eE][+-]?\d+)?+)[)−–-]?"
    rf"(?P<suffix>\s?(?:{_SIGN}|{_UNIT}))?[)−–-]?"
)
# Without a space, other letters make a code (12A), an ordinal (2nd) or a multiple (5k).
_ATTACHED_UNITS = re.compile(
    r"[kmµμn]?g|[kcmµμn]?m|[mdcµμ]?[lL]|[mµμn]?s|(?:sec|min|h|hr|d|day|wk|mo|yr|lb)s?|y|oz|ft|in|mi"
    r"|mph|kph|rpm|bpm|mmHg|psi|bar|[hk]?Pa|[kMG]?Hz|[kKMGT]i?B|[km]?Wh?|mAh|V|dB|k?cal|ppm|px|cc|hp"
    r"|°[CF]?|‰|\w+/\w+|\w+[²³]"
)
_MULTIPLES = re.compile(r"(?i:k|mn|mio\.?|bn|thousand|million|billion|[ap]m|(?:or|and) .*)|[MB]")
_NEGATIVES = {"(5)": r"\(.*\)", "5-": r"[0-9][^0-9]*[−–-]\D*$", "−5": "−", "–5": "–"}
_PROBED_CELLS = 50


@dataclass(frozen=True)
class NumberFormat:
    """The marks with which a column of text writes its numbers.

    Attributes
    ----------
    decimal : {".", ","}
        The decimal mark. The other of the two may separate thousands.
    prefix, suffix : str
        The currency, unit or percent sign, with its space, as in ``"$"`` or ``" kg"``. At most one
        is set. A cell may have it on either side, and may omit any but a percent sign.
    exponent : int
        The value is the written number times ten to this power: -2 for percentages.
    censored : bool
        Whether a cell may lie beyond a detection limit. With ``h = abs(x) / 2``, or 1 if that is
        zero, ``<x`` has the value ``x - h`` and ``>x`` has ``x + h``. ``<=x`` and ``>=x`` are `x`.
    grouping : tuple of str
        The thousands separators that the training cells had.
    negatives : tuple of str
        The ways other than ``-5`` in which they wrote a negative number: ``"(5)"``, ``"5-"``,
        ``"−5"`` or ``"–5"``. Separators and negatives that training lacked are read too.
    variants : tuple of str
        Other spellings of the unit, such as ``"year"`` beside ``"years"``.
    strict : bool
        Whether the other mark is refused as a thousands separator, because it may be meant as the
        decimal mark.
    """

    decimal: str = "."
    prefix: str = ""
    suffix: str = ""
    exponent: int = 0
    censored: bool = False
    grouping: tuple[str, ...] = ()
    negatives: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    strict: bool = False

    @property
    def symbol(self) -> str:
        """The currency, unit or percent sign, or an empty string."""
        return (self.prefix + self.suffix).strip()

    @property
    def is_currency(self) -> bool:
        """Whether `symbol` is a currency. With it a dash is zero, as in accounting formats."""
        return bool(re.fullmatch(CURRENCY, self.symbol))

    @property
    def example(self) -> str:
        """The number 5 with its currency, unit or percent sign, for a message."""
        return f"{self.prefix}5{self.suffix}"

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """Every spelling of `symbol`, the longest first."""
        return tuple(sorted({self.symbol, *self.variants} - {""}, key=lambda s: (-len(s), s)))

    @cached_property
    def pattern(self) -> str:
        """The regular expression, for Python and for RE2, that a number matches in full."""
        symbol = self._any_symbol
        pattern = number_pattern(self.decimal, symbol, censored=self.censored, strict=self.strict)
        if self.is_currency:
            pattern += f"|(?:{symbol}) *-|- *(?:{symbol})"
        return pattern

    @property
    def _any_symbol(self) -> str:
        return "|".join(re.sub(r"([!-/:-@\[-^{-~])", r"\\\1", symbol) for symbol in self.symbols)

    def with_decimal(self, mark: str) -> Self:
        """Return the format that has this decimal mark, and the other between thousands."""
        grouping = tuple(OTHER_MARK[mark] if one == mark else one for one in self.grouping)
        return replace(self, decimal=mark, grouping=grouping, strict=False)

    def with_usage(self, cells: Cells) -> Self:
        """Return the format with the thousands separators and the negatives that `cells` have."""
        # The first search of each pair spares most columns several others.
        separators = OTHER_MARK[self.decimal]
        if occurs(cells, f"[0-9][{SPACES}'’][0-9]"):
            separators += SPACES + "'’"
        grouping = [mark for mark in separators if occurs(cells, f"[0-9][{mark}][0-9]")]
        negatives = []
        if occurs(cells, "[(−–]|[0-9][^0-9eE]*-"):
            negatives = [form for form, pattern in _NEGATIVES.items() if occurs(cells, pattern)]
        return replace(self, grouping=tuple(grouping), negatives=tuple(negatives))

    def parse_text(self, text: str) -> float:
        """Return the value of one trimmed cell, or NaN if it is no such number."""
        return parse_number(text, self.pattern, self.symbols, self.decimal, self.exponent)

    def cast(self, cells: Cells) -> Floats | None:
        """Return the values if every cell is null or a bare number, or else None."""
        if self.exponent:
            return None
        # A cast takes long to fail, so a few cells go first.
        for digits in (cells[:_PROBED_CELLS], cells):
            if self.decimal == "," and pc.any(pc.match_substring(digits, ".")).as_py():
                return None
            try:
                values = to_floats(self._with_point(digits))
            except pa.ArrowInvalid:
                return None
        return values if np.count_nonzero(np.isnan(values)) == cells.null_count else None

    def parse_texts(self, cells: Cells) -> Floats:
        """Return what `parse_text` gives for each cell. Arrow parses those of the usual shape."""
        values = self.cast(cells)
        if values is not None:
            return values
        symbol = f"(?: ?(?:{self._any_symbol}) ?)" if self.symbols else "(?:)"
        ending = symbol if self.exponent else f"{symbol}?"
        valid = fullmatch(cells, self.pattern)
        usual = valid & fullmatch(cells, f"-?{symbol}?[0-9][0-9.,]*{ending}")
        digits = cells.filter(usual)
        for mark in (*self.symbols, " ") if self.symbols else ():
            digits = pc.replace_substring(digits, mark, "")
        digits = self._with_point(pc.replace_substring(digits, OTHER_MARK[self.decimal], ""))
        if self.exponent:
            power = pa.scalar(f"e{self.exponent}", digits.type)
            digits = pc.binary_join_element_wise(digits, power, pa.scalar("", digits.type))
        values = np.full(len(cells), np.nan)
        values[usual] = to_floats(digits)
        unusual = valid & ~usual
        values[unusual] = [self.parse_text(text) for text in cells.filter(unusual).to_pylist()]
        return values

    def to_source(self, value: float) -> Decimal:
        """Return the shortest written number that has this value."""
        return Decimal(repr(float(value))).scaleb(-self.exponent).normalize() + 0

    def display(self, value: float) -> str:
        """Return a value with its currency, unit or percent sign, and a decimal point."""
        number = self.to_source(value)
        sign = "-" if number < 0 else ""
        digits = f"{abs(number):f}" if -7 < number.adjusted() < 16 else f"{abs(number):e}"
        return f"{sign}{self.prefix}{digits}{self.suffix}"

    def _with_point(self, cells: Cells) -> Cells:
        return pc.replace_substring(cells, ",", ".") if self.decimal == "," else cells


def number_pattern(decimal: str, symbol: str, *, censored: bool, strict: bool = False) -> str:
    """Return the regular expression of a number with a `symbol`, which is itself one or empty."""
    group = ("" if strict else OTHER_MARK[decimal]) + SPACES + "'’"
    whole = (
        f"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}})+"
        f"|[1-9][0-9]?(?:[{group[0]}][0-9]{{2}})+[{group[0]}][0-9]{{3}}"
    )
    digits = f"(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+−-]?[0-9]+)?"
    unit = f"(?:[{SPACES}]?(?:{symbol})[{SPACES}]?)?" if symbol else ""
    limit = f"(?:(?:{_LIMIT})[{SPACES}]?)?" if censored else ""
    # Accountants write a negative number as (5) or 5-, and spreadsheets mark text with '.
    return (
        f"'?{limit}{unit}(?:[+−–-]?{unit}{digits}|\\({unit}{digits}{unit}\\)|{digits}{unit}[−–-])"
        f"{unit}|[+−-]?(?i:inf|infinity)"
    )


def find_format(cells: Cells) -> NumberFormat:
    """Return the format with the limits and the commonest sign or unit of a column's cells."""
    numbers = 0
    limits = 0
    # An affix keeps its space, and a prefix is told from a suffix by its side.
    affixes = Counter[tuple[str, str]]()
    for text, count in one_per_shape(cells).items():
        parts = _PARTS.fullmatch(text)
        if not parts:
            continue
        numbers += count
        limits += count if parts["limit"] else 0
        if parts["prefix"]:
            affixes[parts["prefix"], ""] += count
        elif parts["suffix"] and not _MULTIPLES.fullmatch(parts["suffix"].strip()):
            affixes["", parts["suffix"]] += count
    bare = NumberFormat(censored=limits > 0 and numbers - limits >= 2)
    if not affixes:
        return bare

    prefix, suffix = (re.sub(r"\s", " ", side) for side in max(affixes, key=affixes.__getitem__))
    symbol = (prefix + suffix).strip()
    if re.fullmatch(_SIGN, symbol):
        return replace(bare, prefix=prefix, suffix=suffix, exponent=-2 if symbol == "%" else 0)
    spellings = {
        text: n for (_, text), n in affixes.items() if _unit_key(text) == _unit_key(symbol)
    }
    is_unit = _ATTACHED_UNITS.fullmatch(symbol) or any(text[0].isspace() for text in spellings)
    if not is_unit or sum(spellings.values()) <= max(1, numbers / 4):
        return bare
    variants = {text.strip() for text in spellings}
    if re.fullmatch("[a-z]{3,}s", symbol):
        variants.add(symbol.removesuffix("s"))
    return replace(bare, suffix=suffix, variants=tuple(sorted(variants - {symbol})))


def _unit_key(unit: str) -> str:
    """Return what the spellings of a unit share. Only m and M, for milli and mega, keep a case."""
    unit = unit.strip()
    key = unit[0] + unit[1:].lower() if re.fullmatch("[mM].{0,2}", unit) else unit.lower()
    key = key.removesuffix(".")
    return key.removesuffix("s") if len(key) > 2 else key
