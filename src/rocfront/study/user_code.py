"""The code that a declaration names: its files, its fingerprint, and a check that it works."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from rocfront.documents import Document, read_json, write_json
from rocfront.errors import RocfrontError
from rocfront.files import expanded
from rocfront.study.fingerprint import cached_finding, fingerprint, follow_imports, library_version
from rocfront.study.importing import import_root, split_file
from rocfront.study.method import Method, map_paths
from rocfront.study.methods import MODELS
from rocfront.study.yaml_files import read_yaml

_CODE_KEYS = ("estimator", "pool", "params", "encoding", "conda")
_NEEDED_BY_JOBS = ("scikit-learn", "pandas")


class Inspected(NamedTuple):
    code: list[str]
    """The fingerprints of what it imports by name, which a script's own cannot follow."""
    files: dict[Path, str]
    """The user's files, each with its path from the folder that imports start in."""
    chooses_points: bool | None = None
    """Whether it has `operating_point`. None if it can be imported only in its own environment."""


def inspect_method(method: Method, trusted: bool, role: str = "the method") -> Inspected:
    """Inspect a classifier or a pool generator. Unless it is `trusted`, refuse a faulty one."""
    declaration = {key: value for key, value in method.given().items() if key in _CODE_KEYS}
    if trusted:
        return _read(declaration)._replace(chooses_points=method.name in MODELS["estimators"])
    return inspect_declaration(declaration, f"{role} {method.name!r}")


def inspect_declaration(declaration: Document, owner: str) -> Inspected:
    """Inspect the code that a declaration names, and refuse it if it cannot work.

    It has one of the keys `estimator`, `pool`, `fusion` and `operators`.
    """
    try:
        found = _read(declaration)
        if "conda" in declaration:
            _check_environment(declaration["conda"])
        return found._replace(chooses_points=_try(declaration, found))
    except RocfrontError as error:
        raise RocfrontError(f"In the config, {owner}: {error}") from None


def bundle_places(inspected: Iterable[Inspected]) -> dict[Path, str]:
    """Return where a bundle keeps each of the user's files, beside those that it imports."""
    files = {path: inside for one in inspected for path, inside in one.files.items()}
    roots = {path: path.parents[inside.count("/")] for path, inside in files.items()}
    numbers = {root: number for number, root in enumerate(dict.fromkeys(roots.values()), 1)}
    return {path: f"code/{numbers[roots[path]]}/{inside}" for path, inside in files.items()}


def _read(declaration: Document) -> Inspected:
    paths: list[str] = []

    def note(path: str) -> str:
        paths.append(path)
        return path

    map_paths(declaration, note)
    code: list[str] = []
    files: dict[Path, str] = {}
    imported: set[str] = set()
    for path in paths:
        file = _user_file(path)
        if file is None:
            imported.add(path.replace(":", "."))
            continue
        root = import_root(file)
        digests, others = follow_imports(file, root)
        files |= {one: one.relative_to(root).as_posix() for one in digests}
        code += sorted(digest[:16] for digest in digests.values())
        imported |= others
    if declaration.get("conda"):
        environment = expanded(declaration["conda"]).resolve()
        files[environment] = environment.name
    ours = {name for name in imported if name.partition(".")[0] == "rocfront"}
    code += sorted({fingerprint(name) for name in ours})
    tops = {name.partition(".")[0] for name in imported - ours} - sys.stdlib_module_names
    libraries = sorted(map(library_version, tops))
    return Inspected(code + libraries, files)


def _user_file(path: str) -> Path | None:
    """Return the file behind `path`, unless it is rocfront's or an installed library's."""
    file, name = split_file(path)
    if file is not None:
        if not expanded(file).is_file():
            raise RocfrontError(
                f"there is no file {file}. Give its path from the folder that the study runs in."
            )
        return expanded(file).resolve()
    if path.endswith(".py"):
        raise RocfrontError(f"{path} is a file. Name the class in it too, as in {path}:MyClass.")
    if not re.fullmatch(r"[^\W\d]\w*([.:]\w+)+", name):
        raise RocfrontError(
            f"{path!r} is no import path. Give one such as sklearn.svm.SVC, or FILE.py:CLASS."
        )
    return _editable_module(re.split("[.:]", name)[:-1])


def _editable_module(parts: list[str]) -> Path | None:
    """Return the file of a module on PYTHONPATH or in an editable install, or None for any other.

    Such a module changes without a new version.
    """
    if parts[0] == "rocfront" or parts[0] in sys.stdlib_module_names:
        return None
    folders = [one for one in sys.path if one not in ("", str(Path.cwd()))]
    spec = PathFinder.find_spec(parts[0], folders)
    if spec is None or spec.origin is None:
        return None
    origin = Path(spec.origin)
    if origin.suffix != ".py" or {"site-packages", "dist-packages"} & set(origin.parts):
        return None
    inner = import_root(origin).joinpath(*parts)
    return next(filter(Path.is_file, [inner.with_suffix(".py"), inner / "__init__.py"]), origin)


def _check_environment(given: str) -> None:
    environment = read_yaml(given)
    if not isinstance(environment, dict) or "dependencies" not in environment:
        raise RocfrontError(f"{given} is no conda environment. Give it a list of `dependencies`.")
    packages = str(environment["dependencies"])
    if not given.endswith((".yaml", ".yml")):
        raise RocfrontError(f"Snakemake would take {given} for a name. End it in .yaml.")
    missing = [name for name in _NEEDED_BY_JOBS if name not in packages]
    if missing:
        raise RocfrontError(f"its jobs need {' and '.join(missing)}. Add that to {given}.")


def _try(declaration: Document, found: Inspected) -> bool | None:
    """Return whether a declaration chooses its own points. A cache spares later runs the trial."""
    cached = cached_finding(declaration, found.code, fingerprint("rocfront.study.probe"))
    if not cached.exists():
        outcome = _probe(declaration)
        if "conda" in declaration and outcome.get("not_installed"):
            return None
        if "problem" in outcome:
            raise RocfrontError(outcome["problem"])
        cached.parent.mkdir(parents=True, exist_ok=True)
        write_json(cached, outcome)
    return read_json(cached)["chooses_points"]


def _probe(declaration: Document) -> Document:
    """Try it in a process of its own, which it may crash, or fill with its modules."""
    command = [sys.executable, "-P", "-m", "rocfront.study.probe"]
    done = subprocess.run(command, input=json.dumps(declaration).encode(), capture_output=True)
    if not done.stdout:
        raise RocfrontError(
            f"trying it ended Python with the status {done.returncode}. Check that it can be "
            "imported and fitted on its own."
        )
    return json.loads(done.stdout)
