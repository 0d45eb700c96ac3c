"""The inner folds of `ThresholdClassifier`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold, check_cv

from rocfront.arrays import Counts, Floats
from rocfront.core.duplicates import FEW_COPIES, copied_share, counted_rows, observations
from rocfront.core.periods import date_effects, row_dates
from rocfront.core.thresholding import model
from rocfront.core.thresholding.out_of_fold import Split
from rocfront.core.units import find_units
from rocfront.errors import RocfrontError, check_count
from rocfront.roc.counts import Sample
from rocfront.schema.column import Column
from rocfront.seeds import assign_stratified_group_folds


def observed(X: Any, fingerprints: Floats, sample: Sample) -> tuple[Counts, Sample]:
    """Return the `observations` of some rows, in the groups that `X` shows if none are given."""
    units = find_units(*_described(X, fingerprints), sample.y) if sample.groups is None else None
    if units is not None:
        sample = replace(sample, groups=units.groups)
    return observations(fingerprints, sample)


def expanded_counts(X: Any, sample: Sample) -> tuple[Counts, Floats] | None:
    """Return the row and the weight of each observation, if `X` is a table of counts."""
    if sample.weights is None:
        return None
    source, found = counted_rows(model.fingerprints(X, None), sample)
    return None if found is sample else (source, found.row_weights)


def inner_splits(
    cv: Any, X: Any, fingerprints: Floats, sample: Sample, rng: np.random.Generator
) -> list[Split]:
    """Return the training and test rows of each fold, without the rows of weight 0."""
    counted = sample.row_weights > 0
    if isinstance(cv, Integral):
        return _own_splits(check_count("cv", cv, 2), X, fingerprints, sample, rng)
    if type(cv) in (KFold, StratifiedKFold) and sample.groups is None:
        # These splitters would divide copies and inferred groups.
        _, found = observed(X, fingerprints, sample)
        if copied_share(found) >= FEW_COPIES:
            return _own_splits(cv.n_splits, X, fingerprints, sample, rng)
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


def _own_splits(
    folds: int, X: Any, fingerprints: Floats, sample: Sample, rng: np.random.Generator
) -> list[Split]:
    """Return stratified folds of whole units, or periods if the label depends on a date."""
    rows = np.flatnonzero(sample.row_weights > 0)
    source, found = observed(X, fingerprints, sample)
    units = rows if found.groups is None else found.groups[np.searchsorted(source, rows)]
    fold_of = assign_stratified_group_folds(sample.y[rows], units, folds, rng)
    if sample.groups is None or sample.clustered:
        table, sources = _described(X, fingerprints)
        for j, _ in date_effects(table[source], sources, found)[:1]:
            times = pd.Series(row_dates(table, sources).get(j, table[:, j])[rows])
            ranks = times.groupby(units).transform("mean").rank(method="average", pct=True)
            periods = np.ceil(ranks.to_numpy() * folds) - 1
            fold_of = np.where(np.isnan(periods), fold_of, periods)
    return [(rows[fold_of != fold], rows[fold_of == fold]) for fold in range(folds)]


def check_no_trend(
    X: Any, fingerprints: Floats, sample: Sample, score: Callable[[Any], Floats]
) -> None:
    """Raise if `score` depends on a date along which the risk rises or falls."""
    if sample.groups is not None and not sample.clustered:
        return
    table, sources = _described(X, fingerprints)
    for j, is_trend in date_effects(table, sources, sample):
        if is_trend and not np.allclose(score(X), score(_with_column_reversed(X, j))):
            raise RocfrontError(
                f"The estimator uses the date {sources[j].name!r}, in which the risk has a trend, "
                "so its rates would not hold for later rows. Drop that column, or fit the "
                "estimator on earlier rows and give the latest with cv='prefit'. If new rows will "
                "have dates in the same range, pass groups=range(len(y))."
            )


def _with_column_reversed(X: Any, j: int) -> Any:
    if isinstance(X, pd.DataFrame):
        changed = X.copy()
        changed.isetitem(j, X.iloc[::-1, j].array)
    else:
        changed = np.array(X)
        changed[:, j] = changed[::-1, j].copy()
    return changed


def _described(X: Any, fingerprints: Floats) -> tuple[Floats, list[Column]]:
    """Return any table as floats, with dates as days and other cells as codes, and its columns."""
    if not isinstance(X, pd.DataFrame):
        return fingerprints, [Column(f"x{j}") for j in range(fingerprints.shape[1])]
    table, sources = np.empty(X.shape), []
    for j, (name, column) in enumerate(X.items()):
        if column.dtype.kind in "biuf":
            table[:, j] = column.to_numpy(dtype=np.float64, na_value=np.nan)
            sources.append(Column(str(name)))
        elif column.dtype.kind == "M":
            table[:, j] = (column - column.min()) / pd.Timedelta(days=1)
            sources.append(Column(str(name), "date"))
        else:
            codes, texts = pd.factorize(column.astype(str).where(column.notna()))
            table[:, j] = np.where(codes < 0, np.nan, codes)
            sources.append(Column(str(name), "category", categories=tuple(texts)))
    return table, sources
