"""One column of a training file while its type is inferred."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.schema.cells import Cells, Mask, as_text, factorize, has_text_dtype, to_mask
from rocfront.schema.column import Column, ColumnKind
from rocfront.schema.options import ReadOptions
from rocfront.schema.parsing.missing import NUMERIC_MARKERS, mask_missing_numeric
from rocfront.schema.parsing.native import storage_of
from rocfront.schema.raw_table import RawTable, raise_cell_error

_HEAD_CELLS = 200


@dataclass
class TrainingColumn:
    """A column's cells, with the summaries of them that inference needs, each computed once.

    `kept` says that an option names the column as a feature.
    """

    raw: RawTable
    name: str
    cells: Cells
    options: ReadOptions
    kept: bool

    @property
    def is_text(self) -> bool:
        """Whether the cells are text."""
        return has_text_dtype(self.cells)

    @property
    def declared_type(self) -> str | None:
        """The type that the file declares, if any."""
        return self.raw.declared_types.get(self.name)

    @cached_property
    def _factors(self) -> tuple[NDArray[np.intp], Cells]:
        cells = self.cells
        if pa.types.is_boolean(cells.type):
            cells = pc.utf8_capitalize(as_text(cells))
        return factorize(cells if self.is_text and not cells.null_count else as_text(cells))

    @property
    def codes(self) -> NDArray[np.intp]:
        """Each row's position in `distinct`."""
        return self._factors[0]

    @property
    def distinct(self) -> Cells:
        """The different cells as text, in order of appearance."""
        return self._factors[1]

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The number of rows of each of `distinct`."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def present(self) -> Mask:
        """Which of `distinct` would not be missing among numbers or dates."""
        return to_mask(mask_missing_numeric(self.distinct, self.options.missing).is_valid())

    @cached_property
    def _first(self) -> list[str]:
        first = self.cells[:_HEAD_CELLS]
        first = first.fill_null("") if first.null_count else first
        return list(first.to_numpy(zero_copy_only=False))

    @cached_property
    def first_markers(self) -> set[str]:
        """Those of the first cells of text that would be missing among numbers or dates."""
        given = self.options.missing or ()
        cells = set(self._first)
        if NUMERIC_MARKERS.isdisjoint(map(str.lower, cells)):
            return cells.intersection(given)
        return {cell for cell in cells if cell.lower() in NUMERIC_MARKERS or cell in given}

    @cached_property
    def head(self) -> list[str]:
        """The first cells of text that would not be missing among numbers or dates."""
        markers = self.first_markers
        head = [cell for cell in self._first if cell not in markers] if markers else self._first
        return head or list(self.distinct.filter(self.present)[:_HEAD_CELLS].to_pylist())

    def source(self, kind: ColumnKind, **fields: Any) -> Column:
        """Return a description of the column with its name, storage and markers filled in."""
        storage = self.raw.declared_storage.get(self.name) or storage_of(self.cells.type) or "text"
        fields = {"missing": self.options.missing or (), **fields}
        if kind != "category":
            fields["padding"] = self.raw.padding
        return Column(self.name, kind, storage, **fields)  # type: ignore[arg-type]

    def with_missing_seen(self, source: Column, values: Floats) -> Column:
        """Return `source` with the cells that gave no value."""
        if not self.is_text or not (missing := np.isnan(values)).any():
            return source
        seen = pc.unique(self.cells.filter(missing)).fill_null("").to_pylist()
        return replace(source, missing_seen=tuple(sorted(set(seen))))

    def refuse(self, invalid: Mask, problem: str) -> NoReturn:
        """Raise an error that names the first row with one of `distinct` that is `invalid`."""
        raise_cell_error(self.raw, self.name, self.cells, invalid[self.codes], problem)
