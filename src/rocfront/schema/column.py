"""What one column of the user's table means. Training, prediction and exports derive from it.

A `Column` defines the value of one cell in `convert_value`. For an Arrow array, `convert` looks at
each different cell once, and the subclasses add vectorised shortcuts that give the same values.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.arrays import Booleans, Floats
from rocfront.errors import RocfrontError
from rocfront.messages import Message, note, warning
from rocfront.schema.cells import (
    NUMERIC_MARKERS,
    TEXT,
    Cells,
    Storage,
    as_text,
    clean_text,
    factorize,
    has_text_dtype,
    mask_missing_numeric,
    storage_of,
    to_mask,
    trim,
)
from rocfront.schema.number_format import NumberFormat
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable, raise_cell_error

if TYPE_CHECKING:
    from rocfront.sql.cells import SqlCell, SqlValue

ColumnKind = Literal["number", "date", "time", "duration", "category"]
_Kind = TypeVar("_Kind", bound="Column")

LIST_AS_MISSING = Message("list it in {missing:option}")
_HEAD_CELLS = 200


@dataclass(frozen=True)
class Column(ABC):
    """The description of a column, fixed at fit time. Its fields are keys of saved models.

    Attributes
    ----------
    kind : {"number", "date", "time", "duration", "category"}
    name : str
    storage : str
        How the training table stored the cells: "text", as in every text file, or "integer",
        "float", "float32", "boolean", "date", "timestamp", "time" or "duration".
    missing : tuple of str
        The cells that mean a missing value, besides a blank. Outside categories, so do
        `NUMERIC_MARKERS` in any case, and a marker such as -999 stands for that number.
    header : str
        The name as the file's header spelt it, if the reader trimmed that.
    either_form : bool
        Whether a file may hold the column raw or as the numbers that `read_table` makes of it,
        provided that it does so throughout. That is so if Python code gave `fit` floats.
    """

    kind: ClassVar[ColumnKind]

    name: str
    storage: Storage = "float"
    missing: tuple[str, ...] = ()
    header: str = ""
    either_form: bool = False

    @classmethod
    @abstractmethod
    def infer(cls, columns: Sequence["TrainingColumn"]) -> Sequence[tuple["Column", Floats]]:
        """Return the description and the values of each of a file's columns that is of this kind.

        It gets all the undecided columns, because they share a decimal mark or an order of day and
        month. Raise an error for a column of this kind that is ambiguous or has an invalid cell.
        """

    @property
    def categories(self) -> tuple[Any, ...]:
        """The categories, if it has any."""
        return ()

    @property
    def ordered(self) -> bool:
        """Whether it has categories in ascending order."""
        return False

    @property
    def withheld(self) -> tuple[int, ...]:
        """The hashes of its rare or personal categories."""
        return ()

    @property
    def is_plain(self) -> bool:
        """Whether the cells are numbers that need no conversion beyond a cast."""
        return False

    @property
    def is_percentage(self) -> bool:
        """Whether its text has percent signs, and its values are fractions."""
        return False

    @property
    def is_left_out(self) -> bool:
        """Whether the fit left it out. It is then never read, and every row is `UNSEEN`."""
        return False

    @property
    def converted_limit(self) -> float | None:
        """The largest bare number that text may hold in place of a raw cell, by `either_form`."""
        return None

    @cached_property
    def sentinels(self) -> tuple[float, ...]:
        """The numbers among the missing-value markers."""
        formats = (NumberFormat(strict=True), NumberFormat(",", strict=True))
        values = (form.parse_text(marker) for marker in self.missing for form in formats)
        return tuple(sorted({value for value in values if not math.isnan(value)}))

    def fits(self, cells: Cells) -> bool:
        """Return whether none of the cells is invalid."""
        return not self.convert(cells)[1].any()

    def convert(self, cells: Cells, *, stored: Floats | None = None) -> tuple[Floats, Booleans]:
        """Return the model's value of each cell, and a mask of the invalid cells.

        The value of a missing or invalid cell is NaN. Never write to the result.

        Parameters
        ----------
        cells : pyarrow.Array or pyarrow.ChunkedArray
            Text, or values of a native type.
        stored : ndarray, optional
            The numbers that a worksheet holds behind some of the text, with NaN elsewhere.
        """
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        if pa.types.is_nested(cells.type):
            return np.full(len(cells), np.nan), to_mask(cells.is_valid())
        if pa.types.is_string_view(cells.type):
            cells = cells.cast(TEXT)
        elif pa.types.is_float16(cells.type):
            cells = cells.cast(pa.float32())
        return self._convert(cells, stored)

    @abstractmethod
    def convert_distinct(self, cells: Cells) -> tuple[Floats, Booleans]:
        """Do what `convert` does for cells that are all different, without looking for repeats."""

    def parse_value(self, value: Any) -> float:
        """Return the value that `convert_value` gives, or raise an error if it is invalid."""
        result = self.convert_value(value)
        if result is None:
            template = "Column {column:name} has {cell:cell}, {why}"
            why = self.explain(value)
            raise RocfrontError(Message(template, column=self.name, cell=value, why=why))
        return result

    def convert_value(self, value: Any) -> float | None:
        """Return the model's value of one Python value: NaN if it is missing, None if invalid."""
        if isinstance(value, str):
            return self._value_of_text(value)
        if value is None or pd.isna(value) is True:
            return math.nan
        return self._value_of_native(value)

    @abstractmethod
    def to_source(self, value: float) -> Any:
        """Return a model's value as a Decimal, datetime, time, timedelta or category."""

    def display(self, value: float) -> str:
        """Return a model's value in the user's terms, such as 2024-05-17, 13.99% or 72 kg."""
        if not math.isfinite(value):
            return str(value)
        try:
            return self._display(value)
        except OverflowError:
            return str(value)

    @abstractmethod
    def explain(self, cell: Any, if_missing: Message = LIST_AS_MISSING) -> Message:
        """Return why a cell is invalid, and the remedy, to follow "Column 'a' has 'x' in line 7,".

        `if_missing` is the remedy for a cell that stands for a missing value.
        """

    def with_convention(
        self,
        decimal: str | None = None,
        dayfirst: bool | None = None,
        century: int | None = None,
        missing: Sequence[str] | None = (),
    ) -> Self:
        """Return the column as a file with these options writes it. `missing` adds markers."""
        return replace(self, missing=tuple(dict.fromkeys((*self.missing, *(missing or ())))))

    def to_dict(self) -> dict[str, Any]:
        """Return strict JSON of the kind, and of the other fields that lack their default.

        The name, the categories and their order are left out, since the schema has them.
        """
        return {"kind": self.kind} | _changed_fields(self, ("name", "categories", "ordered"))

    def is_sound(self) -> bool:
        """Return whether the fields of a loaded column, whose types are right, make sense."""
        return True

    @abstractmethod
    def sql(self, cell: "SqlCell") -> "SqlValue":
        """Define the variable that holds a converted cell in exported SQL.

        The subclasses import `rocfront.sql` only here, because sqlglot is slow to import.
        """

    def _convert(self, cells: Cells, stored: Floats | None) -> tuple[Floats, Booleans]:
        codes, distinct = factorize(cells)
        values, invalid = self.convert_distinct(distinct)
        rows = np.append(invalid, False)[codes] if invalid.any() else np.zeros(len(codes), bool)
        return np.append(values, np.nan)[codes], rows

    @abstractmethod
    def _value_of_text(self, text: str) -> float | None:
        """Return what `convert_value` does for text."""

    def _value_of_native(self, value: Any) -> float | None:
        try:
            cells = pa.array([value])
        except (pa.ArrowException, TypeError, OverflowError):
            return None
        values, invalid = self.convert_distinct(cells)
        return None if invalid[0] else float(values[0])

    def _display(self, value: float) -> str:
        return str(self.to_source(value))


@dataclass(frozen=True)
class QuantityColumn(Column):
    """A column of numbers, dates, times or durations. These kinds share `NUMERIC_MARKERS`."""

    def convert_distinct(self, cells: Cells) -> tuple[Floats, Booleans]:
        """Do what `convert` does for cells that are all different, without looking for repeats."""
        if storage_of(cells.type) != "text":
            return self._convert_native(cells)
        cells = mask_missing_numeric(trim(cells.cast(TEXT)), self.missing)
        present = to_mask(cells.is_valid())
        values = np.full(len(cells), np.nan)
        values[present] = self._parse_texts(cells.drop_null())
        return values, present & np.isnan(values)

    def _convert(self, cells: Cells, stored: Floats | None) -> tuple[Floats, Booleans]:
        if storage_of(cells.type) == "text" or pa.types.is_dictionary(cells.type):
            return super()._convert(cells, stored)
        return self.convert_distinct(cells)

    def _value_of_text(self, text: str) -> float | None:
        text = clean_text(text)
        if text in self.missing or text.lower() in NUMERIC_MARKERS:
            return math.nan
        value = self._parse_text(text)
        return None if math.isnan(value) else value

    @abstractmethod
    def _parse_text(self, text: str) -> float:
        """Return the value of a trimmed cell that is not missing, or NaN if it is invalid."""

    def _parse_texts(self, cells: Cells) -> Floats:
        """Return what `_parse_text` gives for each cell."""
        return np.array([self._parse_text(text) for text in cells.to_pylist()], dtype=np.float64)

    def _convert_native(self, cells: Cells) -> tuple[Floats, Booleans]:
        """Convert cells that are not text. A type that the subclass does not take is invalid."""
        return np.full(len(cells), np.nan), ~to_mask(cells.is_null(nan_is_null=True))


@dataclass
class TrainingColumn:
    """A column of a training file while its kind is inferred, with summaries computed once.

    `kept` says that an option names the column as a feature. `option_levels` are the levels that
    the option `ordered` gives it.
    """

    raw: RawTable
    name: str
    cells: Cells
    options: ReadOptions
    kept: bool
    option_levels: Sequence[str] | None = None

    @property
    def is_text(self) -> bool:
        """Whether the cells are text."""
        return has_text_dtype(self.cells)

    @property
    def declared_type(self) -> str | None:
        """The type that the file declares, if any."""
        return self.raw.declared_types.get(self.name)

    @property
    def levels(self) -> Sequence[str] | None:
        """The ordered categories that the option or the file declares, from the lowest up."""
        return self.option_levels or self.raw.declared_levels.get(self.name)

    @property
    def stored(self) -> Floats | None:
        """The numbers that a worksheet holds behind some of the text, with NaN elsewhere."""
        return self.raw.stored_numbers.get(self.name)

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        cells = self.cells
        if pa.types.is_boolean(cells.type):
            cells = pc.utf8_capitalize(as_text(cells))
        elif cells.null_count or not self.is_text:
            cells = as_text(cells)
        return cells.dictionary_encode()

    @cached_property
    def distinct(self) -> Cells:
        """The different cells as text, in order of appearance."""
        return self._encoded.dictionary

    @cached_property
    def codes(self) -> NDArray[np.int32]:
        """Each row's position in `distinct`."""
        return np.asarray(self._encoded.indices.to_numpy())

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The number of rows of each of `distinct`."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def text_counts(self) -> NDArray[np.intp]:
        """The same without the rows that a worksheet holds as numbers."""
        if self.stored is None:
            return self.counts
        return np.bincount(self.codes[np.isnan(self.stored)], minlength=len(self.distinct))

    @cached_property
    def is_present(self) -> Booleans:
        """Which of `distinct` would not be missing among numbers or dates."""
        return to_mask(mask_missing_numeric(self.distinct, self.options.missing).is_valid())

    @property
    def present(self) -> Cells:
        """Those of `distinct` that would not be missing among numbers or dates."""
        return self.distinct.filter(self.is_present)

    @cached_property
    def head(self) -> list[str]:
        """The first cells of text that would not be missing among numbers or dates."""
        first = mask_missing_numeric(self.cells[:_HEAD_CELLS], self.options.missing).drop_null()
        return list((first or self.present[:_HEAD_CELLS]).to_numpy(zero_copy_only=False))

    def describe(self, kind: type[_Kind], **given: Any) -> _Kind:
        """Return a column of this kind with the name, the storage and the markers filled in."""
        storage: Any = self.raw.declared_storage.get(self.name) or storage_of(self.cells.type)
        given.setdefault("missing", self.options.missing or ())
        return kind(self.name, storage or "text", **given)

    def values(self, source: Column) -> Floats:
        """Return each row's value by `source`, or raise an error for the first invalid cell."""
        by_text = self.is_text or source.kind == "category"
        values, invalid = source.convert(self._encoded if by_text else self.cells)
        self.check(source, invalid)
        return values

    def check(self, source: Column, invalid: Booleans) -> None:
        """Raise an error if any row is `invalid`, with the explanation that `source` gives."""
        if invalid.any():
            self.refuse_rows(invalid, "{why}", why=source.explain(self.cells[invalid.argmax()]))

    def note(self, code: str, template: str, **values: Any) -> None:
        """Add a note, whose template has this column's name in the field `column`."""
        self.raw.notices.append(note(code, template, column=self.name, **values))

    def warn(self, code: str, template: str, **values: Any) -> None:
        """Add a warning, as `note` adds a note."""
        self.raw.notices.append(warning(code, template, column=self.name, **values))

    def refuse(self, invalid: Booleans, problem: str, **values: Any) -> NoReturn:
        """Raise an error that names the first row with one of `distinct` that is `invalid`."""
        self.refuse_rows(invalid[self.codes], problem, **values)

    def refuse_rows(self, invalid: Booleans, problem: str, **values: Any) -> NoReturn:
        """Raise an error that names the first `invalid` row. `problem` is a `Message` template."""
        raise_cell_error(self.raw, self.name, self.cells, invalid, Message(problem, **values))


def _changed_fields(instance: Any, skipped: Sequence[str] = ()) -> dict[str, Any]:
    """Return the fields of a dataclass that differ from their defaults, as plain data."""
    saved = {}
    for field in fields(instance):
        value = getattr(instance, field.name)
        if field.name not in skipped and value != field.default:
            saved[field.name] = _changed_fields(value) if is_dataclass(value) else as_lists(value)
    return saved


def as_lists(value: Any) -> Any:
    """Return `value` with lists in place of its tuples, as JSON has them."""
    return [as_lists(item) for item in value] if isinstance(value, tuple) else value
