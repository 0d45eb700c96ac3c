"""Limit the rows and ROC bins that evolution uses, which caps its cost on large tables."""

from typing import NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts
from rocfront.errors import check_count
from rocfront.seeds import stratified_sample

MAX_ROWS = 4000
MAX_BINS = 512
# A table with no more rows than this keeps one bin per negative, whatever the limit on bins.
SMALL_TABLE = 2000


class SizeLimits(NamedTuple):
    """The maximum numbers of rows and of bins for one table."""

    rows: int
    bins: int

    @classmethod
    def from_settings(cls, table_rows: int, max_rows: object, max_bins: object) -> "SizeLimits":
        """Validate a user's settings, in which None means no limit."""
        rows = table_rows if max_rows is None else check_count("max_rows", max_rows, 4)
        bins = table_rows if max_bins is None else check_count("max_bins", max_bins, 2)
        return cls(rows, table_rows if table_rows <= SMALL_TABLE else bins)

    def notice(self, table_rows: int, negatives: int) -> str | None:
        """Describe the subsampling, if any, when fitness is evaluated on this many `negatives`."""
        used, settings = [], []
        if self.rows < table_rows:
            used.append(f"a stratified sample of {self.rows:,} of the {table_rows:,} rows")
            settings.append("max_rows")
        if self.bins < negatives:
            used.append(f"{self.bins:,} of {negatives:,} ROC bins, densest at few false positives")
            settings.append("max_bins")
        if not used:
            return None
        return (
            f"Evolution uses {' and '.join(used)}. "
            f"To use more, raise {' and '.join(settings)}; None lifts a bound."
        )


def proportional_sample(
    y: Booleans, size: int, rng: np.random.Generator, min_minority: int
) -> Counts:
    """Draw a `stratified_sample` in the classes' proportions, but keep a very rare class in it."""
    share = max(min(y.mean(), 1 - y.mean()), min_minority / size)
    return stratified_sample(y, size, rng, min(share, 0.5))


def select_bins(negatives: int, limit: int | None) -> Counts:
    """Choose up to `limit` bins, first and last included, with quadratic spacing."""
    if limit is None or negatives <= limit:
        return np.arange(negatives)
    n = np.arange(limit)
    return n + ((negatives - limit) * (n / (limit - 1)) ** 2).astype(np.int64)
