"""Confidence intervals of rates, also for weighted and clustered rows.

An interval is Clopper and Pearson's, on an effective sample size (Korn and Graubard). Those of two
independent rates are combined by the method of variance estimates recovery, MOVER.
"""

import math

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats

Interval = tuple[float, float]

CONFIDENCE = 0.95
"""The level of every interval for which the user states none."""

_DESIGN_COLUMNS = 32


def clopper_pearson_interval(count: float, rows: float, level: float = CONFIDENCE) -> Interval:
    """Return Clopper and Pearson's two-sided interval for a rate of `count` in `rows`."""
    from scipy.special import betaincinv

    tail = (1 - level) / 2
    low = betaincinv(count, rows - count + 1, tail) if count > 0 else 0.0
    high = betaincinv(count + 1, rows - count, 1 - tail) if count < rows else 1.0
    return float(low), float(high)


def kish_size(weights: Floats, groups: Counts | None = None) -> float:
    """Return Kish's effective number of rows or, given `groups`, of groups."""
    totals = weights if groups is None else np.bincount(groups, weights)
    if not totals.any():
        return 0.0
    shares = totals / totals.sum()
    return float(1 / (shares @ shares))


def design_effects(columns: Floats, rows: Booleans, weights: Floats, groups: Counts) -> Floats:
    """Return by what factor groups raise the variance of some columns' mean ranks in `rows`."""
    from scipy.stats import rankdata

    columns = columns[rows, :: math.ceil(columns.shape[1] / _DESIGN_COLUMNS)]
    weights = weights[rows]
    _, groups = np.unique(groups[rows], return_inverse=True)
    totals = np.bincount(groups, weights)
    # The effect if all rows of a group were alike.
    largest = max(1.0, float((totals**2).sum() / (weights**2).sum()))
    effects = []
    for ranks in rankdata(np.where(np.isnan(columns), -np.inf, columns), axis=0).T:
        if np.ptp(ranks) and len(totals) > 1:
            errors = weights * (ranks - np.average(ranks, weights=weights))
            between = (np.bincount(groups, errors) ** 2).sum() * len(totals) / (len(totals) - 1)
            effects.append(between / (errors**2).sum())
    return np.clip(effects or [largest], 1.0, largest)


def effective_size(event: Booleans, weights: Floats, groups: Counts | None) -> float:
    """Return how many independent rows would estimate the rate of `event` as well as these do.

    It comes from the linearised variance between groups, with Korn and Graubard's correction for
    few degrees of freedom. It is at most Kish's number of rows, since heavy rows that happen to
    lack the event hide their variance. If the event never varies, it is Kish's number of groups.
    """
    from scipy.special import stdtrit

    counted = weights > 0
    if not counted.any():
        return 0.0
    event = event[counted]
    shares = weights[counted] / weights.sum()
    units = np.arange(len(event)) if groups is None else groups[counted]
    most = kish_size(shares)
    least = most if np.bincount(units).max() == 1 else kish_size(shares, units)
    if event.all() or not event.any() or least < 2:
        return least
    rate = shares[event].sum()
    squares = np.bincount(units, shares * (event - rate)) ** 2
    # A rare event's variance comes from a few groups, and a sample that lacks them underrates both
    # it and the rate. Counting the largest twice restores the coverage, as in a gamma interval.
    spread = squares.sum() + (squares.max() if least < most else 0)
    variance = float(spread) * (least / (least - 1)) * ((most - 1) / most)
    size = min(most, rate * (1 - rate) / variance) if variance else most
    quantile = (1 + CONFIDENCE) / 2
    return float(size * (stdtrit(most - 1, quantile) / stdtrit(least - 1, quantile)) ** 2)


def mixture_interval(a: Floats, b: Floats) -> Interval:
    """Return the interval of ``a + b``, where each is an estimate with its low and high limit."""
    low, high = (math.hypot(a[end] - a[0], b[end] - b[0]) for end in (1, 2))
    return max(0.0, float(a[0] + b[0] - low)), min(1.0, float(a[0] + b[0] + high))


def share_interval(a: Floats, b: Floats) -> Interval:
    """Return the interval of ``a / (a + b)``, where each is an estimate with its two limits."""
    return _lowest_share(a, b), 1 - _lowest_share(b, a)


def _lowest_share(a: Floats, b: Floats) -> float:
    # The lower limit of a / b solves (a - r b)^2 = (a - a_low)^2 + r^2 (b_high - b)^2 for r.
    constant = a[1] * (2 * a[0] - a[1])
    if not constant:
        return 0.0
    product = a[0] * b[0]
    root = math.sqrt(max(0.0, product**2 - constant * b[2] * (2 * b[0] - b[2])))
    return float(constant / (constant + product + root))
