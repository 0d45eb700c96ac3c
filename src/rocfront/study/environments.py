"""The versions of the libraries that compute a study."""

import platform
from importlib import metadata
from pathlib import Path

from rocfront.study.home import HOME

ENVIRONMENTS = HOME / "workflow" / "envs"


def environment_pins(path: Path) -> dict[str, str]:
    """Return the versions that one environment takes from conda-forge or, through pip, PyPI."""
    # A method's own environment may lack PyYAML, and its jobs do not call this.
    import yaml

    pins: dict[str, str] = {}
    for entry in yaml.safe_load(path.read_bytes())["dependencies"]:
        for line in entry["pip"] if isinstance(entry, dict) else [entry]:
            if line != "pip":
                name, version = line.split("==")
                pins[name.removesuffix("-base")] = version
    return pins


def installed_version(name: str) -> str | None:
    """Return the version of Python or of a distribution, or None if that is not installed."""
    if name == "python":
        return platform.python_version()
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def installed_versions(environment: str) -> dict[str, str | None]:
    """Return the version here of each package that one of the rules' environments pins."""
    path = ENVIRONMENTS / f"{environment}.yaml"
    pinned = environment_pins(path) if path.is_file() else {}
    return {name: installed_version(name) for name in pinned}
