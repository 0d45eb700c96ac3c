"""Sentences that say whether a model beats its baselines, from their JSON data."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rocfront.validation.wording import COUNTS, NAMES, format_count, format_p_value, format_rate

Entry = dict[str, Any]

_SIGNIFICANCE = 0.05
_CLAIMS = {
    "better": "The model beats {}",
    "unclear": "The model is not shown to beat {}",
    "not better": "The model does not beat {}",
    "not comparable": "The model cannot be fairly compared with {}",
}


class Statement(NamedTuple):
    """A verdict in words: the `claim`, without a full stop, and the sentences that support it."""

    verdict: str
    claim: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.claim}: {self.evidence}"


def verdicts(
    model: Entry,
    baselines: Sequence[Entry],
    amount: str | None = None,
    *,
    quote: Callable[[str], str] = repr,
    rate: Callable[[float], str] = format_rate,
) -> list[Statement]:
    """Return a verdict on each of the user's baselines, and on the strongest of the others.

    `quote` writes the name of a column, and `rate` a share.
    """
    own = [baseline for baseline in baselines if baseline["kind"] == "user"]
    others = [baseline for baseline in baselines if baseline["kind"] != "user"]
    # A baseline that is fairly ahead must not hide behind one that is further ahead unfairly.
    others.sort(key=lambda baseline: (baseline["verdict"] != "not better", baseline["advantage"]))
    figure = NAMES[model["figure"]]
    if model["figure"] == "amount_caught":
        figure = f"{quote(amount or '')} caught"
    statements = []
    for baseline in own + others[:1]:
        name = quote(baseline["name"]) if baseline["kind"] == "user" else f"the {baseline['name']}"
        claim = f"{_CLAIMS[baseline['verdict']].format(name)} in {figure}"
        if baseline["missing"]:
            claim += f", on the {baseline['rows']:,} rows where it was measured"
        evidence = _evidence(baseline["model"] or model, baseline, rate)
        statements.append(Statement(baseline["verdict"], claim, evidence))
    return statements


def _evidence(model: Entry, baseline: Entry, rate: Callable[[float], str]) -> str:
    def both(key: str, show: Callable[[float], str]) -> str:
        return " against ".join(show(one[key]) for one in (model, baseline))

    figure = model["figure"]
    text = both("value", format_count if figure in COUNTS else rate)
    if baseline["verdict"] == "not comparable":
        missed, daily = baseline["missed_limit"], baseline["alerts_per_day"]
        text += f". That baseline misses the goal: its {NAMES[missed]} is {rate(baseline[missed])}"
        if missed == "alert_rate" and daily is not None:
            text += f", or {format_count(daily)} alerts a day"
    else:
        text += f" ({_p_clause(baseline['advantage_p_value'])})"
        # The two need not have spent the same, least of all if the baseline is a fixed flag.
        if figure == "fpr":
            text += f", at a TPR of {both('tpr', rate)}"
        elif figure in ("tpr", "amount_caught"):
            alarms = "false alarm" if model["fp"] == 1 else "false alarms"
            text += f", with {format_count(model['fp'])} {alarms}"
            text += f" against {format_count(baseline['fp'])}"
    if baseline["overspent"] and baseline["advantage"] > 0:
        text += ". The model breaks the limit to get there"
    is_significant = baseline["p_value"] is not None and baseline["p_value"] < _SIGNIFICANCE
    if is_significant and not baseline["is_flag"]:
        is_higher = baseline["auc_difference"] > 0
        higher = f". The model's AUC is {'higher' if is_higher else 'lower'}"
        if baseline["verdict"] == "not comparable":
            text += higher
        elif is_higher != (baseline["verdict"] == "better"):
            text += f"{higher}, though"
    return f"{text}."


def _p_clause(value: float) -> str:
    text = format_p_value(value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
