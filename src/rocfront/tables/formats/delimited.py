"""Delimited text: CSV, TSV and whitespace-separated files.

The delimiter is detected from the first rows. Arrow's CSV parser reads a rectangular file, and the
slower `csv` module any other, such as one with a preamble or with newlines in quoted cells.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.tables import limits
from rocfront.tables.cells import TEXT, Cells, caseless_key, trim
from rocfront.tables.formats.records import PaddedColumns, records_to_columns
from rocfront.tables.layout.extraction import extract_table
from rocfront.tables.layout.hints import LayoutHints
from rocfront.tables.layout.rows import SAMPLE_ROWS, modal_count
from rocfront.tables.options import ReadOptions
from rocfront.tables.parsing.numbers import is_number
from rocfront.tables.raw_table import RawTable

_FORMAT_NAMES = {",": "CSV", ";": "CSV (semicolons)", "\t": "TSV", " ": "whitespace-separated"}
# A control character that text does not contain, so that each line is one cell.
_NO_SEPARATOR = "\x1f"


def read_delimited(text: str, options: ReadOptions, hints: LayoutHints) -> RawTable:
    """Parse delimited text, and extract the table from its rows."""
    separator, offset = options.separator, options.skip or 0
    if offset:
        text = text[sum(map(len, islice(_iter_lines(text), offset))) :]
        if not text.strip():
            raise RocfrontError("The option `skip` leaves no lines. Give a smaller number.")
    if sep_line := re.match(r'"?sep=(.)"?[,;\t]*\n', text):
        text, offset, separator = text[sep_line.end() :], offset + 1, separator or sep_line[1]
    limits.check_shape(text.count("\n") - 1, 1)
    head = list(islice(_iter_lines(text), SAMPLE_ROWS))
    separator = separator or _detect_separator(head, hints)
    if separator == " ":
        spaced = (line.replace("\t", " ").strip() for line in _iter_lines(text))
        text = "\n".join(spaced if '"' in text else (" ".join(line.split()) for line in spaced))
    width = modal_count([len(row) for row in _parse_sample(head, separator)] or [1])
    limits.check_shape(text.count("\n") - 1, width)
    columns, line_numbers, widths = _parse_with_arrow(text, separator, width) or records_to_columns(
        _iter_records(text, separator, offset), width
    )
    format_name = _FORMAT_NAMES.get(
        separator, "CSV" if separator == _NO_SEPARATOR else f"CSV ({separator})"
    )
    raw = RawTable(format_name, [], [], line_numbers + offset, separator=separator)
    while columns:
        raw.columns.append(_strip_single_quotes(trim(columns.pop(0))))
    _pad_r_header(raw, widths)
    extract_table(raw, widths, options, hints)
    return raw


def _pad_r_header(raw: RawTable, widths: NDArray[np.int64]) -> None:
    """Pad a header from R's ``write.table``, which has no cell above the row names."""
    if len(widths) < 3 or widths[0] < 2 or not (widths[1:] == widths[0] + 1).all():
        return
    header = [cells[0].as_py() for cells in raw.columns[:-1]]
    numbers = raw.columns[0][1:SAMPLE_ROWS].to_pylist()
    trailing = pc.all(pc.equal(raw.columns[-1], "")).as_py()
    if trailing or any(map(is_number, header)):
        return
    if numbers == [str(number + 1) for number in range(len(numbers))]:
        pairs = zip(["", *header], raw.columns, strict=True)
        raw.columns = [pa.concat_arrays([pa.array([n], TEXT), cells[1:]]) for n, cells in pairs]
        widths[0] += 1


def _strip_single_quotes(cells: Cells) -> Cells:
    """Remove single quotes, if they surround nearly every text cell of a column."""
    sample = [cell for cell in cells[:SAMPLE_ROWS].to_pylist() if cell and cell != "?"]
    quoted = [len(cell) > 1 and cell[0] == cell[-1] == "'" for cell in sample]
    if (
        not any(quoted)
        or sum(not (q or is_number(c)) for q, c in zip(quoted, sample, strict=True)) > 1
    ):
        return cells
    return trim(pc.replace_substring_regex(cells, "^'(.*)'$", r"\1"))


def _iter_lines(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def _csv_reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**27))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _parse_sample(head: list[str], separator: str) -> list[list[str]]:
    lines = [line.replace("\t", " ").strip() for line in head] if separator == " " else head
    try:
        return [row for row in _csv_reader(lines, separator) if any(map(str.strip, row))]
    except csv.Error:
        return []


def _detect_separator(head: list[str], hints: LayoutHints) -> str:
    """Return the delimiter that gives the first rows the most consistent width.

    One that reveals the training file's column names takes precedence. A tie goes to the character
    that is less likely inside a cell.
    """
    samples = {
        candidate: _parse_sample(head, candidate) for candidate in ("\t", ";", "|", ",", " ")
    }
    if hints.has_header and (expected_names := set(map(caseless_key, hints.names))):
        if head and caseless_key(head[0].strip('"\n ')) in expected_names:
            return _NO_SEPARATOR
        name_matches = {
            candidate: max(
                (len(expected_names & set(map(caseless_key, row))) for row in rows[:30]), default=0
            )
            for candidate, rows in samples.items()
        }
        if name_matches[best := max(name_matches, key=name_matches.__getitem__)] > 1:
            return best
    consistency = {candidate: _width_consistency(rows) for candidate, rows in samples.items()}
    whitespace = consistency.pop(" ")
    best = max(consistency, key=consistency.__getitem__)
    if whitespace and best == ",":
        with_commas = [cell for row in samples[" "][-20:] for cell in row if "," in cell]
        numbers = [is_number(cell) and cell[-1] != "," for cell in with_commas]
        if (whitespace >= consistency[","] and all(numbers)) or (
            whitespace > consistency[","] and any(numbers)
        ):
            return " "
    if consistency[best] >= 0.5 and not (
        best == "\t" and consistency[best] < 0.8 and whitespace == 1
    ):
        return best
    return " " if whitespace > consistency[best] else best if consistency[best] else _NO_SEPARATOR


def _width_consistency(rows: list[list[str]]) -> float:
    """Return the share of rows that have the modal width, ignoring a preamble and a footer."""
    widths = [len(row) for row in rows]
    multi_cell = [size for size in widths if size > 1]
    if not multi_cell or len(multi_cell) < len(widths) / 2:
        return 0.0
    width = modal_count(multi_cell)
    if widths.count(width) >= len(widths) / 2:
        widths = widths[widths.index(width) :]
        while widths[-1] == 1 and widths.count(1) < len(widths) / 4:
            widths.pop()
    return widths.count(width) / len(widths)


def _parse_with_arrow(text: str, separator: str, width: int) -> PaddedColumns | None:
    """Parse with Arrow, or return None unless each line is one plainly quoted row of `width`."""
    if not separator.isascii() or text.count('"') % 2:
        return None
    if '"' in text and (f'{separator} "' in text or '  "' in text or '\n "' in f"\n{text}"):
        return None
    names = [str(j) for j in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**25),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != text.count("\n") + (not text.endswith("\n")):
        return None
    columns = [column.combine_chunks() for column in table.columns]
    return columns, np.arange(1, len(table) + 1), np.full(len(table), width)


def _iter_records(text: str, separator: str, offset: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each record with the number of its first line. Reject an unclosed quote."""
    escaped = re.escape(separator)
    cell = rf'(?: *+"(?:[^"]++|"")*+"{"" if separator == " " else " *+"}|(?! *")[^{escaped}\n]*+)'
    well_formed = re.compile(rf"{cell}(?:{escaped}{cell})*+\n")
    record_lines: list[str] = []

    def lines() -> Iterator[str]:
        for line in _iter_lines(text if text.endswith("\n") else text + "\n"):
            record_lines.append(line)
            yield line

    line_number, open_quote = 1, False
    try:
        for row in _csv_reader(lines(), separator):
            multiline = len(record_lines) > 1 or (row and row[-1].endswith("\n"))
            if open_quote := bool(multiline) and not well_formed.fullmatch("".join(record_lines)):
                break
            yield line_number, row
            line_number += len(record_lines)
            record_lines.clear()
    except csv.Error:
        open_quote = True
    if open_quote:
        raise RocfrontError(
            f"Line {line_number + offset} opens a quote that is not closed. Close or remove it, "
            "and check that the file is not cut off."
        )
