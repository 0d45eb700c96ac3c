"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006) on the members, bag by bag.

Boosted chains are shallow and smooth. These trees are grown until their leaves are pure or tiny, so
they remember small neighbourhoods, and they make other errors. For privacy, a leaf has at least
`MIN_CELL_ROWS` rows.

A split is the best of a few members, each at one random threshold. The impurity of a node is
``sqrt(positives * negatives)`` (Kearns and Mansour 1996), by which the order of splits depends only
on their points in ROC space, and not on the balance of the classes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel, kernel
from rocfront.core.duplicates import TrainingSet
from rocfront.core.privacy import MIN_CELL_ROWS
from rocfront.ensemble.bagging import FOLDS, Map
from rocfront.ensemble.binning import BaggedBins
from rocfront.ensemble.boosting import RISING_STEP, uniform
from rocfront.ensemble.forest import FULL_VOTE, LEAF, Forest, ForestVoter, vote_log_odds
from rocfront.ensemble.sampling import MemberSampling
from rocfront.ensemble.thresholds import Bytes, Positions

_TREES = 100
_MAX_MEMBERS_PER_SPLIT, _DRAWS_PER_MEMBER = 40, 4
# A node is split if it has this many rows, and this share of its tree's, which bounds the size.
_MIN_SPLIT_ROWS, _MIN_SPLIT_SHARE = 2 * MIN_CELL_ROWS, 1 / 1500
_MAX_ROWS_PER_TREE = 30_000
# Weights become whole numbers up to this, whose sums are exact and can be vectorised.
_LARGEST_WEIGHT = 2**15


class BaggedForest(NamedTuple):
    """The trees of each bag, and each row's out-of-bag log-odds."""

    bags: list[Forest]
    out_of_bag: Floats


def fit_forest(
    binned: BaggedBins,
    training: TrainingSet,
    out_of_bag: Booleans,
    sampling: MemberSampling,
    rng: np.random.Generator,
    map_: Map = map,
) -> BaggedForest:
    """Grow the same number of trees on each bag of `draw_bags`."""
    y, n_trees = training.y, _TREES // len(out_of_bag)
    weights = np.ceil(training.weights / training.weights.max() * _LARGEST_WEIGHT).astype(np.int32)
    states = rng.integers(2**63, size=(len(out_of_bag), 1), dtype=np.uint64)

    def grow(bag: int) -> tuple[Forest, Floats]:
        probabilities, places = sampling.probabilities[bag], binned.places[bag]
        per_split = min(round(2 * np.sqrt(np.count_nonzero(probabilities))), _MAX_MEMBERS_PER_SPLIT)
        rows, draws = np.flatnonzero(~out_of_bag[bag]), np.random.default_rng(states[bag])
        trees = []
        for _ in range(n_trees):
            drawn = rows
            if len(rows) > _MAX_ROWS_PER_TREE:
                drawn = np.sort(draws.choice(rows, _MAX_ROWS_PER_TREE, replace=False))
            min_rows = max(_MIN_SPLIT_ROWS, int(_MIN_SPLIT_SHARE * len(drawn)))
            tree = grow_tree(
                binned.bins, places, sampling.constraints, y, weights, drawn.astype(np.uint32),
                np.cumsum(probabilities), per_split, min_rows, states[bag],
            )  # fmt: skip
            trees.append(tree)
        member, value = np.hstack(trees)
        tested, edge = member[member != LEAF], value[member != LEAF]
        sizes = np.array([tree.shape[1] for tree in trees])
        forest = Forest(sizes, member, binned.thresholds[tested, edge], value[member == LEAF])
        voter = ForestVoter(forest, places[tested].astype(np.uint32), (edge + 1).astype(np.uint8))
        return forest, voter.probabilities(binned.bins.compress(out_of_bag[bag], axis=1))

    forests, by_bag = zip(*map_(grow, range(len(out_of_bag))), strict=True)
    votes = np.bincount(np.nonzero(out_of_bag)[1], np.concatenate(by_bag))
    return BaggedForest(list(forests), vote_log_odds(votes / (len(out_of_bag) // FOLDS)))


@kernel
def grow_tree(
    bins: Bytes,
    places: Counts,
    constraints: Counts,
    y: Booleans,
    weights: NDArray[np.int32],
    rows: Positions,
    cumulative_weights: Floats,
    members_per_split: int,
    min_split_rows: int,
    rng_state: NDArray[np.uint64],
) -> Counts:
    """Return a tree on `rows`, which it reorders, in shape (2, nodes) and the order of a `Forest`.

    A split has its member and the highest bin of its first child. A leaf has `LEAF` and its vote.
    Member `m` has the bins ``bins[places[m]]``. Under `RISING_STEP`, the second child must have the
    larger share of positives.
    """
    tree = np.empty((2, 2 * len(rows) + 1), np.int64)
    bounds = np.empty((tree.shape[1], 2), np.int64)
    bounds[0, 0], bounds[0, 1] = 0, len(rows)
    values, spare = np.empty(len(rows), np.uint8), np.empty(len(rows), np.uint32)
    all_weights, positive_weights = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    node, n_nodes = 0, 1
    while node < n_nodes:
        start, end = bounds[node, 0], bounds[node, 1]
        own, size = rows[start:end], end - start
        total = positives = 0
        for i in range(size):
            all_weights[i], positive_weights[i] = weights[own[i]], weights[own[i]] * y[own[i]]
            total += all_weights[i]
            positives += positive_weights[i]
        member, edge, least, tried = LEAF, 0, np.inf, 0
        is_splittable = size >= min_split_rows and 0 < positives < total
        for _ in range(_DRAWS_PER_MEMBER * members_per_split * is_splittable):
            draw = uniform(rng_state) * cumulative_weights[-1]
            drawn = np.searchsorted(cumulative_weights, draw, side="right")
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
                n_lower, n_upper = n_lower + 1 - is_upper, n_upper + is_upper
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
