"""What one column of the user's table means. Training, prediction and exports derive from it."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.messages import quote_value
from rocfront.schema.cells import Cells, Mask, clean_text, factorize, to_mask, trim
from rocfront.schema.parsing import native
from rocfront.schema.parsing.categories import CategoryCodes
from rocfront.schema.parsing.datetime_format import DatetimeFormat
from rocfront.schema.parsing.missing import NUMERIC_MARKERS, mask_few, mask_missing_numeric
from rocfront.schema.parsing.number_format import OTHER_MARK, NumberFormat
from rocfront.schema.parsing.problems import explain_invalid

ColumnKind = Literal["number", "date", "time", "duration", "category"]
Storage = Literal[
    "text", "integer", "float", "float32", "boolean", "date", "timestamp", "time", "duration"
]

TEMPORAL_UNITS = {
    "date": "days since 1970-01-01",
    "time": "hours since midnight",
    "duration": "seconds",
}

_EPOCH = dt.datetime(1970, 1, 1)
_BOOLEANS = {"true": 1.0, "false": 0.0}


class InvalidCellError(RocfrontError):
    """A cell that contradicts its column's description.

    `row` counts from 0 in the cells that were parsed. `problem` continues the sentence "Column
    'a' has 'x' in line 7, ..." and ends with the remedy.
    """

    row: int = 0
    problem: str = ""


@dataclass(frozen=True)
class Column:
    """The description of a source column, fixed at fit time. `saved_source` makes JSON of it.

    Attributes
    ----------
    name : str
    kind : {"number", "date", "time", "duration", "category"}
        The model's value is the number, the days since 1970-01-01 in UTC, the hours since midnight,
        the seconds, or the position in `categories`. A time without a zone counts as UTC.
    storage : str
        How the training table stored the cells: "text", as in every text file, or "integer",
        "float", "float32", "boolean", "date", "timestamp", "time" or "duration".
    missing : tuple of str
        The cells that mean a missing value, besides a blank. Outside categories, so do
        `NUMERIC_MARKERS` in any case, and a marker such as -999 stands for that number.
    missing_seen : tuple of str
        The cells of the training table that were missing, with "" for a blank.
    number : NumberFormat
        The marks of a number.
    datetime : DatetimeFormat
        The layouts of a date, a time or a duration.
    categories : tuple
        Text, or also Booleans and numbers if the training table was in memory.
    variants : tuple of (str, int)
        The other spellings that training had, each with the position of its category.
    withheld : tuple of int
        The `membership_keys` of the training categories that are rare or personal.
    ordered : bool
        Whether the categories are in ascending order.
    case_sensitive : bool
        Whether text in another case is another category, as in the earliest models from Python.
    either_form : bool
        Whether a file may hold the column raw or as the numbers that `read_table` makes of it,
        provided that it does so throughout. That is so if Python code gave `fit` floats. See
        `column_forms`.
    fractions : bool
        Whether, with `either_form`, the numbers of training were small enough to be percentages
        that `read_table` made fractions of. For percentages, whether none was above 100%.
    header : str
        The name as the file's header spelt it, if the reader trimmed that.
    padding : str
        The tabs and unusual spaces that may stand around the training file's cells.
    """

    name: str
    kind: ColumnKind = "number"
    storage: Storage = "float"
    missing: tuple[str, ...] = ()
    missing_seen: tuple[str, ...] = ()
    number: NumberFormat = field(default_factory=NumberFormat)
    datetime: DatetimeFormat = field(default_factory=DatetimeFormat)
    categories: tuple[Any, ...] = ()
    variants: tuple[tuple[str, int], ...] = ()
    ordered: bool = False
    case_sensitive: bool = False
    either_form: bool = False
    header: str = ""
    padding: str = ""
    fractions: bool = True
    withheld: tuple[int, ...] = ()

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def is_plain(self) -> bool:
        """Whether the cells are numbers that need no conversion beyond a cast."""
        bare = replace(self.number, strict=False) == NumberFormat()
        markers = self.missing or set(self.missing_seen) - {""}
        return self.kind == "number" and bare and not markers

    @cached_property
    def sentinels(self) -> tuple[float, ...]:
        """The numbers among the missing-value markers of a numeric column."""
        formats = (NumberFormat(strict=True), NumberFormat(",", strict=True))
        values = (form.parse_text(marker) for marker in self.missing for form in formats)
        return tuple(sorted({value for value in values if not math.isnan(value)}))

    @cached_property
    def codes(self) -> CategoryCodes:
        """Finds the position of a cell's category."""
        return CategoryCodes(
            self.categories,
            self.variants,
            self.missing,
            self.sentinels,
            self.case_sensitive,
            self.withheld,
        )

    def parse(self, cells: Cells, *, stored: Floats | None = None, encoded: bool = False) -> Floats:
        """Return the model's value of each cell, NaN if it is missing. Never write to the result.

        Parameters
        ----------
        cells : pyarrow.Array or pyarrow.ChunkedArray
            Text, or values of a native type.
        stored : ndarray, optional
            The numbers that a worksheet holds behind some of the text, with NaN elsewhere.
        encoded : bool, default=False
            Whether a number among dates, times or durations is the model's value already.

        Raises
        ------
        InvalidCellError
            For the first cell that contradicts this description.
        """
        values, invalid = self.convert(cells, stored=stored, encoded=encoded)
        if invalid.any():
            row = int(np.argmax(invalid))
            raise self._error(native.cell_at(cells, row), row)
        return values

    def fits(self, cells: Cells) -> bool:
        """Return whether `parse` accepts all the cells."""
        return not self.convert(cells)[1].any()

    def convert(
        self, cells: Cells, *, stored: Floats | None = None, encoded: bool = False
    ) -> tuple[Floats, Mask]:
        """Parse as `parse` does, but return a mask of the invalid cells, which are NaN."""
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        if pa.types.is_string_view(cells.type):
            cells = cells.cast(pa.large_string())
        elif pa.types.is_float16(cells.type):
            cells = cells.cast(pa.float32())
        is_text = native.storage_of(cells.type) == "text"
        if pa.types.is_dictionary(cells.type):
            values, invalid = self._convert_each_once(cells, encoded)
        elif self.kind != "category" and not is_text:
            values, invalid = self.convert_distinct(cells, encoded)
        elif (cast := self.cast(cells)) is not None:
            values, invalid = cast, np.zeros(len(cells), dtype=bool)
        elif pa.types.is_nested(cells.type):
            values, invalid = np.full(len(cells), np.nan), to_mask(cells.is_valid())
        else:
            values, invalid = self._convert_each_once(cells, encoded)
        if self.kind == "number" and stored is not None:
            return self.with_stored(values, stored), invalid & np.isnan(stored)
        return values, invalid

    def parse_value(self, value: Any, *, encoded: bool = False) -> float:
        """Return what `parse` gives for one Python value."""
        if self.kind == "number" and isinstance(value, float | int):
            number = float(Decimal(value)) if isinstance(value, int) else float(value)
            return math.nan if number in self.sentinels else number
        if native.is_null(value):
            return math.nan
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            return self.parse_value(value.item(), encoded=encoded)
        if isinstance(value, str):
            result = (
                self.codes.of_text(value) if self.kind == "category" else self._parse_text(value)
            )
        elif self.kind == "category" and isinstance(value, Real | Decimal):
            result = self.codes.of_native(value, str(value))
        elif (cells := native.as_cells(value)) is not None:
            return float(self.parse(cells, encoded=encoded)[0])
        else:
            result = None
        if result is None:
            raise self._error(value, 0)
        return result

    def to_source(self, value: float) -> Any:
        """Return a model's value as a Decimal, datetime, time, timedelta or category."""
        if self.kind == "category":
            return self.categories[int(value)]
        if self.kind == "number":
            return self.number.to_source(value)
        if self.kind == "duration":
            return dt.timedelta(seconds=value)
        if self.kind == "time":
            return (_EPOCH + dt.timedelta(hours=min(max(value, 0), 24 - 3e-10))).time()
        return _EPOCH + dt.timedelta(days=value)

    def display(self, value: float) -> str:
        """Return a model's value in the user's terms, such as 2024-05-17, 13.99% or 72 kg."""
        if not math.isfinite(value):
            return str(value)
        if self.kind == "number":
            return self.number.display(value)
        try:
            if self.kind == "duration":
                return "-" * (value < 0) + str(self.to_source(abs(value)))
            text = str(self.to_source(value))
        except OverflowError:
            return str(value)
        return text.removesuffix(" 00:00:00") if self.kind == "date" else text

    def with_convention(
        self,
        decimal: str | None = None,
        dayfirst: bool | None = None,
        century: int | None = None,
        missing: Sequence[str] | None = (),
    ) -> Self:
        """Return the column as a file with these options writes it. `missing` adds markers."""
        number, datetime = self.number, self.datetime
        if self.kind == "number" and decimal:
            grouping = tuple(OTHER_MARK[g] if g == decimal else g for g in number.grouping)
            number = replace(number, decimal=decimal, grouping=grouping, strict=False)
        if self.kind == "date" and dayfirst is not None:
            datetime = datetime.with_order(dayfirst)
        if self.kind == "date" and century is not None:
            datetime = replace(datetime, century_start=century)
        markers = tuple(dict.fromkeys((*self.missing, *(missing or ()))))
        return replace(self, number=number, datetime=datetime, missing=markers)

    def with_stored(self, values: Floats, stored: Floats | None) -> Floats:
        """Return `values`, but a worksheet's `stored` numbers where it has them."""
        if stored is None:
            return values
        return np.where(np.isnan(stored), values, self.without_sentinels(stored))

    def without_sentinels(self, values: Floats) -> Floats:
        """Return `values` with NaN in place of the `sentinels`."""
        if self.kind != "number" or not self.sentinels:
            return values
        return np.where(np.isin(values, self.sentinels), np.nan, values)

    def cast(self, cells: Cells) -> Floats | None:
        """Return the values if the text has only bare numbers and the markers of training."""
        if self.kind != "number":
            return None
        values = self.number.cast(mask_few(cells, {"", *self.missing, *self.missing_seen}))
        return None if values is None else self.without_sentinels(values)

    def convert_distinct(self, cells: Cells, encoded: bool = False) -> tuple[Floats, Mask]:
        """Do what `convert` does for cells that are all different, without looking for repeats."""
        is_text = native.storage_of(cells.type) == "text"
        if self.kind == "category":
            if is_text:
                codes = [
                    math.nan if c is None else self.codes.of_text(c) for c in cells.to_pylist()
                ]
                return np.array(codes, dtype=np.float64), np.zeros(len(cells), dtype=bool)
            found = [self.codes.of_native(*pair) for pair in native.with_text(cells)]
            return np.array(found, dtype=np.float64), np.array([c is None for c in found], bool)
        if not is_text:
            values, invalid = native.convert(cells, self.kind, encoded)
            return self.without_sentinels(values), invalid
        cells = mask_missing_numeric(trim(cells.cast(pa.large_string())), self.missing)
        present = to_mask(cells.is_valid())
        values, cells = np.full(len(cells), np.nan), cells.drop_null()
        if self.kind != "number":
            values[present] = self.datetime.parse_texts(self.kind, cells)
            return values, present & np.isnan(values)
        if self.storage == "boolean":
            for word, digit in (("true", "1"), ("false", "0")):
                cells = pc.replace_substring_regex(cells, f"(?i)^{word}$", digit)
        cast = self.number.cast(cells)
        values[present] = self.number.parse_texts(cells) if cast is None else cast
        return self.without_sentinels(values), present & np.isnan(values)

    def _convert_each_once(self, cells: Cells, encoded: bool) -> tuple[Floats, Mask]:
        codes, distinct = factorize(cells)
        values, invalid = self.convert_distinct(distinct, encoded)
        rows = np.append(invalid, False)[codes] if invalid.any() else np.zeros(len(codes), bool)
        return np.append(values, np.nan)[codes], rows

    def _parse_text(self, text: str) -> float | None:
        """Return the value of a number, date, time or duration, or None if it is invalid."""
        text = clean_text(text)
        if text in self.missing or text.lower() in NUMERIC_MARKERS:
            return math.nan
        if self.kind != "number":
            value = self.datetime.parse_text(self.kind, text)
        elif self.storage == "boolean" and text.lower() in _BOOLEANS:
            value = _BOOLEANS[text.lower()]
        elif (value := self.number.parse_text(text)) in self.sentinels:
            return math.nan
        return None if math.isnan(value) else value

    def _error(self, cell: Any, row: int) -> InvalidCellError:
        problem = explain_invalid(cell, self.kind, self.number, self.datetime.formats)
        error = InvalidCellError(
            f"Column {self.name!r} has {quote_value(cell)} in row {row}, {problem}"
        )
        error.row, error.problem = row, problem
        return error
