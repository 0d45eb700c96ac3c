"""Detecting identifier and free-text columns, from which a model cannot generalise.

Each function returns the reason for dropping the column, worded for the user, or None to keep it.
"""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.tables.cells import Cells
from rocfront.tables.raw_table import RawTable

_MIN_ROWS = 20
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)$|^id[\W_])|[a-z]I[dD]$"
    r"|^(?i:index|idx|row|row.?(?:names?|num|number|no)|no\.?|nr\.?|#|s\.?no\.?|unnamed: \d+)$"
    r"|(?i:(?:code|account|case|serial|order|invoice|record|customer|patient).?(?:number|no\.?))$"
)


def detect_by_name(name: str, cells: Cells) -> str | None:
    """Detect a column that is named like an identifier and has mostly unique values."""
    if not _ID_NAME.search(name) or 2 * pc.count_distinct(cells).as_py() <= max(len(cells), 4):
        return None
    if pc.any(pc.match_substring_regex(cells[:200].cast("string"), r"^-?\d*[.,]\d*[1-9]$")).as_py():
        return None
    return "its name and its values are those of an identifier"


def detect_numeric(raw: RawTable, name: str, values: Floats) -> str | None:
    """Detect a first column that holds row numbers, an index or numeric identifiers."""
    if name != raw.names[0] or name in raw.declared_types or not (values == np.round(values)).all():
        return None
    unique_share = len(pd.unique(values)) / len(values)
    if name in raw.unnamed_columns and (
        unique_share == 1 or (unique_share > 0.1 and values.min() == 0)
    ):
        return "it is an index without a name, as pandas and R write"
    if len(values) < _MIN_ROWS or unique_share < 0.9:
        return None
    if unique_share == 1 and np.ptp(values) == len(values) - 1:
        return "it numbers the rows"
    if not raw.has_header and values.min() >= 1000 and np.median(values) >= 100_000:
        # Identifiers tend to be sorted, numerically or lexicographically; amounts do not.
        text = values[:5000].astype(str)
        if max(np.mean(values[1:] >= values[:-1]), np.mean(text[1:] >= text[:-1])) > 0.7:
            return "it looks like an identifier: long whole numbers in order, nearly all different"
        raw.warnings.append(
            f"Column {name!r} holds long whole numbers, nearly all different. If they are "
            "identifiers, name it in the option `drop`."
        )
    return None


def detect_text(raw: RawTable, name: str, column: pd.Categorical) -> str | None:
    """Detect a text column that holds an index, free text or identifiers."""
    count, categories = int((column.codes >= 0).sum()), column.categories
    if name in raw.unnamed_columns and name == raw.names[0] and len(categories) == len(column):
        return "it is an index without a name, as pandas and R write"
    if count < _MIN_ROWS or 2 * len(categories) <= count:
        return None
    if (
        np.mean([len(category.split()) for category in categories[:: 1 + len(categories) // 500]])
        >= 4
    ):
        return "it is free text"
    if len(categories) >= 0.9 * count:
        return "it looks like an identifier or a name: nearly every value is different"
    return None
