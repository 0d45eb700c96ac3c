"""The classifiers for which the study can evolve data sets, and the ways in which it does."""

from typing import Any

CONTENDERS: dict[str, dict[str, Any]] = {
    "linear_svm": {
        "about": "Linear SVM",
        "estimator": "sklearn.svm.SVC",
        "params": {"kernel": "linear"},
    },
    "rbf_svm": {"about": "RBF SVM", "estimator": "sklearn.svm.SVC"},
    "knn": {
        "about": "5-NN",
        "estimator": "sklearn.neighbors.KNeighborsClassifier",
        "params": {"n_neighbors": 5},
    },
    "tree": {
        "about": "Tree",
        "estimator": "sklearn.tree.DecisionTreeClassifier",
        "params": {"random_state": 0},
    },
    "rule": {
        "about": "Short rule",
        "estimator": "rocfront.BooleanRuleClassifier",
        "params": {"random_state": 0},
    },
    "logistic": {"about": "Logistic", "estimator": "sklearn.linear_model.LogisticRegression"},
    "naive_bayes": {"about": "Naive Bayes", "estimator": "sklearn.naive_bayes.GaussianNB"},
}
"""The built-in ones, declared as an entry of the config would declare them."""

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

_LINEAR_MODELS = (
    "sklearn.linear_model.",
    "sklearn.svm.LinearSVC",
    "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
)

LONGER = "_longer"
"""Ends the name of a protocol that runs for `figure1_factor` times the generations."""

SEVERAL = "several"
"""Stands for the rival of a search, or of a job, that has more than one."""


def own_errors(declared: dict[str, Any]) -> list[str]:
    """Return the complexity measures that are defined as a loss or an error of this classifier."""
    path = declared["estimator"].replace(":", ".")
    has_linear_kernel = declared.get("params", {}).get("kernel") == "linear"
    if path.startswith(_LINEAR_MODELS) or (path.startswith("sklearn.svm.") and has_linear_kernel):
        return ["L1", "L2", "L3"]
    return ["N3", "N4"] if path == "sklearn.neighbors.KNeighborsClassifier" else []
