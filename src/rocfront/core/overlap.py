"""Recognition of training rows and training groups among other rows, from sketches of hashes.

Duplicates are expected by chance in discrete data, so a match alone proves nothing. But new rows
are exchangeable with the training rows, and so match a training row no more often than those match
each other. Reused training rows break this symmetry, which exact binomial tests detect.

The sketch does not say which class a hash belongs to, since that would give away the row's label.
New rows may have another share of positives, so the tests assume the least favourable class.
"""

import base64
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.roc.counts import Sample
from rocfront.saved_values import read_floats, read_integer, read_integers, require

Hashes = NDArray[np.uint64]

_SIGNIFICANCE = 1e-4
_MAX_KEYS = 8192
_MAX_GROUP_KEYS = 1024
# So a key holds ten bits about its row, and one in a thousand other rows shares a key by chance.
_BUCKETS_PER_ROW = 1024
# The tests need to know only whether a row occurs once, twice, or more often.
_MAX_COPIES = 3
# A table of fewer distinct rows can equal another by chance.
_MIN_DISTINCT_ROWS = 8
# A table without duplicates, where at least this many are expected, has been cleared of them.
_MIN_MISSING_DUPLICATES = 3
_SAMPLE_ROWS = 10_000
_BLOCK_CELLS = 1 << 16


class Overlap(NamedTuple):
    """How far some rows are training rows, estimated in the class where that is furthest.

    Attributes
    ----------
    share : float
        The share of those rows that are training rows.
    returned : float
        The share of the training rows that are among them.
    whole : bool
        Whether they are all the training rows, of both classes, and no others.
    """

    share: float = 1.0
    returned: float = 1.0
    whole: bool = False

    @property
    def extent(self) -> float:
        """The larger of the two shares."""
        return max(self.share, self.returned)


@dataclass(frozen=True, eq=False)
class _Sketch:
    """A bottom-k sketch of the training rows of some classes.

    A row's key is its hash modulo `buckets`. `keys` are all those below `limit`, sorted, each up to
    `_MAX_COPIES` times. For each class, `rows` has its size, and `singletons` the share of its rows
    that equal no other.
    """

    rows: list[int]
    singletons: list[float]
    buckets: int
    limit: int
    deduplicated: bool
    keys: NDArray[np.int64]

    @classmethod
    def of(cls, matrix: Floats, hashes: Hashes, y: Booleans) -> Self:
        distinct = len(np.unique(hashes, return_counts=True)[1])
        buckets = _BUCKETS_PER_ROW * distinct
        unique, index, counts = np.unique(
            _keys(hashes, buckets), return_inverse=True, return_counts=True
        )
        keys = np.repeat(unique, np.minimum(counts, _MAX_COPIES))
        # The gaps between keys are saved in 16 bits, which is 64 times their mean.
        fits = np.logical_and.accumulate(np.diff(keys, prepend=0) < 1 << 16)[:_MAX_KEYS].sum()
        limit = int(keys[fits]) if fits < len(keys) else buckets
        classes = [np.flatnonzero(members) for members in (~y, y)]
        deduplicated = False
        if len(np.unique(hashes ^ y, return_counts=True)[1]) == len(hashes):
            samples = [rows[np.argsort(hashes[rows])[:_SAMPLE_ROWS]] for rows in classes]
            missing = sum(
                _expected_duplicates(matrix, sample, hashes[sample]) for sample in samples
            )
            deduplicated = missing >= _MIN_MISSING_DUPLICATES
        singletons = [float(np.mean(counts[index[rows]] == 1)) for rows in classes]
        sizes = [len(rows) for rows in classes]
        return cls(sizes, singletons, buckets, limit, deduplicated, keys[keys < limit])

    def p_value(self, by_class: Sequence[Hashes]) -> float:
        """Return the p-value of all these rows being new."""
        from scipy.special import bdtr, bdtrc, pdtr

        old, new = self._counts(np.concatenate(by_class))
        if not old.any() or not new.any():
            return 1.0
        if self.deduplicated:
            # New rows would hit some training rows twice: least often if all are equally likely.
            hits = new[old > 0]
            matched = int(hits.sum())
            repeats = int((hits * (hits - 1)).sum()) // 2
            return float(pdtr(repeats, matched * (matched - 1) / (2 * len(hits))))
        if not (old == 1).any():
            return 1.0
        # If the rows are new, each copy of a row lies among them with a probability in this range.
        sizes = np.array([len(hashes) for hashes in by_class])
        chances = sizes / (sizes + self.rows)
        evenest = np.clip(0.5, chances.min(), chances.max())
        twice = old + new == 2
        split = np.count_nonzero(twice & (new == 1))
        too_many_split = bdtrc(split - 1, np.count_nonzero(twice), 2 * evenest * (1 - evenest))
        # Where most rows repeat anyway, the evidence is a lack of unmatched rows.
        unmatched = _unmatched(old, new)
        lone = np.count_nonzero((old == 1) & (new == 0))
        too_few_unmatched = bdtr(unmatched, unmatched + lone, chances.min())
        return min(1.0, 2 * float(min(too_many_split, too_few_unmatched)))

    def overlaps(self, by_class: Sequence[Hashes]) -> list[Overlap]:
        """Estimate for each class how far these rows are training rows."""
        found = []
        for hashes, rows, singletons in zip(by_class, self.rows, self.singletons, strict=True):
            old, new = self._counts(hashes)
            if not new.any() or not (singletons or self.deduplicated):
                continue
            if self.deduplicated:
                share = float(new[old > 0].sum() / new.sum())
            else:
                # Good and Turing: new rows are unmatched as often as training rows are singletons.
                share = 1 - _unmatched(old, new) / int(new.sum()) / singletons
            if share > 0:
                found.append(Overlap(share, min(1.0, share * len(hashes) / rows)))
        return found

    def _counts(self, hashes: Hashes) -> tuple[Counts, Counts]:
        """Return how often each distinct sampled row occurs in training, and among the others."""
        keys = _keys(hashes, self.buckets)
        every_key = np.append(self.keys, keys[keys < self.limit])
        distinct, index = np.unique(every_key, return_inverse=True)
        old, new = np.split(index, [len(self.keys)])
        return np.bincount(old, minlength=len(distinct)), np.bincount(new, minlength=len(distinct))

    def to_dict(self) -> dict[str, Any]:
        gaps = np.diff(self.keys, prepend=0).astype("<u2")
        return {
            "rows": self.rows,
            "singletons": self.singletons,
            "buckets": self.buckets,
            "limit": self.limit,
            "deduplicated": self.deduplicated,
            "gaps": base64.b64encode(gaps.tobytes()).decode(),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        rows = read_integers(saved["rows"], "rows", low=1).tolist()
        singletons = read_floats(saved["singletons"], "singletons", [len(rows)], 0).tolist()
        buckets = read_integer(saved["buckets"], "buckets", 1)
        limit = read_integer(saved["limit"], "limit")
        gaps = np.frombuffer(base64.b64decode(saved["gaps"], validate=True), dtype="<u2")
        require(len(gaps) <= sum(rows), "The sketch of its training rows does not add up.")
        keys = np.cumsum(gaps, dtype=np.int64)
        return cls(rows, singletons, buckets, limit, bool(saved["deduplicated"]), keys)


@dataclass(frozen=True, eq=False)
class TrainingSketch:
    """What a model keeps to recognise its training rows. The hash is part of the file format.

    Attributes
    ----------
    total : str
        A checksum of all rows and labels that does not depend on their order.
    sketches : tuple
        One sketch of both classes, or one of the negatives and one of the positives.
    """

    total: str
    sketches: tuple[_Sketch, ...]

    @classmethod
    def of(cls, matrix: Floats, y: Booleans) -> Self:
        """Sketch the encoded training rows, which must hold both classes."""
        hashes = summed_hashes(matrix, _cell_hashes)
        return cls(_total(hashes, y), (_Sketch.of(matrix, hashes, y),))

    def overlap(self, matrix: Floats, y: Booleans) -> Overlap | None:
        """Return how far these rows are training rows, or None if chance explains the matches."""
        hashes = summed_hashes(matrix, _cell_hashes)
        if _total(hashes, y) == self.total and len(np.unique(hashes ^ y)) >= _MIN_DISTINCT_ROWS:
            return Overlap(whole=True)
        classes = iter([hashes[~y], hashes[y]])
        overlaps = []
        for sketch in self.sketches:
            by_class = [next(classes) for _ in sketch.rows]
            if sketch.p_value(by_class) <= _SIGNIFICANCE / len(self.sketches):
                overlaps += sketch.overlaps(by_class)
        return max(overlaps, key=lambda overlap: overlap.extent, default=None)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON."""
        return {"total": self.total, "classes": [sketch.to_dict() for sketch in self.sketches]}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild what `to_dict` returned."""
        sketches = tuple(map(_Sketch.from_dict, saved["classes"]))
        classes = sum(len(sketch.rows) for sketch in sketches)
        require(classes == 2, "The sketch of its training rows does not have two classes.")
        return cls(str(saved["total"]), sketches)


@dataclass(frozen=True, eq=False)
class GroupSketch:
    """The lowest `Sample.group_keys` of the training rows, sorted: a bottom-k sketch."""

    keys: NDArray[np.uint64]

    @classmethod
    def of(cls, sample: Sample) -> Self | None:
        """Sketch the training groups, if any rows share one. Inferred groups have no keys."""
        return cls(_group_keys(sample)[:_MAX_GROUP_KEYS]) if sample.clustered else None

    def share(self, sample: Sample) -> float:
        """Estimate the share of the groups of `sample` that are training groups."""
        keys = _group_keys(sample)
        if len(self.keys) == _MAX_GROUP_KEYS:
            keys = keys[keys <= self.keys[-1]]
        return float(np.isin(keys, self.keys).mean()) if len(keys) else 0.0

    def to_text(self) -> str:
        """Return the keys as Base64."""
        return base64.b64encode(self.keys.astype("<u8").tobytes()).decode()

    @classmethod
    def from_text(cls, saved: str) -> Self:
        """Invert `to_text`."""
        return cls(np.frombuffer(base64.b64decode(saved, validate=True), dtype="<u8"))


def checksum(matrix: Floats) -> list[int]:
    """Return the number of rows and the CRC-32 of a matrix."""
    return [len(matrix), zlib.crc32(np.ascontiguousarray(matrix).data)]


def _group_keys(sample: Sample) -> NDArray[np.uint64]:
    if sample.groups is None or sample.group_keys is None:
        return np.empty(0, dtype=np.uint64)
    return np.unique(sample.group_keys[sample.groups[sample.row_weights > 0]])


def _unmatched(old: Counts, new: Counts) -> int:
    """Count the unmatched rows. Only one copy of a single training row counts as matched."""
    return int(np.maximum(new - old, 0)[old <= 1].sum())


def _expected_duplicates(matrix: Floats, rows: Counts, hashes: Hashes) -> float:
    """Estimate how many pairs of these distinct rows would be equal in a random sample.

    Pairs that differ in just one column would agree in that too, as often as any two rows do.
    """
    expected = 0.0
    all_pairs = len(rows) * (len(rows) - 1) // 2
    for j in range(matrix.shape[1]):
        cells = _cell_hashes(matrix[rows, j, None], j)[:, 0]
        agreeing = _equal_pairs(cells)
        # A column that is nearly constant would turn one stray pair into many.
        if 0 < agreeing <= all_pairs / 2 + len(rows):
            odds = agreeing / max(1, all_pairs - agreeing)
            expected = max(expected, _equal_pairs(hashes - cells) * odds)
    return expected


def _equal_pairs(hashes: Hashes) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2


def summed_hashes(matrix: Floats, cell_hashes: Callable[[Floats], Hashes]) -> Hashes:
    """Return the sum of each row's `cell_hashes`, which are computed for a block at a time."""
    hashes = np.empty(len(matrix), dtype=np.uint64)
    step = max(1, _BLOCK_CELLS // matrix.shape[1])
    for start in range(0, len(matrix), step):
        hashes[start : start + step] = cell_hashes(matrix[start : start + step]).sum(axis=1)
    return hashes


def _cell_hashes(block: Floats, first_column: int = 0) -> Hashes:
    """Hash each cell with its column, at the precision that survives a text file or float32."""
    with np.errstate(over="ignore"):
        # Adding zero turns -0.0 into 0.0.
        single = block.astype(np.float32) + np.float32(0)
    bits = np.where(np.isnan(single), np.uint32(0xFFFFFFFF), single.view(np.uint32))
    columns = np.arange(block.shape[1], dtype=np.uint64) + np.uint64(first_column + 1)
    return mix(bits.astype(np.uint64) | (columns << np.uint64(32)))


def mix(values: Hashes) -> Hashes:
    """Apply the finaliser of SplitMix64."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def _keys(hashes: Hashes, buckets: int) -> NDArray[np.int64]:
    # Sums of cells' hashes are related among rows that share cells, until they are mixed again.
    return (mix(hashes) % np.uint64(buckets)).astype(np.int64)


def _total(hashes: Hashes, y: Booleans) -> str:
    return f"{int(mix(hashes ^ y).sum()):016x}"
