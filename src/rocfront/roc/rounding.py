"""Limits that rounding error does not tip over, and thresholds between two observed values.

Each threshold lies above the lower value, and is at most the higher. Which to take depends on who
reads it: `midway` is for a machine, `central_threshold` is short and keeps a margin on both sides,
and `roundest_threshold` gives up that margin to recover a man-made limit, such as 1000.
"""

import math
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import chain
from typing import Any

import numpy as np

from rocfront.arrays import Floats

UNIT_SECONDS = {"date": 86_400, "time": 3_600, "duration": 1}
"""The seconds in one unit of each kind of column that is read off a clock."""

# Far above the error of arithmetic such as 1 - 0.9, and far below one row in any table.
_RATE_TOLERANCE = 1e-14
# Two steps of a 32-bit float, relative to its size.
_FLOAT32_ERROR = 2.0**-22
_FLOAT32_MAX = float(np.finfo(np.float32).max)
_CLOCK_STEPS = (86_400, 43_200, 21_600, 3_600, 1_800, 900, 300, 60, 30, 15, 5, 1)


def at_most(rate: Any, limit: Any) -> Any:
    """Return whether `rate` is at most `limit`, or exceeds it by rounding error only."""
    return rate <= limit + _RATE_TOLERANCE


def keeps(rate: Any, limit: float, is_floor: bool) -> Any:
    """Return whether `rate` is on the right side of `limit`, apart from rounding error."""
    return at_most(limit, rate) if is_floor else at_most(rate, limit)


def midway(low: Floats, high: Floats) -> Floats:
    """Return thresholds above `low` and at most `high`, in the middle wherever a float fits."""
    middle = low / 2 + high / 2
    return np.where(middle > low, middle, high)


def central_threshold(low: float, high: float) -> float:
    """Return the number of fewest digits in the middle half of the gap from `low` to `high`.

    Either value may then come back in another precision, and stay on its side. The result is
    `high` itself between consecutive whole numbers, and where the gap has no middle.
    """
    if math.isinf(low) or math.isinf(high) or _are_consecutive(low, high):
        return high + 0.0
    middle, margin = low / 2 + high / 2, high / 4 - low / 4
    central = (one for one in chain([0.0], roundings(middle)) if abs(one - middle) <= margin)
    return next((one for one in central if low < one <= high), high)


def roundest_threshold(low: float, high: float, unit_seconds: int = 0) -> float:
    """Return a number of few digits anywhere in the gap from `low` to `high`, which are finite.

    If their unit is `unit_seconds` long, it is round on the clock instead.
    """
    if low < 0 <= high:
        return 0.0
    if _are_consecutive(low, high):
        return high
    middle = low / 2 + high / 2
    low, high = _clear_of_rounding(low, high)
    on_clock = (
        round(near * unit_seconds / step, 0) * step / unit_seconds
        for step in (_CLOCK_STEPS if unit_seconds else ())
        for near in (middle, high)
    )
    decimal = chain.from_iterable(zip(roundings(middle), roundings(high), strict=True))
    return next((one for one in chain(on_clock, decimal) if low < one <= high), high)


def roundings(value: float) -> Iterator[float]:
    """Yield `value` rounded to one significant digit, to two, and so on until it is exact."""
    return (float(f"{value:.{digits}e}") for digits in range(17))


def _are_consecutive(low: float, high: float) -> bool:
    return high.is_integer() and high - low == 1


def _clear_of_rounding(low: float, high: float) -> tuple[float, float]:
    """Narrow the gap between two observed values to the part where a threshold is safe.

    A threshold above the first result and at most the second parts the values whether they come
    as 32-bit or as 64-bit floats. `high` stays if it is the same in both, as 1000 or 0.5 is.
    """
    most = 0.9 * (high / 2 - low / 2)
    is_short = high == float(f"{high:.6g}")
    is_exact = is_short and abs(high) <= _FLOAT32_MAX and float(np.float32(high)) == high
    return (
        low + min(abs(low) * _FLOAT32_ERROR, most),
        high if is_exact else high - min(abs(high) * _FLOAT32_ERROR, most),
    )


def rounded_down(rate: float) -> str:
    """Return a rate to three significant digits, such that it can be asked for as a floor."""
    return f"{float(Context(3, ROUND_FLOOR).create_decimal(f'{rate:.15g}')):g}"


def rounded_up(rate: float) -> str:
    """Return a rate to two significant digits, such that it can be asked for as a limit."""
    return f"{float(Context(2, ROUND_CEILING).create_decimal(f'{rate:.15g}')):g}"
