"""Build classifiers in ROC space.

The names in ``__all__`` are the public interface; every submodule is private. Each name is
imported on first use, so that a job pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "ROCEnsembleClassifier": "rocfront.ensemble.classifier",
    "BooleanCombiner": "rocfront.ibc.combiner",
    "BooleanRuleClassifier": "rocfront.rule_search.classifier",
    "CostCurveDisplay": "rocfront.base.displays",
    "ROCDisplay": "rocfront.base.displays",
    "RocfrontError": "rocfront.errors",
    "complexity_measures": "rocfront.synthesis.complexity.measures",
    "evolve_dataset": "rocfront.synthesis.datasets",
    "evolve_pool": "rocfront.evolution.pools",
    "load": "rocfront.persistence.saving",
    "read_table": "rocfront.tables.reader",
    "save": "rocfront.persistence.saving",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rocfront' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
