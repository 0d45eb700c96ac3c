"""The complexity measures, assembled under each convention's names and scalings."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError, suggest
from rocfront.seeds import RandomState, generator
from rocfront.synthesis.complexity import overlap
from rocfront.synthesis.complexity.linearity import linear_program, linearity, support_vectors
from rocfront.synthesis.complexity.neighbours import Neighbours
from rocfront.synthesis.complexity.network import network
from rocfront.synthesis.complexity.sample import Sample, prepare

_EXPLAINED_VARIANCE = 0.95


def complexity_measures(
    X: Any, y: Any, convention: str = "ho-basu", *, random_state: RandomState = 0
) -> pd.Series:
    """Measure how hard a labelled data set is to classify.

    Parameters
    ----------
    X : array-like or DataFrame of shape (rows, columns)
        Numbers, in any units. A missing value takes its column's median. Encode text first.
    y : array-like of shape (rows,)
        Labels of any type, of two or more classes. Measures that compare two classes are
        averaged over all pairs.
    convention : {"ho-basu", "lorena"}, default="ho-basu"
        Ho and Basu's twelve measures (F1-F3, L1-L3, N1-N4, T1, T2) or Lorena et al.'s 22 (also
        F1v, F4, LSC, Density, ClsCoef, Hubs, T3, T4, C1, C2). The two use the same names for
        different scalings. Higher means harder, except for F1, F3 and T2 of "ho-basu" and C1 of
        "lorena".
    random_state : int, Generator, RandomState or None, default=0
        Seeds the points that L3 and N4 draw between rows. No other measure is random.

    Returns
    -------
    Series
        One value per measure, indexed by its name. The series is named after the convention.

    Notes
    -----
    Time grows with the square of the rows. No distance matrix is held: "lorena" keeps one bit per
    pair of rows, and "ho-basu" nothing per pair.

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
    sample, ranges = prepare(X, y)
    values = _CONVENTIONS[convention](sample, sample.interpolated(rng), ranges)
    return pd.Series(values, name=convention, dtype=np.float64)


def _ho_basu(sample: Sample, between: Sample, ranges: Floats) -> dict[str, float]:
    near = Neighbours(sample, euclidean=True)
    return {
        "F1": _pair_mean(sample, overlap.fisher_ratio),
        "F2": _pair_mean(sample, overlap.overlap_volume),
        "F3": _pair_mean(sample, overlap.feature_efficiency),
        **linearity(sample, between, linear_program),
        "N1": near.boundary_share(),
        "N2": near.distance_ratio(),
        "N3": near.leave_one_out_error(),
        "N4": near.error_on(between),
        "T1": near.maximal_spheres(),
        "T2": len(sample.y) / len(ranges),
    }


def _lorena(sample: Sample, between: Sample, ranges: Floats) -> dict[str, float]:
    near = Neighbours(sample, euclidean=False)
    n, sizes = len(sample.y), np.bincount(sample.y)
    components = _principal_components(sample.X * (ranges[ranges > 0] / ranges.max()))
    imbalance = (len(sizes) - 1) * np.mean(sizes / (n - sizes))
    return {
        "F1": 1 / (1 + overlap.scatter_ratio(sample)),
        "F1v": _pair_mean(sample, lambda a, b: 1 / (1 + overlap.directional_ratio(a, b))),
        "F2": _pair_mean(sample, overlap.overlap_volume),
        "F3": 1 - _pair_mean(sample, overlap.feature_efficiency),
        "F4": _pair_mean(sample, overlap.collective_overlap),
        **linearity(sample, between, support_vectors),
        "N1": near.boundary_share(),
        "N2": 1 - 1 / (1 + near.distance_ratio()),
        "N3": near.leave_one_out_error(),
        "N4": near.error_on(between),
        "T1": near.covering_spheres(),
        "LSC": 1 - near.local_set_share(),
        **network(sample),
        "T2": len(ranges) / n,
        "T3": components / n,
        "T4": components / len(ranges),
        "C1": min(1.0, -(sizes / n) @ np.log(sizes / n) / np.log(len(sizes))),
        "C2": max(0.0, 1 - 1 / imbalance),
    }


def _pair_mean(sample: Sample, measure: Callable[[Floats, Floats], float]) -> float:
    return float(np.mean([measure(a, b) for a, b in sample.pairs()]))


def _principal_components(X: Floats) -> int:
    explained = np.cumsum(np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2)
    return int(np.searchsorted(explained, _EXPLAINED_VARIANCE * explained[-1])) + 1


_CONVENTIONS = {"ho-basu": _ho_basu, "lorena": _lorena}
