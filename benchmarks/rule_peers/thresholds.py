"""Binary features for the peers that cannot search a column's thresholds themselves."""

from collections import Counter

import lightgbm
import numpy as np

from .cart import grow

SPLITS = 20
TAILS = 5


def guess_splits(X, y, weight, random_state):
    """Return pairs of a column and a threshold that are useful at this class weight.

    They are CART's, the best single conditions, and then the splits with the most gain in a boosted
    model. Unlike a grid of quantiles, they reach as far into the tails as the weight calls for.
    """
    tree = grow(X, y, weight, random_state).tree_
    inner = tree.feature >= 0
    first = zip(tree.feature[inner].tolist(), np.floor(tree.threshold[inner]).tolist(), strict=True)
    settings = {
        "objective": "l2",
        "num_leaves": 6,
        "learning_rate": 0.3,
        "min_data_in_leaf": 5,
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    rows = lightgbm.Dataset(X, y, weight=np.where(y, weight, 1.0), params={"max_bin": 511})
    gains = Counter()
    boosted = lightgbm.train(settings, rows, num_boost_round=15).dump_model()
    nodes = [one["tree_structure"] for one in boosted["tree_info"]]
    for node in nodes:
        if "split_gain" in node:
            gains[node["split_feature"], node["threshold"] // 1] += node["split_gain"]
            nodes += [node["left_child"], node["right_child"]]
    found = [*first, *_tails(X, y, weight)[:TAILS], *(split for split, _ in gains.most_common())]
    return list(dict.fromkeys(found))[:SPLITS]


def _tails(X, y, weight):
    """Return the split with the least weighted error for each end of each column, best first."""
    found, value = [], np.where(y, weight, -1.0)
    for column, ranks in enumerate(X.T.astype(int)):
        below = np.bincount(ranks + 1, value).cumsum()
        for gain in (below, below[-1] - below):
            if gain.max() > max(below[-1], 0):
                found.append((-gain.max(), column, float(gain.argmax() - 1)))
    return [(column, threshold) for _, column, threshold in sorted(found)]


def binarise(X, splits):
    return np.column_stack([X[:, column] > threshold for column, threshold in splits])
