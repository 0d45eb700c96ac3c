"""The exception for invalid input, with helpers that validate values."""

from numbers import Integral, Real
from typing import Any

from rocfront.messages import Message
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

    def __init__(self, message: str | Message = "") -> None:
        super().__init__(str(message))
        self._message = message

    @property
    def message(self) -> Message:
        """The message before it was worded. An unpickled error has only its text."""
        given = getattr(self, "_message", None)
        return given if isinstance(given, Message) else Message("{text}", text=str(self))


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
