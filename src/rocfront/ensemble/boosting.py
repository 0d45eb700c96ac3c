"""The kernel that grows Boolean chains on the rows that a vote still gets wrong.

It takes IBC's step, a response that meets a member at every threshold through one cumulative
histogram, with each row weighted by the slope and curvature of the vote's log loss.
"""

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel

MEMBER, CUT, PLAIN, WEIGHT, GAIN = range(5)
"""The columns of a step. It tests ``levels[MEMBER] > CUT``; a MEMBER of -1 marks no step."""

Rows = NDArray[np.uint32]


@kernel
def _random(state: NDArray[np.uint64]) -> float:
    """SplitMix64, so that a bag's draws do not depend on the thread that runs it."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def _best_cut(
    sums: Floats, size: int, first: int, stride: int, rising: bool, penalty: float, least: int
) -> tuple[float, int]:
    """Return the largest drop in loss among every `stride`-th cut, and that cut."""
    slope = curvature = count = 0.0
    for level in range(size + 1):
        slope += sums[level, 0]
        curvature += sums[level, 1]
        count += sums[level, 2]
    whole = slope * slope / (curvature + penalty)
    best, chosen = 0.0, -1
    low_slope = low_curvature = low_count = 0.0
    for cut in range(size):
        low_slope += sums[cut, 0]
        low_curvature += sums[cut, 1]
        low_count += sums[cut, 2]
        if cut != first:
            continue
        first += stride
        low = low_slope / (low_curvature + penalty)
        high = (slope - low_slope) / (curvature - low_curvature + penalty)
        gain = low * low_slope + high * (slope - low_slope) - whole
        if gain > best and least <= low_count <= count - least and (low < high or not rising):
            best, chosen = gain, cut
    return best, chosen


@kernel
def grow_chains(
    levels: NDArray[np.uint8],
    sizes: Counts,
    rising: Booleans,
    y: Booleans,
    bag: Rows,
    odds: Floats,
    tries: int,
    cuts: int,
    share: float,
    rate: float,
    penalty: float,
    least: int,
    state: NDArray[np.uint64],
    totals: Floats,
    steps: Floats,
) -> float:
    """Fill `steps`, of shape (chains, length, 5), add their votes to `totals`, return their base.

    Each chain sees a `share` of the rows in `bag`. Each step is the best of `tries` members, drawn
    by their cumulative `odds`, at about `cuts` thresholds each. It parts the rows that are left
    into two sides of at least `least`, and the chain goes on into one, drawn in proportion to its
    squared error. A `rising` member may only speak for the positives as its score rises.
    """
    rows, reached = np.empty(len(bag), np.uint32), np.empty(len(y), np.uint32)
    slope, curvature = np.empty(len(bag)), np.empty(len(bag))
    sums, sides = np.empty((256, 3)), np.empty((2, 3))
    base = 0.0
    for chain in steps:
        size = 0
        for row in bag:
            rows[size] = row
            size += _random(state) < share
        left_slope = left_curvature = 0.0
        for i in range(size):
            p = 1 / (1 + np.exp(-totals[rows[i]]))
            slope[i], curvature[i] = y[rows[i]] - p, p * (1 - p)
            left_slope += slope[i]
            left_curvature += curvature[i]
        passing = len(y)
        for i in range(passing):
            reached[i] = i
        length = 0
        # The value of the rows that left the chain at the step before.
        before = 0.0
        while True:
            gain, member, cut = 1e-12, -1, -1
            for _ in range(tries if length < len(chain) else 0):
                drawn = np.searchsorted(odds, _random(state) * odds[-1], side="right")
                column = levels[drawn]
                sums[: sizes[drawn] + 1] = 0.0
                for i in range(size):
                    level = column[rows[i]]
                    sums[level, 0] += slope[i]
                    sums[level, 1] += curvature[i]
                    sums[level, 2] += 1.0
                stride = max(1, sizes[drawn] // cuts)
                first = int(_random(state) * stride)
                found = _best_cut(sums, sizes[drawn], first, stride, rising[drawn], penalty, least)
                if found[0] > gain:
                    gain, member, cut = found[0], drawn, found[1]

            column, plain = levels[max(member, 0)], False
            if member >= 0:
                sides[:] = 0.0
                for i in range(size):
                    side = int(column[rows[i]] > cut)
                    sides[side, 0] += slope[i]
                    sides[side, 1] += curvature[i]
                    sides[side, 2] += slope[i] * slope[i]
                plain = _random(state) * (sides[0, 2] + sides[1, 2]) < sides[1, 2]
                value = rate * sides[1 - plain, 0] / (sides[1 - plain, 1] + penalty)
                left_slope, left_curvature = sides[int(plain), 0], sides[int(plain), 1]
            else:
                value = rate * left_slope / (left_curvature + penalty)
            if length:
                chain[length - 1, WEIGHT] = value - before
            else:
                base += value
            kept = 0
            for i in range(passing):
                row = reached[i]
                totals[row] += value - before
                reached[kept] = row
                kept += (column[row] > cut) == plain
            if member < 0:
                break
            passing, kept, before = kept, 0, value
            for i in range(size):
                row = rows[i]
                rows[kept], slope[kept], curvature[kept] = row, slope[i], curvature[i]
                kept += (column[row] > cut) == plain
            size = kept
            step = chain[length]
            step[MEMBER], step[CUT], step[PLAIN], step[GAIN] = member, cut, plain, gain
            length += 1
        chain[length:, MEMBER] = -1
    return base
