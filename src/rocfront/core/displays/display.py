"""What the displays share: their constructors, and the rates of a model on given rows."""

from typing import Any, NamedTuple, Self

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from sklearn.pipeline import Pipeline

from rocfront.arrays import Booleans, Floats
from rocfront.core.arguments import (
    check_both_classes,
    check_positive_known,
    check_same_order,
    checked_sample,
)
from rocfront.core.classifier import ROCClassifier
from rocfront.core.displays import style
from rocfront.core.goal import check_open_unit_interval
from rocfront.core.model import FittedModel, fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.scored_rows import scored_rows
from rocfront.errors import RocfrontError
from rocfront.pickling import PickledByName
from rocfront.roc.inference import Inference, ScoreCurve
from rocfront.seeds import RandomState


class BandOptions(NamedTuple):
    """The arguments that say how rows are counted and resampled."""

    groups: Any
    sample_weight: Any
    confidence: float | None
    random_state: RandomState

    def read(
        self, y: Any, scores: Any, pos_label: Any = None
    ) -> tuple[Inference, dict[Any, Floats]]:
        return scored_rows(y, scores, pos_label=pos_label, **self._asdict())


class Display(PickledByName):
    """The base class of the displays."""

    name: str | None
    line_: Line2D
    # Pickles of earlier releases lack the attributes that have a default here.
    band: Floats | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        y: Any = None,
        *,
        ax: Axes | None = None,
        name: str | None = None,
        groups: Any = None,
        sample_weight: Any = None,
        confidence: float | None = None,
        random_state: RandomState = 0,
        **line: Any,
    ) -> Self:
        """Plot a fitted estimator, from its `roc_` or on other rows.

        Parameters
        ----------
        estimator : estimator
            One of rocfront's fitted estimators, or a pipeline that ends in one.
        X : DataFrame or array-like of shape (n_samples, n_features), optional
            Rows to evaluate on. They are not used to choose the operating points, so held-out rows
            give an unbiased curve.
        y : array-like of shape (n_samples,), optional
            Their labels.
        ax : Axes, optional
            Where to draw. By default, in a new figure.
        name : str, optional
            The legend's entry. By default, the model's class and the rows.
        groups, sample_weight : array-like of shape (n_samples,), optional
            The cluster of each row, and how many rows it stands for.
        confidence : float, optional
            Shade a pointwise confidence band at this level, such as 0.95. It needs `X` and `y`.
        random_state : int, Generator, RandomState or None, default 0
            The seed of the band's bootstrap.
        **line
            Passed on to `plot`.

        Returns
        -------
        display
            The curve's data, and the Matplotlib objects that show it.

        Raises
        ------
        RocfrontError
            If `estimator` is not one of rocfront's, if only one of `X` and `y` is given, or if `y`
            lacks one of the classes.
        """
        if (X is None) != (y is None):
            raise RocfrontError("Give both X and y, or neither.")
        if X is None and any(value is not None for value in (groups, sample_weight, confidence)):
            raise RocfrontError("groups, sample_weight and confidence need rows. Give X and y.")
        check_same_order({"X": X, "y": y, "groups": groups, "sample_weight": sample_weight})
        while isinstance(estimator, Pipeline):
            if X is not None and len(estimator) > 1:
                X = estimator[:-1].transform(X)
            estimator = estimator[-1]
        if isinstance(estimator, OperatingPoint):
            raise RocfrontError(
                "An operating point is one point of a curve. Plot its model, point.model, and mark "
                "it with display.ax_.plot(point.fpr, point.tpr, 'o')."
            )
        if not isinstance(estimator, ROCClassifier):
            raise RocfrontError(
                f"Cannot plot a {type(estimator).__name__}. Give one of rocfront's estimators, "
                "wrap it in ThresholdClassifier, or pass its scores to from_predictions."
            )
        model = fitted_model(estimator)
        check_positive_known(
            estimator.pos_label, estimator.classes_, "A curve", estimator.pos_label_
        )
        if name is None:
            rows = model.candidates.estimated_on if X is None else "given rows"
            name = f"{type(estimator).__name__}, {rows}"
        if confidence is not None:
            check_open_unit_interval("confidence", confidence)
        options = BandOptions(groups, sample_weight, confidence, random_state)
        return cls._from_model(model, X, y, name, options).plot(ax, **line)

    @classmethod
    def from_predictions(
        cls,
        y: Any,
        score: Any,
        *,
        ax: Axes | None = None,
        name: str | None = None,
        groups: Any = None,
        sample_weight: Any = None,
        pos_label: Any = None,
        confidence: float | None = 0.95,
        random_state: RandomState = 0,
        **line: Any,
    ) -> Self:
        """Plot any score or marker, with a pointwise confidence band.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            Labels of two classes.
        score : array-like of shape (n_samples,)
            Numbers, Booleans or ordered categories, higher for the positive class. Rows without a
            score are left out, with a warning.
        ax : Axes, optional
            Where to draw. By default, in a new figure.
        name : str, optional
            The legend's entry. By default, the name of a Series.
        groups, sample_weight : array-like of shape (n_samples,), optional
            The cluster of each row, and how many rows it stands for. The band resamples clusters.
        pos_label : label, optional
            The positive class. Boolean, 0/1 and -1/1 labels need none.
        confidence : float or None, default 0.95
            The level of the band at each point, not for the whole curve at once. None draws none.
        random_state : int, Generator, RandomState or None, default 0
            The seed of the band's bootstrap.
        **line
            Passed on to `plot`.

        Returns
        -------
        display
            The curve's data, and the Matplotlib objects that show it.

        Raises
        ------
        RocfrontError
            If the labels are not of two classes, or if `score` is not one number per row.

        See Also
        --------
        compare : Test one score against another, which overlapping bands do not.
        """
        options = BandOptions(groups, sample_weight, confidence, random_state)
        inference, columns = options.read(y, score, pos_label)
        if len(columns) > 1:
            raise RocfrontError(
                f"score has {len(columns)} columns. Plot one at a time, on the same ax; of "
                "predict_proba, give the positive class's column."
            )
        if name is None and getattr(score, "name", None) is not None:
            # Matplotlib reads text between dollar signs as a formula.
            name = str(score.name).replace("$", r"\$").lstrip("_")
        curve = ScoreCurve(columns.popitem()[1], inference)
        return cls._from_curve(curve, name, confidence).plot(ax, **line)

    def plot(self, ax: Axes | None = None, **line: Any) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default, in a new figure.
        **line
            Passed on to Matplotlib's ``Axes.plot``.

        Returns
        -------
        self
            This display, with `line_`, `band_`, `ax_` and `figure_` set.
        """
        ax = style.axes_or_new(ax)
        self._draw(ax, line)
        self.band_ = style.draw_band(ax, self.band, self.line_)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def _from_model(
        cls, model: FittedModel, X: Any, y: Any, name: str, options: BandOptions
    ) -> Self:
        raise NotImplementedError

    @classmethod
    def _from_curve(cls, curve: ScoreCurve, name: str | None, confidence: float | None) -> Self:
        raise NotImplementedError

    def _draw(self, ax: Axes, line: dict[str, Any]) -> None:
        raise NotImplementedError


def vertex_choices(model: FittedModel) -> list[Any]:
    """Return the operating points on the model's hull, from left to right."""
    return [model.candidates.choices[vertex] for vertex in model.candidates.offered_vertices()]


def labelled_rows(model: FittedModel, X: Any, y: Any) -> tuple[Floats, Booleans] | None:
    """Encode the rows, if any are given, for the points on the model's hull."""
    return None if X is None else model.encode_labelled(X, y, vertex_choices(model))


def vertex_rates(
    model: FittedModel, rows: tuple[Floats, Booleans] | None, sample_weight: Any
) -> tuple[Floats, Floats]:
    """Return the rates of the hull's vertices, in the hull's order, on the given rows if any."""
    if rows is None:
        vertices = model.candidates.offered_vertices()
        return model.candidates.fpr[vertices], model.candidates.tpr[vertices]
    sample = checked_sample(rows[1], sample_weight)
    check_both_classes(sample, "given")
    fp, tp = model.counts(*rows, vertex_choices(model), sample.weights)
    return fp / sample.negatives, tp / sample.positives
