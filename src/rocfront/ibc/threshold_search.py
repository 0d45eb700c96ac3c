"""The inner loops of Algorithm 2 (lines 4 to 13): a histogram search over functions and thresholds.

A Boolean function of a response and a test has counts that are linear in the counts of the rows
where both are true. So one cumulative histogram per response, over the member's bins, gives the ROC
point of every function at every threshold, without another pass over the rows.

A response is a bitset over the training rows. In an array of responses the first never fires and
the last always does. A point is a row of integers with these fields:

- `FP`, `TP`: its false and true positives.
- `RESPONSE`, `FUNCTION`, `THRESHOLD`: the indices of the response, of the Boolean function and of
  the member's threshold that it combines.
- `NODE`: its id in the forest of chains, or -1 until it has one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel, kernel, popcount, trailing_zeros
from rocfront.rules.expressions import FUNCTIONS
from rocfront.trees.binning import Positions, count_reached, even_quantiles

Bitsets = NDArray[np.uint64]
LabelledBins = NDArray[np.unsignedinteger[Any]]
# A list of rows, and three bounds in it for each response: of those that it adds, and then drops.
_Changes = tuple[Positions, Counts]

FP, TP, RESPONSE, FUNCTION, THRESHOLD, NODE = range(6)
N_FIELDS = 6
# The `FUNCTION` of a point that is its response, combined with no test.
IDENTITY = -1

TRUTH_TABLES = np.array([function.truth for function in FUNCTIONS], dtype=np.int64)

_THRESHOLDS_PER_BOUND = 16
# Members are sorted in blocks of about this many scores.
_BLOCK_SCORES = 1 << 16


class QuantisedScores(NamedTuple):
    """The scores and the labels, in the form that IBC searches.

    Member `m` has the increasing thresholds ``thresholds[m, :n_thresholds[m]]``. A row's bin is the
    number of them that its score reaches, and 0 for NaN. ``labelled_bins[m, row]`` is
    ``2 * bin + label``, so that one histogram counts both classes.
    """

    thresholds: Floats
    n_thresholds: Counts
    labelled_bins: LabelledBins


def quantise(
    scores: Floats, y: Booleans, max_thresholds: int, order: Sequence[int] | None = None
) -> QuantisedScores:
    """Choose up to `max_thresholds` thresholds per member, and find the bin of every row.

    A member with no more distinct scores than that has them all as thresholds. Otherwise they are
    its scores at evenly spaced ranks, from the lowest to the highest, without duplicates.
    The members are the columns in `order`, by default all.
    """
    rows = len(scores)
    members = scores.shape[1] if order is None else len(order)
    max_thresholds = min(max_thresholds, rows)
    thresholds = np.zeros((members, max_thresholds))
    n_thresholds = np.zeros(members, dtype=np.int64)
    labelled_bins = np.empty((members, rows), np.uint16 if max_thresholds < 2**15 else np.uint32)
    labels = y.astype(np.uint8)
    step = max(1, _BLOCK_SCORES // rows)
    for start in range(0, members, step):
        block = slice(start, start + step)
        columns = np.array(scores.T[block if order is None else list(order[block])], order="C")
        results = thresholds[block], n_thresholds[block], labelled_bins[block]
        _quantise_block(columns, np.sort(columns, axis=1), labels, *results)
    return QuantisedScores(thresholds, n_thresholds, labelled_bins)


@kernel
def _quantise_block(
    columns: Floats,
    ordered: Floats,
    labels: NDArray[np.uint8],
    thresholds: Floats,
    n_thresholds: Counts,
    labelled_bins: LabelledBins,
) -> None:
    bins = np.empty(len(labels), np.int64)
    for member in range(len(columns)):
        chosen = even_quantiles(ordered[member], thresholds.shape[1])
        n_thresholds[member] = len(chosen)
        for index in range(len(chosen)):
            thresholds[member, index] = chosen[index]
        count_reached(chosen, columns[member], bins)
        for row in range(len(labels)):
            labelled_bins[member, row] = 2 * bins[row] + labels[row]


def constant_responses(rows: int) -> Bitsets:
    """Return the response that never fires and the one that always does."""
    responses = np.zeros((2, (rows + 63) // 64), dtype=np.uint64)
    responses[1] = 2**64 - 1
    responses[1, -1] = 2 ** ((rows - 1) % 64 + 1) - 1
    return responses


@kernel
def find_points_above_hull(
    labelled_bins: LabelledBins,
    n_thresholds: Counts,
    members: tuple[int, int],
    responses: Bitsets,
    order: Counts,
    hull: Counts,
    truth_tables: Counts,
) -> tuple[int, Counts]:
    """Return the first member in the range `members` with points above `hull`, and its points.

    Only the responses in `order` are combined. The points are sorted by function, then `order`,
    then threshold, and include every one that can become a vertex. If no member has any, return
    the end of the range.
    """
    envelope = _hull_envelope(hull)
    changes = _changed_rows(responses)
    points = np.empty((64, N_FIELDS), dtype=np.int64)
    for member in range(members[0], members[1]):
        cumulative = _cumulative_histograms(labelled_bins[member], n_thresholds[member], changes)
        count = _scan_thresholds(cumulative, order, truth_tables, envelope, points)
        while count > len(points):
            points = np.empty((count, N_FIELDS), dtype=np.int64)
            count = _scan_thresholds(cumulative, order, truth_tables, _hull_envelope(hull), points)
        if count > 0:
            return member, points[:count]
    return members[1], points[:0]


def find_best_extensions(
    labelled_bins: LabelledBins,
    n_thresholds: Counts,
    responses: Bitsets,
    envelope: Counts,
    truth_tables: Counts,
) -> tuple[Counts, Counts]:
    """Return the points above `envelope` that no other dominates, over all members at once.

    The points are sorted by false positives, and come with their members. Of equal points, that of
    the earlier member is taken, with the middle one of the thresholds that give it.
    """
    best = np.zeros((len(envelope), N_FIELDS), dtype=np.int64)
    members = np.full(len(envelope), -1)
    order = np.arange(1, len(responses))
    searched = labelled_bins, n_thresholds, responses, order, truth_tables
    # The scan reads the envelope at random places, so a smaller one is quicker.
    _raise_envelope(*searched, envelope.astype(np.int32), best, members)
    found = np.flatnonzero(members >= 0)
    return best[found], members[found]


@kernel
def _raise_envelope(
    labelled_bins: LabelledBins,
    n_thresholds: Counts,
    responses: Bitsets,
    order: Counts,
    truth_tables: Counts,
    envelope: NDArray[np.int32],
    best: Counts,
    members: Counts,
) -> None:
    """Write each point that raises `envelope`, and its member, at its false positives."""
    changes = _changed_rows(responses)
    points = np.empty((1024, N_FIELDS), dtype=np.int64)
    for member in range(len(labelled_bins)):
        cumulative = _cumulative_histograms(labelled_bins[member], n_thresholds[member], changes)
        count = _scan_thresholds(cumulative, order, truth_tables, envelope.copy(), points)
        if count > len(points):
            points = np.empty((count, N_FIELDS), dtype=np.int64)
            _scan_thresholds(cumulative, order, truth_tables, envelope.copy(), points)
        for index in range(count):
            point = points[index]
            fp, tp = point[FP], point[TP]
            if tp <= envelope[fp]:
                continue
            point[THRESHOLD] = _middle_of_tie(cumulative, point, truth_tables[point[FUNCTION]])
            for field in range(N_FIELDS):
                best[fp, field] = point[field]
            # The point dominates those with more false positives and no more true ones.
            end = fp
            while end < len(envelope) and envelope[end] <= tp:
                envelope[end], members[end] = tp, -1
                end += 1
            members[fp] = member


@inner_kernel
def _middle_of_tie(cumulative: Counts, point: Counts, truth: Counts) -> int:
    """Return the middle of the thresholds, from the point's upwards, that decide as it does."""
    counts, total = cumulative[point[RESPONSE]], cumulative[-1]
    first = last = point[THRESHOLD] + 1
    while last + 1 < len(total):
        inside = counts[last, 0] + counts[last, 1] - counts[last + 1, 0] - counts[last + 1, 1]
        rows = total[last, 0] + total[last, 1] - total[last + 1, 0] - total[last + 1, 1]
        if (inside > 0 and truth[2] != truth[3]) or (rows > inside and truth[0] != truth[1]):
            break
        last += 1
    return (first + last) // 2 - 1


@kernel
def compute_responses(
    labelled_bins: LabelledBins,
    n_thresholds: int,
    responses: Bitsets,
    points: Counts,
    truth_tables: Counts,
    result: Bitsets,
) -> None:
    """Fill `result` with the responses of `points`, which all test one member."""
    words = responses.shape[1]
    # A bin's rank is the number of the points' distinct thresholds that it reaches.
    ranks = np.zeros(n_thresholds + 1, dtype=np.int64)
    for index in range(len(points)):
        if points[index, FUNCTION] != IDENTITY:
            ranks[points[index, THRESHOLD] + 1] = 1
    for bin_ in range(n_thresholds):
        ranks[bin_ + 1] += ranks[bin_]
    tests = np.zeros((ranks[-1] + 1, words), dtype=np.uint64)
    for row in range(len(labelled_bins)):
        tests[ranks[labelled_bins[row] >> 1], row >> 6] |= np.uint64(1) << np.uint64(row & 63)
    for rank in range(ranks[-1] - 1, 0, -1):
        lower, higher = tests[rank], tests[rank + 1]
        for word in range(words):
            lower[word] |= higher[word]
    always = responses[-1]
    for index in range(len(points)):
        a, function = responses[points[index, RESPONSE]], points[index, FUNCTION]
        response = result[index]
        if function == IDENTITY:
            for word in range(words):
                response[word] = a[word]
            continue
        b = tests[ranks[points[index, THRESHOLD] + 1]]
        # Each entry of the truth table becomes a mask of all zeros or all ones.
        truth = truth_tables[function]
        neither, only_b = np.uint64(-truth[0]), np.uint64(-truth[1])
        only_a, both = np.uint64(-truth[2]), np.uint64(-truth[3])
        for word in range(words):
            inside = a[word] & (b[word] & both | ~b[word] & only_a)
            outside = ~a[word] & (b[word] & only_b | ~b[word] & neither)
            response[word] = (inside | outside) & always[word]


def merge_into_hull(hull: Counts, new_points: Counts) -> Counts:
    """Return the vertices among `hull` and `new_points`, as `roc.curves.hull` chooses them."""
    points = np.concatenate([hull, new_points])
    order = np.lexsort((-points[:, TP], points[:, FP]))
    return points[_monotone_chain(points, order, len(hull) - 1)]


@kernel
def _monotone_chain(points: Counts, order: Counts, end: int) -> Counts:
    """Return the upper hull from point 0 to point `end`. `order` is by `FP`, then falling `TP`."""
    kept = np.empty(len(order), np.int64)
    kept[0], size = 0, 1
    for c in order:
        if points[c, TP] <= points[kept[size - 1], TP] and c != end:
            continue
        while size > 1:
            a, b = kept[size - 2], kept[size - 1]
            before = (points[b, TP] - points[a, TP]) * (points[c, FP] - points[b, FP])
            after = (points[c, TP] - points[b, TP]) * (points[b, FP] - points[a, FP])
            if before > after:
                break
            size -= 1
        kept[size] = c
        size += 1
    return kept[:size]


@inner_kernel
def _hull_envelope(hull: Counts) -> Counts:
    """Return, for each count of false positives, the most true positives on or under `hull`."""
    envelope = np.empty(hull[-1, FP] + 1, dtype=np.int64)
    for right in range(1, len(hull)):
        fp, tp = hull[right - 1, FP], hull[right - 1, TP]
        run, rise = hull[right, FP] - fp, hull[right, TP] - tp
        for step in range(run):
            envelope[fp + step] = tp + step * rise // run
    envelope[-1] = hull[-1, TP]
    return envelope


@inner_kernel
def _changed_rows(responses: Bitsets) -> _Changes:
    """List the rows on which each response differs from the previous one."""
    count = 0
    for index in range(1, len(responses)):
        for word in range(responses.shape[1]):
            count += popcount(responses[index, word] ^ responses[index - 1, word])
    rows = np.empty(count, np.uint32)
    bounds = np.zeros((len(responses), 3), np.int64)
    count = 0
    for index in range(1, len(responses)):
        bounds[index, 0] = count
        for side in range(2):
            fires, is_silent = responses[index - side], responses[index - 1 + side]
            for word in range(len(fires)):
                changed = fires[word] & ~is_silent[word]
                while changed:
                    rows[count] = 64 * word + trailing_zeros(changed)
                    count += 1
                    changed &= changed - np.uint64(1)
            bounds[index, side + 1] = count
    return rows, bounds


@inner_kernel
def _cumulative_histograms(
    labelled_bins: LabelledBins, n_thresholds: int, changes: _Changes
) -> Counts:
    """Count, at ``[response, bin, label]``, the rows that fire and lie in that bin or a higher one.

    Adjacent responses differ on few rows, so each histogram is an update of the previous one.
    """
    rows, bounds = changes
    cumulative = np.empty((len(bounds), n_thresholds + 1, 2), dtype=np.int64)
    histogram = np.zeros(2 * n_thresholds + 2, dtype=np.int64)
    for index in range(len(bounds)):
        for at in range(np.uint64(bounds[index, 0]), np.uint64(bounds[index, 1])):
            histogram[labelled_bins[rows[at]]] += 1
        for at in range(np.uint64(bounds[index, 1]), np.uint64(bounds[index, 2])):
            histogram[labelled_bins[rows[at]]] -= 1
        fp = tp = 0
        for step in range(n_thresholds + 1):
            bin_ = np.uint64(n_thresholds - step)
            fp += histogram[bin_ + bin_]
            tp += histogram[bin_ + bin_ + np.uint64(1)]
            cumulative[index, bin_, 0], cumulative[index, bin_, 1] = fp, tp
    return cumulative


@inner_kernel
def _scan_thresholds(
    cumulative: Counts, order: Counts, truth_tables: Counts, envelope: NDArray[Any], points: Counts
) -> int:
    """Write the points above `envelope` to `points` while there is room, and return their number.

    Each one raises the envelope, which excludes later points that are no better.
    """
    count = 0
    n_bins = cumulative.shape[1]
    total = cumulative[-1]
    for function in range(len(truth_tables)):
        neither, only_b = truth_tables[function, 0], truth_tables[function, 1]
        only_a, both = truth_tables[function, 2], truth_tables[function, 3]
        # A row that passes the test adds `inside` where the response fires, else `outside`.
        inside, outside = both - only_a, only_b - neither
        for response in order:
            counts = cumulative[response]
            base_fp = only_a * counts[0, 0] + neither * (total[0, 0] - counts[0, 0])
            base_tp = only_a * counts[0, 1] + neither * (total[0, 1] - counts[0, 1])
            for first in range(1, n_bins, _THRESHOLDS_PER_BOUND):
                # Both terms are monotonic in the threshold, so the ends of a block bound all its
                # points, and most blocks are skipped.
                last = min(first + _THRESHOLDS_PER_BOUND, n_bins) - 1
                i, j = (last, first) if inside > 0 else (first, last)
                k, m = (last, first) if outside > 0 else (first, last)
                min_fp = base_fp + inside * counts[i, 0] + outside * (total[k, 0] - counts[k, 0])
                max_tp = base_tp + inside * counts[j, 1] + outside * (total[m, 1] - counts[m, 1])
                if max_tp <= envelope[min_fp]:
                    continue
                for bin_ in range(first, last + 1):
                    fp = base_fp + (inside - outside) * counts[bin_, 0] + outside * total[bin_, 0]
                    tp = base_tp + (inside - outside) * counts[bin_, 1] + outside * total[bin_, 1]
                    if tp > envelope[fp]:
                        envelope[fp] = tp
                        if count < len(points):
                            points[count, FP], points[count, TP] = fp, tp
                            points[count, RESPONSE], points[count, FUNCTION] = response, function
                            points[count, THRESHOLD], points[count, NODE] = bin_ - 1, -1
                        count += 1
    return count
