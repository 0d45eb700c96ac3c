"""Iterative Boolean Combination of a user's own detectors, as a scikit-learn estimator."""

from typing import Any

from rocfront.arrays import Booleans, Floats
from rocfront.base.classifier import ROCClassifier
from rocfront.base.encoding import Encoding
from rocfront.errors import RocfrontError, suggest
from rocfront.ibc.algorithm import ibc
from rocfront.ibc.model import CombinerModel
from rocfront.ibc.ordering import best_first
from rocfront.roc.candidates import Candidates

_ORDERS = ("auto", "given", "best")


class BooleanCombiner(ROCClassifier):
    """Fuse detectors' scores by Iterative Boolean Combination (IBC).

    Each column of ``X`` is one detector: on any scale, in either direction, crisp or continuous.
    IBC [1]_ joins tests ``score >= threshold`` by ten Boolean functions, one detector at a time,
    and keeps the combinations that reach the ROC convex hull of the training rows. Every operating
    point is such a chain of tests, and exports as text, SQL or Python. The defaults give the
    algorithm as used in [2]_.

    Parameters
    ----------
    thresholds : int, default=100
        The maximum number of thresholds per detector, taken at quantiles of its scores.
    max_steps : int, default=None
        The maximum number of tests in a chain; None sets no limit. Long chains overfit small
        samples.
    max_passes : int, default=10
        The maximum number of passes over the detectors.
    tolerance : float, default=0.001
        Stop after a pass that gains less training AUC than this.
    order : {"auto", "given", "best"}, default="auto"
        The order in which detectors are combined: that of the columns, or by decreasing area under
        their own ROC convex hull. A chain uses up its steps on the early detectors, so "auto" is
        "best" if `max_steps` is set, and otherwise "given".
    pos_label : label, default=None
        The positive class. Boolean, 0/1 and -1/1 labels need none. For other labels, the default is
        the one that sorts last, with a warning.

    Attributes
    ----------
    roc_ : pandas.DataFrame
        The ``fpr`` and ``tpr`` of the ROC convex hull's vertices on the training rows.
    classes_ : ndarray of shape (2,)
        The labels, sorted. `decision_function` increases towards ``classes_[1]``.
    pos_label_ : label
        The positive class of every curve, rule and operating point.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Defined only after a fit on a data frame whose column names are all strings.

    See Also
    --------
    BooleanRuleClassifier : Short rules on a table's own columns, categorical ones too.
    ROCEnsembleClassifier : A more accurate model, which does not export as a rule.
    EvolvedPool : Evolve a pool of classifiers whose scores can be combined in a pipeline.

    Notes
    -----
    Infinite scores are allowed. A test on a missing score is false, so its negation is true.

    `predict` uses the vertex with the best balanced accuracy on the training rows. Rates on those
    rows are optimistic: give `operating_point` calibration rows for better estimates. If the
    detectors are fitted models, fit the combiner on their out-of-fold scores.

    References
    ----------
    .. [1] W. Khreich, E. Granger, A. Miri and R. Sabourin, "Iterative Boolean combination of
       classifiers in the ROC space: An application to anomaly detection with HMMs", Pattern
       Recognition 43(8), 2732-2752, 2010.
    .. [2] J.-C. Lévesque, A. Durand, C. Gagné and R. Sabourin, "Multi-objective evolutionary
       optimization for generating ensembles of classifiers in the ROC space", GECCO, 2012.

    Examples
    --------
    >>> import pandas as pd, rocfront
    >>> scores = pd.DataFrame({"amount": [1, 9, 2, 8, 9, 7], "trust": [5, 6, 1, 2, 1, 0]})
    >>> model = rocfront.BooleanCombiner().fit(scores, [0, 0, 0, 1, 1, 1])
    >>> point = model.operating_point(max_fpr=0.1)
    >>> point.fpr, point.tpr
    (0.0, 1.0)
    >>> point.predict(pd.DataFrame({"amount": [9, 9], "trust": [0, 7]}))
    array([1, 0])
    """

    _takes_scores = True
    _model_type = CombinerModel

    def __init__(
        self,
        thresholds: int = 100,
        *,
        max_steps: int | None = None,
        max_passes: int = 10,
        tolerance: float = 0.001,
        order: str = "auto",
        pos_label: Any = None,
    ) -> None:
        self.thresholds = thresholds
        self.max_steps = max_steps
        self.max_passes = max_passes
        self.tolerance = tolerance
        self.order = order
        self.pos_label = pos_label

    def _fit(self, matrix: Floats, y: Booleans, encoding: Encoding) -> CombinerModel:
        if self.order not in _ORDERS:
            raise RocfrontError(f"order is {self.order!r}. {suggest(self.order, _ORDERS)}")
        by_auc = self.order == "best" or (self.order == "auto" and self.max_steps is not None)
        forest = ibc(
            matrix,
            y,
            thresholds=self.thresholds,
            tolerance=self.tolerance,
            max_passes=self.max_passes,
            max_steps=self.max_steps,
            order=best_first(matrix, y) if by_auc else None,
        )
        # Shorter chains come first, so that they win ties between equal operating points.
        ids = forest.depths().argsort(kind="stable")
        totals = forest.negatives, forest.positives
        candidates = Candidates(
            forest.fp[ids], forest.tp[ids], *totals, "training rows", ids.tolist()
        )
        return CombinerModel(encoding, candidates, forest)
