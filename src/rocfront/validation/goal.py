"""The goal of a command: the estimators' goals, and a budget of alerts per day."""

from typing import TYPE_CHECKING, NamedTuple

from rocfront.errors import RocfrontError

if TYPE_CHECKING:
    from rocfront.core.request import Request

_LIMITS = {
    "max_fpr": "an FPR of at most {:g}",
    "min_tpr": "a TPR of at least {:g}",
    "min_precision": "a precision of at least {:g}",
    "max_alert_rate": "an alert rate of at most {:g}",
    "max_alerts_per_day": "no more than {:g} alerts a day",
}


class Goal(NamedTuple):
    """At most one limit, or costs. The fields are flags, and keys of the JSON output."""

    max_fpr: float | None = None
    min_tpr: float | None = None
    min_precision: float | None = None
    max_alert_rate: float | None = None
    max_alerts_per_day: float | None = None
    cost_fp: float | None = None
    cost_fn: float | None = None
    prevalence: float | None = None
    confidence: float | None = None

    @property
    def limit(self) -> tuple[str, float] | None:
        """The name and the value of the limit, if there is one."""
        given = ((name, getattr(self, name)) for name in _LIMITS)
        return next((limit for limit in given if limit[1] is not None), None)

    @property
    def has_costs(self) -> bool:
        """Whether a cost is given."""
        return self.cost_fp is not None or self.cost_fn is not None

    @property
    def is_set(self) -> bool:
        """Whether there is a limit or a cost. A prevalence alone only restates the rates."""
        return self.limit is not None or self.has_costs

    def request(self, rows_per_day: float | None = None) -> "Request":
        """Return the goal as the estimators take it, at this daily number of rows."""
        from rocfront.core.request import Request

        if not self.is_set:
            return Request(prevalence=self.prevalence)
        arguments = self._asdict()
        if (alerts := arguments.pop("max_alerts_per_day")) is not None:
            if rows_per_day is None:
                raise RocfrontError(
                    "A budget of alerts per day needs dates. Name a column of them in `time`, or "
                    "give --max-alert-rate."
                )
            arguments["max_alert_rate"] = min(alerts / rows_per_day, 1.0)
        return Request.checked(**arguments)

    def describe(self, amount: str | None = None) -> str | None:
        """Return what is optimised, as in "the highest TPR at ...", or None without a goal."""
        if self.has_costs:
            fp, fn = (1 if cost is None else cost for cost in (self.cost_fp, self.cost_fn))
            missed = "a missed positive" if amount is None else f"each unit of {amount!r} missed"
            return f"the lowest cost, at {fp:g} for a false alarm and {fn:g} for {missed}"
        if self.limit is None:
            return None
        name, value = self.limit
        best = "the highest TPR" if amount is None else f"the most {amount!r} caught"
        return f"{'the lowest FPR' if name == 'min_tpr' else best} at {_LIMITS[name].format(value)}"
