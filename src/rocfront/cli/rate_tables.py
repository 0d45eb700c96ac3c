"""Rates as lines and tables of text, from the JSON data that `fit` and `evaluate` print."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from rocfront.cli.options import options_to_flags
from rocfront.escaping import escape_line
from rocfront.validation.verdicts import verdicts
from rocfront.validation.wording import format_count, format_daily, format_p_value, format_rate

Rates = dict[str, Any]

WIDTH = 88
_MAX_NAME_WIDTH = 32


def rate_lines(rates: Rates, amount: str | None = None, *, intervals: bool = True) -> list[str]:
    """Return a line each for FPR, TPR, precision and NPV, alerts, and the amount caught."""

    def interval(name: str, label: str = "") -> str:
        if not intervals or rates.get(f"{name}_interval") is None:
            return ""
        show = format_daily if name == "alerts_per_day" else format_rate
        return f" ({label}{' to '.join(map(show, rates[f'{name}_interval']))})"

    def stated(name: str) -> str:
        return "undefined" if rates[name] is None else format_rate(rates[name]) + interval(name)

    lines = [
        f"{name.upper()}  {format_rate(rates[name]):<7} {verb} {format_count(rates[count])} of "
        f"{format_count(rates[total])} {total[:-1] if rates[total] == 1 else total}"
        + interval(name, "95% interval ")
        for name, verb, count, total in (
            ("fpr", "flags", "fp", "negatives"),
            ("tpr", "finds", "tp", "positives"),
        )
    ]
    if rates["prevalence"] is not None:
        lines.append(f"At a prevalence of {rates['prevalence']:g}:")
    indent = "" if rates["prevalence"] is None else "  "
    lines.append(f"{indent}Precision (PPV) {stated('precision')}, NPV {stated('npv')}")
    lines.append(f"{indent}Alert rate {stated('alert_rate')}")
    if (daily := rates["alerts_per_day"]) is not None:
        lines[-1] += f", or {format_daily(daily)} alerts a day{interval('alerts_per_day')}"
    if rates["amount_total"]:
        caught, total = format_count(rates["amount_caught"]), format_count(rates["amount_total"])
        lines.append(
            f"Catches {caught} of {total} in {amount!r}, a share of {stated('amount_share')}"
        )
    return lines


def slice_table(title: str, slices: Sequence[Rates], *, intervals: bool = False) -> str:
    """Return the rates of some periods or subgroups. With `intervals`, FPR and TPR have theirs."""

    def with_interval(name: str) -> Callable[[Rates], str]:
        def cell(row: Rates) -> str:
            if not intervals or row[name] is None:
                return format_rate(row[name])
            low, high = (f"{end:.2f}" if end >= 0.01 else f"{end:.1g}" for end in row[key])
            return f"{format_rate(row[name])} ({low}-{high})"

        key = f"{name}_interval"
        return cell

    columns: dict[str, Callable[[Rates], str]] = {
        "positives": lambda row: format_count(row["positives"]),
        "FPR": with_interval("fpr"),
        "TPR": with_interval("tpr"),
    }
    return table(title, slices, columns | _decision_columns(slices[0]))


def baseline_table(title: str, model: Rates, baselines: Sequence[Rates], amount: str | None) -> str:
    """Return the model beside its baselines, with notes on them and the verdicts."""
    columns: dict[str, Callable[[Rates], str]] = {}
    notes = []
    if model["auc"] is not None:
        columns["AUC"] = lambda row: f"{row['auc']:.3f}"
        columns["p"] = lambda row: format_p_value(row.get("p_value"))
        notes.append(f"p: paired test of each AUC against the model's ({baselines[0]['test']}).")
    columns["FPR"] = lambda row: format_rate(row["fpr"])
    columns["TPR"] = lambda row: format_rate(row["tpr"])
    columns |= _decision_columns(model)
    if model["figure"] == "cost":
        columns["cost"] = lambda row: format_count(row["value"])
    notes += [
        f"{row['name']}: {options_to_flags(row['note'])}." for row in baselines if row["note"]
    ]
    lines = [
        textwrap.fill(escape_line(text), WIDTH, initial_indent="  ", subsequent_indent="    ")
        for text in (*notes, *map(str, verdicts(model, baselines, amount)))
    ]
    rows = [model]
    for baseline in baselines:
        rows.append(baseline)
        if baseline["missing"]:
            rows.append(baseline["model"] | {"name": "  model on those rows"})
    return "\n".join([table(title, rows, columns), *lines])


def _decision_columns(example: Rates) -> dict[str, Callable[[Rates], str]]:
    columns = {"precision": lambda row: format_rate(row["precision"])}
    if example["alerts_per_day"] is None:
        columns["alerts"] = lambda row: format_rate(row["alert_rate"])
    else:
        columns["alerts/day"] = lambda row: format_daily(row["alerts_per_day"])
    if example["amount_total"] is not None:
        columns["caught"] = lambda row: format_count(row["amount_caught"])
    return columns


def table(title: str, rows: Sequence[Rates], columns: dict[str, Callable[[Rates], str]]) -> str:
    """Return a line for each of `rows`, with its "name" and a cell from each of `columns`."""
    names = [escape_line(row["name"]) for row in rows]
    names = [n if len(n) <= _MAX_NAME_WIDTH else f"{n[: _MAX_NAME_WIDTH - 3]}..." for n in names]
    lines = [name.ljust(max(map(len, names))) for name in ("", *names)]
    for header, cell in columns.items():
        cells = [header, *map(cell, rows)]
        width = max(map(len, cells))
        lines = [f"{line}  {text:>{width}}" for line, text in zip(lines, cells, strict=True)]
    return "\n  ".join([title, *lines])
