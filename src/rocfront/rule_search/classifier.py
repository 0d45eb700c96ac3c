"""Short rules on a user's own columns, as a scikit-learn estimator."""

from typing import Any

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.arguments import check_monotonic
from rocfront.core.classifier import ROCClassifier
from rocfront.core.duplicates import TrainingSet
from rocfront.core.model import Encoding
from rocfront.errors import check_count
from rocfront.roc.counts import Sample
from rocfront.rule_search.algorithm import search_rules
from rocfront.rule_search.columns import Domain
from rocfront.rule_search.model import RuleModel
from rocfront.seeds import RandomState, generator


class BooleanRuleClassifier(ROCClassifier):
    """A short and/or rule on the table's own columns for every operating point.

    A condition is a threshold on a numeric column or a set of categories, and states whether a
    missing value passes. A beam search finds a rule for each of several ratios of error costs, and
    a sweep of their thresholds fills the ROC front between them. Every operating point is one
    rule, and exports as text, SQL or Python.

    Parameters
    ----------
    max_conditions : int, default=5
        The maximum number of conditions in a rule. Rules are shorter if longer ones gain too little
        on held-out folds, and no rule has more than 32.
    monotonic_cst : dict or array-like of shape (n_features,), default=None
        Monotonic constraints, by column name or for every column in order. With 1, a higher value
        never turns a rule's decision from positive to negative; with -1, a lower one never does;
        0 is no constraint. The positive class is `pos_label_`. A constrained column must hold
        numbers, Booleans or ordered categories.
    pos_label : label, default=None
        The positive class. A goal, a curve and a constraint need it, unless the labels are a pair
        such as 0 and 1, or no and yes. Otherwise the label that sorts last stands in for it.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None, default=0
        Seeds the soft labels, and the folds of the cross-fitting. By default, equal data give equal
        rules.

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
    BooleanCombiner : Boolean rules on the scores of existing detectors.
    ROCEnsembleClassifier : A more accurate model, which exports only with `max_rules`.

    Notes
    -----
    Unless each class has over 2,000 rows, the search is regularised by soft labels: each label is
    mixed with the out-of-bag prediction of randomised trees, which resemble those of [1]_. Reported
    rates always count the real labels.

    A rule looks better on the rows that it was found on than it is. A search without each of five
    folds measures by how much, and operating points are chosen and stated by the corrected counts.

    `predict` uses the rule with the best regularised balanced accuracy, which need not be the best
    vertex of ``roc_``. Pure interactions such as parity can be missed among over 24 columns.

    References
    ----------
    .. [1] P. Geurts, D. Ernst and L. Wehenkel, "Extremely randomized trees", Machine Learning
       63(1), 3-42, 2006.

    Examples
    --------
    >>> import pandas as pd, rocfront
    >>> jobs = ["admin", "driver", "nurse", "retired", "student"]
    >>> X = pd.DataFrame([(age, job) for age in range(20, 70) for job in jobs])
    >>> X.columns = ["age", "job"]
    >>> y = (X["age"] >= 38) & X["job"].isin(["admin", "retired"])
    >>> model = rocfront.BooleanRuleClassifier(max_conditions=3).fit(X, y)
    >>> model.operating_point(max_fpr=0.05).to_text()
    'job in {admin, retired} and age >= 38'
    """

    # A pickle may lack this parameter.
    monotonic_cst: Any = None

    def __init__(
        self,
        max_conditions: int = 5,
        *,
        monotonic_cst: Any = None,
        pos_label: Any = None,
        random_state: RandomState = 0,
    ) -> None:
        self.max_conditions = max_conditions
        self.monotonic_cst = monotonic_cst
        self.pos_label = pos_label
        self.random_state = random_state

    def _fit(self, matrix: Floats, sample: Sample, encoding: Encoding) -> RuleModel:
        max_conditions = check_count("max_conditions", self.max_conditions, 1)
        monotonic = check_monotonic(self.monotonic_cst, encoding.columns).astype(np.int64)
        training = TrainingSet.of(matrix, sample)
        domains = Domain.of_schema(encoding.columns, monotonic, training)
        front = search_rules(training, domains, max_conditions, generator(self.random_state))
        return RuleModel(encoding, front.candidates, front.rules, front.balanced)
