"""A model's input columns: how they encode a table, and how they are stored as JSON.

Besides saved models, the JSON travels in ``DataFrame.attrs``, with which `read_table` tells `fit`
how the file wrote each column. That note is one string: pandas copies `attrs` deeply in most
operations and compares them in `concat`, which is cheap and safe for a string, and Parquet stores
it. It holds no category, but for those with several spellings.

pandas also keeps `attrs` when a column is overwritten. So a converted column comes with a sketch of
its values, and its formats are trusted only for values that agree with the sketch. Any selection of
the rows does, and a column that was scaled, shifted or replaced does not.
"""

import base64
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property, lru_cache
from types import UnionType
from typing import Any, Literal, NamedTuple, Self, get_args, get_origin

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.saved_values import require
from rocfront.schema.categories import UNSEEN, CategoryColumn
from rocfront.schema.column import Column
from rocfront.schema.column_lookup import ColumnLookup, FileLayout
from rocfront.schema.datetimes import DateColumn, DurationColumn, TimeColumn
from rocfront.schema.frame_warnings import check_cells, warn_of_unseen
from rocfront.schema.frames import (
    Array,
    as_2d,
    as_floats,
    check_unique_names,
    column_names,
    describe_column,
    encode_column,
    get_cells,
    get_column,
    of_unknown_origin,
    serialisable_name,
)
from rocfront.schema.number_format import NumberFormat
from rocfront.schema.numbers import NumberColumn

_KINDS = {
    kind.kind: kind
    for kind in (NumberColumn, DateColumn, TimeColumn, DurationColumn, CategoryColumn)
}
# Saved columns may have these keys, on which nothing depends.
_IGNORED_KEYS = ("missing_seen", "padding", "padded")
_DAMAGED = "The model's record of its columns is damaged. Fit the model again."
_ATTRS_KEY = "rocfront"
_ATTRS_VERSION = 1
_SKETCH_SIZE = 64


class EncodedColumns(NamedTuple):
    """Some columns of a table as the model's values, by their position in `Schema`."""

    values: dict[int, Floats]
    rows: int


@dataclass(frozen=True)
class Schema:
    """The schema of a model: what each training column means, whatever it was fitted on.

    Attributes
    ----------
    names : tuple
        A data frame's column names, text or not; "x0", "x1" and so on for an array.
    sources : tuple of Column
        The description of each column.
    named : bool
        Whether the names came from the user.
    scores : bool
        Whether the columns are detectors' scores. Then none has categories, Booleans count as 0 and
        1, and infinities are allowed.
    layout : FileLayout or None
        The file that the training table was read from, if that is known.
    """

    names: tuple[Any, ...]
    sources: tuple[Column, ...]
    named: bool = True
    scores: bool = False
    layout: FileLayout | None = None

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def categories(self) -> tuple[tuple[Any, ...] | None, ...]:
        """For each column its categories, or None if its values are quantities."""
        return tuple(s.categories if s.kind == "category" else None for s in self.sources)

    @cached_property
    def ordered(self) -> tuple[bool, ...]:
        """For each column, whether its categories are declared to be in ascending order."""
        return tuple(source.ordered for source in self.sources)

    @cached_property
    def left_out(self) -> frozenset[int]:
        """The positions of the columns that the fit left out."""
        return frozenset(j for j, source in enumerate(self.sources) if source.is_left_out)

    def source(self, name: Any) -> Column:
        """Return the description of the column that a rule calls `name`."""
        return self.sources[self._lookup.position_of_name[str(name)]]

    def without(self, j: int) -> Self:
        """Return the schema in which column `j` is left out: it is `UNSEEN`, and never read."""
        sources = list(self.sources)
        sources[j] = CategoryColumn(sources[j].name)
        return replace(self, sources=tuple(sources))

    @classmethod
    def fit(cls, X: Any, *, scores: bool = False) -> Self:
        """Describe a data frame, an array or a list of rows.

        A column that still holds what `read_table` gave keeps the formats of its file.
        """
        table = as_2d(X)
        named = isinstance(table, pd.DataFrame)
        names = column_names(table) if named else tuple(f"x{j}" for j in range(table.shape[1]))
        check_unique_names([str(name) for name in names])
        note = _note_of(table)
        sources = []
        for j, name in enumerate(names):
            column = get_column(table, j)
            source = describe_column(column, name, scores=scores)
            if note is None:
                source = of_unknown_origin(source, column)
            elif source.name in note.entries:
                source = _as_noted(source, column, note.entries[source.name])
            sources.append(source)
        return cls(names, tuple(sources), named, scores, None if note is None else note.layout)

    def attach_to(self, X: pd.DataFrame) -> None:
        """Note in `X`, which the reader made, how its file wrote each column."""
        entries = {source.name: _entry(source, X) for source in self.sources}
        layout = None if self.layout is None else self.layout.to_dict()
        note = {"version": _ATTRS_VERSION, "layout": layout, "columns": entries}
        X.attrs[_ATTRS_KEY] = json.dumps(note, allow_nan=False, separators=(",", ":"))

    def encode(
        self,
        X: Any,
        used: Iterable[int],
        owner: str = "rocfront",
        *,
        optional: Collection[int] = (),
        warn: bool = True,
    ) -> EncodedColumns:
        """Return the columns `used` of `X` as floats. No other column is looked at.

        A missing value is NaN. A category is its position in `categories`, or `UNSEEN`. A data
        frame's columns are matched by name, and an array's by position. `owner` is for messages.
        Of the columns `optional`, an absent one is left out, and an invalid cell is NaN.
        A column that the fit left out is always `UNSEEN`.
        """
        table = as_2d(X)
        values = {j: np.full(len(table), float(UNSEEN)) for j in self.left_out}
        used = [j for j in used if j not in values]
        optional = {j for j in optional if j not in values}
        from_file = self.layout is not None
        parsed = []
        for j, position in self._lookup.locate(table, used, optional, owner).items():
            source = self.sources[j]
            cells = get_cells(table, position)
            values[j] = encode_column(
                source, cells, from_file=from_file, allow_infinite=self.scores, coerce=j in optional
            )
            if j not in optional:
                parsed.append((source, cells, values[j]))
        if warn:
            note = _note_of(table) if from_file else None
            percentages = None if note is None else note.percentages
            for source, cells, encoded in parsed:
                if source.storage == "text":
                    check_cells(source, cells, encoded, from_file, percentages)
            warn_of_unseen(parsed)
        return EncodedColumns(values, len(table))

    def transform(self, X: Any, owner: str = "rocfront", *, warn: bool = True) -> Floats:
        """Encode every column, as a C-contiguous matrix that may be `X`: never write to it."""
        table = as_2d(X)
        if isinstance(table, np.ndarray) and table.dtype.kind in "biuf" and self._are_numbers:
            self._lookup.check_width(table, owner)
            matrix = np.ascontiguousarray(table, dtype=np.float64)
            if self.scores or not np.isinf(matrix).any():
                return matrix
        return self.matrix(self.encode(table, range(len(self)), owner, warn=warn))

    def matrix(self, encoded: EncodedColumns) -> Floats:
        """Return a C-contiguous matrix of all columns, with NaN in those that `encoded` lacks."""
        matrix = np.empty((encoded.rows, len(self)))
        for j in range(len(self)):
            matrix[:, j] = encoded.values.get(j, np.nan)
        return matrix

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that is strict JSON."""
        saved = {
            "names": list(self.names),
            "categories": [None if known is None else list(known) for known in self.categories],
            "named": self.named,
            "scores": self.scores,
        }
        if any(self.ordered):
            saved["ordered"] = list(self.ordered)
        saved["sources"] = [source.to_dict() for source in self.sources]
        if self.layout is not None:
            saved["layout"] = self.layout.to_dict()
        return saved

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild what `to_dict` returned."""
        names = tuple(serialisable_name(name) for name in saved["names"])
        ordered = saved.get("ordered", [False] * len(names))
        lists = (saved["sources"], saved["categories"], ordered)
        if not names or len(set(names)) != len(names) or set(map(len, lists)) != {len(names)}:
            raise RocfrontError("The columns' names and categories do not match.")
        sources = []
        for name, source, categories, is_ordered in zip(names, *lists, strict=True):
            if (source["kind"] == "category") == (categories is None):
                raise RocfrontError(f"The type of column {name!r} does not match its categories.")
            if categories is not None or is_ordered:
                source = source | {"categories": categories, "ordered": is_ordered}
            sources.append(column_from_dict(str(name), source))
        layout = _rebuilt(saved["layout"], FileLayout) if "layout" in saved else None
        return cls(names, tuple(sources), bool(saved["named"]), bool(saved["scores"]), layout)

    @cached_property
    def _lookup(self) -> ColumnLookup:
        return ColumnLookup(self.names, self.named, self.layout)

    @cached_property
    def _are_numbers(self) -> bool:
        return all(source.kind == "number" and not source.sentinels for source in self.sources)


def column_from_dict(name: str, saved: dict[str, Any]) -> Column:
    """Rebuild what `Column.to_dict` returned, to which the caller may have added the categories."""
    given = {**saved, **saved.get("datetime", {}), "name": name}
    for key in ("datetime", *_IGNORED_KEYS):
        given.pop(key, None)
    kind = _KINDS.get(given.pop("kind"))
    require(kind is not None, _DAMAGED)
    column: Column = _rebuilt(given, kind)
    require(column.is_sound(), _DAMAGED)
    return column


def _rebuilt(saved: Any, annotation: Any) -> Any:
    """Return plain data as a value of a field's type, or raise if it has another type."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if isinstance(annotation, type) and is_dataclass(annotation):
        types = {field.name: field.type for field in fields(annotation)}
        require(isinstance(saved, dict) and saved.keys() <= types.keys(), _DAMAGED)
        return annotation(**{key: _rebuilt(value, types[key]) for key, value in saved.items()})
    if origin is UnionType:
        return None if saved is None else _rebuilt(saved, arguments[0])
    if origin is tuple:
        require(isinstance(saved, list), _DAMAGED)
        if arguments == (Any, ...):
            return tuple(saved)
        items = arguments[:1] * len(saved) if arguments[-1] is ... else arguments
        return tuple(_rebuilt(*pair) for pair in zip(saved, items, strict=True))
    require(saved in arguments if origin is Literal else type(saved) is annotation, _DAMAGED)
    return saved


class _Note(NamedTuple):
    """What `attach_to` noted: the layout, an entry per column, and the columns of percentages."""

    layout: FileLayout
    entries: dict[str, dict[str, Any]]
    percentages: set[str]


def _entry(source: Column, X: pd.DataFrame) -> dict[str, Any]:
    """Return what the note holds of one column of `X`."""
    if isinstance(source, CategoryColumn):
        # A selection of the rows has other positions, so a spelling names its category.
        variants = {text: source.categories[code] for text, code in source.variants}
        return {"source": replace(source, variants=()).to_dict(), "variants": variants}
    if (
        isinstance(source, NumberColumn)
        and source.number == NumberFormat()
        and not source.sentinels
    ):
        return {"source": source.to_dict()}
    values = X[source.name].to_numpy()
    source = replace(source, either_form=_forms_differ(source, values))
    return {"source": source.to_dict(), "sketch": _sketch(values)}


def _forms_differ(source: Column, values: Floats) -> bool:
    """Return whether text with `values` in Python's notation can be told from the raw text."""
    if not isinstance(source, NumberColumn) or source.is_percentage:
        return True
    if source.number.decimal == ".":
        return False
    # With a decimal comma, 1.234 is a thousand.
    sizes = np.abs(values)
    sizes = sizes[(sizes >= 1) & (sizes < 1000)]
    return not ((sizes.round(3) == sizes) & (sizes.round(2) != sizes)).any()


def _note_of(table: Any) -> _Note | None:
    text = table.attrs.get(_ATTRS_KEY) if isinstance(table, pd.DataFrame) else None
    return _parse_note(text) if isinstance(text, str) else None


@lru_cache(maxsize=1)
def _parse_note(text: str) -> _Note | None:
    """Return the note, or None if this release does not understand it."""
    try:
        note = json.loads(text)
        if note["version"] != _ATTRS_VERSION:
            return None
        entries = note["columns"]
        formats = {name: entry["source"].get("number", {}) for name, entry in entries.items()}
        percentages = {name for name, number in formats.items() if number.get("exponent")}
        return _Note(_rebuilt(note["layout"], FileLayout), entries, percentages)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def _as_noted(source: Column, column: Array, entry: dict[str, Any]) -> Column:
    """Return the description in a note's `entry` if `column` still fits it, or else `source`."""
    try:
        noted = column_from_dict(source.name, entry["source"])
        if isinstance(noted, CategoryColumn):
            return _with_noted_spellings(source, noted, entry["variants"])
        if source.kind != "number" or column.dtype.kind not in "iuf":
            return source
        values = as_floats(column)
        if noted.storage == "integer" and (values % 1 > 0).any():
            return source
        return noted if "sketch" not in entry or _agrees(values, entry["sketch"]) else source
    except (LookupError, TypeError, ValueError):
        return source


def _with_noted_spellings(
    source: Column, noted: CategoryColumn, variants: dict[str, str]
) -> Column:
    """Take the categories from the data frame, and the markers and spellings from the file."""
    codes = {category: code for code, category in enumerate(source.categories)}
    if source.kind != "category" or not all(isinstance(category, str) for category in codes):
        return source
    return replace(
        noted,
        categories=source.categories,
        ordered=source.ordered,
        missing=tuple(marker for marker in noted.missing if marker not in codes),
        variants=tuple(
            (text, codes[category])
            for text, category in variants.items()
            if category in codes and text not in codes
        ),
    )


def _sketch(values: Floats) -> list[Any]:
    """Return the range of the values, and the smallest of their hashes: a bottom-k sketch."""
    known = values[~np.isnan(values)]
    bounds = [float(known.min()), float(known.max())] if len(known) else [0.0, 0.0]
    return [*bounds, base64.b64encode(_smallest_hashes(known).tobytes()).decode()]


def _agrees(values: Floats, sketch: list[Any]) -> bool:
    """Return whether nothing shows that one of `values` is not among those of the sketch."""
    low, high, encoded = sketch
    kept = np.frombuffer(base64.b64decode(encoded), dtype="<u4")
    known = values[~np.isnan(values)]
    hashes = _smallest_hashes(known)
    comparable = hashes if len(kept) < _SKETCH_SIZE else hashes[hashes <= kept[-1]]
    return bool(((known >= low) & (known <= high)).all() and np.isin(comparable, kept).all())


def _smallest_hashes(values: Floats) -> NDArray[np.uint32]:
    # Adding 0 turns -0.0 into 0.0, which has another hash.
    hashes = np.sort((pd.util.hash_array(values + 0.0) >> np.uint64(32)).astype("<u4"))
    is_first = np.ones(len(hashes), dtype=bool)
    is_first[1:] = hashes[1:] != hashes[:-1]
    return hashes[is_first][:_SKETCH_SIZE]
