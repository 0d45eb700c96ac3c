"""Fit the scikit-learn baselines."""

from typing import Any

import pandas as pd

from rocfront import roc
from rocfront.arrays import Booleans
from rocfront.io.documents import Document
from rocfront.study.baselines import baseline
from rocfront.study.runner.job import Job
from rocfront.study.stages.scoring import model_scores, score_folds

_KNOWN_AUC_CONTROLS = ("Forest", "Logistic")


def run(job: Job) -> None:
    score_folds(job, baseline, _hull_thresholds)


def _hull_thresholds(
    method: str, model: Any, train: pd.DataFrame, y: Booleans, test: pd.DataFrame
) -> Document:
    """Keep the thresholds of the training hull's vertices, as a pool does."""
    if method not in _KNOWN_AUC_CONTROLS:
        return {}
    fp, tp, thresholds = roc.curve(model_scores(model, train), y)
    return {"thresholds": thresholds[roc.hull(fp, tp)[1:-1]].tolist()}
