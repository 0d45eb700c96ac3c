"""A model's input columns, and the encoding of an in-memory table as floats."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.schema import frame_attrs
from rocfront.schema.column import Column
from rocfront.schema.column_forms import of_unknown_origin
from rocfront.schema.column_lookup import ColumnLookup
from rocfront.schema.dtype_inference import describe_column
from rocfront.schema.encoding_warnings import warn_of_ambiguity, warn_of_unseen
from rocfront.schema.file_layout import FileLayout
from rocfront.schema.ordinal_encoding import ColumnEncoder
from rocfront.schema.saved_source import source_from_dict, source_to_dict
from rocfront.schema.validation import (
    as_2d,
    check_unique_names,
    column_names,
    get_cells,
    get_column,
    is_json_scalar,
    serialisable_name,
)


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

    def source(self, name: Any) -> Column:
        """Return the description of the column that a rule calls `name`."""
        return self.sources[self._lookup.position_of_name[str(name)]]

    @classmethod
    def fit(cls, X: Any, *, scores: bool = False) -> Self:
        """Describe a data frame, an array or a list of rows.

        A column that still holds what `read_table` gave keeps the formats of its file.
        """
        table = as_2d(X)
        named = isinstance(table, pd.DataFrame)
        names = column_names(table) if named else tuple(f"x{j}" for j in range(table.shape[1]))
        check_unique_names([str(name) for name in names])
        record = frame_attrs.read(table)
        sources = []
        for j, name in enumerate(names):
            column = get_column(table, j)
            source = describe_column(column, name, scores=scores)
            if record is None:
                sources.append(of_unknown_origin(source, column))
            else:
                sources.append(record.restore(source, column))
        return cls(names, tuple(sources), named, scores, None if record is None else record.layout)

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
        """
        table, used = as_2d(X), list(used)
        positions = self._lookup.locate(table, used, optional, owner)
        given = {j: get_cells(table, position) for j, position in positions.items()}
        values = {j: self._encoder(j).encode(given[j], coerce=j in optional) for j in given}
        if warn:
            parsed = [(self.sources[j], given[j], values[j]) for j in used]
            warn_of_ambiguity(parsed, table, from_file=self.layout is not None)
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
        return {
            "names": list(self.names),
            "categories": [None if known is None else list(known) for known in self.categories],
            "named": self.named,
            "scores": self.scores,
            **({"ordered": list(self.ordered)} if any(self.ordered) else {}),
            "sources": list(map(source_to_dict, self.sources)),
            **({} if self.layout is None else {"layout": self.layout.to_dict()}),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild what `to_dict` returned."""
        names = tuple(serialisable_name(name) for name in saved["names"])
        categories = tuple(None if known is None else tuple(known) for known in saved["categories"])
        if not names or len(set(names)) != len(names) or len(names) != len(categories):
            raise RocfrontError("The columns' names and categories do not match.")
        if not all(is_json_scalar(value) for known in categories for value in known or ()):
            raise RocfrontError("A category is not text, a Boolean or a number.")
        ordered = tuple(map(bool, saved.get("ordered", [False] * len(names))))
        if len(ordered) != len(names) or any(
            flag and known is None for flag, known in zip(ordered, categories, strict=True)
        ):
            raise RocfrontError("The ordered columns are not among those with categories.")
        formats: Sequence[Any] = saved["sources"]
        if len(formats) != len(names):
            raise RocfrontError("The columns' names and formats do not match.")
        sources = tuple(map(_saved_source, map(str, names), categories, ordered, formats))
        layout = FileLayout.from_dict(saved["layout"]) if "layout" in saved else None
        return cls(names, sources, bool(saved["named"]), bool(saved["scores"]), layout)

    @cached_property
    def _lookup(self) -> ColumnLookup:
        return ColumnLookup(self.names, self.named, self.layout)

    @cached_property
    def _are_numbers(self) -> bool:
        return all(source.kind == "number" and not source.sentinels for source in self.sources)

    @cached_property
    def _encoders(self) -> dict[int, ColumnEncoder]:
        return {}

    def _encoder(self, j: int) -> ColumnEncoder:
        if j not in self._encoders:
            self._encoders[j] = ColumnEncoder(
                self.sources[j], self.names[j], self.layout is not None, self.scores
            )
        return self._encoders[j]


def _saved_source(
    name: str, categories: tuple[Any, ...] | None, ordered: bool, saved: dict[str, Any]
) -> Column:
    own = {"name": name, "categories": categories or (), "ordered": ordered}
    source = source_from_dict(saved | own)
    if (source.kind == "category") == (categories is None):
        raise RocfrontError(f"The type of column {name!r} does not match its categories.")
    return source
