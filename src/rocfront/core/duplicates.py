"""Duplicate rows: which are copies of one observation, and which are expected by chance.

A copy must not be held out while its original is trained on, since no new row will equal it. But in
a table of a few discrete columns new rows do equal training rows, and there each duplicate is an
observation of its own. A whole-number weight is treated as that many equal rows.

A learner takes a `TrainingSet`, which has one row for each observation. Validation takes
`observations`, which keeps every row and gives copies one group.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.overlap import Hashes, mix, summed_hashes
from rocfront.roc.counts import Sample
from rocfront.roc.intervals import design_effects
from rocfront.seeds import assign_stratified_folds, assign_stratified_group_folds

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
_EXPECTED_MATCHES = 0.1
_MIN_OVERSAMPLED_PATTERNS = 20
_BLOCKS = 8
# The least weight of a row, as a share of the largest in its class.
_LEAST_WEIGHT = 1e-9


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Encoded rows of both classes, with positive weights. Rates are counted on `sample`."""

    matrix: Floats
    sample: Sample

    @classmethod
    def of(cls, matrix: Floats, sample: Sample) -> Self:
        """Return the rows with their copies merged."""
        merged = _merge_copies(matrix, sample)
        return cls(matrix, sample) if merged is None else cls(matrix[merged[0]], merged[1])

    @property
    def y(self) -> Booleans:
        """Which rows are positive."""
        return self.sample.y

    @cached_property
    def groups(self) -> Counts | None:
        """Each row's group, numbered from 0; or None if no two rows share one."""
        if self.sample.groups is None:
            return None
        distinct, groups = np.unique(self.sample.groups, return_inverse=True)
        return groups if len(distinct) < len(groups) else None

    @property
    def is_plain(self) -> bool:
        """Whether there are no weights, amounts or groups, so that each row counts once."""
        return self.sample.weights is None and self.sample.amounts is None and self.groups is None

    @cached_property
    def weights(self) -> Floats:
        """What each row is worth to a learner: its weight, times its amount if it is a positive.

        Each class is scaled to add up to its effective sample size (Kish), so a penalty means the
        same whatever the unit of the weights, and however the classes were sampled.
        """
        worth = learning_weights(self.sample)
        for members in (~self.y, self.y):
            own = np.maximum(worth[members] / (worth[members].max() or 1.0), _LEAST_WEIGHT)
            own /= own.max()
            worth[members] = own * (own.sum() / (own**2).sum())
        return worth

    @cached_property
    def sizes(self) -> Floats:
        """How many independent negatives and positives the rows are worth, given their groups."""
        sizes = np.bincount(self.y, self.weights).astype(np.float64)
        if self.groups is not None:
            for c, rows in enumerate((~self.y, self.y)):
                sizes[c] /= design_effects(self.matrix, rows, self.weights, self.groups).mean()
        return sizes

    @cached_property
    def effective_weights(self) -> Floats:
        """The `weights`, scaled so that the classes add up to `sizes`."""
        return self.weights * (self.sizes / np.bincount(self.y, self.weights))[self.y.astype(int)]

    def folds(self, count: int, rng: np.random.Generator) -> Counts:
        """Return each row's stratified fold. A group lies in one fold, so a fold may be empty."""
        if self.groups is None:
            return assign_stratified_folds(self.y, count, rng)
        return assign_stratified_group_folds(self.y, self.groups, count, rng)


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
    cells = _find_cells(matrix, sample)
    if cells is None:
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


def learning_weights(sample: Sample) -> Floats:
    """Return a new array of each row's weight, times its amount if it is a positive."""
    weights = sample.row_weights
    return np.where(sample.y, weights if sample.gains is None else sample.gains, weights)


def resample(y: Booleans, weights: Floats, max_rows: int) -> Counts:
    """Return row indices, each about in proportion to its weight, for a learner that counts rows.

    Whole weights that add up to at most `max_rows` are met exactly. Otherwise the classes'
    proportions are not kept, and a class of unequal weights is sampled systematically.
    """
    max_rows = max(max_rows, len(y))
    counts = weights.copy()
    if weights.sum() > max_rows or (weights % 1).any() or not weights.all():
        per_row = min(max_rows / len(y), 4.0)
        for members in (~y, y):
            own = weights[members]
            if np.ptp(own):
                ends = np.cumsum(own) * (per_row * len(own) / own.sum())
                counts[members] = np.diff(np.floor(ends + 0.5), prepend=0)
            else:
                counts[members] = 1
    return np.repeat(np.arange(len(y)), counts.astype(np.int64))


def _merge_copies(matrix: Floats, sample: Sample) -> tuple[Counts, Sample] | None:
    """Return a row of `matrix` for each observation, and their sample; or None to keep all as is.

    Any rule has the same weighted counts on both. Rows of different groups are never merged.
    """
    cells = _find_cells(matrix, sample)
    if cells is None:
        return None
    cell, first, rows, counts = cells
    y, weights = sample.y, sample.row_weights
    total = np.bincount(cell, weights)
    label = y[first]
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
    source = first[new_cell]
    is_intact = counts == rows
    intact = np.flatnonzero(is_intact[cell])
    source[is_intact[new_cell]] = intact[np.argsort(np.argsort(order)[cell[intact]], kind="stable")]

    def merged(by_row: Floats, by_cell: Floats) -> Floats:
        return np.where(is_intact[new_cell], by_row[source], by_cell[new_cell])

    new_weights = merged(weights, total / counts)
    amounts = sample.amounts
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
    return bool(np.median(_expected_matches(matrix, examples)) >= 2 * _EXPECTED_MATCHES)


def _counts(weights: Floats, cell: Counts, is_frequency_table: bool) -> Counts:
    """Return how many observations each cell of one class holds, if none of them is a copy."""
    cell = np.unique(cell, return_inverse=True)[1]
    are_whole = weights.max() < 2**53 and (weights % 1 == 0).all()
    unit = np.gcd.reduce(weights.astype(np.int64)) if are_whole else weights.min()
    multiples = weights / (1 if are_whole and is_frequency_table else unit)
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
    return conflicts | (_expected_matches(matrix, examples) >= _EXPECTED_MATCHES)


def _is_oversampled(matrix: Floats, examples: Counts, own: Floats, other: Floats) -> bool:
    """Return whether a class of discrete rows was resampled from a few of them.

    `own` and `other` have the two classes' observations of each pattern. Most patterns of such a
    class repeat, as if it had no others. Yet they fill little of their range, and most rows of the
    other class are single and lie elsewhere.
    """
    has_own = own > 0
    if has_own.sum() < _MIN_OVERSAMPLED_PATTERNS or np.median(own[has_own]) < 2:
        return False
    if np.count_nonzero((other == 1) & ~has_own) <= other.sum() / 3:
        return False
    return bool(np.median(_expected_matches(matrix, examples[has_own])) < 2 * _EXPECTED_MATCHES)


def _expected_matches(matrix: Floats, examples: Counts) -> Floats:
    """Estimate from the other patterns how many of them would equal each one by chance.

    One estimate takes all columns as independent. The others take only a block of columns as
    independent of the rest, which suits related columns, such as one-hot indicators.
    """
    size, width = len(examples), matrix.shape[1]
    edges = np.unique(np.linspace(0, width, _BLOCKS + 1).round().astype(int))
    expected = np.full(size, float(size))
    blocks = np.zeros((len(edges) - 1, size), np.uint64)
    for block, (start, stop) in zip(blocks, pairwise(edges), strict=True):
        for j in range(start, stop):
            values = matrix[examples, j]
            hashes = _cell_hashes(values[:, None], j)[:, 0]
            block += hashes
            # A code or a count can recur though only one pattern has it. A measurement will not.
            expected *= (_others_alike(hashes) + is_whole(values)) / size
    whole = blocks.sum(axis=0)
    for part in [*blocks, *blocks.cumsum(axis=0)[1:-2]]:
        inside, outside = _others_alike(part), _others_alike(whole - part)
        expected = np.maximum(expected, inside * outside / (size - inside - outside))
    return expected


def _others_alike(hashes: Hashes) -> Counts:
    codes = pd.factorize(hashes)[0]
    return np.bincount(codes)[codes] - 1


def is_whole(values: Floats) -> bool:
    """Return whether no value has a fractional part. The first few usually show that one has."""
    return not any((np.modf(part)[0] ** 2 > 0).any() for part in (values[:100], values))


def row_hashes(matrix: Floats) -> Hashes:
    """Return a number for each row, which is equal for equal rows."""
    return summed_hashes(matrix, _cell_hashes)


def _cell_hashes(block: Floats, first_column: int = 0) -> Hashes:
    """Hash each cell with its column. Unlike the sketch's hash, it keeps every digit."""
    # Adding zero turns -0.0 into 0.0.
    bits = np.where(np.isnan(block), np.nan, block + 0.0).view(np.uint64)
    return mix(bits ^ mix(np.arange(block.shape[1], dtype=np.uint64) + np.uint64(first_column + 1)))
