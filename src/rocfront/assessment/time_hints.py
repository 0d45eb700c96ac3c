"""Warnings about columns that tell when a row arose, from which a model learns the past only."""

import re

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.assessment.timeline import day_warnings
from rocfront.tables.dataset import Dataset
from rocfront.tables.quoting import quote_values

_MIN_ROWS, _MAX_ROWS, _MIN_DISTINCT = 30, 5_000, 10
_MIN_RANK_CORRELATION = 0.95
_IDENTIFIER = re.compile(r"(?i:(?:^|[\W_])id$)|[a-z]I[dD]$")


def time_warnings(dataset: Dataset) -> list[str]:
    """Return a hint at an unused timestamp, or warnings about the dates and the features."""
    X, times = dataset.X, dataset.roles.times
    kinds = {name: source.kind for name, source in dataset.sources.items()}
    messages = []
    if times is None:
        if dates := [name for name, kind in kinds.items() if kind == "date"]:
            messages.append(
                f"Dates are among the features ({quote_values(dates)}), and random folds let the "
                "model see the future. If it will decide on later rows, name the date on which a "
                "row arose in `time`."
            )
        clocks = []
    else:
        messages += day_warnings(times, dataset.roles.names.time) if dataset.roles.dated else []
        clocks = [n for n in X if kinds[n] != "category" and _follows(X[n].to_numpy(), times)]
    if clocks:
        messages.append(
            f"Time alone sets the order of {quote_values(clocks)}, so later rows will lie outside "
            "what the model has seen. Leave such a column out with `drop`."
        )
    numbers = [name for name, kind in kinds.items() if kind == "number" and name not in clocks]
    if identifiers := [name for name in numbers if _is_identifier(name, X[name])]:
        messages.append(
            f"A name like that of {quote_values(identifiers)} suggests an identifier, whose size "
            "says nothing, or only how old it is. Leave it out with `drop`, or name it in `group` "
            "if the model will meet new ones."
        )
    return messages


def _follows(values: Floats, times: Floats) -> bool:
    """Return whether `values` rise or fall with time almost without exception."""
    known = np.flatnonzero(~np.isnan(values))
    rows = known[:: 1 + len(known) // _MAX_ROWS]
    if len(rows) < _MIN_ROWS:
        return False
    frame = pd.DataFrame({"values": values[rows], "times": times[rows]})
    if frame.nunique().min() < 2:
        return False
    # Ties weaken the correlation of a coarse clock, such as the year, which still never turns back.
    steps = np.diff(frame.sort_values("times", kind="stable")["values"])
    is_monotone = frame["times"].nunique() >= _MIN_DISTINCT and (
        (steps >= 0).all() or (steps <= 0).all()
    )
    return is_monotone or abs(frame.rank().corr().iloc[0, 1]) >= _MIN_RANK_CORRELATION


def _is_identifier(name: str, values: pd.Series) -> bool:
    is_named = bool(_IDENTIFIER.search(name))
    return is_named and not (values % 1 > 0).any() and values.nunique() >= _MIN_ROWS
