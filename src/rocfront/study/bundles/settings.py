"""The params of the rules ``record_provenance`` and ``bundle``."""

import hashlib
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from rocfront.io.files import sha256
from rocfront.study.config import Config, OwnData
from rocfront.study.data.folders import is_collection, split_pattern
from rocfront.study.data.remote import cache_name
from rocfront.study.home import HOME, PACKAGE, snakemake_command, source_files


def bundle_settings(config: Config, entries: dict[str, Any], conda: bool) -> dict[str, Any]:
    """Return the config with its files where a bundle keeps them, and all that is installed."""
    paths = {name: Path(entry["path"]) for name, entry in entries.items() if "path" in entry}
    places = {name: f"data/{name}/{path.name}" for name, path in paths.items()}
    moved = {paths[name]: place for name, place in places.items()}
    portable = config.with_paths(lambda path: moved.get(Path(path).expanduser()))
    places |= {n: f"data/{n}/{cache_name(e)}" for n, e in entries.items() if "remote" in e}
    portable["datasets"] = [_as_given(name, entry, places) for name, entry in entries.items()]
    source = {name: sha256(path) for name, path in source_files().items()}
    return {
        "config": portable,
        "places": places,
        "conda": conda,
        "installed": sorted({f"{one.name}=={one.version}" for one in metadata.distributions()}),
        "source": hashlib.sha256(repr(source).encode()).hexdigest(),
    }


def _as_given(name: str, entry: dict[str, Any], places: dict[str, str]) -> str | dict[str, Any]:
    """Return the config's entry for one data set. A table that the run had becomes a file."""
    if "reading" not in entry:
        return name
    if "rows" in entry:
        source = {"path": places[name]}
    elif "openml" in entry:
        source = {"openml": entry["openml"]}
    else:
        source = {"url": entry["remote"], "sha256": entry["sha256"]}
    return {**source, "name": name, "title": entry["title"], **entry["reading"]}


def provenance_context(config: Config) -> dict[str, Any]:
    """Return how to call Snakemake on this study, and the folders that its report must not name."""
    files = [config.pima_file, *(one.path for one in config.datasets if isinstance(one, OwnData))]
    folders = {Path.cwd(), Path.home(), HOME, PACKAGE.parent, Path(sys.executable).parent}
    folders |= {Path(file).parent for file in files if file}
    folders |= {split_pattern(file)[0] for file in files if file and is_collection(file)}
    return {
        "config": config.model_dump(),
        "snakemake": snakemake_command(),
        "folders": sorted(str(folder) for folder in folders if len(folder.parts) > 1),
    }
