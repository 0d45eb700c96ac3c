"""Two common uses of several detectors: keep the best, or stack them by logistic regression."""

from typing import NamedTuple

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler


class BestDetector:
    """For each budget, the detector and direction that find the most training positives."""

    def fit(self, X, y):
        self.scores, self.y = _both_directions(X), np.asarray(y) == 1
        self.default = self.operating_point(max_fpr=0.05)
        return self

    def decision_function(self, X):
        return _both_directions(X)[:, self.default.column]

    def operating_point(self, *, max_fpr):
        negatives = -np.sort(-self.scores[~self.y], axis=0)
        # A new negative exceeds the k-th highest of n with probability k / (n + 1).
        thresholds = negatives[max(int(max_fpr * (len(negatives) + 1)) - 1, 0)]
        column = (self.scores[self.y] > thresholds).sum(axis=0).argmax()
        return _Threshold(column, thresholds[column])


class _Threshold(NamedTuple):
    column: int
    value: float

    def predict(self, X):
        return (_both_directions(X)[:, self.column] > self.value).astype(int)


def _both_directions(X):
    scores = np.asarray(X, dtype=float)
    return np.nan_to_num(np.hstack([scores, -scores]), nan=-np.inf)


def LogisticStack(scale):
    """Logistic regression on "standard" scores, "uniform" ranks, or the ranks' "normal" scores."""
    if scale == "standard":
        first = StandardScaler()
    else:
        first = QuantileTransformer(output_distribution=scale, subsample=None)
    rest = SimpleImputer(add_indicator=True), StandardScaler(), LogisticRegression(max_iter=2000)
    return make_pipeline(first, *rest)
