"""The section's tables and sentences: the gaps, and the parts that the other modules compute."""

from typing import Any

import pandas as pd

from rocfront.report.evolved import example, measures, proposals
from rocfront.report.evolved.sets import BLIND_WITHIN, CONTROLS, OWN_ERROR_FROM, Evolved
from rocfront.report.table import Table, estimate_cell
from rocfront.report.wording import with_interval
from rocfront.study.contenders import PAPER_PAIR

_PROTOCOLS = {
    "paper_fixed": "Fixed folds, the paper's mutation",
    "paper_redrawn": "Redrawn folds, the paper's mutation",
    "fixed": "Fixed folds",
    "redrawn": "Redrawn folds",
    "strict": "Redrawn, no credit below chance",
}


def tables(evolved: Evolved, contrasts: pd.DataFrame) -> dict[str, Table]:
    """Return the tables of the section, but those that would have no rows."""
    made = {
        "raway_figure1": example.example_table(evolved),
        "protocols": protocol_table(evolved),
        "gaps": gap_table(evolved),
        "proposals": proposals.proposal_table(evolved),
        "own_errors": measures.own_error_table(evolved),
        "sensitivity": measures.sensitivity_table(contrasts),
    }
    return {name: table for name, table in made.items() if table.rows}


def sentences(evolved: Evolved, contrasts: pd.DataFrame) -> dict[str, Any]:
    """Return the computed prose of the section, and the thresholds that it quotes."""
    fixed = ("fixed", *PAPER_PAIR)
    clear = sum(evolved.mean(("strict", *pair), "gap").low > 0 for pair in evolved.pairs)
    return {
        "verdict": example.verdict_sentence(evolved),
        "controls": example.control_sentence(evolved),
        "mutations": example.mutation_sentence(evolved),
        "gaps": f"For {clear} of {len(evolved.pairs)} ordered pairs, evolution finds data on which "
        "the first classifier is clearly ahead on fresh folds.",
        "overstated": f"With our mutation and fixed folds, {evolved.pair_title(*PAPER_PAIR)} "
        f"shows a gap of {with_interval(evolved.mean(fixed, 'gap_seen'))} points of accuracy on "
        f"those folds, and one of {with_interval(evolved.mean(fixed, 'gap'))} on fresh folds.",
        "proposals": proposals.proposal_sentences(evolved),
        "proposal_favoured": proposals.favoured_title(evolved),
        "proposal_confidence": proposals.confidence(evolved),
        "own_errors": measures.own_error_sentence(evolved, contrasts),
        "answer": measures.answer(evolved, contrasts),
        "solved_from": example.SOLVED_FROM,
        "failed_up_to": example.FAILED_UP_TO,
        "blind_within": BLIND_WITHIN,
        "own_error_from": OWN_ERROR_FROM,
    }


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
    table = Table([*columns, "Favoured", "Rival"], labels=2)
    scores = [("gap_seen",), ("gap",), ("gap_seen", "gap"), ("favoured_score",), ("rival_score",)]
    for a, b in (PAPER_PAIR, PAPER_PAIR[::-1]):
        for protocol, title in _PROTOCOLS.items():
            if (key := (protocol, a, b)) in evolved.groups:
                cells = (estimate_cell(evolved.mean(key, *score)) for score in scores)
                table.add(evolved.pair_title(a, b), title, *cells)
    return table
