"""Scorers that are weighted sums of the columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel
from rocfront.evolution.scorers.deserialisation import read_array


@dataclass(frozen=True, eq=False)
class LinearScorers:
    """`weights` of shape (members, columns), and one intercept per member."""

    weights: Floats
    intercepts: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def score(self, columns: Floats, members: Counts, out: Floats) -> None:
        """Score `columns` of shape (columns, rows) into `out` of shape (members, rows)."""
        _weighted_sums(self.weights, self.intercepts, members, columns, out)

    def describe(self, member: int, names: Sequence[str]) -> str:
        """Return one member's formula, to four significant digits."""
        factors = [*self.weights[member], self.intercepts[member]]
        suffixes = [*(f" * {name}" for name in names), ""]
        text = "".join(
            f" {'-' if factor < 0 else '+'} {abs(factor):.4g}{suffix}"
            for factor, suffix in zip(factors, suffixes, strict=True)
            if factor
        )
        return ("-" if text.startswith(" -") else "") + text[3:] or "0"

    def to_dict(self) -> dict[str, Any]:
        """Return the coefficients as JSON types."""
        return {"weights": self.weights.tolist(), "intercepts": self.intercepts.tolist()}

    @classmethod
    def from_dict(cls, saved: Any, n_features: int) -> Self:
        """Check and rebuild what `to_dict` returned."""
        weights = read_array(saved, "weights", None, n_features)
        return cls(weights, read_array(saved, "intercepts", len(weights)))


@kernel
def _weighted_sums(
    weights: Floats, intercepts: Floats, members: Counts, columns: Floats, scores: Floats
) -> None:
    """Add the terms from left to right, so that a score does not depend on the other rows."""
    width, rows = columns.shape
    # Columns past the last are -0.0 * 0.0, which changes no bit of a sum.
    zeros = np.zeros(rows)
    for first in range(0, len(members), 4):
        # Tiles of four members by four columns keep the columns in the L1 cache.
        for j in range(0, width, 4):
            left = width - j
            p, q = columns[j], columns[j + 1] if left > 1 else zeros
            r, s = columns[j + 2] if left > 2 else zeros, columns[j + 3] if left > 3 else zeros
            for m in range(first, min(first + 4, len(members))):
                w, intercept = weights[members[m]], intercepts[members[m]]
                a, b = w[j], w[j + 1] if left > 1 else -0.0
                c, d = w[j + 2] if left > 2 else -0.0, w[j + 3] if left > 3 else -0.0
                for i in range(rows):
                    total = scores[m, i]
                    total = (total if j else intercept) + a * p[i] + b * q[i] + c * r[i] + d * s[i]
                    scores[m, i] = total if (left > 4) | (abs(total) < np.inf) else 0.0
