"""The gaps that each kind of search finds: Figure 1 of Raway et al., ours, and their proposals."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

import numpy as np

from rocfront.documents import Document
from rocfront.report.evolved.sets import CONTROLS, Evolved, Key
from rocfront.report.intervals import Estimate, stratified_difference
from rocfront.report.table import Table, estimate_cell, number_cell, share_cell
from rocfront.roc.intervals import CONFIDENCE
from rocfront.study.contenders import LONGER, PAPER_PAIR

# The paper gives no accuracies. These are within ten points of perfect, and of chance.
SOLVED_FROM, FAILED_UP_TO = 90, 60

READINGS = ("fixed", "redrawn")

_PROTOCOLS = {
    "paper_fixed": "Fixed folds, the paper's mutation",
    "paper_redrawn": "Redrawn folds, the paper's mutation",
    "fixed": "Fixed folds",
    "redrawn": "Redrawn folds",
    "strict": "Redrawn, no credit below chance",
}
_TITLES = {
    "shape": "Evolved shape",
    "recombination": "Recombination",
    "rivals": "Several rivals",
}
_VERDICTS = {1: "Widens the gap", -1: "Narrows the gap", 0: "Not settled"}


def judged_key(reading: str) -> Key:
    """Return the group that decides a reading: the paper's mutation, at the larger budget."""
    return (f"paper_{reading}{LONGER}", *PAPER_PAIR)


def is_reproduced(evolved: Evolved, key: Key) -> bool:
    """Say whether a group's mean gap clearly exceeds that of unevolved sets.

    The paper shows one set and states no budget, so a smaller gap would not refute it.
    """
    return evolved.gap_difference(key, CONTROLS).low > 0


def example_table(evolved: Evolved) -> Table:
    classifiers = [evolved.titles[name] for name in PAPER_PAIR]
    columns = ["Mutation", "Folds", "Generations", *classifiers, "Fresh gap"]
    table = Table([*columns, "Runs that meet our bar", "Verdict"], labels=2, grouped=True)
    rows = [("The paper's", r, f"paper_{r}{end}") for end in (LONGER, "") for r in READINGS]
    for mutation, reading, protocol in [*rows, *(("Ours", r, r) for r in READINGS)]:
        key = (protocol, *PAPER_PAIR)
        group = evolved.groups[key]
        table.add(
            mutation,
            reading.capitalize(),
            str(group[0]["search"]["generations"]),
            *(estimate_cell(evolved.mean(key, s)) for s in ("favoured_score", "rival_score")),
            estimate_cell(evolved.mean(key, "gap"), signed=True),
            share_cell(sum(map(_meets_claim, group)), len(group)),
            "Reproduces" if is_reproduced(evolved, key) else "Not settled",
        )
    return table


def summary(evolved: Evolved) -> Document:
    """Return what the pages quote of the searches."""
    fixed = ("fixed", *PAPER_PAIR)
    runs = [one for reading in READINGS for one in evolved.groups[judged_key(reading)]]
    return {
        "reproduces": {one: is_reproduced(evolved, judged_key(one)) for one in READINGS},
        "runs": _outcomes(runs),
        "controls": _outcomes(evolved.groups[CONTROLS]),
        "solved_from": SOLVED_FROM,
        "failed_up_to": FAILED_UP_TO,
        "mutation_gains": {
            one: evolved.gap_difference((one, *PAPER_PAIR), (f"paper_{one}", *PAPER_PAIR))
            for one in READINGS
        },
        "gap_seen": evolved.mean(fixed, "gap_seen"),
        "fresh_gap": evolved.mean(fixed, "gap"),
        "pairs": len(evolved.pairs),
        "clear_pairs": sum(
            evolved.mean(("strict", *pair), "gap").low > 0 for pair in evolved.pairs
        ),
        "proposals": [_proposal(evolved, *item) for item in _sets_by_proposal(evolved).items()],
        "proposal_confidence": _confidence(evolved),
    }


def _outcomes(sets: list[Document]) -> Document:
    """Return the two SVMs' mean accuracies, and the sets that defeat one and suit the other."""
    return {
        "count": len(sets),
        "rbf": 100 * fmean(one["favoured_score"] for one in sets),
        "linear": 100 * fmean(one["rival_score"] for one in sets),
        "defeat_linear": sum(map(_defeats_linear, sets)),
        "meet_bar": sum(map(_meets_claim, sets)),
    }


def _meets_claim(one: Document) -> bool:
    return _defeats_linear(one) and round(100 * one["favoured_score"], 6) >= SOLVED_FROM


def _defeats_linear(one: Document) -> bool:
    # Ho and Basu's L1 is zero exactly if a line separates the classes.
    is_separable = one["complexity"]["ho-basu"]["L1"] == 0
    return not is_separable and round(100 * one["rival_score"], 6) <= FAILED_UP_TO


def gap_table(evolved: Evolved) -> Table:
    table = Table(["Data evolved for", "Gap", "Favoured", "Rival"])
    keys = {evolved.pair_title(*pair): ("strict", *pair) for pair in evolved.pairs}
    keys[f"Unevolved: {evolved.pair_title(*PAPER_PAIR)}"] = CONTROLS
    for title, key in keys.items():
        scores = ("gap", "favoured_score", "rival_score")
        table.add(title, *(estimate_cell(evolved.mean(key, s), signed=s == "gap") for s in scores))
    return table


def protocol_table(evolved: Evolved) -> Table:
    columns = ["Data evolved for", "Fitness", "Gap seen", "Fresh gap", "Overstated by"]
    table = Table([*columns, "Favoured", "Rival"], labels=2, grouped=True)
    scores = [("gap_seen",), ("gap",), ("gap_seen", "gap"), ("favoured_score",), ("rival_score",)]
    for a, b in (PAPER_PAIR, PAPER_PAIR[::-1]):
        for protocol, title in _PROTOCOLS.items():
            key = (protocol, a, b)
            if key in evolved.groups:
                cells = (estimate_cell(evolved.mean(key, *score)) for score in scores)
                table.add(evolved.pair_title(a, b), title, *cells)
    return table


class _Gaps(NamedTuple):
    """The gaps of each run with a proposal and without it, in a list per rival."""

    title: str
    proposed: list[list[float]]
    baseline: list[list[float]]

    def difference(self, level: float) -> Estimate:
        found = stratified_difference(self.proposed, self.baseline, level)
        return found.clipped(-100, 100)


def _confidence(evolved: Evolved) -> float:
    """Return the level of the differences' intervals, with Bonferroni's correction."""
    return 1 - (1 - CONFIDENCE) / max(1, len(_sets_by_proposal(evolved)))


def proposal_table(evolved: Evolved) -> Table:
    columns = ["Proposal", "Baseline's rival", "With it", "Baseline", "Difference", "Verdict"]
    table, level = Table(columns, labels=2, grouped=True), _confidence(evolved)
    for name, sets in _sets_by_proposal(evolved).items():
        *parts, overall = _comparisons(evolved, name, sets)
        for one in (*parts, overall):
            means = (float(np.mean(side)) for side in (one.proposed, one.baseline))
            found = one.difference(level)
            table.add(
                _TITLES[name],
                one.title,
                *(number_cell(mean, signed=True) for mean in means),
                estimate_cell(found, signed=True),
                _VERDICTS[_sign(found)] if one is overall else "",
            )
    return table


def _proposal(evolved: Evolved, name: str, sets: list[Document]) -> Document:
    *_, overall = _comparisons(evolved, name, sets)
    difference = overall.difference(_confidence(evolved))
    shapes = [(*np.shape(one["X"]), 100 * one["chance"]) for one in sets]
    return {
        "name": name,
        "difference": difference,
        "sign": _sign(difference),
        "search": sets[0]["search"],
        "favoured": evolved.titles[sets[0]["favoured"]],
        "rivals": [evolved.titles[rival] for rival in sets[0]["rivals"]],
        "final_shape": np.mean(shapes, axis=0).tolist(),
    }


def _sets_by_proposal(evolved: Evolved) -> dict[str, list[Document]]:
    found = {name: [one for one in evolved.sets if one["protocol"] == name] for name in _TITLES}
    return {name: sets for name, sets in found.items() if sets}


def _comparisons(evolved: Evolved, name: str, sets: list[Document]) -> Iterator[_Gaps]:
    """Yield a comparison for each rival, and last the one that decides."""
    favoured = sets[0]["favoured"]
    rivals = list(dict.fromkeys(rival for one in sets for rival in one["rivals"]))
    panel = rivals if name == "rivals" else []
    parts = [
        _Gaps(
            evolved.titles[rival],
            [[_gap(one, panel) for one in sets if rival in one["rivals"]]],
            [[_gap(one, panel) for one in evolved.groups["strict", favoured, rival]]],
        )
        for rival in rivals
    ]
    yield from parts
    if panel:
        # Most single rivals make a weak baseline, so the proposal has to beat the best of them.
        best = max(parts, key=lambda one: round(float(np.mean(one.baseline)), 6))
        yield best._replace(title=f"The best ({best.title})")
    else:
        yield _Gaps("Mean", [p.proposed[0] for p in parts], [p.baseline[0] for p in parts])


def _gap(one: Document, panel: list[str]) -> float:
    """Return what `strict` maximises, on fresh folds: against `panel`, or else the set's rival."""
    favoured, rival = one["favoured_score"], one["rival_score"]
    if panel:
        errors = one["errors"]["held_out"]
        favoured, rival = 1 - errors[one["favoured"]], 1 - min(errors[name] for name in panel)
    return 100 * (favoured - max(rival, one["chance"]))


def _sign(found: Estimate) -> int:
    return (round(found.low, 6) > 0) - (round(found.high, 6) < 0)
