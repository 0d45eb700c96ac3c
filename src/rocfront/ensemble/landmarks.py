"""The centres of the Gaussian kernels: Nyström landmarks, by microaggregation.

Each landmark is the mean of a few neighbouring rows. No row enters two of them, so the landmarks
cannot be solved for a row, nor the kernels' weights for a label.
"""

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.distances import squared_distances
from rocfront.seeds import stratified_sample

_MAX_LANDMARKS, _ROWS_PER_LANDMARK = 256, 5
_DECIMALS = 3


def average_landmarks(
    scaled: tuple[Floats, Floats], y: Booleans, groups: Counts | None, rng: np.random.Generator
) -> Floats:
    """Return landmarks of shape (scalings, features, landmarks) for rows in both scalings."""
    ranks = scaled[1]
    # The mean of equal rows would be that row.
    is_free = ~pd.DataFrame(ranks).duplicated().to_numpy()
    count = min(_MAX_LANDMARKS, int(is_free.sum()) // _ROWS_PER_LANDMARK)
    if not count:
        return np.zeros((len(scaled), ranks.shape[1], 1))
    seeds = rng.permutation(stratified_sample(y, max(count, 2), rng))[:count]
    clusters = []
    # Rounding keeps the last digits of BLAS from breaking ties.
    for distances in squared_distances(ranks[seeds], ranks).round(6):
        free = np.flatnonzero(is_free)
        nearest = free[np.argsort(distances[free], kind="stable")]
        if groups is not None:
            # The rows of one group may be nearly equal, so a row of each group comes first.
            nearest = nearest[np.argsort(pd.Index(groups[nearest]).duplicated(), kind="stable")]
        clusters.append(nearest[:_ROWS_PER_LANDMARK])
        is_free[clusters[-1]] = False
    means = [features[np.array(clusters)].mean(axis=1).T for features in scaled]
    return np.round(means, _DECIMALS)
