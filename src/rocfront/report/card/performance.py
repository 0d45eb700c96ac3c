"""The results on labelled rows, which the cards of a fit and of an evaluation show alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from rocfront.arrays import Floats
from rocfront.escaping import escape_line
from rocfront.report.card import disclosure, figures
from rocfront.report.card.disclosure import Shown
from rocfront.report.card.figures import Panel, Series
from rocfront.report.card.wording import percent
from rocfront.roc.counts import Confusion, Sample
from rocfront.validation import curves
from rocfront.validation.breakdown import Slice
from rocfront.validation.budgets import Budget
from rocfront.validation.contenders import Contender
from rocfront.validation.wording import format_count

_LABELS = {"model": "This model", "column": "Best single column", "logistic": "Logistic regression"}
# Below this FPR, a linear axis crowds the operating point against its left edge.
_LOW_FPR = 0.02


def label(contender: Contender) -> str:
    if contender.kind == "model" and contender.name != "model":
        return f"This {escape_line(contender.name)}"
    return _LABELS.get(contender.kind) or escape_line(contender.name)


def _area(contender: Contender) -> str:
    low, high = contender.auc_interval
    return f"AUC {contender.auc:.2f}" + ("" if np.isnan(low) else f" ({low:.2f}–{high:.2f})")


@dataclass(frozen=True, eq=False)
class Performance:
    """The fields are those of an `Assessment`, less what the card withholds."""

    sample: Sample
    model: Contender
    baselines: Sequence[Contender]
    budgets: Sequence[Budget]
    periods: Shown
    subgroups: Mapping[str, Shown]
    days: float | None
    probabilities: Floats | None

    @classmethod
    def of(cls, results: Any, days: float | None) -> Self:
        """Take them from an `Assessment`, or from an `Evaluation` with both classes."""
        return cls(
            results.sample,
            results.model,
            results.baselines,
            results.budgets,
            disclosure.large_enough(results.periods, "period"),
            {name: disclosure.subgroups(name, part) for name, part in results.subgroups.items()},
            days,
            results.probabilities,
        )

    @property
    def counts(self) -> Confusion:
        return self.model.confusion

    @property
    def contenders(self) -> list[Contender]:
        """The model, and the baselines. One with missing values is followed by its rival."""
        found = [self.model]
        for baseline in self.baselines:
            found += [baseline] if baseline.rival is None else [baseline, baseline.rival]
        return found

    @property
    def groups(self) -> int:
        """The number of groups, which is that of the rows if there are none."""
        groups = self.sample.groups
        return len(self.sample if groups is None else np.unique(groups))

    @property
    def observed_prevalence(self) -> float:
        return self.counts.positives / self.counts.rows

    @property
    def prevalence(self) -> float:
        """The share of positives at which precision, NPV and alert rate are given."""
        stated = self.counts.prevalence
        return self.observed_prevalence if stated is None else stated

    @cached_property
    def calibration(self) -> curves.Calibration | None:
        if self.probabilities is None:
            return None
        return curves.calibration(self.sample, self.probabilities)

    @cached_property
    def series(self) -> list[Series]:
        """The model and the baselines with their curves."""
        own = [one.scores for one in self.baselines if one.kind == "user"]
        # The best column may be the user's own baseline, whose curve it would hide.
        drawn = [
            one
            for one in (self.model, *self.baselines)
            if one.kind != "column" or not any(np.array_equal(one.scores, s) for s in own)
        ]
        complete = [one.scores for one in drawn if not one.is_flag and not one.missing]
        bands = iter(curves.roc_bands(self.sample, complete))
        series = []
        for one in drawn:
            marker = Series(label(one), one.kind, one.confusion, None, None)
            if not one.is_flag:
                band = curves.roc_bands(one.sample, [one.scores])[0] if one.missing else next(bands)
                precision = curves.precision_band(one.sample, one.scores, self.counts.prevalence)
                marker = marker._replace(roc=band, precision=precision, area=_area(one))
            if one.missing and marker.area:
                marker = marker._replace(area=f"{marker.area} where measured")
            elif one.missing:
                marker = marker._replace(label=f"{marker.label}, where measured")
            series.append(marker)
        return series

    def figures(self) -> dict[str, list[Panel]]:
        """Return the panels of each figure. The "headline" is the one that the goal is about."""
        panels = self._curve_panels()
        if self.counts.amount_total:
            alt = "; ".join(
                f"{one.label} catches {percent(one.counts.rate('amount_share'))} with "
                f"{format_count(one.counts.alerts)} alerts"
                for one in self.series
            )
            panels.insert(0, figures.amount_figure(self.series, f"Bars of the amount: {alt}."))
        found = {"headline": panels[:1], "curves": panels[1:]}
        found["periods"] = self._period_panels(self.periods.slices)
        if self.calibration:
            band = self.calibration.band
            pairs = (f"{percent(x)} against {percent(y)}" for x, y in zip(*band[:2], strict=True))
            alt = f"Predicted against observed shares of positives: {', '.join(pairs)}."
            found["calibration"] = [figures.calibration_figure(band, alt)]
        return found

    def _curve_panels(self) -> list[Panel]:
        series, counts = self.series, self.counts
        scored = [one for one in self.contenders if not one.is_flag]
        areas = ", ".join(f"{label(one)} {one.auc:.3f}" for one in scored) or "none"
        alt = (
            f"The model's operating point has a TPR of {percent(counts.tpr)} at an FPR of "
            f"{percent(counts.fpr)}. Areas under the curves: {areas}."
        )
        precisions = ", ".join(
            f"{one.label} {percent(one.counts.precision) or 'none'}" for one in series
        )
        panels = [
            figures.roc_figure(series, f"ROC curves. {alt}"),
            figures.precision_figure(
                series, self.prevalence, f"Precision by TPR. At the operating points: {precisions}."
            ),
        ]
        band = next((one.roc for one in series if one.roc), None)
        if counts.fpr < _LOW_FPR and band and band.x[1] < _LOW_FPR / 4:
            alt = f"ROC curves on a logarithmic axis. {alt}"
            panels.insert(0, figures.roc_figure(series, alt, logarithmic=True))
        return panels

    def _period_panels(self, periods: Sequence[Slice]) -> list[Panel]:
        if len(periods) < 2:
            return []
        names, counts = [one.name for one in periods], [one.confusion for one in periods]
        return [
            figures.period_figure(names, counts, rate, self.counts.rate(rate))
            for rate in ("tpr", "precision", "fpr")
        ]
