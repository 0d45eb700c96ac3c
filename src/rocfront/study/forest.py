"""The trees of scikit-learn's random forest, grown by a kernel that is several times as fast.

scikit-learn sorts a node's rows again for every feature that it tries. Here each feature is ranked
once, and a node sums its rows by rank. The random draws and the arithmetic are scikit-learn's, so
the trees are equal, which `Checked` confirms on the first ones. No private module is used.
"""

from math import isqrt
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel, kernel, trailing_zeros
from rocfront.fast_paths import Checked

Singles = NDArray[np.float32]

_MAX_SEED = 2**31 - 1
# A node passes over a bit for every distinct value, so on more rows sorting is faster.
_MAX_ROWS = 50_000
# scikit-learn never splits between values that are this close.
_LEAST_GAP = np.float32(1e-7)
# What scikit-learn stores for a leaf: as its feature and threshold, and as its child.
_UNDEFINED, _NO_CHILD = -2, -1
# A row's weight is in the low half of a 64-bit word, and again in the high half if it is positive.
_LOW_HALF = 2**32 - 1


class Tree(NamedTuple):
    """The nodes in depth-first order, so that a split's left child follows it.

    A row goes left if its `feature` is at most `threshold`, or is NaN where `missing_left` holds.
    `shares` has shape (nodes, classes).
    """

    feature: Counts
    threshold: Floats
    missing_left: Booleans
    right_child: Counts
    shares: Floats


class RankedRows(NamedTuple):
    """Training rows. ``X[row, j]`` equals ``values[j, ranks[j, row]]``, and `values` increase."""

    X: Singles
    y: Booleans
    ranks: NDArray[np.uint32]
    values: Singles
    is_finite: bool

    @classmethod
    def of(cls, X: Singles, y: Booleans) -> Self:
        ranks = np.empty(X.shape[::-1], np.uint32)
        values = np.zeros(X.shape[::-1], np.float32)
        for j, column in enumerate(X.T):
            distinct, ranks[j] = np.unique(column, return_inverse=True)
            values[j, : len(distinct)] = distinct
        return cls(X, y, ranks, values, bool(np.isfinite(X).all()))


class Forest(ClassifierMixin, BaseEstimator):
    """``RandomForestClassifier(n_trees, random_state=seed)``, for two classes."""

    def __init__(self, n_trees: int, seed: int) -> None:
        self.n_trees = n_trees
        self.seed = seed

    def fit(self, X: Floats, y: Counts) -> Self:
        rows = RankedRows.of(np.asarray(X, dtype=np.float32), np.asarray(y, dtype=bool))
        seeds = np.random.RandomState(self.seed).randint(_MAX_SEED, size=self.n_trees)
        self.trees_ = [grow_tree(rows, seed) for seed in seeds.tolist()]
        return self

    def predict_proba(self, X: Floats) -> Floats:
        rows = np.array(X, dtype=np.float32, order="C")
        total = np.zeros((len(rows), 2))
        for tree in self.trees_:
            _add_shares(*tree, rows, total)
        return total / self.n_trees

    def predict(self, X: Floats) -> Any:
        return self.predict_proba(X).argmax(axis=1)


def _grow_by_estimator(rows: RankedRows, seed: int) -> Tree:
    size = len(rows.y)
    bootstrap = np.bincount(np.random.RandomState(seed).randint(0, size, size), minlength=size)
    model = DecisionTreeClassifier(max_features="sqrt", random_state=seed)
    tree = model.fit(rows.X, rows.y, bootstrap).tree_
    missing_left = tree.missing_go_to_left.astype(bool)
    arrays = tree.feature, tree.threshold, missing_left, tree.children_right, tree.value[:, 0]
    return Tree._make(array.copy() for array in arrays)


def _grow_by_kernel(rows: RankedRows, seed: int) -> Tree | None:
    if len(rows.y) > _MAX_ROWS or not rows.is_finite:
        return None
    nodes = _grow(rows.ranks, rows.values, rows.y, isqrt(len(rows.ranks)), seed)
    # The copies leave behind the space of the nodes that were not needed.
    return Tree._make(array.copy() for array in nodes)


grow_tree = Checked(_grow_by_kernel, _grow_by_estimator)
"""Maps the rows and a seed to the tree of that seed's bootstrap sample."""


@kernel
def _grow(
    ranks: NDArray[np.uint32], values: Singles, y: Booleans, max_features: int, seed: int
) -> tuple[Counts, Floats, Booleans, Counts, Floats]:
    """Return the fields of a `Tree`. numba's generator draws as NumPy's `RandomState` does."""
    width, size = ranks.shape
    weights = np.zeros(size, np.int64)
    np.random.seed(seed)  # noqa: NPY002
    for _ in range(size):
        row = np.random.randint(0, size)  # noqa: NPY002
        weights[row] += 1 + (y[row] << 32)
    np.random.seed(seed)  # noqa: NPY002
    state = max(np.random.randint(0, _MAX_SEED), 1)  # noqa: NPY002
    rows = np.empty(size, np.uint32)
    n_rows = 0
    for row in range(size):
        rows[n_rows] = row
        n_rows += weights[row] > 0

    feature = np.empty(2 * n_rows, np.int64)
    threshold = np.empty(2 * n_rows)
    missing_left = np.zeros(2 * n_rows, np.bool_)
    right_child = np.empty(2 * n_rows, np.int64)
    shares = np.empty((2 * n_rows, 2))
    by_rank = np.zeros(size, np.int64)
    occupied = np.zeros(size // 64 + 1, np.int64)
    # The features that are constant in a node come first, in the order kept in `constants`.
    features = np.empty(width, np.int64)
    constants = np.empty(width, np.int64)
    for j in range(width):
        features[j] = j

    # A node to grow: its range of `rows`, its constant features, and its parent if it is a right
    # child.
    pending = np.empty((n_rows + 1, 4), np.int64)
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, n_rows, 0, -1
    n_pending, n_nodes = 1, 0
    while n_pending:
        n_pending -= 1
        start, end = pending[n_pending, 0], pending[n_pending, 1]
        n_known, parent = pending[n_pending, 2], pending[n_pending, 3]
        node = n_nodes
        n_nodes += 1
        if parent >= 0:
            right_child[parent] = node
        total = 0
        for i in range(start, end):
            total += weights[rows[i]]
        weight, positives = total & _LOW_HALF, total >> 32
        shares[node, 0], shares[node, 1] = (weight - positives) / weight, positives / weight
        feature[node], threshold[node], right_child[node] = _UNDEFINED, _UNDEFINED, _NO_CHILD
        if positives == 0 or positives == weight:
            continue

        # Features are drawn without replacement, until there are enough and one of them varies.
        least_impurity = np.inf
        n_redrawn = n_found = n_varying = 0
        while n_known + n_found + n_varying < width and (
            n_redrawn + n_found + n_varying < max_features or not n_varying
        ):
            state = _xorshift(state)
            place = n_redrawn + (state & _MAX_SEED) % (width - n_varying - n_found - n_redrawn)
            if place < n_known:
                features[n_redrawn], features[place] = features[place], features[n_redrawn]
                n_redrawn += 1
                continue
            place += n_found
            j = features[place]
            for i in range(start, end):
                rank = ranks[j, rows[i]]
                by_rank[rank] += weights[rows[i]]
                occupied[rank >> 6] |= 1 << (rank & 63)
            varies, impurity, cut = _best_cut(values[j], by_rank, occupied, total)
            if varies:
                n_varying += 1
                target = width - n_varying
            else:
                target = n_known + n_found
                n_found += 1
            features[place], features[target] = features[target], j
            if impurity < least_impurity:
                least_impurity, feature[node], threshold[node] = impurity, j, cut
        for place in range(n_known):
            features[place] = constants[place]
        for place in range(n_known, n_known + n_found):
            constants[place] = features[place]
        if feature[node] == _UNDEFINED:
            continue

        j, middle = feature[node], start
        for i in range(start, end):
            goes_left = values[j, ranks[j, rows[i]]] <= threshold[node]
            rows[i], rows[middle] = rows[middle], rows[i]
            middle += goes_left
        missing_left[node] = middle - start > end - middle
        n_known += n_found
        for child in ((middle, end, n_known, node), (start, middle, n_known, -1)):
            for field in range(4):
                pending[n_pending, field] = child[field]
            n_pending += 1
    used = slice(0, n_nodes)
    return feature[used], threshold[used], missing_left[used], right_child[used], shares[used]


@inner_kernel
def _xorshift(state: int) -> int:
    """Advance the 32-bit generator of scikit-learn's splitter."""
    state ^= (state << 13) & _LOW_HALF
    state ^= state >> 17
    return state ^ (state << 5) & _LOW_HALF


@inner_kernel
def _best_cut(
    values: Singles, by_rank: Counts, occupied: Counts, total: int
) -> tuple[bool, float, float]:
    """Return whether a feature varies in a node, and its best split's impurity and threshold.

    `by_rank` has the node's weights, and `occupied` a bit for each that is not 0. Both are cleared.
    """
    least_impurity, threshold = np.inf, 0.0
    lowest = previous = np.float32(0)
    left = 0
    for index in range(len(occupied)):
        word = occupied[index]
        occupied[index] = 0
        while word:
            rank = np.uint64(64 * index + trailing_zeros(np.uint64(word)))
            word &= word - 1
            value = values[rank]
            if not left:
                lowest = value
            elif value > previous + _LEAST_GAP:
                impurity = _weighted_gini(total - left) + _weighted_gini(left)
                if impurity < least_impurity:
                    least_impurity = impurity
                    threshold = previous / 2.0 + value / 2.0
            left += by_rank[rank]
            by_rank[rank] = 0
            previous = value
    return bool(previous > lowest + _LEAST_GAP), least_impurity, threshold


@inner_kernel
def _weighted_gini(packed: int) -> float:
    weight, positives = float(packed & _LOW_HALF), float(packed >> 32)
    negatives = weight - positives
    return weight * (1.0 - (negatives * negatives + positives * positives) / (weight * weight))


@kernel
def _add_shares(
    feature: Counts,
    threshold: Floats,
    missing_left: Booleans,
    right_child: Counts,
    shares: Floats,
    X: Singles,
    total: Floats,
) -> None:
    """Add to each row's `total` the classes' shares in its leaf."""
    for row in range(len(X)):
        node = 0
        while feature[node] != _UNDEFINED:
            value = X[row, feature[node]]
            goes_left = missing_left[node] if np.isnan(value) else value <= threshold[node]
            node = node + 1 if goes_left else right_child[node]
        total[row, 0] += shares[node, 0]
        total[row, 1] += shares[node, 1]
