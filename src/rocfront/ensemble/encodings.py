"""The forms in which the ensemble's members see a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rocfront.arrays import Floats
from rocfront.tables.schema.columns import Columns

_MAX_CATEGORIES = 32
_KNOTS = 64
_CLIP = 4.0


class Number(NamedTuple):
    """A numeric column. `knots` and `ranks` trace its distribution; `gaps` says it had NaN."""

    column: int
    gaps: bool
    median: float
    mean: float
    deviation: float
    knots: list[float]
    ranks: list[float]


@dataclass(frozen=True)
class Views:
    """Encodings that use no labels. A flag is a (column, category code), with None for missing."""

    numbers: list[Number]
    flags: list[tuple[int, int | None]]

    @classmethod
    def fit(cls, matrix: Floats, columns: Columns) -> Self:
        numbers, flags = [], []
        for j, categories in enumerate(columns.categories):
            values = matrix[:, j]
            missing = np.isnan(values)
            if categories is None:
                numbers.append(_number(j, values, missing))
                continue
            counts = np.bincount(values[~missing].astype(int))
            common: list[int | None] = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES].tolist()
            flags += [(j, code) for code in common + [None] * bool(missing.any())]
        return cls(numbers, flags)

    def __len__(self) -> int:
        return len(self.numbers) + len(self.flags)

    def plain(self, matrix: Floats) -> Iterator[Floats]:
        """Yield each column that rules may test. NaN stays only where training had some."""
        for number in self.numbers:
            values = matrix[:, number.column]
            yield values if number.gaps else np.nan_to_num(values, nan=number.median)
        yield from self._flags(matrix)

    def scaled(self, matrix: Floats) -> tuple[Floats, Floats]:
        """Return the table in standard units, and in ranks, which tame skewed columns."""
        standard, ranked, marks = [], [], list(self._flags(matrix))
        for number in self.numbers:
            values = matrix[:, number.column]
            if number.gaps:
                marks.append(np.isnan(values).astype(float))
            values = np.nan_to_num(values, nan=number.median)
            with np.errstate(over="ignore"):
                standard.append(np.clip((values - number.mean) / number.deviation, -_CLIP, _CLIP))
            ranked.append(np.interp(values, number.knots, number.ranks))
        return np.column_stack(standard + marks), np.column_stack(ranked + marks)

    def _flags(self, matrix: Floats) -> Iterator[Floats]:
        for j, code in self.flags:
            yield (np.isnan(matrix[:, j]) if code is None else matrix[:, j] == code).astype(float)

    def to_dict(self) -> dict[str, Any]:
        return {
            "numbers": [number._asdict() for number in self.numbers],
            "flags": [list(flag) for flag in self.flags],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        numbers = [Number(**number) for number in saved["numbers"]]
        return cls(numbers, [(j, code) for j, code in saved["flags"]])


def _number(j: int, values: Floats, missing: Any) -> Number:
    known = values[~missing]
    median = float(np.quantile(known, 0.5, method="lower")) if len(known) else 0.0
    ordered = np.sort(np.where(missing, median, values))
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).round().astype(int)])
    ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")
    spread = np.interp(ordered, knots, ranks)
    # In units of the largest value, sums of squares neither overflow nor vanish.
    unit = float(np.abs(knots).max()) or 1.0
    constant = len(knots) == 1
    return Number(
        j,
        bool(missing.any()),
        median,
        median if constant else float((ordered / unit).mean() * unit),
        1.0 if constant else float((ordered / unit).std() * unit) or 1.0,
        knots.tolist(),
        ((ranks - spread.mean()) / (spread.std() or 1.0)).tolist(),
    )
