"""The classifiers for which the study can evolve data sets, and the ways in which it does."""

from typing import Any, NamedTuple


class Contender(NamedTuple):
    title: str
    estimator: str
    """The class, by its import path."""
    parameters: dict[str, Any]


CONTENDERS = {
    "linear_svm": Contender("Linear SVM", "sklearn.svm.SVC", {"kernel": "linear"}),
    "rbf_svm": Contender("RBF SVM", "sklearn.svm.SVC", {}),
    "knn": Contender("5-NN", "sklearn.neighbors.KNeighborsClassifier", {"n_neighbors": 5}),
    "tree": Contender("Tree", "sklearn.tree.DecisionTreeClassifier", {"random_state": 0}),
    "rule": Contender("Short rule", "rocfront.rule_search.classifier.BooleanRuleClassifier", {}),
    "logistic": Contender("Logistic", "sklearn.linear_model.LogisticRegression", {}),
    "naive_bayes": Contender("Naive Bayes", "sklearn.naive_bayes.GaussianNB", {}),
}

PAPER_PAIR = ("rbf_svm", "linear_svm")

PROTOCOLS: dict[str, dict[str, Any]] = {
    "fixed": {"redraw_folds": False, "credit_below_chance": True},
    "redrawn": {"redraw_folds": True, "credit_below_chance": True},
    "strict": {"redraw_folds": True, "credit_below_chance": False},
    "unevolved": {"generations": 0, "repeats": 5},
}
"""`fixed` is the paper's. The gap matrix and the complexity measures use `strict`."""
