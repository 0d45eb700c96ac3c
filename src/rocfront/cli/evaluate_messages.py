"""The results of ``rocfront evaluate`` as text."""

import textwrap

from rocfront.cli.rate_tables import WIDTH, baseline_table, rate_lines, slice_table, table
from rocfront.escaping import escape_line
from rocfront.messages import counted
from rocfront.validation.goal import Goal
from rocfront.validation.monitoring.drift import ColumnDrift
from rocfront.validation.monitoring.result import Evaluation
from rocfront.validation.monitoring.wording import check_status, format_checked
from rocfront.validation.summary import Summary
from rocfront.validation.wording import (
    NAMES,
    format_count,
    format_daily,
    format_p_value,
    format_rate,
)

_MAX_DRIFT_ROWS = 12


def format_evaluation(evaluation: Evaluation, summary: Summary, output: str | None) -> str:
    """Return the rates, the checks, the breakdowns, the drift, the verdict and any new point."""
    blocks = [_rates(evaluation, summary), _checks(evaluation)]
    parts = [("By period", summary["periods"], False)]
    parts += [(f"By {name!r}", slices, True) for name, slices in summary["subgroups"].items()]
    for title, slices, intervals in parts:
        if slices and evaluation.target is None:
            blocks.append(_alert_table(title, slices))
        elif slices:
            blocks.append(slice_table(title, slices, intervals=intervals))
    if evaluation.model is not None and evaluation.baselines:
        model, amount = evaluation.model.to_dict(evaluation.labelled_days), evaluation.roles.amount
        blocks.append(baseline_table("Against the baselines", model, summary["baselines"], amount))
    blocks += [_drift(evaluation.drift), _wrapped(summary["message"])]
    if output is not None:
        blocks.append(_new_point(summary["new_point"], evaluation.roles.amount, output))
    return "\n\n".join(filter(None, blocks))


def _rates(evaluation: Evaluation, summary: Summary) -> str:
    observed, labelled = summary["observed"], summary["data"]["labelled_rows"]
    lines = []
    if labelled < evaluation.rows:
        low, high = map(format_rate, evaluation.alert_rate_interval)
        daily = evaluation.alerts_per_day
        lines.append(
            f"{format_count(evaluation.alerts)} alerts, a rate of "
            f"{format_rate(evaluation.alert_rate)} (95% interval {low} to {high})"
            + ("" if daily is None else f", or {format_daily(daily)} a day")
        )
        lines += [f"Of these rows, the {labelled:,} with a label:"] if labelled else []
    if observed is not None:
        if observed["auc_interval"] is not None:
            low, high = observed["auc_interval"]
            lines.append(f"AUC  {observed['auc']:.3f}   (95% interval {low:.3f} to {high:.3f})")
        lines += rate_lines(observed, evaluation.roles.amount)
    title = f"On {counted(evaluation.rows, 'row')} of {escape_line(evaluation.file)}"
    if evaluation.days:
        title += f", over {format_count(evaluation.days)} day" + "s" * (evaluation.days != 1)
    if evaluation.group is not None:
        title += f", grouped by {evaluation.group!r}"
    return "\n  ".join([title + ", which are not new" * evaluation.training_rows, *lines])


def _checks(evaluation: Evaluation) -> str:
    if evaluation.training_rows or not evaluation.checks:
        return ""
    rows = [
        check._asdict()
        | {
            "name": f"{NAMES[check.rate].removeprefix('number of ')} ({check.against})",
            "outcome": check_status(check),
        }
        for check in evaluation.checks
    ]
    columns = {
        "expected": lambda row: format_checked(row["rate"], row["expected"]),
        "when chosen": lambda row: format_checked(row["rate"], row["when_chosen"]),
        "now": lambda row: format_checked(row["rate"], row["observed"]),
        "p": lambda row: format_p_value(row["p_value"]),
        "outcome": lambda row: row["outcome"],
    }
    promise = evaluation.promise
    basis = f"The promise was counted on {promise.estimated_on}"
    basis += ", which chose the point and can flatter it." if promise.optimistic else "."
    return f"{table('Checks', rows, columns)}\n{_wrapped(basis, '  ')}"


def _alert_table(title: str, slices: list[Summary]) -> str:
    columns = {
        "rows": lambda row: format_count(row["rows"]),
        "alerts": lambda row: format_rate(row["alert_rate"]),
    }
    if all(row["alerts_per_day"] is not None for row in slices):
        columns["alerts/day"] = lambda row: format_daily(row["alerts_per_day"])
    return table(title, slices, columns)


def _drift(drift: list[ColumnDrift]) -> str:
    measured = [column for column in drift if not column.absent]
    if not measured:
        return ""
    drifted = [column for column in measured if column.drifted]
    used = [column for column in measured if column.used and not column.drifted]
    listed = {column.name for column in [*drifted, *used][:_MAX_DRIFT_ROWS]}
    columns = {
        "used": lambda row: "yes" if row["used"] else "no",
        "PSI": lambda row: f"{row['psi']:.3f}",
        "noise": lambda row: f"{row['noise_floor']:.3f}",
        "changes": lambda row: "-" if row["changed"] is None else f"{row['changed']:.0%}",
        "missing": lambda row: f"{row['missing_before']:.1%} -> {row['missing']:.1%}",
        "unseen": lambda row: "-" if row["unseen"] is None else f"{row['unseen']:.1%}",
        "drifted": lambda row: "yes" if row["drifted"] else "no",
    }
    title = f"Drift in {len(drifted):,} of {counted(len(measured), 'column')}"
    if not (rows := [column._asdict() for column in measured if column.name in listed]):
        return title
    rest = len(measured) - len(rows)
    more = f"\n  ({counted(rest, 'other column')}: --json has all)" if rest else ""
    if any(row["changed"] is not None for row in rows):
        more += "\n  changes: the share of the alerts that the column's shift adds or removes."
    return table(title, rows, columns) + more


def _new_point(point: Summary, amount: str | None, output: str) -> str:
    lines = [
        f"New operating point: {Goal(**point['goal']).describe(amount)}",
        *rate_lines(point, amount, intervals=False),
    ]
    if not (promise := point["promise"])["optimistic"]:
        fpr, tpr = format_rate(promise["fpr"]), format_rate(promise["tpr"])
        lines.append(f"Its promise, from cross-validating that choice: FPR {fpr}, TPR {tpr}.")
    lines += [point["guarantee"]] if point["guarantee"] else []
    lines += f"Rule: {point['rule']}".splitlines() if point["rule"] else []
    return "\n  ".join(lines) + f"\n\nSaved {escape_line(output)}."


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(escape_line(text), WIDTH, initial_indent=indent, subsequent_indent=indent)
