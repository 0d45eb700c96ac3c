"""Sets of rows as arrays of 64-bit words, and the hashing that lets the search remember them."""

import numpy as np

from rocfront.arrays import Counts
from rocfront.compiled import inner_kernel, trailing_zeros

RowSet = Counts


def all_rows(count: int) -> RowSet:
    return np.packbits(np.arange(count + -count % 64) < count, bitorder="little").view(np.int64)


@inner_kernel
def list_rows(words: RowSet, rows: Counts) -> int:
    """Write the members of a set to `rows`, and return their number."""
    count = 0
    for index in range(len(words)):
        word = np.uint64(words[index])
        while word:
            rows[count], count = 64 * index + trailing_zeros(word), count + 1
            word &= word - np.uint64(1)
    return count


@inner_kernel
def mix(state: int, value: int) -> int:
    """Return a 64-bit hash of both arguments. The multiplier is that of SplitMix64."""
    mixed = (np.uint64(state) ^ np.uint64(value)) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(1)
    return int(np.int64(mixed ^ mixed >> np.uint64(29)))


@inner_kernel
def hash_of(words: Counts) -> int:
    state = len(words)
    for word in words:
        state = mix(state, word)
    return state


@inner_kernel
def slot_of(table: Counts, key: int) -> int:
    """Return the place of `key` in a direct-mapped cache, whose length is a power of two."""
    return key & (len(table) - 1)


@inner_kernel
def is_new(table: Counts, key: int) -> bool:
    """Enter `key` in a direct-mapped cache, and say whether it was absent."""
    slot = slot_of(table, key)
    absent, table[slot] = table[slot] != key, key
    return bool(absent)


@inner_kernel
def copy(source: Counts, target: Counts) -> None:
    """Copy by a loop, since a slice assignment takes numba seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]
