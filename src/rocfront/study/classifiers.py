"""A classifier's outputs on a fold's test rows, and what fixes its points at the FPR budgets."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Counts, Floats
from rocfront.core.cross_fitting import out_of_fold_scores
from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.roc import curves
from rocfront.roc.candidates import UnattainableError
from rocfront.seeds import assign_stratified_group_folds, derive_seed
from rocfront.study.data.folds import Fold
from rocfront.study.fitting import Fitted, as_frame, fit_to_fold
from rocfront.study.job import Stopwatch
from rocfront.threads import ignoring_warnings

# With `threshold_folds: 1`, one fold of this many is held out.
_HOLDOUT_FOLDS = 3


def fit_classifier(
    method: str, declared: Document, choice: Document, fold: Fold, seed: int, watch: Stopwatch
) -> Document:
    """Fit a classifier to the training rows. `choice` has the settings of its operating points."""
    model = fit_to_fold(method, declared, fold, seed, watch)
    test = as_frame(fold.test, fold)
    outputs = {
        "scores": model.scores(test),
        "probabilities": model.probabilities(test),
        "decisions": model.decisions(test),
    }
    record = {key: values.tolist() for key, values in outputs.items() if values is not None}
    record |= for_budgets(model, choice, fold, seed, watch)
    if choice["as_points"]:
        record |= training_hull(model, fold)
    return {"label": fold.label(method), **record}


def for_budgets(
    model: Fitted, choice: Document, fold: Fold, seed: int, watch: Stopwatch
) -> Document:
    """Return what `at_budgets` needs: the model's own points, or else its out-of-fold scores."""
    if hasattr(model.estimator, "operating_point"):
        return own_points(model, as_frame(fold.test, fold), choice["max_fpr"], choice["rule_fpr"])
    train = as_frame(fold.train, fold)
    with watch.timing("out_of_fold"):
        scores = _out_of_fold(model, train, fold, choice["threshold_folds"], seed)
    # With very few rows of a class, the inner folds that can be fitted test none of them.
    if len(np.unique(fold.y[~np.isnan(scores)])) < 2:
        scores = model.scores(train)
    return {"training_scores": [None if np.isnan(one) else one for one in scores.tolist()]}


def training_hull(model: Fitted, fold: Fold) -> Document:
    """Return the thresholds and counts of the training hull's vertices, as a pool keeps them."""
    fp, tp, thresholds = curves.curve(model.scores(as_frame(fold.train, fold)), fold.y)
    vertices = curves.hull(fp, tp)[1:-1]
    return {
        "thresholds": thresholds[vertices].tolist(),
        "train_fp": fp[vertices].tolist(),
        "train_tp": tp[vertices].tolist(),
    }


def on_scores(fold: Fold, stored: list[Document]) -> Fold:
    """Return the fold with the `stored` scores of other classifiers on it as its columns.

    The training rows are those that have an out-of-fold score from each.
    """
    detectors = [one for one in stored if one["label"] == fold.label(one["label"]["method"])]
    names = [record["label"]["method"] for record in detectors]
    for name, record in zip(names, detectors, strict=True):
        if "training_scores" not in record:
            raise RocfrontError(
                f"{name} chooses its own points, so it has no out-of-fold scores. "
                "Take it out of `scores_of`."
            )
    train = np.array([record["training_scores"] for record in detectors], dtype=float).T
    test = np.array([record["scores"] for record in detectors]).T
    scored = ~np.isnan(train).any(axis=1)
    groups = None if fold.groups is None else fold.groups[scored]
    return replace(fold.with_columns(train[scored], test, names), y=fold.y[scored], groups=groups)


def own_points(
    model: Fitted, test: pd.DataFrame, budgets: list[float], rule_budget: float | None
) -> Document:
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

    found: Document = {"at_budgets": [fires(choose(budget)) for budget in budgets]}
    if rule_budget is not None:
        point = choose(rule_budget)
        rule = {"text": "too few negatives for this budget", "fpr": 0.0, "tpr": 0.0}
        if point is not None:
            rule = {"text": point.to_text(), "fpr": point.fpr, "tpr": point.tpr}
        found |= {"rule": rule, "fires": fires(point)}
    return found


def _out_of_fold(model: Fitted, X: pd.DataFrame, fold: Fold, count: int, seed: int) -> Floats:
    """Return the training rows' scores from `count` inner fits, and NaN for a row in none of them.

    The inner folds come from the study's `seed`, and are the same for every method.
    """
    y = fold.y
    units = np.arange(len(y)) if fold.groups is None else fold.groups
    rng = np.random.default_rng(derive_seed(seed, **fold.label("")))
    inner = assign_stratified_group_folds(y, units, count if count > 1 else _HOLDOUT_FOLDS, rng)

    def fit_and_score(train: Counts, test: Counts) -> Floats:
        groups = None if fold.groups is None else fold.groups[train]
        return model.refitted(X.iloc[train], y[train], groups).scores(X.iloc[test])

    splits = ((np.flatnonzero(inner != k), np.flatnonzero(inner == k)) for k in range(count))
    return out_of_fold_scores(y, splits, fit_and_score, min_class_rows=2)
