"""The data sets of a study, and where each one's file may be found."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from rocfront.errors import RocfrontError, suggest
from rocfront.io.files import sha256
from rocfront.study.config import Config, OwnData
from rocfront.study.data.folders import find_tables, is_collection
from rocfront.study.data.uci import parse_uci
from rocfront.study.data.user_tables import name_after, user_entry
from rocfront.study.home import HOME
from rocfront.study.methods import CONTROL

Entry = dict[str, Any]


def catalogue() -> dict[str, Entry]:
    """Return the entries of data/catalogue.yaml by name."""
    return yaml.safe_load((HOME / "data" / "catalogue.yaml").read_bytes())


def choose_datasets(config: Config) -> dict[str, Entry]:
    """Return the entries that the config names. One that the user supplies has a `path`."""
    known = catalogue()
    chosen: dict[str, Entry] = {}
    for given in _one_per_file(config):
        if isinstance(given, OwnData):
            name = given.name or name_after(given.path)
            if name.lower() in (CONTROL, *known):
                name = f"my_{name}"
            if name.lower() in map(str.lower, chosen):
                raise RocfrontError(
                    f"In the config, datasets: two are called {name!r}. Give one a `name`."
                )
            reading = given.model_dump(exclude={"path", "name"}, exclude_none=True)
            chosen[name] = user_entry(_existing_file(given.path, "datasets"), reading)
        elif given in known:
            chosen[given] = known[given]
        else:
            raise RocfrontError(
                f"In the config, datasets: {given!r} is unknown. {suggest(given, known)} "
                "For a file of your own, write {path: FILE, target: COLUMN}."
            )
    for key, name in [("sweeps", config.sweeps.dataset), ("control", config.control.dataset)]:
        if name not in known | chosen:
            raise RocfrontError(
                f"In the config, {key}.dataset: {name!r} is unknown. "
                + suggest(name, known | chosen)
            )
    if "pima" in chosen and config.pima_file is not None:
        path = _existing_file(config.pima_file, "pima_file")
        _, y = parse_uci(path.read_bytes(), chosen["pima"], str(path))
        chosen["pima"] |= {"path": str(path), "sha256": sha256(path), "positives": int(y.sum())}
    for name, entry in chosen.items():
        if "positives" in entry:
            _check_classes(
                name, "row", entry["positives"], entry["rows"] - entry["positives"], config.folds
            )
        if "groups" in entry:
            _check_classes(name, "group", entry["groups"][0], entry["groups"][1], config.folds)
    return chosen


def _one_per_file(config: Config) -> Iterator[str | OwnData]:
    for given in config.datasets:
        if isinstance(given, str) or not is_collection(given.path):
            yield given
            continue
        for name, path in find_tables(given.path)[0].items():
            prefixed = f"{given.name}_{name}" if given.name else name
            yield given.model_copy(update={"path": str(path), "name": prefixed})


def _existing_file(given: str, key: str) -> Path:
    path = Path(given).expanduser()
    if not path.is_file() or not os.access(path, os.R_OK):
        raise RocfrontError(
            f"In the config, {key}: there is no readable file {given!r}. "
            f"A relative path starts from {Path.cwd()}."
        )
    return path


def _check_classes(name: str, unit: str, positives: int, negatives: int, folds: int) -> None:
    count, kind = min((positives, "positive"), (negatives, "negative"))
    # SVM-P splits each training fold once more, so that needs two rows of each class.
    if count < max(folds, 4):
        remedy = f"Set folds to {count} or fewer, or add {unit}s" if count >= 4 else f"Add {unit}s"
        raise RocfrontError(
            f"The data set {name} has {count} {kind} {unit}{'s' * (count != 1)}, and {folds} folds "
            f"need at least {max(folds, 4)}. {remedy} of that class."
        )
