"""The card of ``rocfront fit``."""

from collections import Counter
from collections.abc import Sequence

from rocfront.core.transitional import point_counts
from rocfront.escaping import escape_line
from rocfront.messages import counted
from rocfront.report.card import findings, limits, tables
from rocfront.report.card.disclosure import file_name, without_cells
from rocfront.report.card.findings import Finding
from rocfront.report.card.page import Card, Reword
from rocfront.report.card.performance import Performance
from rocfront.report.card.wording import percent, quoted
from rocfront.report.style import styled
from rocfront.report.wording import abridged, listed
from rocfront.validation.result import Assessment

_MODELS = {"ensemble": "An ensemble", "rule": "A rule", "combiner": "A combination of scores"}


def fit_card(
    assessment: Assessment, file: str, output: str, cautions: Sequence[str], reword: Reword
) -> str:
    """Return the page on a model that was fitted to `file` and saved as `output`."""
    procedure, data = assessment.procedure, assessment.description
    goal = procedure.goal.describe(assessment.roles.amount)
    card = Card(
        f"{_MODELS[procedure.model]} that detects {quoted(data['positive'])} in "
        f"{quoted(data['target'])}",
        f"Fitted to {file_name(file)} and saved as {file_name(output)}. "
        + (f"The goal: {escape_line(goal)}." if goal else "No goal was set."),
        notices=[escape_line(caution) for caution in cautions],
    )
    shown = Performance.of(assessment, assessment.days)
    rows = {"forward": "later rows", "grouped": "new groups"}.get(
        assessment.scheme, "held-out rows"
    )
    card.findings = findings.on_performance(shown, rows, assessment.roles.amount)
    if guarantee := assessment.point.guarantee:
        card.findings.append(Finding("The saved point has a guarantee.", escape_line(guarantee)))
    _add_data(card, assessment, file, reword)
    card.validation = _validation(assessment, shown)
    card.answers["budgets"] = (
        "Each fold chose a point for each limit, and these are their held-out rates."
        + (" None carries a guarantee." if assessment.point.guarantee else "")
    )
    with styled():
        card.add_point(assessment.point, "The saved point")
        card.add_performance(shown, reword)
    card.add_breakdowns(assessment)
    card.answers["curves"] += " Curves pool the folds’ scores, so a marker can lie off its curve."
    card.limits = _limits(assessment) + limits.of_performance(
        shown, assessment.group, assessment.roles.weight
    )
    return card.render()


def _add_data(card: Card, assessment: Assessment, file: str, reword: Reword) -> None:
    data = assessment.description
    kinds = Counter(column["type"] for column in data["columns"])
    dropped = [column["name"] for column in data["dropped"]]
    card.data = {
        "File": f"{file_name(file)}: {counted(data['rows'], 'row')}, read as {data['format']}",
        "Target": f"{quoted(data['target'])} is {quoted(data['positive'])} in "
        f"{counted(data['positives'], 'row')} ({percent(data['positives'] / data['rows'])}), "
        f"and {quoted(data['negative'])} in the others",
        "Features": listed(counted(n, f"{kind} column") for kind, n in kinds.items()),
    }
    card.add_roles(assessment.roles, assessment.group)
    if dropped:
        card.data["Left out"] = abridged([quoted(name) for name in dropped])
    card.tables["columns"] = tables.columns(data)
    listed_columns = len(card.tables["columns"].rows)
    card.answers["columns"] = f"{listed_columns:,} of {counted(kinds.total(), 'feature')}."

    names = [column["name"] for column in data["columns"]]
    names += [*dropped, data["target"], data["positive"], data["negative"], assessment.group]
    names += [*assessment.roles[:3], *assessment.roles.by]
    reasons = [f"Dropped {column['name']!r}: {column['why']}." for column in data["dropped"]]
    card.warnings, card.notes = (
        [reword(text) for text in without_cells(messages, names, [file])]
        for messages in (data["warnings"], reasons + data["notes"])
    )


def _validation(assessment: Assessment, shown: Performance) -> dict[str, str]:
    folds, group = len(assessment.folds), assessment.group
    scheme = f"Cross-validation on {counted(folds, 'random fold')}, stratified by class."
    if assessment.scheme == "forward":
        scheme = (
            f"Forward in time: each of {counted(folds, 'period')} was decided by a model that was "
            "fitted to earlier rows only."
        )
    if group is not None:
        scheme += f" No {quoted(group)} was in both the training and the test rows of a fold."
    tested = f"{len(assessment.sample):,} of {counted(assessment.description['rows'], 'row')}"
    if len(assessment.sample) > assessment.description["rows"]:
        tested = f"{len(assessment.sample):,} of the rows that the table counts"
    if group is not None:
        tested += f", in {counted(shown.groups, 'group')}"
    return {
        "Scheme": scheme,
        "Held out": f"{tested}, with {counted(assessment.sample.y.sum(), 'positive')}.",
        "In each fold": "The model, its operating point and the baselines’ thresholds were chosen "
        "again, without the test rows.",
        "Intervals": findings.on_intervals(shown),
        "Seed": str(assessment.procedure.seed),
    }


def _limits(assessment: Assessment) -> list[Finding]:
    point, own = assessment.point, point_counts(assessment.point)
    found = [
        Finding(
            "The rates are those of the procedure.",
            f"The saved model is one more fit, to {counted(assessment.training_rows, 'row')}. "
            f"Its own estimate, from the {point.estimated_on}, is a TPR of {percent(own.tpr)} "
            f"at an FPR of {percent(own.fpr)}.",
        )
    ]
    if assessment.scheme == "forward":
        text = (
            "Each period’s model knew every earlier label. If labels arrive late, or the data "
            "change, the rates will be worse."
        )
        found.append(Finding("The validation takes labels to be known at once.", text))
    else:
        text = "Training and test rows were drawn at random from one file."
        found.append(Finding("It was not tested on later rows, or at another site.", text))
    if point.guarantee:
        text = "It lapses if new rows come from another distribution."
        found.append(Finding("The guarantee is for rows like these.", text))
    elif assessment.procedure.goal.limit:
        text = "It holds on average, so on new rows the rate can fall on either side of it."
        found.append(Finding("The limit is not guaranteed.", text))
    return found
