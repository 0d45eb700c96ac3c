"""The fitness of a data set: the favoured classifier's score minus the best rival's.

The scores are those of scikit-learn's `cross_val_score`, with less overhead on small arrays.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import clone, config_context
from sklearn.base import is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, NuSVC
from sklearn.tree import DecisionTreeClassifier

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.fast_paths import FAST_CLASSIFIERS, Checked, FastClassifier, find_fast_path, seed_of
from rocfront.messages import suggest
from rocfront.seeds import assign_stratified_folds
from rocfront.threads import ignoring_warnings

# Mutation weights, relative to 1 for a point that the favoured classifier misclassifies. A point
# that the rival also classifies correctly adds nothing to the gap, so it is mutated more often.
_WEIGHT_FAVOURED_CORRECT = 0.05
_WEIGHT_BOTH_CORRECT = 0.15

# Class labels encoded as 0 to n_classes - 1.
ClassIndices = NDArray[np.int64]
Split = tuple[NDArray[np.intp], NDArray[np.intp]]
Scoring = str | Callable[..., float]

# These read their seed once per fit, so a reseeded generator does the same as the number and
# saves building a generator for every fold.
_SEEDED_ONCE = (SVC, NuSVC, DecisionTreeClassifier)


class CandidateDataset(NamedTuple):
    """A data set. It is never changed in place, so children may share arrays with parents."""

    X: Floats
    y: ClassIndices


@dataclass(frozen=True)
class GapEvaluation:
    """The result of one cross-validation of a candidate.

    `scores` has the favoured classifier's first, then each rival's. `mutation_weights` is each
    point's relative probability of being mutated.
    """

    scores: Floats
    fitness: float
    mutation_weights: Floats

    @property
    def gap(self) -> float:
        """The favoured classifier's score minus the best rival's, with no floor at chance."""
        return float(self.scores[0] - self.scores[1:].max())


@dataclass(frozen=True)
class FailedEvaluation:
    """Why a candidate has no score."""

    cause: str


class GapFitness:
    """The fitness function for a favoured classifier and one or more rivals."""

    def __init__(
        self, favoured: Any, rival: Any, folds: int, scoring: Scoring, credit_below_chance: bool
    ) -> None:
        check_scoring(scoring)
        several = isinstance(rival, Sequence) and not isinstance(rival, str)
        if several and not rival:
            raise RocfrontError("rival is empty. Give a classifier, or a list of at least one.")
        rivals = (
            {f"rival[{i}]": one for i, one in enumerate(rival)} if several else {"rival": rival}
        )
        self._evaluators = {
            name: _make_evaluator(name, estimator, scoring)
            for name, estimator in {"favoured": favoured, **rivals}.items()
        }
        self._folds = folds
        self._scoring = scoring
        self._credit_below_chance = credit_below_chance
        self._chance_scores: dict[bytes, float] = {}

    def chance(self, y: ClassIndices) -> float:
        """Return the score of the best baseline that ignores the features."""
        key = np.bincount(y).tobytes()
        if key not in self._chance_scores:
            self._chance_scores[key] = chance_score(np.sort(y), self._scoring)
        return self._chance_scores[key]

    def evaluate(
        self, candidate: CandidateDataset, seed: int, validate: bool = False
    ) -> GapEvaluation | FailedEvaluation:
        """Cross-validate every classifier on the folds that `seed` gives."""
        X, y = candidate
        splits = _shared_folds(tuple(y.tolist()), self._folds, seed)
        results = []
        for name, evaluator in self._evaluators.items():
            try:
                results.append(evaluator.score(X, y, splits, seed, validate))
            except Exception as error:
                return FailedEvaluation(f"{name} raised {type(error).__name__}: {error}")
        scores = np.array([score for score, _ in results])
        rival, rival_correct = results[1 + int(scores[1:].argmax())]
        floor = -np.inf if self._credit_below_chance else self.chance(y)
        if np.isnan(floor):
            return FailedEvaluation(
                "credit_below_chance=False needs a scorer that can score a DummyClassifier"
            )
        mutation_weights = np.full(len(y), _WEIGHT_FAVOURED_CORRECT)
        if rival > floor:
            mutation_weights[rival_correct] = _WEIGHT_BOTH_CORRECT
        mutation_weights[~results[0][1]] = 1
        # Rounded so that equal scores tie, whatever the order in which they were summed.
        return GapEvaluation(
            scores, float(f"{scores[0] - max(rival, floor):.12f}"), mutation_weights
        )


def draw_seed(rng: np.random.Generator) -> int:
    """Return a seed that any estimator accepts."""
    return int(rng.integers(2**31 - 1))


def stratified_folds(y: ClassIndices, folds: int, seed: int) -> list[Split]:
    """Return the (train, test) indices of a shuffled, stratified k-fold split."""
    fold = assign_stratified_folds(y, folds, np.random.default_rng(seed))
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]


@lru_cache(maxsize=16)
def _shared_folds(labels: tuple[int, ...], folds: int, seed: int) -> list[Split]:
    """A generation has one seed, and most of its candidates have the same labels."""
    return stratified_folds(np.array(labels), folds, seed)


def check_scoring(scoring: object) -> None:
    """Raise unless `scoring` is a scikit-learn scorer or the name of one."""
    if isinstance(scoring, str):
        names = get_scorer_names()
        if scoring not in names:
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
    """Cross-validates an unfitted clone of a classifier on data that is known to be finite.

    `predict` maps (X, y, X_test, seed) to the predictions of a classifier that is fitted to X.
    """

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
        fast = find_fast_path(self._template, _FAST_CLASSIFIERS)
        self.predict = Checked(fast and partial(fast, self._template), self._fit_and_predict)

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
                X_train, X_test = X.take(train, axis=0), X.take(test, axis=0)
                if self._scorer is None:
                    is_correct = self.predict(X_train, y[train], X_test, seed) == y[test]
                    correct[test] = is_correct
                    scores.append(np.count_nonzero(is_correct) / len(is_correct))
                else:
                    model = self._new_model(seed)
                    model.fit(X_train, y[train])
                    scores.append(self._scorer(model, X_test, y[test]))
        score = float(np.mean(scores))
        if not np.isfinite(score):
            raise RocfrontError(f"The score is {score}. Use a scorer that is defined on each fold.")
        return score, correct

    def _fit_and_predict(self, X: Floats, y: ClassIndices, X_test: Floats, seed: int) -> Any:
        """Use the classifier itself, without input validation where the public API allows it."""
        model = self._new_model(seed)
        if type(model) is DecisionTreeClassifier:
            model.fit(X.astype(np.float32), y, check_input=False)
            return model.predict(X_test.astype(np.float32), check_input=False)
        model.fit(X, y)
        if type(model) is KNeighborsClassifier and model.weights == "uniform":
            return model.classes_[model.predict_proba(X_test).argmax(axis=1)]
        return np.reshape(model.predict(X_test), len(X_test))

    def _new_model(self, seed: int) -> Any:
        """Return an unfitted, seeded copy of the classifier."""
        model = deepcopy(self._template)
        if self._random_state is not None:
            self._random_state.seed(seed_of(model, seed))
            model.random_state = self._random_state
            return model
        if self._unseeded:
            model.set_params(**dict.fromkeys(self._unseeded, seed))
        for name in self._splitters:
            model.get_params()[name].random_state = seed
        return model


def _short_rule(model: Any, X: Floats, y: ClassIndices, X_test: Floats, seed: int) -> Any:
    """Search for the default rule alone, and not for the other operating points."""
    # These load numba, which other classifiers do not need.
    from rocfront.rule_search.algorithm import search_balanced_rule
    from rocfront.rule_search.model import evaluate_rules

    if y.max() > 1:
        return None
    rng = np.random.default_rng(seed_of(model, seed))
    rule = search_balanced_rule(X, y == 1, model.max_conditions, rng)
    return evaluate_rules([rule], X_test)[:, 0]


_FAST_CLASSIFIERS = FAST_CLASSIFIERS | {
    "rocfront.BooleanRuleClassifier": FastClassifier(
        _short_rule, {"max_conditions", "random_state"}
    )
}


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


def _make_evaluator(name: str, estimator: Any, scoring: Scoring) -> ClassifierEvaluator:
    if isinstance(estimator, type):
        raise RocfrontError(f"{name} is a class. Give an instance: {estimator.__name__}().")
    remedy = "Give a scikit-learn classifier, or a pipeline that ends in one."
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")) or (
        hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)
    ):
        raise RocfrontError(f"{name} is {estimator!r}. {remedy}")
    try:
        return ClassifierEvaluator(estimator, scoring)
    except Exception as error:
        raise RocfrontError(f"{name} cannot be cloned: {error} {remedy}") from error
