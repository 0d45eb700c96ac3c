from functools import cache, partial

import numpy as np
from pystreed import STreeDInstanceCostSensitiveClassifier

from .peer import CONDITIONS, Peer, positive_weights, sets_of_leaves
from .thresholds import binarise, guess_splits

DEPTH = 4
SLOPES = (1, 4, 16, 64)
STEEPEST = 1024
BISECTIONS = 2


class STreeD(Peer):
    """pystreed's tree with the least weighted error. Any set of leaves may fire.

    It is fitted at four class weights, and at up to two more for each of `budgets`, which bisect
    towards the weight that spends the budget. Every search runs to its end, but CPU time limits it
    to a depth of 4 and to the 20 splits of `guess_splits`, chosen anew for each weight.
    """

    def __init__(self, budgets=(), random_state=0):
        super().__init__(random_state)
        self.budgets = budgets

    def models(self, X, y):
        solve = cache(lambda slope: self._solve(X, y, *positive_weights(y, [slope])))
        slopes = set(SLOPES)
        for budget in self.budgets:
            for _ in range(BISECTIONS):
                over = max((one for one in slopes if solve(one)[1] > budget), default=None)
                if over is not None:
                    within = min((one for one in slopes if one > over), default=STEEPEST)
                    slopes.add((over * within) ** 0.5)
        return [solve(slope)[0] for slope in sorted(slopes)]

    def _solve(self, X, y, weight):
        """Return the model for a class weight, and the FPR of the tree's own labels."""
        splits = guess_splits(X, y, weight, self.random_state)
        # Equal rows become one, with the sum of their costs.
        binary = binarise(X, splits).astype(int)
        keys = binary @ (1 << np.arange(len(splits)))
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        costs = np.column_stack([weight * np.bincount(group, y), np.bincount(group, ~y)])
        solver = STreeDInstanceCostSensitiveClassifier(
            max_depth=DEPTH, max_num_nodes=CONDITIONS, random_seed=self.random_state
        )
        leaf_of = partial(_leaves, _nodes(solver.fit(binary[first], costs).tree_, splits))
        leaves = leaf_of(X)
        fires = np.bincount(leaves, np.where(y, weight, -1.0)) > 0
        return sets_of_leaves(leaf_of, X), fires[leaves[~y]].mean()


def _nodes(tree, splits):
    if tree.is_leaf_node():
        return None
    return *splits[tree.feature], _nodes(tree.left_child, splits), _nodes(tree.right_child, splits)


def _leaves(node, X, number=1):
    if node is None:
        return np.full(len(X), number)
    column, threshold, left, right = node
    below, above = _leaves(left, X, 2 * number), _leaves(right, X, 2 * number + 1)
    return np.where(X[:, column] > threshold, above, below)
