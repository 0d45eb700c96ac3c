"""`ROCDisplay`: the ROC curve of a model or a score."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rocfront import roc
from rocfront.core.arguments import check_both_classes, checked_sample
from rocfront.core.displays import style
from rocfront.core.displays.display import (
    BandOptions,
    Display,
    labelled_rows,
    vertex_rates,
)
from rocfront.core.model import CrispModel, FittedModel
from rocfront.roc.inference import ScoreCurve


class ROCDisplay(Display):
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
        ax, log_from = style.axes_or_new(ax), None
        if log_fpr or ax.get_xscale() == "log":
            log_from = float(self.fpr[self.fpr > 0].min(initial=0.01))
        style.set_roc_axes(ax, log_from, clinical)
        return super().plot(ax, **line)

    @classmethod
    def _from_model(
        cls, model: FittedModel, X: Any, y: Any, name: str, options: BandOptions
    ) -> Self:
        if X is None or (isinstance(model, CrispModel) and options.confidence is None):
            fpr, tpr = vertex_rates(model, labelled_rows(model, X, y), options.sample_weight)
        else:
            matrix, labels = model.encode_labelled(X, y, model.candidates.choices)
            sample = checked_sample(labels, options.sample_weight, options.groups)
            check_both_classes(sample, "given")
            if options.confidence is not None:
                inference, columns = options.read(labels, model.scores(matrix))
                curve = ScoreCurve(columns.popitem()[1], inference)
                return cls._from_curve(curve, name, options.confidence)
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
        own: dict[str, Any] = {"label": f"{self.name} ({area})" if self.name else area}
        if len(self.fpr) <= (60 if self.band is None else 12):
            own["marker"] = "."
        fpr, tpr, logarithmic = self.fpr, self.tpr, ax.get_xscale() == "log"
        if logarithmic:
            # A straight segment is curved on a logarithmic axis.
            between = np.setdiff1d(np.geomspace(1e-8, 1, 400), fpr)
            at = np.searchsorted(fpr, between)
            fpr, tpr = np.insert(fpr, at, between), np.insert(tpr, at, np.interp(between, fpr, tpr))
            if "marker" in own:
                own["markevery"] = np.isin(fpr, self.fpr).tolist()
        self.line_ = style.draw_curve(ax, fpr, tpr, own, line)
        style.draw_legend(ax, "best" if logarithmic else "lower right")
