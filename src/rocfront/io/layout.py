"""Locating the table among the rows of delimited text or of a worksheet.

A row at the top or the bottom is data unless it is unlike the other rows. Above the data stand
sparse rows (titles), and rows whose cells do not fit their columns (the header, with its groups and
units). Below it stand totals and notes, which have no label. Every skipped row is reported, and a
first row that could be either names or data is an error.

Prediction must lose no row. It looks for the training file's header, and keeps all rows below it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from rocfront.errors import RocfrontError
from rocfront.messages import Message, note, warning
from rocfront.schema.categories import canonical_label
from rocfront.schema.cells import NUMERIC_MARKERS, Mask, caseless_key, to_mask
from rocfront.schema.layouts import clock_layout, date_layout
from rocfront.schema.number_format import CURRENCY, number_pattern
from rocfront.schema.options import LayoutHints, ReadOptions
from rocfront.schema.raw_table import EMPTY_MESSAGE, RawTable

SAMPLE_ROWS = 1000
"""The number of leading rows from which the layout is detected."""

_MAX_SKIPPED_ROWS = 30
_MAX_HEADER_ROWS = 5
_EDGE_COLUMNS = 100
_NUMBER = re.compile("|".join(number_pattern(m, f"{CURRENCY}|%", censored=True) for m in ".,"))
_NO_UNIT = re.compile(r"--?|–|—|Unnamed: \d+_level_\d+")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
_NOTE = re.compile(r"^[#%*(]|: ")


@dataclass
class Row:
    """The trimmed cells of one row, with the lines of the file on which it starts and ends."""

    line: int
    last_line: int
    cells: list[str]

    def __getitem__(self, j: int) -> str:
        return self.cells[j] if j < len(self.cells) else ""

    @cached_property
    def filled(self) -> list[int]:
        """The positions of the cells that are not blank."""
        return [j for j, cell in enumerate(self.cells) if cell]

    @property
    def text(self) -> str:
        """The filled cells, joined for a message."""
        return " ".join(filter(None, self.cells))

    @property
    def starts_with_text(self) -> bool:
        """Whether the first filled cell is neither a number, a date nor a missing-value marker."""
        return is_plain_text(self.cells[self.filled[0]])

    def is_apart_from(self, above: "Row") -> bool:
        """Return whether other lines, such as blank ones, lie between `above` and this row."""
        return self.line > above.last_line + 1


@dataclass
class Header:
    """What stands above the data.

    Attributes
    ----------
    rows : list of Row
        The rows of the header. A table without a header has none.
    names : list of str
        One for each column, possibly blank or repeated.
    data_line : int
        The first line below the titles and the header.
    parts : list of list of str
        Each column's cells in a header of several rows.
    """

    rows: list[Row]
    names: list[str]
    data_line: int
    parts: list[list[str]] = field(default_factory=list)


def is_number(cell: str) -> bool:
    """Return whether a cell is a number with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def is_number_or_datetime(cell: str) -> bool:
    """Return whether a cell is a number, a date or a time of day."""
    if is_number(cell):
        return True
    if not re.search(r"\d\d", cell):
        return False
    layout = date_layout(cell, True)
    # A month or a quarter, such as Jan 2024, often names a column.
    return bool(clock_layout(cell) or (layout and ("%d" in layout or layout == "%Y-%m")))


def is_plain_text(cell: str) -> bool:
    """Return whether a cell is neither a number, a date, a time nor a missing-value marker."""
    return cell.lower() not in NUMERIC_MARKERS and not is_number_or_datetime(cell)


def _is_numeric(cells: Sequence[str]) -> bool:
    """Return whether at least 75% of a column's first values are numbers, dates or times."""
    values = [cell for cell in cells[:60] if cell.lower() not in NUMERIC_MARKERS]
    return bool(values) and sum(map(is_number_or_datetime, values)) >= 0.75 * len(values)


def mode(counts: Iterable[int]) -> int:
    """Return the most frequent count, the larger one in a tie, or 0 if there is none."""
    frequencies = Counter(counts)
    return max(frequencies, key=lambda count: (frequencies[count], count), default=0)


class _Column:
    """The cells of one column below a row that may belong to the header."""

    def __init__(self, rows: Sequence[Row], j: int) -> None:
        cells = [row[j] for row in rows]
        self.is_numeric = _is_numeric(cells)
        self.values = set(map(caseless_key, set(cells)))
        self.is_discrete = self.values != {""} and len(self.values) <= min(len(cells) / 2, 20)

    def __contains__(self, cell: str) -> bool:
        return caseless_key(cell) in self.values


class _Top:
    """The first rows that are not blank. Methods take positions among them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [row for row in rows if any(row.cells)]
        if not self.rows:
            raise RocfrontError(EMPTY_MESSAGE)
        self.width = max(len(row.cells) for row in self.rows)
        self.usual_width = mode(len(row.cells) for row in self.rows)
        self.usual_filled = mode(len(row.filled) for row in self.rows[:200])
        self.used = [j for j in range(self.width) if any(row[j] for row in self.rows)]

    def data_below(self, start: int, position: int) -> list[Row]:
        """Return the data below `position`, if the header's first row is at `start`."""
        names = self.rows[start]
        below = [row for row in self.rows[position + 1 :] if len(row.cells) >= self.usual_width]
        others = [row for row in below if row.cells != names.cells]
        near = others[: _MAX_HEADER_ROWS - 1]
        first = next((row for row in near if any(map(is_number_or_datetime, row.cells))), None)
        if first is None or not self.count_text_above_numbers(names, others):
            return below
        # Files that were concatenated repeat their header.
        repeat = next((row.line for row in below if row.cells == names.cells), np.inf)
        return [row for row in others if first.line <= row.line < repeat] or others

    def count_text_above_numbers(self, row: Row, below: Sequence[Row]) -> int:
        """Count the cells of text above numeric columns, up to two."""
        count = 0
        for j in _edges(row.filled):
            count += is_plain_text(row[j]) and _is_numeric([other[j] for other in below[:60]])
            if count == 2:
                break
        return count

    def count_defects(self, names: Sequence[str]) -> int:
        """Count the used columns that repeat a name or have none. The first may be an index."""
        given = [names[j] for j in self.used if names[j] or j != self.used[0]]
        return len(given) - len(set(given) - {""})

    def is_index_row(self, row: Row) -> bool:
        """Return whether only the first cells are filled, as where pandas names an index."""
        count = len(row.filled)
        return row.filled == self.used[:count] and 2 * count < len(self.used)

    def parts(self, start: int, stop: int) -> list[list[str]]:
        """Return each column's distinct header cells from the top down, with its groups."""
        rows = self.rows[start:stop]
        levels = [[row[j] for j in range(self.width)] for row in rows]
        if len(rows) > 1:
            levels = [["" if _NO_UNIT.fullmatch(c) else c for c in cells] for cells in levels]
        for depth in range(len(rows) - 1):
            self._extend_groups(levels, depth)
        parts = [list(dict.fromkeys(filter(None, cells))) for cells in zip(*levels, strict=True)]
        if len(rows) > 2 and self.is_index_row(rows[-1]):
            # Above the index's name stand the names of the header's levels.
            for j in rows[-1].filled:
                parts[j] = parts[j][-1:]
        return parts

    def names(self, start: int, stop: int) -> list[str]:
        """Return the names that these rows give when they are joined."""
        return [" ".join(cells) for cells in self.parts(start, stop)]

    def _extend_groups(self, levels: list[list[str]], depth: int) -> None:
        """Extend each cell over the blanks to its right, which is how text shows a merged cell."""
        cells = levels[depth]
        if any(cell and cell == after for cell, after in pairwise(cells)):
            return
        below = [next(filter(None, lower), "") for lower in zip(*levels[:depth:-1], strict=True)]
        counts = Counter(below)
        first = None
        for j in self.used:
            if cells[j]:
                first = j
            elif (
                first is not None
                and below[first] not in ("", cells[first])
                and below[j]
                and all(above[j] == above[first] for above in levels[:depth])
                # Where the groups repeat their names, a name of its own lies outside them.
                and not counts[below[j]] == 1 < counts[below[first]]
            ):
                cells[j] = cells[first]
            else:
                first = None


class _Extent(NamedTuple):
    """Positions among the first rows, on the assumption that there is a header.

    Attributes
    ----------
    first : int
        The first row below the titles. The data starts there if there is no header after all.
    start, stop : int
        The header, which may include rows above `first` that name groups of columns.
    names_stop : int
        The end of the rows that give the names. Those below hold units or descriptions.
    """

    first: int
    start: int
    names_stop: int
    stop: int


def _edges(positions: list[int]) -> list[int]:
    """Return the columns at both ends, which are all that is examined of a wide table."""
    return sorted({*positions[:_EDGE_COLUMNS], *positions[-_EDGE_COLUMNS:]})


def find_header(
    raw: RawTable, rows: Sequence[Row], options: ReadOptions, hints: LayoutHints
) -> Header:
    """Find the titles and the header among a file's first rows, and record them in `raw`."""
    top = _Top(rows)
    max_titles = _MAX_SKIPPED_ROWS if options.skip is None else 0
    if hints.keep_all_rows:
        first, start, names_stop, stop = _follow_training(top, max_titles, hints)
    else:
        first, start, names_stop, stop = _detect_rows(top, max_titles)
    is_joined = names_stop > start + 1
    if options.header is None:
        raw.has_header = is_joined or _has_header(raw, top, start, stop, hints)
    else:
        raw.has_header = options.header
    if not raw.has_header:
        _report_titles(raw, top.rows[:first], top.rows[first])
        raw.notices.append(
            note("no-header", "There is no header, so the columns are col1, col2 and so on.")
        )
        data_line = top.rows[first].line if first else rows[0].line
        return Header([], [""] * top.width, data_line)
    _report_titles(raw, top.rows[:start], top.rows[start])
    header_rows = top.rows[start:stop]
    _report_subheaders(raw, header_rows, is_joined)
    parts = top.parts(start, stop) if len(header_rows) > 1 else []
    return Header(header_rows, top.names(start, names_stop), header_rows[-1].last_line + 1, parts)


def _detect_rows(top: _Top, max_titles: int) -> _Extent:
    """Locate a training file's header. Its rows are joined if names are blank or repeat."""
    first = _count_titles(top, max_titles)
    stop = first + 1
    last_stop = min(first + _MAX_HEADER_ROWS, len(top.rows) - 2)
    while stop < last_stop and _is_subheader(top, first, stop):
        stop += 1
    names = top.names(first, first + 1)
    names_index = not names[top.used[0]] and top.is_index_row(top.rows[stop - 1])
    if not top.count_defects(names) and not names_index:
        return _Extent(first, first, first + 1, stop)
    start = first
    while start and stop - start < _MAX_HEADER_ROWS and _groups_names(top, start, stop):
        start -= 1
    return _Extent(first, start, stop, stop)


def _count_titles(top: _Top, max_titles: int) -> int:
    """Count the rows above a full row of names that have less than it, or else the sparse ones."""
    rows = top.rows
    limit = min(max_titles, len(rows) - 1)
    limit = next((i for i in range(limit) if _ends_with_category(top, i)), limit)
    for i in range(1, min(limit + 1, len(rows) - 1)):
        filled = rows[i].filled
        is_below_titles = all(len(row.filled) < len(filled) for row in rows[:i])
        if (
            (is_below_titles or (i == 1 and rows[1].is_apart_from(rows[0])))
            and len(filled) >= top.usual_filled
            and all(is_plain_text(rows[i][j]) for j in filled)
            and _are_names(rows[i], top.data_below(i, i), None)
        ):
            return i
    return next((i for i in range(limit) if not _is_sparse_title(top, i)), limit)


def _ends_with_category(top: _Top, position: int) -> bool:
    """Return whether a row's last cell is text that recurs in its column, as a label does."""
    row = top.rows[position]
    j = row.filled[-1]
    same = [other for other in top.rows[position + 1 :] if other[j] == row[j]]
    recurrences = sum(len(other.filled) > 1 for other in same)
    return len(row.cells) >= top.usual_width and is_plain_text(row[j]) and recurrences > 1


def _is_sparse_title(top: _Top, position: int) -> bool:
    """Return whether a row starts with text, and has far fewer cells than the table's rows."""
    row, following = top.rows[position : position + 2]
    if not row.starts_with_text:
        return False
    is_sparse = len(row.filled) <= max(top.usual_filled / 2, 1) < top.usual_filled
    if len(row.cells) < top.usual_width:
        return is_sparse or len(row.filled) <= 2 or len(row.cells) < top.usual_width - 1
    # A spreadsheet pads its titles. One of several cells must precede a gap or another title.
    is_before_title = following.starts_with_text and len(following.filled) < top.usual_filled
    return is_sparse and (len(row.filled) == 1 or following.is_apart_from(row) or is_before_title)


def _groups_names(top: _Top, start: int, stop: int) -> bool:
    """Return whether the row above `start` is no title, but tells the names below it apart."""
    above = top.rows[start - 1]
    if top.rows[start].is_apart_from(above) or above.filled == top.used[:1]:
        return False
    return top.count_defects(top.names(start - 1, stop)) < top.count_defects(top.names(start, stop))


def _is_in_qualtrics_header(top: _Top, start: int, position: int) -> bool:
    """Return whether a row is in a header that ends, as Qualtrics' does, with a row of JSON."""
    last = start + 2
    return position <= last < len(top.rows) and top.rows[last][0].startswith('{"ImportId"')


def _is_subheader(top: _Top, start: int, position: int) -> bool:
    """Return whether a row below the names is no data: none of its cells fits its column."""
    if _is_in_qualtrics_header(top, start, position):
        return True
    names = top.rows[start]
    row = top.rows[position]
    if any(is_number_or_datetime(row[j]) and not _is_in_group(names, j) for j in row.filled):
        return False
    numbers = list(filter(is_number_or_datetime, row.cells))
    if numbers and not _may_be_names(top, start, position, numbers):
        return False
    below = top.data_below(start, position)
    is_dashes = all(_NO_UNIT.fullmatch(row[j]) for j in row.filled)
    evidence = 0
    for j in _edges([j for j in row.filled if is_dashes or is_plain_text(row[j])]):
        column = _Column(below, j)
        # The column of a survey's check box holds that one answer, or blanks.
        is_check_box = _is_in_group(names, j) and column.values == {"", caseless_key(row[j])}
        if row[j] in column and not is_check_box and not (is_dashes and column.is_numeric):
            return False
        if row[j] == names[j] or (column.is_numeric and len(below) >= 5):
            evidence += 2
        elif column.is_numeric or (column.is_discrete and len(column.values) <= len(below) / 4):
            evidence += 1
    if is_dashes or evidence >= 2:
        return True
    if numbers:
        # The names outside the groups need no second row.
        others = [row[j] for j in top.used[1:] if not _is_in_group(names, j)]
        return not any(others) and (bool(others) or top.is_index_row(top.rows[position + 1]))
    has_room = position > start + 1 or not any(names[j] for j in row.filled)
    return has_room and top.is_index_row(row) and row.starts_with_text


def _is_in_group(names: Row, j: int) -> bool:
    """Return whether a column has no name, or shares it with a neighbour."""
    neighbourhood = names.cells[max(j - 1, 0) : j + 2]
    return not all(names.cells[j : j + 2]) or neighbourhood.count(names[j]) > 1


def _may_be_names(top: _Top, start: int, position: int, numbers: list[str]) -> bool:
    """Return whether a row's numbers, such as years or waves, may name the columns of groups."""
    names = top.names(start, position)
    row = top.rows[position]
    recur = min(Counter(numbers).values()) > 1
    are_dates = all(re.fullmatch(r"(19|20)\d\d", cell) or not is_number(cell) for cell in numbers)
    is_merged_down = any(row[j] == names[j] and is_plain_text(row[j]) for j in row.filled)
    return top.count_defects(names) > 0 and (recur or are_dates or is_merged_down)


def _follow_training(top: _Top, max_titles: int, hints: LayoutHints) -> _Extent:
    """Locate the header at prediction: the rows that give the most names of training."""
    candidates = range(min(max_titles + 1, len(top.rows)))
    # A row that has the table's cells is never taken for a title, however few of them are filled.
    start = next((i for i in candidates if len(top.rows[i].cells) >= top.usual_width), 0)
    names_stop = start + 1
    most = 0
    for i in candidates if hints.has_header else ():
        for j in range(i + 1, min(i + 1 + len(hints.subheaders or ()), len(top.rows)) + 1):
            names = top.names(i, j)
            count = len(hints.keys.intersection(map(caseless_key, names)))
            # One name among other cells may be a category, and the rows above it would be lost.
            is_sure = count > 1 or count == sum(map(bool, names))
            if count > most and (i == 0 or (is_sure and _are_known_names(names, hints))):
                most = count
                start = i
                names_stop = j
    stop = names_stop
    last_stop = min(start + _MAX_HEADER_ROWS, len(top.rows))
    while stop < last_stop and _is_known_subheader(top, start, stop, hints):
        stop += 1
    return _Extent(start, start, names_stop, stop)


def _are_known_names(cells: Sequence[str], hints: LayoutHints) -> bool:
    """Return whether a row has so many names of training that it cannot be data."""
    keys = {caseless_key(cell) for cell in cells if cell}
    known = keys & hints.keys
    words = sum(map(is_plain_text, known))
    # A file for prediction may have any number of further columns.
    if words > 1 or words == len(hints.names) > 0:
        return True
    return 2 * words >= len(keys) or len(known) > max(1, 0.9 * len(keys))


def _is_known_subheader(top: _Top, start: int, position: int, hints: LayoutHints) -> bool:
    """Return whether the training file had this row below its names."""
    if _is_in_qualtrics_header(top, start, position):
        return True
    row = top.rows[position]
    if hints.subheaders is None:
        # The model knows no file. A row of units then needs text above two columns of numbers.
        below = top.rows[position + 1 :]
        is_units = len(below) >= 2 and top.count_text_above_numbers(row, below) == 2
        return is_units and _is_subheader(top, start, position)
    if position - start > len(hints.subheaders):
        return False
    trained = hints.subheaders[position - start - 1]
    filled = tuple(filter(None, row.cells))
    return filled == trained or (set(filled) <= set(trained) and any(map(is_plain_text, filled)))


def _has_header(raw: RawTable, top: _Top, start: int, stop: int, hints: LayoutHints) -> bool:
    """Return whether the row at `start` holds names, or raise an error if that is ambiguous."""
    row = top.rows[start]
    if _are_known_names(row.cells, hints):
        return True
    below = top.data_below(start, stop - 1)
    if hints.names and not hints.has_header:
        return top.count_text_above_numbers(row, below) > 0 and bool(_are_names(row, below, None))
    verdict = _are_names(row, below, hints.target)
    if verdict is None:
        template = (
            "{place:words} could be the columns' names or a row of data: {cells:cells}. Set "
            "{header:option} to true or false."
        )
        place = raw.describe_line(row.line).capitalize()
        raise RocfrontError(Message(template, place=place, cells=row.cells))
    return verdict


def _are_names(row: Row, below: Sequence[Row], target: object) -> bool | None:
    """Weigh the cells that fit their columns against those that do not. None is inconclusive."""
    if not below:
        return not any(map(is_number_or_datetime, row.cells))
    numbers = []
    seen_numbers = 0
    text_above_numbers = 0
    recurring_text = 0
    new_categories = 0
    for j in _edges([j for j in row.filled if row[j].lower() not in NUMERIC_MARKERS]):
        column = _Column(below, j)
        if column.is_numeric and is_number_or_datetime(row[j]):
            numbers.append(row[j])
            seen_numbers += row[j] in column
        elif row[j] in column:
            recurring_text += 1
        else:
            text_above_numbers += column.is_numeric
            new_categories += column.is_discrete
    names_target = isinstance(target, str) and is_plain_text(target)
    names_target = names_target and caseless_key(str(target)) in map(caseless_key, row.cells)
    if names_target and not recurring_text:
        return True
    # Without names, pandas writes the columns' positions.
    are_positions = all(row[j] == str(position) for position, j in enumerate(row.filled))
    if are_positions and len(row.filled) >= 3 and seen_numbers < len(numbers):
        return True
    for_names = 2 * text_above_numbers + new_categories
    for_data = recurring_text + len(numbers)
    if not seen_numbers and _is_monotonic(numbers):
        # Years or wavelengths may be names. Two numbers are often in order by chance.
        for_data = recurring_text + (len(numbers) == 2)
    if for_names > 2 * for_data:
        return True
    is_like_data = not text_above_numbers and new_categories <= recurring_text
    return False if is_like_data and for_data > 1.5 * new_categories else None


def _is_monotonic(cells: Sequence[str]) -> bool:
    try:
        steps = np.diff([float(cell.replace(",", ".")) for cell in cells])
    except ValueError:
        return False
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def _report_titles(raw: RawTable, titles: Sequence[Row], first: Row) -> None:
    """Report the skipped titles, or raise an error if the last may be a short row of data."""
    if not titles:
        return
    last = titles[-1]
    is_adjacent = not first.is_apart_from(last)
    if not raw.has_header and is_adjacent and len(last.filled) > 1 and last.text[0] != "#":
        template = (
            "{place:words} has fewer cells than the rows below it. Complete it, or if it is a "
            "title, set {skip:option} to {line}."
        )
        place = raw.describe_line(last.line).capitalize()
        raise RocfrontError(Message(template, place=place, line=last.last_line))
    template = (
        "Skipped {count:# line} above the table, from {text:cell}. Set {skip:option} to skip "
        "another number."
    )
    notice = note if raw.has_header else warning
    raw.notices.append(notice("titles", template, count=len(titles), text=titles[0].text))


def _report_subheaders(raw: RawTable, rows: Sequence[Row], is_joined: bool) -> None:
    """Record the header's rows below its first, and say what became of them."""
    raw.subheaders = tuple(tuple(filter(None, row.cells)) for row in rows[1:])
    if is_joined:
        template = "The columns' names were joined from {count} rows, starting at {place:words}."
        place = raw.describe_line(rows[0].line)
        raw.notices.append(note("joined-header", template, count=len(rows), place=place))
        return
    for row in rows[1:]:
        template = "Skipped {place:words} as a row of units or descriptions: {text:cell}."
        place = raw.describe_line(row.line)
        raw.notices.append(warning("subheader", template, place=place, text=row.text))


def is_footnote(raw: RawTable, row: Row, is_after_gap: bool, hints: LayoutHints) -> bool:
    """Return whether a last line that lacks the table's cells is a note, not a truncated row."""
    first = row[row.filled[0]]
    is_marked = is_after_gap or bool(_NOTE.search(first))
    if hints.keep_all_rows:
        return is_marked and len(row.cells) == 1
    is_below_numbers = _is_numeric(raw.columns[0][:60].to_pylist())
    is_remark = len(row.cells) == 1 and (is_below_numbers or len(first.split()) >= 3)
    return is_plain_text(first) and (is_marked or is_remark or bool(_TOTAL.fullmatch(first)))


def report_footer(raw: RawTable, footer: Sequence[Row]) -> None:
    """Warn of the rows that were skipped below the table."""
    template = "Skipped {count:# line} below the table, from {place:words}: {text:cell}."
    place = raw.describe_line(footer[0].line)
    notice = warning("footer", template, count=len(footer), place=place, text=footer[0].text)
    raw.add_once(notice)


def drop_non_data(raw: RawTable, header: Header, target: object) -> None:
    """Drop the blank rows, the repeats of the header and the footer of a whole training table."""
    repeats = np.zeros(len(raw.line_numbers), dtype=bool)
    if any(map(is_plain_text, header.names)):
        for row in header.rows:
            repeats |= _equal_rows(raw, row)
    if repeats.any():
        template = "Skipped {count:# repeat} of the header."
        raw.notices.append(note("repeated-header", template, count=int(repeats.sum())))
    raw.filter_rows(~repeats & ~_equal_rows(raw, Row(0, 0, [])))
    count = len(raw.line_numbers)
    footer: list[Row] = []
    for i in reversed(range(max(1, count - _MAX_SKIPPED_ROWS), count)):
        line = int(raw.line_numbers[i])
        row = Row(line, line, [cells[i].as_py() for cells in raw.columns])
        if not _is_footer(raw, header, row, i, target):
            break
        footer.insert(0, row)
    if footer:
        report_footer(raw, footer)
        raw.filter_rows(np.arange(count) < count - len(footer))


def _equal_rows(raw: RawTable, row: Row) -> Mask:
    """Return a mask of the rows that have the cells of `row`."""
    equal = np.ones(len(raw.line_numbers), dtype=bool)
    for j, cells in enumerate(raw.columns):
        if not equal.any():
            break
        equal &= to_mask(pc.equal(cells, row[j]))
    return equal


def _is_footer(raw: RawTable, header: Header, row: Row, index: int, target: object) -> bool:
    """Return whether a last row is a total or is sparse, starts with new text, and has no label."""
    first = row.filled[0]
    used = [j for j, cells in enumerate(raw.columns) if header.names[j] or cells[0].as_py()]
    is_sparse = len(row.filled) <= len(used) / 2
    if not is_plain_text(row[first]) or not (is_sparse or _TOTAL.fullmatch(row[first])):
        return False
    if pc.any(pc.equal(raw.columns[first][:index], row[first])).as_py():
        return False
    j = _target_position(header, range(used[0], used[-1] + 1), target)
    labels = map(canonical_label, pc.unique(raw.columns[j][:index]).to_pylist())
    return row[j].lower() in NUMERIC_MARKERS or canonical_label(row[j]) not in labels


def _target_position(header: Header, columns: range, target: object) -> int:
    """Return the column that `target` names or numbers, or else the last."""
    key = caseless_key(str(target))
    for j in columns if target is not None else ():
        names = [header.names[j] or f"col{j - columns[0] + 1}", *(row[j] for row in header.rows)]
        if key in map(caseless_key, names):
            return j
    return columns[int(key) % len(columns)] if re.fullmatch(r"-?\d{1,9}", key) else columns[-1]


def drop_blank_columns(raw: RawTable, header: Header, hints: LayoutHints) -> list[int]:
    """Drop the columns without a name or a value, name the others, and return their positions."""
    kept = [
        j
        for j, cells in enumerate(raw.columns)
        if header.names[j]
        or pc.any(pc.not_equal(cells, "")).as_py()
        or (raw.has_header and f"col{j + 1}" in hints.names)
    ]
    if kept and not raw.has_header:
        # Columns are known by position, and a blank one may hold missing values.
        first = kept[0] if raw.separator is None else 0
        stop = min(max(kept[-1] + 1, first + len(hints.names)), len(raw.columns))
        first = max(0, min(first, stop - len(hints.names)))
        kept = list(range(first, stop))
    raw.columns = [raw.columns[j] for j in kept]
    name_columns(raw, header, kept)
    return kept


def name_columns(raw: RawTable, header: Header, kept: Sequence[int]) -> None:
    """Name the columns of `raw`, which are those at the positions `kept` in the file."""
    if not raw.has_header:
        raw.names = [f"col{j + 1}" for j in range(len(kept))]
        return
    raw.set_names([header.names[j] for j in kept])
    if header.parts:
        raw.header_cells = {name: header.parts[j] for name, j in zip(raw.names, kept, strict=True)}
