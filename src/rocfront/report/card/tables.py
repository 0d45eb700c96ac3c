"""The card's tables. A cell shows a rate over its interval, and the CSV has them apart."""

import math
from collections.abc import Sequence
from typing import Any

from rocfront.escaping import csv_text, escape_line
from rocfront.messages import counted
from rocfront.report.card.findings import VERDICT_MARKS
from rocfront.report.card.performance import Performance, label
from rocfront.report.card.wording import (
    heading,
    percent,
    percent_range,
    value_of,
)
from rocfront.report.table import Cell, Table
from rocfront.report.wording import number, p_value
from rocfront.roc.counts import Confusion
from rocfront.validation.breakdown import Slice, rates
from rocfront.validation.curves import Calibration
from rocfront.validation.monitoring.checks import Check
from rocfront.validation.monitoring.drift import ColumnDrift
from rocfront.validation.monitoring.wording import check_status
from rocfront.validation.wording import format_count

MAX_COLUMNS = 200
"""The most columns of the data that a table lists."""


def operating_points(shown: Performance) -> Table:
    names = _rate_names(shown, npv=True)
    table = Table(["Method", *map(heading, names), "TP", "FP", "FN", "TN"])
    for one in shown.contenders:
        c = one.confusion
        counts = (c.tp, c.fp, c.positives - c.tp, c.negatives - c.fp)
        # The days are those of all rows.
        days = shown.days if len(one.sample) == len(shown.sample) else None
        table.add(label(one), *_rates(c, names, days), *map(_count, counts))
    return table


def paired_tests(shown: Performance) -> Table:
    figure = shown.model.figure
    name = heading(figure)
    table = Table(
        ["Method", name, "p", "The model is", "AUC", "Model’s AUC minus this", "p of AUC"]
    )
    for one in shown.contenders:
        difference = one.auc_difference
        table.add(
            label(one),
            Cell(value_of(figure, one.value), values={"": one.value}),
            _p(one.advantage_p_value),
            _verdict(one.verdict),
            _decimal(one.auc, *one.auc_interval),
            _decimal(*difference[:3], signed=True) if difference else Cell(),
            _p(one.p_value),
        )
    return table


def budgets(shown: Performance) -> Table:
    names, limit_name = _rate_names(shown), shown.budgets[0].limit_name
    side, _, rate = limit_name.partition("_")
    table = Table(
        [f"{heading(rate)} at {'most' if side == 'max' else 'least'}", *map(heading, names)]
    )
    for _, limit, counts in shown.budgets:
        text = f"{limit:g}" if limit_name == "max_alerts_per_day" else f"{100 * limit:g}%"
        table.add(Cell(text, values={"": limit}), *_rates(counts, names, shown.days))
    return table


def breakdown(title: str, slices: Sequence[Slice], labelled: bool) -> Table:
    """Tabulate periods or subgroups. Amounts are left out: a slice may have one positive."""
    names = ["tpr", "fpr", "precision"] if labelled else []
    names.append("alerts_per_day" if all(one.days for one in slices) else "alert_rate")
    has_auc = labelled and any(one.auc is not None for one in slices)
    more = (["AUC"] if has_auc else []) + (["Positives"] if labelled else [])
    table = Table([title, *map(heading, names), *more, "Rows"])
    for one in slices:
        rows = _count(one.rows)
        if one.groups is not None:
            rows.detail, rows.values["groups"] = counted(one.groups, "group"), one.groups
        table.add(
            escape_line(one.name),
            *_rates(one.confusion, names, one.days),
            *([_decimal(one.auc)] if has_auc else []),
            *([_count(one.confusion.positives)] if labelled else []),
            rows,
        )
    return table


def calibration(found: Calibration) -> Table:
    table = Table(["Predicted", "Observed", "Rows"])
    for predicted, observed, low, high, rows in zip(*found.band, found.rows, strict=True):
        table.add(_share(predicted), _share(observed, low, high), _count(rows))
    return table


def columns(description: dict[str, Any]) -> Table:
    table = Table(["Column", "Type", "Missing"])
    for column in description["columns"][:MAX_COLUMNS]:
        missing = _share(column["missing"] / description["rows"])
        table.add(escape_line(column["name"]), column["type"], missing)
    return table


def importances(shares: dict[str, float]) -> Table:
    table = Table(["Column", "Share of the effect"])
    for name, share in list(shares.items())[:MAX_COLUMNS]:
        table.add(escape_line(name), Cell(f"{share:.1%}", values={"": share}))
    return table


def checks(found: Sequence[Check]) -> Table:
    table = Table(["Rate", "Result", "Observed", "Expected", "When chosen", "p"])
    for one in found:
        result = check_status(one)
        mark = "no" if one.broken else "open" if one.is_worse else "yes"
        table.add(
            f"{heading(one.rate)}, against the {one.against}",
            Cell(result, values={"": result}, mark=mark),
            _rate(one.rate, one.observed, one.interval),
            Cell(value_of(one.rate, one.expected), values={"": one.expected}),
            _share(one.when_chosen),
            _p(one.p_value),
        )
    return table


def drift(found: Sequence[ColumnDrift]) -> Table:
    headings = ["PSI", "Noise floor", "Missing before", "Missing now", "New categories"]
    table = Table(["Column", "Result", "Used", *headings, "Alerts changed"])
    for one in found[:MAX_COLUMNS]:
        result = "absent" if one.absent else "drifted" if one.drifted else "no drift"
        table.add(
            escape_line(one.name),
            Cell(result, values={"": result}, mark="no" if one.drifted else ""),
            "yes" if one.used else "no",
            *map(_decimal, (one.psi, one.noise_floor)),
            *map(_share, (one.missing_before, one.missing, one.unseen, one.changed)),
        )
    return table


def curves_csv(shown: Performance) -> str:
    """Return the points of the ROC and precision curves, for a figure of the reader's own."""
    rows = (
        [one.label, curve, *("" if math.isnan(v) else round(float(v), 6) for v in point)]
        for one in shown.series
        for curve, band in (("TPR by FPR", one.roc), ("precision by TPR", one.precision))
        if band
        for point in zip(*band, strict=True)
    )
    return csv_text(["method", "curve", "x", "y", "low", "high"], rows)


def _rate_names(shown: Performance, npv: bool = False) -> list[str]:
    return [
        *(["amount_share"] if shown.counts.amount_total else []),
        *("tpr", "fpr", "precision"),
        *(["npv"] if npv else []),
        "alerts_per_day" if shown.days else "alert_rate",
    ]


def _rates(counts: Confusion, names: Sequence[str], days: float | None) -> list[Cell]:
    found = rates(counts, days)
    return [_rate(name, found[name], found[f"{name}_interval"]) for name in names]


def _rate(name: str, value: float | None, interval: Sequence[float]) -> Cell:
    if value is None:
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


def _count(value: float) -> Cell:
    return Cell(format_count(value), values={"": value})


def _verdict(verdict: str | None) -> Cell:
    return Cell(verdict, values={"": verdict}, mark=VERDICT_MARKS[verdict]) if verdict else Cell()


def _p(value: float | None) -> Cell:
    # As text, since the CSV would round a small number to 0.
    return Cell() if value is None else Cell(p_value(value), values={"": f"{value:.3g}"})


def _values(value: float, low: float, high: float) -> dict[str, float | str]:
    return {"": value} if math.isnan(low) else {"": value, "low": low, "high": high}
