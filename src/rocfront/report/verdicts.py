"""What an interval says about a claim."""

from typing import NamedTuple

from rocfront.assessment.intervals import Estimate

MARGIN = 2.0
"""Points of AUC within which two results count as about the same."""


class Verdict(NamedTuple):
    outcome: str
    """One of yes, no and open."""
    words: str


_YES, _NO, _OPEN = (
    Verdict("yes", "Reproduces"),
    Verdict("no", "Does not hold"),
    Verdict("open", "Not settled"),
)


def matches(found: Estimate, published: float) -> Verdict:
    """The published value lies in our interval, and that is narrow enough to mean something."""
    if found.high < published:
        return Verdict("no", "Ours is lower")
    if found.low > published:
        return Verdict("no", "Ours is higher")
    return _YES if found.high - found.mean <= MARGIN else Verdict("open", "Fits, but imprecise")


def above(found: Estimate, bound: float = 0.0) -> Verdict:
    return _YES if found.low > bound else _NO if found.high < bound else _OPEN


def at_most(found: Estimate, bound: float) -> Verdict:
    return _YES if found.high <= bound else _NO if found.low > bound else _OPEN


def about_zero(found: Estimate) -> Verdict:
    if found.low >= -MARGIN and found.high <= MARGIN:
        return _YES
    return _NO if found.low > MARGIN or found.high < -MARGIN else _OPEN
