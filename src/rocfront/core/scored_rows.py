"""Validation of the labels and scores that `compare` and the displays take."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rocfront.arrays import Booleans, Floats
from rocfront.core.arguments import check_same_order, checked_sample
from rocfront.core.duplicates import counted_rows
from rocfront.core.goal import check_open_unit_interval
from rocfront.core.inputs import binary_labels
from rocfront.errors import RocfrontError
from rocfront.messages import counted, warn_caller
from rocfront.roc.counts import Sample
from rocfront.roc.inference import Inference
from rocfront.roc.intervals import CONFIDENCE
from rocfront.seeds import RandomState

_FEW_UNITS = 10


class ScoredRows(NamedTuple):
    """The observations that have a weight, and each named score on them, with NaN if missing."""

    sample: Sample
    scores: dict[Hashable, Floats]

    @classmethod
    def of(cls, y: Any, scores: Any, groups: Any, sample_weight: Any, pos_label: Any) -> Self:
        """Validate the user's arguments, and expand a table of counts into its rows."""
        labels, _, _ = binary_labels(y, pos_label)
        given = _columns(scores)
        columns = {name: _numbers(name, values, len(labels)) for name, values in given}
        sample = checked_sample(labels, sample_weight, groups)
        named = {f"the score {name!r}": values for name, values in given}
        check_same_order({"y": y, **named, "groups": groups, "sample_weight": sample_weight})
        return cls.counted(sample, columns)

    @classmethod
    def counted(cls, sample: Sample, columns: dict[Hashable, Floats]) -> Self:
        """Return valid rows without those of weight 0, and a table of counts as its rows."""
        if sample.weights is None:
            return cls(sample, columns)
        kept = np.flatnonzero(sample.row_weights > 0)
        rows, sample = counted_rows(np.column_stack(list(columns.values()))[kept], sample[kept])
        return cls(sample, {name: values[kept[rows]] for name, values in columns.items()})

    def measured(self, *names: Hashable) -> Booleans:
        """Return the rows that have all of these scores, which must include both classes."""
        rows = ~np.any([np.isnan(self.scores[name]) for name in names], axis=0)
        if len(np.unique(self.sample.y[rows])) < 2:
            listed = " and ".join(map(repr, dict.fromkeys(names)))
            cause = "a weight above 0" if rows.all() else f"a value for {listed}"
            raise RocfrontError(f"No row of one class has {cause}. Give such rows of both classes.")
        return rows


def warn_of_missing(table: ScoredRows) -> None:
    """Say how many rows each score lacks, if any does."""
    missing = {name: np.isnan(values).sum() for name, values in table.scores.items()}
    gaps = [f"{name!r} lacks {count:,}" for name, count in missing.items() if count]
    if gaps:
        warn_caller(
            f"Leaving out the rows with a missing score: {', '.join(gaps)} of "
            f"{len(table.sample):,}. If a missing score means no alert, fill it with -inf instead."
        )


def inference_on(sample: Sample, confidence: float | None, random_state: RandomState) -> Inference:
    """Return the design of some rows. A `confidence` of None says that no intervals are wanted."""
    if confidence is not None:
        check_open_unit_interval("confidence", confidence)
    inference = Inference(sample, confidence or CONFIDENCE, random_state)
    fewest = min(inference.units)
    if confidence is not None and fewest < _FEW_UNITS:
        noun = "negatives" if fewest == inference.units[0] else "positives"
        unit = "row" if sample.groups is None else "group"
        effect = (
            "there are no intervals or tests" if fewest < 2 else "intervals and tests are rough"
        )
        warn_caller(
            f"The {noun} come from only {counted(fewest, unit)}, "
            f"so {effect}. They take about {_FEW_UNITS} of each class."
        )
    return inference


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
