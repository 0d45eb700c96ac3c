"""A fold's rows, as the stages that fit something see them: never with the test labels."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from rocfront.arrays import Booleans, Counts, Floats
from rocfront.documents import Document
from rocfront.evolution.preprocessing import one_hot, one_hot_features
from rocfront.study.job import start_fold


@dataclass(frozen=True)
class Fold:
    """In `train` and `test`, a column that has `categories` holds their positions."""

    dataset: str
    repeat: int
    number: int
    train: Floats
    y: Booleans
    test: Floats
    names: list[str]
    categories: list[list[str] | None]
    ordered: frozenset[str]
    """The names of the columns whose categories are in ascending order."""
    withheld: list[tuple[int, int]]
    """The column and the code of each rare or personal category."""
    groups: Counts | None
    """Those of the training rows, if the data set is a user's."""
    file: str
    is_test: Booleans
    """Marks the test rows among those of `file`."""

    def label(self, method: str) -> Document:
        """Return the coordinates that seed a method's work on this fold, and head its files."""
        return {
            "dataset": self.dataset,
            "repeat": self.repeat,
            "fold": self.number,
            "method": method,
        }

    def numeric(self) -> Self:
        """Return the fold with the training rows' most frequent categories one-hot encoded.

        The report prints the features' names, so these leave out the withheld categories.
        """
        categories = [known and list(known) for known in self.categories]
        for column, code in self.withheld:
            known = categories[column]
            assert known is not None
            known[code] = f"withheld category {code + 1}"
        features = one_hot_features(self.train, self.names, categories)
        names = [name for *_, name in features]
        return self.with_columns(one_hot(self.train, features), one_hot(self.test, features), names)

    def with_columns(self, train: Floats, test: Floats, names: list[str]) -> Self:
        """Return the fold with these numeric columns in place of its own."""
        return replace(
            self,
            train=train,
            test=test,
            names=names,
            categories=[None] * len(names),
            ordered=frozenset(),
            withheld=[],
        )


class Folds:
    """The folds of a data set, repeat by repeat. `splits` has a file for each repeat."""

    def __init__(self, dataset: str, data: str, splits: Sequence[str]) -> None:
        self._dataset = dataset
        self._file = data
        with np.load(data) as arrays:
            self._arrays = dict(arrays)
        self._assigned = [
            np.loadtxt(path, delimiter=",", skiprows=1, usecols=1, dtype=np.int64)
            for path in splits
        ]

    def __iter__(self) -> Iterator[Fold]:
        for repeat, assigned in enumerate(self._assigned):
            for number in range(assigned.max() + 1):
                yield self.get(repeat, number)

    def get(self, repeat: int, number: int) -> Fold:
        start_fold(repeat, number)
        arrays = self._arrays
        is_test = self._assigned[repeat] == number
        columns = json.loads(arrays["columns"].item())
        return Fold(
            dataset=self._dataset,
            repeat=repeat,
            number=number,
            train=arrays["X"][~is_test],
            y=arrays["y"][~is_test],
            test=arrays["X"][is_test],
            names=list(columns),
            categories=list(columns.values()),
            ordered=frozenset(compress(columns, arrays.get("ordered", ()))),
            withheld=[(column, code) for column, code in arrays.get("withheld", ())],
            groups=arrays["groups"][~is_test] if "groups" in arrays else None,
            file=self._file,
            is_test=is_test,
        )

    def of(self, label: Document) -> Fold:
        """Return the fold that a stored result is of."""
        return self.get(label["repeat"], label["fold"])


def by_repeat(
    paths: Sequence[str], records: list[Document]
) -> Iterator[tuple[str, list[Document]]]:
    """Yield each repeat's file, with the records whose `label` has that repeat."""
    for repeat, path in enumerate(paths):
        yield path, [record for record in records if record["label"]["repeat"] == repeat]
