"""Everything that `fit_and_assess` finds, for the JSON, the terminal and the model card."""

from dataclasses import dataclass
from typing import Any, Literal

from rocfront.arrays import Floats
from rocfront.core.operating_point import OperatingPoint
from rocfront.io.roles import Roles
from rocfront.roc.counts import Sample
from rocfront.validation.breakdown import Slice
from rocfront.validation.budgets import Budget
from rocfront.validation.contenders import Contender
from rocfront.validation.procedure import Procedure


@dataclass(frozen=True, eq=False)
class Assessment:
    """A final model, and the held-out results of the procedure that made it.

    Every array has one value for each held-out row, fold after fold.

    Attributes
    ----------
    procedure : Procedure
    point : OperatingPoint
        The final model at its selected operating point.
    training_rows : int
        The number of rows that it was fitted on, which excludes calibration rows.
    calibration_rows : int
        The number of rows that were held out to select its point.
    rows_per_day : float or None
        The daily volume that the point was selected for.
    description : dict
        The `Dataset.description` of the table.
    roles : Roles
    group : str or None
        The column of groups.
    scheme : {"stratified", "grouped", "forward"}
        How the folds were made. Forward in time, the earliest rows are never held out.
    sample : Sample
    days : float or None
        How many days' rows were held out.
    probabilities : ndarray or None
        Those of the positive class, if the model gives any.
    model : Contender
    baselines : list of Contender
        The user's, then the best column and the logistic regression.
    folds : list of Slice
    subgroups : dict
        For each column of ``roles.by``, a `Slice` for each of its values.
    budgets : list of Budget
    """

    procedure: Procedure
    point: OperatingPoint
    training_rows: int
    calibration_rows: int
    rows_per_day: float | None
    description: dict[str, Any]
    roles: Roles
    group: str | None
    scheme: Literal["stratified", "grouped", "forward"]
    sample: Sample
    days: float | None
    probabilities: Floats | None
    model: Contender
    baselines: list[Contender]
    folds: list[Slice]
    subgroups: dict[str, list[Slice]]
    budgets: list[Budget]

    @property
    def periods(self) -> list[Slice]:
        """The folds, if they are periods."""
        return self.folds if self.scheme == "forward" else []
