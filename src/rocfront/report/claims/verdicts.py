"""What an interval says about a claim, and what the readings say together."""

from collections.abc import Mapping
from typing import NamedTuple

from rocfront.report.intervals import Estimate

MARGIN = 2.0
"""Points of AUC within which two results count as about the same."""


class Verdict(NamedTuple):
    outcome: str
    """One of yes, no, open, and higher, which is not held against the paper."""
    words: str


YES, NO = Verdict("yes", "Reproduces"), Verdict("no", "Does not hold")
OPEN, HIGHER = Verdict("open", "Not settled"), Verdict("higher", "Ours is higher")
DEPENDS = Verdict("open", "Depends on the reading")


def matches(difference: Estimate) -> Verdict:
    """Judge ours minus a published value, whose own uncertainty is in the interval."""
    if difference.high < 0:
        return Verdict("no", "Ours is lower")
    if difference.low > 0:
        return HIGHER
    return Verdict("yes", "Consistent") if abs(difference.mean) <= MARGIN else OPEN


def above(found: Estimate, bound: float = 0.0) -> Verdict:
    return YES if found.low > bound else NO if found.high < bound else OPEN


def at_most(found: Estimate, bound: float) -> Verdict:
    return YES if found.high <= bound else NO if found.low > bound else OPEN


def about_zero(found: Estimate) -> Verdict:
    if found.low >= -MARGIN and found.high <= MARGIN:
        return YES
    return NO if found.low > MARGIN or found.high < -MARGIN else OPEN


def overall(outcomes: Mapping[str, str]) -> Verdict:
    """Combine the outcomes under several readings, of which the paper may have used any.

    A claim fails only if it fails under every one.
    """
    found = set(outcomes.values())
    if found == {"no"}:
        return NO
    if "no" in found:
        return DEPENDS
    return YES if "yes" in found else HIGHER if "higher" in found else OPEN
