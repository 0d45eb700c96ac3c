"""The study's measurements, in the form in which the report asks about them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rocfront.arrays import Floats
from rocfront.report.contents import compared_datasets, has_many, is_replication
from rocfront.report.intervals import Estimate, Reported, cross_validated_mean
from rocfront.roc.intervals import CONFIDENCE
from rocfront.study.methods import ABLATIONS, METHODS

_COLUMNS = ["dataset", "method", "repeat", "fold", "measure", "value"]
_COUNTS = ("passes", "members")
_PAPER_FOLDS = 5
# A pool stores no points beyond its vertices, and a scoring model's own curve is already whole.
COUNTERPARTS = {
    "auc_stored": "auc",
    "auc_vote": "auc",
    "auc_stored_front": "auc",
    "auc_stored_hull": "auc_hull",
    "auc_members_hull": "auc_hull",
    "partial_auc_vote": "partial_auc",
}


class Results:
    """One value per data set, method, repeat, fold and measure, and the published ones beside them.

    Attributes
    ----------
    rows, control, sweep : DataFrame
        The study itself, the same on shuffled labels, and Figure 5.
    known : DataFrame
        Scoring models, whose AUC is known, measured as if they were pools.
    variants : DataFrame
        GP-IBC under another protocol, which stands in the column `method`.
    datasets : list of str
        The data sets that ran, in the config's order.
    compared : list of str
        Those of them for which the paper has values, if the study has the paper's methods.
    described : dict
        What the study says of each of its `methods`.
    is_replication, has_many : bool
        The answers of those functions of `contents`.
    """

    def __init__(self, measures: dict[str, Any], study: dict[str, Any]) -> None:
        self.study, self.config = study, study["config"]
        self.folds: int = self.config["folds"]
        self.rows, self.control, self.known, self.variants, self.predictions = (
            pd.DataFrame(measures.get(part, []), columns=_COLUMNS)
            for part in ("study", "control", "known", "variants", "predictions")
        )
        self.sweep = pd.DataFrame(
            measures["sweep"], columns=[*_COLUMNS[:2], "population", "generations", *_COLUMNS[2:]]
        )
        self.budgets = pd.DataFrame(measures.get("budgets", []))
        self.curves = measures.get("curves", {"fpr": [], "rows": []})
        as_points = self.known.assign(method=[f"{name} as points" for name in self.known["method"]])
        self._values = {
            key: group.to_numpy(dtype=float)
            for frame in (self.rows, self.control, as_points, self.variants)
            for key, group in frame.sort_values(["repeat", "fold"]).groupby(
                ["dataset", "method", "measure"]
            )["value"]
        }
        self._published = {
            (int(row["table"]), row["dataset"], row["method"]): row for row in study["published"]
        }
        self.bounded = {row["dataset"] for row in measures["study"] if row.get("bounded")}
        ran, methods = set(self.rows["dataset"]), set(self.rows["method"])
        self.datasets = [name for name in study["entries"] if name in ran]
        self.described = {name: one for name, one in study["methods"].items() if name in methods}
        self.methods = list(self.described)
        in_paper = list(dict.fromkeys(row["dataset"] for row in study["published"]))
        self.paper_datasets = [name for name in self.datasets if name in in_paper]
        self.compared = compared_datasets(self.paper_datasets, self.described)
        self.in_paper = in_paper if self.compared else []
        self.is_replication = is_replication(self.datasets, self.compared)
        self.has_many = has_many(self.datasets)

    def featured(self, usual: list[str]) -> list[str]:
        """Return a table's methods. Of the default list it shows only the `usual`, and else all."""
        default = [name for name in METHODS if name.removesuffix("-IBC") not in ABLATIONS]
        if not set(default) <= set(self.methods):
            return self.methods
        return [method for method in self.methods if method in usual or method not in METHODS]

    def title(self, dataset: str) -> str:
        return self.study["titles"][dataset]

    def has(self, dataset: str, method: str, measure: str) -> bool:
        return (dataset, method, measure) in self._values

    def values(self, dataset: str, method: str, measure: str = "auc") -> Floats:
        """Return one value per repeat and fold. All but counts are in percent."""
        return self._values[dataset, method, measure] * (1 if measure in _COUNTS else 100)

    def nearest(self, dataset: str, method: str, measure: str) -> Floats:
        """Like `values`, but a method that lacks the measure gives its counterpart."""
        has = self.has(dataset, method, measure)
        return self.values(dataset, method, measure if has else COUNTERPARTS[measure])

    def differences(self, dataset: str, method: str, rival: str, measure: str) -> Floats:
        """Return one method minus another, for each repeat and fold."""
        return self.nearest(dataset, method, measure) - self.nearest(dataset, rival, measure)

    def estimate(
        self,
        samples: Iterable[ArrayLike],
        confidence: float = CONFIDENCE,
        minus: Iterable[Reported] = (),
        folds: int | None = None,
    ) -> Estimate:
        """Return the mean over data sets of values or differences in percent."""
        found = cross_validated_mean(samples, folds or self.folds, minus, confidence)
        return found.clipped(-100, 100)

    def mean(
        self,
        datasets: Iterable[str],
        method: str,
        measure: str = "auc",
        confidence: float = CONFIDENCE,
    ) -> Estimate:
        samples = [self.nearest(name, method, measure) for name in datasets]
        found = cross_validated_mean(samples, self.folds, confidence=confidence)
        return found.clipped(0, np.inf if measure in _COUNTS else 100)

    def gain(
        self,
        datasets: Iterable[str],
        method: str,
        rival: str,
        measure: str,
        confidence: float = CONFIDENCE,
    ) -> Estimate:
        """Return the paired difference between two methods."""
        samples = (self.differences(name, method, rival, measure) for name in datasets)
        return self.estimate(samples, confidence)

    def published(self, table: int, dataset: str, method: str) -> dict[str, str]:
        return self._published[table, dataset, method]

    def reported(self, method: str) -> list[Reported]:
        """Return the compared data sets' values, from the first table that has the method."""
        table = min(table for table, _, name in self._published if name == method)
        rows = (self._published[table, name, method] for name in self.compared)
        return [Reported(float(r["percent"]), float(r["sd"] or 0), _PAPER_FOLDS) for r in rows]

    def published_mean(self, method: str) -> float:
        return float(np.mean([one.mean for one in self.reported(method)]))
