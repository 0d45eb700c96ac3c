"""Which reading explains each table? The grid of readings, scored against the published values."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtr, gammaln, stdtr

from rocfront.arrays import Floats
from rocfront.documents import Document
from rocfront.report.results import Results
from rocfront.report.table import Table, number_cell, share_cell
from rocfront.roc.intervals import CONFIDENCE
from rocfront.study.measures import MEASURES

HULL = "GP-IBC-hull"
COLUMNS = ["L", "GP", "L-IBC", "GP-IBC", "LRS-IBC", HULL]
_LEVEL = (1 - CONFIDENCE) / 2
"""Of each of two tests: one of the means, and one of the standard deviations."""

_QUESTIONS = {
    "Table 1, the two combinations": ["L-IBC", "GP-IBC"],
    "Table 2, the pools alone": ["L", "GP"],
    "Table 3, both pools": ["GP-IBC", "LRS-IBC"],
    "Table 4, the convex hull": [HULL],
}
_AS_DESCRIBED = "auc"


class ScoredReading(NamedTuple):
    """A reading, scored on some published columns. Errors are mean absolute ones, in points."""

    name: str
    label: str
    optimistic: bool
    error: float
    sd_error: float
    bias: float
    """The mean of ours minus the published."""
    mean_sd: float
    p_means: float
    p_sds: float

    @property
    def compatible(self) -> bool:
        return min(self.p_means, self.p_sds) >= _LEVEL


def _our_method(column: str) -> str:
    """Return the method behind a published column."""
    return "GP-IBC" if column == HULL else column


def spread(values: ArrayLike) -> tuple[float, float]:
    """Return the mean and the standard deviation over folds, as the paper gives them."""
    array = np.asarray(values, dtype=float)
    return float(array.mean()), float(array.std(ddof=1))


def merged(documents: Iterable[Document]) -> Document:
    """Join what the jobs of several data sets wrote."""
    whole: Document = {"grid": {}, "values": [], "variants": []}
    for document in documents:
        whole["grid"] |= document["grid"]
        whole["values"] += document["values"]
        whole["variants"] += document["variants"]
    return whole


class ScoredReadings:
    """The study's own measures on every repeat, then the readings in `document` on the first."""

    def __init__(self, document: Document, results: Results) -> None:
        self._results = results
        self._grid = {name: (one.label, one.optimistic) for name, one in MEASURES.items()}
        self._controls = {name for name, one in document["grid"].items() if one["control"]}
        for name, one in document["grid"].items():
            label = f"{one['label']} †" if one["control"] else one["label"]
            self._grid[name] = label, one["optimistic"]
        self._values: dict[tuple[str, str, str], list[float]] = defaultdict(list)
        for row in document["values"]:
            self._values[row["reading"], row["dataset"], row["method"]].append(100 * row["value"])
        for measure in MEASURES:
            for dataset in results.compared:
                for method in COLUMNS[:-1]:
                    if results.has(dataset, method, measure):
                        values = results.values(dataset, method, measure)
                        self._values[measure, dataset, method] = values.tolist()

    def scored(self, published_methods: Sequence[str]) -> list[ScoredReading]:
        """Return each reading that applies to all of these columns, in the grid's order."""
        datasets, methods = self._results.compared, published_methods
        their_means, their_sds, their_folds = self._published(methods)
        folds, found = self._results.folds, []
        for name, (label, optimistic) in self._grid.items():
            if all((name, datasets[0], _our_method(m)) in self._values for m in methods):
                means, sds = np.array(
                    [self._spread(name, d, m) for m in methods for d in datasets]
                ).T
                errors = np.abs(means - their_means).mean(), np.abs(sds - their_sds).mean()
                bias = (means - their_means).mean()
                p_values = agreement(means, sds, folds, their_means, their_sds, their_folds)
                found.append(
                    ScoredReading(name, label, optimistic, *errors, bias, sds.mean(), *p_values)
                )
        return found

    def closest(self, published_methods: Sequence[str]) -> ScoredReading:
        """Return the reading whose means differ least from these columns, controls aside."""
        scored = self.scored(published_methods)
        readings = [one for one in scored if one.name not in self._controls]
        return min(readings, key=lambda one: round(one.error, 9))

    def yardstick(self, published_methods: Sequence[str]) -> tuple[float, float]:
        """Return the errors of means and of deviations that two runs of one protocol would show."""
        _, deviations, folds = self._published(published_methods)
        means, sds = expected_errors(deviations, folds)
        return float(means.mean()), float(sds.mean())

    def repeat_ratio(self) -> float | None:
        """Return what our own repeats differ by, as a multiple of their yardstick."""
        folds, repeats = self._results.folds, self._results.config["repeats"]
        runs = np.array(
            [values for (name, *_), values in self._values.items() if name == _AS_DESCRIBED]
        ).reshape(-1, repeats, folds)
        expected = expected_errors(runs.std(axis=2, ddof=1), np.array(folds))[0].mean()
        if repeats == 1 or expected == 0:
            return None
        differences = [np.abs(a - b).mean() for a, b in combinations(runs.mean(axis=2).T, 2)]
        return float(np.mean(differences) / expected)

    def scores(self) -> pd.DataFrame:
        """Return a row for each cell of the figure."""
        figures = ["error", "sd_error", "bias", "mean_sd", "p_means", "p_sds"]
        rows = []
        for name, cells in self._by_reading().items():
            for column, one in cells.items():
                yardstick, sd_yardstick = self.yardstick([column])
                rows.append(
                    {
                        "reading": name,
                        "label": one.label,
                        "optimistic": _yes_or_no(one.optimistic),
                        "column": column,
                        "repeats": self._results.config["repeats"] if name in MEASURES else 1,
                        **{key: getattr(one, key) for key in figures},
                        "yardstick": yardstick,
                        "sd_yardstick": sd_yardstick,
                        "compatible": _yes_or_no(one.compatible),
                    }
                )
        return pd.DataFrame(rows).round(6)

    def closest_table(self) -> Table:
        """Return, for each of the paper's tables, the reading that differs least from it."""
        errors = ["Its error", "Error as described", "Two runs would differ by"]
        table = Table(["Columns", "Closest reading", *errors, "Readings not ruled out"], labels=2)
        for title, columns in _QUESTIONS.items():
            tried = self.scored(columns)
            best = self.closest(columns)
            measure = "auc_hull" if columns == [HULL] else _AS_DESCRIBED
            (described,) = (one for one in tried if one.name == measure)
            values = best.error, described.error, self.yardstick(columns)[0]
            table.add(
                title,
                f"{best.label}*" if best.optimistic else best.label,
                *(number_cell(value, 2) for value in values),
                share_cell(sum(one.compatible for one in tried), len(tried)),
            )
        return table

    def summary(self) -> Document:
        """Return what the page says, and what the figure shows."""
        rows = [
            {
                "label": self._grid[name][0],
                "optimistic": self._grid[name][1],
                "cells": {
                    column: [
                        [one.error, one.p_means >= _LEVEL],
                        [one.sd_error, one.p_sds >= _LEVEL],
                    ]
                    for column, one in cells.items()
                },
            }
            for name, cells in self._by_reading().items()
        ]
        return {
            "rows": rows,
            "yardsticks": {column: self.yardstick([column]) for column in COLUMNS},
            "level": _LEVEL,
            "repeat_ratio": self.repeat_ratio(),
        }

    def _by_reading(self) -> dict[str, dict[str, ScoredReading]]:
        found: dict[str, dict[str, ScoredReading]] = {name: {} for name in self._grid}
        for column in COLUMNS:
            for one in self.scored([column]):
                found[one.name][column] = one
        return found

    def _spread(self, name: str, dataset: str, published_method: str) -> tuple[float, float]:
        return spread(self._values[name, dataset, _our_method(published_method)])

    def _published(self, methods: Sequence[str]) -> Floats:
        """Return rows of means, standard deviations and folds, with a column per table cell."""
        return np.array([one for method in methods for one in self._results.reported(method)]).T


def expected_errors(deviations: Floats, folds: Floats) -> tuple[Floats, Floats]:
    """Return the mean absolute differences of two normal samples' means, and of their deviations.

    Each sample has `folds` values and the standard deviation `deviations`.
    """
    # The variance of a sample's standard deviation is 1 - c4² times the population's.
    c4_squared = 2 / (folds - 1) * np.exp(2 * (gammaln(folds / 2) - gammaln((folds - 1) / 2)))
    scale = deviations * np.sqrt(4 / np.pi)
    return scale / np.sqrt(folds), scale * np.sqrt(1 - c4_squared)


def agreement(
    means: Floats,
    sds: Floats,
    folds: int,
    other_means: Floats,
    other_sds: Floats,
    other_folds: Floats,
) -> tuple[float, float]:
    """Return p-values for equal means and for equal variances in every cell.

    Each cell has Welch's t-test and an F-test, and Fisher's method joins the cells.
    """
    a, b = sds**2 / folds, other_sds**2 / other_folds
    freedom = (a + b) ** 2 / (a**2 / (folds - 1) + b**2 / (other_folds - 1))
    of_means = 2 * stdtr(freedom, -np.abs(means - other_means) / np.sqrt(a + b))
    below = fdtr(folds - 1, other_folds - 1, (sds / other_sds) ** 2)
    return _fisher(of_means), _fisher(2 * np.minimum(below, 1 - below))


def _fisher(p_values: Floats) -> float:
    if p_values.min() <= 0:
        return 0.0
    return float(chdtrc(2 * len(p_values), -2 * np.log(p_values).sum()))


def _yes_or_no(flag: bool) -> str:
    return "yes" if flag else "no"
