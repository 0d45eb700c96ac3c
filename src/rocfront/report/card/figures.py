"""The card's figures. Draw them within `style.styled`, which keeps a ``$`` in a name as text."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from rocfront.escaping import escape_line
from rocfront.report import style
from rocfront.report.card.formats import heading, label, percent, quoted, shortened
from rocfront.report.style import Look, Panel
from rocfront.report.wording import abridged, listed
from rocfront.roc.counts import Confusion
from rocfront.validation.curves import Band, Benefit, precision_band, roc_bands
from rocfront.validation.drift import MIN_PSI, ColumnDrift
from rocfront.validation.result import Evaluation, Method, Performance, Result, Slice
from rocfront.validation.review import Review
from rocfront.validation.wording import format_count

_LOOKS = {
    "model": [Look("#0072B2", "o", "-")],
    "user": [Look("#D55E00", "D", "--"), Look("#AA4499", "v", "--"), Look("#997700", "P", "--")],
    "column": [Look("#009E73", "s", "-.")],
    "logistic": [Look("#666666", "^", ":")],
}
_PERCENT = FuncFormatter(lambda value, _: f"{100 * value:g}%")
# Below this FPR, a linear axis crowds the operating point against its left edge.
_LOW_FPR = 0.02
_MAX_BARS = 10


class Series(NamedTuple):
    """The model or a baseline: its point and, unless it is a flag, its curves and AUC."""

    label: str
    kind: str
    counts: Confusion
    roc: Band | None
    precision: Band | None
    area: str = ""


def series_of(performance: Performance) -> list[Series]:
    """Return the model and the baselines with their curves."""
    model = performance.model
    own = [one.scores for one in performance.baselines if one.kind == "user"]
    # The best column may be the user's own baseline, whose curve it would hide.
    drawn = [
        one
        for one in (model, *performance.baselines)
        if one.kind != "column" or not any(np.array_equal(one.scores, scores) for scores in own)
    ]
    complete = [one for one in drawn if not one.is_flag and one.rival is None]
    bands = dict(zip(complete, roc_bands(model.sample, [m.scores for m in complete]), strict=True))
    series = []
    for one in drawn:
        if one.is_flag:
            name = label(one) if one.rival is None else f"{label(one)}, where measured"
            series.append(Series(name, one.kind, one.counts, None, None))
            continue
        roc = bands.get(one) or roc_bands(one.sample, [one.scores])[0]
        precision = precision_band(one.sample, one.scores, model.counts.prevalence)
        series.append(Series(label(one), one.kind, one.counts, roc, precision, _area(one)))
    return series


def _area(method: Method) -> str:
    text = f"AUC {method.auc:.2f}"
    if method.auc_interval is not None:
        text += " ({:.2f}–{:.2f})".format(*method.auc_interval)
    return text if method.rival is None else f"{text} where measured"


def card_figures(
    result: Result, series: Sequence[Series], review: Review
) -> dict[str, list[Panel]]:
    """Return the panels of each figure. The "headline" is the one that the goal is about."""
    found = {}
    if series:
        headline, *others = _curve_panels(result.performance, series)
        found = {"headline": [headline], "curves": others}
    elif isinstance(result.origin, Evaluation):
        measured = [column for column in result.origin.drift if not column.absent]
        if measured:
            found["headline"] = [_drift_figure(measured)]
    periods = review.periods.slices
    if series and len(periods) > 1:
        overall = result.performance.model.counts
        rates = ("tpr", "precision", "fpr")
        found["periods"] = [_period_figure(periods, rate, overall.rate(rate)) for rate in rates]
    if review.benefits:
        found["probabilities"] = [_benefit_figure(review.benefits)]
    if review.calibration is not None:
        found["probabilities"].insert(0, _calibration_figure(review.calibration.band))
    if result.importances is not None:
        found["importances"] = [_importance_figure(result.importances)]
    return found


def _curve_panels(performance: Performance, series: Sequence[Series]) -> list[Panel]:
    counts = performance.model.counts
    panels = [_amount_figure(series)] if counts.amount_total else []
    areas = [f"{label(one)} {one.auc:.3f}" for one in performance.methods if not one.is_flag]
    alt = (
        f"The model's operating point has a TPR of {percent(counts.tpr)} at an FPR of "
        f"{percent(counts.fpr)}."
    )
    if areas:
        alt += f" Areas under the curves: {', '.join(areas)}."
    band = next((one.roc for one in series if one.roc), None)
    if counts.fpr < _LOW_FPR and band and band.x[1] < _LOW_FPR / 4:
        on_logarithms = f"ROC curves on a logarithmic axis. {alt}"
        panels.append(_roc_figure(series, on_logarithms, logarithmic=True))
    panels.append(_roc_figure(series, f"ROC curves. {alt}"))
    panels.append(_precision_figure(series, counts.prevalence or counts.positives / counts.rows))
    return panels


def _roc_figure(series: Sequence[Series], alt: str, *, logarithmic: bool = False) -> Panel:
    """Draw the ROC curves, with a logarithmic FPR if the low ones matter."""
    axes = _square_axes("ROC curve at low FPR" if logarithmic else "ROC curve", len(series))
    axes.set(xlabel="False positive rate (1 − specificity)")
    axes.set(ylabel="True positive rate (sensitivity)")
    left = -0.02
    if logarithmic:
        rates = [s.counts.fpr for s in series] + [s.roc.x[1] for s in series if s.roc]
        left = min(rate for rate in [*rates, 0.01] if rate > 0) / 1.3
        left = max(left, series[0].counts.fpr / 30)
        axes.set(xscale="log", xlim=(left, 1.05), xlabel="False positive rate (logarithmic)")
        axes.xaxis.set(major_formatter=_PERCENT, minor_locator=NullLocator())
    chance = np.geomspace(left, 1) if logarithmic else [0, 1]
    axes.plot(chance, chance, color=style.GREY, linewidth=0.6)
    for one, look in _looks(series):
        if one.roc:
            # The curve rises from the origin, which a logarithmic axis cannot show.
            parts = (part[1:] if logarithmic else np.append(0, part) for part in one.roc)
            _curve(axes, Band(*parts), one.kind, look)
        _point(axes, one, look, "fpr", "tpr", left)
    _legend(axes, series, areas=True)
    return _panel(axes, "roc-low-fpr" if logarithmic else "roc", alt, for_paper=True)


def _precision_figure(series: Sequence[Series], prevalence: float) -> Panel:
    axes = _square_axes("Precision–recall curve", len(series))
    axes.set(xlabel="True positive rate (recall)", ylabel="Precision (PPV)")
    axes.axhline(prevalence, color=style.GREY, linewidth=0.6)
    for one, look in _looks(series):
        if one.precision:
            _curve(axes, one.precision, one.kind, look, steps=True)
        _point(axes, one, look, "tpr", "precision")
    _legend(axes, series)
    points = ", ".join(f"{one.label} {percent(one.counts.precision) or 'none'}" for one in series)
    alt = f"Precision by TPR. At the operating points: {points}."
    return _panel(axes, "precision", alt, for_paper=True)


def _amount_figure(series: Sequence[Series]) -> Panel:
    """Draw the share of the amount that each method catches, beside the alerts that it takes."""
    drawn = _looks(series)
    axes = style.new_axes("Amount caught", height=1.1 + 0.62 * len(drawn))
    for row, (one, look) in enumerate(drawn):
        counts = one.counts
        share = counts.rate("amount_share")
        axes.barh(row, share, 0.34, color=look.colour)
        axes.hlines(row, *counts.interval("amount_share"), color=style.INK, linewidth=1)
        caught = (
            f"{format_count(counts.amount_caught or 0)} with {format_count(counts.alerts)} alerts"
        )
        axes.text(0, row - 0.24, f"{shortened(one.label, 26)}: {caught}", fontsize=8.5)
    axes.set(xlim=(0, 1), ylim=(len(drawn) - 0.6, -0.6), yticks=[])
    axes.set(xlabel="Share of the positives' total amount")
    axes.xaxis.set_major_formatter(_PERCENT)
    bars = "; ".join(
        f"{one.label} catches {percent(one.counts.rate('amount_share'))} with "
        f"{format_count(one.counts.alerts)} alerts"
        for one in series
    )
    return _panel(axes, "amount", f"Bars of the amount: {bars}.", for_paper=True)


def _calibration_figure(band: Band) -> Panel:
    axes = _square_axes("Calibration", 0)
    axes.set(xlabel="Mean predicted probability", ylabel="Observed share of positives")
    axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.6)
    colour = _LOOKS["model"][0].colour
    axes.vlines(band.x, band.low, band.high, color=colour, linewidth=0.9)
    axes.plot(band.x, band.y, "o-", color=colour, linewidth=0.7)
    pairs = (f"{percent(x)} against {percent(y)}" for x, y in zip(band.x, band.y, strict=True))
    alt = f"Predicted against observed shares of positives: {', '.join(pairs)}."
    return _panel(axes, "calibration", alt, for_paper=True)


def _benefit_figure(benefits: Sequence[tuple[Method, Benefit]]) -> Panel:
    """Draw the decision curves, up to twice the last threshold at which any is above 0."""
    own = benefits[0][1]
    axes = _square_axes("Decision curve", 0)
    looks = [*_LOOKS["model"], *_LOOKS["user"]]
    for (method, benefit), look in zip(benefits, looks, strict=False):
        _curve(axes, benefit.band, method.kind, look)
        axes.lines[-1].set_label(f" {shortened(label(method), 20)}")
    axes.plot(own.band.x, own.treat_all, color=style.INK, lw=0.9, ls=":", label=" Flag all")
    axes.axhline(0, color=style.GREY, linewidth=0.9, label=" Flag none")
    last = max(one.band.x[one.band.y > 0].max(initial=own.prevalence) for _, one in benefits)
    axes.set(xlim=(0, min(2 * last, 1)), ylim=own.prevalence * np.array([-0.15, 1.05]))
    axes.set(xlabel="Threshold probability", ylabel="Net benefit")
    axes.legend(loc="best", fontsize=8)
    at = np.searchsorted(own.band.x, [0.05, 0.2, 0.5])
    points = (f"{100 * own.band.y[k]:.2f} at {own.band.x[k]:.0%}" for k in at)
    alt = f"The model's net benefit per 100 rows, by threshold probability: {listed(points)}."
    return _panel(axes, "decision-curve", alt, for_paper=True)


def _period_figure(periods: Sequence[Slice], rate: str, overall: float) -> Panel:
    """Draw one rate by period, against its `overall` value."""
    title = f"{heading(rate)} by period"
    axes = style.new_axes(title, height=2.6)
    colour = _LOOKS["model"][0].colour
    names = [one.name for one in periods]
    counts = [one.counts for one in periods]
    places = np.arange(len(periods))
    values = np.array([one.rate(rate) for one in counts])
    low, high = np.array([one.interval(rate) for one in counts]).T
    known = ~np.isnan(values)
    axes.axhline(overall, color=style.GREY, linewidth=0.8, linestyle="--")
    axes.vlines(places[known], low[known], high[known], color=colour, linewidth=0.9)
    axes.plot(places, values, "o-", color=colour, linewidth=0.7)
    ticks = places[:: math.ceil(len(names) / 5)]
    axes.set_xticks(ticks, [names[tick].partition(" to ")[0] for tick in ticks], fontsize=7.5)
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(0, None))
    axes.yaxis.set(major_formatter=_PERCENT, major_locator=MaxNLocator(5))
    alt = f"{title}, with intervals."
    if known.any():
        alt += f" It ranges from {percent(values[known].min())} to {percent(values[known].max())}."
    return _panel(axes, f"periods-{rate}", alt)


def _importance_figure(shares: dict[str, float]) -> Panel:
    largest = list(shares.items())[:_MAX_BARS]
    main = [f"{quoted(name)} ({share:.0%})" for name, share in largest[:3]]
    bars = [(name, 100 * share) for name, share in largest]
    alt = f"The score depends most on {listed(main)}."
    return _bar_figure(bars, "importances", "Main columns", "Share (%)", alt)


def _drift_figure(columns: Sequence[ColumnDrift]) -> Panel:
    bars = sorted(((one.name, one.psi or 0) for one in columns), key=lambda bar: -bar[1])
    drifted = [one.name for one in columns if one.drifted]
    alt = f"Bars of the largest shifts. Drifted: {abridged([*map(quoted, drifted)] or ['none'])}."
    unit = "Population stability index"
    # An axis that fitted the bars would make noise look like drift.
    return _bar_figure(bars[:_MAX_BARS], "drift", "Drift", unit, alt, drifted, 2 * MIN_PSI)


def _bar_figure(
    values: Sequence[tuple[str, float]],
    name: str,
    title: str,
    unit: str,
    alt: str,
    marked: Sequence[str] = (),
    least_width: float = 0.0,
) -> Panel:
    """Draw a bar for each column of the data. Those `marked` stand out by colour and hatching."""
    axes = style.new_axes(title, height=1.1 + 0.26 * len(values))
    for row, (column, value) in enumerate(values):
        look = _LOOKS["user" if column in marked else "model"][0]
        axes.barh(row, value, 0.65, color=look.colour, hatch="//" if column in marked else None)
    names = [shortened(escape_line(column), 24) for column, _ in values]
    axes.set_yticks(range(len(values)), names, fontsize=8.5)
    axes.set(xlabel=unit, xlim=(0, max(axes.get_xlim()[1], least_width)))
    axes.set(ylim=(len(values) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.grid(False)
    return _panel(axes, name, alt)


def _looks(series: Sequence[Series]) -> list[tuple[Series, Look]]:
    """Pair each series with its look. Those beyond the looks of their kind are only tabulated."""
    unused = {kind: iter(looks) for kind, looks in _LOOKS.items()}
    pairs = [(one, next(unused[one.kind], None)) for one in series]
    return [(one, look) for one, look in pairs if look is not None]


def _square_axes(title: str, legend_rows: int) -> Axes:
    axes = style.new_axes(title, height=3.8 + 0.19 * min(legend_rows, 6))
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), box_aspect=1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(_PERCENT)
    return axes


def _curve(axes: Axes, band: Band, kind: str, look: Look, *, steps: bool = False) -> None:
    is_model = kind == "model"
    # Four bands would hide one another, so only those of the main comparison are drawn.
    if is_model or look == _LOOKS["user"][0]:
        shade: dict[str, Any] = {"color": look.colour, "alpha": 0.17 if is_model else 0.11}
        axes.fill_between(band.x, band.low, band.high, step="pre" if steps else None, lw=0, **shade)
    axes.plot(
        band.x,
        band.y,
        color=look.colour,
        linestyle=look.line,
        linewidth=1.7 if is_model else 1.1,
        drawstyle="steps-pre" if steps else "default",
        zorder=3 if is_model else 2,
    )


def _point(axes: Axes, one: Series, look: Look, x: str, y: str, left: float = 0.0) -> None:
    """Mark an operating point. One that lies beyond the axis's `left` end becomes an arrow."""
    counts, is_model = one.counts, one.kind == "model"
    across, up = counts.rate(x), counts.rate(y)
    if np.isnan(up):
        return
    if is_model:
        axes.hlines(up, *np.maximum(counts.interval(x), left), color=style.INK, lw=0.9, zorder=4)
        axes.vlines(max(across, left), *counts.interval(y), color=style.INK, lw=0.9, zorder=4)
    axes.plot(
        max(across, left),
        up,
        "<" if across < left else look.marker,
        color=look.colour,
        markeredgecolor="white",
        markeredgewidth=0.6,
        markersize=7 if is_model else 6,
        zorder=6 if is_model else 5,
        clip_on=False,
    )


def _legend(axes: Axes, series: Sequence[Series], *, areas: bool = False) -> None:
    drawn = _looks(series)
    handles = [
        Line2D([], [], color=look.colour, marker=look.marker, ls=look.line if one.roc else "")
        for one, look in drawn
    ]
    labels = [
        f"{shortened(one.label, 20)}: {one.area}"
        if areas and one.area
        else shortened(one.label, 44)
        for one, _ in drawn
    ]
    # A label that starts with an underscore would be left out.
    labels = [f" {text}" for text in labels]
    axes.figure.legend(handles, labels, loc="outside lower center", handlelength=2.6, fontsize=8)


def _panel(axes: Axes, name: str, alt: str, *, for_paper: bool = False) -> Panel:
    """Render a panel as SVG and, `for_paper`, as the PDF and PNG that journals take."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        panel: Panel = {**style.panel(axes, name, alt), "files": {}}
        if not for_paper:
            return panel
        panel["files"]["svg"] = panel["svg"]
        # A browser finds a font for any script, where Matplotlib would draw boxes.
        if any("missing from" in str(warning.message) for warning in caught):
            return panel
        figure: Any = axes.figure
        figure.set_layout_engine("none")
        for suffix, metadata in (("pdf", {"CreationDate": None}), ("png", None)):
            stream = io.BytesIO()
            figure.savefig(stream, format=suffix, dpi=300, metadata=metadata)
            panel["files"][suffix] = stream.getvalue()
    return panel
