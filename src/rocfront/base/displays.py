"""ROC and cost-curve plots, in the style of scikit-learn's Display classes."""

from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from rocfront import roc
from rocfront.arrays import Booleans, Floats
from rocfront.base import plot_style
from rocfront.base.classifier import ROCClassifier
from rocfront.base.labels import check_positive_known
from rocfront.base.model import CrispModel, FittedModel, fitted_model
from rocfront.base.sample import check_both_classes, checked_sample
from rocfront.base.scored_rows import check_confidence, scored_rows
from rocfront.errors import RocfrontError
from rocfront.pickling import PickledByName
from rocfront.roc.inference import Inference, ScoreCurve, cost_band
from rocfront.roc.ranking import expected_cost
from rocfront.seeds import RandomState

_PROBABILITY_COSTS = np.linspace(0, 1, 101)


class _Design(NamedTuple):
    """The arguments that say how rows are counted and resampled."""

    groups: Any
    sample_weight: Any
    confidence: float | None
    random_state: RandomState

    def read(
        self, y: Any, scores: Any, pos_label: Any = None
    ) -> tuple[Inference, dict[Any, Floats]]:
        return scored_rows(y, scores, pos_label=pos_label, **self._asdict())


class _Display(PickledByName):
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
        while isinstance(estimator, Pipeline):
            if X is not None and len(estimator) > 1:
                X = estimator[:-1].transform(X)
            estimator = estimator[-1]
        if not isinstance(estimator, ROCClassifier):
            raise RocfrontError(
                f"Cannot plot a {type(estimator).__name__}. Give one of rocfront's estimators, "
                "wrap it in ThresholdClassifier, or pass its scores to from_predictions."
            )
        model = fitted_model(estimator)
        check_positive_known(estimator.pos_label, estimator.classes_, "A curve")
        if name is None:
            rows = model.candidates.estimated_on if X is None else "given rows"
            name = f"{type(estimator).__name__}, {rows}"
        check_confidence(confidence)
        design = _Design(groups, sample_weight, confidence, random_state)
        return cls._from_model(model, X, y, name, design).plot(ax, **line)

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
        design = _Design(groups, sample_weight, confidence, random_state)
        inference, columns = design.read(y, score, pos_label)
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
        ax = _axes(ax)
        self._draw(ax, line)
        self.band_ = plot_style.draw_band(ax, self.band, self.line_)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    @classmethod
    def _from_model(cls, model: FittedModel, X: Any, y: Any, name: str, design: _Design) -> Self:
        raise NotImplementedError

    @classmethod
    def _from_curve(cls, curve: ScoreCurve, name: str | None, confidence: float | None) -> Self:
        raise NotImplementedError

    def _draw(self, ax: Axes, line: dict[str, Any]) -> None:
        raise NotImplementedError


class ROCDisplay(_Display):
    """Plot of the ROC curve of a model or a score.

    Create it with `from_predictions` or `from_estimator`. An estimator's curve without data is the
    ROC convex hull `roc_`. On given rows it passes through every threshold or, for a model of crisp
    rules, joins the rules of that hull in order of their new false positive rates. With
    `confidence`, it is always the curve of the model's score.

    Parameters
    ----------
    fpr, tpr : array-like of shape (n_points,)
        The curve, from left to right.
    name : str, optional
        The legend's entry.

    Attributes
    ----------
    roc_auc : float
        The area under the curve.
    roc_auc_interval : tuple of float, or None
        Its confidence interval, which is that of `compare`.
    band : ndarray of shape (3, n_rates), or None
        False positive rates, and the lower and upper limits of the TPR at each.
    line_ : Line2D
        The curve, once drawn.
    band_ : PolyCollection or None
        Its band.
    ax_ : Axes
        Its axes.
    figure_ : Figure
        Its figure.

    See Also
    --------
    CostCurveDisplay : The same operating points as expected costs.

    References
    ----------
    F. Provost and T. Fawcett, "Robust classification for imprecise environments", Machine
    Learning 42(3), 203-231, 2001.

    Examples
    --------
    >>> import rocfront
    >>> model = rocfront.BooleanCombiner(max_steps=1).fit([[1], [3], [2], [4]], [0, 0, 1, 1])
    >>> rocfront.ROCDisplay.from_estimator(model).roc_auc
    0.875
    """

    roc_auc_interval: tuple[float, float] | None = None
    _confidence: float | None = None

    def __init__(self, *, fpr: ArrayLike, tpr: ArrayLike, name: str | None = None) -> None:
        self.fpr, self.tpr, self.name = np.asarray(fpr), np.asarray(tpr), name
        self.roc_auc = float(np.trapezoid(self.tpr, self.fpr))

    def plot(
        self, ax: Axes | None = None, *, log_fpr: bool = False, clinical: bool = False, **line: Any
    ) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default, in a new figure.
        log_fpr : bool, default False
            Make the false positive rate's axis logarithmic. Later curves on `ax` follow.
        clinical : bool, default False
            Name the axes by sensitivity and specificity. Later curves on `ax` follow.
        **line
            Passed on to Matplotlib's ``Axes.plot``.

        Returns
        -------
        self
            This display, with `line_`, `band_`, `ax_` and `figure_` set.
        """
        ax, log_from = _axes(ax), None
        if log_fpr or ax.get_xscale() == "log":
            log_from = float(self.fpr[self.fpr > 0].min(initial=0.01))
        plot_style.set_roc_axes(ax, log_from, clinical)
        return super().plot(ax, **line)

    @classmethod
    def _from_model(cls, model: FittedModel, X: Any, y: Any, name: str, design: _Design) -> Self:
        if X is None or (isinstance(model, CrispModel) and design.confidence is None):
            fpr, tpr = _vertex_rates(model, _labelled(model, X, y), design.sample_weight)
        else:
            matrix, labels = model.encode_labelled(X, y, model.candidates.choices)
            sample = checked_sample(labels, design.sample_weight, design.groups)
            check_both_classes(sample, "given")
            if design.confidence is not None:
                inference, columns = design.read(labels, model.scores(matrix))
                curve = ScoreCurve(columns.popitem()[1], inference)
                return cls._from_curve(curve, name, design.confidence)
            fp, tp, _ = roc.curve(model.scores(matrix), labels, sample.weights)
            fpr, tpr = fp / fp[-1], tp / tp[-1]
        order = np.lexsort((tpr, fpr))
        return cls(fpr=fpr[order], tpr=tpr[order], name=name)

    @classmethod
    def _from_curve(cls, curve: ScoreCurve, name: str | None, confidence: float | None) -> Self:
        display = cls(fpr=curve.fpr, tpr=curve.tpr, name=name)
        if confidence is not None and not np.isnan((auc := curve.auc()).low):
            display.roc_auc_interval, display.band = (auc.low, auc.high), np.array(curve.band())
            display._confidence = confidence
        return display

    def _draw(self, ax: Axes, line: dict[str, Any]) -> None:
        area = f"AUC {self.roc_auc:.3f}"
        if self.roc_auc_interval is not None and self._confidence is not None:
            low, high = self.roc_auc_interval
            area += f", {100 * self._confidence:g}% CI {low:.3f}\N{EN DASH}{high:.3f}"
        style: dict[str, Any] = {"label": f"{self.name} ({area})" if self.name else area}
        if len(self.fpr) <= (60 if self.band is None else 12):
            style["marker"] = "."
        fpr, tpr, logarithmic = self.fpr, self.tpr, ax.get_xscale() == "log"
        if logarithmic:
            # A straight segment is curved on a logarithmic axis.
            between = np.setdiff1d(np.geomspace(1e-8, 1, 400), fpr)
            at = np.searchsorted(fpr, between)
            fpr, tpr = np.insert(fpr, at, between), np.insert(tpr, at, np.interp(between, fpr, tpr))
            if "marker" in style:
                style["markevery"] = np.isin(fpr, self.fpr).tolist()
        self.line_ = plot_style.draw_curve(ax, fpr, tpr, style, line)
        plot_style.draw_legend(ax, "best" if logarithmic else "lower right")


class CostCurveDisplay(_Display):
    """Plot of a model's expected cost over all misclassification costs and class proportions.

    Create it with `from_estimator` or `from_predictions`.

    The horizontal axis is the probability cost, ``p * cost_fn / (p * cost_fn + (1 - p) * cost_fp)``
    at prevalence ``p``. The vertical axis is the expected cost divided by the cost of
    misclassifying every row. At each probability cost the curve takes the point that
    `operating_point` would, so on given rows it jumps where that point changes. For a bare score
    it takes the threshold that is best on the given rows, which is optimistic; the band allows for
    that.

    Parameters
    ----------
    probability_cost, cost : array-like of shape (n_points,)
        The curve, from left to right.
    name : str, optional
        The legend's entry.

    Attributes
    ----------
    band : ndarray of shape (3, n_costs), or None
        Probability costs, and the lower and upper limits of the cost at each.
    line_ : Line2D
        The curve, once drawn.
    band_ : PolyCollection or None
        Its band.
    ax_ : Axes
        Its axes.
    figure_ : Figure
        Its figure.

    See Also
    --------
    ROCDisplay : The same operating points in ROC space.

    References
    ----------
    C. Drummond and R. C. Holte, "Cost curves: An improved method for visualizing classifier
    performance", Machine Learning 65(1), 95-130, 2006.

    Examples
    --------
    >>> import rocfront
    >>> model = rocfront.BooleanCombiner(max_steps=1).fit([[1], [3], [2], [4]], [0, 0, 1, 1])
    >>> float(rocfront.CostCurveDisplay.from_estimator(model).cost.max())
    0.25
    """

    def __init__(
        self, *, probability_cost: ArrayLike, cost: ArrayLike, name: str | None = None
    ) -> None:
        self.probability_cost, self.cost = np.asarray(probability_cost), np.asarray(cost)
        self.name = name

    @classmethod
    def _from_model(cls, model: FittedModel, X: Any, y: Any, name: str, design: _Design) -> Self:
        rows = _labelled(model, X, y)
        vertex, x = _optimal_ranges(*_vertex_rates(model, None, None))
        fpr, tpr = (rate[vertex, None] for rate in _vertex_rates(model, rows, design.sample_weight))
        display = cls(
            probability_cost=x.ravel(), cost=expected_cost(x, fpr, tpr).ravel(), name=name
        )
        if rows is not None and design.confidence is not None:
            (matrix, labels), choices = rows, _vertex_choices(model)
            sample, parts = checked_sample(labels, design.sample_weight, design.groups), []
            for v, (start, stop), ends in zip(vertex, x, expected_cost(x, fpr, tpr), strict=True):
                if v in (0, len(choices) - 1):
                    # The rules that never and always fire have no sampling error.
                    parts.append(np.column_stack([[start, stop], ends, ends]))
                    continue
                costs = np.unique(np.clip(_PROBABILITY_COSTS, start, stop))
                limits = cost_band(
                    model.fires(matrix, choices[v]), sample, costs, design.confidence
                )
                parts.append(np.column_stack([costs, limits]))
            display.band = np.concatenate(parts).T
        return display

    @classmethod
    def _from_curve(cls, curve: ScoreCurve, name: str | None, confidence: float | None) -> Self:
        hull = roc.hull(curve.fpr, curve.tpr)
        vertex, x = _optimal_ranges(curve.fpr[hull], curve.tpr[hull])
        cost = expected_cost(x, curve.fpr[hull[vertex], None], curve.tpr[hull[vertex], None])
        display = cls(probability_cost=x.ravel(), cost=cost.ravel(), name=name)
        if confidence is not None:
            display.band = np.vstack(
                [_PROBABILITY_COSTS, curve.lowest_cost_band(_PROBABILITY_COSTS).T]
            )
        return display

    def _draw(self, ax: Axes, line: dict[str, Any]) -> None:
        plot_style.draw_reference(ax, [0, 0.5, 1], [0, 0.5, 0])
        own = {"label": self.name}
        self.line_ = plot_style.draw_curve(ax, self.probability_cost, self.cost, own, line)
        ax.set(xlim=(0, 1), ylim=(0, max(0.6, ax.dataLim.ymax * 1.04)))
        ax.set(xlabel="Probability cost", ylabel="Normalised expected cost")
        plot_style.draw_legend(ax, "upper right")


def _axes(ax: Axes | None) -> Axes:
    return pyplot.subplots(figsize=(4.8, 4.8), layout="constrained")[1] if ax is None else ax


def _optimal_ranges(fpr: Floats, tpr: Floats) -> tuple[Any, Floats]:
    """Return the vertices of a hull that are ever optimal, and between which probability costs."""
    run, rise = np.diff(fpr), np.diff(tpr)
    edges = np.concatenate([[0], run / (run + rise), [1]])
    vertex = np.flatnonzero(np.diff(edges) > 0)
    return vertex, np.column_stack([edges[:-1], edges[1:]])[vertex]


def _vertex_choices(model: FittedModel) -> list[Any]:
    return [model.candidates.choices[vertex] for vertex in model.candidates.vertices()]


def _labelled(model: FittedModel, X: Any, y: Any) -> tuple[Floats, Booleans] | None:
    return None if X is None else model.encode_labelled(X, y, _vertex_choices(model))


def _vertex_rates(
    model: FittedModel, rows: tuple[Floats, Booleans] | None, sample_weight: Any
) -> tuple[Floats, Floats]:
    """Return the rates of the hull's vertices, in the hull's order, on the given rows if any."""
    if rows is None:
        vertices = model.candidates.vertices()
        return model.candidates.fpr[vertices], model.candidates.tpr[vertices]
    sample = checked_sample(rows[1], sample_weight)
    check_both_classes(sample, "given")
    fp, tp = model.counts(*rows, _vertex_choices(model), sample.weights)
    return fp / sample.negatives, tp / sample.positives
