"""What a user asks of an operating point: one goal, with a prevalence and a confidence."""

import math
import sys
from typing import Any, NamedTuple, Self, cast

import numpy as np

from rocfront.core.goal import check_open_unit_interval
from rocfront.errors import RocfrontError, check_number
from rocfront.messages import counted
from rocfront.roc.candidates import Candidates, rounded_down, rounded_up
from rocfront.roc.guarantee import rows_needed
from rocfront.roc.rounding import at_most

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

    def too_few_rows(self, candidates: Candidates) -> str | None:
        """Return a message if the limit allows less than one error on the rows of `candidates`."""
        if self.limit is None or self.min_precision is not None:
            return None
        name, limit = self.limit
        allowed = 1 - limit if name == "min_tpr" else limit
        step = candidates.resolution(LIMITS[name], self.prevalence)
        if at_most(min(step, 1), allowed):
            return None
        row = {"max_fpr": "negative", "min_tpr": "positive"}.get(name, "row")
        needs = "no number of them can show that it holds. Loosen"
        if allowed:
            least = math.ceil(round(1 / allowed, 6))
            needs = f"it takes at least {least:,}. Give more rows, or loosen"
        looser = rounded_down(max(1 - step, 0)) if name == "min_tpr" else rounded_up(min(step, 1))
        return (
            f"The table is too small for {name}={limit:g}: the {candidates.estimated_on} have "
            f"{counted(round(1 / step), f'independent {row}')}, and {needs} {name} to {looser}."
        )

    def best(self, candidates: Candidates) -> int | None:
        """Return the position of the candidate that meets the goal best, if there is a goal."""
        separating = candidates.separating()
        if separating is not None and self._is_kept(candidates, separating):
            return separating
        if self.max_fpr is not None:
            return candidates.max_tpr_at_fpr(self.max_fpr)
        if self.min_tpr is not None:
            return candidates.min_fpr_at_tpr(self.min_tpr)
        if self.min_precision is not None:
            return candidates.max_tpr_at_precision(self.min_precision, self.prevalence)
        if self.max_alert_rate is not None:
            return candidates.max_tpr_at_alert_rate(self.max_alert_rate, self.prevalence)
        if self.costs is not None:
            return candidates.min_expected_cost(*self.costs, self.prevalence)
        return None

    def _is_kept(self, candidates: Candidates, index: int) -> bool:
        """Return whether the goal limits a count of errors, and the point at `index` keeps it."""
        if self.limit is None or self.min_precision is not None:
            return False
        name, limit = self.limit
        rate = candidates.rates(LIMITS[name], self.prevalence)[index]
        return bool(at_most(limit, rate) if name == "min_tpr" else at_most(rate, limit))


def _check_cost(name: str, value: float | None) -> float:
    return 1.0 if value is None else check_number(name, value, 0, sys.float_info.max)
