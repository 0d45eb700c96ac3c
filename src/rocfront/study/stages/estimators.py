"""Fit rocfront's three estimators."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Floats
from rocfront.ensemble.classifier import PortableEnsembleClassifier
from rocfront.ibc.combiner import BooleanCombiner
from rocfront.io.documents import Document
from rocfront.rule_search.classifier import BooleanRuleClassifier
from rocfront.seeds import assign_stratified_folds
from rocfront.study.baselines import baseline
from rocfront.study.runner.job import Job
from rocfront.study.stages.scoring import model_scores, score_folds

_DETECTORS = ("Logistic", "Boosting")


def run(job: Job) -> None:
    settings = job.settings["estimators"]
    score_folds(job, partial(_fit, settings), partial(_rule, settings["max_fpr"]))


def _fit(settings: Document, method: str, X: pd.DataFrame, y: Booleans, seed: int) -> Any:
    if method == "Combiner":
        return _Fusion(X, y, settings["max_steps"], seed)
    if method == "Rule":
        return BooleanRuleClassifier(max_conditions=settings["max_conditions"]).fit(X, y)
    return PortableEnsembleClassifier(random_state=seed).fit(X, y)


def _rule(
    max_fpr: float, method: str, model: Any, train: pd.DataFrame, y: Booleans, test: pd.DataFrame
) -> Document:
    """Keep the rule for a false-alarm budget, with its decisions on the test rows."""
    if method != "Rule":
        return {}
    point = model.operating_point(max_fpr=max_fpr)
    rule = {"text": point.to_text(), "sql": point.to_sql(), "fpr": point.fpr, "tpr": point.tpr}
    return {"rule": rule, "fires": point.predict(test).tolist()}


class _Fusion:
    """Two baselines as detectors, combined on their out-of-fold scores."""

    def __init__(self, X: pd.DataFrame, y: Booleans, max_steps: int, seed: int) -> None:
        folds = assign_stratified_folds(y, 3, np.random.default_rng(seed))
        scores = np.empty((len(y), len(_DETECTORS)))
        for out in (folds == fold for fold in range(3)):
            for column, method in enumerate(_DETECTORS):
                scores[out, column] = model_scores(baseline(method, X[~out], y[~out], seed), X[out])
        self._combiner = BooleanCombiner(max_steps=max_steps).fit(scores, y)
        self._detectors = [baseline(method, X, y, seed) for method in _DETECTORS]

    def decision_function(self, X: pd.DataFrame) -> Floats:
        scores = np.column_stack([model_scores(detector, X) for detector in self._detectors])
        return self._combiner.decision_function(scores)
