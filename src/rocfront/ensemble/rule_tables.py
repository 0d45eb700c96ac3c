"""Chains of rules, compiled into comparisons of bytes and look-ups in small tables.

A row's *depth* in a chain is the number of splits that it passes before the first that it fails,
and it settles what the chain adds. The depths in a few chains are the digits of one byte, which
indexes a table of sums.
"""

from typing import NamedTuple

import numpy as np

from rocfront.arrays import Counts, Floats
from rocfront.compiled import kernel
from rocfront.ensemble.additive_model import AdditiveRuleModel
from rocfront.ensemble.thresholds import MAX_BYTE, Bytes, Positions

# Compiled loops take this many bytes in a step, and any remainder singly.
_VECTOR_ROWS = 128


class _Groups(NamedTuple):
    """Chains of one length. The splits have shape (groups, chains, length).

    A row passes a split if ``bins[source] ^ flip >= cut``.
    """

    source: Positions
    flip: Bytes
    cut: Bytes
    tables: Floats


class RuleTables:
    """Rules compiled for bins, on which the test of split `s` is ``bins[source[s]] >= cut[s]``."""

    def __init__(self, rules: AdditiveRuleModel, source: Positions, cut: Bytes) -> None:
        lengths, weight = rules.lengths, rules.weight
        flip = np.where(rules.at_least, 0, MAX_BYTE).astype(np.uint8)
        cut = np.where(rules.at_least, cut, MAX_BYTE - cut + 1).astype(np.uint8)
        self._intercept, self._groups = rules.intercept, []
        self._chains = None if rules.is_tabulated else (lengths, source, flip, cut, weight)
        if not rules.is_tabulated:
            return
        firsts = np.cumsum(lengths) - lengths
        for length in np.unique(lengths[lengths > 0]).tolist():
            splits = firsts[lengths == length, None] + np.arange(length)
            size = max(k for k in range(1, 9) if (length + 1) ** k <= MAX_BYTE + 1)
            # Chains without weight fill the last group.
            spare = 0, -len(splits) % size
            sums = np.pad(weight[splits].cumsum(axis=1), (spare, (1, 0)))
            sums = sums.reshape(-1, size, length + 1)
            splits = np.pad(splits, (spare, (0, 0))).reshape(-1, size, length)
            tables = sums[:, 0].copy()
            for digit in range(1, size):
                tables = (sums[:, digit, :, None] + tables[:, None]).reshape(len(sums), -1)
            self._groups.append(_Groups(source[splits], flip[splits], cut[splits], tables))

    def log_odds(self, bins: Bytes) -> Floats:
        """Return each row's log-odds, given all its bins."""
        rows = bins.shape[1]
        if rows > 4 and rows % _VECTOR_ROWS:
            bins = np.pad(bins, ((0, 0), (0, -rows % _VECTOR_ROWS)))
        sums = np.full(rows, self._intercept)
        if self._chains is not None:
            _add_in_order(bins, *self._chains, sums)
        for groups in self._groups:
            _add_groups(bins, *groups, sums)
        return sums


@kernel
def _add_groups(
    bins: Bytes, source: Positions, flip: Bytes, cut: Bytes, tables: Floats, sums: Floats
) -> None:
    rows, (groups, chains, length) = bins.shape[1], source.shape
    codes, passing = np.empty(rows, np.uint8), np.empty(rows, np.uint8)
    for group in range(groups):
        for row in range(rows):
            codes[row] = 0
        place = 1
        for chain in range(chains):
            # A row holds the digit's place value until it fails a split.
            for row in range(rows):
                passing[row] = place
            for split in range(length):
                at = group, chain, split
                tested, mask, least = source[at], flip[at], cut[at]
                for row in range(rows):
                    kept = passing[row] * (np.uint8(bins[tested, row] ^ mask) >= least)
                    passing[row] = kept
                    codes[row] += kept
            place *= length + 1
        for row in range(len(sums)):
            sums[row] += tables[group, codes[row]]


@kernel
def _add_in_order(
    bins: Bytes,
    lengths: Counts,
    source: Positions,
    flip: Bytes,
    cut: Bytes,
    weight: Floats,
    sums: Floats,
) -> None:
    passing, split = np.empty(bins.shape[1], np.uint8), 0
    for length in lengths:
        for row in range(len(passing)):
            passing[row] = 1
        for _ in range(length):
            tested, mask, least, added = source[split], flip[split], cut[split], weight[split]
            for row in range(len(passing)):
                passing[row] &= np.uint8(bins[tested, row] ^ mask) >= least
            for row in range(len(sums)):
                sums[row] += added if passing[row] else 0.0
            split += 1
