"""Whether a run's tables match the published run's and, if not, where, by how much and why."""

from collections.abc import Iterator, Mapping

from rocfront.documents import Document
from rocfront.report.wording import abridged, listed
from rocfront.study.comparison import (
    IDENTICAL,
    TOLERANCE,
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


def against_published(published: Tables, found: Tables, study: Document) -> str:
    """Return a few sentences. The published run is taken to have the default settings."""
    if not published:
        return "There is no published run to compare this one with."
    outcomes = compare_tables(published, found)
    different = [one.table for one in outcomes if one.outcome != IDENTICAL]
    if not different:
        return (
            "This run matches the published one (reports/published): "
            f"all {len(outcomes)} tables are identical."
        )
    methods = differences_by_method(published, found)
    settings = list(_changed_settings(study["config"], study["defaults"]))
    cause = _cause(methods, settings, list(_other_data(published, found)))
    return (
        f"This run differs from the published one (reports/published) in {len(different)} of "
        f"{len(outcomes)} tables. {_extent(methods, different)} The likely cause is {cause}."
    )


def _extent(methods: list[MethodDifference], tables: list[str]) -> str:
    if not methods:
        return f"No test fold that both runs have differs; the tables are {abridged(tables)}."
    described = [
        f"{one.method} ({one.different} of {one.folds} folds, by "
        + (f"up to {one.largest:.1f}" if one.largest >= TOLERANCE else f"under {TOLERANCE}")
        + " points)"
        for one in methods
    ]
    return f"Test AUC differs for {abridged(described)}."


def _cause(methods: list[MethodDifference], settings: list[str], data: list[str]) -> str:
    known = [f"other settings ({abridged(settings)})"] if settings else []
    known += [f"other data sets ({abridged(data)})"] if data else []
    # One data set more or less leaves the others' folds alone, and so do some settings.
    explains_folds = [
        key for key in settings if not key.startswith(_LEAVE_FOLDS) and not key.endswith(".enabled")
    ]
    explains_folds += [entry for entry in data if entry.endswith(" changed")]
    if explains_folds or (known and not methods):
        return listed(known)
    if not methods:
        return "other code or, for the evolved data sets, other library versions"
    if all(m.method in _LIBRARY_METHODS and m.different <= _FEW_FOLDS * m.folds for m in methods):
        rest = (
            "other library versions or another processor, as only a few folds differ, "
            "and only of methods that use BLAS or libsvm"
        )
    elif all(one.method in _LIBRARY_METHODS for one in methods):
        rest = "other code, in rocfront or scikit-learn, as no setting of these methods differs"
    else:
        rest = "other code, as no setting of these methods differs"
    return f"{listed(known)} and, for those folds, {rest}" if known else rest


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
