"""The rates and the threshold of an operating point, as lines of text."""

import math

from rocfront.roc.counts import RATES, Confusion
from rocfront.roc.intervals import CONFIDENCE

_RATE_NAMES = (
    ("FPR", "negatives"),
    ("TPR", "positives"),
    ("Precision", "alerts"),
    ("NPV", "other rows"),
    ("Alert rate", "rows"),
)


def format_threshold(threshold: float) -> str:
    """Return the threshold with every digit, so that it can be copied."""
    if abs(threshold) == math.ulp(0):
        return f"Threshold just {'above' if threshold > 0 else 'below'} 0"
    return f"Threshold {threshold!r}"


def format_counts(counts: Confusion) -> list[str]:
    """Return a line for each rate, with its counts and its interval."""

    def number(value: float) -> str:
        return f"{value:,.0f}" if value >= 1e5 else f"{value:,.6g}"

    def line(name: str, label: str, noun: str) -> str:
        if math.isnan(rate := counts.rate(name)):
            return f"{label} undefined (no {noun})"
        basis = "{} of {} {}".format(*map(number, counts.fraction(name)), noun)
        if counts.prevalence is not None and name in RATES[2:]:
            basis = f"at prevalence {counts.prevalence:g}"
        low, high = counts.interval(name)
        return f"{label} {rate:#.3g} ({basis}; {CONFIDENCE:.0%} interval {low:#.3g} to {high:#.3g})"

    lines = [line(name, *words) for name, words in zip(RATES, _RATE_NAMES, strict=True)]
    if counts.amount_total is not None:
        lines.append(line("amount_share", "Share of the amount caught", "at stake"))
    return lines
