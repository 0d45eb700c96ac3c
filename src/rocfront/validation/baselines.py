"""The baselines of a model: the user's own, the best single column, and a logistic regression.

Whatever a baseline needs to learn, be it only a direction and a threshold, it learns on the
training rows of each fold, for the same goal as the model.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.core.goal import Goal
from rocfront.core.selection import best_position, guaranteed_threshold
from rocfront.core.training import TrainingData
from rocfront.errors import RocfrontError
from rocfront.io.roles import Baseline
from rocfront.messages import Message, warn_caller
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Sample
from rocfront.threads import ignoring_warnings
from rocfront.validation.logistic import (
    category_codes,
    logistic_scores,
    shared_weights,
    thinned,
    tuned_settings,
)
from rocfront.validation.measuring import Decisions, alert_benefits, auc_of
from rocfront.validation.result import Kind
from rocfront.validation.splits import Split

# Bounds on the work, so that the best column costs little beside the model.
_MAX_RANKED_ROWS = 10_000
_SHORTLIST = 10
_MAX_CATEGORIES = 20

_MIN_CATEGORY_ROWS = 5
_LOWEST = -1e300


def user_baseline(
    baseline: Baseline, sample: Sample, goal: Goal, folds: Sequence[Split], *remarks: Message
) -> Decisions:
    """Return the decisions of the user's flag as it is, or of their score at the goal."""
    found = []
    if baseline.is_flag:
        flags = np.concatenate([baseline.scores[fold.test] for fold in folds])
        decisions = Decisions(baseline.name, "user", flags, flags > 0, is_flag=True)
    else:
        signs = {fold: _direction(baseline.scores, sample, fold.train) for fold in folds}
        decisions = _decide(
            baseline.name, "user", lambda fold: signs[fold] * baseline.scores, sample, goal, folds
        )
        lower = list(signs.values()).count(-1)
        if lower == len(folds):
            found.append(Message("lower values count as positive"))
        elif lower:
            template = "lower values count as positive in {lower} of {folds} folds"
            found.append(Message(template, lower=lower, folds=len(folds)))
    measured = np.count_nonzero(~np.isnan(decisions.scores))
    if measured < len(decisions.scores):
        template = "compared on the {measured:,} of {total:,} rows where it was measured"
        found.append(Message(template, measured=measured, total=len(decisions.scores)))
    return decisions._replace(remarks=(*found, *remarks))


def standard_baselines(data: TrainingData, goal: Goal, folds: Sequence[Split]) -> list[Decisions]:
    """Return the decisions of the best column and of a logistic regression, if they can be had."""
    found = []
    for name, fit in (("best column", _best_column), ("logistic regression", _logistic)):
        try:
            with ignoring_warnings():
                found.append(fit(data, goal, folds))
        except (ValueError, ArithmeticError, MemoryError) as error:
            warn_caller(f"The {name} is left out of the baselines: {error}")
    return found


def threshold_for(scores: Floats, sample: Sample, goal: Goal) -> float:
    """Return the threshold that meets `goal` on these rows, or infinity if none does.

    Without a goal it has the best balanced accuracy. No score may be NaN.
    """
    if not sample.negatives or not sample.positives:
        return np.inf
    try:
        candidates = Candidates.from_scores(scores, sample, "")
        best = best_position(candidates, goal)
    except RocfrontError:
        return np.inf
    return candidates.choices[candidates.max_balanced_accuracy() if best is None else best]


def _decide(
    name: str,
    kind: Kind,
    scorer: Callable[[Split], Floats],
    sample: Sample,
    goal: Goal,
    folds: Sequence[Split],
) -> Decisions:
    """Decide each fold's test rows. `scorer` scores every row by what the fold has learnt."""
    scores = []
    alerts = []
    for fold in folds:
        values = scorer(fold)
        threshold = _fold_threshold(values, sample, goal.at_volume(fold.rows_per_day), fold)
        scores.append(values[fold.test])
        alerts.append(values[fold.test] >= threshold)
    return Decisions(name, kind, np.concatenate(scores), np.concatenate(alerts))


def _fold_threshold(scores: Floats, sample: Sample, goal: Goal, fold: Split) -> float:
    train = _measured(scores, fold.train)
    if fold.calibration is None:
        return threshold_for(scores[train], sample[train], goal)
    rows = _measured(scores, fold.calibration)
    if goal.confidence is None:
        return threshold_for(scores[rows], sample[rows], goal)
    try:
        training = Candidates.from_scores(scores[train], sample[train], "")
        return guaranteed_threshold(training, goal, scores[rows], sample[rows])
    except RocfrontError:
        return np.inf


def _measured(scores: Floats, rows: Counts) -> Counts:
    return rows[~np.isnan(scores[rows])]


def _direction(scores: Floats, sample: Sample, train: Counts) -> int:
    """Return 1 if `scores` rise towards the training positives, and else -1."""
    rows = _measured(scores, train)
    auc = auc_of(scores[rows], sample[rows])
    return -1 if auc is not None and auc < 0.5 else 1


def _logistic(data: TrainingData, goal: Goal, folds: Sequence[Split]) -> Decisions:
    # To save time, one fold's training rows choose the settings for all folds.
    settings = tuned_settings(data, folds[-1].train)

    def scorer(fold: Split) -> Floats:
        return logistic_scores(data, fold.train, settings)

    return _decide("logistic regression", "logistic", scorer, data.sample, goal, folds)


def _best_column(data: TrainingData, goal: Goal, folds: Sequence[Split]) -> Decisions:
    """In each fold, take the column that serves the goal best, of those with the highest AUCs."""
    chosen = Counter[int]()

    def scorer(fold: Split) -> Floats:
        target = replace(goal, confidence=None).at_volume(fold.rows_per_day)
        training = data.sample[fold.train]
        _, benefits, _ = alert_benefits(training, target)

        def merit(column: tuple[int, Floats]) -> float:
            scores = column[1][fold.train]
            return benefits[scores >= threshold_for(scores, training, target)].sum()

        shortlist = _shortlist(data, fold.train, _SHORTLIST if goal.is_set else 1)
        j, scores = max(shortlist, key=merit)
        chosen[j] += 1
        return scores

    decisions = _decide("best column", "column", scorer, data.sample, goal, folds)
    j, times = chosen.most_common(1)[0]
    template = "{column:name} in {times} of {folds} folds"
    if times == len(folds):
        template = "{column:name} in every fold"
    remark = Message(template, column=data.schema.names[j], times=times, folds=len(folds))
    return decisions._replace(remarks=(remark,))


def _shortlist(data: TrainingData, train: Counts, size: int) -> list[tuple[int, Floats]]:
    """Return the columns with the highest AUCs on `train`, each as a score of every row."""
    sample = data.sample
    few = thinned(train, sample, _MAX_RANKED_ROWS)
    ranked_on = Sample(sample.y[few], shared_weights(sample[few]))
    ranking = []
    for j in range(len(data.schema)):
        values = _as_numbers(data, j, train)[few]
        for sign in (1, -1):
            # A missing value ranks last, or with the median.
            fills = [_LOWEST, np.nanmedian(sign * values)] if np.isnan(values).any() else [_LOWEST]
            for fill in np.nan_to_num(fills):
                auc = auc_of(np.where(np.isnan(values), fill, sign * values), ranked_on)
                ranking.append((0.5 if auc is None else auc, j, sign, fill))
    ranking.sort(key=lambda entry: -entry[0])
    shortlist = []
    for _, j, sign, fill in ranking[:size]:
        values = _as_numbers(data, j, train)
        shortlist.append((j, np.where(np.isnan(values), fill, sign * values)))
    return shortlist


def _as_numbers(data: TrainingData, j: int, train: Counts) -> Floats:
    """Return numbers as they are, and for a category its smoothed share of training positives."""
    codes = category_codes(data, j)
    if codes is None:
        return data.matrix[:, j]
    distinct, sizes = np.unique(codes[train], return_counts=True)
    largest = np.argsort(-sizes, kind="stable")[:_MAX_CATEGORIES]
    common = distinct[largest[sizes[largest] >= _MIN_CATEGORY_ROWS]]
    rare = codes.max() + 1
    codes = np.where(np.isin(codes, common), codes, rare)
    y = data.sample.y[train]
    weights = data.sample.row_weights[train] / data.sample.row_weights[train].mean()
    positives = np.bincount(codes[train], weights * y, rare + 1)
    rows = np.bincount(codes[train], weights, rare + 1)
    return ((positives + np.average(y, weights=weights)) / (rows + 1))[codes]
