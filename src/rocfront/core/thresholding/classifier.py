"""`ThresholdClassifier`: rocfront's operating points for any scikit-learn classifier."""

import copy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import MetaEstimatorMixin, clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from rocfront.arrays import Counts, Floats
from rocfront.core.classifier import ROCClassifier
from rocfront.core.cross_fitting import carried_over, score_candidates
from rocfront.core.duplicates import FEW_COPIES, copied_share
from rocfront.core.encoding import Encoding
from rocfront.core.fit_arguments import EncodedTraining
from rocfront.core.goal import Goal
from rocfront.core.group_sketch import GroupSketch
from rocfront.core.inputs import check_same_rows
from rocfront.core.labels import fit_labels
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.sample import check_both_classes, checked_sample
from rocfront.core.selection import choose
from rocfront.core.thresholding.metadata import estimator_parameters, row_count, take
from rocfront.core.thresholding.model import (
    SCORE_COLUMN,
    ThresholdModel,
    fingerprints,
    positive_scores,
)
from rocfront.core.thresholding.out_of_fold import out_of_fold_scores
from rocfront.core.thresholding.splits import (
    check_no_trend,
    expanded_counts,
    inner_splits,
    observed,
)
from rocfront.errors import RocfrontError
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Sample
from rocfront.seeds import RandomState, generator, stratified_sample

# A fold's model scores at most this many of its training rows, to rank its test rows among.
_MAX_REFERENCE_ROWS = 20_000


class ThresholdClassifier(MetaEstimatorMixin, ROCClassifier):
    """Operating points, guarantees and ROC curves for any binary classifier or pipeline.

    `fit` scores each row with a clone that did not see it, keeps every useful threshold on those
    scores, and refits the estimator to all rows.

    scikit-learn's ``TunedThresholdClassifierCV`` fixes one threshold during `fit`, by maximising a
    scorer over a grid, and its `predict` uses that. Here `predict` stays the estimator's own
    decision, at the score 0, where a tie is negative. `operating_point` then gives any number of
    points without refitting, each for a budget or a cost, with its counts, intervals and, on
    request, a guarantee.

    Parameters
    ----------
    estimator : classifier
        It receives `X` as given, so a pipeline may take text columns, documents or sparse rows. The
        score is its ``decision_function``, or else the log-odds of its ``predict_proba``.
    cv : int, splitter, iterable of splits or "prefit", default=5
        A number gives shuffled, stratified folds that keep each group, or else the copies of a row,
        together. With a splitter, such as ``TimeSeriesSplit``, a row counts in the first split that
        tests it. With "prefit", or a ``FrozenEstimator``, nothing is fitted, and the rows given to
        `fit` must be new to the estimator.
    pos_label : label, default=None
        The positive class. Boolean, 0/1 and -1/1 labels need none.
    random_state : int, Generator, RandomState or None, default=0
        The seed of the folds. It is not passed to the estimator.

    Attributes
    ----------
    estimator_ : classifier
        The estimator fitted to all rows, or a copy of the prefit one.
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    pos_label_ : label
        The positive class of every curve and operating point.
    roc_ : DataFrame
        The `fpr` and `tpr` of the vertices of the ROC convex hull of the held-out scores.
    n_features_in_ : int
        The number of training columns, if the estimator has it.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if the estimator has them.

    See Also
    --------
    OperatingPoint : What `operating_point` returns.
    compare : Test one classifier's scores against another's.

    Notes
    -----
    Thresholds carry over from the folds' models to the refitted one by rank, so their scores need
    not be on one scale. A guarantee takes ``calibration`` rows. With a prefit estimator and
    `max_fpr` or `min_tpr`, these may be the rows that `fit` was given.

    Store the model and its points with pickle or joblib. `save`, the exports and ``explain`` refuse
    them, since the estimator is not rocfront's.

    Examples
    --------
    >>> import rocfront
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(1000, random_state=0)
    >>> model = rocfront.ThresholdClassifier(LogisticRegression()).fit(X, y)
    >>> point = model.operating_point(max_fpr=0.01)
    >>> point.fpr <= 0.01, point.estimated_on
    (True, 'out-of-fold rows')
    """

    _model_type = ThresholdModel

    def __init__(
        self, estimator: Any, cv: Any = 5, *, pos_label: Any = None, random_state: RandomState = 0
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> Self:
        """Find the thresholds on held-out scores, and fit the estimator.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix with n_samples rows
            Whatever the estimator takes.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        sample_weight, groups : array-like of shape (n_samples,), optional
            How many rows each stands for, and which rows are not independent. The folds and the
            rates use both. They also reach each step of the estimator whose ``fit`` takes them or,
            with metadata routing on, each that requests them.
        **params
            Passed on to the estimator's ``fit``. Those with a value per row are split too.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        RocfrontError
            If an argument or a parameter is invalid, or if a class is too small to be held out.
        """
        for stale in [name for name in vars(self) if name.endswith("_") or name == "_fitted_model"]:
            delattr(self, stale)
        self._check_estimator()
        labels, classes, positive = fit_labels(y, self.pos_label)
        X = np.asarray(X) if row_count(X) is None else X
        if row_count(X) is None:
            raise RocfrontError(f"X is {X.tolist()!r}. Give a table with one row per label.")
        X = X.tocsr() if sparse.issparse(X) else X
        check_same_rows(np.empty((row_count(X) or 0, 0)), labels)
        sample = checked_sample(labels, sample_weight, groups)
        check_both_classes(sample, "training")
        if isinstance(self.cv, Integral) and (counted := expanded_counts(X, sample)) is not None:
            source, shares = counted
            X, labels = take(X, source, len(sample)), labels[source]
            params = {name: take(values, source, len(sample)) for name, values in params.items()}
            groups = None if groups is None else np.ravel(groups)[source]
            sample = checked_sample(labels, shares, groups)
        rows = np.flatnonzero(sample.row_weights > 0)
        if self._is_prefit():
            estimator = self._prefit_copy(classes)
            scores, matrix = positive_scores(estimator, X, positive), fingerprints(X, estimator)
        else:
            weights = None if sample_weight is None else sample.row_weights
            names = None if groups is None else np.ravel(groups)
            params = estimator_parameters(self, weights, names, params)
            target = classes[(labels == (classes[1] == positive)).astype(int)]

            def fitted(train: Counts) -> Any:
                if np.array_equal(train, np.arange(len(labels))):
                    return clone(self.estimator).fit(X, target, **params)
                own = {name: take(values, train, len(labels)) for name, values in params.items()}
                return clone(self.estimator).fit(take(X, train, len(labels)), target[train], **own)

            estimator, rng = fitted(rows), generator(self.random_state)
            matrix, final = fingerprints(X, estimator), positive_scores(estimator, X, positive)

            def held_out_scores(train: Counts, test: Counts) -> Floats:
                reference = train[stratified_sample(labels[train], _MAX_REFERENCE_ROWS, rng)]
                scored = take(X, np.append(test, reference), len(labels))
                new, own = np.split(positive_scores(fitted(train), scored, positive), [len(test)])
                return carried_over(
                    new, labels[test], own, final[reference], labels[reference], rng
                )

            splits = inner_splits(self.cv, X, matrix, sample, rng)
            scores = out_of_fold_scores(labels, splits, held_out_scores)
        source, observations = observed(X, matrix, sample)
        candidates = self._candidates(scores[source], observations)
        if isinstance(self.cv, Integral) and not (
            self._is_prefit() or candidates.is_nearly_exact()
        ):
            check_no_trend(X, matrix, sample, lambda X: positive_scores(estimator, X, positive))
        matrix = np.ascontiguousarray(matrix[rows])
        training = EncodedTraining(SCORE_COLUMN, matrix, sample[rows], classes, positive)
        encoding = Encoding.of(training, type(self).__name__, profile=None)
        if copied_share(observations) >= FEW_COPIES:
            encoding = replace(encoding, training_groups=GroupSketch.of(observations))
        self._set_model(ThresholdModel.of(encoding, candidates, estimator))
        self.estimator_ = estimator
        del self.n_features_in_
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(estimator, name):
                setattr(self, name, getattr(estimator, name))
        return self

    @available_if(
        lambda self: hasattr(getattr(self, "estimator_", self.estimator), "predict_proba")
    )
    def predict_proba(self, X: Any) -> Floats:
        """Return the estimator's class probabilities.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix with n_samples rows
            Whatever the estimator takes.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The probability of each class, in the order of ``classes_``.
        """
        check_is_fitted(self)
        order = [list(self.estimator_.classes_).index(label) for label in self.classes_]
        return np.asarray(self.estimator_.predict_proba(X))[:, order]

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how metadata are routed: to this `fit`, and on to the estimator's.

        Returns
        -------
        MetadataRouter
            For scikit-learn's meta-estimators.
        """
        router = MetadataRouter(owner=self).add_self_request(self)
        if self._is_prefit():
            return router
        mapping = MethodMapping().add(caller="fit", callee="fit")
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            inner = get_tags(self.estimator)
            tags.input_tags = copy.copy(inner.input_tags)
            tags.non_deterministic = inner.non_deterministic
        return tags

    def _choose(self, request: Goal, calibration: Any) -> OperatingPoint:
        # An order statistic needs only that the scores were not fitted to the calibration rows.
        reusable = self._is_prefit() and (request.max_fpr, request.min_tpr) != (None, None)
        return choose(self, request, calibration, held_out=reusable)

    def _is_prefit(self) -> bool:
        named = isinstance(self.cv, str) and self.cv == "prefit"
        return named or isinstance(self.estimator, FrozenEstimator)

    def _check_estimator(self) -> None:
        estimator, tagged = self.estimator, hasattr(self.estimator, "__sklearn_tags__")
        if (
            isinstance(estimator, type)
            or not hasattr(estimator, "predict")
            or (tagged and is_regressor(estimator))
        ):
            raise RocfrontError(
                f"estimator is {estimator!r}. Give an instance of a classifier, such as "
                "LogisticRegression(), or a pipeline that ends in one."
            )
        if tagged and get_tags(estimator).input_tags.pairwise:
            raise RocfrontError("The estimator takes a precomputed kernel. Give it rows instead.")

    def _prefit_copy(self, classes: NDArray[Any]) -> Any:
        """Return a copy of the estimator, so that refitting the original moves no point."""
        if not hasattr(self.estimator, "classes_"):
            raise NotFittedError(
                "cv is 'prefit', but the estimator is not a fitted classifier. Fit it first; in a "
                "search or a cross-validation, which clone it, wrap it in FrozenEstimator."
            )
        if set(known := np.asarray(self.estimator.classes_).tolist()) != set(classes.tolist()):
            raise RocfrontError(
                f"The estimator was fitted on the classes {known}, and y has {classes.tolist()}. "
                "Give labels of the same two classes."
            )
        return copy.deepcopy(self.estimator)

    def _candidates(self, scores: Floats, sample: Sample) -> Candidates:
        held_out = sample.y[~np.isnan(scores)]
        if held_out.all() or not held_out.any():
            raise RocfrontError(
                "No fold holds out a row of one class while it trains on both. Give at least two "
                "rows of each class, from different groups, or another cv."
            )
        if self._is_prefit():
            return Candidates.from_scores(scores, sample, "calibration rows")
        return score_candidates(scores, sample, "out-of-fold rows")
