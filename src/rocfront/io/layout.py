"""Locating the table among the rows of delimited text or of a worksheet.

A cell fits its column if it is a number among numbers, a date among dates, or text that occurs
again below it.

- The header starts at a row of names, whose cells do not fit. It includes the following rows in
  which no cell fits. The shorter rows above it are titles.
- The footer is the last rows that have no label and read as totals or notes.

Every skipped row is reported, and a first row that could be either names or data is an error.
Prediction must lose no row. It looks for the training file's header, and keeps all rows below it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from rocfront.arrays import Booleans
from rocfront.errors import RocfrontError
from rocfront.messages import Message, note, warning
from rocfront.schema.categories import canonical_label
from rocfront.schema.cells import NUMERIC_MARKERS, caseless_key, to_mask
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
_NO_UNIT = re.compile(r"-+|–|—|Unnamed: \d+_level_\d+")
_YEAR = re.compile(r"(19|20)\d\d")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
_NOTE = re.compile(r"^[#%*(`]|:( |$)")


@dataclass
class Row:
    """The trimmed cells of one row, and the line of the file on which it starts."""

    line: int
    cells: list[str]

    def __getitem__(self, j: int) -> str:
        return self.cells[j] if j < len(self.cells) else ""

    @cached_property
    def filled(self) -> list[int]:
        """The positions of the cells that are not blank."""
        return [j for j, cell in enumerate(self.cells) if cell]

    @cached_property
    def text(self) -> str:
        """The filled cells, joined for a message."""
        return " ".join(filter(None, self.cells))

    def is_apart_from(self, above: "Row") -> bool:
        """Return whether other lines, such as blank ones, lie between `above` and this row."""
        return self.line > above.line + above.text.count("\n") + 1


class Header(NamedTuple):
    """What stands above the data.

    Attributes
    ----------
    rows : list of Row
        The rows of the header. A table without a header has none.
    names : list of str
        One for each column, possibly blank or repeated.
    parts : list of list of str
        Each column's cells in the header.
    data_line : int
        The rows that start on this line or below it are the data.
    """

    rows: list[Row]
    names: list[str]
    parts: list[list[str]]
    data_line: int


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


def _is_text(cell: str) -> bool:
    """Return whether a cell is neither a number, a date, a time nor a missing-value marker."""
    return cell.lower() not in NUMERIC_MARKERS and not is_number_or_datetime(cell)


def mode(counts: Iterable[int]) -> int:
    """Return the most frequent count, the larger one in a tie, or 0 if there is none."""
    frequencies = Counter(counts)
    return max(frequencies, key=lambda count: (frequencies[count], count), default=0)


class _Fit(NamedTuple):
    """The positions of a row's cells, by how they compare with the cells below them."""

    numbers: list[int]
    recurring_text: list[int]
    text_above_numbers: list[int]
    new_categories: list[int]


class _Top:
    """The first rows that are not blank. Methods take positions among them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [row for row in rows if any(row.cells)]
        if not self.rows:
            raise RocfrontError(EMPTY_MESSAGE)
        self.width = max(len(row.cells) for row in self.rows)
        self.usual_width = mode(len(row.cells) for row in self.rows)
        self.used = [j for j in range(self.usual_width) if any(row[j] for row in self.rows)]

    def below(self, position: int) -> list[Row]:
        """Return the later rows that have the table's cells."""
        return [row for row in self.rows[position + 1 :] if len(row.cells) >= self.usual_width]

    def fit(self, position: int) -> _Fit:
        """Compare a row with those below it."""
        row = self.rows[position]
        below = self.below(position)
        # Files that were concatenated repeat their header.
        others = [one for one in below if one.cells != row.cells]
        fit = _compare(row, others)
        return fit if fit.text_above_numbers or others == below else _compare(row, below)

    def parts(self, start: int, stop: int) -> list[list[str]]:
        """Return each column's distinct header cells from the top down, with its groups."""
        rows = self.rows[start:stop]
        levels = [[row[j] for j in range(self.width)] for row in rows]
        if len(rows) > 1:
            levels = [["" if _NO_UNIT.fullmatch(c) else c for c in cells] for cells in levels]
        for depth in range(len(rows) - 1):
            self._extend_groups(levels, depth)
        parts = [list(dict.fromkeys(filter(None, cells))) for cells in zip(*levels, strict=True)]
        if len(rows) > 2 and rows[-1].filled == self.used[:1]:
            # pandas names the index in a row of its own, below the names of the header's levels.
            parts[self.used[0]] = [rows[-1].text]
        return parts

    def names(self, start: int, stop: int) -> list[str]:
        """Return the names that these rows give when they are joined."""
        return [" ".join(cells) for cells in self.parts(start, stop)]

    def count_defects(self, start: int, stop: int) -> int:
        """Count the columns that these rows give no name of their own. An index needs none."""
        names = self.names(start, stop)
        given = [names[j] for j in self.used if names[j] or j != self.used[0]]
        return len(given) - len(set(given) - {""})

    def _extend_groups(self, levels: list[list[str]], depth: int) -> None:
        """Extend each cell over the blanks to its right, which is how text shows a merged cell."""
        cells = levels[depth]
        if any(cell and cell == after for cell, after in pairwise(cells)):
            return
        below = [next(filter(None, lower), "") for lower in zip(*levels[:depth:-1], strict=True)]
        counts = Counter(below)
        for left, j in pairwise(self.used):
            # Where the groups repeat their names, a name of its own lies outside them.
            is_outside = counts[below[j]] == 1 < counts[below[left]]
            if not cells[j] and below[j] and below[left] and not is_outside:
                cells[j] = cells[left]


def _compare(row: Row, below: Sequence[Row]) -> _Fit:
    """Sort a row's cells. Of a wide table, only the columns at both ends are examined."""
    fit = _Fit([], [], [], [])
    given = [j for j in row.filled if row[j].lower() not in NUMERIC_MARKERS]
    for j in sorted({*given[:_EDGE_COLUMNS], *given[-_EDGE_COLUMNS:]}):
        cells = [one[j] for one in below if one[j].lower() not in NUMERIC_MARKERS]
        values = set(map(caseless_key, set(cells)))
        is_numeric = _is_numeric(cells)
        is_value = is_number_or_datetime(row[j])
        # A date above numbers is a name, except in a title such as "Exported, 2024-01-05".
        is_dated_name = (
            is_value and not is_number(row[j]) and len(given) > 2 and all(map(is_number, cells))
        )
        if is_value and ((is_numeric and not is_dated_name) or not cells):
            fit.numbers.append(j)
        elif caseless_key(row[j]) in values:
            fit.recurring_text.append(j)
        else:
            if is_numeric:
                fit.text_above_numbers.append(j)
            if 0 < len(values) <= min(len(cells) / 2, 20):
                fit.new_categories.append(j)
    return fit


def _is_numeric(cells: Sequence[str]) -> bool:
    """Return whether 75% of a column's values are numbers, dates or times, from the first on."""
    is_value = list(map(is_number_or_datetime, cells[:60]))
    if not any(is_value[:_MAX_HEADER_ROWS]):
        return False
    return float(np.mean(is_value[is_value.index(True) :])) >= 0.75


def find_header(
    raw: RawTable, rows: Sequence[Row], options: ReadOptions, hints: LayoutHints
) -> Header:
    """Find the titles and the header among a file's first rows, and record them in `raw`."""
    top = _Top(rows)
    max_titles = _MAX_SKIPPED_ROWS if options.skip is None else 0
    if hints.keep_all_rows:
        start, names_stop, stop = _follow_training(top, max_titles, hints)
    else:
        start, names_stop, stop = _detect_header(top, max_titles)
    if options.header is None:
        raw.has_header = _has_header(raw, top, start, stop, hints)
    else:
        raw.has_header = options.header
    if start:
        template = (
            "Skipped {count:# line} above the table, from {text:cell}. Set {skip:option} to skip "
            "another number."
        )
        notice = note if raw.has_header else warning
        raw.notices.append(notice("titles", template, count=start, text=top.rows[0].text))
    if not raw.has_header:
        _report_no_header(raw, top.rows[start], options.header is None and not hints.names)
        return Header([], [""] * top.width, [], top.rows[start].line if start else rows[0].line)
    for row in top.rows[names_stop:stop]:
        template = "Skipped {place:words} as a row of units or descriptions: {text:cell}."
        place = raw.describe_line(row.line)
        raw.notices.append(warning("subheader", template, place=place, text=row.text))
    header = top.rows[start:stop]
    raw.subheaders = tuple(tuple(filter(None, row.cells)) for row in header[1:])
    return Header(header, top.names(start, names_stop), top.parts(start, stop), header[-1].line + 1)


def _report_no_header(raw: RawTable, first: Row, is_detected: bool) -> None:
    """Note that there is no header, and warn if the first row could as well be names.

    A column may be named after one of its values, as "spam" is above "ham" and "spam".
    """
    text = "There is no header, so the columns are col1, col2 and so on."
    raw.notices.append(note("no_header", text))
    words = {first[j] for j in first.filled if _is_text(first[j])}
    if is_detected and len(words) == len(first.filled):
        template = (
            "Read {place:words} as data, since its words occur again below it: {cells:cells}. Set "
            "{header:option} to true if they are the columns' names, or else to false."
        )
        place = raw.describe_line(first.line)
        raw.notices.append(warning("names_or_data", template, place=place, cells=first.cells))


def _detect_header(top: _Top, max_titles: int) -> tuple[int, int, int]:
    """Return where a training file's header starts, where its names end, and where it ends."""
    start = _count_titles(top, max_titles)
    stop = _qualtrics_stop(top, start) or start + 1
    while stop < min(start + _MAX_HEADER_ROWS, len(top.rows) - 2):
        if not _is_subheader(top, start, stop):
            break
        stop += 1
    if not top.count_defects(start, start + 1):
        return start, start + 1, stop
    # A last title that tells the names below it apart names groups of columns.
    while (
        start
        and not top.rows[start].is_apart_from(top.rows[start - 1])
        and top.rows[start - 1].filled != top.used[:1]
        and top.count_defects(start - 1, stop) < top.count_defects(start, stop)
    ):
        start -= 1
    return start, stop, stop


def _count_titles(top: _Top, max_titles: int) -> int:
    """Count the first rows that are titles by themselves, or that a row of names follows."""
    rows = top.rows[: max_titles + 1]
    # A line of more cells than the table has is prose that contains the delimiter.
    sizes = [len(row.filled) * (row.filled[-1] < top.usual_width) for row in rows]
    usual_size = mode(len(row.filled) for row in top.rows)
    count = 0
    for i, (above, row) in enumerate(pairwise(rows), 1):
        has_gap = row.is_apart_from(above)
        is_short = max(sizes[count:i]) < usual_size and _is_text(above[above.filled[0]])
        is_marked = (has_gap or above.text[0] == "#") and above.filled[-1] != top.used[-1]
        stands_alone = len(above.filled) == 1 and count == i - 1
        is_title = is_short and (stands_alone or is_marked) and not top.fit(i - 1).recurring_text
        # The names fill more cells than any title, or as many after a blank line.
        is_fuller = sizes[i] + has_gap > max(sizes[:i])
        if (is_title and not _names_most_columns(top, i - 1)) or (is_fuller and _are_names(top, i)):
            count = i
        elif i > count + 1 and min(sizes[i - 2 : i + 1]) >= usual_size and not _are_names(top, i):
            break
    return count


def _names_most_columns(top: _Top, position: int) -> bool:
    """Return whether a row has the table's cells, and most of them read as names."""
    row = top.rows[position]
    is_full = len(row.cells) == top.usual_width and 2 * len(row.filled) > len(top.used)
    return is_full and bool(_are_names(top, position))


def _qualtrics_stop(top: _Top, start: int) -> int | None:
    """Return the end of a header whose third row is JSON, as that of Qualtrics is."""
    is_qualtrics = any(row[0].startswith('{"ImportId"') for row in top.rows[start + 2 : start + 3])
    return start + 3 if is_qualtrics else None


def _is_subheader(top: _Top, start: int, position: int) -> bool:
    """Return whether no cell of a row below the names fits its column, and some clearly do not."""
    row = top.rows[position]
    fit = top.fit(position)
    fitting = fit.numbers + fit.recurring_text
    if not fitting:
        is_dashes = all(_NO_UNIT.fullmatch(row[j]) for j in row.filled)
        is_index_name = position > start + 1 and row.filled == top.used[:1]
        has_evidence = bool(fit.text_above_numbers) or len(fit.new_categories) > 1
        return is_dashes or is_index_name or has_evidence
    # Years, waves or a survey's check boxes fit, but name the columns of groups that have no names.
    numbers = [row[j] for j in fit.numbers if is_number(row[j]) and not _YEAR.fullmatch(row[j])]
    return (
        top.count_defects(start, position) > top.count_defects(start, position + 1) == 0
        and all(_is_in_group(top.rows[start], j) and j != top.used[-1] for j in fitting)
        and 1 not in Counter(numbers).values()
    )


def _is_in_group(names: Row, j: int) -> bool:
    """Return whether a column or the next has no name, or it shares its name with another."""
    return not all(names.cells[j : j + 2]) or names.cells.count(names[j]) > 1


def _follow_training(top: _Top, max_titles: int, hints: LayoutHints) -> tuple[int, int, int]:
    """Locate the header at prediction: the rows that give the most names of training."""
    candidates = range(min(max_titles + 1, len(top.rows)))
    subheaders = hints.subheaders or ()
    # A row that has the table's cells is never taken for a title, however few of them are filled.
    start = next((i for i in candidates if len(top.rows[i].cells) >= top.usual_width), 0)
    names_stop = start + 1
    most = 0
    for i in candidates if hints.has_header else ():
        for j in range(i + 1, min(i + 1 + len(subheaders), len(top.rows)) + 1):
            count = _count_known_names(top.names(i, j), hints)
            if count > most:
                most = count
                start = i
                names_stop = j
    stop = _qualtrics_stop(top, start) or names_stop
    for row, trained in zip(top.rows[stop:], subheaders[stop - start - 1 :], strict=False):
        filled = tuple(filter(None, row.cells))
        if filled != trained and not (set(filled) <= set(trained) and any(map(_is_text, filled))):
            break
        stop += 1
    return start, names_stop, stop


def _count_known_names(cells: Sequence[str], hints: LayoutHints) -> int:
    """Count a row's names of training, or return 0 if they are so few that it may be data."""
    keys = {caseless_key(cell) for cell in cells if cell}
    known = keys & hints.keys
    words = sum(map(_is_text, known))
    # A file for prediction may have any number of further columns.
    is_sure = words > 1 or words == len(hints.names) or len(known) > 0.9 * len(keys)
    return len(known) if is_sure else 0


def _has_header(raw: RawTable, top: _Top, start: int, stop: int, hints: LayoutHints) -> bool:
    """Return whether the rows from `start` hold names, or raise an error if that is ambiguous."""
    row = top.rows[start]
    names = top.names(start, stop)
    known = [cell for cell in row.cells if caseless_key(cell) in hints.keys and _is_text(cell)]
    is_known = _count_known_names(row.cells, hints) or _count_known_names(names, hints)
    if is_known or 2 * len(known) >= len(row.filled):
        return True
    if hints.names and not hints.has_header:
        return bool(top.fit(start).text_above_numbers and _are_names(top, start))
    target = caseless_key(hints.target) if isinstance(hints.target, str) else ""
    if _is_text(target) and target in map(caseless_key, row.cells):
        return True
    verdict = _are_names(top, start)
    # A title leaves the last column without a name, unless the table is as narrow as the title.
    is_narrow = len(top.used) == 2 and stop > start + 1 and len(top.rows[start + 1].filled) == 2
    if verdict is None or (verdict and (is_narrow or not names[top.used[-1]])):
        template = (
            "{place:words} could be the columns' names, a title or a row of data: {cells:cells}. "
            "Set {header:option} to true or false, or {skip:option} to {line} for a title."
        )
        place = raw.describe_line(row.line).capitalize()
        raise RocfrontError(Message(template, place=place, cells=row.cells, line=row.line))
    return verdict


def _are_names(top: _Top, position: int) -> bool | None:
    """Weigh the cells that fit their columns against those that do not. None is inconclusive."""
    row = top.rows[position]
    fit = top.fit(position)
    if not top.below(position):
        return position == 0 and not fit.numbers
    for_names = 2 * len(fit.text_above_numbers) + len(fit.new_categories)
    for_data = len(fit.recurring_text) + len(fit.numbers)
    later = top.rows[position + 1 :]

    def is_new(j: int) -> bool:
        return all(other[j] != row[j] for other in later)

    # pandas names the columns of an array 0, 1, 2 and so on, and gives the index no name.
    if all(row[j] == str(i) for i, j in enumerate(row.filled)):
        index = [other[top.used[0]] for other in later]
        is_index = all(map(str.isdigit, index)) and len(set(index)) == len(index) > 2
        if is_index and row.filled == top.used[1:]:
            return True
        if len(row.filled) > 2:
            return True if any(map(is_new, row.filled)) else None
    # Years or wavelengths may be names.
    numbers = [row[j] for j in fit.numbers]
    if all(map(is_new, fit.numbers)) and _is_monotonic(numbers):
        # Two numbers are often in order by chance.
        for_data = len(fit.recurring_text) + (len(numbers) == 2)
    if for_names > 2 * for_data:
        return True
    return False if for_data > 1.5 * for_names and not fit.text_above_numbers else None


def _is_monotonic(cells: Sequence[str]) -> bool:
    try:
        steps = np.diff([float(cell.replace(",", ".")) for cell in cells])
    except ValueError:
        return False
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def is_note(row: Row, stands_apart: bool) -> bool:
    """Return whether a last row reads as a total or a note, or stands apart from the table."""
    first = row[row.filled[0]]
    return _is_text(first) and bool(stands_apart or _NOTE.search(first) or _TOTAL.fullmatch(first))


def report_footer(raw: RawTable, footer: Sequence[Row]) -> None:
    """Warn of the rows that were skipped below the table."""
    template = "Skipped {count:# line} below the table, from {place:words}: {text:cell}."
    place = raw.describe_line(footer[0].line)
    raw.add_once(warning("footer", template, count=len(footer), place=place, text=footer[0].text))


def drop_non_data(raw: RawTable, header: Header, target: object) -> None:
    """Drop the blank rows, the repeats of the header and the footer of a whole training table."""
    repeats = np.zeros(len(raw.line_numbers), dtype=bool)
    if any(map(_is_text, header.names)):
        for row in header.rows:
            repeats |= _repeats_of(raw, row)
    if repeats.any():
        template = "Skipped {count:# repeat} of the header."
        raw.notices.append(note("repeated_header", template, count=int(repeats.sum())))
    raw.filter_rows(~repeats & ~_equal_rows(raw, Row(0, [])))
    count = len(raw.line_numbers)
    footer: list[Row] = []
    for i in reversed(range(max(1, count - _MAX_SKIPPED_ROWS), count)):
        row = Row(int(raw.line_numbers[i]), [cells[i].as_py() for cells in raw.columns])
        if not _is_footer(raw, header, row, i, target):
            break
        footer.insert(0, row)
    if footer:
        report_footer(raw, footer)
        raw.filter_rows(np.arange(count) < count - len(footer))


def _equal_rows(raw: RawTable, row: Row) -> Booleans:
    """Return a mask of the rows that have the cells of `row`."""
    equal = np.ones(len(raw.line_numbers), dtype=bool)
    for j, cells in enumerate(raw.columns):
        if not equal.any():
            break
        equal &= to_mask(pc.equal(cells, row[j]))
    return equal


def _repeats_of(raw: RawTable, row: Row) -> Booleans:
    """Return a mask of a header row's repeats, unless other rows have each of its cells too."""
    equal = _equal_rows(raw, row)
    others = (to_mask(pc.equal(cells, row[j])) & ~equal for j, cells in enumerate(raw.columns))
    is_data = equal.any() and all(found.any() for found in others)
    return np.zeros_like(equal) if is_data else equal


def _is_footer(raw: RawTable, header: Header, row: Row, index: int, target: object) -> bool:
    """Return whether a last row is a note, starts with new text, and has no label."""
    first = row.filled[0]
    used = [j for j, cells in enumerate(raw.columns) if header.names[j] or cells[0].as_py()]
    is_sparse = len(row.filled) <= len(used) / 2
    is_after_gap = row.line > raw.line_numbers[index - 1] + 1
    if not is_note(row, is_sparse or is_after_gap):
        return False
    if pc.any(pc.equal(raw.columns[first][:index], row[first])).as_py():
        return False
    j = _target_position(header, range(used[0], used[-1] + 1), target)
    labels = map(canonical_label, pc.unique(raw.columns[j][:index]).to_pylist())
    return row[j].lower() in NUMERIC_MARKERS or canonical_label(row[j]) not in labels


def _target_position(header: Header, columns: range, target: object) -> int:
    """Return the column that `target` names or numbers, or else the last."""
    if target is None:
        return columns[-1]
    key = caseless_key(str(target))
    for j in columns:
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
    if raw.has_header:
        raw.set_names([header.names[j] for j in kept])
        raw.header_cells = {name: header.parts[j] for name, j in zip(raw.names, kept, strict=True)}
    else:
        raw.names = [f"col{j + 1}" for j in range(len(kept))]
    return kept
