"""The names, number formats and verdicts that the terminal and the model card share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rocfront.messages import as_flag, quote_values, worded
from rocfront.roc.counts import RATES
from rocfront.validation.promise import Check
from rocfront.validation.result import Evaluation, Method, Result, limited_rate

NAMES = {
    **{name: rate.label for name, rate in RATES.items()},
    "alerts_per_day": "number of alerts a day",
    "amount_share": "amount caught",
    "amount_caught": "amount caught",
    "cost": "cost",
    "balanced_accuracy": "balanced accuracy",
}
"""What a sentence calls each rate, and each figure that a goal can optimise."""

COUNTS = ("alerts_per_day", "amount_caught", "cost")
"""Those of `NAMES` that are no shares."""

# The most baselines of the user's that a summary gives a verdict on.
_MAX_COMPARED = 3

Show = Callable[[str, float], str]
"""Writes a value of one of `NAMES`."""


class Statement(NamedTuple):
    """A verdict in words: the `claim`, and the sentences that support it."""

    verdict: str
    claim: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.claim} {self.evidence}".strip()


def format_rate(value: float | None) -> str:
    """Return a rate with three decimals, or with two digits if it is small."""
    if value is None:
        return "-"
    return f"{value:.3f}" if value == 0 or value >= 0.01 else f"{value:#.2g}"


def format_count(value: float) -> str:
    """Return a count, a sum of weights or an amount: whole from 100 up, else to three digits."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def format_value(name: str, value: float | None) -> str:
    """Return a value of one of `NAMES`, as the terminal writes it."""
    if value is None or name not in COUNTS:
        return format_rate(value)
    if name != "alerts_per_day":
        return format_count(value)
    return f"{value:,.1f}" if value >= 1 or value == 0 else f"{value:.2g}"


def format_p_value(value: float | None) -> str:
    """Return a p-value with two decimals, or with three if it is below 0.1."""
    if value is None:
        return "-"
    if value < 0.001:
        return "<0.001"
    return f"{value:.2f}" if value >= 0.1 else f"{value:.3f}"


def p_statement(value: float) -> str:
    """Return a p-value as a sentence states it, such as "p = 0.11"."""
    return "p < 0.001" if value < 0.001 else f"p = {format_p_value(value)}"


def remarks(baseline: Method) -> str:
    """Return what the reader should know of a baseline, as one sentence without a full stop."""
    return "; ".join(worded(baseline.remarks, as_flag))


def compared_baselines(baselines: Sequence[Method]) -> list[Method]:
    """Return the baselines that a summary gives a verdict on, in their order.

    These are the standard ones, and those few of the user's against which the model does worst.
    """

    def weakness(baseline: Method) -> tuple[bool, float]:
        # A baseline that is fairly ahead must not hide behind one that is further ahead unfairly.
        assert baseline.lead is not None
        return baseline.lead.verdict != "not better", baseline.lead.advantage

    own = sorted((one for one in baselines if one.kind == "user"), key=weakness)
    return [one for one in baselines if one not in own[_MAX_COMPARED:]]


def overspent_rate(baseline: Method, result: Result) -> str | None:
    """Return the limited rate, if a baseline that leads is beyond the limit and the model in it.

    Any excess that shows in the printed figures counts. Only a large one changes the verdict.
    """
    lead, limit = baseline.lead, result.goal.limit
    if lead is None or limit is None or lead.advantage > 0:
        return None
    name = limited_rate(limit)
    theirs = baseline.rate(name)
    ours = (baseline.rival or result.performance.model).rate(name)
    if theirs is None:
        return None
    if lead.missed_limit:
        return name
    bounds = [result.goal.value] if ours is None else [result.goal.value, ours]
    is_beyond = theirs < min(bounds) if limit.is_floor else theirs > max(bounds)
    is_visible = format_value(name, theirs) != format_value(name, result.goal.value)
    return name if lead.advantage < 0 and is_beyond and is_visible else None


def check_status(check: Check) -> str:
    """Return the outcome of a check in a few words."""
    if check.outcome == "holds" and check.is_missed:
        return "holds, within tolerance"
    return check.outcome


def evaluation_verdict(result: Result, show: Show = format_value) -> Statement:
    """Return the verdict of an evaluation with its cause."""
    assert isinstance(result.origin, Evaluation)
    checks = result.origin.checks
    unchecked = worded(result.notices, as_flag)
    drifted = quote_values([one.name for one in result.origin.drift if one.used and one.drifted])
    if result.verdict == "training rows":
        claim = "There is no verdict."
        causes = [
            "The file holds rows that fitted the model or chose its point, so these rates are "
            "optimistic. Give it new rows alone."
        ]
    elif result.verdict == "broken":
        broken = [check for check in checks if check.outcome == "broken"]
        claim = f"The {broken[0].against} is broken."
        if broken[0].against != broken[-1].against:
            claim = "The promise and the goal are broken."
        causes = [_figures(broken, show)]
        if drifted:
            causes.append(f"Look first at what has drifted: {drifted}.")
        causes += unchecked
    elif result.verdict == "drifted":
        claim = f"Columns that the model uses have drifted: {drifted}."
        causes = ["No check is broken.", *unchecked]
    elif result.verdict == "inconclusive":
        claim = "The check is inconclusive."
        causes = unchecked + _doubts(checks, show)
    elif result.verdict == "stable":
        claim = "The alert rate is as promised, and no used column has drifted."
        causes = ["Without labels, the model's errors were not checked."]
    else:
        has_goal = any(check.against == "goal" for check in checks)
        claim = "The promise and the goal hold." if has_goal else "The promise holds."
        missed = [check for check in checks if check.is_missed]
        causes = [_figures(missed, show), "That is within tolerance."] if missed else []
    return Statement(result.verdict, claim, " ".join(causes))


def _doubts(checks: Sequence[Check], show: Show) -> list[str]:
    """Return why the checks neither hold nor are broken, with the remedies."""
    undecided = [check for check in checks if check.outcome == "inconclusive"]
    missed = [check for check in undecided if check.is_missed]
    uncertain = [check for check in undecided if check.rate not in {one.rate for one in missed}]
    sentences = []
    if missed:
        sentences.append(
            f"{_figures(missed, show)} That may be a change, or the sampling error of the rows "
            "that chose the point. Choose it again on labelled rows with -o."
        )
    if uncertain:
        sentences.append(
            f"{_figures(uncertain, show)} The rows are too few to tell whether that holds: check "
            "a longer period."
        )
    return sentences


def _figures(checks: Sequence[Check], show: Show) -> str:
    """Return a sentence on each rate, against its promise and its limit."""
    expectations: dict[tuple[str, float], list[str]] = {}
    for check in checks:
        expected = show(check.rate, check.expected)
        own = expected if check.when_chosen is None else show(check.rate, check.when_chosen)
        text = f"a limit of {expected}" if check.against == "goal" else f"a promise of {expected}"
        if own != expected:
            text += f" ({own} when chosen)"
        # An alert rate has two values if the goal restates it at another prevalence.
        expectations.setdefault((check.rate, check.observed), []).append(text)
    return " ".join(
        f"The {NAMES[rate]} is {show(rate, observed)}, against {' and '.join(texts)}."
        for (rate, observed), texts in expectations.items()
    )
