"""Saving and loading models, operating points and pools."""

import hashlib
import json
import math
import os
from dataclasses import fields
from importlib import import_module
from typing import Any

import numpy as np

from rocfront.base.classifier import ROCClassifier
from rocfront.base.labels import class_array
from rocfront.base.operating_point import OperatingPoint
from rocfront.errors import RocfrontError, check_count
from rocfront.evolution.scorers.pool import Pool
from rocfront.io.documents import Document, read_document, write_document
from rocfront.roc.candidates import Candidates
from rocfront.tables.schema.columns import Columns, is_plain

# A file names a kind, never a module or a class, so it cannot choose what is imported.
_ESTIMATORS = {
    "boolean-combiner": ("rocfront.ibc.combiner", "BooleanCombiner"),
    "boolean-rule-classifier": ("rocfront.rule_search.classifier", "BooleanRuleClassifier"),
    "roc-ensemble-classifier": ("rocfront.ensemble.classifier", "ROCEnsembleClassifier"),
}
_POINT, _POOL = "operating-point", "pool"
_ESTIMATES = [field.name for field in fields(OperatingPoint)][2:]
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
    # `_source` is for the command line: how the training file was read. `load` sets it again.
    if source := getattr(obj, "_source", None):
        content["source"] = source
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
        if "source" in content:
            obj._source = dict(content["source"])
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


def _write_model(model: ROCClassifier) -> Document:
    if not model.__sklearn_is_fitted__():
        raise RocfrontError(f"This {type(model).__name__} is not fitted. Call fit before save.")
    classes, candidates = model.classes_.tolist(), model._candidates
    if not all(is_plain(label) for label in classes):
        raise RocfrontError(
            f"Cannot save the labels {classes[0]!r} and {classes[1]!r}. Fit on labels that are "
            "text, Booleans or finite numbers."
        )
    return {
        "parameters": {name: _parameter(value) for name, value in model.get_params(False).items()},
        "columns": model._columns.to_dict(),
        "classes": classes,
        "positive": model._positive_index,
        "training_digest": model._training_digest,
        "candidates": {
            "fp": candidates.fp.tolist(),
            "tp": candidates.tp.tolist(),
            "negatives": int(candidates.negatives),
            "positives": int(candidates.positives),
            "estimated_on": candidates.estimated_on,
            "choices": [_write_choice(choice) for choice in candidates.choices],
        },
        "state": model._state(),
    }


def _read_model(kind: str, saved: Document) -> ROCClassifier:
    module, name = _ESTIMATORS[kind]
    model: ROCClassifier = getattr(import_module(module), name)(**saved["parameters"])
    classes = saved["classes"]
    if len(classes) != 2 or len(set(classes)) != 2 or not all(map(is_plain, classes)):
        raise RocfrontError("It does not have two labels.")
    columns = Columns.from_dict(saved["columns"])
    model._set_inputs(columns, class_array(classes), classes[saved["positive"]])
    model._training_digest = saved["training_digest"]
    model._set_candidates(_read_candidates(saved["candidates"]))
    model._restore(saved["state"])
    return model


def _read_candidates(saved: Document) -> Candidates:
    fp, tp = (np.array(saved[key], dtype=np.int64) for key in ("fp", "tp"))
    negatives, positives = (check_count(key, saved[key], 1) for key in ("negatives", "positives"))
    choices = [_read_choice(choice) for choice in saved["choices"]]
    spans = fp.min(), tp.min(), fp.max(), tp.max()
    if not fp.shape == tp.shape == (len(choices),) or spans != (0, 0, negatives, positives):
        raise RocfrontError("The counts of its operating points do not agree.")
    return Candidates(fp, tp, negatives, positives, str(saved["estimated_on"]), choices)


def _write_point(point: OperatingPoint) -> Document:
    return {
        **{name: getattr(point, name) for name in _ESTIMATES},
        "choice": _write_choice(point._choice),
        "model_kind": _kind(point.model),
        "model": _write_model(point.model),
    }


def _read_point(saved: Document) -> OperatingPoint:
    model = _read_model(saved["model_kind"], saved["model"])
    choice = _read_choice(saved["choice"])
    if not (choice in model._candidates.choices if model._is_crisp else isinstance(choice, float)):
        raise RocfrontError("Its operating point is not one of its model's.")
    return OperatingPoint(model, choice, *(saved[name] for name in _ESTIMATES))


def _parameter(value: Any) -> Any:
    """Return a parameter as JSON. A random generator has no such form, and becomes None."""
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, list | tuple):
        return [_parameter(part) for part in value]
    return value if is_plain(value) else None


def _write_choice(choice: Any) -> Any:
    choice = choice.item() if isinstance(choice, np.generic) else choice
    return str(choice) if choice in (math.inf, -math.inf) else choice


def _read_choice(choice: Any) -> Any:
    return float(choice) if choice in ("inf", "-inf") else choice
