"""scikit-learn's random forest, without most of its overhead per tree."""

from typing import Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from rocfront.arrays import Booleans, Floats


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
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for seed in rng.randint(np.iinfo(np.int32).max, size=self.n_trees).tolist():
                # Seeding a generator again costs far less than making one.
                rng.seed(seed)
                bootstrap = np.bincount(rng.randint(0, len(y), len(y)), minlength=len(y))
                rng.seed(seed)
                tree = DecisionTreeClassifier(max_features="sqrt", random_state=rng)
                self.trees_.append(tree.fit(X, y, bootstrap.astype(float), check_input=False))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        X = np.ascontiguousarray(X, dtype=np.float32)
        return sum(tree.tree_.predict(X) for tree in self.trees_) / self.n_trees
