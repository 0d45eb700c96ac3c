"""Reading pickles: the two functions that they call, and the module names of earlier releases.

`rocfront.pickling` writes pickles. They hold the same saved state as a JSON file does, with its
format version, so an earlier one goes through the same `migrate`.

An evolution job may unpickle a pool or an error, so this module imports what it needs on use.
"""

import copy
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

import rocfront
from rocfront.documents import (
    MODEL_FORMAT_VERSION,
    Document,
    check_format_version,
    reporting_damage,
)
from rocfront.pickling import SAVED_STATE, stable_class, stable_names

if TYPE_CHECKING:
    from rocfront.core.model import FittedModel

# A pickled class or function is found through the module that defined it in that release. Those
# that still exist are imported as usual.
_FORMER_MODULES = (
    # Release 510c502
    *("combination.binning", "combination.conditions", "combination.ensemble"),
    *("combination.operating", "combination.rules", "combination.search", "combination.votes"),
    *("estimators.columns", "estimators.combiner", "estimators.displays", "estimators.ensemble"),
    *("estimators.members", "estimators.partitions", "estimators.points"),
    *("estimators.short_rules", "estimators.views", "evolution.pools", "io.models"),
    *("io.tables.reader", "scorers.linear", "scorers.pool", "scorers.scaling", "scorers.trees"),
    *("synthesis.complexity.measures", "synthesis.datasets"),
    # Release 5c345cd
    *("assessment.partitions", "base.displays.cost_curve", "base.displays.roc_curve"),
    *("base.operating_point", "ensemble.classifier", "evolution.scorers.pool"),
    *("evolution.transformer", "ibc.combiner", "rule_search.classifier"),
    *("tables.formats.delimited_parsing", "tables.schema.source_column"),
    "thresholding.classifier",
)
_POINT_ESTIMATES = ("fp", "tp", "negatives", "positives", "estimated_on", "optimistic", "guarantee")
_PRIVATE_ERRORS = ("ClassTooSmallError", "InvalidCellError", "TooFewError", "UnclosedQuoteError")


def unpickle_instance(name: str) -> Any:
    """Return an empty instance of the class `name`. Pickles call this, so it must not change."""
    if name == "OperatingPoint":
        return IncomingPoint()
    if name == "EvolvedPool":
        return _IncomingTransformer()
    cls = stable_class(name)
    return cls.__new__(cls)


def unpickle_model(kind: str, format_version: int, saved: Document, owner: str) -> "FittedModel":
    """Rebuild the model of a pickled estimator, whose class has the name `owner`.

    Pickles call this, so it must not change.
    """
    from rocfront.persistence.migration import migrate
    from rocfront.persistence.saving import model_type

    check_format_version(format_version, "The pickle", MODEL_FORMAT_VERSION)
    with reporting_damage("The pickle"):
        return model_type(kind).from_dict(migrate(saved), owner)


class IncomingPoint:
    """Receives the pickled state of an operating point, migrates it, and becomes that point."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        version = state[SAVED_STATE]["format_version"]
        check_format_version(version, "The pickle", MODEL_FORMAT_VERSION)
        with reporting_damage("The pickle"):
            state = _migrated_point(state)
        self.__class__ = stable_class("OperatingPoint")
        self.__setstate__(state)


class _IncomingTransformer:
    """Receives the pickled state of an `EvolvedPool`, migrates its schema, and becomes one."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        from rocfront.persistence.migration import migrate

        if "_encoding" in state:
            state = state | {"_encoding": migrate(state["_encoding"])}
        self.__class__ = stable_class("EvolvedPool")
        self.__setstate__(state)


def _migrated_point(state: dict[str, Any]) -> dict[str, Any]:
    """Migrate the state of a point, whose estimator has been unpickled already."""
    from rocfront.core.model import fitted_model
    from rocfront.persistence.migration import migrate

    estimator = state["model"]
    model = fitted_model(estimator)
    schema = {"columns": model.encoding.columns.to_dict()}
    # Earlier pickles have the estimates among the attributes.
    state = dict(state)
    estimates = {name: state.pop(name) for name in _POINT_ESTIMATES if name in state}
    saved = migrate(estimates | state[SAVED_STATE] | {"model": schema})

    migrated_schema = saved.pop("model")
    if migrated_schema != schema:
        estimator = copy.copy(estimator)
        rebuilt = model.from_dict(model.to_dict() | migrated_schema, type(estimator).__name__)
        vars(estimator)["_fitted_model"] = rebuilt
    return state | {"model": estimator, SAVED_STATE: saved}


def find_former_module(name: str) -> ModuleSpec | None:
    """Return the spec of a substitute for the module or package `name`, if a release had one."""
    inner = name.removeprefix("rocfront.")
    is_package = any(module.startswith(f"{inner}.") for module in _FORMER_MODULES)
    if not is_package and inner not in _FORMER_MODULES:
        return None
    loader: Any = _SubstituteLoader()
    return ModuleSpec(name, loader, is_package=is_package)


class _SubstituteLoader:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Names are resolved on use, so that one name does not import the libraries of all.
        vars(module)["__getattr__"] = partial(_former_name, module.__name__)


def _former_name(module: str, name: str) -> Any:
    """Return what stands for `name` in a module of an earlier release."""
    raw_class = import_module("rocfront.persistence.raw_pickles").substitute(module, name)
    if raw_class is not None:
        return raw_class
    if name in _PRIVATE_ERRORS:
        return rocfront.RocfrontError
    if name in stable_names():
        return stable_class(name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")
