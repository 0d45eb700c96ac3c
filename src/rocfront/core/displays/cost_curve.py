"""`CostCurveDisplay`: the expected cost of a model or a score, over all costs."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rocfront import roc
from rocfront.arrays import Floats
from rocfront.core.arguments import checked_sample
from rocfront.core.displays import style
from rocfront.core.displays.display import (
    BandOptions,
    Display,
    labelled_rows,
    vertex_choices,
    vertex_rates,
)
from rocfront.core.model import FittedModel
from rocfront.roc.inference import ScoreCurve, cost_band
from rocfront.roc.ranking import expected_cost

_PROBABILITY_COSTS = np.linspace(0, 1, 101)


class CostCurveDisplay(Display):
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
    def _from_model(
        cls, model: FittedModel, X: Any, y: Any, name: str, options: BandOptions
    ) -> Self:
        rows = labelled_rows(model, X, y)
        vertex, x = _optimal_ranges(*vertex_rates(model, None, None))
        fpr, tpr = (rate[vertex, None] for rate in vertex_rates(model, rows, options.sample_weight))
        display = cls(
            probability_cost=x.ravel(), cost=expected_cost(x, fpr, tpr).ravel(), name=name
        )
        if rows is not None and options.confidence is not None:
            (matrix, labels), choices = rows, vertex_choices(model)
            sample, parts = checked_sample(labels, options.sample_weight, options.groups), []
            for v, (start, stop), ends in zip(vertex, x, expected_cost(x, fpr, tpr), strict=True):
                if v in (0, len(choices) - 1):
                    # The rules that never and always fire have no sampling error.
                    parts.append(np.column_stack([[start, stop], ends, ends]))
                    continue
                costs = np.unique(np.clip(_PROBABILITY_COSTS, start, stop))
                limits = cost_band(
                    model.fires(matrix, choices[v]), sample, costs, options.confidence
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
        style.draw_reference(ax, [0, 0.5, 1], [0, 0.5, 0])
        own = {"label": self.name}
        self.line_ = style.draw_curve(ax, self.probability_cost, self.cost, own, line)
        ax.set(xlim=(0, 1), ylim=(0, max(0.6, ax.dataLim.ymax * 1.04)))
        ax.set(xlabel="Probability cost", ylabel="Normalised expected cost")
        style.draw_legend(ax, "upper right")


def _optimal_ranges(fpr: Floats, tpr: Floats) -> tuple[Any, Floats]:
    """Return the vertices of a hull that are ever optimal, and between which probability costs."""
    run, rise = np.diff(fpr), np.diff(tpr)
    edges = np.concatenate([[0], run / (run + rise), [1]])
    vertex = np.flatnonzero(np.diff(edges) > 0)
    return vertex, np.column_stack([edges[:-1], edges[1:]])[vertex]
