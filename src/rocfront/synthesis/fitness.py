"""The fitness of a data set: the favoured classifier's score minus the best rival's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.synthesis.cross_validation import (
    ClassifierEvaluator,
    ClassIndices,
    Scoring,
    chance_score,
    check_scoring,
    stratified_folds,
)
from rocfront.synthesis.variation import CandidateDataset

# Mutation weights, relative to 1 for a point that the favoured classifier misclassifies. A point
# that the rival also classifies correctly adds nothing to the gap, so it is mutated more often.
_WEIGHT_FAVOURED_CORRECT = 0.05
_WEIGHT_BOTH_CORRECT = 0.15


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
        self._folds, self._scoring, self._credit_below_chance = folds, scoring, credit_below_chance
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
        splits = stratified_folds(y, self._folds, seed)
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
