"""Checks of the values in saved state, for every ``from_dict``.

Each raises a ValueError that `rocfront.load` reports as damage to the file. So does a KeyError for
an absent key, which therefore needs no check.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.errors import RocfrontError

Shape = Sequence[int | None]
"""The length of each axis, or None for any length."""


def require(condition: object, problem: str) -> None:
    """Raise an error with the sentence `problem` unless `condition` holds."""
    if not condition:
        raise RocfrontError(problem)


def read_floats(
    value: Any, name: str, shape: Shape = (None,), low: float = -math.inf, high: float = math.inf
) -> Floats:
    """Return nested lists of finite numbers, from `low` to `high` inclusive, as an array."""
    array = _array(value, name, shape, "iuf", "numbers").astype(np.float64)
    is_valid = np.isfinite(array) & (array >= low) & (array <= high)
    require(is_valid.all(), f"{name!r} has a number that is out of range or not finite.")
    return array


def read_integers(
    value: Any, name: str, shape: Shape = (None,), low: int = 0, below: float = 2**63 - 1
) -> Counts:
    """Return nested lists of integers, of at least `low` and less than `below`, as an array."""
    array = _array(value, name, shape, "i", "whole numbers").astype(np.int64)
    require(((array >= low) & (array < below)).all(), f"{name!r} has a number out of range.")
    return array


def read_booleans(value: Any, name: str, shape: Shape = (None,)) -> Booleans:
    """Return nested lists of Booleans as an array."""
    return _array(value, name, shape, "b", "Booleans").astype(np.bool_)


def read_float(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Return one finite number, from `low` to `high` inclusive."""
    return float(read_floats(value, name, (), low, high))


def read_integer(value: Any, name: str, low: int = 0, below: float = 2**63 - 1) -> int:
    """Return one integer of at least `low` and less than `below`."""
    return int(read_integers(value, name, (), low, below))


def read_list(value: Any, name: str) -> list[Any]:
    """Return a list, whose items the caller checks."""
    require(isinstance(value, list), f"{name!r} is not a list.")
    return value


def read_texts(value: Any, name: str) -> tuple[str, ...]:
    """Return a list of strings as a tuple."""
    is_valid = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    require(is_valid, f"{name!r} is not a list of texts.")
    return tuple(value)


def _array(value: Any, name: str, shape: Shape, kinds: str, content: str) -> NDArray[Any]:
    # Without a dtype, NumPy does not convert None or "nan" to a float.
    try:
        array = np.array(value)
    except ValueError:
        raise RocfrontError(f"The rows of {name!r} differ in length.") from None
    require(
        array.size == 0 or array.dtype.kind in kinds, f"{name!r} holds other things than {content}."
    )
    if array.shape == (0,) and len(shape) > 1:
        # An empty list does not show the lengths of the other axes.
        array = array.reshape(0, *(length or 0 for length in shape[1:]))
    has_shape = array.ndim == len(shape) and all(
        wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    require(has_shape, f"{name!r} has the wrong shape, {array.shape}.")
    return array
