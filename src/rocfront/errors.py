"""The exception for invalid input, with helpers that validate values and format messages."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, SupportsInt

from rocfront.pickling import PickledByName


class RocfrontError(PickledByName, ValueError):
    """Invalid data, arguments or files. The message gives the cause and the remedy.

    It is a ``ValueError``, as scikit-learn's conventions require.

    Examples
    --------
    >>> import rocfront
    >>> try:
    ...     rocfront.BooleanCombiner().fit([[1], [2]], [1, 1])
    ... except rocfront.RocfrontError as error:
    ...     print(error)
    y has one class only, 1. Give rows of both classes.
    """


def suggest(word: object, choices: Iterable[object]) -> str:
    """Return a sentence that names the choice nearest to `word`, or else lists the choices."""
    names = [str(choice) for choice in choices]
    folded = {name.casefold(): name for name in names}
    if close := get_close_matches(str(word).casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    shown = ", ".join(repr(name) for name in names[:12])
    return f"Choose from {shown}{f' and {len(names) - 12} more' if len(names) > 12 else ''}."


def counted(count: SupportsInt, noun: str) -> str:
    """Return a count and its noun, such as "1 row" or "1,200 rows"."""
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def check_count(name: str, value: object, minimum: int) -> int:
    """Return `value` if it is an integer of at least `minimum`, or raise."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise RocfrontError(f"{name} is {value!r}. Give a whole number of at least {minimum}.")
    return int(value)


def check_flag(name: str, value: Any) -> bool:
    """Return `value` if it is a Boolean, Python's or NumPy's, or raise."""
    # Both types have this name, which spares this module the import of NumPy.
    if type(value).__name__ != "bool":
        raise RocfrontError(f"{name} is {value!r}. Give True or False.")
    return bool(value)


def check_number(name: str, value: object, low: float, high: float) -> float:
    """Return `value` if it is a number in the closed interval from `low` to `high`, or raise."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise RocfrontError(f"{name} is {value!r}. Give a number from {low:g} to {high:g}.")
    return float(value)


def saved_list(saved: Mapping[str, Any], key: str) -> list[Any]:
    """Return ``saved[key]`` if it is a list, or raise."""
    if not isinstance(value := saved[key], list):
        raise RocfrontError(f"{key!r} is not a list.")
    return value
