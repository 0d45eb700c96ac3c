"""The complexity measures, assembled under each convention's names and scalings."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.seeds import RandomState, generator
from rocfront.synthesis.complexity import overlap
from rocfront.synthesis.complexity.linearity import linear_program, linear_svm, linearity
from rocfront.synthesis.complexity.neighbours import Neighbours
from rocfront.synthesis.complexity.network import network
from rocfront.synthesis.complexity.preprocessing import ScaledDataset, preprocess

_EXPLAINED_VARIANCE = 0.95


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
    neighbours = Neighbours(dataset, euclidean=True)
    return {
        "F1": _pair_mean(dataset, overlap.fisher_ratio),
        "F2": _pair_mean(dataset, overlap.overlap_volume),
        "F3": _pair_mean(dataset, overlap.feature_efficiency),
        **linearity(dataset, interpolated, linear_program),
        "N1": neighbours.borderline_fraction(),
        "N2": neighbours.intra_extra_ratio(),
        "N3": neighbours.leave_one_out_error(),
        "N4": neighbours.error_on(interpolated),
        "T1": neighbours.maximal_spheres(),
        "T2": len(dataset.y) / len(ranges),
    }


def _lorena(
    dataset: ScaledDataset, interpolated: ScaledDataset, ranges: Floats
) -> dict[str, float]:
    neighbours = Neighbours(dataset, euclidean=False)
    n, sizes = len(dataset.y), np.bincount(dataset.y)
    components = _principal_components(dataset.X * (ranges[ranges > 0] / ranges.max()))
    imbalance = (len(sizes) - 1) * np.mean(sizes / (n - sizes))
    return {
        "F1": 1 / (1 + overlap.scatter_ratio(dataset)),
        "F1v": _pair_mean(dataset, lambda a, b: 1 / (1 + overlap.directional_ratio(a, b))),
        "F2": _pair_mean(dataset, overlap.overlap_volume),
        "F3": 1 - _pair_mean(dataset, overlap.feature_efficiency),
        "F4": _pair_mean(dataset, overlap.collective_overlap),
        **linearity(dataset, interpolated, linear_svm),
        "N1": neighbours.borderline_fraction(),
        "N2": 1 - 1 / (1 + neighbours.intra_extra_ratio()),
        "N3": neighbours.leave_one_out_error(),
        "N4": neighbours.error_on(interpolated),
        "T1": neighbours.covering_spheres(),
        "LSC": 1 - neighbours.local_set_cardinality(),
        **network(dataset),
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
