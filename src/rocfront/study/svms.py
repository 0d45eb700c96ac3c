"""Fitting many RBF support vector machines to the same rows, from distances computed once."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from rocfront.arrays import Booleans, Floats
from rocfront.io.documents import Document
from rocfront.study import rbf


def fit_machine(distances: Floats, y: Booleans, gamma: float, **costs: Any) -> Document:
    """Return a machine for `rbf.decision`. `costs` are the `C` or `class_weight` of ``SVC``."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        fitted = SVC(kernel="precomputed", **costs)
        fitted.fit(rbf.exp(distances, -gamma), y.astype(np.int64))
    return {
        "gamma": gamma,
        "rows": fitted.support_,
        "weights": fitted.dual_coef_[0],
        "intercept": float(fitted.intercept_[0]),
    }
