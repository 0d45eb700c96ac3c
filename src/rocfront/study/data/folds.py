"""A fold's rows, as the stages that fit something see them: never with the test labels."""

import json
from itertools import compress
from typing import NamedTuple

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.evolution.preprocessing import one_hot, one_hot_features
from rocfront.study.runner.job import Job


class Fold(NamedTuple):
    """In `train` and `test`, a column that has `categories` holds their positions."""

    train: Floats
    y: Booleans
    test: Floats
    names: list[str]
    categories: list[list[str] | None]
    ordered: frozenset[str] = frozenset()
    """The names of the columns whose categories are in ascending order."""
    groups: Counts | None = None
    """Those of the training rows, if the data set is a user's."""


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
        groups = data["groups"][~test] if "groups" in data else None
    return Fold(X[~test], y[~test], X[test], list(columns), list(columns.values()), ordered, groups)


def numeric_fold(job: Job, fold: int) -> Fold:
    """Return a fold in which the training rows' most frequent categories are one-hot encoded.

    The report prints the features' names, so these leave out rare and personal categories.
    """
    train, y, test, names, categories, _, groups = read_fold(job, fold)
    with np.load(job.input("data")) as data:
        withheld = data.get("withheld", ())
    for j, code in withheld:
        known = categories[j]
        assert known is not None
        known[code] = f"withheld category {code + 1}"
    features = one_hot_features(train, names, categories)
    train, test = one_hot(train, features), one_hot(test, features)
    names = [name for *_, name in features]
    return Fold(train, y, test, names, [None] * len(features), groups=groups)
