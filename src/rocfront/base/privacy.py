"""Withholding rare and personal categories from a fit, so that no model can hold their text.

A withheld category is *pooled*: every model treats it as it does an unseen one. The full ensemble,
which has no text to export, may instead keep it apart under a hash.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.base.fit_arguments import EncodedTraining
from rocfront.base.training_set import TrainingSet
from rocfront.tables.parsing.categories import POOLED, UNSEEN, hashed_name, membership_keys
from rocfront.tables.schema.columns import Columns
from rocfront.tables.schema.personal_data import FEW_CATEGORIES, MIN_NAMED_ROWS, personal_categories
from rocfront.tables.schema.source_column import SourceColumn

MIN_CELL_ROWS = 2
"""No stored mean label rests on fewer rows, so none is the label of one row."""

_MIN_Z = 3.0


def withhold_categories(training: EncodedTraining, *, hashes: bool = False) -> EncodedTraining:
    """Return the training rows and their columns without the text of rare or personal categories.

    With `hashes`, they stay apart in a column where they predict the labels of other rows. That
    takes `MIN_CELL_ROWS` rows, or `MIN_NAMED_ROWS` for a personal category, since whoever knows a
    name can compute its hash.
    """
    columns = training.columns
    personal = {
        j: personal_categories(source.name, source.categories, has_many=_has_many(source))
        for j, source in enumerate(columns.sources)
        if source.categories
    }
    concerned = [j for j in personal if personal[j].any() or _has_many(columns.sources[j])]
    if not concerned:
        return training
    # Copies of a row count once, and a table of counts as the rows that it stands for.
    rows = TrainingSet.of(training.matrix, training.sample)
    sources, matrix = list(columns.sources), training.matrix.copy()
    for j in concerned:
        source, codes = sources[j], rows.matrix[:, j]
        counts = shared_rows(codes, len(source.categories), rows)
        is_withheld = personal[j].copy()
        # The levels of an ordered column are a scale that the user declared.
        if _has_many(source) and not source.ordered:
            is_withheld |= counts < MIN_NAMED_ROWS
        if not is_withheld.any():
            continue
        is_hashed = is_withheld & (counts >= np.where(personal[j], MIN_NAMED_ROWS, MIN_CELL_ROWS))
        is_hashed &= hashes and _predicts_labels(codes, is_hashed, rows)
        sources[j] = _without_text(source, is_withheld, is_hashed)
        new_codes = np.array([sources[j].parse_value(one) for one in source.categories])
        known = matrix[:, j] >= 0
        matrix[known, j] = new_codes[matrix[known, j].astype(int)]
    return training._replace(columns=replace(columns, sources=tuple(sources)), matrix=matrix)


def pooled_as_unseen(matrix: Floats, columns: Columns) -> Floats:
    """Return the rows as learners take them: only warnings and drift tell the two codes apart."""
    pooled = [j for j, source in enumerate(columns.sources) if source.withheld]
    if pooled:
        matrix = matrix.copy()
        matrix[:, pooled] = np.where(matrix[:, pooled] == POOLED, UNSEEN, matrix[:, pooled])
    return matrix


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


def _has_many(source: SourceColumn) -> bool:
    return len(source.categories) > FEW_CATEGORIES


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


def _without_text(source: SourceColumn, is_withheld: Booleans, is_hashed: Booleans) -> SourceColumn:
    """Return the column with its named categories, and then the hashed ones in hash order."""
    names = {code: source.categories[code] for code in np.flatnonzero(~is_withheld).tolist()}
    hashed_codes = np.flatnonzero(is_hashed).tolist()
    hashed = {code: hashed_name(source.categories[code]) for code in hashed_codes}
    categories = (*names.values(), *sorted(set(hashed.values())))
    position = {category: code for code, category in enumerate(categories)}
    variants = {text: position[names[code]] for text, code in source.variants if code in names}
    spellings = [source.categories[code] for code in np.flatnonzero(is_withheld)]
    for text, code in source.variants:
        if code in hashed:
            variants[hashed_name(text)] = position[hashed[code]]
        if code not in names:
            spellings.append(text)
    return replace(
        source,
        categories=categories,
        variants=tuple(sorted(variants.items())),
        ordered=False,
        withheld=membership_keys(spellings),
    )
