"""Converting numeric columns, with the decimal mark inferred from the whole file.

A cell such as 1,234 is ambiguous alone. So `parse_numeric_column` parses each column with both
marks, `infer_decimal_mark` pools the evidence of all columns, and `resolve_numbers` then
picks the values.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.tables.cells import Cells, Mask, has_text_dtype, to_mask
from rocfront.tables.options import ReadOptions
from rocfront.tables.parsing.missing import mask_missing_numeric
from rocfront.tables.parsing.numbers import ParsedNumbers, parse_numbers
from rocfront.tables.quoting import quote_value, quote_values
from rocfront.tables.raw_table import RawTable, raise_cell_error


@dataclass
class NumericColumn:
    """A column parsed as numbers, before the decimal mark is known.

    `stored_numbers` has the values that the file stores in binary form, and NaN elsewhere.
    """

    name: str
    cells: Cells
    parsed: ParsedNumbers
    stored_numbers: Floats | None = None

    @property
    def non_numeric(self) -> Mask:
        """The cells that are neither a number nor missing."""
        return self.parsed.present & ~self.parsed.numeric


def parse_numeric_column(raw: RawTable, j: int, missing: tuple[str, ...] | None) -> NumericColumn:
    """Parse column `j` with both decimal marks. `missing` may include sentinels such as -999."""
    name, cells = raw.names[j], raw.columns[j]
    if has_text_dtype(cells):
        masked = mask_missing_numeric(cells, missing)
        stored = raw.stored_numbers.get(name)
        if stored is not None:
            stored = np.where(to_mask(masked.is_valid()), stored, np.nan)
            masked = pc.if_else(pa.array(np.isnan(stored)), masked, None)
        parsed = parse_numbers(masked)
        if stored is not None:
            parsed.present = parsed.present | ~np.isnan(stored)
            parsed.values_by_mark = {
                m: np.where(np.isnan(stored), v, stored) for m, v in parsed.values_by_mark.items()
            }
    else:
        stored = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        parsed = ParsedNumbers({".": stored, ",": stored}, ~np.isnan(stored), None, [])
    if sentinels := [float(marker) for marker in missing or () if _is_float(marker)]:
        is_sentinel = np.isin(parsed.values_by_mark["."], sentinels) | np.isin(
            parsed.values_by_mark[","], sentinels
        )
        parsed.present = parsed.present & ~is_sentinel
        parsed.values_by_mark = {
            m: np.where(is_sentinel, np.nan, v) for m, v in parsed.values_by_mark.items()
        }
    return NumericColumn(name, cells, parsed, stored)


def _is_float(marker: str) -> bool:
    try:
        float(marker)
    except ValueError:
        return False
    return True


def infer_decimal_mark(
    raw: RawTable, numeric_columns: list[NumericColumn], options: ReadOptions
) -> str | None:
    """Return the decimal mark that the option, the format or the unambiguous columns give."""
    if options.decimal or raw.format in ("ARFF", "KEEL", "LIBSVM"):
        return options.decimal or "."
    implied = {marks[0] for q in numeric_columns if len(marks := q.parsed.consistent_marks) == 1}
    return implied.pop() if len(implied) == 1 else None


def resolve_numbers(
    raw: RawTable, numeric_column: NumericColumn, mark: str | None, options: ReadOptions
) -> Floats:
    """Return a column's values, given the file's decimal mark if that is known.

    Reject a column with infinities, or with mixed decimal marks, currencies or percent signs.
    """
    name, cells, parsed = numeric_column.name, numeric_column.cells, numeric_column.parsed
    marks = parsed.consistent_marks
    if not marks or (options.decimal and options.decimal not in marks):
        invalid = {m: parsed.numeric & np.isnan(v) for m, v in parsed.values_by_mark.items()}
        mark = options.decimal or min(invalid, key=lambda m: invalid[m].sum())
        problem = (
            f"which is no number with the decimal mark {mark!r}. Write all its numbers one way, "
            "check the option `decimal`, or name the column in the option `categorical`."
        )
        raise_cell_error(raw, name, cells, invalid[mark], problem)
    if len(marks) == 2 and mark is None and parsed.ambiguous.any():
        mark = _guess_decimal_mark(raw, numeric_column)
    values = parsed.values_by_mark[mark if mark in marks else marks[0]]
    if (infinite := np.isinf(values)).any():
        problem = "which is infinite. Replace it, or list it in the option `missing`."
        raise_cell_error(raw, name, cells, infinite, problem)
    if len(parsed.currencies) > 1:
        raise RocfrontError(
            f"Column {name!r} mixes the currencies {quote_values(parsed.currencies)}. Convert them "
            "to one, or name the column in the option `drop`."
        )
    if parsed.percent is not None:
        no_percent_sign = parsed.numeric & ~parsed.percent & (values != 0)
        if (
            no_percent_sign := no_percent_sign
            if numeric_column.stored_numbers is None
            else no_percent_sign & np.isnan(numeric_column.stored_numbers)
        ).any():
            problem = "without the percent sign of its other cells. Write them all one way."
            raise_cell_error(raw, name, cells, no_percent_sign, problem)
    return values


def _guess_decimal_mark(raw: RawTable, numeric_column: NumericColumn) -> str:
    """Assume a decimal point where the delimiter makes it far likelier, or else raise an error."""
    parsed = numeric_column.parsed
    row = int(np.argmax(parsed.ambiguous))
    cell = numeric_column.cells[row].as_py()
    point, comma = (f"{parsed.values_by_mark[mark][row]:.12g}" for mark in ".,")
    # Numbers with a thousands separator usually occur among smaller ones, which have none.
    among_integers = bool((parsed.numeric & ~parsed.ambiguous).any())
    if "." in cell and raw.separator != ";":
        uncertain = among_integers and raw.separator != ","
    elif "," in cell and raw.separator == ",":
        uncertain = True
    else:
        problem = (
            f"which is {point} with a decimal point and {comma} with a decimal comma. Set the "
            "option `decimal` to '.' or ','."
        )
        raise_cell_error(raw, numeric_column.name, numeric_column.cells, parsed.ambiguous, problem)
    if uncertain:
        raw.warnings.append(
            f"Read {quote_value(cell)} in column {numeric_column.name!r} as {point}. If it means "
            f"{comma}, set the option `decimal` to ','."
        )
    return "."
