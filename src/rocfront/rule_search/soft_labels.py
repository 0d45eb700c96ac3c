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
from rocfront.compiled import kernel
from rocfront.core.duplicates import TrainingSet
from rocfront.rule_search.binning import MISSING_BIN, BinIndices, BinnedColumns

_MAX_MINORITY_ROWS = 2000
"""With more rows than this in each class, the hard labels are used as they are."""

_TREES, _LEAF_ROWS = 100, 3
_SPLITS_PER_SQRT_COLUMN = 6
_SYNTHETIC_PER_ROW, _MAX_SYNTHETIC = 8, 4000
_SWAP_RATE = 0.2
_SYNTHETIC_WEIGHT = 0.15
_HARD_LABEL_WEIGHT = 0.5


class SoftLabelledRows(NamedTuple):
    """Binned rows, with each one's weight as a negative and as a positive. Both sum to 1."""

    indices: BinIndices
    negative: Floats
    positive: Floats


def soft_label(
    binned: BinnedColumns, training: TrainingSet, rng: np.random.Generator
) -> SoftLabelledRows | None:
    """Return the real rows with soft labels, then the synthetic rows; or None if that is no use."""
    (rows, columns), y, groups = binned.indices.shape, training.y, training.groups
    classes = [np.flatnonzero(~y), np.flatnonzero(y)]
    totals = np.bincount(y, training.weights)
    weights = training.weights / totals[y.astype(np.intp)]
    minority = min(round(totals.min()), _MAX_MINORITY_ROWS)
    if training.sizes.min() > _MAX_MINORITY_ROWS or minority <= _LEAF_ROWS:
        return None

    def balanced_bootstrap(*shape: int, mass: Floats = weights) -> Counts:
        """Draw equally many rows of each class, with replacement."""
        return np.concatenate([c[_draw(mass[c], shape, rng)] for c in classes], axis=-1)

    half = min(min(_SYNTHETIC_PER_ROW, columns) * rows, _MAX_SYNTHETIC) // 2
    bases = binned.indices[balanced_bootstrap(half)]
    donors = binned.indices[rng.permutation(balanced_bootstrap(half))]
    synthetic = np.where(rng.random(bases.shape, dtype=np.float32) < _SWAP_RATE, donors, bases)
    indices = np.concatenate([binned.indices, synthetic])
    units, trees = np.arange(len(indices)), min(_TREES, rows)
    if groups is None:
        bags = balanced_bootstrap(trees, minority)
    else:
        units[:rows] = groups
        # A Poisson bootstrap of the groups.
        masses = (weights * rng.poisson(size=groups.max() + 1)[groups] for _ in range(trees))
        bags = np.array([balanced_bootstrap(minority, mass=mass) for mass in masses])
    n_splits, seed = int(_SPLITS_PER_SQRT_COLUMN * columns**0.5), int(rng.integers(2**62))
    sums, n_trees = _out_of_bag_predictions(
        np.ascontiguousarray(indices.T), binned.is_ordered, y, units, bags, n_splits, seed
    )
    soft = sums / np.maximum(n_trees, 1)
    soft[:rows] += np.where(n_trees[:rows] > 0, _HARD_LABEL_WEIGHT, 1) * (y - soft[:rows])
    weights = np.append(
        weights * (1 - _SYNTHETIC_WEIGHT), np.full(2 * half, _SYNTHETIC_WEIGHT / half)
    )
    negative, positive = weights * (1 - soft), weights * soft
    return SoftLabelledRows(indices, negative / negative.sum(), positive / positive.sum())


def _draw(mass: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Counts:
    """Draw positions in proportion to `mass`, or uniformly if there is none."""
    if not np.ptp(mass):
        return rng.integers(len(mass), size=shape)
    return rng.choice(len(mass), shape, p=mass / mass.sum())


@kernel
def _out_of_bag_predictions(
    by_column: BinIndices,
    is_numeric: Booleans,
    y: Booleans,
    units: Counts,
    bags: Counts,
    n_splits: int,
    seed: int,
) -> tuple[Floats, Floats]:
    """Grow a tree per bag. Return each row's sum of out-of-bag predictions, and their number.

    Each node takes the best of `n_splits` random splits, by the decrease in Gini impurity. A leaf
    predicts its share of positives. Rows are routed as the tree grows, so no tree is stored.
    Rows with equal `units` are out of bag together.
    """
    total = by_column.shape[1]
    sums, n_trees = np.zeros(total), np.zeros(total)
    out_of_bag, last_bag = np.zeros(total, np.int64), np.zeros(total, np.int64)
    for tree in range(len(bags)):
        bag, count = bags[tree], 0
        for row in bag:
            last_bag[units[row]] = tree + 1
        for row in range(total):
            out_of_bag[count] = row
            count += last_bag[units[row]] <= tree
        nodes = [(0, len(bag), 0, count)]
        while nodes:
            low, high, first, last = nodes.pop()
            in_node, to_predict = bag[low:high], out_of_bag[first:last]
            size, positives = high - low, 0
            for row in in_node:
                positives += y[row]
            best, best_column, best_start, best_stop = -1.0, 0, 0, 0
            splittable = 0 < positives < size and size > _LEAF_ROWS and first < last
            for _ in range(n_splits if splittable else 0):
                # One step of Knuth's linear congruential generator picks a column, and two rows
                # to split between. A category or a missing value is split from all the rest.
                seed = (seed * 6364136223846793005 + 1442695040888963407) & (2**63 - 1)
                j = (seed >> 43) * len(by_column) >> 20
                column = by_column[j]
                start = stop = np.int64(column[in_node[((seed >> 29) & 16383) * size >> 14]])
                if is_numeric[j] and start != MISSING_BIN:
                    other = np.int64(column[in_node[((seed >> 15) & 16383) * size >> 14]])
                    start, stop = (start + other + 1) // 2, np.int64(255)
                left_rows, left_positives = 0, 0
                for row in in_node:
                    passes = (column[row] >= start) & (column[row] <= stop)
                    left_rows += passes
                    left_positives += passes & y[row]
                if 0 < left_rows < size:
                    excess = left_positives - left_rows * positives / size
                    gain = excess**2 / (left_rows * (size - left_rows))
                    if gain > best:
                        best, best_column, best_start, best_stop = gain, j, int(start), int(stop)
            if best >= 0:
                middle = low + _partition(in_node, by_column[best_column], best_start, best_stop)
                split = first + _partition(
                    to_predict, by_column[best_column], best_start, best_stop
                )
                nodes.append((low, middle, first, split))
                nodes.append((middle, high, split, last))
            else:
                for row in to_predict:
                    sums[row] += positives / size
                    n_trees[row] += 1
    return sums, n_trees


@kernel
def _partition(rows: Counts, column: BinIndices, start: int, stop: int) -> int:
    """Move the rows in the bins from `start` to `stop` to the front, and count them."""
    count = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[count] = rows[count], row
        count += (column[row] >= start) & (column[row] <= stop)
    return count
