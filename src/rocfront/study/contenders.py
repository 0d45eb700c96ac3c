"""The classifiers for which the study can evolve data sets, and the ways in which it does."""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Contender(NamedTuple):
    title: str
    estimator: str
    """The class, by its import path."""
    parameters: dict[str, Any]
    own_errors: tuple[str, ...] = ()
    """The complexity measures that are defined as a loss or an error of its kind of classifier."""


_LINEAR = ("L1", "L2", "L3")

CONTENDERS = {
    "linear_svm": Contender("Linear SVM", "sklearn.svm.SVC", {"kernel": "linear"}, _LINEAR),
    "rbf_svm": Contender("RBF SVM", "sklearn.svm.SVC", {}),
    "knn": Contender(
        "5-NN", "sklearn.neighbors.KNeighborsClassifier", {"n_neighbors": 5}, ("N3", "N4")
    ),
    "tree": Contender("Tree", "sklearn.tree.DecisionTreeClassifier", {"random_state": 0}),
    "rule": Contender("Short rule", "rocfront.rule_search.classifier.BooleanRuleClassifier", {}),
    "logistic": Contender("Logistic", "sklearn.linear_model.LogisticRegression", {}, _LINEAR),
    "naive_bayes": Contender("Naive Bayes", "sklearn.naive_bayes.GaussianNB", {}),
}

PAPER_PAIR = ("rbf_svm", "linear_svm")

_PAPER_MUTATION = {"mutation": 1.0, "min_sigma": 0.0}

PROTOCOLS: dict[str, dict[str, Any]] = {
    "fixed": {"redraw_folds": False, "credit_below_chance": True},
    "redrawn": {"redraw_folds": True, "credit_below_chance": True},
    "strict": {"redraw_folds": True, "credit_below_chance": False},
    "unevolved": {"generations": 0, "repeats": 5},
    "paper_fixed": {"redraw_folds": False, "credit_below_chance": True, **_PAPER_MUTATION},
    "paper_redrawn": {"redraw_folds": True, "credit_below_chance": True, **_PAPER_MUTATION},
}
"""Arguments of `evolve_dataset`. The gap matrix and the complexity measures use `strict`.

Raway et al. do not say whether the folds stay fixed, so their mutation runs under both readings.
"""

FOLDS = 5

LONGER = "_longer"
"""Ends the name of a protocol that runs for `figure1_factor` times the generations."""

SEVERAL = "several"
"""Stands for the rival of a search, or of a job, that has more than one."""


def build_estimators(declared: dict[str, tuple[str, dict[str, Any]]]) -> dict[str, Any]:
    """Return an unfitted estimator for each name's import path and parameters."""
    return {name: resolve_name(path)(**parameters) for name, (path, parameters) in declared.items()}
