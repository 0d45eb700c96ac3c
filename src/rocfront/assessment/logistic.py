"""The logistic regression that a model is compared with, as a statistician would fit it.

Skewed numbers are transformed, missing values get indicators, and categories are one-hot encoded.
Inner folds choose the ridge penalty, and whether the numbers get restricted cubic splines.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression

from rocfront.arrays import Counts, Floats
from rocfront.roc.counts import Sample
from rocfront.seeds import assign_stratified_group_folds

# Bounds on the work, so that the baseline costs little beside the model.
_MAX_CELLS, _MAX_TUNING_CELLS, _MAX_TUNING_ROWS = 5_000_000, 200_000, 5_000
_INVERSE_PENALTIES, _FOLDS = (0.01, 0.1, 1.0), 3
_MIN_CATEGORY_ROWS, _MAX_DEVIATIONS, _MAX_SKEWNESS = 3, 5, 1.0
_KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)

# Given some rows, it returns their values of some terms of the regression.
_Terms = Callable[[Counts], sparse.csr_array | Floats]


def logistic_scores(X: pd.DataFrame, sample: Sample, train: Counts) -> Floats:
    """Return the log-odds of every row, from a regression on the rows `train`.

    If the inner folds cover those rows, they get out-of-fold scores, on which a threshold holds.
    """
    linear: list[_Terms] = []
    splines: list[_Terms] = []
    for _, column in X.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            linear.append(_indicators(column.cat.codes.to_numpy().astype(np.intp) + 1, train))
        else:
            straight, curved = _numeric_terms(column.to_numpy(dtype=float), train)
            linear += straight
            splines += curved
    if not linear:
        return np.zeros(len(X))

    width = len(linear) + 2 * len(splines)
    tuning = thinned(train, sample, int(np.clip(_MAX_TUNING_CELLS // width, 500, _MAX_TUNING_ROWS)))
    terms, C, out_of_fold = _tune(linear, splines, tuning, sample[tuning])
    batch = max(_MAX_CELLS // width, 500)
    rows = thinned(train, sample, batch)
    model = _fitted(_design(terms, rows), sample[rows], C)
    batches = np.array_split(np.arange(len(X)), 1 + len(X) // batch)
    scores = np.concatenate([model.decision_function(_design(terms, part)) for part in batches])
    if out_of_fold is not None and len(tuning) == len(train):
        scores[tuning] = out_of_fold
    return scores


def learning_weights(sample: Sample) -> Floats:
    """Return the rows' weights, with that of the positives shared out by their amounts."""
    if sample.gains is None or not sample.gains.any():
        return sample.row_weights
    gains = sample.gains * sample.positives / sample.gains.sum()
    return np.where(sample.y, gains, sample.row_weights)


def thinned(rows: Counts, sample: Sample, most: int) -> Counts:
    """Return at most about `most` of `rows`, drawn evenly, and from the larger class first."""
    smaller, larger = sorted((rows[sample.y[rows]], rows[~sample.y[rows]]), key=len)
    smaller = smaller[:: 1 + 2 * len(smaller) // most] if len(rows) > most else smaller
    return np.concatenate([smaller, larger[:: 1 + len(larger) // (most - len(smaller) + 1)]])


def _tune(
    linear: list[_Terms], splines: list[_Terms], rows: Counts, sample: Sample
) -> tuple[list[_Terms], float, Floats | None]:
    """Return the terms and the penalty with the lowest held-out log loss, and those scores."""
    groups = np.arange(len(rows)) if sample.groups is None else sample.groups
    fold_of = assign_stratified_group_folds(sample.y, groups, _FOLDS, np.random.default_rng(0))
    tests = [fold_of == fold for fold in range(_FOLDS)]
    if any(not test.any() or len(np.unique(sample.y[~test])) < 2 for test in tests):
        return linear, _INVERSE_PENALTIES[-1], None

    def trial(terms: list[_Terms], C: float) -> tuple[float, list[_Terms], float, Floats]:
        design, scores = _design(terms, rows), np.empty(len(rows))
        for test in tests:
            scores[test] = _fitted(design[~test], sample[~test], C).decision_function(design[test])
        losses = np.logaddexp(0, np.where(sample.y, -scores, scores))
        return float(learning_weights(sample) @ losses), terms, C, scores

    trials = [trial(linear, C) for C in _INVERSE_PENALTIES]
    if splines:
        trials.append(trial(linear + splines, min(trials, key=lambda one: one[0])[2]))
        trials.append(trial(linear + splines, _INVERSE_PENALTIES[-1]))
    return min(trials, key=lambda one: one[0])[1:]


def _fitted(design: sparse.csr_array | Floats, sample: Sample, C: float) -> LogisticRegression:
    weights = learning_weights(sample)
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


def _numeric_terms(values: Floats, train: Counts) -> tuple[list[_Terms], list[_Terms]]:
    """Return a number's standardised term and indicator of missingness, and its spline terms."""
    known = values[train][~np.isnan(values[train])]
    if not len(known):
        return [], []
    transform = _symmetrising(known)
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
    if np.ptp(known) == 0 or not abs(stats.skew(known)) > _MAX_SKEWNESS:
        return lambda values: values
    # Far from 0, the inverse hyperbolic sine is a logarithm, and it is defined for every number.
    scales = np.quantile(np.abs(known[known != 0]), [0.0, 0.1, 0.5])
    scale = min(scales, key=lambda scale: abs(stats.skew(np.arcsinh(known / scale))))
    if abs(stats.skew(np.arcsinh(known / scale))) >= abs(stats.skew(known)):
        return lambda values: values
    return lambda values: np.arcsinh(values / scale)


def _restricted_cubic(x: Floats, knots: Floats) -> Floats:
    """Return the nonlinear terms of a natural cubic spline, in Harrell's parametrisation."""
    cubes = np.maximum(x - knots, 0) ** 3
    shares = (knots[-1] - knots[:-2]) / (knots[-1] - knots[-2])
    terms = cubes[:, :-2] - cubes[:, -2:-1] * shares + cubes[:, -1:] * (shares - 1)
    return terms / (knots[-1] - knots[0]) ** 2
