"""The parts of a rule: tests on one column, and the steps that join them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self


@dataclass(frozen=True)
class Condition:
    """A test on one column: ``value >= threshold``, or ``value in categories``.

    Attributes
    ----------
    column : hashable
        The column's name.
    threshold : float or None
        None if the test is on `categories`.
    categories : tuple
    negated : bool
        Whether a value that is present passes by failing the test: ``<`` or ``not in``.
    missing : bool
        Whether a missing value passes.
    """

    column: Any
    threshold: float | None = None
    categories: tuple[Any, ...] = ()
    negated: bool = False
    missing: bool = False

    def __invert__(self) -> Self:
        return replace(self, negated=not self.negated, missing=not self.missing)


class Step(NamedTuple):
    """One link of a chain, which joins the decision so far to a group of conditions.

    After "and" the group holds if any of its conditions does; after "or" and "xor", if all do.
    """

    operator: str
    conditions: tuple[Condition, ...]


OPERATORS = ("and", "or", "xor")
