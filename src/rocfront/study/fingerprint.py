"""The fingerprint of the code that a job runs, which is its rule's param ``code``.

It is a hash of a script and of the modules of rocfront that this imports, directly or not, followed
by each library's version. Syntax trees are hashed, so comments, docstrings and layout do not count.
Imports inside functions do. A module that sets ``ASSETS = "folder"`` also uses the templates there.
"""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import rocfront
from rocfront.cache import cache_folder
from rocfront.documents import read_json, write_json
from rocfront.errors import RocfrontError
from rocfront.study.home import PACKAGE

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}
_PUBLIC = rocfront._PUBLIC_MODULES  # type: ignore[attr-defined]  # noqa: SLF001


def script_fingerprint(path: str) -> str:
    """Return the fingerprint of a script of the workflow, with all that it imports."""
    digest, imports = _parse.__wrapped__(Path(path))
    return _combined({"script": digest}, list(imports))


@cache
def fingerprint(name: str) -> str:
    """Return the fingerprint of a module of rocfront, or of something in one."""
    return _combined({}, [name])


def cached_finding(*key: Any) -> Path:
    """Return the file in which a study keeps what planning found out slowly about `key`."""
    name = _hash(json.dumps(key, sort_keys=True))[:24]
    return Path(".snakemake", "rocfront", f"{name}.json")


def _combined(digests: dict[str, str], pending: list[str]) -> str:
    """Follow the `pending` imports, and add the hash of each module of rocfront to `digests`."""
    libraries = set()
    while pending:
        name = pending.pop()
        top, _, rest = name.partition(".")
        if top != "rocfront":
            libraries.add(top)
            continue
        # The top-level package only lists public names, which count as their defining modules.
        name = _PUBLIC.get(rest.partition(".")[0], name)
        path = _package_source(name.partition(".")[2], PACKAGE)
        if path is None:
            continue
        key = path.relative_to(PACKAGE).as_posix()
        if key not in digests:
            digests[key], imports = _parse(path)
            pending += imports
    versions = [library_version(name) for name in sorted(libraries - sys.stdlib_module_names)]
    return " ".join([_hash(repr(sorted(digests.items())))[:16], *versions])


def follow_imports(file: Path, root: Path) -> tuple[dict[Path, str], set[str]]:
    """Return the hash of a user's `file` and of each that it imports from `root`, and the rest."""
    digests: dict[Path, str] = {}
    others = set()
    pending = [file]
    while pending:
        path = pending.pop()
        if path in digests:
            continue
        try:
            digests[path], imports = _parse.__wrapped__(path)
        except (SyntaxError, ValueError) as error:
            raise RocfrontError(f"{path.name} is not valid Python: {error}. Mend that.") from None
        packages = (root / folder / "__init__.py" for folder in path.relative_to(root).parents[:-1])
        pending += filter(Path.is_file, packages)
        for name in imports:
            level = len(name) - len(name.lstrip("."))
            base = path.parents[level - 1] if level else root
            found = None if name.startswith("rocfront.") else _source(name[level:], base)
            if found and found.is_relative_to(root):
                pending.append(found)
            elif not found and not level:
                others.add(name)
    return digests, others


def _source(name: str, folder: Path) -> Path | None:
    """Return the file of the innermost module under `folder` that `name` starts with."""
    parts = name.split(".") if name else []
    for base in (folder.joinpath(*parts[:count]) for count in range(len(parts), 0, -1)):
        for path in (base / "__init__.py", base.with_name(f"{base.name}.py")):
            if path.is_file():
                return path
    return None


_package_source = cache(_source)


@cache
def _parse(path: Path) -> tuple[str, list[str]]:
    """Return the hash of one module, and the dotted name of each thing that it imports.

    Parsing all modules would be most of Snakemake's start, so results are cached by content.
    """
    content = path.read_bytes()
    cached = cache_folder() / "modules" / hashlib.sha256(_parser_version() + content).hexdigest()
    try:
        digest, imports, folders = read_json(cached)
    except (OSError, ValueError):
        digest, imports, folders = _analyse(ast.parse(content, path.name))
        with suppress(OSError, RocfrontError):
            cached.parent.mkdir(parents=True, exist_ok=True)
            write_json(cached, [digest, imports, folders])
    files = (one for folder in folders for one in sorted((path.parent / folder).glob("[!.]*[!~]")))
    assets = [re.sub(rb"(?s)\{#.*?#\}\n?", b"", one.read_bytes()) for one in files if one.is_file()]
    return _hash(digest + repr(assets)), imports


@cache
def _parser_version() -> bytes:
    return hashlib.sha256(sys.version.encode() + Path(__file__).read_bytes()).digest()


def _analyse(tree: ast.Module) -> tuple[str, list[str], list[str]]:
    """Return the hash of what a module executes, its imports, and its folders of assets."""
    imports, folders = [], []
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        body = getattr(node, "body", None)
        if isinstance(body, list):
            body[:] = filter(_is_executed, body)
        nodes += ast.iter_child_nodes(node)
        match node:
            case ast.Import(names=names):
                imports += [alias.name for alias in names]
            case ast.ImportFrom(module=module, names=names, level=level):
                package = "." * level + (f"{module}." if module else "")
                imports += [package + alias.name for alias in names]
            case ast.Attribute(value=ast.Name(id="rocfront"), attr=attribute):
                imports.append(f"rocfront.{attribute}")
            case ast.Assign(targets=[ast.Name(id="ASSETS")], value=ast.Constant(value=str(folder))):
                folders.append(folder)
    return _hash(ast.dump(tree)), imports, folders


def _is_executed(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            return False
    return True


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def library_version(library: str) -> str:
    """Return the name under which a library is imported, with its version if it is installed."""
    try:
        return f"{library}={metadata.version(_DISTRIBUTIONS.get(library, library))}"
    except metadata.PackageNotFoundError:
        provider = _providers().get(library)
        return f"{library}={metadata.version(provider[0])}" if provider else library


@cache
def _providers() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()
