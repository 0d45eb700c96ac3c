"""What ``rocfront fit`` and ``rocfront evaluate`` find. The terminal, JSON and card render it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from rocfront.arrays import Booleans, Floats
from rocfront.core.goal import Goal, Limit
from rocfront.core.model import CrispModel, fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.io.dataset import Dataset
from rocfront.messages import Message, Notice
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.inference import Difference
from rocfront.roc.intervals import CONFIDENCE
from rocfront.schema.column import Column
from rocfront.validation.drift import ColumnDrift
from rocfront.validation.promise import Check, Promise

Kind = Literal["model", "user", "column", "logistic"]
Figure = Literal["tpr", "amount_caught", "fpr", "cost", "balanced_accuracy"]
Scheme = Literal["stratified", "grouped", "forward"]


@dataclass(frozen=True, eq=False)
class Rates:
    """The outcomes of one decision on some rows, and the number of days in which those arose."""

    counts: Confusion
    days: float | None = None

    @staticmethod
    def at_volume(counts: Confusion, rows_per_day: float | None) -> "Rates":
        """Return the rates of `counts` where so many rows arrive each day."""
        return Rates(counts, counts.rows / rows_per_day if rows_per_day else None)

    def rate(self, name: str) -> float | None:
        """Return a rate of `counts` or "alerts_per_day", or None if it is undefined."""
        name, scale = self._scaled(name)
        value = scale * self.counts.rate(name)
        return None if math.isnan(value) else value

    def interval(self, name: str) -> tuple[float, float] | None:
        """Return the 95% interval of `rate`."""
        if self.rate(name) is None:
            return None
        name, scale = self._scaled(name)
        low, high = self.counts.interval(name)
        return scale * low, scale * high

    def _scaled(self, name: str) -> tuple[str, float]:
        if name != "alerts_per_day":
            return name, 1.0
        return "alert_rate", self.counts.rows / self.days if self.days else math.nan


def limited_rate(limit: Limit) -> str:
    """Return the name by which `Rates` gives what `limit` bounds."""
    return "alerts_per_day" if limit.per_day else limit.rate


@dataclass(frozen=True, eq=False, kw_only=True)
class Slice(Rates):
    """The model in one fold, period or subgroup. `rows` counts rows, whatever their weights."""

    name: str
    rows: int
    groups: int | None
    auc: float | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Budget(Rates):
    """The model at one value of a limit, which need not be the user's."""

    limit: Limit
    value: float


class Marker(NamedTuple):
    """The numeric column that a baseline cuts, and its values as the baseline reads them."""

    column: Column
    values: Floats


@dataclass(frozen=True)
class Lead:
    """How the model compares with a baseline on the same rows.

    Attributes
    ----------
    advantage, p_value : float
        By how much the model is better in what the goal optimises, and McNemar's test of that.
    overspent : bool
        Whether the model may owe its advantage to breaking the limit.
    missed_limit : str or None
        The rate in which the baseline is well beyond both the limit and the model.
    auc : Difference or None
        The model's AUC less the baseline's. None if the model is a rule.
    auc_test : str
        The name of the test of that difference.
    """

    advantage: float
    p_value: float
    overspent: bool
    missed_limit: str | None
    auc: Difference | None
    auc_test: str

    @property
    def auc_p_value(self) -> float | None:
        """That of the paired test of the AUCs, if the rows allow one."""
        if self.auc is None or math.isnan(self.auc.p_value):
            return None
        return self.auc.p_value

    @property
    def verdict(self) -> Literal["better", "unclear", "not better", "not comparable"]:
        """What the model is, against the baseline."""
        if self.advantage <= 0:
            return "not comparable" if self.missed_limit else "not better"
        is_shown = self.p_value < 1 - CONFIDENCE and not self.overspent
        return "better" if is_shown else "unclear"


@dataclass(frozen=True, eq=False, kw_only=True)
class Method(Rates):
    """The model or a baseline, on the rows where it was measured.

    Attributes
    ----------
    name, kind, is_flag, remarks, marker
        As in `measuring.Decisions`.
    scores, alerts : ndarray
        Those of the rows of `sample`. Scores are on one scale, even if several folds gave them.
    auc, auc_interval
        None for a model that is a rule, and without both classes. The interval is also None if a
        class has no more rows or groups than there are folds.
    figure, value
        What the goal optimises, and this method's value of it.
    lead : Lead or None
        For a baseline, how the model compares with it.
    rival : Method or None
        For a baseline that some rows lack, the model on the other rows. `lead` is then that one's.
    """

    name: str
    kind: Kind
    is_flag: bool
    remarks: tuple[Message, ...]
    marker: Marker | None
    sample: Sample
    scores: Floats
    alerts: Booleans
    auc: float | None
    auc_interval: tuple[float, float] | None
    figure: Figure
    value: float
    lead: Lead | None = None
    rival: "Method | None" = None


@dataclass(frozen=True, eq=False)
class Performance:
    """What `measuring.measure` finds on one set of rows.

    Attributes
    ----------
    baselines : list of Method
        The user's, and for a fit the best column and the logistic regression.
    periods : list of Slice
        For a fit, these are its folds.
    subgroups : dict
        For each column of ``roles.by``, a `Slice` for each of its values.
    probabilities : ndarray or None
        Those of the positive class, if the model gives any.
    goal : Goal
        What the baselines aim at. Unlike the user's goal, it is never per day.
    """

    model: Method
    baselines: list[Method]
    budgets: list[Budget]
    periods: list[Slice]
    subgroups: dict[str, list[Slice]]
    probabilities: Floats | None
    goal: Goal

    @property
    def has_both_classes(self) -> bool:
        """Whether the rows define both the FPR and the TPR."""
        return bool(self.model.counts.negatives and self.model.counts.positives)

    @property
    def methods(self) -> list[Method]:
        """The model and the baselines. A baseline that has a rival is followed by it."""
        found = [self.model]
        for baseline in self.baselines:
            found += [baseline] if baseline.rival is None else [baseline, baseline.rival]
        return found


@dataclass(frozen=True)
class Fit:
    """How a model was fitted and validated.

    Attributes
    ----------
    fitted_rows, calibration_rows : int
        The numbers of rows that fitted the final model, and that were held out to choose its point.
    rows_per_day : float or None
        The daily volume that the point was chosen for.
    """

    model: str
    seed: int
    scheme: Scheme
    fitted_rows: int
    calibration_rows: int
    rows_per_day: float | None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a saved point compares with its promise.

    Attributes
    ----------
    overall : Rates
        Of all rows, with an unlabelled one as a negative. So only its alerts mean anything.
    drift : list of ColumnDrift
        Empty if the model has no summary of its training columns.
    has_training_rows : bool
        Whether a good share of the rows fitted the model or chose the point.
    new_point : OperatingPoint or None
        The point that was chosen on these rows, if one was asked for.
    """

    promise: Promise
    overall: Rates
    checks: list[Check]
    drift: list[ColumnDrift]
    has_training_rows: bool
    new_point: OperatingPoint | None


@dataclass(frozen=True, eq=False)
class Result:
    """An operating point, and what it does on rows that are new to it.

    Attributes
    ----------
    dataset : Dataset
        The table, with the notices about its rows and columns.
    point : OperatingPoint
        The final model of a fit, or the saved point that was evaluated.
    performance : Performance
        On the folds' held-out rows, or on the labelled rows of an evaluation. If no row has a
        label, it is on all rows, and only its alerts mean anything.
    notices : list of Notice
        The ways in which a fitted point may disappoint, or the checks that could not be made.
    origin : Fit or Evaluation
        What only one of the two commands knows.
    """

    dataset: Dataset
    point: OperatingPoint
    goal: Goal
    performance: Performance
    notices: list[Notice]
    origin: Fit | Evaluation

    @property
    def has_labels(self) -> bool:
        """Whether any row has a label."""
        return self.dataset.target is not None

    @property
    def new_point(self) -> OperatingPoint | None:
        """The point that an evaluation has chosen on its rows, if any."""
        return self.origin.new_point if isinstance(self.origin, Evaluation) else None

    @property
    def periods(self) -> list[Slice]:
        """The performance by period. Random folds are no periods."""
        return [] if self.dataset.roles.times is None else self.performance.periods

    @property
    def verdict(self) -> str:
        """The gravest finding of an evaluation. Drift counts only in a column that is used."""
        assert isinstance(self.origin, Evaluation)
        outcomes = {check.outcome for check in self.origin.checks}
        if self.origin.has_training_rows:
            return "training rows"
        if "broken" in outcomes:
            return "broken"
        if any(column.used and column.drifted for column in self.origin.drift):
            return "drifted"
        if self.notices or "inconclusive" in outcomes:
            return "inconclusive"
        return "holds" if self.has_labels else "stable"

    @cached_property
    def importances(self) -> dict[str, float] | None:
        """An ensemble's feature importances by column, in descending order."""
        estimator: Any = self.point.model
        if is_crisp(self.point) or not hasattr(estimator, "feature_importances_"):
            return None
        names = map(str, fitted_model(estimator).encoding.columns.names)
        shares = zip(names, estimator.feature_importances_.tolist(), strict=True)
        return dict(sorted(shares, key=lambda pair: -pair[1]))


def is_crisp(point: OperatingPoint) -> bool:
    """Return whether `point` is a Boolean rule, and not a threshold on a score."""
    return isinstance(fitted_model(point.model), CrispModel)


def has_rule(point: OperatingPoint) -> bool:
    """Return whether `point` exports as text, SQL and Python."""
    return fitted_model(point.model).length_option is not None
