"""How a column writes its numbers, and the parsing of cells that are written so."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.schema.cells import Cells, fullmatch
from rocfront.schema.parsing.scalars import parse_number

SPACES = " \u00a0\u202f\u2009"
OTHER_MARK = {".": ",", ",": "."}
CURRENCY = "(?:US|R|A|C)?[$]|[€£¥₹₩₽]|USD|EUR|GBP|CHF"
LIMIT = "[<>]=?|[≤≥]"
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

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """Every spelling of `symbol`, the longest first."""
        return tuple(sorted({self.symbol, *self.variants} - {""}, key=lambda s: (-len(s), s)))

    @cached_property
    def pattern(self) -> str:
        """The regular expression, for Python and for RE2, that a number matches in full."""
        symbol = self._any_symbol
        zero = f"|(?:{symbol}) *-|- *(?:{symbol})" * self.is_currency
        return (
            number_pattern(self.decimal, symbol, censored=self.censored, strict=self.strict) + zero
        )

    @property
    def _any_symbol(self) -> str:
        return "|".join(re.sub(r"([!-/:-@\[-^{-~])", r"\\\1", symbol) for symbol in self.symbols)

    def parse_text(self, text: str) -> float:
        """Return the value of one trimmed cell, or NaN if it is no such number."""
        return parse_number(text, self.pattern, self.symbols, self.decimal, self.exponent)

    def cast(self, cells: Cells) -> Floats | None:
        """Return the values if every cell is null or a bare number, or else None."""
        if self.exponent:
            return None
        # A cast takes long to fail, so a few cells go first.
        for part in (cells[:_PROBED_CELLS], cells):
            if self.decimal == "," and pc.any(pc.match_substring(part, ".")).as_py():
                return None
            digits = pc.replace_substring(part, ",", ".") if self.decimal == "," else part
            try:
                values = _to_floats(digits)
            except pa.ArrowInvalid:
                return None
        return values if np.count_nonzero(np.isnan(values)) == cells.null_count else None

    def parse_texts(self, cells: Cells) -> Floats:
        """Return what `parse_text` gives for each cell."""
        values = np.full(len(cells), np.nan)
        valid = fullmatch(cells, self.pattern)
        symbol = f"(?: ?(?:{self._any_symbol}) ?)" if self.symbols else "(?:)"
        common = valid & fullmatch(
            cells, f"-?{symbol}?[0-9][0-9.,]*{symbol}{'?' * (not self.exponent)}"
        )
        digits = cells.filter(common)
        for mark in (*self.symbols, *" " * bool(self.symbols), OTHER_MARK[self.decimal]):
            digits = pc.replace_substring(digits, mark, "")
        digits = pc.replace_substring(digits, ",", ".") if self.decimal == "," else digits
        if self.exponent:
            power, nothing = (pa.scalar(text, digits.type) for text in (f"e{self.exponent}", ""))
            digits = pc.binary_join_element_wise(digits, power, nothing)
        values[common] = _to_floats(digits)
        rest = valid & ~common
        values[rest] = [self.parse_text(text) for text in cells.filter(rest).to_pylist()]
        return values

    def to_source(self, value: float) -> Decimal:
        """Return the shortest written number that has this value."""
        return Decimal(repr(float(value))).scaleb(-self.exponent).normalize() + 0

    def display(self, value: float) -> str:
        """Return a value with its currency, unit or percent sign, and a decimal point."""
        number = self.to_source(value)
        digits = f"{abs(number):f}" if -7 < number.adjusted() < 16 else f"{abs(number):e}"
        return f"{'-' * (number < 0)}{self.prefix}{digits}{self.suffix}"


def number_pattern(decimal: str, symbol: str, *, censored: bool, strict: bool = False) -> str:
    """Return the regular expression of a number with a `symbol`, which is itself one or empty."""
    group = ("" if strict else OTHER_MARK[decimal]) + SPACES + "'’"
    whole = (
        f"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}})+"
        f"|[1-9][0-9]?(?:[{group[0]}][0-9]{{2}})+[{group[0]}][0-9]{{3}}"
    )
    digits = f"(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+−-]?[0-9]+)?"
    unit = f"(?:[{SPACES}]?(?:{symbol})[{SPACES}]?)?" if symbol else ""
    limit = f"(?:(?:{LIMIT})[{SPACES}]?)?" if censored else ""
    # Accountants write a negative number as (5) or 5-, and spreadsheets mark text with '.
    return (
        f"'?{limit}{unit}(?:[+−–-]?{unit}{digits}|\\({unit}{digits}{unit}\\)|{digits}{unit}[−–-])"
        f"{unit}|[+−-]?(?i:inf|infinity)"
    )


def _to_floats(cells: Cells) -> Floats:
    return np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))
