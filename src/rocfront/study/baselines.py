"""The scikit-learn models that rocfront's estimators are measured against."""

from functools import partial
from itertools import product
from operator import itemgetter
from typing import Any

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from rocfront import roc
from rocfront.arrays import Booleans, Floats
from rocfront.distances import squared_distances
from rocfront.evolution.size_limits import proportional_sample
from rocfront.study import rbf
from rocfront.study.forest import Forest
from rocfront.study.svms import fit_machine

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
        "Forest": make_pipeline(encode, Forest(300, seed)),
        "Boosting": boosting,
    }
    return models[method].fit(X, y)


def _tuned_svm(encode: Any, X: Any, y: Booleans, seed: int) -> Any:
    """Choose C and gamma by inner 3-fold AUC. Large sets are sampled, as the cost is quadratic."""
    encoded = encode.fit_transform(X)
    snap = FunctionTransformer(partial(rbf.on_grid, step=rbf.grid_step(encoded)))
    encoded, rng = snap.fit_transform(encoded), np.random.default_rng(seed)
    tuning, final = (proportional_sample(y, n, rng, _RARE_ROWS) for n in (_TUNING_ROWS, _SVM_ROWS))
    C, gamma = _grid_search(encoded[tuning], y[tuning], seed)
    return make_pipeline(encode, snap, SVC(C=C, gamma=gamma).fit(encoded[final], y[final]))


def _grid_search(X: Floats, y: Booleans, seed: int) -> tuple[float, float]:
    """Return the C and gamma that ``GridSearchCV`` chooses, but compute distances only once."""
    gammas = [factor / X.shape[1] for factor in (0.1, 0.3, 1, 3)]
    grid = list(product((0.1, 1, 10, 100), gammas))
    inner = StratifiedKFold(min(3, int(y.sum()), int((~y).sum())), shuffle=True, random_state=seed)
    total = np.zeros(len(grid))
    for train, test in inner.split(X, y):
        within, across = (squared_distances(X[train], X[rows]) for rows in (train, test))
        machines = (fit_machine(within, y[train], gamma, C, C) for C, gamma in grid)
        total += [roc.auc(rbf.decision(machine, across), y[test]) for machine in machines]
    return grid[int(total.round(12).argmax())]
