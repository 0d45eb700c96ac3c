"""What a pool does to a table first: one-hot encoding, imputation and standardisation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.inputs import column_names, feature_matrix
from rocfront.documents import reporting_damage
from rocfront.errors import RocfrontError, check_flag
from rocfront.messages import suggest
from rocfront.pickling import PickledByName
from rocfront.saved_values import read_floats, read_texts, require

_IMPUTERS: dict[str, Any] = {"median": np.median, "mean": np.mean}

MAX_CATEGORIES = 32

Feature = tuple[int, int | None, str]
"""A column, the code of the category that is indicated or None for a number, and a name."""


@dataclass(frozen=True, eq=False)
class Scaling(PickledByName):
    """Per-column imputation and standardisation, as held by `Pool.scaling`.

    Attributes
    ----------
    fill : ndarray of shape (n_features,)
        The value that replaces NaN.
    center : ndarray of shape (n_features,)
        The value that is subtracted after imputation.
    scale : ndarray of shape (n_features,)
        The positive value by which the centred column is divided.
    names : tuple of str or None
        The column names, if the training data was a DataFrame.
    """

    fill: Floats
    center: Floats
    scale: Floats
    names: tuple[str, ...] | None = None

    @classmethod
    def fit(cls, X: Any, impute: str = "median", standardize: bool = True) -> Self:
        """Estimate the statistics of each column.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Numbers, with NaN where a value is missing. An all-NaN column is filled with 0.
        impute : {"median", "mean"}, default="median"
            The statistic that replaces a missing value.
        standardize : bool, default=True
            Whether to scale to mean 0 and variance 1. A constant column keeps scale 1.

        Returns
        -------
        Scaling
            The fitted preprocessing.
        """
        if not isinstance(impute, str) or impute not in _IMPUTERS:
            raise RocfrontError(f"impute is {impute!r}. {suggest(impute, _IMPUTERS)}")
        check_flag("standardize", standardize)
        matrix = feature_matrix(X)
        if len(matrix) == 0:
            raise RocfrontError("X has no rows. Give the training rows.")
        fill, center, scale = np.array([_statistics(column, impute) for column in matrix.T]).T
        if not standardize:
            center, scale = np.zeros_like(fill), np.ones_like(fill)
        return cls(fill, center, scale, column_names(X))

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return len(self.fill)

    def transform(self, X: Any) -> Floats:
        """Impute and standardise rows.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Raw values. The columns of a DataFrame are matched to `names`, if there are any.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The transformed rows.
        """
        matrix = feature_matrix(X, self.names)
        if matrix.shape[1] != self.n_features:
            raise RocfrontError(
                f"X has {matrix.shape[1]} columns, and the training rows had {self.n_features}. "
                "Give the same columns in the same order."
            )
        with np.errstate(over="ignore"):
            return (np.where(np.isnan(matrix), self.fill, matrix) - self.center) / self.scale

    def to_dict(self) -> dict[str, Any]:
        """Serialise the statistics.

        Returns
        -------
        dict
            The four attributes as JSON types.
        """
        return {
            "names": None if self.names is None else list(self.names),
            "fill": self.fill.tolist(),
            "center": self.center.tolist(),
            "scale": self.scale.tolist(),
        }

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        """Validate and deserialise the statistics.

        Parameters
        ----------
        saved : dict
            The result of `to_dict`.

        Returns
        -------
        Scaling
            The fitted preprocessing.
        """
        with reporting_damage("The saved pool"):
            fill = read_floats(saved["fill"], "fill")
            center = read_floats(saved["center"], "center", fill.shape)
            scale = read_floats(saved["scale"], "scale", fill.shape, low=math.ulp(0))
            require(len(fill), "It has no column.")
            if saved["names"] is None:
                return cls(fill, center, scale)
            names = read_texts(saved["names"], "names")
            require(
                len(set(names)) == len(names) == len(fill), "It does not name each column once."
            )
            return cls(fill, center, scale, names)


def _statistics(column: Floats, impute: str) -> tuple[float, float, float]:
    missing = np.isnan(column)
    known = column[~missing]
    if len(known) == 0:
        return 0.0, 0.0, 1.0
    if known.min() == known.max():
        return known[0], known[0], 1.0
    # Dividing by a power of two is exact, and keeps the squares from overflow and underflow.
    unit = np.ldexp(1.0, np.frexp(np.abs(known).max())[1] - 1)
    fill = _IMPUTERS[impute](known / unit)
    filled = np.where(missing, fill, column / unit)
    return fill * unit, filled.mean() * unit, filled.std() * unit or 1.0


def one_hot_features(
    train: Floats, names: Sequence[Any], categories: Sequence[Sequence[Any] | None]
) -> list[Feature]:
    """Keep each numeric column, and indicate the most frequent categories of each other one.

    A column of `train` that has `categories` holds their positions, a negative code, or NaN.
    """
    features: list[Feature] = []
    for j, (name, known) in enumerate(zip(names, categories, strict=True)):
        if known is None or np.isnan(train[:, j]).all():
            features.append((j, None, str(name)))
        elif not known:
            # Every category is pooled, so this indicator is never set.
            features.append((j, 0, str(name)))
        else:
            codes, counts = np.unique(train[train[:, j] >= 0, j], return_counts=True)
            common = codes[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]].astype(int)
            features += [(j, code, f"[{name} is {known[code]}]") for code in common.tolist()]
    return features


def one_hot(X: Floats, features: Sequence[Feature]) -> Floats:
    """Return a column per feature. A missing, rare or unseen category has no indicator set."""
    return np.column_stack(
        [X[:, j] if code is None else 1.0 * (X[:, j] == code) for j, code, _ in features]
    )
