"""What the evolved data sets show: gaps, how much fixed folds overstate, and complexity."""

from itertools import combinations
from typing import Any

import pandas as pd
from scipy.stats import false_discovery_control

from rocfront.assessment.intervals import CONFIDENCE, Estimate, independent_mean, welch_test
from rocfront.errors import counted
from rocfront.io.documents import Document
from rocfront.io.spreadsheet import csv_text
from rocfront.report.table import Cell, Table
from rocfront.report.tables import estimate_cell
from rocfront.report.wording import listed, with_interval
from rocfront.study.contenders import CONTENDERS, PAPER_PAIR

BLIND_WITHIN = 2.0
"""Standard deviations of the unevolved sets within which a difference is of little use."""

_PROTOCOLS = {
    "fixed": "Fixed folds (the paper)",
    "redrawn": "Redrawn folds",
    "strict": "Redrawn, no credit below chance",
}


def pair_title(favoured: str, rival: str) -> str:
    return f"{CONTENDERS[favoured].title} over {CONTENDERS[rival].title}"


class Evolved:
    """The synthetic data sets, grouped by (protocol, favoured, rival)."""

    def __init__(self, sets: list[Document], classifiers: list[str]) -> None:
        self.sets, self.classifiers = sets, classifiers
        self.groups: dict[tuple[str, str, str], list[Document]] = {}
        for one in sets:
            self.groups.setdefault((one["protocol"], one["favoured"], one["rival"]), []).append(one)
        self.pairs = [(a, b) for protocol, a, b in self.groups if protocol == "strict"]

    def mean(self, key: tuple[str, str, str], score: str, minus: str = "") -> Estimate:
        """Return a score's mean over the replicates, in percent."""
        return independent_mean(
            [100 * (one[score] - one.get(minus, 0)) for one in self.groups[key]]
        )

    def contrasts(self) -> pd.DataFrame:
        """Compare each measure between opposite groups, and between each group and the controls."""

        def table(*key: str) -> pd.DataFrame:
            return pd.DataFrame(
                {
                    (c, name): v
                    for c, values in one["complexity"].items()
                    for name, v in values.items()
                }
                for one in self.groups[key[0], key[1], key[2]]
            )

        controls = table("unevolved", *PAPER_PAIR)
        groups = {pair: table("strict", *pair) for pair in self.pairs}
        everything = pd.concat([controls, *groups.values()]).dropna(axis=1)
        sides = [(a, b, "reverse", groups[b, a]) for a, b in combinations(self.classifiers, 2)]
        sides += [
            (a, b, "unevolved", controls) for a, b in self.pairs if {a, b} <= {*self.classifiers}
        ]
        rows = []
        for column in everything:
            constant = everything[column].std() < 1e-12
            scale = (
                controls[column].std()
                if controls[column].std() > 1e-12
                else everything[column].std()
            )
            for a, b, against, other in sides:
                found, p = (
                    (Estimate(0, 0, 0), None)
                    if constant
                    else welch_test(groups[a, b][column] / scale, other[column] / scale)
                )
                rows.append((*column, a, b, against, *found, p))
        names = ["convention", "measure", "favoured", "rival", "against"]
        frame = pd.DataFrame(rows, columns=[*names, "difference", "low", "high", "p"])
        frame["p"] = frame["p"].astype(float)
        frame["q"] = frame.dropna().groupby("against")["p"].transform(false_discovery_control)
        frame["verdict"] = "unsettled"
        frame.loc[(frame["low"] > -BLIND_WITHIN) & (frame["high"] < BLIND_WITHIN), "verdict"] = (
            "blind"
        )
        frame.loc[frame["q"] < 1 - CONFIDENCE, "verdict"] = "differs"
        frame.loc[frame["p"].isna(), "verdict"] = "constant"
        return frame.round(6)

    def csv_files(self) -> dict[str, str]:
        return {
            "{protocol}-{favoured}-over-{rival}-{replicate}.csv".format_map(one): csv_text(
                ["x1", "x2", "class"],
                ([*row, label] for row, label in zip(one["X"], one["y"], strict=True)),
            )
            for one in self.sets
            if one["protocol"] != "unevolved"
        }


def gap_table(evolved: Evolved) -> Table:
    table = Table(["Data evolved for", "Gap", "Favoured", "Rival"])
    keys = {pair_title(*pair): ("strict", *pair) for pair in evolved.pairs}
    keys[f"Unevolved: {pair_title(*PAPER_PAIR)}"] = ("unevolved", *PAPER_PAIR)
    for title, key in keys.items():
        scores = ("gap", "favoured_score", "rival_score")
        table.add(title, *(estimate_cell(evolved.mean(key, s), signed=s == "gap") for s in scores))
    return table


def protocol_table(evolved: Evolved) -> Table:
    columns = ["Data evolved for", "Fitness", "Gap seen", "Fresh gap", "Overstated by"]
    table = Table([*columns, "Favoured", "Rival"], labels=2)
    scores = [("gap_seen",), ("gap",), ("gap_seen", "gap"), ("favoured_score",), ("rival_score",)]
    for a, b in (PAPER_PAIR, PAPER_PAIR[::-1]):
        for protocol, title in _PROTOCOLS.items():
            cells = (estimate_cell(evolved.mean((protocol, a, b), *score)) for score in scores)
            table.add(pair_title(a, b), title, *cells)
    return table


def sensitivity_table(contrasts: pd.DataFrame) -> Table:
    columns = ["Convention", "Measure", "Tells apart", "Blind", "Unsettled", "Unlike controls"]
    table = Table([*columns, "Largest difference"], labels=2)
    for (convention, measure), rows in contrasts.groupby(["convention", "measure"], sort=False):
        if (rows["verdict"] == "constant").all():
            continue
        pairs, controls = (rows[rows["against"] == against] for against in ("reverse", "unevolved"))
        counts = [(pairs, verdict) for verdict in ("differs", "blind", "unsettled")]
        largest = pairs.loc[pairs["difference"].abs().idxmax()]
        table.add(
            convention,
            measure,
            *(
                _share(part["verdict"] == verdict)
                for part, verdict in [*counts, (controls, "differs")]
            ),
            estimate_cell(Estimate(*largest[["difference", "low", "high"]]), signed=True),
        )
    return table


def sentences(evolved: Evolved, contrasts: pd.DataFrame) -> dict[str, Any]:
    """Return the computed prose of the section."""
    fixed = ("fixed", *PAPER_PAIR)
    clear = sum(evolved.mean(("strict", *pair), "gap").low > 0 for pair in evolved.pairs)
    pairs = contrasts[contrasts["against"] == "reverse"]
    verdicts = pairs.groupby(["convention", "measure"], sort=False)["verdict"]
    told = verdicts.agg(lambda found: (found == "differs").sum())
    by_pair = pairs.groupby(["favoured", "rival"], sort=False)["verdict"]
    constant, blind = (
        verdicts.agg(lambda found, v=v: (found == v).all()) for v in ("constant", "blind")
    )

    def names(chosen: pd.Series) -> str:
        found = chosen[chosen].index.to_frame().groupby(level=0, sort=False)["measure"]
        return "; ".join(f"{listed(measures)} ({convention})" for convention, measures in found)

    answer = [
        f"The two directions are told apart for {count} of {counted(by_pair.ngroups, 'pair')} "
        f"of classifiers by {names(told == count)}."
        for count in sorted(set(told) - {0}, reverse=True)[:2]
    ] or ["With this many replicates, no measure is shown to tell the two directions apart."]
    unseen = [
        f"{CONTENDERS[a].title} against {CONTENDERS[b].title}"
        for (a, b), found in by_pair
        if not (found == "differs").any()
    ]
    if told.max() and unseen:
        answer.append(f"No measure separates {listed(unseen)}.")
    if blind.any():
        answer.append(f"Blind for every pair: {names(blind)}.")
    if told.max() and (rest := (told == 0) & ~blind & ~constant).any():
        answer.append(f"Separating no pair, without being shown blind to all: {names(rest)}.")
    if constant.any():
        answer.append(f"The same on every set, and so blind here by design: {names(constant)}.")
    return {
        "gaps": f"For {clear} of {len(evolved.pairs)} ordered pairs, evolution finds data on which "
        "the first classifier is clearly ahead on fresh folds.",
        "overstated": f"For {pair_title(*PAPER_PAIR)}, the paper's fixed folds show a gap of "
        f"{with_interval(evolved.mean(fixed, 'gap_seen'))} points of accuracy, and fresh folds "
        f"one of {with_interval(evolved.mean(fixed, 'gap'))}.",
        "answer": " ".join(answer),
        "blind_within": BLIND_WITHIN,
    }


def _share(holds: pd.Series) -> Cell:
    return Cell(f"{holds.sum()} of {len(holds)}", values={"": int(holds.sum()), "of": len(holds)})
