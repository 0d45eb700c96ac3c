"""A `Result` as text for the terminal, and its model card as a file."""

import shlex
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from tabulate import tabulate

from rocfront.cli.terminal import Progress, print_message
from rocfront.core.operating_point import OperatingPoint
from rocfront.errors import RocfrontError
from rocfront.escaping import escape_line
from rocfront.files import write_file
from rocfront.messages import as_flag, counted, worded
from rocfront.validation.drift import ColumnDrift
from rocfront.validation.promise import Record
from rocfront.validation.result import Evaluation, Fit, Rates, Result, Slice, has_rule, is_crisp
from rocfront.validation.wording import (
    NAMES,
    baseline_verdicts,
    check_status,
    evaluation_verdict,
    format_count,
    format_p_value,
    format_rate,
    format_value,
    remarks,
)

Columns = dict[str, Callable[[Any], str]]
"""By heading, the function that gives a row's cell."""

_WIDTH = 88
_MAX_NAME_WIDTH = 32
_MAX_IMPORTANCES = 8
_MAX_RULE_LINES = 20
_MAX_DRIFT_ROWS = 12


def format_fit(result: Result, output: str, sql: str | None, python: str | None) -> str:
    """Return the held-out rates, the comparisons, the saved point and any exports of it."""
    fit = result.origin
    assert isinstance(fit, Fit)
    blocks = [_held_out(result)]
    blocks += [_wrapped(text) for text in worded(result.notices, as_flag)]
    blocks.append(_slices("By period, each fitted on the rows before it", result.periods))
    for column, slices in result.performance.subgroups.items():
        blocks.append(_slices(f"By {column!r}, with 95% intervals", slices, intervals=True))
    title = "Against baselines, on the same held-out rows and with the same goal"
    if any(baseline.is_flag for baseline in result.performance.baselines):
        title += " (flags as they are)"
    blocks += [_baselines(title, result), _saved_point(result, fit), _rule(result)]
    blocks.append(_importances(result.importances or {}))
    if sql is not None:
        blocks.append(f"As SQL, for a WHERE clause:\n{sql}")
    if python is not None:
        blocks.append(f"As Python:\n{python.rstrip()}")
    blocks.append(_next_steps(output, exports=has_rule(result.point)))
    return "\n\n".join(filter(None, blocks))


def format_evaluation(result: Result, file: str, output: str | None) -> str:
    """Return the rates, the checks, the breakdowns, the drift, the verdict and any new point."""
    evaluation = result.origin
    assert isinstance(evaluation, Evaluation)
    blocks = [_observed(result, evaluation, file), _checks(evaluation)]
    blocks.append(_slices("By period", result.periods, labelled=result.has_labels))
    for column, slices in result.performance.subgroups.items():
        blocks.append(_slices(f"By {column!r}", slices, labelled=result.has_labels, intervals=True))
    blocks.append(_baselines("Against the baselines", result))
    blocks += [_drift(evaluation.drift), _wrapped(str(evaluation_verdict(result)))]
    if evaluation.new_point is not None:
        blocks += [_new_point(result, evaluation.new_point), f"Saved {escape_line(output)}."]
    return "\n\n".join(filter(None, blocks))


def write_card(
    path: str | None, result: Result, file: str, model: str, new_model: str | None = None
) -> None:
    """Write the model card, if one is asked for. Call this last, after any model is saved."""
    if path is None:
        return
    saved = model if isinstance(result.origin, Fit) else new_model
    kept = "The results are complete"
    if saved is not None:
        kept += f", and {escape_line(saved)} is saved"
    try:
        with Progress("Drawing the model card"):
            from rocfront.report.card.page import render_card

            write_file(path, render_card(result, file, model, new_model))
    except RocfrontError as error:
        raise RocfrontError(f"{error} {kept}.") from error
    except Exception as error:
        raise RocfrontError(
            f"Cannot draw {escape_line(path)}: {escape_line(repr(error))}. {kept}. "
            "Leave out --report to go on without the card."
        ) from error
    print_message(f"Wrote the model card {escape_line(path)}.")


def _held_out(result: Result) -> str:
    model = result.performance.model
    folds = result.performance.periods
    roles = result.dataset.roles.names
    rows = "new rows"
    how = f"{len(folds)}-fold cross-validation"
    if roles.time is not None:
        rows = "later rows"
        how = f"{counted(len(folds), 'period')}, forward in time"
    if roles.group is not None:
        how += f", grouped by {roles.group!r}"
    if roles.weight is not None:
        how += f", weighted by {roles.weight!r}"
    lines = []
    if model.auc is not None:
        aucs = [fold.auc for fold in folds if fold.auc is not None]
        spread = f"{min(aucs):.3f} to {max(aucs):.3f} over the folds; " if aucs else ""
        lines.append(f"AUC  {model.auc:<7.3f} {spread}0.5 is chance and 1 is perfect")
    return _block(f"What to expect on {rows} ({how})", lines + _rate_lines(model, roles.amount))


def _saved_point(result: Result, fit: Fit) -> str:
    point = result.point
    amount = result.dataset.roles.names.amount
    is_timed = fit.scheme == "forward"
    lines = _rate_lines(Rates.at_volume(point.counts, fit.rows_per_day), amount, intervals=False)
    lines.append(f"Estimated on the {point.estimated_on}.")
    if fit.calibration_rows:
        held = f"the latest {fit.calibration_rows:,}" if is_timed else f"{fit.calibration_rows:,}"
        lines.append(f"{fit.fitted_rows:,} rows fitted the model, and {held} calibrated it.")
    if result.goal.limit and result.goal.limit.per_day and fit.rows_per_day:
        lines.append(f"The budget holds at the recent {format_count(fit.rows_per_day)} rows a day.")
    if point.guarantee:
        lines.append(point.guarantee)
        if is_timed:
            lines.append("That assumes that new rows are like the latest ones.")
    default = "the best balance of FPR and TPR" if is_crisp(point) else "a probability above 0.5"
    return _block(f"Saved operating point: {result.goal.describe(amount) or default}", lines)


def _rule(result: Result) -> str:
    if not has_rule(result.point) or result.dataset.target is None:
        return ""
    lines = result.point.to_text().split("\n")
    if len(lines) > _MAX_RULE_LINES:
        more = counted(len(lines) - _MAX_RULE_LINES, "more line")
        flag = "--max-conditions" if is_crisp(result.point) else "--max-rules"
        lines[_MAX_RULE_LINES:] = [f"({more}: 'rocfront export' has all, and {flag} sets a limit)"]
    return _block(f"Rule: predict {result.dataset.target.positive!r} when", lines)


def _importances(importances: dict[str, float]) -> str:
    if not importances:
        return ""
    largest = list(importances.items())[:_MAX_IMPORTANCES]
    lines = [f"{share:4.0%}  {escape_line(name)}" for name, share in largest if share >= 0.005]
    rest = list(importances.values())[len(lines) :]
    if rest:
        lines.append(f"{sum(rest):4.0%}  ({counted(len(rest), 'other column')})")
    return _block("Columns that matter (share of the effect on the predictions)", lines)


def _next_steps(path: str, *, exports: bool) -> str:
    model = escape_line(shlex.quote(f"./{path}" if path.startswith("-") else path))
    commands = [
        f"rocfront predict {model} FILE -o predictions.csv",
        f"rocfront evaluate {model} LATER_FILE",
    ]
    if exports:
        commands.append(f"rocfront export {model} --dialect postgres")
    return _block(f"Saved {escape_line(path)}. To use it:", commands)


def _observed(result: Result, evaluation: Evaluation, file: str) -> str:
    model = result.performance.model
    overall = evaluation.overall
    roles = result.dataset.roles.names
    labelled = result.dataset.labelled
    title = f"On {counted(len(labelled), 'row')} of {escape_line(file)}"
    if overall.days:
        title += (
            ", over 1 day" if overall.days == 1 else f", over {format_count(overall.days)} days"
        )
    if roles.group is not None:
        title += f", grouped by {roles.group!r}"
    if evaluation.has_training_rows:
        title += ", which are not new"
    lines = []
    if not labelled.all():
        line = f"{format_count(overall.counts.alerts)} alerts, a rate of "
        line += format_rate(overall.rate("alert_rate")) + _interval(overall, "alert_rate", True)
        if overall.days:
            line += f", or {format_value('alerts_per_day', overall.rate('alerts_per_day'))} a day"
        lines.append(line)
        if result.has_labels:
            lines.append(f"Of these rows, the {labelled.sum():,} with a label:")
    if model.auc_interval is not None:
        low, high = model.auc_interval
        lines.append(f"AUC  {model.auc:.3f}   (95% interval {low:.3f} to {high:.3f})")
    if result.has_labels:
        lines += _rate_lines(model, roles.amount)
    return _block(title, lines)


def _checks(evaluation: Evaluation) -> str:
    checks = evaluation.checks
    if evaluation.has_training_rows or not checks:
        return ""
    names = [f"{NAMES[one.rate].removeprefix('number of ')} ({one.against})" for one in checks]
    columns: Columns = {
        "expected": lambda check: format_value(check.rate, check.expected),
        "when chosen": lambda check: format_value(check.rate, check.when_chosen),
        "now": lambda check: format_value(check.rate, check.observed),
        "p": lambda check: format_p_value(check.p_value),
        "outcome": check_status,
    }
    basis = f"The promise was counted on {evaluation.promise.estimated_on}"
    basis += ", which chose the point and can flatter it." if evaluation.promise.optimistic else "."
    return _block("Checks", _table(names, checks, columns) + _wrapped(basis, 2).split("\n"))


def _drift(drift: Sequence[ColumnDrift]) -> str:
    measured = [column for column in drift if not column.absent]
    if not measured:
        return ""
    drifted = [column for column in measured if column.drifted]
    used = [column for column in measured if column.used and not column.drifted]
    listed = (drifted + used)[:_MAX_DRIFT_ROWS]
    shown = [column for column in measured if column in listed]
    title = f"Drift in {len(drifted):,} of {counted(len(measured), 'column')}"
    if not shown:
        return title
    columns: Columns = {
        "used": lambda column: "yes" if column.used else "no",
        "PSI": lambda column: f"{column.psi:.3f}",
        "noise": lambda column: f"{column.noise_floor:.3f}",
        "changes": lambda column: "-" if column.changed is None else f"{column.changed:.0%}",
        "missing": lambda column: f"{column.missing_before:.1%} -> {column.missing:.1%}",
        "unseen": lambda column: "-" if column.unseen is None else f"{column.unseen:.1%}",
        "drifted": lambda column: "yes" if column.drifted else "no",
    }
    lines = _table([column.name for column in shown], shown, columns)
    if len(shown) < len(measured):
        lines.append(f"({counted(len(measured) - len(shown), 'other column')}: --json has all)")
    if any(column.changed is not None for column in shown):
        lines.append("changes: the share of the alerts that the column's shift adds or removes.")
    return _block(title, lines)


def _new_point(result: Result, point: OperatingPoint) -> str:
    amount = result.dataset.roles.names.amount
    record = Record.of(point)
    lines = _rate_lines(Rates(point.counts, result.performance.model.days), amount, intervals=False)
    if not record.promise.optimistic:
        promised = record.promise.counts
        lines.append(
            f"Its promise, from cross-validating that choice: FPR {format_rate(promised.fpr)}, "
            f"TPR {format_rate(promised.tpr)}."
        )
    if point.guarantee:
        lines.append(point.guarantee)
    if is_crisp(point):
        lines += f"Rule: {point.to_text()}".splitlines()
    return _block(f"New operating point: {record.goal.describe(amount)}", lines)


def _rate_lines(rates: Rates, amount: str | None, *, intervals: bool = True) -> list[str]:
    """Return a line each for FPR, TPR, precision and NPV, alerts, and the amount caught."""
    counts = rates.counts

    def interval(name: str, labelled: bool = False) -> str:
        return _interval(rates, name, labelled) if intervals else ""

    def stated(name: str) -> str:
        value = rates.rate(name)
        return "undefined" if value is None else format_rate(value) + interval(name)

    lines = []
    for name, verb, noun in (("fpr", "flags", "negative"), ("tpr", "finds", "positive")):
        count, total = counts.fraction(name)
        nouns = noun if total == 1 else f"{noun}s"
        lines.append(
            f"{NAMES[name]}  {format_rate(rates.rate(name)):<7} {verb} {format_count(count)} of "
            f"{format_count(total)} {nouns}{interval(name, labelled=True)}"
        )
    indent = ""
    if counts.prevalence is not None:
        lines.append(f"At a prevalence of {counts.prevalence:g}:")
        indent = "  "
    lines.append(f"{indent}Precision (PPV) {stated('precision')}, NPV {stated('npv')}")
    lines.append(f"{indent}Alert rate {stated('alert_rate')}")
    daily = rates.rate("alerts_per_day")
    if daily is not None:
        lines[-1] += f", or {format_value('alerts_per_day', daily)} alerts a day"
        lines[-1] += interval("alerts_per_day")
    if counts.amount_total:
        caught, at_stake = map(format_count, counts.fraction("amount_share"))
        share = stated("amount_share")
        lines.append(f"Catches {caught} of {at_stake} in {amount!r}, a share of {share}")
    return lines


def _interval(rates: Rates, name: str, labelled: bool) -> str:
    interval = rates.interval(name)
    if interval is None:
        return ""
    ends = " to ".join(format_value(name, end) for end in interval)
    return f" (95% interval {ends})" if labelled else f" ({ends})"


def _slices(
    title: str, slices: Sequence[Slice], *, labelled: bool = True, intervals: bool = False
) -> str:
    """Return the rates of some periods or subgroups. With `intervals`, FPR and TPR have theirs."""
    if not slices:
        return ""
    columns: Columns
    if labelled:
        columns = {"positives": lambda one: format_count(one.counts.positives)}
        columns |= _rate_columns(slices[0], intervals=intervals)
    else:
        columns = {"rows": lambda one: format_count(one.rows), "alerts": _cell("alert_rate")}
        if all(one.days for one in slices):
            columns["alerts/day"] = _cell("alerts_per_day")
    return _block(title, _table([one.name for one in slices], slices, columns))


def _baselines(title: str, result: Result) -> str:
    """Return the model beside its baselines, with notes on them and the verdicts."""
    model = result.performance.model
    baselines = result.performance.baselines
    if not baselines:
        return ""
    columns: Columns = {}
    notes = []
    if model.auc is not None and baselines[0].lead is not None:
        columns["AUC"] = lambda one: f"{one.auc:.3f}"
        columns["p"] = lambda one: format_p_value(one.lead and one.lead.auc_p_value)
        test = baselines[0].lead.auc_test
        notes.append(f"p: paired test of each AUC against the model's ({test}).")
    columns |= _rate_columns(model)
    if model.figure == "cost":
        columns["cost"] = lambda one: format_count(one.value)
    methods = result.performance.methods
    rivals = [baseline.rival for baseline in baselines]
    names = ["  model on those rows" if one in rivals else one.name for one in methods]
    lines = _table(names, methods, columns)
    notes += [f"{one.name}: {remarks(one)}." for one in baselines if one.remarks]
    notes += map(str, baseline_verdicts(model, baselines, result.dataset.roles.names.amount))
    for note in notes:
        lines += _wrapped(note, 2, hanging="  ").split("\n")
    return _block(title, lines)


def _rate_columns(example: Rates, *, intervals: bool = False) -> Columns:
    columns: Columns = {
        "FPR": _cell("fpr", intervals),
        "TPR": _cell("tpr", intervals),
        "precision": _cell("precision"),
    }
    if example.rate("alerts_per_day") is None:
        columns["alerts"] = _cell("alert_rate")
    else:
        columns["alerts/day"] = _cell("alerts_per_day")
    if example.counts.amount_total is not None:
        columns["caught"] = lambda one: format_count(one.counts.amount_caught)
    return columns


def _cell(name: str, with_interval: bool = False) -> Callable[[Rates], str]:
    def write(rates: Rates) -> str:
        text = format_value(name, rates.rate(name))
        interval = rates.interval(name) if with_interval else None
        if interval is None:
            return text
        low, high = (f"{end:.2f}" if end >= 0.01 else f"{end:.1g}" for end in interval)
        return f"{text} ({low}-{high})"

    return write


def _table(names: Sequence[str], rows: Sequence[Any], columns: Columns) -> list[str]:
    """Return the lines of a table with a name and a cell from each of `columns` in each row."""
    # As a header of its own, the first row would be padded and make the table wider.
    cells = [["", *columns]]
    for name, row in zip(map(escape_line, names), rows, strict=True):
        shown = name if len(name) <= _MAX_NAME_WIDTH else f"{name[: _MAX_NAME_WIDTH - 3]}..."
        cells.append([shown, *(cell(row) for cell in columns.values())])
    text = tabulate(
        cells,
        tablefmt="plain",
        colalign=["left", *["right"] * len(columns)],
        disable_numparse=True,
        preserve_whitespace=True,
    )
    return text.split("\n")


def _block(title: str, lines: Sequence[str]) -> str:
    return "\n  ".join([title, *lines])


def _wrapped(text: str, indent: int = 0, hanging: str = "") -> str:
    """Fill the lines of a paragraph that will be indented by so many characters."""
    return textwrap.fill(escape_line(text), _WIDTH - indent, subsequent_indent=hanging)
