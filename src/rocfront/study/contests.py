"""The searches for data sets that a config asks for, and the jobs that run them."""

from itertools import permutations, product
from typing import Any, NamedTuple

from rocfront.study.config import Synthesis
from rocfront.study.contenders import FOLDS, LONGER, PAPER_PAIR, PROTOCOLS, SEVERAL
from rocfront.study.roster import Roster

_REPEATS = 20


class Contest(NamedTuple):
    """Independent runs of `evolve_dataset`, with the arguments `search`."""

    protocol: str
    favoured: str
    rivals: list[str]
    replicates: int
    search: dict[str, Any]


def contests(roster: Roster) -> dict[tuple[str, str, str], list[Contest]]:
    """Return the contests of each job, by the job's protocol, favoured classifier and rival."""
    chosen = roster.section
    budget = {"n_samples": chosen.samples, "folds": FOLDS, "repeats": _REPEATS}
    budget |= chosen.model_dump(include={"generations", "parents", "children"})

    def contest(protocol: str, favoured: str, /, *rivals: str, **changes: Any) -> Contest:
        replicates = chosen.controls if protocol == "unevolved" else chosen.replicates
        search = budget | PROTOCOLS.get(protocol, {}) | changes
        return Contest(protocol, favoured, list(rivals), replicates, search)

    proposals = _proposals(chosen)
    favoured, rivals = roster.favoured, roster.rivals
    pairs = [*permutations(roster.classifiers, 2)]
    pairs += [(a, b) for pair in roster.pairs for a, b in (pair, pair[::-1])]
    baselines = [(favoured, rival) for rival in rivals if proposals]
    runs = [
        *product(["strict"], pairs),
        *product(["strict", "fixed", "redrawn"], [PAPER_PAIR, PAPER_PAIR[::-1]]),
        *product(["strict"], baselines),
        ("unevolved", PAPER_PAIR),
    ]
    jobs = {(protocol, a, b): [contest(protocol, a, b)] for protocol, (a, b) in runs}

    readings = ("paper_fixed", "paper_redrawn")
    longer = {"generations": chosen.figure1_factor * chosen.generations}
    jobs["paper", *PAPER_PAIR] = [
        *(contest(reading, *PAPER_PAIR) for reading in readings),
        *(contest(one + LONGER, *PAPER_PAIR, **PROTOCOLS[one] | longer) for one in readings),
    ]
    for name, changes in proposals.items():
        opponents = [rivals] if name == "rivals" else [[rival] for rival in rivals]
        jobs[name, favoured, SEVERAL] = [
            contest(name, favoured, *names, **PROTOCOLS["strict"], **changes) for names in opponents
        ]
    return jobs


def contest_settings(roster: Roster, job: list[Contest]) -> dict[str, Any]:
    """Return the settings of the stage `synthesise`."""
    names = (name for one in job for name in (one.favoured, *one.rivals))
    return {"runs": [one._asdict() for one in job], **roster.settings(names)}


def rescoring_settings(roster: Roster) -> dict[str, Any]:
    """Return the classifiers that the stage `complexity` scores on one another's data sets."""
    names = list(roster.classifiers)
    if "rivals" in roster.section.proposals.run:
        names += [roster.favoured, *roster.rivals]
    return {"repeats": _REPEATS, **roster.settings(names)}


def _proposals(chosen: Synthesis) -> dict[str, dict[str, Any]]:
    """Return what each proposal that runs changes in the protocol `strict`."""
    given = chosen.proposals
    fewest = max(chosen.samples // 2, given.fewest_samples)
    changes: dict[str, dict[str, Any]] = {
        "shape": {
            "n_samples": given.samples or [fewest, max(fewest, chosen.samples * 3 // 2)],
            "n_features": given.features,
            "balance": given.balance,
        },
        # A duplicate in both the training and the test fold would flatter this proposal.
        "recombination": {"recombination": given.recombination, "duplicates": False},
        "rivals": {},
    }
    if chosen.parents < 2:
        del changes["recombination"]
    return {name: change for name, change in changes.items() if name in given.run}
