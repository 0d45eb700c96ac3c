"""What the peers share: the encoding of the columns, and the choice of a point for a budget."""

from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

CONDITIONS = 5
_MANY_CATEGORIES = 32


class Peer:
    """Fits several models, and chooses among all their decision rules on the training rows.

    A subclass's `models(X, y)` yields a function for each model, which maps encoded rows to a
    matrix with a column of decisions for each rule that the model offers.
    """

    def __init__(self, random_state=0):
        self.random_state = random_state % 2**31

    def fit(self, X, y):
        y, self.encoding = np.asarray(y) > 0, Ranks(self.random_state)
        X = self.encoding.fit_transform(X, y)
        self.points = [Point(self.encoding, _never, 0, 0.0, 0.0)]
        for model in self.models(X, y):
            fires = model(X)
            rates = enumerate(zip(fires[~y].mean(axis=0), fires[y].mean(axis=0), strict=True))
            self.points += [Point(self.encoding, model, column, *both) for column, both in rates]
        return self

    def predict(self, X):
        """Decide by the rule with the best balanced accuracy on the training rows."""
        return max(self.points, key=lambda point: point.tpr - point.fpr).predict(X)

    def operating_point(self, *, max_fpr):
        """Return the rule with the best training TPR among those within the budget."""
        within = (point for point in self.points if point.fpr <= max_fpr)
        return max(within, key=lambda point: (point.tpr, -point.fpr))


class Point(NamedTuple):
    encoding: object
    model: object
    column: int
    fpr: float
    tpr: float

    def predict(self, X):
        return self.model(self.encoding.transform(X))[:, self.column].astype(int)


class Ranks:
    """Ranks on which one threshold can say all that one of rocfront's conditions can.

    Categories are ordered by their smoothed share of positives, so a threshold is a set of them.
    Where there are many, the training rows get cross-fitted shares, or their FPR would mislead.
    A column with missing values comes twice, with those below all the others and above them.
    """

    def __init__(self, random_state):
        self.folds = KFold(5, shuffle=True, random_state=random_state)

    def fit_transform(self, X, y):
        self.shares, crossed = {}, {}
        for name in X.select_dtypes("category"):
            self.shares[name], codes = TargetEncoder(smooth=10.0, cv=self.folds), _codes(X[name])
            if X[name].nunique() > _MANY_CATEGORIES:
                crossed[name] = self.shares[name].fit_transform(codes, y)[:, 0]
            else:
                self.shares[name].fit(codes, y)
        columns = self._numbers(X) | crossed
        self.cuts = {name: _midpoints(values) for name, values in columns.items()}
        self.incomplete = {name for name, values in columns.items() if np.isnan(values).any()}
        return self._ranks(columns)

    def transform(self, X):
        return self._ranks(self._numbers(X))

    def _numbers(self, X):
        return {
            name: self.shares[name].transform(_codes(column))[:, 0]
            if name in self.shares
            else column.to_numpy(float)
            for name, column in X.items()
        }

    def _ranks(self, columns):
        found = []
        for name, values in columns.items():
            cuts = self.cuts[name]
            fills = (-1, len(cuts) + 1) if name in self.incomplete else (len(cuts) // 2,)
            found += [np.where(np.isnan(values), one, cuts.searchsorted(values)) for one in fills]
        return np.column_stack(found).astype(np.float32)


def positive_weights(y, slopes):
    """Return the weights of a positive that aim at these slopes of the ROC curve."""
    return [(~y).sum() / y.sum() / slope for slope in slopes]


def sets_of_leaves(leaf_of, X):
    """Return the model that offers every set of the leaves that `leaf_of` puts rows in."""
    leaves = np.unique(leaf_of(X))
    chosen = np.array(list(product([False, True], repeat=len(leaves)))).T
    return lambda rows: chosen[leaves.searchsorted(leaf_of(rows))]


def _never(X):
    return np.zeros((len(X), 1), dtype=bool)


def _codes(column):
    return column.cat.codes.to_numpy()[:, None]


def _midpoints(values):
    seen = np.unique(values[~np.isnan(values)])
    return (seen[:-1] + seen[1:]) / 2
