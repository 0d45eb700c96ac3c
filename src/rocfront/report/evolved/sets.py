"""The synthetic data sets of a study, and the statistics that the report draws from them."""

from functools import cached_property
from itertools import combinations

import pandas as pd
from scipy.stats import false_discovery_control

from rocfront.documents import Document
from rocfront.report.intervals import Estimate, independent_mean, welch_test
from rocfront.roc.intervals import CONFIDENCE
from rocfront.study.contenders import PAPER_PAIR

Key = tuple[str, str, str]
"""The protocol, the favoured classifier and the rival."""

BLIND_WITHIN = 2.0
"""Standard deviations of the unevolved sets within which a difference is of little use."""

OWN_ERROR_FROM = 0.9
"""The absolute correlation from which a measure counts as a classifier's error."""

CONTROLS: Key = ("unevolved", *PAPER_PAIR)


class Evolved:
    """The synthetic data sets, grouped by `Key`. `contenders` is that entry of the summary."""

    def __init__(self, sets: list[Document], contenders: Document) -> None:
        self.sets = sets
        self.classifiers: list[str] = contenders["matrix"]
        self.titles: dict[str, str] = contenders["titles"]
        self._defined_errors = contenders["own_errors"]
        self.groups: dict[Key, list[Document]] = {}
        for one in sets:
            self.groups.setdefault((one["protocol"], one["favoured"], one["rival"]), []).append(one)
        self.pairs = [(a, b) for protocol, a, b in self.groups if protocol == "strict"]

    def pair_title(self, favoured: str, rival: str) -> str:
        return f"{self.titles[favoured]} over {self.titles[rival]}"

    def values(self, key: Key, score: str, minus: str = "") -> list[float]:
        """Return a score of each replicate, in percent."""
        return [100 * (one[score] - one.get(minus, 0)) for one in self.groups[key]]

    def mean(self, key: Key, score: str, minus: str = "") -> Estimate:
        """Return a score's mean over the replicates, in percent."""
        lowest = -100 if score.startswith("gap") else 0
        return independent_mean(self.values(key, score, minus)).clipped(lowest, 100)

    def gap_difference(self, first: Key, second: Key) -> Estimate:
        """Return one group's mean fresh gap minus another's, in points."""
        found, _ = welch_test(self.values(first, "gap"), self.values(second, "gap"))
        return found.clipped(-100, 100)

    @cached_property
    def own_errors(self) -> pd.DataFrame:
        """The measures that are a classifier's error, by definition or by correlation.

        The correlations are with its training and held-out errors, over the sets of `contrasts`.
        """
        keys = [CONTROLS, *(("strict", *pair) for pair in self.pairs)]
        measures = self._measures(*keys).dropna(axis=1)
        rows = []
        for column, values in measures.loc[:, measures.std() > 1e-12].items():
            convention, measure = column
            for name in self.classifiers:
                errors = pd.DataFrame(
                    {kind: one["errors"][kind][name] for kind in ("training", "held_out")}
                    for key in keys
                    for one in self.groups[key]
                )
                # A full-grown tree has no training error, and so no correlation with it.
                varying = errors.loc[:, errors.std() > 1e-12]
                r = varying.corrwith(values).reindex(errors.columns).round(6)
                by_definition = measure in self._defined_errors[name]
                if by_definition or r.abs().max() >= OWN_ERROR_FROM:
                    rows.append((convention, measure, name, by_definition, *r))
        names = ["convention", "measure", "classifier", "by_definition", "training", "held_out"]
        return pd.DataFrame(rows, columns=names)

    def contrasts(self) -> pd.DataFrame:
        """Compare each measure between opposite groups, and between each group and the controls.

        `own_error` is true where the measure is the error of one of the two classifiers. Evolution
        drives those apart, so their tests are corrected separately from the others.
        """
        controls = self._measures(CONTROLS)
        groups = {pair: self._measures(("strict", *pair)) for pair in self.pairs}
        everything = pd.concat([controls, *groups.values()]).dropna(axis=1)
        sides = [(a, b, "reverse", groups[b, a]) for a, b in combinations(self.classifiers, 2)]
        sides += [
            (a, b, "unevolved", controls) for a, b in self.pairs if {a, b} <= {*self.classifiers}
        ]
        owned = {tuple(row[:3]) for row in self.own_errors.itertuples(index=False)}
        rows, is_own_error = [], []
        for column in everything:
            constant = everything[column].std() < 1e-12
            scale = controls[column].std()
            if not scale > 1e-12:
                scale = everything[column].std()
            for a, b, against, other in sides:
                found, p = Estimate(0, 0, 0), None
                if not constant:
                    found, p = welch_test(groups[a, b][column] / scale, other[column] / scale)
                rows.append((*column, a, b, against, *found, p))
                is_own_error.append((*column, a) in owned or (*column, b) in owned)
        names = ["convention", "measure", "favoured", "rival", "against"]
        frame = pd.DataFrame(rows, columns=[*names, "difference", "low", "high", "p"])
        frame["p"] = frame["p"].astype(float)
        families = frame.assign(own_error=is_own_error).dropna().groupby(["against", "own_error"])
        frame["q"] = families["p"].transform(false_discovery_control)
        frame["verdict"] = "unsettled"
        is_small = (frame["low"] > -BLIND_WITHIN) & (frame["high"] < BLIND_WITHIN)
        frame.loc[is_small, "verdict"] = "blind"
        frame.loc[frame["q"] < 1 - CONFIDENCE, "verdict"] = "differs"
        frame.loc[frame["p"].isna(), "verdict"] = "constant"
        frame["own_error"] = is_own_error
        numbers = frame.select_dtypes(float).columns
        # Adding zero drops the sign of a rounded zero, which can depend on the processor.
        frame[numbers] = frame[numbers].round(6) + 0.0
        return frame

    def _measures(self, *keys: Key) -> pd.DataFrame:
        """Return a row per set, and a column per (convention, measure)."""
        return pd.DataFrame(
            {(c, name): v for c, values in one["complexity"].items() for name, v in values.items()}
            for key in keys
            for one in self.groups[key]
        )
