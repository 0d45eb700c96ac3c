"""Unparsed cells, as every format hands them on: a `RawTable`, and a `TableStream` of them."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import NoReturn

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rocfront import limits
from rocfront.arrays import Booleans
from rocfront.errors import RocfrontError
from rocfront.messages import Message, Notice, suggest, warning
from rocfront.schema.cells import TEXT, Cells, caseless_key, first_text
from rocfront.schema.options import ReadOptions

BATCH_ROWS = 2**16
EMPTY_MESSAGE = "The file is empty. Give a table with one row per example."
_NO_ROWS_MESSAGE = "The file has a header but no rows. Give one row per example."
_BINARY_FORMATS = ("xlsx", "xls", "Parquet", "SPSS", "Stata", "SAS")


@dataclass
class RawTable:
    """Columns of unparsed cells, with the file's metadata and the notices collected so far.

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
    notices : list of Notice
        `read_table` emits the warnings among them.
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
    declared_types: dict[str, str] = field(default_factory=dict)
    declared_storage: dict[str, str] = field(default_factory=dict)
    declared_formats: dict[str, str] = field(default_factory=dict)
    declared_levels: dict[str, list[str]] = field(default_factory=dict)
    declared_missing: dict[str, tuple[str, ...]] = field(default_factory=dict)
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    ordinal_columns: set[str] = field(default_factory=set)
    stored_numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)

    def set_names(self, given: Sequence[str]) -> None:
        """Name the columns. A blank name becomes "col" and its position, a repeated one "x (2)"."""
        taken = set(given)
        names: dict[str, None] = {}
        copies: dict[str, int] = {}
        repeated = []
        for j, original in enumerate(given):
            base = original or f"col{j + 1}"
            name = base
            while name in names or (name != original and name in taken):
                copies[base] = copies.get(base, 1) + 1
                name = f"{base} ({copies[base]})"
            names[name] = None
            if not original:
                self.unnamed_columns.add(name)
            elif name != original:
                repeated.append(name)
        self.names = list(names)
        if repeated:
            template = "Columns share a name. The later ones are {names:names}."
            self.notices.append(warning("repeated_names", template, names=repeated))

    def filter_rows(self, rows: Booleans) -> None:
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
        return self.describe_line(int(self.line_numbers[row]))

    def describe_line(self, line: int) -> str:
        """Return "line 7" in a text file, and "row 7" in any other."""
        return f"row {line}" if self.format in _BINARY_FORMATS else f"line {line}"

    def add_once(self, notice: Notice) -> None:
        """Add a notice, unless an earlier pass over the rows did."""
        if not any(vars(other) == vars(notice) for other in self.notices):
            self.notices.append(notice)

    def column_index(self, column: object, role: str | Message) -> int:
        """Return the index of a column that the user gave by name or by position.

        `role` says in an error message what the column was wanted for, such as "the target".
        """
        if isinstance(column, bool) or not isinstance(column, str | Integral):
            template = "{column} cannot be {role}. Give a column's name or position."
            raise RocfrontError(Message(template, column=repr(column), role=role))
        if isinstance(column, str):
            is_position = bool(re.fullmatch(r"-?\d{1,9}", column.strip()))
            found = self._named(column, by_header_cell=not is_position)
            if len(found) == 1:
                return found[0]
            if not is_position:
                raise self._no_such_column(column, role)
        position = int(column)
        width = len(self.names)
        if not -width <= position < width:
            template = (
                "There is no column at position {position} for {role}. Give a name, or a position "
                "from 0 to {last}."
            )
            raise RocfrontError(Message(template, position=position, role=role, last=width - 1))
        return position % width

    def option_indices(self, options: ReadOptions, option: str) -> set[int]:
        """Return the indices of the columns that an option such as "drop" lists."""
        role = Message("{name:option}", name=option)
        return {self.column_index(column, role) for column in getattr(options, option)}

    def ordered_levels(self, options: ReadOptions) -> dict[int, tuple[str, ...]]:
        """Return the levels that the option `ordered` gives, by the index of their column."""
        role = Message("{ordered:option}")
        return {self.column_index(column, role): levels for column, levels in options.ordered}

    def _named(self, name: str, by_header_cell: bool) -> list[int]:
        """Return the columns with this name: exactly, in any case, or else as a header's cell."""
        if name in self.names:
            return [self.names.index(name)]
        key = caseless_key(name)
        found = [j for j, own in enumerate(self.names) if caseless_key(own) == key]
        if found or not by_header_cell:
            return found
        cells = [self.header_cells.get(own, []) for own in self.names]
        return [j for j, own in enumerate(cells) if key in map(caseless_key, own)]

    def _no_such_column(self, name: str, role: str | Message) -> RocfrontError:
        template = "There is no column {name:name} for {role}. {hint}"
        if not self.has_header:
            template += (
                " The file was read as having no header; if it has one, set "
                "{header:option} to true."
            )
        hint = suggest(name, self.names)
        return RocfrontError(Message(template, name=name, role=role, hint=hint))


def raise_cell_error(
    raw: RawTable, name: str, cells: Cells, invalid: Booleans, problem: str | Message
) -> NoReturn:
    """Raise an error that quotes the first invalid cell. `problem` ends with the remedy."""
    message = Message(
        "Column {column:name} has {cell:cell} in {place:words}, {problem}",
        column=name,
        cell=first_text(cells, invalid),
        place=raw.describe_row(invalid.argmax()),
        problem=problem,
    )
    raise RocfrontError(message)


class TableStream:
    """An opened table, whose rows are read in batches.

    Parameters
    ----------
    head : RawTable
        The names, the metadata and possibly some first rows. All batches share its notices.
    read : callable, optional
        Takes positions among the columns of `head`, and yields those columns of every row. Without
        it, `head` is the whole table.
    """

    def __init__(
        self, head: RawTable, read: Callable[[Sequence[int]], Iterator[RawTable]] | None = None
    ) -> None:
        self.head = head
        self._read = read
        if not head.columns or (read is None and not len(head.line_numbers)):
            raise RocfrontError(_NO_ROWS_MESSAGE)

    def batches(self, positions: Sequence[int]) -> Generator[RawTable, None, None]:
        """Yield the columns at `positions` of every row. Each call starts at the first row."""
        is_empty = True
        for batch in (self._read or self._slices)(positions):
            if len(batch.line_numbers):
                is_empty = False
                yield batch
        if is_empty:
            raise RocfrontError(_NO_ROWS_MESSAGE)

    def whole(self, positions: Sequence[int] | None = None) -> RawTable:
        """Return every row, within the size limits. Columns not among `positions` are null."""
        if self._read is None and positions is None:
            return self.head
        width = len(self.head.names)
        wanted = range(width) if positions is None else sorted(set(positions))
        chunks: dict[int, list[Cells]] = {j: [] for j in wanted}
        stored: dict[str, list[NDArray[np.float64]]] = {n: [] for n in self.head.stored_numbers}
        line_numbers = []
        rows = 0
        size = 0
        for batch in self.batches(wanted):
            rows += len(batch.line_numbers)
            size += sum(cells.nbytes for cells in batch.columns)
            limits.check_shape(rows, len(wanted))
            limits.check_bytes(size, limits.BYTES)
            line_numbers.append(batch.line_numbers)
            for j, cells in zip(wanted, batch.columns, strict=True):
                chunks[j].append(cells)
            for name, values in batch.stored_numbers.items():
                stored[name].append(values)
        # The chunks of each column are released as soon as they are joined.
        joined = {j: pa.concat_arrays(chunks.pop(j)) for j in wanted}
        return replace(
            self.head,
            columns=[joined[j] if j in joined else pa.nulls(rows, TEXT) for j in range(width)],
            line_numbers=np.concatenate(line_numbers),
            stored_numbers={name: np.concatenate(parts) for name, parts in stored.items()},
        )

    def _slices(self, positions: Sequence[int]) -> Iterator[RawTable]:
        raw = self.head
        for start in range(0, len(raw.line_numbers), BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            yield replace(
                raw,
                names=[raw.names[j] for j in positions],
                columns=[raw.columns[j][rows] for j in positions],
                line_numbers=raw.line_numbers[rows],
                stored_numbers={name: values[rows] for name, values in raw.stored_numbers.items()},
            )
