"""The fitness of a data set: how far one classifier beats the best of its rivals on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.synthesis.scoring import (
    Contestant,
    Labels,
    Scoring,
    chance_score,
    check_scoring,
    stratified_folds,
)
from rocfront.synthesis.variation import Candidate

# How often a point moves, relative to one that the favoured classifier gets wrong: if it already
# serves the gap, and if both classifiers get it right.
_SETTLED = 0.05
_RIVAL_RIGHT = 0.15


@dataclass(frozen=True)
class Outcome:
    """One cross-validation of a candidate.

    `scores` has the favoured classifier's first, then each rival's. `weights` says how much
    each point is worth moving.
    """

    scores: Floats
    fitness: float
    weights: Floats

    @property
    def gap(self) -> float:
        """The favoured classifier's raw lead over the best rival."""
        return float(self.scores[0] - self.scores[1:].max())


@dataclass(frozen=True)
class Failure:
    """Why a candidate has no score."""

    cause: str


class Contest:
    """A favoured classifier against one rival or a field of them."""

    def __init__(
        self, favoured: Any, rival: Any, folds: int, scoring: Scoring, credit_below_chance: bool
    ) -> None:
        check_scoring(scoring)
        field = isinstance(rival, Sequence) and not isinstance(rival, str)
        if field and not rival:
            raise RocfrontError("rival is empty. Give a classifier, or a list of at least one.")
        rivals = {f"rival[{i}]": one for i, one in enumerate(rival)} if field else {"rival": rival}
        self._contestants = {
            name: _enter(name, estimator, scoring)
            for name, estimator in {"favoured": favoured, **rivals}.items()
        }
        self._folds, self._scoring, self._credit = folds, scoring, credit_below_chance
        self._chances: dict[bytes, float] = {}

    def chance(self, y: Labels) -> float:
        """Return the score of the best guess that ignores the features."""
        key = np.bincount(y).tobytes()
        if key not in self._chances:
            self._chances[key] = chance_score(np.sort(y), self._scoring)
        return self._chances[key]

    def judge(self, candidate: Candidate, seed: int, validate: bool = False) -> Outcome | Failure:
        """Cross-validate every classifier on the folds that `seed` gives."""
        X, y = candidate
        splits = stratified_folds(y, self._folds, seed)
        results = []
        for name, contestant in self._contestants.items():
            try:
                results.append(contestant.score(X, y, splits, seed, validate))
            except Exception as error:
                return Failure(f"{name} raised {type(error).__name__}: {error}")
        scores = np.array([score for score, _ in results])
        rival, rival_right = results[1 + int(scores[1:].argmax())]
        floor = -np.inf if self._credit else self.chance(y)
        if np.isnan(floor):
            return Failure(
                "credit_below_chance=False needs a scorer that can score a DummyClassifier"
            )
        weights = np.full(len(y), _SETTLED)
        if rival > floor:
            weights[rival_right] = _RIVAL_RIGHT
        weights[~results[0][1]] = 1
        # Rounded so that equal scores tie, whatever the order in which they were summed.
        return Outcome(scores, float(f"{scores[0] - max(rival, floor):.12f}"), weights)


def _enter(name: str, estimator: Any, scoring: Scoring) -> Contestant:
    if isinstance(estimator, type):
        raise RocfrontError(f"{name} is a class. Give an instance: {estimator.__name__}().")
    remedy = "Give a scikit-learn classifier, or a pipeline that ends in one."
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")) or (
        hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)
    ):
        raise RocfrontError(f"{name} is {estimator!r}. {remedy}")
    try:
        return Contestant(estimator, scoring)
    except Exception as error:
        raise RocfrontError(f"{name} cannot be cloned: {error} {remedy}") from error
