"""Scores of training rows from models that did not see them.

A threshold on a model's own training scores spends many times its budget if the model overfits.
"""

from collections.abc import Callable, Iterable

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats

Split = tuple[Counts, Counts]


def out_of_fold_scores(
    y: Booleans,
    splits: Iterable[Split],
    fit_and_score: Callable[[Counts, Counts], Floats],
    *,
    min_class_rows: int = 1,
) -> Floats:
    """Return each row's score from the first split that tests it, or NaN if none does.

    A split is skipped if its training rows hold fewer than `min_class_rows` of a class.
    """
    scores = np.full(len(y), np.nan)
    for train, test in splits:
        new = test[np.isnan(scores[test])]
        if len(new) and np.bincount(y[train], minlength=2).min() >= min_class_rows:
            scores[new] = fit_and_score(train, new)
    return scores
