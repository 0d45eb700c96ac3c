"""What a user asks of an operating point: one goal, with a prevalence and a confidence."""

import sys
from typing import Any, NamedTuple, Self, cast

import numpy as np

from rocfront.core.goal import Goal, check_open_unit_interval
from rocfront.core.selection import best_position
from rocfront.errors import RocfrontError, check_number
from rocfront.roc.candidates import Candidates
from rocfront.roc.guarantee import rows_needed

# Each limit's name, with the rate that it bounds.
LIMITS = {
    "max_fpr": "fpr",
    "min_tpr": "tpr",
    "min_precision": "precision",
    "max_alert_rate": "alert_rate",
}


class Request(NamedTuple):
    """The arguments of `operating_point`. At most one of `costs` and the `LIMITS` is set."""

    max_fpr: float | None = None
    min_tpr: float | None = None
    costs: tuple[float, float] | None = None
    confidence: float | None = None
    min_precision: float | None = None
    max_alert_rate: float | None = None
    prevalence: float | None = None

    @classmethod
    def checked(
        cls,
        *,
        max_fpr: float | None = None,
        min_tpr: float | None = None,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        prevalence: float | None = None,
        confidence: float | None = None,
        min_precision: float | None = None,
        max_alert_rate: float | None = None,
    ) -> Self:
        """Validate the arguments of `operating_point`, and return them as a request."""
        values = max_fpr, min_tpr, min_precision, max_alert_rate
        limits = {name: v for name, v in zip(LIMITS, values, strict=True) if v is not None}
        if prevalence is not None:
            prevalence = check_open_unit_interval("prevalence", prevalence)
        costs = None
        if cost_fp is not None or cost_fn is not None or (prevalence is not None and not limits):
            costs = _check_cost("cost_fp", cost_fp), _check_cost("cost_fn", cost_fn)
            if costs == (0, 0):
                raise RocfrontError("cost_fp and cost_fn are both 0. Make at least one positive.")
        if len(limits) + (costs is not None) > 1:
            raise RocfrontError(f"Give only one goal: {', or '.join(LIMITS)}, or costs.")
        if confidence is not None and not limits:
            raise RocfrontError(
                "confidence applies to a limit. Give max_fpr or min_tpr with it, or min_precision "
                "or max_alert_rate."
            )

        def rate(name: str, value: float) -> float:
            if isinstance(value, np.float32):
                # As a 64-bit float it would miss the decimal fraction that it stands for.
                value = float(str(value))
            return (
                check_number(name, value, 0, 1)
                if confidence is None
                else check_open_unit_interval(name, value)
            )

        level = None if confidence is None else rate("confidence", confidence)
        checked = {name: rate(name, value) for name, value in limits.items()}
        return cls(costs=costs, confidence=level, prevalence=prevalence, **checked)

    @property
    def limit(self) -> tuple[str, float] | None:
        """The name and the value of the limit, if the goal is one."""
        given = ((name, getattr(self, name)) for name in LIMITS)
        return next((limit for limit in given if limit[1] is not None), None)

    def rows_needed(self) -> tuple[bool | None, int]:
        """Return the class whose rows a guarantee counts (None for both), and the fewest needed.

        Rows in groups count once per group. With that many, not one error is allowed.
        """
        name, limit = cast(tuple[str, float], self.limit)
        confidence = cast(float, self.confidence)
        if name == "min_precision":
            # The most promising point is tested at half the error level.
            return True, rows_needed(1 - limit, (1 + confidence) / 2)
        if name == "max_alert_rate" and self.prevalence is not None:
            return False, rows_needed(limit, (1 + confidence) / 2)
        label = {"max_fpr": False, "min_tpr": True}.get(name)
        return label, rows_needed(1 - limit if label else limit, confidence)

    def to_dict(self) -> dict[str, Any]:
        """Return the keyword arguments of `checked`, and of `operating_point`, that give this."""
        arguments = {key: value for key, value in self._asdict().items() if value is not None}
        if self.costs is not None:
            arguments["cost_fp"], arguments["cost_fn"] = arguments.pop("costs")
        return arguments

    def best(self, candidates: Candidates) -> int | None:
        """Transitional."""
        return best_position(candidates, Goal(**self.to_dict()))


def _check_cost(name: str, value: float | None) -> float:
    return 1.0 if value is None else check_number(name, value, 0, sys.float_info.max)
