"""Target encoding, which lets a threshold choose among more categories than there are bins."""

import numpy as np

from rocfront.arrays import Booleans, Floats

_FOLDS = 10
_PRIOR_ROWS = 3


def category_rates(
    codes: Floats, levels: int, y: Booleans, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return each row's out-of-fold rate of positives, and the rate of each category.

    The search sees the first, in which no row's own label counts. The second ends with the rate of
    an unseen category. Both are shrunk toward that.
    """
    known = ~np.isnan(codes)
    fold, code, prior = (
        rng.permutation(known.sum()) % _FOLDS,
        codes[known].astype(np.intp),
        y.mean(),
    )
    rows, positives = (
        np.bincount(fold * (levels + 1) + code, weights, _FOLDS * (levels + 1)).reshape(_FOLDS, -1)
        for weights in (None, y[known])
    )

    def shrunk(positives: Floats, rows: Floats) -> Floats:
        return (positives + _PRIOR_ROWS * prior) / (rows + _PRIOR_ROWS)

    by_row = np.full(len(codes), np.nan)
    by_row[known] = shrunk(positives.sum(axis=0) - positives, rows.sum(axis=0) - rows)[fold, code]
    return by_row, shrunk(positives.sum(axis=0), rows.sum(axis=0))
