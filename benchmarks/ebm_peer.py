"""interpret's explainable boosting machine, on one thread."""

from sklearn.compose import make_column_transformer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder


def EBM(random_state=0, **params):
    """`ExplainableBoostingClassifier`, which takes very long over thousands of categories.

    A column of more than 255 is target-encoded.
    """
    from interpret.glassbox import ExplainableBoostingClassifier

    def many_categories(X):
        return [name for name in X.select_dtypes("category") if X[name].nunique() > 255]

    folds = StratifiedKFold(shuffle=True, random_state=random_state)
    encode = make_column_transformer(
        (TargetEncoder(cv=folds), many_categories), remainder="passthrough"
    )
    model = ExplainableBoostingClassifier(random_state=random_state % 2**31, n_jobs=1, **params)
    return make_pipeline(encode.set_output(transform="pandas"), model)
