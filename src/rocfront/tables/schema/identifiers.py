"""Columns that name a row or describe it in prose, and so teach a model nothing."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.tables.grid import Cells, Grid

_ENOUGH_ROWS = 20
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)$|^id[\W_])|[a-z]I[dD]$"
    r"|^(?i:index|idx|row|row.?(?:names?|num|number|no)|no\.?|nr\.?|#|s\.?no\.?|unnamed: \d+)$"
    r"|(?i:(?:code|account|case|serial|order|invoice|record|customer|patient).?(?:number|no\.?))$"
)


def named_id(name: str, cells: Cells) -> str | None:
    """Say why a column is an identifier by its name, if most of its values occur once."""
    if not _ID_NAME.search(name) or 2 * pc.count_distinct(cells).as_py() <= max(len(cells), 4):
        return None
    if pc.any(pc.match_substring_regex(cells[:200].cast("string"), r"^-?\d*[.,]\d*[1-9]$")).as_py():
        return None
    return "its name and its values are those of an identifier"


def numeric_id(grid: Grid, name: str, values: Floats) -> str | None:
    """Say why the first column is a row number or an identifier, if it is one."""
    if name != grid.names[0] or name in grid.declared or not (values == np.round(values)).all():
        return None
    share = len(pd.unique(values)) / len(values)
    if name in grid.unnamed and (share == 1 or (share > 0.1 and values.min() == 0)):
        return "it is an index without a name, as pandas and R write"
    if len(values) < _ENOUGH_ROWS or share < 0.9:
        return None
    if share == 1 and np.ptp(values) == len(values) - 1:
        return "it numbers the rows"
    if not grid.named and values.min() >= 1000 and np.median(values) >= 100_000:
        # Identifiers are handed out in order, by number or as text; amounts are not.
        text = values[:5000].astype(str)
        if max(np.mean(values[1:] >= values[:-1]), np.mean(text[1:] >= text[:-1])) > 0.7:
            return "it looks like an identifier: long whole numbers in order, nearly all different"
        grid.warnings.append(
            f"Column {name!r} holds long whole numbers, nearly all different. If they are "
            "identifiers, name it in the option `drop`."
        )
    return None


def textual_id(grid: Grid, name: str, column: pd.Categorical) -> str | None:
    """Say why a text column is free text or an identifier, if it is either."""
    count, words = int((column.codes >= 0).sum()), column.categories
    if name in grid.unnamed and name == grid.names[0] and len(words) == len(column):
        return "it is an index without a name, as pandas and R write"
    if count < _ENOUGH_ROWS or 2 * len(words) <= count:
        return None
    if np.mean([len(word.split()) for word in words[:: 1 + len(words) // 500]]) >= 4:
        return "it is free text"
    if len(words) >= 0.9 * count:
        return "it looks like an identifier or a name: nearly every value is different"
    return None
