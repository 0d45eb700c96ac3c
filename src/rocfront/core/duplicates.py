"""Duplicate rows: which are copies of one observation, and which are expected by chance.

A copy must not be held out while its original is trained on, since no new row will equal it. But in
a table of a few discrete columns new rows do equal training rows, and there each duplicate is an
observation of its own. A whole-number weight is treated as that many equal rows.

A learner takes `merge_copies`, which has one row for each observation. Validation takes
`observations`, which keeps every row and gives copies one group.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.overlap import Hashes, mix
from rocfront.roc.counts import Sample

FEW_COPIES = 0.05
"""Below this share of a class, copies are too few to change a rate or its interval."""

# A weight of more than this many times its class's unit is a sampling weight, and no count of rows.
_MAX_COUNT = 10
_MAX_EXPANDED_ROWS = 100_000
# So few distinct rows show neither a common factor of their counts, nor that they are rare.
_FEW_PATTERNS = 8
# With fewer distinct rows in a class, counts that are all multiples of 5 may have been rounded.
_MIN_PATTERNS_IF_ROUND = 20
# Copies never differ in their label, so this share of a class's repeated rows shows real repeats.
_CONFLICTS = 0.1
# A duplicate is no copy if at least this many equal rows are expected by chance.
_EXPECTED_TWINS = 0.1
_MIN_OVERSAMPLED_PATTERNS = 20
_BLOCKS = 8
_BLOCK_CELLS = 1 << 16


class _Cells(NamedTuple):
    """The sets of rows that are equal in features, label and group.

    `cell` has each row's set. `first`, `rows` and `counts` have each set's first row, its number of
    rows, and the number of observations that they hold.
    """

    cell: Counts
    first: Counts
    rows: Counts
    counts: Counts


def observations(matrix: Floats, sample: Sample) -> tuple[Counts, Sample]:
    """Return row numbers and their sample, with counts expanded and each set of copies a group.

    Any rule has the same weighted counts on both. Existing groups stay as they are, and a row of
    weight 0 is left out.
    """
    source = np.flatnonzero(sample.row_weights > 0)
    if len(source) < len(sample):
        matrix, sample = matrix[source], sample[source]
    if (cells := _find_cells(matrix, sample)) is None:
        return source, sample
    cell, _, rows, counts = cells
    weights = sample.row_weights
    shares = weights / np.bincount(cell, weights)[cell]
    pieces = np.where((counts > rows)[cell], np.rint(shares * counts[cell]), 1).clip(min=1)
    expanded = np.repeat(np.arange(len(sample)), pieces.astype(np.int64))
    sample = replace(sample[expanded], weights=(weights / pieces)[expanded])
    if not sample.weighted:
        sample = replace(sample, weights=None)
    if sample.groups is None and (counts < rows).any():
        cell = cell[expanded]
        place = pd.Series(cell).groupby(cell).cumcount().to_numpy()
        groups = pd.factorize((np.cumsum(counts) - counts)[cell] + place % counts[cell])[0]
        sample = replace(sample, groups=groups.astype(np.int64))
    return source[expanded], sample


def counted_rows(matrix: Floats, sample: Sample) -> tuple[Counts, Sample]:
    """Return row numbers and their sample, with a table of counts expanded into its rows.

    Any other table stays as it is.
    """
    if sample.weights is not None:
        rows, expanded = observations(matrix, sample)
        if len(rows) > np.count_nonzero(sample.weights):
            return rows, replace(sample[rows], weights=expanded.weights)
    return np.arange(len(sample)), sample


def copied_share(sample: Sample) -> float:
    """Return the share of the rows that repeat a group, in the class where it is larger."""
    if sample.groups is None:
        return 0.0
    classes = [rows for rows in (sample.y, ~sample.y) if rows.any()]
    return max(1 - len(np.unique(sample.groups[rows])) / rows.sum() for rows in classes)


def merge_copies(matrix: Floats, sample: Sample) -> tuple[Counts, Sample] | None:
    """Return a row of `matrix` for each observation, and their sample; or None to keep all as is.

    Any rule has the same weighted counts on both. Rows of different groups are never merged.
    """
    if (cells := _find_cells(matrix, sample)) is None:
        return None
    cell, first, rows, counts = cells
    y, weights = sample.y, sample.row_weights
    total, label = np.bincount(cell, weights), y[first]
    if (total == counts).all() and not (weights % 1).any():
        # Nothing is a copy, so the rows keep their order.
        if sample.weights is None:
            return None
        source = np.repeat(np.arange(len(y)), weights.astype(np.int64))
        return source, replace(sample[source], weights=None)

    # Unless the table is just a multiple of its distinct rows, the input's order must not matter.
    is_even = counts.max() == 1 and all(np.ptp(total[label == c]) == 0 for c in (False, True))
    order = np.argsort(first) if is_even else np.arange(len(first))
    new_cell = np.repeat(order, counts[order])
    source, is_intact = first[new_cell], counts == rows
    intact = np.flatnonzero(is_intact[cell])
    source[is_intact[new_cell]] = intact[np.argsort(np.argsort(order)[cell[intact]], kind="stable")]

    def merged(by_row: Floats, by_cell: Floats) -> Floats:
        return np.where(is_intact[new_cell], by_row[source], by_cell[new_cell])

    new_weights, amounts = merged(weights, total / counts), sample.amounts
    if amounts is not None:
        amounts = np.where(y, amounts, 0.0)
        amounts = merged(amounts, np.bincount(cell, weights * amounts) / total)
    is_weighted = (new_weights != 1).any()
    kept = sample[source]
    return source, replace(kept, weights=new_weights if is_weighted else None, amounts=amounts)


def _find_cells(matrix: Floats, sample: Sample) -> _Cells | None:
    """Return the sets of equal rows, or None if all rows differ and have no weights."""
    if sample.weights is None and len(pd.unique(matrix[:, 0])) == len(matrix):
        return None
    y, weights = sample.y, sample.row_weights
    # A pattern is a distinct row of features.
    _, examples, pattern = np.unique(row_hashes(matrix), return_index=True, return_inverse=True)
    if sample.weights is None and len(examples) == len(y):
        return None
    keys = 2 * pattern + y
    class_rows = np.bincount(keys, minlength=2 * len(examples)).reshape(-1, 2).T
    if sample.groups is not None:
        keys = keys * (int(sample.groups.max()) + 1) + sample.groups
    _, first, cell, rows = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    label, pattern = y[first], pattern[first]
    is_frequency_table = sample.weighted and _is_frequency_table(
        matrix, examples, class_rows, sample
    )
    counts = np.empty(len(first), np.int64)
    for c in np.unique(y):
        counts[label == c] = _counts(weights[y == c], cell[y == c], is_frequency_table)
    if counts.max() > 1:
        repeats = np.bincount(pattern, counts) > 1
        expected = _expected_to_repeat(matrix, examples, class_rows > 0, repeats)
        counts[~expected[pattern] & ~_dominant(rows, label)] = 1
        sizes = np.bincount(2 * pattern + label, counts, 2 * len(examples)).reshape(-1, 2).T
        for c in (0, 1):
            if _is_oversampled(matrix, examples, sizes[c], sizes[1 - c]):
                counts[label == c] = 1
    return _Cells(cell, first, rows, counts)


def _is_frequency_table(
    matrix: Floats, examples: Counts, class_rows: Counts, sample: Sample
) -> bool:
    """Return whether the weights count equal rows, rather than undo a way of sampling them.

    `class_rows` has the number of rows of each class with each pattern.
    """
    has_class = class_rows > 0
    if class_rows.max() > 1:
        # Without one of its columns, a table of counts still lists both labels equally often.
        is_balanced = np.mean(class_rows[0] == class_rows[1]) >= 0.75
        return bool(is_balanced and np.ptp(sample.row_weights[~sample.y]) > 0)
    conflicts = has_class.all(axis=0).sum()
    if len(examples) <= _FEW_PATTERNS or conflicts > _CONFLICTS * has_class.sum(axis=1).min():
        return True
    # Single rows of so few values would have had duplicates.
    return bool(np.median(_expected_twins(matrix, examples)) >= 2 * _EXPECTED_TWINS)


def _counts(weights: Floats, cell: Counts, is_frequency_table: bool) -> Counts:
    """Return how many observations each cell of one class holds, if none of them is a copy."""
    cell = np.unique(cell, return_inverse=True)[1]
    is_whole = weights.max() < 2**53 and (weights % 1 == 0).all()
    unit = np.gcd.reduce(weights.astype(np.int64)) if is_whole else weights.min()
    multiples = weights / (1 if is_whole and is_frequency_table else unit)
    are_counts = multiples.max() <= _MAX_COUNT and np.allclose(multiples, multiples.round())
    if not (are_counts or is_frequency_table):
        return np.bincount(cell)
    counts = np.bincount(cell, multiples.clip(max=2.0**40)).round().astype(np.int64)
    factor = np.gcd.reduce(counts)
    if len(counts) >= (_FEW_PATTERNS if factor % 5 else _MIN_PATTERNS_IF_ROUND):
        counts //= factor
    if is_frequency_table and counts.sum() > _MAX_EXPANDED_ROWS:
        counts = np.ceil(counts * (_MAX_EXPANDED_ROWS / counts.sum())).astype(np.int64)
    return counts


def _dominant(rows: Counts, label: Booleans) -> Booleans:
    """Find cells that are far too common to be copies, such as rows with every value missing."""
    dominant = np.zeros(len(rows), dtype=bool)
    for members in (label == c for c in np.unique(label)):
        own = rows[members].astype(float)
        dominant[members] = (own > _MAX_COUNT * np.median(own)) & (own**2 > own @ own / 20)
    return dominant


def _expected_to_repeat(
    matrix: Floats, examples: Counts, has_class: Booleans, repeats: Booleans
) -> Booleans:
    """Return for each pattern, of which `examples` has a row, whether new rows would repeat it."""
    conflicts = has_class.all(axis=0)
    repeating = (has_class & repeats).sum(axis=1).min()
    if len(examples) <= _FEW_PATTERNS or conflicts.sum() >= max(_CONFLICTS * repeating, 3):
        return np.ones(len(examples), dtype=bool)
    return conflicts | (_expected_twins(matrix, examples) >= _EXPECTED_TWINS)


def _is_oversampled(matrix: Floats, examples: Counts, own: Floats, other: Floats) -> bool:
    """Return whether a class of discrete rows was drawn again and again from a few of them.

    `own` and `other` have the two classes' observations of each pattern. Most patterns of such a
    class repeat, as if it had no others. Yet they fill little of their range, and most rows of the
    other class are single and lie elsewhere.
    """
    has_own = own > 0
    if has_own.sum() < _MIN_OVERSAMPLED_PATTERNS or np.median(own[has_own]) < 2:
        return False
    if np.count_nonzero((other == 1) & ~has_own) <= other.sum() / 3:
        return False
    return bool(np.median(_expected_twins(matrix, examples[has_own])) < 2 * _EXPECTED_TWINS)


def _expected_twins(matrix: Floats, examples: Counts) -> Floats:
    """Estimate from the other patterns how many of them would equal each one by chance.

    One estimate takes all columns as independent. The others take only a block of columns as
    independent of the rest, which suits related columns, such as one-hot indicators.
    """
    size, width = len(examples), matrix.shape[1]
    edges = np.unique(np.linspace(0, width, _BLOCKS + 1).round().astype(int))
    expected, blocks = np.full(size, float(size)), np.zeros((len(edges) - 1, size), np.uint64)
    for block, (start, stop) in zip(blocks, pairwise(edges), strict=True):
        for j in range(start, stop):
            values = matrix[examples, j]
            block += (hashes := _cell_hashes(values[:, None], j)[:, 0])
            # A code or a count can recur though only one pattern has it. A measurement will not.
            expected *= (_others_alike(hashes) + (not (np.modf(values)[0] ** 2 > 0).any())) / size
    whole = blocks.sum(axis=0)
    for part in [*blocks, *blocks.cumsum(axis=0)[1:-2]]:
        inside, outside = _others_alike(part), _others_alike(whole - part)
        expected = np.maximum(expected, inside * outside / (size - inside - outside))
    return expected


def _others_alike(hashes: Hashes) -> Counts:
    codes = pd.factorize(hashes)[0]
    return np.bincount(codes)[codes] - 1


def row_hashes(matrix: Floats) -> Hashes:
    """Return a number for each row, which is equal for equal rows."""
    step = max(1, _BLOCK_CELLS // matrix.shape[1])
    starts = range(0, len(matrix), step)
    return np.concatenate([_cell_hashes(matrix[at : at + step]).sum(axis=1) for at in starts])


def _cell_hashes(block: Floats, first_column: int = 0) -> Hashes:
    """Hash each cell with its column. Unlike the sketch's hash, it keeps every digit."""
    # Adding zero turns -0.0 into 0.0.
    bits = np.where(np.isnan(block), np.nan, block + 0.0).view(np.uint64)
    return mix(bits ^ mix(np.arange(block.shape[1], dtype=np.uint64) + np.uint64(first_column + 1)))
