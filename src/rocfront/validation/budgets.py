"""What other limits than the goal's would give."""

from typing import Any, NamedTuple

from rocfront.core.request import Request
from rocfront.errors import RocfrontError
from rocfront.roc.candidates import Candidates
from rocfront.roc.counts import Confusion
from rocfront.validation.breakdown import rates
from rocfront.validation.goal import Goal

_MULTIPLES = (0.25, 0.5, 1, 2, 4)
_DEFAULT_LIMIT = ("max_fpr", 0.04)


class Budget(NamedTuple):
    """The outcomes at one value of a limit, which is a field of `Goal`."""

    limit_name: str
    limit: float
    confusion: Confusion

    def to_dict(self, days: float | None = None) -> dict[str, Any]:
        """Return strict JSON."""
        return {"limit_name": self.limit_name, "limit": self.limit} | rates(self.confusion, days)


def budget_goals(goal: Goal) -> list[Goal]:
    """Return goals that allow from a quarter to four times the errors or alerts of `goal`.

    They ask for no guarantee. Without a limit in `goal`, they limit the FPR.
    """
    name, limit = goal.limit or _DEFAULT_LIMIT
    is_floor = name.startswith("min_")
    allowed = (1 - limit if is_floor else limit) or _DEFAULT_LIMIT[1]
    steps = [allowed * multiple for multiple in _MULTIPLES]
    steps = [step for step in steps if step < 1 or name == "max_alerts_per_day"]
    values = [float(f"{1 - step if is_floor else step:.12g}") for step in steps]
    return [Goal(prevalence=goal.prevalence, **{name: value}) for value in values]


def choice_for(candidates: Candidates, request: Request) -> Any:
    """Return the choice that meets the goal of `request`, or else the one that never fires."""
    try:
        best = request.best(candidates)
    except RocfrontError:
        best = None
    return candidates.choices[candidates.order[0] if best is None else best]
