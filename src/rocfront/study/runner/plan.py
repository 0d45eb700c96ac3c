"""What a config asks for: the data sets at hand, and each stage's slice of the settings."""

import csv
import os
import sys
from collections.abc import Callable, Mapping
from itertools import permutations, product
from pathlib import Path
from typing import Any

from rocfront.errors import RocfrontError
from rocfront.io.documents import read_json
from rocfront.io.files import sha256
from rocfront.study.bundles.settings import bundle_settings
from rocfront.study.config import Config, read_config
from rocfront.study.contenders import CONTENDERS, PAPER_PAIR, PROTOCOLS
from rocfront.study.data import sources
from rocfront.study.data.catalogue import catalogue, choose_datasets
from rocfront.study.home import HOME, published_tables
from rocfront.study.methods import ABLATIONS, CONTROL, EVOLVED, MODELS, POOLS
from rocfront.study.runner.environments import versions
from rocfront.study.runner.fingerprint import fingerprint
from rocfront.study.runner.locks import hold
from rocfront.study.runner.tickets import Slice, Stage, Wildcards, plainly

Settings = dict[str, Any]
_STAGES = "rocfront.study.stages"
_LAYOUT = ("title", "rows", "features", "target", "positive", "id_column", "columns", "reading")


class Plan:
    """A validated study.

    Parameters
    ----------
    given : mapping
        The config.
    await_downloads : callable
        Returns only once the download jobs have ended.
    in_conda : bool
        Whether jobs run in the pinned conda environments.
    main : bool
        False in a process that only starts a job which the main process planned.
    """

    def __init__(
        self,
        given: Mapping[str, Any],
        await_downloads: Callable[[], object],
        in_conda: bool = False,
        main: bool = True,
    ) -> None:
        self.config = read_config(given)
        self.entries = choose_datasets(self.config)
        self._catalogue = catalogue()
        self.results = f"results/{self.config.name}"
        self.reports = f"reports/{self.config.name}"
        self.folds = range(self.config.folds)
        self.repeats = range(self.config.repeats)
        self.fetched = [name for name, entry in self.entries.items() if "sha256" in entry]
        self._await_downloads, self._conda, self._main = await_downloads, in_conda, main
        # The job that records provenance calls Snakemake, which must then leave the tickets alone.
        self._main &= not os.environ.get("ROCFRONT_READ_ONLY")
        self.download = self.stage("download", "{dataset}", "download", self._download_settings)
        self.download.context = lambda w: {"entry": self.entries[w["dataset"]]}
        self.download.retry = self._worth_retrying
        self.prepare = self.stage("prepare", "{dataset}", "prepare", self._prepare_settings)
        self.prepare.module = lambda w: (
            _STAGES
            + (".prepare_own" if "reading" in self._prepare_settings(w)["layout"] else ".prepare")
        )
        if not sources.may_download():
            self.datasets()

    def stage(
        self, rule: str, coordinates: str, module: str, settings: Slice = lambda _: {}
    ) -> Stage:
        """Describe a rule. A `module` without a dot is one of rocfront.study.stages."""
        return Stage(
            rule,
            lambda _: f"rocfront.{module}" if "." in module else f"{_STAGES}.{module}",
            f"{self.results}/jobs/{rule}/{coordinates}".rstrip("/"),
            settings,
            python="python" if self._conda else sys.executable,
            writes=self._main,
            context=lambda _: {"reports": self.reports},
        )

    @plainly
    def claim(self) -> None:
        """Keep other runs out of this study's folders until this process ends."""
        if self._main and not hold(Path(self.results, "lock"), wait=False):
            raise RocfrontError(
                f"Another run of the study {self.config.name!r} is going on in this folder. "
                "Wait for it, or give this one another `name`."
            )

    # Which data sets are at hand

    @plainly
    def datasets(self) -> list[str]:
        """Return the data sets at hand. It waits only for downloads whose outcome is open."""
        found = [name for name in self.fetched if self._at_hand(name)]
        absent = [name for name in self.fetched if name not in found]
        if absent and (self.config.strict or not found):
            why = "`strict` is set" if found else "there is no other data set"
            raise RocfrontError(f"{self.missing_notice(absent)} The run stops because {why}.")
        if not found:
            raise RocfrontError("Pima runs only from your own copy. Name it with pima_file.")
        return found

    def missing_notice(self, absent: list[str] | None = None) -> str:
        """Return a sentence that names the missing data sets and the remedy, if any are missing."""
        absent = absent or [name for name in self.fetched if not self._at_hand(name)]
        titles = ", ".join(self.entries[name]["title"] for name in absent)
        return titles and f"These data sets are missing: {titles}. {sources.REMEDY}"

    def stand_in(self, wanted: str) -> str:
        """Return `wanted` if it is at hand, or else the first data set that is."""
        return wanted if wanted in self.datasets() else self.datasets()[0]

    def traced(self) -> list[str]:
        """Return the data sets of Figures 6 and 7, with stand-ins for those not at hand."""
        wanted = ["australian", "german"]
        spare = (name for name in self.datasets() if name not in wanted)
        chosen = (name if name in self.datasets() else next(spare, None) for name in wanted)
        return [name for name in chosen if name]

    def origin(self, dataset: str) -> str:
        """Return the data set whose file holds the rows of `dataset`."""
        return self.stand_in(self.config.control.dataset) if dataset == CONTROL else dataset

    def enabled(self, section: str) -> bool:
        """Say whether an optional part runs. By default, it does beside the paper's data sets."""
        chosen = getattr(self.config, section).enabled
        return bool(self.entries.keys() & self._catalogue.keys()) if chosen is None else chosen

    def pools(self) -> list[str]:
        return [*POOLS, *(ABLATIONS if self.enabled("ablations") else [])]

    def source(self, dataset: str) -> str:
        return f"{self.results}/datasets/{dataset}/source.json"

    def _at_hand(self, name: str) -> bool:
        if name == "wdbc" or sources.local_copy(self.entries[name]):
            return True
        if self._main and not (self.download.is_current({"dataset": name}) and self._found(name)):
            if not sources.may_download():
                return False
            self._await_downloads()
        return self._found(name)

    def _found(self, name: str) -> bool:
        path = Path(self.source(name))
        return path.exists() and "missing" not in read_json(path)

    def _worth_retrying(self, wildcards: Wildcards) -> bool:
        name = wildcards["dataset"]
        chance = sources.may_download() or sources.local_copy(self.entries[name]) is not None
        return chance and not self._found(name)

    # Each stage's slice of the config

    def _download_settings(self, wildcards: Wildcards) -> Settings:
        return {"sha256": self.entries[wildcards["dataset"]]["sha256"]}

    def _prepare_settings(self, wildcards: Wildcards) -> Settings:
        origin = self.origin(wildcards["dataset"])
        layout = {key: value for key, value in self.entries[origin].items() if key in _LAYOUT}
        shuffle = {"shuffle_seed": self.config.seed} if wildcards["dataset"] == CONTROL else {}
        return {"layout": layout, **shuffle}

    def settings(self, *keys: str) -> Slice:
        """Return the slice that holds these top-level keys."""
        return lambda _: self.config.model_dump(include=set(keys))

    def evolve_settings(self, wildcards: Wildcards) -> Settings:
        method = wildcards["method"]
        kind = EVOLVED[method.partition("-")[0]]
        evolution = getattr(self.config, kind).model_dump()
        evolution |= self.config.bounds.model_dump()
        proposals = [{"validation": self.config.ablations.validation}, {"diversity": True}]
        evolution |= dict(zip(ABLATIONS, proposals, strict=True)).get(method, {})
        budgets = [(evolution.pop("population"), evolution.pop("generations"))]
        return self.settings("seed", "folds")(wildcards) | {
            "budgets": budgets,
            "evolution": {"kind": kind, **evolution, **self.config.preprocessing.model_dump()},
        }

    def sweep_settings(self, wildcards: Wildcards) -> Settings:
        return self.evolve_settings(wildcards) | {"budgets": self.sweep_budgets()}

    def sweep_budgets(self) -> list[tuple[int, int]]:
        """Return the (population, generations) pairs of both sweeps, sorted."""
        sweeps = self.config.sweeps
        return sorted(
            {(sweeps.fixed_population, generations) for generations in sweeps.generations}
            | {(population, sweeps.fixed_generations) for population in sweeps.populations}
        )

    def subspace_settings(self, wildcards: Wildcards) -> Settings:
        subspace = self.config.subspace.model_dump() | self.config.preprocessing.model_dump()
        return self.settings("seed", "folds")(wildcards) | {"subspace": subspace}

    def model_settings(self, wildcards: Wildcards) -> Settings:
        group = wildcards["method"]
        return self.settings("seed", "folds", group)(wildcards) | {"methods": MODELS[group]}

    def synthesis_runs(self) -> list[dict[str, str]]:
        """Return the coordinates of each job that makes synthetic data sets."""
        both_ways = [PAPER_PAIR, PAPER_PAIR[::-1]]
        runs = [("strict", pair) for pair in permutations(self.config.synthesis.classifiers, 2)]
        runs += [
            ("strict", (a, b))
            for pair in self.config.synthesis.pairs
            for a, b in (pair, pair[::-1])
        ]
        runs += [*product(["strict", "fixed", "redrawn"], both_ways), ("unevolved", PAPER_PAIR)]
        return [
            {"protocol": protocol, "favoured": favoured, "rival": rival}
            for protocol, (favoured, rival) in dict.fromkeys(runs)
        ]

    def synthesis_settings(self, wildcards: Wildcards) -> Settings:
        chosen, protocol = self.config.synthesis, wildcards["protocol"]
        search = chosen.model_dump(include={"generations", "parents", "children"})
        pair = [CONTENDERS[wildcards[side]] for side in ("favoured", "rival")]
        return {
            "seed": self.config.seed,
            "pair": [(one.estimator, one.parameters) for one in pair],
            # The stage imports these by name, which its own fingerprint cannot follow.
            "code": [fingerprint(one.estimator.rpartition(".")[0]) for one in pair],
            "replicates": chosen.controls if protocol == "unevolved" else chosen.replicates,
            "search": {"n_samples": chosen.samples, "repeats": 20, **search, **PROTOCOLS[protocol]},
        }

    def summary_settings(self, _: Wildcards) -> Settings:
        config = self.config.with_paths(lambda path: Path(path).name)
        del config["bundle"], config["strict"]
        with (HOME / "data" / "published.csv").open(encoding="utf-8") as stream:
            published = list(csv.DictReader(stream))
        return {
            "config": config,
            "defaults": Config().model_dump(),
            "entries": {
                name: {key: value for key, value in entry.items() if key != "path"}
                for name, entry in self.entries.items()
            },
            "published": published,
            "titles": {
                name: entry["title"] for name, entry in (self._catalogue | self.entries).items()
            },
            "control": self.origin(CONTROL),
            "swept": self.stand_in(self.config.sweeps.dataset),
            "missing": self.missing_notice(),
            "versions": versions(self._conda),
        }

    def page_settings(self, _: Wildcards) -> Settings:
        return {"published": {path.name: sha256(path) for path in published_tables().glob("*.csv")}}

    def bundle_settings(self, _: Wildcards) -> Settings:
        return bundle_settings(self.config, self.entries, self._conda)
