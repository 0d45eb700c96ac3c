"""Other ways to fuse a pool, as values for a method's `fusion`.

They use nothing that a user's own fusion cannot. docs/methods.md says where each departs from
its source, and docs/evidence.md has the results.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from rocfront.arrays import Booleans, Floats
from rocfront.core.model import fitted_model
from rocfront.errors import check_number
from rocfront.ibc.algorithm import ibc
from rocfront.ibc.combiner import BooleanCombiner
from rocfront.roc import curves

# Members are compared on their scores' deciles.
_LEVELS = 10


class MeanRank(ClassifierMixin, BaseEstimator):
    """Score a row by its mean rank among the training rows, over all members.

    Ranks put the members on one scale. A missing score ranks lowest.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Keep each member's sorted scores. The labels only name the classes."""
        self.sorted_ = np.sort(_by_member(X), axis=1)
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return the mean rank, from -0.5 to 0.5. Tied scores share their ranks."""
        total = np.zeros(len(X), dtype=np.int64)
        for known, scores in zip(self.sorted_, _by_member(X), strict=True):
            # Searching for sorted values is several times as fast.
            order = scores.argsort()
            ordered = scores[order]
            total[order] += known.searchsorted(ordered) + known.searchsorted(ordered, side="right")
        return total / (2 * self.sorted_.size) - 0.5

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the second class where the mean rank is in the upper half."""
        return self.classes_[(self.decision_function(X) > 0).astype(int)]


class KappaPrunedIBC(BaseEstimator):
    """IBC on the members that are left after pruning by weighted kappa (Islam et al. 2018).

    The member with the highest AUC is kept, and all whose kappa with it is above `max_kappa` are
    dropped. That repeats on the rest.
    """

    def __init__(self, max_kappa: float = 0.8) -> None:
        self.max_kappa = max_kappa

    def fit(self, X: Any, y: Any) -> Self:
        """Prune the members, and combine the others from the highest AUC down."""
        max_kappa = check_number("max_kappa", self.max_kappa, -1, 1)
        scores = _by_member(X)
        labels = np.asarray(y, dtype=bool)
        levels = np.array([_deciles(own) for own in scores])
        shares = np.array([np.bincount(own, minlength=_LEVELS) / len(own) for own in levels])
        remaining = np.argsort([-curves.auc(own, labels) for own in scores], kind="stable")
        self.members_: list[int] = []
        while len(remaining):
            best, others = remaining[0], remaining[1:]
            self.members_.append(int(best))
            kappa = _weighted_kappa(levels[best], shares[best], levels[others], shares[others])
            remaining = others[kappa <= max_kappa]
        self.forest_ = ibc(X, labels, order=self.members_)
        return self

    def decisions(self, X: Any) -> Booleans:
        """Return a column for each chain that was ever on the training hull."""
        return self.forest_.responses(X, self.forest_.stored)


class StepwiseChains(BooleanCombiner):
    """`BooleanCombiner`, measured through its chains. Its score is only a vote of those."""

    def decisions(self, X: Any) -> Booleans:
        """Return a column for each chain that a goal may take."""
        model: Any = fitted_model(self)
        chains = [model.candidates.choices[position] for position in model.candidates.order]
        return model.responses(model.encoding.columns.transform(X), chains)


def _by_member(X: Any) -> Floats:
    """Return a row of scores for each member, with -inf for a missing one."""
    scores = np.array(X, dtype=np.float64).T.copy()
    scores[np.isnan(scores)] = -np.inf
    return scores


def _deciles(scores: Floats) -> NDArray[np.int8]:
    edges = np.sort(scores)[np.arange(1, _LEVELS) * len(scores) // _LEVELS]
    return edges.searchsorted(scores, side="right").astype(np.int8)


def _weighted_kappa(
    levels: NDArray[np.int8], shares: Floats, other_levels: NDArray[np.int8], other_shares: Floats
) -> Floats:
    """Return Cohen's kappa with linear weights, between one member and each of the others."""
    distances = np.abs(np.subtract.outer(np.arange(_LEVELS), np.arange(_LEVELS)))
    expected = np.einsum("oi,ij,j->o", other_shares, distances, shares)
    observed = np.abs(other_levels - levels).sum(axis=1) / len(levels)
    # Two constant members agree, though nothing is expected by chance.
    return 1 - np.divide(observed, expected, out=np.zeros(len(expected)), where=expected > 0)
