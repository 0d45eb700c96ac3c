"""The internal interface of the estimators: the result of `fit`, as an object of its own.

An estimator holds one `FittedModel`, and the rest of the package gets it from `fitted_model`.
A model takes the matrix of `Schema.transform`, which it must not write to, and Booleans that are
true for the positives. It does not change after `fit`, so copies of an estimator share it.

A *choice* identifies one operating point of a model: a threshold on its score or, in a
`CrispModel`, the index of a rule.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

import rocfront
from rocfront.arrays import Booleans, Floats
from rocfront.core.encoding import Encoding
from rocfront.core.reasons import Explainer, rescore_replacing, rule_explainer, score_explainer
from rocfront.core.state import shared_from_state, shared_to_state
from rocfront.documents import MODEL_FORMAT_VERSION, Document
from rocfront.errors import RocfrontError
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Sample
from rocfront.roc.curves import count_at_or_above
from rocfront.rules.export import Exportable
from rocfront.rules.rule import Rule

# The most (row, rule) pairs that are evaluated at once.
_BATCH_CELLS = 1 << 24
# Keeps a crisp model's score off 0, where its sign would not give the prediction.
_EPSILON = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(ABC):
    """A fitted model whose operating points are thresholds on one score.

    A subclass sets `kind`, adds what it learnt as fields, and implements `scores`, `to_state` and
    `from_state`.

    Attributes
    ----------
    encoding : Encoding
        The training columns and labels.
    candidates : Candidates
        The attainable operating points, each with its choice.
    probability_model : FittedModel or None
        A second model of the same kind, whose score is the log-odds of the positive class. It is
        there if the first one learnt from amounts, and so ranks rows by the amount to expect.
    """

    kind: ClassVar[str]
    """The name of this type of model in saved files and pickles."""

    encoding: Encoding
    candidates: Candidates
    probability_model: "FittedModel | None" = field(default=None, kw_only=True)

    @abstractmethod
    def scores(self, matrix: Floats) -> Floats:
        """Return a finite score per row, which is above 0 where `default_choice` fires."""

    @abstractmethod
    def to_state(self) -> dict[str, Any]:
        """Return the subclass's own fields as strict JSON. The keys are part of the file format."""

    @classmethod
    @abstractmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        """Invert `to_state`. Raise a LookupError, TypeError or ValueError if `state` is damaged."""

    def to_dict(self) -> Document:
        """Return the saved state: the whole model as plain data."""
        saved = shared_to_state(self.encoding, self.candidates) | {"state": self.to_state()}
        if self.probability_model is not None:
            saved["probability_state"] = self.probability_model.to_state()
        return saved

    @classmethod
    def from_dict(cls, saved: Document, estimator_name: str) -> Self:
        """Invert `to_dict`."""
        shared = shared_from_state(saved, estimator_name)
        model = cls.from_state(*shared, saved["state"])
        if "probability_state" not in saved:
            return model
        return replace(model, probability_model=cls.from_state(*shared, saved["probability_state"]))

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.kind, MODEL_FORMAT_VERSION, self.to_dict(), self.encoding.estimator_name
        return rocfront.unpickle_model, arguments

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def default_choice(self) -> Any:
        """Return the operating point that the estimator's `predict` uses."""
        return math.nextafter(0, 1)

    def has_choice(self, choice: Any) -> bool:
        """Return whether `choice` identifies an operating point of this model."""
        return isinstance(choice, float)

    def used_columns(self, choices: Sequence[Any]) -> tuple[int, ...]:
        """Return the positions of the columns that these operating points depend on, sorted."""
        return tuple(range(len(self.encoding.columns)))

    @cached_property
    def scored_columns(self) -> tuple[int, ...]:
        """The positions of the columns that `scores` and `probabilities` depend on."""
        others = () if self.probability_model is None else self.probability_model.scored_columns
        return tuple(sorted({*self.used_columns([self.default_choice()]), *others}))

    def probabilities(
        self, matrix: Floats, scores: Floats, prevalence: float | None = None
    ) -> Floats:
        """Return the probability of the positive class, for rows whose `scores` are log-odds.

        It holds where the share of positives is `prevalence`, by default that of training.
        """
        from scipy.special import expit

        if self.probability_model is not None:
            scores = self.probability_model.scores(matrix)
        return expit(scores + self.log_odds_shift(prevalence))

    def log_odds_shift(self, prevalence: float | None) -> float:
        """Return what `prevalence` adds to the log-odds of every row, by Bayes' theorem."""
        if prevalence is None:
            return 0.0
        training_odds = self.candidates.positives / self.candidates.negatives
        return math.log(prevalence / (1 - prevalence) / training_odds)

    def encode_labelled(
        self, X: Any, y: Any, choices: Sequence[Any], *, warn: bool = True
    ) -> tuple[Floats, Booleans]:
        """Encode labelled rows, of which only the columns that `choices` use need be valid."""
        return self.encoding.encode_labelled(X, y, self.used_columns(choices), warn=warn)

    def fires(self, matrix: Floats, choice: Any) -> Booleans:
        """Return which rows the operating point `choice` predicts to be positive."""
        return self.scores(matrix) >= choice

    def fires_and_scores(self, matrix: Floats, choice: Any) -> tuple[Booleans, Floats]:
        """Return `fires` and `scores`, scoring the rows only once."""
        scores = self.scores(matrix)
        return scores >= choice, scores

    def scores_replacing(self, matrix: Floats, others: Floats) -> Floats:
        """Return, for each cell, its row's score if that cell alone comes from `others`."""
        return rescore_replacing(self.scores, matrix, others)

    def counts(
        self, matrix: Floats, y: Booleans, choices: Sequence[Any], weights: Floats | None = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the false and the true positives of each of `choices` on these rows."""
        scores = self.scores(matrix)
        fp, tp = (count_at_or_above(scores, choices, rows, weights) for rows in (~y, y))
        return fp, tp

    def candidates_on(self, matrix: Floats, sample: Sample, estimated_on: str) -> Candidates:
        """Return the attainable operating points with their counts on these rows."""
        return Candidates.from_scores(self.scores(matrix), sample, estimated_on)

    def threshold(self, choice: Any) -> float | None:
        """Return the operating point `choice` as `OperatingPoint.threshold` states it."""
        if self.encoding.positive_index == 1:
            return float(choice)
        # As in `decision_function`, which moves a score of 0 to the side of `classes_[1]`.
        return float(-choice or np.finfo(np.float64).tiny)

    def explainer(self, choice: Any, limit: int | None) -> Explainer:
        """Return a function that gives up to `limit` reasons for rows on which `choice` fires."""
        return score_explainer(self.scores, self.scores_replacing, self.encoding, limit)

    def rule(self, choice: Any) -> Exportable:
        """Return the operating point `choice` as a rule on the user's columns and categories."""
        raise RocfrontError(
            f"An operating point of {self.encoding.estimator_name} is a threshold on the votes of "
            "many rules, and has no short form to export. Deploy it with rocfront.save and "
            "rocfront.load, or fit it with max_rules=200 (--max-rules 200). Its points then "
            "export as text, SQL and Python, as do those of a BooleanRuleClassifier or a "
            "BooleanCombiner."
        )

    def score_export(self, prevalence: float | None) -> Exportable:
        """Return the log-odds of `probabilities` in a form that exports."""
        raise RocfrontError(
            "Only a ROCEnsembleClassifier with max_rules (--max-rules) exports its score. Fit one, "
            "or export a rule's decision instead."
        )


class CrispModel(FittedModel):
    """A fitted model whose operating points are separate crisp rules, which need not be nested.

    A subclass implements `responses`, `used_columns`, `rule`, `to_state` and `from_state`. The
    score is above 0 exactly where the default rule fires. On each side of 0, a weighted vote of the
    rules on the training rows' ROC convex hull ranks the rows.
    """

    @abstractmethod
    def responses(self, matrix: Floats, choices: Sequence[int]) -> Booleans:
        """Return whether each of `choices` fires on each row, with shape (rows, choices)."""

    @abstractmethod
    def rule(self, choice: int) -> Rule:
        """Return the operating point `choice` as a rule on the user's columns and categories."""

    def default_choice(self) -> int:
        """Return the vertex of the training hull with the best balanced accuracy."""
        return self.candidates.choices[self.candidates.as_fitted().max_balanced_accuracy()]

    def explainer(self, choice: int, limit: int | None) -> Explainer:
        return rule_explainer(self.rule(choice), self.encoding.columns, limit)

    def has_choice(self, choice: Any) -> bool:
        return choice in self.candidates.choices

    def fires(self, matrix: Floats, choice: int) -> Booleans:
        return self.responses(matrix, [choice])[:, 0]

    def fires_and_scores(self, matrix: Floats, choice: int) -> tuple[Booleans, Floats]:
        return self.fires(matrix, choice), self.scores(matrix)

    @cached_property
    def scored_columns(self) -> tuple[int, ...]:
        return self.used_columns(self._voters[0])

    @cached_property
    def _voters(self) -> tuple[list[int], Floats]:
        """The default rule and the hull's inner vertices, and the precision of each segment."""
        fitted = self.candidates.as_fitted()
        vertices = fitted.vertices()
        rise, run = np.diff(fitted.tpr[vertices]), np.diff(fitted.fpr[vertices])
        choices = [self.default_choice(), *(fitted.choices[v] for v in vertices[1:-1])]
        return choices, rise / (rise + run)

    def scores(self, matrix: Floats) -> Floats:
        # A vertex's weight is the drop in precision, at equal class sizes, between the segments
        # that meet in it. If the rules are nested, the votes add up to a row's own precision.
        choices, precision = self._voters
        scores = np.empty(len(matrix))
        for rows in _batches(len(matrix), len(choices)):
            default, *voters = self.responses(matrix[rows], choices).T
            votes = np.full(len(default), precision[-1])
            for weight, fired in zip(-np.diff(precision), voters, strict=True):
                votes += weight * fired
            scores[rows] = np.clip(votes, _EPSILON, 1 - _EPSILON) - ~default
        return scores

    def counts(
        self, matrix: Floats, y: Booleans, choices: Sequence[int], weights: Floats | None = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        fp, tp = np.zeros((2, len(choices)), dtype=np.int64 if weights is None else np.float64)
        for rows in _batches(len(matrix), len(choices)):
            fired = self.responses(matrix[rows], choices)
            for total, members in ((fp, ~y[rows]), (tp, y[rows])):
                if weights is None:
                    total += fired[members].sum(axis=0)
                else:
                    total += np.einsum("r,rc->c", weights[rows][members], fired[members])
        return fp, tp

    def candidates_on(self, matrix: Floats, sample: Sample, estimated_on: str) -> Candidates:
        choices, y, amounts = self.candidates.choices, sample.y, None
        fp, tp = self.counts(matrix, y, choices, sample.weights)
        if sample.gains is not None:
            amounts = self.counts(matrix[y], y[y], choices, sample.gains[y])[1]
        order, columns = self.candidates.order, matrix[:, self.scored_columns or [0]]
        return Candidates.of(fp, tp, sample, estimated_on, choices, order, amounts, columns)

    def threshold(self, choice: int) -> None:
        return None


def fitted_model(estimator: Any) -> FittedModel:
    """Return the model that one of rocfront's estimators holds, or raise `NotFittedError`.

    This is a function so that the estimators have no public attribute for it.
    """
    if not hasattr(estimator, "_fitted_model"):
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(estimator)
    return estimator._fitted_model  # noqa: SLF001


def _batches(rows: int, rules: int) -> list[slice]:
    step = max(1, _BATCH_CELLS // rules)
    return [slice(start, start + step) for start in range(0, rows, step)]
