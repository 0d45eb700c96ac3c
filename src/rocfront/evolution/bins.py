"""A scorer's ROC curve as objectives: the true positives at each number of false positives."""

import numpy as np

from rocfront.compiled import kernel
from rocfront.pareto import Objectives, count_type
from rocfront.roc import Counts, Floats, Labels
from rocfront.scorers.pool import Scorers

# Members are scored in blocks of about this many scores, which stay in the processor's cache.
_SCORES_AT_ONCE = 2**16
_LANES = 8


class RocBins:
    """The training rows, laid out to score many members quickly.

    Bin k, from 0, counts the positives that score strictly above the (k+1)-th highest negative.
    """

    def __init__(self, rows: Floats, y: Labels) -> None:
        self.n_features = rows.shape[1]
        self._columns = np.ascontiguousarray(np.concatenate([rows[~y], rows[y]]).T)
        self._negatives = int((~y).sum())
        self._type = count_type(int(y.sum()))
        self._block = max(_SCORES_AT_ONCE // len(y) // _LANES, 1) * _LANES

    def of(self, scorers: Scorers, members: Counts | None = None) -> Objectives:
        """Return the bins of `members`, by default all, in shape (members, negatives)."""
        members = np.arange(len(scorers)) if members is None else members
        bins = np.empty((len(members), self._negatives), self._type)
        for first in range(0, len(members), self._block):
            block = slice(first, first + self._block)
            scores = scorers.score(self._columns, members[block])
            scores[:, : self._negatives].sort()
            scores[:, self._negatives :].sort()
            _merge(scores, bins[block])
        return bins


@kernel
def _merge(scores: Floats, bins: Objectives) -> None:
    """Fill `bins` from rows that hold the rising scores of the negatives, then of the positives."""
    members, rows = scores.shape
    negatives = bins.shape[1]
    for m in range(members):
        above = 0
        for k in range(negatives):
            threshold = scores[m, negatives - 1 - k]
            while above < rows - negatives and scores[m, rows - 1 - above] > threshold:
                above += 1
            bins[m, k] = above
