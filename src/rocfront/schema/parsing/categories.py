"""Which spellings and native values stand for the same category or label."""

import hashlib
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, TypeVar

from rocfront.schema.cells import caseless_key, clean_text
from rocfront.schema.parsing.native import is_null

_NUMBER = re.compile(r"[+-]?\d{1,30}(?:[.,]0{1,2}|\.\d{1,30})?(?:e[+-]?\d\d?)?", re.ASCII)
_WHOLE = re.compile(r"([+-]?\d{1,30})([.,]0)?", re.ASCII)
_TRUTH_VALUES = (("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n"), ("1", "0"))
_Key = TypeVar("_Key")

POSITIVE_LABELS = frozenset({"1", "yes", "y", "true", "t", "positive", "pos", "+"})
NEGATIVE_LABELS = frozenset({"0", "-1", "no", "n", "false", "f", "negative", "neg", "-"})
"""The labels that name their class by convention, as `canonical_label` spells them."""

UNSEEN = -1
"""The code of a category that the training rows did not have."""

POOLED = -2
"""The code of a training category whose text is withheld. Models treat it like `UNSEEN`."""

HASH_PREFIX = "hashed:"
# One in so many other texts shares the membership key of a withheld category by chance.
_KEYS_PER_CATEGORY = 1024


@dataclass(frozen=True)
class CategoryCodes:
    """Finds the position of a cell's category. The fields are those of `Column`."""

    categories: tuple[Any, ...]
    variants: tuple[tuple[str, int], ...]
    missing: tuple[str, ...]
    sentinels: tuple[float, ...]
    case_sensitive: bool
    withheld: tuple[int, ...] = ()

    @cached_property
    def by_spelling(self) -> dict[str, int]:
        """The position for each spelling of training. It is looked up first."""
        by_text = sorted(enumerate(self.categories), key=lambda pair: isinstance(pair[1], str))
        return dict(self.variants) | {str(category): code for code, category in by_text}

    @cached_property
    def by_key(self) -> dict[str, int]:
        """The position for the `caseless_key` of any other spelling."""
        codes = _codes_by_key(self.categories)
        if self.case_sensitive:
            return {k: c for k, c in codes.items() if not isinstance(self.categories[c], str)}
        return codes

    @cached_property
    def by_number(self) -> dict[float, int]:
        """The position for a native number or Boolean."""
        return _codes_by_number(self.categories, self.variants)

    def of_text(self, text: str) -> float:
        """Return the position, `POOLED`, `UNSEEN`, or NaN for a missing value."""
        for spelling in (text, trimmed := clean_text(text)):
            if spelling in self.missing:
                return math.nan
            if spelling in self.by_spelling:
                return float(self.by_spelling[spelling])
        if not trimmed:
            return math.nan
        if (code := self.by_key.get(caseless_key(trimmed))) is not None:
            return float(code)
        number = as_number(trimmed)
        code = None if number is None else self.by_number.get(number)
        if code is not None and not isinstance(self.categories[code], str):
            return float(code)
        return float(self._of_withheld(trimmed) if self.withheld else UNSEEN)

    def of_native(self, value: Any, text: str) -> float | None:
        """Return the same for a value that prints as `text`, or None for a rounded long code."""
        if is_null(value):
            return math.nan
        if not isinstance(value, Real | Decimal):
            return self.of_text(text)
        if value in self.sentinels:
            return math.nan
        number: Any = float(value) if isinstance(value, Decimal) and value % 1 else value
        code = self.by_number.get(number)
        is_rounded = isinstance(value, float) and 2**53 < abs(value) < math.inf
        if is_rounded and (code is None or not isinstance(self.categories[code], float)):
            return None
        return self.of_text(text) if code is None else float(code)

    def _of_withheld(self, text: str) -> int:
        key = _digest(text) % (_KEYS_PER_CATEGORY * len(self.withheld))
        position = bisect_left(self.withheld, key)
        if key not in self.withheld[position : position + 1]:
            return UNSEEN
        return self.by_spelling.get(hashed_name(text), POOLED)


def hashed_name(category: Any) -> str:
    """Return the name under which a model keeps a withheld category apart from the others."""
    return f"{HASH_PREFIX}{_digest(category) >> 16:012x}"


def membership_keys(categories: Sequence[Any]) -> tuple[int, ...]:
    """Return short sorted hashes, which tell these categories from unseen ones."""
    modulus = _KEYS_PER_CATEGORY * len(categories)
    return tuple(sorted(_digest(category) % modulus for category in categories))


def _digest(category: Any) -> int:
    """Hash the form that a category's spellings share. This is part of the saved-model format."""
    text = caseless_key(clean_text(str(category)))
    if whole := _WHOLE.fullmatch(text):
        text = str(int(whole[1]))
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8])


def canonical_label(value: str) -> str:
    """Return the form that spellings of a label share: "Yes" and "yes", or "+1" and "1.0"."""
    caseless = caseless_key(value).replace("−", "-")
    if _NUMBER.fullmatch(caseless):
        return f"{Decimal(caseless.replace(',', '.')).normalize() + 0:f}"
    return caseless


def is_conventional_pair(negative: object, positive: object) -> bool:
    """Return whether two labels are such as 0 and 1, or no and yes, in this order."""
    return (
        canonical_label(str(negative)) in NEGATIVE_LABELS
        and canonical_label(str(positive)) in POSITIVE_LABELS
    )


def as_number(text: str) -> float | None:
    """Return the number that a category spells, exactly if it is whole, or else None."""
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _codes_by_key(categories: Sequence[Any]) -> dict[str, int]:
    """Return the category's position for each caseless key that points to one category only.

    Besides case and spacing, a cell may differ as programs rewrite it: 1 as 1.0 and back, 007 as 7,
    and a Boolean in other words. Among codes such as 1.1, every digit counts.
    """
    keys = [caseless_key(clean_text(str(category))) for category in categories]
    rewritten = []
    if not any(_NUMBER.fullmatch(key) and not _WHOLE.fullmatch(key) for key in keys):
        for code, key in enumerate(keys):
            if whole := _WHOLE.fullmatch(key):
                rewritten += [(f"{int(whole[1])}{end}", code) for end in ("", ".0", ",0")]
    for code, truth in enumerate(_truth_values(keys)):
        is_boolean = keys[code] in _TRUTH_VALUES[0]
        rewritten += [
            (pair[not truth], code) for pair in _TRUTH_VALUES[: None if is_boolean else 1]
        ]
    return _unambiguous(rewritten) | _unambiguous((key, code) for code, key in enumerate(keys))


def _codes_by_number(
    categories: Sequence[Any], variants: Iterable[tuple[str, int]]
) -> dict[float, int]:
    """Return the category's position for each number that equals one category only."""
    keys = [str(category).strip().casefold() for category in categories]
    numbers: Sequence[float | None] = _truth_values(keys) or [as_number(key) for key in keys]
    spelled = _unambiguous((n, code) for code, n in enumerate(numbers) if n is not None)
    # The codes behind a statistics package's labels outrank labels that look like numbers.
    spelled |= _unambiguous((n, c) for text, c in variants if (n := as_number(text)) is not None)
    return spelled | {c: code for code, c in enumerate(categories) if not isinstance(c, str)}


def _truth_values(keys: list[str]) -> list[bool]:
    """Return each category's truth value if they are such a pair as yes and no, or else nothing."""
    return next(([key == p[0] for key in keys] for p in _TRUTH_VALUES if set(keys) <= set(p)), [])


def _unambiguous(pairs: Iterable[tuple[_Key, int]]) -> dict[_Key, int]:
    distinct = list(dict.fromkeys(pairs))
    counts = Counter(key for key, _ in distinct)
    return {key: code for key, code in distinct if counts[key] == 1}
