"""A validated config, resolved into the values of the rules' ``params``."""

import csv
import json
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from rocfront.errors import RocfrontError
from rocfront.files import sha256
from rocfront.study.config import Config, read_config
from rocfront.study.contests import contest_settings, contests, rescoring_settings
from rocfront.study.data import sources
from rocfront.study.data.availability import Availability
from rocfront.study.data.catalogue import catalogue, choose_datasets
from rocfront.study.environments import versions
from rocfront.study.home import PUBLISHED_VALUES, TIMINGS, published_tables
from rocfront.study.lineup import Lineup
from rocfront.study.methods import CONTROL, EVOLVED, PAPER
from rocfront.study.roster import Roster
from rocfront.study.runner.fingerprint import fingerprint
from rocfront.study.runner.receipts import checksums, stage_module
from rocfront.study.user_code import bundle_places

Settings = dict[str, Any]
Wildcards = Mapping[str, str]

_LAYOUT = ("title", "rows", "features", "target", "positive", "id_column", "columns", "reading")


class Param(dict[str, Any]):
    """A mapping that becomes JSON in a rule's shell command."""

    def __str__(self) -> str:
        return json.dumps(self, separators=(",", ":"))


class Plan:
    """A study.

    Parameters
    ----------
    given : mapping
        The config.
    await_downloads : callable
        Returns only once the download jobs have ended.
    in_conda : bool
        Whether jobs run in the pinned conda environments.
    """

    def __init__(
        self,
        given: Mapping[str, Any],
        await_downloads: Callable[[], object],
        in_conda: bool = False,
    ) -> None:
        self.config, self.in_conda = read_config(given), in_conda
        self.entries = choose_datasets(self.config)
        self.availability = Availability(self.config, self.entries, await_downloads)
        self.results, self.reports = f"results/{self.config.name}", f"reports/{self.config.name}"
        self.folds, self.repeats = range(self.config.folds), range(self.config.repeats)
        self._catalogue, self._values = catalogue(), self.config.model_dump()
        self._code: dict[str, str] = {}
        self._has_paper_data = bool(self.entries.keys() & self._catalogue.keys())
        ablations = self.config.ablations.enabled
        self.lineup = Lineup(
            self.config, self._has_paper_data if ablations is None else ablations, in_conda
        )
        self.roster = Roster(
            self.config.synthesis, self.lineup, self.enabled("synthesis"), in_conda
        )
        if self.config.readings.enabled and not self._has_paper_methods():
            raise RocfrontError(
                f"In the config, readings needs the paper's methods: {', '.join(PAPER)}. "
                "Add them, or set readings.enabled to false."
            )
        if not sources.may_download():
            self.availability.datasets()

    # The three params of a rule

    def settings(self, *keys: str) -> Callable[[Wildcards], Settings]:
        """Return a params function for some keys of the config, or of `_derived`."""

        def select(wildcards: Wildcards) -> Settings:
            values = self._derived
            named = (key.format_map(wildcards) for key in keys)
            chosen = {k: values[k]() if k in values else self._values[k] for k in named}
            # A receipt holds lists for tuples, and is compared with this.
            return Param(json.loads(json.dumps(chosen)))

        return select

    def code(self, *stages: str) -> dict[str, str]:
        """Return the fingerprint of each stage."""
        found = Param({module: fingerprint(module) for module in map(stage_module, stages)})
        self._code |= found
        return found

    def checksum(self, wildcards: Wildcards) -> dict[str, str]:
        """Return the SHA-256 of the file behind a job's data set."""
        origin = self.availability.origin(wildcards["dataset"])
        return Param({origin: self.entries[origin]["sha256"]})

    def params(self) -> dict[str, Settings]:
        """Return the present value of everything that a job up to the report depends on."""
        keys = [*Config.model_fields.keys() - {"datasets", "pima_file", "methods"}, *self._derived]
        data = {name: self.entries[name]["sha256"] for name in self.availability.fetched}
        return {"settings": self.settings(*sorted(keys))({}), "code": self._code, "data": data}

    # What the study consists of

    def enabled(self, section: str) -> bool:
        """Say whether an optional part runs. By default, it does in a replication."""
        chosen = getattr(self.config, section).enabled
        return self._has_paper_data and self._has_paper_methods() if chosen is None else chosen

    def _has_paper_methods(self) -> bool:
        return self.lineup.methods.keys() >= {*PAPER}

    def scope(self) -> Settings:
        """Return the data sets, repeats and methods that are measured."""
        available = self.availability
        return {
            "datasets": available.datasets(),
            "repeats": list(self.repeats),
            "methods": list(self.lineup.methods),
            "control": [CONTROL] * self.enabled("control"),
            "swept": [available.stand_in(self.config.sweeps.dataset)] * self.enabled("sweeps"),
        }

    def user_files(self) -> dict[Path, str]:
        """Return the files of code and environments that the config names, by place in a bundle."""
        return bundle_places([*self.lineup.inspected.values(), *self.roster.inspected.values()])

    def reading_datasets(self) -> list[str]:
        """Return the data sets of the grid of readings: those in the paper's tables."""
        with PUBLISHED_VALUES.open(encoding="utf-8") as stream:
            in_paper = {row["dataset"] for row in csv.DictReader(stream)}
        found = [name for name in self.availability.datasets() if name in in_paper]
        return found if self.enabled("readings") else []

    def sweep_budgets(self) -> list[tuple[int, int]]:
        """Return the (population, generations) pairs of both sweeps, sorted."""
        sweeps = self.config.sweeps
        return sorted(
            {(sweeps.fixed_population, generations) for generations in sweeps.generations}
            | {(population, sweeps.fixed_generations) for population in sweeps.populations}
        )

    def synthesis_runs(self) -> list[tuple[str, str, str]]:
        """Return the protocol, favoured classifier and rival of each job that evolves data sets."""
        return list(contests(self.roster))

    # Settings that are derived from the config

    @cached_property
    def _derived(self) -> dict[str, Callable[[], Any]]:
        """Return them unevaluated, because some have to wait for the downloads."""
        derived: dict[str, Callable[[], Any]] = {
            "scope": self.scope,
            "synthesis_runs": self.synthesis_runs,
            "rescoring": partial(rescoring_settings, self.roster),
            "evolutions": self._evolutions,
            "budgets/of/sweep": self.sweep_budgets,
            "summary": self._summary,
            "published_tables": self._published_tables,
        }
        for name in (*self.availability.fetched, CONTROL):
            derived[f"layout/{name}"] = partial(self._layout, name)
        for run, job in contests(self.roster).items():
            derived["/".join(["contest", *run])] = partial(contest_settings, self.roster, job)
        return derived | self.lineup.settings()

    def _layout(self, dataset: str) -> Settings:
        entry = self.entries[self.availability.origin(dataset)]
        shuffle = {"shuffle_seed": self.config.seed} if dataset == CONTROL else {}
        layout = {key: value for key, value in entry.items() if key in _LAYOUT}
        # A user's title is for the report. Changing it repeats no other job.
        return layout | {"title": entry.get("file_name", entry["title"])} | shuffle

    def _evolutions(self) -> Settings:
        return {
            method: self.lineup.evolution(method) | getattr(self.config, kind).model_dump()
            for method, kind in EVOLVED.items()
        }

    def _summary(self) -> Settings:
        self.availability.datasets()  # It completes the entries of downloaded tables.
        config = self.config.with_paths(lambda path: Path(path).name)
        del config["bundle"], config["strict"]
        return {
            "config": config,
            "methods": self.lineup.describe(),
            "contenders": self.roster.describe(),
            "defaults": Config().model_dump(),
            "entries": {
                name: {key: value for key, value in entry.items() if key != "path"}
                for name, entry in self.entries.items()
            },
            "checksums": {path.name: sha256(path) for path in (PUBLISHED_VALUES, TIMINGS)},
            "titles": {
                name: entry["title"] for name, entry in (self._catalogue | self.entries).items()
            },
            "control": self.availability.origin(CONTROL),
            "swept": self.availability.stand_in(self.config.sweeps.dataset),
            "missing": self.availability.notice(),
            "versions": versions(self.in_conda),
        }

    def _published_tables(self) -> Settings:
        tables = checksums([published_tables()])
        return {Path(path).name: sha[:16] for path, sha in tables.items()}
