"""Validation of the labels and scores that `compare` and the displays take."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.base.inputs import binary_labels
from rocfront.base.request import check_open_unit_interval
from rocfront.base.sample import checked_sample
from rocfront.errors import RocfrontError, counted
from rocfront.roc.inference import Inference
from rocfront.roc.intervals import CONFIDENCE
from rocfront.seeds import RandomState, generator
from rocfront.tables.schema.encoding_warnings import warn_caller

_FEW_UNITS = 10


def scored_rows(
    y: Any,
    scores: Any,
    *,
    groups: Any,
    sample_weight: Any,
    pos_label: Any,
    confidence: float | None,
    random_state: RandomState,
) -> tuple[Inference, dict[Hashable, Floats]]:
    """Return the rows that have a weight and every score, and each named score on those rows.

    A `confidence` of None says that no intervals are wanted.
    """
    if confidence is not None:
        check_open_unit_interval("confidence", confidence)
    labels, _, _ = binary_labels(y, pos_label)
    columns = {name: _numbers(name, values, len(labels)) for name, values in _columns(scores)}
    _warn_of_other_order(y, _columns(scores))
    sample = checked_sample(labels, sample_weight, groups)
    weights = sample.row_weights
    missing = {name: np.isnan(values) & (weights > 0) for name, values in columns.items()}
    incomplete = np.any(list(missing.values()), axis=0)
    kept = ~incomplete & (weights > 0)
    gaps = ", ".join(
        f"{name!r} lacks {rows.sum():,}" for name, rows in missing.items() if rows.any()
    )
    if labels[kept].all() or not labels[kept].any():
        cause = f"every score ({gaps})" if gaps else "a weight above 0"
        raise RocfrontError(f"No row of one class has {cause}. Give such rows of both classes.")
    if gaps:
        warn_caller(
            f"Leaving out {counted(incomplete.sum(), 'row')} with a missing score: {gaps}. If a "
            "missing score means no alert, fill it with -inf instead."
        )
    inference = Inference(
        labels[kept],
        weights[kept],
        None if sample.groups is None else sample.groups[kept],
        confidence or CONFIDENCE,
        generator(random_state),
    )
    if confidence is not None and (fewest := min(inference.units)) < _FEW_UNITS:
        noun = "negatives" if fewest == inference.units[0] else "positives"
        effect = (
            "there are no intervals or tests" if fewest < 2 else "intervals and tests are rough"
        )
        warn_caller(
            f"The {noun} come from only {counted(fewest, 'row' if groups is None else 'group')}, "
            f"so {effect}. They take about {_FEW_UNITS} of each class."
        )
    return inference, {name: values[kept] for name, values in columns.items()}


def _warn_of_other_order(y: Any, columns: list[tuple[Hashable, Any]]) -> None:
    """Warn of a score whose index holds that of `y` in another order, as after a sort."""
    for name, values in columns:
        if not (isinstance(y, pd.Series) and isinstance(values, pd.Series)):
            continue
        if not values.index.equals(y.index) and values.index.isin(y.index).all():
            warn_caller(
                f"The score {name!r} has the index of y in another order, and rows are matched by "
                "position. To match them by index, pass score.loc[y.index]."
            )


def _columns(scores: Any) -> list[tuple[Hashable, Any]]:
    """Return the name and the values of each score."""
    if isinstance(scores, pd.DataFrame | Mapping):
        columns = list(scores.items())
    elif isinstance(scores, pd.Series | pd.Categorical):
        name = getattr(scores, "name", None)
        columns = [("score" if name is None else name, scores)]
    else:
        try:
            table = np.asanyarray(scores)
        except ValueError:
            raise RocfrontError("The scores differ in length. Give one for every row.") from None
        if table.ndim not in (1, 2):
            raise RocfrontError(
                f"The scores have shape {table.shape}. Give a column for each score, as a data "
                "frame, a dictionary or an array."
            )
        names = getattr(scores, "columns", range(table.shape[-1]))
        columns = [("score", table)] if table.ndim == 1 else list(zip(names, table.T, strict=True))
    if not columns:
        raise RocfrontError("There are no scores. Give at least one column.")
    if len(dict(columns)) < len(columns):
        raise RocfrontError("Several scores have the same name. Give each its own.")
    return columns


def _numbers(name: Hashable, values: Any, rows: int) -> Floats:
    """Return a score as floats, with NaN where it is missing."""
    if np.shape(values) != (rows,):
        raise RocfrontError(
            f"The score {name!r} has shape {np.shape(values)}, and y has {counted(rows, 'row')}. "
            "Give one number per row, and several scores as a dictionary or a data frame. Of "
            "predict_proba, give the positive class's column."
        )
    column = pd.Series(values)
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.ordered:
            return np.where(column.isna(), np.nan, column.cat.codes)
        column = column.astype(object)
    kind = pd.api.types.infer_dtype(column)
    if kind not in ("floating", "integer", "boolean", "mixed-integer-float", "decimal", "empty"):
        raise RocfrontError(
            f"The score {name!r} holds {kind} values. Give numbers, Booleans or an ordered "
            "categorical, with the higher values for the positive class."
        )
    return column.to_numpy(dtype=np.float64, na_value=np.nan)
