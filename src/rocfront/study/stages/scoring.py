"""The common part of the stages that fit scikit-learn models and store their test scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Floats
from rocfront.io.documents import Document, write_json
from rocfront.seeds import derive_seed
from rocfront.study.data.folds import Fold, read_fold
from rocfront.study.runner.job import Job

_DECIMALS = 7

Fit = Callable[[str, pd.DataFrame, Booleans, int], Any]
Describe = Callable[[str, Any, pd.DataFrame, Booleans, pd.DataFrame], Document]
"""From a method, its model, the training rows and labels, and the test rows: what else to keep."""


def model_scores(model: Any, X: pd.DataFrame) -> Floats:
    """Return a fitted model's scores, which rise toward the label True.

    They are rounded, or the last digit from BLAS would decide whether copies of a row tie.
    """
    if hasattr(model, "decision_function"):
        return model.decision_function(X).round(_DECIMALS)
    return model.predict_proba(X)[:, 1].round(_DECIMALS)


def score_folds(job: Job, fit: Fit, describe: Describe) -> None:
    """Fit each method in the settings to each training fold, and score the test rows."""
    records = []
    for fold in job.folds:
        rows = read_fold(job, fold)
        train, test = _frame(rows.train, rows), _frame(rows.test, rows)
        for method in job.settings["methods"]:
            label = job.label(fold) | {"method": method}
            model = fit(method, train, rows.y, derive_seed(job.settings["seed"], **label))
            scores = model_scores(model, test).tolist()
            details = describe(method, model, train, rows.y, test)
            records.append({"label": label, "scores": scores, **details})
            print(f"fold {fold}: {method}")
    write_json(job.output("scores"), records)


def _frame(X: Floats, fold: Fold) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: values
            if known is None
            else pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), known)
            for values, name, known in zip(X.T, fold.names, fold.categories, strict=True)
        }
    )
