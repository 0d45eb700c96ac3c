"""Finding the marks around a column's numbers: currencies, units, limits and signs."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import pyarrow.compute as pc

from rocfront.schema.cells import Cells
from rocfront.schema.parsing.number_format import CURRENCY, LIMIT, OTHER_MARK, SPACES, NumberFormat

_SIGN = f"{CURRENCY}|%"
_UNIT = r"(?:[^\W\d_]|[°‰/]|[x×]?10[\^*]\d+/)[\w/^·°.]{0,14}(?: [^\W\d_]{1,8}\.?)?"
_PARTS = re.compile(
    rf"'?(?P<limit>{LIMIT})?\s?[(+−–-]?(?P<prefix>(?:{_SIGN})\s?)?[(+−–-]?"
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


@dataclass(frozen=True)
class Marks:
    """What stands around the numbers of some cells.

    Attributes
    ----------
    signs : tuple of str
        The different currency and percent signs.
    units : tuple of str
        The different units, the most frequent first.
    format : NumberFormat
        A format that accepts all the signs, or else the unit that most cells have, and scales none.
    """

    signs: tuple[str, ...]
    units: tuple[str, ...]
    format: NumberFormat


def find_marks(examples: Iterable[str]) -> Marks:
    """Return the marks of a column, from some of its distinct cells."""
    matches = [match for text in examples if (match := _PARTS.fullmatch(text))]
    censored = 2 <= sum(not match["limit"] for match in matches) < len(matches)
    affixes = Counter(
        (m["prefix"] or "", "" if m["prefix"] else m["suffix"] or "") for m in matches
    )
    symbols = {pair: "".join(pair).strip() for pair, _ in affixes.most_common() if any(pair)}
    signs = {pair: symbol for pair, symbol in symbols.items() if re.fullmatch(_SIGN, symbol)}
    spaced = {_unit_key(symbol) for pair, symbol in symbols.items() if pair[1][:1].isspace()}
    units: dict[str, list[tuple[str, str]]] = {}
    for pair, symbol in symbols.items():
        is_unit = _unit_key(symbol) in spaced or _ATTACHED_UNITS.fullmatch(symbol)
        if pair not in signs and is_unit and not _MULTIPLES.fullmatch(symbol):
            units.setdefault(_unit_key(symbol), []).append(pair)
    chosen = list(signs)
    if units and not signs:
        pairs = next(iter(units.values()))
        chosen = pairs if sum(affixes[pair] for pair in pairs) > max(1, len(matches) / 2) else []
    number = NumberFormat(censored=censored)
    if chosen:
        first, *others = dict.fromkeys(symbols[pair] for pair in chosen)
        prefix, suffix = (re.sub(r"\s", " ", affix) for affix in chosen[0])
        if not signs and re.fullmatch("[a-z]{3,}s", first):
            others.append(first[:-1])
        number = replace(number, prefix=prefix, suffix=suffix, variants=tuple(sorted(set(others))))
    unit_names = tuple(symbols[pairs[0]] for pairs in units.values())
    return Marks(tuple(dict.fromkeys(signs.values())), unit_names, number)


def _unit_key(unit: str) -> str:
    """Return what the spellings of a unit share. Only m and M, for milli and mega, keep a case."""
    key = unit[0] + unit[1:].lower() if unit[0] in "mM" and len(unit) < 4 else unit.lower()
    key = key.removesuffix(".")
    return key.removesuffix("s") if len(key) > 2 else key


def record_usage(number: NumberFormat, cells: Cells) -> NumberFormat:
    """Return the format with the thousands separators and the negatives that its cells have."""

    def occurs(pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())

    marks = OTHER_MARK[number.decimal]
    negatives: tuple[str, ...] = ()
    if occurs(f"[0-9][{SPACES}'’][0-9]"):
        marks += SPACES + "'’"
    if occurs("[(−–]|[0-9][^0-9eE]*-"):
        negatives = tuple(form for form, pattern in _NEGATIVES.items() if occurs(pattern))
    grouping = tuple(mark for mark in marks if occurs(f"[0-9][{mark}][0-9]"))
    return replace(number, grouping=grouping, negatives=negatives)
