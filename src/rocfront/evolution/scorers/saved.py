"""Checked reading of the dictionaries that pools are saved as."""

from typing import Any

import numpy as np

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError


def damaged(problem: str) -> RocfrontError:
    """Return the error for a saved pool that cannot be used."""
    return RocfrontError(f"The saved pool is damaged: {problem}. Restore the file, or fit again.")


def field(saved: Any, key: str) -> Any:
    """Return ``saved[key]``."""
    if not isinstance(saved, dict) or key not in saved:
        raise damaged(f"{key!r} is missing")
    return saved[key]


def numbers(saved: Any, key: str, *shape: int | None) -> Floats:
    """Return ``saved[key]`` as finite floats of this shape, where None is any length from 1."""
    value = field(saved, key)
    try:
        array = np.array(value)
    except ValueError:
        raise damaged(f"the rows of {key!r} differ in length") from None
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise damaged(f"{key!r} holds something other than finite numbers")
    if (
        array.size == 0
        or array.ndim != len(shape)
        or any(wanted not in (None, got) for wanted, got in zip(shape, array.shape, strict=True))
    ):
        raise damaged(f"{key!r} has the wrong shape, {array.shape}")
    return array.astype(np.float64)
