"""A fitted forest: its trees, their saved form, and their vote on binned rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import logit

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel
from rocfront.ensemble.thresholds import Bytes, Positions

LEAF = -1
FULL_VOTE = 1000
"""A leaf's vote is its share of positives in thousandths, so that sums of votes are exact."""

# No probability is nearer to 0 or 1 than this, so a unanimous vote has finite log-odds.
_LEAST_PROBABILITY = 0.01
# Rounding hides the last digit of the logarithm, which depends on the processor.
_DECIMALS = 6
# A row that has reached a leaf stays there, and is taken out only after so many steps.
_STEPS = 3


def _no_nodes() -> Counts:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees in flat arrays, whose mean vote adds `weight` times its log-odds to a score.

    Tree `t` has ``sizes[t]`` nodes, in breadth-first order: the children of its `k`-th split are
    its nodes ``2 k + 1`` and ``2 k + 2``. A row goes to the second if its score on the node's
    `member` reaches the `threshold`. A leaf has the member `LEAF`. `threshold` has an entry for
    each split, and `vote` for each leaf.
    """

    sizes: Counts = field(default_factory=_no_nodes)
    member: Counts = field(default_factory=_no_nodes)
    threshold: Floats = field(default_factory=lambda: np.zeros(0))
    vote: Counts = field(default_factory=_no_nodes)
    weight: float = 1.0

    @classmethod
    def joined(cls, forests: Sequence[Self]) -> Self:
        """Return the trees of all `forests` as one."""
        parts = ((one.sizes, one.member, one.threshold, one.vote) for one in forests)
        sizes, member, threshold, vote = map(np.concatenate, zip(*parts, strict=True))
        return cls(sizes, member, threshold, vote)

    @property
    def tested(self) -> Counts:
        """The member of each split."""
        return self.member[self.member != LEAF]

    def children(self) -> Counts:
        """Return the position of each split's first child, and each leaf's own."""
        is_split = self.member != LEAF
        # A tree has one node more than twice its splits.
        earlier_trees = np.repeat(np.arange(len(self.sizes)), self.sizes)
        first = 2 * np.cumsum(is_split) - 1 + earlier_trees
        return np.where(is_split, first, np.arange(len(first)))

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, under the keys of the saved-model format."""
        arrays = {key: getattr(self, key).tolist() for key in ("sizes", "member", "threshold")}
        return arrays | {"vote": self.vote.tolist(), "weight": float(self.weight)}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], n_members: int) -> Self:
        """Rebuild a forest on `n_members` members, or raise a ValueError."""
        sizes, member, vote = (np.array(saved[k], np.int64) for k in ("sizes", "member", "vote"))
        threshold, weight = np.array(saved["threshold"], dtype=float), float(saved["weight"])
        forest, is_split = cls(sizes, member, threshold, vote, weight), member != LEAF
        if (
            sizes.ndim != 1
            or (sizes < 1).any()
            or member.shape != (sum(sizes.tolist()),)
            or (threshold.shape, vote.shape) != ((is_split.sum(),), ((~is_split).sum(),))
            or (2 * np.cumsum(is_split)[np.cumsum(sizes) - 1] != np.cumsum(sizes - 1)).any()
            or (forest.children() <= np.arange(len(member)))[is_split].any()
        ):
            raise ValueError("The nodes of its forest do not form trees.")
        if ((member < LEAF) | (member >= n_members)).any():
            raise ValueError("A tree tests a member that the model does not have.")
        if not np.isfinite([weight, *threshold]).all() or (vote != vote.clip(0, FULL_VOTE)).any():
            raise ValueError("A threshold or a vote of its forest is out of range.")
        return forest


class ForestVoter:
    """A forest compiled for bins, on which split `s` holds if ``bins[source[s]] >= cut[s]``."""

    def __init__(self, forest: Forest, source: Positions, cut: Bytes) -> None:
        is_split = forest.member != LEAF
        # A node is one word: from the top, its child, its row of bins, and the highest failing bin.
        tests = np.full(len(is_split), 0xFF, np.uint64)
        tests[is_split] = source.astype(np.uint64) << np.uint64(8) | cut - np.uint64(1)
        self._nodes = forest.children().astype(np.uint64) << np.uint64(32) | tests
        self._votes = np.zeros(len(is_split), np.int16)
        self._votes[~is_split] = forest.vote
        self._roots = np.cumsum(forest.sizes) - forest.sizes

    def probabilities(self, bins: Bytes) -> Floats:
        """Return each row's mean vote, from 0 to 1."""
        totals = _sum_votes(bins, self._roots, self._nodes, self._votes)
        return totals / (FULL_VOTE * len(self._roots))


def vote_log_odds(probabilities: Floats) -> Floats:
    """Return the log-odds of a forest's mean votes."""
    squeezed = _LEAST_PROBABILITY + (1 - 2 * _LEAST_PROBABILITY) * probabilities
    return np.round(logit(squeezed), _DECIMALS)


@kernel
def _sum_votes(bins: Bytes, roots: Counts, nodes: Any, votes: Any) -> Counts:
    """Walk all rows down a tree side by side, without a branch that depends on a row."""
    n_rows = bins.shape[1]
    totals = np.zeros(n_rows, np.int64)
    rows, at = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32)
    for root in roots:
        for row in range(n_rows):
            rows[row], at[row] = row, root
        # A lone leaf tests nothing, and there may be no bins at all.
        active = n_rows if nodes[root] >> np.uint64(32) != root else 0
        for row in range(active, n_rows):
            totals[row] += votes[root]
        while active:
            for _ in range(_STEPS):
                for i in range(active):
                    node = nodes[at[i]]
                    value = bins[np.uint32(node) >> np.uint32(8), rows[i]]
                    at[i] = np.uint32(node >> np.uint64(32)) + np.uint32(value > np.uint8(node))
            kept = np.uint64(0)
            for i in range(active):
                row, position = rows[i], at[i]
                totals[row] += votes[position]
                rows[kept], at[kept] = row, position
                kept += np.uint64(np.uint8(nodes[position]) != 0xFF)
            active = int(kept)
    return totals
