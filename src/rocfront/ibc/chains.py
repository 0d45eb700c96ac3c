"""`ChainForest`, a set of crisp classifiers, and `pool_hull`, the simplest way to find one.

This module needs only NumPy, so stored chains are evaluated without the compiler.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.errors import check_count, check_number
from rocfront.roc import curves
from rocfront.rules.expressions import AND, AND_NOT, FUNCTIONS
from rocfront.saved_values import read_floats, read_integers, require

NEVER, ALWAYS = 0, 1

NodeIds = Iterable[int] | Counts
_PackedBits = NDArray[np.uint8]

_BLOCK_ROWS = 1 << 16
# Members are sorted in blocks of about this many scores.
_BLOCK_SCORES = 1 << 13
_MAX_COUNT = 2**31 - 1
_FUNCTION_NAMES = [function.name for function in FUNCTIONS]


class Node(NamedTuple):
    """The last step of a chain, with the chain's false and true positives on the training rows.

    It applies ``FUNCTIONS[function]`` to the response of the node `parent` and to the test
    ``scores[:, member] >= threshold``.
    """

    parent: int
    function: int
    member: int
    threshold: float
    fp: int
    tp: int


def roots(negatives: int, positives: int) -> list[Node]:
    """Return the nodes `NEVER` and `ALWAYS`, which have no parent and no test."""
    return [Node(-1, -1, -1, 0.0, 0, 0), Node(-1, -1, -1, 0.0, negatives, positives)]


class ChainForest:
    """Chains of threshold tests, as a prefix tree. Each node is one crisp classifier.

    Attributes
    ----------
    nodes : tuple of Node
        The two roots, then the rest. A node's id is its position, and parents come first.
    fp, tp : ndarray of shape (nodes,)
        False and true positives on the training rows.
    negatives, positives : int
        The number of training rows of each class.
    vertices : ndarray
        Ids on the final training hull, from `NEVER` on the left to `ALWAYS` on the right.
    stored : ndarray
        Ids of every node that was ever a vertex, in increasing order: S_global in Algorithm 2.
    history : list of float
        Training AUC after each pass of IBC.
    """

    def __init__(
        self,
        nodes: Iterable[Node],
        vertices: NodeIds = (NEVER, ALWAYS),
        stored: NodeIds = (NEVER, ALWAYS),
        history: Iterable[float] = (),
    ) -> None:
        self.nodes = tuple(nodes)
        self.fp = np.array([node.fp for node in self.nodes], dtype=np.int64)
        self.tp = np.array([node.tp for node in self.nodes], dtype=np.int64)
        self.negatives = self.nodes[ALWAYS].fp
        self.positives = self.nodes[ALWAYS].tp
        self.vertices = np.fromiter(vertices, np.int64)
        self.stored = np.unique(np.fromiter(stored, np.int64))
        self.history = list(history)

    def ancestry(self, ids: NodeIds) -> list[int]:
        """Return `ids` and their ancestors, parents first, without the roots."""
        found: set[int] = set()
        for index in map(int, ids):
            while index > ALWAYS and index not in found:
                found.add(index)
                index = self.nodes[index].parent
        return sorted(found)

    def members(self, ids: NodeIds | None = None) -> list[int]:
        """Return the sorted members that the chains of `ids` test; by default, of all nodes."""
        chains = self.ancestry(range(len(self.nodes)) if ids is None else ids)
        return sorted({self.nodes[index].member for index in chains})

    def depths(self) -> Counts:
        """Return the number of tests in each node's chain."""
        depths = [0, 0]
        for node in self.nodes[2:]:
            depths.append(depths[node.parent] + 1)
        return np.array(depths)

    def steps(self, node: int) -> list[tuple[str, int, float]]:
        """Return the (function name, member, threshold) steps that lead to `node`.

        A chain starts from `ALWAYS`, so its first step is "a and b", the test itself, or
        "a and not b", its negation. The roots have no steps.
        """
        chain = [self.nodes[index] for index in self.ancestry([node])]
        return [(_FUNCTION_NAMES[step.function], step.member, step.threshold) for step in chain]

    def pruned(self) -> "ChainForest":
        """Return the forest without the nodes that no stored chain passes through."""
        kept = [NEVER, ALWAYS, *self.ancestry(self.stored)]
        if len(kept) == len(self.nodes):
            return self
        new_ids = {-1: -1} | {old: new for new, old in enumerate(kept)}
        nodes = (self.nodes[old] for old in kept)
        return ChainForest(
            (Node(new_ids[node.parent], *node[1:]) for node in nodes),
            (new_ids[old] for old in self.vertices.tolist()),
            (new_ids[old] for old in self.stored.tolist()),
            self.history,
        )

    def responses(self, scores: ArrayLike, ids: NodeIds) -> Booleans:
        """Return whether each of `ids` fires on each row, with shape (rows, ids)."""
        matrix = np.asarray(scores, dtype=np.float64)
        ids = list(ids)
        fired = np.empty((len(ids), len(matrix)), dtype=np.bool_)
        for rows, bits in self._packed_responses(matrix, ids):
            fired[:, rows] = np.unpackbits(bits, axis=1, count=rows.stop - rows.start)
        return fired.T

    def counts(
        self, scores: Floats, y: Booleans, ids: NodeIds, weights: Floats | None = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the false and true positives of each of `ids` on these rows."""
        ids = list(ids)
        fp, tp = np.zeros((2, len(ids)), dtype=np.int64 if weights is None else np.float64)
        for rows, bits in self._packed_responses(scores, ids):
            for total, in_class in ((fp, ~y[rows]), (tp, y[rows])):
                if weights is None:
                    mask = np.packbits(np.pad(in_class, (0, -len(in_class) % 64)))
                    fired = bits.view(np.uint64) & mask.view(np.uint64)
                    total += np.bitwise_count(fired).sum(axis=1, dtype=np.int64)
                else:
                    fired = np.unpackbits(bits, axis=1, count=len(in_class))
                    total += np.einsum("cr,r->c", fired, weights[rows] * in_class)
        return fp, tp

    def _packed_responses(
        self, scores: Floats, ids: list[Any]
    ) -> Iterator[tuple[slice, _PackedBits]]:
        """Yield blocks of rows, each with the packed responses of `ids` in whole 64-bit words."""
        needed = self.ancestry(ids)
        thresholds = defaultdict(set)
        for index in needed:
            thresholds[self.nodes[index].member].add(self.nodes[index].threshold)
        for start in range(0, len(scores), _BLOCK_ROWS):
            block = scores[start : start + _BLOCK_ROWS]
            # All tests of a member run together, while its scores are in the processor's cache.
            tests = {}
            for member, own in thresholds.items():
                column = np.ascontiguousarray(block[:, member])
                for threshold in own:
                    tests[member, threshold] = np.packbits(column >= threshold)
            never = np.zeros((len(block) + 7) // 8, dtype=np.uint8)
            bits: dict[int, _PackedBits] = {NEVER: never, ALWAYS: ~never}
            for index in needed:
                parent, function, member, threshold, _, _ = self.nodes[index]
                bits[index] = _apply_function(function, bits[parent], tests[member, threshold])
            packed = np.zeros((len(ids), 8 * math.ceil(len(block) / 64)), dtype=np.uint8)
            for response, index in zip(packed[:, : len(never)], ids, strict=True):
                response[:] = bits[index]
            yield slice(start, start + len(block)), packed

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON.

        The roots are left out, so the first entry of "nodes" has id 2. Infinite thresholds
        become the strings "inf" and "-inf".
        """
        return {
            "negatives": self.negatives,
            "positives": self.positives,
            "nodes": [_write_node(node) for node in self.nodes[2:]],
            "vertices": self.vertices.tolist(),
            "stored": self.stored.tolist(),
            "history": list(self.history),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild a forest from the output of `to_dict`."""
        nodes = roots(_read_count(saved["negatives"], 1), _read_count(saved["positives"], 1))
        for entry in saved["nodes"]:
            nodes.append(_read_node(entry, nodes))
        vertices = read_integers(saved["vertices"], "vertices", below=len(nodes))
        stored = read_integers(saved["stored"], "stored", below=len(nodes))
        forest = cls(nodes, vertices, stored, read_floats(saved["history"], "history").tolist())
        require(
            vertices[[0, -1]].tolist() == [NEVER, ALWAYS] and np.isin(vertices, stored).all(),
            "The vertices must be stored nodes that run from 0 to 1.",
        )
        on_hull = curves.hull(forest.fp[vertices], forest.tp[vertices])
        require(on_hull.tolist() == list(range(len(vertices))), "The vertices form no convex hull.")
        return forest


def _apply_function(function: int, a: _PackedBits, b: _PackedBits) -> _PackedBits:
    neither, only_b, only_a, both = FUNCTIONS[function].truth
    if neither == both and only_a == only_b:
        return ~(a ^ b) if both else a ^ b
    # Each of the other eight is one minterm, or the negation of one.
    minority = int(neither + only_b + only_a + both == 1)
    case = FUNCTIONS[function].truth.index(minority)
    match = (a if case & 2 else ~a) & (b if case & 1 else ~b)
    return match if minority else ~match


def _write_node(node: Node) -> dict[str, Any]:
    threshold = node.threshold if math.isfinite(node.threshold) else str(node.threshold)
    return node._asdict() | {"function": _FUNCTION_NAMES[node.function], "threshold": threshold}


def _read_node(entry: Mapping[str, Any], earlier: list[Node]) -> Node:
    threshold = entry["threshold"]
    if threshold in ("inf", "-inf"):
        threshold = float(threshold)
    node = Node(
        _read_count(entry["parent"], ALWAYS, len(earlier) - 1),
        _FUNCTION_NAMES.index(entry["function"]),
        _read_count(entry["member"], 0),
        check_number("A threshold", threshold, -math.inf, math.inf),
        _read_count(entry["fp"], 0, earlier[ALWAYS].fp),
        _read_count(entry["tp"], 0, earlier[ALWAYS].tp),
    )
    is_test = node.parent != ALWAYS or node.function in (AND, AND_NOT)
    require(is_test, "A chain does not start with a test or its negation.")
    return node


def _read_count(saved: object, low: int, high: int = _MAX_COUNT) -> int:
    count = check_count("A count or a position", saved, low)
    if count > high:
        raise ValueError(f"A count or a position is {count}, but can be at most {high}.")
    return count


def pool_hull(scores: ArrayLike, y: ArrayLike) -> ChainForest:
    """Return the (member, threshold) pairs on the hull of all members' full ROC curves.

    Parameters
    ----------
    scores : array of shape (rows, members)
        Higher means more positive: no test is negated. A test on NaN is false.
    y : Boolean array of shape (rows,)
        True for the positives.

    Returns
    -------
    ChainForest
        Chains of one step. Where members tie for a vertex, the first of them is used.
    """
    matrix, labels = np.asarray(scores, np.float64), np.asarray(y, bool)
    negatives, positives = int((~labels).sum()), int(labels.sum())
    best, winners = pool_front(matrix, labels)
    fp, tp = np.append([0, negatives], np.arange(negatives)), np.append([0, positives], best)
    on_hull = curves.hull(fp, tp)
    nodes = roots(negatives, positives)
    for false, true in zip(fp[on_hull[1:-1]].tolist(), tp[on_hull[1:-1]].tolist(), strict=True):
        member = int(winners[false])
        # A vertex's lowest firing row is a positive. Subtracting from zero avoids -0.0.
        threshold = 0.0 - float(np.sort(-matrix[labels, member])[true - 1])
        nodes.append(Node(ALWAYS, AND, member, threshold, false, true))
    vertices = [NEVER, *range(2, len(nodes)), ALWAYS]
    auc = curves.area(fp[on_hull], tp[on_hull], negatives, positives)
    return ChainForest(nodes, vertices, vertices, [auc])


def pool_front(scores: Floats, y: Booleans) -> tuple[Counts, Counts]:
    """Return the most true positives at up to 0, 1, 2, ... false positives, and by which member.

    Of members that tie, the first is returned. A tie between the classes earns nothing.
    """
    best, winners = np.zeros((2, (~y).sum()), dtype=np.int64)
    step = max(1, _BLOCK_SCORES // len(y))
    for first in range(0, scores.shape[1], step):
        # Negated scores sort from the highest down, and NaN comes last.
        block = -scores[:, first : first + step].T
        positives = np.sort(block.compress(y, axis=1))
        negatives = np.sort(block.compress(~y, axis=1))
        # Few members can improve on the front: their next positive must precede that negative.
        unfinished = np.flatnonzero(best < positives.shape[1])
        no_better = (positives[:, best[unfinished]] >= negatives[:, unfinished]).all(axis=1)
        for member in np.flatnonzero(~no_better).tolist():
            reached = positives[member].searchsorted(negatives[member])
            winners[reached > best] = first + member
            np.maximum(best, reached, out=best)
    return best, winners
