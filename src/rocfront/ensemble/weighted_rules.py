"""The boosted rules, and their compiled form: comparisons of bytes, and look-ups in small tables.

A member's score becomes a *bin*, the number of its tested thresholds that it reaches, so a test is
a comparison of bytes. A row's *depth* in a chain is the number of splits that it passes before the
first that it fails, and it settles what the chain adds. The depths in a few chains are the digits
of one byte, which indexes a table of sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.compiled import kernel
from rocfront.saved_values import read_booleans, read_float, read_floats, read_integers
from rocfront.trees.binning import Bytes, Positions, count_reached

_MAX_BYTE = 255
# Compiled loops take this many bytes in a step, and any remainder singly.
_VECTOR_ROWS = 128


@dataclass(frozen=True, eq=False)
class AdditiveRuleModel:
    """An intercept, and chains of splits in flat arrays. Every prefix of a chain is a rule.

    Chain `c` has ``lengths[c]`` splits. Split `s` is the test
    ``scores[:, member[s]] >= threshold[s]``, negated unless ``at_least[s]``. A row that passes it
    and all earlier splits of its chain adds ``weight[s]`` to its log-odds. A test on NaN is false.
    """

    intercept: float
    lengths: Counts
    member: Counts
    threshold: Floats
    at_least: Booleans
    weight: Floats
    is_tabulated: bool = True
    """If not, the weights are added one by one. The order of a sum decides its last digits."""

    @classmethod
    def weighted_sum(
        cls, models: Sequence[Self], coefficients: Floats, offset: float = 0.0
    ) -> Self:
        """Return the model whose log-odds are `offset` plus a linear combination of the models'."""
        pairs = [pair for pair in zip(models, coefficients, strict=True) if pair[1]]
        # Should no model count, the first stands in with weights of zero.
        pairs = pairs or [(models[0], 0.0)]
        models = [model for model, _ in pairs]
        return cls(
            offset + sum(model.intercept * coefficient for model, coefficient in pairs),
            np.concatenate([model.lengths for model in models]),
            np.concatenate([model.member for model in models]),
            np.concatenate([model.threshold for model in models]),
            np.concatenate([model.at_least for model in models]),
            np.concatenate([model.weight * coefficient for model, coefficient in pairs]),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, under the keys of the saved-model format."""
        return {
            "base": float(self.intercept),
            "lengths": self.lengths.tolist(),
            "member": self.member.tolist(),
            "threshold": self.threshold.tolist(),
            "plain": self.at_least.tolist(),
            "weight": self.weight.tolist(),
        } | ({"tabulated": True} if self.is_tabulated else {})

    @classmethod
    def from_dict(cls, saved: dict[str, Any], n_members: int) -> Self:
        """Rebuild a model on `n_members` members, or raise a ValueError."""
        lengths = read_integers(saved["lengths"], "lengths", below=_MAX_BYTE + 1)
        splits = (int(lengths.sum()),)
        return cls(
            read_float(saved["base"], "base"),
            lengths,
            read_integers(saved["member"], "member", splits, below=n_members),
            read_floats(saved["threshold"], "threshold", splits),
            read_booleans(saved["plain"], "plain", splits),
            read_floats(saved["weight"], "weight", splits),
            "tabulated" in saved,
        )


class Thresholds:
    """The distinct ones among the tests ``scores[member] >= threshold``.

    Attributes
    ----------
    members : ndarray
        The member behind each row of bins, in order. One with over 255 thresholds has several.
    source, cut : ndarray
        Test `t` holds where ``bins[source[t]] >= cut[t]``.
    """

    def __init__(self, member: Counts, threshold: Floats) -> None:
        order = np.lexsort((threshold, member))
        tested, edges = member[order], threshold[order]
        is_new = np.ones(len(order), dtype=bool)
        is_new[1:] = (tested[1:] != tested[:-1]) | (edges[1:] != edges[:-1])
        tested, self._edges = tested[is_new], edges[is_new]
        rank = (np.arange(len(tested)) - np.searchsorted(tested, tested)) % _MAX_BYTE
        self.members = tested[rank == 0]
        self._starts = np.append(np.flatnonzero(rank == 0), len(rank))

        edge = np.empty_like(order)
        edge[order] = np.cumsum(is_new) - 1
        self.source: Positions = (np.cumsum(rank == 0) - 1)[edge].astype(np.uint32)
        self.cut: Bytes = (rank[edge] + 1).astype(np.uint8)

    def bins(self, scores: Floats, positions: Counts, first: int = 0) -> Bytes:
        """Bin the rows of `scores` at `positions`, which are those of ``members[first:]``."""
        return _bin(scores, positions, self._edges, self._starts[first:])


@kernel
def _bin(scores: Floats, positions: Counts, edges: Floats, starts: Counts) -> Bytes:
    bins = np.empty((len(positions), scores.shape[1]), np.uint8)
    counts = np.empty(scores.shape[1], np.int64)
    for index in range(len(positions)):
        count_reached(edges[starts[index] : starts[index + 1]], scores[positions[index]], counts)
        for row in range(len(counts)):
            bins[index, row] = counts[row]
    return bins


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
        self._rules = rules
        self._source = source
        self._flip = np.where(rules.at_least, 0, _MAX_BYTE).astype(np.uint8)
        self._cut = np.where(rules.at_least, cut, _MAX_BYTE - cut + 1).astype(np.uint8)
        lengths = np.unique(rules.lengths[rules.lengths > 0]).tolist()
        self._groups = [self._tabulate(length) for length in lengths if rules.is_tabulated]

    def _tabulate(self, length: int) -> _Groups:
        lengths = self._rules.lengths
        firsts = np.cumsum(lengths) - lengths
        splits = firsts[lengths == length, None] + np.arange(length)
        size = max(k for k in range(1, 9) if (length + 1) ** k <= _MAX_BYTE + 1)
        # Chains without weight fill the last group.
        spare = 0, -len(splits) % size
        sums = np.pad(self._rules.weight[splits].cumsum(axis=1), (spare, (1, 0)))
        sums = sums.reshape(-1, size, length + 1)
        splits = np.pad(splits, (spare, (0, 0))).reshape(-1, size, length)
        tables = sums[:, 0].copy()
        for digit in range(1, size):
            tables = (sums[:, digit, :, None] + tables[:, None]).reshape(len(sums), -1)
        return _Groups(self._source[splits], self._flip[splits], self._cut[splits], tables)

    def log_odds(self, bins: Bytes) -> Floats:
        """Return each row's log-odds, given all its bins."""
        rules, rows = self._rules, bins.shape[1]
        if rows > 4 and rows % _VECTOR_ROWS:
            bins = np.pad(bins, ((0, 0), (0, -rows % _VECTOR_ROWS)))
        sums = np.full(rows, rules.intercept)
        if not rules.is_tabulated:
            tests = self._source, self._flip, self._cut
            _add_in_order(bins, rules.lengths, *tests, rules.weight, sums)
        for groups in self._groups:
            _add_groups(bins, *groups, sums)
        return sums


@kernel
def _add_groups(
    bins: Bytes, source: Positions, flip: Bytes, cut: Bytes, tables: Floats, sums: Floats
) -> None:
    rows = bins.shape[1]
    groups, chains, length = source.shape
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
    passing = np.empty(bins.shape[1], np.uint8)
    split = 0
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
