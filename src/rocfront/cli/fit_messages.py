"""The text that ``rocfront fit`` prints: progress, errors that name flags, and the results."""

import shlex
import sys
import textwrap

from rocfront.cli.rate_tables import WIDTH, baseline_table, rate_lines, slice_table
from rocfront.cli.terminal import Progress, print_message
from rocfront.escaping import escape_line
from rocfront.io.dataset import Dataset
from rocfront.messages import counted
from rocfront.validation.goal import Goal
from rocfront.validation.partitions import ClassTooSmallError
from rocfront.validation.summary import LimitViolation, Summary, limit_violation
from rocfront.validation.wording import NAMES, format_count, format_rate

_MAX_IMPORTANCES, _MAX_RULE_LINES = 8, 20
# The FPR from which a point is no filter, and the ratio from which two rates are unlike.
_NEARLY_ALL, _UNLIKE = 0.95, 1.5


def print_progress(progress: Progress, model: str, done: int, total: int) -> None:
    """Report finished fits, and in a log with a line each. The baselines follow the last."""
    if done == 0:
        print_message(f"\nFitting the {model} once to keep, and {total - 1} times to validate.")
    line = f"  {done} of {total} fits done"
    if done == total:
        print_message(f"{line}\n")
    elif done and not sys.stderr.isatty():
        print_message(line)
    progress.start(
        f"  Waiting for fit {done + 1} of {total}" if done < total else "Fitting the baselines"
    )


def class_too_small(error: ClassTooSmallError, path: str, dataset: Dataset) -> str:
    """Return the error message for a class that is too small, with the flags that would help."""
    side = "positive" if error.positive else "negative"
    if dataset.roles.groups is None:
        has_copies = error.found < (dataset.y == error.positive).sum()
        kind = f"distinct {side}" if has_copies else side
        unit, size = "row", counted(error.found, f"{kind} row")
    else:
        unit, size = "group", f"{counted(error.found, 'group')} with {side} rows"
    cause = f"{escape_line(path)} has {size} ({dataset.describe()[side]!r})"
    if error.for_guarantee:
        return (
            f"{cause}, and it takes at least {error.needed:,} to calibrate this guarantee inside "
            f"each of {error.folds} folds. Give more {unit}s, loosen the limit, or lower or "
            "leave out --confidence."
        )
    fewer_folds = f", or use --folds {error.found}" if 3 <= error.found < error.folds else ""
    inferred = " If the rows are independent, give --independent." if unit == "group" else ""
    return (
        f"{cause}, and {error.folds} folds need at least {error.needed}. "
        f"Give more {unit}s of that class{fewer_folds}.{inferred}"
    )


def cautions(summary: Summary) -> list[str]:
    """Return a warning for each way in which the operating point may disappoint."""
    goal, messages = Goal(**summary["goal"]), []
    guaranteed = goal.confidence is not None
    if summary["cross_validation"]["tp"] == 0 < summary["operating_point"]["tp"]:
        messages.append("No fold found a held-out positive at this goal: do not rely on the point.")
    if violation := limit_violation(summary):
        messages.append(_format_violation(violation, guaranteed, summary["roles"]))
    if summary["operating_point"]["tp"] == 0 and not guaranteed:
        remedy = "Raise --max-fpr, or give --min-tpr"
        if goal.is_set and goal.max_fpr is None:
            remedy = "Loosen the limit" if goal.limit else "Raise --cost-fn"
        messages.append(f"The saved point finds none of the positives. {remedy}.")
    elif summary["operating_point"]["fpr"] >= _NEARLY_ALL and goal.is_set:
        remedy = "Tighten the limit" if goal.limit else "Raise --cost-fp"
        messages.append(f"The goal lets the saved point flag nearly every row. {remedy}.")
    elif not goal.is_set and summary["cross_validation"]["tpr"] < 0.5:
        messages.append(
            "This point misses most positives. Set the trade-off with --max-fpr or --min-tpr."
        )
    return messages + _unlike_the_folds(summary["operating_point"], summary["cross_validation"])


def _unlike_the_folds(point: Summary, held_out: Summary) -> list[str]:
    """Warn if the saved point is expected to err clearly more than those of the folds did."""
    for rate, high, low in (("fpr", point, held_out), ("tpr", held_out, point)):
        above, below = high[f"{rate}_interval"], low[f"{rate}_interval"]
        is_apart = above and below and above[0] > below[1]
        if is_apart and high[rate] > _UNLIKE * low[rate] and point["tp"]:
            return [
                f"The saved point is unlike those of the folds: its {rate.upper()} is "
                f"{format_rate(point[rate])} by its own estimate, against "
                f"{format_rate(held_out[rate])} held out. The held-out rates may not describe it, "
                "so check it on new rows with 'rocfront evaluate'."
            ]
    return []


def format_summary(summary: Summary, path: str, *, sql: bool, python: bool) -> str:
    """Return the results as text. `path` is the saved model; `sql` and `python` add the rule."""
    parts = [
        _format_cross_validation(summary),
        *(textwrap.fill(text, WIDTH) for text in cautions(summary)),
        *_format_comparisons(summary),
        _format_operating_point(summary),
        *([_format_rule(summary)] if summary["rule"] else []),
        *([_format_importances(summary["importances"])] if summary["importances"] else []),
    ]
    if sql:
        parts.append(f"As SQL, for a WHERE clause:\n{summary['rule']['sql']}")
    if python:
        parts.append(f"As Python:\n{summary['rule']['python'].rstrip()}")
    argument = escape_line(shlex.quote(f"./{path}" if path.startswith("-") else path))
    uses = [f"predict {argument} FILE -o predictions.csv", f"evaluate {argument} LATER_FILE"]
    uses += [f"export {argument} --dialect postgres"] if summary["rule"] else []
    parts.append("\n  rocfront ".join([f"Saved {escape_line(path)}. To use it:", *uses]))
    return "\n\n".join(parts)


def _format_violation(violation: LimitViolation, guaranteed: bool, roles: Summary) -> str:
    rate, observed, limit, significant = violation
    # Enough significant digits that the rate does not print as the limit itself.
    digits = next(n for n in range(3, 18) if float(f"{observed:.{n}g}") != limit)
    remedy = "Add --confidence 0.95 for a point that keeps to it on new rows."
    if roles["time"] is not None and significant:
        remedy = "Later rows may differ from earlier ones: leave a margin, and check each period."
    elif guaranteed:
        remedy = "A higher --confidence makes that rarer."
    elif roles["weight"] is not None:
        remedy = "Leave a margin if the limit is strict."
    shown = f"{observed:,.1f}" if observed >= 100 else f"{observed:#.{digits}g}"
    return (
        f"The held-out {NAMES[rate]} of {shown} is "
        f"{'above the budget' if observed > limit else 'below the goal'} of {limit:g}"
        f"{'' if significant else ', though by no more than chance explains'}. {remedy}"
    )


def _format_cross_validation(summary: Summary) -> str:
    held_out, roles = summary["cross_validation"], summary["roles"]
    aucs = [fold["auc"] for fold in held_out["folds"] if fold["auc"] is not None]
    rows, how = "new rows", f"{len(held_out['folds'])}-fold cross-validation"
    if roles["time"] is not None:
        rows, how = "later rows", f"{counted(len(held_out['folds']), 'period')}, forward in time"
    if roles["group"] is not None:
        how += f", grouped by {roles['group']!r}"
    if roles["weight"] is not None:
        how += f", weighted by {roles['weight']!r}"
    lines = [f"What to expect on {rows} ({how})"]
    if held_out["auc"] is not None:
        spread = f"{min(aucs):.3f} to {max(aucs):.3f} over the folds; " if aucs else ""
        lines.append(f"AUC  {held_out['auc']:<7.3f} {spread}0.5 is chance and 1 is perfect")
    lines += rate_lines(held_out, roles["amount"])
    return "\n  ".join(lines)


def _format_comparisons(summary: Summary) -> list[str]:
    """Return the tables of periods, subgroups and baselines."""
    held_out, tables = summary["cross_validation"], []
    if held_out["scheme"] == "forward":
        tables.append(
            slice_table("By period, each fitted on the rows before it", held_out["folds"])
        )
    for name, subgroups in summary["subgroups"].items():
        tables.append(slice_table(f"By {name!r}, with 95% intervals", subgroups, intervals=True))
    if baselines := summary["baselines"]:
        title = "Against baselines, on the same held-out rows and with the same goal"
        if any(baseline["is_flag"] for baseline in baselines):
            title += " (flags as they are)"
        tables.append(baseline_table(title, held_out, baselines, summary["roles"]["amount"]))
    return tables


def _format_operating_point(summary: Summary) -> str:
    point, amount = summary["operating_point"], summary["roles"]["amount"]
    is_rule = summary["model"] != "ensemble"
    default = "the best balance of FPR and TPR" if is_rule else "a probability above 0.5"
    lines = [
        f"Saved operating point: {Goal(**summary['goal']).describe(amount) or default}",
        *rate_lines(point, amount, intervals=False),
        f"Estimated on the {point['estimated_on']}.",
    ]
    is_timed = summary["roles"]["time"] is not None
    if rows := point["calibration_rows"]:
        held = f"the latest {rows:,}" if is_timed else f"{rows:,}"
        lines.append(f"{point['fitted_rows']:,} rows fitted the model, and {held} calibrated it.")
    if summary["goal"]["max_alerts_per_day"] is not None:
        lines.append(
            f"The budget holds at the recent {format_count(point['rows_per_day'])} rows a day."
        )
    if point["guarantee"]:
        lines.append(point["guarantee"])
        if is_timed:
            lines.append("That assumes that new rows are like the latest ones.")
    return "\n  ".join(lines)


def _format_rule(summary: Summary) -> str:
    lines = summary["rule"]["text"].split("\n")
    if len(lines) > _MAX_RULE_LINES:
        more = counted(len(lines) - _MAX_RULE_LINES, "more line")
        flag = "--max-rules" if summary["model"] == "ensemble" else "--max-conditions"
        lines[_MAX_RULE_LINES:] = [f"({more}: 'rocfront export' has all, and {flag} sets a limit)"]
    return "\n  ".join([f"Rule: predict {summary['data']['positive']!r} when", *lines])


def _format_importances(importances: dict[str, float]) -> str:
    shown = list(importances.items())[:_MAX_IMPORTANCES]
    lines = [f"{value:4.0%}  {escape_line(name)}" for name, value in shown if value >= 0.005]
    if rest := len(importances) - len(lines):
        remainder = sum(list(importances.values())[len(lines) :])
        lines.append(f"{remainder:4.0%}  ({counted(rest, 'other column')})")
    return "\n  ".join(["Columns that matter (share of the effect on the predictions)", *lines])
