"""The sentences that open a card, and those that answer each section's question."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rocfront.report.card.performance import Performance
from rocfront.report.card.wording import (
    percent,
    percent_range,
    quoted,
    rate_with_interval,
)
from rocfront.report.wording import listed
from rocfront.validation.breakdown import Slice, rates
from rocfront.validation.curves import Calibration
from rocfront.validation.verdicts import verdicts
from rocfront.validation.wording import NAMES, format_count

_MAX_COMPARED = 3
VERDICT_MARKS = {"better": "yes", "unclear": "open", "not better": "no", "not comparable": "open"}
"""The class of the style sheet for each verdict on a baseline."""


class Finding(NamedTuple):
    """A short statement, its evidence, and a class of the style sheet: yes, no or open."""

    lead: str
    text: str = ""
    mark: str = ""


def on_performance(shown: Performance, rows: str, amount: str | None) -> list[Finding]:
    """Say what the model catches on `rows`, at what price, and whether a baseline does as well."""
    counts = shown.counts
    found = [
        Finding(
            f"On {rows} it finds {percent(counts.tpr)} of the positives and flags "
            f"{percent(counts.fpr)} of the negatives.",
            f"The 95% intervals are {percent_range(*counts.interval('tpr'))} and "
            f"{percent_range(*counts.interval('fpr'))}. {_alerts(shown)}",
        )
    ]
    if amount is not None and counts.amount_total:
        caught = format_count(counts.amount_caught or 0)
        found.append(
            Finding(
                f"It catches {rate_with_interval(counts, 'amount_share')} of the positives’ "
                f"{quoted(amount)}:",
                f"{caught} of {format_count(counts.amount_total)}.",
            )
        )
    tested = [one.to_dict(shown.days) for one in shown.baselines if one.verdict]
    users = [one for one in tested if one["kind"] == "user"][:_MAX_COMPARED]
    compared = users + [one for one in tested if one["kind"] != "user"]
    said = verdicts(shown.model.to_dict(shown.days), compared, amount, quote=quoted, rate=percent)
    return found + [Finding(f"{s.claim}:", s.evidence, VERDICT_MARKS[s.verdict]) for s in said]


def on_spread(slices: Sequence[Slice], names: Sequence[str]) -> str:
    """Say between which periods or subgroups the rates `names` differ most."""
    sentences = []
    for rate in names:
        name = NAMES[rate]
        known = [one for one in slices if not math.isnan(one.confusion.rate(rate))]
        if len(known) < 2:
            continue
        lowest, *_, highest = sorted(known, key=lambda one: one.confusion.rate(rate))
        low, high = (percent(one.confusion.rate(rate)) for one in (lowest, highest))
        if low == high:
            sentences.append(f"The {name} is {low} throughout.")
            continue
        overlap = "some intervals do not" if are_apart(known, rate) else "all intervals"
        sentences.append(
            f"The {name} ranges from {low} in {quoted(lowest.name)} to {high} in "
            f"{quoted(highest.name)}, and {overlap} overlap."
        )
    return " ".join(sentences)


def are_apart(slices: Sequence[Slice], rate: str) -> bool:
    """Return whether the intervals of a rate in some two slices have no value in common."""
    intervals = [one.confusion.interval(rate) for one in slices]
    return bool(slices) and max(low for low, _ in intervals) > min(high for _, high in intervals)


def on_intervals(shown: Performance) -> str:
    design = {"groups": shown.sample.clustered, "weights": shown.sample.weighted}
    if allowed := [name for name, present in design.items() if present]:
        return f"95%, Clopper–Pearson on a sample size that allows for {listed(allowed)}."
    return "95%, Clopper–Pearson."


def on_calibration(found: Calibration) -> str:
    predicted, _, low, high = found.band
    inside = int(((low <= predicted) & (predicted <= high)).sum())
    return (
        f"The mean prediction lies within the interval of the observed share in {inside} of "
        f"{len(predicted)} bins. The Brier score is {found.brier:.3g}, against "
        f"{found.brier_of_prevalence:.3g} for predicting the prevalence; lower is better."
    )


def _alerts(shown: Performance) -> str:
    counts = shown.counts
    if not counts.alerts:
        return "It raises no alert."
    daily = rates(counts, shown.days)["alerts_per_day"]
    volume = f"raises {format_count(daily or 0)} alerts a day"
    if daily is None:
        volume = f"flags {percent(counts.alert_rate)} of the rows"
    stated = counts.prevalence
    opening = "It" if stated is None else f"At a prevalence of {100 * stated:g}% it"
    precision = rate_with_interval(counts, "precision")
    return f"{opening} {volume}, with a precision (PPV) of {precision}."
