"""Headers of several rows: groups above the names, and units, questions or types below them.

Training decides from the cells. Prediction must lose no row, so it follows the training file.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.io.layout.cell_types import (
    is_mostly_numbers_or_datetimes,
    is_number,
    is_number_or_datetime,
    is_plain_text,
)
from rocfront.io.layout.header_names import (
    NO_UNIT,
    HeaderRow,
    count_defects,
    is_index_row,
    name_parts,
)
from rocfront.io.layout.hints import LayoutHints
from rocfront.io.layout.rows import row_cells
from rocfront.schema.cells import Cells, caseless_key
from rocfront.schema.raw_table import RawTable

_MAX_HEADER_ROWS = 5
_MAX_TITLE_ROWS = 30
_SAMPLE_ROWS = 2000


@dataclass
class Header:
    """The rows that would be the header, if the table has one.

    Attributes
    ----------
    start, stop : int
        Their positions among the non-empty rows.
    names : list of str
        One for each column, possibly blank or repeated.
    joined : bool
        Whether the names were joined from several rows, which are then surely a header.
    parts : list of list of str
        Each column's cells in these rows, if there are several.
    """

    start: int
    stop: int
    names: list[str]
    joined: bool = False
    parts: list[list[str]] = field(default_factory=list)


def find_header(
    raw: RawTable,
    rows: NDArray[np.intp],
    start: int,
    merged: Mapping[int, Sequence[range]],
    hints: LayoutHints,
) -> Header:
    """Extend the header from ``rows[start]``, the first row below any titles.

    `merged` has the ranges of columns that are merged in each line of a worksheet.
    """
    top = _TopRows(raw, rows, merged)
    if hints.keep_all_rows:
        return _find_known_header(top, start, hints)
    stop = start + 1
    while stop < min(start + _MAX_HEADER_ROWS, len(rows) - 2) and _is_subheader(top, start, stop):
        stop += 1
    names = top[start].cells
    if stop > start + 1 or start:
        defects = count_defects(names, top.used)
        names_index = stop > start + 1 and not names[top.used[0]]
        if defects or (names_index and is_index_row(top[stop - 1], top.used)):
            while start and stop - start < _MAX_HEADER_ROWS and _groups_names(top, start, stop):
                start -= 1
            if stop > start + 1:
                return top.join(start, stop)
    parts = name_parts(top.between(start, stop), top.used) if stop > start + 1 else []
    return Header(start, stop, names, parts=parts)


class _TopRows:
    """The first non-empty rows of a raw table, converted as they are needed."""

    def __init__(
        self, raw: RawTable, rows: NDArray[np.intp], merged: Mapping[int, Sequence[range]]
    ) -> None:
        self.raw, self.rows, self._merged = raw, rows, merged
        self._converted: dict[int, HeaderRow] = {}
        self._used: list[int] = []

    def __getitem__(self, position: int) -> HeaderRow:
        if position not in self._converted:
            row = self.rows[position]
            merged = self._merged.get(int(self.raw.line_numbers[row]), ())
            self._converted[position] = HeaderRow(row_cells(self.raw, row), merged)
        return self._converted[position]

    @property
    def used(self) -> list[int]:
        """The positions of the columns that are not blank throughout the first rows."""
        if not self._used:
            columns = (cells.take(self.rows[:_SAMPLE_ROWS]) for cells in self.raw.columns)
            self._used = [j for j, c in enumerate(columns) if pc.any(pc.not_equal(c, "")).as_py()]
        return self._used

    def between(self, start: int, stop: int) -> list[HeaderRow]:
        return [self[position] for position in range(start, stop)]

    def join(self, start: int, stop: int) -> Header:
        parts = name_parts(self.between(start, stop), self.used)
        return Header(start, stop, [" ".join(cells) for cells in parts], True, parts)

    def data_below(self, position: int) -> NDArray[np.intp]:
        """Return some rows below `position`, from the first with a number if one is near."""
        near = range(position + 1, min(position + _MAX_HEADER_ROWS, len(self.rows)))
        first = next((p for p in near if any(map(is_number_or_datetime, self[p].cells))), None)
        return self.rows[first or position + 1 :][:_SAMPLE_ROWS]


def _groups_names(top: _TopRows, start: int, stop: int) -> bool:
    """Return whether the row above `start` is no title, but tells the names below it apart."""
    above, below = top.raw.line_numbers[top.rows[start - 1 : start + 1]]
    if below - above > 1 or top[start - 1].filled == top.used[:1]:
        return False
    with_it, without = (
        count_defects(top.join(s, stop).names, top.used) for s in (start - 1, start)
    )
    return with_it < without


def _precedes_import_ids(top: _TopRows, start: int, position: int) -> bool:
    """Return whether a row is in a header of Qualtrics, which ends with a third row of JSON."""
    last = start + 2
    return position <= last < len(top.rows) and top[last].cells[0].startswith('{"ImportId"')


def _is_subheader(top: _TopRows, start: int, position: int) -> bool:
    """Return whether a row is no data: none of its text recurs, and it is unlike the rows below."""
    if _precedes_import_ids(top, start, position):
        return True
    names, row = top[start].cells, top[position]
    numbers = []
    for j in row.filled:
        if is_number_or_datetime(row.cells[j]):
            # Years or waves may stand under the name of their group.
            if not _is_in_group(names, j):
                return False
            numbers.append(row.cells[j])
    if numbers and not _may_be_names(top, start, position, numbers):
        return False
    sample = _before_repeat(top, start, top.data_below(position))
    if all(row.cells[j] in NO_UNIT for j in row.filled):
        # A dash that recurs among text may be a class.
        columns = ((row.cells[j], top.raw.columns[j].take(sample)) for j in row.filled)
        return all(
            is_mostly_numbers_or_datetimes(below) or cell not in below.to_pylist()
            for cell, below in columns
        )
    evidence = 0
    for j in (j for j in row.filled if is_plain_text(row.cells[j])):
        below = top.raw.columns[j].take(sample)
        if (weight := _weigh(row.cells[j], below, names[j], _is_in_group(names, j))) is None:
            return False
        evidence += weight
    if evidence >= 2:
        return True
    if numbers:
        # The names outside the groups need no second row.
        others = [row.cells[j] for j in top.used[1:] if not _is_in_group(names, j)]
        is_closed = bool(others) or is_index_row(top[position + 1], top.used)
        return is_closed and not any(others)
    has_room = position > start + 1 or not any(names[j] for j in row.filled)
    return has_room and is_index_row(row, top.used) and is_plain_text(row.cells[row.filled[0]])


def _is_in_group(names: list[str], j: int) -> bool:
    """Return whether a column has no name, or shares it with a neighbour."""
    return not all(names[j : j + 2]) or names[j] in (*names[j + 1 : j + 2], *names[:j][-1:])


def _may_be_names(top: _TopRows, start: int, position: int, numbers: list[str]) -> bool:
    """Return whether a row's numbers may name columns that the rows above do not tell apart.

    They must recur from group to group, be years or dates, or stand beside a cell merged down.
    """
    names, cells = top.join(start, position).names, top[position].cells
    return bool(count_defects(names, top.used)) and (
        min(Counter(numbers).values()) > 1
        or all(re.fullmatch(r"(19|20)\d\d", cell) or not is_number(cell) for cell in numbers)
        or any(
            cell == name and is_plain_text(cell) for cell, name in zip(cells, names, strict=True)
        )
    )


def _before_repeat(top: _TopRows, start: int, sample: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the rows of `sample` up to a repeat of the header, as in files that were joined."""
    repeats = np.ones(len(sample), dtype=bool)
    for j in top[start].filled[:20]:
        cells = top.raw.columns[j].take(sample)
        repeats &= pc.equal(cells, top[start].cells[j]).to_numpy(zero_copy_only=False)
    has_numbers = any(is_mostly_numbers_or_datetimes(c.take(sample)) for c in top.raw.columns[:50])
    return sample[: np.argmax(repeats)] if repeats.any() and has_numbers else sample


def _weigh(cell: str, below: Cells, name: str, in_group: bool) -> int | None:
    """Return how strongly a cell of text suggests a header, or None if it shows a row of data."""
    values = set(map(caseless_key, pc.unique(below).to_pylist()))
    if caseless_key(cell) in values:
        # The column of a survey's check box holds that one answer, or blanks.
        return 1 if in_group and values == {"", caseless_key(cell)} else None
    if cell == name:
        return 2
    if is_mostly_numbers_or_datetimes(below):
        return 2 if len(below) >= 5 else 1
    return int(values != {""} and len(values) <= min(len(below) / 4, 20))


def _find_known_header(top: _TopRows, start: int, hints: LayoutHints) -> Header:
    """Return the rows that give the most names of the training file, and its rows below them."""
    known = set(map(caseless_key, hints.names)) if hints.has_header else set()
    header = Header(start, start + 1, top[start].cells)
    n_known = len(known.intersection(map(caseless_key, header.names)))
    if known and n_known < len(header.names):
        # A joined name has a space, so only those are worth a search.
        firsts = {name.split(" ")[0] for name in known if " " in name} - {""}
        for first in range(min(_MAX_TITLE_ROWS, len(top.rows)) if firsts else 0):
            if firsts.isdisjoint(caseless_key(cell).split(" ")[0] for cell in top[first].cells):
                continue
            for stop in range(first + 2, min(first + _MAX_HEADER_ROWS, len(top.rows)) + 1):
                joined = top.join(first, stop)
                if (count := len(known.intersection(map(caseless_key, joined.names)))) > n_known:
                    header, n_known = joined, count
    further = range(header.stop, min(header.start + _MAX_HEADER_ROWS, len(top.rows)))
    header.stop += len([*takewhile(lambda p: _is_known_subheader(top, header, p, hints), further)])
    return header


def _is_known_subheader(top: _TopRows, header: Header, position: int, hints: LayoutHints) -> bool:
    if _precedes_import_ids(top, header.start, position):
        return True
    cells = top[position].cells
    if hints.subheaders is not None:
        trained = hints.subheaders[position - header.start - 1 :][:1]
        filled = tuple(filter(None, cells))
        return filled in trained or any(
            set(filled) <= set(row) and any(map(is_plain_text, filled)) for row in trained
        )
    # Without that record, a row of units needs text above two columns of numbers.
    if any(map(is_number_or_datetime, cells)) or position + 2 >= len(top.rows):
        return False
    sample = top.data_below(position)
    pairs = [(c, top.raw.columns[j].take(sample)) for j, c in enumerate(cells) if is_plain_text(c)]
    return sum(is_mostly_numbers_or_datetimes(below) for _, below in pairs) >= 2 and not any(
        pc.any(pc.equal(below, cell)).as_py() for cell, below in pairs
    )
