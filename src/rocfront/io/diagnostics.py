"""Data-quality checks: empty and constant columns, target leakage and duplicate rows."""

from typing import Any

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.messages import counted, quote_values
from rocfront.schema.cells import Mask, category_codes
from rocfront.schema.raw_table import RawTable


def report_data_quality(
    raw: RawTable, columns: dict[str, Any], y: Mask, times: Floats | None = None
) -> None:
    """Add notes on empty and constant columns and on duplicate rows, and a warning of leakage.

    Rows of different `times` are no duplicates.
    """
    empty, constant, leaks = [], [], []
    row_hashes = y.astype(np.uint64)
    for name, column in columns.items():
        categorical = isinstance(column, pd.Categorical)
        values = category_codes(column) if categorical else column + 0.0
        missing = np.isnan(values)
        if missing.all():
            empty.append(name)
        elif not missing.any() and values.min() == values.max():
            constant.append(name)
        elif _predicts_target(values, missing, y, categorical):
            leaks.append(name)
        row_hashes = pd.util.hash_array(
            row_hashes ^ np.where(missing, np.inf, values).view(np.uint64)
        )
    if times is not None:
        row_hashes = pd.util.hash_array(row_hashes ^ (times.astype(float) + 0.0).view(np.uint64))
    if empty:
        raw.notes.append(f"Kept, but without a single value: {quote_values(empty)}.")
    if constant:
        raw.notes.append(f"Kept, but the same in every row: {quote_values(constant)}.")
    if leaks:
        raw.warnings.append(
            f"The label is predicted perfectly by {quote_values(leaks)} alone. If that is not "
            "known before the label is, name it in the option `drop`."
        )
    if (duplicated := pd.Index(row_hashes).duplicated()).any():
        raw.notes.append(
            f"Found {counted(duplicated.sum(), 'duplicate row')}, first in "
            f"{raw.describe_row(np.argmax(duplicated))}. All are kept, and those that chance does "
            "not explain share a fold."
        )


def _predicts_target(values: np.ndarray, missing: Mask, y: Mask, categorical: bool) -> bool:
    """Return whether one column separates the classes by missingness, a threshold or its values."""
    if len(y) < 10:
        return False
    positives, negatives = values[y & ~missing], values[~y & ~missing]
    if not len(positives) or not len(negatives):
        return bool((missing == y).all() or (missing == ~y).all())
    if missing.mean() > 0.5:
        return False
    if not categorical and (positives.min() > negatives.max() or positives.max() < negatives.min()):
        return True
    if not set(positives[:20].tolist()).isdisjoint(negatives[:20].tolist()):
        return False
    # Disjoint value sets count only at low cardinality, since any identifier has them too.
    if not categorical and len(np.unique(values[:1000])) > 20:
        return False
    positive_values, negative_values = pd.unique(positives), pd.unique(negatives)
    max_unique = min(len(y) / 5, 2 * min(len(positives), len(negatives)))
    return (
        len(positive_values) + len(negative_values) <= max_unique
        and not np.isin(positive_values, negative_values).any()
    )
