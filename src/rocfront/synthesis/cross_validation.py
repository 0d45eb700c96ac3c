"""Cross-validation of small arrays, with the scores of `cross_val_score` and less overhead."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import clone, config_context
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, NuSVC
from sklearn.tree import DecisionTreeClassifier

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.seeds import assign_stratified_folds
from rocfront.synthesis.fast_paths import find_fast_path
from rocfront.threads import ignoring_warnings

# Class labels encoded as 0 to n_classes - 1.
ClassIndices = NDArray[np.int64]
Split = tuple[NDArray[np.intp], NDArray[np.intp]]
Scoring = str | Callable[..., float]

REPEATS = 30
# A fast path is used alone once it has given the classifier's own predictions on this many folds.
_FOLDS_TO_AGREE = 3
# These read their seed once per fit, so a reseeded generator does the same as the number and
# saves building a generator for every fold.
_SEEDED_ONCE = (SVC, NuSVC, DecisionTreeClassifier)


def draw_seed(rng: np.random.Generator) -> int:
    """Return a seed that any estimator accepts."""
    return int(rng.integers(2**31 - 1))


def stratified_folds(y: ClassIndices, folds: int, seed: int) -> list[Split]:
    """Return the (train, test) indices of a shuffled, stratified k-fold split."""
    fold = assign_stratified_folds(y, folds, np.random.default_rng(seed))
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]


def check_scoring(scoring: object) -> None:
    """Raise unless `scoring` is a scikit-learn scorer or the name of one."""
    if isinstance(scoring, str):
        if scoring not in (names := get_scorer_names()):
            raise RocfrontError(f"scoring is {scoring!r}. {suggest(scoring, names)}")
    elif not callable(scoring):
        raise RocfrontError(
            f"scoring is {scoring!r}. Give a scorer's name or a function of (estimator, X, y)."
        )
    elif getattr(scoring, "__module__", "").startswith("sklearn.metrics") and hasattr(
        scoring, "__name__"
    ):
        raise RocfrontError(
            f"scoring is the metric {scoring.__name__}. Wrap it in sklearn.metrics.make_scorer."
        )


@contextmanager
def _suppress_warnings() -> Iterator[None]:
    with ignoring_warnings(), np.errstate(all="ignore"):
        yield


class ClassifierEvaluator:
    """Cross-validates an unfitted clone of a classifier on data that is known to be finite."""

    def __init__(self, estimator: Any, scoring: Scoring = "accuracy") -> None:
        self._template = clone(estimator)
        self._scorer = None if scoring == "accuracy" else get_scorer(scoring)
        params = self._template.get_params()
        self._unseeded = [
            name
            for name, value in params.items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        self._splitters = [
            name
            for name, value in params.items()
            if hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None
        ]
        # A step of a pipeline can turn finite numbers into NaN, so the next must still check.
        self._assume_finite = not any("__" in name for name in params)
        self._random_state = None
        if type(self._template) in _SEEDED_ONCE and isinstance(params["random_state"], int | None):
            self._random_state = np.random.RandomState(0)
        self._fast_path = find_fast_path(self._template)
        self._agreements = 0

    def score(
        self, X: Floats, y: ClassIndices, splits: Iterable[Split], seed: int, validate: bool = True
    ) -> tuple[float, NDArray[np.bool_]]:
        """Return the mean score over `splits` and, for accuracy, a mask of the correct predictions.

        `seed` replaces every `random_state` that is None. Pass ``validate=False`` to skip
        scikit-learn's check of the parameters once it has passed.
        """
        scores, correct = [], np.zeros(len(y), dtype=bool)
        with (
            _suppress_warnings(),
            config_context(
                assume_finite=self._assume_finite, skip_parameter_validation=not validate
            ),
        ):
            for train, test in splits:
                if self._scorer is None:
                    is_correct = self._predict(X[train], y[train], X[test], seed) == y[test]
                    correct[test] = is_correct
                    scores.append(np.count_nonzero(is_correct) / len(is_correct))
                else:
                    model = self._new_model(seed)
                    model.fit(X[train], y[train])
                    scores.append(self._scorer(model, X[test], y[test]))
        score = float(np.mean(scores))
        if not np.isfinite(score):
            raise RocfrontError(f"The score is {score}. Use a scorer that is defined on each fold.")
        return score, correct

    def _predict(self, X: Floats, y: ClassIndices, X_test: Floats, seed: int) -> Any:
        """Fit and predict, by the fast path once it has agreed with the ordinary one."""
        is_trusted = self._agreements >= _FOLDS_TO_AGREE
        if is_trusted and (fast := self._predict_fast(X, y, X_test, seed)) is not None:
            return fast
        # This precedes the first fast call, so the classifier itself rejects bad parameters.
        expected = _fit_predict(self._new_model(seed), X, y, X_test)
        if not is_trusted and (fast := self._predict_fast(X, y, X_test, seed)) is not None:
            self._agreements += 1
            if not np.array_equal(fast, expected):
                self._fast_path = None
        return expected

    def _predict_fast(self, X: Floats, y: ClassIndices, X_test: Floats, seed: int) -> Any:
        if self._fast_path is None:
            return None
        try:
            return self._fast_path(self._template, X, y, X_test, seed)
        except Exception:
            self._fast_path = None
            return None

    def _new_model(self, seed: int) -> Any:
        """Return an unfitted, seeded copy of the classifier."""
        model = deepcopy(self._template)
        if (random_state := self._random_state) is not None:
            random_state.seed(seed if model.random_state is None else model.random_state)
            model.random_state = random_state
            return model
        if self._unseeded:
            model.set_params(**dict.fromkeys(self._unseeded, seed))
        for name in self._splitters:
            model.get_params()[name].random_state = seed
        return model


def _fit_predict(model: Any, X: Floats, y: ClassIndices, X_test: Floats) -> Any:
    """Fit and predict, skipping input validation where the public API allows it."""
    if type(model) is DecisionTreeClassifier:
        model.fit(X.astype(np.float32), y, check_input=False)
        return model.predict(X_test.astype(np.float32), check_input=False)
    model.fit(X, y)
    if type(model) is KNeighborsClassifier and model.weights == "uniform":
        return model.classes_[model.predict_proba(X_test).argmax(axis=1)]
    return np.reshape(model.predict(X_test), len(X_test))


def chance_score(y: ClassIndices, scoring: Scoring) -> float:
    """Return the best score of a baseline that ignores the features: one class, or the priors."""
    if scoring == "accuracy":
        return float(np.bincount(y).max() / len(y))
    baselines = [
        DummyClassifier(strategy="constant", constant=int(label)) for label in np.unique(y)
    ]
    X, scorer = np.zeros((len(y), 1)), get_scorer(scoring)
    with _suppress_warnings():
        try:
            scores = [
                scorer(baseline.fit(X, y), X, y) for baseline in [DummyClassifier(), *baselines]
            ]
        except Exception:
            # A user's scorer may read attributes that only their own classifiers have.
            return float("nan")
        return float(np.nanmax(scores))
