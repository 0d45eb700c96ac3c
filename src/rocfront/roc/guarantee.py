"""Exact binomial statements about an error rate: intervals, and limits that hold with confidence.

An error is a false positive among negatives or a miss among positives; the arithmetic is the same.
"""

import math

import numpy as np
from scipy.special import bdtr, betaincinv

from rocfront.arrays import Counts, Floats


def interval(count: int, rows: int, level: float = 0.95) -> tuple[float, float]:
    """Return Clopper and Pearson's two-sided interval for a rate of `count` in `rows`."""
    tail = (1 - level) / 2
    low = betaincinv(count, rows - count + 1, tail) if count > 0 else 0.0
    high = betaincinv(count + 1, rows - count, 1 - tail) if count < rows else 1.0
    return float(low), float(high)


def allowed_errors(rows: int, limit: float, confidence: float) -> int:
    """Return the most errors in `rows` that show a rate of at most `limit`, or -1 if none do."""
    return int(np.count_nonzero(bdtr(np.arange(rows), rows, limit) <= 1 - confidence)) - 1


def rows_needed(limit: float, confidence: float) -> int:
    """Return the fewest rows that show a rate of at most `limit`, when none is an error."""
    return max(1, math.ceil(math.log1p(-confidence) / math.log1p(-limit) - 1e-9))


def threshold_above(negatives: Floats, allowed: int) -> float:
    """Return the lowest threshold that at most `allowed` of the negatives' scores reach."""
    return math.nextafter(np.sort(negatives)[-1 - allowed], math.inf)


def threshold_below(positives: Floats, allowed: int) -> float:
    """Return the highest threshold that at most `allowed` of the positives' scores miss."""
    return float(np.sort(positives)[allowed])


def testing_order(errors: Counts, gains: Counts) -> Counts:
    """Return the rules worth testing, safest first, from their counts on the training rows.

    `errors` are the ones to limit, and `gains` the right answers in the other class. A rule that
    gains no more than a safer one is left out, since its test is likelier to end the sequence
    early than to find the winner.
    """
    order = np.lexsort((gains, errors))
    rising = gains[order][1:] > np.maximum.accumulate(gains[order])[:-1]
    return order[np.append(True, rising)]


def certified(errors: Counts, order: Counts, allowed: int) -> Counts:
    """Return the rules of `order` that come before the first with more than `allowed` errors.

    A rule above the limit is among them only if the first such rule passed its test, so every test
    runs at the full level and any of the rules may be picked afterwards.
    """
    return order[np.logical_and.accumulate(errors[order] <= allowed)]
