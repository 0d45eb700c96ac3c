"""A weighted vote of Boolean chains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel


@dataclass(frozen=True, eq=False)
class Votes:
    """Chains of tests joined by `and`, laid end to end. Every prefix of a chain is a rule.

    Step `s` is the test ``scores[:, member[s]] >= threshold[s]``, negated unless `plain[s]`. A row
    that passes it and all earlier steps of its chain gains `weight[s]`. Chain `c` has `lengths[c]`
    steps. A test on NaN is false.
    """

    base: float
    lengths: Counts
    member: Counts
    threshold: Floats
    plain: Booleans
    weight: Floats

    def total(self, scores: Floats) -> Floats:
        """Return each row's sum of weights, given `scores` of shape (rows, members)."""
        totals = np.full(len(scores), self.base)
        steps = self.member, self.threshold, self.plain, self.weight
        _add_votes(np.ascontiguousarray(scores), self.lengths, *steps, totals)
        return totals

    @classmethod
    def mixed(cls, parts: Sequence[Self], shares: Floats, offset: float = 0.0) -> Self:
        """Return the vote whose total is `offset` plus each part's total times its share."""
        pairs = list(zip(parts, shares, strict=True))
        return cls(
            offset + sum(part.base * share for part, share in pairs),
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.member for part in parts]),
            np.concatenate([part.threshold for part in parts]),
            np.concatenate([part.plain for part in parts]),
            np.concatenate([part.weight * share for part, share in pairs]),
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], members: int) -> Self:
        """Rebuild a vote over this many members, or raise a ValueError."""
        lengths, member = (np.array(saved[key], dtype=np.int64) for key in ("lengths", "member"))
        threshold, weight = (np.array(saved[key], dtype=float) for key in ("threshold", "weight"))
        plain, base = np.array(saved["plain"], dtype=bool), float(saved["base"])
        shapes = {steps.shape for steps in (member, threshold, plain, weight)}
        if lengths.ndim != 1 or (lengths < 0).any() or shapes != {(sum(lengths.tolist()),)}:
            raise ValueError("Its chains and their steps do not match.")
        if ((member < 0) | (member >= members)).any():
            raise ValueError("A rule tests a member that the model does not have.")
        if not np.isfinite([base, *threshold, *weight]).all():
            raise ValueError("A threshold or a weight is not a finite number.")
        return cls(base, lengths, member, threshold, plain, weight)


@kernel
def _add_votes(
    scores: Floats,
    lengths: Counts,
    member: Counts,
    threshold: Floats,
    plain: Booleans,
    weight: Floats,
    totals: Floats,
) -> None:
    block = 256
    columns, alive = np.empty((scores.shape[1], block)), np.empty(block)
    for first in range(0, len(scores), block):
        sums = totals[first : first + block]
        for row in range(len(sums)):
            for column in range(scores.shape[1]):
                columns[column, row] = scores[first + row, column]
        step = 0
        for length in lengths:
            alive[:] = 1.0
            for _ in range(length):
                values, cut, side, gain = (
                    columns[member[step]],
                    threshold[step],
                    plain[step],
                    weight[step],
                )
                for row in range(len(sums)):
                    alive[row] *= (values[row] >= cut) == side
                    sums[row] += gain * alive[row]
                step += 1
