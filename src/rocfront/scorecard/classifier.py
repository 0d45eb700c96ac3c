"""A table of whole points on a user's own columns, as a scikit-learn estimator."""

from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Counts, Floats
from rocfront.core.arguments import check_monotonic
from rocfront.core.classifier import ProbabilisticClassifier
from rocfront.core.duplicates import TrainingSet
from rocfront.core.model import Encoding, fitted_model
from rocfront.core.predictor import score_table
from rocfront.errors import check_count
from rocfront.roc.counts import Sample
from rocfront.scorecard.algorithm import fit_scorecard
from rocfront.scorecard.model import Scorecard, ScorecardModel
from rocfront.seeds import RandomState, generator
from rocfront.threads import single_threaded_blas


class ScorecardClassifier(ProbabilisticClassifier):
    """A short table of conditions and whole points, whose total gives a calibrated risk.

    Each *item* is one condition on one column: a threshold, a set of categories, or a missing
    value. It is worth 1 to 9 points. Items, thresholds and points are searched together, for the
    least log loss. Every operating point is a lowest total, and exports as text, SQL or Python.

    Parameters
    ----------
    max_items : int, default=10
        The maximum number of items. There are fewer if more gain next to nothing, and never more
        than 200. A column may have several.
    monotonic_cst : dict or array-like of shape (n_features,), default=None
        Monotonic constraints, by column name or for every column in order. With 1, the total never
        falls as the column rises; with -1 it never rises; 0 is no constraint. A constrained column
        must hold numbers, Booleans or ordered categories.
    pos_label : label, default=None
        The positive class, which the points count towards. A goal, a curve and a constraint need
        it, unless the labels are a pair such as 0 and 1, or no and yes. Otherwise the label that
        sorts last stands in for it.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None, default=0
        Seeds the folds of the cross-fitting. By default, equal data give equal scorecards.

    Attributes
    ----------
    roc_ : pandas.DataFrame
        The ``fpr`` and ``tpr`` of the ROC convex hull's vertices, from the out-of-fold totals of
        the training rows.
    classes_ : ndarray of shape (2,)
        The labels, sorted. `decision_function` gives the log-odds of ``classes_[1]``.
    pos_label_ : label
        The positive class of every curve, rule and operating point.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Defined only after a fit on a data frame whose column names are all strings.

    See Also
    --------
    BooleanRuleClassifier : One short and/or rule per operating point.
    ROCEnsembleClassifier : A more accurate model, which also finds interactions.

    Notes
    -----
    A missing value earns an item's points only if its condition says so. Unless the items do
    significantly better than chance on held-out folds, none is kept.

    The search is regularised by soft labels: each label is mixed with the probability of a smooth
    additive model, which also labels some synthetic rows. Risks and rates count the real rows and
    labels, under five more scorecards that were each fitted without one fold.

    Examples
    --------
    >>> import pandas as pd, rocfront
    >>> jobs = ["admin", "driver", "nurse", "retired", "student"]
    >>> X = pd.DataFrame([(age, job) for age in range(20, 60) for job in jobs])
    >>> X.columns = ["age", "job"]
    >>> y = (X["age"] >= 38) & X["job"].isin(["admin", "retired"])
    >>> model = rocfront.ScorecardClassifier().fit(X, y)
    >>> model.points_
      column                condition  points
    0    age                age >= 38       1
    1    job  job in {admin, retired}       1
    >>> model.total_points(pd.DataFrame({"age": [30, 50], "job": ["admin", "admin"]}))
    array([1, 2])
    """

    def __init__(
        self,
        max_items: int = 10,
        *,
        monotonic_cst: Any = None,
        pos_label: Any = None,
        random_state: RandomState = 0,
    ) -> None:
        self.max_items = max_items
        self.monotonic_cst = monotonic_cst
        self.pos_label = pos_label
        self.random_state = random_state

    @property
    def points_(self) -> pd.DataFrame:
        """The scorecard, with a row for each item.

        Returns
        -------
        pandas.DataFrame
            The ``column`` that the item reads, its ``condition`` as text, and its ``points``.
        """
        card, columns = self._card, fitted_model(self).encoding.columns
        return pd.DataFrame(
            {
                "column": [columns.names[item.members[0]] for item in card.items],
                "condition": card.conditions_text(columns),
                "points": np.array([item.points for item in card.items], dtype=np.int64),
            }
        )

    @property
    def risks_(self) -> pd.DataFrame:
        """The probability of `pos_label_` at each total, as `predict_proba` gives it.

        Returns
        -------
        pandas.DataFrame
            Each ``total`` that some of the items add up to, which is also the index, and its
            ``risk``.
        """
        totals = self._card.all_totals().astype(np.int64)
        return pd.DataFrame({"total": totals, "risk": self._card.risks()}, index=totals)

    def total_points(self, X: Any) -> Counts:
        """Add up the points of each row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, as for `predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Whole numbers from 0. A higher total means a higher risk of `pos_label_`.

        See Also
        --------
        predict_proba : The risk of each row's total.
        """
        log_odds = score_table(fitted_model(self), X)
        totals = self._card.all_totals()
        return totals[self._card.log_odds(totals).searchsorted(log_odds)].astype(np.int64)

    @property
    def _card(self) -> Scorecard:
        model = fitted_model(self)
        assert isinstance(model, ScorecardModel)
        return model.card

    def _fit(self, matrix: Floats, sample: Sample, encoding: Encoding) -> ScorecardModel:
        max_items = check_count("max_items", self.max_items, 1)
        monotonic = check_monotonic(self.monotonic_cst, encoding.columns).astype(np.int64)
        training = TrainingSet.of(matrix, sample)
        rng = generator(self.random_state)
        with single_threaded_blas():
            return fit_scorecard(training, encoding, monotonic, max_items, rng)
