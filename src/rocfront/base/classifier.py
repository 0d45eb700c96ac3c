"""What the three estimators share: validation, labels, prediction and operating points.

A subclass's `__init__` stores its parameters, `pos_label` among them. Its hooks see only the
matrix of `Columns.transform`, which they must not write to, and Booleans that are true for the
positives.

- A model that thresholds one score extends `ROCClassifier`, and supplies `_fit`, `_score`,
  `_state` and `_restore`.
- A model that is a set of crisp rules extends `CrispClassifier`, and supplies `_fit`, `_fires`,
  `_rule`, `_state` and `_restore`.
"""

import zlib
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.base.inputs import check_same_rows
from rocfront.base.labels import fit_labels, known_labels
from rocfront.base.operating_point import OperatingPoint
from rocfront.base.selection import Request, choose
from rocfront.errors import RocfrontError
from rocfront.roc.candidates import Candidates
from rocfront.tables.schema.columns import Columns

_BLOCK_CELLS = 1 << 24
_MARGIN = 1e-9


class ROCClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier with many operating points, each a threshold on its score.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    pos_label_ : label
        The positive class of every curve, rule and operating point.
    roc_ : DataFrame
        The `fpr` and `tpr` of the hull's vertices.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only after a fit on a data frame whose column names are all text.
    """

    pos_label: Any

    _takes_scores: ClassVar[bool] = False
    """Whether the columns are detectors' scores: see `Columns.scores`."""

    _is_crisp: ClassVar[bool] = False

    def _fit(self, matrix: Floats, y: Booleans) -> Candidates:
        """Check the parameters, learn, and return the operating points.

        `self._columns`, `classes_` and `pos_label_` are already set. The result becomes
        `self._candidates`.
        """
        raise NotImplementedError

    def _score(self, matrix: Floats) -> Floats:
        """Return a finite score per row. Higher is more positive, and `predict` cuts above 0."""
        raise NotImplementedError

    def _fires(self, matrix: Floats, choice: Any) -> Booleans:
        """Return the rows that the operating point `choice` calls positive."""
        return self._score(matrix) >= choice

    def _rule(self, choice: Any) -> Any:
        """Return the `Rule` of the operating point `choice`."""
        raise RocfrontError(
            f"An operating point of {type(self).__name__} is a threshold on the votes of many "
            "rules, and has no short form to export. Deploy it with rocfront.save and "
            "rocfront.load, or fit a BooleanRuleClassifier or a BooleanCombiner, whose points "
            "export as text, SQL and Python."
        )

    def _state(self) -> dict[str, Any]:
        """Return what `_fit` learnt, apart from the candidates, as strict JSON."""
        raise NotImplementedError

    def _restore(self, state: dict[str, Any]) -> None:
        """Undo `_state`. The parameters, columns, classes and candidates are already set.

        Raise a KeyError, IndexError, TypeError or ValueError if `state` is damaged.
        """
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : DataFrame or array-like of shape (rows, columns)
            Missing values are allowed.
        y : array-like of shape (rows,)
            Labels of two classes.
        """
        for stale in ("_candidates", "_source", "feature_names_in_"):
            if hasattr(self, stale):
                delattr(self, stale)
        columns = Columns.fit(X, scores=self._takes_scores)
        matrix = columns.transform(X)
        labels, classes, positive = fit_labels(y, self.pos_label)
        check_same_rows(matrix, labels)
        self._set_inputs(columns, classes, positive)
        self._training_digest = self._digest(matrix)
        self._set_candidates(self._fit(matrix, labels))
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return a score per row that is above 0 where `predict` gives ``classes_[1]``.

        Higher speaks for ``classes_[1]``, as scikit-learn's scorers expect. If `pos_label` is
        ``classes_[0]``, lower therefore speaks for the positive class.
        """
        score = self._score(self._matrix(X))
        if self._positive_index == 1:
            return score
        return np.where(score == 0, np.finfo(np.float64).tiny, -score)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a label per row. `operating_point` gives other trade-offs."""
        matrix = self._matrix(X)
        return self._labels(self._score(matrix) > 0)

    def operating_point(
        self,
        *,
        max_fpr: float | None = None,
        min_tpr: float | None = None,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        prevalence: float | None = None,
        confidence: float | None = None,
        calibration: tuple[Any, Any] | None = None,
    ) -> OperatingPoint:
        """Choose a trade-off between false and true positives, without fitting again.

        Give `max_fpr`, or `min_tpr`, or costs. With none, the point is the one behind `predict`.

        Parameters
        ----------
        max_fpr : float, optional
            Take the highest true positive rate at no more than this false positive rate.
        min_tpr : float, optional
            Take the lowest false positive rate at no less than this true positive rate.
        cost_fp, cost_fn : float, default 1
            Take the lowest expected cost, at these costs of a false positive and a false negative.
        prevalence : float, optional
            The share of positives where the model will run. By default, their share of the rows
            that the rates are estimated on.
        confidence : float, optional
            Make the true rate meet `max_fpr` or `min_tpr` with this probability, such as 0.95.
            It needs `calibration`.
        calibration : (X, y), optional
            Rows that played no part in fitting. The point is chosen and estimated on them.

        Returns
        -------
        OperatingPoint
            A point that one rule or threshold attains; never a mixture of two.
        """
        check_is_fitted(self)
        request = Request.checked(max_fpr, min_tpr, cost_fp, cost_fn, prevalence, confidence)
        return choose(self, request, calibration)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_candidates")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _positive_index(self) -> int:
        """The place of the positive class in `classes_`."""
        return self.classes_.tolist().index(self.pos_label_)

    def _set_inputs(self, columns: Columns, classes: NDArray[Any], positive: Any) -> None:
        self._columns, self.classes_, self.pos_label_ = columns, classes, positive
        self.n_features_in_ = len(columns)
        if columns.named and all(isinstance(name, str) for name in columns.names):
            self.feature_names_in_ = np.array(columns.names, dtype=object)

    def _set_candidates(self, candidates: Candidates) -> None:
        vertices = candidates.vertices()
        self.roc_ = pd.DataFrame({"fpr": candidates.fpr[vertices], "tpr": candidates.tpr[vertices]})
        self._candidates = candidates

    def _matrix(self, X: Any) -> Floats:
        """Return `X` encoded as the training table was."""
        check_is_fitted(self)
        return self._columns.transform(X, type(self).__name__)

    def _labelled(self, X: Any, y: Any) -> tuple[Floats, Booleans]:
        """Return later rows and their labels, encoded."""
        matrix, labels = self._matrix(X), known_labels(y, self.classes_, self.pos_label_)
        check_same_rows(matrix, labels)
        return matrix, labels

    @staticmethod
    def _digest(matrix: Floats) -> list[int]:
        """Return a mark by which the training rows are recognised if they come back."""
        return [len(matrix), zlib.crc32(matrix.data)]

    def _labels(self, fired: Booleans) -> NDArray[Any]:
        """Return the positive label where `fired`, and the negative elsewhere."""
        return self.classes_[np.where(fired, self._positive_index, 1 - self._positive_index)]


class CrispClassifier(ROCClassifier):
    """A classifier whose operating points are separate rules, which need not be nested.

    `predict` is the one rule `_default_choice`. The score is above 0 exactly where that rule fires,
    and on each side of 0 the hull's vertices vote on the order of the rows.
    """

    _is_crisp = True

    def _fires(self, matrix: Floats, choice: Any) -> Booleans:
        raise NotImplementedError

    def _responses(self, matrix: Floats, choices: Sequence[Any]) -> Booleans:
        """Return `_fires` for each of `choices`, with shape (rows, choices)."""
        return np.array([self._fires(matrix, choice) for choice in choices]).T

    def _default_choice(self) -> Any:
        """Return the rule behind `predict`: the vertex with the best balanced accuracy."""
        return self._candidates.choices[self._candidates.most_balanced()]

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a label per row, by the rule that ``operating_point()`` returns."""
        matrix = self._matrix(X)
        return self._labels(self._fires(matrix, self._default_choice()))

    def _score(self, matrix: Floats) -> Floats:
        # A vertex's weight is the drop in precision, at equal class sizes, between the segments
        # that meet in it. If the rules are nested, the votes add up to a row's own precision.
        vertices = self._candidates.vertices()
        rise, run = np.diff(self._candidates.tpr[vertices]), np.diff(self._candidates.fpr[vertices])
        precision = rise / (rise + run)
        choices = [self._default_choice(), *(self._candidates.choices[v] for v in vertices[1:-1])]
        score = np.empty(len(matrix))
        for rows in _blocks(len(matrix), len(choices)):
            default, *voters = self._responses(matrix[rows], choices).T
            votes = np.full(len(default), precision[-1])
            for weight, fired in zip(-np.diff(precision), voters, strict=True):
                votes += weight * fired
            score[rows] = np.clip(votes, _MARGIN, 1 - _MARGIN) - ~default
        return score

    def _counts(self, matrix: Floats, y: Booleans, choices: Sequence[Any]) -> tuple[Counts, Counts]:
        """Return the false and true positives of each of `choices` on these rows."""
        fp, tp = np.zeros((2, len(choices)), dtype=np.int64)
        for rows in _blocks(len(matrix), len(choices)):
            fired = self._responses(matrix[rows], choices)
            fp += fired[~y[rows]].sum(axis=0)
            tp += fired[y[rows]].sum(axis=0)
        return fp, tp


def _blocks(rows: int, width: int) -> list[slice]:
    step = max(1, _BLOCK_CELLS // width)
    return [slice(start, start + step) for start in range(0, rows, step)]
