"""A data set as arrays in a file, and its assignment to folds."""

import json
from typing import Any

import numpy as np

from rocfront.arrays import Booleans, Counts
from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.escaping import csv_text
from rocfront.files import atomic, write_file
from rocfront.messages import counted
from rocfront.seeds import assign_stratified_group_folds, derive_seed

# SVM-P splits each training fold once more, and needs two rows of each class there.
_FEWEST_OF_A_CLASS = 4


def write_dataset(path: str, arrays: dict[str, Any], columns: Document) -> None:
    """`columns` maps each name to its categories, or to None.

    `arrays` has X and y, and perhaps groups, a mask of the ordered columns, and the column and the
    code of each category whose text is withheld.
    """
    with atomic(path) as stream:
        np.savez(stream, columns=np.array(json.dumps(columns)), **arrays)


def count_cells(arrays: dict[str, Any]) -> Document:
    """Return the counts that the report's table of data sets shows."""
    X, y = arrays["X"], arrays["y"]
    distinct = np.unique(np.column_stack([np.nan_to_num(X, nan=np.inf), y]), axis=0)
    return {
        "rows": len(y),
        "features": X.shape[1],
        "positives": int(y.sum()),
        "missing_cells": int(np.isnan(X).sum()),
        "duplicate_rows": len(y) - len(distinct),
    }


def class_sizes(y: Booleans, groups: Counts | None) -> dict[str, list[int]]:
    """Return the numbers of positive and of negative rows, and those of groups."""
    sizes = {"row": [int(y.sum()), int((~y).sum())]}
    if groups is not None:
        sizes["group"] = [len(np.unique(groups[y])), len(np.unique(groups[~y]))]
    return sizes


def check_class_sizes(dataset: str, sizes: dict[str, list[int]], folds: int) -> None:
    """Refuse a data set of which a class is too small for the folds."""
    needed = max(folds, _FEWEST_OF_A_CLASS)
    for unit, (positives, negatives) in sizes.items():
        count, kind = min((positives, "positive"), (negatives, "negative"))
        if count >= needed:
            continue
        remedy = f"Add {unit}s"
        if count >= _FEWEST_OF_A_CLASS:
            remedy = f"Set folds to {count} or fewer, or add {unit}s"
        raise RocfrontError(
            f"The data set {dataset} has {counted(count, f'{kind} {unit}')}, and {folds} folds "
            f"need at least {needed}. {remedy} of that class."
        )


def write_splits(path: str, data: str, dataset: str, repeat: int, folds: int, seed: int) -> None:
    """Write each row's stratified test fold. The seed leaves out the method, so all share them."""
    with np.load(data) as arrays:
        y = arrays["y"]
        groups = arrays.get("groups", np.arange(len(y)))
    check_class_sizes(dataset, class_sizes(y, groups), folds)
    rng = np.random.default_rng(derive_seed(seed, dataset=dataset, repeat=repeat))
    assigned = assign_stratified_group_folds(y, groups, folds, rng)
    tested = np.array([np.bincount(assigned[rows], minlength=folds) for rows in (y, ~y)])
    trained = tested.sum(axis=1, keepdims=True) - tested
    if tested.min() < 1 or trained.min() < 2:
        raise RocfrontError(
            "The groups leave a fold with too few rows of a class. Use fewer folds."
        )
    write_file(path, csv_text(["row", "fold"], enumerate(assigned.tolist())))
