"""`ChainForest`, the set of crisp classifiers that IBC and the pool hull return."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocfront import roc
from rocfront.arrays import Counts, Floats
from rocfront.errors import RocfrontError, check_count, check_number, saved_list
from rocfront.ibc.validation import check_labels, check_scores
from rocfront.messages import suggest
from rocfront.rules.expressions import AND, AND_NOT, FUNCTIONS

NEVER, ALWAYS = 0, 1

NodeIds = Iterable[int] | Counts
_PackedBits = NDArray[np.uint8]

_BLOCK_ROWS = 1 << 15
_MAX_COUNT = 2**31 - 1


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
        self, nodes: Iterable[Node], vertices: NodeIds, stored: NodeIds, history: Iterable[float]
    ) -> None:
        self.nodes = tuple(nodes)
        self.fp = np.array([node.fp for node in self.nodes], dtype=np.int64)
        self.tp = np.array([node.tp for node in self.nodes], dtype=np.int64)
        self.negatives, self.positives = int(self.fp[ALWAYS]), int(self.tp[ALWAYS])
        self.vertices = np.array(self._check_ids(vertices), dtype=np.int64)
        self.stored = np.array(sorted(set(self._check_ids(stored))), dtype=np.int64)
        self.history = list(history)

    def __repr__(self) -> str:
        return f"<ChainForest of {len(self.vertices)} vertices, {len(self.stored)} stored nodes>"

    def members(self, nodes: NodeIds | None = None) -> list[int]:
        """Return the sorted members that the chains of `nodes` test; by default, of all nodes."""
        ids = range(len(self.nodes)) if nodes is None else self._check_ids(nodes)
        return sorted({self.nodes[index].member for index in self.ancestry(ids)})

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
        return [(FUNCTIONS[n.function].name, n.member, n.threshold) for n in self._chain(node)]

    def responses(self, scores: ArrayLike, nodes: NodeIds) -> NDArray[np.bool_]:
        """Return whether each of `nodes` fires on each row, with shape (rows, len(nodes))."""
        matrix, ids = check_scores(scores), self._check_ids(nodes)
        fired = np.empty((len(ids), len(matrix)), dtype=np.bool_)
        for rows, bits in self._packed_responses(matrix, ids):
            fired[:, rows] = np.unpackbits(bits, axis=1, count=rows.stop - rows.start)
        return fired.T

    def counts(
        self, scores: ArrayLike, y: ArrayLike, nodes: NodeIds, weights: Floats | None = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the false and true positives of each of `nodes` on these rows."""
        matrix, ids = check_scores(scores), self._check_ids(nodes)
        labels = check_labels(y, len(matrix))
        fp, tp = np.zeros((2, len(ids)), dtype=np.int64 if weights is None else np.float64)
        for rows, bits in self._packed_responses(matrix, ids):
            for total, members in ((fp, ~labels[rows]), (tp, labels[rows])):
                if weights is None:
                    fired = bits & np.packbits(members)
                    total += np.bitwise_count(fired).sum(axis=1, dtype=np.int64)
                else:
                    fired = np.unpackbits(bits, axis=1, count=len(members))
                    total += np.einsum("cr,r->c", fired, weights[rows] * members)
        return fp, tp

    def pruned(self) -> "ChainForest":
        """Return the forest without the nodes that no stored chain passes through."""
        kept = [NEVER, ALWAYS, *self.ancestry(self.stored.tolist())]
        if len(kept) == len(self.nodes):
            return self
        new = {-1: -1} | {old: index for index, old in enumerate(kept)}
        return ChainForest(
            (Node(new[node.parent], *node[1:]) for node in (self.nodes[old] for old in kept)),
            (new[old] for old in self.vertices.tolist()),
            (new[old] for old in self.stored.tolist()),
            self.history,
        )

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
    def from_dict(cls, data: Mapping[str, Any]) -> "ChainForest":
        """Rebuild a forest from the output of `to_dict`, or raise `RocfrontError`."""
        try:
            nodes = roots(
                *(_check_bounded_count(key, data[key], 1) for key in ("negatives", "positives"))
            )
            for entry in saved_list(data, "nodes"):
                nodes.append(_read_node(entry, nodes))
            history = [check_number("An AUC", auc, 0, 1) for auc in saved_list(data, "history")]
            forest = cls(nodes, saved_list(data, "vertices"), saved_list(data, "stored"), history)
            forest._check_hull()
        except KeyError as error:
            raise RocfrontError(f"The saved combination is damaged: it lacks {error}.") from error
        except (TypeError, ValueError, OverflowError) as error:
            raise RocfrontError(f"The saved combination is damaged. {error}") from error
        return forest

    def _check_hull(self) -> None:
        ids = self.vertices.tolist()
        if ids[:1] + ids[-1:] != [NEVER, ALWAYS] or not set(ids) <= set(self.stored.tolist()):
            raise RocfrontError("The vertices must be stored nodes that run from 0 to 1.")
        if roc.hull(self.fp[ids], self.tp[ids]).tolist() != list(range(len(ids))):
            raise RocfrontError("The vertices do not form a convex hull.")

    def _check_ids(self, nodes: NodeIds) -> list[int]:
        ids = nodes.tolist() if isinstance(nodes, np.ndarray) else list(nodes)
        for index in ids:
            is_integer = type(index) is int or isinstance(index, np.integer)
            if not is_integer or not 0 <= index < len(self.nodes):
                raise RocfrontError(
                    f"There is no node {index!r}. Ids run from 0 to {len(self.nodes) - 1}."
                )
        return [int(index) for index in ids]

    def _chain(self, node: int) -> list[Node]:
        return [self.nodes[index] for index in self.ancestry(self._check_ids([node]))]

    def ancestry(self, ids: Iterable[int]) -> list[int]:
        """Return `ids` and their ancestors, parents first, without the roots."""
        found: set[int] = set()
        for index in ids:
            while index > ALWAYS and index not in found:
                found.add(index)
                index = self.nodes[index].parent
        return sorted(found)

    def _packed_responses(
        self, scores: Floats, ids: list[int]
    ) -> Iterator[tuple[slice, _PackedBits]]:
        """Yield blocks of rows, each with the packed responses of `ids`."""
        needed, members = self.ancestry(ids), self.members(ids)
        if members and members[-1] >= scores.shape[1]:
            raise RocfrontError(
                f"The scores have {scores.shape[1]} columns, but a chain tests column "
                f"{members[-1]} (counting from 0). Give the columns that it was fitted on."
            )
        for start in range(0, len(scores), _BLOCK_ROWS):
            block = scores[start : start + _BLOCK_ROWS]
            columns = {member: np.ascontiguousarray(block[:, member]) for member in members}
            never = np.zeros((len(block) + 7) // 8, dtype=np.uint8)
            bits: dict[int, _PackedBits] = {NEVER: never, ALWAYS: ~never}
            for index in needed:
                node = self.nodes[index]
                test = np.packbits(columns[node.member] >= node.threshold)
                bits[index] = _apply_function(node.function, bits[node.parent], test)
            packed = np.array([bits[index] for index in ids], dtype=np.uint8)
            yield slice(start, start + len(block)), packed.reshape(len(ids), len(never))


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
    return node._asdict() | {"function": FUNCTIONS[node.function].name, "threshold": threshold}


def _read_node(entry: Mapping[str, Any], earlier: list[Node]) -> Node:
    names = [function.name for function in FUNCTIONS]
    name, threshold = entry["function"], entry["threshold"]
    if name not in names:
        raise RocfrontError(f"There is no function {name!r}. {suggest(name, names)}")
    if threshold in ("inf", "-inf"):
        threshold = float(threshold)
    node = Node(
        _check_bounded_count("A parent", entry["parent"], ALWAYS, len(earlier) - 1),
        names.index(name),
        _check_bounded_count("A member", entry["member"], 0),
        check_number("A threshold", threshold, -math.inf, math.inf),
        _check_bounded_count("A count of false positives", entry["fp"], 0, earlier[ALWAYS].fp),
        _check_bounded_count("A count of true positives", entry["tp"], 0, earlier[ALWAYS].tp),
    )
    if node.parent == ALWAYS and node.function not in (AND, AND_NOT):
        raise RocfrontError(f"A chain starts with {name!r}, not with a test or its negation.")
    return node


def _check_bounded_count(name: str, value: object, low: int, high: int = _MAX_COUNT) -> int:
    count = check_count(name, value, low)
    if count > high:
        raise RocfrontError(f"{name} is {count}, but can be at most {high}.")
    return count
