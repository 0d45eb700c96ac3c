"""Delimited text: CSV, TSV and whitespace-separated files.

The lines are joined into records, so that each row's line is known. Arrow parses the records of the
table. It takes only rows of one width, so the `csv` module splits the first rows, among which the
header is found, and those that Arrow refuses.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from rocfront import limits
from rocfront.arrays import Booleans
from rocfront.errors import RocfrontError
from rocfront.io import layout
from rocfront.io.formats.files import InputFile, bytes_of, each_line, join_lines
from rocfront.io.layout import SAMPLE_ROWS, Header, Row, is_number, is_number_or_datetime, mode
from rocfront.messages import Message
from rocfront.schema.cells import (
    TEXT,
    Cells,
    caseless_key,
    clean_text,
    contains_byte,
    fullmatch,
    occurs,
    to_mask,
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
_QUOTED = r'"(?:[^"]++|"")*+"'
_SINGLE_QUOTED = "^'(.*)'$"
# Fewer rows of a wide table are examined.
_SAMPLE_CELLS = 10_000
_MIN_SAMPLE_ROWS = 100

_Records = Iterator[tuple[Cells, NDArray[np.int64]]]
"""Blocks of records, each with its line end, and the lines on which they start."""


def open_delimited(file: InputFile, options: ReadOptions, hints: LayoutHints) -> TableStream:
    """Open delimited text. For training, the rows that are no data are dropped from the whole."""
    separator, first_line = _find_separator(file, options, hints)
    sample = _sample(_records(file, separator, first_line), separator)
    rows = list(map(_clean_row, sample))
    _pad_r_header(rows, hints)
    name = _FORMAT_NAMES.get(separator, f"CSV ({separator})")
    raw = RawTable(name, [], [], np.arange(0), separator=separator, notices=file.notices)
    header = layout.find_header(raw, rows, options, hints)
    body = [row for row in rows if row.line >= header.data_line]
    width = _measure(header, body, separator)
    quoted = _single_quoted_columns(sample)
    kept = list(range(width))

    def read(positions: Sequence[int]) -> Iterator[RawTable]:
        wanted = [kept[j] for j in positions]
        records = _records(file, separator, first_line)
        for table, line_numbers in _parse(raw, records, header, width, wanted, hints):
            columns = [_clean_column(table[str(j)].combine_chunks(), j in quoted) for j in wanted]
            names = [raw.names[j] for j in positions]
            yield replace(raw, names=names, columns=columns, line_numbers=line_numbers)

    body = [row for row in body if len(row.cells) == width]
    raw.line_numbers = np.array([row.line for row in body], dtype=np.int64)
    raw.columns = [pa.array([row[j] for row in body], TEXT) for j in kept]
    if hints.keep_all_rows:
        kept = layout.drop_blank_columns(raw, header, hints)
        return TableStream(raw, read)
    file.check_size()
    raw.names = [""] * width
    whole = TableStream(raw, read).whole()
    layout.drop_non_data(whole, header, hints.target)
    names = dict(zip(layout.drop_blank_columns(whole, header, hints), whole.names, strict=True))
    whole.single_quoted = {name for j, name in names.items() if j in quoted}
    if header.rows:
        spellings = next(row.cells for row in sample if row.line == header.rows[0].line)
        whole.padded_names = {clean_text(one): one for one in spellings if clean_text(one) != one}
    return TableStream(whole)


def _find_separator(file: InputFile, options: ReadOptions, hints: LayoutHints) -> tuple[str, int]:
    """Return the delimiter, and the first line below the skipped ones and Excel's ``sep=``."""
    skip = options.skip or 0
    lines = islice(each_line(file.text_blocks()), skip, None)
    first = next(lines, None)
    if first is None:
        template = "The option {skip:option} leaves no lines. Give a smaller number."
        raise RocfrontError(Message(template))
    declared = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]+', first)
    if declared:
        return options.separator or declared[1], skip + 2
    if options.separator:
        return options.separator, skip + 1
    if caseless_key(first).strip('"') in hints.keys:
        return _NO_SEPARATOR, skip + 1
    filled = (line for line in chain([first], lines) if line.strip(",;|\t \r\n"))
    top = list(islice(filled, _MIN_SAMPLE_ROWS))
    # At prediction, the delimiter that reveals the names of training is right.
    for one in _CANDIDATES if hints.has_header and hints.keys else ():
        for line in top[:30]:
            if len(hints.keys & {caseless_key(cell).strip('"') for cell in line.split(one)}) > 1:
                return one, skip + 1
    separator = _detect_separator("".join(top), options, hints)
    if _is_one_feature(top, separator, hints):
        return _NO_SEPARATOR, skip + 1
    return separator, skip + 1


def _is_one_feature(lines: list[str], separator: str, hints: LayoutHints) -> bool:
    """Return whether each line is one cell of a model's only feature, as "dark green" or 3,5 is."""
    if len(hints.names) != 2 or separator == hints.separator:
        return False
    if separator == " ":
        return not any(hints.keys <= set(caseless_key(line).split()) for line in lines)
    return all(is_number(line.strip()) for line in lines)


def _detect_separator(text: str, options: ReadOptions, hints: LayoutHints) -> str:
    """Return the delimiter that gives the most lines one width.

    `csv.Sniffer` splits at decimal commas, and gives up on a title or a truncated line.
    """
    # Neither quoted text counts, nor the tab that banks add to a cell to keep Excel off it.
    text = re.sub(rf"(?<![^\s,;|]){_QUOTED}?", "text", text)
    text = re.sub(r"\t(?=[,;|])|(?<=[,;|])\t", "", text)
    lines = re.findall("[^\r\n]+", text)
    candidates = [*_CANDIDATES, *(hints.separator or "").strip(" ")]
    shares = {}
    fits_training = {}
    for one in (*candidates, " "):
        counts = [len(line.split(None if one == " " else one)) for line in lines]
        width = mode(count for count in counts if count > 1)
        shares[one] = counts.count(width) / max(len(lines), 1)
        # A file for prediction may lack the target.
        fits_training[one] = len(hints.names) - width in (0, 1)
    best = max(candidates, key=lambda one: (shares[one], fits_training[one]))
    if shares[" "] >= max(shares[best], 0.5):
        is_mixed = best == "\t" and shares[best] < 0.8 * shares[" "] and not fits_training[best]
        if shares[best] < 0.5 or is_mixed:
            return " "
        if best == "," and _has_decimal_commas(lines):
            is_tie = shares[" "] == shares[","] and options.decimal != ","
            return _choose_space_or_comma(lines, hints) if is_tie else " "
    # Titles and notes may outnumber the rows of a short table.
    return best if shares[best] >= 0.25 else _NO_SEPARATOR


def _has_decimal_commas(lines: list[str]) -> bool:
    """Return whether most commas lie inside numbers, if white space divides the cells."""
    # A header that commas divide has none inside a number. Those of a title end their words.
    first = next((line for line in lines if re.search(r",\S", line)), "")
    if not any(is_number(word) for word in first.split() if "," in word):
        return False
    text = "\n".join(line for line in lines[-20:] if "," in line)
    are_numbers = [is_number(word) and word[-1] != "," for word in text.split() if "," in word]
    if 2 * sum(are_numbers) <= len(are_numbers):
        return False
    # A timestamp has spaces, and its end forms a number with the next cell: "10:00 +0200,1".
    spaced = [cell for cell in map(str.strip, re.split("[,\n]", text)) if " " in cell]
    return not any(is_number_or_datetime(cell) and not is_number(cell) for cell in spaced)


def _choose_space_or_comma(lines: list[str], hints: LayoutHints) -> str:
    """Return the delimiter where no header decides. "ward 1,0" may end in a label or a decimal."""
    if not all(re.fullmatch(r"[^,]*,\d+\s*", line) for line in lines):
        return " "
    if hints.separator in (" ", ","):
        return hints.separator
    template = (
        "Commas or spaces could divide lines such as {text:cell}. Set {separator:option} to comma "
        "or space."
    )
    raise RocfrontError(Message(template, text=lines[0]))


def _delimiter(separator: str) -> str:
    """Return the delimiter that records have. Arrow takes only one character of ASCII."""
    return separator if separator.isascii() and separator != " " else _NO_SEPARATOR


def _records(file: InputFile, separator: str, first_line: int) -> _Records:
    """Yield the records from this line on. One that continues is joined with the next block."""
    rest = pa.array([], TEXT)
    line = first_line
    count = 0
    for block in file.text_blocks():
        lines = block[max(first_line - 1 - count, 0) :]
        count += len(block)
        lines = pa.concat_arrays([rest, lines]) if len(rest) else lines
        starts = _record_starts(lines, separator)
        if len(starts) > 1:
            yield _standardise(join_lines(lines, starts), separator), line + starts[:-1]
        rest = lines[starts[-1] :]
        line += int(starts[-1])
        if rest.nbytes > limits.LINE_BYTES:
            break
    if len(rest):
        raise RocfrontError(
            f"Line {line} opens a quote that is not closed. Close or remove it, and check that the "
            "file is not cut off."
        )


def _record_starts(lines: Cells, separator: str) -> NDArray[np.int64]:
    """Return the lines on which records start, and the line after the last whole record.

    A record of several lines must be quoted properly, or two stray quotes would join many rows.
    """
    is_start = np.ones(len(lines) + 1, dtype=bool)
    if not len(lines) or not contains_byte(lines, '"'):
        return np.flatnonzero(is_start)
    mark = " \t" if separator == " " else re.escape(separator)
    bare = f'(?:[^" {mark}][^{mark}]*)?'
    cell = rf' *(?:"(?:[^"]|"")*"(?:[^"{mark}][^{mark}]*)?|{bare})'
    is_open = ~fullmatch(lines, f"{cell}(?:[{mark}]{cell})*")
    if not is_open.any():
        return np.flatnonzero(is_start)
    padding = "" if separator == " " else " *+"
    cell = rf'(?: *+{_QUOTED}{padding}|(?! *")[^{mark}\r\n]*+)'
    record = re.compile(rf"{cell}(?:[{mark}]{cell})*+(?:\r\n?|\n)")
    text = str(bytes_of(lines), "utf-8")
    offsets = np.append(0, np.cumsum(pc.utf8_length(lines)))
    for i in np.flatnonzero(is_open):
        if is_start[i]:
            match = record.match(text, offsets[i])
            stop = offsets.searchsorted(match.end()) if match else None
            is_start[i + 1 : stop] = False
    return np.flatnonzero(is_start)


def _standardise(records: Cells, separator: str) -> Cells:
    """Remove the spaces before opening quotes, and replace a separator that Arrow does not take."""
    delimiter = _delimiter(separator)
    has_quotes = contains_byte(records, '"')
    is_padded = has_quotes and occurs(records, f'(^|{re.escape(separator)}) +"')
    if delimiter == separator and not is_padded:
        return records
    if separator == " ":
        cell = re.compile(rf"{_QUOTED}\S*|\S+")
    else:
        mark = re.escape(separator)
        cell = re.compile(rf"(?<![^{mark}])(?: *(?=\"))?((?:{_QUOTED})?[^{mark}\r\n]*)")
    split = str.split if separator == " " and not has_quotes else cell.findall
    return pa.array([delimiter.join(split(text)) + "\n" for text in records.to_pylist()], TEXT)


def _rows(records: Cells, line_numbers: NDArray[np.int64], separator: str) -> Iterator[Row]:
    """Split records of any widths. The cells are not trimmed."""
    csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.LINE_BYTES))
    reader = csv.reader(each_line([records]), delimiter=_delimiter(separator))
    return map(Row, line_numbers.tolist(), reader)


def _sample(records: _Records, separator: str) -> list[Row]:
    """Return the first rows, with their cells untrimmed."""
    rows = []
    count = 0
    for row in chain.from_iterable(_rows(*block, separator) for block in records):
        rows.append(row)
        count += any(row.cells)
        is_enough = count >= _MIN_SAMPLE_ROWS and count * len(row.cells) >= _SAMPLE_CELLS
        if is_enough or count == SAMPLE_ROWS or len(rows) == 100 * SAMPLE_ROWS:
            break
    return rows


def _clean_row(row: Row) -> Row:
    """Trim the cells, and remove single quotes around them."""
    cells = list(map(clean_text, row.cells))
    if "'" in row.text:
        cells = [clean_text(re.sub(_SINGLE_QUOTED, r"\1", cell)) for cell in cells]
    return Row(row.line, cells)


def _single_quoted_columns(sample: list[Row]) -> set[int]:
    """Return the columns in which single quotes surround most cells."""
    counts = Counter(
        j
        for row in sample
        if "'" in row.text
        for j, cell in enumerate(row.cells)
        if re.match(_SINGLE_QUOTED, cell.strip())
    )
    return {j for j in counts if 2 * counts[j] > sum(row[j] not in ("", "?") for row in sample)}


def _clean_column(cells: Cells, is_single_quoted: bool) -> Cells:
    cells = trim_and_normalise(cells)
    if is_single_quoted:
        return trim_and_normalise(pc.replace_substring_regex(cells, _SINGLE_QUOTED, r"\1"))
    return cells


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


def _measure(header: Header, body: list[Row], separator: str) -> int:
    """Return the number of cells in a row, and refuse a header that lacks some of them."""
    named = max((j + 1 for j, name in enumerate(header.names) if name), default=1)
    counts = [len(row.cells) for row in body if row.filled and len(row.cells) >= named]
    # The rows may end with a delimiter that the header lacks, or the other way round.
    available = max((len(row.cells) for row in header.rows), default=limits.COLUMNS)
    width = max(mode(counts + [available] * (available in counts)), named)
    limits.check_shape(0, width)
    if any(len(row.cells) == width and any(row.cells[available:]) for row in body):
        raise _ragged_row_error(header.rows[0], width, separator)
    return width


def _ragged_row_error(row: Row, width: int, separator: str) -> RocfrontError:
    message = Message(
        "Line {line} has {size:# cell} where the table has {width}: {text:cell}. Give every row "
        "all its cells, put quotes around those that hold {mark:name}, and check that the file is "
        "not cut off. Set {skip:option} if the line is a title, or {separator:option} if that is "
        "another.",
        line=row.line,
        size=len(row.cells),
        width=width,
        text=row.text,
        mark=separator,
    )
    return RocfrontError(message)


def _parse(
    head: RawTable,
    blocks: _Records,
    header: Header,
    width: int,
    wanted: Sequence[int],
    hints: LayoutHints,
) -> Iterator[tuple[pa.Table, NDArray[np.int64]]]:
    """Yield the wanted columns of each block's rows below the header, and the lines of those rows.

    An empty line is a row only in a table of one column. Other lines that lack the table's cells
    are an error, unless they are notes below the last row.
    """
    separator = head.separator or ""
    footer: list[Row] = []
    last = Row(header.data_line - 1, [])
    for records, lines in blocks:
        is_row = lines >= header.data_line
        if width > 1:
            is_row &= ~to_mask(pc.is_in(records, pa.array(["\n", "\r\n", "\r"], TEXT)))
        try:
            table = _read_csv(records, is_row, separator, width, wanted)
        except pa.ArrowInvalid:
            for i, row in enumerate(_rows(records, lines, separator)):
                size = max(len(row.cells), 1)
                may_be_skipped = not hints.keep_all_rows or size == 1 < width
                if may_be_skipped and not clean_text(row.text):
                    is_row[i] = False
                elif is_row[i] and size != width:
                    is_row[i] = False
                    footer.append(_clean_row(row))
            table = _read_csv(records, is_row, separator, width, wanted)
        if is_row.any():
            i = np.flatnonzero(is_row)[-1]
            last = Row(int(lines[i]), [records[i].as_py().rstrip()])
        if footer and (footer[0].line < last.line or len(footer) > SAMPLE_ROWS):
            raise _ragged_row_error(footer[0], width, separator)
        if table is not None:
            yield table, lines[is_row]
    for row in footer:
        may_be_cut_off = not row.filled or (hints.keep_all_rows and len(row.cells) > 1)
        is_prose = len(row.cells) == 1 and row.text.count(" ") > 1 and not hints.keep_all_rows
        if may_be_cut_off or not layout.is_note(row, is_prose or row.is_apart_from(last)):
            raise _ragged_row_error(row, width, separator)
    if footer:
        layout.report_footer(head, footer)


def _read_csv(
    records: Cells, is_row: Booleans, separator: str, width: int, wanted: Sequence[int]
) -> pa.Table | None:
    """Parse the records that are rows, if any. The columns are named by their positions."""
    if not is_row.any():
        return None
    records = records if is_row.all() else records.filter(pa.array(is_row))
    # Arrow would take an empty list for all columns.
    included = [str(j) for j in wanted or [0]]
    longest = pc.max(pc.binary_length(records)).as_py()
    return pyarrow.csv.read_csv(
        pa.BufferReader(bytes_of(records)),
        pyarrow.csv.ReadOptions(
            column_names=[str(j) for j in range(width)], block_size=max(2**20, 10 * longest)
        ),
        pyarrow.csv.ParseOptions(
            delimiter=_delimiter(separator),
            newlines_in_values=contains_byte(records, '"'),
            ignore_empty_lines=False,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(included, TEXT), include_columns=included
        ),
    )
