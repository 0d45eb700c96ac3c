"""Sorting several equally long sequences at once, one in each lane of a vector register.

A sorting network makes the same comparisons whatever the values are, so each comparison is one
vector minimum and one vector maximum for all the sequences. On a few hundred values, that is
several times as fast as sorting each sequence with NumPy.

The network has two levels. Blocks of 8 rows are sorted and merged in registers. Any sorting network
also sorts such blocks, if a merge takes the place of each comparison (Knuth, The Art of Computer
Programming, volume 3, section 5.3.4).
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from rocfront.arrays import Counts
from rocfront.compiled import inner_kernel

VECTOR_BYTES = 32
_BLOCK = 8


def padded_length(length: int) -> int:
    """Round a number of rows up to one that `sort_lanes` takes."""
    return length + -length % (2 * _BLOCK)


def block_merges(length: int) -> Counts:
    """Return the pairs of blocks that `sort_lanes` must merge for this many rows, once padded."""
    return _odd_even_mergesort(padded_length(length) // _BLOCK, sorted_run=2)


@inner_kernel
def sort_lanes(rows: NDArray[Any], merges: Counts) -> None:
    """Sort each column in place, given the `block_merges` of their length.

    `rows` must be contiguous, hold no NaN, and have a `padded_length` of rows of `VECTOR_BYTES`.
    """
    for block in range(0, len(rows) // _BLOCK, 2):
        _sort_blocks(rows, block, block + 1)
    for step in range(len(merges)):
        _merge_blocks(rows, merges[step, 0], merges[step, 1])


def _odd_even_mergesort(length: int, sorted_run: int) -> Counts:
    """Return the comparators of Batcher's network, for items that are sorted in runs already."""
    comparators = [np.empty((0, 2), np.int64)]
    run = sorted_run
    while run < length:
        gap = run
        while gap:
            low = np.arange(gap % run, length - gap)
            starts_pair = (low - gap % run) % (2 * gap) < gap
            same_merge = low // (2 * run) == (low + gap) // (2 * run)
            low = low[starts_pair & same_merge]
            comparators.append(np.column_stack([low, low + gap]))
            gap //= 2
        run *= 2
    return np.concatenate(comparators)


def _in_registers(comparators: Counts) -> Any:
    """Return a function for kernels that applies `comparators` to the rows of two blocks.

    It is written in LLVM's vector instructions, because numba vectorises only long loops.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array_type = signature.args[0]
        dtype = array_type.dtype
        item_bytes = dtype.bitwidth // 8
        vector = ir.VectorType(context.get_data_type(dtype), VECTOR_BYTES // item_bytes)
        array = context.make_array(array_type)(context, builder, arguments[0])
        blocks = builder.bitcast(array.data, ir.ArrayType(vector, _BLOCK).as_pointer())
        pointers = [
            builder.gep(blocks, [block, block.type(row)])
            for block in arguments[1:]
            for row in range(_BLOCK)
        ]
        compare = builder.fcmp_ordered if dtype in types.real_domain else builder.icmp_signed
        values = [builder.load(pointer, align=item_bytes) for pointer in pointers]
        for low, high in comparators.tolist():
            a, b = values[low], values[high]
            in_order = compare("<", a, b)
            values[low] = builder.select(in_order, a, b)
            values[high] = builder.select(in_order, b, a)
        for pointer, value in zip(pointers, values, strict=True):
            builder.store(value, pointer, align=item_bytes)

    def apply_network(typing_context: Any, rows: Any, low: Any, high: Any) -> Any:
        return types.void(rows, types.int64, types.int64), generate

    return intrinsic(apply_network)


_sort_blocks = _in_registers(_odd_even_mergesort(2 * _BLOCK, sorted_run=1))
_merge_blocks = _in_registers(_odd_even_mergesort(2 * _BLOCK, sorted_run=_BLOCK))
