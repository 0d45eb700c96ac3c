"""Saving and loading models, operating points and pools."""

import hashlib
import json
import os
from importlib import import_module
from typing import Any

import numpy as np

from rocfront.base.classifier import ROCClassifier, restore_model
from rocfront.base.model import fitted_model
from rocfront.base.operating_point import OperatingPoint, point_internals, set_source
from rocfront.base.state import choice_from_state, choice_to_state, model_to_state
from rocfront.errors import RocfrontError
from rocfront.evolution.scorers.pool import Pool
from rocfront.io.documents import Document, read_document, write_document
from rocfront.tables.schema.validation import is_plain

# A file names a kind, never a module or a class, so it cannot choose what is imported.
_ESTIMATORS = {
    "boolean-combiner": ("rocfront.ibc.combiner", "BooleanCombiner"),
    "boolean-rule-classifier": ("rocfront.rule_search.classifier", "BooleanRuleClassifier"),
    "roc-ensemble-classifier": ("rocfront.ensemble.classifier", "ROCEnsembleClassifier"),
}
_POINT, _POOL = "operating-point", "pool"
_ESTIMATES = ("fp", "tp", "negatives", "positives", "estimated_on", "optimistic", "guarantee")
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


def save(obj: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, an operating point or a pool as versioned JSON.

    The file is replaced whole or not at all.

    Parameters
    ----------
    obj : estimator, OperatingPoint or Pool
        One of rocfront's fitted estimators, a result of its `operating_point`, or a result of
        `evolve_pool`.
    path : str or path
        The file to write.

    Examples
    --------
    >>> import rocfront
    >>> model = rocfront.BooleanCombiner().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> rocfront.save(model.operating_point(max_fpr=0.1), "point.json")
    """
    _check_path(path, "save(obj, path)")
    if isinstance(obj, Pool):
        kind, content = _POOL, {"pool": obj.to_dict()}
    elif isinstance(obj, OperatingPoint):
        kind, content = _POINT, _write_point(obj)
    else:
        kind, content = _kind(obj), _write_model(obj)
    write_document(path, kind, content | {"sha256": _checksum(content)})


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote, or a pool that the study stored. Nothing in the file runs as code.

    Parameters
    ----------
    path : str or path
        The file to read.

    Returns
    -------
    estimator, OperatingPoint or Pool
        It predicts exactly as the saved object did.

    Raises
    ------
    RocfrontError
        If the file is cut short, damaged, not rocfront's, or from a newer format.

    Examples
    --------
    >>> import rocfront
    >>> model = rocfront.BooleanCombiner().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> rocfront.save(model, "model.json")
    >>> rocfront.load("model.json").predict([[0], [5]])
    array([0, 1])
    """
    _check_path(path, "load(path)")
    kind, content = read_document(path)
    if kind not in (*_ESTIMATORS, _POINT, _POOL):
        raise RocfrontError(
            f"{os.fspath(path)} is of the kind {kind!r}, and this rocfront loads only estimators, "
            "operating points and pools. Name a file from rocfront.save, or upgrade rocfront."
        )
    try:
        # The study's pools have no checksum.
        if (kind != _POOL or "sha256" in content) and content.pop("sha256") != _checksum(content):
            raise RocfrontError("Its content has changed since it was saved.")
        obj: Any
        if kind == _POOL:
            obj = Pool.from_dict(content["pool"])
        else:
            obj = _read_point(content) if kind == _POINT else _read_model(kind, content)
    except _DAMAGE as error:
        cause = (
            f"It lacks {error}." if isinstance(error, KeyError) else f"{error}".rstrip(".") + "."
        )
        raise RocfrontError(
            f"{os.fspath(path)} is damaged. {cause} Copy or save it again."
        ) from error
    return obj


def _check_path(path: Any, call: str) -> None:
    if not isinstance(path, str | os.PathLike):
        raise RocfrontError(f"path is a {type(path).__name__}. Give a file's name, as in {call}.")


def _checksum(content: Document) -> str:
    """Hash the values, so that spacing, line ends and the order of keys do not matter."""
    plain = json.loads(json.dumps(content, allow_nan=False))
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def _kind(model: Any) -> str:
    for kind, home in _ESTIMATORS.items():
        if (type(model).__module__, type(model).__name__) == home:
            return kind
    raise RocfrontError(
        f"Cannot save a {type(model).__name__}. Give one of rocfront's own estimators, an "
        "operating point or a pool; of a search, give its best_estimator_."
    )


def _write_model(model: Any) -> Document:
    if not model.__sklearn_is_fitted__():
        raise RocfrontError(f"This {type(model).__name__} is not fitted. Call fit before save.")
    classes = model.classes_.tolist()
    if not all(is_plain(label) for label in classes):
        raise RocfrontError(
            f"Cannot save the labels {classes[0]!r} and {classes[1]!r}. Fit on labels that are "
            "text, Booleans or finite numbers."
        )
    parameters = {name: _parameter(value) for name, value in model.get_params(False).items()}
    return {"parameters": parameters, **model_to_state(fitted_model(model))}


def _read_model(kind: str, saved: Document) -> ROCClassifier:
    module, name = _ESTIMATORS[kind]
    model: ROCClassifier = getattr(import_module(module), name)(**saved["parameters"])
    classes = saved["classes"]
    if len(classes) != 2 or len(set(classes)) != 2 or not all(map(is_plain, classes)):
        raise RocfrontError("It does not have two labels.")
    restore_model(model, saved)
    return model


def _write_point(point: OperatingPoint) -> Document:
    _, choice, source = point_internals(point)
    return {
        **{name: getattr(point, name) for name in _ESTIMATES},
        "choice": choice_to_state(choice),
        "model_kind": _kind(point.model),
        "model": _write_model(point.model),
        **({"source": source} if source else {}),
    }


def _read_point(saved: Document) -> OperatingPoint:
    estimator = _read_model(saved["model_kind"], saved["model"])
    choice = choice_from_state(saved["choice"])
    if not fitted_model(estimator).has_choice(choice):
        raise RocfrontError("Its operating point is not one of its model's.")
    point = OperatingPoint(estimator, choice, *(saved[name] for name in _ESTIMATES))
    if "source" in saved:
        set_source(point, dict(saved["source"]))
    return point


def _parameter(value: Any) -> Any:
    """Return a parameter as JSON. A random generator has no such form, and becomes None."""
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, list | tuple):
        return [_parameter(part) for part in value]
    return value if is_plain(value) else None
