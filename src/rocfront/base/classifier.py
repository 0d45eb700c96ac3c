"""The scikit-learn interface that the three estimators share.

A subclass stores its parameters in `__init__`, `pos_label` among them, names its `FittedModel`
class in `_model_type`, and implements `_fit`.
"""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rocfront.arrays import Booleans, Floats
from rocfront.base.encoding import Encoding, checksum
from rocfront.base.inputs import check_same_rows
from rocfront.base.labels import fit_labels
from rocfront.base.model import FittedModel, fitted_model
from rocfront.base.operating_point import OperatingPoint
from rocfront.base.selection import Request, choose
from rocfront.base.state import model_from_state
from rocfront.io.documents import Document
from rocfront.tables.schema.columns import Columns


class ROCClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier with many operating points.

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

    _model_type: ClassVar[type[FittedModel]]
    """The class of what `_fit` returns."""

    def _fit(self, matrix: Floats, y: Booleans, encoding: Encoding) -> FittedModel:
        """Validate the parameters, and fit a model to the encoded training data."""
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
        for stale in ("_fitted_model", "feature_names_in_"):
            if hasattr(self, stale):
                delattr(self, stale)
        columns = Columns.fit(X, scores=self._takes_scores)
        matrix = columns.transform(X)
        labels, classes, positive = fit_labels(y, self.pos_label)
        check_same_rows(matrix, labels)
        encoding = Encoding(columns, classes, positive, checksum(matrix), type(self).__name__)
        self._set_model(self._fit(matrix, labels, encoding))
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return a score per row that is above 0 where `predict` gives ``classes_[1]``.

        Higher speaks for ``classes_[1]``, as scikit-learn's scorers expect. If `pos_label` is
        ``classes_[0]``, lower therefore speaks for the positive class.
        """
        model = fitted_model(self)
        score = model.scores(model.encoding.encode(X))
        if model.encoding.positive_index == 1:
            return score
        return np.where(score == 0, np.finfo(np.float64).tiny, -score)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a label per row. `operating_point` gives other trade-offs."""
        model = fitted_model(self)
        positive = model.fires(model.encoding.encode(X), model.default_choice())
        return model.encoding.decode_labels(positive)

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
        return hasattr(self, "_fitted_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def _set_model(self, model: FittedModel) -> None:
        """Hold `model`, and derive scikit-learn's fitted attributes from it."""
        columns, candidates = model.encoding.columns, model.candidates
        self.classes_, self.pos_label_ = model.encoding.classes, model.encoding.pos_label
        self.n_features_in_ = len(columns)
        if columns.named and all(isinstance(name, str) for name in columns.names):
            self.feature_names_in_ = np.array(columns.names, dtype=object)
        vertices = candidates.vertices()
        self.roc_ = pd.DataFrame({"fpr": candidates.fpr[vertices], "tpr": candidates.tpr[vertices]})
        self._fitted_model = model

    def _restore(self, saved: Document) -> None:
        self._set_model(model_from_state(self._model_type, saved, type(self).__name__))


def restore_model(estimator: ROCClassifier, saved: Document) -> None:
    """Make an unfitted `estimator` fitted, from the result of `model_to_state`."""
    estimator._restore(saved)  # noqa: SLF001
