"""A forest's vote, one row and one node at a time."""

import numpy as np

from rocfront.ensemble.forest import LEAF


def trees(forest):
    """Yield each tree as a list of nodes: a vote, or (member, threshold, first child)."""
    members, thresholds, votes = iter(forest.member), iter(forest.threshold), iter(forest.vote)
    for size in forest.sizes:
        nodes, child = [], -1
        for member in (next(members) for _ in range(size)):
            child += 2 * (member != LEAF)
            nodes.append(next(votes) if member == LEAF else (member, next(thresholds), child))
        yield nodes


def plain_votes(forest, scores):
    """Return each row's mean vote, from 0 to 1, given `scores` of shape (rows, members)."""
    total = np.zeros(len(scores))
    for nodes in trees(forest):
        for index, row in enumerate(scores):
            node = nodes[0]
            while isinstance(node, tuple):
                node = nodes[node[2] + (row[node[0]] >= node[1])]
            total[index] += node
    return total / 1000 / len(forest.sizes)
