"""Fitting many RBF support vector machines to the same rows, from distances computed once."""

import numpy as np
from sklearn.svm import SVC

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.documents import Document
from rocfront.study import rbf
from rocfront.study.shortcuts import checked_shortcut

# The support vectors' rows, their weights, and the intercept.
_Solution = tuple[Counts, Floats, float]


def fit_machine(
    distances: Floats, y: Booleans, gamma: float, c_negative: float, c_positive: float
) -> Document:
    """Return a machine for `rbf.decision`, given the squared distances between its rows."""
    rows, weights, intercept = _solve(rbf.exp(distances, -gamma), y, [c_negative, c_positive])
    return {"gamma": gamma, "rows": rows, "weights": weights, "intercept": intercept}


def _by_estimator(kernel: Floats, y: Booleans, costs: list[float]) -> _Solution:
    model = SVC(kernel="precomputed", class_weight=dict(enumerate(costs)))
    model.fit(kernel, y.astype(np.int64))
    return model.support_, model.dual_coef_[0], float(model.intercept_[0])


def _by_libsvm(kernel: Floats, y: Booleans, costs: list[float]) -> _Solution:
    from sklearn.svm import _libsvm

    _libsvm.set_verbosity_wrap(0)
    rows, _, _, weights, intercept, *_ = _libsvm.fit(
        kernel, y.astype(float), kernel="precomputed", class_weight=np.array(costs, dtype=float)
    )
    # libsvm's decision function rises toward the first class.
    return rows, -weights[0], -float(intercept[0])


_solve = checked_shortcut(_by_libsvm, _by_estimator, lambda found: np.hstack(found).tolist())
