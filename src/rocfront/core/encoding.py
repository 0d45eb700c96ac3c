"""The mapping between a user's table and labels and the arrays that a fitted model works on."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Floats
from rocfront.core.fit_arguments import EncodedTraining
from rocfront.core.group_sketch import GroupSketch
from rocfront.core.inputs import check_same_rows
from rocfront.core.labels import known_labels
from rocfront.core.overlap import Overlap, TrainingSketch
from rocfront.core.profile import Profile
from rocfront.messages import warn_caller
from rocfront.roc.counts import Sample
from rocfront.schema.schema import Schema


@dataclass(frozen=True, eq=False)
class Encoding:
    """How the training data were encoded, so that new data are encoded alike.

    Attributes
    ----------
    columns : Schema
        The schema of the training columns.
    classes : ndarray of shape (2,)
        The labels, sorted.
    pos_label : label
        The positive class.
    training_checksum : list of int
        The `checksum` of the encoded training data.
    estimator_name : str
        The name of the estimator's class, for error messages.
    training_sketch : TrainingSketch or None
        What recognises training rows in any order and in part. The oldest saved models lack it.
    training_groups : GroupSketch or None
        What recognises the groups of the training rows, if they had any.
    profile : tuple of ColumnProfile, or None
        A histogram of each training column. Format 1 lacks it, as does a fit to very few rows.
    """

    columns: Schema
    classes: NDArray[Any]
    pos_label: Any
    training_checksum: list[int]
    estimator_name: str
    training_sketch: TrainingSketch | None = None
    training_groups: GroupSketch | None = None
    profile: Profile | None = None

    @classmethod
    def of(cls, training: EncodedTraining, estimator_name: str, profile: Profile | None) -> Self:
        """Return the encoding of `training`, with what recognises its rows and its groups."""
        columns, matrix, sample, classes, positive, _ = training
        sketches = TrainingSketch.of(matrix, sample.y), GroupSketch.of(sample)
        return cls(columns, classes, positive, checksum(matrix), estimator_name, *sketches, profile)

    @property
    def positive_index(self) -> int:
        """The index of the positive class in `classes`."""
        return self.classes.tolist().index(self.pos_label)

    def encode_labelled(
        self, X: Any, y: Any, used: Sequence[int] | None = None, *, warn: bool = True
    ) -> tuple[Floats, Booleans]:
        """Return `X` as a float matrix, and `y` as Booleans that are true for the positives.

        The matrix may be `X` itself. Given `used`, the other columns serve only to recognise
        training rows, so there an invalid cell or an absent column is NaN.
        """
        columns, owner = self.columns, self.estimator_name
        if used is not None and (others := set(range(len(columns))).difference(used)):
            encoded = columns.encode(X, used, owner, optional=others, warn=warn)
            if warn and (absent := sorted(others - encoded.values.keys())):
                warn_caller(
                    f"X lacks the training column {columns.names[absent[0]]!r}, so training rows "
                    "among these rows cannot be recognised. Make sure that there are none."
                )
            matrix = columns.matrix(encoded)
        else:
            matrix = columns.transform(X, owner, warn=warn)
        labels = known_labels(y, self.classes, self.pos_label)
        check_same_rows(matrix, labels)
        return matrix, labels

    def decode_labels(self, positive: Booleans) -> NDArray[Any]:
        """Return the positive label where `positive` is true, and the negative label elsewhere."""
        return self.classes[np.where(positive, self.positive_index, 1 - self.positive_index)]

    def training_overlap(self, matrix: Floats, y: Booleans) -> Overlap | None:
        """Return how far these rows are training rows, or None if nothing shows that any are."""
        if checksum(matrix) == self.training_checksum:
            return Overlap(whole=True)
        return None if self.training_sketch is None else self.training_sketch.overlap(matrix, y)

    def training_group_share(self, sample: Sample) -> float:
        """Return the share of the groups of `sample` that are known to be training groups."""
        return 0.0 if self.training_groups is None else self.training_groups.share(sample)


def checksum(matrix: Floats) -> list[int]:
    """Return the number of rows and the CRC-32 of a C-contiguous matrix."""
    return [len(matrix), zlib.crc32(matrix.data)]
