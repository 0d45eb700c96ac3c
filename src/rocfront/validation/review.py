"""The statistics of a `Result` that the model card and the JSON show, and the terminal does not.

They are computed on request, because the interval of a cut-off takes a bootstrap.
"""

from typing import NamedTuple

from rocfront.roc.diagnostics import Measure
from rocfront.schema.column import Column
from rocfront.validation import breakdowns, curves
from rocfront.validation.baselines import cut_off
from rocfront.validation.result import Method, Performance, Result


class CutOff(NamedTuple):
    """The value of a marker from which it alone would flag a row, with its interval."""

    column: Column
    flags_higher: bool
    estimate: Measure


class Review(NamedTuple):
    """What a reviewer asks beyond the rates.

    Attributes
    ----------
    calibration : Calibration or None
        None if the model gives no probabilities, or if the rows lack a class.
    benefits : list of (Method, Benefit)
        The decision curves, that of the model first. Empty if the rows lack a class.
    cut_offs : list of CutOff
        One for each numeric column that a baseline cuts.
    periods : Breakdown
    subgroups : dict
        The `Breakdown` of each column of ``roles.by``.
    """

    calibration: curves.Calibration | None
    benefits: list[tuple[Method, curves.Benefit]]
    cut_offs: list[CutOff]
    periods: breakdowns.Breakdown
    subgroups: dict[str, breakdowns.Breakdown]


def review_of(result: Result) -> Review:
    """Compute the statistics that apply to `result`."""
    performance = result.performance
    calibration = None
    if performance.has_both_classes and performance.probabilities is not None:
        calibration = curves.calibration(performance.model.sample, performance.probabilities)
    return Review(
        calibration=calibration,
        benefits=_benefits(performance) if performance.has_both_classes else [],
        cut_offs=_cut_offs(performance),
        periods=breakdowns.of_periods(result.periods, result.has_labels),
        subgroups=breakdowns.of_subgroups(performance.subgroups, result.has_labels),
    )


def _benefits(performance: Performance) -> list[tuple[Method, curves.Benefit]]:
    """Return the decision curve of the model, and those of the user's flags that all rows have.

    A model without probabilities counts as its fixed decision.
    """
    model = performance.model
    probabilities = performance.probabilities
    decisions = {model: model.alerts if probabilities is None else probabilities}
    for baseline in performance.baselines:
        if baseline.is_flag and baseline.rival is None:
            decisions[baseline] = baseline.alerts
    prevalence = model.counts.prevalence
    return [
        (method, curves.benefit(model.sample, given.astype(float), prevalence))
        for method, given in decisions.items()
    ]


def _cut_offs(performance: Performance) -> list[CutOff]:
    """Return the cut-off of each marker. The best column may also be a baseline of the user's."""
    found: dict[str, CutOff] = {}
    for baseline in performance.baselines:
        if baseline.marker is None or baseline.marker.column.name in found:
            continue
        column, values = baseline.marker
        chosen = cut_off(values, baseline.sample, performance.goal)
        if chosen is not None:
            sign, estimate = chosen
            found[column.name] = CutOff(column, sign > 0, estimate)
    return list(found.values())
