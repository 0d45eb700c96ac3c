"""The three proposals of Raway et al., each against the same search without it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rocfront.documents import Document
from rocfront.report.evolved.sets import Evolved
from rocfront.report.intervals import Estimate, stratified_difference
from rocfront.report.table import Table, estimate_cell, number_cell
from rocfront.report.wording import listed, number, with_interval
from rocfront.roc.intervals import CONFIDENCE

_TITLES = {
    "shape": "Evolved shape",
    "recombination": "Recombination",
    "rivals": "Several rivals",
}
_VERDICTS = {1: "Widens the gap", -1: "Narrows the gap", 0: "Not settled"}


class _Gaps(NamedTuple):
    """The gaps of each run with a proposal and without it, in a list per rival."""

    title: str
    proposed: list[list[float]]
    baseline: list[list[float]]

    def difference(self, level: float) -> Estimate:
        found = stratified_difference(self.proposed, self.baseline, level)
        return found.clipped(min(found.mean, -100), max(found.mean, 100))


def confidence(evolved: Evolved) -> float:
    """Return the level of the differences' intervals, with Bonferroni's correction."""
    return 1 - (1 - CONFIDENCE) / max(1, len(_sets_by_proposal(evolved)))


def favoured_title(evolved: Evolved) -> str:
    """Return the classifier for which the proposals evolve data, if any ran."""
    groups = _sets_by_proposal(evolved).values()
    return next((evolved.titles[sets[0]["favoured"]] for sets in groups), "")


def proposal_table(evolved: Evolved) -> Table:
    columns = ["Proposal", "Baseline's rival", "With it", "Baseline", "Difference", "Verdict"]
    table, level = Table(columns, labels=2), confidence(evolved)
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


def proposal_sentences(evolved: Evolved) -> list[str]:
    """Return a sentence or two for each proposal that ran."""
    made = []
    for name, sets in _sets_by_proposal(evolved).items():
        *_, overall = _comparisons(evolved, name, sets)
        found = overall.difference(confidence(evolved))
        subject, baseline = _describe(evolved, name, sets[0])
        outcome = (
            f"{subject} {_VERDICTS[_sign(found)].lower()}"
            if _sign(found)
            else f"whether {subject} changes the gap is not settled"
        )
        made.append(
            f"{outcome[0].upper()}{outcome[1:]}: {with_interval(found, signed=True)} points "
            f"against {baseline}.{_final_shapes(sets) if name == 'shape' else ''}"
        )
    return made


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


def _describe(evolved: Evolved, name: str, example: Document) -> tuple[str, str]:
    """Return the words for a proposal, and for its baseline."""
    search = example["search"]
    if name == "shape":
        size, features, balance = (
            "{:g} to {:g}".format(*search[key]) for key in ("n_samples", "n_features", "balance")
        )
        subject = f"evolving the size ({size}), features ({features}) and class balance ({balance})"
        return subject, "the fixed shape"
    if name == "recombination":
        return f"recombination in {100 * search['recombination']:g}% of children", "mutation alone"
    rivals = listed(evolved.titles[rival] for rival in example["rivals"])
    return f"facing {rivals} at once", "the best of the searches that face one"


def _final_shapes(sets: list[Document]) -> str:
    shapes = [(*np.shape(one["X"]), 100 * one["chance"]) for one in sets]
    size, features, larger = np.mean(shapes, axis=0)
    return (
        f" On average the sets end with {number(size, 0)} points, {number(features)} features "
        f"and {number(larger, 0)}% in the larger class."
    )
