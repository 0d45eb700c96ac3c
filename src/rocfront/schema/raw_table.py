"""The table that every format is read into, before dtype inference."""

import re
from dataclasses import dataclass, field
from numbers import Integral
from typing import NoReturn

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.messages import quote_value, suggest
from rocfront.schema.cells import Cells, Mask, as_text, caseless_key
from rocfront.schema.options import ReadOptions

WORKBOOK_FORMATS = ("xlsx", "xls")
EMPTY_MESSAGE = "The file is empty. Give a table with one row per example."
_BINARY_FORMATS = (*WORKBOOK_FORMATS, "Parquet", "SPSS", "Stata", "SAS")


@dataclass
class RawTable:
    """Columns of unparsed cells, with the file's metadata and the messages collected so far.

    The reading steps modify it in place.

    Attributes
    ----------
    format : str
        The format's name as the user sees it, such as "CSV" or "Parquet".
    names : list of str
        The column names, all different.
    columns : list of pyarrow.Array
    line_numbers : ndarray
        Each row's line in the file, from 1.
    has_header : bool
        Whether the names come from the file.
    separator : str or None
        The delimiter, if the file is delimited text.
    target : str or None
        The target column, if the format declares one.
    outputs : tuple of str
        All the columns that a KEEL file declares as targets.
    unnamed_columns : set of str
        The generated names of the columns whose header cell is blank.
    subheaders : tuple of tuple of str
        The non-blank cells of each header row below the first.
    single_quoted : set of str
        The columns of a text file from whose cells single quotes were removed.
    originals : dict
        In a batch of a Parquet file, each column as the file stores it.
    header_cells : dict
        Each column's cells in a header of several rows. One that no other column has also names it.
    padded_names : dict
        The header's own spelling of each name that had white space around it.
    padding : str
        The characters of white space, other than spaces and delimiters, that a text file has.
    declared_types : dict
        "number", "category" or "text", for the columns whose type the file declares. Text is never
        read as numbers, but may be dropped as an identifier.
    declared_storage : dict
        The type, such as "boolean" or "date", of the native columns that are held here as text.
    declared_formats : dict
        The `strptime` format of each column whose dates the file declares a layout for.
    declared_levels : dict
        For the columns that the file declares as ordered categories, the levels from the lowest up.
    declared_missing : dict
        The codes that the file declares as missing in each column. Those cells are already blank.
    value_labels : dict
        For each column of codes that has value labels, the label of each code, in the codes' order.
    ordinal_columns : set of str
        The columns with value labels whose codes the file declares to be in order.
    stored_numbers : dict
        For each column of a worksheet that has numeric cells, their values, with NaN elsewhere.
    excluded : dict
        The columns that the format rules out as features, each with the reason.
    notes, warnings : list of str
        Messages for the user. `read_table` emits the warnings only.
    """

    format: str
    names: list[str]
    columns: list[Cells]
    line_numbers: NDArray[np.int64]
    has_header: bool = True
    separator: str | None = None
    target: str | None = None
    outputs: tuple[str, ...] = ()
    unnamed_columns: set[str] = field(default_factory=set)
    subheaders: tuple[tuple[str, ...], ...] = ()
    single_quoted: set[str] = field(default_factory=set)
    originals: dict[str, Cells] = field(default_factory=dict)
    header_cells: dict[str, list[str]] = field(default_factory=dict)
    padded_names: dict[str, str] = field(default_factory=dict)
    padding: str = ""
    declared_types: dict[str, str] = field(default_factory=dict)
    declared_storage: dict[str, str] = field(default_factory=dict)
    declared_formats: dict[str, str] = field(default_factory=dict)
    declared_levels: dict[str, list[str]] = field(default_factory=dict)
    declared_missing: dict[str, tuple[str, ...]] = field(default_factory=dict)
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    ordinal_columns: set[str] = field(default_factory=set)
    stored_numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def filter_rows(self, rows: Mask) -> None:
        """Keep only the rows where `rows` is true."""
        if not rows.all():
            mask = pa.array(rows)
            self.columns = [cells.filter(mask) for cells in self.columns]
            self.stored_numbers = {
                name: values[rows] for name, values in self.stored_numbers.items()
            }
            self.line_numbers = self.line_numbers[rows]

    def describe_row(self, row: int | np.integer) -> str:
        """Return a row's location in the file for a message, such as "line 7"."""
        return f"{'row' if self.format in _BINARY_FORMATS else 'line'} {self.line_numbers[row]}"

    def column_index(self, column: object, role: str) -> int:
        """Return the index of a column that the user gave by name or by position.

        `role` says in an error message what the column was wanted for, such as "the target".
        """
        if isinstance(column, str):
            if column in self.names:
                return self.names.index(column)
            key = caseless_key(column)
            candidates = [j for j, name in enumerate(self.names) if caseless_key(name) == key] or [
                j
                for j, name in enumerate(self.names)
                if key in map(caseless_key, self.header_cells.get(name, ()))
            ]
            # A number is a position, whatever a header's cells hold.
            if len(candidates) == 1 and (
                caseless_key(self.names[candidates[0]]) == key or not key.lstrip("-").isdigit()
            ):
                return candidates[0]
            if not re.fullmatch(r"-?\d{1,9}", column.strip()):
                header_hint = (
                    ""
                    if self.has_header
                    else " The file was read as having no header; if it has one, set the option "
                    "`header` to true."
                )
                raise RocfrontError(
                    f"There is no column {column!r} for {role}. "
                    f"{suggest(column, self.names)}{header_hint}"
                )
        elif isinstance(column, bool) or not isinstance(column, Integral):
            raise RocfrontError(f"{column!r} cannot be {role}. Give a column's name or position.")
        position, width = int(column), len(self.names)
        if not -width <= position < width:
            raise RocfrontError(
                f"There is no column at position {position} for {role}. "
                f"Give a name, or a position from 0 to {width - 1}."
            )
        return position % width

    def option_indices(self, options: ReadOptions, option: str) -> set[int]:
        """Return the indices of the columns that an option such as "drop" lists."""
        return {self.column_index(c, f"the option `{option}`") for c in getattr(options, option)}

    def ordered_levels(self, options: ReadOptions) -> dict[int, tuple[str, ...]]:
        """Return the levels that the option `ordered` gives, by the index of their column."""
        role = "the option `ordered`"
        return {self.column_index(column, role): levels for column, levels in options.ordered}


def raise_cell_error(
    raw: RawTable, name: str, cells: Cells, invalid: Mask, problem: str
) -> NoReturn:
    """Raise an error that quotes the first invalid cell. `problem` ends with the remedy."""
    row = int(np.argmax(invalid))
    cell = quote_value(as_text(cells[row : row + 1])[0].as_py())
    raise RocfrontError(f"Column {name!r} has {cell} in {raw.describe_row(row)}, {problem}")
