"""One-hot encoding of a table's categories, since the members of a pool do arithmetic."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rocfront.arrays import Floats

MAX_CATEGORIES = 32

Feature = tuple[int, int | None, str]
"""A column, the code of the category that is indicated or None for a number, and a name."""


def one_hot_features(
    train: Floats, names: Sequence[Any], categories: Sequence[Sequence[Any] | None]
) -> list[Feature]:
    """Keep each numeric column, and indicate the most frequent categories of each other one.

    A column of `train` that has `categories` holds their positions, a negative code, or NaN.
    """
    features: list[Feature] = []
    for j, (name, known) in enumerate(zip(names, categories, strict=True)):
        if known is None or np.isnan(train[:, j]).all():
            features.append((j, None, str(name)))
        elif not known:
            # Every category is pooled, so this indicator is never set.
            features.append((j, 0, str(name)))
        else:
            codes, counts = np.unique(train[train[:, j] >= 0, j], return_counts=True)
            common = codes[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]].astype(int)
            features += [(j, code, f"[{name} is {known[code]}]") for code in common.tolist()]
    return features


def one_hot(X: Floats, features: Sequence[Feature]) -> Floats:
    """Return a column per feature. A missing, rare or unseen category has no indicator set."""
    return np.column_stack(
        [X[:, j] if code is None else 1.0 * (X[:, j] == code) for j, code, _ in features]
    )
