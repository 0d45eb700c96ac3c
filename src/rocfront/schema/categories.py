"""Columns of categories, and which spellings and native values stand for the same one."""

import hashlib
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from rocfront import limits
from rocfront.arrays import Booleans, Floats
from rocfront.errors import RocfrontError
from rocfront.messages import Message
from rocfront.schema.cells import (
    ARFF_MARKERS,
    NUMERIC_STORAGE,
    TEXT,
    TEXT_MARKERS,
    Cells,
    Storage,
    caseless_key,
    clean_text,
    mask_missing,
    storage_of,
    text_markers,
    to_mask,
)
from rocfront.schema.column import LIST_AS_MISSING, Column, TrainingColumn

if TYPE_CHECKING:
    from rocfront.sql.cells import SqlCell, SqlValue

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
class CategoryColumn(Column):
    """A column of categories. The model's value is a position among them, `UNSEEN` or `POOLED`.

    Attributes
    ----------
    categories : tuple
        Text, or also Booleans and numbers if the training table was in memory.
    variants : tuple of (str, int)
        The other spellings that training had, each with the position of its category.
    ordered : bool
        Whether the categories are in ascending order.
    case_sensitive : bool
        Whether text in another case is another category.
    withheld : tuple of int
        The `membership_keys` of the training categories that are rare or personal.
    """

    kind = "category"

    categories: tuple[Any, ...] = ()
    variants: tuple[tuple[str, int], ...] = ()
    ordered: bool = False
    case_sensitive: bool = False
    withheld: tuple[int, ...] = ()

    @classmethod
    def of(cls, name: str, categories: Sequence[Any], ordered: bool = False) -> Self:
        """Describe categories that no file gave. A file that holds them has the usual markers."""
        spelt = {str(category).strip() for category in categories}
        missing = tuple(marker for marker in TEXT_MARKERS if marker not in spelt)
        storage = storage_of_values(categories)
        return cls(name, storage, missing, categories=tuple(categories), ordered=ordered)

    @classmethod
    def infer(cls, columns: Sequence[TrainingColumn]) -> list[tuple["CategoryColumn", Floats]]:
        """Return the description and the values of each of a file's columns, as categories."""
        inferred = []
        for column in columns:
            source = _infer_unordered(column) if column.levels is None else _infer_ordered(column)
            inferred.append((source, column.values(source)))
        return inferred

    @property
    def is_left_out(self) -> bool:
        """Whether the fit left it out. Any other column of categories has at least markers."""
        return not (self.categories or self.withheld or self.missing)

    @cached_property
    def by_spelling(self) -> dict[str, int]:
        """The position for each spelling of training. It is looked up first."""
        text_last = sorted(enumerate(self.categories), key=lambda pair: isinstance(pair[1], str))
        return dict(self.variants) | {str(category): code for code, category in text_last}

    @cached_property
    def by_key(self) -> dict[str, int]:
        """The position for the `caseless_key` of any other spelling."""
        codes = _codes_by_key(self.categories)
        if self.case_sensitive:
            return {key: code for key, code in codes.items() if not self._is_text(code)}
        return codes

    @cached_property
    def by_number(self) -> dict[float, int]:
        """The position for a native number or Boolean."""
        return _codes_by_number(self.categories, self.variants)

    def convert_distinct(self, cells: Cells) -> tuple[Floats, Booleans]:
        """Do what `convert` does for cells that are all different, without looking for repeats."""
        try:
            texts = cells.cast(TEXT).to_pylist()
        except pa.ArrowException:
            texts = [None if cell is None else str(cell) for cell in cells.to_pylist()]
        if storage_of(cells.type) in NUMERIC_STORAGE:
            found = list(map(self._value_of_number, cells.to_pylist(), texts))
        else:
            found = [math.nan if text is None else self._value_of_text(text) for text in texts]
        return np.array(found, dtype=np.float64), np.array([one is None for one in found], bool)

    def to_source(self, value: float) -> Any:
        """Return the category at a position."""
        return self.categories[int(value)]

    def explain(self, cell: Any, if_missing: Message = LIST_AS_MISSING) -> Message:
        """Return why a cell is invalid, and the remedy."""
        return Message("which is no exact code or word. Store the column as text.")

    def is_sound(self) -> bool:
        """Return whether the fields of a loaded column, whose types are right, make sense."""
        return (
            all(map(is_json_scalar, self.categories))
            and all(0 <= code < len(self.categories) for _, code in self.variants)
            and list(self.withheld) == sorted(self.withheld)
        )

    def sql(self, cell: "SqlCell") -> "SqlValue":
        """Define the variable that holds a cell's text in lower case in exported SQL."""
        from rocfront.sql.cells import read_category

        return read_category(cell, self)

    def _is_text(self, code: int) -> bool:
        return isinstance(self.categories[code], str)

    def _value_of_text(self, text: str) -> float:
        if text not in self.missing and text not in self.by_spelling:
            text = clean_text(text)
        if text in self.missing:
            return math.nan
        if text in self.by_spelling:
            return float(self.by_spelling[text])
        if not text:
            return math.nan
        code = self.by_key.get(caseless_key(text))
        if code is not None:
            return float(code)
        number = as_number(text)
        code = None if number is None else self.by_number.get(number)
        if code is not None and not self._is_text(code):
            return float(code)
        return float(self._code_if_withheld(text) if self.withheld else UNSEEN)

    def _value_of_native(self, value: Any) -> float | None:
        if isinstance(value, Real | Decimal):
            return self._value_of_number(value, str(value))
        return super()._value_of_native(value)

    def _value_of_number(self, value: Any, text: str) -> float | None:
        """Return the value of a number that prints as `text`, or None for a rounded long code."""
        if pd.isna(value) or value in self.sentinels:
            return math.nan
        code = self.by_number.get(
            float(value) if isinstance(value, Decimal) and value % 1 else value
        )
        is_rounded = isinstance(value, float) and 2**53 < abs(value) < math.inf
        if is_rounded and (code is None or not isinstance(self.categories[code], float)):
            return None
        return self._value_of_text(text) if code is None else float(code)

    def _code_if_withheld(self, text: str) -> int:
        key = _digest(text) % (_KEYS_PER_CATEGORY * len(self.withheld))
        position = bisect_left(self.withheld, key)
        if key not in self.withheld[position : position + 1]:
            return UNSEEN
        return self.by_spelling.get(hashed_name(text), POOLED)


def count_spellings(column: TrainingColumn) -> pd.Series:
    """Return the number of rows of each different cell that is not missing among categories."""
    present = to_mask(mask_missing(column.distinct, _markers(column)).is_valid())
    spellings = pd.Index(pd.array(column.distinct.filter(present), dtype="str"))
    return pd.Series(column.counts[present], spellings)


def _markers(column: TrainingColumn) -> tuple[str, ...]:
    """Return the cells that are missing among the categories of a training column."""
    given = column.options.missing
    if column.option_levels is not None and given is None:
        return tuple(marker for marker in TEXT_MARKERS if marker not in column.option_levels)
    is_nominal = column.declared_type == "category" and column.raw.format != "Parquet"
    if is_nominal and column.levels is None:
        return (*ARFF_MARKERS, *(given or ()))
    return text_markers(column.distinct, given)


def _infer_unordered(column: TrainingColumn) -> CategoryColumn:
    """Describe sorted categories, each under the most frequent of its spellings.

    Spellings that differ only in case or spacing are one category, unless the file declares the
    categories. Codes of one or two characters, such as "a" and "A", stay distinct.
    """
    is_declared = column.declared_type == "category"
    keys = {}
    for text in count_spellings(column).sort_index().sort_values(kind="stable").index.tolist():
        is_word = len(text) > 2 or text.lower() == "no"
        keys[text] = caseless_key(text) if is_word and not is_declared else text
    most_frequent = {key: text for text, key in keys.items()}
    codes = {category: code for code, category in enumerate(sorted(most_frequent.values()))}
    variants = [
        (text, codes[most_frequent[key]]) for text, key in keys.items() if text not in codes
    ]
    return _describe(column, list(codes), variants=tuple(sorted(variants)))


def _infer_ordered(column: TrainingColumn) -> CategoryColumn:
    """Describe ordered categories, with all their levels whether they occur or not."""
    markers = _markers(column)
    levels = [level for level in column.levels or () if level not in markers]
    source = _describe(column, levels, ordered=True)
    codes, _ = source.convert_distinct(column.distinct)
    if (codes == UNSEEN).any():
        column.refuse(
            codes == UNSEEN,
            "which is not among its levels {levels:cells}. Correct it, or list it in "
            "{ordered:option} or {missing:option}.",
            levels=levels,
        )
    known = zip(column.distinct.to_pylist(), codes, strict=True)
    variants = [(text, int(code)) for text, code in known if code >= 0 and text not in levels]
    return replace(source, variants=tuple(sorted(variants)))


def _describe(column: TrainingColumn, categories: list[str], **fields: Any) -> CategoryColumn:
    if len(categories) > limits.CATEGORIES:
        raise RocfrontError(
            Message(
                "Column {column:name} has {count:,} categories, and the limit is {limit:,}. Group "
                "them, or name the column in {drop:option}.",
                column=column.name,
                count=len(categories),
                limit=limits.CATEGORIES,
            )
        )
    markers = _markers(column)
    # A later file may be ARFF or KEEL, which have markers of their own.
    missing = (*markers, *(marker for marker in ARFF_MARKERS if marker not in categories))
    return column.describe(
        CategoryColumn,
        missing=tuple(dict.fromkeys(missing)),
        categories=tuple(categories),
        **fields,
    )


def storage_of_values(values: Iterable[Any]) -> Storage:
    """Return the `Column.storage` of Python's strings, Booleans or numbers."""
    types = set(map(type, values))
    if types == {bool}:
        return "boolean"
    if types == {int}:
        return "integer"
    return "float" if types and types <= {int, float} else "text"


def is_json_scalar(value: Any) -> bool:
    """Return whether strict JSON keeps both `value` and its type."""
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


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
    whole = _WHOLE.fullmatch(text)
    if whole:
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
    whole = _WHOLE.fullmatch(text)
    if whole:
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
            whole = _WHOLE.fullmatch(key)
            if whole:
                rewritten += [(f"{int(whole[1])}{end}", code) for end in ("", ".0", ",0")]
    for code, truth in enumerate(_truth_values(keys)):
        # A Boolean matches all these words, and any other pair matches only true and false.
        pairs = _TRUTH_VALUES if keys[code] in _TRUTH_VALUES[0] else _TRUTH_VALUES[:1]
        rewritten += [(true if truth else false, code) for true, false in pairs]
    return _unambiguous(rewritten) | _unambiguous((key, code) for code, key in enumerate(keys))


def _codes_by_number(
    categories: Sequence[Any], variants: Iterable[tuple[str, int]]
) -> dict[float, int]:
    """Return the category's position for each number that equals one category only."""
    keys = [str(category).strip().casefold() for category in categories]
    numbers: Sequence[float | None] = _truth_values(keys) or [as_number(key) for key in keys]
    codes = _unambiguous((number, code) for code, number in enumerate(numbers))
    # The codes behind a statistics package's labels outrank labels that look like numbers.
    codes |= _unambiguous((as_number(text), code) for text, code in variants)
    return codes | {one: code for code, one in enumerate(categories) if not isinstance(one, str)}


def _truth_values(keys: list[str]) -> list[bool]:
    """Return each category's truth value if they are such a pair as yes and no, or else nothing."""
    for true, false in _TRUTH_VALUES:
        if set(keys) <= {true, false}:
            return [key == true for key in keys]
    return []


def _unambiguous(pairs: Iterable[tuple[_Key | None, int]]) -> dict[_Key, int]:
    """Return the code of each key, other than None, that has one code only."""
    distinct = list(dict.fromkeys(pairs))
    counts = Counter(key for key, _ in distinct)
    return {key: code for key, code in distinct if key is not None and counts[key] == 1}
