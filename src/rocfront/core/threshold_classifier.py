"""`ThresholdClassifier`: rocfront's operating points for any scikit-learn classifier."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from numbers import Integral
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import MetaEstimatorMixin, clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, StratifiedKFold, check_cv
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from rocfront.arrays import Counts, Floats
from rocfront.core.arguments import (
    check_both_classes,
    check_positive_known,
    checked_sample,
    fit_labels,
)
from rocfront.core.classifier import ROCClassifier, set_fitted_model
from rocfront.core.cross_fitting import Split, carried_over, out_of_fold_scores, score_candidates
from rocfront.core.duplicates import FEW_COPIES, copied_share, counted_rows, observations
from rocfront.core.goal import Goal, GoalArguments
from rocfront.core.inputs import check_same_rows
from rocfront.core.model import fitted_model
from rocfront.core.overlap import GroupSketch
from rocfront.core.periods import DateEffect, date_effects, row_dates
from rocfront.core.selection import choose_point
from rocfront.core.training import TrainingData
from rocfront.core.units import find_units
from rocfront.core.wrapped_estimator import (
    SCORE_COLUMN,
    ThresholdModel,
    described_table,
    estimator_parameters,
    positive_scores,
    row_count,
    row_fingerprints,
    take,
    typical_row,
)
from rocfront.errors import RocfrontError, check_count
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import RATES, Sample
from rocfront.seeds import RandomState, assign_stratified_group_folds, generator, stratified_sample

# A fold's model scores at most this many of its training rows, to rank its test rows among.
_MAX_REFERENCE_ROWS = 20_000


class ThresholdClassifier(MetaEstimatorMixin, ROCClassifier):
    """Operating points, guarantees and ROC curves for any binary classifier or pipeline.

    `fit` scores each row with a clone that did not see it, keeps every useful threshold on those
    scores, and refits the estimator to all rows.

    With a goal, such as `max_fpr`, `predict` decides at the threshold that meets it, and so do
    pipelines, cross-validations and searches. Without one, `predict` is the estimator's own
    decision, except that a tie is negative. Either way, `operating_point` gives any other point
    without refitting, with its counts, intervals and, on request, a guarantee.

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
    max_fpr, min_tpr, min_precision, max_alert_rate : float, default=None
        The limit that `predict` keeps, on average. Give at most one, as in `operating_point`.
    cost_fp, cost_fn : float, default=None
        In place of a limit, the costs of a false positive and of a false negative, whose
        expectation `predict` minimises. If one is given, the other defaults to 1.
    prevalence : float, default=None
        The proportion of positives in deployment, at which the goal is met.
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

    With a goal, `decision_function` is the estimator's score less the goal's threshold, so its sign
    still gives `predict`. `predict_proba` stays the estimator's own, as it does in scikit-learn's
    ``TunedThresholdClassifierCV``, so `predict` need not be the more probable class.

    Store the model and its points with pickle or joblib. `save`, the exports and ``explain`` refuse
    them, since the estimator is not rocfront's.

    Examples
    --------
    >>> import rocfront
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(1000, random_state=0)
    >>> model = rocfront.ThresholdClassifier(LogisticRegression(), max_fpr=0.01).fit(X, y)
    >>> point = model.operating_point()
    >>> point.fpr <= 0.01, point.estimated_on
    (True, 'out-of-fold rows')
    >>> bool((model.predict(X) == point.predict(X)).all())
    True
    >>> model.operating_point(min_tpr=0.9).tpr >= 0.9
    True
    """

    # The pickle of an estimator that had no such attributes gets them from the class.
    max_fpr: float | None = None
    min_tpr: float | None = None
    min_precision: float | None = None
    max_alert_rate: float | None = None
    cost_fp: float | None = None
    cost_fn: float | None = None
    prevalence: float | None = None
    _fitted_goal: Mapping[str, float] = MappingProxyType({})

    def __init__(
        self,
        estimator: Any,
        cv: Any = 5,
        *,
        max_fpr: float | None = None,
        min_tpr: float | None = None,
        min_precision: float | None = None,
        max_alert_rate: float | None = None,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        prevalence: float | None = None,
        pos_label: Any = None,
        random_state: RandomState = 0,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.max_fpr = max_fpr
        self.min_tpr = min_tpr
        self.min_precision = min_precision
        self.max_alert_rate = max_alert_rate
        self.cost_fp = cost_fp
        self.cost_fn = cost_fn
        self.prevalence = prevalence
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
            If an argument or a parameter is invalid, if a class is too small to be held out, or if
            `operating_point` would refuse the goal.
        """
        for stale in [name for name in vars(self) if name.endswith("_") or name == "_fitted_model"]:
            delattr(self, stale)
        self._check_estimator()
        labels, classes, positive = fit_labels(y, self.pos_label)
        goal = self._checked_goal(classes)
        X = _checked_table(X, labels)
        sample = checked_sample(labels, sample_weight, groups)
        check_both_classes(sample, "training")
        groups = None if groups is None else np.ravel(groups)
        if isinstance(self.cv, Integral) and sample.weights is not None:
            source, expanded = counted_rows(row_fingerprints(X, None), sample)
            if expanded is not sample:
                # A table of counts becomes its rows, so that the folds can divide a count.
                X = take(X, source, len(sample))
                params = {name: take(given, source, len(sample)) for name, given in params.items()}
                groups = None if groups is None else groups[source]
                sample = checked_sample(expanded.y, expanded.row_weights, groups)

        has_weight = np.flatnonzero(sample.row_weights > 0)
        if self._is_prefit():
            estimator = self._prefit_copy(classes)
            rows = _Rows(X, row_fingerprints(X, estimator), sample)
            candidates = rows.candidates(positive_scores(estimator, X, positive), is_prefit=True)
        else:
            weights = None if sample_weight is None else sample.row_weights
            params = estimator_parameters(self, weights, groups, params)
            target = classes[(sample.y == (classes[1] == positive)).astype(int)]
            fit_on = partial(self._fitted_clone, X, target, params)
            estimator = fit_on(has_weight)
            rows = _Rows(X, row_fingerprints(X, estimator), sample)
            candidates = self._cross_fit(rows, estimator, fit_on, positive)

        data = TrainingData(SCORE_COLUMN, rows.fingerprints, sample, classes, positive)
        encoding = self._encoding_of(data.rows(has_weight), profile=None)
        if rows.are_dependent:
            encoding = replace(encoding, training_groups=GroupSketch.of(rows.observed))
        typical = typical_row(X, has_weight[~sample.y[has_weight]])
        model = ThresholdModel(encoding, candidates, estimator, typical=typical)
        if goal.is_set:
            # A copy holds the model, so that a goal that is refused leaves this one unfitted.
            unshifted = copy.copy(self)
            set_fitted_model(unshifted, model)
            model = _shifted(model, choose_point(unshifted, goal).choice, X)
        self._set_model(model)
        self._fitted_goal = goal.to_dict()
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

    def contributions(self, X: Any) -> pd.DataFrame:
        """Divide each row's score among the columns, as rocfront's own estimators do.

        The estimator scores each row 16 times for each column, or up to 256 times in all for the
        exact values of up to eight columns.

        Parameters
        ----------
        X : DataFrame or dense array-like of shape (n_samples, n_features)
            The rows, as the estimator takes them.

        Returns
        -------
        DataFrame of shape (n_samples, n_features)
            See `BooleanRuleClassifier.contributions`.
        """
        model: Any = fitted_model(self)
        return model.table_contributions(X)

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

    def _checked_goal(self, classes: NDArray[Any]) -> Goal:
        names = [name for name in GoalArguments.__annotations__ if name != "confidence"]
        arguments: Any = {name: getattr(self, name) for name in names}
        goal = Goal.of_arguments(arguments)
        if goal.is_set:
            check_positive_known(self.pos_label, classes, "A goal")
        return goal

    def _default_goal(self) -> Goal:
        return Goal(**self._fitted_goal)

    def _may_reuse_rows(self, goal: Goal) -> bool:
        # An order statistic of one class needs only that the scores were not fitted to the rows.
        if goal.limit is None or RATES[goal.limit.rate].depends_on_prevalence:
            return False
        return self._is_prefit()

    def _is_prefit(self) -> bool:
        named = isinstance(self.cv, str) and self.cv == "prefit"
        return named or isinstance(self.estimator, FrozenEstimator)

    def _check_estimator(self) -> None:
        estimator = self.estimator
        tagged = hasattr(estimator, "__sklearn_tags__")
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
        known = np.asarray(self.estimator.classes_).tolist()
        if set(known) != set(classes.tolist()):
            raise RocfrontError(
                f"The estimator was fitted on the classes {known}, and y has {classes.tolist()}. "
                "Give labels of the same two classes."
            )
        return copy.deepcopy(self.estimator)

    def _fitted_clone(self, X: Any, y: NDArray[Any], params: dict[str, Any], train: Counts) -> Any:
        if np.array_equal(train, np.arange(len(y))):
            return clone(self.estimator).fit(X, y, **params)
        own = {name: take(values, train, len(y)) for name, values in params.items()}
        return clone(self.estimator).fit(take(X, train, len(y)), y[train], **own)

    def _cross_fit(
        self, rows: "_Rows", estimator: Any, fit_on: Callable[[Counts], Any], positive: Any
    ) -> Candidates:
        """Return the thresholds on out-of-fold scores, on the scale of the final `estimator`."""
        X, y = rows.X, rows.sample.y
        rng = generator(self.random_state)
        final = positive_scores(estimator, X, positive)

        def held_out_scores(train: Counts, test: Counts) -> Floats:
            reference = train[stratified_sample(y[train], _MAX_REFERENCE_ROWS, rng)]
            scored = take(X, np.append(test, reference), len(y))
            new, own = np.split(positive_scores(fit_on(train), scored, positive), [len(test)])
            return carried_over(new, y[test], own, final[reference], y[reference], rng)

        scores = out_of_fold_scores(y, rows.splits(self.cv, rng), held_out_scores)
        candidates = rows.candidates(scores, is_prefit=False)
        if not isinstance(self.cv, Integral) or candidates.is_nearly_exact():
            return candidates
        for j in [effect.column for effect in rows.date_effects if effect.is_trend]:
            changed = positive_scores(estimator, _with_column_reversed(X, j), positive)
            if not np.allclose(final, changed):
                raise RocfrontError(
                    f"The estimator uses the date {rows.sources[j].name!r}, in which the risk has "
                    "a trend, so its rates would not hold for later rows. Drop that column, or fit "
                    "the estimator on earlier rows and give the latest with cv='prefit'. If new "
                    "rows will have dates in the same range, pass groups=range(len(y))."
                )
        return candidates


class _Rows:
    """The user's table, with the independent units and the dates that its folds must respect.

    Attributes
    ----------
    observed : Sample
        The `observations` of the table, in the groups that it shows if none are given.
    source : ndarray
        The row of each observation.
    """

    def __init__(self, X: Any, fingerprints: Floats, sample: Sample) -> None:
        self.X = X
        self.fingerprints = fingerprints
        self.sample = sample
        self._table, self.sources = described_table(X, fingerprints)
        units = find_units(self._table, self.sources, sample.y) if sample.groups is None else None
        grouped = sample if units is None else replace(sample, groups=units.groups)
        self.source, self.observed = observations(fingerprints, grouped)
        self.are_dependent = copied_share(self.observed) >= FEW_COPIES

    @cached_property
    def date_effects(self) -> list[DateEffect]:
        """The dates on which the label depends."""
        if self.sample.declared_independent:
            return []
        return date_effects(self._table[self.source], self.sources, self.observed)

    def splits(self, cv: Any, rng: np.random.Generator) -> list[Split]:
        """Return the training and test rows of each fold, without the rows of weight 0."""
        sample = self.sample
        if isinstance(cv, Integral):
            return self._own_splits(check_count("cv", cv, 2), rng)
        if type(cv) in (KFold, StratifiedKFold) and sample.groups is None and self.are_dependent:
            # These splitters would divide copies and inferred groups.
            return self._own_splits(cv.n_splits, rng)
        if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
            raise RocfrontError(
                f"cv is {cv!r}. Give a number of folds, a splitter, a list of splits or 'prefit'."
            )
        every = np.arange(len(sample))
        has_weight = sample.row_weights > 0
        units = every if sample.groups is None else sample.groups
        splits = []
        for split in check_cv(cv).split(self.X, sample.y, sample.groups):
            train, test = (every[part][has_weight[part]] for part in split)
            if np.isin(units[test], units[train]).any():
                unit = "row" if sample.groups is None else "group"
                raise RocfrontError(
                    f"cv puts a {unit} on both sides of a split, which flatters the rates. Give a "
                    "number of folds, or a splitter such as StratifiedGroupKFold."
                )
            splits.append((train, test))
        return splits

    def candidates(self, scores: Floats, *, is_prefit: bool) -> Candidates:
        """Return the thresholds on the rows' held-out scores, which are NaN if never held out."""
        scores = scores[self.source]
        held_out = self.observed.y[~np.isnan(scores)]
        if held_out.all() or not held_out.any():
            raise RocfrontError(
                "No fold holds out a row of one class while it trains on both. Give at least two "
                "rows of each class, from different groups, or another cv."
            )
        if is_prefit:
            return Candidates.from_scores(scores, self.observed, "calibration rows")
        return score_candidates(scores, self.observed, "out-of-fold rows")

    def _own_splits(self, folds: int, rng: np.random.Generator) -> list[Split]:
        """Return stratified folds of whole units, or periods if the label depends on a date."""
        rows = np.flatnonzero(self.sample.row_weights > 0)
        groups = self.observed.groups
        units = rows if groups is None else groups[np.searchsorted(self.source, rows)]
        fold_of = assign_stratified_group_folds(self.sample.y[rows], units, folds, rng)
        if self.date_effects:
            j = self.date_effects[0].column
            times = row_dates(self._table, self.sources).get(j, self._table[:, j])
            unit_times = pd.Series(times[rows]).groupby(units).transform("mean")
            periods = np.ceil(unit_times.rank(pct=True).to_numpy() * folds) - 1
            fold_of = np.where(np.isnan(periods), fold_of, periods)
        return [(rows[fold_of != fold], rows[fold_of == fold]) for fold in range(folds)]


def _shifted(model: ThresholdModel, choice: float, X: Any) -> ThresholdModel:
    """Shift the scores and thresholds of `model`, so that `choice` fires on the scores above 0."""
    choices = np.array(model.candidates.choices)
    position = model.candidates.choices.index(choice)
    if math.isinf(choice):
        # An infinite shift would lose the ranking, so go well beyond every known score instead.
        known = np.append(model.features(X), choices[np.isfinite(choices)])
        margin = np.ptp(known) + 1
        choices[position] = known.max() + margin if choice > 0 else known.min() - margin
    # Shift the highest score that each threshold passes, so that rounding cannot make it fire.
    is_finite = np.isfinite(choices)
    offset = math.nextafter(choices[position], -math.inf)
    highest_passed = np.nextafter(choices[is_finite], -np.inf) - offset
    choices[is_finite] = np.nextafter(highest_passed, np.inf)
    candidates = replace(model.candidates, choices=choices.tolist())
    return replace(model, candidates=candidates, offset=offset)


def _checked_table(X: Any, labels: NDArray[Any]) -> Any:
    """Return `X` in a form whose rows can be selected, or raise unless it has one per label."""
    if row_count(X) is None:
        X = np.asarray(X)
    rows = row_count(X)
    if rows is None:
        raise RocfrontError(f"X is {X.tolist()!r}. Give a table with one row per label.")
    check_same_rows(range(rows), labels)
    return X.tocsr() if sparse.issparse(X) else X


def _with_column_reversed(X: Any, j: int) -> Any:
    if isinstance(X, pd.DataFrame):
        changed = X.copy()
        changed.isetitem(j, X.iloc[::-1, j].array)
    else:
        changed = np.array(X)
        changed[:, j] = changed[::-1, j].copy()
    return changed
