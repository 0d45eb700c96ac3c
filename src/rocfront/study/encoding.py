"""How a fold's data frame, with its categories and missing values, reaches an estimator."""

from typing import Any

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
