"""Newton boosting of chains under the log loss, with a histogram split search.

A chain is a regression tree with one path: each split makes one child a leaf, and splits the other
again. A leaf's value is the regularised Newton step ``G / (H + l2_penalty)`` times the learning
rate. Here and in the names below, the gradient is that of the log-likelihood, ``y - p``, and the
Hessian is that of the loss, ``p * (1 - p)``; G and H are their weighted sums over a leaf.

A chain is stored as nested conjunctive rules. The first leaf's value goes to the intercept, and
each prefix of the path has the difference between two successive leaves as its weight.
"""

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.ensemble.histograms import HISTOGRAM_SHAPE, fill_histograms

MEMBER, THRESHOLD, AT_LEAST, WEIGHT, GAIN = range(5)
"""The fields of a split. The path goes on where ``(bins[MEMBER] > THRESHOLD) == AT_LEAST``."""
N_FIELDS = 5
RISING_STEP = 2
"""The constraint that a split's upper child has the larger Newton step, whatever follows."""


def log_loss(log_odds: Floats, y: Booleans, row_weights: Floats) -> float:
    """Return the weighted sum of the rows' log losses."""
    against = np.where(y, -log_odds, log_odds)
    # This is `numpy.logaddexp`, which is several times as slow.
    losses = np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
    return float((row_weights * losses).sum())


@kernel
def boost_chains(
    bins: NDArray[np.uint8],
    places: Counts,
    n_thresholds: Counts,
    constraints: Counts,
    y: Booleans,
    row_weights: Floats,
    bag: NDArray[np.uint32],
    cumulative_weights: Floats,
    members_per_split: int,
    thresholds_per_split: int,
    subsample: float,
    learning_rate: float,
    l2_penalty: float,
    min_leaf_rows: int,
    rng_state: NDArray[np.uint64],
    log_odds: Floats,
    chains: Floats,
    resolution: float,
) -> float:
    """Run one boosting iteration per chain, and return the sum of the chains' intercepts.

    The splits go to `chains`, of shape (chains, max_depth, N_FIELDS), where a `MEMBER` of -1 marks
    an unused one. `log_odds` is updated in place, for the rows outside `bag` too. Member `m` has
    the bins ``bins[places[m]]``.

    Each chain is fitted on a random `subsample` of `bag`. Each split is the best on
    `members_per_split` members, drawn by `cumulative_weights`, at about `thresholds_per_split`
    evenly spaced thresholds with a random offset. The child to split next is drawn in proportion to
    its sum of squared gradients. Probabilities are rounded to `resolution`, unless that is 0.

    A member's constraint is 0 for none, `RISING_STEP`, or the monotonic constraint 1 or -1. Under
    those, the leaf of a split bounds all later leaves, so the whole chain is monotonic.
    """
    # The current node holds `sample[:n_sample]` of the subsample, and `node[:n_node]` of all rows.
    sample, node = np.empty(len(bag), np.uint32), np.empty(len(y), np.uint32)
    gradient, hessian = np.empty(len(bag)), np.empty(len(bag))
    histograms, children = np.empty((members_per_split, *HISTOGRAM_SHAPE)), np.empty((2, 3))
    candidates, phases = np.empty(members_per_split, np.int64), np.empty(members_per_split)
    intercept = 0.0
    for chain in chains:
        n_sample = 0
        for row in bag:
            sample[n_sample] = row
            n_sample += uniform(rng_state) < subsample
        node_gradient = node_hessian = 0.0
        for i in range(n_sample):
            p = 1 / (1 + np.exp(-log_odds[sample[i]]))
            if resolution:
                p = np.rint(p / resolution) * resolution
            weight = row_weights[sample[i]]
            gradient[i], hessian[i] = weight * (y[sample[i]] - p), weight * p * (1 - p)
            node_gradient += gradient[i]
            node_hessian += hessian[i]
        n_node = len(y)
        for i in range(n_node):
            node[i] = i
        depth = 0
        previous_leaf, lowest, highest = 0.0, -np.inf, np.inf
        while True:
            # The histogram split search. It finds nothing at the maximum depth.
            gain, member, threshold = 1e-12, -1, -1
            n_drawn = members_per_split if depth < len(chain) else 0
            for k in range(n_drawn):
                draw = uniform(rng_state) * cumulative_weights[-1]
                candidates[k] = np.searchsorted(cumulative_weights, draw, side="right")
                phases[k] = uniform(rng_state)
            fill_histograms(
                bins, places, n_thresholds, candidates[:n_drawn], sample[:n_sample], gradient,
                hessian, histograms,
            )  # fmt: skip
            for k in range(n_drawn):
                drawn, histogram = candidates[k], histograms[k]
                stride = max(1, n_thresholds[drawn] // thresholds_per_split)
                offset = int(phases[k] * stride)
                found = _best_split(
                    histogram, n_thresholds[drawn], offset, stride, constraints[drawn], l2_penalty,
                    min_leaf_rows,
                )  # fmt: skip
                if found[0] > gain:
                    gain, member, threshold = found[0], drawn, found[1]

            # The next leaf is one child of the split or, without a split, the node itself.
            column, at_least = bins[places[max(member, 0)]], False
            if member >= 0:
                children[:] = 0.0
                for i in range(n_sample):
                    side = int(column[sample[i]] > threshold)
                    children[side, 0] += gradient[i]
                    children[side, 1] += hessian[i]
                    children[side, 2] += gradient[i] * gradient[i]
                at_least = uniform(rng_state) * (children[0, 2] + children[1, 2]) < children[1, 2]
                other = 1 - at_least
                leaf = learning_rate * children[other, 0] / (children[other, 1] + l2_penalty)
                node_gradient, node_hessian = children[int(at_least), 0], children[int(at_least), 1]
            else:
                leaf = learning_rate * node_gradient / (node_hessian + l2_penalty)
            leaf = min(max(leaf, lowest), highest)
            if member >= 0 and abs(constraints[member]) == 1:
                if at_least == (constraints[member] > 0):
                    lowest = leaf
                else:
                    highest = leaf
            if depth:
                chain[depth - 1, WEIGHT] = leaf - previous_leaf
            else:
                intercept += leaf

            # Apply the node's rule to the log-odds, and descend into the child that is no leaf.
            kept = 0
            for i in range(n_node):
                row = node[i]
                log_odds[row] += leaf - previous_leaf
                node[kept] = row
                kept += (column[row] > threshold) == at_least
            if member < 0:
                break
            n_node, kept, previous_leaf = kept, 0, leaf
            for i in range(n_sample):
                row = sample[i]
                sample[kept], gradient[kept], hessian[kept] = row, gradient[i], hessian[i]
                kept += (column[row] > threshold) == at_least
            n_sample = kept
            split = chain[depth]
            split[MEMBER], split[THRESHOLD] = member, threshold
            split[AT_LEAST], split[GAIN] = at_least, gain
            depth += 1
        chain[depth:, MEMBER] = -1
    return intercept


@kernel
def _best_split(
    histogram: Floats,
    n_thresholds: int,
    offset: int,
    stride: int,
    constraint: int,
    l2_penalty: float,
    min_leaf_rows: int,
) -> tuple[float, int]:
    """Return the largest second-order gain among every `stride`-th threshold, and that threshold.

    `histogram` has the gradient, Hessian and row count of each bin. The Newton steps must differ
    between the lower and the upper child with the sign of `constraint`, unless that is 0.
    """
    gradient = hessian = count = 0.0
    for bin_ in range(n_thresholds + 1):
        gradient += histogram[bin_, 0]
        hessian += histogram[bin_, 1]
        count += histogram[bin_, 2]
    parent_score = gradient * gradient / (hessian + l2_penalty)
    best_gain, best_threshold = 0.0, -1
    lower_gradient = lower_hessian = lower_count = 0.0
    for threshold in range(n_thresholds):
        lower_gradient += histogram[threshold, 0]
        lower_hessian += histogram[threshold, 1]
        lower_count += histogram[threshold, 2]
        if threshold != offset:
            continue
        offset += stride
        lower_step = lower_gradient / (lower_hessian + l2_penalty)
        upper_step = (gradient - lower_gradient) / (hessian - lower_hessian + l2_penalty)
        gain = lower_step * lower_gradient + upper_step * (gradient - lower_gradient) - parent_score
        if (
            gain > best_gain
            and min_leaf_rows <= lower_count <= count - min_leaf_rows
            and (constraint == 0 or constraint * (upper_step - lower_step) > 0)
        ):
            best_gain, best_threshold = gain, threshold
    return best_gain, best_threshold


@kernel
def uniform(state: NDArray[np.uint64]) -> float:
    """Draw from [0, 1) by SplitMix64. Each bag has its own state, so threads change no draw."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
