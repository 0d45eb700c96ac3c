"""The training rows as a learner sees them: without copies, and weighted in effective rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.core.duplicates import merge_copies
from rocfront.roc.counts import Sample
from rocfront.roc.intervals import design_effects
from rocfront.seeds import assign_stratified_folds, assign_stratified_group_folds

# The least weight of a row, as a share of the largest in its class.
_LEAST_WEIGHT = 1e-9


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Encoded rows of both classes, with positive weights. Rates are counted on `sample`."""

    matrix: Floats
    sample: Sample

    @classmethod
    def of(cls, matrix: Floats, sample: Sample) -> Self:
        """Return the rows with their copies merged."""
        merged = merge_copies(matrix, sample)
        return cls(matrix, sample) if merged is None else cls(matrix[merged[0]], merged[1])

    @property
    def y(self) -> Booleans:
        """Which rows are positive."""
        return self.sample.y

    @cached_property
    def groups(self) -> Counts | None:
        """Each row's group, numbered from 0; or None if no two rows share one."""
        if self.sample.groups is None:
            return None
        distinct, groups = np.unique(self.sample.groups, return_inverse=True)
        return groups if len(distinct) < len(groups) else None

    @property
    def is_plain(self) -> bool:
        """Whether there are no weights, amounts or groups, so that each row counts once."""
        return self.sample.weights is None and self.sample.amounts is None and self.groups is None

    @cached_property
    def weights(self) -> Floats:
        """What each row is worth to a learner: its weight, times its amount if it is a positive.

        Each class is scaled to add up to its effective sample size (Kish), so a penalty means the
        same whatever the unit of the weights, and however the classes were sampled.
        """
        worth = learning_weights(self.sample)
        for members in (~self.y, self.y):
            own = np.maximum(worth[members] / (worth[members].max() or 1.0), _LEAST_WEIGHT)
            own /= own.max()
            worth[members] = own * (own.sum() / (own**2).sum())
        return worth

    @cached_property
    def sizes(self) -> Floats:
        """How many independent negatives and positives the rows are worth, given their groups."""
        sizes = np.bincount(self.y, self.weights).astype(np.float64)
        if self.groups is not None:
            for c, rows in enumerate((~self.y, self.y)):
                sizes[c] /= design_effects(self.matrix, rows, self.weights, self.groups).mean()
        return sizes

    @cached_property
    def effective_weights(self) -> Floats:
        """The `weights`, scaled so that the classes add up to `sizes`."""
        return self.weights * (self.sizes / np.bincount(self.y, self.weights))[self.y.astype(int)]

    def folds(self, count: int, rng: np.random.Generator) -> Counts:
        """Return each row's stratified fold. A group lies in one fold, so a fold may be empty."""
        if self.groups is None:
            return assign_stratified_folds(self.y, count, rng)
        return assign_stratified_group_folds(self.y, self.groups, count, rng)


def learning_weights(sample: Sample) -> Floats:
    """Return a new array of each row's weight, times its amount if it is a positive."""
    weights = sample.row_weights
    return np.where(sample.y, weights if sample.gains is None else sample.gains, weights)


def resample(y: Booleans, weights: Floats, max_rows: int) -> Counts:
    """Return row indices, each about in proportion to its weight, for a learner that counts rows.

    Whole weights that add up to at most `max_rows` are met exactly. Otherwise the classes'
    proportions are not kept, and a class of unequal weights is sampled systematically.
    """
    max_rows = max(max_rows, len(y))
    counts = weights.copy()
    if weights.sum() > max_rows or (weights % 1).any() or not weights.all():
        per_row = min(max_rows / len(y), 4.0)
        for members in (~y, y):
            own = weights[members]
            if np.ptp(own):
                ends = np.cumsum(own) * (per_row * len(own) / own.sum())
                counts[members] = np.diff(np.floor(ends + 0.5), prepend=0)
            else:
                counts[members] = 1
    return np.repeat(np.arange(len(y)), counts.astype(np.int64))
