"""A declared classifier, pool generator or fusion, fitted to the rows of a fold."""

import random
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import FEW_COPIES, copied_share
from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.roc.counts import Sample
from rocfront.seeds import derive_seed, grouped_splits
from rocfront.study.data.folds import Fold
from rocfront.study.encoding import encoder
from rocfront.study.importing import build
from rocfront.study.job import Stopwatch


class ShapeError(RocfrontError):
    """An estimator returned an array of the wrong shape."""


def as_frame(X: Floats, fold: Fold) -> pd.DataFrame:
    """Return rows of a fold as a data frame, with the dtype `category` where it applies."""
    columns = {}
    for values, name, known in zip(X.T, fold.names, fold.categories, strict=True):
        if known is None:
            columns[name] = values
        else:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            columns[name] = pd.Categorical.from_codes(codes, known, name in fold.ordered)
    return pd.DataFrame(columns)


class Fitted:
    """The estimator of `declared`, fitted to `X` in its encoding, with the labels 0 and 1."""

    def __init__(
        self, declared: Document, X: pd.DataFrame, y: Booleans, groups: Counts | None, seed: int
    ) -> None:
        # A user's class may draw from the global generators.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        self._declared = declared
        self._seed = seed
        self._encoder = encoder(declared["encoding"]).fit(X)
        self.estimator = build(declared["estimator"], declared["params"], seed)
        arguments = {} if groups is None else _keep_groups_whole(self.estimator, y, groups, seed)
        self.estimator.fit(self.encode(X), y.astype(int), **arguments)

    def refitted(self, X: pd.DataFrame, y: Booleans, groups: Counts | None) -> "Fitted":
        """Return a new estimator with the same declaration and seed, fitted to other rows."""
        return Fitted(self._declared, X, y, groups, self._seed)

    def encode(self, X: pd.DataFrame) -> Any:
        """Return a copy of the rows as the estimator takes them."""
        return self._encoder.transform(X.copy())

    def scores(self, X: pd.DataFrame) -> Floats:
        """Return scores that rise toward the positive class, or decisions if there are none."""
        if hasattr(self.estimator, "decision_function"):
            return self._output("decision_function", X)
        probabilities = self.probabilities(X)
        return self._output("predict", X) if probabilities is None else probabilities

    def probabilities(self, X: pd.DataFrame) -> Floats | None:
        if not hasattr(self.estimator, "predict_proba"):
            return None
        return self._output("predict_proba", X)

    def decisions(self, X: pd.DataFrame) -> Booleans | None:
        return self._output("predict", X) > 0 if hasattr(self.estimator, "predict") else None

    def member_scores(self, X: pd.DataFrame) -> Floats:
        """Return a pool's scores, with a column for each member. Such a score may be NaN."""
        found = self.estimator.transform(self.encode(X))
        scores = np.asarray(found.toarray() if hasattr(found, "toarray") else found, dtype=float)
        if scores.ndim != 2 or len(scores) != len(X) or not scores.shape[1]:
            raise ShapeError(
                f"transform returned the shape {scores.shape} for {len(X)} rows. Make it return "
                "a column of scores for each member of the pool."
            )
        return self._rounded(np.nan_to_num(scores, nan=np.nan))

    def rule_decisions(self, X: pd.DataFrame) -> Booleans:
        """Return a fusion's decisions, with a column for each of its rules."""
        found = np.asarray(self.estimator.decisions(self.encode(X)))
        if found.ndim != 2 or len(found) != len(X) or not np.isin(found, (0, 1)).all():
            raise ShapeError(
                f"decisions returned {found.dtype} of the shape {found.shape} for {len(X)} rows. "
                "Make it return a column of Booleans for each rule."
            )
        return found.astype(bool)

    def _output(self, method: str, X: pd.DataFrame) -> Floats:
        found = np.asarray(getattr(self.estimator, method)(self.encode(X)), dtype=float)
        if found.shape not in [(len(X),), (len(X), 1), (len(X), 2)]:
            raise ShapeError(
                f"{method} returned the shape {found.shape} for {len(X)} rows. Make it return a "
                "number for each row, or one for each row and class."
            )
        values = found.reshape(len(X), -1)[:, -1]
        if np.isnan(values).any():
            raise RocfrontError(
                f"{method} returned NaN for some rows. Make it return a number for every row, or "
                "set `encoding: onehot`, which imputes missing values."
            )
        return self._rounded(np.nan_to_num(values))

    def _rounded(self, values: Floats) -> Floats:
        decimals = self._declared["decimals"]
        return values if decimals is None else values.round(decimals)


def fit_to_fold(method: str, declared: Document, fold: Fold, seed: int, watch: Stopwatch) -> Fitted:
    """Fit a method to the training rows, and time that. `seed` is the study's."""
    train = as_frame(fold.train, fold)
    own_seed = derive_seed(seed, **fold.label(method))
    with watch.timing():
        return Fitted(declared, train, fold.y, fold.groups, own_seed)


def _keep_groups_whole(estimator: Any, y: Booleans, groups: Counts, seed: int) -> dict[str, Any]:
    """Make the inner splits of `estimator` respect `groups`, and return arguments for its fit."""
    if isinstance(estimator, Pipeline):
        return {
            f"{name}__{keyword}": values
            for name, step in estimator.steps
            for keyword, values in _keep_groups_whole(step, y, groups, seed).items()
        }
    if hasattr(estimator, "fit") and has_fit_parameter(estimator, "groups"):
        return {"groups": groups}
    if copied_share(Sample(y, groups=groups)) < FEW_COPIES or not hasattr(estimator, "get_params"):
        return {}
    parameters = estimator.get_params(deep=False)
    if parameters.get("early_stopping") == "auto":
        # It would hold out random rows of a large table.
        estimator.set_params(early_stopping=False)
    cv = parameters.get("cv", "")
    if cv is None or isinstance(cv, int | KFold | StratifiedKFold):
        estimator.set_params(cv=grouped_splits(y, groups, check_cv(cv).get_n_splits(), seed))
    return {"groups": groups} if isinstance(cv, GroupKFold | StratifiedGroupKFold) else {}
