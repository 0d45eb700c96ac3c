"""The verdict on Raway et al.'s Figure 1: a set that an RBF SVM solves and a linear one cannot."""

from statistics import fmean
from typing import NamedTuple

from rocfront.documents import Document
from rocfront.report.evolved.sets import CONTROLS, Evolved, Key, share_cell
from rocfront.report.table import Table, estimate_cell
from rocfront.report.wording import number, with_interval
from rocfront.study.contenders import LONGER, PAPER_PAIR

# The paper gives no accuracies. These are within ten points of perfect, and of chance.
SOLVED_FROM, FAILED_UP_TO = 90, 60

READINGS = ("fixed", "redrawn")

REPRODUCES, IN_PART, NOT_SETTLED = "Reproduces", "Reproduces in part", "Not settled"


class Judgement(NamedTuple):
    """The verdict on a group, its runs that meet the claim, all its runs, and their length."""

    verdict: str
    meeting: int
    runs: int
    generations: int


def judged_key(reading: str) -> Key:
    """Return the group that decides a reading: the paper's mutation, at the larger budget."""
    return (f"paper_{reading}{LONGER}", *PAPER_PAIR)


def judge(evolved: Evolved, key: Key) -> Judgement:
    """The paper shows one set, so one run that meets the claim suffices, given a clear mean gap.

    The paper states no budget either, so runs that fall short cannot refute it.
    """
    group = evolved.groups[key]
    meeting = sum(map(_meets_claim, group))
    is_clear = evolved.gap_difference(key, CONTROLS).low > 0
    verdict = (REPRODUCES if meeting else IN_PART) if is_clear else NOT_SETTLED
    return Judgement(verdict, meeting, len(group), group[0]["search"]["generations"])


def example_table(evolved: Evolved) -> Table:
    classifiers = [evolved.titles[name] for name in PAPER_PAIR]
    columns = ["Mutation", "Folds", "Generations", *classifiers, "Fresh gap"]
    table = Table([*columns, "Runs that meet our bar", "Verdict"], labels=2)
    rows = [("The paper's", r, f"paper_{r}{end}") for end in (LONGER, "") for r in READINGS]
    for mutation, reading, protocol in [*rows, *(("Ours", r, r) for r in READINGS)]:
        key = (protocol, *PAPER_PAIR)
        found = judge(evolved, key)
        table.add(
            mutation,
            reading.capitalize(),
            str(found.generations),
            *(estimate_cell(evolved.mean(key, s)) for s in ("favoured_score", "rival_score")),
            estimate_cell(evolved.mean(key, "gap"), signed=True),
            share_cell(found.meeting, found.runs),
            found.verdict,
        )
    return table


def verdict_sentence(evolved: Evolved) -> str:
    """Return sentences that can stand alone at the top of the report."""
    fixed, redrawn = (judge(evolved, judged_key(reading)) for reading in READINGS)
    first, second = (
        ("is not settled" if one.verdict == NOT_SETTLED else one.verdict.lower())
        for one in (fixed, redrawn)
    )
    outcome = (
        f"{first}, whether the folds are fixed or redrawn"
        if first == second
        else f"{first} with fixed folds and {second} with redrawn ones"
    )
    runs = [one for reading in READINGS for one in evolved.groups[judged_key(reading)]]
    controls = evolved.groups[CONTROLS]
    evolved_rbf, control_rbf = (
        number(100 * fmean(one["favoured_score"] for one in group), 0) for group in (runs, controls)
    )
    return (
        "Raway et al. report a set that a linear SVM cannot solve. With their mutation, "
        f"{sum(map(_defeats_linear, runs))} of {len(runs)} runs find one, as do "
        f"{sum(map(_defeats_linear, controls))} of {len(controls)} random draws, but evolution "
        f"takes the RBF SVM from {control_rbf}% to {evolved_rbf}%. By our own stricter bar of "
        f"{SOLVED_FROM}%, their Figure 1 {outcome}, which rests on {fixed.meeting} of "
        f"{fixed.runs} runs with fixed folds and {redrawn.meeting} of {redrawn.runs} with redrawn."
    )


def control_sentence(evolved: Evolved) -> str:
    controls = evolved.groups[CONTROLS]
    return (
        f"Of {len(controls)} unevolved sets, {sum(map(_defeats_linear, controls))} defeat the "
        f"linear SVM in that way, and {sum(map(_meets_claim, controls))} meet our whole bar."
    )


def mutation_sentence(evolved: Evolved) -> str:
    parts = []
    for reading in READINGS:
        found = evolved.gap_difference((reading, *PAPER_PAIR), (f"paper_{reading}", *PAPER_PAIR))
        doubt = ", which is not settled" if found.low <= 0 <= found.high else ""
        parts.append(f"{with_interval(found, signed=True)} points with {reading} folds{doubt}")
    return (
        f"At the same budget, our mutation's fresh gap minus the paper's is {', and '.join(parts)}."
    )


def _meets_claim(one: Document) -> bool:
    return _defeats_linear(one) and round(100 * one["favoured_score"], 6) >= SOLVED_FROM


def _defeats_linear(one: Document) -> bool:
    # Ho and Basu's L1 is zero exactly if a line separates the classes.
    is_separable = one["complexity"]["ho-basu"]["L1"] == 0
    return not is_separable and round(100 * one["rival_score"], 6) <= FAILED_UP_TO
