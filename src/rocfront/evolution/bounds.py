"""Bound the rows and the ROC bins that evolution works on, so that large tables cost no more."""

from typing import NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts
from rocfront.errors import check_count

MAX_ROWS = 4000
MAX_BINS = 512
# A table with no more rows than this keeps one bin per negative, whatever the bound on bins.
SMALL_TABLE = 2000


class Bounds(NamedTuple):
    """The most rows and the most bins for one table."""

    rows: int
    bins: int

    @classmethod
    def checked(cls, table_rows: int, max_rows: object, max_bins: object) -> "Bounds":
        """Turn a user's settings, in which None means no bound, into numbers."""
        rows = table_rows if max_rows is None else check_count("max_rows", max_rows, 4)
        bins = table_rows if max_bins is None else check_count("max_bins", max_bins, 2)
        return cls(rows, table_rows if table_rows <= SMALL_TABLE else bins)

    def notice(self, table_rows: int, negatives: int) -> str | None:
        """Say what is left out, if anything, when fitness sees this many `negatives`."""
        used, lifts = [], []
        if self.rows < table_rows:
            used.append(f"a stratified sample of {self.rows:,} of the {table_rows:,} rows")
            lifts.append("max_rows")
        if self.bins < negatives:
            used.append(f"{self.bins:,} of {negatives:,} ROC bins, densest at few false positives")
            lifts.append("max_bins")
        if not used:
            return None
        return (
            f"Evolution uses {' and '.join(used)}. "
            f"To use more, raise {' and '.join(lifts)}; None lifts a bound."
        )


def sample_rows(
    y: Booleans, size: int, rng: np.random.Generator, rare_share: float | None = None
) -> Counts:
    """Draw up to `size` rows, in rising order. The rarer class fills up to `rare_share` of them.

    By default the shares follow the square roots of the classes' sizes, which gives the rarer
    class more than its proportion, and never none.
    """
    if len(y) <= size:
        return np.arange(len(y))
    rare, common = sorted((np.flatnonzero(y), np.flatnonzero(~y)), key=len)
    if rare_share is None:
        rare_share = np.sqrt(len(rare)) / (np.sqrt(len(rare)) + np.sqrt(len(common)))
    taken = min(len(rare), int(np.ceil(rare_share * size)))
    parts = [
        rng.choice(rare, taken, replace=False),
        rng.choice(common, size - taken, replace=False),
    ]
    return np.sort(np.concatenate(parts))


def kept_bins(negatives: int, limit: int | None) -> Counts:
    """Choose up to `limit` bins, from the first to the last, in steps that grow evenly from 1."""
    if limit is None or negatives <= limit:
        return np.arange(negatives)
    n = np.arange(limit)
    return n + ((negatives - limit) * (n / (limit - 1)) ** 2).astype(np.int64)
