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
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

import rocfront
from rocfront.arrays import Booleans, Floats
from rocfront.core.arguments import checked_sample, class_array, known_labels
from rocfront.core.contributions import Part, contributions_of
from rocfront.core.duplicates import counted_rows
from rocfront.core.inputs import check_same_rows
from rocfront.core.overlap import GroupSketch, Overlap, TrainingSketch, checksum
from rocfront.core.privacy import recoded
from rocfront.core.profile import Profile, profile_from_state
from rocfront.core.reasons import Explainer, rule_explainer, score_explainer
from rocfront.documents import MODEL_FORMAT_VERSION, Document
from rocfront.errors import RocfrontError
from rocfront.messages import Message, warn_caller
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Sample
from rocfront.roc.curves import count_at_or_above
from rocfront.rules.export import Exportable
from rocfront.rules.rule import Rule
from rocfront.saved_values import read_integers
from rocfront.schema.categories import UNSEEN
from rocfront.schema.schema import Schema

# The most (row, rule) pairs that are evaluated at once.
_BATCH_CELLS = 1 << 24
# Keeps a crisp model's score off 0, where its sign would not give the prediction.
_EPSILON = 1e-9


@dataclass(frozen=True, eq=False)
class Encoding:
    """How the training data were encoded, so that new data are encoded alike.

    Attributes
    ----------
    columns : Schema
        The schema of the training columns.
    classes : ndarray of shape (2,)
        The labels, sorted.
    pos_label : label
        The positive class.
    training_checksum : list of int
        The `checksum` of the encoded training data.
    estimator_name : str
        The name of the estimator's class, for error messages.
    training_sketch : TrainingSketch or None
        What recognises training rows in any order and in part, if the model has that.
    training_groups : GroupSketch or None
        What recognises the groups of the training rows, if they had any.
    profile : tuple of ColumnProfile, or None
        A histogram of each training column. A fit to very few rows has none.
    """

    columns: Schema
    classes: NDArray[Any]
    pos_label: Any
    training_checksum: list[int]
    estimator_name: str
    training_sketch: TrainingSketch | None = None
    training_groups: GroupSketch | None = None
    profile: Profile | None = None

    def recode(self, matrix: Floats, schema: Schema) -> Floats:
        """Return rows in the model's codes, given the `schema` of its `TrainingData`."""
        return recoded(matrix, schema, self.columns)

    @property
    def positive_index(self) -> int:
        """The index of the positive class in `classes`."""
        return self.classes.tolist().index(self.pos_label)

    @property
    def typical_row(self) -> Floats:
        """The baseline of contributions: a typical negative, or without a profile all missing."""
        row = np.full(len(self.columns), np.nan)
        if self.profile:
            row[:] = [column.typical for column in self.profile]
        row[list(self.columns.left_out)] = UNSEEN
        return row

    def decode_labels(self, positive: Booleans) -> NDArray[Any]:
        """Return the positive label where `positive` is true, and the negative label elsewhere."""
        return self.classes[np.where(positive, self.positive_index, 1 - self.positive_index)]

    def training_overlap(self, matrix: Floats, y: Booleans) -> Overlap | None:
        """Return how far these rows are training rows, or None if nothing shows that any are."""
        if checksum(matrix) == self.training_checksum:
            return Overlap(whole=True)
        return None if self.training_sketch is None else self.training_sketch.overlap(matrix, y)

    def training_group_share(self, sample: Sample) -> float:
        """Return the share of the groups of `sample` that are known to be training groups."""
        return 0.0 if self.training_groups is None else self.training_groups.share(sample)

    def to_dict(self) -> Document:
        """Return data that are strict JSON, provided that the two labels are."""
        saved = {
            "columns": self.columns.to_dict(),
            "classes": self.classes.tolist(),
            "positive": self.positive_index,
            "training_digest": self.training_checksum,
        }
        if self.training_sketch is not None:
            saved["training_sketch"] = self.training_sketch.to_dict()
        if self.profile:
            saved["profile"] = [column.to_dict() for column in self.profile]
        if self.training_groups is not None:
            saved["training_groups"] = self.training_groups.to_text()
        return saved

    @classmethod
    def from_dict(cls, saved: Document, estimator_name: str) -> Self:
        """Invert `to_dict`."""
        columns = Schema.from_dict(saved["columns"])
        rows, groups = saved.get("training_sketch"), saved.get("training_groups")
        return cls(
            columns,
            class_array(saved["classes"]),
            saved["classes"][saved["positive"]],
            read_integers(saved["training_digest"], "training_digest", [2]).tolist(),
            estimator_name,
            None if rows is None else TrainingSketch.from_dict(rows),
            None if groups is None else GroupSketch.from_text(groups),
            profile_from_state(saved.get("profile"), columns),
        )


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
    length_option: ClassVar[str | None] = None
    """The option that limits the length of `rule`, or None if the model has no rule."""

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
        saved = self.encoding.to_dict()
        saved["candidates"] = self.candidates.to_dict()
        saved["state"] = self.to_state()
        if self.probability_model is not None:
            saved["probability_state"] = self.probability_model.to_state()
        return saved

    @classmethod
    def from_dict(cls, saved: Document, estimator_name: str) -> Self:
        """Invert `to_dict`."""
        encoding = Encoding.from_dict(saved, estimator_name)
        candidates = Candidates.from_dict(saved["candidates"])
        model = cls.from_state(encoding, candidates, saved["state"])
        if "probability_state" not in saved:
            return model
        second = cls.from_state(encoding, candidates, saved["probability_state"])
        return replace(model, probability_model=second)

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
        columns = self.encoding.columns
        return tuple(j for j in range(len(columns)) if j not in columns.left_out)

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

    def features(self, X: Any) -> Any:
        """Return the table that `encoding.columns` describe, given the user's."""
        return X

    def fingerprints(self, matrix: Floats) -> Floats:
        """Return the columns of `encode_labelled` by which training rows are recognised."""
        return matrix

    def encode_labelled(self, X: Any, y: Any, choices: Sequence[Any]) -> tuple[Floats, Booleans]:
        """Return `X` as a matrix, which may be `X` itself, and which labels are positive.

        A column that `choices` do not use serves only to recognise training rows, so it is NaN
        where it is invalid or absent.
        """
        columns, owner = self.encoding.columns, self.encoding.estimator_name
        used = self.used_columns(choices)
        others = set(range(len(columns))).difference(used)
        if others:
            encoded = columns.encode(self.features(X), used, owner, optional=others)
            absent = others - encoded.values.keys()
            if absent:
                warn_caller(
                    f"X lacks the training column {columns.names[min(absent)]!r}, so training rows "
                    "among these rows cannot be recognised. Make sure that there are none."
                )
            matrix = columns.matrix(encoded)
        else:
            matrix = columns.transform(self.features(X), owner)
        labels = known_labels(y, self.encoding.classes, self.encoding.pos_label)
        check_same_rows(matrix, labels)
        return matrix, labels

    def encode_sample(
        self, X: Any, y: Any, choices: Sequence[Any], sample_weight: Any = None, groups: Any = None
    ) -> tuple[Floats, Sample]:
        """Like `encode_labelled`, with weights and groups. A table of counts becomes its rows."""
        matrix, labels = self.encode_labelled(X, y, choices)
        rows, sample = counted_rows(matrix, checked_sample(labels, sample_weight, groups))
        return matrix[rows], sample

    def fires(self, matrix: Floats, choice: Any) -> Booleans:
        """Return which rows the operating point `choice` predicts to be positive."""
        return self.scores(matrix) >= choice

    def fires_and_scores(self, matrix: Floats, choice: Any) -> tuple[Booleans, Floats]:
        """Return `fires` and `scores`, scoring the rows only once."""
        scores = self.scores(matrix)
        return scores >= choice, scores

    def parts(self) -> list[Part]:
        """Return `scores`, less a constant, as a sum of parts that each read few columns."""
        return [Part(self.scores, self.scored_columns)]

    def contributions(self, matrix: Floats) -> Floats:
        """Return each cell's share of its row's score less that of `encoding.typical_row`."""
        return contributions_of(self.parts(), matrix, self.encoding.typical_row)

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
        columns, typical = self.encoding.columns, self.encoding.typical_row
        return score_explainer(self.contributions, columns, typical, limit)

    def rule(self, choice: Any) -> Exportable:
        """Return the operating point `choice` as a rule on the user's columns and categories."""
        raise RocfrontError(
            Message(
                "A full ensemble is a vote of many rules, and has no short form to export. Deploy "
                "it as a saved model, or fit it with {max_rules:option} at 200 or so. It then "
                "exports as text, SQL and Python, as a rule or a combiner does."
            )
        )

    def score_export(self, prevalence: float | None) -> Exportable:
        """Return the log-odds of `probabilities` in a form that exports."""
        raise RocfrontError(
            Message(
                "Only an ensemble with {max_rules:option} exports its score, and a scorecard its "
                "total. Fit one, or export a rule's decision instead."
            )
        )


class CrispModel(FittedModel):
    """A fitted model whose operating points are separate crisp rules, which need not be nested.

    A subclass implements `responses`, `used_columns`, `rule`, `to_state` and `from_state`. The
    score is above 0 exactly where the default rule fires. On each side of 0, a weighted vote of the
    rules on the training rows' ROC convex hull ranks the rows.
    """

    length_option = "max_conditions"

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

    def parts(self) -> list[Part]:
        choices, precision = self._voters
        weights = [1.0, *-np.diff(precision)]
        return list(map(self.rule_part, choices, weights))

    def rule_part(self, choice: int, weight: float = 1.0) -> Part:
        """Return the part that is `weight` where the rule `choice` fires, and elsewhere 0."""
        return Part(partial(self.fires, choice=choice), self.used_columns([choice]), weight)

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
        choices, y = self.candidates.choices, sample.y
        amounts = None
        fp, tp = self.counts(matrix, y, choices, sample.weights)
        if sample.gains is not None:
            amounts = self.counts(matrix[y], y[y], choices, sample.gains[y])[1]
        order = self.candidates.order
        columns = matrix[:, self.scored_columns or [0]]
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
