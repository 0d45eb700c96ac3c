"""The study's measurements, in the form in which the report asks about them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.assessment.intervals import Estimate, cross_validated_mean
from rocfront.study.methods import MEASURES, METHODS

_COLUMNS = ["dataset", "method", "repeat", "fold", "measure", "value"]
_COUNTS = ("passes", "members")


class Results:
    """One value per data set, method, repeat, fold and measure, and the published ones beside them.

    Attributes
    ----------
    datasets : list of str
        The data sets that ran, in the config's order.
    compared : list of str
        Those of them for which the paper has values.
    """

    def __init__(self, measures: dict[str, list[dict[str, Any]]], study: dict[str, Any]) -> None:
        self.study, self.config = study, study["config"]
        self.folds: int = self.config["folds"]
        self.rows = pd.DataFrame(measures["study"], columns=_COLUMNS)
        self.control = pd.DataFrame(measures["control"], columns=_COLUMNS)
        self.sweep = pd.DataFrame(
            measures["sweep"], columns=[*_COLUMNS[:2], "population", "generations", *_COLUMNS[2:]]
        )
        self._values = {
            key: group.sort_values(["repeat", "fold"])["value"].to_numpy(dtype=float)
            for frame in (self.rows, self.control)
            for key, group in frame.groupby(["dataset", "method", "measure"])
        }
        self._published = {
            (int(row["table"]), row["dataset"], row["method"]): row for row in study["published"]
        }
        self.bounded = {row["dataset"] for row in measures["study"] if row.get("bounded")}
        ran = set(self.rows["dataset"])
        self.datasets = [name for name in study["entries"] if name in ran]
        self.methods = [name for name in METHODS if name in set(self.rows["method"])]
        in_paper = list(dict.fromkeys(row["dataset"] for row in study["published"]))
        self.compared = [name for name in self.datasets if name in in_paper]
        self.in_paper = in_paper if self.compared else []

    def title(self, dataset: str) -> str:
        return self.study["titles"][dataset]

    def has(self, dataset: str, method: str, measure: str) -> bool:
        return (dataset, method, measure) in self._values

    def values(self, dataset: str, method: str, measure: str = "auc") -> Floats:
        """Return one value per repeat and fold. Areas are in percent."""
        return self._values[dataset, method, measure] * (1 if measure in _COUNTS else 100)

    def nearest(self, dataset: str, method: str, measure: str) -> Floats:
        """Like `values`, but a pool, which stores no further points, stands on its hull's."""
        if not self.has(dataset, method, measure):
            measure = {"auc_stored_front": "auc", "auc_stored_hull": "auc_hull"}[measure]
        return self.values(dataset, method, measure)

    def estimate(self, samples: Iterable[Floats]) -> Estimate:
        return cross_validated_mean(samples, self.folds)

    def mean(self, datasets: Iterable[str], method: str, measure: str = "auc") -> Estimate:
        return self.estimate(self.values(name, method, measure) for name in datasets)

    def gain(
        self, datasets: Iterable[str], method: str, rival: str, measure: str = "auc"
    ) -> Estimate:
        """Return the paired difference between two methods."""
        return self.estimate(
            self.nearest(name, method, measure) - self.nearest(name, rival, measure)
            for name in datasets
        )

    def published(self, table: int, dataset: str, method: str) -> dict[str, str] | None:
        return self._published.get((table, dataset, method))

    def published_mean(self, method: str, datasets: Iterable[str] | None = None) -> float:
        """Return the mean over the compared data sets, from the first table that has the method."""
        table = min(table for table, _, name in self._published if name == method)
        rows = [self._published[table, name, method] for name in datasets or self.compared]
        return float(np.mean([float(row["percent"]) for row in rows]))

    def distance(self, measure: str) -> float:
        """Return the mean absolute difference between our IBC results and the published ones."""
        differences = [
            self.values(name, method, measure).mean() - self.published_mean(method, [name])
            for name in self.compared
            for method in ("L-IBC", "GP-IBC", "LRS-IBC")
        ]
        return float(np.abs(differences).mean())

    def closest_measure(self) -> str:
        return min(MEASURES, key=self.distance)
