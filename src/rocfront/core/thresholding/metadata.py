"""Passing weights, groups and other parameters of `fit` on to a wrapped estimator."""

from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import has_fit_parameter

from rocfront.arrays import Counts
from rocfront.messages import warn_caller


def estimator_parameters(
    wrapper: Any, sample_weight: Any, groups: Any, others: dict[str, Any]
) -> dict[str, Any]:
    """Return the keyword arguments for the `fit` of ``wrapper.estimator``."""
    given = {"sample_weight": sample_weight, "groups": groups}
    given = {name: values for name, values in given.items() if values is not None}
    if sklearn.get_config()["enable_metadata_routing"]:
        return dict(process_routing(wrapper, "fit", **given, **others)["estimator"]["fit"])
    if sample_weight is not None and not _keywords(_final(wrapper.estimator), "sample_weight"):
        warn_caller(
            f"{type(_final(wrapper.estimator)).__name__}.fit takes no sample_weight, so the "
            "weights count only in the thresholds and rates."
        )
    return {
        keyword: values
        for name, values in given.items()
        for keyword in _keywords(wrapper.estimator, name)
    } | others


def take(values: Any, rows: Counts, total: int) -> Any:
    """Return `rows` of something that has one entry for each of `total` rows, or else all of it."""
    if row_count(values) != total:
        return values
    return values.tocsr()[rows] if sparse.issparse(values) else _safe_indexing(values, rows)


def row_count(values: Any) -> int | None:
    """Return the length of an array, a table or a list, and None for anything else."""
    shape: Any = (
        (len(values),) if isinstance(values, list | tuple) else getattr(values, "shape", ())
    )
    return int(shape[0]) if np.size(shape) else None


def _keywords(estimator: Any, name: str) -> list[str]:
    """Return the keywords under which `estimator` and its steps take `name` without routing."""
    if isinstance(estimator, Pipeline):
        return [f"{key}__{word}" for key, step in estimator.steps for word in _keywords(step, name)]
    if _is_search(estimator):
        return [name] if name == "groups" else _keywords(estimator.estimator, name)
    if hasattr(estimator, "estimators") and name == "sample_weight":
        # Voting and stacking take it among their keyword arguments, for all their members.
        members = [member for _, member in estimator.estimators if member != "drop"]
        return [name] if all(_keywords(member, name) == [name] for member in members) else []
    return [name] if hasattr(estimator, "fit") and has_fit_parameter(estimator, name) else []


def _final(estimator: Any) -> Any:
    """Return the classifier within pipelines and searches."""
    if isinstance(estimator, Pipeline):
        return _final(estimator[-1])
    return _final(estimator.estimator) if _is_search(estimator) else estimator


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")
