"""Inferring a column's categories, their spellings and its missing-value markers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.messages import quote_values
from rocfront.schema.cells import caseless_key, to_mask
from rocfront.schema.column import Column
from rocfront.schema.parsing.categories import UNSEEN, canonical_label
from rocfront.schema.parsing.missing import ARFF_MARKERS, mask_missing, text_markers
from rocfront.schema.training_column import TrainingColumn


def category_markers(column: TrainingColumn) -> tuple[str, ...]:
    """Return the cells that are missing among the column's categories."""
    if column.declared_type == "category" and column.raw.format != "Parquet":
        return (*ARFF_MARKERS, *(column.options.missing or ()))
    return text_markers(column.distinct, column.options.missing)


def count_spellings(column: TrainingColumn, markers: Sequence[str]) -> pd.Series:
    """Return the number of rows of each different cell that is not missing."""
    present = to_mask(mask_missing(column.distinct, list(markers)).is_valid())
    spellings = pd.Index(pd.array(column.distinct.filter(present), dtype="str"))
    return pd.Series(column.counts[present], spellings)


def infer_categories(
    column: TrainingColumn, markers: Sequence[str], counts: pd.Series
) -> tuple[Column, pd.Categorical]:
    """Return sorted categories, each under the most frequent of its spellings.

    Spellings that differ only in case or spacing are one category, unless the file declares the
    categories. Codes of one or two characters, such as "a" and "A", stay distinct.
    """
    declared, raw = column.declared_type == "category", column.raw
    spellings = counts.sort_index().sort_values(kind="stable").index.tolist()
    keys = [
        caseless_key(text) if not declared and (len(text) > 2 or text.lower() == "no") else text
        for text in spellings
    ]
    most_frequent = dict(zip(keys, spellings, strict=True))
    categories = sorted(most_frequent.values())
    code_of = {category: code for code, category in enumerate(categories)}
    variants = [
        (text, code_of[most_frequent[key]])
        for text, key in zip(spellings, keys, strict=True)
        if text not in code_of
    ]
    if variants:
        raw.notes.append(f"In column {column.name!r}, words that differ only in case count as one.")
    source = _describe(column, markers, categories, variants)
    if column.options.missing is None and not declared and "NA" in (*source.missing_seen, *code_of):
        meaning = "missing" if "NA" in markers else "a category, like the other codes"
        raw.notes.append(
            f"In column {column.name!r}, 'NA' is {meaning}. The option `missing` sets such words."
        )
    return source, _categorical(column, source)


def infer_levels(
    column: TrainingColumn, levels: Sequence[str], markers: Sequence[str]
) -> tuple[Column, pd.Categorical]:
    """Return ordered categories, with all of `levels` whether they occur or not."""
    levels = [level for level in levels if level not in markers]
    source = replace(_describe(column, markers, levels, []), ordered=True)
    spellings = dict.fromkeys(count_spellings(column, source.missing).index.tolist())
    # An option's 1.5 may be the file's 1.50, unless the file also has 1.5.
    absent = {canonical_label(text): i for i, text in enumerate(levels) if text not in spellings}
    variants = []
    for text in spellings.keys() - set(levels):
        code = int(source.parse_value(text))
        variants.append((text, absent.get(canonical_label(text), code) if code == UNSEEN else code))
    if unlisted := {text for text, code in variants if code == UNSEEN}:
        column.refuse(
            np.array([text in unlisted for text in column.distinct.to_pylist()]),
            f"which is not among its levels {quote_values(levels, 8)}. Correct it, or list it in "
            "the option `ordered` or `missing`.",
        )
    column.raw.notes.append(
        f"Column {column.name!r} is ordered, from the lowest up: {quote_values(levels, 8)}."
    )
    source = replace(source, variants=tuple(sorted(variants)))
    return source, _categorical(column, source)


def _describe(
    column: TrainingColumn,
    markers: Sequence[str],
    categories: list[str],
    variants: list[tuple[str, int]],
) -> Column:
    if len(categories) > limits.CATEGORIES:
        raise RocfrontError(
            f"Column {column.name!r} has {len(categories):,} categories, and the limit is "
            f"{limits.CATEGORIES:,}. Group them, or name the column in the option `drop`."
        )
    is_missing = to_mask(mask_missing(column.distinct, list(markers)).is_null())
    # A later file may be ARFF or KEEL, which have markers of their own.
    missing = (*markers, *(marker for marker in ARFF_MARKERS if marker not in categories))
    return column.source(
        "category",
        missing=tuple(dict.fromkeys(missing)),
        missing_seen=tuple(sorted(column.distinct.filter(is_missing).to_pylist())) * column.is_text,
        categories=tuple(categories),
        variants=tuple(sorted(variants)),
    )


def _categorical(column: TrainingColumn, source: Column) -> pd.Categorical:
    codes = np.nan_to_num(source.convert_distinct(column.distinct)[0], nan=-1).astype(np.int32)
    dtype = pd.CategoricalDtype(pd.Index(source.categories, dtype="str"), source.ordered)
    return pd.Categorical.from_codes(codes[column.codes], dtype=dtype, validate=False)
