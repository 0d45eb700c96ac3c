"""A fitted scikit-learn classifier as a `FittedModel`.

The classifier reads the user's table itself. The *matrix* that the rest of rocfront works on holds
a row's score, and then its fingerprint, by which training rows are recognised.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from scipy import sparse

from rocfront.arrays import Booleans, Floats
from rocfront.core.encoding import Encoding
from rocfront.core.model import FittedModel
from rocfront.core.overlap import Overlap
from rocfront.errors import RocfrontError
from rocfront.roc.candidates import Candidates
from rocfront.schema.column import Column
from rocfront.schema.schema import Schema

# The sum of two scores must be finite, for a threshold to lie midway between them.
_LARGEST_SCORE = 1e300
# Fingerprints are compared in single precision, which holds whole numbers up to this.
_HASHES = 1 << 24
_NO_REASONS = (
    "A ThresholdClassifier does not see inside its estimator, so it gives no reasons. "
    "Explain point.model.estimator_ with a tool for that model."
)


def positive_scores(estimator: Any, X: Any, pos_label: Any) -> Floats:
    """Return a fitted classifier's score of `pos_label`, which is above 0 where it prefers that."""
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(X), dtype=np.float64)
    elif hasattr(estimator, "predict_proba"):
        probabilities = np.asarray(estimator.predict_proba(X), dtype=np.float64)
        scores = np.log(np.maximum(probabilities, np.finfo(np.float64).tiny))
    else:
        return np.where(np.asarray(estimator.predict(X)) == pos_label, 1.0, -1.0)
    if scores.ndim == 2:
        scores = scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]
    if np.isnan(scores).any():
        raise RocfrontError(
            f"{type(estimator).__name__} scores row {np.isnan(scores).argmax():,} as NaN. Make it "
            "give every row a score, for example by imputing missing values."
        )
    sign = 1 if estimator.classes_[1] == pos_label else -1
    return sign * np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE)


def fingerprints(X: Any, estimator: Any) -> Floats:
    """Return numbers that are equal for equal rows of anything that a classifier may take."""
    if sparse.issparse(X):
        return np.asarray(X @ np.random.default_rng(0).normal(size=(X.shape[1], 1)), np.float64)
    if not isinstance(X, pd.DataFrame):
        table = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        X = pd.DataFrame(table.reshape(len(table), -1)).infer_objects()
    elif (names := list(getattr(estimator, "feature_names_in_", []))) and set(names) <= set(X):
        # A column transformer takes columns in any order, and ignores new ones.
        X = X[names]
    found = np.empty(X.shape)
    for j, (_, column) in enumerate(X.items()):
        if column.dtype.kind in "biuf":
            found[:, j] = column.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            found[:, j] = pd.util.hash_pandas_object(column.astype(str), index=False) % _HASHES
    return found


@dataclass(frozen=True)
class _Scorer(Schema):
    """The one column "score", which a classifier computes from the user's table."""

    estimator: Any = None
    pos_label: Any = None

    def transform(self, X: Any, owner: str = "rocfront", *, warn: bool = True) -> Floats:
        return positive_scores(self.estimator, X, self.pos_label)[:, None]

    def encode(self, *args: Any, **options: Any) -> NoReturn:
        # Only explanations ask for single columns.
        raise RocfrontError(_NO_REASONS)


@dataclass(frozen=True, eq=False)
class _ScoreEncoding(Encoding):
    """The encoding that adds fingerprints to labelled rows."""

    columns: _Scorer

    def encode_labelled(self, X: Any, *args: Any, **options: Any) -> tuple[Floats, Booleans]:
        scores, labels = super().encode_labelled(X, *args, **options)
        return np.hstack([scores, fingerprints(X, self.columns.estimator)]), labels

    def training_overlap(self, matrix: Floats, *args: Any, **options: Any) -> Overlap | None:
        return super().training_overlap(np.ascontiguousarray(matrix[:, 1:]), *args, **options)


SCORE_COLUMN = Schema(("score",), (Column("score"),), named=False, scores=True)


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdModel(FittedModel):
    """Thresholds on a fitted classifier's score. It can be pickled, but is no JSON."""

    kind = "threshold-classifier"

    estimator: Any

    @classmethod
    def of(cls, encoding: Encoding, candidates: Candidates, estimator: Any) -> Self:
        """Return the model of `estimator`, given an encoding of `SCORE_COLUMN`."""
        scorer = _Scorer(**_fields(SCORE_COLUMN), estimator=estimator, pos_label=encoding.pos_label)
        return cls(
            _ScoreEncoding(**_fields(replace(encoding, columns=scorer))), candidates, estimator
        )

    def scores(self, matrix: Floats) -> Floats:
        return matrix[:, 0]

    def to_state(self) -> dict[str, Any]:
        return {"estimator": self.estimator}

    @classmethod
    def from_state(cls, encoding: Encoding, candidates: Candidates, state: dict[str, Any]) -> Self:
        return cls.of(encoding, candidates, state["estimator"])

    def explainer(self, choice: Any, limit: int | None) -> NoReturn:
        raise RocfrontError(_NO_REASONS)

    def rule(self, choice: Any) -> NoReturn:
        raise RocfrontError(
            "An operating point of ThresholdClassifier is a threshold on another library's model, "
            "and has no rule to export. Deploy it with pickle or joblib, or fit a "
            "BooleanRuleClassifier, whose points export as text, SQL and Python."
        )


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}
