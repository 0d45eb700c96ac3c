"""Delimited text in batches, for prediction.

The first lines settle the delimiter and the header. Below the header every record is a row,
whatever it holds. An empty line is a row only in a table of one column.
"""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from rocfront.io.formats.delimited import lay_out, read_dialect
from rocfront.io.formats.delimited_parsing import (
    ParsedBlock,
    Record,
    UnclosedQuoteError,
    collapse_whitespace,
    drop_lines,
    iter_records,
    parse_with_arrow,
    split_open_record,
)
from rocfront.io.formats.encoding import TextBlock, count_lines
from rocfront.io.formats.records import records_to_columns
from rocfront.io.layout.extraction import ragged_row_error
from rocfront.io.layout.hints import LayoutHints
from rocfront.io.layout.rows import SAMPLE_ROWS, modal_count
from rocfront.messages import counted, quote_value
from rocfront.schema.cells import trim
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import BATCH_ROWS, RawTable, TableStream

# A quote that is still open after so many bytes is taken to be unclosed.
_MAX_RECORD_BYTES = 2**25
_FOOTNOTE = re.compile(r"^[#%*(]|: ")


def stream_delimited(
    read_text: Callable[[], Iterator[TextBlock]], options: ReadOptions, hints: LayoutHints
) -> TableStream:
    """Open the text that each call of `read_text` yields from its start."""
    start = _first_lines(read_text(), (options.skip or 0) + 2 * SAMPLE_ROWS)
    block, separator, width = read_dialect(start, options, hints)
    records = _first_records(next(_pieces(block)), separator, width)
    columns, line_numbers, widths = records_to_columns(iter(records), width)
    padded = [trim(cells) for cells in columns], line_numbers, widths
    head, kept = lay_out(padded, separator, options, hints)
    if len(head.line_numbers):
        header_lines = int(head.line_numbers[0]) - 1
    else:
        header_lines = records[-1][0] + "".join(records[-1][1]).count("\n")
    sizes = [len(cells) for line, cells in records if line > header_lines and cells]

    def read(positions: Sequence[int]) -> Generator[RawTable, None, None]:
        wanted = [kept[j] for j in positions]
        parser = _RowParser(separator, kept[-1] + 1, modal_count(sizes or [0]), wanted)
        names = [head.names[j] for j in positions]
        blocks = (drop_lines(block, header_lines - block.offset) for block in read_text())
        for columns, line_numbers in parser.parse(chain.from_iterable(map(_pieces, blocks))):
            if len(line_numbers):
                yield replace(head, names=names, columns=columns, line_numbers=line_numbers)
        if parser.footnotes:
            line, cells = parser.footnotes[0]
            head.warnings.append(
                f"Skipped {counted(len(parser.footnotes), 'line')} of text below the table, from "
                f"line {line}: {quote_value(cells[0])}."
            )

    return TableStream(head, read)


def _join(first: TextBlock, second: TextBlock) -> TextBlock:
    return TextBlock(first.data + second.data, first.offset, first.lines + second.lines)


def _pieces(block: TextBlock) -> Iterator[TextBlock]:
    """Cut a block of short lines into pieces of about `BATCH_ROWS` lines, to bound the memory."""
    if block.lines <= 2 * BATCH_ROWS:
        yield block
        return
    data, offset, start = block.data, block.offset, 0
    step = len(data) * BATCH_ROWS // block.lines
    while start < len(data):
        end = data.find(b"\n", start + step) + 1 or len(data)
        lines = count_lines(piece := data[start:end])
        yield TextBlock(piece, offset, lines)
        start, offset = end, offset + lines


def _first_lines(blocks: Iterator[TextBlock], count: int) -> TextBlock:
    """Return at least the first `count` lines, and more until one is not blank."""
    start = next(blocks)
    while (start.lines < count or start.data.isspace()) and (block := next(blocks, None)):
        start = _join(start, block)
    return start


def _first_records(block: TextBlock, separator: str, width: int) -> list[Record]:
    """Return the records from which the layout is detected, without footnotes at their end."""
    records: list[Record] = []
    source = iter_records(collapse_whitespace(block) if separator == " " else block, separator)
    try:
        for record in source:
            # Any number of empty lines may come first.
            if records or record[1] or width == 1:
                records.append(record)
            if len(records) >= SAMPLE_ROWS:
                break
    except UnclosedQuoteError:
        # The block may end within a cell. If not, reading the rows meets the error again.
        if not any(cells for _, cells in records):
            raise
    table_width = max((len(cells) for _, cells in records), default=0)
    while table_width > 1 and len(records[-1][1]) <= 1:
        records.pop()
    return records


@dataclass
class _RowParser:
    """Parses the blocks below the header, and checks that each row has the table's cells.

    Attributes
    ----------
    separator : str
    width : int
        The number of the table's columns.
    usual_width : int
        The number of cells in most rows, which trailing delimiters make larger.
    wanted : list of int
        The positions of the columns to return.
    footnotes : list of Record
        The lines of text since the last row. They are an error if another row follows.
    """

    separator: str
    width: int
    usual_width: int
    wanted: list[int]
    footnotes: list[Record] = field(default_factory=list)
    _last_line: int | None = None

    def parse(self, blocks: Iterator[TextBlock]) -> Iterator[ParsedBlock]:
        """Yield the rows of each block. A record may continue in the next one."""
        pending: TextBlock | None = None
        for given in blocks:
            block = collapse_whitespace(given) if self.separator == " " else given
            block, pending = block if pending is None else _join(pending, block), None
            if not block.lines:
                continue
            parsed = self._parse_quickly(block)
            if parsed is None and (parts := split_open_record(block, self.separator)):
                parsed = self._parse_quickly(parts[0])
                pending = parts[1] if parsed else None
            if parsed is None:
                parsed, pending = self._parse_slowly(block)
            yield parsed
            if pending is not None and len(pending.data) > _MAX_RECORD_BYTES:
                break
        if pending is not None:
            # This raises the error that names the line.
            list(iter_records(pending, self.separator))

    def _parse_quickly(self, block: TextBlock) -> ParsedBlock | None:
        width = max(self.width, self.usual_width)
        wanted = [*self.wanted, *range(self.width, width)]
        if self.footnotes or (self.width == 1 < width):
            return None
        if (parsed := parse_with_arrow(block, self.separator, width, wanted)) is None:
            return None
        columns, surplus = parsed.columns[: len(self.wanted)], parsed.columns[len(self.wanted) :]
        if any(cell for cells in surplus for cell in cells.unique().to_pylist()):
            return None
        if len(parsed.line_numbers):
            self._last_line = int(parsed.line_numbers[-1])
        return ParsedBlock(columns, parsed.line_numbers)

    def _parse_slowly(self, block: TextBlock) -> tuple[ParsedBlock, TextBlock | None]:
        """Return the rows, and the text from a record on that does not end in this block."""
        pending = None

        def rows() -> Iterator[Record]:
            nonlocal pending
            try:
                for line, cells in iter_records(block, self.separator):
                    if self._is_row(line, cells, block.offset + block.lines):
                        yield line, [cells[j] if cells else "" for j in self.wanted]
            except UnclosedQuoteError as error:
                pending = drop_lines(block, error.line - 1 - block.offset)

        columns, line_numbers, _ = records_to_columns(rows(), len(self.wanted))
        return ParsedBlock([trim(cells) for cells in columns], line_numbers), pending

    def _is_row(self, line: int, cells: list[str], last_line: int) -> bool:
        """Tell a row from an empty line or a footnote, and raise an error for anything else."""
        if self.width > 1 and len(cells) <= 1:
            if not "".join(cells).strip():
                return False
            after_gap = self._last_line is not None and line > self._last_line + 1
            if after_gap or self.footnotes or _FOOTNOTE.search(cells[0]):
                self.footnotes.append((line, cells))
                return False
        if self.footnotes:
            line, cells = self.footnotes[0]
        if max(len(cells), 1) < self.width or any(map(str.strip, cells[self.width :])):
            text = " ".join(filter(None, map(str.strip, cells)))
            position = "last" if line == last_line else None
            raise ragged_row_error(line, text, len(cells), self.width, self.separator, position)
        self._last_line = line + "".join(cells).count("\n")
        return True
