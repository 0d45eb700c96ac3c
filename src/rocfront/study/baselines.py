"""The study's baselines: a random forest, histogram gradient boosting and a tuned RBF SVM."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.distances import squared_distances
from rocfront.fast_paths import solve_svm
from rocfront.roc import curves
from rocfront.seeds import grouped_splits, proportional_sample
from rocfront.study import rbf
from rocfront.study.encoding import encoder
from rocfront.study.forest import Forest

_TUNING_ROWS = 4000
_RARE_ROWS = 100
_SVM_ROWS = 20_000


def random_forest(n_estimators: int = 100, random_state: int = 0, **params: Any) -> Any:
    """Return a ``RandomForestClassifier``, or the faster `Forest` if only its size is set."""
    if not params and isinstance(n_estimators, int) and n_estimators > 0:
        return Forest(n_estimators, random_state)
    return RandomForestClassifier(n_estimators, random_state=random_state, **params)


def histogram_boosting(random_state: int | None = None, **params: Any) -> Any:
    """Return ``HistGradientBoostingClassifier(**params)`` for any data frame."""
    boosting = HistGradientBoostingClassifier(random_state=random_state, **params)
    return make_pipeline(_NativeIfPossible(), boosting)


class _NativeIfPossible(TransformerMixin, BaseEstimator):
    """Boosting takes categories and missing values as they are, unless empty or too many."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        high_cardinality = (X.select_dtypes("category").nunique() > 255).any()
        self.encoder_ = encoder("onehot").fit(X) if high_cardinality else None
        self.columns_ = list(X.columns[X.notna().any()])
        return self

    def transform(self, X: pd.DataFrame) -> Any:
        return X[self.columns_] if self.encoder_ is None else self.encoder_.transform(X)


class TunedSVM:
    """Chooses C and gamma by inner 3-fold AUC. Large sets are sampled, as the cost is quadratic."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Floats, y: Counts, groups: Counts | None = None) -> Self:
        self.step_, rng = rbf.grid_step(X), np.random.default_rng(self.random_state)
        X, labels = rbf.on_grid(X, self.step_), y.astype(bool)
        sizes = _TUNING_ROWS, _SVM_ROWS
        tuning, final = (proportional_sample(labels, size, rng, _RARE_ROWS) for size in sizes)
        splits = _splits(
            labels[tuning], None if groups is None else groups[tuning], self.random_state
        )
        C, gamma = _grid_search(X[tuning], labels[tuning], splits)
        self.machine_ = SVC(C=C, gamma=gamma).fit(X[final], y[final])
        return self

    def decision_function(self, X: Floats) -> Floats:
        return self.machine_.decision_function(rbf.on_grid(X, self.step_))

    def predict(self, X: Floats) -> Counts:
        return self.machine_.predict(rbf.on_grid(X, self.step_))


def _splits(y: Booleans, groups: Counts | None, seed: int) -> list[tuple[Counts, Counts]]:
    if groups is not None and len(np.unique(groups)) < len(y):
        return grouped_splits(y, groups, 3, seed)
    inner = StratifiedKFold(min(3, int(y.sum()), int((~y).sum())), shuffle=True, random_state=seed)
    return list(inner.split(y, y))


def _grid_search(
    X: Floats, y: Booleans, splits: list[tuple[Counts, Counts]]
) -> tuple[float, float]:
    """Return the C and gamma that ``GridSearchCV`` chooses, but compute each kernel once."""
    costs = [0.1, 1, 10, 100]
    gammas = [factor / X.shape[1] for factor in (0.1, 0.3, 1, 3)]
    total = np.zeros((len(costs), len(gammas)))
    for train, test in splits:
        within = squared_distances(X[train], X[train])
        across = squared_distances(X[train], X[test])
        for j, gamma in enumerate(gammas):
            kernel = rbf.exp(within, -gamma)
            for i, C in enumerate(costs):
                machine = {"gamma": gamma, **solve_svm(kernel, y[train], [C, C])._asdict()}
                total[i, j] += curves.auc(rbf.decision(machine, across), y[test])
    best_cost, best_gamma = divmod(int(total.round(12).argmax()), len(gammas))
    return costs[best_cost], gammas[best_gamma]
