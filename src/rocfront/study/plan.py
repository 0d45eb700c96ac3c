"""A validated config, resolved into the study's data sets and methods, and each job's params."""

import csv
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.files import expanded, sha256
from rocfront.messages import suggest
from rocfront.study import contests
from rocfront.study.config import Config, read_config
from rocfront.study.contenders import CONTENDERS, own_errors
from rocfront.study.data.availability import Availability
from rocfront.study.data.catalogue import catalogue, choose_datasets
from rocfront.study.environments import installed_version
from rocfront.study.home import PUBLISHED_VALUES, QUOTED
from rocfront.study.method import Method, refusal, resolve_methods
from rocfront.study.methods import KNOWN_AUC, METHODS, PAPER
from rocfront.study.sections import OPERATORS
from rocfront.study.user_code import bundle_places, inspect_declaration, inspect_method

_LAYOUT = ("title", "rows", "features", "target", "positive", "positives", "id_column", "columns")
_RECIPE = ("conversion", "rows", "features", "positives")
_ON_MEMBERS: Document = {"encoding": "array", "decimals": None}
_TRACED = ("australian", "german")


class Plan:
    """A study. Constructing it refuses a bad config, for which it tries the code that this names.

    Parameters
    ----------
    given : mapping
        The config.
    await_downloads : callable
        Returns only once the download jobs have ended.
    files_exist : bool
        False if another workflow's rules may yet write the user's tables.

    Attributes
    ----------
    entries : dict
        The data sets of the config. `availability` says which of them the run has.
    selected : list of str
        The methods that the report shows.
    methods : dict of Method
        Those, the methods that they need, and the built-in ones.
    synthesis : Synthesis
        That section of the config, in which each classifier is the name of one of the `contenders`.
    """

    def __init__(
        self,
        given: Mapping[str, Any],
        await_downloads: Callable[[], object],
        files_exist: bool = True,
    ) -> None:
        self.config = config = read_config(given)
        self.entries = choose_datasets(config, files_exist)
        self._has_paper_data = bool(self.entries.keys() & catalogue().keys())

        ablations = config.ablations.enabled
        if ablations is None:
            ablations = self._has_paper_data
        known, self.selected = resolve_methods(
            config.methods, config.only, config.model_dump(), ablations
        )
        self.methods = _needed(known, self.selected)
        self._has_paper_methods = set(PAPER) <= set(self.selected)
        if config.readings.enabled and not self._has_paper_methods:
            raise RocfrontError(
                f"In the config, readings needs the paper's methods: {', '.join(PAPER)}. "
                "Add them, or set readings.enabled to false."
            )
        self.synthesis, self.contenders = contests.resolve_contenders(config.synthesis, known)
        self.contests = contests.contests(self.synthesis)

        self._method_code = {
            name: inspect_method(self.methods[name], trusted=name in METHODS)
            for name in self.fitted("model", "generator")
        }
        self._operator_code = {
            name: inspect_declaration({"operators": method.operators}, f"the method {name!r}")
            for name, method in self.methods.items()
            if method.operators and method.fitted_by == name
        }
        self._fusion_code = {
            name: inspect_declaration(
                {"fusion": method.fusion | _ON_MEMBERS}, f"the fusion of {name!r}"
            )
            for name, method in self.methods.items()
            if method.fusion
        }
        self._contender_code = {
            name: inspect_method(method, name in CONTENDERS or name in METHODS, "the classifier")
            for name, method in self.contenders.items()
            if self.enabled("synthesis")
        }
        self.availability = Availability(config, self.entries, await_downloads, files_exist)

    # What the study consists of

    def enabled(self, section: str) -> bool:
        """Say whether an optional part runs. By default, it does in a replication."""
        chosen = getattr(self.config, section).enabled
        return self._has_paper_data and self._has_paper_methods if chosen is None else chosen

    def fitted(self, *kinds: str) -> list[str]:
        """Return the methods of some kinds that have a job of their own to fit them."""
        return [
            name
            for name, method in self.methods.items()
            if method.kind in kinds and method.fitted_by == name
        ]

    def fused(self, *ways: str) -> list[str]:
        """Return the methods whose pools are fused in one of these ways."""
        return [name for name, method in self.methods.items() if method.fused_by in ways]

    def evolved(self) -> list[str]:
        """Return the methods whose evolved pools the selected ones use."""
        used = {self.methods[name].fitted_by for name in self.selected}
        return [name for name in self.fitted("linear", "tree") if name in used]

    def plain(self, name: str) -> str | None:
        """Return the built-in pool that a method's differs from by its own operators, if any."""
        method = self.methods[name]
        if not method.operators:
            return None
        for other in (self.methods[built_in] for built_in in METHODS):
            if (other.pool, other.proposal) == (method.pool, method.proposal):
                return other.name
        return None

    def folders(self, names: Iterable[str]) -> list[str]:
        """Return the values of the wildcard `method` whose jobs serve these methods."""
        return list(dict.fromkeys(self.methods[name].folder for name in names))

    def in_paper(self, datasets: Iterable[str]) -> list[str]:
        """Return those of the data sets that are in the paper's tables."""
        with PUBLISHED_VALUES.open(encoding="utf-8") as stream:
            published = {row["dataset"] for row in csv.DictReader(stream)}
        return [name for name in datasets if name in published]

    def traced(self, datasets: list[str]) -> list[str]:
        """Return the data sets that Figures 6 and 7 show, with stand-ins for the missing."""
        if "GP" not in self.folders(self.selected):
            return []
        spare = (name for name in datasets if name not in _TRACED)
        chosen = [name if name in datasets else next(spare, None) for name in _TRACED]
        return [name for name in chosen if name]

    def user_files(self) -> dict[Path, str]:
        """Return the files of code and environments that the config names, by place in a bundle."""
        inspected = self._method_code, self._operator_code, self._fusion_code, self._contender_code
        return bundle_places(one for by_name in inspected for one in by_name.values())

    def environments(self) -> dict[str, str]:
        """Return the file of each method's own conda environment."""
        return {
            name: str(expanded(method.conda).absolute())
            for name, method in self.methods.items()
            if method.conda
        }

    # The params of the jobs. Each holds only what its job uses, so that nothing else reruns it.

    def layout(self, dataset: str) -> Document:
        """Return how to parse a file of the catalogue."""
        return {key: value for key, value in self.entries[dataset].items() if key in _LAYOUT}

    def recipe(self, dataset: str) -> Document:
        """Return the conversion and the counts of a benchmark's table. A user's has neither."""
        return {key: value for key, value in self.entries[dataset].items() if key in _RECIPE}

    def search(self, name: str) -> Document:
        """Return the arguments of `evolve_pool` for an evolved method, but its `operators`."""
        method = self.methods[name].given()
        search = {"kind": method["pool"], **method[method["pool"]]}
        search = {key: value for key, value in search.items() if key not in OPERATORS}
        search |= method["bounds"] | method["preprocessing"]
        if method.get("proposal") == "validation":
            search["validation"] = self.config.ablations.validation
        if method.get("proposal") == "diversity":
            search["diversity"] = True
        return search

    def operators(self, name: str) -> Document:
        """Return the `paths` of a method's operators, their `code`, and whose seeds it takes.

        With the seeds of the plain method, the operators are all that differs between the runs.
        """
        inspected = self._operator_code.get(name)
        return {
            "paths": self.methods[name].operators,
            "code": inspected.code if inspected else [],
            "seeded_as": self.plain(name) or name,
        }

    def sweep_budgets(self) -> list[tuple[int, int]]:
        """Return the (population, generations) pairs of both sweeps, sorted."""
        sweeps = self.config.sweeps
        return sorted(
            {(sweeps.fixed_population, generations) for generations in sweeps.generations}
            | {(population, sweeps.fixed_generations) for population in sweeps.populations}
        )

    def fusions(self, folder: str) -> dict[str, Document]:
        """Return the `method` and the `settings` of each fusion that a folder holds."""
        return {
            method.fused_by: {"method": name, "settings": method.ibc or {}}
            for name, method in self.methods.items()
            if method.fused_by and method.folder == folder
        }

    def own_fusion(self, name: str) -> Document:
        """Return how to build a method's own fusion, with the fingerprint of its code."""
        declared = self.methods[name].given()["fusion"]
        return declared | _ON_MEMBERS | {"code": self._fusion_code[name].code}

    def fusion_choice(self) -> Document:
        """Return the settings by which such a fusion's operating points are fixed."""
        return {
            "max_fpr": self.config.fpr_budgets,
            "rule_fpr": None,
            "threshold_folds": self.config.threshold_folds,
        }

    def estimator(self, name: str) -> Document:
        """Return how to build a classifier or a user's pool, with the fingerprint of its code."""
        method = self.methods[name]
        return {
            "estimator": method.estimator or method.pool,
            "params": method.params,
            "encoding": method.encoding,
            "decimals": method.decimals,
            "code": self._method_code[name].code,
        }

    def choice(self, name: str) -> Document:
        """Return the settings by which a classifier's operating points are fixed."""
        method = self.methods[name]
        chooses_points = self._method_code[name].chooses_points
        choice: Document = {"as_points": name in KNOWN_AUC}
        if chooses_points is not False:
            is_rule = method.estimator == self.methods["Rule"].estimator
            choice["max_fpr"] = self.config.fpr_budgets
            choice["rule_fpr"] = self.config.estimators.max_fpr if is_rule else None
        if chooses_points is not True:
            choice["threshold_folds"] = method.threshold_folds
        return choice

    def contest(self, protocol: str, favoured: str, rival: str) -> Document:
        """Return the `runs` of one job that evolves data sets, and their `contenders`."""
        job = self.contests[protocol, favoured, rival]
        names = [name for one in job for name in (one.favoured, *one.rivals)]
        return {"runs": [one._asdict() for one in job], "contenders": self.declarations(names)}

    def declarations(self, names: Iterable[str]) -> dict[str, Document]:
        """Return how to build some contenders, with the fingerprint of each one's code."""
        code = {name: inspected.code for name, inspected in self._contender_code.items()}
        return {
            name: contests.declaration(self.contenders[name]) | {"code": code.get(name)}
            for name in names
        }

    def description(self) -> Document:
        """Return what the report says of the study. It holds no path of this machine."""
        config = self.config.with_paths(lambda path: Path(path).name)
        del config["bundle"], config["strict"]
        return {
            "config": config,
            "defaults": Config().model_dump(),
            "methods": self.described_methods(),
            "contenders": {
                "matrix": self.synthesis.classifiers,
                "titles": {name: method.about for name, method in self.contenders.items()},
                "own_errors": {
                    name: own_errors(contests.declaration(method))
                    for name, method in self.contenders.items()
                },
            },
            "entries": {
                name: {key: value for key, value in entry.items() if key != "path"}
                for name, entry in self.entries.items()
            },
            "titles": {name: one["title"] for name, one in (catalogue() | self.entries).items()},
            "checksums": {path.name: sha256(path) for path in QUOTED},
            "control": self.availability.stand_in(self.config.control.dataset),
            "swept": self.availability.stand_in(self.config.sweeps.dataset),
            "missing": self.availability.notice(),
            "versions": {name: installed_version(name) for name in ("rocfront", "snakemake")},
        }

    def described_methods(self) -> dict[str, Document]:
        """Return what the report says of each selected method."""
        described = {}
        for name in self.selected:
            method = self.methods[name]
            described[name] = {
                "about": method.about,
                "kind": "pool" if method.fused_by else method.kind,
                "fusion": method.fused_by,
                "pool": method.fitted_by if method.fused_by else None,
                "members": method.kind,
                "plain": self.plain(name),
                "folder": method.folder,
                "scores_of": method.scores_of or [],
                "built_in": name in METHODS,
            }
        return described


def _needed(known: dict[str, Method], selected: list[str]) -> dict[str, Method]:
    """Return the built-in and the selected methods, with those whose jobs they share or read."""
    detectors = [name for name, one in known.items() if one.kind == "model" and not one.scores_of]
    needed = {*METHODS, *selected}
    for method in (known[name] for name in selected):
        for name in method.scores_of or ():
            if name not in detectors:
                raise refusal(
                    method.name,
                    f"`scores_of` names {name!r}, which is no classifier of the columns. "
                    f"{suggest(name, detectors)}",
                )
        needed |= {method.fitted_by, *(method.scores_of or ())}
    folders = {known[name].folder for name in needed}
    return {name: method for name, method in known.items() if method.folder in folders}
