"""A fold's rows, as the stages that fit something see them: never with the test labels."""

import json
from itertools import compress
from typing import NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Floats
from rocfront.study.runner.job import Job

_MAX_CATEGORIES = 32


class Fold(NamedTuple):
    """In `train` and `test`, a column that has `categories` holds their positions."""

    train: Floats
    y: Booleans
    test: Floats
    names: list[str]
    categories: list[list[str] | None]
    ordered: frozenset[str] = frozenset()
    """The names of the columns whose categories are in ascending order."""


def held_out(job: Job, fold: int) -> Booleans:
    """Mark the test rows of a fold."""
    job.fold = fold
    splits = np.loadtxt(job.input("splits"), delimiter=",", skiprows=1, dtype=np.int64)
    return splits[:, 1] == fold


def read_fold(job: Job, fold: int) -> Fold:
    """Return a fold with its columns as they were read."""
    test = held_out(job, fold)
    with np.load(job.input("data")) as data:
        X, y, columns = data["X"], data["y"], json.loads(data["columns"].item())
        ordered = frozenset(compress(columns, data.get("ordered", ())))
    return Fold(X[~test], y[~test], X[test], list(columns), list(columns.values()), ordered)


def numeric_fold(job: Job, fold: int) -> Fold:
    """Return a fold in which the training rows' most frequent categories are one-hot encoded."""
    train, y, test, names, categories, _ = read_fold(job, fold)
    sources: list[tuple[int, int | None, str]] = []
    for j, (name, known) in enumerate(zip(names, categories, strict=True)):
        if known is None or np.isnan(train[:, j]).all():
            sources.append((j, None, name))
        else:
            codes, counts = np.unique(train[~np.isnan(train[:, j]), j], return_counts=True)
            common = codes[np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]].astype(int)
            sources += [(j, code, f"[{name} is {known[code]}]") for code in common]
    train, test = (
        np.column_stack(
            [X[:, j] if code is None else 1.0 * (X[:, j] == code) for j, code, _ in sources]
        )
        for X in (train, test)
    )
    return Fold(train, y, test, [name for *_, name in sources], [None] * len(sources))
