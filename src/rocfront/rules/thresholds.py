"""The number that stands for a cut between two observed values."""

import math


def threshold_between(low: float, high: float) -> float:
    """Return the number of fewest digits in the middle half of the gap from `low` to `high`.

    Either value may then come back in another precision, and stay on its side. The result is
    `high` itself between consecutive whole numbers, and where the gap has no middle.
    """
    if math.isinf(low) or math.isinf(high) or (high.is_integer() and high - low == 1):
        return high + 0.0
    middle, margin = low / 2 + high / 2, high / 4 - low / 4
    for rounded in (0.0, *(float(f"{middle:.{digits}e}") for digits in range(17))):
        if abs(rounded - middle) <= margin and low < rounded <= high:
            return rounded
    return high
