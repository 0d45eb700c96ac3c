"""The compiled search for Boolean combinations that lie above a hull.

A response is a bitset over the training rows. In every stack of responses the first never fires
and the last always does. A point is one row of an integer table with the columns named below: the
function of `responses[RESPONSE]` and the member's test at threshold number `LEVEL`.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from rocfront.arrays import Counts
from rocfront.compiled import kernel
from rocfront.ibc.quantisation import Codes

Bits = NDArray[np.uint64]

FP, TP, RESPONSE, FUNCTION, LEVEL, NODE = range(6)
COLUMNS = 6
# The function of a point that is a response as it stands.
UNCHANGED = -1

_STRIDE = 16


@kernel
def find_candidates(
    codes: Codes,
    sizes: Counts,
    members: tuple[int, int],
    responses: Bits,
    order: Counts,
    hull: Counts,
    truth: Counts,
) -> tuple[int, Counts]:
    """Return the first member in the range `members` that lifts `hull`, and its candidates.

    Only the responses in `order` take part. Candidates come by function, then `order`, then
    threshold, and include every point that can become a vertex. There are none if no member helps.
    """
    ceiling = _ceiling(hull)
    found = np.empty((64, COLUMNS), dtype=np.int64)
    for member in range(members[0], members[1]):
        fired = _fired(codes[member], sizes[member], responses)
        count = _above(fired, order, truth, ceiling, found)
        while count > len(found):
            found = np.empty((count, COLUMNS), dtype=np.int64)
            count = _above(fired, order, truth, _ceiling(hull), found)
        if count > 0:
            return member, found[:count]
    return members[1], found[:0]


@kernel
def respond(
    codes: Codes, size: int, responses: Bits, points: Counts, truth: Counts, result: Bits
) -> None:
    """Fill `result` with the responses of `points`, which test the member with these `codes`."""
    words = responses.shape[1]
    tests = np.zeros((size + 1, words), dtype=np.uint64)
    for row in range(len(codes)):
        tests[codes[row] >> 1, row >> 6] |= np.uint64(1) << np.uint64(row & 63)
    for level in range(size - 1, 0, -1):
        lower, higher = tests[level], tests[level + 1]
        for word in range(words):
            lower[word] |= higher[word]
    always = responses[-1]
    for index in range(len(points)):
        a, function = responses[points[index, RESPONSE]], points[index, FUNCTION]
        response = result[index]
        if function == UNCHANGED:
            for word in range(words):
                response[word] = a[word]
            continue
        b = tests[points[index, LEVEL] + 1]
        neither, only_b = np.uint64(-truth[function, 0]), np.uint64(-truth[function, 1])
        only_a, both = np.uint64(-truth[function, 2]), np.uint64(-truth[function, 3])
        for word in range(words):
            inside = a[word] & (b[word] & both | ~b[word] & only_a)
            outside = ~a[word] & (b[word] & only_b | ~b[word] & neither)
            response[word] = (inside | outside) & always[word]


@kernel
def _ceiling(hull: Counts) -> Counts:
    """Return, for each count of false positives, the most true positives on or under `hull`."""
    ceiling = np.empty(hull[-1, FP] + 1, dtype=np.int64)
    for right in range(1, len(hull)):
        fp, tp = hull[right - 1, FP], hull[right - 1, TP]
        run, rise = hull[right, FP] - fp, hull[right, TP] - tp
        for step in range(run):
            ceiling[fp + step] = tp + step * rise // run
    ceiling[-1] = hull[-1, TP]
    return ceiling


@kernel
def _fired(codes: Codes, size: int, responses: Bits) -> Counts:
    """Count, at `[response, level, label]`, the rows that fire and are at that level or higher.

    Neighbouring responses differ on few rows, so each histogram is the one before, amended.
    """
    fired = np.empty((len(responses), size + 1, 2), dtype=np.int64)
    histogram = np.zeros(2 * size + 2, dtype=np.int64)
    for index in range(len(responses)):
        response, before = responses[index], responses[max(index - 1, 0)]
        for word in range(len(response)):
            now = response[word]
            changed = now ^ before[word]
            while changed:
                bit = _lowest_bit(changed)
                sign = 2 * np.int64(now >> bit & np.uint64(1)) - 1
                histogram[codes[np.uint64(64 * word) + bit]] += sign
                changed &= changed - np.uint64(1)
        fp = tp = 0
        for step in range(size + 1):
            level = np.uint64(size - step)
            fp += histogram[level + level]
            tp += histogram[level + level + np.uint64(1)]
            fired[index, level, 0], fired[index, level, 1] = fp, tp
    return fired


@kernel
def _above(fired: Counts, order: Counts, truth: Counts, ceiling: Counts, found: Counts) -> int:
    """Write the points above `ceiling` to `found` while there is room, and return their number.

    Each one raises the ceiling, which keeps out later points that are no better.
    """
    count, top, total = 0, fired.shape[1], fired[-1]
    for function in range(len(truth)):
        neither, only_b = truth[function, 0], truth[function, 1]
        only_a, both = truth[function, 2], truth[function, 3]
        # A row that passes the test adds `inside` where the response fires, else `outside`.
        inside, outside = both - only_a, only_b - neither
        for response in order:
            own = fired[response]
            base_fp = only_a * own[0, 0] + neither * (total[0, 0] - own[0, 0])
            base_tp = only_a * own[0, 1] + neither * (total[0, 1] - own[0, 1])
            for first in range(1, top, _STRIDE):
                # Both terms are monotone in the level, so a stride's ends bound all of it.
                last = min(first + _STRIDE, top) - 1
                i, j = (last, first) if inside > 0 else (first, last)
                k, m = (last, first) if outside > 0 else (first, last)
                least_fp = base_fp + inside * own[i, 0] + outside * (total[k, 0] - own[k, 0])
                most_tp = base_tp + inside * own[j, 1] + outside * (total[m, 1] - own[m, 1])
                if most_tp <= ceiling[least_fp]:
                    continue
                for level in range(first, last + 1):
                    fp = base_fp + (inside - outside) * own[level, 0] + outside * total[level, 0]
                    tp = base_tp + (inside - outside) * own[level, 1] + outside * total[level, 1]
                    if tp > ceiling[fp]:
                        ceiling[fp] = tp
                        if count < len(found):
                            found[count, FP], found[count, TP] = fp, tp
                            found[count, RESPONSE], found[count, FUNCTION] = response, function
                            found[count, LEVEL], found[count, NODE] = level - 1, -1
                        count += 1
    return count


def _count_trailing_zeros(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return word(word), generate


# The position of the lowest set bit of a word, in one machine instruction.
_lowest_bit: Any = intrinsic(_count_trailing_zeros)
