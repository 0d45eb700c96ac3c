"""ROC, precision, calibration and decision curves with pointwise 95% intervals.

Each is read off at fixed points that lie several rows apart, so that no vertex stands for a row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocfront.arrays import Floats
from rocfront.roc.counts import Confusion, Sample
from rocfront.roc.diagnostics import Measure, calibration_line, decision_curve, net_benefit
from rocfront.roc.inference import Inference, ScoreCurve, tpr_at

_MAX_STEPS, _MIN_ROWS_PER_STEP = 50, 3
_MIN_ROWS_PER_BIN = 20
# Narrow at both ends, where a rare class has most of its rows.
_BIN_EDGES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97])
# The threshold probabilities of a decision curve, which are likewise closer where they are low.
_THRESHOLDS = np.r_[1, 2, 5, 10:200:10, 200:500:20, 500:1000:50] / 1000


class Band(NamedTuple):
    """A curve, and the interval of `y` at each `x`, which is NaN if there are too few groups."""

    x: Floats
    y: Floats
    low: Floats
    high: Floats


class Calibration(NamedTuple):
    """How probabilities compare with outcomes.

    Attributes
    ----------
    band : Band
        For each bin of the probabilities, their mean and the share of positives.
    rows : list of int
        The number of rows in each bin.
    brier, brier_of_prevalence : float
        The mean squared error of the probabilities, and that of the rows' share of positives.
    intercept, slope : Measure
        Those of `calibration_line`.
    """

    band: Band
    rows: list[int]
    brier: float
    brier_of_prevalence: float
    intercept: Measure
    slope: Measure


class Benefit(NamedTuple):
    """A decision curve: the net benefit by threshold probability, at a `prevalence`."""

    band: Band
    prevalence: float

    @property
    def treat_all(self) -> Floats:
        """The net benefit of flagging every row. That of flagging none is 0."""
        return net_benefit(1, 1, self.prevalence, self.band.x)

    @property
    def useful_range(self) -> tuple[float, float] | None:
        """The longest run of thresholds whose intervals lie above flagging all and none."""
        is_useful = self.band.low > np.maximum(self.treat_all, 0)
        starts, stops = np.flatnonzero(np.diff(np.r_[0, is_useful, 0])).reshape(-1, 2).T
        if not len(starts):
            return None
        longest = np.argmax(stops - starts)
        return float(self.band.x[starts[longest]]), float(self.band.x[stops[longest] - 1])


def roc_bands(sample: Sample, scores: Sequence[Floats]) -> list[Band]:
    """Return the TPR of each score by FPR, on a grid that also suits a logarithmic axis."""
    kept = sample.row_weights > 0
    sample = sample[kept]
    negatives = int(np.count_nonzero(~sample.y))
    even = _grid(negatives)
    # Below the second step of the even grid, steps grow by a constant ratio.
    low = even[2] / 1.25 ** np.arange(40)
    grid = np.concatenate([[0], low[low * negatives >= _MIN_ROWS_PER_STEP][:0:-1], even[2:]])
    inference = Inference(sample)
    curves = (ScoreCurve(score[kept], inference) for score in scores)
    return [
        Band(grid, np.array([tpr_at(c.fpr, c.tpr, fpr) for fpr in grid]), *c.band(grid)[1:])
        for c in curves
    ]


def precision_band(sample: Sample, scores: Floats, prevalence: float | None = None) -> Band:
    """Return, for each TPR of a grid, the precision of the highest threshold that reaches it."""
    positives = sample.y & (sample.row_weights > 0)
    order = np.argsort(-scores[positives], kind="stable")
    found = np.cumsum(sample.row_weights[positives][order])
    grid = _grid(len(order))[1:]
    reaching = np.searchsorted(found, grid * found[-1] * (1 - 1e-12))
    thresholds, step = np.unique(scores[positives][order][reaching], return_inverse=True)
    counts = [Confusion.of(scores >= threshold, sample, prevalence) for threshold in thresholds]
    return Band(grid, *np.array([(c.precision, *c.interval("precision")) for c in counts])[step].T)


def calibration(sample: Sample, probabilities: Floats) -> Calibration:
    """Bin the probabilities, and join neighbouring bins until each has enough rows."""
    kept = sample.row_weights > 0
    sample, probabilities = sample[kept], probabilities[kept]
    weights, bins = sample.row_weights, np.searchsorted(_BIN_EDGES, probabilities)
    sizes, starts = np.bincount(bins), [0]
    for edge in range(1, len(sizes)):
        if min(sizes[starts[-1] : edge].sum(), sizes[edge:].sum()) >= _MIN_ROWS_PER_BIN:
            starts.append(edge)
    joined = np.searchsorted(starts, bins, side="right") - 1
    points = []
    for rows in (joined == number for number in range(len(starts))):
        # The share of positives in a bin is the precision of flagging just that bin.
        counts = Confusion.of(rows, sample)
        mean = np.average(probabilities[rows], weights=weights[rows])
        points.append((mean, counts.precision, *counts.interval("precision")))
    share = float(np.average(sample.y, weights=weights))
    brier = float(np.average((probabilities - sample.y) ** 2, weights=weights))
    band = Band(*np.array(points).T)
    line = calibration_line(sample, probabilities)
    return Calibration(band, np.bincount(joined).tolist(), brier, share * (1 - share), *line)


def benefit(sample: Sample, probabilities: Floats, prevalence: float | None) -> Benefit:
    """Return the decision curve of probabilities, or of a fixed decision as 0 and 1."""
    curve, prevalence = decision_curve(sample, probabilities, _THRESHOLDS, prevalence)
    return Benefit(Band(_THRESHOLDS, *curve), prevalence)


def _grid(rows: int) -> Floats:
    return np.linspace(0, 1, max(2, min(_MAX_STEPS, rows // _MIN_ROWS_PER_STEP)) + 1)
