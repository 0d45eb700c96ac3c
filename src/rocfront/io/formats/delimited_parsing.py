"""Splitting delimited text into records and cells.

Arrow's CSV parser reads rectangular, plainly quoted text, and the slower `csv` module any other,
such as text with a preamble. Where both apply, they give the same cells.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.io.formats.encoding import TextBlock, count_lines, count_pairs
from rocfront.schema.cells import TEXT, Cells, trim

Record = tuple[int, list[str]]
"""The number of a record's first line, and its cells."""


class UnclosedQuoteError(RocfrontError):
    """A record that does not end. `line` is its first line, and the text may just be cut short."""

    line: int = 0


class ParsedBlock(NamedTuple):
    """Columns of trimmed cells, and the first line of each row."""

    columns: list[Cells]
    line_numbers: NDArray[np.int64]


def iter_lines(data: bytes) -> Iterator[str]:
    """Yield the lines of a `TextBlock`'s data, with their line feeds."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start) + 1 or len(data)
        yield data[start:end].decode()
        start = end


def drop_lines(block: TextBlock, count: int) -> TextBlock:
    """Return `block` without its first `count` lines."""
    count, start = min(max(count, 0), block.lines), 0
    for _ in range(count):
        start = block.data.index(b"\n", start) + 1
    return TextBlock(block.data[start:], block.offset + count, block.lines - count)


def collapse_whitespace(block: TextBlock) -> TextBlock:
    """Prepare whitespace-separated text for a parser whose delimiter is one space."""
    lines = (
        line.replace("\t", " ").strip() if '"' in line else " ".join(line.split())
        for line in iter_lines(block.data)
    )
    return block._replace(data="".join(f"{line}\n" for line in lines).encode())


def csv_reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Return the `csv` module's reader, without its limit on the length of a cell."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**27))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def iter_records(block: TextBlock, separator: str) -> Iterator[Record]:
    """Yield each record, and one without cells for an empty line. Reject an unclosed quote."""
    escaped = re.escape(separator)
    cell = rf'(?: *+"(?:[^"]++|"")*+"{"" if separator == " " else " *+"}|(?! *")[^{escaped}\n]*+)'
    well_formed = re.compile(rf"{cell}(?:{escaped}{cell})*+\n")
    record_lines: list[str] = []

    def lines() -> Iterator[str]:
        for line in iter_lines(block.data):
            record_lines.append(line)
            yield line

    line_number, open_quote = block.offset + 1, False
    try:
        for row in csv_reader(lines(), separator):
            multiline = len(record_lines) > 1 or (row and row[-1].endswith("\n"))
            if open_quote := bool(multiline) and not well_formed.fullmatch("".join(record_lines)):
                break
            yield line_number, row
            line_number += len(record_lines)
            record_lines.clear()
    except csv.Error:
        open_quote = True
    if open_quote:
        error = UnclosedQuoteError(
            f"Line {line_number} opens a quote that is not closed. Close or remove it, and check "
            "that the file is not cut off."
        )
        error.line = line_number
        raise error


def split_open_record(block: TextBlock, separator: str) -> tuple[TextBlock, TextBlock] | None:
    """Split off a last record that continues in the next block, if the quoting is regular."""
    if b'"' not in block.data or not len(ends := _record_ends(block.data)):
        return None
    data = block.data[: ends[-1] + 1]
    if len(data) == len(block.data) or not _is_regularly_quoted(data, separator):
        return None
    lines = count_lines(data)
    rest = TextBlock(block.data[len(data) :], block.offset + lines, block.lines - lines)
    return TextBlock(data, block.offset, lines), rest


def parse_with_arrow(
    block: TextBlock, separator: str, width: int, wanted: Sequence[int]
) -> ParsedBlock | None:
    """Return the `wanted` columns, or None unless each record is plainly quoted and of `width`.

    An empty line is a row only if `width` is 1.
    """
    data, has_quotes = block.data, b'"' in block.data
    if not separator.isascii() or (has_quotes and _has_space_before_quote(data, separator)):
        return None
    names = [str(j) for j in range(width)]
    # Arrow would take an empty list for all columns.
    included = [names[j] for j in wanted] or names[:1]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**20, 1000 * width)),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=width > 1, newlines_in_values=has_quotes
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(included, TEXT),
                include_columns=included,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) == block.lines:
        # Each line is a record, unless the last one leaves a quote open.
        last_line = data[data.rfind(b"\n", 0, -1) + 1 :]
        is_regular = not has_quotes or _is_regularly_quoted(last_line, separator)
        line_numbers = np.arange(1, block.lines + 1)
    else:
        is_regular = not has_quotes or _is_regularly_quoted(data, separator)
        line_numbers = _first_lines(data, keep_empty=width == 1)
    if not is_regular or len(line_numbers) != len(table):
        return None
    columns = table.columns[: len(wanted)]
    del table
    return ParsedBlock(
        [trim_if_needed(columns.pop(0).combine_chunks()) for _ in wanted],
        line_numbers + block.offset,
    )


def trim_if_needed(cells: Cells) -> Cells:
    """Trim the cells. Most columns hold no space at all, which is far quicker to see."""
    codes = np.frombuffer(cells.buffers()[2] or b"", np.int8)
    # The bytes of characters beyond ASCII are negative.
    return trim(cells) if codes.min(initial=127) <= ord(" ") else cells


def _has_space_before_quote(data: bytes, separator: str) -> bool:
    """Return whether spaces precede an opening quote, which Arrow would then take for text."""
    if not count_pairs(data, b' "'):
        return False
    codes = np.frombuffer(b"\n\n" + data, np.uint8)
    found = np.flatnonzero((codes[2:] == ord('"')) & (codes[1:-1] == ord(" ")))
    return bool(np.isin(codes[found], list(f"{separator} \n".encode())).any())


def _is_regularly_quoted(data: bytes, separator: str) -> bool:
    """Return whether quotes only surround whole cells, or are doubled within those."""
    if not separator.isascii():
        return False
    escaped = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{escaped}\n]*)'
    text = pa.array([data], pa.large_binary())
    return bool(pc.match_substring_regex(text, rf"^(?:{cell}[{escaped}\n])*$")[0].as_py())


def _record_ends(data: bytes) -> NDArray[np.intp]:
    """Return the positions of the line feeds outside quotes, in regularly quoted text."""
    codes = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(codes == ord("\n"))
    return ends[np.searchsorted(np.flatnonzero(codes == ord('"')), ends) % 2 == 0]


def _first_lines(data: bytes, *, keep_empty: bool) -> NDArray[np.int64]:
    """Return the first line of each record of regularly quoted text, from 1."""
    ends = _record_ends(data)
    starts = np.append(0, ends + 1)[:-1]
    starts = starts if keep_empty else starts[ends > starts]
    line_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return np.searchsorted(line_ends, starts) + 1
