"""Validation of monotonic constraints, which are given as in scikit-learn's ``monotonic_cst``."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.messages import counted, suggest
from rocfront.schema.schema import Schema
from rocfront.schema.validation import serialisable_name

# A file's Boolean columns are read as these words, the false one first.
_BOOLEAN_WORDS = (("false", "true"), ("no", "yes"))


def check_monotonic(
    constraints: Any,
    columns: Schema,
    argument: str = "monotonic_cst",
    declaration: str = "an ordered pandas.Categorical",
) -> NDArray[np.int8]:
    """Return for each column 1, -1 or 0: whether the positive class rises or falls with it.

    The direction is that of the encoded column, so a constrained column's category codes are ranks.
    `argument` and `declaration` are for messages: what the user calls the constraints, and how the
    user gives categories an order.
    """
    directions = np.zeros(len(columns), dtype=np.int8)
    for j, direction in _by_position(constraints, columns, argument).items():
        name = columns.names[j]
        is_number = isinstance(direction, Real) and not isinstance(direction, bool)
        if not is_number or direction not in (-1, 0, 1):
            raise RocfrontError(
                f"{argument} is {direction!r} for column {name!r}. Give 1 if the positive class "
                "can only become likelier as the column rises, -1 for the opposite, or 0."
            )
        directions[j] = direction * _direction_of_codes(columns, j)
        if direction and not directions[j]:
            raise RocfrontError(
                f"{argument} constrains column {name!r}, whose categories have no order. Declare "
                f"one with {declaration}, or leave the column unconstrained."
            )
    return directions


def _by_position(constraints: Any, columns: Schema, argument: str) -> dict[int, Any]:
    """Return the given directions under their columns' positions."""
    if constraints is None:
        return {}
    if isinstance(constraints, pd.Series) and not isinstance(constraints.index, pd.RangeIndex):
        constraints = constraints.to_dict()
    if isinstance(constraints, Mapping):
        positions = {str(name): j for j, name in enumerate(columns.names)}
        named = {str(serialisable_name(name)): value for name, value in constraints.items()}
        if unknown := [name for name in named if name not in positions]:
            raise RocfrontError(
                f"{argument} names {unknown[0]!r}, which is not among the features. "
                + suggest(unknown[0], positions)
            )
        return {positions[name]: direction for name, direction in named.items()}
    directions = np.asarray(constraints, dtype=object)
    if directions.shape != (len(columns),):
        found = f"has {counted(len(directions), 'value')}" if directions.ndim == 1 else "is no list"
        raise RocfrontError(
            f"{argument} {found}, and X has {counted(len(columns), 'column')}. Give 1, -1 or 0 for "
            "each column, or a dict of them by column name."
        )
    return dict(enumerate(directions))


def _direction_of_codes(columns: Schema, j: int) -> int:
    """Return 1 if the encoded column rises with its values, -1 if it falls, and 0 without order."""
    known = columns.categories[j]
    if known is None or columns.ordered[j]:
        return 1
    words = tuple(str(value).casefold() for value in known)
    for ascending in _BOOLEAN_WORDS:
        if len(set(words)) == len(words) and set(words) <= set(ascending):
            return -1 if words == ascending[::-1] else 1
    return 0
