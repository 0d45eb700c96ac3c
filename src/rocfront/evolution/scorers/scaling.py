"""Imputation and standardisation, fitted on training rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfront.arrays import Floats
from rocfront.core.inputs import column_names, feature_matrix
from rocfront.errors import RocfrontError, check_flag
from rocfront.evolution.scorers.deserialisation import corruption_error, read_array, read_field
from rocfront.messages import suggest
from rocfront.pickling import PickledByName

_IMPUTERS: dict[str, Any] = {"median": np.median, "mean": np.mean}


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
        fill = read_array(saved, "fill", None)
        center, scale = (
            read_array(saved, "center", len(fill)),
            read_array(saved, "scale", len(fill)),
        )
        if (scale <= 0).any():
            raise corruption_error("a scale is not positive")
        names = read_field(saved, "names")
        if names is None:
            return cls(fill, center, scale)
        texts = isinstance(names, list) and all(isinstance(name, str) for name in names)
        if not texts or not len(set(names)) == len(names) == len(fill):
            raise corruption_error("'names' does not name each column once")
        return cls(fill, center, scale, tuple(names))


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
