"""Boolean combination of a user's own detectors, as a scikit-learn estimator."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.core import cross_fitting
from rocfront.core.classifier import ROCClassifier
from rocfront.core.cross_fitting import Rules
from rocfront.core.duplicates import TrainingSet, learning_weights, resample
from rocfront.core.model import Encoding
from rocfront.errors import RocfrontError, check_count, check_number
from rocfront.ibc.algorithm import PUBLISHED_THRESHOLDS, ibc
from rocfront.ibc.chains import ChainForest
from rocfront.ibc.model import CombinerModel
from rocfront.ibc.stepwise import Combination, combine_stepwise, count_chains, fold_rows
from rocfront.messages import suggest
from rocfront.roc import curves
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Sample

_ORDERS = ("auto", "given", "best")
_MAX_RESAMPLED_SCORES = 20_000_000


class BooleanCombiner(ROCClassifier):
    """Fuse detectors' scores into Boolean rules, one for each operating point.

    Each column of ``X`` is one detector: on any scale, in either direction, crisp or continuous.
    Tests ``score >= threshold`` are joined one at a time, by ten Boolean functions. Every operating
    point is such a chain of tests, and exports as text, SQL or Python.

    By default the search is stepwise, and made for low false positive rates. Each step adds the
    best test of any detector, and is kept only if it gains on held-out folds. With
    ``thresholds=100`` it is Iterative Boolean Combination (IBC) [1]_ as used in [2]_, which takes
    the detectors in turn and keeps all that reaches the ROC convex hull of the training rows.

    Parameters
    ----------
    thresholds : int or "auto", default="auto"
        A number selects IBC, with at most that many thresholds per detector, at quantiles of its
        scores. "auto" selects the stepwise search, whose thresholds are dense in the tails of each
        class and lie between observed scores.
    max_steps : int, default=None
        The maximum number of tests in a chain; None sets no limit. The stepwise search stops by
        itself when more tests gain nothing on held-out folds.
    max_passes : int, default=10
        The maximum number of passes over the detectors. A pass is one step for each detector.
    tolerance : float, default=0.001
        IBC stops after a pass that gains less training AUC than this. The stepwise search stops
        after two steps that gain no more held-out AUC, with the FPR on a logarithmic scale.
    order : {"auto", "given", "best"}, default="auto"
        The order in which IBC combines the detectors: that of the columns, or by decreasing area
        under their own ROC convex hull. A chain uses up its steps on the early detectors, so "auto"
        is "best" if `max_steps` is set, and otherwise "given". The stepwise search has no order, so
        "given" and "best" select IBC, by default with 100 thresholds.
    pos_label : label, default=None
        The positive class. A goal, a curve and a constraint need it, unless the labels are a pair
        such as 0 and 1, or no and yes. Otherwise the label that sorts last stands in for it.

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
    ROCEnsembleClassifier : A more accurate model, which exports only with `max_rules`.
    EvolvedPool : Evolve a pool of classifiers whose scores can be combined in a pipeline.

    Notes
    -----
    Infinite scores are allowed. A test on a missing score is false, so its negation is true, and
    reads ``score < threshold or missing``.

    `predict` uses the vertex with the best balanced accuracy on the training rows. Either search
    runs again without each of three folds, and the rates of an operating point are those that the
    folds predict for new rows. If the detectors are fitted models, fit the combiner on their
    out-of-fold scores.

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
    >>> point = model.operating_point()
    >>> point.fpr, point.tpr
    (0.0, 1.0)
    >>> point.predict(pd.DataFrame({"amount": [9, 9], "trust": [0, 7]}))
    array([1, 0])
    """

    _takes_scores = True

    def __init__(
        self,
        thresholds: int | str = "auto",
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

    def _fit(self, matrix: Floats, sample: Sample, encoding: Encoding) -> CombinerModel:
        if self.order not in _ORDERS:
            raise RocfrontError(f"order is {self.order!r}. {suggest(self.order, _ORDERS)}")
        if not isinstance(self.thresholds, Integral) and str(self.thresholds) != "auto":
            raise RocfrontError(
                f"thresholds is {self.thresholds!r}. Give 'auto' or a whole number of at least 2."
            )
        training = TrainingSet.of(matrix, sample)
        if isinstance(self.thresholds, str) and self.order == "auto":
            combination = self._combine_stepwise(training)
        else:
            combination = self._cross_fit_ibc(self._combine_in_order(matrix, sample), training)
        return CombinerModel(encoding, _candidates(combination, training), combination.forest)

    def _combine_stepwise(self, training: TrainingSet) -> Combination:
        steps = check_count("max_passes", self.max_passes, 1) * training.matrix.shape[1]
        if self.max_steps is not None:
            steps = min(steps, check_count("max_steps", self.max_steps, 1))
        return combine_stepwise(training, steps, check_number("tolerance", self.tolerance, 0, 1))

    def _cross_fit_ibc(self, forest: ChainForest, training: TrainingSet) -> Combination:
        folds = []
        for rows in fold_rows(training):
            inner = self._combine_in_order(training.matrix[rows], training.sample[rows])
            folds.append(count_chains(inner, training, rows))
        trained = count_chains(forest, training, np.ones(len(training.y), dtype=bool)).trained
        expected = trained.counts + cross_fitting.optimism(trained, folds)
        return Combination(forest, trained, expected, folds)

    def _combine_in_order(self, matrix: Floats, sample: Sample) -> ChainForest:
        # IBC itself has no use for groups, and counts duplicates as published.
        y = sample.y
        if sample.weights is not None or sample.amounts is not None:
            limit = max(_MAX_RESAMPLED_SCORES // max(matrix.shape[1], 20), 2 * len(y))
            drawn = resample(y, learning_weights(sample), limit)
            matrix, y = matrix[drawn], y[drawn]
        by_auc = self.order == "best" or (self.order == "auto" and self.max_steps is not None)
        thresholds = PUBLISHED_THRESHOLDS if isinstance(self.thresholds, str) else self.thresholds
        return ibc(
            matrix,
            y,
            thresholds=thresholds,
            tolerance=self.tolerance,
            max_passes=self.max_passes,
            max_steps=self.max_steps,
            order=best_first(matrix, y) if by_auc else None,
        )


def best_first(scores: Floats, y: Booleans) -> list[int]:
    """Return the columns of `scores` by decreasing `hull_auc`; ties keep their order."""
    return sorted(range(scores.shape[1]), key=lambda member: -hull_auc(scores[:, member], y))


def hull_auc(scores: Floats, y: Booleans) -> float:
    """Return the area under the ROC convex hull of one member's tests and their negations."""
    negatives, positives = int((~y).sum()), int(y.sum())
    known = ~np.isnan(scores)
    negative, positive = np.sort(scores[known & ~y]), np.sort(scores[known & y])
    # Only a threshold at a positive's score can give a vertex. Negated tests also fire on NaN.
    ranks = np.arange(len(positive) + 1)
    at_least = np.append(0, len(negative) - negative.searchsorted(positive)[::-1]), ranks
    below = (
        negatives - len(negative) + np.append(0, negative.searchsorted(positive, side="right")),
        positives - len(positive) + ranks,
    )
    fp, tp = np.concatenate([at_least, below], axis=1)
    # Points under the diagonal, or under the next point, need not go through the hull.
    kept = (tp * negatives > fp * positives) & np.append(fp[1:] != fp[:-1], True)
    kept[len(positive)] = True
    return curves.hull_area(fp[kept], tp[kept], negatives, positives)


def _candidates(combination: Combination, training: TrainingSet) -> Candidates:
    """Return every chain as an operating point. A goal takes only those of a justified length."""
    forest, trained, expected, folds = combination
    matrix, sample = training.matrix, training.sample
    # Shorter chains come first, so that they win ties between equal operating points.
    ids = trained.lengths.argsort(kind="stable")
    chains = Rules(trained.counts[:, ids], trained.lengths[ids], trained.totals)
    expected = expected[:, ids]
    counts = chains.counts.astype(np.int64)
    if not training.is_plain:
        counts = np.array(forest.counts(matrix, sample.y, ids, sample.weights))
    amounts = None
    if sample.gains is not None:
        amounts = forest.counts(matrix, sample.y, ids, sample.gains)[1]
    fp, tp = expected
    longest = cross_fitting.justified_length(fp, tp, chains.lengths, chains.totals)
    merit = np.where(chains.lengths <= longest, tp, 0)
    found = cross_fitting.rule_candidates(training, counts, amounts, chains, expected, merit, folds)
    return replace(found, choices=ids.tolist())
