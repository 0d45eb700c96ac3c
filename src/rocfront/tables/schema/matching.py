"""Matching a file to the columns of a model that was fitted in Python and has no file schema."""

from contextlib import suppress
from typing import Any

import pandas as pd

from rocfront.errors import RocfrontError, suggest
from rocfront.tables.schema.columns import Columns


def match_columns(
    columns: Columns, features: pd.DataFrame, cells: pd.DataFrame, path: str
) -> pd.DataFrame:
    """Return a data frame that `columns` can encode, from the two frames that `read_rows` returns.

    A text file keeps no dtypes, so a category is matched by its spelling: the cell ``1`` is the
    category ``1``, ``1.0`` or ``"1"``, whichever the model knows.
    """
    matched = {}
    sources = _match_names(columns, list(features.columns), path)
    for name, known, source in zip(columns.names, columns.categories, sources, strict=True):
        if known is None:
            matched[name] = features[source].to_numpy()
        else:
            matched[name] = _match_categories(known, features[source], cells[source]).to_numpy()
    return pd.DataFrame({name: pd.Series(v, dtype=v.dtype) for name, v in matched.items()})


def _match_names(columns: Columns, present: list[str], path: str) -> list[str]:
    """Return the file's column for each of the model's: by name, or else in order if unnamed."""
    wanted = [str(name) if str(name) in present else str(name).strip() for name in columns.names]
    lacking = [name for name in wanted if name not in present]
    if not lacking:
        return wanted
    if columns.named and not all(isinstance(name, int) for name in columns.names):
        others = [name for name in present if name not in wanted]
        more = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
        raise RocfrontError(
            f"{path} lacks the model's column {lacking[0]!r}{more}. "
            + (
                suggest(lacking[0], others)
                if others
                else "Give every column that it was fitted on."
            )
        )
    if len(present) != len(wanted):
        raise RocfrontError(
            f"The model was fitted on {len(wanted)} columns without names, and {path} has "
            f"{len(present)}. Give just those columns in their order, or name them "
            f"{wanted[0]} to {wanted[-1]}."
        )
    return present


def _match_categories(known: tuple[Any, ...], typed: pd.Series, text: pd.Series) -> pd.Series:
    by_spelling = {str(value).strip(): value for value in known} | {
        str(value): value for value in known
    }
    booleans = {str(value).casefold(): value for value in known if isinstance(value, bool)}
    numbers = {value: value for value in known if not isinstance(value, str)}

    def category(cell: str, value: Any) -> Any:
        if cell in by_spelling or cell.strip() in by_spelling:
            return by_spelling.get(cell, by_spelling.get(cell.strip()))
        if pd.isna(value):
            return None
        with suppress(ValueError, KeyError):
            return numbers[float(value)]
        return booleans.get(cell.strip().casefold(), cell)

    text = text.fillna("")
    first = ~text.duplicated().to_numpy()
    category_of_cell = {
        cell: category(cell, value) for cell, value in zip(text[first], typed[first], strict=True)
    }
    return pd.Series([category_of_cell[cell] for cell in text.tolist()], dtype=object)
