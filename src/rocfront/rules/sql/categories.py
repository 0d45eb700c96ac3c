"""Whether a cell is one of some categories, in any spelling that the model accepts.

The test is on the trimmed cell in lower case. `Column.parse_value` says which known cells
that would misjudge, and those are listed as exceptions.
"""

import math
import unicodedata
from collections.abc import Callable, Collection, Iterable
from typing import Any

from sqlglot import exp

from rocfront.rules.literals import FLOAT64_EXACT_INTEGERS
from rocfront.rules.sql.dialect import Dialect
from rocfront.rules.sql.expressions import (
    Sql,
    all_of,
    any_of,
    call,
    case,
    cast,
    like,
    negation,
    one_of,
)
from rocfront.schema.cells import WHITESPACE, caseless_key

_SQUEEZES = (("\u00a0", " "), ("  ", " "), ("  ", " "))
_TRUTHS = {"true": 1, "t": 1, "yes": 1, "false": 0, "f": 0, "no": 0}
# Databases disagree on the lower case of these.
_IRREGULAR = frozenset("İẞΣ")


def membership(source: Any, codes: Collection[int], missing: bool, dialect: Dialect) -> Sql:
    """Return whether a cell's category is among `codes`, or with `missing` is missing. Not NULL."""
    cell = dialect.column(source)
    numbers = [number for number, code in source.by_number.items() if code in codes]
    # A pair such as yes and no has the keys true and false, which is how a Boolean reads as text.
    is_truth = len(source.categories) == 2 and source.by_key.keys() >= {"true", "false"}
    is_truth = is_truth and not any(map(str.isdigit, source.by_spelling))
    if source.storage == "boolean" and dialect.has_booleans and numbers:
        truth = dialect.to_boolean(cell)
        return dialect.otherwise(
            one_of(truth, [dialect.boolean(bool(n)) for n in numbers]), missing
        )
    test = _spelt(source, codes, missing, dialect)
    numbers += source.sentinels * missing
    if dialect.sniffs_booleans:
        words = (key for key, code in source.by_key.items() if code in codes)
        numbers += sorted({_TRUTHS[w] for w in words if w in _TRUTHS} - source.by_number.keys())
    if numbers and not (is_truth and dialect.has_booleans):
        test = dialect.choose(dialect.is_text(cell), test, _among(cell, numbers, dialect))
    return dialect.otherwise(test, missing)


def _among(cell: Sql, numbers: list[float], dialect: Dialect) -> Sql:
    """Return whether a cell that is not text is one of `numbers`."""
    text = dialect.number_text(cell)
    if any(isinstance(n, int) and abs(n) > FLOAT64_EXACT_INTEGERS for n in numbers):
        # In a column of floats, such codes have lost their last digits.
        whole = cast(text, dialect.long_integer_type)
        is_rounded = like(call("LOWER", text), "%e%")
        exact = case((is_rounded, dialect.fail(text, dialect.long_integer_type)), default=whole)
        return one_of(exact, [int(number) for number in numbers if number % 1 == 0])
    branches = [(dialect.has_digit(text), dialect.to_double(text))]
    if dialect.has_booleans and {0, 1} & set(numbers):
        branches += [(one_of(text, ["true"]), 1), (one_of(text, ["false"]), 0)]
    return one_of(case(*branches), [dialect.double(float(number)) for number in numbers])


def _spelt(source: Any, codes: Collection[int], missing: bool, dialect: Dialect) -> Sql:
    """Return the test for a cell of text."""

    def is_member(text: str) -> bool:
        code = source.parse_value(text)
        return missing if math.isnan(code) else code in codes

    keys = {key for key, code in source.by_key.items() if code in codes}
    known = [*source.by_spelling, *source.missing, ""]
    if source.storage == "text":
        known += [unicodedata.normalize("NFD", text) for text in known if not text.isascii()]
    members = {text for text in known if is_member(text)}
    squeezes = _SQUEEZES if any(" " in key for key in keys) else ()

    def clean(text: str) -> str:
        text = text.strip(WHITESPACE + "\r")
        for old, new in squeezes:
            text = text.replace(old, new)
        return text

    def has_key(text: str) -> bool:
        return caseless_key(unicodedata.normalize("NFC", clean(text))) in keys

    raw = dialect.category_text(dialect.column(source))
    cleaned = dialect.trim(raw)
    for old, new in squeezes:
        cleaned = dialect.replace(cleaned, old, new)

    def listed(value: Sql, texts: Iterable[str]) -> list[Sql]:
        literals = list(map(dialect.string, sorted(set(texts))))
        return [one_of(dialect.exactly(value), literals)] if literals else []

    def corrected(
        tests: list[Sql], value: Sql, cells: set[str], guess: Callable[[str], bool]
    ) -> list[Sql]:
        """Return alternatives that judge `cells` rightly, where `tests` give `guess`."""
        wrong = {text for text in cells if is_member(text) != guess(text)}
        lacking = {text for text in wrong if is_member(text)}
        if excluded := listed(value, wrong - lacking):
            tests = [all_of(any_of(*tests), negation(*excluded))]
        return tests + listed(value, lacking)

    spellings = keys | {clean(text) for text in members if has_key(text)}
    tests = listed(call("LOWER", cleaned), _lower_cases(spellings, dialect))
    tests += listed(cleaned, (s for s in spellings if _IRREGULAR & set(s) and is_member(s)))
    tests = corrected(tests, cleaned, set(map(clean, known)), has_key)
    tests = corrected(tests, raw, set(known), lambda text: is_member(clean(text)))
    return any_of(*tests) if tests else exp.NEQ(this=raw, expression=raw)


def _lower_cases(spellings: set[str], dialect: Dialect) -> set[str]:
    """Return what the dialect's LOWER may make of these spellings, in any usual case."""
    cased = {
        change(text)
        for text in spellings
        for change in (str, str.lower, str.upper, str.title, str.capitalize)
        if caseless_key(change(text)) == caseless_key(text)
    }
    lower = set(map(str.lower, cased))
    return lower if dialect.folds_unicode else lower | {c.encode().lower().decode() for c in cased}
