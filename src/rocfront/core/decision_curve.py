"""`DecisionCurveDisplay`: the net benefit of acting on probabilities."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rocfront.arrays import Floats
from rocfront.core.goal import check_open_unit_interval
from rocfront.core.plots import Display, draw_curve, draw_legend, draw_reference, one_score
from rocfront.errors import RocfrontError
from rocfront.roc.diagnostics import decision_curve, net_benefit
from rocfront.roc.intervals import CONFIDENCE


class DecisionCurveDisplay(Display):
    """Plot of the net benefit of a risk model, beside those of treating all and treating none.

    Create it with `from_predictions`.

    Someone who would treat from the probability ``t`` on holds a false positive to be
    ``t / (1 - t)`` times as bad as a true positive is good. The net benefit is the true positives
    per row, less the false positives per row at that rate. A model is worth using at the thresholds
    where its curve lies above both others.

    Parameters
    ----------
    thresholds, net_benefit : array-like of shape (n_thresholds,)
        The curve, from left to right.
    prevalence : float
        The share of positives, which is the highest possible net benefit.
    name : str, optional
        The legend's entry.

    Attributes
    ----------
    treat_all : ndarray of shape (n_thresholds,)
        The net benefit of treating every row. That of treating none is 0.
    band : ndarray of shape (3, n_thresholds), or None
        The thresholds, and the lower and upper limits of the net benefit at each.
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
    CostCurveDisplay : The expected cost of the best threshold on any score.

    References
    ----------
    A. J. Vickers and E. B. Elkin, "Decision curve analysis: a novel method for evaluating
    prediction models", Medical Decision Making 26(6), 565-574, 2006.

    Examples
    --------
    >>> import rocfront
    >>> display = rocfront.DecisionCurveDisplay.from_predictions(
    ...     [0, 0, 1, 1], [0.1, 0.3, 0.6, 0.9], thresholds=[0.2, 0.5]
    ... )
    >>> display.net_benefit.tolist(), display.treat_all.tolist()
    ([0.4375, 0.5], [0.375, 0.0])
    """

    def __init__(
        self,
        *,
        thresholds: ArrayLike,
        net_benefit: ArrayLike,
        prevalence: float,
        name: str | None = None,
    ) -> None:
        self.thresholds = np.asarray(thresholds)
        self.net_benefit = np.asarray(net_benefit)
        self.prevalence = prevalence
        self.name = name

    @property
    def treat_all(self) -> Floats:
        """The net benefit of treating every row."""
        return net_benefit(1, 1, self.prevalence, self.thresholds)

    @classmethod
    def from_predictions(
        cls,
        y: Any,
        probability: Any,
        *,
        thresholds: ArrayLike | None = None,
        prevalence: float | None = None,
        ax: Axes | None = None,
        name: str | None = None,
        groups: Any = None,
        sample_weight: Any = None,
        pos_label: Any = None,
        confidence: float | None = 0.95,
        **line: Any,
    ) -> Self:
        """Plot the net benefit of treating the rows whose probability reaches each threshold.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            Labels of two classes, of rows that the model was not fitted on.
        probability : array-like of shape (n_samples,)
            That of the positive class, or Booleans for a fixed decision. Rows without one are left
            out, with a warning.
        thresholds : array-like of shape (n_thresholds,), optional
            Probabilities strictly between 0 and 1. By default, 0.01 to 0.99.
        prevalence : float, optional
            The share of positives in deployment, as for a case-control sample. The probabilities
            must hold at the share in these rows, and are restated at this one.
        ax : Axes, optional
            Where to draw. By default, in a new figure.
        name : str, optional
            The legend's entry. By default, the name of a Series, or else "Model".
        groups, sample_weight : array-like of shape (n_samples,), optional
            The cluster of each row, and how many rows it stands for.
        pos_label : label, optional
            The positive class. Boolean, 0/1 and -1/1 labels need none.
        confidence : float or None, default 0.95
            The level of the band at each threshold, given the prevalence. None draws none.
        **line
            Passed on to `plot`.

        Returns
        -------
        display
            The curve's data, and the Matplotlib objects that show it.

        Raises
        ------
        RocfrontError
            If the labels are not of two classes, or if a probability, a threshold, `prevalence` or
            `confidence` is out of range.
        """
        sample, values, own_name = one_score(y, probability, groups, sample_weight, pos_label)
        if values.min() < 0 or values.max() > 1:
            raise RocfrontError(
                f"probability ranges from {values.min():g} to {values.max():g}. Give probabilities "
                "from 0 to 1, such as the positive class's column of predict_proba."
            )
        grid = _checked_thresholds(thresholds)
        if prevalence is not None:
            prevalence = check_open_unit_interval("prevalence", prevalence)
        if confidence is not None:
            confidence = check_open_unit_interval("confidence", confidence)
        level = confidence or CONFIDENCE
        (benefit, low, high), prevalence = decision_curve(sample, values, grid, prevalence, level)
        display = cls(
            thresholds=grid,
            net_benefit=benefit,
            prevalence=prevalence,
            name=own_name if name is None else name,
        )
        if confidence is not None:
            display.band = np.array([grid, low, high])
        return display.plot(ax, **line)

    def _draw(self, ax: Axes, line: dict[str, Any]) -> None:
        draw_reference(ax, self.thresholds, self.treat_all, "Treat all")
        draw_reference(ax, [0, 1], [0, 0], "Treat none", linestyle="-")
        own = {"label": self.name or "Model"}
        self.line_ = draw_curve(ax, self.thresholds, self.net_benefit, own, line)
        ax.set(xlim=(0, self.thresholds.max()), ylim=self.prevalence * np.array([-0.15, 1.05]))
        ax.set(xlabel="Threshold probability", ylabel="Net benefit")
        draw_legend(ax, "upper right")


def _checked_thresholds(thresholds: ArrayLike | None) -> Floats:
    if thresholds is None:
        return np.arange(1, 100) / 100
    given = np.ravel(thresholds).tolist()
    if not given:
        raise RocfrontError("thresholds is empty. Give probabilities between 0 and 1.")
    return np.unique([check_open_unit_interval("thresholds", value) for value in given])
