"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006) on the members, bag by bag.

Boosted chains are shallow and smooth. These trees are grown until their leaves are pure or tiny, so
they fit small neighbourhoods, and they make other errors. For privacy, a leaf has at least
`MIN_CELL_ROWS` rows.

A split is the best of a few members, each at one random threshold. The impurity of a node is
``sqrt(positives * negatives)`` (Kearns and Mansour 1996), by which the order of splits depends only
on their points in ROC space, and not on the balance of the classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel, kernel
from rocfront.core.privacy import MIN_CELL_ROWS
from rocfront.ensemble.bags import (
    RISING_STEP,
    Bags,
    BagView,
    MemberSampling,
    Settings,
    draw_member,
    uniform,
)
from rocfront.saved_values import read_float, read_floats, read_integers, require
from rocfront.trees.binning import Bytes, Positions

LEAF = -1
FULL_VOTE = 1000
"""A leaf's vote is its share of positives in thousandths, so that sums of votes are exact."""

_TREES = 100
_MAX_MEMBERS_PER_SPLIT, _DRAWS_PER_MEMBER = 40, 4
# A node is split if it has this many rows, and this share of its tree's, which bounds the size.
_MIN_SPLIT_ROWS, _MIN_SPLIT_SHARE = 2 * MIN_CELL_ROWS, 1 / 1500
_MAX_ROWS_PER_TREE = 30_000
# Weights become whole numbers up to this, whose sums are exact and can be vectorised.
_LARGEST_WEIGHT = 2**15
# No probability is nearer to 0 or 1 than this, so a unanimous vote has finite log-odds.
_LEAST_PROBABILITY = 0.01
# Rounding hides the last digit of the logarithm, which depends on the processor.
_DECIMALS = 6
# A row that has reached a leaf stays there, and is taken out only after so many steps.
_STEPS = 3


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees in flat arrays, whose mean vote adds `weight` times its log-odds to a score.

    Tree `t` has ``sizes[t]`` nodes, in breadth-first order: the children of its `k`-th split are
    its nodes ``2 k + 1`` and ``2 k + 2``. A row goes to the second if its score on the node's
    `member` reaches the `threshold`. A leaf has the member `LEAF`. `threshold` has an entry for
    each split, and `vote` for each leaf.
    """

    sizes: Counts
    member: Counts
    threshold: Floats
    vote: Counts
    weight: float = 1.0

    @classmethod
    def joined(cls, forests: Sequence[Self], weight: float = 1.0) -> Self:
        """Return the trees of all `forests` as one."""
        parts = ((one.sizes, one.member, one.threshold, one.vote) for one in forests)
        sizes, member, threshold, vote = map(np.concatenate, zip(*parts, strict=True))
        return cls(sizes, member, threshold, vote, weight)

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
        member = read_integers(saved["member"], "member", low=LEAF, below=n_members)
        is_split = member != LEAF
        sizes = read_integers(saved["sizes"], "sizes", low=1, below=len(member) + 1)
        forest = cls(
            sizes,
            member,
            read_floats(saved["threshold"], "threshold", (int(is_split.sum()),)),
            read_integers(saved["vote"], "vote", (int((~is_split).sum()),), below=FULL_VOTE + 1),
            read_float(saved["weight"], "weight"),
        )
        require(
            0 < sizes.sum() == len(member)
            and (2 * np.cumsum(is_split)[np.cumsum(sizes) - 1] == np.cumsum(sizes - 1)).all()
            and (forest.children() > np.arange(len(member)))[is_split].all(),
            "The nodes of its forest do not form trees.",
        )
        return forest


def fit_forest(
    bags: Bags, sampling: MemberSampling, settings: Settings
) -> tuple[list[Forest], Floats]:
    """Return equally many trees for each bag, and each row's out-of-bag log-odds."""
    training, out_of_bag, binned = bags
    weights = np.ceil(training.weights / training.weights.max() * _LARGEST_WEIGHT).astype(np.int32)
    y = training.y
    states = bags.random_states(settings.rng)

    def grow(bag: int) -> tuple[Forest, Floats]:
        probabilities = sampling.probabilities[bag]
        members = bags.view(bag, sampling.constraints, probabilities)
        per_split = min(round(2 * np.sqrt(np.count_nonzero(probabilities))), _MAX_MEMBERS_PER_SPLIT)
        rows = np.flatnonzero(~out_of_bag[bag])
        rng = np.random.default_rng(states[bag])
        trees = []
        for _ in range(_TREES // len(out_of_bag)):
            drawn = rows
            if len(rows) > _MAX_ROWS_PER_TREE:
                drawn = np.sort(rng.choice(rows, _MAX_ROWS_PER_TREE, replace=False))
            min_rows = max(_MIN_SPLIT_ROWS, int(_MIN_SPLIT_SHARE * len(drawn)))
            own = drawn.astype(np.uint32)
            trees.append(grow_tree(members, y, weights, own, per_split, min_rows, states[bag]))
        member, value = np.hstack(trees)
        tested, edge = member[member != LEAF], value[member != LEAF]
        sizes = np.array([tree.shape[1] for tree in trees])
        forest = Forest(sizes, member, binned.thresholds[tested, edge], value[member == LEAF])
        voter = ForestVoter(
            forest, members.places[tested].astype(np.uint32), (edge + 1).astype(np.uint8)
        )
        return forest, voter.probabilities(binned.bins.compress(out_of_bag[bag], axis=1))

    forests, by_bag = zip(*settings.map(grow, range(len(out_of_bag))), strict=True)
    votes = np.bincount(np.nonzero(out_of_bag)[1], np.concatenate(by_bag))
    return list(forests), vote_log_odds(votes / bags.partitions)


@kernel
def grow_tree(
    members: BagView,
    y: Booleans,
    weights: NDArray[np.int32],
    rows: Positions,
    members_per_split: int,
    min_split_rows: int,
    rng_state: NDArray[np.uint64],
) -> Counts:
    """Return a tree on `rows`, which it reorders, in shape (2, nodes) and the order of a `Forest`.

    A split has its member and the highest bin of its first child. A leaf has `LEAF` and its vote.
    Under `RISING_STEP`, the second child must have the larger share of positives.
    """
    bins, _, places, constraints, cumulative_probabilities = members
    tree = np.empty((2, 2 * len(rows) + 1), np.int64)
    bounds = np.empty((tree.shape[1], 2), np.int64)
    bounds[0, 0], bounds[0, 1] = 0, len(rows)
    values, spare = np.empty(len(rows), np.uint8), np.empty(len(rows), np.uint32)
    all_weights, positive_weights = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    node, n_nodes = 0, 1
    while node < n_nodes:
        start, end = bounds[node, 0], bounds[node, 1]
        own = rows[start:end]
        size = end - start
        total = positives = 0
        for i in range(size):
            all_weights[i] = weights[own[i]]
            positive_weights[i] = weights[own[i]] * y[own[i]]
            total += all_weights[i]
            positives += positive_weights[i]
        member, edge, least = LEAF, 0, np.inf
        tried = 0
        is_splittable = size >= min_split_rows and 0 < positives < total
        for _ in range(_DRAWS_PER_MEMBER * members_per_split if is_splittable else 0):
            drawn = draw_member(cumulative_probabilities, rng_state)
            place = places[drawn]
            for i in range(size):
                values[i] = bins[place, own[i]]
            cut, upper_rows, upper, upper_positives = _random_split(
                values, all_weights, positive_weights, size, uniform(rng_state)
            )
            lower, lower_positives = float(total - upper), float(positives - upper_positives)
            is_rising = upper_positives * lower > lower_positives * upper
            is_small = min(upper_rows, size - upper_rows) < MIN_CELL_ROWS
            if is_small or (constraints[drawn] == RISING_STEP and not is_rising):
                continue
            impurity = np.sqrt(lower_positives * (lower - lower_positives))
            impurity += np.sqrt(float(upper_positives) * (upper - upper_positives))
            if impurity < least:
                member, edge, least = drawn, cut, impurity
            tried += 1
            if tried == members_per_split:
                break
        tree[0, node] = member
        tree[1, node] = edge if member != LEAF else round(FULL_VOTE * positives / max(total, 1))
        if member != LEAF:
            n_lower = n_upper = 0
            for i in range(size):
                own[n_lower] = spare[n_upper] = row = own[i]
                is_upper = bins[places[member], row] > edge
                n_lower += 1 - is_upper
                n_upper += is_upper
            for i in range(n_upper):
                own[n_lower + i] = spare[i]
            bounds[n_nodes, 0], bounds[n_nodes + 1, 1] = start, end
            bounds[n_nodes, 1] = bounds[n_nodes + 1, 0] = start + n_lower
            n_nodes += 2
        node += 1
    return tree[:, :n_nodes].copy()


@inner_kernel
def _random_split(
    values: Bytes,
    weights: NDArray[np.int32],
    positive_weights: NDArray[np.int32],
    size: int,
    draw: float,
) -> tuple[int, int, int, int]:
    """Cut the range of ``values[:size]`` at the share `draw`, and sum rows and weights above it."""
    low = high = values[0]
    for i in range(size):
        low, high = min(low, values[i]), max(high, values[i])
    cut = np.uint8(low + draw * (high - low))
    upper_rows = upper = upper_positives = 0
    for i in range(size if low < high else 0):
        upper_rows += values[i] > cut
        upper += weights[i] if values[i] > cut else 0
        upper_positives += positive_weights[i] if values[i] > cut else 0
    return int(cut), upper_rows, upper, upper_positives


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
