"""The names of the study's methods."""

EVOLVED = {"L": "linear", "GP": "tree"}
ABLATIONS = ["GP-VAL", "GP-DIV"]
MODELS = {
    "estimators": ["Ensemble", "Rule", "Combiner"],
    "baselines": ["Logistic", "SVM", "Forest", "Boosting"],
}
POOLS = ["L", "GP", "LRS"]
CONTROL = "shuffled"
"""The name of the data set whose labels are shuffled."""

METHODS = {
    "L": "evolved linear discriminants, on their training hull",
    "L-IBC": "the same pool, fused by IBC",
    "GP": "evolved expression trees, on their training hull",
    "GP-IBC": "the same pool, fused by IBC",
    "LRS": "least-squares discriminants on random columns, on their training hull",
    "LRS-IBC": "the same pool, fused by IBC",
    "SVM-P": "RBF support vector machines whose costs and width are evolved",
    "GP-VAL": "trees kept in an archive by their validation curves",
    "GP-VAL-IBC": "the same pool, fused by IBC",
    "GP-DIV": "trees selected for diversity",
    "GP-DIV-IBC": "the same pool, fused by IBC",
    "Ensemble": "rocfront's ROCEnsembleClassifier, a weighted vote of Boolean rules",
    "Rule": "rocfront's BooleanRuleClassifier, short rules on the columns",
    "Combiner": "rocfront's BooleanCombiner on the out-of-fold scores of Logistic and Boosting",
    "Logistic": "logistic regression",
    "SVM": "an RBF support vector machine, tuned by inner cross-validation",
    "Forest": "a random forest of 300 trees",
    "Boosting": "histogram gradient boosting",
}
