"""Everything that `evaluate` finds, for the JSON, the terminal and the model card."""

from dataclasses import dataclass, field
from typing import Literal

from rocfront.arrays import Floats
from rocfront.core.operating_point import OperatingPoint
from rocfront.io.roles import Roles
from rocfront.roc.counts import Confusion, Sample
from rocfront.validation.breakdown import Slice
from rocfront.validation.budgets import Budget
from rocfront.validation.contenders import Contender
from rocfront.validation.goal import Goal
from rocfront.validation.monitoring.checks import Check
from rocfront.validation.monitoring.drift import ColumnDrift
from rocfront.validation.monitoring.promise import Promise

Verdict = Literal["holds", "stable", "broken", "drifted", "training rows", "inconclusive"]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results of a saved point on one file.

    Attributes
    ----------
    point : OperatingPoint
        As it was saved.
    file : str
    rows : int
    target, group : str or None
        Those columns' names. The target is None if no row has a label.
    roles : Roles
    goal : Goal
        The one that was checked.
    promise : Promise
    days : float or None
        The number of days that the rows cover.
    overall : Confusion
        Of all rows, with an unlabelled one as a negative. So only its alerts mean anything.
    confusion : Confusion or None
        Of the labelled rows, as are all the attributes from `sample` on.
    checks : list of Check
    unchecked : list of str
        A sentence on each thing that should have been checked, and could not be.
    drift : list of ColumnDrift
        Empty if the model has no summary of its training columns.
    training_rows : bool
        Whether a good share of the rows fitted the model or chose the point.
    notes, warnings : list of str
    new_point : OperatingPoint or None
        The point that was chosen on these rows, if one was asked for.
    periods : list of Slice
    subgroups : dict
        For each column of ``roles.by``, a `Slice` for each of its values. If the file has no
        labels, these and the periods count all rows, as `overall` does.
    sample : Sample or None
    labelled_days : float or None
        The days' worth of rows that `sample` holds.
    model : Contender or None
        None without both classes. For a rule, or if the file lacks a column that the model's score
        needs, its scores are its alerts, and it counts as a flag.
    baselines : list of Contender
    budgets : list of Budget
        The outcomes of the points that the training rows give at other limits.
    probabilities : ndarray or None
    """

    point: OperatingPoint
    file: str
    rows: int
    target: str | None
    group: str | None
    roles: Roles
    goal: Goal
    promise: Promise
    days: float | None
    overall: Confusion
    confusion: Confusion | None
    checks: list[Check]
    unchecked: list[str]
    drift: list[ColumnDrift]
    training_rows: bool
    notes: list[str]
    warnings: list[str]
    new_point: OperatingPoint | None = None
    periods: list[Slice] = field(default_factory=list)
    subgroups: dict[str, list[Slice]] = field(default_factory=dict)
    sample: Sample | None = None
    labelled_days: float | None = None
    model: Contender | None = None
    baselines: list[Contender] = field(default_factory=list)
    budgets: list[Budget] = field(default_factory=list)
    probabilities: Floats | None = None

    @property
    def positive(self) -> object:
        """The label that the model detects."""
        return self.point.model.pos_label_

    @property
    def alerts(self) -> float:
        """The number of alerts among all rows."""
        return self.overall.alerts

    @property
    def alert_rate(self) -> float:
        """The share of all rows that is flagged."""
        return self.overall.alert_rate

    @property
    def alert_rate_interval(self) -> tuple[float, float]:
        """The 95% interval of `alert_rate`."""
        return self.overall.interval("alert_rate")

    @property
    def alerts_per_day(self) -> float | None:
        """The mean number of alerts a day, if the rows have dates."""
        return self.alerts / self.days if self.days else None

    @property
    def verdict(self) -> Verdict:
        """The gravest finding. Drift counts only in a column that the point uses."""
        if self.training_rows:
            return "training rows"
        if any(check.broken for check in self.checks):
            return "broken"
        if any(column.used and column.drifted for column in self.drift):
            return "drifted"
        if self.unchecked or any(check.outcome == "inconclusive" for check in self.checks):
            return "inconclusive"
        return "stable" if self.target is None else "holds"
