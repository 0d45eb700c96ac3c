"""A hash of the code that a stage uses, found by following its imports."""

import ast
import hashlib
import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from rocfront.study.home import PACKAGE

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}


@cache
def fingerprint(module: str) -> str:
    """Return a hash of the modules of rocfront that `module` uses, then each library's version.

    Syntax trees are hashed, so comments, docstrings and layout do not count. Imports inside
    functions do. A module that sets ``ASSETS = "folder"`` also uses the templates in that folder.
    The top-level package only lists public names, so a stage imports from the defining modules.
    """
    digests: dict[str, str] = {}
    libraries, pending = set(), [module]
    while pending:
        name = pending.pop()
        if (top := name.partition(".")[0]) != "rocfront":
            libraries.add(top)
        elif name not in (*digests, "rocfront") and (path := _source(name)):
            digests[name], imports = _parse(path)
            pending += imports
    versions = [_version(name) for name in sorted(libraries - sys.stdlib_module_names)]
    return " ".join([_hash(repr(sorted(digests.items())))[:16], *versions])


def _source(name: str) -> Path | None:
    base = PACKAGE.joinpath(*name.split(".")[1:])
    return next((p for p in (base / "__init__.py", base.with_suffix(".py")) if p.is_file()), None)


@cache
def _parse(path: Path) -> tuple[str, list[str]]:
    """Return the hash of one module, and what it imports."""
    tree, imports, assets = ast.parse(path.read_bytes(), path), [], []
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = filter(_is_executed, body)
        nodes += ast.iter_child_nodes(node)
        match node:
            case ast.Import(names=names):
                imports += [alias.name for alias in names]
            case ast.ImportFrom(module=str(module), names=names):
                for inner in (f"{module}.{alias.name}" for alias in names):
                    imports.append(inner if _source(inner) else module)
            case ast.Assign(targets=[ast.Name(id="ASSETS")], value=ast.Constant(value=str(folder))):
                for asset in sorted((path.parent / folder).glob("[!.]*[!~]")):
                    assets.append(re.sub(rb"(?s)\{#.*?#\}\n?", b"", asset.read_bytes()))
    return _hash(ast.dump(tree) + repr(assets)), imports


def _is_executed(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            return False
    return True


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _version(library: str) -> str:
    try:
        return f"{library}={metadata.version(_DISTRIBUTIONS.get(library, library))}"
    except metadata.PackageNotFoundError:
        return library
