"""Fit a declared classifier to each training fold, and store its outputs on the test rows."""

from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Counts, Floats
from rocfront.core.cross_fitting import out_of_fold_scores
from rocfront.documents import Document, write_json
from rocfront.roc import curves
from rocfront.roc.candidates import UnattainableError
from rocfront.seeds import assign_stratified_group_folds, derive_seed
from rocfront.study.data.folds import Fold, read_fold
from rocfront.study.fitting import Fitted, as_frame
from rocfront.study.runner.job import Job
from rocfront.threads import ignoring_warnings

# With `threshold_folds: 1`, one fold of this many is held out.
_HOLDOUT_FOLDS = 3


def run(job: Job) -> None:
    declared, records = job.settings["model"], []
    for fold in job.folds:
        rows, label = read_fold(job, fold), job.label(fold)
        train, test = as_frame(rows.train, rows), as_frame(rows.test, rows)
        seed = derive_seed(job.settings["seed"], **label)
        with job.timed_fit():
            model = Fitted(declared, train, rows.y, rows.groups, seed)
        outputs = {
            "scores": model.scores(test),
            "probabilities": model.probabilities(test),
            "decisions": model.decisions(test),
        }
        record = {key: values.tolist() for key, values in outputs.items() if values is not None}
        if hasattr(model.estimator, "operating_point"):
            record |= _own_points(model, test, declared)
        else:
            inner = _inner_folds(job, fold, rows)
            negatives = _held_out_negatives(declared, train, rows, inner, seed)
            if negatives is None:
                negatives = model.scores(train)[~rows.y]
            record["negative_scores"] = np.sort(negatives).tolist()
        if declared["as_points"]:
            # The thresholds of the training hull's vertices, which is what a pool keeps.
            fp, tp, thresholds = curves.curve(model.scores(train), rows.y)
            record["thresholds"] = thresholds[curves.hull(fp, tp)[1:-1]].tolist()
        records.append({"label": label, **record})
        print(f"fold {fold}")
    write_json(job.output("scores"), records)


def _own_points(model: Fitted, test: pd.DataFrame, declared: Document) -> Document:
    """Return the decisions of an estimator that chooses its own point for a budget."""
    rows = model.encode(test)

    def choose(budget: float) -> Any:
        """Return the point for a budget, or None if the training rows are too few for it."""
        try:
            # A point that flags nothing shows in the counts.
            with ignoring_warnings(UserWarning):
                return model.estimator.operating_point(max_fpr=budget)
        except UnattainableError:
            return None

    def fires(point: Any) -> list[bool]:
        if point is None:
            return [False] * len(test)
        return (np.asarray(point.predict(rows)) > 0).tolist()

    found: Document = {"at_budgets": [fires(choose(one)) for one in declared["max_fpr"]]}
    if declared["rule_fpr"] is not None:
        rule = {"text": "too few negatives for this budget", "fpr": 0.0, "tpr": 0.0}
        if (point := choose(declared["rule_fpr"])) is not None:
            rule = {"text": point.to_text(), "fpr": point.fpr, "tpr": point.tpr}
        found |= {"rule": rule, "fires": fires(point)}
    return found


def _inner_folds(job: Job, fold: int, rows: Fold) -> Counts:
    """Return each training row's inner fold. It is the same for every method."""
    y, wanted = rows.y, job.settings["model"]["threshold_folds"]
    groups = np.arange(len(y)) if rows.groups is None else rows.groups
    rng = np.random.default_rng(
        derive_seed(job.settings["seed"], **job.label(fold) | {"method": ""})
    )
    return assign_stratified_group_folds(y, groups, wanted if wanted > 1 else _HOLDOUT_FOLDS, rng)


def _held_out_negatives(
    declared: Document, X: pd.DataFrame, rows: Fold, folds: Counts, seed: int
) -> Floats | None:
    """Return out-of-fold scores of the training negatives, if the rows allow inner folds."""
    y = rows.y

    def fit_and_score(train: Counts, test: Counts) -> Floats:
        groups = None if rows.groups is None else rows.groups[train]
        return Fitted(declared, X.iloc[train], y[train], groups, seed).scores(X.iloc[test])

    splits = (
        (np.flatnonzero(folds != fold), np.flatnonzero((folds == fold) & ~y))
        for fold in range(declared["threshold_folds"])
    )
    scores = out_of_fold_scores(y, splits, fit_and_score, min_class_rows=2)
    return None if np.isnan(scores).all() else scores[~np.isnan(scores)]
