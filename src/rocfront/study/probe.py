"""Try a declaration before any job starts: import it, build it, and fit it to a few made-up rows.

It reads the declaration from standard input and prints the outcome, both as JSON.
"""

import inspect
import json
import os
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd

from rocfront.documents import Document
from rocfront.errors import RocfrontError
from rocfront.messages import suggest
from rocfront.study.fitting import Fitted, ShapeError
from rocfront.study.importing import build, load, split_file
from rocfront.study.method import map_paths, moved

_FIT_SECONDS = 5
_SCORING = ["decision_function", "predict_proba", "predict"]
_OUTPUTS = {
    "classifier": _SCORING,
    "pool generator": ["transform"],
    "fusion": [*_SCORING, "decisions"],
}
# A complaint that mentions the data may not hold for the study's own.
_ABOUT_DATA = re.compile(r"sample|feature[s ]|column|shape|\brows?\b|length|index", re.IGNORECASE)


class _NotInstalledError(RocfrontError):
    pass


def main() -> None:
    declaration = json.load(sys.stdin)
    # What the user's code prints must not mix with the outcome.
    channel = os.dup(1)
    os.dup2(2, 1)

    def finish(outcome: Document) -> None:
        os.write(channel, json.dumps(outcome).encode())
        os._exit(0)

    # Parameters are checked at the start of a fit, so a long one has passed.
    finish(examine(declaration, lambda so_far: Timer(_FIT_SECONDS, finish, [so_far]).start()))


def examine(declaration: Document, before_fit: Callable[[Document], object]) -> Document:
    """Return the `problem` with a declaration, or else whether it `chooses_points`."""
    try:
        if "operators" in declaration:
            _check_operators(declaration["operators"])
            return {"chooses_points": False}
        kind, declared = _as_declared(declaration)
        estimator = _built(kind, declared["estimator"], declared["params"])
        outcome = {"chooses_points": hasattr(estimator, "operating_point")}
        before_fit(outcome)
        _fit(kind, declared)
    except RocfrontError as error:
        return {"problem": str(error), "not_installed": isinstance(error, _NotInstalledError)}
    return outcome


def _check_operators(paths: dict[str, str]) -> None:
    # Imported here so that trying a classifier does not pay for importing DEAP.
    from rocfront.evolution.operators import check_operator

    for name, path in paths.items():
        check_operator(name, _loaded(path))


def _loaded(path: str) -> Any:
    try:
        return load(path)
    except (Exception, SystemExit) as error:
        raise _import_problem(path, error) from None


def _as_declared(declaration: Document) -> tuple[str, Document]:
    """Return the key of `_OUTPUTS` for a declaration, and the declaration as `Fitted` takes it."""
    declared: Document = {"params": {}, "encoding": "onehot", "decimals": None} | declaration
    if "fusion" in declared:
        fusion = declared.pop("fusion")
        return "fusion", declared | fusion
    if "pool" in declared:
        path = declared.pop("pool")
        return "pool generator", declared | {"estimator": path}
    return "classifier", declared


def _built(kind: str, path: str, params: Document) -> Any:
    factory = _loaded(path)
    if not callable(factory):
        raise RocfrontError(
            f"{path} is no class. Name a class, or a function that returns an estimator."
        )
    try:
        estimator = build(path, params, seed=0)
    except Exception as error:
        unknown = re.search(r"unexpected keyword argument '(\w+)'", str(error))
        if unknown and unknown[1] in params:
            choices = suggest(unknown[1], inspect.signature(factory).parameters)
            raise RocfrontError(f"{path} has no parameter {unknown[1]!r}. {choices}") from None
        raise RocfrontError(f"building {path} gave {_said(error)} Check its `params`.") from None
    uses = _OUTPUTS[kind]
    if not hasattr(estimator, "fit") or not any(hasattr(estimator, name) for name in uses):
        raise RocfrontError(f"{path} is no {kind}. It needs `fit`, and {' or '.join(uses)}.")
    return estimator


def _import_problem(path: str, error: BaseException) -> RocfrontError:
    if isinstance(error, ModuleNotFoundError):
        module, _, name = path.replace(":", ".").rpartition(".")
        if error.name == module and Path(f"{module}.py").is_file():
            return RocfrontError(f"for code in your own file, write {module}.py:{name}.")
        return _NotInstalledError(
            f"{path} needs the module {error.name!r}, which is not installed. Install it, or name "
            "an environment with `conda` and run with --sdm conda."
        )
    if isinstance(error, AttributeError) and inspect.ismodule(error.obj):
        where = Path(str(error.obj.__file__)).name if split_file(path)[0] else error.obj.__name__
        if error.name in re.split("[.:]", path):
            names = [name for name in dir(error.obj) if not name.startswith("_")]
            return RocfrontError(f"{where} has no {error.name!r}. {suggest(error.name, names)}")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return RocfrontError(f"importing {path} stopped at {place}, with {_said(error)} Mend that.")


def _fit(kind: str, declared: Document) -> None:
    """Refuse only a failure that the study's own data would cause too."""
    params = declared["params"]
    y = np.arange(120) % 2 == 0
    X = pd.DataFrame(np.random.default_rng(0).random((120, 4)) + 0.3 * y[:, None]).add_prefix("x")
    try:
        with TemporaryDirectory() as folder, catch_warnings(action="ignore"):
            # The user's file is found from the study's folder, where a fit should leave nothing.
            absolute = partial(moved, place=lambda file: str(Path(file).expanduser().resolve()))
            declared = map_paths(declared, absolute)
            with chdir(folder):
                model = Fitted(declared, X, y, groups=None, seed=0)
                if kind == "pool generator":
                    model.member_scores(X)
                elif kind == "fusion" and hasattr(model.estimator, "decisions"):
                    model.rule_decisions(X)
                else:
                    model.scores(X)
    except ShapeError:
        raise
    except Exception as error:
        words = re.findall(r"\w+", str(error).lower())
        named = [key for key in params if key.lower() in words]
        invalid = type(error).__name__ == "InvalidParameterError"
        if invalid or (named and not _ABOUT_DATA.search(str(error))):
            raise RocfrontError(f"{_sentence(error)} {_remedy(named, params)}") from None


def _remedy(named: list[str], params: Document) -> str:
    for key in named:
        if params[key] == "None":
            return "In YAML, None is written null."
        if isinstance(params[key], str) and re.fullmatch(r"[\w./]+[.:][A-Z]\w*", params[key]):
            return f"For an inner estimator, write {key}: {{estimator: {params[key]}}}."
    return "Change its `params`."


def _said(error: BaseException) -> str:
    return f"{type(error).__name__}: {_sentence(error)}"


def _sentence(error: BaseException) -> str:
    return " ".join(str(error).split()).rstrip(".") + "."


if __name__ == "__main__":
    main()
