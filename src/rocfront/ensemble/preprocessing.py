"""Unsupervised preprocessing: imputation, one-hot encoding, standardisation and rank transform."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.core.privacy import MIN_CELL_ROWS
from rocfront.ensemble.searching import count_reached
from rocfront.roc.rounding import midway
from rocfront.schema.schema import Schema

_MAX_CATEGORIES = 32
_QUANTILES, _ROWS_PER_QUANTILE = 64, 5
_MAX_STANDARD_SCORE = 4.0


class NumericStatistics(NamedTuple):
    """The training statistics of a numeric column.

    The rank transform interpolates between the quantiles `knots`, whose standardised mid-ranks are
    `ranks`.
    """

    column: int
    has_missing: bool
    median: float
    mean: float
    deviation: float
    knots: list[float]
    ranks: list[float]


# The keys of its fields in a saved model.
_SAVED_KEYS = ("column", "gaps", "median", "mean", "deviation", "knots", "ranks")


class _Arrays(NamedTuple):
    """A preprocessor in arrays, for the kernels.

    The first two cover the unscaled features and then the indicators of missing numbers. The value
    is what stands in for a missing number, or an indicator's code. The rest cover numeric columns:
    their median, mean, deviation and freedom from constraints, and where their knots start.
    """

    sources: Counts
    values: Floats
    moments: Floats
    starts: Counts
    knots: Floats
    ranks: Floats


@dataclass(frozen=True)
class Preprocessor:
    """Turns a table's columns into features. Its length is the number of unscaled features.

    An indicator is a one-hot feature (column, category code), with the code None for missing.
    """

    numeric: list[NumericStatistics]
    indicators: list[tuple[int, int | None]]
    constrained: list[int]
    """The columns with a monotonic constraint. Their scaled features are 0."""

    @classmethod
    def fit(cls, matrix: Floats, columns: Schema, is_free: Booleans) -> Self:
        """Learn each numeric column's statistics, and each other column's commonest categories.

        An ordered column gets both: its codes are ranks, and so count as numbers too.
        """
        numeric, indicators = [], []
        for j, categories in enumerate(columns.categories):
            values = matrix[:, j]
            missing = np.isnan(values)
            if categories is None or columns.ordered[j]:
                numeric.append(_fit_numeric(j, values, missing))
            if categories is None or not is_free[j]:
                continue
            codes, counts = np.unique(values[~missing].astype(int), return_counts=True)
            seen = codes[np.argsort(-counts, kind="stable")][: sum(counts >= MIN_CELL_ROWS)]
            common: list[int | None] = seen[:_MAX_CATEGORIES].tolist()
            indicators += [(j, code) for code in common + [None] * bool(missing.any())]
            if not len(seen) and not missing.any():
                # Every column has a feature, so that there is always a member to draw.
                indicators.append((j, None))
        return cls(numeric, indicators, np.flatnonzero(~is_free).tolist())

    def __len__(self) -> int:
        return len(self.numeric) + len(self.indicators)

    def columns(self) -> list[int]:
        """Return the column of each unscaled feature."""
        return [stats.column for stats in self.numeric] + [j for j, _ in self.indicators]

    @property
    def scaled_sources(self) -> Counts:
        """The column of each scaled feature."""
        return self._arrays.sources

    def unscaled(self, matrix: Floats) -> Iterator[Floats]:
        """Yield the features that rules test. NaN is imputed only if training had none."""
        values, first = self._arrays.values, np.zeros(1, np.int64)
        for feature, j in enumerate(self.columns()):
            column, numeric = np.array([matrix[:, j]], float), int(feature < len(self.numeric))
            yield _features(column, first, values[feature : feature + 1], numeric)[0]

    def features(self, columns: Floats, chosen: Counts) -> Floats:
        """Return the unscaled features `chosen`, in increasing order, in shape (chosen, rows)."""
        sources, values, *_ = self._arrays
        numeric = int(chosen.searchsorted(len(self.numeric)))
        return _features(columns, sources[chosen], values[chosen], numeric)

    def scaled(self, matrix: Floats) -> tuple[Floats, Floats]:
        """Return the features in two scalings: clipped standard scores, and ranks.

        Both have median imputation and missing-value indicators. Ranks are robust to skew.
        """
        standardised, ranked = self.scale(np.array(matrix.T, float, order="C"))
        return np.ascontiguousarray(standardised.T), np.ascontiguousarray(ranked.T)

    def scale(self, columns: Floats) -> Floats:
        """Like `scaled`, from shape (columns, rows) to shape (scalings, features, rows)."""
        sources, values, moments, starts, knots, ranks = self._arrays
        if ((sources < 0) | (sources >= len(columns))).any():
            raise ValueError("A feature comes from a column that the model does not have.")
        scaled, numeric = np.empty((2, len(sources), columns.shape[1])), len(self.numeric)
        scaled[:, numeric:] = _features(columns, sources[numeric:], values[numeric:], 0)
        _scale_numbers(columns, sources, moments, starts, knots, ranks, scaled)
        return scaled

    @cached_property
    def _arrays(self) -> _Arrays:
        numeric, constrained = self.numeric, set(self.constrained)
        if any(not 0 < len(one.knots) == len(one.ranks) for one in numeric):
            raise ValueError("The quantiles of a column do not match their ranks.")
        features = [(one.column, None if one.has_missing else one.median) for one in numeric]
        features += [*self.indicators, *((one.column, None) for one in numeric if one.has_missing)]
        moments = [(s.median, s.mean, s.deviation, s.column not in constrained) for s in numeric]
        return _Arrays(
            np.array([j for j, _ in features], dtype=np.int64),
            np.array([value for _, value in features], dtype=float),
            np.array(moments, dtype=float).reshape(-1, 4),
            np.cumsum([0, *(len(one.knots) for one in numeric)]),
            np.array([knot for one in numeric for knot in one.knots], dtype=float),
            np.array([rank for one in numeric for rank in one.ranks], dtype=float),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, under the keys of the saved-model format."""
        return {
            "numbers": [dict(zip(_SAVED_KEYS, one, strict=True)) for one in self.numeric],
            "flags": [list(indicator) for indicator in self.indicators],
        } | ({"constrained": self.constrained} if self.constrained else {})

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild a preprocessor from the output of `to_dict`."""
        numeric = [
            NumericStatistics(*(one[key] for key in _SAVED_KEYS)) for one in saved["numbers"]
        ]
        return cls(numeric, [(j, code) for j, code in saved["flags"]], saved.get("constrained", []))


def _fit_numeric(j: int, values: Floats, missing: Booleans) -> NumericStatistics:
    known = values[~missing]
    median = float(np.quantile(known, 0.5, method="lower")) if len(known) else 0.0
    sorted_values = np.sort(np.where(missing, median, values))
    knots = _quantile_knots(sorted_values)
    ranks = sorted_values.searchsorted(knots) + sorted_values.searchsorted(knots, side="right")
    row_ranks = np.empty(len(values))
    _interpolate(sorted_values, knots, ranks.astype(float), row_ranks)
    # In units of the largest value, sums of squares neither overflow nor underflow.
    unit = float(np.abs(sorted_values).max()) or 1.0
    constant = sorted_values[0] == sorted_values[-1]
    return NumericStatistics(
        j,
        bool(missing.any()),
        median,
        median if constant else float((sorted_values / unit).mean() * unit),
        1.0 if constant else float((sorted_values / unit).std() * unit) or 1.0,
        knots.tolist(),
        ((ranks - row_ranks.mean()) / (row_ranks.std() or 1.0)).tolist(),
    )


def _quantile_knots(sorted_values: Floats) -> Floats:
    """Return quantiles that lie between rows and leave out the extremes, for privacy."""
    count = int(np.clip(len(sorted_values) // _ROWS_PER_QUANTILE, 2, _QUANTILES))
    positions = np.linspace(1, len(sorted_values) - 3, count).round().astype(int)
    low, high = (sorted_values.take(positions + step, mode="clip") for step in (0, 1))
    return np.unique(midway(low, high))


@kernel
def _features(columns: Floats, sources: Counts, values: Floats, numeric: int) -> Floats:
    """Return `numeric` imputed numbers, and then indicators."""
    features = np.empty((len(sources), columns.shape[1]))
    for feature in range(len(sources)):
        j, value = sources[feature], values[feature]
        for row in range(columns.shape[1]):
            cell = columns[j, row]
            if feature < numeric:
                features[feature, row] = value if np.isnan(cell) else cell
            else:
                features[feature, row] = np.isnan(cell) if np.isnan(value) else cell == value
    return features


@kernel
def _scale_numbers(
    columns: Floats,
    sources: Counts,
    moments: Floats,
    starts: Counts,
    knots: Floats,
    ranks: Floats,
    scaled: Floats,
) -> None:
    values = np.empty(columns.shape[1])
    for feature in range(len(moments)):
        j, (median, mean, deviation, is_free) = sources[feature], moments[feature]
        for row in range(len(values)):
            values[row] = median if np.isnan(columns[j, row]) else columns[j, row]
        first, end = starts[feature], starts[feature + 1]
        _interpolate(values, knots[first:end], ranks[first:end], scaled[1, feature])
        for row in range(len(values)):
            z = min((values[row] - mean) / deviation, _MAX_STANDARD_SCORE)
            scaled[0, feature, row] = is_free * max(z, -_MAX_STANDARD_SCORE)
            scaled[1, feature, row] *= is_free


@kernel
def _interpolate(values: Floats, knots: Floats, ranks: Floats, out: Floats) -> None:
    """Like `numpy.interp`, but finite even if the gap between two knots, or its slope, is not."""
    reached = np.empty(len(values), np.int64)
    count_reached(knots, values, reached)
    for row in range(len(values)):
        low = max(reached[row] - 1, 0)
        out[row] = ranks[low]
        if 0 < reached[row] < len(knots):
            rise, gap = ranks[low + 1] - ranks[low], knots[low + 1] - knots[low]
            if np.isinf(gap):
                half = knots[low] / 2
                out[row] += rise * ((values[row] / 2 - half) / (knots[low + 1] / 2 - half))
            elif np.isinf(rise / gap):
                out[row] += rise * ((values[row] - knots[low]) / gap)
            else:
                out[row] += rise / gap * (values[row] - knots[low])
