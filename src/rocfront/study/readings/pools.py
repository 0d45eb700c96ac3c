"""The other ways to get a pool. None of them sees a test label."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.documents import Document
from rocfront.evolution.algorithm import snapshots
from rocfront.evolution.pool import Pool
from rocfront.seeds import assign_stratified_group_folds
from rocfront.study.data.folds import Fold
from rocfront.study.readings.printed import AveragedBins, select_as_printed


class Evolution(NamedTuple):
    """The methods that are evolved anew, and the arguments of `snapshots` that differ."""

    methods: tuple[str, ...]
    options: dict[str, Any]


STORED = "stored"
"""The name of the study's own pools."""
MIN_MAX = "min_max"
EVOLUTIONS = {
    "algorithm1": Evolution(("L", "GP"), {"select_survivors": select_as_printed}),
    # A linear score ties only equal rows, so averaging leaves the linear pools as they are.
    "averaged": Evolution(("GP",), {"objectives": AveragedBins}),
    "unscaled": Evolution(("L", "GP"), {"standardize": False}),
    "unevolved": Evolution(("L", "GP"), {"at": [0]}),
    MIN_MAX: Evolution(("L", "GP"), {"standardize": False}),
}

SPLIT, TEN_FOLDS = "split", "ten_folds"
SMALL_DATASETS = ("ionosphere", "heart")
"""Those for which the paper suggests ten folds."""


def as_scaled_for(variant: str, fold: Fold) -> Fold:
    """Return a numeric fold. For one variant, the training rows' ranges are scaled to [0, 1]."""
    if variant != MIN_MAX:
        return fold
    low = np.nanmin(fold.train, axis=0)
    span = np.nanmax(fold.train, axis=0) - low
    span[span == 0] = 1
    return replace(fold, train=(fold.train - low) / span, test=(fold.test - low) / span)


def evolve_variant(X: Floats, y: Booleans, settings: Document, seed: int, **options: Any) -> Pool:
    """Evolve one pool with a method's `settings`, except where `options` differ."""
    given = dict(settings)
    given["at"] = [given.pop("generations")]
    [(_, pool)] = snapshots(X, y, random_state=seed, **given | options)
    return pool


def first_half(y: Booleans, seed: int, groups: Counts | None = None) -> Booleans:
    """Mark a stratified half of the rows, by whole groups."""
    units = np.arange(len(y)) if groups is None else groups
    return assign_stratified_group_folds(y, units, 2, np.random.default_rng(seed)) == 0
