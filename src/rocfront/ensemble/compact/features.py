"""What the terms of a compact ensemble may test: columns and formulas, in coarse bins."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ensemble.formulas import Formula, evaluate
from rocfront.roc.rounding import central_threshold
from rocfront.rules.expressions import Condition, LinearTerm, columns_of, is_exact_operand
from rocfront.schema.schema import Schema

BINS = 64
"""Bin 0 holds the missing values. In a column of categories, bin 1 holds all the rare ones."""
MIN_ROWS = 4
"""No rule and no named category has fewer training rows, so none describes a single row."""

_QUANTILES = np.array([0.003, 0.008, *np.linspace(0.017, 0.983, BINS - 6), 0.992, 0.997])
_LINEAR_RANGES = ((0.01, 0.99), (0.01, 0.5), (0.5, 0.99), (0.2, 0.8), (0.01, 0.2), (0.8, 0.99))
_LINEAR_BINS = 7
# Between these magnitudes, arithmetic on four operands neither overflows nor underflows.
_TINY, _HUGE = 1e-40, 1e40
_ROUNDING_ERROR = 1e-11


@dataclass(frozen=True, eq=False)
class Feature:
    """One member's bins.

    Attributes
    ----------
    member : int or tuple
    edges : ndarray of shape (cuts, 2)
        The values on either side of each cut. Cut `k` lies above bin ``k + 1``.
    codes : ndarray or None
        For categories without an order, those of the bins from 2 on.
    levels : int
        The number of categories if they have an order, and else 0.
    median_bin : int
        The bin whose side a missing value takes, if a rule's training rows had none.
    linear_ranges : tuple of (int, int)
        The cuts between which a linear term may run.
    """

    member: Formula
    edges: Floats
    codes: Counts | None = None
    levels: int = 0
    median_bin: int = 1
    linear_ranges: tuple[tuple[int, int], ...] = ()

    @classmethod
    def fit(cls, member: Formula, values: Floats, columns: Schema) -> tuple[Self, Counts]:
        """Return the feature, and each row's bin."""
        missing, sources = np.isnan(values), [columns.sources[j] for j in columns_of(member)]
        known, source = np.sort(values[~missing]), sources[0]
        if source.kind == "category" and not source.ordered:
            counts = np.bincount(known[known >= 0].astype(int), minlength=len(source.categories))
            codes = np.argsort(-counts, kind="stable")[: min(BINS - 2, sum(counts >= MIN_ROWS))]
            bin_of = np.ones(len(counts) + 1, np.int64)
            bin_of[codes] = 2 + np.arange(len(codes))
            # The last entry is for the pooled categories, whose code is -1.
            bins = np.where(missing, 0, bin_of[np.fmax(values, -1).astype(int)])
            return cls(member, np.zeros((0, 2)), codes), bins
        upper = np.unique(known)
        if len(upper) >= BINS:
            upper = np.unique(known[(_QUANTILES * len(known)).astype(int)])
            # The least value may be so common that it needs a bin to itself.
            if upper[0] == known[0]:
                upper = np.union1d(upper, known[known > known[0]][:1])
        if isinstance(member, tuple) and len(known):
            # Results that differ only by the rounding of their arithmetic get no cut between them.
            sizes = np.abs(known)
            sizes = np.maximum(sizes[1:], np.quantile(sizes, 0.75, method="lower"))
            is_apart = np.diff(known / 2) > _ROUNDING_ERROR * sizes
            firsts = known[np.append(True, is_apart)]
            upper = np.unique(firsts[np.searchsorted(firsts, upper, side="right") - 1])
        upper = upper[upper > known[:1].sum()]
        starts = np.searchsorted(known, upper)
        edges = np.column_stack([known[starts - 1], upper])
        median_bin = 1 + int(np.count_nonzero(starts <= len(known) // 2))
        ranges = set()
        if len(edges) >= _LINEAR_BINS and all(map(is_exact_operand, sources)):
            for quantiles in _LINEAR_RANGES if is_moderate(edges) else ():
                ends = np.searchsorted(starts, np.multiply(quantiles, len(known)))
                low, high = np.minimum(ends, len(edges) - 1).tolist()
                ranges |= {(low, high)} if high - low > 2 else set()
        feature = cls(member, edges, None, len(source.categories), median_bin, (*sorted(ranges),))
        return feature, np.where(missing, 0, 1 + np.searchsorted(upper, values, side="right"))

    @property
    def n_bins(self) -> int:
        """The number of bins, with that of the missing values."""
        return 2 + len(self.edges if self.codes is None else self.codes)

    def threshold(self, cut: int) -> float:
        """Return the short number that stands for a cut."""
        return central_threshold(*self.edges[cut].tolist())

    def conditions(self, passes: Booleans) -> list[Condition]:
        """Return the conditions that together hold in just the bins that `passes`."""
        missing, present = bool(passes[0]), passes[1 : self.n_bins]
        if self.codes is not None:
            listed = sorted(self.codes[present[1:] != present[0]].tolist())
            return [Condition(self.member, None, tuple(listed), bool(present[0]), missing)]
        found = []
        for cut in np.flatnonzero(present[1:] != present[:-1]).tolist():
            test = Condition(self.member, self.threshold(cut), (), bool(present[cut]), missing)
            if self.levels:
                above = tuple(range(int(self.edges[cut, 1]), self.levels))
                test = replace(test, threshold=None, categories=above)
            found.append(test)
        if found:
            return found
        if self.levels:
            return [Condition(self.member, None, (), bool(present[0]), missing)]
        return [Condition(self.member, -np.inf, (), not present[0], missing)]

    def linear_term(self, cuts: tuple[int, int], points: int) -> LinearTerm:
        """Return the linear term between two cuts."""
        fill = self.threshold(min(self.median_bin, len(self.edges)) - 1)
        low, high = map(self.threshold, cuts)
        return LinearTerm(self.member, low, high, fill, points)


def bin_features(
    matrix: Floats, formulas: list[Formula], columns: Schema
) -> tuple[list[Feature], NDArray[np.uint8]]:
    """Return the features of the columns and then the formulas, and their rows' bins."""
    members = [*range(len(columns)), *formulas]
    features, bins = [], np.empty((len(members), len(matrix)), np.uint8)
    for index, member in enumerate(members):
        feature, bins[index] = Feature.fit(member, evaluate(member, matrix), columns)
        features.append(feature)
    return features, bins


def is_moderate(values: Floats) -> bool:
    """Return whether a database can do arithmetic on values like these without an error."""
    sizes = np.abs(values)
    return not ((sizes > _HUGE) | ((sizes < _TINY) & (sizes > 0))).any()
