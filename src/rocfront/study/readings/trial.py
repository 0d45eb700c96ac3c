"""One pool on one fold. Everything is computed when a reading first asks for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.documents import Document
from rocfront.ibc.algorithm import ibc
from rocfront.ibc.chains import ChainForest, pool_front, pool_hull
from rocfront.study.measures import point_sets, points
from rocfront.study.readings.toolbox import toolbox_ibc


@dataclass(frozen=True, eq=False)
class Trial:
    """The members' scores and the labels, on the training rows and on the test rows.

    `ibc_settings` is None for the pool on its own.
    """

    train: Floats
    y: Booleans
    test: Floats
    truth: Booleans
    ibc_settings: Document | None

    @cached_property
    def forest(self) -> ChainForest:
        if self.ibc_settings is None:
            return pool_hull(self.train, self.y)
        return ibc(self.train, self.y, **self.ibc_settings)

    @cached_property
    def point_sets(self) -> dict[str, Document]:
        """The points of the study's measures. A pool on its own has no stored points."""
        return self._point_sets(self.forest)

    @cached_property
    def toolbox_point_sets(self) -> dict[str, Document]:
        assert self.ibc_settings is not None
        return self._point_sets(toolbox_ibc(self.train, self.y, **self.ibc_settings))

    @cached_property
    def vertices(self) -> Document:
        """The test points of the training hull's vertices, in its order and without its ends."""
        return points(self.forest.responses(self.test, self.forest.vertices[1:-1]), self.truth)

    def hull_tests(self) -> tuple[Counts, Floats]:
        """Return the member and the threshold of each inner vertex of a pool's training hull."""
        nodes = [self.forest.nodes[node] for node in self.forest.vertices[1:-1]]
        members = np.array([node.member for node in nodes], dtype=np.int64)
        return members, np.array([node.threshold for node in nodes])

    def front_tests(self) -> tuple[Counts, Floats]:
        """Return the same for the training ROC front. Of members that tie, the first is used."""
        best, winners = pool_front(self.train, self.y)
        rises = np.flatnonzero(np.diff(best, prepend=0))
        members = winners[rises]
        positives = np.sort(self.train[self.y][:, members], axis=0)
        return members, positives[-best[rises], np.arange(len(members))]

    def _point_sets(self, forest: ChainForest) -> dict[str, Document]:
        final = forest.responses(self.test, forest.vertices)
        stored = None if self.ibc_settings is None else forest.responses(self.test, forest.stored)
        return point_sets(self.truth, final, stored, self.test)


def member_aucs(scores: Floats, y: Booleans) -> Floats:
    """Return the AUC of each column. A tie between the classes counts half."""
    positives = np.sort(scores.T.compress(y, axis=1))
    negatives = np.sort(scores.T.compress(~y, axis=1))
    half_wins = [
        lower.searchsorted(higher, "left").sum() + lower.searchsorted(higher, "right").sum()
        for lower, higher in zip(negatives, positives, strict=True)
    ]
    return np.array(half_wins) / (2 * positives.shape[1] * negatives.shape[1])
