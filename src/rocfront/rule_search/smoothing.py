"""Evidence for a rule search that is less noisy than the labels themselves.

A search that tries thousands of rules on a few hundred labels finds their noise. Bagged random
partitions of the table give each row a second opinion that did not see its label, and also label
blends of rows, which fill the gaps between the real ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.rule_search.binning import MISSING, Bins, Codes

_ENOUGH_ROWS = 2000
"""With more rows than this in each class, the labels need no help."""

_BAGS, _LEAF_ROWS = 100, 3
_TRIES_PER_ROOT = 6
_BLENDS_PER_ROW, _MAX_BLENDS = 8, 4000
_SWAP_RATE = 0.2
_BLEND_SHARE = 0.4
_OWN_LABEL_SHARE = 0.35


class Evidence(NamedTuple):
    """Rows as bins, with each one's share of all the negatives and of all the positives."""

    codes: Codes
    negative: Floats
    positive: Floats


def smooth(bins: Bins, y: Booleans, rng: np.random.Generator) -> Evidence:
    """Return the real rows with softened labels, followed by blends of them."""
    rows, columns = bins.codes.shape
    classes = [np.flatnonzero(~y), np.flatnonzero(y)]
    weight = np.where(y, 1 / len(classes[1]), 1 / len(classes[0]))
    fewest = min(map(len, classes))
    if fewest > _ENOUGH_ROWS or fewest <= _LEAF_ROWS:
        return Evidence(bins.codes, weight * ~y, weight * y)

    def draw(*shape: int) -> Counts:
        """Draw equally many rows of each class."""
        return np.concatenate([c[rng.integers(len(c), size=shape)] for c in classes], axis=-1)

    half = min(min(_BLENDS_PER_ROW, columns) * rows, _MAX_BLENDS) // 2
    bases, donors = bins.codes[draw(half)], bins.codes[rng.permutation(draw(half))]
    blends = np.where(rng.random(bases.shape, dtype=np.float32) < _SWAP_RATE, donors, bases)
    codes = np.concatenate([bins.codes, blends])
    bags = draw(min(_BAGS, rows), fewest)
    tries, seed = int(_TRIES_PER_ROOT * columns**0.5), int(rng.integers(2**62))
    votes, voters = _vote(np.ascontiguousarray(codes.T), bins.ordered, y, bags, tries, seed)
    belief = votes / np.maximum(voters, 1)
    belief[:rows] += np.where(voters[:rows] > 0, _OWN_LABEL_SHARE, 1) * (y - belief[:rows])
    weight = np.append(weight * (1 - _BLEND_SHARE), np.full(2 * half, _BLEND_SHARE / half))
    negative, positive = weight * (1 - belief), weight * belief
    return Evidence(codes, negative / negative.sum(), positive / positive.sum())


@kernel
def _vote(
    columns: Codes, ordered: NDArray[np.bool_], y: Booleans, bags: Counts, tries: int, seed: int
) -> tuple[Floats, Floats]:
    """Partition each bag, and let each cell's share of positives vote on the rows left out."""
    total = columns.shape[1]
    votes, voters = np.zeros(total), np.zeros(total)
    outside, drawn = np.zeros(total, np.int64), np.zeros(total, np.int64)
    for number in range(len(bags)):
        inside, count = bags[number], 0
        for row in inside:
            drawn[row] = number + 1
        for row in range(total):
            outside[count] = row
            count += drawn[row] <= number
        cells = [(0, len(inside), 0, count)]
        while cells:
            low, high, first, last = cells.pop()
            members, guests = inside[low:high], outside[first:last]
            size, positives = high - low, 0
            for row in members:
                positives += y[row]
            best, best_column, best_start, best_stop = -1.0, 0, 0, 0
            divisible = 0 < positives < size and size > _LEAF_ROWS and first < last
            for _ in range(tries if divisible else 0):
                # One step of Knuth's generator picks a column, and two rows to cut between.
                seed = (seed * 6364136223846793005 + 1442695040888963407) & (2**63 - 1)
                j = (seed >> 43) * len(columns) >> 20
                column = columns[j]
                start = stop = np.int64(column[members[((seed >> 29) & 16383) * size >> 14]])
                if ordered[j] and start != MISSING:
                    other = np.int64(column[members[((seed >> 15) & 16383) * size >> 14]])
                    start, stop = (start + other + 1) // 2, np.int64(255)
                taken, hits = 0, 0
                for row in members:
                    passes = (column[row] >= start) & (column[row] <= stop)
                    taken += passes
                    hits += passes & y[row]
                if 0 < taken < size:
                    gain = (hits - taken * positives / size) ** 2 / (taken * (size - taken))
                    if gain > best:
                        best, best_column, best_start, best_stop = gain, j, int(start), int(stop)
            if best >= 0:
                middle = low + _partition(members, columns[best_column], best_start, best_stop)
                split = first + _partition(guests, columns[best_column], best_start, best_stop)
                cells.append((low, middle, first, split))
                cells.append((middle, high, split, last))
            else:
                for row in guests:
                    votes[row] += positives / size
                    voters[row] += 1
    return votes, voters


@kernel
def _partition(rows: Counts, column: Codes, start: int, stop: int) -> int:
    """Move the rows in the bins from `start` to `stop` to the front, and count them."""
    count = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[count] = rows[count], row
        count += (column[row] >= start) & (column[row] <= stop)
    return count
