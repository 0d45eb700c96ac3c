"""The scikit-learn models that rocfront's estimators are measured against."""

from operator import itemgetter
from typing import Any

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from rocfront.arrays import Booleans

_TUNING_ROWS = 4000
_RARE_ROWS = 100
_SVM_ROWS = 20_000


def encoder() -> Any:
    """Return a transformer that one-hot encodes categories, and imputes and scales the rest."""
    return make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=100),
            make_column_selector(dtype_include="category"),
        ),
        remainder=make_pipeline(
            SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
        ),
    )


def baseline(method: str, X: Any, y: Booleans, seed: int) -> Any:
    """Fit a baseline to a data frame, whose categorical columns have the dtype `category`."""
    encode = encoder()
    if method == "SVM":
        return _tuned_svm(encode, X, y, seed)
    # Boosting takes categories and missing values natively, unless empty or of high cardinality.
    high_cardinality = (X.select_dtypes("category").nunique() > 255).any()
    kept = FunctionTransformer(itemgetter(list(X.columns[X.notna().any()])))
    boosting = make_pipeline(
        encode if high_cardinality else kept, HistGradientBoostingClassifier(random_state=seed)
    )
    models = {
        "Logistic": make_pipeline(encode, LogisticRegression(max_iter=2000)),
        "Forest": make_pipeline(encode, RandomForestClassifier(300, random_state=seed)),
        "Boosting": boosting,
    }
    return models[method].fit(X, y)


def _tuned_svm(encode: Any, X: Any, y: Booleans, seed: int) -> Any:
    """Choose C and gamma by inner 3-fold AUC. Large sets are sampled, as the cost is quadratic."""
    encoded = encode.fit_transform(X)
    grid = {"C": [0.1, 1, 10, 100], "gamma": np.array([0.1, 0.3, 1, 3]) / encoded.shape[1]}
    inner = StratifiedKFold(min(3, int(y.sum()), int((~y).sum())), shuffle=True, random_state=seed)
    tuning, final = (_sample(y, size, seed) for size in (_TUNING_ROWS, _SVM_ROWS))
    search = GridSearchCV(SVC(), grid, scoring="roc_auc", cv=inner, refit=False)
    best = search.fit(encoded[tuning], y[tuning]).best_params_
    return make_pipeline(encode, SVC(**best).fit(encoded[final], y[final]))


def _sample(y: Booleans, size: int, seed: int) -> Any:
    if len(y) <= size + 2:
        return slice(None)
    rows = next(StratifiedShuffleSplit(1, train_size=size, random_state=seed).split(y, y))[0]
    # In proportion, a very rare class would all but vanish from the sample.
    rare = np.flatnonzero(y == (y.mean() < 0.5))
    return rows if np.isin(rare, rows).sum() >= _RARE_ROWS else np.union1d(rows, rare[:_RARE_ROWS])
