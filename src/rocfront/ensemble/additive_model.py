"""The second level of the stack: log-odds as a weighted sum of conjunctive rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.ensemble.thresholds import MAX_BYTE


@dataclass(frozen=True, eq=False)
class AdditiveRuleModel:
    """An intercept, and chains of splits in flat arrays. Every prefix of a chain is a rule.

    Chain `c` has ``lengths[c]`` splits. Split `s` is the test
    ``scores[:, member[s]] >= threshold[s]``, negated unless ``at_least[s]``. A row that passes it
    and all earlier splits of its chain adds ``weight[s]`` to its log-odds. A test on NaN is false.
    """

    intercept: float
    lengths: Counts
    member: Counts
    threshold: Floats
    at_least: Booleans
    weight: Floats
    is_tabulated: bool = True
    """If not, weights are added one by one, which keeps the last digits of format 1's scores."""

    @classmethod
    def weighted_sum(
        cls, models: Sequence[Self], coefficients: Floats, offset: float = 0.0
    ) -> Self:
        """Return the model whose log-odds are `offset` plus a linear combination of the models'."""
        pairs = [pair for pair in zip(models, coefficients, strict=True) if pair[1]]
        # Should no model count, the first stands in with weights of zero.
        pairs = pairs or [(models[0], 0.0)]
        models = [model for model, _ in pairs]
        return cls(
            offset + sum(model.intercept * coefficient for model, coefficient in pairs),
            np.concatenate([model.lengths for model in models]),
            np.concatenate([model.member for model in models]),
            np.concatenate([model.threshold for model in models]),
            np.concatenate([model.at_least for model in models]),
            np.concatenate([model.weight * coefficient for model, coefficient in pairs]),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, under the keys of the saved-model format."""
        return {
            "base": float(self.intercept),
            "lengths": self.lengths.tolist(),
            "member": self.member.tolist(),
            "threshold": self.threshold.tolist(),
            "plain": self.at_least.tolist(),
            "weight": self.weight.tolist(),
        } | ({"tabulated": True} if self.is_tabulated else {})

    @classmethod
    def from_dict(cls, saved: dict[str, Any], n_members: int) -> Self:
        """Rebuild a model on `n_members` members, or raise a ValueError."""
        lengths, member = (np.array(saved[key], dtype=np.int64) for key in ("lengths", "member"))
        threshold, weight = (np.array(saved[key], dtype=float) for key in ("threshold", "weight"))
        at_least, intercept = np.array(saved["plain"], dtype=bool), float(saved["base"])
        shapes = {splits.shape for splits in (member, threshold, at_least, weight)}
        if lengths.ndim != 1 or (lengths < 0).any() or shapes != {(sum(lengths.tolist()),)}:
            raise ValueError("Its chains and their splits do not match.")
        if (lengths > MAX_BYTE).any():
            raise ValueError(f"A chain has more than {MAX_BYTE} splits.")
        if ((member < 0) | (member >= n_members)).any():
            raise ValueError("A rule tests a member that the model does not have.")
        if not np.isfinite([intercept, *threshold, *weight]).all():
            raise ValueError("A threshold or a weight is not a finite number.")
        return cls(intercept, lengths, member, threshold, at_least, weight, "tabulated" in saved)
