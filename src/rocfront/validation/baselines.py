"""The baselines of a model: the user's own, the best single column, and a logistic regression.

Whatever a baseline needs to learn, be it only a direction and a threshold, it learns on the
training rows of each fold, for the same goal as the model.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import learning_weights
from rocfront.core.goal import Goal
from rocfront.core.selection import best_position, guaranteed_threshold
from rocfront.core.training import TrainingData
from rocfront.errors import RocfrontError
from rocfront.io.roles import Baseline
from rocfront.messages import Message, warn_caller
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import RATES, Sample
from rocfront.roc.diagnostics import Measure
from rocfront.roc.inference import Bootstrap
from rocfront.roc.intervals import CONFIDENCE
from rocfront.schema.column import Column
from rocfront.seeds import assign_stratified_group_folds
from rocfront.threads import ignoring_warnings
from rocfront.validation.measuring import Decisions, alert_benefits, auc_of
from rocfront.validation.result import Kind, Marker
from rocfront.validation.splits import Split

# Bounds on the work, so that the best column costs little beside the model.
_MAX_RANKED_ROWS = 10_000
_SHORTLIST = 10
_MAX_CATEGORIES = 20

_MIN_SCORED_CATEGORY_ROWS = 5
_LOWEST = -1e300

# Likewise for the logistic regression.
_MAX_CELLS = 5_000_000
_MAX_TUNING_CELLS = 200_000
_MAX_TUNING_ROWS = 5_000

_INVERSE_PENALTIES = (0.01, 0.1, 1.0)
_FOLDS = 3
_MIN_CATEGORY_ROWS = 3
_MAX_DEVIATIONS = 5
_MAX_SKEWNESS = 1.0
_KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)

# The bootstrap of a cut-off takes about this many rows in all, within these numbers of replicates.
_RESAMPLED_ROWS = 20_000_000
_REPLICATES = (100, 400)

# Given some rows, it returns their values of some terms of the regression.
_Terms = Callable[[Counts], sparse.csr_array | Floats]


class _ScoredColumn(NamedTuple):
    """A column times `sign`, with its missing values filled in."""

    position: int
    sign: int
    scores: Floats

    def values(self) -> Floats:
        """Return the column in its own units. Missing values that rank last lie just beyond it."""
        least = self.scores.min(where=self.scores > _LOWEST, initial=np.inf)
        return self.sign * np.maximum(self.scores, least - 1)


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
        if baseline.marker is not None:
            decisions = decisions._replace(marker=_marker(baseline.marker, baseline.scores, folds))
        if -1 in signs.values():
            found.append(Message("lower values count as positive"))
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


def cut_off(values: Floats, sample: Sample, goal: Goal) -> tuple[int, Measure] | None:
    """Return the cut-off on a marker that meets `goal` on these rows, without a guarantee.

    Its interval is the percentile interval of a bootstrap of the groups, which repeats the choice.
    It comes with 1 if the values above it are flagged, and with -1 if those below it are. Return
    None if the cut-off flags no row or all, or if one group holds a whole class.
    """
    rows = _measured(values, np.flatnonzero(sample.row_weights > 0))
    sign = _direction(values, sample, rows)
    # Sorted scores are quicker to sort again in each replicate.
    rows = rows[np.argsort(sign * values[rows])]
    scores, sample = sign * values[rows], sample[rows]
    units = np.unique(rows if sample.groups is None else sample.groups, return_inverse=True)[1]
    fewest = min(len(np.unique(units[members])) for members in (~sample.y, sample.y))
    threshold = threshold_for(scores, sample, goal)
    if np.isinf(threshold) or fewest < 2:
        return None

    replicates = int(np.clip(_RESAMPLED_ROWS // len(rows), *_REPLICATES))
    bootstrap = Bootstrap(sample.y, sample.row_weights, units, replicates, np.random.default_rng(0))
    resampled = [
        threshold_for(scores, replace(sample, weights=weights, groups=None), goal)
        for weights in bootstrap.weights()
    ]
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(resampled, [tail, 1 - tail], method="inverted_cdf").tolist()
    limit = goal.limit
    if limit is not None and RATES[limit.rate].of_class is not None:
        # If the true cut-off may lie beyond every row of the limited class, no resample shows it.
        counted = np.count_nonzero(sample.y == RATES[limit.rate].of_class)
        if (1 - limit.as_error(goal.value)) ** counted > tail:
            low, high = (-np.inf, high) if limit.is_floor else (low, np.inf)
    ends = sign * min(low, threshold), sign * max(high, threshold)
    return sign, Measure(sign * threshold, *sorted(ends))


def _marker(column: Column, values: Floats, folds: Sequence[Split]) -> Marker:
    return Marker(column, np.concatenate([values[fold.test] for fold in folds]))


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


def _best_column(data: TrainingData, goal: Goal, folds: Sequence[Split]) -> Decisions:
    """In each fold, take the column that serves the goal best, of those with the highest AUCs."""
    chosen = Counter[int]()
    latest: dict[int, _ScoredColumn] = {}

    def scorer(fold: Split) -> Floats:
        target = replace(goal, confidence=None).at_volume(fold.rows_per_day)
        training = data.sample[fold.train]
        _, benefits, _ = alert_benefits(training, target)

        def merit(column: _ScoredColumn) -> float:
            scores = column.scores[fold.train]
            return benefits[scores >= threshold_for(scores, training, target)].sum()

        shortlist = _shortlist(data, fold.train, _SHORTLIST if goal.is_set else 1)
        best = max(shortlist, key=merit)
        chosen[best.position] += 1
        latest[best.position] = best
        return best.scores

    decisions = _decide("best column", "column", scorer, data.sample, goal, folds)
    j, times = chosen.most_common(1)[0]
    template = "{column:name} in {times} of {folds} folds"
    if times == len(folds):
        template = "{column:name} in every fold"
    remark = Message(template, column=data.schema.names[j], times=times, folds=len(folds))
    column = data.schema.sources[j]
    marker = _marker(column, latest[j].values(), folds) if column.kind == "number" else None
    return decisions._replace(remarks=(remark,), marker=marker)


def _shortlist(data: TrainingData, train: Counts, size: int) -> list[_ScoredColumn]:
    """Return the columns with the highest AUCs on `train`, each as a score of every row."""
    sample = data.sample
    few = _thinned(train, sample, _MAX_RANKED_ROWS)
    ranked_on = Sample(sample.y[few], _shared_weights(sample[few]))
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
        shortlist.append(_ScoredColumn(j, sign, np.where(np.isnan(values), fill, sign * values)))
    return shortlist


def _as_numbers(data: TrainingData, j: int, train: Counts) -> Floats:
    """Return numbers as they are, and for a category its smoothed share of training positives."""
    codes = _category_codes(data, j)
    if codes is None:
        return data.matrix[:, j]
    distinct, sizes = np.unique(codes[train], return_counts=True)
    largest = np.argsort(-sizes, kind="stable")[:_MAX_CATEGORIES]
    common = distinct[largest[sizes[largest] >= _MIN_SCORED_CATEGORY_ROWS]]
    rare = codes.max() + 1
    codes = np.where(np.isin(codes, common), codes, rare)
    y = data.sample.y[train]
    weights = data.sample.row_weights[train] / data.sample.row_weights[train].mean()
    positives = np.bincount(codes[train], weights * y, rare + 1)
    rows = np.bincount(codes[train], weights, rare + 1)
    return ((positives + np.average(y, weights=weights)) / (rows + 1))[codes]


def _logistic(data: TrainingData, goal: Goal, folds: Sequence[Split]) -> Decisions:
    """Fit a logistic regression in each fold, as a statistician would.

    Skewed numbers are transformed, missing values get indicators, and categories are one-hot
    encoded. Inner folds choose the ridge penalty, whether the numbers get restricted cubic splines,
    and whether the transformation helps.
    """
    # To save time, one fold's training rows choose the settings for all folds.
    settings = _tuned_settings(data, folds[-1].train)

    def scorer(fold: Split) -> Floats:
        return _logistic_scores(data, fold.train, settings)

    return _decide("logistic regression", "logistic", scorer, data.sample, goal, folds)


class _Settings(NamedTuple):
    """The inverse of the ridge penalty, and whether the numbers get splines and logarithms."""

    C: float = _INVERSE_PENALTIES[-1]
    has_splines: bool = False
    has_logarithms: bool = True


def _tuned_settings(data: TrainingData, train: Counts) -> _Settings:
    """Return the settings with the lowest log loss on inner folds of the rows `train`."""
    sample = data.sample
    terms = {choice: _terms(data, train, choice) for choice in (True, False)}
    linear, splines = terms[True]
    rows = _thinned(train, sample, _tuning_size(linear, splines))
    part = sample[rows]
    tests = _inner_tests(part)
    if not linear or not tests:
        return _Settings()

    @cache
    def loss(settings: _Settings) -> float:
        straight, curved = terms[settings.has_logarithms]
        design = _design(straight + curved if settings.has_splines else straight, rows)
        scores = _out_of_fold(design, part, tests, settings.C)
        return float(_shared_weights(part) @ np.logaddexp(0, np.where(part.y, -scores, scores)))

    best = min(map(_Settings, _INVERSE_PENALTIES), key=loss)
    if splines:
        best = min(best, _Settings(best.C, has_splines=True), _Settings(has_splines=True), key=loss)
    return min(best, best._replace(has_logarithms=False), key=loss)


def _logistic_scores(data: TrainingData, train: Counts, settings: _Settings) -> Floats:
    """Return the log-odds of every row, from a regression on the rows `train`.

    If those are few enough to be overfitted, they get out-of-fold scores, to hold a threshold.
    """
    sample = data.sample
    linear, splines = _terms(data, train, settings.has_logarithms)
    if not linear:
        return np.zeros(len(sample))
    terms = linear + splines if settings.has_splines else linear
    batch = max(_MAX_CELLS // (len(linear) + 2 * len(splines)), 500)
    rows = _thinned(train, sample, batch)
    design = _design(terms, rows)
    model = _fitted(design, sample[rows], settings.C)
    batches = np.array_split(np.arange(len(sample)), 1 + len(sample) // batch)
    scores = np.concatenate([model.decision_function(_design(terms, part)) for part in batches])
    tests = _inner_tests(sample[rows]) if len(train) <= _tuning_size(linear, splines) else []
    if tests:
        scores[rows] = _out_of_fold(design, sample[rows], tests, settings.C)
    return scores


def _category_codes(data: TrainingData, j: int) -> Counts | None:
    """Return a categorical column's codes from 1, with 0 for a missing one; else None."""
    if data.schema.sources[j].kind != "category":
        return None
    return np.nan_to_num(data.matrix[:, j] + 1).astype(np.intp)


def _shared_weights(sample: Sample) -> Floats:
    """Return the rows' weights, with that of the positives shared out by their amounts."""
    if sample.gains is None or not sample.gains.any():
        return sample.row_weights
    weights = learning_weights(sample)
    weights[sample.y] = weights[sample.y] * sample.positives / sample.gains.sum()
    return weights


def _thinned(rows: Counts, sample: Sample, most: int) -> Counts:
    """Return at most about `most` of `rows`, drawn evenly, and from the larger class first."""
    smaller, larger = sorted((rows[sample.y[rows]], rows[~sample.y[rows]]), key=len)
    smaller = smaller[:: 1 + 2 * len(smaller) // most] if len(rows) > most else smaller
    return np.concatenate([smaller, larger[:: 1 + len(larger) // (most - len(smaller) + 1)]])


def _terms(
    data: TrainingData, train: Counts, has_logarithms: bool
) -> tuple[list[_Terms], list[_Terms]]:
    """Return the linear terms of all columns, and the spline terms of the numbers."""
    linear: list[_Terms] = []
    splines: list[_Terms] = []
    for j, values in enumerate(data.matrix.T):
        codes = _category_codes(data, j)
        if codes is not None:
            linear.append(_indicators(codes, train))
        else:
            straight, curved = _numeric_terms(values, train, has_logarithms)
            linear += straight
            splines += curved
    return linear, splines


def _tuning_size(linear: list[_Terms], splines: list[_Terms]) -> int:
    width = max(len(linear) + 2 * len(splines), 1)
    return int(np.clip(_MAX_TUNING_CELLS // width, 500, _MAX_TUNING_ROWS))


def _inner_tests(sample: Sample) -> list[Booleans]:
    """Return the test rows of each inner fold, or none if a fit would lack a class."""
    groups = np.arange(len(sample)) if sample.groups is None else sample.groups
    fold_of = assign_stratified_group_folds(sample.y, groups, _FOLDS, np.random.default_rng(0))
    tests = [fold_of == fold for fold in range(_FOLDS)]
    is_usable = all(test.any() and len(np.unique(sample.y[~test])) == 2 for test in tests)
    return tests if is_usable else []


def _out_of_fold(
    design: sparse.csr_array | Floats, sample: Sample, tests: list[Booleans], C: float
) -> Floats:
    scores = np.empty(len(sample))
    for test in tests:
        scores[test] = _fitted(design[~test], sample[~test], C).decision_function(design[test])
    return scores


def _fitted(design: sparse.csr_array | Floats, sample: Sample, C: float) -> LogisticRegression:
    weights = _shared_weights(sample)
    model = LogisticRegression(C=C, max_iter=200)
    return model.fit(design, sample.y, sample_weight=weights / weights.mean())


def _design(terms: list[_Terms], rows: Counts) -> sparse.csr_array | Floats:
    blocks = [block(rows) for block in terms]
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack(blocks)


def _indicators(codes: Counts, train: Counts) -> _Terms:
    """One-hot encode categories. The rare ones share the last indicator."""
    rare = codes.max() + 1
    is_common = np.bincount(codes[train], minlength=rare) >= _MIN_CATEGORY_ROWS
    codes = np.where(is_common[codes], codes, rare)
    return lambda rows: sparse.eye_array(rare + 1, format="csr")[codes[rows]]


def _numeric_terms(
    values: Floats, train: Counts, has_logarithms: bool
) -> tuple[list[_Terms], list[_Terms]]:
    """Return a number's standardised term and indicator of missingness, and its spline terms."""
    known = values[train][~np.isnan(values[train])]
    if not len(known):
        return [], []
    transform = _symmetrising(known) if has_logarithms else np.asarray
    known = transform(known)
    median, spread = np.median(known), known.std() or 1.0

    def standardised(rows: Counts) -> Floats:
        deviations = np.nan_to_num((transform(values[rows, None]) - median) / spread)
        return np.clip(deviations, -_MAX_DEVIATIONS, _MAX_DEVIATIONS)

    straight: list[_Terms] = [standardised]
    if len(known) < len(train):
        straight.append(lambda rows: np.isnan(values[rows, None]).astype(float))
    knots = np.unique(np.quantile((known - median) / spread, _KNOT_QUANTILES))
    if len(knots) < 3:
        return straight, []
    return straight, [lambda rows: _restricted_cubic(standardised(rows), knots)]


def _symmetrising(known: Floats) -> Callable[[Floats], Floats]:
    """Return the least skewed of the identity and a few logarithms, unless the skew is mild."""
    if _skewness(known) <= _MAX_SKEWNESS:
        return np.asarray
    # Far from 0, the inverse hyperbolic sine is a logarithm, and it is defined for every number.
    scales = np.quantile(np.abs(known[known != 0]), [0.0, 0.1, 0.5])
    scale = min(scales, key=lambda scale: _skewness(np.arcsinh(known / scale)))
    if _skewness(np.arcsinh(known / scale)) >= _skewness(known):
        return np.asarray
    return lambda values: np.arcsinh(values / scale)


def _skewness(values: Floats) -> float:
    """Return the size of the skewness, without the overhead of SciPy's function."""
    deviations = (values - values.mean()) / (values.std() or 1.0)
    return abs(float(np.mean(deviations * deviations * deviations)))


def _restricted_cubic(x: Floats, knots: Floats) -> Floats:
    """Return the nonlinear terms of a natural cubic spline, in Harrell's parametrisation."""
    cubes = np.maximum(x - knots, 0) ** 3
    shares = (knots[-1] - knots[:-2]) / (knots[-1] - knots[-2])
    terms = cubes[:, :-2] - cubes[:, -2:-1] * shares + cubes[:, -1:] * (shares - 1)
    return terms / (knots[-1] - knots[0]) ** 2
