"""Extracting the table from the rows of a worksheet or of delimited text."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.io.layout.cell_types import is_plain_text
from rocfront.io.layout.column_names import name_columns
from rocfront.io.layout.header import detect_header
from rocfront.io.layout.header_rows import find_header
from rocfront.io.layout.hints import LayoutHints
from rocfront.io.layout.non_data_rows import (
    count_preamble_rows,
    drop_footer,
    report_preamble,
    rows_to_predict,
)
from rocfront.io.layout.rows import SAMPLE_ROWS, modal_count, row_cells, row_text
from rocfront.messages import counted, quote_value
from rocfront.schema.cells import Mask, to_mask
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import EMPTY_MESSAGE, RawTable


def extract_table(
    raw: RawTable,
    widths: NDArray[np.int64] | None,
    options: ReadOptions,
    hints: LayoutHints,
    merged: Mapping[int, Sequence[range]] | None = None,
) -> list[int]:
    """Reduce `raw` to its rows of data, and name its columns.

    `widths` is the number of cells that each row had before padding, or None for a worksheet.
    `merged` has the ranges of columns that a worksheet merges in each line. Return the original
    indices of the columns that are kept.
    """
    nonblank_counts = np.zeros(len(raw.line_numbers), dtype=np.int64)
    for cells in raw.columns:
        nonblank_counts += to_mask(pc.not_equal(cells, ""))
    rows = np.flatnonzero(nonblank_counts)
    if not len(rows):
        raise RocfrontError(EMPTY_MESSAGE)
    row_widths = np.full(len(nonblank_counts), len(raw.columns)) if widths is None else widths
    width = modal_count(row_widths[rows[:SAMPLE_ROWS]].tolist())
    start = (
        0
        if options.skip is not None
        else count_preamble_rows(raw, rows, nonblank_counts, row_widths, width, hints)
    )
    if not hints.keep_all_rows:
        table_rows = drop_footer(raw, rows[start:], nonblank_counts, row_widths, hints.target)
        rows = rows[: start + len(table_rows)]
    if widths is not None:
        _check_not_ragged(raw, rows[start:], widths)
    header = None if options.header is False else find_header(raw, rows, start, merged or {}, hints)
    body = np.zeros(len(nonblank_counts), dtype=bool)
    body[rows[start if header is None else header.stop :]] = True
    repeats = np.zeros_like(body)
    if header is not None:
        for row in rows[header.start : header.stop]:
            repeats |= _equal_rows(raw, row, body & (nonblank_counts == nonblank_counts[row]))
        is_sure = options.header or header.joined
        if not is_sure and not detect_header(raw, rows[start], body, repeats, hints):
            header, body[rows[start:]] = None, True
    raw.has_header = header is not None
    start = start if header is None else header.start
    preamble = rows[:start]
    if len(preamble):
        report_preamble(raw, preamble, rows[start], nonblank_counts, raw.has_header)
    first = row_cells(raw, rows[start]) if header is None else header.names
    if header is None:
        raw.notes.append("There is no header, so the columns are col1, col2 and so on.")
    else:
        _report_subheaders(raw, rows[header.start : header.stop], header.joined)
    if hints.keep_all_rows:
        last = start if header is None else header.stop - 1
        body = rows_to_predict(raw, rows[last:], preamble, raw.has_header)
        if widths is None and start < last < len(rows) - 1:
            # Below a header of several rows, pandas leaves one blank for the index's name.
            body[rows[last] + 1] = nonblank_counts[rows[last] + 1] > 0
    elif raw.has_header and repeats.any() and any(map(is_plain_text, first)):
        raw.notes.append(f"Skipped {counted(repeats.sum(), 'repeat')} of the header.")
        body &= ~repeats
    raw.filter_rows(body)
    kept = name_columns(raw, first, int(row_widths[rows[start:]].min()), hints)
    if header is not None and header.parts:
        raw.header_cells = {name: header.parts[j] for name, j in zip(raw.names, kept, strict=True)}
    return kept


def _equal_rows(raw: RawTable, row: int, candidates: Mask) -> Mask:
    """Return a mask of the `candidates` that have the cells of `row`."""
    for cell, cells in zip(row_cells(raw, row), raw.columns, strict=True):
        if candidates.any():
            candidates &= to_mask(pc.equal(cells, cell))
    return candidates


def _report_subheaders(raw: RawTable, header_rows: NDArray[np.intp], joined: bool) -> None:
    """Record the header's rows below its first, and say what became of them."""
    below = header_rows[1:]
    raw.subheaders = tuple(tuple(filter(None, row_cells(raw, row))) for row in below)
    if joined:
        raw.notes.append(
            f"The columns' names were joined from {len(header_rows)} rows, starting at "
            f"{raw.describe_row(header_rows[0])}."
        )
    for row in () if joined else below:
        raw.warnings.append(
            f"Skipped {raw.describe_row(row)} as a row of units or descriptions: "
            f"{quote_value(row_text(raw, row))}."
        )


def _check_not_ragged(raw: RawTable, rows: NDArray[np.intp], widths: NDArray[np.int64]) -> None:
    """Raise an error if the rows differ in width by more than trailing delimiters."""
    row_widths = widths[rows]
    if (row_widths == row_widths[0]).all():
        return
    used_widths = np.zeros(len(rows), dtype=np.int64)
    for j, cells in enumerate(raw.columns):
        used_widths[to_mask(pc.not_equal(cells, ""))[rows]] = j + 1
    width = int(
        used_widths[0]
        if used_widths[0] >= modal_count(used_widths.tolist())
        else modal_count(row_widths.tolist())
    )
    width = min(width, int(row_widths[0])) if (used_widths <= row_widths[0]).all() else width
    ragged = np.flatnonzero((row_widths < width) | (used_widths > width))
    if not len(ragged):
        return
    row = rows[ragged[0]]
    line, size = raw.line_numbers[row], widths[row]
    position = "last" if row == rows[-1] else "first" if row == rows[0] else None
    raise ragged_row_error(line, row_text(raw, row), size, width, raw.separator, position)


def ragged_row_error(
    line: int, text: str, size: int, width: int, separator: str | None, position: str | None = None
) -> RocfrontError:
    """Return the error for a row of `size` cells. Its `position` may be "first" or "last"."""
    if size > width:
        remedy = "Put quotes around cells that hold the separator, such as decimal commas"
    elif position == "last":
        remedy = "The file may be cut off. Complete or remove that line"
    elif position == "first":
        remedy = "Name every column, or set the option `skip` if that line is a title"
    else:
        remedy = "Give every row all its cells, blank where missing"
    return RocfrontError(
        f"Line {line} has {counted(size, 'cell')} where the table has {width}: "
        f"{quote_value(text)}. {remedy}. If the separator is not {separator!r}, set the option "
        "`separator`."
    )
