"""ROC and cost-curve plots, in the style of scikit-learn's Display classes.

`Display` plots a curve with its band. `ScoreDisplay` adds the constructors, which validate and
encode. Each of its subclasses turns a model or a score into its curve, and draws that.
"""

from typing import Any, NamedTuple, Self

import matplotlib as mpl
import numpy as np
from matplotlib import cbook, pyplot, ticker
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from rocfront.arrays import Counts, Floats
from rocfront.core.arguments import (
    check_both_classes,
    check_positive_known,
    check_same_order,
    checked_sample,
)
from rocfront.core.classifier import ROCClassifier
from rocfront.core.goal import check_open_unit_interval
from rocfront.core.model import CrispModel, FittedModel, fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.core.scored_rows import ScoredRows, inference_on, warn_of_missing
from rocfront.errors import RocfrontError
from rocfront.pickling import PickledByName
from rocfront.roc import curves
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.inference import ScoreCurve, cost_band, expected_cost
from rocfront.seeds import RandomState

# Okabe and Ito's palette, less its yellow. The dashes tell curves apart in greyscale.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9"]
_DASHES = ["-", "--", "-.", ":"]
_LABELS = ("False positive rate", "True positive rate")
_CLINICAL_LABELS = ("1 \N{MINUS SIGN} Specificity", "Sensitivity")
_REFERENCE = "reference"
_PROBABILITY_COSTS = np.linspace(0, 1, 101)


class _GivenRows(NamedTuple):
    """The encoded rows of `from_estimator`, and the level and the seed of their band."""

    matrix: Floats
    sample: Sample
    confidence: float | None
    random_state: RandomState


class Display(PickledByName):
    """The base class of the displays."""

    name: str | None
    line_: Line2D
    band: Floats | None = None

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
        ax = _axes_or_new(ax)
        self._draw(ax, line)
        self.band_ = None
        if self.band is not None:
            x, low, high = self.band
            colour = self.line_.get_color()
            self.band_ = ax.fill_between(x, low, high, color=colour, alpha=0.13, linewidth=0)
        self.ax_ = ax
        self.figure_ = ax.figure
        return self

    def _draw(self, ax: Axes, line: dict[str, Any]) -> None:
        raise NotImplementedError


class ScoreDisplay(Display):
    """The base class of the displays that take any score, or an estimator."""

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
        """Plot a fitted estimator, from its own estimates or on other rows.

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
            source = model.candidates.estimated_on if X is None else "given rows"
            name = f"{type(estimator).__name__}, {source}"
        if confidence is not None:
            check_open_unit_interval("confidence", confidence)
        rows = None
        if X is not None:
            # Without a band, only the columns of the points on the hull are read.
            choices = _vertex_choices(model) if confidence is None else model.candidates.choices
            matrix, labels = model.encode_labelled(X, y, choices)
            sample = checked_sample(labels, sample_weight, groups)
            check_both_classes(sample, "given")
            rows = _GivenRows(matrix, sample, confidence, random_state)
        return cls._from_model(model, rows, name).plot(ax, **line)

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
        sample, scores, own_name = one_score(y, score, groups, sample_weight, pos_label)
        curve = ScoreCurve(scores, inference_on(sample, confidence, random_state))
        display = cls._from_curve(curve, own_name if name is None else name, confidence)
        return display.plot(ax, **line)

    @classmethod
    def _from_model(cls, model: FittedModel, rows: _GivenRows | None, name: str) -> Self:
        raise NotImplementedError

    @classmethod
    def _from_curve(cls, curve: ScoreCurve, name: str | None, confidence: float | None) -> Self:
        raise NotImplementedError


class ROCDisplay(ScoreDisplay):
    """Plot of the ROC curve of a model or a score.

    Create it with `from_predictions` or `from_estimator`. An estimator's curve without data is the
    ROC convex hull of its operating points, at the rates to expect on new rows. On given rows it
    passes through every threshold or, for a model of crisp rules, joins the rules of that hull in
    order of their new false positive rates. With `confidence`, it is always the curve of the
    model's score.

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
        self.fpr, self.tpr = np.asarray(fpr), np.asarray(tpr)
        self.name = name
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
        ax = _axes_or_new(ax)
        log_from = None
        if log_fpr or ax.get_xscale() == "log":
            log_from = float(self.fpr[self.fpr > 0].min(initial=0.01))
        _set_roc_axes(ax, log_from, clinical)
        return super().plot(ax, **line)

    @classmethod
    def _from_model(cls, model: FittedModel, rows: _GivenRows | None, name: str) -> Self:
        if rows is not None and rows.confidence is not None:
            sample, scores = ScoredRows.counted(rows.sample, {"": model.scores(rows.matrix)})
            curve = ScoreCurve(scores[""], inference_on(sample, rows.confidence, rows.random_state))
            return cls._from_curve(curve, name, rows.confidence)
        if rows is None or isinstance(model, CrispModel):
            fpr, tpr = _vertex_rates(model, rows)
        else:
            fp, tp, _ = curves.curve(model.scores(rows.matrix), rows.sample.y, rows.sample.weights)
            fpr, tpr = fp / fp[-1], tp / tp[-1]
        order = np.lexsort((tpr, fpr))
        return cls(fpr=fpr[order], tpr=tpr[order], name=name)

    @classmethod
    def _from_curve(cls, curve: ScoreCurve, name: str | None, confidence: float | None) -> Self:
        display = cls(fpr=curve.fpr, tpr=curve.tpr, name=name)
        auc = None if confidence is None else curve.auc()
        if auc is not None and not np.isnan(auc.low):
            display.roc_auc_interval = auc.low, auc.high
            display.band = np.array(curve.band())
            display._confidence = confidence
        return display

    def _draw(self, ax: Axes, line: dict[str, Any]) -> None:
        area = f"AUC {self.roc_auc:.3f}"
        if self.roc_auc_interval is not None and self._confidence is not None:
            low, high = self.roc_auc_interval
            area += f", {100 * self._confidence:g}% CI {low:.3f}\N{EN DASH}{high:.3f}"
        own: dict[str, Any] = {"label": f"{self.name} ({area})" if self.name else area}
        if len(self.fpr) <= (60 if self.band is None else 12):
            own["marker"] = "."
        fpr, tpr = self.fpr, self.tpr
        logarithmic = ax.get_xscale() == "log"
        if logarithmic:
            # A straight segment is curved on a logarithmic axis.
            between = np.setdiff1d(np.geomspace(1e-8, 1, 400), fpr)
            at = np.searchsorted(fpr, between)
            fpr, tpr = np.insert(fpr, at, between), np.insert(tpr, at, np.interp(between, fpr, tpr))
            if "marker" in own:
                own["markevery"] = np.isin(fpr, self.fpr).tolist()
        self.line_ = draw_curve(ax, fpr, tpr, own, line)
        draw_legend(ax, "best" if logarithmic else "lower right")


class CostCurveDisplay(ScoreDisplay):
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
    def _from_model(cls, model: FittedModel, rows: _GivenRows | None, name: str) -> Self:
        vertices, ranges = _optimal_ranges(*_vertex_rates(model, None))
        fpr, tpr = _vertex_rates(model, rows)
        cost = expected_cost(ranges, fpr[vertices, None], tpr[vertices, None])
        display = cls(probability_cost=ranges.ravel(), cost=cost.ravel(), name=name)
        if rows is None or rows.confidence is None:
            return display
        choices = _vertex_choices(model)
        parts = []
        for vertex, (start, stop), ends in zip(vertices, ranges, cost, strict=True):
            if vertex in (0, len(choices) - 1):
                # The rules that never and always fire have no sampling error.
                parts.append(np.column_stack([[start, stop], ends, ends]))
            else:
                x = np.unique(np.clip(_PROBABILITY_COSTS, start, stop))
                counts = Confusion.of(model.fires(rows.matrix, choices[vertex]), rows.sample)
                parts.append(np.column_stack([x, cost_band(counts, x, rows.confidence)]))
        display.band = np.concatenate(parts).T
        return display

    @classmethod
    def _from_curve(cls, curve: ScoreCurve, name: str | None, confidence: float | None) -> Self:
        hull = curves.hull(curve.fpr, curve.tpr)
        vertex, x = _optimal_ranges(curve.fpr[hull], curve.tpr[hull])
        cost = expected_cost(x, curve.fpr[hull[vertex], None], curve.tpr[hull[vertex], None])
        display = cls(probability_cost=x.ravel(), cost=cost.ravel(), name=name)
        if confidence is not None:
            display.band = np.vstack(
                [_PROBABILITY_COSTS, curve.lowest_cost_band(_PROBABILITY_COSTS).T]
            )
        return display

    def _draw(self, ax: Axes, line: dict[str, Any]) -> None:
        draw_reference(ax, [0, 0.5, 1], [0, 0.5, 0])
        own = {"label": self.name}
        self.line_ = draw_curve(ax, self.probability_cost, self.cost, own, line)
        ax.set(xlim=(0, 1), ylim=(0, max(0.6, ax.dataLim.ymax * 1.04)))
        ax.set(xlabel="Probability cost", ylabel="Normalised expected cost")
        draw_legend(ax, "upper right")


def _vertex_choices(model: FittedModel) -> list[Any]:
    """Return the operating points on the model's hull, from left to right."""
    return [model.candidates.choices[vertex] for vertex in model.candidates.offered_vertices()]


def _vertex_rates(model: FittedModel, rows: _GivenRows | None) -> tuple[Floats, Floats]:
    """Return the rates of the hull's vertices, in the hull's order, on the given rows if any."""
    if rows is None:
        vertices = model.candidates.offered_vertices()
        return model.candidates.fpr[vertices], model.candidates.tpr[vertices]
    sample = rows.sample
    fp, tp = model.counts(rows.matrix, sample.y, _vertex_choices(model), sample.weights)
    return fp / sample.negatives, tp / sample.positives


def one_score(
    y: Any, score: Any, groups: Any, sample_weight: Any, pos_label: Any
) -> tuple[Sample, Floats, str | None]:
    """Validate a display's arguments. Return the rows that have a score, those, and their name."""
    table = ScoredRows.of(y, score, groups, sample_weight, pos_label)
    if len(table.scores) > 1:
        raise RocfrontError(
            f"score has {len(table.scores)} columns. Plot one at a time, on the same ax; of "
            "predict_proba, give the positive class's column."
        )
    ((key, scores),) = table.scores.items()
    rows = table.measured(key)
    warn_of_missing(table)
    name = None
    if getattr(score, "name", None) is not None:
        # Matplotlib reads text between dollar signs as a formula.
        name = str(score.name).replace("$", r"\$").lstrip("_")
    return table.sample[rows], scores[rows], name


def _optimal_ranges(fpr: Floats, tpr: Floats) -> tuple[Counts, Floats]:
    """Return the vertices of a hull that are ever optimal, and between which probability costs."""
    run, rise = np.diff(fpr), np.diff(tpr)
    edges = np.concatenate([[0], run / (run + rise), [1]])
    vertex = np.flatnonzero(np.diff(edges) > 0)
    return vertex, np.column_stack([edges[:-1], edges[1:]])[vertex]


def _axes_or_new(ax: Axes | None) -> Axes:
    """Return `ax`, or else the axes of a new square figure."""
    return pyplot.subplots(figsize=(4.8, 4.8), layout="constrained")[1] if ax is None else ax


def draw_curve(ax: Axes, x: Floats, y: Floats, own: dict[str, Any], line: dict[str, Any]) -> Line2D:
    """Draw the next curve of `ax`. The user's `line` overrides the display's `own` properties."""
    drawn = sum(not str(other.get_gid()).startswith(_REFERENCE) for other in ax.get_lines())
    style: dict[str, Any] = {}
    if mpl.rcParams["axes.prop_cycle"] == mpl.rcParamsDefault["axes.prop_cycle"]:
        style = {
            "color": _COLOURS[drawn % len(_COLOURS)],
            "linestyle": _DASHES[drawn % len(_DASHES)],
        }
    return ax.plot(x, y, **(style | own | cbook.normalize_kwargs(line, Line2D)))[0]


def draw_reference(ax: Axes, x: Any, y: Any, label: str = "_chance", linestyle: str = ":") -> None:
    """Draw the curve of a classifier that knows nothing, unless `ax` has it."""
    gid = f"{_REFERENCE}-{label}"
    if all(line.get_gid() != gid for line in ax.get_lines()):
        ax.plot(x, y, color="0.55", linewidth=0.8, linestyle=linestyle, label=label, gid=gid)


def draw_legend(ax: Axes, corner: Any) -> None:
    """Draw the legend, if any curve has a name."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc=corner, fontsize="small", edgecolor="none", framealpha=0.7, handlelength=2.4)


def _set_roc_axes(ax: Axes, log_from: float | None, clinical: bool) -> None:
    """Make `ax` square ROC axes, whose FPR is logarithmic from `log_from` if that is given."""
    diagonal = np.append(0, np.geomspace(1e-8, 1, 200))
    draw_reference(ax, diagonal, diagonal)
    xlabel, ylabel = _CLINICAL_LABELS if clinical or ax.get_ylabel() == "Sensitivity" else _LABELS
    ax.set(xlabel=xlabel, ylabel=ylabel, ylim=(-0.02, 1.02))
    if log_from is None:
        ax.set(xlim=(-0.02, 1.02), aspect="equal")
        return
    left = log_from
    if ax.get_xscale() == "log" and not ax.get_autoscalex_on():
        left = min(left, ax.get_xlim()[0])
    ax.set(aspect="auto", box_aspect=1, xscale="log")
    ax.set_xlim(left, 1)
    ax.xaxis.set_major_formatter(
        ticker.FuncFormatter(lambda x, _: f"{x:.8f}".rstrip("0").rstrip("."))
    )
