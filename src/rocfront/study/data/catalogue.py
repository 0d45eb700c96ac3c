"""The data sets of a study, and where each one's file may be found."""

import os
import sys
from collections import Counter
from collections.abc import Container, Iterator
from pathlib import Path

import yaml

from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.files import sha256
from rocfront.messages import quote_values, suggest
from rocfront.study.config import Config, OwnData
from rocfront.study.data import remote, sources, urls
from rocfront.study.data.folders import find_tables, is_collection
from rocfront.study.data.uci import parse_uci
from rocfront.study.data.user_tables import describe, name_after, short_hash
from rocfront.study.home import HOME
from rocfront.study.methods import CONTROL

_NOT_FOR_THE_READER = {"path", "url", "sha256", "openml", "name", "title"}
_MOST_IN_FULL = 3


def catalogue() -> dict[str, Document]:
    """Return the entries of data/catalogue.yaml by name."""
    return yaml.safe_load((HOME / "data" / "catalogue.yaml").read_bytes())


def choose_datasets(config: Config) -> dict[str, Document]:
    """Return the entries that the config names.

    One that the user supplies has a `path`. One at a URL or on OpenML has `remote`, and gets its
    counts from `Availability`, once the file is here.
    """
    known = catalogue()
    chosen: dict[str, Document] = {}
    for given in _one_per_file(config):
        if isinstance(given, OwnData):
            name, entry = _own_entry(given, known)
            if name.lower() in map(str.lower, chosen):
                raise RocfrontError(
                    f"In the config, datasets: two are called {name!r}. Give one a `name`."
                )
            chosen[name] = entry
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
    uses = Counter(entry["title"] for entry in chosen.values())
    for name, entry in chosen.items():
        if "reading" in entry and uses[entry["title"]] > 1:
            entry["title"] += f" ({name})"
    for name, entry in chosen.items():
        admit(name, chosen, config.folds, Path(entry["path"]) if "path" in entry else None)
    return chosen


def admit(name: str, entries: dict[str, Document], folds: int, path: Path | None) -> None:
    """Add the counts of a user's table at `path` to its entry. Refuse a class that is too small."""
    entry = entries[name]
    if path and "reading" in entry:
        brief = sum("reading" in one for one in entries.values()) > _MOST_IN_FULL
        entry |= describe(path, entry, brief)
    if "positives" in entry:
        _check_classes(name, "row", entry["positives"], entry["rows"] - entry["positives"], folds)
    if "groups" in entry:
        _check_classes(name, "group", entry["groups"][0], entry["groups"][1], folds)


def _one_per_file(config: Config) -> Iterator[str | OwnData]:
    for given in config.datasets:
        if isinstance(given, str) or not given.path or not is_collection(given.path):
            yield given
            continue
        tables, skipped = find_tables(given.path)
        if skipped:
            names = quote_values(skipped)
            print(f"Skipped in {given.path!r}, as not tables: {names}.", file=sys.stderr)
        for table in tables:
            name = f"{given.name}_{table.name}" if given.name else table.name
            yield given.model_copy(
                update={
                    "path": str(table.path),
                    "name": name if len(name) <= 64 else f"{name[:57]}_{short_hash(name)}",
                    "title": f"{given.title}: {table.title}" if given.title else table.title,
                }
            )


def _own_entry(given: OwnData, taken: Container[str]) -> tuple[str, Document]:
    file = given.path or (urls.file_name(given.url) if given.url else f"openml_{given.openml}")
    name = given.name or name_after(file)
    if name.lower() == CONTROL or name.lower() in taken:
        name = f"my_{name}"
    if given.url:
        entry = remote.url_entry(name, given.url, given.sha256)
        title = given.name or entry["file_name"]
        if not (given.sha256 or sources.may_download() or remote.local_copy(entry)):
            raise RocfrontError(
                f"In the config, datasets: {entry['remote']} needs a checksum. Add `sha256` to "
                "its entry. A run that may download tells you the file's."
            )
    elif given.openml:
        entry = remote.openml_entry(given.openml)
        title = given.name or entry["remote"]
    else:
        path = _existing_file(file, "datasets")
        entry = {"path": str(path), "file_name": path.name, "sha256": sha256(path)}
        title = path.name
    reading = given.model_dump(exclude=_NOT_FOR_THE_READER, exclude_none=True)
    return name, {"title": given.title or title, **entry, "reading": reading}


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
