"""The method Combiner: two baselines as detectors, fused by `BooleanCombiner`."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from rocfront.arrays import Counts, Floats
from rocfront.ibc.algorithm import PUBLISHED_THRESHOLDS
from rocfront.ibc.combiner import BooleanCombiner
from rocfront.seeds import assign_stratified_group_folds
from rocfront.study.baselines import histogram_boosting
from rocfront.study.encoding import encoder

_FOLDS = 3
_DECIMALS = 7


class CombinedDetectors:
    """Logistic regression and boosting, combined on their out-of-fold scores.

    `params` are those of `BooleanCombiner`, but `thresholds` defaults to that of the paper.
    """

    def __init__(self, random_state: int = 0, **params: Any) -> None:
        params = {"thresholds": PUBLISHED_THRESHOLDS} | params
        self._seed, self._combiner = random_state, BooleanCombiner(**params)

    def fit(self, X: pd.DataFrame, y: Counts, groups: Counts | None = None) -> Self:
        units = np.arange(len(y)) if groups is None else groups
        rng = np.random.default_rng(self._seed)
        folds = assign_stratified_group_folds(y.astype(bool), units, _FOLDS, rng)
        scores = np.empty((len(y), 2))
        for out in (folds == fold for fold in range(_FOLDS)):
            scores[out] = _scores(self._fit_detectors(X[~out], y[~out]), X[out])
        self._combiner.fit(scores, y, groups=groups)
        self._detectors = self._fit_detectors(X, y)
        return self

    def decision_function(self, X: pd.DataFrame) -> Floats:
        return self._combiner.decision_function(_scores(self._detectors, X))

    def predict(self, X: pd.DataFrame) -> Counts:
        return self._combiner.predict(_scores(self._detectors, X))

    def operating_point(self, *, max_fpr: float) -> "_Point":
        return _Point(self._detectors, self._combiner.operating_point(max_fpr=max_fpr))

    def _fit_detectors(self, X: pd.DataFrame, y: Counts) -> list[Any]:
        logistic = make_pipeline(encoder("onehot"), LogisticRegression(max_iter=2000))
        return [model.fit(X, y) for model in (logistic, histogram_boosting(self._seed))]


class _Point(NamedTuple):
    detectors: list[Any]
    point: Any

    def predict(self, X: pd.DataFrame) -> Counts:
        return self.point.predict(_scores(self.detectors, X))


def _scores(detectors: list[Any], X: pd.DataFrame) -> Floats:
    return np.column_stack([one.decision_function(X) for one in detectors]).round(_DECIMALS)
