"""The conversion of a source column's cells to numbers or categories."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from sqlglot import exp

from rocfront.sql.query import (
    SPACES,
    Query,
    Sql,
    call,
    case,
    cast,
    negation,
    one_of,
    times,
    total,
)

NARROW_SPACES = "\u00a0\u202f\u2009"
"""The spaces that formatters put between digits, or before a unit."""


@dataclass(frozen=True)
class SqlCell:
    """A source column in a query, and what the expression needs of it.

    Attributes
    ----------
    name : str
        The column's name in the database.
    tested : collection of int
        The codes of the categories that the expression names.
    tests_missing : bool
        Whether the expression treats a missing category unlike an unseen one.
    may_be_infinite : bool
        Whether an infinite number is valid, as it is among detectors' scores.
    """

    query: Query
    name: str
    tested: Collection[int]
    tests_missing: bool
    may_be_infinite: bool

    @property
    def column(self) -> Sql:
        """The cell as the database holds it."""
        return self.query.column(self.name)

    @property
    def is_native(self) -> Sql:
        """The test of whether the cell has another type than text."""
        return negation(self.query.is_text(self.column))

    def bind_text(self, role: str, text: Sql) -> Sql:
        """Return a variable for some text that derives from the cell."""
        return self.query.bind(self.name, role, text, self.query.text_type)

    def is_among(self, text: Sql, choices: Iterable[str]) -> Sql:
        """Return whether `text` is one of some strings."""
        return one_of(text, [self.query.string(choice) for choice in sorted(set(choices))])

    def failure(self, text: Sql, type_name: str) -> Sql:
        """Return an expression of this type that stops the query, and shows the cell's `text`."""
        start = self.query.string(f"rocfront cannot read this cell of {self.name}: ")
        return cast(self.query.error(self.query.concatenate(start, text)), type_name)


class SqlValue(NamedTuple):
    """The variable that holds a converted cell, which is NULL if that is missing.

    `literals` gives what to compare it with for one of the model's values: the one value that it
    must reach for a threshold, or all those that it may have for a category's code.
    """

    variable: Sql
    literals: Callable[[Any], list[Sql]]


def cleaned(text: str) -> str:
    """Return what `Query.clean` makes of some text."""
    return re.sub(f"[{SPACES}]+", " ", text).strip(" ")


# Numbers


class Notation(Protocol):
    """The marks with which a column writes its numbers, as `NumberFormat` describes them."""

    @property
    def decimal(self) -> str: ...
    @property
    def symbols(self) -> tuple[str, ...]: ...
    @property
    def exponent(self) -> int: ...
    @property
    def censored(self) -> bool: ...
    @property
    def grouping(self) -> tuple[str, ...]: ...
    @property
    def negatives(self) -> tuple[str, ...]: ...
    @property
    def strict(self) -> bool: ...
    @property
    def is_currency(self) -> bool: ...


def read_number(
    cell: SqlCell,
    notation: Notation,
    *,
    storage: str,
    missing: Collection[str],
    markers: Collection[str],
    sentinels: Sequence[float],
) -> SqlValue:
    """Convert a cell to the model's double.

    `missing` are the column's own missing-value markers, `markers` those of every column in lower
    case, and `sentinels` the numbers that stand for a missing value.
    """
    query = cell.query
    has_spaces = bool(notation.symbols or notation.censored or set(notation.grouping) & set(SPACES))
    text = query.clean(query.text(cell.column), NARROW_SPACES if has_spaces else "")
    text = cell.bind_text("text", text)
    digits = _without_marks(query, text, notation, has_spaces)
    if digits is not text:
        digits = cell.bind_text("digits", digits)
    failure = cell.failure(text, query.double_type)

    branches = []
    own_markers = [cleaned(marker) for marker in missing if marker.lower() not in markers]
    if own_markers:
        branches.append((cell.is_among(text, own_markers), exp.Null()))
    is_native_number = exp.and_(cell.is_native, query.is_number(text))
    if storage == "float32" or not query.prints_all_digits:
        branches.append((is_native_number, query.native_double(cell.column)))
    elif notation.decimal == "," or notation.exponent:
        # Through text, a 32-bit column gives back the digits that were loaded into it.
        branches.append((is_native_number, cast(text, query.double_type)))
    branches += [(is_invalid, failure) for is_invalid in _hidden_faults(query, text, notation)]
    branches += _written_numbers(query, text, digits, notation)

    word = call("LOWER", text)
    words: dict[tuple[str, ...], float] = {}
    if storage == "boolean" or query.has_booleans:
        words |= {("true",): 1.0, ("false",): 0.0}
    if cell.may_be_infinite:
        words[("inf", "+inf", "infinity", "+infinity")] = math.inf
        words[("-inf", "-infinity")] = -math.inf
    branches += [(one_of(word, spelt), query.double(value)) for spelt, value in words.items()]
    branches.append((negation(cell.is_among(word, markers)), failure))

    value = case(*branches)
    for sentinel in sentinels:
        value = call("NULLIF", value, query.double(sentinel))
    variable = query.bind(cell.name, "value", value, query.double_type)
    return SqlValue(variable, lambda threshold: [query.double(threshold)])


def _thousands_mark(notation: Notation) -> str:
    """Return the point or the comma that is not the decimal mark, if cells may have it."""
    mark = "," if notation.decimal == "." else "."
    is_likely = bool(notation.symbols) or notation.decimal == ","
    is_refused = notation.strict or notation.exponent
    return mark if mark in notation.grouping or (is_likely and not is_refused) else ""


def _without_marks(query: Query, text: Sql, notation: Notation, has_spaces: bool) -> Sql:
    """Return the digits, with a decimal point and with a hyphen for any minus sign."""
    removed = [*map(cleaned, notation.symbols), *_thousands_mark(notation)]
    removed += [mark for mark in notation.grouping if mark not in SPACES]
    if has_spaces:
        removed += " "
    if notation.censored:
        removed += "<>=≤≥"
    if "(5)" in notation.negatives:
        removed += ")"
    for mark in dict.fromkeys(removed):
        text = query.replace(text, mark, "")
    for example in notation.negatives:
        if example != "5-":
            text = query.replace(text, example[0], "-")
    return query.replace(text, ",", ".") if notation.decimal == "," else text


def _written_numbers(
    query: Query, text: Sql, digits: Sql, notation: Notation
) -> list[tuple[Sql, Sql]]:
    """Return a test and a value for each way in which `digits` can be a number."""
    forms = [(digits, query.is_number(digits))]
    if "5-" in notation.negatives:
        size = query.substring(digits, 1, query.position(digits, "-") - 1)
        signed = case((digits.like("%-"), query.concatenate("-", size)))
        has_one_sign = negation(digits.like("%-%-"))
        forms.append((signed, exp.and_(has_one_sign, query.is_number(signed))))
    branches = []
    for number, is_valid in forms:
        if notation.exponent:
            # The model also scales the digits, since a division would round a second time.
            number = query.concatenate(number, f"e{notation.exponent}")
            is_valid = exp.and_(is_valid, negation(call("LOWER", digits).like("%e%")))
        value = cast(number, query.double_type)
        branches.append((is_valid, _beyond_limit(value, text) if notation.censored else value))
    if notation.is_currency:
        branches.append((exp.and_(digits.eq("-"), text.neq("-")), query.double(0.0)))
    return branches


def _beyond_limit(value: Sql, text: Sql) -> Sql:
    """Move <x and >x past x, as `NumberFormat.censored` says."""
    side = case((text.like("%=%"), 0), (text.like("%<%"), -1), (text.like("%>%"), 1), default=0)
    half = call("COALESCE", call("NULLIF", times(call("ABS", value), 0.5), 0), 1)
    return total(value, times(side, half))


def _hidden_faults(query: Query, text: Sql, notation: Notation) -> list[Sql]:
    """Return tests for cells that the model refuses, but that are numbers without their marks."""
    faults = []
    mark, digit = _thousands_mark(notation), "[0-9]"
    if mark:
        number = text
        for symbol in notation.symbols:
            if set(symbol) & set(".,"):
                number = query.replace(number, symbol, "")
        misplaced = [
            f"[{mark}][^0-9]",
            f"[{mark}]{digit}[^0-9]",
            # Indian numbers have groups of two, but never as the last.
            f"[{mark}]{digit * 2}[^0-9{mark}]",
            f"[{mark}]{digit * 4}",
            f"{digit * 4}[{mark}]",
            f"[^0-9][{mark}]",
            f"[^0-9]0[{mark}]",
            f"[{notation.decimal}]*[{mark}]",
        ]
        padded = query.concatenate(" ", number, " ")
        is_misplaced = query.matches(padded, [f"*{pattern}*" for pattern in misplaced])
        faults.append(exp.and_(query.matches(text, [f"*{digit}*"]), is_misplaced))
    if notation.exponent:
        lacks_sign = negation(query.matches(text, ["*[%]*"]))
        faults.append(exp.and_(lacks_sign, query.matches(text, ["*[1-9]*"])))
    return faults


# Categories


class Categories(Protocol):
    """A column's categories and how it finds their codes, as `CategoryColumn` describes them."""

    @property
    def categories(self) -> tuple[Any, ...]: ...
    @property
    def storage(self) -> str: ...
    @property
    def missing(self) -> tuple[str, ...]: ...
    @property
    def sentinels(self) -> tuple[float, ...]: ...
    @property
    def by_spelling(self) -> Mapping[str, int]: ...
    @property
    def by_key(self) -> Mapping[str, int]: ...
    @property
    def by_number(self) -> Mapping[float, int]: ...

    def parse_value(self, value: Any) -> float: ...


# These two results are in upper case, so that no cell has them as its key.
_OTHER, _EXACTLY = "OTHER", "EXACTLY "
# Databases disagree on the lower case of these letters, and on whether rare spaces are spaces.
_IRREGULAR = re.compile(f"[İẞΣ]|[^\\S{SPACES}]")
_SNIFFED_BOOLEANS = {"true": ("true", "t", "yes"), "false": ("false", "f", "no")}


def read_category(cell: SqlCell, column: Categories) -> SqlValue:
    """Convert a cell to its *key*, which is its cleaned text in lower case.

    The model's own parser says which known cells that would misjudge, and those are exceptions.
    """
    query = cell.query
    known = {*column.by_spelling, *column.missing, ""}
    if column.storage == "text":
        known |= {unicodedata.normalize("NFD", text) for text in known}
    keys = _keys_of_tested(cell, column, known)

    def key_of_code(code: float) -> str | None:
        if math.isnan(code) and cell.tests_missing:
            return None
        return keys[int(code)][0] if code in keys else _OTHER

    def right_key(text: str) -> str | None:
        return key_of_code(column.parse_value(text))

    def plain_key(text: str) -> str | None:
        return key_of_code(column.by_key.get(_caseless(text), -1)) if text else _OTHER

    raw = query.text(cell.column)
    has_spaces = any(" " in cleaned(text) for text in known)
    clean = query.clean(raw, SPACES if has_spaces else "")
    # A mark at the end makes trailing spaces count in every database.
    by_raw = {
        f"{text}|": right_key(text)
        for text in known
        if right_key(text) != right_key(cleaned(text))
        or (_IRREGULAR.search(text) and right_key(text) != _OTHER)
    }
    by_clean = {
        text: right_key(text)
        for text in map(cleaned, known)
        if right_key(text) != plain_key(text)
        or (_IRREGULAR.search(text) and right_key(text) != _OTHER)
    }
    by_number = {number: key_of_code(code) for number, code in column.by_number.items()}
    by_number |= dict.fromkeys(column.sentinels, key_of_code(math.nan))
    by_number = {number: key for number, key in by_number.items() if key != _OTHER}
    by_boolean = {
        word: key_of_code(code)
        for word, code in _codes_of_booleans(query, column).items()
        if key_of_code(code) != right_key(word)
    }

    key = call("LOWER", clean)
    if by_raw or by_clean or by_number or by_boolean:
        text = cell.bind_text("text", clean)
        branches = [
            (exp.and_(cell.is_native, test), result)
            for test, result in _numeric(cell, text, by_number) + _listed(cell, text, by_boolean)
        ]
        branches += _listed(cell, query.concatenate(raw, "|"), by_raw)
        branches += _listed(cell, text, by_clean)
        key = case(*branches, default=call("LOWER", text))
    return SqlValue(cell.bind_text("key", key), lambda code: list(map(query.string, keys[code])))


def _caseless(text: str) -> str:
    return unicodedata.normalize("NFC", cleaned(text)).casefold()


def _keys_of_tested(cell: SqlCell, column: Categories, known: set[str]) -> dict[int, list[str]]:
    """Return for each tested category what LOWER may make of it, in any usual case."""
    found = defaultdict(set)
    for text in {*column.by_key, *map(cleaned, known)} - {""}:
        code = column.by_key.get(_caseless(text))
        if code not in cell.tested:
            continue
        for cased in (text, text.lower(), text.upper(), text.title(), text.capitalize()):
            if _caseless(cased) == _caseless(text):
                found[code].add(cased.lower())
                if not cell.query.folds_unicode:
                    found[code].add(cased.encode().lower().decode())
    return {
        code: sorted(found[code]) or [f"{_EXACTLY}{column.categories[code]!r}"]
        for code in cell.tested
    }


def _codes_of_booleans(query: Query, column: Categories) -> dict[str, int]:
    """Return the code of each native Boolean that stands for a category, by its text."""
    codes = {}
    for word, spellings in _SNIFFED_BOOLEANS.items():
        found = [column.by_number.get(word == "true")]
        if query.sniffs_booleans:
            found += map(column.by_key.get, spellings)
        candidates = [code for code in found if code is not None]
        if candidates and query.has_booleans:
            codes[word] = candidates[0]
    return codes


def _key_literal(query: Query, key: str | None) -> Sql:
    return exp.Null() if key is None else query.string(key)


def _listed(cell: SqlCell, text: Sql, keys: Mapping[str, str | None]) -> list[tuple[Sql, Sql]]:
    """Return the branches of a CASE that gives some texts their keys."""
    texts_of = defaultdict(list)
    for spelling in sorted(keys):
        texts_of[keys[spelling]].append(spelling)
    return [
        (cell.is_among(text, texts), _key_literal(cell.query, key))
        for key, texts in texts_of.items()
    ]


def _numeric(cell: SqlCell, text: Sql, keys: Mapping[float, str | None]) -> list[tuple[Sql, Sql]]:
    """Return the branch of a CASE that gives some native numbers their keys."""
    if not keys:
        return []
    query = cell.query
    if any(isinstance(number, int) and abs(number) > 2**53 for number in keys):
        # In a column of floats, such codes have lost their last digits.
        is_rounded = call("LOWER", text).like("%e%")
        failure = cell.failure(text, query.long_integer_type)
        value = case((is_rounded, failure), default=cast(text, query.long_integer_type))
        literals = {number: int(number) for number in keys if number % 1 == 0}
    else:
        value = cast(text, query.double_type)
        if not query.prints_all_digits:
            value = query.native_double(cell.column)
        literals = {number: query.double(number) for number in keys}
    branches = [(literals[number], _key_literal(query, keys[number])) for number in literals]
    return [(query.is_number(text), case(*branches, default=_OTHER, of=value))]
