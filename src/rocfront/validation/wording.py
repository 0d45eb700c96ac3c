"""The names, number formats and verdicts that the terminal and the model card share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rocfront.messages import as_flag, quote_values, worded
from rocfront.roc.counts import RATES
from rocfront.roc.intervals import CONFIDENCE
from rocfront.validation.promise import Check
from rocfront.validation.result import Evaluation, Method, Result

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

Show = Callable[[str, float], str]
"""Writes a value of one of `NAMES`."""

_CLAIMS = {
    "better": "The model beats {}",
    "unclear": "The model is not shown to beat {}",
    "not better": "The model does not beat {}",
    "not comparable": "The model cannot be fairly compared with {}",
}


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
    """Return a p-value with two significant digits, down to 0.001."""
    if value is None:
        return "-"
    if value < 0.001:
        return "<0.001"
    return f"{value:.2f}" if value >= 0.1 else f"{value:.3f}"


def remarks(baseline: Method) -> str:
    """Return what the reader should know of a baseline, as one sentence without a full stop."""
    return "; ".join(worded(baseline.remarks, as_flag))


def baseline_verdicts(
    model: Method,
    baselines: Sequence[Method],
    amount: str | None = None,
    quote: Callable[[str], str] = repr,
    show: Show = format_value,
) -> list[Statement]:
    """Return a verdict on each of the user's baselines, and on the strongest of the others."""

    def weakness(baseline: Method) -> tuple[bool, float]:
        # A baseline that is fairly ahead must not hide behind one that is further ahead unfairly.
        assert baseline.lead is not None
        return baseline.lead.verdict != "not better", baseline.lead.advantage

    own = [baseline for baseline in baselines if baseline.kind == "user"]
    others = sorted((baseline for baseline in baselines if baseline.kind != "user"), key=weakness)
    figure = NAMES[model.figure]
    if model.figure == "amount_caught":
        figure = f"{quote(amount or '')} caught"
    statements = []
    for baseline in own + others[:1]:
        assert baseline.lead is not None
        name = quote(baseline.name) if baseline.kind == "user" else f"the {baseline.name}"
        claim = f"{_CLAIMS[baseline.lead.verdict].format(name)} in {figure}"
        if baseline.rival is not None:
            claim += f", on the {len(baseline.sample):,} rows where it was measured"
        evidence = _evidence(baseline.rival or model, baseline, show)
        statements.append(Statement(baseline.lead.verdict, f"{claim}:", evidence))
    return statements


def _evidence(model: Method, baseline: Method, show: Show) -> str:
    lead = baseline.lead
    assert lead is not None
    ours, theirs = model.counts, baseline.counts
    text = f"{show(model.figure, model.value)} against {show(model.figure, baseline.value)}"
    if lead.verdict == "not comparable":
        rate = str(lead.missed_limit)
        text += f". That baseline misses the goal: its {NAMES[rate]} is "
        text += show(rate, theirs.rate(rate))
        daily = baseline.rate("alerts_per_day")
        if rate == "alert_rate" and daily is not None:
            text += f", or {format_count(daily)} alerts a day"
    else:
        text += " (p < 0.001)" if lead.p_value < 0.001 else f" (p = {format_p_value(lead.p_value)})"
        # The two need not have spent the same, least of all if the baseline is a fixed flag.
        if model.figure == "fpr":
            text += f", at a TPR of {show('tpr', ours.tpr)} against {show('tpr', theirs.tpr)}"
        elif model.figure in ("tpr", "amount_caught"):
            alarms = "false alarm" if ours.fp == 1 else "false alarms"
            text += f", with {format_count(ours.fp)} {alarms} against {format_count(theirs.fp)}"
    if lead.overspent and lead.advantage > 0:
        text += ". The model breaks the limit to get there"
    if lead.auc is not None and lead.auc.p_value < 1 - CONFIDENCE and not baseline.is_flag:
        is_higher = lead.auc.value > 0
        sentence = f". The model's AUC is {'higher' if is_higher else 'lower'}"
        if lead.verdict == "not comparable":
            text += sentence
        elif is_higher != (lead.verdict == "better"):
            text += f"{sentence}, though"
    return f"{text}."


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
