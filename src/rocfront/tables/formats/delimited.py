"""CSV, TSV and whitespace-separated text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.tables import limits
from rocfront.tables.grid import TEXT, Cells, Grid, fold
from rocfront.tables.layout.margins import HEAD, Hints, usual
from rocfront.tables.layout.placement import place
from rocfront.tables.options import Options
from rocfront.tables.schema.numerals import is_number

Split = tuple[list[Cells], NDArray[np.int64], NDArray[np.int64]]
"""Columns padded with blanks, each row's line, and its number of cells before padding."""

_FORMATS = {",": "CSV", ";": "CSV (semicolons)", "\t": "TSV", " ": "whitespace-separated"}
_NO_SEPARATOR = "\x1f"
_BATCH_CELLS = 500_000
_PADDING = " \t\n\u00a0\u202f\u2009\u200b\u3000\ufeff"


def read_delimited(text: str, options: Options, hints: Hints) -> Grid:
    """Split text into the cells of its table."""
    separator, offset = options.separator, options.skip or 0
    if offset:
        text = text[sum(map(len, islice(_lines(text), offset))) :]
        if not text.strip():
            raise RocfrontError("The option `skip` leaves no lines. Give a smaller number.")
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text):
        text, offset, separator = text[declared.end() :], offset + 1, separator or declared[1]
    limits.check_shape(text.count("\n") - 1, 1)
    head = list(islice(_lines(text), HEAD))
    separator = separator or _separator(head, hints)
    if separator == " ":
        spaced = (line.replace("\t", " ").strip() for line in _lines(text))
        text = "\n".join(spaced if '"' in text else (" ".join(line.split()) for line in spaced))
    width = usual([len(row) for row in _sample(head, separator)] or [1])
    limits.check_shape(text.count("\n") - 1, width)
    columns, lines, widths = _split_regular(text, separator, width) or tabulate(
        _records(text, separator, offset), width
    )
    name = _FORMATS.get(separator, "CSV" if separator == _NO_SEPARATOR else f"CSV ({separator})")
    grid = Grid(name, [], [], lines + offset, separator=separator)
    while columns:
        grid.columns.append(_unquoted(trim(columns.pop(0))))
    _name_row_numbers(grid, widths)
    place(grid, widths, options, hints)
    return grid


def _name_row_numbers(grid: Grid, widths: NDArray[np.int64]) -> None:
    """Complete a header from R's write.table, which has no cell above the row numbers."""
    if len(widths) < 3 or widths[0] < 2 or not (widths[1:] == widths[0] + 1).all():
        return
    header = [cells[0].as_py() for cells in grid.columns[:-1]]
    numbers = grid.columns[0][1:HEAD].to_pylist()
    trailing = pc.all(pc.equal(grid.columns[-1], "")).as_py()
    if trailing or any(map(is_number, header)):
        return
    if numbers == [str(number + 1) for number in range(len(numbers))]:
        pairs = zip(["", *header], grid.columns, strict=True)
        grid.columns = [pa.concat_arrays([pa.array([n], TEXT), cells[1:]]) for n, cells in pairs]
        widths[0] += 1


def trim(cells: Cells) -> Cells:
    """Remove the spaces around each cell."""
    return pc.utf8_trim(cells, _PADDING)


def tidy(cells: Cells) -> Cells:
    """Trim cells from a binary format, and compose their accents as `decode` does for text."""
    if pc.any(pc.match_substring_regex(cells, r"[\pM\x{1100}-\x{11ff}]")).as_py():
        cells = pa.array([unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()], TEXT)
    return trim(cells)


def _unquoted(cells: Cells) -> Cells:
    """Remove single quotes, if they surround nearly every text cell of a column."""
    sample = [cell for cell in cells[:HEAD].to_pylist() if cell and cell != "?"]
    quoted = [len(cell) > 1 and cell[0] == cell[-1] == "'" for cell in sample]
    if (
        not any(quoted)
        or sum(not (q or is_number(c)) for q, c in zip(quoted, sample, strict=True)) > 1
    ):
        return cells
    return trim(pc.replace_substring_regex(cells, "^'(.*)'$", r"\1"))


def _lines(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**27))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sample(head: list[str], separator: str) -> list[list[str]]:
    lines = [line.replace("\t", " ").strip() for line in head] if separator == " " else head
    try:
        return [row for row in _reader(lines, separator) if any(map(str.strip, row))]
    except csv.Error:
        return []


def _separator(head: list[str], hints: Hints) -> str:
    """Choose the separator that splits the first rows most evenly, the rarer mark in a tie."""
    samples = {mark: _sample(head, mark) for mark in ("\t", ";", "|", ",", " ")}
    if hints.named and (wanted := set(map(fold, hints.names))):
        if head and fold(head[0].strip('"\n ')) in wanted:
            return _NO_SEPARATOR
        found = {
            mark: max((len(wanted & set(map(fold, row))) for row in rows[:30]), default=0)
            for mark, rows in samples.items()
        }
        if found[best := max(found, key=found.__getitem__)] > 1:
            return best
    evenness = {mark: _evenness(rows) for mark, rows in samples.items()}
    spaces = evenness.pop(" ")
    best = max(evenness, key=evenness.__getitem__)
    if spaces and best == ",":
        with_commas = [cell for row in samples[" "][-20:] for cell in row if "," in cell]
        numbers = [is_number(cell) and cell[-1] != "," for cell in with_commas]
        if (spaces >= evenness[","] and all(numbers)) or (spaces > evenness[","] and any(numbers)):
            return " "
    if evenness[best] >= 0.5 and not (best == "\t" and evenness[best] < 0.8 and spaces == 1):
        return best
    return " " if spaces > evenness[best] else best if evenness[best] else _NO_SEPARATOR


def _evenness(rows: list[list[str]]) -> float:
    sizes = [len(row) for row in rows]
    split = [size for size in sizes if size > 1]
    if not split or len(split) < len(sizes) / 2:
        return 0.0
    width = usual(split)
    if sizes.count(width) >= len(sizes) / 2:
        sizes = sizes[sizes.index(width) :]
        while sizes[-1] == 1 and sizes.count(1) < len(sizes) / 4:
            sizes.pop()
    return sizes.count(width) / len(sizes)


def _split_regular(text: str, separator: str, width: int) -> Split | None:
    """Split quickly with Arrow, if each line is one row of `width` cells with tidy quotes."""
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


def _records(text: str, separator: str, offset: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with its first line, and refuse a quote that swallows the lines after it."""
    mark = re.escape(separator)
    cell = rf'(?: *+"(?:[^"]++|"")*+"{"" if separator == " " else " *+"}|(?! *")[^{mark}\n]*+)'
    sound = re.compile(rf"{cell}(?:{mark}{cell})*+\n")
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in _lines(text if text.endswith("\n") else text + "\n"):
            taken.append(line)
            yield line

    number, open_quote = 1, False
    try:
        for row in _reader(lines(), separator):
            spills = len(taken) > 1 or (row and row[-1].endswith("\n"))
            if open_quote := bool(spills) and not sound.fullmatch("".join(taken)):
                break
            yield number, row
            number += len(taken)
            taken.clear()
    except csv.Error:
        open_quote = True
    if open_quote:
        raise RocfrontError(
            f"Line {number + offset} opens a quote that is not closed. Close or remove it, and "
            "check that the file is not cut off."
        )


def tabulate(records: Iterator[tuple[int, list[str]]], width: int) -> Split:
    """Turn numbered rows of about `width` cells into columns, a batch at a time."""
    chunks, lines, widths = [], [], []
    while batch := list(islice(records, max(1, _BATCH_CELLS // max(width, 1)))):
        lines += [line for line, _ in batch]
        widths += [len(row) for _, row in batch]
        chunks.append(pa.array([cell for _, row in batch for cell in row], TEXT))
    sizes = np.array(widths, dtype=np.int64)
    limits.check_shape(len(sizes) - 1, int(sizes.max(initial=0)))
    cells = pa.concat_arrays([*chunks, pa.array([""], TEXT)])
    starts = np.cumsum(sizes) - sizes
    columns = [
        cells.take(np.where(j < sizes, starts + j, len(cells) - 1))
        for j in range(sizes.max(initial=0))
    ]
    return columns, np.array(lines, dtype=np.int64), sizes
