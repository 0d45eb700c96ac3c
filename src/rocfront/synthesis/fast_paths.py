"""Fit and predict without an estimator's validation and bookkeeping, which dominate on small data.

Each path serves one exact type, with the parameters that it lists. Two of them call scikit-learn's
compiled code through private modules, which any release may change. They import it when called,
and `fitness` drops a path that fails, or that disagrees with the estimator at first use.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from rocfront.arrays import Counts, Floats

FastPath = Callable[[Any, Floats, Counts, Floats, int], Any]
"""Maps (unfitted model, X, y, X_test, seed) to predictions, or to None to leave them to the model.

`X` is finite, and `y` holds every class from 0 up. `seed` replaces a `random_state` of None.
"""

# Beyond this many differences between coordinates, scikit-learn's neighbour search is as fast.
_MAX_DIFFERENCES = 100_000
# scikit-learn's squared distances have a rounding error far below this share of a squared norm.
_TIE_TOLERANCE = 1e-10


def find_fast_path(model: Any) -> FastPath | None:
    """Return the path for `model`, if there is one that honours all its non-default parameters."""
    kind = type(model)
    path, honoured = _PATHS.get(kind, (None, set()))
    # The name is tested first, so that other classifiers do not import numba.
    if kind.__name__ == "BooleanRuleClassifier":
        from rocfront.rule_search.classifier import BooleanRuleClassifier

        if kind is BooleanRuleClassifier:
            path, honoured = _short_rule, {"max_conditions", "random_state"}
    if path is None or not isinstance(getattr(model, "random_state", None), int | None):
        return None
    given, defaults = model.get_params(deep=False), kind().get_params(deep=False)
    others = [(given[name], defaults[name]) for name in given.keys() - honoured]
    return path if all(type(a) is type(b) and a == b for a, b in others) else None


def _svc(model: Any, X: Floats, y: Counts, X_test: Floats, seed: int) -> Any:
    from sklearn.svm import _libsvm

    if model.kernel not in ("linear", "poly", "rbf", "sigmoid"):
        return None
    if model.kernel == "linear":
        gamma = 0.0
    elif model.gamma == "scale":
        variance = X.var()
        gamma = 1.0 / (X.shape[1] * variance) if variance else 1.0
    else:
        gamma = 1.0 / X.shape[1] if model.gamma == "auto" else model.gamma
    kernel = {"kernel": model.kernel, "degree": model.degree, "gamma": gamma, "coef0": model.coef0}
    _libsvm.set_verbosity_wrap(0)
    fitted = _libsvm.fit(
        X, y.astype(np.float64), C=model.C, tol=model.tol, max_iter=model.max_iter, **kernel
    )
    dual_coefficients, intercepts = fitted[3:5]
    if not np.isfinite(dual_coefficients.sum() + intercepts.sum()):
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
    draws = _FirstDraw(_seed_of(model, seed))
    splitter = _classes.DENSE_SPLITTERS[model.splitter](criterion, X.shape[1], 1, 0.0, draws, None)
    tree = _tree.Tree(X.shape[1], n_classes, 1)
    builder = _tree.DepthFirstTreeBuilder(splitter, 2, 1, 0.0, model.max_depth or len(X), 0.0)
    builder.build(tree, X.astype(np.float32), y.astype(np.float64)[:, None], None, None)
    return tree.predict(X_test.astype(np.float32)).argmax(axis=1)


def _short_rule(model: Any, X: Floats, y: Counts, X_test: Floats, seed: int) -> Any:
    from rocfront.rule_search.algorithm import search_balanced_rule
    from rocfront.rule_search.model import evaluate_rules

    if y.max() > 1:
        return None
    rng = np.random.default_rng(_seed_of(model, seed))
    rule = search_balanced_rule(X, y == 1, model.max_conditions, rng)
    return evaluate_rules([rule], X_test)[:, 0]


def _seed_of(model: Any, seed: int) -> int:
    return seed if model.random_state is None else model.random_state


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


_PATHS: dict[type, tuple[FastPath | None, set[str]]] = {
    SVC: (_svc, {"C", "kernel", "degree", "gamma", "coef0", "tol", "max_iter", "random_state"}),
    KNeighborsClassifier: (_nearest_neighbours, {"n_neighbors"}),
    DecisionTreeClassifier: (_tree, {"criterion", "splitter", "max_depth", "random_state"}),
}
