"""How a fold's data frame, with its categories and missing values, reaches an estimator."""

from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler


def encoder(encoding: str) -> Any:
    """Return the transformer for a method's `encoding`.

    "onehot" encodes the categories, and imputes and scales the rest. "frame" changes nothing.
    """
    if encoding == "frame":
        return FunctionTransformer()
    return make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=100),
            make_column_selector(dtype_include="category"),
        ),
        remainder=make_pipeline(
            SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
        ),
    )


def histogram_boosting(random_state: int | None = None, **params: Any) -> Any:
    """Return ``HistGradientBoostingClassifier(**params)`` for any data frame."""
    from sklearn.ensemble import HistGradientBoostingClassifier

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
