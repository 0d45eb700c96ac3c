"""A classifier whose score is its first column, so that a test can set the scores."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from rocfront import ThresholdClassifier


class FirstColumn(ClassifierMixin, BaseEstimator):
    """A fitted classifier whose true rates are known."""

    classes_ = np.array([False, True])

    def decision_function(self, X):
        return np.asarray(X, dtype=float)[:, 0]

    def predict(self, X):
        return self.decision_function(X) > 0


def first_column():
    return ThresholdClassifier(FirstColumn(), cv="prefit")
