"""Detecting rows that are neither header nor data: a preamble and a footer.

In these functions, `rows` holds the indices of the non-empty rows. `widths` has the number of cells
of every row of the raw table, and `nonblank_counts` the number of those that are not blank.
"""

import re

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.io.layout.cell_types import is_mostly_numbers_or_datetimes, is_plain_text
from rocfront.io.layout.hints import LayoutHints
from rocfront.io.layout.rows import SAMPLE_ROWS, modal_count, row_cells, row_text
from rocfront.messages import counted, quote_value
from rocfront.schema.categories import canonical_label
from rocfront.schema.cells import NUMERIC_MARKERS, caseless_key, to_mask
from rocfront.schema.raw_table import RawTable

_MAX_SKIPPED_ROWS = 30
_MAX_HEADER_ROWS = 5
_TOTAL_LABEL = re.compile(r"(grand |sub)?totals?:?|(sum|summe|gesamt|average|mean):?", re.I)


def count_preamble_rows(
    raw: RawTable,
    rows: NDArray[np.intp],
    nonblank_counts: NDArray[np.int64],
    widths: NDArray[np.int64],
    width: int,
    hints: LayoutHints,
) -> int:
    """Return how many of `rows` are titles or comments above the table."""
    modal_nonblank = modal_count(nonblank_counts[rows[:SAMPLE_ROWS]].tolist())
    if hints.keep_all_rows:
        return _count_rows_above_known_table(raw, rows, widths, width, hints)
    for start, row in enumerate(rows[: min(_MAX_SKIPPED_ROWS, len(rows) - 1)]):
        cells = list(filter(None, row_cells(raw, row)))
        if (
            widths[row] == width
            and modal_nonblank > 1
            and _last_cell_recurs(raw, row, nonblank_counts)
        ):
            return start
        short = widths[row] < width - 1 or (widths[row] < width and nonblank_counts[row] <= 2)
        sparse = nonblank_counts[row] <= max(modal_nonblank / 2, 1) and modal_nonblank > 1
        next_row = rows[start + 1]
        before_gap = raw.line_numbers[next_row] - raw.line_numbers[row] > 1
        above_header = nonblank_counts[next_row] >= modal_nonblank and all(
            map(is_plain_text, filter(None, row_cells(raw, next_row)))
        )
        above_header = above_header and any(
            is_mostly_numbers_or_datetimes(c[next_row + 1 :]) for c in raw.columns[:50]
        )
        is_title = above_header and (
            before_gap
            or nonblank_counts[row] < nonblank_counts[next_row]
            or widths[row] != widths[next_row]
        )
        if not is_title and not (is_plain_text(cells[0]) and (short or sparse)):
            return start
        # A sparse row of full width is a title only if the next row is one too, or a header.
        padded = (
            not is_title and widths[row] >= width and nonblank_counts[row] > 1 and not before_gap
        )
        if padded and (
            nonblank_counts[next_row] >= modal_nonblank
            or not is_plain_text(next(filter(None, row_cells(raw, next_row))))
        ):
            return start
    return (
        min(len(rows) - 1, 1)
        if len(rows) == 2 and nonblank_counts[rows[0]] == 1 < modal_nonblank
        else 0
    )


def _count_rows_above_known_table(
    raw: RawTable, rows: NDArray[np.intp], widths: NDArray[np.int64], width: int, hints: LayoutHints
) -> int:
    """Count the rows above the training file's names, or else those too short to be data.

    A row that has the table's cells is never taken for a title, however few of them are filled.
    """
    names = set(map(caseless_key, hints.names)) if hints.has_header else set()
    candidates = [row_cells(raw, row) for row in rows[:_MAX_SKIPPED_ROWS]] if names else []
    matches = [names.intersection(map(caseless_key, cells)) for cells in candidates]
    if any(matches):
        start = max(range(len(matches)), key=lambda i: len(matches[i]))
        # One name among other cells may be data, and so may a few names that are numbers.
        words = sum(map(is_plain_text, matches[start]))
        is_sure = words > 1 or words == sum(map(bool, candidates[start]))
        if not start or is_sure or len(matches[start]) >= max(2, len(names) - 1):
            return start
    is_short = widths[rows[:_MAX_SKIPPED_ROWS]] < width
    return int(np.argmin(is_short))


def rows_to_predict(
    raw: RawTable, rows: NDArray[np.intp], preamble: NDArray[np.intp], has_header: bool
) -> NDArray[np.bool_]:
    """Return a mask of all rows below the header or the preamble, blank or not."""
    # A worksheet's table may begin anywhere, and nothing shows where its blank rows end.
    is_text = raw.separator is not None
    start = 0 if is_text and not has_header and not len(preamble) else rows[0] + has_header
    end = len(raw.line_numbers) if is_text else rows[-1] + 1
    positions = np.arange(len(raw.line_numbers))
    return (start <= positions) & (positions < end)


def _last_cell_recurs(raw: RawTable, row: int, nonblank_counts: NDArray[np.int64]) -> bool:
    """Return whether a row's last cell is text that recurs in its column, as a class label does."""
    j, cell = [(j, cell) for j, cell in enumerate(row_cells(raw, row)) if cell][-1]
    same = to_mask(pc.equal(raw.columns[j][row + 1 :], cell))
    return is_plain_text(cell) and bool((same & (nonblank_counts[row + 1 :] > 1)).sum() > 1)


def report_preamble(
    raw: RawTable,
    preamble: NDArray[np.intp],
    first: int,
    nonblank_counts: NDArray[np.int64],
    has_header: bool,
) -> None:
    """Report the skipped preamble, or raise an error if it may be a short first row of data."""
    last = preamble[-1]
    adjacent = raw.line_numbers[first] - raw.line_numbers[last] == 1
    if (
        not has_header
        and adjacent
        and nonblank_counts[last] > 1
        and not row_text(raw, last).startswith("#")
    ):
        raise RocfrontError(
            f"{raw.describe_row(last).capitalize()} has fewer cells than the rows below it. "
            f"Complete it, or if it is a title, set the option `skip` to {raw.line_numbers[last]}."
        )
    (raw.notes if has_header else raw.warnings).append(
        f"Skipped {counted(len(preamble), 'line')} above the table, from "
        f"{quote_value(row_text(raw, preamble[0]))}. The option `skip` sets how many."
    )


def drop_footer(
    raw: RawTable,
    rows: NDArray[np.intp],
    nonblank_counts: NDArray[np.int64],
    widths: NDArray[np.int64],
    target: object,
) -> NDArray[np.intp]:
    """Return `rows` without the footnotes and totals below the table.

    A row with a label is data, whatever else it holds. A truncated last row is kept too, so that
    the check for ragged rows reports it.
    """
    width = modal_count(widths[rows[:SAMPLE_ROWS]].tolist())
    modal_nonblank = modal_count(nonblank_counts[rows[:SAMPLE_ROWS]].tolist())
    end = len(rows)
    tail = range(max(2, len(rows) - _MAX_SKIPPED_ROWS), len(rows))
    gaps = [i for i in tail if raw.line_numbers[rows[i]] - raw.line_numbers[rows[i - 1]] > 1]
    while modal_nonblank > 1 and end > tail.start:
        row = rows[end - 1]
        j, cell = next((j, cell) for j, cell in enumerate(row_cells(raw, row)) if cell)
        above = raw.columns[j][rows[1] : row]
        if not is_plain_text(cell) or pc.any(pc.starts_with(above, cell)).as_py():
            break
        type_mismatch = is_mostly_numbers_or_datetimes(above)
        short = widths[row] < width
        after_gap = (
            bool(gaps) and gaps[-1] < end and (short or nonblank_counts[row] <= modal_nonblank / 2)
        )
        is_prose = nonblank_counts[row] == 1 and bool(re.search(r"^[#%*(]|: |\w \S+ \S", cell))
        is_total = _TOTAL_LABEL.fullmatch(cell) and (
            type_mismatch or nonblank_counts[row] < modal_nonblank or "total" in cell.lower()
        )
        is_lone_text = type_mismatch and nonblank_counts[row] == 1
        if not (is_total or after_gap or is_prose or is_lone_text):
            break
        if not short and _has_label(raw, rows[:end], target):
            break
        end -= 1
    if end < len(rows):
        raw.warnings.append(
            f"Skipped {counted(len(rows) - end, 'line')} below the table, from "
            f"{raw.describe_row(rows[end])}: {quote_value(row_text(raw, rows[end]))}."
        )
    return rows[:end]


def _has_label(raw: RawTable, rows: NDArray[np.intp], target: object) -> bool:
    """Return whether the target's cell in the last of `rows` also occurs in the rows above."""
    top = [row_cells(raw, row) for row in rows[:_MAX_HEADER_ROWS]]
    name = caseless_key(str(target))
    named = [j for cells in top for j, cell in enumerate(cells) if caseless_key(cell) == name]
    filled = [j for cells in top for j, cell in enumerate(cells) if cell]
    width = max(filled) + 1
    if re.fullmatch(r"-?\d{1,9}", name):
        j = int(name) % width
    elif re.fullmatch(r"col\d{1,9}", name) and not named:
        j = (int(name[3:]) - 1) % width
    else:
        j = named[0] if named and target is not None else width - 1
    label = raw.columns[j][rows[-1]].as_py()
    above = pc.unique(raw.columns[j].take(rows[:-1])).to_pylist()
    return label.lower() not in NUMERIC_MARKERS and canonical_label(label) in map(
        canonical_label, above
    )
