"""Target encoding, which lets a threshold choose among more categories than there are bins."""

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.duplicates import TrainingSet

_FOLDS = 10
_PRIOR_ROWS = 3


def category_rates(
    codes: Floats, levels: int, training: TrainingSet, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return each row's out-of-fold rate of positives, and the rate of each category.

    The search sees the first, in which no label of the row's own group counts. The second ends with
    the rate of an unseen category. Both are shrunk toward that.
    """
    known, groups = codes >= 0, training.groups
    if groups is None:
        fold = rng.permutation(known.sum()) % _FOLDS
    else:
        fold = rng.permutation(groups.max() + 1)[groups[known]] % _FOLDS
    code, prior = codes[known].astype(np.intp), np.average(training.y, weights=training.weights)
    rows, positives = (
        np.bincount(fold * (levels + 1) + code, w[known], _FOLDS * (levels + 1)).reshape(_FOLDS, -1)
        for w in (training.weights, training.weights * training.y)
    )

    def shrunk(positives: Floats, rows: Floats) -> Floats:
        return (positives + _PRIOR_ROWS * prior) / (rows + _PRIOR_ROWS)

    by_row = np.where(np.isnan(codes), np.nan, prior)
    by_row[known] = shrunk(positives.sum(axis=0) - positives, rows.sum(axis=0) - rows)[fold, code]
    return by_row, shrunk(positives.sum(axis=0), rows.sum(axis=0))
