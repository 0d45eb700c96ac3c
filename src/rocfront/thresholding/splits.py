"""The inner folds of `ThresholdClassifier`."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from rocfront.arrays import Counts, Floats
from rocfront.base.duplicates import observations
from rocfront.base.units import find_units
from rocfront.errors import RocfrontError, check_count
from rocfront.roc.counts import Sample
from rocfront.seeds import assign_stratified_group_folds
from rocfront.tables.schema.source_column import SourceColumn
from rocfront.thresholding import model
from rocfront.thresholding.out_of_fold import Split


def observed(X: Any, fingerprints: Floats, sample: Sample) -> tuple[Counts, Sample]:
    """Return the `observations` of some rows, in the groups that `X` shows if none are given."""
    if sample.groups is None:
        sources = [SourceColumn(f"x{j}") for j in range(fingerprints.shape[1])]
        table = fingerprints
        if isinstance(X, pd.DataFrame):
            sources = [_source(name, dtype) for name, dtype in X.dtypes.items()]
            table = model.fingerprints(X, None)
        if (units := find_units(table, sources, sample.y)) is not None:
            sample = replace(sample, groups=units.groups)
    return observations(fingerprints, sample)


def inner_splits(
    cv: Any, X: Any, fingerprints: Floats, sample: Sample, rng: np.random.Generator
) -> list[Split]:
    """Return the training and test rows of each fold, without the rows of weight 0."""
    counted = sample.row_weights > 0
    if isinstance(cv, Integral):
        folds, rows = check_count("cv", cv, 2), np.flatnonzero(counted)
        source, found = observed(X, fingerprints, sample)
        units = rows if found.groups is None else found.groups[np.searchsorted(source, rows)]
        fold_of = assign_stratified_group_folds(sample.y[rows], units, folds, rng)
        return [(rows[fold_of != fold], rows[fold_of == fold]) for fold in range(folds)]
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise RocfrontError(
            f"cv is {cv!r}. Give a number of folds, a splitter, a list of splits or 'prefit'."
        )
    splits, every = [], np.arange(len(sample))
    units = every if sample.groups is None else sample.groups
    for split in check_cv(cv).split(X, sample.y, sample.groups):
        train, test = (every[part][counted[part]] for part in split)
        if np.isin(units[test], units[train]).any():
            raise RocfrontError(
                f"cv puts a {'row' if sample.groups is None else 'group'} on both sides of a "
                "split, which flatters the rates. Give a number of folds, or a splitter such as "
                "StratifiedGroupKFold."
            )
        splits.append((train, test))
    return splits


def _source(name: Any, dtype: Any) -> SourceColumn:
    if dtype.kind == "M":
        return SourceColumn(str(name), "date")
    return SourceColumn(str(name), "number" if dtype.kind in "biuf" else "category")
