"""Parsing text as categories, and merging variant spellings of one category."""

import re
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd

from rocfront.tables.cells import Cells, as_text, caseless_key, factorize
from rocfront.tables.parsing.missing import mask_missing

_NUMBER = re.compile(r"[+-]?\d{1,30}(?:[.,]0{1,2}|\.\d{1,30})?(?:e[+-]?\d\d?)?", re.ASCII)


def canonical_label(value: str) -> str:
    """Return the form that spellings of a label share: "Yes" and "yes", or "+1" and "1.0"."""
    caseless = caseless_key(value).replace("−", "-")
    if _NUMBER.fullmatch(caseless):
        return f"{Decimal(caseless.replace(',', '.')).normalize() + 0:f}"
    return caseless


def to_categorical(cells: Cells, markers: tuple[str, ...] | list[str]) -> pd.Categorical:
    """Return a categorical with sorted categories, in which blanks and `markers` are missing."""
    codes, values = factorize(mask_missing(as_text(cells), markers))
    return _from_codes(codes, values.to_pylist())


def merge_spellings(column: pd.Categorical) -> pd.Categorical:
    """Merge categories that differ only in case or spacing into their most frequent spelling.

    Codes of one or two characters, such as "a" and "A", stay distinct.
    """
    values = column.categories.tolist()
    keys = [
        caseless_key(value) if len(value) > 2 or value.lower() == "no" else value
        for value in values
    ]
    if len(set(keys)) == len(keys):
        return column
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(values))
    most_frequent = {keys[i]: values[i] for i in np.argsort(counts, kind="stable")}
    return _from_codes(column.codes, [most_frequent[k] for k in keys])


def match_spellings(column: pd.Categorical, known: list[str]) -> pd.Categorical:
    """Rename each category to the one in `known` that has its canonical form, if that is unique."""
    values, exact = column.categories.tolist(), set(known)
    if exact.issuperset(values):
        return column
    keys = list(map(canonical_label, known))
    counts = Counter(keys)
    by_key = {k: value for k, value in zip(keys, known, strict=True) if counts[k] == 1}
    return _from_codes(
        column.codes, [v if v in exact else by_key.get(canonical_label(v), v) for v in values]
    )


def _from_codes(codes: np.ndarray, values: list[str]) -> pd.Categorical:
    """Build a categorical with sorted categories from indices into `values`, which may repeat."""
    sorted_codes, categories = pd.factorize(pd.Index(values, dtype="str"), sort=True)
    return pd.Categorical.from_codes(np.append(sorted_codes, -1)[codes], categories)
