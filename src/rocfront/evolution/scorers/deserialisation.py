"""Validate the fields of a saved pool while reading them."""

from typing import Any

import numpy as np

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError


def corruption_error(problem: str) -> RocfrontError:
    """Return the error for a saved pool that cannot be used."""
    return RocfrontError(f"The saved pool is damaged: {problem}. Restore the file, or fit again.")


def read_field(saved: Any, key: str) -> Any:
    """Return ``saved[key]``, or raise if it is missing."""
    if not isinstance(saved, dict) or key not in saved:
        raise corruption_error(f"{key!r} is missing")
    return saved[key]


def read_array(saved: Any, key: str, *shape: int | None) -> Floats:
    """Return ``saved[key]`` as finite floats of this shape, where None is any length from 1."""
    value = read_field(saved, key)
    try:
        array = np.array(value)
    except ValueError:
        raise corruption_error(f"the rows of {key!r} differ in length") from None
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise corruption_error(f"{key!r} holds something other than finite numbers")
    if (
        array.size == 0
        or array.ndim != len(shape)
        or any(wanted not in (None, got) for wanted, got in zip(shape, array.shape, strict=True))
    ):
        raise corruption_error(f"{key!r} has the wrong shape, {array.shape}")
    return array.astype(np.float64)
