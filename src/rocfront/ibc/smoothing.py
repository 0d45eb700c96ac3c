"""A smoothed bootstrap of the scores, on which no threshold can be fitted to a single row."""

import numpy as np
from scipy.special import ndtr, ndtri

from rocfront.arrays import Booleans, Floats

# The noise's standard deviation, as a share of the class's.
_BANDWIDTH = 0.25


def smoothed_copies(scores: Floats, y: Booleans, copies: int) -> tuple[Floats, Booleans]:
    """Return `copies` of each row with noise added, and their labels. The noise has a fixed seed.

    It is added to the normal scores of the ranks, so the members' scales do not matter. It is a
    multiple of the difference between two rows of the same class, so it has that class's
    correlations. Every result is one of the member's scores, and missing scores stay missing.
    """
    rng = np.random.default_rng(0)
    labels = np.tile(y, copies)
    first, second = donors = np.empty((2, len(labels)), dtype=np.int64)
    for label in (False, True):
        rows = np.flatnonzero(y == label)
        donors[:, labels == label] = rng.choice(rows, (2, copies * len(rows)))
    result = np.full((scores.shape[1], len(labels)), np.nan)
    for column, smoothed in zip(scores.T, result, strict=True):
        known = ~np.isnan(column)
        ordered = np.sort(column[known])
        if len(ordered) == 0:
            continue
        ranks = (ordered.searchsorted(column) + ordered.searchsorted(column, side="right")) / 2
        normal = np.where(known, ndtri(ranks / len(ordered)), np.nan)
        noise = np.nan_to_num(normal[first] - normal[second]) * (_BANDWIDTH / np.sqrt(2))
        kept = np.tile(known, copies)
        # Shrinking towards the class's mean takes back the variance that the noise adds.
        sizes = np.maximum(np.bincount(y[known], minlength=2), 1)
        mean = (np.bincount(y[known], normal[known], minlength=2) / sizes)[labels.astype(np.intp)]
        noisy = mean + (np.tile(normal, copies) + noise - mean) / np.sqrt(1 + _BANDWIDTH**2)
        moved = ndtr(noisy[kept]) * len(ordered)
        smoothed[kept] = ordered[np.minimum(moved.astype(np.int64), len(ordered) - 1)]
    return result.T, labels
