"""The cluster bootstrap of ROC curves.

The *unit* that is resampled is a group or, without groups, a row. A row keeps its weight. Each
replicate draws one unit fewer than there are, which makes the variance of a mean unbiased (Rao and
Wu 1988). Classes are resampled apart unless some group holds both.

Two reductions keep the cost of a replicate independent of the number of rows: many units are merged
at random into `_MAX_UNITS` larger ones, which are still independent, and a long curve is thinned.
"""

from typing import Any

import numpy as np
from scipy import sparse

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.roc.ranking import RankedRows

_MAX_UNITS = 1000
_MAX_POINTS = 512


class Bootstrap:
    """Resamples of some rows. All scores share them, so that their replicates are paired."""

    def __init__(
        self, y: Booleans, weights: Floats, units: Counts, replicates: int, rng: np.random.Generator
    ) -> None:
        """Draw the resamples. `units` numbers each row's unit from 0, without gaps."""
        negative, positive = (np.bincount(units, rows) > 0 for rows in (~y, y))
        strata = [negative | positive] if (negative & positive).any() else [negative, positive]
        merged = np.empty(len(negative), dtype=np.int64)
        draws: list[Any] = []
        for stratum in strata:
            count = int(stratum.sum())
            size = min(count, _MAX_UNITS)
            merged[stratum] = rng.permutation(count) % size + sum(map(len, draws))
            drawn = rng.integers(size, size=(max(size - 1, 1), replicates))
            cells = (drawn * replicates + np.arange(replicates)).ravel()
            times = np.bincount(cells, minlength=size * replicates).reshape(size, replicates)
            draws.append(times * (size / len(drawn)))
        self._y, self._weights, self._units = y, weights, merged[units]
        self._draws = np.concatenate(draws)

    def curves(self, ranking: RankedRows) -> tuple[Floats, Floats]:
        """Return the FPR and the TPR along the curve, for each replicate that has both classes."""
        kept = _kept_points(ranking)
        point = np.searchsorted(kept, np.arange(1, len(ranking.fpr)))[ranking.segment]
        shape = len(kept), len(self._draws)
        fp, tp = (
            np.cumsum(
                sparse.csr_array((self._weights[rows], (point[rows], self._units[rows])), shape)
                @ self._draws,
                axis=0,
            ).T
            for rows in (~self._y, self._y)
        )
        both = (fp[:, -1] > 0) & (tp[:, -1] > 0)
        return fp[both] / fp[both, -1:], tp[both] / tp[both, -1:]


def _kept_points(ranking: RankedRows) -> Counts:
    """Return the positions of points that trace the curve closely, on a logarithmic axis too."""
    fpr, tpr, _ = ranking
    if len(fpr) <= _MAX_POINTS:
        return np.arange(len(fpr))
    even = np.linspace(0, 1, _MAX_POINTS // 8)
    low = np.geomspace(fpr[fpr > 0][0], 1, _MAX_POINTS // 4)
    after = np.append(np.searchsorted(fpr, np.append(even, low)), np.searchsorted(tpr, even))
    # Both ends of a segment are kept, since it may be a long run of ties.
    return np.unique(np.concatenate([after, np.maximum(after - 1, 0), [len(fpr) - 1]]))
