"""Columns of numbers, and how their decimal mark is inferred.

A cell such as 1,234 is ambiguous alone. So each column of a training file is first read with both
marks. The mark then comes from the column's other cells, the other columns, or the delimiter.
"""

import math
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import filterfalse, islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Booleans, Floats
from rocfront.messages import Message
from rocfront.schema.cells import (
    NUMERIC_MARKERS,
    NUMERIC_STORAGE,
    TEXT,
    Cells,
    clean_text,
    contains_byte,
    fullmatch,
    mask_missing,
    mask_missing_numeric,
    occurs,
    storage_of,
    text_markers,
    to_floats,
    to_seconds,
)
from rocfront.schema.column import (
    LIST_AS_MISSING,
    Column,
    QuantityColumn,
    TrainingColumn,
)
from rocfront.schema.identifiers import holds_codes
from rocfront.schema.number_format import OTHER_MARK, NumberFormat, find_format

if TYPE_CHECKING:
    from rocfront.sql.cells import SqlCell, SqlValue

_BOOLEANS = {"true": 1.0, "false": 0.0}
_FEW_VALUES = 10
_FEW_WORDS = 5
# The whole numbers that also occur among fractions, as bounds or for missing values.
_CODES_AND_BOUNDS = (0, 1, 9, 99, 100, 999, 9999)
_POINT_FORMATS = ("ARFF", "KEEL", "LIBSVM")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_BARE = NumberFormat()


@dataclass(frozen=True)
class NumberColumn(QuantityColumn):
    """A column of numbers. The model's value of a percentage is the fraction.

    Attributes
    ----------
    number : NumberFormat
        The marks of its text.
    fractions : bool
        For percentages, whether none was above 100% in training. With `either_form`, whether the
        numbers of training were small enough to be fractions that `read_table` made of percentages.
    """

    kind = "number"

    number: NumberFormat = _BARE
    fractions: bool = True

    @classmethod
    def infer(cls, columns: Sequence[TrainingColumn]) -> list[tuple["NumberColumn", Floats]]:
        """Return the description and the values of each of a file's columns that holds numbers."""
        candidates = [found for found in map(_read_as_numbers, columns) if found is not None]
        in_file = sum((candidate.evidence for candidate in candidates), Counter[str]())
        return [_resolve(candidate, in_file) for candidate in candidates]

    @property
    def is_plain(self) -> bool:
        """Whether the cells are numbers that need no conversion beyond a cast."""
        return self.number == _BARE and not self.missing

    @property
    def is_percentage(self) -> bool:
        """Whether its text has percent signs, and its values are fractions."""
        return bool(self.number.exponent)

    @property
    def converted_limit(self) -> float | None:
        """The largest bare number that text may hold in place of a raw cell, by `either_form`."""
        if self.either_form and self.is_percentage:
            # A larger number is more likely a percentage without its sign than a fraction.
            return 1
        if self.either_form and self.number.decimal == ",":
            return sys.float_info.max
        return None

    def convert_distinct(self, cells: Cells) -> tuple[Floats, Booleans]:
        """Do what `convert` does for cells that are all different, without looking for repeats."""
        values, invalid = super().convert_distinct(cells)
        return self.without_sentinels(values), invalid

    def cast(self, cells: Cells) -> Floats | None:
        """Return the values if the text has only bare numbers and missing-value markers."""
        has_blanks = pc.min(pc.binary_length(cells)).as_py() == 0
        values = None if has_blanks else self.number.cast(cells)
        if values is None:
            values = self.number.cast(mask_missing_numeric(cells, self.missing))
        return None if values is None else self.without_sentinels(values)

    def without_sentinels(self, values: Floats) -> Floats:
        """Return `values` with NaN in place of the `sentinels`."""
        if not self.sentinels:
            return values
        return np.where(np.isin(values, self.sentinels), np.nan, values)

    def with_stored(self, values: Floats, stored: Floats | None) -> Floats:
        """Return `values`, but a worksheet's `stored` numbers where it has them."""
        if stored is None:
            return values
        return np.where(np.isnan(stored), values, self.without_sentinels(stored))

    def to_source(self, value: float) -> Decimal:
        """Return the shortest written number that has this value."""
        return self.number.to_source(value)

    def explain(self, cell: Any, if_missing: Message = LIST_AS_MISSING) -> Message:
        """Return why a cell is invalid, and the remedy."""
        text = clean_text(str(cell))
        mark = self.number.decimal
        if math.isinf(_BARE.parse_text(text)):
            return Message("which is infinite. Replace it, or {if_missing}.", if_missing=if_missing)
        if not math.isnan(self.number.with_decimal(OTHER_MARK[mark]).parse_text(text)):
            return Message(
                "which is no number with the decimal mark '{mark:words}'. Correct it, or set "
                "{decimal:option} if the whole table differs.",
                mark=mark,
            )
        return Message(
            "but must hold numbers like '{example:words}'. Correct it, or {if_missing}.",
            example=self.number.example,
            if_missing=if_missing,
        )

    def with_convention(
        self,
        decimal: str | None = None,
        dayfirst: bool | None = None,
        century: int | None = None,
        missing: Sequence[str] | None = (),
    ) -> Self:
        """Return the column as a file with these options writes it. `missing` adds markers."""
        column = super().with_convention(missing=missing)
        return replace(column, number=self.number.with_decimal(decimal)) if decimal else column

    def is_sound(self) -> bool:
        """Return whether the fields of a loaded column, whose types are right, make sense."""
        return self.number.decimal in OTHER_MARK and abs(self.number.exponent) < 100

    def sql(self, cell: "SqlCell") -> "SqlValue":
        """Define the variable that holds the model's value in exported SQL."""
        from rocfront.sql.cells import read_number

        return read_number(
            cell,
            self.number,
            storage=self.storage,
            missing=self.missing,
            markers=NUMERIC_MARKERS,
            sentinels=self.sentinels,
        )

    def _convert(self, cells: Cells, stored: Floats | None) -> tuple[Floats, Booleans]:
        values = self.cast(cells) if cells.type in (pa.string(), TEXT) else None
        if values is None:
            values, invalid = super()._convert(cells, stored)
        else:
            invalid = np.zeros(len(cells), dtype=bool)
        if stored is None:
            return values, invalid
        return self.with_stored(values, stored), invalid & np.isnan(stored)

    def _convert_native(self, cells: Cells) -> tuple[Floats, Booleans]:
        storage = storage_of(cells.type)
        if storage in NUMERIC_STORAGE:
            return to_floats(cells), np.zeros(len(cells), dtype=bool)
        if storage == "duration":
            return to_seconds(cells), np.zeros(len(cells), dtype=bool)
        return super()._convert_native(cells)

    def _value_of_text(self, text: str) -> float | None:
        value = super()._value_of_text(text)
        return math.nan if value in self.sentinels else value

    def _value_of_native(self, value: Any) -> float | None:
        if not isinstance(value, float | int):
            return super()._value_of_native(value)
        # A whole number that no float can hold becomes infinite, and raises no error.
        number = float(Decimal(value))
        return math.nan if number in self.sentinels else number

    def _parse_text(self, text: str) -> float:
        if self.storage == "boolean" and text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        return self.number.parse_text(text)

    def _parse_texts(self, cells: Cells) -> Floats:
        if self.storage == "boolean":
            return super()._parse_texts(cells)
        return self.number.parse_texts(cells)

    def _display(self, value: float) -> str:
        return self.number.display(value)


@dataclass
class _Candidate:
    """A column of a training file that holds numbers, before the decimal mark is known.

    `values` has each row's value if no mark is in question. Otherwise `readings` and `invalid` have
    each distinct cell's result for each mark. `evidence` counts the rows that only one mark reads.
    """

    column: TrainingColumn
    source: NumberColumn
    values: Floats | None = None
    readings: dict[str, Floats] = field(default_factory=dict)
    invalid: dict[str, Booleans] = field(default_factory=dict)
    evidence: Counter[str] = field(default_factory=Counter)


def _read_as_numbers(column: TrainingColumn) -> _Candidate | None:
    """Return the column as numbers, or None if it holds categories or codes."""
    if column.declared_type == "text":
        return None
    if column.is_text:
        candidate = _read_by_cast(column) or _read_with_both_marks(column)
    else:
        source = column.describe(NumberColumn)
        candidate = _Candidate(column, source, column.values(source))
    if candidate is None or column.declared_type == "number":
        return candidate
    values = candidate.readings["."] if candidate.values is None else candidate.values
    return None if holds_codes(column, values) else candidate


def _read_by_cast(column: TrainingColumn) -> _Candidate | None:
    """Return the column if a cast reads it, and its first cells leave no doubt about the mark."""
    if not column.head or column.stored is not None:
        return None
    mark = column.options.decimal or ("," if "," in "".join(column.head) else ".")
    marked = (cell for cell in column.head if mark in cell)
    witnesses = len(list(islice(filterfalse(_AMBIGUOUS.fullmatch, marked), 5)))
    if witnesses < 5 and contains_byte(column.cells, mark):
        return None
    source = column.describe(NumberColumn, number=NumberFormat(mark))
    values = source.cast(column.cells)
    if values is None:
        return None
    return _Candidate(
        column, source, values, evidence=Counter({mark: len(values)} if witnesses else {})
    )


def _read_with_both_marks(column: TrainingColumn) -> _Candidate | None:
    """Return the column if each cell that is not missing is a number with one mark or the other."""
    cells = column.distinct
    if not column.is_present.any() and column.declared_type != "number":
        # A column of nothing but "None" and "-" holds categories.
        markers = text_markers(cells, column.options.missing)
        if mask_missing(cells, markers).null_count < len(cells):
            return None
    source = column.describe(NumberColumn, number=find_format(column.present))
    point, bad_point = source.convert_distinct(cells)
    comma, bad_comma = point, bad_point
    if contains_byte(cells, ".") or contains_byte(cells, ","):
        comma, bad_comma = source.with_convention(",").convert_distinct(cells)
    is_word = bad_point & bad_comma & (column.text_counts > 0)
    if is_word.any():
        _check_words_among_numbers(column, source, np.fmax(point, comma), is_word)
        return None
    rows = column.text_counts
    evidence = Counter({".": int(rows[bad_comma].sum()), ",": int(rows[bad_point].sum())})
    readings = {".": point, ",": comma}
    invalid = {".": bad_point, ",": bad_comma}
    return _Candidate(column, source, None, readings, invalid, +evidence)


def _check_words_among_numbers(
    column: TrainingColumn, source: NumberColumn, values: Floats, is_word: Booleans
) -> None:
    """Raise an error if the cells that are no numbers look like typos, markers or other units."""
    is_number = ~np.isnan(values)
    words = column.distinct.filter(is_word)
    share = column.counts[is_number].sum() / column.counts[is_number | is_word].sum()
    if is_number.sum() <= _FEW_VALUES:
        are_amounts = source.number.is_currency or (values[np.isfinite(values)] % 1).any()
        # A few labels such as "2 rooms" and "studio" are categories.
        is_numeric = (are_amounts and share >= 0.5) or (share >= 0.95 and not source.number.suffix)
    elif source.number.symbol:
        is_numeric = share >= 0.25
    else:
        # Among codes such as 17599 and "PC 17599", the words have digits too.
        needed_share = 0.95 if occurs(words, r"\d") else 0.5
        is_numeric = len(words) <= _FEW_WORDS or share >= needed_share
    if is_numeric or column.declared_type == "number":
        column.refuse(
            is_word,
            "but otherwise holds numbers like '{example:words}'. Correct it, list {words:cells} in "
            "{missing:option}, or name the column in {categorical:option} or {drop:option}.",
            example=source.number.example,
            words=words[: _FEW_WORDS + 1].to_pylist(),
        )
    if share >= 0.5:
        template = "Column {column:name} has {words:cells} beside numbers, so it holds categories."
        column.note("words_among_numbers", template, words=words[:3].to_pylist())


def _resolve(candidate: _Candidate, in_file: Counter[str]) -> tuple[NumberColumn, Floats]:
    """Return a column's description and values, given the file's evidence for each decimal mark."""
    column = candidate.column
    declared = column.options.decimal
    if not declared and not candidate.evidence and column.raw.format in _POINT_FORMATS:
        declared = "."
    mark = declared or _decimal_mark(candidate, in_file)
    # Nothing says what 1,234 would mean in a later file with semicolons.
    strict = mark is None and column.raw.separator == ";"
    number = replace(candidate.source.number, decimal=mark or ".", strict=strict)
    source = replace(candidate.source, number=number)

    values = candidate.values
    if values is None:
        values = candidate.readings[number.decimal]
        is_text = column.text_counts > 0
        column.check(source, (candidate.invalid[number.decimal] & is_text)[column.codes])
        source = replace(
            source,
            number=number.with_usage(column.distinct.filter(is_text & ~np.isnan(values))),
            fractions=not (source.is_percentage and (np.abs(values) > 1).any()),
        )
        values = source.with_stored(values[column.codes], column.stored)
    column.check(source, np.isinf(values))
    if column.is_text and not column.options.decimal and column.raw.format not in _POINT_FORMATS:
        _check_no_stray_thousands(column, values, number.decimal)
    return source, values


def _decimal_mark(candidate: _Candidate, in_file: Counter[str]) -> str | None:
    """Return the mark by the column's own cells, the other columns, or a comma as the delimiter.

    It is None if none of these gives it. Raise an error if cells such as 1,234 depend on a mark
    that is unknown or doubtful.
    """
    column = candidate.column
    usual = "." if column.raw.separator == "," else None
    evidence = candidate.evidence or (in_file if len(in_file) == 1 else None)
    mark = evidence.most_common(1)[0][0] if evidence else usual
    if not candidate.readings or len(candidate.evidence) > 1:
        return mark
    point, comma = candidate.readings.values()
    ambiguous = ((point < comma) | (point > comma)) & (column.text_counts > 0)
    rows = column.text_counts[ambiguous].sum()
    if not rows:
        return mark
    # One stray cell settles no more than one other, and a few do not outweigh the delimiter.
    needed = max(min(rows, 2), rows / 20 if usual else 0)
    if mark and (mark == usual or in_file[mark] >= needed):
        if candidate.evidence:
            return mark
        if _fits_column(candidate, ambiguous, mark):
            column.note(
                "decimal_mark",
                "Numbers like 1,234 or 1.234 in {column:name} were read with the decimal mark "
                "'{mark:words}'. {decimal:option} sets it.",
                mark=mark,
            )
            return mark
    column.refuse(
        ambiguous,
        "where the point or the comma may separate decimals or thousands. Set {decimal:option} to "
        "'.' or ',', or write the column without thousands separators.",
    )


def _fits_column(candidate: _Candidate, ambiguous: Booleans, mark: str) -> bool:
    """Return whether cells such as 6.955, read with `mark`, go with the column's whole numbers."""
    cells = candidate.column.distinct.filter(ambiguous)
    is_fraction = fullmatch(cells, rf".*\d[{mark}]\d.*")
    if is_fraction.any() != is_fraction.all():
        return False
    values = np.abs(candidate.readings[mark])
    whole = values[~np.isnan(values) & ~ambiguous & ~np.isin(values, _CODES_AND_BOUNDS)]
    if len(whole) < 2:
        # A single whole number may be another code for a missing value.
        return True
    if not is_fraction.any():
        # Numbers in the thousands do not stand among those below a hundred only.
        return bool(whole.max() >= 100)
    # A program that writes the fraction 12.300 also writes 850.000.
    is_padded = occurs(cells, rf"[{mark}]\d\d0")
    return not is_padded and bool(np.median(whole) < 10 * np.median(values[ambiguous]))


def _check_no_stray_thousands(column: TrainingColumn, values: Floats, mark: str) -> None:
    """Raise if a few cells such as 6.955 stand among amounts such as 7012.0 or 8340.25."""
    sizes = np.abs(values)
    if np.count_nonzero(sizes >= 1000) < np.count_nonzero(sizes > 0) / 2:
        return
    has_three_decimals = np.abs(sizes.round(2) - sizes) > 1e-6
    if not 0 < has_three_decimals.sum() <= len(sizes) / 10:
        return
    others = sizes[~has_three_decimals & (sizes > 0)]
    is_apart = 10 * sizes[has_three_decimals].max() < np.quantile(others, 0.05)
    pattern = rf"\D*[1-9]\d{{0,2}}[{mark}]\d{{3}}\D*"
    if is_apart and fullmatch(column.cells.filter(has_three_decimals), pattern).all():
        column.refuse_rows(
            has_three_decimals,
            "far below its other numbers, and may lack a factor of 1000. Write it without a "
            "thousands separator, or if it is a fraction, set {decimal:option} to '{mark:words}'.",
            mark=mark,
        )


def converted_form(column: Column, cells: Cells) -> Column | None:
    """Return a column of bare numbers, if `cells` may be the converted values of `column`."""
    if column.converted_limit is None:
        return None
    bare = NumberColumn(column.name, column.storage, column.missing)
    values, invalid = bare.convert(cells)
    return None if invalid.any() or (np.abs(values) > column.converted_limit).any() else bare
