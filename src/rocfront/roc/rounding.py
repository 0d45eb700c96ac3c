"""Limits and thresholds that rounding error does not tip over."""

from typing import Any

import numpy as np

from rocfront.arrays import Floats

# Far above the error of arithmetic such as 1 - 0.9, and far below one row in any table.
_RATE_TOLERANCE = 1e-14
# Two steps of a 32-bit float, relative to its size.
_FLOAT32_ERROR = 2.0**-22


def at_most(rate: Any, limit: Any) -> Any:
    """Return whether `rate` is at most `limit`, or exceeds it by rounding error only."""
    return rate <= limit + _RATE_TOLERANCE


def midway(low: Floats, high: Floats) -> Floats:
    """Return thresholds above `low` and at most `high`, in the middle wherever a float fits."""
    middle = low / 2 + high / 2
    return np.where(middle > low, middle, high)


def clear_of_rounding(low: float, high: float) -> tuple[float, float]:
    """Narrow the gap between two observed values to the part where a threshold is safe.

    A threshold above the first result and at most the second parts the values whether they come
    as 32-bit or as 64-bit floats. `high` stays if it is the same in both, as 1000 or 0.5 is.
    """
    most = 0.9 * (high / 2 - low / 2)
    with np.errstate(over="ignore"):
        is_exact = float(np.float32(high)) == high == float(f"{high:.6g}")
    return (
        low + min(abs(low) * _FLOAT32_ERROR, most),
        high if is_exact else high - min(abs(high) * _FLOAT32_ERROR, most),
    )
