"""Binning of columns into at most 256 bins, and conversion of a set of bins to a condition."""

import math
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import TrainingSet
from rocfront.roc.rounding import roundest_threshold
from rocfront.rule_search.category_rates import category_rates
from rocfront.rules.expressions import Condition

BinIndices = NDArray[np.uint8]

MISSING_BIN, OTHER_BIN = 0, 1
"""The bin of missing values, and in a column of categories that of rare and unseen ones."""

BINS = 256
_MAX_BINS = BINS - 2
_MIN_CATEGORY_ROWS = 2
_PURE_RUNS = 4
_MINORITY_BINS = 48

UNIT_SECONDS = {"date": 86_400, "time": 3_600, "duration": 1}
"""The seconds in one unit of each kind of column that is read off a clock."""


class Domain(NamedTuple):
    """What is known of each column of the encoded table."""

    levels: Counts
    """The number of its categories, or -1 if it holds numbers."""
    is_ordered: Booleans
    """Whether it holds numbers or the ranks of ordered categories."""
    monotonic: Counts
    """1 if only ``>=`` may test it, -1 if only ``<``, and else 0."""
    unit_seconds: tuple[int, ...] | None = None
    """Its entry of `UNIT_SECONDS`, or 0."""
    marginal: dict[int, Booleans] | None = None
    """Its rows whose category would be unseen if they were new: see `privacy.marginal_rows`."""

    @classmethod
    def numeric(cls, columns: int) -> Self:
        return cls(np.full(columns, -1), np.ones(columns, dtype=bool), np.zeros(columns, np.int64))


class BinnedColumns(NamedTuple):
    """A table as bin indices, with a further column of rates for each that has many categories.

    Attributes
    ----------
    indices : ndarray of shape (rows, columns)
        The bin of each value.
    n_bins : ndarray of shape (columns,)
        The number of bins, counting `MISSING_BIN` and `OTHER_BIN` even if they are empty.
    is_ordered, monotonic : ndarray of shape (columns,)
        As in `Domain`.
    has_missing : ndarray of shape (columns,)
        Whether the column has missing values.
    sources : list of int
        The column of the table that each comes from.
    bin_values : list of ndarray
        For numbers, the values on both sides of each gap between bins, with shape (gaps, 2). For
        categories, the bin of each code, and last that of an unseen category.
    unit_seconds : tuple of int
        As in `Domain`, for each column of the table.
    """

    indices: BinIndices
    n_bins: Counts
    is_ordered: Booleans
    monotonic: Counts
    has_missing: Booleans
    sources: list[int]
    bin_values: list[NDArray[Any]]
    unit_seconds: tuple[int, ...]

    def condition(self, column: int, passes: Booleans) -> Condition:
        """Return the condition that passes some bins, with categories as codes."""
        values, source = self.bin_values[column], self.sources[column]
        has_categories = values.ndim == 1
        by_value = passes[values] if has_categories else np.roll(passes[1 : len(values) + 2], -1)
        missing, negated = bool(passes[MISSING_BIN]), bool(by_value[-1])
        differing = np.flatnonzero(by_value != negated)
        if not len(differing) and not self.has_missing[column]:
            # True on all training rows or on none: a constant, which simplification removes.
            missing = negated
        if has_categories:
            return Condition(source, None, tuple(differing.tolist()), negated, missing)
        if not len(differing):
            return Condition(source, -math.inf, (), not negated, missing)
        low, high = values[differing[0]].tolist()
        threshold = roundest_threshold(low, high, self.unit_seconds[source])
        return Condition(source, threshold, (), negated, missing)

    def with_unseen(self, rows: dict[int, Booleans]) -> BinIndices:
        """Return `indices` as if some rows of some of the table's columns had unseen categories."""
        indices = self.indices.copy()
        for j, source in enumerate(self.sources):
            if source in rows and self.bin_values[j].ndim == 1:
                indices[rows[source], j] = self.bin_values[j][-1]
        return indices

    def in_sample(self, matrix: Floats) -> BinIndices:
        """Return `indices` as the conditions see the training rows, with no rate out of fold."""
        indices = self.indices.copy()
        for j in range(matrix.shape[1], len(self.sources)):
            known = ~np.isnan(codes := matrix[:, self.sources[j]])
            indices[known, j] = self.bin_values[j][codes[known].astype(np.intp)]
        return indices


def bin_columns(training: TrainingSet, domain: Domain, rng: np.random.Generator) -> BinnedColumns:
    """Bin a matrix of finite numbers, category codes and NaN."""
    matrix, y, groups = training.matrix, training.y, training.groups
    minority = y if 2 * y.sum() < len(y) else ~y
    binned, rated, units = [], {}, domain.unit_seconds or (0,) * matrix.shape[1]
    for j, (column, levels) in enumerate(zip(matrix.T, domain.levels.tolist(), strict=True)):
        if domain.is_ordered[j]:
            ranks = None if levels < 0 else np.append(np.arange(levels), -np.inf)
            binned.append(_bin_ordered(column, minority, ranks, units[j]))
            continue
        # A pooled category has a negative code, and goes with the unseen ones.
        codes = np.nan_to_num(np.where(column < 0, levels, column), nan=levels + 1).astype(np.intp)
        # A category that only one group has tells nothing of new groups, however many its rows.
        seen = codes if groups is None else np.unique(groups * (levels + 2) + codes) % (levels + 2)
        counts = np.bincount(seen, minlength=levels + 2)[:levels]
        frequent = np.sort(np.argsort(-counts, kind="stable")[:_MAX_BINS])
        frequent = frequent[counts[frequent] >= _MIN_CATEGORY_ROWS]
        bins = np.append(np.full(levels + 1, OTHER_BIN), MISSING_BIN)
        bins[frequent] = np.arange(len(frequent)) + 2
        binned.append((bins[codes], len(frequent) + 2, bins[:-1]))
        if np.count_nonzero(counts >= _MIN_CATEGORY_ROWS) > _MAX_BINS:
            by_row, by_category = category_rates(column, levels, training, rng)
            rated[j] = _bin_ordered(by_row, minority, by_category)
    indices, n_bins, bin_values = zip(*binned, *rated.values(), strict=True)
    table, ones = np.array(indices, dtype=np.uint8).T, np.ones(len(rated), dtype=bool)
    return BinnedColumns(
        np.ascontiguousarray(table),
        np.array(n_bins),
        np.append(domain.is_ordered, ones),
        np.append(domain.monotonic, ones),
        (table == MISSING_BIN).any(axis=0),
        [*range(len(binned)), *rated],
        list(bin_values),
        units,
    )


def _bin_ordered(
    column: Floats, minority: Booleans, by_category: Floats | None, unit_seconds: int = 0
) -> tuple[NDArray[Any], int, NDArray[Any]]:
    """Return the rows' bins, their number, and the `bin_values`. `by_category` has their values."""
    known, indices = ~np.isnan(column), np.zeros(len(column), dtype=np.uint8)
    values, inverse, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    rare = np.bincount(inverse, minority[known], len(values))
    starts = _bin_starts(values, counts, rare, unit_seconds)
    indices[known] = (1 + np.searchsorted(starts, np.arange(len(values)), side="right"))[inverse]
    gaps = np.column_stack([values[starts - 1], values[starts]])
    if by_category is not None:
        return indices, len(gaps) + 2, 1 + gaps.mean(axis=1).searchsorted(by_category, "right")
    return indices, len(gaps) + 2, gaps


def _bin_starts(
    values: Floats, counts: Counts, minority: NDArray[Any], unit_seconds: int
) -> Counts:
    """Return the indices of the distinct values at which a new bin starts."""
    if len(counts) <= _MAX_BINS:
        return np.arange(1, len(counts))
    # One very common value must not use up the bins, and the tails, where rare classes and low
    # false positive rates lie, get finer ones. So does any range in which the rarer class gathers.
    uniform = np.linspace(0, 1, _MAX_BINS - _MINORITY_BINS - 2 * _PURE_RUNS)
    levels = 0.2 * uniform + 0.8 * uniform**2 * (3 - 2 * uniform)
    mass = np.cumsum(np.minimum(counts, counts.sum() / _MAX_BINS))
    rare, rare_levels = np.cumsum(minority), (np.arange(_MINORITY_BINS) + 0.5) / _MINORITY_BINS
    at = np.append(mass.searchsorted(levels * mass[-1]), rare.searchsorted(rare_levels * rare[-1]))
    quantiles = values[np.unique(at.clip(0, len(values) - 1))]
    # An edge at the roundest number between two quantiles recovers man-made limits, such as 1000.
    edges = [
        roundest_threshold(low, high, unit_seconds) for low, high in pairwise(quantiles.tolist())
    ]
    return np.union1d(np.searchsorted(values, edges), _class_boundaries(counts, minority))


def _class_boundaries(counts: Counts, minority: NDArray[Any]) -> Counts:
    """Return the ends of the longest runs of values of one class, if too long to be chance."""
    kind = (minority > 0).astype(np.int8) + (minority == counts)
    starts = np.flatnonzero(np.diff(kind, prepend=-1))
    share = np.clip(minority.sum() / counts.sum(), 1e-12, 1 - 1e-12)
    surprisal = np.add.reduceat(counts, starts) * -np.log([1 - share, 1, share])[kind[starts]]
    runs = np.flatnonzero(surprisal.round(6) > 2 * math.log(counts.sum()))
    runs = runs[np.argsort(-surprisal[runs].round(6), kind="stable")[:_PURE_RUNS]]
    ends = np.append(starts, len(counts))[np.append(runs, runs + 1)]
    return ends[(ends > 0) & (ends < len(counts))]
