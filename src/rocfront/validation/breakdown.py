"""The rates of one decision by period and by subgroup, and rates as JSON data."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocfront import roc
from rocfront.arrays import Booleans, Floats
from rocfront.roc.counts import RATES, Confusion, Sample
from rocfront.validation.timeline import days_covered, format_span

_MAX_PERIODS = 8
# Days, weeks, months, quarters and years, as multiples of a unit of NumPy's.
_CALENDAR = (("D", 1), ("D", 7), ("M", 1), ("M", 3), ("Y", 1))


class Slice(NamedTuple):
    """The outcomes on a part of the rows.

    Attributes
    ----------
    name : str
    confusion : Confusion
    days : float or None
        The number of days in which the rows arose.
    rows : int
        Their number, whatever their weights.
    groups : int or None
    auc : float or None
        None without scores, or without both classes.
    """

    name: str
    confusion: Confusion
    days: float | None = None
    rows: int = 0
    groups: int | None = None
    auc: float | None = None

    @classmethod
    def of(
        cls,
        name: str,
        rows: Any,
        sample: Sample,
        alerts: Booleans,
        scores: Floats | None = None,
        prevalence: float | None = None,
        days: float | None = None,
    ) -> "Slice":
        """Count the outcomes on the `rows` of `sample`."""
        part, auc = sample[rows], None
        if scores is not None and part.negatives and part.positives:
            auc = roc.auc(scores[rows], part.y, part.weights)
        groups = None if part.groups is None else len(np.unique(part.groups))
        return cls(name, Confusion.of(alerts[rows], part, prevalence), days, len(part), groups, auc)

    def to_dict(self) -> dict[str, Any]:
        """Return strict JSON."""
        sizes = {"name": self.name, "rows": self.rows, "groups": self.groups, "auc": self.auc}
        return sizes | rates(self.confusion, self.days)


def by_subgroup(
    sample: Sample,
    alerts: Booleans,
    subgroups: pd.Categorical,
    scores: Floats | None = None,
    prevalence: float | None = None,
    days: float | None = None,
) -> list[Slice]:
    """Return the outcomes in each subgroup that has rows."""
    codes, names = subgroups.codes, subgroups.categories
    return [
        Slice.of(str(names[code]), codes == code, sample, alerts, scores, prevalence, days)
        for code in np.unique(codes)
    ]


def by_period(
    sample: Sample,
    alerts: Booleans,
    times: Floats,
    dated: bool,
    scores: Floats | None = None,
    prevalence: float | None = None,
    hourly: Floats | None = None,
) -> list[Slice]:
    """Return the outcomes in a few periods: days, weeks, months or years if `times` are dates."""
    periods, slices = _periods(times, dated), []
    for period in np.unique(periods):
        span = times[periods == period]
        name = format_span(span, dated)
        days = days_covered(span, times, hourly) if dated else None
        slices.append(Slice.of(name, periods == period, sample, alerts, scores, prevalence, days))
    return slices


def rates(confusion: Confusion, days: float | None = None) -> dict[str, Any]:
    """Return the rates with their 95% intervals, and the counts, as strict JSON.

    A rate of no rows is None, and so is a figure that needs `days` or amounts and lacks them.
    """
    found: dict[str, Any] = {}
    for name in (*RATES, "amount_share"):
        known = not math.isnan(rate := confusion.rate(name))
        found[name] = rate if known else None
        found[f"{name}_interval"] = confusion.interval(name) if known else None
    found["alerts_per_day"] = found["alerts_per_day_interval"] = None
    if days and found["alert_rate"] is not None:
        daily = confusion.rows / days
        found["alerts_per_day"] = daily * found["alert_rate"]
        found["alerts_per_day_interval"] = [daily * end for end in found["alert_rate_interval"]]
    counts = ("fp", "tp", "negatives", "positives", "amount_caught", "amount_total", "prevalence")
    return found | {name: getattr(confusion, name) for name in counts}


def _periods(times: Floats, dated: bool) -> np.ndarray:
    """Return each row's period, of which there are at most `_MAX_PERIODS`."""
    for unit, length in _CALENDAR if dated else ():
        steps = (times // 1).astype("datetime64[D]").astype(f"datetime64[{unit}]").astype(np.int64)
        periods = (steps - (steps.min() if unit == "D" else 0)) // length
        if np.ptp(periods) < _MAX_PERIODS:
            return periods
    if len(edges := np.unique(times)) > _MAX_PERIODS:
        edges = np.quantile(times, np.arange(1, _MAX_PERIODS) / _MAX_PERIODS)
    return np.searchsorted(edges, times)
