"""A `Result` as text for the terminal, and its model card as a file.

The text of a fit takes one screen, so every list in it has a bound. The card and the JSON have all.
"""

import shlex
import textwrap
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from tabulate import tabulate

from rocfront.cli.terminal import Progress, print_message
from rocfront.core.model import fitted_model
from rocfront.core.operating_point import OperatingPoint
from rocfront.errors import RocfrontError
from rocfront.escaping import escape_line
from rocfront.files import write_file
from rocfront.io.dataset import Dataset
from rocfront.messages import Notice, as_flag, counted, quote_value, quote_values, worded
from rocfront.validation.drift import ColumnDrift
from rocfront.validation.promise import Record
from rocfront.validation.result import (
    Evaluation,
    Fit,
    Method,
    Rates,
    Result,
    Slice,
    has_rule,
    is_crisp,
    limited_rate,
)
from rocfront.validation.wording import (
    NAMES,
    check_status,
    compared_baselines,
    evaluation_verdict,
    format_count,
    format_p_value,
    format_rate,
    format_value,
    overspent_rate,
    p_statement,
    remarks,
)

Columns = dict[str, Callable[[Any], str]]
"""By heading, the function that gives a row's cell."""

_WIDTH = 100
_MAX_NAME_WIDTH = 32
_MAX_DROP_REASONS = 4
_MAX_SUBGROUP_COLUMNS = 2
_MAX_IMPORTANCES = 3
_MAX_RULE_LINES = 30
_MAX_DRIFT_ROWS = 12
_ANSWERS = {"better": "Yes", "unclear": "Unclear", "not better": "No", "not comparable": "Unclear"}


def format_reading(dataset: Dataset) -> str:
    """Return what was read from a training file, what was dropped, and every kind of notice."""
    notes = [notice for notice in dataset.notices if not notice.is_warning]
    warnings = [notice for notice in dataset.notices if notice.is_warning]
    lines = dataset.headline() + _dropped(dataset)
    lines += [f"Note: {text}" for text in _one_of_each_kind(notes)]
    lines += [f"Warning: {text}" for text in _one_of_each_kind(warnings)]
    return "\n".join(map(escape_line, lines))


def format_fit(
    result: Result, output: str, sql: str | None, python: str | None, *, has_card: bool
) -> str:
    """Return what to expect, whether the model beats the baselines, and what to do next."""
    blocks = [_expected(result), _baselines(result), _decision(result)]
    if sql is not None:
        blocks.append(f"As SQL, for a WHERE clause:\n{sql}")
    if python is not None:
        blocks.append(f"As Python:\n{python.rstrip()}")
    blocks.append(_next_steps(result, output, has_card=has_card))
    return "\n\n".join(filter(None, blocks))


def format_evaluation(result: Result, file: str, output: str | None) -> str:
    """Return the rates, the checks, the breakdowns, the drift, the verdict and any new point."""
    evaluation = result.origin
    assert isinstance(evaluation, Evaluation)
    blocks = [_observed(result, evaluation, file), _checks(evaluation)]
    blocks.append(_slices("By period", result.periods, labelled=result.has_labels))
    for column, slices in result.performance.subgroups.items():
        blocks.append(_slices(f"By {column!r}", slices, labelled=result.has_labels, intervals=True))
    blocks.append(_baselines(result))
    blocks += [_drift(evaluation.drift), _wrapped(str(evaluation_verdict(result)), hanging=0)]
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


def _dropped(dataset: Dataset) -> list[str]:
    """Return a sentence for each reason to drop columns. The last one names any other columns."""
    by_reason = defaultdict(list)
    for name, why in dataset.dropped:
        by_reason[why.text(as_flag)].append(name)
    reasons = list(by_reason)
    lines = [
        f"Dropped {quote_values(by_reason[why])}: {why}." for why in reasons[:_MAX_DROP_REASONS]
    ]
    others = [name for why in reasons[_MAX_DROP_REASONS:] for name in by_reason[why]]
    if others:
        lines.append(f"Dropped {quote_values(others)} for other reasons, which --json gives.")
    return lines


def _one_of_each_kind(notices: Sequence[Notice]) -> list[str]:
    """Word the first notice of each kind, and name the columns of the others."""
    by_kind = defaultdict(list)
    for notice in notices:
        by_kind[notice.code, notice.template].append(notice)
    texts = []
    for alike in by_kind.values():
        text, *others = worded(alike, as_flag)
        if others:
            columns = [one.values["column"] for one in alike[1:] if "column" in one.values]
            about = f", about {quote_values(columns)}" if columns else ""
            text += f" (--json has {len(others):,} more like this{about}.)"
        texts.append(text)
    return texts


def _expected(result: Result) -> str:
    """Return the goal, the held-out rates, their worst cases, and what qualifies them."""
    fit = result.origin
    assert isinstance(fit, Fit)
    point, performance = result.point, result.performance
    roles = result.dataset.roles.names
    rows = "new rows"
    how = f"{len(performance.periods)}-fold cross-validation"
    if fit.scheme == "forward":
        rows = "later rows"
        how = f"{counted(len(performance.periods), 'period')}, forward in time"
    if roles.group is not None:
        how += f", grouped by {roles.group!r}"
    if roles.weight is not None:
        how += f", weighted by {roles.weight!r}"

    default = "the best balance of FPR and TPR" if is_crisp(point) else "a probability above 0.5"
    goal = f"Goal: {result.goal.describe(roles.amount) or f'none given, so {default}'}"
    if result.goal.limit and result.goal.limit.per_day and fit.rows_per_day:
        goal += f", at the recent {format_count(fit.rows_per_day)} rows a day"
    lines = [_wrapped(goal), *_rate_lines(performance.model, roles.amount)]

    sentences = _worst_cases(result)
    if point.guarantee:
        assumption = " That assumes that new rows are like the latest ones."
        sentences.append(point.guarantee + (assumption if fit.scheme == "forward" else ""))
    sentences += [f"Warning: {text}" for text in worded(result.notices, as_flag)]
    lines += map(_wrapped, sentences)
    return _block(f"What to expect on {rows} ({how}; 95% intervals)", lines)


def _worst_cases(result: Result) -> list[str]:
    """Return a sentence on the worst periods, and one on the worst subgroups of each column."""
    subgroups = list(result.performance.subgroups.items())
    sentences = []
    if result.periods:
        limit = result.goal.limit
        spent = "fpr" if limit is None or limit.rate == "tpr" else limited_rate(limit)
        sentences.append(f"By period, at worst: {_worst(result.periods, ['tpr', spent])}")
    for column, slices in subgroups[:_MAX_SUBGROUP_COLUMNS]:
        sentences.append(f"By {quote_value(column)}, at worst: {_worst(slices, ['tpr', 'fpr'])}")
    others = [column for column, _ in subgroups[_MAX_SUBGROUP_COLUMNS:]]
    if others:
        sentences.append(f"By {quote_values(others)}: see --report or --json")
    return sentences


def _worst(slices: Sequence[Slice], rates: Sequence[str]) -> str:
    """Return the worst value of each rate, with its interval and its period or subgroup."""
    clauses = []
    for name in rates:
        known = [one for one in slices if one.rate(name) is not None]
        if not known:
            continue
        choose = min if name in ("tpr", "precision") else max
        worst = choose(known, key=lambda one: one.rate(name) or 0)
        clauses.append(f"{_heading(name)} {_stated(worst, name)} in {quote_value(worst.name)}")
    return ", ".join(clauses)


def _decision(result: Result) -> str:
    """Return the rule if it is short, and otherwise what the model relies on."""
    target = result.dataset.target
    assert target is not None
    length_option = fitted_model(result.point.model).length_option
    if length_option is not None:
        lines = [_wrapped(line) for line in result.point.to_text().split("\n")]
        if len("\n".join(lines).split("\n")) <= _MAX_RULE_LINES:
            return _block(f"Rule: predict {target.positive!r} when", lines)
        if result.importances is None:
            return f"The rule is too long to show here. {as_flag(length_option)} sets a limit."
    assert result.importances is not None
    largest = list(result.importances.items())[:_MAX_IMPORTANCES]
    shares = [f"{quote_value(name)} ({share:.0%})" for name, share in largest if share >= 0.005]
    return _wrapped(f"The model relies most on {', '.join(shares)}.") if shares else ""


def _next_steps(result: Result, path: str, *, has_card: bool) -> str:
    model = escape_line(shlex.quote(f"./{path}" if path.startswith("-") else path))
    commands = {
        f"rocfront predict {model} NEW_FILE -o predictions.csv": "flag new rows",
        f"rocfront evaluate {model} LATER_FILE": "check that the rates still hold",
    }
    if has_rule(result.point):
        commands[f"rocfront export {model}"] = "the whole rule; as SQL with --dialect"
    width = max(map(len, commands))
    lines = [f"{command:{width}}  # {purpose}" for command, purpose in commands.items()]
    if not has_card:
        lines.append("For curves, other budgets and all details, fit with --report card.html.")
    return _block(f"What to do next (the model is saved as {escape_line(path)})", lines)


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
        line += _stated(overall, "alert_rate")
        if overall.days:
            line += f", or {format_value('alerts_per_day', overall.rate('alerts_per_day'))} a day"
        lines.append(line)
        if result.has_labels:
            lines.append(f"Of these rows, the {labelled.sum():,} with a label:")
    if result.has_labels:
        lines += _rate_lines(model, roles.amount)
    return _block(f"{title} (95% intervals)", lines)


def _checks(evaluation: Evaluation) -> str:
    checks = evaluation.checks
    if evaluation.has_training_rows or not checks:
        return ""
    names = [f"{_heading(one.rate)} ({one.against})" for one in checks]
    columns: Columns = {
        "expected": lambda check: format_value(check.rate, check.expected),
        "when chosen": lambda check: format_value(check.rate, check.when_chosen),
        "now": lambda check: format_value(check.rate, check.observed),
        "p": lambda check: format_p_value(check.p_value),
        "outcome": check_status,
    }
    basis = f"The promise was counted on {evaluation.promise.estimated_on}"
    basis += ", which chose the point and can flatter it." if evaluation.promise.optimistic else "."
    return _block("Checks", [*_table(names, checks, columns), _wrapped(basis)])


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
    """Return a line for each rate: its name, its value, and what it means."""
    counts = rates.counts

    def share(name: str) -> str:
        return " of ".join(map(format_count, counts.fraction(name)))

    meanings = {
        "tpr": f"finds {share('tpr')} positives",
        "fpr": f"falsely flags {share('fpr')} negatives",
    }
    if counts.prevalence is None:
        meanings["precision"] = "of the alerts are right"
        assumed = ""
    else:
        assumed = f", at a prevalence of {counts.prevalence:g}"
        meanings["precision"] = f"of the alerts are right (PPV){assumed}"
        meanings["npv"] = f"of the other decisions are right{assumed}"
    if rates.rate("alerts_per_day") is None:
        meanings["alert_rate"] = f"of all rows are flagged{assumed}"
    else:
        meanings["alerts_per_day"] = f"on average{assumed}"
    if counts.amount_total:
        meanings["amount_share"] = f"catches {share('amount_share')} in {amount!r}"

    cells = []
    for name, meaning in meanings.items():
        value = _stated(rates, name) if intervals else format_value(name, rates.rate(name))
        cells.append([_heading(name), value, meaning])
    if isinstance(rates, Method) and rates.auc is not None:
        value = _with_interval("auc", rates.auc, rates.auc_interval)
        cells.append(["AUC", value, "ranks the rows: 0.5 is chance, and 1 is perfect"])
    return tabulate(cells, tablefmt="plain", disable_numparse=True).split("\n")


def _heading(name: str) -> str:
    return NAMES[name].removeprefix("number of ")


def _stated(rates: Rates, name: str) -> str:
    return _with_interval(name, rates.rate(name), rates.interval(name))


def _with_interval(name: str, value: float | None, interval: tuple[float, float] | None) -> str:
    if value is None:
        return "undefined"
    text = format_value(name, value)
    if interval is None:
        return text
    return f"{text} ({' to '.join(format_value(name, end) for end in interval)})"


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


def _baselines(result: Result) -> str:
    """Return whether the model beats each baseline, with the figures."""
    baselines = result.performance.baselines
    if not baselines:
        return ""
    compared = compared_baselines(baselines)
    lines = []
    for baseline in compared:
        assert baseline.lead is not None
        answer = f"{_ANSWERS[baseline.lead.verdict]:9}"
        lines.append(_wrapped(answer + _comparison(baseline, result), hanging=len(answer)))
    if len(compared) < len(baselines):
        others = counted(len(baselines) - len(compared), "weaker baseline")
        lines.append(f"For {others}, see --report or --json.")
    figure = result.performance.model.figure
    measure = NAMES[figure]
    if figure == "amount_caught":
        measure = f"{result.dataset.roles.names.amount!r} caught"
    elif figure in ("fpr", "cost"):
        measure += " (lower is better)"
    return _block(f"Does it beat the baselines in {measure}, on the same rows?", lines)


def _comparison(baseline: Method, result: Result) -> str:
    """Return a baseline's name, the model's figure against its own, and who overspends."""
    lead = baseline.lead
    assert lead is not None
    model = baseline.rival or result.performance.model
    text = quote_value(baseline.name) if baseline.kind == "user" else baseline.name
    if baseline.kind == "column":
        text += f" ({remarks(baseline)})"
    if baseline.rival is not None:
        text += f", on the {len(baseline.sample):,} rows where it was measured"
    ours, theirs = (format_value(model.figure, one.value) for one in (model, baseline))
    text += f": {ours} against its {theirs}"
    if lead.verdict == "unclear" and not lead.overspent:
        text += ", which may be chance"
    if lead.verdict != "not comparable":
        # Without spaces, the statement stays on one line.
        text += f" ({p_statement(lead.p_value).replace(' ', '')})"
    # A flag does not aim at the goal, and nor does the model on a part of the rows. The other rate
    # may then be far apart.
    shows_both = baseline.is_flag or baseline.rival is not None
    if shows_both and model.figure in ("tpr", "amount_caught"):
        ours, theirs = (format_count(one.counts.fp) for one in (model, baseline))
        text += f"; false alarms {ours} against {theirs}"
    elif shows_both and model.figure == "fpr":
        ours, theirs = (format_rate(one.counts.tpr) for one in (model, baseline))
        text += f"; TPR {ours} against {theirs}"

    rate = overspent_rate(baseline, result)
    if rate is not None:
        assert result.goal.limit is not None
        if lead.verdict == "not comparable":
            fault = "by missing the goal" if result.goal.limit.is_floor else "by overspending"
        else:
            fault = "but misses the goal" if result.goal.limit.is_floor else "but overspends"
        value = format_value(rate, baseline.rate(rate))
        text += f". That baseline leads {fault}: its {NAMES[rate]} is {value}."
    if lead.overspent and lead.advantage > 0:
        text += ". The model breaks the limit to get there."
    return text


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
    return title + "\n" + textwrap.indent("\n".join(lines), "  ")


def _wrapped(text: str, hanging: int = 2) -> str:
    """Fill the lines of a paragraph, with room for the indent of a block."""
    return textwrap.fill(
        escape_line(text), _WIDTH - 2, subsequent_indent=" " * hanging, break_on_hyphens=False
    )
