"""A file's columns in the names and types of a model that was fitted in Python."""

from contextlib import suppress
from typing import Any

import pandas as pd

from rocfront.errors import RocfrontError, suggest
from rocfront.tables.schema.columns import Columns


def match_columns(
    columns: Columns, features: pd.DataFrame, cells: pd.DataFrame, path: str
) -> pd.DataFrame:
    """Return the table that `columns` can encode, out of a file's typed columns and their text.

    A file keeps no types, so a category is recognised by its spelling: the cell ``1`` is the
    category ``1``, ``1.0`` or ``"1"``, whichever the model knows.
    """
    matched = {}
    sources = _sources(columns, list(features.columns), path)
    for name, known, source in zip(columns.names, columns.categories, sources, strict=True):
        if known is None:
            matched[name] = features[source].to_numpy()
        else:
            matched[name] = _categories(known, features[source], cells[source]).to_numpy()
    return pd.DataFrame({name: pd.Series(v, dtype=v.dtype) for name, v in matched.items()})


def _sources(columns: Columns, present: list[str], path: str) -> list[str]:
    """Return the file's column for each of the model's: by name, or else in order if unnamed."""
    wanted = [str(name) if str(name) in present else str(name).strip() for name in columns.names]
    absent = [name for name in wanted if name not in present]
    if not absent:
        return wanted
    if columns.named and not all(isinstance(name, int) for name in columns.names):
        others = [name for name in present if name not in wanted]
        more = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
        raise RocfrontError(
            f"{path} lacks the model's column {absent[0]!r}{more}. "
            + (suggest(absent[0], others) if others else "Give every column that it was fitted on.")
        )
    if len(present) != len(wanted):
        raise RocfrontError(
            f"The model was fitted on {len(wanted)} columns without names, and {path} has "
            f"{len(present)}. Give just those columns in their order, or name them "
            f"{wanted[0]} to {wanted[-1]}."
        )
    return present


def _categories(known: tuple[Any, ...], typed: pd.Series, text: pd.Series) -> pd.Series:
    spelt = {str(value).strip(): value for value in known} | {str(value): value for value in known}
    truths = {str(value).casefold(): value for value in known if isinstance(value, bool)}
    numbers = {value: value for value in known if not isinstance(value, str)}

    def category(cell: str, value: Any) -> Any:
        if cell in spelt or cell.strip() in spelt:
            return spelt.get(cell, spelt.get(cell.strip()))
        if pd.isna(value):
            return None
        with suppress(ValueError, KeyError):
            return numbers[float(value)]
        return truths.get(cell.strip().casefold(), cell)

    text = text.fillna("")
    first = ~text.duplicated().to_numpy()
    found = {
        cell: category(cell, value) for cell, value in zip(text[first], typed[first], strict=True)
    }
    return pd.Series([found[cell] for cell in text.tolist()], dtype=object)
