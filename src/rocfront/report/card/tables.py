"""The card's tables. A cell shows a rate over its interval, and the CSV has them apart."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rocfront.core.model import fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.escaping import csv_text, escape_line
from rocfront.messages import counted
from rocfront.report.card.figures import Series
from rocfront.report.card.formats import (
    MARKS,
    heading,
    label,
    percent,
    percent_range,
    ratio,
    value_of,
)
from rocfront.report.table import Cell, Table
from rocfront.report.wording import number, p_value
from rocfront.roc.diagnostics import Measure, likelihood_ratios
from rocfront.scorecard.model import ScorecardModel
from rocfront.validation.breakdowns import Breakdown
from rocfront.validation.curves import Benefit, Calibration
from rocfront.validation.drift import ColumnDrift
from rocfront.validation.promise import Check
from rocfront.validation.result import (
    Evaluation,
    Method,
    Performance,
    Rates,
    Result,
    Slice,
    limited_rate,
)
from rocfront.validation.wording import check_status, format_count

# The most columns of the data that a table lists.
_MAX_COLUMNS = 200


class ScorecardTables(NamedTuple):
    """A scorecard to apply by hand.

    Attributes
    ----------
    items : dict
        The table of conditions and points.
    risks : list of (int, float)
        Each total with its probability. `risks_csv` has them too.
    least : int
        The lowest total that is flagged.
    """

    items: dict[str, Any]
    risks: list[tuple[int, float]]
    risks_csv: str
    least: int


def scorecard(point: OperatingPoint) -> ScorecardTables | None:
    """Return the tables of `point` if it is a scorecard's, with risks at its prevalence."""
    model = fitted_model(point.model)
    if not isinstance(model, ScorecardModel):
        return None
    items = Table(["Condition", "Points"])
    for item in point.model.points_.itertuples():
        items.add(escape_line(item.condition), _count(item.points))
    rule = model.rule(point.choice).at_prevalence(point.prevalence)
    assert rule.least is not None
    risks = list(zip(map(int, rule.card.all_totals()), rule.card.risks().tolist(), strict=True))
    risks_csv = csv_text(["total", "risk"], [(total, round(risk, 6)) for total, risk in risks])
    return ScorecardTables(items.summary(), risks, risks_csv, rule.least)


def card_tables(
    result: Result, columns: Sequence[dict[str, Any]], calibration: Calibration | None
) -> dict[str, dict[str, Any]]:
    """Return the tables that apply to `result`, except those of periods and subgroups."""
    performance = result.performance
    found = {}
    if columns:
        found["columns"] = _columns(columns, len(result.dataset))
    if result.importances is not None:
        found["importances"] = _importances(result.importances)
    if performance.has_both_classes:
        found["operating-points"] = _operating_points(performance)
    if performance.budgets:
        found["budgets"] = _budgets(performance)
    if calibration is not None:
        found["calibration"] = _calibration(calibration)
    if performance.baselines:
        found["paired-tests"] = _paired_tests(performance)
    if isinstance(result.origin, Evaluation):
        if result.origin.checks and not result.origin.has_training_rows:
            found["checks"] = _checks(result.origin.checks)
        if any(not column.absent for column in result.origin.drift):
            found["drift"] = _drift(result.origin.drift)
    return {name: table.summary() for name, table in found.items()}


def breakdown(title: str, part: Breakdown, labelled: bool) -> dict[str, Any]:
    """Tabulate periods or subgroups. Amounts are left out: a slice may have one positive.

    A rate that differs from that of the other slices is marked, and the CSV has its p-value.
    """
    slices = part.slices
    names = ["tpr", "fpr", "precision"] if labelled else []
    names.append("alerts_per_day" if all(one.days for one in slices) else "alert_rate")
    more: dict[str, Callable[[Slice], Cell]] = {}
    if any(one.auc is not None for one in slices):
        more["AUC"] = lambda one: _decimal(one.auc)
    if labelled:
        more["Positives"] = lambda one: _count(one.counts.positives)
    more["Rows"] = _size
    table = Table([escape_line(title), *map(heading, names), *more])
    for one in slices:
        cells = dict(zip(names, _rates(one, names), strict=True))
        for contrast in part.contrasts:
            if contrast.slice is one and contrast.rate in cells:
                cells[contrast.rate].values["p"] = f"{contrast.p_value:.3g}"
                cells[contrast.rate].mark = "differs" if contrast.is_significant else ""
        table.add(escape_line(one.name), *cells.values(), *(cell(one) for cell in more.values()))
    return table.summary()


def _size(one: Slice) -> Cell:
    if one.groups is None:
        return _count(one.rows)
    values: dict[str, float | str] = {"": one.rows, "groups": one.groups}
    return Cell(format_count(one.rows), counted(one.groups, "group"), values)


def _operating_points(performance: Performance) -> Table:
    names = _rate_names(performance.model, "npv")
    table = Table(["Method", *map(heading, names), "LR+", "LR−", "TP", "FP", "FN", "TN"])
    for one in performance.methods:
        counts = one.counts
        outcomes = counts.tp, counts.fp, counts.positives - counts.tp, counts.negatives - counts.fp
        ratios = map(_ratio, likelihood_ratios(counts))
        table.add(label(one), *_rates(one, names), *ratios, *map(_count, outcomes))
    return table


def _paired_tests(performance: Performance) -> Table:
    model = performance.model
    # A flag's AUC only restates its one point, and a rule has none to test.
    has_auc = not all(one.is_flag for one in performance.methods)
    columns = ["Method", heading(model.figure), "p", "The model is"]
    if has_auc:
        columns.append("AUC")
    if model.auc is not None:
        columns += ["Model’s AUC minus this", "p of AUC"]
    table = Table(columns)
    for one in performance.methods:
        lead = one.lead
        cells = [Cell(value_of(model.figure, one.value), values={"": one.value})]
        cells += [_p(lead.p_value), _outcome(lead.verdict)] if lead else [Cell(), Cell()]
        if has_auc:
            cells.append(_decimal(one.auc, *one.auc_interval or ()))
        if lead and lead.auc:
            difference = _decimal(lead.auc.value, lead.auc.low, lead.auc.high, signed=True)
            cells += [difference, _p(lead.auc_p_value)]
        elif model.auc is not None:
            cells += [Cell(), Cell()]
        table.add(label(one), *cells)
    return table


def _budgets(performance: Performance) -> Table:
    names = _rate_names(performance.model)
    limit = performance.budgets[0].limit
    side = "at least" if limit.is_floor else "at most"
    table = Table([f"{heading(limited_rate(limit))} {side}", *map(heading, names)])
    for budget in performance.budgets:
        text = f"{budget.value:g}" if limit.per_day else f"{100 * budget.value:g}%"
        table.add(Cell(text, values={"": budget.value}), *_rates(budget, names))
    return table


def _calibration(found: Calibration) -> Table:
    table = Table(["Predicted", "Observed", "Rows"])
    for predicted, observed, low, high, rows in zip(*found.band, found.rows, strict=True):
        table.add(_share(predicted), _share(observed, low, high), _count(rows))
    return table


def _columns(columns: Sequence[dict[str, Any]], rows: int) -> Table:
    table = Table(["Column", "Type", "Missing"])
    for column in columns[:_MAX_COLUMNS]:
        missing = _share(column["missing"] / rows)
        table.add(escape_line(column["name"]), column["type"], missing)
    return table


def _importances(shares: dict[str, float]) -> Table:
    table = Table(["Column", "Share of the effect"])
    for name, share in list(shares.items())[:_MAX_COLUMNS]:
        table.add(escape_line(name), Cell(f"{share:.1%}", values={"": share}))
    return table


def _checks(found: Sequence[Check]) -> Table:
    table = Table(["Rate", "Result", "Observed", "Expected", "When chosen", "p"])
    for one in found:
        table.add(
            f"{heading(one.rate)}, against the {one.against}",
            _outcome(one.outcome, check_status(one)),
            _rate(one.rate, one.observed, one.interval),
            Cell(value_of(one.rate, one.expected), values={"": one.expected}),
            _share(one.when_chosen),
            _p(one.p_value),
        )
    return table


def _drift(found: Sequence[ColumnDrift]) -> Table:
    headings = ["PSI", "Noise floor", "Missing before", "Missing now", "New categories"]
    table = Table(["Column", "Result", "Used", *headings, "Alerts changed"])
    for one in found[:_MAX_COLUMNS]:
        result = "absent" if one.absent else "no drift"
        table.add(
            escape_line(one.name),
            _outcome("drifted") if one.drifted else result,
            "yes" if one.used else "no",
            *map(_decimal, (one.psi, one.noise_floor)),
            *map(_share, (one.missing_before, one.missing, one.unseen, one.changed)),
        )
    return table


def curves_csv(series: Sequence[Series]) -> str:
    """Return the points of the ROC and precision curves, for a figure of the reader's own."""
    rows = (
        [one.label, curve, *("" if math.isnan(v) else round(float(v), 6) for v in point)]
        for one in series
        for curve, band in (("TPR by FPR", one.roc), ("precision by TPR", one.precision))
        if band
        for point in zip(*band, strict=True)
    )
    return csv_text(["method", "curve", "x", "y", "low", "high"], rows)


def benefits_csv(benefits: Sequence[tuple[Method, Benefit]]) -> str:
    """Return the points of the decision curves."""
    rows = (
        [label(method), *(round(float(value), 6) for value in point)]
        for method, benefit in benefits
        for point in zip(*benefit.band, benefit.treat_all, strict=True)
    )
    return csv_text(["method", "threshold", "net benefit", "low", "high", "flagging all"], rows)


def _rate_names(model: Rates, *more: str) -> list[str]:
    names = ["amount_share"] if model.counts.amount_total else []
    names += ["tpr", "fpr", "precision", *more]
    return [*names, "alerts_per_day" if model.days else "alert_rate"]


def _rates(rates: Rates, names: Sequence[str]) -> list[Cell]:
    return [_rate(name, rates.rate(name), rates.interval(name)) for name in names]


def _rate(name: str, value: float | None, interval: Sequence[float] | None) -> Cell:
    if value is None or interval is None:
        return _share(None)
    if name != "alerts_per_day":
        return _share(value, *interval)
    low, high = interval
    return Cell(
        format_count(value),
        f"{format_count(low)} to {format_count(high)}",
        _values(value, low, high),
    )


def _share(value: float | None, low: float = math.nan, high: float = math.nan) -> Cell:
    if value is None:
        return Cell(values={"": ""})
    detail = "" if math.isnan(low) else percent_range(low, high)
    return Cell(percent(value), detail, _values(value, low, high))


def _decimal(
    value: float | None, low: float = math.nan, high: float = math.nan, signed: bool = False
) -> Cell:
    if value is None or math.isnan(value):
        return Cell(values={"": ""})
    text, *ends = (number(one, 3, signed) for one in (value, low, high))
    return Cell(text, "" if math.isnan(low) else " to ".join(ends), _values(value, low, high))


def _ratio(found: Measure) -> Cell:
    if math.isnan(found.value):
        return Cell(values={"": ""})
    return Cell(ratio(found.value), f"{ratio(found.low)} to {ratio(found.high)}", _values(*found))


def _count(value: float) -> Cell:
    return Cell(format_count(value), values={"": value})


def _outcome(outcome: str, text: str = "") -> Cell:
    text = text or outcome
    return Cell(text, values={"": text}, mark=MARKS.get(outcome, "open"))


def _p(value: float | None) -> Cell:
    # As text, since the CSV would round a small number to 0.
    return Cell() if value is None else Cell(p_value(value), values={"": f"{value:.3g}"})


def _values(value: float, low: float, high: float) -> dict[str, float | str]:
    return {"": value} if math.isnan(low) else {"": value, "low": low, "high": high}
