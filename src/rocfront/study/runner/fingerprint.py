"""Which code a stage uses, found by following its imports."""

import ast
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from rocfront.io.files import sha256
from rocfront.study.home import PACKAGE

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}


@cache
def fingerprint(module: str) -> tuple[dict[str, str], dict[str, str]]:
    """Return the hash of each file of rocfront that `module` uses, and each library's version.

    Imports inside functions count. A module that sets ``ASSETS = "folder"`` also uses every file
    in that folder beside it.
    """
    files: set[Path] = set()
    libraries = set()
    pending = [module]
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if top != "rocfront":
            libraries.add(top)
        elif (path := _source(name)) and path not in files:
            imports, assets = _read(path)
            files |= {path, *assets}
            pending += imports
    return (
        {path.relative_to(PACKAGE).as_posix(): sha256(path) for path in sorted(files)},
        {name: _version(name) for name in sorted(libraries - sys.stdlib_module_names)},
    )


def _source(name: str) -> Path | None:
    base = PACKAGE.joinpath(*name.split(".")[1:])
    return next((p for p in (base / "__init__.py", base.with_suffix(".py")) if p.is_file()), None)


@cache
def _read(path: Path) -> tuple[list[str], list[Path]]:
    imports, assets = [], []
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        match node:
            case ast.Import(names=names):
                imports += [alias.name for alias in names]
            case ast.ImportFrom(module=str(module), names=names):
                for alias in names:
                    inner = f"{module}.{alias.name}"
                    imports.append(inner if _source(inner) else module)
            case ast.Assign(targets=[ast.Name(id="ASSETS")], value=ast.Constant(value=str(folder))):
                found = (path.parent / folder).rglob("[!.]*[!~]")
                assets += [asset for asset in found if asset.is_file()]
    return imports, assets


@cache
def _version(library: str) -> str:
    return metadata.version(_DISTRIBUTIONS.get(library, library))
