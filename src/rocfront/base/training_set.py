"""The training rows as a learner sees them: without copies, and weighted in effective rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.base.duplicates import merge_copies
from rocfront.roc.counts import Sample
from rocfront.seeds import assign_stratified_folds, assign_stratified_group_folds

# The least weight of a row, as a share of the largest in its class.
_LEAST_WEIGHT = 1e-9
_DESIGN_COLUMNS = 32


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
            columns = self.matrix[:, :: -(-self.matrix.shape[1] // _DESIGN_COLUMNS)]
            for c, rows in enumerate((~self.y, self.y)):
                sizes[c] /= _design_effect(columns[rows], self.weights[rows], self.groups[rows])
        return sizes

    @cached_property
    def effective_weights(self) -> Floats:
        """The `weights`, scaled so that the classes add up to `sizes`."""
        return self.weights * (self.sizes / np.bincount(self.y, self.weights))[self.y.astype(int)]

    def in_sample_units(self, expected: Floats, searched: Floats, counts: Floats) -> Floats:
        """Convert the false and true positives that some rules are expected to have on new rows.

        `expected` and `searched`, the rules' counts on the training rows, are in the units of
        `sizes`. The result, like their exact `counts`, is in those of `sample`.
        """
        if self.is_plain:
            return expected
        hidden = (expected[0] - searched[0]) * (self.sample.negatives / self.sizes[0])
        kept = expected[1] / np.where(searched[1] > 0, searched[1], np.inf)
        return np.array([np.maximum(counts[0] + hidden, 0), counts[1] * kept])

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


def _design_effect(columns: Floats, weights: Floats, groups: Counts) -> float:
    """Return by what factor the groups raise the variance of a typical column's mean rank."""
    groups = np.unique(groups, return_inverse=True)[1]
    totals = np.bincount(groups, weights)
    # The effect if all rows of a group were alike.
    largest = max(1.0, float((totals**2).sum() / (weights**2).sum()))
    effects = []
    for ranks in pd.DataFrame(columns).rank(na_option="top").to_numpy().T:
        if np.ptp(ranks) and len(totals) > 1:
            errors = weights * (ranks - np.average(ranks, weights=weights))
            between = (np.bincount(groups, errors) ** 2).sum() * len(totals) / (len(totals) - 1)
            effects.append(between / (errors**2).sum())
    return float(np.clip(np.mean(effects), 1.0, largest)) if effects else largest
