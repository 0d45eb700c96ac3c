"""Fast paths into scikit-learn, and the check of each against its estimator.

On a few hundred rows, an estimator's validation and bookkeeping cost more than libsvm or a tree
does. The way round them leads through private modules, which any release may change. So they are
imported only here and only when called, and every fast path runs inside a `Checked`.
"""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats

P = ParamSpec("P")
R = TypeVar("R")

_CALLS_TO_AGREE = 3
# Beyond this many differences between coordinates, scikit-learn's neighbour search is as fast.
_MAX_DIFFERENCES = 100_000
# scikit-learn's squared distances have a rounding error far below this share of a squared norm.
_TIE_TOLERANCE = 1e-10


class Checked(Generic[P, R]):
    """Calls `fast` in place of `reference`, once it has given the same result three times.

    A result is an array, or a tuple of arrays. `fast` may return None, to leave one call to
    `reference`. If it fails or disagrees, it is dropped for good, and the attribute becomes None.
    """

    def __init__(self, fast: Callable[P, R | None] | None, reference: Callable[P, R]) -> None:
        self.fast = fast
        self._reference = reference
        self._agreements = 0

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        if self._agreements >= _CALLS_TO_AGREE:
            found = self._try_fast(*arguments, **keywords)
            return self._reference(*arguments, **keywords) if found is None else found
        # The reference runs first, so that the estimator itself rejects bad parameters.
        expected = self._reference(*arguments, **keywords)
        found = self._try_fast(*arguments, **keywords)
        if found is not None:
            self._agreements += 1
            if not _are_equal(found, expected):
                self.fast = None
        return expected

    def _try_fast(self, *arguments: P.args, **keywords: P.kwargs) -> R | None:
        if self.fast is None:
            return None
        try:
            return self.fast(*arguments, **keywords)
        except Exception:
            self.fast = None
            return None


def _are_equal(found: Any, expected: Any) -> bool:
    if isinstance(expected, tuple):
        return all(map(np.array_equal, found, expected))
    return np.array_equal(found, expected)


class SupportVectors(NamedTuple):
    """The solution of a support vector machine: its training `rows`, and their dual weights."""

    rows: Counts
    weights: Floats
    intercept: float


def _solve_by_estimator(kernel: Floats, y: Booleans, costs: list[float]) -> SupportVectors:
    from sklearn.svm import SVC

    model = SVC(kernel="precomputed", class_weight=dict(enumerate(costs)))
    model.fit(kernel, y.astype(np.int64))
    return SupportVectors(model.support_, model.dual_coef_[0], float(model.intercept_[0]))


def _solve_by_libsvm(kernel: Floats, y: Booleans, costs: list[float]) -> SupportVectors:
    from sklearn.svm import _libsvm

    _libsvm.set_verbosity_wrap(0)
    rows, _, _, weights, intercept, *_ = _libsvm.fit(
        kernel, y.astype(float), kernel="precomputed", class_weight=np.array(costs, dtype=float)
    )
    # libsvm's decision function rises toward the first class.
    return SupportVectors(rows, -weights[0], -float(intercept[0]))


solve_svm = Checked(_solve_by_libsvm, _solve_by_estimator)
"""Maps a kernel matrix, the labels, and the costs of a negative and a positive to the solution."""


class FastClassifier(NamedTuple):
    """A way to fit and predict for one exact type, and the `parameters` that it honours.

    `predict` maps (unfitted model, X, y, X_test, seed) to predictions, or to None to leave them to
    the model. `X` is finite, and `y` holds every class from 0 up. `seed` replaces a `random_state`
    of None.
    """

    predict: Callable[[Any, Floats, Counts, Floats, int], Any]
    parameters: set[str]


def find_fast_path(model: Any, known: Mapping[str, FastClassifier]) -> Callable[..., Any] | None:
    """Return the `predict` for `model`, if one honours all its non-default parameters.

    The keys of `known` are import paths. Only one with the name of the model's type is imported.
    """
    kind = type(model)
    if not isinstance(getattr(model, "random_state", None), int | None):
        return None
    for path, (predict, parameters) in known.items():
        if path.endswith(f".{kind.__name__}") and resolve_name(path) is kind:
            given = model.get_params(deep=False)
            defaults = kind().get_params(deep=False)
            others = [(given[name], defaults[name]) for name in given.keys() - parameters]
            return predict if all(type(a) is type(b) and a == b for a, b in others) else None
    return None


def seed_of(model: Any, seed: int) -> int:
    """Return the model's own `random_state`, or `seed` if that is None."""
    return seed if model.random_state is None else model.random_state


def _svc(model: Any, X: Floats, y: Counts, X_test: Floats, seed: int) -> Any:
    from sklearn.svm import _libsvm

    if model.kernel not in ("linear", "poly", "rbf", "sigmoid"):
        return None
    if model.kernel == "linear":
        gamma = 0.0
    elif model.gamma == "scale":
        # This is `X.var()`, in a third of the time.
        variance = np.square(X - X.sum() / X.size).sum() / X.size
        gamma = 1.0 / (X.shape[1] * variance) if variance else 1.0
    else:
        gamma = 1.0 / X.shape[1] if model.gamma == "auto" else model.gamma
    kernel = {"kernel": model.kernel, "degree": model.degree, "gamma": gamma, "coef0": model.coef0}
    _libsvm.set_verbosity_wrap(0)
    fitted = _libsvm.fit(
        X, y.astype(np.float64), C=model.C, tol=model.tol, max_iter=model.max_iter, **kernel
    )
    dual_coefficients, intercepts = fitted[3:5]
    if not math.isfinite(dual_coefficients.sum() + intercepts.sum()):
        return None
    return _libsvm.predict(X_test, *fitted[:7], **kernel)


def _nearest_neighbours(model: Any, X: Floats, y: Counts, X_test: Floats, seed: int) -> Any:
    k = model.n_neighbors
    if k >= len(X) or X.size * len(X_test) > _MAX_DIFFERENCES:
        return None
    distances = np.square(X_test[:, None] - X).sum(axis=2)
    ranked = np.sort(distances, axis=1)
    # Which of two equally distant rows is a neighbour depends on scikit-learn's search algorithm.
    largest_norm = X.shape[1] * max(np.abs(X).max(), np.abs(X_test).max()) ** 2
    if (ranked[:, k] - ranked[:, k - 1]).min() <= _TIE_TOLERANCE * largest_norm:
        return None
    is_neighbour = distances < ranked[:, k, None]
    return (is_neighbour @ np.eye(y.max() + 1, dtype=np.intp)[y]).argmax(axis=1)


def _tree(model: Any, X: Floats, y: Counts, X_test: Floats, seed: int) -> Any:
    from sklearn.tree import _classes, _tree

    n_classes = np.array([y.max() + 1], dtype=np.intp)
    criterion = _classes.CRITERIA_CLF[model.criterion](1, n_classes)
    draws = _FirstDraw(seed_of(model, seed))
    splitter = _classes.DENSE_SPLITTERS[model.splitter](criterion, X.shape[1], 1, 0.0, draws, None)
    tree = _tree.Tree(X.shape[1], n_classes, 1)
    builder = _tree.DepthFirstTreeBuilder(splitter, 2, 1, 0.0, model.max_depth or len(X), 0.0)
    builder.build(tree, X.astype(np.float32), y.astype(np.float64)[:, None], None, None)
    return tree.predict(X_test.astype(np.float32)).argmax(axis=1)


class _FirstDraw(NamedTuple):
    """Stands in for a new `RandomState(seed)`, which takes longer to build than a small tree.

    A splitter draws one number from it.
    """

    seed: int

    def randint(self, low: int, high: int) -> int:
        return _first_draw(self.seed, low, high)


@lru_cache(maxsize=64)
def _first_draw(seed: int, low: int, high: int) -> int:
    return int(np.random.RandomState(seed).randint(low, high))


FAST_CLASSIFIERS = {
    "sklearn.svm.SVC": FastClassifier(
        _svc, {"C", "kernel", "degree", "gamma", "coef0", "tol", "max_iter", "random_state"}
    ),
    "sklearn.neighbors.KNeighborsClassifier": FastClassifier(_nearest_neighbours, {"n_neighbors"}),
    "sklearn.tree.DecisionTreeClassifier": FastClassifier(
        _tree, {"criterion", "splitter", "max_depth", "random_state"}
    ),
}
