"""The params of the rules ``record_provenance`` and ``bundle``."""

import hashlib
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from rocfront.files import sha256
from rocfront.study.config import OwnData
from rocfront.study.data.folders import is_collection, split_pattern
from rocfront.study.data.sources import cache_name
from rocfront.study.home import HOME, PACKAGE, snakemake_command, source_files
from rocfront.study.plan import Plan


def bundle_settings(plan: Plan) -> dict[str, Any]:
    """Return the config with its files where a bundle keeps them, and all that is installed."""
    config, entries, code = plan.config, plan.entries, plan.user_files()
    paths = {name: Path(entry["path"]) for name, entry in entries.items() if "path" in entry}
    places = {name: f"data/{name}/{path.name}" for name, path in paths.items()}
    moved = {paths[name].resolve(): place for name, place in places.items()} | code
    # A file that the run did not use, such as that of a method left out, is only named.
    portable = config.with_paths(
        lambda path: moved.get(Path(path).expanduser().resolve(), Path(path).name)
    )
    portable["pima_file"] = places.get("pima")
    places |= {n: f"data/{n}/{cache_name(e)}" for n, e in entries.items() if "remote" in e}
    portable["datasets"] = [_as_given(name, entry, places) for name, entry in entries.items()]
    source = {name: sha256(path) for name, path in source_files().items()}
    return {
        "config": portable,
        "places": places,
        "code": {place: sha256(path) for path, place in code.items()},
        "conda": plan.in_conda,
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


def provenance_context(plan: Plan) -> dict[str, Any]:
    """Return how to call Snakemake on this study, and the folders that its report must not name."""
    config = plan.config
    files = [config.pima_file, *(one.path for one in config.datasets if isinstance(one, OwnData))]
    folders = {Path.cwd(), Path.home(), HOME, PACKAGE.parent, Path(sys.executable).parent}
    folders |= {Path(file).parent for file in files if file}
    folders |= {path.parent for path in plan.user_files()}
    folders |= {split_pattern(file)[0] for file in files if file and is_collection(file)}
    return {
        "config": config.model_dump(),
        "snakemake": snakemake_command(),
        "folders": sorted(str(folder) for folder in folders if len(folder.parts) > 1),
    }
