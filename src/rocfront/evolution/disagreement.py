"""Diversity as disagreement: how often members decide differently at equal false positive rates."""

import numpy as np

from rocfront.arrays import Booleans, Floats

FALSE_POSITIVE_RATES = (0.05, 0.1, 0.2, 0.4)


def threshold_ranks(negatives: int) -> list[int]:
    """Return the ranks among the negatives' sorted scores that give the `FALSE_POSITIVE_RATES`."""
    return [negatives - 1 - int(rate * negatives) for rate in FALSE_POSITIVE_RATES]


def mean_disagreement(scores: Floats, y: Booleans) -> float:
    """Return the share of decisions on which two members differ at equal false positive rates.

    It is the mean over all pairs of members, all rows and the `FALSE_POSITIVE_RATES`.
    """
    negatives, members = np.sort(scores[~y], axis=0), scores.shape[1]
    thresholds = negatives[threshold_ranks(len(negatives))]
    firing = np.array([(scores > threshold).sum(axis=1) for threshold in thresholds])
    pairs = max(members * (members - 1) // 2, 1)
    return int((firing * (members - firing)).sum()) / (pairs * firing.size)
