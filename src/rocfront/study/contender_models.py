"""A declared classifier in the form that `evolve_dataset` needs."""

import random
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier

from rocfront.arrays import Counts, Floats
from rocfront.documents import Document
from rocfront.study.importing import build


def build_contender(declared: Document, seed: int | None = None) -> Any:
    """Return an unfitted classifier that can be cloned.

    Without a `seed`, its ``random_state`` stays None. `evolve_dataset` then draws one for each
    evaluation, so that evolution cannot fit the data to one seed.
    """
    path, params = declared["estimator"], declared.get("params", {})
    is_flat = not any(isinstance(value, dict | list) for value in params.values())
    # Unless it is given, the rule's `random_state` is 0, so only `_Rebuilt` would draw one.
    is_seeded_rule = path == "rocfront.BooleanRuleClassifier" and "random_state" in params
    # The fast paths of the cross-validation recognise classifiers by their types.
    if is_flat and (path.startswith("sklearn.") or is_seeded_rule):
        estimator = build(path, params, seed)
        if is_classifier(estimator):
            return estimator
    return _Rebuilt(declared, seed)


class _Rebuilt(ClassifierMixin, BaseEstimator):
    """Builds the declared classifier at each fit, so that it needs no ``get_params``."""

    def __init__(self, declared: Document, random_state: int | None = None) -> None:
        self.declared = declared
        self.random_state = random_state

    def fit(self, X: Floats, y: Counts) -> Self:
        # A user's class may draw from the global generators.
        random.seed(self.random_state)
        np.random.seed(self.random_state)  # noqa: NPY002
        params = self.declared.get("params", {})
        self.estimator_ = build(self.declared["estimator"], params, self.random_state)
        self.estimator_.fit(self._encoded(X), y.copy())
        return self

    def predict(self, X: Floats) -> Counts:
        thresholds = {"predict": 0.5, "predict_proba": 0.5, "decision_function": 0.0}
        method = next(name for name in thresholds if hasattr(self.estimator_, name))
        found = np.reshape(getattr(self.estimator_, method)(self._encoded(X)), (len(X), -1))
        return (found[:, -1] > thresholds[method]).astype(np.int64)

    def _encoded(self, X: Floats) -> Any:
        """Return a copy, since the rivals are fitted to the same rows."""
        is_frame = self.declared.get("encoding") == "frame"
        return pd.DataFrame(X.copy()).add_prefix("x") if is_frame else X.copy()
