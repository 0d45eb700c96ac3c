"""The findings of an evaluation as sentences, for the terminal and the model card."""

from collections.abc import Callable, Sequence

from rocfront.assessment.monitoring.checks import Check
from rocfront.assessment.monitoring.result import Evaluation
from rocfront.assessment.wording import NAMES, format_daily, format_rate
from rocfront.tables.quoting import quote_values


def format_checked(rate: str, value: float | None) -> str:
    """Return a value of the `rate` of a check, as the other lines of the terminal write it."""
    return format_daily(value) if rate == "alerts_per_day" else format_rate(value)


def check_status(check: Check) -> str:
    """Return the outcome of a check in a few words."""
    if check.broken:
        return "broken"
    if check.is_excused:
        return "missed, but tolerated"
    return "holds, within noise" if check.is_worse else "holds"


def check_figures(
    checks: Sequence[Check], show: Callable[[str, float], str] = format_checked
) -> str:
    """Return a sentence on each rate, against its promise and its limit. `show` writes a value."""
    sentences = []
    # An alert rate has two values if the goal restates it at another prevalence.
    for rate, observed in dict.fromkeys((check.rate, check.observed) for check in checks):
        own = [check for check in checks if (check.rate, check.observed) == (rate, observed)]
        expected = " and ".join(
            f"a {'limit' if check.against == 'goal' else 'promise'} of {show(rate, check.expected)}"
            for check in own
        )
        sentences.append(f"The {NAMES[rate]} is {show(rate, observed)}, against {expected}.")
    return " ".join(sentences)


def verdict_sentence(evaluation: Evaluation) -> str:
    """Return the verdict with its cause."""
    checks, verdict = evaluation.checks, evaluation.verdict
    if verdict == "training rows":
        return (
            "No verdict: the file holds rows that fitted the model or chose its point, so these "
            "rates are optimistic. Give it new rows alone."
        )
    drifted = [column.name for column in evaluation.drift if column.used and column.drifted]
    if verdict == "broken":
        broken = [check for check in checks if check.broken]
        subjects = " and ".join(dict.fromkeys(f"the {check.against}" for check in broken))
        verb = "hold" if " and " in subjects else "holds"
        drift = [f"Look first at what has drifted: {quote_values(drifted)}."] if drifted else []
        return " ".join(
            [f"{subjects.capitalize()} no longer {verb}.", check_figures(broken), *drift]
        )
    if any(check.rate in ("fpr", "tpr") for check in checks):
        found = "No checked rate is worse than it should be, beyond sampling error"
    else:
        found = "The alert rate is as promised, within sampling error; errors were not checked"
    if excused := [check for check in checks if check.is_excused]:
        found = (
            f"The goal is missed, but tolerated. {check_figures(excused)} A point chosen on a "
            "sample can be that far off, so no check is broken. If the limit is strict, choose the "
            "point again on these rows"
        )
    if verdict == "holds":
        return f"{found}."
    return f"{found}. But columns that the model uses have drifted: {quote_values(drifted)}."
