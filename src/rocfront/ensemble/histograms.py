"""The histograms of the split search, where boosting spends most of its time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from rocfront.arrays import Counts, Floats
from rocfront.compiled import inner_kernel

# A bin is one vector: gradient, Hessian, count and a spare. Spare bins keep the histograms from
# lying a power of two apart, where they would compete for the same cache lines.
HISTOGRAM_SHAPE = (266, 4)


@inner_kernel
def fill_histograms(
    bins: NDArray[np.uint8],
    places: Counts,
    n_thresholds: Counts,
    members: Counts,
    sample: NDArray[np.uint32],
    gradient: Floats,
    hessian: Floats,
    histograms: Floats,
) -> None:
    """Sum the `sample` by bin, in its order, into one of `histograms` for each of `members`."""
    for k in range(len(members)):
        for bin_ in range(n_thresholds[members[k]] + 1):
            for field in range(HISTOGRAM_SHAPE[1]):
                histograms[k, bin_, field] = 0.0
    # Additions to one bin wait for each other, so four histograms are filled side by side.
    for k in range(0, len(members) - 3, 4):
        a, b = places[members[k]], places[members[k + 1]]
        c, d = places[members[k + 2]], places[members[k + 3]]
        for i in range(len(sample)):
            row, g, h = sample[i], gradient[i], hessian[i]
            _add_row(histograms, k, bins[a, row], g, h)
            _add_row(histograms, k + 1, bins[b, row], g, h)
            _add_row(histograms, k + 2, bins[c, row], g, h)
            _add_row(histograms, k + 3, bins[d, row], g, h)
    for k in range(len(members) - len(members) % 4, len(members)):
        a = places[members[k]]
        for i in range(len(sample)):
            _add_row(histograms, k, bins[a, sample[i]], gradient[i], hessian[i])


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
