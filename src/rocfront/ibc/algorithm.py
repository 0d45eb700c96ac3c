"""Algorithm 2 of Lévesque et al. (2012), BC_ALL, and its iteration, IBC (Khreich et al. 2010).

`ibc` is the outer loop over members and passes, which the paper gives in prose in section 4.
Algorithm 2 is `_Combination._bc_all`, and its lines are here:

========  ============================================  =========================================
Lines     Step                                          Code
========  ============================================  =========================================
Input     The thresholds of each member                 `threshold_search.quantise`
3         The ten Boolean functions                     `rules.expressions.FUNCTIONS`
5, 6      R_a: each test of the first member            `_Combination.combine_first_pair`
5, 6      R_a from then on: each vertex's response      `_Combination.combine_with_members`
4 to 13   The ROC point of each function of R_a, R_b    `threshold_search.find_points_above_hull`
14, 17    The new convex hull                           `_Combination._update_hull`
15        S_global: the combinations that reach it      `_Combination._update_hull`
16        R: their responses                            `_Combination._update_responses`
19        The result                                    `chains.ChainForest`
========  ============================================  =========================================

The result is that of the printed loops, with less work. Line 9 is not evaluated row by row, since
the counts follow from cumulative histograms; F holds only points above the hull; and responses are
computed once per member, for the vertices that are left. Line 17 is printed with its two sides
exchanged: the new hull replaces the old.
"""

import numpy as np
from numpy.typing import ArrayLike

from rocfront.arrays import Counts
from rocfront.errors import check_count, check_number
from rocfront.ibc.chains import ALWAYS, NEVER, ChainForest, Node, roots
from rocfront.ibc.threshold_search import (
    FP,
    FUNCTION,
    IDENTITY,
    N_FIELDS,
    NODE,
    RESPONSE,
    THRESHOLD,
    TP,
    TRUTH_TABLES,
    QuantisedScores,
    compute_responses,
    constant_responses,
    find_points_above_hull,
    merge_into_hull,
    quantise,
)
from rocfront.roc import curves
from rocfront.rules.expressions import AND

PUBLISHED_THRESHOLDS = 100


def ibc(
    scores: ArrayLike,
    y: ArrayLike,
    *,
    thresholds: int = PUBLISHED_THRESHOLDS,
    tolerance: float = 0.001,
    max_passes: int = 10,
    max_steps: int | None = None,
    order: ArrayLike | None = None,
) -> ChainForest:
    """Combine the members' tests `score >= threshold` into chains that raise the ROC convex hull.

    The first two members are combined at all pairs of thresholds under the ten Boolean functions.
    The responses of the hull's vertices are then combined with each further member, and later
    passes go over all members again. Ties between equal points go to an existing vertex, then to
    the earlier function, the shorter chain, the response further left, and the lower threshold.

    Parameters
    ----------
    scores : array of shape (rows, members)
        On any scale and in either direction. A test on NaN is false.
    y : Boolean array of shape (rows,)
        True for the positives.
    thresholds : int
        The maximum number of thresholds per member, taken at quantiles of its scores.
    tolerance : float
        Stop after a pass that gains less training AUC than this, or nothing.
    max_passes : int
        The maximum number of passes over the members.
    max_steps : int, optional
        The maximum number of tests in a chain.
    order : sequence of int, optional
        The columns in the order in which they are combined. By default from left to right.

    Returns
    -------
    ChainForest
        Every chain that was ever a vertex of the hull.

    Examples
    --------
    >>> forest = ibc([[0, 0], [0, 1], [1, 0], [1, 1]], [False, True, True, False])
    >>> forest.steps(forest.vertices[1])
    [('a and b', 0, 1.0), ('a xor b', 1, 1.0)]
    """
    matrix, labels = np.asarray(scores, np.float64), np.asarray(y, bool)
    thresholds = check_count("thresholds", thresholds, 2)
    tolerance = check_number("tolerance", tolerance, 0, 1)
    max_passes = check_count("max_passes", max_passes, 1)
    if max_steps is not None:
        max_steps = check_count("max_steps", max_steps, 1)

    columns = None if order is None else np.asarray(order).tolist()
    members = matrix.shape[1] if columns is None else len(columns)
    quantised = quantise(matrix, labels, thresholds, columns)
    state = _Combination(quantised, int(labels.sum()), max_steps)
    history = [0.5]
    for pass_index in range(max_passes):
        if pass_index == 0 and members > 1:
            state.combine_first_pair()
            state.combine_with_members(2, members)
        else:
            state.combine_with_members(0, members)
        history.append(state.auc())
        gain = history[-1] - history[-2]
        if gain < tolerance or gain == 0:
            break
    nodes = state.nodes
    if columns is not None:
        nodes[2:] = [node._replace(member=columns[node.member]) for node in nodes[2:]]
    return ChainForest(nodes, state.hull[:, NODE], state.stored, history[1:]).pruned()


class _Combination:
    """The state of IBC: the chains so far, their ROC convex hull, and its vertices' responses.

    Attributes
    ----------
    nodes, depths : list
        Every chain's last node, and the chain's length.
    stored : list of int
        The nodes that were ever vertices: the paper's S_global.
    hull : ndarray of shape (vertices, N_FIELDS)
        The paper's ROCCH, as points in the layout of `threshold_search`.
    responses : ndarray of shape (vertices, words)
        The paper's R, as bitsets.
    """

    def __init__(self, scores: QuantisedScores, positives: int, max_steps: int | None) -> None:
        rows = scores.labelled_bins.shape[1]
        self.scores = scores
        self.max_steps = max_steps
        self.nodes = roots(rows - positives, positives)
        self.depths = [0, 0]
        self.stored = [NEVER, ALWAYS]
        self.hull = np.array(
            [[0, 0, 0, IDENTITY, 0, NEVER], [rows - positives, positives, 1, IDENTITY, 0, ALWAYS]]
        )
        self.responses = constant_responses(rows)
        # The responses are double-buffered, since allocating them costs more than computing them.
        self.buffer, self.spare = self.responses, self.responses[:0].copy()

    def auc(self) -> float:
        """Return the area under the hull."""
        always = self.nodes[ALWAYS]
        return curves.area(self.hull[:, FP], self.hull[:, TP], always.fp, always.tp)

    def combine_first_pair(self) -> None:
        """Run Algorithm 2 as printed: every test of member 0 with every test of member 1."""
        self.combine_with_members(0, 1)
        # Lines 5 and 6: R_a ranges over all tests of member 0, on the hull or not.
        labelled_bins = self.scores.labelled_bins[0]
        n_tests = int(self.scores.n_thresholds[0])
        histogram = np.bincount(labelled_bins, minlength=2 * n_tests + 2).reshape(-1, 2)
        tests = np.zeros((n_tests, N_FIELDS), dtype=np.int64)
        tests[:, [FP, TP]] = histogram[:0:-1].cumsum(axis=0)
        tests[:, RESPONSE] = len(self.hull) - 1
        tests[:, FUNCTION] = AND
        tests[:, THRESHOLD] = np.arange(n_tests)[::-1]

        known = {node: index for index, node in enumerate(self.nodes)}
        parents = [NEVER]
        for fp, tp, threshold in tests[:, [FP, TP, THRESHOLD]].tolist():
            node = Node(ALWAYS, AND, 0, self.scores.thresholds.item(0, threshold), fp, tp)
            parents.append(known.get(node) or self._add_node(node))
        # The hull's inner vertices keep their responses but are not extended: each is one of the
        # tests or its negation, which the ten functions cover.
        inner = len(self.hull) - 2
        order = self._extendable([*parents, ALWAYS])
        order[order == n_tests + 1] += inner
        parents += self.hull[1:, NODE].tolist()
        responses = np.empty((n_tests, self.responses.shape[1]), dtype=np.uint64)
        compute_responses(labelled_bins, n_tests, self.responses, tests, TRUTH_TABLES, responses)
        self.responses = np.concatenate([self.responses[:1], responses, self.responses[1:]])
        self.hull[1:, RESPONSE] += n_tests
        if self._bc_all(1, 2, parents, order) == 2:
            self._update_responses(1)

    def combine_with_members(self, start: int, stop: int) -> None:
        """Run Algorithm 2 on the hull's responses and each member in ``range(start, stop)``."""
        while start < stop:
            parents = self.hull[:, NODE].tolist()
            start = self._bc_all(start, stop, parents, self._extendable(parents)) + 1

    def _bc_all(self, start: int, stop: int, parents: list[int], order: Counts) -> int:
        """Run Algorithm 2 on members from `start`, up to the first that improves the hull.

        Return that member, or `stop` if there is none. `parents` has the node of each response,
        and `order` the positions of the responses to combine.
        """
        _, n_thresholds, labelled_bins = self.scores
        member, points = find_points_above_hull(
            labelled_bins, n_thresholds, (start, stop), self.responses, order, self.hull,
            TRUTH_TABLES,
        )  # fmt: skip
        if member == stop:
            return stop
        # Line 4: the hull is updated once per Boolean function.
        first = 0
        for count in np.bincount(points[:, FUNCTION]).tolist():
            if count > 0:
                self._update_hull(points[first : first + count], member, parents)
                first += count
        self._update_responses(member)
        return member

    def _update_hull(self, new_points: Counts, member: int, parents: list[int]) -> None:
        """Merge `new_points` into the hull (lines 14, 17), and store its new vertices (line 15)."""
        self.hull = merge_into_hull(self.hull, new_points)
        for vertex in (self.hull[:, NODE] < 0).nonzero()[0].tolist():
            fp, tp, response, function, index, _ = self.hull[vertex].tolist()
            threshold = self.scores.thresholds.item(member, index)
            node = Node(parents[response], function, member, threshold, fp, tp)
            self.stored.append(self._add_node(node))
            self.hull[vertex, NODE] = self.stored[-1]

    def _update_responses(self, member: int) -> None:
        """Compute the vertices' responses after a combination with `member` (line 16)."""
        labelled_bins = self.scores.labelled_bins[member]
        n_tests = self.scores.n_thresholds[member]
        if len(self.spare) < len(self.hull):
            self.spare = np.empty((len(self.hull) * 5 // 4, self.spare.shape[1]), dtype=np.uint64)
        updated = self.spare[: len(self.hull)]
        compute_responses(labelled_bins, n_tests, self.responses, self.hull, TRUTH_TABLES, updated)
        self.responses, self.buffer, self.spare = updated, self.spare, self.buffer
        self.hull[:, RESPONSE] = np.arange(len(self.hull))
        self.hull[:, FUNCTION] = IDENTITY

    def _extendable(self, parents: list[int]) -> Counts:
        """Return the positions of the `parents` with fewer than `max_steps`, shortest first."""
        depths = np.array([self.depths[parent] for parent in parents])
        order = depths.argsort(kind="stable")
        return order if self.max_steps is None else order[depths[order] < self.max_steps]

    def _add_node(self, node: Node) -> int:
        self.nodes.append(node)
        self.depths.append(self.depths[node.parent] + 1)
        return len(self.nodes) - 1
