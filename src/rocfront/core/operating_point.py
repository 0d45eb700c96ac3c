"""One operating point of a fitted model: its error rates, predictions and exports."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Floats
from rocfront.core.arguments import check_both_classes
from rocfront.core.goal import Goal
from rocfront.core.model import CrispModel, fitted_model
from rocfront.core.overlap import TrainingSketch
from rocfront.core.predictor import decide_table, explain_table, rule_contributions
from rocfront.documents import MODEL_FORMAT_VERSION, Document
from rocfront.errors import check_count
from rocfront.pickling import SAVED_STATE, PickledByName
from rocfront.roc.candidates import choice_from_state, choice_to_state
from rocfront.roc.counts import RATES, Confusion, Sample
from rocfront.rules.export import Exportable
from rocfront.schema.schema import Schema


@dataclass(eq=False, repr=False)
class OperatingPoint(PickledByName):
    """A fixed decision rule, with estimates of its false and true positive rates.

    An estimator's ``operating_point`` method returns one. Do not call the constructor.

    Attributes
    ----------
    estimated_on : str
        Which rows were counted, such as "out-of-fold rows" or "calibration rows".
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

    model: Any
    # The package's own interface: the threshold or the rule's index, the counts, what the point was
    # chosen for, and strict JSON that later checks need, such as the promised rates.
    choice: Any
    counts: Confusion
    estimated_on: str
    optimistic: bool
    guarantee: str | None = None
    goal: Goal | None = None
    record: Document = field(default_factory=dict)

    @property
    def fp(self) -> float:
        """The false positives to expect among as many new rows as were counted."""
        return self.counts.fp

    @property
    def tp(self) -> float:
        """The true positives to expect among as many new rows as were counted."""
        return self.counts.tp

    @property
    def negatives(self) -> float:
        """The number of negatives that were counted. With weights, it is their sum."""
        return self.counts.negatives

    @property
    def positives(self) -> float:
        """The number of positives that were counted. With weights, it is their sum."""
        return self.counts.positives

    @property
    def fpr(self) -> float:
        """The false positive rate, ``fp / negatives``."""
        return self.counts.fpr

    @property
    def tpr(self) -> float:
        """The true positive rate, ``tp / positives``."""
        return self.counts.tpr

    @property
    def precision(self) -> float:
        """The share of the flagged rows that is positive (PPV), or NaN if none is flagged."""
        return self.counts.precision

    @property
    def npv(self) -> float:
        """The share of the rows not flagged that is negative, or NaN if all are flagged."""
        return self.counts.npv

    @property
    def alert_rate(self) -> float:
        """The share of all rows that is flagged."""
        return self.counts.alert_rate

    @property
    def fpr_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `fpr`."""
        return self.counts.interval("fpr")

    @property
    def tpr_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `tpr`."""
        return self.counts.interval("tpr")

    @property
    def precision_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `precision`."""
        return self.counts.interval("precision")

    @property
    def npv_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `npv`."""
        return self.counts.interval("npv")

    @property
    def alert_rate_interval(self) -> tuple[float, float]:
        """The 95% confidence interval of `alert_rate`."""
        return self.counts.interval("alert_rate")

    @property
    def prevalence(self) -> float | None:
        """The stated share of positives behind `precision`, `npv` and `alert_rate`, if any.

        Without one, they are those of the rows that were counted.
        """
        return self.counts.prevalence

    @property
    def threshold(self) -> float | None:
        """The cut-off on ``model.decision_function``, or None if the point is a rule.

        A row is flagged if its score is at least this. If `pos_label` is ``classes_[0]``, which a
        low score indicates, it is flagged if its score is at most this.
        """
        return fitted_model(self.model).threshold(self.choice)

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
        return model.encoding.decode_labels(decide_table(model, X, self.choice))

    def contributions(self, X: Any) -> pd.DataFrame:
        """Divide what this point decides by among the columns, for alerts and other rows alike.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, as for `predict`.

        Returns
        -------
        DataFrame of shape (n_samples, n_features)
            For a threshold, ``model.contributions(X)``. For a rule, the same for its decision: a
            row's numbers and ``attrs["baseline"]`` add up to 1 for an alert, and otherwise to 0.

        Examples
        --------
        >>> import pandas as pd, rocfront
        >>> X = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1, 0, 1] * 20})
        >>> point = rocfront.BooleanCombiner().fit(X, X["a"] | X["b"]).operating_point()
        >>> point.contributions(X[:4])
             a    b
        0  0.0  0.0
        1  0.0  1.0
        2  1.0  0.0
        3  0.5  0.5
        """
        model = fitted_model(self.model)
        if isinstance(model, CrispModel):
            return rule_contributions(model, X, self.choice)
        return self.model.contributions(X)

    def explain(self, X: Any, max_reasons: int | None = None) -> list[list[str]]:
        """Name the columns behind each alert, with the row's values.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, as for `predict`.
        max_reasons : int, optional
            The most reasons for one row. By default, all that a rule needs, every column that
            earns points on a scorecard, or else three.

        Returns
        -------
        list of list of str
            The reasons for each row, which are none unless it is predicted positive. A rule gives
            the columns whose conditions together make it fire, of which none can be left out. A
            scorecard gives the columns with the most points. Any other model gives those with the
            largest `contributions` above 0.

        Examples
        --------
        >>> import pandas as pd, rocfront
        >>> X = pd.DataFrame({"amount": [1, 2, 3, 4]})
        >>> rocfront.BooleanCombiner().fit(X, [0, 0, 1, 1]).operating_point().explain(X)
        [[], [], ['amount = 3 (>= 3)'], ['amount = 4 (>= 3)']]
        """
        limit = None if max_reasons is None else check_count("max_reasons", max_reasons, 1)
        return explain_table(fitted_model(self.model), X, self.choice, limit)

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
        matrix, sample = model.encode_sample(X, y, [self.choice], sample_weight, groups)
        check_both_classes(sample, "evaluation")
        counts = Confusion.of(model.fires(matrix, self.choice), sample, self.prevalence)
        seen = self._seen_rows(matrix, sample)
        estimated_on = seen or "evaluation rows"
        return replace(self, counts=counts, estimated_on=estimated_on, optimistic=seen is not None)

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
            Only a `ROCEnsembleClassifier` with `max_rules` can. A scorecard exports its total
            points instead.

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
            Only a `ROCEnsembleClassifier` with `max_rules` can. A scorecard exports its total
            points instead.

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
        model = fitted_model(self.model)
        overlap = model.encoding.training_overlap(model.fingerprints(matrix), sample.y)
        if overlap is not None:
            return "training rows" if overlap.whole else "rows that include training rows"
        sketch = calibration_sketch(self)
        overlap = None if sketch is None else sketch.overlap(matrix, sample.y)
        if overlap is not None:
            return "calibration rows" if overlap.whole else "rows that include calibration rows"
        if model.encoding.training_group_share(sample):
            return "rows that include training groups"
        return None

    def _rule(self, score: bool = False) -> Exportable:
        model = fitted_model(self.model)
        if score:
            return model.score_export(self.prevalence)
        return model.rule(self.choice).at_prevalence(self.prevalence)

    def _columns(self) -> Schema:
        return fitted_model(self.model).encoding.columns

    def __getstate__(self) -> dict[str, Any]:
        # The fields are pickled as plain data, so that a pickle names no private class.
        saved = {"format_version": MODEL_FORMAT_VERSION, **point_to_dict(self)}
        names = {one.name for one in fields(self)}
        added = {name: value for name, value in vars(self).items() if name not in names}
        return {**added, "model": self.model, SAVED_STATE: saved}

    def __setstate__(self, state: dict[str, Any]) -> None:
        added = {name: value for name, value in state.items() if name != SAVED_STATE}
        vars(self).update(added | vars(point_from_dict(state["model"], state[SAVED_STATE])))

    def __repr__(self) -> str:
        lines = [f"Operating point of {type(self.model).__name__} for {self.model.pos_label_!r}"]
        lines += [self.counts.describe(name) for name in RATES]
        if self.counts.amount_total is not None:
            lines.append(self.counts.describe("amount_share"))
        if self.threshold is not None:
            lines.append(_describe_threshold(self.threshold))
        lines.append(f"Estimated on {self.estimated_on}.")
        if self.optimistic:
            lines[-1] += " They shaped the point, so rates and intervals are optimistic."
        if self.guarantee:
            lines.append(self.guarantee)
        return "\n  ".join(lines)


def with_calibration_rows(point: OperatingPoint, matrix: Floats, y: Booleans) -> OperatingPoint:
    """Return `point` with what recognises these encoded rows, which chose it."""
    return replace(point, record=point.record | {"sketch": TrainingSketch.of(matrix, y).to_dict()})


def calibration_sketch(point: OperatingPoint) -> TrainingSketch | None:
    """Return what recognises the calibration rows that chose `point`, if any did."""
    return TrainingSketch.from_dict(point.record["sketch"]) if "sketch" in point.record else None


def point_to_dict(point: OperatingPoint) -> Document:
    """Return all but the model of `point`, as strict JSON."""
    saved = point.counts.to_dict() | {
        "estimated_on": point.estimated_on,
        "optimistic": point.optimistic,
        "guarantee": point.guarantee,
        "choice": choice_to_state(point.choice),
    }
    if point.goal is not None:
        saved["goal"] = point.goal.to_dict()
    if point.record:
        saved["record"] = point.record
    return saved


def point_from_dict(estimator: Any, saved: Document) -> OperatingPoint:
    """Invert `point_to_dict`."""
    return OperatingPoint(
        estimator,
        choice_from_state(saved["choice"]),
        Confusion.from_dict(saved),
        saved["estimated_on"],
        saved["optimistic"],
        saved["guarantee"],
        Goal(**saved["goal"]) if "goal" in saved else None,
        dict(saved.get("record", {})),
    )


def _describe_threshold(threshold: float) -> str:
    """Return the threshold with every digit, so that it can be copied."""
    if abs(threshold) == math.ulp(0):
        return f"Threshold just {'above' if threshold > 0 else 'below'} 0"
    return f"Threshold {threshold!r}"
