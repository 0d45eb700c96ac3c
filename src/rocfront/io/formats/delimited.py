"""Delimited text: CSV, TSV and whitespace-separated files.

The first lines settle the delimiter and the header. Arrow then parses each block of lines that is
rectangular and regularly quoted, and the slower `csv` module any other. Both give the same cells.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.io import layout
from rocfront.io.formats.files import InputFile, TextBlock
from rocfront.io.layout import SAMPLE_ROWS, Header, Row, is_number, is_number_or_datetime, mode
from rocfront.messages import Message
from rocfront.schema.cells import (
    TEXT,
    Cells,
    caseless_key,
    clean_text,
    contains_byte,
    trim,
    trim_and_normalise,
)
from rocfront.schema.options import LayoutHints, ReadOptions
from rocfront.schema.raw_table import RawTable, TableStream

# A control character that text does not contain, so that each line is one cell.
_NO_SEPARATOR = "\x1f"
# The earlier of two that fit equally well is the less likely to occur inside a cell.
_CANDIDATES = ("\t", ";", "|", ",")
_FORMAT_NAMES = {
    ",": "CSV",
    ";": "CSV (semicolons)",
    "\t": "TSV",
    " ": "whitespace-separated",
    _NO_SEPARATOR: "CSV",
}
# Fewer rows of a wide table are examined.
_SAMPLE_BYTES = 2**17
_SAMPLE_CELLS = 10_000
_MIN_SAMPLE_ROWS = 100


def open_delimited(file: InputFile, options: ReadOptions, hints: LayoutHints) -> TableStream:
    """Open delimited text. For training, the rows that are no data are dropped from the whole."""
    sample, separator = _sample(file, options, hints)
    rows = _sample_rows(sample, separator)
    _pad_r_header(rows, hints)
    quoted = _unquote_columns(rows) if b"'" in sample.data else set()
    name = _FORMAT_NAMES.get(separator, f"CSV ({separator})")
    raw = RawTable(name, [], [], np.arange(0), separator=separator, notices=file.notices)
    header = layout.find_header(raw, rows, options, hints)
    body = [row for row in rows if row.line >= header.data_line and len(row.cells) > 1]
    widths = _measure(header, body, separator, hints)
    raw.line_numbers = np.array([row.line for row in body], dtype=np.int64)
    raw.columns = [pa.array([row[j] for row in body], TEXT) for j in range(widths.columns)]

    def read(positions: Sequence[int]) -> Iterator[RawTable]:
        parser = _Parser(raw, separator, widths, positions, hints)
        for columns, line_numbers in parser.parse(file, header.data_line):
            pairs = zip(positions, columns, strict=True)
            columns = [_unquote(cells) if j in quoted else cells for j, cells in pairs]
            names = [raw.names[j] for j in positions]
            yield replace(raw, names=names, columns=columns, line_numbers=line_numbers)

    if hints.keep_all_rows:
        layout.name_columns(raw, header, range(widths.columns))
        return TableStream(raw, read)
    file.check_size()
    raw.names = [""] * widths.columns
    table = TableStream(raw, read).whole()
    layout.drop_non_data(table, header, hints.target)
    kept = dict(zip(layout.drop_blank_columns(table, header, hints), table.names, strict=True))
    table.single_quoted = {name for j, name in kept.items() if j in quoted}
    if header.rows and separator != " ":
        lines = sample.part(header.rows[0].line - 1 - sample.offset).lines()
        cells = next(csv.reader(lines, delimiter=separator))
        table.padded_names = {
            kept[j]: cell
            for j, cell in enumerate(cells)
            if clean_text(cell) == kept.get(j) and cell != kept[j]
        }
    return TableStream(table)


def _sample(file: InputFile, options: ReadOptions, hints: LayoutHints) -> tuple[TextBlock, str]:
    """Return the first lines below the skipped ones and Excel's ``sep=``, and the delimiter."""
    blocks = _blocks_from(file, (options.skip or 0) + 1)
    sample = next(blocks, None)
    if sample is None:
        template = "The option {skip:option} leaves no lines. Give a smaller number."
        raise RocfrontError(Message(template))
    while len(sample) < SAMPLE_ROWS and len(sample.data) < _SAMPLE_BYTES:
        block = next(blocks, None)
        if block is None:
            break
        sample += block
    blank_lines = next((i for i, line in enumerate(sample.lines()) if line.strip(",;\t \r\n")), 0)
    # A row may take several lines.
    sample = sample.part(0, blank_lines + 5 * SAMPLE_ROWS)
    declared = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]+', next(sample.lines()))
    if declared:
        return sample.part(1), options.separator or declared[1]
    return sample, options.separator or _detect_separator(sample, hints)


def _blocks_from(file: InputFile, line: int) -> Iterator[TextBlock]:
    """Yield the text from this line on."""
    for block in file.text_blocks():
        if block.offset + len(block) >= line:
            yield block.part(line - 1 - block.offset)


def _detect_separator(sample: TextBlock, hints: LayoutHints) -> str:
    """Return the delimiter that reveals the names of training, or gives most lines one width.

    `csv.Sniffer` splits at decimal commas, and gives up on a title or a truncated line.
    """
    candidates = list(dict.fromkeys([*_CANDIDATES, hints.separator or ",", " "]))
    if hints.keys:
        top = sample.part(0, 30)
        known = {one: _count_known_names(top, one, hints) for one in (_NO_SEPARATOR, *candidates)}
        best = max(known, key=known.__getitem__)
        # One name between spaces may be a word of a title or of a cell.
        if known[best] >= (2 if best == " " else 1):
            return best
    sample = sample.part(0, max(_MIN_SAMPLE_ROWS, int(sample.bounds.searchsorted(_SAMPLE_BYTES))))
    # Neither quoted text counts, nor the tab that banks add to a cell to keep Excel off it.
    text = re.sub(r'(?<![^\s,;|])"(?:[^"]|"")*+"?', "text", sample.data.decode())
    text = re.sub(r"\t(?=[,;|])|(?<=[,;|])\t", "", text)
    lines = [line for line in re.split("[\r\n]", text) if line.strip(",;|\t ")]
    widths = {}
    shares = {}
    for one in candidates:
        counts = [len(line.split(None if one == " " else one)) for line in lines]
        widths[one] = mode(count for count in counts if count > 1)
        shares[one] = counts.count(widths[one]) / max(len(lines), 1)
    # The target and a group may be left out of a file for prediction.
    fitting = [one for one in candidates if 0 <= len(hints.names) - widths[one] <= 2]
    if hints.separator in fitting and shares[hints.separator] >= 0.5:
        candidates = fitting
    best = max((one for one in candidates if one != " "), key=shares.__getitem__, default=" ")
    if _is_between_spaces(lines, shares[" "], best, shares[best]):
        return " "
    # Titles and notes may outnumber the rows of a short table.
    return best if shares[best] >= 0.25 else _NO_SEPARATOR


def _count_known_names(top: TextBlock, separator: str, hints: LayoutHints) -> int:
    """Return the most names of training that one row has. Undivided, only the first row counts."""
    counts = [0]
    with suppress(_OpenQuoteError):
        for row in _records(top.part(0, 1) if separator == _NO_SEPARATOR else top, separator):
            if len(row.cells) > 1 or separator == _NO_SEPARATOR:
                counts.append(len(hints.keys.intersection(map(caseless_key, row.cells))))
    return max(counts)


def _is_between_spaces(lines: list[str], share: float, rival: str, rival_share: float) -> bool:
    """Return whether white space divides the cells. Each share is that of the lines that fit."""
    if share < max(rival_share, 0.5):
        return False
    if rival_share < 0.5:
        return True
    if rival == "\t":
        # Tabs and spaces are mixed, if more than a title or a note differs from the other lines.
        tabs = [line.count("\t") for line in lines]
        return rival_share < 0.8 and len(set(tabs[tabs.index(max(tabs)) : -2])) > 1
    last = [line for line in lines[-20:] if "," in line]
    words = [word for line in last for word in line.split() if "," in word]
    are_numbers = [is_number(word) and word[-1] != "," for word in words]
    has_decimal_commas = any(are_numbers) if share > rival_share else all(are_numbers)
    # A timestamp has spaces, and its end forms a number with the next cell: "10:00 +0200,1".
    cells = [cell.strip() for line in last for cell in line.split(",") if " " in cell.strip()]
    return rival == "," and has_decimal_commas and not all(map(is_number_or_datetime, cells))


class _OpenQuoteError(RocfrontError):
    """A record that does not end within its block. `line` is its first line."""

    line = 0


def _records(block: TextBlock, separator: str) -> Iterator[Row]:
    """Yield each record with its cells untrimmed, and one without cells for an empty line."""
    escaped = re.escape(separator)
    padding = "" if separator == " " else " *+"
    cell = rf'(?: *+"(?:[^"]++|"")*+"{padding}|(?! *")[^{escaped}\r\n]*+)'
    well_formed = re.compile(rf"{cell}(?:{escaped}{cell})*+[\r\n]+")
    lines = list(block.lines())
    if separator == " ":
        lines = [_with_single_spaces(line) for line in lines]
    csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.LINE_BYTES))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for cells in reader:
        stop = reader.line_num
        # The module joins the lines between two stray quotes, and accepts a quote left open.
        is_multiline = stop > start + 1 or (bool(cells) and cells[-1].endswith(("\r", "\n")))
        if is_multiline and not well_formed.fullmatch("".join(lines[start:stop])):
            error = _OpenQuoteError(
                f"Line {block.offset + start + 1} opens a quote that is not closed. Close or "
                "remove it, and check that the file is not cut off."
            )
            error.line = block.offset + start + 1
            raise error
        yield Row(block.offset + start + 1, block.offset + stop, cells)
        start = stop


def _with_single_spaces(line: str) -> str:
    """Prepare a line for a parser that takes spaces, but no other white space, for a delimiter."""
    if '"' in line:
        return re.sub(r"""("[^"]*")|\s+""", lambda match: match[1] or " ", line.strip()) + "\n"
    return " ".join(line.split()) + "\n"


def _sample_rows(sample: TextBlock, separator: str) -> list[Row]:
    rows = []
    count = 0
    try:
        for row in _records(sample, separator):
            rows.append(Row(row.line, row.last_line, list(map(clean_text, row.cells))))
            count += any(row.cells)
            is_enough = count >= _MIN_SAMPLE_ROWS and count * len(row.cells) >= _SAMPLE_CELLS
            if is_enough or count == SAMPLE_ROWS:
                break
    except _OpenQuoteError:
        # The sample may end within a cell. If not, reading the rows meets the error again.
        if not any(row.filled for row in rows):
            raise
    return rows


def _pad_r_header(rows: list[Row], hints: LayoutHints) -> None:
    """Pad a header from R's ``write.table``, which has no cell above the row names."""
    body = [row for row in rows[1:] if row.cells]
    if not body or len(rows[0].cells) < 2 or any(map(is_number, rows[0].cells)):
        return
    is_expected = hints.has_header and hints.names[:1] == ("col1",)
    is_numbered = len(body) > 1 and all(row[0] == str(i) for i, row in enumerate(body, 1))
    is_one_short = all(len(row.cells) == len(rows[0].cells) + 1 for row in body)
    if (is_expected or is_numbered) and is_one_short and any(row.cells[-1] for row in body):
        rows[0] = replace(rows[0], cells=["", *rows[0].cells])


def _unquote_columns(rows: list[Row]) -> set[int]:
    """Remove single quotes where they surround nearly all text of a column. Return the columns."""
    quoted = set()
    for j in {j for row in rows for j, cell in enumerate(row.cells) if _is_quoted(cell)}:
        bare = [row[j] for row in rows if row[j] not in ("", "?") and not _is_quoted(row[j])]
        if sum(not is_number(cell) for cell in bare) <= 1:
            quoted.add(j)
    for i, row in enumerate(rows if quoted else ()):
        cells = [
            clean_text(cell[1:-1]) if j in quoted and _is_quoted(cell) else cell
            for j, cell in enumerate(row.cells)
        ]
        rows[i] = replace(row, cells=cells)
    return quoted


def _is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == "'"


def _unquote(cells: Cells) -> Cells:
    if not contains_byte(cells, "'"):
        return cells
    return trim(pc.replace_substring_regex(cells, "^'(.*)'$", r"\1"))


@dataclass(frozen=True)
class _Widths:
    """The numbers of cells in a row, which differ where lines end with delimiters.

    Attributes
    ----------
    required : int
        Every row must have these.
    columns : int
        These are read. Any further cell must be blank.
    usual : int
        Most rows have these.
    """

    required: int
    columns: int
    usual: int


def _measure(header: Header, body: list[Row], separator: str, hints: LayoutHints) -> _Widths:
    """Return the widths of the table, and refuse a header that lacks some of its columns."""
    usual = mode(len(row.cells) for row in body if row.filled) or mode(len(r.cells) for r in body)
    filled = [row.filled[-1] + 1 for row in body if row.filled and len(row.cells) == usual]
    named = [j + 1 for j, name in enumerate(header.names) if name]
    available = max((len(row.cells) for row in header.rows), default=usual)
    if mode(filled) > available:
        remedy = Message("Name every column, or set {skip:option} if that line is a title")
        raise _ragged_row_error(header.rows[0], usual, separator, remedy)
    required = max([1, *named, *(min(count, available) for count in filled)])
    columns = min(usual, available)
    if hints.keep_all_rows and header.rows:
        columns = max((j for j in range(1, available + 1) if f"col{j}" in hints.names), default=0)
    elif hints.keep_all_rows:
        columns = min(usual, len(hints.names))
    columns = max(required, columns)
    limits.check_shape(0, columns)
    return _Widths(required, columns, max(usual, columns))


def _ragged_row_error(row: Row, width: int, separator: str, remedy: str | Message) -> RocfrontError:
    message = Message(
        "Line {line} has {size:# cell} where the table has {width}: {text:cell}. {remedy}. If the "
        "separator is not {mark:name}, set {separator:option}.",
        line=row.line,
        size=len(row.cells),
        width=width,
        text=row.text,
        remedy=remedy,
        mark=separator,
    )
    return RocfrontError(message)


_Batch = tuple[list[Cells], NDArray[np.int64]]
"""The wanted columns of some rows, and the first line of each row."""


@dataclass
class _Parser:
    """One pass over the rows below the header.

    An empty line is a row only in a table of one column. Other lines that lack the table's cells
    are an error, unless they are notes below the last row.
    """

    head: RawTable
    separator: str
    widths: _Widths
    wanted: Sequence[int]
    hints: LayoutHints
    _footer: list[Row] = field(default_factory=list)
    _last_line: float = np.inf

    def parse(self, file: InputFile, first_line: int) -> Iterator[_Batch]:
        """Yield the rows of each block. A record that continues is parsed with the next block."""
        rest = None
        for given in _blocks_from(file, first_line):
            block = rest + given if rest else given
            if not self.hints.keep_all_rows:
                limits.check_shape(block.offset - first_line, 0)
            batch, rest = self._parse_with_arrow(block) or self._parse_with_csv(block, False)
            yield batch
            if len(rest.data) > limits.LINE_BYTES:
                batch, rest = self._parse_with_csv(rest, True)
                yield batch
        if rest:
            yield self._parse_with_csv(rest, True)[0]
        if self._footer:
            self._check_footer()

    def _parse_with_arrow(self, block: TextBlock) -> tuple[_Batch, TextBlock] | None:
        """Return the rows and the unfinished rest, or None unless all rows are regular."""
        width = self.widths.usual
        is_one_column = self.widths.columns == 1
        if self._footer or self.separator == " " or not self.separator.isascii() or is_one_column:
            return None
        has_quotes = b'"' in block.data
        # The lines at which a record starts, and the one after the last whole record.
        starts = np.arange(len(block) + 1)
        if has_quotes:
            quotes = np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord('"'))
            starts = starts[quotes.searchsorted(block.bounds) % 2 == 0]
        data = block.data[: block.bounds[starts[-1]]]
        if not data or (has_quotes and not _is_regularly_quoted(data, self.separator)):
            return None
        names = [str(j) for j in range(width)]
        surplus = names[self.widths.columns :]
        # Arrow would take an empty list for all columns.
        included = [names[j] for j in self.wanted] + surplus or names[:1]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**20, 1000 * width)),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=has_quotes),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(included, TEXT),
                    include_columns=included,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if any(pc.any(pc.not_equal(table[name], "")).as_py() for name in surplus):
            return None
        first_bytes = np.frombuffer(data, np.uint8)[block.bounds[starts[:-1]]]
        is_row = (first_bytes != ord("\n")) & (first_bytes != ord("\r"))
        if is_row.sum() != len(table):
            return None
        if len(table):
            self._last_line = block.offset + int(starts[1:][is_row][-1])
        columns = [
            trim_and_normalise(cells.combine_chunks())
            for cells in table.columns[: len(self.wanted)]
        ]
        return (columns, block.offset + 1 + starts[:-1][is_row]), block.part(int(starts[-1]))

    def _parse_with_csv(self, block: TextBlock, must_end: bool) -> tuple[_Batch, TextBlock]:
        """Return the rows, and the text from a record on that does not end in this block."""
        rows = []
        rest = block.part(len(block))
        try:
            for row in _records(block, self.separator):
                if self._is_row(row):
                    rows.append(row)
        except _OpenQuoteError as error:
            if must_end:
                raise
            rest = block.part(error.line - 1 - block.offset)
        columns = [
            trim_and_normalise(pa.array([row[j] for row in rows], TEXT)) for j in self.wanted
        ]
        return (columns, np.array([row.line for row in rows], dtype=np.int64)), rest

    def _is_row(self, row: Row) -> bool:
        """Return whether a record has the table's cells. If not, keep it as part of the footer."""
        is_short = max(len(row.cells), 1) < self.widths.required
        is_long = any(map(clean_text, row.cells[self.widths.columns :]))
        if is_short or is_long or self._footer:
            row = replace(row, cells=list(map(clean_text, row.cells)))
            is_blank = not row.filled and (len(row.cells) <= 1 or not self.hints.keep_all_rows)
            if is_blank:
                return False
            if not (is_short or is_long) or len(self._footer) > SAMPLE_ROWS:
                raise self._ragged_error(self._footer[0], is_last=False)
            self._footer.append(row)
            return False
        self._last_line = row.last_line
        return True

    def _check_footer(self) -> None:
        for row in self._footer:
            is_after_gap = row is not self._footer[0] or row.line > self._last_line + 1
            if not row.filled or not layout.is_footnote(self.head, row, is_after_gap, self.hints):
                raise self._ragged_error(row, is_last=row is self._footer[-1])
        layout.report_footer(self.head, self._footer)

    def _ragged_error(self, row: Row, is_last: bool) -> RocfrontError:
        if len(row.cells) > self.widths.columns:
            remedy = "Put quotes around cells that hold the separator, such as decimal commas"
        elif is_last:
            remedy = "The file may be cut off. Complete or remove that line"
        else:
            remedy = "Give every row all its cells, blank where missing"
        return _ragged_row_error(row, self.widths.columns, self.separator, remedy)


def _is_regularly_quoted(data: bytes, separator: str) -> bool:
    """Return whether quotes only surround whole cells, or are doubled within those."""
    escaped = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{escaped}\r\n]*)'
    text = pa.array([data], pa.large_binary())
    return bool(pc.match_substring_regex(text, rf"^(?:{cell}[{escaped}\r\n])*$")[0].as_py())
