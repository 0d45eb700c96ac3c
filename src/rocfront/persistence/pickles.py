"""Reading pickles: the two functions that they call, and the module names of earlier releases.

`rocfront.pickling` writes pickles. They hold the same saved state as a JSON file does, with its
format version, so an earlier one goes through the same `migrate`.

An evolution job may unpickle a pool or an error, so this module imports what it needs on use.
"""

import copy
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from rocfront.documents import (
    MODEL_FORMAT_VERSION,
    Document,
    check_format_version,
    reporting_damage,
)
from rocfront.pickling import SAVED_STATE, stable_class

if TYPE_CHECKING:
    from rocfront.core.model import FittedModel

# A pickled reference to a class names the module that defined the class in that release. Modules
# that still exist are imported as usual.
_MODULES_OF_510C502 = {
    "rocfront.combination.binning": ["Bins"],
    "rocfront.combination.conditions": ["Condition", "Step"],
    "rocfront.combination.ensemble": ["Ensemble", "Node"],
    "rocfront.combination.operating": ["Candidates"],
    "rocfront.combination.rules": ["Rule"],
    "rocfront.combination.search": ["Found"],
    "rocfront.combination.votes": ["Votes"],
    "rocfront.errors": ["RocfrontError"],
    "rocfront.estimators.columns": ["CellError", "Columns"],
    "rocfront.estimators.combiner": ["BooleanCombiner"],
    "rocfront.estimators.displays": ["CostCurveDisplay", "ROCDisplay"],
    "rocfront.estimators.ensemble": ["ROCEnsembleClassifier"],
    "rocfront.estimators.members": ["Discriminant", "Members"],
    "rocfront.estimators.partitions": ["TooFewError"],
    "rocfront.estimators.points": ["OperatingPoint"],
    "rocfront.estimators.short_rules": ["BooleanRuleClassifier"],
    "rocfront.estimators.views": ["Number", "Views"],
    "rocfront.evolution.pools": ["evolve_pool"],
    "rocfront.io.models": ["load", "save"],
    "rocfront.io.tables.reader": ["read_table"],
    "rocfront.scorers.linear": ["LinearScorers"],
    "rocfront.scorers.pool": ["Pool"],
    "rocfront.scorers.scaling": ["Scaling"],
    "rocfront.scorers.trees": ["TreeScorers"],
    "rocfront.synthesis.complexity.measures": ["complexity_measures"],
    "rocfront.synthesis.datasets": ["EvolvedDataset", "evolve_dataset"],
}
_MODULES_OF_5C345CD = {
    "rocfront.assessment.partitions": ["ClassTooSmallError"],
    "rocfront.base.displays.cost_curve": ["CostCurveDisplay"],
    "rocfront.base.displays.roc_curve": ["ROCDisplay"],
    "rocfront.base.operating_point": ["OperatingPoint"],
    "rocfront.ensemble.classifier": ["ROCEnsembleClassifier"],
    "rocfront.errors": ["RocfrontError"],
    "rocfront.evolution.scorers.pool": ["Pool"],
    "rocfront.evolution.transformer": ["EvolvedPool"],
    "rocfront.ibc.combiner": ["BooleanCombiner"],
    "rocfront.rule_search.classifier": ["BooleanRuleClassifier"],
    "rocfront.synthesis.datasets": ["EvolvedDataset"],
    "rocfront.tables.formats.delimited_parsing": ["UnclosedQuoteError"],
    "rocfront.tables.schema.source_column": ["InvalidCellError"],
    "rocfront.thresholding.classifier": ["ThresholdClassifier"],
}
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
    former = [*_MODULES_OF_510C502, *_MODULES_OF_5C345CD]
    is_package = any(module.startswith(f"{name}.") for module in former)
    if not is_package and name not in former:
        return None
    loader: Any = _SubstituteLoader()
    return ModuleSpec(name, loader, is_package=is_package)


class _SubstituteLoader:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Names are resolved on use. Otherwise `pickle.whichmodule` could mistake the substitute
        # for an object's own module, and one name would import the libraries of all.
        vars(module)["__getattr__"] = lambda name: _former_name(module.__name__, name)


def _former_name(module: str, name: str) -> Any:
    """Return what stands for `name` in a module of an earlier release."""
    is_first_release = name in _MODULES_OF_510C502.get(module, ())
    if not is_first_release and name not in _MODULES_OF_5C345CD.get(module, ()):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    if name in _PRIVATE_ERRORS:
        return stable_class("RocfrontError")
    if is_first_release:
        return import_module("rocfront.persistence.raw_pickles").substitute(name)
    return stable_class(name)
