"""Data complexity measures of Ho and Basu (2002) and Lorena et al. (2019).

This module has each convention's names and scalings, and the measures of feature overlap (F) and of
linear separability (L). Arguments named `a` and `b` are the rows of two classes.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from sklearn.svm import SVC

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.inputs import check_same_rows, checked_classes, feature_matrix, label_vector
from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.seeds import RandomState, generator
from rocfront.synthesis.neighbourhoods import Neighbours, network

# L3 and N4 are error rates on at least this many interpolated points.
_MIN_INTERPOLATED = 1000
# With more classes than this, a class must have two rows on average.
_ALWAYS_ALLOWED_CLASSES = 20
# T3 and T4 count the principal components that explain this share of the variance.
_EXPLAINED_VARIANCE = 0.95
_NEGLIGIBLE = 1e-8
_SVM_CACHE_MB = 32

# Maps rows and their labels, -1 or 1, to the weights, the intercept and L1.
Separator = Callable[[Floats, Floats], tuple[Floats, float, float]]


@dataclass(frozen=True)
class ScaledDataset:
    """Rows in the unit hypercube, and their classes, encoded in order of first appearance."""

    X: Floats
    y: Counts

    def class_pairs(self) -> Iterator[tuple[Floats, Floats]]:
        """Yield the rows of both classes, for every pair of classes."""
        return combinations([self.X[self.y == k] for k in range(self.y.max() + 1)], 2)

    def interpolated(self, rng: np.random.Generator) -> "ScaledDataset":
        """Interpolate at random between each row and others of its class, equally often per row."""
        n = len(self.y)
        sizes = np.bincount(self.y)
        order = np.argsort(self.y, kind="stable")
        position = np.tile(np.arange(n), math.ceil(_MIN_INTERPOLATED / n))
        y = self.y[order[position]]
        start, size = (np.cumsum(sizes) - sizes)[y], sizes[y]
        partner = start + (position - start + rng.integers(1, np.maximum(size, 2))) % size
        a, b = self.X[order[position]], self.X[order[partner]]
        return ScaledDataset(a + rng.random((len(y), 1)) * (b - a), y)


def preprocess(X: Any, y: Any) -> tuple[ScaledDataset, Floats]:
    """Return the scaled data set, without constant columns, and half the range of every column."""
    matrix, labels = feature_matrix(X), label_vector(y)
    check_same_rows(matrix, labels)
    classes = _encode_labels(labels)
    # Halving is exact, and keeps the range of any finite column finite.
    matrix = matrix / 2
    for column in np.flatnonzero(np.isnan(matrix).any(axis=0)):
        missing = np.isnan(matrix[:, column])
        matrix[missing, column] = 0 if missing.all() else np.median(matrix[~missing, column])
    ranges = np.ptp(matrix, axis=0)
    if not ranges.any():
        raise RocfrontError("Every column of X is constant. Give at least one column that varies.")
    varying = matrix[:, ranges > 0]
    scaled = (varying - varying.min(axis=0)) / ranges[ranges > 0]
    return ScaledDataset(np.ascontiguousarray(scaled), classes), ranges


def _encode_labels(labels: Any) -> Counts:
    classes = checked_classes(labels)
    if len(classes) > max(_ALWAYS_ALLOWED_CLASSES, len(labels) / 2):
        raise RocfrontError(
            f"y has {len(classes)} distinct values in {len(labels)} rows, like a quantity or an "
            "identifier. Give class labels, or cut the values into a few classes."
        )
    return pd.factorize(labels)[0].astype(np.int64)


def complexity_measures(
    X: Any, y: Any, convention: str = "ho-basu", *, random_state: RandomState = 0
) -> pd.Series:
    """Measure how hard a labelled data set is to classify.

    The measures describe feature overlap (F), linear separability (L), neighbourhoods (N, T1, LSC),
    the nearest-neighbour graph (Density, ClsCoef, Hubs), dimensionality (T2-T4) and class
    imbalance (C).

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        Numbers, in any units. Missing values are imputed with the column's median. Encode
        categorical columns first.
    y : array-like of shape (n_samples,)
        Labels of any type, of two or more classes. Measures that compare two classes are
        averaged over all pairs.
    convention : {"ho-basu", "lorena"}, default="ho-basu"
        The twelve measures of [1]_ (F1-F3, L1-L3, N1-N4, T1, T2) or the 22 of [2]_ (also
        F1v, F4, LSC, Density, ClsCoef, Hubs, T3, T4, C1, C2). The two use the same names for
        different scalings. Higher means harder, except for F1, F3 and T2 of "ho-basu" and C1 of
        "lorena".
    random_state : int, Generator, RandomState or None, default=0
        Seeds the interpolated points of L3 and N4. No other measure is random.

    Returns
    -------
    Series
        One value per measure, indexed by its name. The series is named after the convention.

    Raises
    ------
    RocfrontError
        If `X` is not numeric or has only constant columns, if `y` has missing labels or one class,
        or if `convention` is unknown.

    See Also
    --------
    evolve_dataset : Evolve a data set on which one classifier outperforms another.

    Notes
    -----
    Time is quadratic in the number of rows, and cubic for ClsCoef. No distance matrix is stored:
    "lorena" keeps one bit per pair of rows, and "ho-basu" nothing per pair.

    References
    ----------
    .. [1] T. K. Ho and M. Basu, "Complexity measures of supervised classification problems", IEEE
       Transactions on Pattern Analysis and Machine Intelligence 24(3), 289-300, 2002.
    .. [2] A. C. Lorena et al., "How complex is your classification problem? A survey on measuring
       classification complexity", 2019. https://doi.org/10.1145/3347711

    Examples
    --------
    >>> import rocfront
    >>> X, y = [[0], [1], [3], [4]], ["low", "low", "high", "high"]
    >>> rocfront.complexity_measures(X, y)[["F1", "N1", "N2"]].round(3)
    F1    18.0
    N1     0.5
    N2     0.4
    Name: ho-basu, dtype: float64
    >>> print(rocfront.complexity_measures(X, y, "lorena")["N2"].round(3))
    0.286
    """
    if not isinstance(convention, str) or convention not in _CONVENTIONS:
        raise RocfrontError(f"convention is {convention!r}. {suggest(convention, _CONVENTIONS)}")
    rng = generator(random_state)
    dataset, ranges = preprocess(X, y)
    values = _CONVENTIONS[convention](dataset, dataset.interpolated(rng), ranges)
    return pd.Series(values, name=convention, dtype=np.float64)


def _ho_basu(
    dataset: ScaledDataset, interpolated: ScaledDataset, ranges: Floats
) -> dict[str, float]:
    neighbours = Neighbours(dataset.X, dataset.y, euclidean=True)
    return {
        "F1": _pair_mean(dataset, fisher_ratio),
        "F2": _pair_mean(dataset, overlap_volume),
        "F3": _pair_mean(dataset, feature_efficiency),
        **linearity(dataset, interpolated, linear_program),
        "N1": neighbours.borderline_fraction(),
        "N2": neighbours.intra_extra_ratio(),
        "N3": neighbours.leave_one_out_error(),
        "N4": neighbours.error_on(interpolated.X, interpolated.y),
        "T1": neighbours.maximal_spheres(),
        "T2": len(dataset.y) / len(ranges),
    }


def _lorena(
    dataset: ScaledDataset, interpolated: ScaledDataset, ranges: Floats
) -> dict[str, float]:
    neighbours = Neighbours(dataset.X, dataset.y, euclidean=False)
    n, sizes = len(dataset.y), np.bincount(dataset.y)
    components = _principal_components(dataset.X * (ranges[ranges > 0] / ranges.max()))
    imbalance = (len(sizes) - 1) * np.mean(sizes / (n - sizes))
    return {
        "F1": 1 / (1 + scatter_ratio(dataset)),
        "F1v": _pair_mean(dataset, lambda a, b: 1 / (1 + directional_ratio(a, b))),
        "F2": _pair_mean(dataset, overlap_volume),
        "F3": 1 - _pair_mean(dataset, feature_efficiency),
        "F4": _pair_mean(dataset, collective_overlap),
        **linearity(dataset, interpolated, linear_svm),
        "N1": neighbours.borderline_fraction(),
        "N2": 1 - 1 / (1 + neighbours.intra_extra_ratio()),
        "N3": neighbours.leave_one_out_error(),
        "N4": neighbours.error_on(interpolated.X, interpolated.y),
        "T1": neighbours.covering_spheres(),
        "LSC": 1 - neighbours.local_set_cardinality(),
        **network(dataset.X, dataset.y),
        "T2": len(ranges) / n,
        "T3": components / n,
        "T4": components / len(ranges),
        "C1": min(1.0, -(sizes / n) @ np.log(sizes / n) / np.log(len(sizes))),
        "C2": max(0.0, 1 - 1 / imbalance),
    }


def _pair_mean(dataset: ScaledDataset, measure: Callable[[Floats, Floats], float]) -> float:
    return float(np.mean([measure(a, b) for a, b in dataset.class_pairs()]))


def _principal_components(X: Floats) -> int:
    explained = np.cumsum(np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2)
    return int(np.searchsorted(explained, _EXPLAINED_VARIANCE * explained[-1])) + 1


_CONVENTIONS = {"ho-basu": _ho_basu, "lorena": _lorena}


def fisher_ratio(a: Floats, b: Floats) -> float:
    """Return the best column's squared difference of means over its sum of variances."""
    (mean_a, residuals_a), (mean_b, residuals_b) = _centre(a), _centre(b)
    variances = (residuals_a**2).mean(axis=0) + (residuals_b**2).mean(axis=0)
    return _best_ratio((mean_a - mean_b) ** 2, variances)


def scatter_ratio(dataset: ScaledDataset) -> float:
    """Return the best column's sum of squares between classes over that within them."""
    between, within = np.zeros((2, dataset.X.shape[1]))
    overall = dataset.X.mean(axis=0)
    for k in range(dataset.y.max() + 1):
        mean, residuals = _centre(dataset.X[dataset.y == k])
        between += len(residuals) * (mean - overall) ** 2
        within += (residuals**2).sum(axis=0)
    return _best_ratio(between, within)


def directional_ratio(a: Floats, b: Floats) -> float:
    """Return Fisher's ratio along the best direction, infinite if neither class varies along it."""
    (mean_a, residuals_a), (mean_b, residuals_b) = _centre(a), _centre(b)
    n = len(a) + len(b)
    # root.T @ root is the pooled covariance, which is too large to form for wide data.
    root = np.vstack(
        [r * np.sqrt(len(r) / n / max(len(r) - 1, 1)) for r in (residuals_a, residuals_b)]
    )
    _, singular_values, axes = np.linalg.svd(root, full_matrices=False)
    kept = singular_values > _NEGLIGIBLE * singular_values[0]
    difference = mean_a - mean_b
    projection = axes[kept] @ difference
    if np.linalg.norm(difference - projection @ axes[kept]) > _NEGLIGIBLE:
        return np.inf
    return float(((projection / singular_values[kept]) ** 2).sum())


def overlap_volume(a: Floats, b: Floats) -> float:
    """Return the share of the bounding box of two classes that lies in the boxes of both."""
    low, high = _overlap_interval(a, b)
    ranges = np.ptp(np.vstack([a, b]), axis=0)
    return float(np.prod(np.maximum(high - low, 0)[ranges > 0] / ranges[ranges > 0]))


def feature_efficiency(a: Floats, b: Floats) -> float:
    """Return the share of rows outside the range that the classes share, in the best column."""
    return float(np.vstack(_outside_overlap(a, b)).mean(axis=0).max())


def collective_overlap(a: Floats, b: Floats) -> float:
    """Return the share of rows left when each column, best first, removes those it separates."""
    n = len(a) + len(b)
    while len(a) and len(b) and a.shape[1]:
        outside_a, outside_b = _outside_overlap(a, b)
        separated = outside_a.sum(axis=0) + outside_b.sum(axis=0)
        best = separated.argmax()
        if not separated[best]:
            break
        a = np.delete(a[~outside_a[:, best]], best, axis=1)
        b = np.delete(b[~outside_b[:, best]], best, axis=1)
    return (len(a) + len(b)) / n


def _centre(rows: Floats) -> tuple[Floats, Floats]:
    # Measured from the first row, a constant column has exactly its value as mean and no variance.
    shifted = rows - rows[0]
    mean = shifted.mean(axis=0)
    return rows[0] + mean, shifted - mean


def _best_ratio(between: Floats, within: Floats) -> float:
    with np.errstate(divide="ignore", over="ignore"):
        return float((between[between > 0] / within[between > 0]).max(initial=0))


def _overlap_interval(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return np.maximum(a.min(axis=0), b.min(axis=0)), np.minimum(a.max(axis=0), b.max(axis=0))


def _outside_overlap(a: Floats, b: Floats) -> tuple[Booleans, Booleans]:
    low, high = _overlap_interval(a, b)
    return (a < low) | (a > high), (b < low) | (b > high)


def linearity(
    dataset: ScaledDataset, interpolated: ScaledDataset, separator: Separator
) -> dict[str, float]:
    """Return L1, L2 and L3, averaged over pairs of classes. L3 is the error on `interpolated`."""
    values = []
    for rows, points in zip(dataset.class_pairs(), interpolated.class_pairs(), strict=True):
        training = _signed(*rows)
        weights, intercept, distance = separator(*training)
        errors = [
            np.mean((X @ weights + intercept > 0) != (signs > 0))
            for X, signs in (training, _signed(*points))
        ]
        values.append([distance, *errors])
    return dict(zip(("L1", "L2", "L3"), np.mean(values, axis=0), strict=True))


def linear_program(X: Floats, signs: Floats) -> tuple[Floats, float, float]:
    """Minimise the mean hinge loss, which is L1, by linear programming."""
    # The dual has a constraint per column, not per row. Its multipliers are the hyperplane.
    constraints = np.vstack([X.T, np.ones(len(X))]) * signs
    result = linprog(
        -np.ones(len(X)),
        A_eq=constraints,
        b_eq=np.zeros(len(constraints)),
        bounds=(0, 1),
        options={"presolve": False},
    )
    if not result.success:
        raise RocfrontError(
            f"The linear program behind L1 failed on X: {result.message} "
            "Clip extreme values, or use convention='lorena'."
        )
    plane = -result.eqlin.marginals
    return plane[:-1], float(plane[-1]), max(0.0, -result.fun) / len(X)


def linear_svm(X: Floats, signs: Floats) -> tuple[Floats, float, float]:
    """Fit a linear SVM to standardised rows. L1 grows with the margins of its errors."""
    mean, std = X.mean(axis=0), X.std(axis=0, ddof=1)
    std[(np.ptp(X, axis=0) == 0) | (std == 0)] = np.inf
    svm = SVC(kernel="linear", cache_size=_SVM_CACHE_MB, random_state=0)
    svm.fit((X - mean) / std, signs)
    weights = svm.coef_[0] / std
    intercept = float(svm.intercept_[0] - mean @ weights)
    distance = float(np.maximum(-signs * (X @ weights + intercept), 0).mean())
    return weights, intercept, distance / (1 + distance)


def _signed(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return np.vstack([a, b]), np.repeat([-1.0, 1.0], [len(a), len(b)])
