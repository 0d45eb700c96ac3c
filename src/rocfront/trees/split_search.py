"""The histogram split search of second-order boosting.

A *histogram* has, for each bin of a column, the sums of the rows' gradients and Hessians, and their
number. A set of rows with the sums G and H takes the Newton step ``G / (H + l2_penalty)``, which
gains G times that step. The gain of a split is that of its two sides, less that of the whole.

`fill_histograms` sums the rows. `best_threshold` searches a histogram in its order, and
`best_partition` also chooses the side of the missing values and the order of categories. All are
for kernels to call.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import inner_kernel
from rocfront.trees.binning import MISSING_BIN, OTHER_BIN, Bytes, Positions

GRADIENT, HESSIAN, ROWS = range(3)

# A bin is one vector, with a spare fourth field. Spare bins keep the histograms from lying a power
# of two apart, where they would compete for the same cache lines.
HISTOGRAM_SHAPE = (266, 4)

Sums = tuple[float, float, float]
"""The gradient, the Hessian and the number of some rows."""


@inner_kernel
def fill_histograms(
    bins: Bytes,
    columns: Counts,
    n_bins: Counts,
    rows: Positions,
    gradient: Floats,
    hessian: Floats,
    histograms: Floats,
) -> None:
    """Sum `rows`, in their order, into ``histograms[k]`` by their bins in ``bins[columns[k]]``.

    `gradient` and `hessian` have an entry for each of `rows`, and `n_bins` for each of `bins`.
    """
    for k in range(len(columns)):
        for bin_ in range(n_bins[columns[k]]):
            for field in range(HISTOGRAM_SHAPE[1]):
                histograms[k, bin_, field] = 0.0
    # Additions to one bin wait for each other, so four histograms are filled side by side.
    for k in range(0, len(columns) - 3, 4):
        a, b, c, d = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
        for i in range(len(rows)):
            row, g, h = rows[i], gradient[i], hessian[i]
            _add_row(histograms, k, bins[a, row], g, h)
            _add_row(histograms, k + 1, bins[b, row], g, h)
            _add_row(histograms, k + 2, bins[c, row], g, h)
            _add_row(histograms, k + 3, bins[d, row], g, h)
    for k in range(len(columns) - len(columns) % 4, len(columns)):
        a = columns[k]
        for i in range(len(rows)):
            _add_row(histograms, k, bins[a, rows[i]], gradient[i], hessian[i])


def _vector_add(_: Any, histograms: Any, index: Any, bin_: Any, gradient: Any, hessian: Any) -> Any:
    """Do ``histograms[index, bin_] += (gradient, hessian, 1, 0)`` as one vector addition."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, which, place, *sums = arguments
        vector = ir.VectorType(ir.DoubleType(), HISTOGRAM_SHAPE[1])
        added = ir.Constant(vector, [0.0, 0.0, 1.0, 0.0])
        for lane, value in enumerate(sums):
            added = builder.insert_element(added, value, ir.IntType(32)(lane))
        data = context.make_array(signature.args[0])(context, builder, array).data
        offset = builder.add(builder.mul(which, which.type(HISTOGRAM_SHAPE[0])), place)
        address = builder.gep(builder.bitcast(data, vector.as_pointer()), [offset])
        builder.store(builder.fadd(builder.load(address, align=8), added), address, align=8)
        return context.get_dummy_value()

    return types.void(histograms, types.int64, types.int64, gradient, hessian), generate


_add_row: Any = intrinsic(_vector_add)


@inner_kernel
def histogram_sums(histogram: Floats) -> Sums:
    """Return the sums over all bins."""
    gradient = hessian = rows = 0.0
    for bin_ in range(len(histogram)):
        gradient += histogram[bin_, GRADIENT]
        hessian += histogram[bin_, HESSIAN]
        rows += histogram[bin_, ROWS]
    return gradient, hessian, rows


@inner_kernel
def best_threshold(
    histogram: Floats,
    sums: Sums,
    first: int,
    stride: int,
    direction: int,
    l2_penalty: float,
    min_rows: int,
) -> tuple[float, int]:
    """Return the largest gain and the last bin of that split's lower side, or else 0 and -1.

    The lower side ends at bin `first`, or at every `stride`-th one after it. The upper side has the
    rest of `sums`. Each needs `min_rows`. Unless `direction` is 0, the Newton step must change from
    the lower to the upper side with that sign.
    """
    gradient, hessian, rows = sums
    unsplit = gradient * gradient / (hessian + l2_penalty)
    best_gain, best_bin = 0.0, -1
    lower_gradient = lower_hessian = lower_rows = 0.0
    next_bin = first
    for bin_ in range(len(histogram)):
        lower_gradient += histogram[bin_, GRADIENT]
        lower_hessian += histogram[bin_, HESSIAN]
        lower_rows += histogram[bin_, ROWS]
        if bin_ != next_bin:
            continue
        next_bin += stride
        upper_gradient = gradient - lower_gradient
        lower_step = lower_gradient / (lower_hessian + l2_penalty)
        upper_step = upper_gradient / (hessian - lower_hessian + l2_penalty)
        gain = lower_step * lower_gradient + upper_step * upper_gradient - unsplit
        if (
            gain > best_gain
            and min_rows <= lower_rows <= rows - min_rows
            and (direction == 0 or direction * (upper_step - lower_step) > 0)
        ):
            best_gain, best_bin = gain, bin_
    return best_gain, best_bin


@inner_kernel
def best_partition(
    histogram: Floats,
    is_ordered: bool,
    median_bin: int,
    direction: int,
    l2_penalty: float,
    min_rows: int,
    is_upper: Booleans,
) -> float:
    """Return the largest gain, and mark that split's upper bins. The histogram is overwritten.

    The missing values may go to either side, or stand alone. If there are none, they go with
    `median_bin`. Categories of fewer than `min_rows` go with `OTHER_BIN`.
    """
    n_bins = len(histogram)
    if not is_ordered:
        _pool_rare_categories(histogram, min_rows)
    sums = histogram_sums(histogram)
    order = np.arange(n_bins)
    if not is_ordered:
        _sort_by_step(histogram, l2_penalty, order)

    # The missing values are first on the upper side, then alone, and then on the lower side.
    has_missing = histogram[MISSING_BIN, ROWS] > 0
    best_gain, n_lower, missing_is_upper = 0.0, 0, True
    for placement in range(3 if has_missing else 1):
        start = 1 if placement == 0 else 0
        stop = 1 if placement == 1 else n_bins - 1
        sign = 0 if placement == 1 else direction
        gain, last = best_threshold(
            histogram[start:stop], sums, placement // 2, 1, sign, l2_penalty, min_rows
        )
        if gain > best_gain:
            best_gain, n_lower, missing_is_upper = gain, start + last, placement == 0

    is_upper.fill(True)
    for place in range(1, n_lower + 1):
        is_upper[order[place]] = False
    if not is_ordered:
        for place in range(1, n_bins):
            if histogram[place, ROWS] == 0:
                is_upper[order[place]] = is_upper[OTHER_BIN]
    is_upper[MISSING_BIN] = missing_is_upper if has_missing else is_upper[median_bin]
    return best_gain


@inner_kernel
def _pool_rare_categories(histogram: Floats, min_rows: int) -> None:
    for bin_ in range(OTHER_BIN + 1, len(histogram)):
        if histogram[bin_, ROWS] < min_rows:
            for field in range(3):
                histogram[OTHER_BIN, field] += histogram[bin_, field]
                histogram[bin_, field] = 0.0


@inner_kernel
def _sort_by_step(histogram: Floats, l2_penalty: float, order: Counts) -> None:
    """Sort the bins of known values by their Newton steps, stably, and `order` along with them."""
    steps, unsorted = np.empty(len(histogram)), histogram.copy()
    for bin_ in range(1, len(histogram)):
        steps[bin_] = histogram[bin_, GRADIENT] / (histogram[bin_, HESSIAN] + l2_penalty)
        place = bin_
        while place > 1 and steps[order[place - 1]] > steps[bin_]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = bin_
    for place in range(1, len(histogram)):
        for field in range(3):
            histogram[place, field] = unsorted[order[place], field]
