"""Text columns as categories, with one spelling for each."""

import re
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd

from rocfront.tables.grid import Cells, as_text, distinct, fold
from rocfront.tables.schema.missing import without

_NUMBER = re.compile(r"[+-]?\d{1,30}(?:[.,]0{1,2}|\.\d{1,30})?(?:e[+-]?\d\d?)?", re.ASCII)


def key(word: str) -> str:
    """Return what two spellings of one label share: "Yes" and "yes", or "+1" and "1.0"."""
    folded = fold(word).replace("−", "-")
    if _NUMBER.fullmatch(folded):
        return f"{Decimal(folded.replace(',', '.')).normalize() + 0:f}"
    return folded


def categorise(cells: Cells, markers: tuple[str, ...] | list[str]) -> pd.Categorical:
    """Return the cells as sorted categories, missing where blank or one of `markers`."""
    places, words = distinct(without(as_text(cells), markers))
    return _recode(places, words.to_pylist())


def merge_spellings(column: pd.Categorical) -> pd.Categorical:
    """Join words that differ only in case or spacing. Short codes, like a and A, stay apart."""
    words = column.categories.tolist()
    keys = [fold(word) if len(word) > 2 or word.lower() == "no" else word for word in words]
    if len(set(keys)) == len(keys):
        return column
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(words))
    commonest = {keys[i]: words[i] for i in np.argsort(counts, kind="stable")}
    return _recode(column.codes, [commonest[k] for k in keys])


def respell(column: pd.Categorical, known: list[str]) -> pd.Categorical:
    """Spell each word as in `known`, if exactly one of those is another spelling of it."""
    words, exact = column.categories.tolist(), set(known)
    if exact.issuperset(words):
        return column
    keys = list(map(key, known))
    counts = Counter(keys)
    spelt = {k: word for k, word in zip(keys, known, strict=True) if counts[k] == 1}
    return _recode(column.codes, [w if w in exact else spelt.get(key(w), w) for w in words])


def _recode(places: np.ndarray, words: list[str]) -> pd.Categorical:
    codes, categories = pd.factorize(pd.Index(words, dtype="str"), sort=True)
    return pd.Categorical.from_codes(np.append(codes, -1)[places], categories)
