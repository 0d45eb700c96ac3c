"""The classifiers that the section `synthesis` names, and the searches that it asks for."""

from itertools import permutations, product
from typing import Any, NamedTuple

from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.study.config import Synthesis, read_config
from rocfront.study.contenders import CONTENDERS, FOLDS, LONGER, PAPER_PAIR, PROTOCOLS, SEVERAL
from rocfront.study.method import Method, named_by_path

REPEATS = 20
"""The shuffles of the folds over which a final data set is scored."""

_CONTENDER_KEYS = ("estimator", "params", "encoding")


class Contest(NamedTuple):
    """Independent runs of `evolve_dataset`, with the arguments `search`."""

    protocol: str
    favoured: str
    rivals: list[str]
    replicates: int
    search: dict[str, Any]


def resolve_contenders(
    section: Synthesis, methods: dict[str, Method]
) -> tuple[Synthesis, dict[str, Method]]:
    """Return the section with a name for each classifier, and those classifiers by name.

    A name is that of a built-in contender, of one of the `methods`, or of an entry that the section
    declares anywhere. A contender's `about` is its title in the report.
    """
    # Rivals share one job, and so one environment.
    known = {
        name: method.model_copy(update={"about": name, "conda": None})
        for name, method in methods.items()
    }
    known |= {name: Method(name=name, **given) for name, given in CONTENDERS.items()}
    used = {name: known[name] for name in PAPER_PAIR}

    def declare(key: str, entry: str | Method) -> None:
        if isinstance(entry, str):
            return
        foreign = sorted(entry.given().keys() - {"name", *_CONTENDER_KEYS})
        if foreign:
            raise _refusal(
                key,
                f"`{foreign[0]}` does not apply to {entry.name!r} here. Give it only "
                f"{', '.join(_CONTENDER_KEYS)}, or name a classifier of `methods`.",
            )
        method = known.setdefault(entry.name, entry.model_copy(update={"about": entry.name}))
        if declaration(method) != declaration(entry):
            raise _refusal(key, f"the name {entry.name!r} is taken. Give it another `name`.")

    def use(key: str, entry: str | Method) -> str:
        if isinstance(entry, str) and entry not in known:
            method = named_by_path(entry)
            if method is None:
                choices = [name for name, one in known.items() if one.estimator]
                raise _refusal(key, f"{entry!r} is unknown. {suggest(entry, choices)}")
            declare(key, method)
            entry = method
        name = entry if isinstance(entry, str) else entry.name
        _check_contender(key, known[name], used)
        used[name] = known[name]
        return name

    section.with_entries(declare)
    # An import path has a name only now, so the checks for repeated names run again.
    return read_config({"synthesis": section.with_entries(use)}).synthesis, used


def declaration(contender: Method) -> dict[str, Any]:
    """Return what `build_contender` needs."""
    return {
        "estimator": contender.estimator,
        "params": contender.params or {},
        "encoding": contender.encoding or "onehot",
    }


def contests(chosen: Synthesis) -> dict[tuple[str, str, str], list[Contest]]:
    """Return the contests of each job, by the job's protocol, favoured classifier and rival."""
    budget = {"n_samples": chosen.samples, "folds": FOLDS, "repeats": REPEATS}
    budget |= chosen.model_dump(include={"generations", "parents", "children"})

    def contest(protocol: str, favoured: str, /, *rivals: str, **changes: Any) -> Contest:
        replicates = chosen.controls if protocol == "unevolved" else chosen.replicates
        search = budget | PROTOCOLS.get(protocol, {}) | changes
        return Contest(protocol, favoured, list(rivals), replicates, search)

    proposals = _proposals(chosen)
    names = chosen.model_dump()
    favoured = names["proposals"]["favoured"]
    rivals = names["proposals"]["rivals"]
    pairs = [*permutations(names["classifiers"], 2)]
    pairs += [(a, b) for pair in names["pairs"] for a, b in (pair, pair[::-1])]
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
            contest(name, favoured, *some, **PROTOCOLS["strict"], **changes) for some in opponents
        ]
    return jobs


def rescored(chosen: Synthesis) -> list[str]:
    """Return the classifiers that are scored on one another's data sets."""
    names = list(chosen.classifiers)
    if "rivals" in chosen.proposals.run:
        names += [chosen.proposals.favoured, *chosen.proposals.rivals]
    return list(map(str, names))


def set_names(chosen: Synthesis) -> list[str]:
    """Return the name of each evolved data set."""
    names = []
    for job in contests(chosen).values():
        for one in job:
            rival = one.rivals[0] if len(one.rivals) == 1 else SEVERAL
            replicates = () if one.protocol == "unevolved" else range(one.replicates)
            names += [f"{one.protocol}-{one.favoured}-over-{rival}-{n}" for n in replicates]
    return names


def _check_contender(key: str, method: Method, used: dict[str, Method]) -> None:
    name = method.name
    if method.estimator is None:
        raise _refusal(key, f"{name!r} is a pool. Name a method that has an `estimator`.")
    if method.scores_of:
        raise _refusal(key, f"{name!r} takes the scores of other methods. Name one of those.")
    # Names become folders, and some file systems ignore case.
    words = {name.lower(), str(method.about).lower()}
    for other in used.values():
        if other.name != name and words & {other.name.lower(), str(other.about).lower()}:
            raise _refusal(
                key,
                f"{name!r} cannot be told from {other.name!r}, which the section also uses. Use "
                "one of them throughout, or another `name`.",
            )
    if SEVERAL in words:
        raise _refusal(key, f"the name {name!r} is taken. Give it another `name`.")


def _refusal(key: str, problem: str) -> RocfrontError:
    return RocfrontError(f"In the config, synthesis.{key}: {problem}")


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
