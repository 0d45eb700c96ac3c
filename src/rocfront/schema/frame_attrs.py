"""The note in ``DataFrame.attrs`` with which `read_table` tells `fit` how the file wrote a column.

The note is one string of JSON. pandas copies `attrs` deeply in most operations and compares them in
`concat`, which is cheap and safe for a string, and Parquet stores it. It holds no category, but for
those with several spellings.

pandas also keeps `attrs` when a column is overwritten. So a converted column comes with a sketch of
its values, and its formats are trusted only for values that agree with the sketch. Any selection of
the rows does, and a column that was scaled, shifted or replaced does not.
"""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.schema.column import Column
from rocfront.schema.column_forms import may_be_converted
from rocfront.schema.file_layout import FileLayout
from rocfront.schema.parsing.number_format import NumberFormat
from rocfront.schema.saved_source import source_from_dict, source_to_dict
from rocfront.schema.validation import Array, as_floats

_KEY = "rocfront"
_VERSION = 1
_SKETCH_SIZE = 64


@dataclass(frozen=True)
class ReadingRecord:
    """How a data frame was read: the file's layout, and an entry for each feature."""

    layout: FileLayout
    entries: dict[str, dict[str, Any]]

    def restore(self, source: Column, column: Array) -> Column:
        """Return `source`, which `column`'s dtype gave, with the file's formats if they hold."""
        if (entry := self.entries.get(source.name)) is None:
            return source
        try:
            read = source_from_dict(entry["source"] | {"name": source.name})
            if read.kind == "category":
                return _restore_categories(source, read, entry["variants"])
            if source.kind != "number" or column.dtype.kind not in "iuf":
                return source
            values = as_floats(column)
            if read.storage == "integer" and (values % 1 > 0).any():
                return source
            return read if "sketch" not in entry or _agrees(values, entry["sketch"]) else source
        except (LookupError, TypeError, ValueError):
            return source


def attach(
    X: pd.DataFrame, sources: Mapping[str, Column], layout: FileLayout, for_user: bool
) -> None:
    """Note in `X`, which the reader made, how its file wrote each column.

    With `for_user`, see `Column.either_form`.
    """
    entries = {}
    for name, source in sources.items():
        is_bare = source.kind == "number" and source.number == NumberFormat()
        is_unchanged = source.kind == "category" or (is_bare and not source.sentinels)
        values = None if is_unchanged else X[name].to_numpy()
        either_form = for_user and values is not None and may_be_converted(source, values)
        noted = replace(source, variants=(), either_form=either_form)
        entry: dict[str, Any] = {"source": source_to_dict(noted)}
        if source.kind == "category":
            entry["variants"] = {text: source.categories[code] for text, code in source.variants}
        elif values is not None:
            entry["sketch"] = _sketch(values)
        entries[name] = entry
    note = {"version": _VERSION, "layout": layout.to_dict(), "columns": entries}
    X.attrs[_KEY] = json.dumps(note, allow_nan=False, separators=(",", ":"))


def is_from_reader(table: Any) -> bool:
    """Return whether `table` descends from a data frame of `read_table`."""
    return isinstance(table, pd.DataFrame) and _KEY in table.attrs


def read(table: Any) -> ReadingRecord | None:
    """Return what `attach` noted, or None if there is no note that this release understands."""
    note = table.attrs[_KEY] if is_from_reader(table) else None
    return _parse(note) if isinstance(note, str) else None


def had_percent_signs(table: Any, name: str) -> bool:
    """Return whether the reader made the column `name` of `table` from percentages."""
    record = read(table)
    entry = {} if record is None else record.entries.get(name, {})
    return bool(entry.get("source", {}).get("number", {}).get("exponent"))


@lru_cache(maxsize=1)
def _parse(text: str) -> ReadingRecord | None:
    try:
        note = json.loads(text)
        if note["version"] != _VERSION:
            return None
        return ReadingRecord(FileLayout.from_dict(note["layout"]), dict(note["columns"]))
    except (LookupError, TypeError, ValueError):
        return None


def _restore_categories(source: Column, read: Column, variants: dict[str, str]) -> Column:
    """Take the categories from the data frame, and the markers and spellings from the file."""
    codes = {category: code for code, category in enumerate(source.categories)}
    if source.kind != "category" or not all(isinstance(category, str) for category in codes):
        return source
    return replace(
        read,
        categories=source.categories,
        ordered=source.ordered,
        missing=tuple(marker for marker in read.missing if marker not in codes),
        missing_seen=tuple(marker for marker in read.missing_seen if marker not in codes),
        variants=tuple(
            (text, codes[category])
            for text, category in variants.items()
            if category in codes and text not in codes
        ),
    )


def _sketch(values: Floats) -> list[Any]:
    """Return the range of the values, and the smallest of their hashes: a bottom-k sketch."""
    known = values[~np.isnan(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    return [low, high, base64.b64encode(_smallest_hashes(known).tobytes()).decode()]


def _agrees(values: Floats, sketch: list[Any]) -> bool:
    """Return whether nothing shows that one of `values` is not among those of the sketch."""
    low, high, encoded = sketch
    kept = np.frombuffer(base64.b64decode(encoded), dtype="<u4")
    known = values[~np.isnan(values)]
    hashes = _smallest_hashes(known)
    comparable = hashes if len(kept) < _SKETCH_SIZE else hashes[hashes <= kept[-1]]
    return bool(((known >= low) & (known <= high)).all() and np.isin(comparable, kept).all())


def _smallest_hashes(values: Floats) -> NDArray[np.uint32]:
    hashes = (pd.util.hash_array(values + 0.0) >> np.uint64(32)).astype("<u4")
    # Sorting them all would slow the reader, so a share that is likely to suffice is tried first.
    for limit in (2**32 // max(1, len(hashes) // (4 * _SKETCH_SIZE)), 2**26):
        if len(few := np.unique(hashes[hashes <= limit - 1])) >= _SKETCH_SIZE:
            return few[:_SKETCH_SIZE]
    return np.sort(pd.unique(hashes))[:_SKETCH_SIZE]
