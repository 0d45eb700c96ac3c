"""Inferring numeric columns, with the decimal mark from the whole file.

A cell such as 1,234 is ambiguous alone. So `try_numbers` reads a column with both marks,
`infer_decimal_mark` pools the evidence of all columns, and `resolve_numbers` then picks one.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import filterfalse, islice

import numpy as np

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.messages import quote_values
from rocfront.schema.calendar_numbers import has_year_as_fraction
from rocfront.schema.cells import Mask, contains_byte, fullmatch
from rocfront.schema.column import Column
from rocfront.schema.numeric_codes import holds_codes
from rocfront.schema.options import ReadOptions
from rocfront.schema.parsing.missing import mask_missing, text_markers
from rocfront.schema.parsing.number_format import OTHER_MARK, NumberFormat
from rocfront.schema.parsing.number_marks import Marks, find_marks, record_usage
from rocfront.schema.raw_table import RawTable, raise_cell_error
from rocfront.schema.training_column import TrainingColumn

_EXAMPLES = 300
_FEW_VALUES = 10
# The whole numbers that also occur among fractions, as bounds or for missing values.
_CODES_AND_BOUNDS = (0, 1, 9, 99, 100, 999, 9999)
_POINT_FORMATS = ("ARFF", "KEEL", "LIBSVM")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass
class NumericColumn:
    """A column of numbers, before the decimal mark is known.

    Attributes
    ----------
    column : TrainingColumn
    source : Column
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
    source: Column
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


def try_numbers(column: TrainingColumn) -> NumericColumn | None:
    """Return the column as numbers, or None if it is categorical.

    Raise an error if it is numeric but for a few cells, which are probably typos or unknown
    missing-value markers.
    """
    if not column.is_text:
        source = column.source("number")
        numbers = NumericColumn(column, source, source.parse(column.cells))
    elif bare := _try_bare_numbers(column):
        numbers = bare
    else:
        numbers, marks = _read_with_both_marks(column)
        if not _is_numeric(numbers, marks):
            return None
    values = numbers.readings["."] if numbers.values is None else numbers.values
    return None if column.declared_type != "number" and holds_codes(column, values) else numbers


def _try_bare_numbers(column: TrainingColumn) -> NumericColumn | None:
    """Return the column if a cast reads it, and its first cells leave no doubt about the mark."""
    if not column.head or column.name in column.raw.stored_numbers:
        return None
    mark = "," if "," in "".join(column.head) else "."
    marked = [cell for cell in column.head if mark in cell]
    clear = list(islice(filterfalse(_AMBIGUOUS.fullmatch, marked), 5))
    if marked and (len(clear) < 5 or column.options.decimal not in (None, mark)):
        return None
    if not marked and contains_byte(column.cells, "."):
        # Any point in the column may be a thousands separator.
        return None
    seen = tuple(column.first_markers)
    source = column.source("number", number=NumberFormat(mark), missing_seen=seen)
    if (values := source.cast(column.cells)) is None:
        return None
    return NumericColumn(column, source, values, evidence={mark: len(values) * bool(marked)})


def _read_with_both_marks(column: TrainingColumn) -> tuple[NumericColumn, Marks]:
    """Find the column's marks in examples, and once more with the cells that they cannot read."""
    cells, counts = column.distinct, _text_counts(column)
    examples: list[str] = []
    unread, previous = column.present, None
    for _ in range(2):
        rows = np.flatnonzero(unread)
        examples += cells.take(rows[:: 1 + len(rows) // _EXAMPLES]).to_pylist()
        if (marks := find_marks(dict.fromkeys(examples))) == previous:
            break
        source, previous = column.source("number", number=marks.format), marks
        point, bad_point = source.convert_distinct(cells)
        comma, bad_comma = point, bad_point
        if contains_byte(cells, ".") or contains_byte(cells, ","):
            comma, bad_comma = source.with_convention(",").convert_distinct(cells)
        unread = bad_point & bad_comma
    numbers = NumericColumn(column, source, None, {".": point, ",": comma}, marks.signs)
    numbers.evidence = {
        ".": int(counts[bad_comma & ~bad_point].sum()),
        ",": int(counts[bad_point & ~bad_comma].sum()),
    }
    numbers.ambiguous = int(counts[numbers.is_ambiguous].sum())
    return numbers, marks


def _text_counts(column: TrainingColumn) -> np.ndarray:
    """Return the rows of each distinct cell, without those that a worksheet holds as numbers."""
    if (stored := column.raw.stored_numbers.get(column.name)) is None:
        return column.counts
    return np.bincount(column.codes[np.isnan(stored)], minlength=len(column.distinct))


def _is_numeric(numbers: NumericColumn, marks: Marks) -> bool:
    """Return whether a column of text holds numbers. Raise an error for a few cells that do not."""
    column, is_number = numbers.column, numbers.is_number
    declared, words = column.declared_type == "number", column.present & ~is_number
    for mark in ".," if numbers.source.sentinels else "":
        source = numbers.source.with_convention(mark)
        words[words] = source.convert_distinct(column.distinct.filter(words))[1]
    if not words.any():
        markers = text_markers(column.distinct, column.options.missing)
        only_markers = mask_missing(column.distinct, markers).null_count == len(column.distinct)
        return declared or only_markers or bool(column.present.any())
    count = column.counts[is_number].sum()
    share, many = count / (count + column.counts[words].sum()), is_number.sum() > _FEW_VALUES
    strings = column.distinct.filter(words)[:6].to_pylist()
    fractions = any(
        (np.nan_to_num(v, posinf=0, neginf=0) % 1).any() for v in numbers.readings.values()
    )
    few_words = len(strings) <= 5 and (many or (fractions and share >= 0.5))
    # A few labels such as "2 rooms" and "studio" are categories.
    are_labels = bool(marks.units) and not many
    # Among codes such as 17599 and "PC 17599", the words have digits too.
    only_words = not fullmatch(column.distinct.filter(words), r".*\d.*").any()
    is_mixed = many and only_words and share >= 0.5
    if declared or (not are_labels and (few_words or is_mixed or share >= 0.95)):
        unit = f" in {marks.format.symbol!r}" if marks.format.symbol else ""
        column.refuse(
            words,
            f"but otherwise holds numbers{unit}. Correct "
            f"it, list {quote_values(strings)} in the option `missing`, or name the column in the "
            "option `categorical` or `drop`.",
        )
    mixes_units = len(marks.units) > 1 and (
        marks.format.symbol or len(marks.units) < words.sum() / 4
    )
    if mixes_units and column.present.sum() > _FEW_VALUES:
        raise RocfrontError(
            f"Column {column.name!r} mixes the units {quote_values(marks.units, 3)}. Convert it to "
            "one unit, or name it in the option `categorical` or `drop`."
        )
    if share >= 0.5:
        column.raw.notes.append(
            f"Column {column.name!r} has {quote_values(strings[:3])} beside numbers, so its values "
            "are categories."
        )
    return False


def infer_decimal_mark(
    raw: RawTable, columns: list[NumericColumn], options: ReadOptions
) -> str | None:
    """Return the decimal mark that the option, the format or the unambiguous columns give."""
    if options.decimal or raw.format in _POINT_FORMATS:
        return options.decimal or "."
    implied = {numbers.marks[0] for numbers in columns if len(numbers.marks) == 1}
    if len(implied) != 1:
        return None
    mark = implied.pop()
    witnesses = [numbers for numbers in columns if numbers.marks == [mark]]
    evidence = sum(numbers.evidence[mark] for numbers in witnesses)
    ambiguous = sum(numbers.ambiguous for numbers in columns)
    is_stray = evidence == 1 and ambiguous > 1
    if (mark, raw.separator) == (",", ","):
        is_stray = is_stray or evidence * 20 < ambiguous
    elif (mark, raw.separator) in ((".", ","), (",", ";")):
        # The delimiter speaks for this mark too.
        is_stray = is_stray and mark == "," and ambiguous > _FEW_VALUES
    if is_stray and witnesses[0].readings:
        readings = witnesses[0].readings
        witnesses[0].column.refuse(
            ~np.isnan(readings[mark]) & np.isnan(readings[OTHER_MARK[mark]]),
            f"and little else says that the decimal mark of numbers like 1{mark}234 is {mark!r}. "
            "Correct it, or set the option `decimal`.",
        )
    return mark


def resolve_numbers(numbers: NumericColumn, mark: str | None) -> tuple[Column, Floats]:
    """Return a column's description and values, given the file's decimal mark if that is known.

    Reject a column with infinities, or with mixed decimal marks, currencies or percent signs.
    """
    column, raw, marks = numbers.column, numbers.column.raw, numbers.marks
    if numbers.readings and (not marks or column.options.decimal not in (None, *marks)):
        mark = column.options.decimal or max(".,", key=numbers.evidence.__getitem__)
        column.refuse(
            numbers.is_number & np.isnan(numbers.readings[mark]) & (_text_counts(column) > 0),
            f"which is no number with the decimal mark {mark!r}. Write all its numbers one way, "
            "check the option `decimal`, or name the column in the option `categorical`.",
        )
    if len(marks) == 2 and numbers.ambiguous:
        mark = _settle_decimal_mark(numbers, mark)
        raw.notes.append(
            f"Numbers like 1,234 or 1.234 in {column.name!r} were read with the decimal mark "
            f"{mark!r}. The option `decimal` sets it."
        )
    # Nothing says what 1,234 would mean in a later file with semicolons.
    strict = len(marks) == 2 and mark is None and raw.separator == ";"
    number = replace(
        numbers.source.number, decimal=mark if mark in marks else marks[0], strict=strict
    )
    source, values = replace(numbers.source, number=number, missing_seen=()), numbers.values
    if values is None:
        source, values = _parse_formatted(numbers, source)
    if (infinite := np.isinf(values)).any():
        problem = "which is infinite. Replace it, or list it in the option `missing`."
        raise_cell_error(raw, column.name, column.cells, infinite, problem)
    if column.is_text and not column.kept and has_year_as_fraction(values):
        problem = (
            "which may be a month or a week with its year. Write such dates like 2022-07-17, or "
            "if these are quantities, name the column in the option `keep`."
        )
        raise_cell_error(raw, column.name, column.cells, ~np.isnan(values), problem)
    if column.is_text and not column.options.decimal and raw.format not in _POINT_FORMATS:
        _check_no_stray_thousands(column, values, number.decimal)
    return column.with_missing_seen(source, values), values


def _check_no_stray_thousands(column: TrainingColumn, values: Floats, mark: str) -> None:
    """Raise if a few cells such as 6.955 stand among amounts such as 7012.0 or 8340.25."""
    sizes = np.abs(values)
    if np.count_nonzero(sizes >= 1000) < np.count_nonzero(sizes > 0) / 2:
        return
    is_fine = np.abs(sizes.round(2) - sizes) > 1e-6
    if not is_fine.any() or is_fine.sum() > len(sizes) / 10:
        return
    others = sizes[~is_fine & (sizes > 0)]
    is_apart = 10 * sizes[is_fine].max() < np.quantile(others, 0.05)
    pattern = rf"\D*[1-9]\d{{0,2}}[{mark}]\d{{3}}\D*"
    if is_apart and fullmatch(column.cells.filter(is_fine), pattern).all():
        problem = (
            "far below its other numbers, and may lack a factor of 1000. Write it without a "
            f"thousands separator, or if it is a fraction, set the option `decimal` to {mark!r}."
        )
        raise_cell_error(column.raw, column.name, column.cells, is_fine, problem)


def _parse_formatted(numbers: NumericColumn, source: Column) -> tuple[Column, Floats]:
    column, is_text = numbers.column, _text_counts(numbers.column) > 0
    if len(numbers.signs) > 1:
        raise RocfrontError(
            f"Column {column.name!r} mixes the currencies {quote_values(numbers.signs)}. Convert "
            "them to one, or name the column in the option `drop`."
        )
    number = record_usage(source.number, column.distinct.filter(numbers.is_number & is_text))
    source = replace(source, number=replace(number, exponent=-2 * (number.symbol == "%")))
    values = numbers.readings[number.decimal]
    if source.number.exponent:
        values, invalid = source.convert_distinct(column.distinct)
        if (invalid := invalid & is_text).any():
            column.refuse(
                invalid, "without the percent sign of its other cells. Write them all one way."
            )
        source = replace(source, fractions=not (np.abs(values) > 1).any())
    return source, source.with_stored(
        values[column.codes], column.raw.stored_numbers.get(column.name)
    )


def _settle_decimal_mark(numbers: NumericColumn, mark: str | None) -> str:
    """Return the decimal mark of a column that either mark can read, or raise an error.

    `mark` is that of the rest of the file. Without it, a comma as the delimiter implies a point.
    The column's whole numbers must not contradict that reading.
    """
    column, raw = numbers.column, numbers.column.raw
    if mark and (column.options.decimal or raw.format in _POINT_FORMATS):
        return mark
    mark = mark or ("." if raw.separator == "," else None)
    ambiguous = numbers.is_ambiguous & (_text_counts(column) > 0)
    if mark and _fits_whole_numbers(numbers, ambiguous, mark):
        return mark
    first = int(np.argmax(ambiguous))
    point, comma = (f"{numbers.readings[each][first]:.12g}" for each in ".,")
    column.refuse(
        ambiguous,
        f"which is {point} with a decimal point and {comma} with a decimal comma. Set the option "
        "`decimal` to '.' or ',', or write the column without thousands separators.",
    )


def _fits_whole_numbers(numbers: NumericColumn, ambiguous: Mask, mark: str) -> bool:
    """Return whether cells such as 6.955, read with `mark`, go with the rest of their column."""
    cells = numbers.column.distinct.filter(ambiguous)
    is_fraction = fullmatch(cells, rf".*\d[{mark}]\d.*")
    if is_fraction.any() != is_fraction.all():
        return False
    values = np.abs(numbers.readings[mark])
    whole = values[numbers.is_number & ~ambiguous & ~np.isin(values, _CODES_AND_BOUNDS)]
    if len(whole) < 2:
        # A single whole number may be another code for a missing value.
        return True
    if not is_fraction.any():
        # Numbers in the thousands do not stand among those below a hundred only.
        return bool(whole.max() >= 100)
    # A program that writes the fraction 12.300 also writes 850.000.
    is_padded = fullmatch(cells, rf".*[{mark}]\d\d0.*").any()
    return not is_padded and bool(np.median(whole) < 10 * np.median(values[ambiguous]))


def report_number_formats(raw: RawTable, sources: list[Column], decimal: str | None) -> None:
    """Add notes on the marks that were removed from numbers."""
    if decimal == ",":
        raw.notes.append("The decimal mark is a comma.")
    if names := [source.name for source in sources if source.number.exponent]:
        raw.notes.append(
            f"Percentages were read as fractions (5% is 0.05) in {quote_values(names)}."
        )
    for source in sources:
        if source.number.symbol and not source.number.exponent:
            raw.notes.append(f"Column {source.name!r} holds numbers in {source.number.symbol!r}.")
        if source.number.censored:
            raw.notes.append(
                f"Column {source.name!r} has values beyond detection limits. One like '<4' was "
                "read as half the limit, and one like '>4' as one and a half times the limit."
            )
