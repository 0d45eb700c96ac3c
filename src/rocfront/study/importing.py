"""Building an estimator from its import path, or from a user's file, and its parameters."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

_SEEDS = {"random_state", "random_seed", "seed"}


def split_file(path: str) -> tuple[str | None, str]:
    """Return the file of ``FILE.py:NAME`` and the name, or None and an import path."""
    file, _, name = path.rpartition(":")
    return (file, name) if file.endswith(".py") else (None, path)


def import_root(file: Path) -> Path:
    """Return the folder that must be on ``sys.path`` for `file` to import its neighbours."""
    folder = file.parent
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        folder = folder.parent
    return folder


def is_declaration(value: Any) -> bool:
    """Say whether a parameter's value declares an inner estimator."""
    return (
        isinstance(value, dict)
        and isinstance(value.get("estimator"), str)
        and value.keys() <= {"estimator", "params"}
    )


def load(path: str) -> Any:
    """Return the class or function that `path` names."""
    file, name = split_file(path)
    if file is None:
        return resolve_name(path)
    found = _import_file(Path(file).expanduser().resolve())
    for part in name.split("."):
        found = getattr(found, part)
    return found


def build(path: str, params: dict[str, Any], seed: int | None = None) -> Any:
    """Return an unfitted estimator. `seed` fills each ``random_state`` that `params` leave open."""
    factory, arguments = load(path), {key: _built(value, seed) for key, value in params.items()}
    defaults = _defaults(factory)
    for key, value in arguments.items():
        # YAML has no tuples, and scikit-learn refuses a list for `feature_range` and its like.
        if isinstance(value, list) and isinstance(defaults.get(key), tuple):
            arguments[key] = tuple(value)
    if seed is not None and _SEEDS.isdisjoint(arguments) and "random_state" in defaults:
        arguments["random_state"] = seed
    estimator = factory(**arguments)
    if seed is not None and hasattr(estimator, "get_params"):
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.rpartition("__")[2] == "random_state" and value is None and key not in params
        ]
        if unseeded and _SEEDS.isdisjoint(params):
            estimator.set_params(**dict.fromkeys(unseeded, seed))
    return estimator


def _built(value: Any, seed: int | None) -> Any:
    if is_declaration(value):
        return build(value["estimator"], value.get("params") or {}, seed)
    if isinstance(value, dict):
        # The keys of JSON are text, and those of `class_weight` must be the labels.
        return {int(key) if key in ("0", "1") else key: item for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [_built(item, seed) for item in value]
    # YAML has no tuples, which is how scikit-learn wants a name and its estimator.
    is_named = len(value) > 1 and isinstance(value[0], str) and is_declaration(value[1])
    return tuple(items) if is_named else items


def _defaults(factory: Any) -> dict[str, Any]:
    try:
        return {name: one.default for name, one in inspect.signature(factory).parameters.items()}
    except ValueError:
        return {}


def _import_file(file: Path) -> Any:
    root = import_root(file)
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    if root != file.parent:
        parts = file.relative_to(root).with_suffix("").parts
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))
    # Under its own name, the file could be taken for a module that is already imported.
    name = f"_user_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]
