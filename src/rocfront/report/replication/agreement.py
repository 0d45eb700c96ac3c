"""Whether a run's tables match the published run's and, if not, where, by how much and why."""

from collections.abc import Iterator, Mapping

from rocfront.documents import Document
from rocfront.study.comparison import (
    IDENTICAL,
    MethodDifference,
    compare_tables,
    differences_by_method,
    records,
)
from rocfront.study.methods import MODELS

Tables = Mapping[str, str]

# These go through BLAS, libsvm or other code of scikit-learn. The evolved pools do not.
_LIBRARY_METHODS = {"LRS", "LRS-IBC", "SVM-P", *MODELS["estimators"], *MODELS["baselines"]}
# A difference in the last digits rarely changes a fold, and another setting changes most.
_FEW_FOLDS = 0.25
_LEAVE_FOLDS = ("repeats", "methods", "only", "fpr_budgets", "threshold_folds", "synthesis.")
_NOT_SETTINGS = {"name", "strict", "bundle", "datasets", "pima_file", "extra_tables"}


def against_published(published: Tables, found: Tables, study: Document) -> Document:
    """Return what differs from the published run, which is taken to have the default settings."""
    outcomes = compare_tables(published, found) if published else []
    methods = differences_by_method(published, found)
    settings = list(_changed_settings(study["config"], study["defaults"]))
    data = list(_other_data(published, found))
    return {
        "tables": len(outcomes),
        "different": [one.table for one in outcomes if one.outcome != IDENTICAL],
        "methods": methods,
        "settings": settings,
        "data": data,
        "unexplained": _unexplained(methods, settings, data),
    }


def _unexplained(methods: list[MethodDifference], settings: list[str], data: list[str]) -> str:
    """Name the likely cause of what the settings and the data do not explain, if there is any."""
    # One data set more or less leaves the others' folds alone, and so do some settings.
    changes_folds = [
        key for key in settings if not key.startswith(_LEAVE_FOLDS) and not key.endswith(".enabled")
    ]
    changes_folds += [entry for entry in data if entry.endswith(" changed")]
    if changes_folds or ((settings or data) and not methods):
        return ""
    if not methods:
        return "evolved"
    if any(one.method not in _LIBRARY_METHODS for one in methods):
        return "code"
    is_rare = all(one.different <= _FEW_FOLDS * one.folds for one in methods)
    return "last_digits" if is_rare else "library_code"


def _changed_settings(config: Document, defaults: Document) -> Iterator[str]:
    for key, default in defaults.items():
        if key in _NOT_SETTINGS or config[key] == default:
            continue
        if isinstance(default, dict):
            yield from (f"{key}.{name}" for name in default if config[key][name] != default[name])
        else:
            yield key


def _other_data(published: Tables, found: Tables) -> Iterator[str]:
    """Compare the data sets' rows in the table that describes them."""
    old, new = (
        {next(iter(row.values())): row for row in records(tables.get("data.csv", ""))}
        for tables in (published, found)
    )
    for name in old | new:
        if name not in old or name not in new:
            yield f"{'without' if name in old else 'with'} {name}"
        elif any(old[name].get(column, cell) != cell for column, cell in new[name].items()):
            yield f"{name} changed"
