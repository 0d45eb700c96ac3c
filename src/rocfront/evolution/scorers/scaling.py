"""Imputation and standardisation, fitted on training rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfront.arrays import Floats
from rocfront.base.inputs import column_names, feature_matrix
from rocfront.errors import RocfrontError, suggest
from rocfront.evolution.scorers.saved import damaged, field, numbers
from rocfront.pickling import PickledByName

_IMPUTERS: dict[str, Any] = {"median": np.median, "mean": np.mean}


@dataclass(frozen=True, eq=False)
class Scaling(PickledByName):
    """Replace a missing value by `fill`, subtract `center` and divide by `scale`, per column."""

    fill: Floats
    center: Floats
    scale: Floats
    names: tuple[str, ...] | None = None

    @classmethod
    def fit(cls, X: Any, impute: str = "median", standardize: bool = True) -> Self:
        """Learn from `X`. A constant column keeps scale 1, and an empty one is filled with 0."""
        if not isinstance(impute, str) or impute not in _IMPUTERS:
            raise RocfrontError(f"impute is {impute!r}. {suggest(impute, _IMPUTERS)}")
        if not isinstance(standardize, bool | np.bool_):
            raise RocfrontError(f"standardize is {standardize!r}. Give True or False.")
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
        """Return the imputed and standardised rows. Data frames are matched by column name."""
        matrix = feature_matrix(X, self.names)
        if matrix.shape[1] != self.n_features:
            raise RocfrontError(
                f"X has {matrix.shape[1]} columns, and the training rows had {self.n_features}. "
                "Give the same columns in the same order."
            )
        with np.errstate(over="ignore"):
            return (np.where(np.isnan(matrix), self.fill, matrix) - self.center) / self.scale

    def to_dict(self) -> dict[str, Any]:
        """Return plain lists, fit for strict JSON."""
        return {
            "names": None if self.names is None else list(self.names),
            "fill": self.fill.tolist(),
            "center": self.center.tolist(),
            "scale": self.scale.tolist(),
        }

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        """Check and rebuild what `to_dict` returned."""
        fill = numbers(saved, "fill", None)
        center, scale = numbers(saved, "center", len(fill)), numbers(saved, "scale", len(fill))
        if (scale <= 0).any():
            raise damaged("a scale is not positive")
        names = field(saved, "names")
        if names is None:
            return cls(fill, center, scale)
        texts = isinstance(names, list) and all(isinstance(name, str) for name in names)
        if not texts or not len(set(names)) == len(names) == len(fill):
            raise damaged("'names' does not name each column once")
        return cls(fill, center, scale, tuple(names))


def _statistics(column: Floats, impute: str) -> tuple[float, float, float]:
    missing = np.isnan(column)
    known = column[~missing]
    if len(known) == 0:
        return 0.0, 0.0, 1.0
    if known.min() == known.max():
        return known[0], known[0], 1.0
    # Dividing by a power of two is exact, and keeps the squares from overflowing or vanishing.
    unit = np.ldexp(1.0, np.frexp(np.abs(known).max())[1] - 1)
    fill = _IMPUTERS[impute](known / unit)
    filled = np.where(missing, fill, column / unit)
    return fill * unit, filled.mean() * unit, filled.std() * unit or 1.0
