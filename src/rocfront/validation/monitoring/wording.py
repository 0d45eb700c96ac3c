"""The findings of an evaluation as sentences, for the terminal and the model card."""

from collections.abc import Callable, Sequence

from rocfront.messages import quote_values
from rocfront.validation.monitoring.checks import Check
from rocfront.validation.monitoring.result import Evaluation
from rocfront.validation.wording import NAMES, format_daily, format_rate


def format_checked(rate: str, value: float | None) -> str:
    """Return a value of the `rate` of a check, as the other lines of the terminal write it."""
    return format_daily(value) if rate == "alerts_per_day" else format_rate(value)


def check_status(check: Check) -> str:
    """Return the outcome of a check in a few words."""
    return (
        "holds, within tolerance" if check.outcome == "holds" and check.is_missed else check.outcome
    )


def check_figures(
    checks: Sequence[Check], show: Callable[[str, float], str] = format_checked
) -> str:
    """Return a sentence on each rate, against its promise and its limit. `show` writes a value."""
    sentences = []
    # An alert rate has two values if the goal restates it at another prevalence.
    for rate, observed in dict.fromkeys((check.rate, check.observed) for check in checks):
        own = [check for check in checks if (check.rate, check.observed) == (rate, observed)]
        expected = " and ".join(_expectation(check, show) for check in own)
        sentences.append(f"The {NAMES[rate]} is {show(rate, observed)}, against {expected}.")
    return " ".join(sentences)


def _expectation(check: Check, show: Callable[[str, float], str]) -> str:
    expected = show(check.rate, check.expected)
    if check.against == "goal":
        return f"a limit of {expected}"
    own = expected if check.when_chosen is None else show(check.rate, check.when_chosen)
    return f"a promise of {expected}" + ("" if own == expected else f" ({own} when chosen)")


def verdict_sentence(evaluation: Evaluation) -> str:
    """Return the verdict with its cause."""
    return " ".join(filter(None, verdict_parts(evaluation)))


def verdict_parts(
    evaluation: Evaluation, show: Callable[[str, float], str] = format_checked
) -> tuple[str, str]:
    """Return a sentence with the verdict, and those with its cause. `show` writes a value."""
    checks, verdict = evaluation.checks, evaluation.verdict
    if verdict == "training rows":
        return (
            "There is no verdict.",
            "The file holds rows that fitted the model or chose its point, so these rates are "
            "optimistic. Give it new rows alone.",
        )
    drifted = quote_values([c.name for c in evaluation.drift if c.used and c.drifted])
    if verdict == "broken":
        broken = [check for check in checks if check.broken]
        subjects = " and ".join(dict.fromkeys(f"the {check.against}" for check in broken))
        lead = f"{subjects.capitalize()} {'are' if ' and ' in subjects else 'is'} broken."
        cause = f" Look first at what has drifted: {drifted}." if drifted else ""
        return lead, " ".join([check_figures(broken, show) + cause, *evaluation.unchecked])
    if verdict == "drifted":
        lead = f"Columns that the model uses have drifted: {drifted}."
        return lead, " ".join(["No check is broken.", *evaluation.unchecked])
    if verdict == "inconclusive":
        return "The check is inconclusive.", " ".join(_doubts(evaluation, show))
    if verdict == "stable":
        lead = "The alert rate is as promised, and no used column has drifted."
        return lead, "Without labels, the model's errors were not checked."
    has_goal = any(check.against == "goal" for check in checks)
    lead = "The promise and the goal hold." if has_goal else "The promise holds."
    missed = [check for check in checks if check.is_missed]
    return lead, f"{check_figures(missed, show)} That is within tolerance." if missed else ""


def _doubts(evaluation: Evaluation, show: Callable[[str, float], str]) -> list[str]:
    """Return why the checks neither hold nor are broken, with the remedies."""
    sentences = [*evaluation.unchecked]
    undecided = [check for check in evaluation.checks if check.outcome == "inconclusive"]
    missed = [check for check in undecided if check.is_missed]
    uncertain = [check for check in undecided if check.rate not in {c.rate for c in missed}]
    if missed:
        sentences.append(
            f"{check_figures(missed, show)} That may be a change, or the sampling error of the "
            "rows that chose the point. Choose it again on labelled rows with -o."
        )
    if uncertain:
        sentences.append(
            f"{check_figures(uncertain, show)} The rows are too few to tell whether that holds: "
            "check a longer period."
        )
    return sentences
