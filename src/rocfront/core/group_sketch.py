"""Recognition of training groups among the groups of other rows, from hashes of their names."""

import base64
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rocfront.roc.counts import Sample

_MAX_KEYS = 1024


@dataclass(frozen=True, eq=False)
class GroupSketch:
    """The lowest `Sample.group_keys` of the training rows, sorted: a bottom-k sketch."""

    keys: NDArray[np.uint64]

    @classmethod
    def of(cls, sample: Sample) -> Self | None:
        """Sketch the training groups, if any rows share one. Inferred groups have no keys."""
        return cls(_keys(sample)[:_MAX_KEYS]) if sample.clustered else None

    def share(self, sample: Sample) -> float:
        """Estimate the share of the groups of `sample` that are training groups."""
        keys = _keys(sample)
        if len(self.keys) == _MAX_KEYS:
            keys = keys[keys <= self.keys[-1]]
        return float(np.isin(keys, self.keys).mean()) if len(keys) else 0.0

    def to_text(self) -> str:
        """Return the keys as Base64."""
        return base64.b64encode(self.keys.astype("<u8").tobytes()).decode()

    @classmethod
    def from_text(cls, saved: str) -> Self:
        """Invert `to_text`."""
        return cls(np.frombuffer(base64.b64decode(saved, validate=True), dtype="<u8"))


def _keys(sample: Sample) -> NDArray[np.uint64]:
    if sample.groups is None or sample.group_keys is None:
        return np.empty(0, dtype=np.uint64)
    return np.unique(sample.group_keys[sample.groups[sample.row_weights > 0]])
