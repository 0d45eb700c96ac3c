"""One operating point of a fitted model: its rates, its decisions and its exports."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Floats
from rocfront.base.model import FittedModel, fitted_model
from rocfront.errors import RocfrontError
from rocfront.roc.guarantee import clopper_pearson_interval
from rocfront.rules.rule import Rule


class Estimator(Protocol):
    """The public interface of a fitted estimator, which is the type of `OperatingPoint.model`."""

    classes_: NDArray[Any]
    pos_label_: Any
    n_features_in_: int
    feature_names_in_: NDArray[Any]
    roc_: pd.DataFrame

    def predict(self, X: Any) -> NDArray[Any]: ...

    def decision_function(self, X: Any) -> Floats: ...

    def operating_point(
        self,
        *,
        max_fpr: float | None = None,
        min_tpr: float | None = None,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        prevalence: float | None = None,
        confidence: float | None = None,
        calibration: tuple[Any, Any] | None = None,
    ) -> "OperatingPoint": ...


@dataclass(eq=False, repr=False)
class OperatingPoint:
    """A fixed decision rule, and what is known of its error rates.

    A model's `operating_point` method makes one.

    Attributes
    ----------
    fpr, tpr : float
        The false and true positive rates.
    fp, tp, negatives, positives : int
        The counts behind the rates.
    estimated_on : str
        The rows that were counted.
    fpr_interval, tpr_interval : (float, float)
        Exact binomial 95% intervals.
    optimistic : bool
        Whether those rows also chose the point. Then the rates and intervals flatter it, and
        `evaluate` on other rows gives fair ones.
    guarantee : str or None
        What holds of the true rate, if the point was chosen with `confidence`.
    model : estimator
        The model as it was when the point was chosen. Fitting the original again leaves it alone.
    """

    model: Estimator
    _choice: Any
    fp: int
    tp: int
    negatives: int
    positives: int
    estimated_on: str
    optimistic: bool
    guarantee: str | None = None
    # How the command line read the training file, so that it can read new files alike.
    _source: dict[str, Any] | None = field(default=None, init=False)

    @property
    def fpr(self) -> float:
        return self.fp / self.negatives

    @property
    def tpr(self) -> float:
        return self.tp / self.positives

    @property
    def fpr_interval(self) -> tuple[float, float]:
        return clopper_pearson_interval(self.fp, self.negatives)

    @property
    def tpr_interval(self) -> tuple[float, float]:
        return clopper_pearson_interval(self.tp, self.positives)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a label per row, out of the labels that the model was fitted on."""
        model = fitted_model(self.model)
        return model.encoding.decode_labels(model.fires(model.encoding.encode(X), self._choice))

    def evaluate(self, X: Any, y: Any) -> Self:
        """Return the same point with its rates counted on rows that did not fit or choose it."""
        model = fitted_model(self.model)
        matrix, labels = model.encoding.encode_labelled(X, y)
        check_both_classes(labels, "evaluation")
        fired = model.fires(matrix, self._choice)
        seen = model.encoding.is_training_data(matrix)
        return replace(
            self,
            fp=int(np.count_nonzero(fired & ~labels)),
            tp=int(np.count_nonzero(fired & labels)),
            negatives=int(np.count_nonzero(~labels)),
            positives=int(np.count_nonzero(labels)),
            estimated_on="training rows" if seen else "evaluation rows",
            optimistic=seen,
        )

    def to_text(self) -> str:
        """Return the rule for the positive class, in the columns' own names and units."""
        return self._rule().to_text()

    def to_sql(self) -> str:
        """Return the rule as one Boolean expression, fit for a ``WHERE`` clause."""
        return self._rule().to_sql()

    def to_python(self) -> str:
        """Return the rule as the source of a Python function that needs no other package."""
        return self._rule().to_python()

    def _rule(self) -> Rule:
        return fitted_model(self.model).rule(self._choice)

    def __repr__(self) -> str:
        lines = [
            f"Operating point of {type(self.model).__name__} for {self.model.pos_label_!r}",
            _rate("FPR", self.fp, self.negatives, "negatives"),
            _rate("TPR", self.tp, self.positives, "positives"),
            f"Estimated on {self.estimated_on}.",
        ]
        if self.optimistic:
            lines[-1] += " They also chose the point, so rates and intervals are optimistic."
        return "\n  ".join([*lines, self.guarantee] if self.guarantee else lines)


class PointInternals(NamedTuple):
    """What the package needs of an operating point beyond its public interface.

    Attributes
    ----------
    model : FittedModel
        The model that the point's estimator holds.
    choice : float or int
        The point's threshold, or the index of its rule.
    source : dict or None
        How the training file was read, if the point comes from ``rocfront fit``.
    """

    model: FittedModel
    choice: Any
    source: dict[str, Any] | None


def point_internals(point: OperatingPoint) -> PointInternals:
    """Return the internal interface of `point`."""
    return PointInternals(fitted_model(point.model), point._choice, point._source)  # noqa: SLF001


def set_source(point: OperatingPoint, source: dict[str, Any]) -> None:
    """Record in `point` how its training file was read."""
    point._source = source  # noqa: SLF001


def check_both_classes(y: Booleans, purpose: str) -> None:
    """Refuse rows on which one of the two rates cannot be counted."""
    if y.all() or not y.any():
        raise RocfrontError(
            f"The {purpose} rows hold {y.sum()} positives and {(~y).sum()} negatives. "
            "Give rows of both classes."
        )


def _rate(name: str, count: int, rows: int, noun: str) -> str:
    low, high = clopper_pearson_interval(count, rows)
    return (
        f"{name} {count / rows:#.3g} ({count:,} of {rows:,} {noun}; "
        f"95% interval {low:#.3g} to {high:#.3g})"
    )
