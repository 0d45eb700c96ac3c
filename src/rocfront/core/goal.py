"""What a user asks of an operating point: a limit on one rate, or costs.

To add a kind of limit, put it in `LIMITS`, and its name in `Goal` and `GoalArguments`. The
flags, the choice of a point, its guarantee, the refusals and the wording follow from the entry.

The command line builds its flags from this module, so it imports only the standard library.
"""

import inspect
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypedDict, TypeVar

from rocfront.errors import RocfrontError, check_number
from rocfront.messages import Message

_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Limit:
    """One kind of limit.

    Attributes
    ----------
    name : str
        The field of `Goal` that holds its value.
    rate : str
        The limited rate, as a key of `rocfront.roc.counts.RATES`.
    is_floor : bool
        Whether the rate must be at least the value. Otherwise it must be at most that. A limit on
        a predictive value is a floor.
    wording : str
        The limit in a sentence, with a field for the value.
    help : str
        What the limit means, for the flag and the keyword argument.
    per_day : bool
        Whether the value is a daily count of rows, which `Goal.at_volume` turns into a share.
    """

    name: str
    rate: str
    is_floor: bool
    wording: str
    help: str
    per_day: bool = False

    @property
    def minimises_fpr(self) -> bool:
        """Whether flagging more rows helps to keep the limit, so that the best point flags few."""
        return self.is_floor == (self.rate != "precision")

    def as_error(self, rate: Any) -> Any:
        """Return a value of the rate as an error rate, of which less is better; or invert that."""
        return 1 - rate if self.is_floor else rate


LIMITS = {
    limit.name: limit
    for limit in (
        Limit(
            "max_fpr",
            rate="fpr",
            is_floor=False,
            wording="an FPR of at most {:g}",
            help="flag at most this share of the negatives",
        ),
        Limit(
            "min_tpr",
            rate="tpr",
            is_floor=True,
            wording="a TPR of at least {:g}",
            help="find at least this share of the positives",
        ),
        Limit(
            "min_precision",
            rate="precision",
            is_floor=True,
            wording="a precision of at least {:g}",
            help="at least this share of the alerts is right",
        ),
        Limit(
            "max_alert_rate",
            rate="alert_rate",
            is_floor=False,
            wording="an alert rate of at most {:g}",
            help="flag at most this share of all rows",
        ),
        Limit(
            "max_alerts_per_day",
            rate="alert_rate",
            is_floor=False,
            wording="no more than {:g} alerts a day",
            help="on average; needs --time",
            per_day=True,
        ),
    )
}


class GoalArguments(TypedDict, total=False):
    """The fields of `Goal` that `operating_point` takes. An estimator knows no daily volume."""

    max_fpr: float | None
    min_tpr: float | None
    min_precision: float | None
    max_alert_rate: float | None
    cost_fp: float | None
    cost_fn: float | None
    prevalence: float | None
    confidence: float | None


@dataclass(frozen=True, kw_only=True)
class Goal:
    """At most one limit, or costs. The fields are flags, and keys of the JSON output.

    The constructor refuses values that are out of range or that conflict.
    """

    max_fpr: float | None = None
    min_tpr: float | None = None
    min_precision: float | None = None
    max_alert_rate: float | None = None
    max_alerts_per_day: float | None = None
    cost_fp: float | None = None
    cost_fn: float | None = None
    prevalence: float | None = None
    confidence: float | None = None

    def __post_init__(self) -> None:
        for name, value in self.to_dict().items():
            object.__setattr__(self, name, self._checked(name, value))
        if self.costs == (0, 0):
            raise RocfrontError(
                Message("{cost_fp:option} and {cost_fn:option} are both 0. Make one positive.")
            )
        stated = [name for name in LIMITS if getattr(self, name) is not None]
        stated += [name for name in ("cost_fp", "cost_fn") if getattr(self, name) is not None][:1]
        if len(stated) > 1:
            template = "Give only one goal: {first:option} or {second:option}."
            raise RocfrontError(Message(template, first=stated[0], second=stated[1]))
        if self.confidence is not None and self.limit is None:
            raise RocfrontError(
                Message(
                    "{confidence:option} applies to a limit. Give {max_fpr:option} or another "
                    "limit with it."
                )
            )

    @classmethod
    def of_arguments(cls, arguments: GoalArguments) -> Self:
        """Return the goal of `operating_point`, where a prevalence alone asks for fewest errors."""
        for name in arguments:
            if name not in GoalArguments.__annotations__:
                raise TypeError(f"operating_point() got an unexpected keyword argument {name!r}")
        goal = cls(**arguments)
        if goal.prevalence is not None and not goal.is_set:
            return replace(goal, cost_fp=1.0, cost_fn=1.0)
        return goal

    @property
    def limit(self) -> Limit | None:
        """The kind of limit that is set, if any."""
        return next((one for one in LIMITS.values() if getattr(self, one.name) is not None), None)

    @property
    def value(self) -> float:
        """The value of the `limit`, which must be set."""
        assert self.limit is not None
        return getattr(self, self.limit.name)

    @property
    def costs(self) -> tuple[float, float] | None:
        """The costs of a false positive and of a false negative, if either is set."""
        if self.cost_fp is None and self.cost_fn is None:
            return None
        cost_fp = 1.0 if self.cost_fp is None else self.cost_fp
        cost_fn = 1.0 if self.cost_fn is None else self.cost_fn
        return cost_fp, cost_fn

    @property
    def is_set(self) -> bool:
        """Whether there is a limit or a cost. A prevalence alone only restates the rates."""
        return self.limit is not None or self.costs is not None

    def at_volume(self, rows_per_day: float | None) -> Self:
        """Return the goal with a daily limit as a share of the rows, as the estimators take it."""
        if self.limit is None or not self.limit.per_day:
            return self
        share = next(
            one.name
            for one in LIMITS.values()
            if (one.rate, one.is_floor, one.per_day)
            == (self.limit.rate, self.limit.is_floor, False)
        )
        if rows_per_day is None:
            raise RocfrontError(
                Message(
                    "{daily:option} needs dates. Name a column of them in {time:option}, or give "
                    "{share:option}.",
                    daily=self.limit.name,
                    share=share,
                )
            )
        if self.confidence is not None and not 0 < self.value < rows_per_day:
            message = Message(
                "With {confidence:option}, {daily:option} must lie above 0 and below the daily "
                "volume, which is about {volume:,.0f} rows. Change it, or leave out "
                "{confidence:option}.",
                daily=self.limit.name,
                volume=rows_per_day,
            )
            raise RocfrontError(message)
        return replace(self, **{self.limit.name: None, share: min(self.value / rows_per_day, 1.0)})

    def describe(self, amount: str | None = None) -> str | None:
        """Return what is optimised, as in "the highest TPR at ...", or None without a goal."""
        if self.costs is not None:
            fp, fn = self.costs
            missed = "a missed positive" if amount is None else f"each unit of {amount!r} missed"
            return f"the lowest cost, at {fp:g} for a false alarm and {fn:g} for {missed}"
        if self.limit is None:
            return None
        if self.limit.minimises_fpr:
            best = "the lowest FPR"
        elif amount is None:
            best = "the highest TPR"
        else:
            best = f"the most {amount!r} caught"
        return f"{best} at {self.limit.wording.format(self.value)}"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that are set. ``Goal(**saved)`` inverts it."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def _checked(self, name: str, value: Any) -> float:
        if type(value).__name__ == "float32":
            # As a 64-bit float it would miss the decimal fraction that it stands for.
            value = float(str(value))
        if name in ("cost_fp", "cost_fn") or (name in LIMITS and LIMITS[name].per_day):
            return check_number(name, value, 0, sys.float_info.max)
        if name == "prevalence" or self.confidence is not None:
            return check_open_unit_interval(name, value)
        return check_number(name, value, 0, 1)


def documents_goal(method: _Method) -> _Method:
    """Spell out ``**GoalArguments`` in a method's signature, and ``{limits}`` in its docstring."""
    signature = inspect.signature(method)
    owner, *others, _ = signature.parameters.values()
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in GoalArguments.__annotations__.items()
    ]
    vars(method)["__signature__"] = signature.replace(parameters=[owner, *keywords, *others])
    lines = []
    for limit in LIMITS.values():
        if limit.name in GoalArguments.__annotations__:
            best = "lowest false" if limit.minimises_fpr else "highest true"
            lines.append(f"{limit.name} : float, optional")
            lines.append(f"    {limit.help.capitalize()}, with the {best} positive rate.")
    method.__doc__ = inspect.cleandoc(method.__doc__ or "").replace("{limits}", "\n".join(lines))
    return method


def check_open_unit_interval(name: str, value: float) -> float:
    """Return `value` if it lies strictly between 0 and 1, or raise."""
    if check_number(name, value, 0, 1) in (0, 1):
        template = "{name:option} is {value:g}. Here it must lie strictly between 0 and 1."
        raise RocfrontError(Message(template, name=name, value=float(value)))
    return float(value)
