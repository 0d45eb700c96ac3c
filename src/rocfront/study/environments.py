"""The versions of the libraries that compute a study."""

import platform
from importlib import metadata
from pathlib import Path

import yaml

from rocfront.study.home import HOME


def conda_pins() -> dict[str, str]:
    """Return the version of each package in envs/*.yaml, under its name on PyPI."""
    pins: dict[str, str] = {}
    for path in sorted((HOME / "envs").glob("*.yaml")):
        pins |= environment_pins(path)
    return dict(sorted(pins.items()))


def environment_pins(path: Path) -> dict[str, str]:
    """Return the versions that one environment takes from conda-forge or, through pip, PyPI."""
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


def versions(conda: bool) -> dict[str, str | None]:
    """Return the versions that jobs run with: conda's pins, or else what is installed here."""
    pins = conda_pins()
    here = ["rocfront", "snakemake"] if conda else ["rocfront", "snakemake", *pins]
    installed = {name: installed_version(name) for name in here}
    return {**installed, **pins} if conda else installed
