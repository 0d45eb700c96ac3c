"""Out-of-bag soft labels and synthetic rows, which regularise the rule search.

A search that tries thousands of rules on a few hundred labels overfits them. So it distils a forest
as well: randomised trees are grown on class-balanced bootstrap samples, and each row's label is
mixed with their out-of-bag prediction. The trees also label synthetic rows, which are real rows
with some values swapped for those of another row. With groups, a bootstrap sample is of groups, and
a row is out of bag only if its whole group is.
"""

from typing import NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel, kernel_without_allocation
from rocfront.core.duplicates import TrainingSet
from rocfront.rule_search.columns import SUBSETS, BinnedTable
from rocfront.trees.binning import MISSING_BIN, Bytes

_MAX_MINORITY_ROWS = 2000
"""With more rows than this in each class, the hard labels are used as they are."""

_TREES, _LEAF_ROWS = 100, 3
_SPLITS_PER_SQRT_COLUMN = 6
_SYNTHETIC_PER_ROW, _MAX_SYNTHETIC = 8, 4000
_SWAP_RATE = 0.2
_SYNTHETIC_WEIGHT = 0.15
_HARD_LABEL_WEIGHT = 0.5


class SoftLabelledRows(NamedTuple):
    """Bins in shape (columns, rows), and each row's weight as a negative and as a positive."""

    indices: Bytes
    negative: Floats
    positive: Floats


def soft_label(
    binned: BinnedTable, training: TrainingSet, rng: np.random.Generator
) -> SoftLabelledRows | None:
    """Return the real rows with soft labels, then the synthetic rows; or None if that is no use."""
    columns, rows = binned.indices.shape
    y, groups = training.y, training.groups
    totals = np.bincount(y, training.weights)
    minority = min(round(totals.min()), _MAX_MINORITY_ROWS)
    if training.sizes.min() > _MAX_MINORITY_ROWS or minority <= _LEAF_ROWS:
        return None
    classes = [np.flatnonzero(~y), np.flatnonzero(y)]
    weights = training.weights / totals[y.astype(np.intp)]

    def balanced_bootstrap(*shape: int, mass: Floats = weights) -> Counts:
        """Draw equally many rows of each class, with replacement."""
        return np.concatenate([own[_draw(mass[own], shape, rng)] for own in classes], axis=-1)

    per_class = min(min(_SYNTHETIC_PER_ROW, columns) * rows, _MAX_SYNTHETIC) // 2
    bases = binned.indices[:, balanced_bootstrap(per_class)]
    donors = binned.indices[:, rng.permutation(balanced_bootstrap(per_class))]
    is_swapped = rng.random((2 * per_class, columns), dtype=np.float32).T < _SWAP_RATE
    indices = np.ascontiguousarray(np.hstack([binned.indices, np.where(is_swapped, donors, bases)]))

    units = np.arange(indices.shape[1])
    trees = min(_TREES, rows)
    if groups is None:
        bags = balanced_bootstrap(trees, minority)
    else:
        units[:rows] = groups
        # A Poisson bootstrap of the groups.
        masses = (weights * rng.poisson(size=groups.max() + 1)[groups] for _ in range(trees))
        bags = np.array([balanced_bootstrap(minority, mass=mass) for mass in masses])
    n_splits = int(_SPLITS_PER_SQRT_COLUMN * columns**0.5)
    seed = int(rng.integers(2**62))
    is_ordered = binned.allowed != SUBSETS
    sums, n_trees = _out_of_bag_predictions(indices, is_ordered, y, units, bags, n_splits, seed)

    soft = sums / np.maximum(n_trees, 1)
    soft[:rows] += np.where(n_trees[:rows] > 0, _HARD_LABEL_WEIGHT, 1) * (y - soft[:rows])
    synthetic_weights = np.full(2 * per_class, _SYNTHETIC_WEIGHT / per_class)
    weights = np.append(weights * (1 - _SYNTHETIC_WEIGHT), synthetic_weights)
    negative, positive = weights * (1 - soft), weights * soft
    return SoftLabelledRows(indices, negative / negative.sum(), positive / positive.sum())


def _draw(mass: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Counts:
    """Draw positions in proportion to `mass`, or uniformly if there is none."""
    if not np.ptp(mass):
        return rng.integers(len(mass), size=shape)
    return rng.choice(len(mass), shape, p=mass / mass.sum())


def _out_of_bag_predictions(
    by_column: Bytes,
    is_ordered: Booleans,
    y: Booleans,
    units: Counts,
    bags: Counts,
    n_splits: int,
    seed: int,
) -> tuple[Floats, Floats]:
    """Grow a tree per bag. Return each row's sum of out-of-bag predictions, and their number.

    Rows with equal `units` are out of bag together.
    """
    sums, n_trees = np.zeros((2, len(units)))
    scratch = np.zeros((2, len(units)), np.int64)
    nodes = np.empty((bags.shape[1], 4), np.int64)
    _grow_trees(
        by_column, is_ordered, y, units, bags, n_splits, seed, scratch, nodes, sums, n_trees
    )
    return sums, n_trees


@kernel_without_allocation
def _grow_trees(
    by_column: Bytes,
    is_ordered: Booleans,
    y: Booleans,
    units: Counts,
    bags: Counts,
    n_splits: int,
    seed: int,
    scratch: Counts,
    nodes: Counts,
    sums: Floats,
    n_trees: Floats,
) -> None:
    """Add each tree's out-of-bag predictions to `sums`, and count them in `n_trees`.

    Each node takes the best of `n_splits` random splits, by the decrease in Gini impurity. A leaf
    predicts its share of positives. Rows are routed as the tree grows, so no tree is stored.
    `nodes` is a stack, in which a node is a range of its bag and a range of the other rows.
    """
    out_of_bag, last_bag = scratch[0], scratch[1]
    for tree in range(len(bags)):
        bag = bags[tree]
        for row in bag:
            last_bag[units[row]] = tree + 1
        count = 0
        for row in range(len(units)):
            out_of_bag[count] = row
            count += last_bag[units[row]] <= tree
        nodes[0, 0], nodes[0, 1], nodes[0, 2], nodes[0, 3] = 0, len(bag), 0, count
        top = 0
        while top >= 0:
            low, high, first, last = nodes[top, 0], nodes[top, 1], nodes[top, 2], nodes[top, 3]
            in_node, to_predict = bag[low:high], out_of_bag[first:last]
            size = high - low
            positives = 0
            for row in in_node:
                positives += y[row]
            best_gain = -1.0
            best_column = best_start = best_stop = 0
            is_splittable = 0 < positives < size and size > _LEAF_ROWS and first < last
            for _ in range(n_splits if is_splittable else 0):
                # One step of Knuth's linear congruential generator picks a column, and two rows
                # to split between. A category or a missing value is split from all the rest.
                seed = (seed * 6364136223846793005 + 1442695040888963407) & (2**63 - 1)
                j = (seed >> 43) * len(by_column) >> 20
                column = by_column[j]
                start = stop = np.int64(column[in_node[((seed >> 29) & 16383) * size >> 14]])
                if is_ordered[j] and start != MISSING_BIN:
                    other = np.int64(column[in_node[((seed >> 15) & 16383) * size >> 14]])
                    start, stop = (start + other + 1) // 2, np.int64(255)
                left_rows = left_positives = 0
                for row in in_node:
                    passes = (column[row] >= start) & (column[row] <= stop)
                    left_rows += passes
                    left_positives += passes & y[row]
                if 0 < left_rows < size:
                    excess = left_positives - left_rows * positives / size
                    gain = excess**2 / (left_rows * (size - left_rows))
                    if gain > best_gain:
                        best_gain = gain
                        best_column, best_start, best_stop = j, int(start), int(stop)
            if best_gain >= 0:
                column = by_column[best_column]
                middle = low + _partition(in_node, column, best_start, best_stop)
                split = first + _partition(to_predict, column, best_start, best_stop)
                nodes[top, 1], nodes[top, 3] = middle, split
                top += 1
                nodes[top, 0], nodes[top, 1] = middle, high
                nodes[top, 2], nodes[top, 3] = split, last
            else:
                for row in to_predict:
                    sums[row] += positives / size
                    n_trees[row] += 1
                top -= 1


@inner_kernel
def _partition(rows: Counts, column: Bytes, start: int, stop: int) -> int:
    """Move the rows in the bins from `start` to `stop` to the front, and count them."""
    count = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[count] = rows[count], row
        count += (column[row] >= start) & (column[row] <= stop)
    return count
