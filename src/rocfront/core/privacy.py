"""Which categories a model may know by name: those of its own rows, unless rare or personal.

A withheld category is *pooled*: every model treats it as it does an unseen one. The full ensemble,
which has no text to export, may instead keep it apart under a hash.
"""

from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.roc.counts import Sample
from rocfront.schema.categories import POOLED, UNSEEN, hashed_name, membership_keys
from rocfront.schema.column import Column
from rocfront.schema.identifiers import (
    MIN_NAMED_ROWS,
    has_many,
    personal_categories,
    rare_categories,
)
from rocfront.schema.schema import Schema

MIN_CELL_ROWS = 2
"""No stored mean label rests on fewer rows, so none is the label of one row."""

_MAX_SCALE_LEVELS = 100
# The evidence, in standard errors, that hashed categories predict labels.
_MIN_Z = 3.0


class Withheld(NamedTuple):
    """The categories of one column whose text is withheld, and those that may keep a hash."""

    categories: Booleans
    hashable: Booleans


def find_withheld(columns: Schema, matrix: Floats, sample: Sample) -> dict[int, Withheld]:
    """Return the rare and the personal categories, by the position of each column that has any.

    A hash takes `MIN_CELL_ROWS` rows. That of a personal category takes `MIN_NAMED_ROWS`, since
    whoever knows a name can compute it. And the hashed categories of a column must predict the
    labels of other rows, or else a model would only memorise their own.
    """
    personal = {
        j: personal_categories(source.name, source.categories)
        for j, source in enumerate(columns.sources)
        if source.categories
    }
    concerned = [j for j in personal if personal[j].any() or has_many(personal[j])]
    if not concerned:
        return {}
    # Copies of a row count once, and a table of counts as the rows that it stands for.
    rows = TrainingSet.of(matrix, sample)
    found = {}
    for j in concerned:
        source, codes = columns.sources[j], rows.matrix[:, j]
        counts = shared_rows(codes, len(source.categories), rows)
        # The levels of a scale say nothing about a person, and pooling would break their order.
        is_scale = source.ordered and len(counts) <= _MAX_SCALE_LEVELS
        is_withheld = personal[j] if is_scale else personal[j] | rare_categories(counts)
        if not is_withheld.any():
            continue
        hashable = is_withheld & (counts >= np.where(personal[j], MIN_NAMED_ROWS, MIN_CELL_ROWS))
        found[j] = Withheld(is_withheld, hashable & _predicts_labels(codes, hashable, rows))
    return found


def seen_schema(columns: Schema, matrix: Floats) -> Schema:
    """Return `columns` without the categories that no row has. Ordered ones keep all levels."""
    sources = list(columns.sources)
    for j, source in enumerate(sources):
        if source.categories and not source.ordered:
            codes = matrix[:, j]
            counts = np.bincount(codes[codes >= 0].astype(int), minlength=len(source.categories))
            if not counts.all():
                sources[j] = _with_only(source, counts > 0)
    return _with_sources(columns, sources)


def storable_schema(columns: Schema, matrix: Floats, sample: Sample, *, hashes: bool) -> Schema:
    """Return `columns` without the text of rare or personal categories.

    Those are all pooled, unless `hashes` lets the hashable ones stay apart.
    """
    sources = list(columns.sources)
    for j, (is_withheld, hashable) in find_withheld(columns, matrix, sample).items():
        sources[j] = _without_text(sources[j], is_withheld, hashable & hashes)
    return _with_sources(columns, sources)


def recoded(matrix: Floats, columns: Schema, narrower: Schema) -> Floats:
    """Return rows that `columns` encoded as `narrower` would, which knows fewer categories."""
    changed = [j for j, source in enumerate(narrower.sources) if source != columns.sources[j]]
    if changed:
        matrix = matrix.copy()
    for j in changed:
        source = narrower.sources[j]
        if source.is_left_out:
            matrix[:, j] = UNSEEN
            continue
        known = {category: code for code, category in enumerate(source.categories)}
        new_codes = [
            known[category] if category in known else source.parse_value(category)
            for category in columns.sources[j].categories
        ]
        rows = matrix[:, j] >= 0
        matrix[rows, j] = np.array(new_codes)[matrix[rows, j].astype(int)]
    return matrix


def pooled_as_unseen(matrix: Floats, columns: Schema) -> Floats:
    """Return the rows as learners take them: only warnings and drift tell the two codes apart."""
    pooled = [j for j, source in enumerate(columns.sources) if source.withheld]
    if pooled:
        matrix = matrix.copy()
        matrix[:, pooled] = np.where(matrix[:, pooled] == POOLED, UNSEEN, matrix[:, pooled])
    return matrix


def marginal_rows(columns: Schema, training: TrainingSet) -> dict[int, Booleans]:
    """Return, for each column with pooled categories, the rows without which theirs would be too.

    A held-out row must not help its category to a name, since no new row does.
    """
    found = {}
    for j, source in enumerate(columns.sources):
        if source.withheld:
            codes = training.matrix[:, j]
            counts = shared_rows(codes, len(source.categories), training)
            found[j] = np.isin(codes, np.flatnonzero(counts == MIN_NAMED_ROWS))
    return found


def shared_rows(codes: Floats, size: int, training: TrainingSet) -> Counts:
    """Return the number of rows with each code from 0. The rows of a single group count as one."""
    known = codes >= 0
    cells = codes[known].astype(np.int64)
    counts = np.bincount(cells, minlength=size)
    if training.groups is None:
        return counts
    pairs = pd.unique(training.groups[known] * size + cells)
    groups = np.bincount(pairs % size, minlength=size)
    return np.where(groups > 1, counts, groups)


def _predicts_labels(codes: Floats, chosen: Booleans, training: TrainingSet) -> bool:
    """Test whether two independent rows that share one of the `chosen` categories tend to agree."""
    rows = np.flatnonzero(np.isin(codes, np.flatnonzero(chosen)))
    if not len(rows):
        return False
    y, weights = training.y[rows], training.weights[rows]
    residuals = pd.Series(weights * (y - np.average(y, weights=weights)))
    groups = rows if training.groups is None else training.groups[rows]
    by_group = residuals.groupby([codes[rows], groups]).sum()

    def over_pairs(values: pd.Series) -> float:
        """Sum the products of all pairs of groups within each category."""
        return float((values.groupby(level=0).sum() ** 2).sum() - (values**2).sum()) / 2

    return over_pairs(by_group) > _MIN_Z * np.sqrt(max(over_pairs(by_group**2), 1e-12))


def _with_sources(columns: Schema, sources: list[Column]) -> Schema:
    # An unchanged schema keeps what it has cached.
    return (
        columns if tuple(sources) == columns.sources else replace(columns, sources=tuple(sources))
    )


def _with_only(source: Any, is_kept: Booleans) -> Any:
    """Return the column with only some of its categories, and their other spellings."""
    new_codes = (np.cumsum(is_kept) - 1).tolist()
    categories = tuple(compress(source.categories, is_kept))
    variants = tuple((text, new_codes[code]) for text, code in source.variants if is_kept[code])
    return replace(source, categories=categories, variants=variants)


def _without_text(source: Any, is_withheld: Booleans, is_hashed: Booleans) -> Column:
    """Return the column with its named categories, and then the hashed ones in hash order."""
    named = _with_only(source, ~is_withheld)
    hashed_codes = np.flatnonzero(is_hashed).tolist()
    hashed = {code: hashed_name(source.categories[code]) for code in hashed_codes}
    categories = (*named.categories, *sorted(set(hashed.values())))
    position = {category: code for code, category in enumerate(categories)}
    variants = dict(named.variants)
    spellings = list(compress(source.categories, is_withheld))
    for text, code in source.variants:
        if is_hashed[code]:
            variants[hashed_name(text)] = position[hashed[code]]
        if is_withheld[code]:
            spellings.append(text)
    return replace(
        source,
        categories=categories,
        variants=tuple(sorted(variants.items())),
        ordered=False,
        withheld=membership_keys(spellings),
    )
