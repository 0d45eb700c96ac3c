"""The logistic regression that a model is compared with, as a statistician would fit it.

Skewed numbers are transformed, missing values get indicators, and categories are one-hot encoded.
Inner folds choose the ridge penalty, whether the numbers get restricted cubic splines, and whether
the transformation helps.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import learning_weights
from rocfront.core.training import TrainingData
from rocfront.roc.counts import Sample
from rocfront.seeds import assign_stratified_group_folds

# Bounds on the work, so that the baseline costs little beside the model.
_MAX_CELLS = 5_000_000
_MAX_TUNING_CELLS = 200_000
_MAX_TUNING_ROWS = 5_000

_INVERSE_PENALTIES = (0.01, 0.1, 1.0)
_FOLDS = 3
_MIN_CATEGORY_ROWS = 3
_MAX_DEVIATIONS = 5
_MAX_SKEWNESS = 1.0
_KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)

# Given some rows, it returns their values of some terms of the regression.
_Terms = Callable[[Counts], sparse.csr_array | Floats]


class Settings(NamedTuple):
    """The inverse of the ridge penalty, and whether the numbers get splines and logarithms."""

    C: float = _INVERSE_PENALTIES[-1]
    has_splines: bool = False
    has_logarithms: bool = True


def tuned_settings(data: TrainingData, train: Counts) -> Settings:
    """Return the settings with the lowest log loss on inner folds of the rows `train`."""
    sample = data.sample
    terms = {choice: _terms(data, train, choice) for choice in (True, False)}
    linear, splines = terms[True]
    rows = thinned(train, sample, _tuning_size(linear, splines))
    part = sample[rows]
    tests = _inner_tests(part)
    if not linear or not tests:
        return Settings()

    @cache
    def loss(settings: Settings) -> float:
        straight, curved = terms[settings.has_logarithms]
        design = _design(straight + curved if settings.has_splines else straight, rows)
        scores = _out_of_fold(design, part, tests, settings.C)
        return float(shared_weights(part) @ np.logaddexp(0, np.where(part.y, -scores, scores)))

    best = min(map(Settings, _INVERSE_PENALTIES), key=loss)
    if splines:
        best = min(best, Settings(best.C, has_splines=True), Settings(has_splines=True), key=loss)
    return min(best, best._replace(has_logarithms=False), key=loss)


def logistic_scores(data: TrainingData, train: Counts, settings: Settings) -> Floats:
    """Return the log-odds of every row, from a regression on the rows `train`.

    If those are few enough to be overfitted, they get out-of-fold scores, to hold a threshold.
    """
    sample = data.sample
    linear, splines = _terms(data, train, settings.has_logarithms)
    if not linear:
        return np.zeros(len(sample))
    terms = linear + splines if settings.has_splines else linear
    batch = max(_MAX_CELLS // (len(linear) + 2 * len(splines)), 500)
    rows = thinned(train, sample, batch)
    design = _design(terms, rows)
    model = _fitted(design, sample[rows], settings.C)
    batches = np.array_split(np.arange(len(sample)), 1 + len(sample) // batch)
    scores = np.concatenate([model.decision_function(_design(terms, part)) for part in batches])
    tests = _inner_tests(sample[rows]) if len(train) <= _tuning_size(linear, splines) else []
    if tests:
        scores[rows] = _out_of_fold(design, sample[rows], tests, settings.C)
    return scores


def category_codes(data: TrainingData, j: int) -> Counts | None:
    """Return a categorical column's codes from 1, with 0 for a missing one; else None."""
    if data.schema.sources[j].kind != "category":
        return None
    return np.nan_to_num(data.matrix[:, j] + 1).astype(np.intp)


def shared_weights(sample: Sample) -> Floats:
    """Return the rows' weights, with that of the positives shared out by their amounts."""
    if sample.gains is None or not sample.gains.any():
        return sample.row_weights
    weights = learning_weights(sample)
    weights[sample.y] = weights[sample.y] * sample.positives / sample.gains.sum()
    return weights


def thinned(rows: Counts, sample: Sample, most: int) -> Counts:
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
        codes = category_codes(data, j)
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
    weights = shared_weights(sample)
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
        return lambda values: values
    # Far from 0, the inverse hyperbolic sine is a logarithm, and it is defined for every number.
    scales = np.quantile(np.abs(known[known != 0]), [0.0, 0.1, 0.5])
    scale = min(scales, key=lambda scale: _skewness(np.arcsinh(known / scale)))
    if _skewness(np.arcsinh(known / scale)) >= _skewness(known):
        return lambda values: values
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
