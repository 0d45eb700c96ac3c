"""A coarse histogram of each training column: the reference for drift, and for reasons.

It is saved with the model, so it holds no row: every bin has at least `MIN_BIN_ROWS` rows, which
keeps out extreme values, and the rarer categories are counted together.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.errors import RocfrontError
from rocfront.roc.counts import Sample
from rocfront.roc.rounding import central_threshold, roundings
from rocfront.tables.schema.columns import Columns

MIN_BIN_ROWS = 10

# The deciles, and the tails in which a small budget puts its thresholds.
_QUANTILES = np.array([0.01, *np.arange(1, 10) / 10, 0.99])
_MAX_CATEGORIES = 20
_MAX_ROWS = 20_000


class Histogram(NamedTuple):
    """The share of some rows in each bin, and the number of independent rows that is as precise."""

    shares: Floats
    effective_rows: float

    @classmethod
    def of(cls, bins: Counts, size: int, weights: Floats | None, groups: Counts | None) -> Self:
        """Count the rows, whose bins are numbered below `size`."""
        totals = np.bincount(bins, weights, minlength=size)
        shares, rows = totals / totals.sum(), float(len(bins))
        if weights is not None:
            rows = weights.sum() ** 2 / (weights @ weights)
        if groups is not None and (filled := shares > 0).sum() > 1:
            # Rao and Scott's first-order correction: the mean design effect of the bins.
            clusters = int(groups.max()) + 1
            table = np.bincount(groups * size + bins, weights, clusters * size).reshape(-1, size)
            residuals = (table - np.outer(table.sum(axis=1), shares)) / totals.sum()
            present = np.count_nonzero(table.any(axis=1))
            spread = ((residuals**2).sum(axis=0)[filled] / shares[filled]).sum()
            if present == 1:
                rows = 1.0
            elif spread:
                rows = min(rows, (filled.sum() - 1) / spread * (present - 1) / present)
        return cls(shares, float(rows))


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """The distribution of one column.

    Attributes
    ----------
    cuts : list of float
        The edges between the bins of a quantity, or the codes of the common categories, ascending.
    is_categorical : bool
    histogram : Histogram
        Over a bin for each cut, one for all other values, and one for missing values.
    typical : float
        About the median of the negatives, or their commonest category. NaN if most are missing.
    """

    cuts: list[float]
    is_categorical: bool
    histogram: Histogram
    typical: float

    def count(self, values: Floats, weights: Floats | None, groups: Counts | None) -> Histogram:
        """Return the histogram of other rows over the same bins."""
        return _histogram(values, self.cuts, self.is_categorical, weights, groups)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON."""
        return {
            "cuts": self.cuts,
            "shares": self.histogram.shares.tolist(),
            "rows": self.histogram.effective_rows,
            "typical": None if math.isnan(self.typical) else self.typical,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any], categories: tuple[Any, ...] | None) -> Self:
        """Rebuild what `to_dict` returned, for a column with these categories."""
        cuts, shares = list(map(float, saved["cuts"])), np.array(saved["shares"], dtype=float)
        typical = math.nan if saved["typical"] is None else float(saved["typical"])
        is_known = categories is None or math.isnan(typical) or 0 <= typical < len(categories)
        if shares.shape != (len(cuts) + 2,) or not saved["rows"] > 0 or not is_known:
            raise RocfrontError("Its summary of a column does not add up.")
        return cls(cuts, categories is not None, Histogram(shares, float(saved["rows"])), typical)


Profile = tuple[ColumnProfile, ...]


def profile_of(matrix: Floats, sample: Sample, columns: Columns) -> Profile | None:
    """Summarise each column of the encoded rows, unless they are too few to hide among."""
    if len(matrix) < 2 * MIN_BIN_ROWS:
        return None
    rows: Any = slice(None)
    if len(matrix) > _MAX_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(len(matrix), _MAX_ROWS, replace=False))
        sample = sample[rows]
    groups = None if sample.groups is None else np.unique(sample.groups, return_inverse=True)[1]
    profiles = []
    for j, categories in enumerate(columns.categories):
        values, is_categorical = np.ascontiguousarray(matrix[rows, j]), categories is not None
        cuts = _common_categories(values) if is_categorical else _quantile_cuts(values)
        shares, size = _histogram(values, cuts, is_categorical, sample.weights, groups)
        rounded = Histogram(shares.round(5), max(1.0, round(size, 1)))
        typical = _typical(values[~sample.y], is_categorical)
        profiles.append(ColumnProfile(cuts, is_categorical, rounded, typical))
    return tuple(profiles)


def profile_from_state(saved: list[dict[str, Any]] | None, columns: Columns) -> Profile | None:
    """Rebuild a profile from the `to_dict` of each of its columns."""
    if saved is None:
        return None
    return tuple(
        ColumnProfile.from_dict(*pair) for pair in zip(saved, columns.categories, strict=True)
    )


def _histogram(
    values: Floats,
    cuts: list[float],
    is_categorical: bool,
    weights: Floats | None,
    groups: Counts | None,
) -> Histogram:
    bins = np.searchsorted(cuts, values, "left" if is_categorical else "right")
    if is_categorical:
        bins[~np.isin(values, cuts)] = len(cuts)
    bins[np.isnan(values)] = len(cuts) + 1
    return Histogram.of(bins, len(cuts) + 2, weights, groups)


def _common_categories(values: Floats) -> list[float]:
    """Return the codes of the commonest categories, ascending."""
    counts = np.bincount(values[values >= 0].astype(np.int64))
    common = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]
    return sorted(float(code) for code in common if counts[code] >= MIN_BIN_ROWS)


def _quantile_cuts(values: Floats) -> list[float]:
    """Return a short number in the gap between values that is nearest to each quantile."""
    ordered = np.sort(values[np.isfinite(values)])
    gaps = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    gaps = gaps[(gaps >= MIN_BIN_ROWS) & (gaps <= len(ordered) - MIN_BIN_ROWS)]
    if not len(gaps):
        return []
    nearest = np.searchsorted((gaps[1:] + gaps[:-1]) / 2, _QUANTILES * len(ordered))
    cuts, previous = [], 0
    for gap in gaps[nearest].tolist():
        if gap - previous >= MIN_BIN_ROWS:
            cuts.append(central_threshold(float(ordered[gap - 1]), float(ordered[gap])))
            previous = gap
    return cuts


def _typical(values: Floats, is_categorical: bool) -> float:
    present = values[np.isfinite(values)]
    if len(present) < max(MIN_BIN_ROWS, len(values) / 2):
        return math.nan
    if is_categorical:
        counts = np.bincount(present[present >= 0].astype(np.int64), minlength=1)
        return float(counts.argmax()) if counts.max() >= MIN_BIN_ROWS else math.nan
    present.sort()
    low, median, high = (float(present[len(present) * k // 20]) for k in (9, 10, 11))
    return next(rounded for rounded in roundings(median) if low <= rounded <= high) + 0.0
