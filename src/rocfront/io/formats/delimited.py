"""Delimited text: CSV, TSV and whitespace-separated files, read whole."""

import csv
import re
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.io.formats.delimited_parsing import (
    collapse_whitespace,
    drop_lines,
    iter_lines,
    iter_records,
    parse_with_arrow,
)
from rocfront.io.formats.encoding import TextBlock
from rocfront.io.formats.records import PaddedColumns, records_to_columns
from rocfront.io.formats.separator import NO_SEPARATOR, detect_separator, parse_sample
from rocfront.io.layout.cell_types import is_number
from rocfront.io.layout.extraction import extract_table
from rocfront.io.layout.hints import LayoutHints
from rocfront.io.layout.rows import SAMPLE_ROWS, modal_count
from rocfront.schema.cells import TEXT, WHITESPACE, Cells, clean_text, contains_byte, trim
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable

_FORMAT_NAMES = {
    ",": "CSV",
    ";": "CSV (semicolons)",
    "\t": "TSV",
    " ": "whitespace-separated",
    NO_SEPARATOR: "CSV",
}


def read_delimited(block: TextBlock, options: ReadOptions, hints: LayoutHints) -> RawTable:
    """Parse delimited text, and extract the table from its rows."""
    limits.check_shape(block.lines - (options.skip or 0) - 2, 1)
    block, separator, width = read_dialect(block, options, hints)
    limits.check_shape(block.lines - 1, width)
    if separator == " ":
        block = collapse_whitespace(block)
    if parsed := parse_with_arrow(block, separator, width, range(width)):
        padded = parsed.columns, parsed.line_numbers, np.full(len(parsed.line_numbers), width)
    else:
        columns, line_numbers, widths = records_to_columns(iter_records(block, separator), width)
        padded = [trim(columns.pop(0)) for _ in range(len(columns))], line_numbers, widths
    raw, kept = lay_out(padded, separator, options, hints)
    raw.padding = _padding(block.data, separator)
    if raw.has_header and separator != " ":
        raw.padded_names = _padded_names(block, separator, dict(zip(kept, raw.names, strict=True)))
    return raw


def _padding(data: bytes, separator: str) -> str:
    """Return the unusual white space in a text, which a database would leave around its cells."""
    candidates = "\t" if data.isascii() else WHITESPACE
    return "".join(c for c in candidates if c not in f" \n{separator}" and c.encode() in data)


def _padded_names(block: TextBlock, separator: str, names: dict[int, str]) -> dict[str, str]:
    """Return the header's cells that are a column's name with white space around it."""
    with suppress(csv.Error):
        for row in csv.reader(islice(iter_lines(block.data), SAMPLE_ROWS), delimiter=separator):
            if cells := {
                n: row[j] for j, n in names.items() if j < len(row) and clean_text(row[j]) == n
            }:
                return {name: cell for name, cell in cells.items() if cell != name}
    return {}


def read_dialect(
    block: TextBlock, options: ReadOptions, hints: LayoutHints
) -> tuple[TextBlock, str, int]:
    """Return the text below skipped lines and Excel's ``sep=``, its delimiter and usual width."""
    separator = options.separator
    if options.skip:
        block = drop_lines(block, options.skip)
        if not block.data or block.data.isspace():
            raise RocfrontError("The option `skip` leaves no lines. Give a smaller number.")
    if sep_line := re.fullmatch(r'"?sep=(.)"?[,;\t]*\n', next(iter_lines(block.data))):
        block, separator = drop_lines(block, 1), separator or sep_line[1]
    head = list(islice(iter_lines(block.data), SAMPLE_ROWS))
    separator = separator or detect_separator(head, hints)
    return block, separator, modal_count([len(row) for row in parse_sample(head, separator)] or [1])


def lay_out(
    padded: PaddedColumns, separator: str, options: ReadOptions, hints: LayoutHints
) -> tuple[RawTable, list[int]]:
    """Return the table in trimmed columns, and the position in the file of each that is kept."""
    columns, line_numbers, widths = padded
    format_name = _FORMAT_NAMES.get(separator, f"CSV ({separator})")
    raw = RawTable(format_name, [], [], line_numbers, separator=separator)
    raw.columns = [strip_single_quotes(cells) for cells in columns]
    quoted = {j for j, cells in enumerate(columns) if cells is not raw.columns[j]}
    # The caller's list would keep a second copy of the table alive.
    columns.clear()
    _pad_r_header(raw, widths, hints)
    kept = extract_table(raw, widths, options, hints)
    raw.single_quoted = {name for name, j in zip(raw.names, kept, strict=True) if j in quoted}
    return raw, kept


def _pad_r_header(raw: RawTable, widths: NDArray[np.int64], hints: LayoutHints) -> None:
    """Pad a header from R's ``write.table``, which has no cell above the row names."""
    is_expected = hints.has_header and hints.names[:1] == ("col1",)
    if len(widths) < 3 - is_expected or widths[0] < 2 or not (widths[1:] == widths[0] + 1).all():
        return
    header = [cells[0].as_py() for cells in raw.columns[:-1]]
    numbers = raw.columns[0][1:SAMPLE_ROWS].to_pylist()
    trailing = pc.all(pc.equal(raw.columns[-1], "")).as_py()
    if trailing or any(map(is_number, header)):
        return
    if is_expected or numbers == [str(number + 1) for number in range(len(numbers))]:
        pairs = zip(["", *header], raw.columns, strict=True)
        raw.columns = [pa.concat_arrays([pa.array([n], TEXT), cells[1:]]) for n, cells in pairs]
        widths[0] += 1


def strip_single_quotes(cells: Cells) -> Cells:
    """Remove single quotes, if they surround nearly every text cell of a column."""
    if not contains_byte(head := cells[:SAMPLE_ROWS], "'"):
        return cells
    sample = [cell for cell in head.to_pylist() if cell and cell != "?"]
    quoted = [len(cell) > 1 and cell[0] == cell[-1] == "'" for cell in sample]
    if (
        not any(quoted)
        or sum(not (q or is_number(c)) for q, c in zip(quoted, sample, strict=True)) > 1
    ):
        return cells
    return unquote(cells)


def unquote(cells: Cells) -> Cells:
    """Remove the single quotes around each cell that has them."""
    return trim(pc.replace_substring_regex(cells, "^'(.*)'$", r"\1"))
