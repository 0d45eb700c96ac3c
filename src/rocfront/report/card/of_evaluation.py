"""The card of ``rocfront evaluate``."""

from rocfront.core.transitional import point_counts, point_internals
from rocfront.escaping import escape_line
from rocfront.messages import counted
from rocfront.report.card import figures, findings, limits, tables
from rocfront.report.card.disclosure import file_name, without_cells
from rocfront.report.card.findings import Finding
from rocfront.report.card.page import Card, Reword
from rocfront.report.card.performance import Performance
from rocfront.report.card.wording import percent, quoted, rate_with_interval, value_of
from rocfront.report.style import styled
from rocfront.report.wording import abridged
from rocfront.validation.monitoring.checks import MARGIN, SIGNIFICANCE
from rocfront.validation.monitoring.drift import MIN_CHANGED, MIN_PSI
from rocfront.validation.monitoring.promise import saved_roles
from rocfront.validation.monitoring.result import Evaluation
from rocfront.validation.monitoring.wording import verdict_parts
from rocfront.validation.wording import format_count

_MAX_BARS = 10
_MARKS = {"holds": "yes", "broken": "no", "drifted": "no"}
_BUDGETS = (
    "The points that the training rows give for each limit, applied to these rows. The saved point "
    "differs from them if other rows chose it."
)


def evaluation_card(evaluation: Evaluation, model: str, output: str | None, reword: Reword) -> str:
    """Return the page on the saved `model`'s results, and on the new point in `output`, if any."""
    goal = evaluation.goal.describe(evaluation.roles.amount)
    card = Card(
        f"{file_name(model)} on {file_name(evaluation.file)}",
        f"A check of the saved model that detects {quoted(evaluation.positive)}. "
        + (f"The goal: {escape_line(goal)}." if goal else "It has no goal."),
        findings=[_verdict(evaluation)],
        limits=_limits(evaluation),
    )
    _add_data(card, evaluation, model, reword)
    _add_checks(card, evaluation)
    with styled():
        card.add_point(evaluation.point, "The saved point")
        if evaluation.model is None:
            _add_alerts(card, evaluation)
        else:
            shown = Performance.of(evaluation, evaluation.labelled_days)
            card.findings += findings.on_performance(shown, "these rows", evaluation.roles.amount)
            card.validation["Intervals"] = findings.on_intervals(shown)
            card.answers["budgets"] = _BUDGETS
            card.add_performance(shown, reword)
            card.limits += limits.of_performance(shown, evaluation.group, evaluation.roles.weight)
        card.add_breakdowns(evaluation, labelled=evaluation.target is not None)
        _add_drift(card, evaluation)
        if output is not None:
            _add_new_point(card, evaluation, output)
    return card.render()


def _verdict(evaluation: Evaluation) -> Finding:
    lead, cause = map(escape_line, verdict_parts(evaluation, value_of))
    return Finding(lead, cause, _MARKS.get(evaluation.verdict, "open"))


def _add_data(card: Card, evaluation: Evaluation, model: str, reword: Reword) -> None:
    card.data = {
        "Model": file_name(model),
        "File": f"{file_name(evaluation.file)}: {counted(evaluation.rows, 'row')}",
        "Target": "None: the rows have no labels",
    }
    if (sample := evaluation.sample) is not None:
        card.data["Target"] = (
            f"{quoted(evaluation.target)} is {quoted(evaluation.positive)} in {sample.y.sum():,} "
            f"of {counted(len(sample), 'labelled row')} ({percent(sample.y.mean())})"
        )
    card.add_roles(evaluation.roles, evaluation.group)
    names = [*point_internals(evaluation.point).model.encoding.columns.names]
    names += [evaluation.target, evaluation.group, *evaluation.roles[:3], *evaluation.roles.by]
    names += [*map(str, evaluation.point.model.classes_), *saved_roles(evaluation.point).values()]
    card.warnings, card.notes = (
        [reword(text) for text in without_cells(messages, names, [evaluation.file, model])]
        for messages in (evaluation.warnings, evaluation.notes)
    )


def _add_checks(card: Card, evaluation: Evaluation) -> None:
    promise = evaluation.promise
    card.validation = {
        "Scheme": "The saved point decided every row of this file, with no refit.",
        "The promise": f"A TPR of {percent(promise.confusion.tpr)} at an FPR of "
        f"{percent(promise.confusion.fpr)}, from the {escape_line(promise.estimated_on)}.",
    }
    if evaluation.checks and not evaluation.training_rows:
        card.tables["checks"] = tables.checks(evaluation.checks)
        card.answers["checks"] = (
            "A check is broken if the rate is worse beyond the sampling error of both these rows "
            f"and the earlier ones: its p is below {SIGNIFICANCE:g} divided by the number of "
            "checks. It holds if the rate is close to the expected one or better, and these rows "
            f"rule out odds that are {MARGIN:g} times worse. Otherwise it is inconclusive."
        )


def _add_alerts(card: Card, evaluation: Evaluation) -> None:
    """Say what rows without labels, or of one class, can show."""
    daily = evaluation.alerts_per_day
    card.findings.append(
        Finding(
            f"It flags {rate_with_interval(evaluation.overall, 'alert_rate')} of the rows:",
            f"{format_count(evaluation.alerts)} alerts"
            + ("." if daily is None else f", or {format_count(daily)} a day."),
        )
    )
    card.answers["calibration"] = "This file cannot show it: that takes labels of both classes."
    cause = "no labels" if evaluation.target is None else "labels of one class only"
    text = "So there are no curves, budgets or baselines, and errors can have risen unseen."
    card.limits.append(Finding(f"The file has {cause}.", text))


def _add_drift(card: Card, evaluation: Evaluation) -> None:
    measured = [column for column in evaluation.drift if column.psi is not None]
    if not measured:
        card.answers["drift"] = "Not measured: the model holds no summary of its training columns."
        return
    drifted = [column for column in measured if column.drifted]
    used = [quoted(column.name) for column in drifted if column.used]
    others = [quoted(column.name) for column in drifted if not column.used]
    lead = f"Columns that it uses have drifted: {abridged(used)}." if used else ""
    lead = lead or "No column that it uses has drifted."
    text = f"Of those that it does not use, {abridged(others)} did." if others else ""
    if evaluation.verdict != "drifted":
        card.findings.append(Finding(lead, text, "no" if used else ""))
    card.answers["drift"] = f"{lead} {text}"
    card.answers["psi"] = (
        "The population stability index (PSI) compares a column with the rows that the point was "
        "chosen on. A column has shifted if its PSI is above the noise floor, which sampling alone "
        f"can reach, and at least {MIN_PSI:g} above what sampling gives on average. A shift is "
        "drift if it is in the share of missing values or unknown categories. So is any change "
        f"above the noise floor that adds or removes {MIN_CHANGED:.0%} of the alerts."
    )
    card.tables["drift"] = tables.drift(evaluation.drift)
    if "headline" not in card.figures:
        largest = sorted(measured, key=lambda column: -(column.psi or 0))[:_MAX_BARS]
        bars = [(escape_line(column.name), column.psi or 0) for column in largest]
        marked = [escape_line(column.name) for column in drifted]
        unit, alt = "Population stability index", f"Bars of the largest shifts. {lead} {text}"
        # An axis that fitted the bars would make noise look like drift.
        panel = figures.bar_figure(bars, "drift", "Drift", unit, alt, marked, 2 * MIN_PSI)
        card.figures["headline"] = [panel]


def _add_new_point(card: Card, evaluation: Evaluation, output: str) -> None:
    point = evaluation.new_point
    assert point is not None
    counts = point_counts(point)
    card.findings.append(
        Finding(
            f"A new point is saved as {file_name(output)}.",
            f"Its estimate from these rows is a TPR of {percent(counts.tpr)} at an FPR of "
            f"{percent(counts.fpr)}. {point.guarantee or ''} "
            "The rates, tables and figures of this page are otherwise those of the old point.",
        )
    )
    card.add_point(point, "The new point")


def _limits(evaluation: Evaluation) -> list[Finding]:
    found = []
    if evaluation.promise.optimistic:
        text = "It was counted on the rows that chose the point, so new rows tend to fall short."
        found.append(Finding("The promise is optimistic.", text))
    if evaluation.sample is not None and (missing := evaluation.rows - len(evaluation.sample)):
        text = "The rates are those of the others, which may differ from them."
        found.append(Finding(f"Labels are missing for {counted(missing, 'row')}.", text))
    return found
