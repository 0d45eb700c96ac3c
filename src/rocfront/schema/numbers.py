"""Columns of numbers, and how their decimal mark is inferred.

A cell such as 1,234 is ambiguous alone. So each column of a training file is first read with both
marks. The mark then comes from the column's other cells, the other columns, or the delimiter.
"""

import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import filterfalse, islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.messages import Message, note
from rocfront.schema.cells import (
    NUMERIC_MARKERS,
    NUMERIC_STORAGE,
    TEXT,
    Cells,
    Mask,
    clean_text,
    contains_byte,
    fullmatch,
    mask_few,
    mask_missing,
    storage_of,
    text_markers,
    to_floats,
    to_seconds,
)
from rocfront.schema.column import (
    LIST_AS_MISSING,
    QuantityColumn,
    TrainingColumn,
)
from rocfront.schema.identifiers import holds_codes
from rocfront.schema.layouts import has_year_as_fraction
from rocfront.schema.number_format import OTHER_MARK, Marks, NumberFormat, find_marks

if TYPE_CHECKING:
    from rocfront.sql.cells import SqlCell, SqlValue

_BOOLEANS = {"true": 1.0, "false": 0.0}
_EXAMPLES = 300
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
    missing_seen : tuple of str
        The cells of the training table that were missing, with "" for a blank. A cast reads
        numbers among these much sooner than among any other markers.
    fractions : bool
        For percentages, whether none was above 100% in training. With `either_form`, whether the
        numbers of training were small enough to be fractions that `read_table` made of percentages.
    """

    kind = "number"

    number: NumberFormat = _BARE
    missing_seen: tuple[str, ...] = ()
    fractions: bool = True

    @classmethod
    def infer(cls, columns: Sequence[TrainingColumn]) -> list[tuple["NumberColumn", Floats]]:
        """Return the description and the values of each of a file's columns that holds numbers."""
        candidates = [found for found in map(_read_as_numbers, columns) if found is not None]
        if not candidates:
            return []
        mark = _file_decimal_mark(candidates)
        inferred = [_resolve(candidate, mark) for candidate in candidates]
        notices = candidates[0].column.raw.notices
        if mark == ",":
            notices.append(note("decimal_comma", "The decimal mark is a comma."))
        percentages = [source.name for source, _ in inferred if source.is_percentage]
        if percentages:
            template = "Percentages were read as fractions (5% is 0.05) in {columns:names}."
            notices.append(note("percentages", template, columns=percentages))
        return inferred

    @property
    def is_plain(self) -> bool:
        """Whether the cells are numbers that need no conversion beyond a cast."""
        has_markers = self.missing or set(self.missing_seen) - {""}
        return replace(self.number, strict=False) == _BARE and not has_markers

    @property
    def is_percentage(self) -> bool:
        """Whether its text has percent signs, and its values are fractions."""
        return bool(self.number.exponent)

    @property
    def converted_limit(self) -> float | None:
        """The largest bare number that text may hold in place of a raw cell, by `either_form`."""
        if self.either_form and self.is_percentage:
            # Most percentages that merely lack their sign are larger.
            return 1
        if self.either_form and self.number.decimal == ",":
            return sys.float_info.max
        return None

    def convert_distinct(self, cells: Cells) -> tuple[Floats, Mask]:
        """Do what `convert` does for cells that are all different, without looking for repeats."""
        values, invalid = super().convert_distinct(cells)
        return self.without_sentinels(values), invalid

    def cast(self, cells: Cells) -> Floats | None:
        """Return the values if the text has only bare numbers and the markers of training."""
        values = self.number.cast(mask_few(cells, {"", *self.missing, *self.missing_seen}))
        return None if values is None else self.without_sentinels(values)

    def without_sentinels(self, values: Floats) -> Floats:
        """Return `values` with NaN in place of the `sentinels`."""
        if not self.sentinels:
            return values
        return np.where(np.isin(values, self.sentinels), np.nan, values)

    def with_stored(self, values: Floats, stored: Floats) -> Floats:
        """Return `values`, but a worksheet's `stored` numbers where it has them."""
        return np.where(np.isnan(stored), values, self.without_sentinels(stored))

    def to_source(self, value: float) -> Decimal:
        """Return the shortest written number that has this value."""
        return self.number.to_source(value)

    def explain(self, cell: Any, if_missing: Message = LIST_AS_MISSING) -> Message:
        """Return why a cell is invalid, and the remedy."""
        text = clean_text(str(cell))
        if math.isinf(_BARE.parse_text(text)) or math.isinf(self.number.parse_text(text)):
            return Message("which is infinite. Replace it, or {if_missing}.", if_missing=if_missing)
        mark = self.number.decimal
        if not math.isnan(self.number.with_decimal(OTHER_MARK[mark]).parse_text(text)):
            return Message(
                "but had the decimal mark '{mark:words}' in training. Correct it, or set "
                "{decimal:option} if the whole table differs.",
                mark=mark,
            )
        if self.is_percentage and not math.isnan(NumberFormat(mark).parse_text(text)):
            return Message("but held percentages in training. Write it with a percent sign.")
        if "%" in text and not self.is_percentage:
            return Message(
                "but had no percent signs in training. Write its numbers as they were there."
            )
        example = self.display(5 * 10.0**self.number.exponent)
        return Message(
            "but must hold numbers{like:words}. Correct it, or {if_missing}.",
            like=f" like {example!r}" if self.number.symbol else "",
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

    def _convert(self, cells: Cells, stored: Floats | None) -> tuple[Floats, Mask]:
        values = self.cast(cells) if cells.type in (pa.string(), TEXT) else None
        if values is None:
            values, invalid = super()._convert(cells, stored)
        else:
            invalid = np.zeros(len(cells), dtype=bool)
        if stored is None:
            return values, invalid
        return self.with_stored(values, stored), invalid & np.isnan(stored)

    def _convert_native(self, cells: Cells) -> tuple[Floats, Mask]:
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
    """A column of a training file that may hold numbers, before the decimal mark is known.

    Attributes
    ----------
    column : TrainingColumn
    source : NumberColumn
        The description so far.
    values : ndarray or None
        Each row's value, if no mark is in question. Otherwise `readings` is set.
    readings : dict
        For each decimal mark, the value of each distinct cell, NaN if it has none.
    signs : tuple of str
        The currency and percent signs.
    evidence : dict
        For each decimal mark, the number of cells that no other mark can read.
    ambiguous : int
        The number of cells whose value depends on the mark, like 1,234.
    """

    column: TrainingColumn
    source: NumberColumn
    values: Floats | None = None
    readings: dict[str, Floats] = field(default_factory=dict)
    signs: tuple[str, ...] = ()
    evidence: dict[str, int] = field(default_factory=dict)
    ambiguous: int = 0

    @property
    def marks(self) -> list[str]:
        """The decimal marks with which every number can be read."""
        return [mark for mark in ".," if not self.evidence.get(OTHER_MARK[mark])]

    @property
    def is_number(self) -> Mask:
        """Which distinct cells are numbers with at least one mark."""
        return ~(np.isnan(self.readings["."]) & np.isnan(self.readings[","]))

    @property
    def is_ambiguous(self) -> Mask:
        """Which distinct cells have a value that depends on the mark."""
        return (self.readings["."] < self.readings[","]) | (self.readings["."] > self.readings[","])

    @property
    def text_counts(self) -> NDArray[np.intp]:
        """The rows of each distinct cell, without those that a worksheet holds as numbers."""
        column = self.column
        if column.stored is None:
            return column.counts
        return np.bincount(column.codes[np.isnan(column.stored)], minlength=len(column.distinct))


def _read_as_numbers(column: TrainingColumn) -> _Candidate | None:
    """Return the column as numbers, or None if it holds categories or codes."""
    if column.declared_type == "text":
        return None
    if column.is_text:
        candidate = _read_by_cast(column) or _read_with_both_marks(column)
        if candidate is None:
            return None
    else:
        source = column.describe(NumberColumn)
        candidate = _Candidate(column, source, column.values(source))
    values = candidate.readings["."] if candidate.values is None else candidate.values
    return None if column.declared_type != "number" and holds_codes(column, values) else candidate


def _read_by_cast(column: TrainingColumn) -> _Candidate | None:
    """Return the column if a cast reads it, and its first cells leave no doubt about the mark."""
    if not column.head or column.stored is not None:
        return None
    mark = "," if "," in "".join(column.head) else "."
    marked = [cell for cell in column.head if mark in cell]
    unambiguous = list(islice(filterfalse(_AMBIGUOUS.fullmatch, marked), 5))
    if marked and (len(unambiguous) < 5 or column.options.decimal not in (None, mark)):
        return None
    if not marked and contains_byte(column.cells, "."):
        # Any point in the column may be a thousands separator.
        return None
    seen = tuple(column.first_markers)
    source = column.describe(NumberColumn, number=NumberFormat(mark), missing_seen=seen)
    values = source.cast(column.cells)
    if values is None:
        return None
    return _Candidate(column, source, values, evidence={mark: len(values)} if marked else {})


def _read_with_both_marks(column: TrainingColumn) -> _Candidate | None:
    """Find the column's marks in examples, and once more with the cells that they cannot read."""
    cells = column.distinct
    examples: list[str] = []
    unread = column.is_present
    previous = None
    for _ in range(2):
        rows = np.flatnonzero(unread)
        examples += cells.take(rows[:: 1 + len(rows) // _EXAMPLES]).to_pylist()
        marks = find_marks(dict.fromkeys(examples))
        if marks == previous:
            break
        previous = marks
        source = column.describe(NumberColumn, number=marks.format)
        point, bad_point = source.convert_distinct(cells)
        comma, bad_comma = point, bad_point
        if contains_byte(cells, ".") or contains_byte(cells, ","):
            comma, bad_comma = source.with_convention(",").convert_distinct(cells)
        unread = bad_point & bad_comma
    candidate = _Candidate(column, source, None, {".": point, ",": comma}, marks.signs)
    counts = candidate.text_counts
    candidate.evidence["."] = int(counts[bad_comma & ~bad_point].sum())
    candidate.evidence[","] = int(counts[bad_point & ~bad_comma].sum())
    candidate.ambiguous = int(counts[candidate.is_ambiguous].sum())
    if unread.any():
        _check_words_among_numbers(candidate, marks, unread)
        return None
    if column.is_present.any() or column.declared_type == "number":
        return candidate
    # A column of nothing but "None" and "-" holds categories.
    markers = text_markers(cells, column.options.missing)
    return candidate if mask_missing(cells, markers).null_count == len(cells) else None


def _check_words_among_numbers(candidate: _Candidate, marks: Marks, is_word: Mask) -> None:
    """Raise an error if the cells that are no numbers look like typos or missing-value markers."""
    column = candidate.column
    is_number = candidate.is_number
    words = column.distinct.filter(is_word)
    examples = words[: _FEW_WORDS + 1].to_pylist()
    share = column.counts[is_number].sum() / column.counts[is_number | is_word].sum()
    if is_number.sum() > _FEW_VALUES:
        # Among codes such as 17599 and "PC 17599", the words have digits too.
        is_mixed = share >= 0.5 and not fullmatch(words, r".*\d.*").any()
        is_numeric = len(words) <= _FEW_WORDS or is_mixed or share >= 0.95
    else:
        readings = np.nan_to_num([*candidate.readings.values()], posinf=0, neginf=0)
        is_mixed = share >= 0.5 and len(words) <= _FEW_WORDS and bool((readings % 1).any())
        # A few labels such as "2 rooms" and "studio" are categories.
        is_numeric = not marks.units and (is_mixed or share >= 0.95)
    if is_numeric or column.declared_type == "number":
        column.refuse(
            is_word,
            "but otherwise holds numbers{unit:words}. Correct it, list {words:cells} in "
            "{missing:option}, or name the column in {categorical:option} or {drop:option}.",
            unit=f" in {marks.format.symbol!r}" if marks.format.symbol else "",
            words=examples,
        )
    units_recur = marks.format.symbol or len(marks.units) < len(words) / 4
    if len(marks.units) > 1 and units_recur and column.is_present.sum() > _FEW_VALUES:
        raise RocfrontError(
            Message(
                "Column {column:name} mixes the units {units:cells}. Convert it to one unit, or "
                "name it in {categorical:option} or {drop:option}.",
                column=column.name,
                units=marks.units,
            )
        )
    if share >= 0.5:
        column.note(
            "words_among_numbers",
            "Column {column:name} has {words:cells} beside numbers, so its values are categories.",
            words=examples[:3],
        )


def _declared_mark(column: TrainingColumn) -> str | None:
    """Return the decimal mark that the option or the file's format sets."""
    return column.options.decimal or ("." if column.raw.format in _POINT_FORMATS else None)


def _file_decimal_mark(candidates: Sequence[_Candidate]) -> str | None:
    """Return the declared decimal mark, or else the one that all unambiguous columns have."""
    declared = _declared_mark(candidates[0].column)
    witnesses = [candidate for candidate in candidates if len(candidate.marks) == 1]
    if declared or len({witness.marks[0] for witness in witnesses}) != 1:
        return declared
    first = witnesses[0]
    mark = first.marks[0]
    evidence = sum(witness.evidence[mark] for witness in witnesses)
    ambiguous = sum(candidate.ambiguous for candidate in candidates)
    if first.readings and _is_stray(mark, first.column.raw.separator, evidence, ambiguous):
        first.column.refuse(
            ~np.isnan(first.readings[mark]) & np.isnan(first.readings[OTHER_MARK[mark]]),
            "and little else says that the decimal mark of numbers like 1{mark:words}234 is "
            "'{mark:words}'. Correct it, or set {decimal:option}.",
            mark=mark,
        )
    return mark


def _is_stray(mark: str, separator: str | None, evidence: int, ambiguous: int) -> bool:
    """Return whether too few cells show `mark` to settle the ambiguous ones."""
    if separator == "," and mark == ".":
        return False
    if separator == "," and 20 * evidence < ambiguous:
        return True
    # A file with semicolons usually has decimal commas, so one cell may settle more there.
    settled = _FEW_VALUES if (separator, mark) == (";", ",") else 1
    return evidence == 1 and ambiguous > settled


def _resolve(candidate: _Candidate, file_mark: str | None) -> tuple[NumberColumn, Floats]:
    """Return a column's description and values, given the file's decimal mark if that is known."""
    column = candidate.column
    mark = _column_decimal_mark(candidate, file_mark)
    # Nothing says what 1,234 would mean in a later file with semicolons.
    strict = mark is None and column.raw.separator == ";"
    number = replace(candidate.source.number, decimal=mark or ".", strict=strict)
    source = replace(candidate.source, number=number, missing_seen=())
    values = candidate.values
    if values is None:
        source, values = _parse_formatted(candidate, source)
    if np.isinf(values).any():
        column.refuse_rows(np.isinf(values), "{why}", why=source.explain(math.inf))
    if column.is_text and not column.kept and has_year_as_fraction(values):
        column.refuse_rows(
            ~np.isnan(values),
            "which may be a month or a week with its year. Write such dates like 2022-07-17, or if "
            "these are quantities, name the column in {keep:option}.",
        )
    if column.is_text and not _declared_mark(column):
        _check_no_stray_thousands(column, values, number.decimal)
    if number.symbol and not source.is_percentage:
        template = "Column {column:name} holds numbers in '{unit:words}'."
        column.note("unit", template, unit=number.symbol)
    if number.censored:
        column.note(
            "detection_limits",
            "Column {column:name} has values beyond detection limits. One like '<4' was read as "
            "half the limit, and one like '>4' as one and a half times the limit.",
        )
    if column.is_text and np.isnan(values).any():
        seen = pc.unique(column.cells.filter(np.isnan(values))).fill_null("").to_pylist()
        source = replace(source, missing_seen=tuple(sorted(set(seen))))
    return source, values


def _column_decimal_mark(candidate: _Candidate, file_mark: str | None) -> str | None:
    """Return a column's decimal mark, or None if nothing gives it and no value depends on it."""
    column = candidate.column
    marks = candidate.marks
    if candidate.readings and (not marks or column.options.decimal not in (None, *marks)):
        wanted = column.options.decimal or max(".,", key=candidate.evidence.__getitem__)
        column.refuse(
            candidate.is_number
            & np.isnan(candidate.readings[wanted])
            & (candidate.text_counts > 0),
            "which is no number with the decimal mark '{mark:words}'. Write all its numbers one "
            "way, check {decimal:option}, or name the column in {categorical:option}.",
            mark=wanted,
        )
    if len(marks) == 1:
        return marks[0]
    if not candidate.ambiguous:
        return file_mark

    mark = file_mark or ("." if column.raw.separator == "," else None)
    ambiguous = candidate.is_ambiguous & (candidate.text_counts > 0)
    if mark is None or not (_declared_mark(column) or _fits_column(candidate, ambiguous, mark)):
        first = int(np.argmax(ambiguous))
        column.refuse(
            ambiguous,
            "which is {point:.12g} with a decimal point and {comma:.12g} with a decimal comma. Set "
            "{decimal:option} to '.' or ',', or write the column without thousands separators.",
            point=candidate.readings["."][first],
            comma=candidate.readings[","][first],
        )
    column.note(
        "decimal_mark",
        "Numbers like 1,234 or 1.234 in {column:name} were read with the decimal mark "
        "'{mark:words}'. {decimal:option} sets it.",
        mark=mark,
    )
    return mark


def _fits_column(candidate: _Candidate, ambiguous: Mask, mark: str) -> bool:
    """Return whether cells such as 6.955, read with `mark`, go with the column's whole numbers."""
    cells = candidate.column.distinct.filter(ambiguous)
    is_fraction = fullmatch(cells, rf".*\d[{mark}]\d.*")
    if is_fraction.any() != is_fraction.all():
        return False
    values = np.abs(candidate.readings[mark])
    whole = values[candidate.is_number & ~ambiguous & ~np.isin(values, _CODES_AND_BOUNDS)]
    if len(whole) < 2:
        # A single whole number may be another code for a missing value.
        return True
    if not is_fraction.any():
        # Numbers in the thousands do not stand among those below a hundred only.
        return bool(whole.max() >= 100)
    # A program that writes the fraction 12.300 also writes 850.000.
    is_padded = fullmatch(cells, rf".*[{mark}]\d\d0.*").any()
    return not is_padded and bool(np.median(whole) < 10 * np.median(values[ambiguous]))


def _parse_formatted(candidate: _Candidate, source: NumberColumn) -> tuple[NumberColumn, Floats]:
    """Complete the description of numbers that have marks, and return it with each row's value."""
    column = candidate.column
    if len(candidate.signs) > 1:
        raise RocfrontError(
            Message(
                "Column {column:name} mixes the currencies {signs:cells}. Convert them to one, or "
                "name the column in {drop:option}.",
                column=column.name,
                signs=candidate.signs,
            )
        )
    is_text = candidate.text_counts > 0
    number = source.number.with_usage(column.distinct.filter(candidate.is_number & is_text))
    source = replace(source, number=number)
    values = candidate.readings[number.decimal]
    if number.symbol == "%":
        source = replace(source, number=replace(number, exponent=-2))
        values, invalid = source.convert_distinct(column.distinct)
        if (invalid & is_text).any():
            problem = "without the percent sign of its other cells. Write them all one way."
            column.refuse(invalid & is_text, problem)
        source = replace(source, fractions=not (np.abs(values) > 1).any())
    values = values[column.codes]
    return source, values if column.stored is None else source.with_stored(values, column.stored)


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
