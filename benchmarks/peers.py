"""Other libraries' classifiers, at their defaults on one thread, made to take any data frame."""

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer


class CatBoost:
    """`CatBoostClassifier`, told which columns are categories. It wants none of those missing."""

    def __init__(self, random_state=0, **params):
        from catboost import CatBoostClassifier

        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        self.model = CatBoostClassifier(random_state=random_state, **quiet, **params)

    def fit(self, X, y):
        self.categories = list(X.select_dtypes("category"))
        self.model.fit(self._coded(X), y, cat_features=self.categories)
        return self

    def predict_proba(self, X):
        return self.model.predict_proba(self._coded(X))

    def predict(self, X):
        return self.model.predict(self._coded(X))

    def _coded(self, X):
        return X.assign(**{name: X[name].cat.codes for name in self.categories})


def LightGBM(random_state=0, **params):
    """`LGBMClassifier`, which refuses some characters in the names of columns."""
    from lightgbm import LGBMClassifier

    rename = FunctionTransformer(lambda X: X.set_axis(range(X.shape[1]), axis=1).add_prefix("x"))
    model = LGBMClassifier(random_state=random_state % 2**31, n_jobs=1, verbose=-1, **params)
    return make_pipeline(rename, model)
