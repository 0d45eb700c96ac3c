"""How the card writes rates, amounts and users' names."""

import math

from rocfront.escaping import escape_line
from rocfront.report.wording import number
from rocfront.roc.counts import Confusion
from rocfront.validation.result import Method
from rocfront.validation.wording import COUNTS, NAMES, format_count

MARKS = {
    **dict.fromkeys(("better", "holds"), "yes"),
    **dict.fromkeys(("not better", "broken", "drifted"), "no"),
}
"""The class of the style sheet for a verdict or an outcome. That of any other is "open"."""

_LABELS = {"column": "Best single column", "logistic": "Logistic regression"}


def label(method: Method) -> str:
    """Return what tables and legends call the model or a baseline."""
    name = escape_line(method.name)
    return f"This {name}" if method.kind == "model" else _LABELS.get(method.kind, name)


def percent(value: float) -> str:
    """Write a share with enough digits to tell it from 0% and from 100%."""
    if math.isnan(value):
        return ""
    return f"{number(100 * value, _decimals(min(value, 1 - value)))}%"


def percent_range(low: float, high: float) -> str:
    """Write an interval with the digits that its width calls for."""
    digits = _decimals(high - low)
    start, end = (number(100 * one, 0 if one in (0, 1) else digits) for one in (low, high))
    return f"{start} to {end}%"


def _decimals(share: float) -> int:
    """Return how many decimals give a percentage two significant digits, and at least one."""
    return 0 if share < 1e-11 else max(1, 1 - math.floor(math.log10(100 * share)))


def rate_with_interval(counts: Confusion, name: str) -> str:
    return f"{percent(counts.rate(name))} ({percent_range(*counts.interval(name))})"


def quoted(name: object) -> str:
    return f"“{escape_line(name)}”"


def shortened(text: str, most: int = 36) -> str:
    """Cut the middle out of a name that is too long for a figure."""
    return text if len(text) <= most else f"{text[: most - 11]}…{text[-10:]}"


def heading(name: str) -> str:
    """Return one of `NAMES` as the heading of a column."""
    text = NAMES[name].removeprefix("number of ")
    return text[:1].upper() + text[1:]


def value_of(name: str, value: float) -> str:
    """Write the value of one of `NAMES`."""
    return format_count(value) if name in COUNTS else percent(value)
