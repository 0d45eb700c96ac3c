"""Iterative Boolean Combination (Khreich et al. 2010; Lévesque et al. 2012, Algorithm 2)."""

import numpy as np
from numpy.typing import ArrayLike

from rocfront import roc
from rocfront.arrays import Counts
from rocfront.errors import check_count, check_number
from rocfront.ibc.chains import ALWAYS, NEVER, Ensemble, Node, roots
from rocfront.ibc.inputs import check_training
from rocfront.ibc.kernels import (
    COLUMNS,
    FP,
    FUNCTION,
    LEVEL,
    NODE,
    RESPONSE,
    TP,
    UNCHANGED,
    find_candidates,
    respond,
)
from rocfront.ibc.quantisation import Levels, quantise
from rocfront.rules.boolean_functions import AND, FUNCTIONS

_TRUTH = np.array([function.truth for function in FUNCTIONS], dtype=np.int64)


def ibc(
    scores: ArrayLike,
    y: ArrayLike,
    *,
    thresholds: int = 100,
    tolerance: float = 0.001,
    max_passes: int = 10,
    max_steps: int | None = None,
    order: ArrayLike | None = None,
) -> Ensemble:
    """Combine the members' tests `score >= threshold` into chains that lift the ROC hull.

    The first two members meet at all pairs of thresholds under the ten Boolean functions. The
    hull's responses then meet each further member, and later passes go over all members again.
    Of equal points an existing vertex wins, then the first by function, by the length of the
    response's chain, by its place from left to right, and by increasing threshold.

    Parameters
    ----------
    scores : array of shape (rows, members)
        On any scale and in either direction. A test on NaN is false.
    y : Boolean array of shape (rows,)
        True for the positives.
    thresholds : int
        The most thresholds per member, taken at quantiles of its scores.
    tolerance : float
        Stop after a pass that gains less training AUC than this, or nothing.
    max_passes : int
        The most passes over the members.
    max_steps : int, optional
        The most conditions in a chain.
    order : sequence of int, optional
        The columns in the order in which they join. By default from left to right.

    Examples
    --------
    >>> ensemble = ibc([[0, 0], [0, 1], [1, 0], [1, 1]], [False, True, True, False])
    >>> ensemble.describe(ensemble.vertices[1], ["u", "v"])
    '(u >= 1.0) xor (v >= 1.0)'
    """
    matrix, labels = check_training(scores, y)
    thresholds = check_count("thresholds", thresholds, 2)
    tolerance = check_number("tolerance", tolerance, 0, 1)
    max_passes = check_count("max_passes", max_passes, 1)
    if max_steps is not None:
        max_steps = check_count("max_steps", max_steps, 1)

    columns = None if order is None else np.asarray(order).tolist()
    members = matrix.shape[1] if columns is None else len(columns)
    search = _Search(quantise(matrix, labels, thresholds, columns), int(labels.sum()), max_steps)
    history = [0.5]
    for number in range(max_passes):
        if number == 0 and members > 1:
            search.meet_first_pair()
            search.meet(2, members)
        else:
            search.meet(0, members)
        history.append(search.auc())
        gain = history[-1] - history[-2]
        if gain < tolerance or gain == 0:
            break
    nodes = search.nodes
    if columns is not None:
        nodes[2:] = [node._replace(member=columns[node.member]) for node in nodes[2:]]
    return Ensemble(nodes, search.hull[:, NODE], search.stored, history[1:]).pruned()


class _Search:
    """The growing forest, its hull as a table of points, and the hull's responses."""

    def __init__(self, levels: Levels, positives: int, max_steps: int | None) -> None:
        rows = levels.codes.shape[1]
        self.levels = levels
        self.max_steps = max_steps
        self.nodes = roots(rows - positives, positives)
        self.depths = [0, 0]
        self.stored = [NEVER, ALWAYS]
        self.hull = np.array(
            [[0, 0, 0, UNCHANGED, 0, NEVER], [rows - positives, positives, 1, UNCHANGED, 0, ALWAYS]]
        )
        self.responses = np.zeros((2, (rows + 63) // 64), dtype=np.uint64)
        self.responses[1] = 2**64 - 1
        self.responses[1, -1] = 2 ** ((rows - 1) % 64 + 1) - 1
        # Two buffers take turns to hold the responses: fresh memory costs more than filling it.
        self.buffer, self.spare = self.responses, self.responses[:0].copy()

    def auc(self) -> float:
        """Return the area below the hull."""
        always = self.nodes[ALWAYS]
        return roc.area(self.hull[:, FP], self.hull[:, TP], always.fp, always.tp)

    def meet(self, start: int, stop: int) -> None:
        """Let the hull's responses meet each member from `start` up to `stop` in turn."""
        while start < stop:
            parents = self.hull[:, NODE].tolist()
            start = self._lift(start, stop, parents, self._order(parents)) + 1

    def meet_first_pair(self) -> None:
        """Let every test of the first member, on the hull or not, meet the second member."""
        self.meet(0, 1)
        codes, size = self.levels.codes[0], int(self.levels.sizes[0])
        histogram = np.bincount(codes, minlength=2 * size + 2).reshape(-1, 2)
        tests = np.zeros((size, COLUMNS), dtype=np.int64)
        tests[:, [FP, TP]] = histogram[:0:-1].cumsum(axis=0)
        tests[:, RESPONSE], tests[:, FUNCTION] = len(self.hull) - 1, AND
        tests[:, LEVEL] = np.arange(size)[::-1]

        known = {node: index for index, node in enumerate(self.nodes)}
        parents = [NEVER]
        for fp, tp, level in tests[:, [FP, TP, LEVEL]].tolist():
            node = Node(ALWAYS, AND, 0, self.levels.thresholds.item(0, level), fp, tp)
            parents.append(known.get(node) or self._add(node))
        # The hull's inner vertices stay in the stack, but the tests stand in for them.
        inner = len(self.hull) - 2
        order = self._order([*parents, ALWAYS])
        order[order == size + 1] += inner
        parents += self.hull[1:, NODE].tolist()
        fired = np.empty((size, self.responses.shape[1]), dtype=np.uint64)
        respond(codes, size, self.responses, tests, _TRUTH, fired)
        self.responses = np.concatenate([self.responses[:1], fired, self.responses[1:]])
        self.hull[1:, RESPONSE] += size
        if self._lift(1, 2, parents, order) == 2:
            self._update_responses(1)

    def _order(self, parents: list[int]) -> Counts:
        """Return the positions of the `parents` that may grow, shortest chain first."""
        depths = np.array([self.depths[parent] for parent in parents])
        order = depths.argsort(kind="stable")
        return order if self.max_steps is None else order[depths[order] < self.max_steps]

    def _lift(self, start: int, stop: int, parents: list[int], order: Counts) -> int:
        """Take in the first member from `start` that lifts the hull; return it, or else `stop`."""
        thresholds, sizes, codes = self.levels
        member, candidates = find_candidates(
            codes, sizes, (start, stop), self.responses, order, self.hull, _TRUTH
        )
        if member == stop:
            return stop
        first = 0
        for count in np.bincount(candidates[:, FUNCTION]).tolist():
            if count == 0:
                continue
            points = np.concatenate([self.hull, candidates[first : first + count]])
            first += count
            self.hull = points[roc.hull(points[:, FP], points[:, TP])]
            for index, (fp, tp, response, function, level, known) in enumerate(self.hull.tolist()):
                if known < 0:
                    threshold = thresholds.item(member, level)
                    node = Node(parents[response], function, member, threshold, fp, tp)
                    self.stored.append(self._add(node))
                    self.hull[index, NODE] = self.stored[-1]
        self._update_responses(member)
        return member

    def _update_responses(self, member: int) -> None:
        """Replace the responses that met `member` with those of the hull."""
        codes, size = self.levels.codes[member], self.levels.sizes[member]
        if len(self.spare) < len(self.hull):
            self.spare = np.empty((len(self.hull) * 5 // 4, self.spare.shape[1]), dtype=np.uint64)
        responses = self.spare[: len(self.hull)]
        respond(codes, size, self.responses, self.hull, _TRUTH, responses)
        self.responses, self.buffer, self.spare = responses, self.spare, self.buffer
        self.hull[:, RESPONSE] = np.arange(len(self.hull))
        self.hull[:, FUNCTION] = UNCHANGED

    def _add(self, node: Node) -> int:
        self.nodes.append(node)
        self.depths.append(self.depths[node.parent] + 1)
        return len(self.nodes) - 1
