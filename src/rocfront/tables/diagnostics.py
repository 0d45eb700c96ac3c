"""What in a table that was read correctly may still mislead a model or its evaluation."""

from typing import Any

import numpy as np
import pandas as pd

from rocfront.errors import counted
from rocfront.tables.grid import Grid, Mask, listed


def note_concerns(grid: Grid, columns: dict[str, Any], y: Mask) -> None:
    """Add notes on constant columns, and warnings of leaks and duplicate rows."""
    empty, constant, leaks = [], [], []
    digest = y.astype(np.uint64)
    for name, column in columns.items():
        text = isinstance(column, pd.Categorical)
        values = np.where(column.codes < 0, np.nan, column.codes) if text else column + 0.0
        absent = np.isnan(values)
        if absent.all():
            empty.append(name)
        elif not absent.any() and values.min() == values.max():
            constant.append(name)
        elif _gives_away(values, absent, y, text):
            leaks.append(name)
        digest = pd.util.hash_array(digest ^ np.where(absent, np.inf, values).view(np.uint64))
    if empty:
        grid.notes.append(f"Kept, but without a single value: {listed(empty)}.")
    if constant:
        grid.notes.append(f"Kept, but the same in every row: {listed(constant)}.")
    if leaks:
        grid.warnings.append(
            f"The label is predicted perfectly by {listed(leaks)} alone. If that is not known "
            "before the label is, name it in the option `drop`."
        )
    if (repeated := pd.Index(digest).duplicated()).any():
        grid.warnings.append(
            f"Found {counted(repeated.sum(), 'duplicate row')}, first in "
            f"{grid.where(np.argmax(repeated))}. They are kept; copies of one example in both "
            "training and test rows flatter a model."
        )


def _gives_away(values: np.ndarray, absent: Mask, y: Mask, text: bool) -> bool:
    if len(y) < 10:
        return False
    positives, negatives = values[y & ~absent], values[~y & ~absent]
    if not len(positives) or not len(negatives):
        return bool((absent == y).all() or (absent == ~y).all())
    if absent.mean() > 0.5:
        return False
    if not text and (positives.min() > negatives.max() or positives.max() < negatives.min()):
        return True
    # Values that each belong to one class count only if they are few, or any identifier would.
    if not text and len(pd.unique(values[:1000])) > 20:
        return False
    ours, theirs = pd.unique(positives), pd.unique(negatives)
    most = min(len(y) / 5, 2 * min(len(positives), len(negatives)))
    return len(ours) + len(theirs) <= most and not np.isin(ours, theirs).any()
