"""The baselines of a model: the user's own, the best single column, and a logistic regression.

Whatever a baseline needs to learn, be it only a direction and a threshold, it learns on the
training rows of each fold, for the same goal as the model.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd

from rocfront import roc
from rocfront.arrays import Floats
from rocfront.core.request import Request
from rocfront.core.selection import guaranteed_threshold
from rocfront.errors import RocfrontError
from rocfront.io.roles import Baseline
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Sample
from rocfront.threads import ignoring_warnings
from rocfront.validation.contenders import Decisions, Kind, alert_benefits
from rocfront.validation.cross_validation import PlannedFit
from rocfront.validation.logistic import (
    Settings,
    learning_weights,
    logistic_scores,
    thinned,
    tuned_settings,
)
from rocfront.validation.partitions import Indices

# Bounds on the work, so that the baselines cost little beside the model.
_MAX_RANKED_ROWS, _SHORTLIST, _MAX_CATEGORIES = 10_000, 10, 20
_MIN_CATEGORY_ROWS = 5
_LOWEST = -1e300


# Given a fold, it returns a score for every row of the table, and a word on what it learnt.
_Scorer = Callable[[PlannedFit], tuple[Floats, str]]


def user_baseline(
    baseline: Baseline, sample: Sample, folds: Sequence[PlannedFit], is_feature: bool = False
) -> Decisions:
    """Return the decisions of the user's flag as it is, or of their score at the goal."""
    notes = []
    if baseline.is_flag:
        flags = np.concatenate([baseline.scores[fold.partition.test] for fold in folds])
        decisions = Decisions(baseline.name, "user", flags, flags > 0, is_flag=True)
    else:
        decisions, directions = _cross_validate(
            baseline.name, "user", lambda f: _oriented(baseline.scores, sample, f), sample, folds
        )
        if lower := directions["lower"]:
            which = "" if lower == len(folds) else f" in {lower} of {len(folds)} folds"
            notes.append(f"lower values count as positive{which}")
    if missing := np.isnan(decisions.scores).sum():
        total = len(decisions.scores)
        notes.append(f"compared on the {total - missing:,} of {total:,} rows where it was measured")
    if is_feature:
        notes.append("the model uses this column too, unless `drop` names it")
    return decisions._replace(note="; ".join(notes) or None)


def standard_baselines(
    X: pd.DataFrame, sample: Sample, folds: Sequence[PlannedFit]
) -> list[Decisions]:
    """Return the decisions of the best column and of a logistic regression, if they can be had."""

    # To save time, one fold's training rows choose the regression's settings for all folds.
    @cache
    def settings() -> Settings:
        return tuned_settings(X, sample, folds[-1].partition.train)

    def logistic(fold: PlannedFit) -> tuple[Floats, str]:
        return logistic_scores(X, sample, fold.partition.train, settings()), ""

    scorers: list[tuple[str, Kind, _Scorer]] = [
        ("best column", "column", lambda fold: _best_column(X, sample, fold)),
        ("logistic regression", "logistic", logistic),
    ]
    found = []
    for name, kind, scorer in scorers:
        try:
            with ignoring_warnings():
                decisions, learnt = _cross_validate(name, kind, scorer, sample, folds)
        except (ValueError, ArithmeticError, MemoryError, RocfrontError) as error:
            warnings.warn(f"The {name} is left out of the baselines: {error}", stacklevel=2)
            continue
        if kind == "column":
            column, times = learnt.most_common(1)[0]
            share = "every fold" if times == len(folds) else f"{times} of {len(folds)} folds"
            decisions = decisions._replace(note=f"{column!r} in {share}")
        found.append(decisions)
    return found


def threshold_for(scores: Floats, sample: Sample, request: Request) -> float:
    """Return the threshold that meets `request` on these rows, or infinity if none does.

    Without a goal it has the best balanced accuracy. No score may be NaN.
    """
    if not sample.negatives or not sample.positives:
        return np.inf
    try:
        candidates = Candidates.from_scores(scores, sample, "")
        best = request.best(candidates)
    except RocfrontError:
        return np.inf
    return candidates.choices[candidates.max_balanced_accuracy() if best is None else best]


def _cross_validate(
    name: str, kind: Kind, scorer: _Scorer, sample: Sample, folds: Sequence[PlannedFit]
) -> tuple[Decisions, Counter[str]]:
    scores, alerts, learnt = [], [], Counter[str]()
    for fold in folds:
        (train, calibration, test), (values, word) = fold.partition, scorer(fold)
        rows, threshold = train if calibration is None else calibration, np.inf
        rows, train = (part[~np.isnan(values[part])] for part in (rows, train))
        if fold.request.confidence is None or calibration is None:
            threshold = threshold_for(values[rows], sample[rows], fold.request)
        else:
            with suppress(RocfrontError):
                training = Candidates.from_scores(values[train], sample[train], "")
                threshold = guaranteed_threshold(training, fold.request, values[rows], sample[rows])
        scores.append(values[test])
        alerts.append(values[test] >= threshold)
        learnt[word] += 1
    return Decisions(name, kind, np.concatenate(scores), np.concatenate(alerts)), learnt


def _oriented(values: Floats, sample: Sample, fold: PlannedFit) -> tuple[Floats, str]:
    """Return `values` or their negatives, whichever rises towards the training positives."""
    train = fold.partition.train
    known = train[~np.isnan(values[train])]
    is_lower = _auc(values[known], sample[known]) < 0.5
    return -values if is_lower else values, "lower" if is_lower else "higher"


def _best_column(X: pd.DataFrame, sample: Sample, fold: PlannedFit) -> tuple[Floats, str]:
    """Return the column that serves the goal best, of those with the highest AUCs."""
    train, request = fold.partition.train, fold.request._replace(confidence=None)
    few = thinned(train, sample, _MAX_RANKED_ROWS)
    ranked_on = Sample(sample.y[few], learning_weights(sample[few]))
    ranking = []
    for name in X:
        values = _as_numbers(X[name], sample, train)[few]
        for sign in (1, -1):
            # A missing value ranks last, or with the median.
            fills = [_LOWEST, np.nanmedian(sign * values)] if np.isnan(values).any() else [_LOWEST]
            for fill in np.nan_to_num(fills):
                filled = np.where(np.isnan(values), fill, sign * values)
                ranking.append((_auc(filled, ranked_on), name, sign, fill))
    ranking.sort(key=lambda entry: -entry[0])
    has_goal = request.limit is not None or request.costs is not None
    training, best = sample[train], None
    benefits = alert_benefits(training, request)[1]
    for _, name, sign, fill in ranking[: _SHORTLIST if has_goal else 1]:
        values = _as_numbers(X[name], sample, train)
        scores = np.where(np.isnan(values), fill, sign * values)
        merit = benefits[scores[train] >= threshold_for(scores[train], training, request)].sum()
        if best is None or merit > best[0]:
            best = merit, scores, name
    assert best is not None
    return best[1:]


def _as_numbers(column: pd.Series, sample: Sample, train: Indices) -> Floats:
    """Return numbers as they are, and for a category its smoothed share of training positives."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.to_numpy(dtype=float)
    codes = column.cat.codes.to_numpy().astype(np.intp) + 1
    rare = codes.max() + 1
    codes = np.where(np.isin(codes, _common(codes[train])), codes, rare)
    y, weights = sample.y[train], sample.row_weights[train] / sample.row_weights[train].mean()
    positives, rows = (np.bincount(codes[train], w, rare + 1) for w in (weights * y, weights))
    return ((positives + np.average(y, weights=weights)) / (rows + 1))[codes]


def _common(codes: np.ndarray) -> np.ndarray:
    distinct, sizes = np.unique(codes, return_counts=True)
    order = np.argsort(-sizes, kind="stable")[:_MAX_CATEGORIES]
    return distinct[order[sizes[order] >= _MIN_CATEGORY_ROWS]]


def _auc(scores: Floats, sample: Sample) -> float:
    has_both = sample.negatives and sample.positives
    return roc.auc(scores, sample.y, sample.weights) if has_both else 0.5
