"""Linear separability of each pair of classes: L1 to L3."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linprog
from sklearn.svm import SVC

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.synthesis.complexity.preprocessing import ScaledDataset

# Maps rows and their labels, -1 or 1, to the weights, the intercept and L1.
Separator = Callable[[Floats, Floats], tuple[Floats, float, float]]

_SVM_CACHE_MB = 32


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
