"""One operating point of a fitted model: its error rates, predictions and exports."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Floats
from rocfront.core.duplicates import counted_rows
from rocfront.core.goal import Goal
from rocfront.core.model import FittedModel, fitted_model
from rocfront.core.overlap import TrainingSketch
from rocfront.core.point_state import (
    counts_from_fields,
    counts_to_fields,
    fields_from_pickle,
    fields_from_state,
    fields_to_pickle,
    fields_to_state,
)
from rocfront.core.point_text import format_counts, format_threshold
from rocfront.core.predictor import decide_table, explain_table
from rocfront.core.sample import check_both_classes, checked_sample
from rocfront.documents import Document
from rocfront.errors import check_count
from rocfront.pickling import PickledByName
from rocfront.roc.counts import Confusion, Sample
from rocfront.rules.export import Exportable
from rocfront.schema.schema import Schema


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
        min_precision: float | None = None,
        max_alert_rate: float | None = None,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        prevalence: float | None = None,
        confidence: float | None = None,
        calibration: tuple[Any, ...] | None = None,
    ) -> "OperatingPoint": ...


@dataclass(eq=False, repr=False)
class OperatingPoint(PickledByName):
    """A fixed decision rule, with estimates of its false and true positive rates.

    An estimator's ``operating_point`` method returns one. Do not call the constructor.

    Attributes
    ----------
    fp, tp : int or float
        The false and true positives to expect among as many new rows as were counted. With
        weights, they are sums of weights.
    negatives, positives : int or float
        The numbers of rows of each class that they were counted on.
    estimated_on : str
        Which rows those were, such as "out-of-fold rows" or "calibration rows".
    optimistic : bool
        Whether the counts are those of rows that shaped the point: after `evaluate` on training
        rows, for a table too small for folds, and for a model that rocfront 0.1.0 fitted.
    guarantee : str or None
        The bound on the true rate, if the point was chosen with ``confidence``.
    model : estimator
        A copy of the estimator as it was when the point was chosen. Refitting the original does not
        change it.

    See Also
    --------
    BooleanRuleClassifier.operating_point : Choose a point. Every estimator has this method.
    save : Write a point, with its model, to a file.

    References
    ----------
    C. J. Clopper and E. S. Pearson, "The use of confidence or fiducial limits illustrated in the
    case of the binomial", Biometrika 26(4), 404-413, 1934.

    Examples
    --------
    >>> import pandas as pd, rocfront
    >>> X = pd.DataFrame({"amount": [1, 2, 3, 4] * 10})
    >>> point = rocfront.BooleanCombiner().fit(X, [0, 0, 1, 1] * 10).operating_point(max_fpr=0.1)
    >>> point.fpr, point.tpr
    (0.0, 1.0)
    >>> held_out = pd.DataFrame({"amount": [0, 1, 9]})
    >>> point.predict(held_out)
    array([0, 0, 1])
    >>> point.evaluate(held_out, [0, 1, 1]).tpr
    0.5
    """

    model: Estimator
    _choice: Any
    fp: float
    tp: float
    negatives: float
    positives: float
    estimated_on: str
    optimistic: bool
    guarantee: str | None = None
    _prevalence: float | None = None
    _amounts: tuple[float | None, float | None] = (None, None)
    _sizes: dict[str, float] | None = None
    _request: Goal | None = None
    _record: Document | None = None

    @property
    def fpr(self) -> float:
        """The false positive rate, ``fp / negatives``."""
        return self.fp / self.negatives

    @property
    def tpr(self) -> float:
        """The true positive rate, ``tp / positives``."""
        return self.tp / self.positives

    @property
    def precision(self) -> float:
        """The share of the flagged rows that is positive (PPV), or NaN if none is flagged."""
        return point_counts(self).precision

    @property
    def npv(self) -> float:
        """The share of the rows not flagged that is negative, or NaN if all are flagged."""
        return point_counts(self).npv

    @property
    def alert_rate(self) -> float:
        """The share of all rows that is flagged."""
        return point_counts(self).alert_rate

    @property
    def fpr_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `fpr`."""
        return point_counts(self).interval("fpr")

    @property
    def tpr_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `tpr`."""
        return point_counts(self).interval("tpr")

    @property
    def precision_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `precision`."""
        return point_counts(self).interval("precision")

    @property
    def npv_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `npv`."""
        return point_counts(self).interval("npv")

    @property
    def alert_rate_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `alert_rate`."""
        return point_counts(self).interval("alert_rate")

    @property
    def prevalence(self) -> float | None:
        """The stated share of positives behind `precision`, `npv` and `alert_rate`, if any.

        Without one, they are those of the rows that were counted.
        """
        return self._prevalence

    @property
    def threshold(self) -> float | None:
        """The cut-off on ``model.decision_function``, or None if the point is a rule.

        A row is flagged if its score is at least this. If `pos_label` is ``classes_[0]``, which a
        low score indicates, it is flagged if its score is at most this.
        """
        return fitted_model(self.model).threshold(self._choice)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict a label for each row.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, raw or as `read_table` converts them. A data frame's columns are matched by
            name, and an array's by position. Columns that this point does not use are not read,
            and a data frame may lack them.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels out of ``model.classes_``.

        Raises
        ------
        RocfrontError
            If a column that is used is absent, or has a cell that contradicts its training format.

        Warns
        -----
        UserWarning
            If such a column has a category that training lacked, or a number that could have been
            written in two ways.
        """
        model = fitted_model(self.model)
        return model.encoding.decode_labels(decide_table(model, X, self._choice))

    def explain(self, X: Any, max_reasons: int | None = None) -> list[list[str]]:
        """Name the conditions or the columns behind each alert.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, as for `predict`.
        max_reasons : int, optional
            The most reasons for one row. By default, all that a rule needs, all the terms of a
            compact ensemble that count, or else three.

        Returns
        -------
        list of list of str
            The reasons for each row, which are none unless it is predicted positive. A rule gives
            conditions that together make it fire, of which none can be left out. An ensemble with
            `max_rules` gives the terms that count, with their log-odds, highest first. Any other
            model gives the columns that raise the score most above that of a typical negative.

        Examples
        --------
        >>> import pandas as pd, rocfront
        >>> X = pd.DataFrame({"amount": [1, 2, 3, 4]})
        >>> rocfront.BooleanCombiner().fit(X, [0, 0, 1, 1]).operating_point().explain(X)
        [[], [], ['amount >= 3'], ['amount >= 3']]
        """
        limit = None if max_reasons is None else check_count("max_reasons", max_reasons, 1)
        return explain_table(fitted_model(self.model), X, self._choice, limit)

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Estimate the rates again on other rows, leaving the decision rule as it is.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows. A data frame's columns are matched by name, and an array's by position.
        y : array-like of shape (n_samples,)
            Their labels. The estimates are unbiased if the rows were used neither to fit the model
            nor to choose the point.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows each stands for.
        groups : array-like of shape (n_samples,), optional
            Equal for rows that are not independent, such as one patient's. The intervals allow for
            that.

        Returns
        -------
        OperatingPoint
            A new point with the same decision rule, and the counts of these rows. It is
            `optimistic` if they are recognised to include training or calibration rows.

        Raises
        ------
        RocfrontError
            If `y` lacks one of the classes, or has a label that training did not have.
        """
        model = fitted_model(self.model)
        matrix, labels = model.encode_labelled(X, y, [self._choice])
        rows, sample = counted_rows(matrix, checked_sample(labels, sample_weight, groups))
        matrix = matrix[rows]
        check_both_classes(sample, "evaluation")
        counts = Confusion.of(model.fires(matrix, self._choice), sample, self.prevalence)
        seen = self._seen_rows(matrix, sample)
        return replace(
            self,
            estimated_on=seen or "evaluation rows",
            optimistic=seen is not None,
            **counts_to_fields(counts),
        )

    def to_text(self) -> str:
        """Export the rule for a person to read.

        Returns
        -------
        str
            The condition for the positive class, in the columns' own names and units.

        Raises
        ------
        RocfrontError
            If the model is a `ROCEnsembleClassifier` without `max_rules`, or a
            `ThresholdClassifier`.

        See Also
        --------
        to_sql, to_python : The same rule in other languages.
        """
        return self._rule().to_text(self._columns())

    def to_sql(self, dialect: str | None = None, *, score: bool = False) -> str:
        """Export the rule as SQL.

        Parameters
        ----------
        dialect : str
            "sqlite", "duckdb", "postgres", "mysql" (or "mariadb"), "bigquery", "snowflake", "spark"
            or "tsql". The SQL runs on the training table's columns as that database loads them,
            whether as text or with native types.
        score : bool, default=False
            Export the log-odds of the positive class, at `prevalence`, instead of the decision.
            Only a `ROCEnsembleClassifier` with `max_rules` can.

        Returns
        -------
        str
            One Boolean expression for a ``WHERE`` clause. It is true for the positive class, and
            never NULL. With `score`, it is a number.

        Raises
        ------
        RocfrontError
            If the model is a `ROCEnsembleClassifier` without `max_rules` or a
            `ThresholdClassifier`, or if the dialect is not given, is unknown or cannot read one of
            the rule's columns.

        See Also
        --------
        to_text, to_python : The same rule in other languages.
        """
        return self._rule(score).to_sql(self._columns(), dialect)

    def to_python(self, *, score: bool = False) -> str:
        """Export the rule as Python.

        Parameters
        ----------
        score : bool, default=False
            Export the log-odds of the positive class, at `prevalence`, instead of the decision.
            Only a `ROCEnsembleClassifier` with `max_rules` can.

        Returns
        -------
        str
            Source code that defines ``predict(row)`` and needs only the standard library. A row
            maps column names to cells: text as the training file had it, or native values. With
            `score`, it defines ``score(row)`` instead.

        Raises
        ------
        RocfrontError
            If the model is a `ROCEnsembleClassifier` without `max_rules`, or a
            `ThresholdClassifier`.

        See Also
        --------
        to_text, to_sql : The same rule in other languages.
        """
        return self._rule(score).to_python(self._columns())

    def _seen_rows(self, matrix: Floats, sample: Sample) -> str | None:
        """Describe these encoded rows, if some are known to have shaped the model or the point."""
        encoding = fitted_model(self.model).encoding
        if (overlap := encoding.training_overlap(matrix, sample.y)) is not None:
            return "training rows" if overlap.whole else "rows that include training rows"
        if (sketch := calibration_sketch(self)) and (overlap := sketch.overlap(matrix, sample.y)):
            return "calibration rows" if overlap.whole else "rows that include calibration rows"
        if encoding.training_group_share(sample):
            return "rows that include training groups"
        return None

    def _rule(self, score: bool = False) -> Exportable:
        model = fitted_model(self.model)
        return model.score_export(self.prevalence) if score else model.rule(self._choice)

    def _columns(self) -> Schema:
        return fitted_model(self.model).encoding.columns

    def __getstate__(self) -> dict[str, Any]:
        return fields_to_pickle(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(fields_from_pickle(state))

    def __repr__(self) -> str:
        lines = [
            f"Operating point of {type(self.model).__name__} for {self.model.pos_label_!r}",
            *format_counts(point_counts(self)),
            *([] if self.threshold is None else [format_threshold(self.threshold)]),
            f"Estimated on {self.estimated_on}.",
        ]
        if self.optimistic:
            lines[-1] += " They shaped the point, so rates and intervals are optimistic."
        return "\n  ".join([*lines, self.guarantee] if self.guarantee else lines)


class PointInternals(NamedTuple):
    """What the package needs of an operating point beyond its public interface.

    Attributes
    ----------
    model : FittedModel
        The model that the point's estimator holds.
    choice : float or int
        The point's threshold, or the index of its rule.
    """

    model: FittedModel
    choice: Any


def point_internals(point: OperatingPoint) -> PointInternals:
    """Return the internal interface of `point`."""
    return PointInternals(fitted_model(point.model), point._choice)  # noqa: SLF001


def point_counts(point: OperatingPoint) -> Confusion:
    """Return the counts of `point`, with its amounts and its prevalence."""
    return counts_from_fields(vars(point))


def point_request(point: OperatingPoint) -> Goal | None:
    """Return the goal that `point` was chosen for. A point of format 1 does not know it."""
    return point._request  # noqa: SLF001


def point_record(point: OperatingPoint) -> Document:
    """Return what `with_record` added to `point`."""
    return point._record or {}  # noqa: SLF001


def with_record(point: OperatingPoint, **entries: Any) -> OperatingPoint:
    """Return `point` with entries of strict JSON, which are saved and pickled with it.

    They hold what a later check needs: the columns' roles, the promised rates, a summary for drift.
    """
    return replace(point, _record=point_record(point) | entries)


def with_calibration_rows(point: OperatingPoint, matrix: Floats, y: Booleans) -> OperatingPoint:
    """Return `point` with what recognises these encoded rows, which chose it."""
    return with_record(point, sketch=TrainingSketch.of(matrix, y).to_dict())


def calibration_sketch(point: OperatingPoint) -> TrainingSketch | None:
    """Return what recognises the calibration rows that chose `point`, if any did."""
    saved = point_record(point).get("sketch")
    return None if saved is None else TrainingSketch.from_dict(saved)


def point_to_state(point: OperatingPoint) -> Document:
    """Return all but the model and the choice of `point`, as strict JSON."""
    return fields_to_state(vars(point))


def point_from_state(estimator: Estimator, choice: Any, saved: Document) -> OperatingPoint:
    """Invert `point_to_state`."""
    return OperatingPoint(estimator, choice, **fields_from_state(saved))
