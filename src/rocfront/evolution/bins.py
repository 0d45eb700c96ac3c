"""A scorer's ROC curve as objectives: the true positives at each number of false positives."""

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.evolution.bounds import kept_bins
from rocfront.evolution.pareto import Objectives, count_type
from rocfront.evolution.scorers.pool import Scorers

Keys = NDArray[np.int32]

# Members are scored in blocks of about this many scores, which stay in the processor's cache.
_SCORES_AT_ONCE = 2**16


class RocBins:
    """The training rows, laid out to score many members quickly.

    Bin k, from 0, counts the positives that score strictly above the (k+1)-th highest negative.
    With `max_bins`, only the bins of `kept_bins` are returned.
    An instance reuses its buffers, so it serves one thread.
    """

    def __init__(self, rows: Floats, y: Booleans, max_bins: int | None = None) -> None:
        self.n_features = rows.shape[1]
        # A spare row before each class leaves room among the scores for a stop of -inf.
        spare = np.zeros((1, self.n_features))
        self._used = len(y) + 2
        self._columns = _aligned(self.n_features, self._used)
        self._columns[:, : self._used] = np.concatenate([spare, rows[~y], spare, rows[y]]).T
        self._negatives = int((~y).sum())
        self._kept = kept_bins(self._negatives, max_bins)
        self._type = count_type(int(y.sum()))
        block = max(_SCORES_AT_ONCE // len(y) // 4, 1) * 4
        self._scores = _aligned(block, self._used)
        self._keys = np.empty((block, len(y)), np.int32)
        self._every_bin = np.empty((block, self._negatives), self._type)

    def of(self, scorers: Scorers, members: Counts | None = None) -> Objectives:
        """Return the bins of `members`, by default all, in shape (members, bins).

        Sorting rounded scores is twice as fast, and as exact unless rounding ties a positive with
        a negative. Members with such a tie are done again in full precision, and once they are the
        majority of a block, the remaining blocks are not rounded at all.
        """
        members = np.arange(len(scorers)) if members is None else members
        bins = np.empty((len(members), len(self._kept)), self._type)
        rounding, thinned = True, len(self._kept) < self._negatives
        for first in range(0, len(members), len(self._scores)):
            block = members[first : first + len(self._scores)]
            scores, keys = self._scores[: len(block)], self._keys[: len(block)]
            scorers.score(self._columns, block, scores)
            target = bins[first : first + len(block)]
            found = self._every_bin[: len(block)] if thinned else target
            if rounding:
                _round(scores, self._negatives, keys)
                keys.sort()
                tied = _count(keys, found).nonzero()[0]
                if len(tied):
                    found[tied] = self._in_full_precision(scores[tied], found[tied])
                    rounding = 2 * len(tied) < len(block)
            else:
                self._in_full_precision(scores, found)
            if thinned:
                found.take(self._kept, axis=1, out=target)
        return bins

    def _in_full_precision(self, scores: Floats, out: Objectives) -> Objectives:
        scores = np.ascontiguousarray(scores[:, : self._used])
        scores[:, 0] = scores[:, self._negatives + 1] = -np.inf
        scores[:, 1 : self._negatives + 1].sort()
        scores[:, self._negatives + 2 :].sort()
        _merge(scores, out)
        return out


def _aligned(rows: int, width: int) -> Floats:
    """Return zeros whose rows are padded to whole cache lines, which vector loads never cross."""
    width += -width % 8
    room = np.zeros(rows * width + 8)
    return room[-room.ctypes.data % 64 // 8 :][: rows * width].reshape(rows, width)


@kernel
def _round(scores: Floats, negatives: int, keys: Keys) -> None:
    """Round scores to 31 bits that keep their order, and add a last bit that marks a negative."""
    for m in range(len(scores)):
        source, target = scores[m, 1:], keys[m]
        for i in range(negatives):
            target[i] = _key(source[i]) | 1
        source, target = scores[m, negatives + 2 :], keys[m, negatives:]
        for i in range(len(target)):
            target[i] = _key(source[i]) & ~1


@kernel
def _key(score: float) -> np.int32:
    # Adding zero turns -0.0 into 0.0.
    bits = np.float32(np.float32(score) + np.float32(0)).view(np.int32)
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


@kernel
def _count(keys: Keys, bins: Objectives) -> Booleans:
    """Fill `bins` from rising keys, and mark members that give both classes one rounded score."""
    members, rows = keys.shape
    negatives = bins.shape[1]
    tied = np.zeros(members, np.bool_)
    places = np.empty(negatives + 1, np.uint32)
    for m in range(members):
        row, clash = keys[m], False
        for i in range(rows - 1):
            clash |= np.int32(row[i] ^ row[i + 1]) == 1
        tied[m] = clash
        if not clash:
            seen = np.uint64(0)
            for i in range(rows):
                places[seen] = i
                seen += np.uint64(row[np.uint64(rows - 1 - i)] & 1)
            for k in range(negatives):
                bins[m, k] = places[k] - k
    return tied


@kernel
def _merge(scores: Floats, bins: Objectives) -> None:
    """Fill `bins` from rows of: a stop, rising negatives, a stop, rising positives.

    Each step of a merge waits for the one before, so four members advance side by side.
    """
    members, negatives = bins.shape
    last = np.uint64(scores.shape[1] - 1)
    # Column n: the last step at which n negatives remained.
    passed = np.empty((4, negatives + 1), np.uint32)
    for first in range(0, members, 4):
        p, q = scores[first], scores[min(first + 1, members - 1)]
        r, s = scores[min(first + 2, members - 1)], scores[min(first + 3, members - 1)]
        a = b = c = d = np.uint64(negatives)
        for step in range(scores.shape[1] - 2):
            # The positions in the two halves of a row add up to this.
            both = last + np.uint64(negatives - step)
            passed[0, a] = passed[1, b] = passed[2, c] = passed[3, d] = step
            a -= np.uint64(p[a] >= p[both - a])
            b -= np.uint64(q[b] >= q[both - b])
            c -= np.uint64(r[c] >= r[both - c])
            d -= np.uint64(s[d] >= s[both - d])
        for lane in range(min(4, members - first)):
            steps, target = passed[lane], bins[first + lane]
            for k in range(negatives):
                target[k] = steps[np.uint64(negatives - k)] - k
