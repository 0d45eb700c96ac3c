"""A scorer's ROC curve as objectives: the true positives at each number of false positives."""

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.evolution.pareto import Objectives, count_dtype
from rocfront.evolution.pool import Scorers

SortKeys = NDArray[np.int32]

# Members are scored in blocks of about this many scores, which fit in the CPU cache.
_BLOCK_SCORES = 2**16
# After a block with many ties, this many calls pass before rounding is tried again.
_CALLS_UNROUNDED = 10


class RocBins:
    """Evaluates the ROC bins of many scorers on fixed rows.

    Bin k, from 0, counts the positives that score strictly above the (k+1)-th highest negative.
    With `max_bins`, only the bins of `select_bins` are returned.
    An instance reuses its buffers, so it is not thread-safe.
    """

    def __init__(self, rows: Floats, y: Booleans, max_bins: int | None = None) -> None:
        self.n_features = rows.shape[1]
        # A row before each class reserves a place among the scores for a sentinel of -inf.
        sentinel = np.zeros((1, self.n_features))
        self._length = len(y) + 2
        self._columns = _aligned_zeros(self.n_features, self._length)
        self._columns[:, : self._length] = np.concatenate([sentinel, rows[~y], sentinel, rows[y]]).T
        self._negatives = int((~y).sum())
        self._selected_bins = select_bins(self._negatives, max_bins)
        self._dtype = count_dtype(int(y.sum()))
        block = max(_BLOCK_SCORES // len(y) // 4, 1) * 4
        self._scores = _aligned_zeros(block, self._length)
        self._keys = np.empty((block, len(y)), np.int32)
        self._all_bins = np.empty((block, self._negatives), self._dtype)
        self._calls_unrounded = 0

    def evaluate(self, scorers: Scorers, members: Counts | None = None) -> Objectives:
        """Return the bins of `members`, by default all, in shape (members, bins).

        Sorting rounded scores is twice as fast, and as exact unless rounding ties a positive with
        a negative. Members with such a tie are recomputed in full precision, and once they are the
        majority of a block, the remaining blocks are not rounded at all. Nor are those of the next
        few calls, since a population changes slowly.
        """
        members = np.arange(len(scorers)) if members is None else members
        bins = np.empty((len(members), len(self._selected_bins)), self._dtype)
        self._calls_unrounded = max(self._calls_unrounded - 1, 0)
        subsampled = len(self._selected_bins) < self._negatives
        for first in range(0, len(members), len(self._scores)):
            block = members[first : first + len(self._scores)]
            scores, keys = self._scores[: len(block)], self._keys[: len(block)]
            scorers.score(self._columns, block, scores)
            target = bins[first : first + len(block)]
            counts = self._all_bins[: len(block)] if subsampled else target
            if not self._calls_unrounded:
                _fill_sort_keys(scores, self._negatives, keys)
                keys.sort()
                tied = _bins_from_keys(keys, counts).nonzero()[0]
                if len(tied):
                    counts[tied] = self._in_full_precision(scores[tied], counts[tied])
                if 2 * len(tied) >= len(block):
                    self._calls_unrounded = _CALLS_UNROUNDED
            else:
                self._in_full_precision(scores, counts)
            if subsampled:
                counts.take(self._selected_bins, axis=1, out=target)
        return bins

    def _in_full_precision(self, scores: Floats, out: Objectives) -> Objectives:
        scores[:, 0] = scores[:, self._negatives + 1] = -np.inf
        scores[:, 1 : self._negatives + 1].sort()
        scores[:, self._negatives + 2 : self._length].sort()
        _bins_by_merging(scores, self._length, out)
        return out


def select_bins(negatives: int, limit: int | None) -> Counts:
    """Choose up to `limit` bins, first and last included, with quadratic spacing."""
    if limit is None or negatives <= limit:
        return np.arange(negatives)
    n = np.arange(limit)
    return n + ((negatives - limit) * (n / (limit - 1)) ** 2).astype(np.int64)


def _aligned_zeros(rows: int, width: int) -> Floats:
    """Return zeros whose rows are padded to whole cache lines, which vector loads never cross."""
    width += -width % 8
    buffer = np.zeros(rows * width + 8)
    return buffer[-buffer.ctypes.data % 64 // 8 :][: rows * width].reshape(rows, width)


@kernel
def _fill_sort_keys(scores: Floats, negatives: int, keys: SortKeys) -> None:
    """Round scores to order-preserving 31-bit keys, with a low bit that marks a negative."""
    for m in range(len(scores)):
        source, target = scores[m, 1:], keys[m]
        for i in range(negatives):
            target[i] = _sort_key(source[i]) | 1
        source, target = scores[m, negatives + 2 :], keys[m, negatives:]
        for i in range(len(target)):
            target[i] = _sort_key(source[i]) & ~1


@kernel
def _sort_key(score: float) -> np.int32:
    # Adding zero turns -0.0 into 0.0.
    bits = np.float32(np.float32(score) + np.float32(0)).view(np.int32)
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


@kernel
def _bins_from_keys(keys: SortKeys, bins: Objectives) -> Booleans:
    """Fill `bins` from sorted keys, and flag members whose keys tie across the classes."""
    members, rows = keys.shape
    negatives = bins.shape[1]
    tied = np.zeros(members, np.bool_)
    positions = np.empty(negatives + 1, np.uint32)
    for m in range(members):
        row, has_tie = keys[m], False
        for i in range(rows - 1):
            has_tie |= np.int32(row[i] ^ row[i + 1]) == 1
        tied[m] = has_tie
        if not has_tie:
            seen = np.uint64(0)
            for i in range(rows):
                positions[seen] = i
                seen += np.uint64(row[np.uint64(rows - 1 - i)] & 1)
            for k in range(negatives):
                bins[m, k] = positions[k] - k
    return tied


@kernel
def _bins_by_merging(scores: Floats, length: int, bins: Objectives) -> None:
    """Fill `bins` from rows of `length`: sentinel, sorted negatives, sentinel, sorted positives.

    Each step of a merge depends on the last, so four merges are interleaved to hide the latency.
    """
    members, negatives = bins.shape
    last = np.uint64(length - 1)
    # Column n: the last step at which n negatives remained.
    last_step = np.empty((4, negatives + 1), np.uint32)
    for first in range(0, members, 4):
        p, q = scores[first], scores[min(first + 1, members - 1)]
        r, s = scores[min(first + 2, members - 1)], scores[min(first + 3, members - 1)]
        a = b = c = d = np.uint64(negatives)
        for step in range(length - 2):
            # The positions in the two halves of a row add up to this.
            index_sum = last + np.uint64(negatives - step)
            last_step[0, a] = last_step[1, b] = last_step[2, c] = last_step[3, d] = step
            a -= np.uint64(p[a] >= p[index_sum - a])
            b -= np.uint64(q[b] >= q[index_sum - b])
            c -= np.uint64(r[c] >= r[index_sum - c])
            d -= np.uint64(s[d] >= s[index_sum - d])
        for lane in range(min(4, members - first)):
            steps, target = last_step[lane], bins[first + lane]
            for k in range(negatives):
                target[k] = steps[np.uint64(negatives - k)] - k
