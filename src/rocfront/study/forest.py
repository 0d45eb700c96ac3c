"""scikit-learn's random forest, without most of its overhead per tree."""

from math import isqrt
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from rocfront.arrays import Booleans, Floats
from rocfront.study.shortcuts import checked_shortcut


def random_forest(n_estimators: int = 100, random_state: int = 0, **params: Any) -> Any:
    """Return a ``RandomForestClassifier``, or the faster `Forest` if only its size is set."""
    if not params and isinstance(n_estimators, int) and n_estimators > 0:
        return Forest(n_estimators, random_state)
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(n_estimators, random_state=random_state, **params)


class Forest(ClassifierMixin, BaseEstimator):
    """The trees and probabilities of ``RandomForestClassifier(n_trees, random_state=seed)``.

    On a few hundred rows, that class spends most of its time in cloning, validating and seeding
    each tree. `X` must be finite.
    """

    def __init__(self, n_trees: int, seed: int) -> None:
        self.n_trees = n_trees
        self.seed = seed

    def fit(self, X: Floats, y: Booleans) -> Self:
        X, rng = np.asarray(X, dtype=np.float32), np.random.RandomState(self.seed)
        self.trees_ = []
        for seed in rng.randint(np.iinfo(np.int32).max, size=self.n_trees).tolist():
            # Seeding a generator again costs far less than making one.
            rng.seed(seed)
            bootstrap = np.bincount(rng.randint(0, len(y), len(y)), minlength=len(y))
            self.trees_.append(_grow(X, y, bootstrap.astype(float), rng, seed))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        X = np.ascontiguousarray(X, dtype=np.float32)
        return sum((tree.predict(X) for tree in self.trees_), np.zeros(2)) / self.n_trees

    def predict(self, X: Floats) -> Any:
        return self.predict_proba(X).argmax(axis=1)


def _by_estimator(X: Any, y: Booleans, weights: Floats, rng: Any, seed: int) -> Any:
    return DecisionTreeClassifier(max_features="sqrt", random_state=seed).fit(X, y, weights).tree_


def _by_builder(X: Any, y: Booleans, weights: Floats, rng: Any, seed: int) -> Any:
    from sklearn.tree import _criterion, _splitter, _tree

    rng.seed(seed)
    width, classes = X.shape[1], np.array([2], dtype=np.intp)
    splitter = _splitter.BestSplitter(_criterion.Gini(1, classes), isqrt(width), 1, 0.0, rng, None)
    tree = _tree.Tree(width, classes, 1)
    # The defaults: no limit on the depth, the size of a leaf, or the gain of a split.
    builder = _tree.DepthFirstTreeBuilder(splitter, 2, 1, 0.0, np.iinfo(np.int32).max, 0.0)
    builder.build(tree, X, y.astype(float)[:, None], weights, None)
    return tree


_grow = checked_shortcut(
    _by_builder,
    _by_estimator,
    lambda tree: (tree.feature.tolist(), tree.threshold.tolist(), tree.value.tolist()),
)
