"""Excel workbooks: choosing the worksheet, and reading the table on it."""

import datetime as dt
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.io.formats.records import records_to_columns
from rocfront.io.formats.worksheet import CellRange, FormulaResults, Worksheet
from rocfront.io.layout.extraction import extract_table
from rocfront.io.layout.hints import LayoutHints
from rocfront.messages import quote_values, suggest
from rocfront.schema.cells import TEXT, caseless_key, trim_and_normalise
from rocfront.schema.options import ReadOptions
from rocfront.schema.raw_table import RawTable
from rocfront.threads import ignoring_warnings

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_DAMAGED_MESSAGE = "The workbook is cut off or damaged. Get it again, or save it again as xlsx."

_Rows = dict[int, list[Any]]
"""The values of the rows that have any, by row number."""


def read_workbook(content: bytes, options: ReadOptions, hints: LayoutHints) -> RawTable:
    """Read the table on one worksheet. Numeric cells keep their stored values."""
    from rocfront.io.formats.xls import open_xls
    from rocfront.io.formats.xlsx import open_xlsx

    notes: list[str] = []
    is_xls, skip = content.startswith(XLS_SIGNATURE), options.skip or 0
    try:
        with ignoring_warnings():
            sheets = open_xls(content, options.encoding) if is_xls else open_xlsx(content)
            sheet = _select_sheet(sheets, options.sheet, notes)
            rows = dict(_iter_rows(sheet, skip))
            merged, formulas = sheet.merged_ranges(), sheet.formulas()
    except (RocfrontError, MemoryError):
        raise
    except Exception as error:  # both libraries pass on whatever their parsers raise
        raise RocfrontError(_DAMAGED_MESSAGE) from error
    formulas.valueless = [cell for cell in formulas.valueless if cell[0] > skip]
    if formulas.valueless and len(rows) < 2:
        raise _never_computed(*formulas.valueless[0])
    spans = _fill_merged_down(rows, merged)
    if hints.keep_all_rows and rows:
        rows = {line: rows.get(line, []) for line in range(min(rows), max(rows) + 1)}
    records = ((line, [_cell_text(value) for value in row]) for line, row in rows.items())
    columns, line_numbers, _ = records_to_columns(records, max(map(len, rows.values()), default=1))
    columns = list(map(trim_and_normalise, columns))
    raw = RawTable("xls" if is_xls else "xlsx", [], columns, line_numbers)
    raw.notes = notes
    notes = raw.notes
    kept = extract_table(raw, None, options, hints, spans)
    _check_results(raw, kept, formulas, options, hints)
    lines = raw.line_numbers.tolist()
    changed = _fill_merged_across(rows, spans, lines, kept)
    if any(len(cells.rows) > 1 and cells.rows.start >= lines[0] for cells in merged if lines):
        notes.append("A merged cell's value counts in each of its rows.")
    for position, j in enumerate(kept):
        values = [row[j] if j < len(row) else None for row in map(rows.__getitem__, lines)]
        if j in changed:
            raw.columns[position] = trim_and_normalise(pa.array(map(_cell_text, values), TEXT))
        _record_stored_values(raw, position, values)
    return raw


def _select_sheet(
    sheets: list[Worksheet], requested: str | int | None, notes: list[str]
) -> Worksheet:
    """Return the requested worksheet, or else the only visible one that holds a table."""
    if requested is not None:
        by_title = {sheet.title: sheet for sheet in sheets}
        by_position = {str(i): sheet for i, sheet in enumerate(sheets)}
        choices = by_title | by_position if type(requested) is int else by_position | by_title
        if str(requested) not in choices:
            raise RocfrontError(f"There is no sheet {requested!r}. {suggest(requested, by_title)}")
        return choices[str(requested)]
    visible = [sheet for sheet in sheets if sheet.visible]
    tables = [sheet for sheet in visible if _holds_table(sheet)]
    if len(tables) > 1:
        raise RocfrontError(
            f"Several sheets hold a table: {quote_values([sheet.title for sheet in tables], 12)}. "
            "Name one with the option `sheet`."
        )
    sheet = (tables or [s for s in visible if any(_iter_rows(s, 0))] or sheets)[0]
    if len(sheets) > 1:
        notes.append(f"Read the sheet {sheet.title!r}. The option `sheet` names another.")
    return sheet


def _holds_table(sheet: Worksheet) -> bool:
    head = islice(_iter_rows(sheet, 0), 50)
    return sum(len(row) - row.count(None) > 1 for _, row in head) > 1


def _iter_rows(sheet: Worksheet, skip: int) -> Iterator[tuple[int, list[Any]]]:
    """Yield each non-empty row with its row number, without trailing empty cells."""
    count = width = 0
    for line, cells in enumerate(sheet.rows(), 1):
        limits.check_shape(line - 1, 1)
        if line > skip and cells.count(None) < len(cells):
            row = list(cells)
            while row[-1] is None:
                row.pop()
            count, width = count + 1, max(width, len(row))
            limits.check_shape(count - 1, width)
            yield line, row


def _fill_merged_down(rows: _Rows, merged: list[CellRange]) -> dict[int, list[range]]:
    """Copy each merged value down its first column, and return each row's merged columns.

    Empty rows stay empty, so a record whose cells are all merged over two rows counts once.
    """
    lines, spans = list(rows), dict[int, list[range]]()
    for cells in merged:
        top, j = rows.get(cells.rows.start, []), cells.columns.start
        if j >= len(top) or top[j] is None:
            continue
        for line in lines[bisect_left(lines, cells.rows[0]) : bisect_left(lines, cells.rows.stop)]:
            _set_cell(rows[line], j, top[j])
            if len(cells.columns) > 1:
                spans.setdefault(line, []).append(cells.columns)
    return spans


def _fill_merged_across(
    rows: _Rows, spans: dict[int, list[range]], lines: list[int], kept: list[int]
) -> set[int]:
    """Copy merged values along the rows of data, and return the columns that changed."""
    changed = set()
    for line in spans.keys() & lines:
        for columns in spans[line]:
            covered = [j for j in kept if j in columns]
            # A cell across the whole table is a heading, and no value.
            if len(covered) < len(kept):
                changed.update(covered)
                for j in covered:
                    _set_cell(rows[line], j, rows[line][columns.start])
    return changed


def _set_cell(row: list[Any], j: int, value: Any) -> None:
    row.extend([None] * (j + 1 - len(row)))
    row[j] = value


def _check_results(
    raw: RawTable,
    kept: list[int],
    formulas: FormulaResults,
    options: ReadOptions,
    hints: LayoutHints,
) -> None:
    """Report formulas without results, or a column of those that have their writer's default."""
    if not formulas.valueless and not formulas.placeholders:
        return
    unused = {kept[j] for j in raw.option_indices(options, "drop")}
    if hints.used is not None and raw.has_header:
        # Other names than the model's are matched by position.
        names, used = list(map(caseless_key, raw.names)), set(map(caseless_key, hints.used))
        if used <= set(names):
            unused |= {j for j, name in zip(kept, names, strict=True) if name not in used}
    for row, j in formulas.valueless:
        if j not in unused:
            raise _never_computed(row, j)
    lines = set(raw.line_numbers.tolist())
    for j, name in zip(kept, raw.names, strict=True):
        rows = lines.intersection(formulas.placeholders.get(j, ()))
        if not rows or j in unused or not lines.isdisjoint(formulas.computed.get(j, ())):
            continue
        if formulas.stale:
            raise _never_computed(min(rows), j)
        if len(rows) == len(lines) > 1:
            raw.warnings.append(
                f"Column {name!r} has only zeros or empty text. If its formulas were never "
                "computed, recalculate the workbook in a spreadsheet program and save it."
            )


def _never_computed(row: int, column: int) -> RocfrontError:
    from openpyxl.utils import get_column_letter

    return RocfrontError(
        f"Cell {get_column_letter(column + 1)}{row} holds a formula that was never computed. Open "
        "the workbook in a spreadsheet program, recalculate it and save it."
    )


def _record_stored_values(raw: RawTable, position: int, values: list[Any]) -> None:
    """Keep the exact numbers of a column, and the type that all its cells have."""
    name, types = raw.names[position], set(map(type, values)) - {type(None)}
    numbers = [value if type(value) in (int, float) else None for value in values]
    stored = np.array(numbers, dtype=np.float64)
    if types <= {int, float} and not (np.abs(stored) > 2**53).any():
        raw.columns[position] = pa.array(stored, from_pandas=True)
    if not np.isnan(stored).all():
        raw.stored_numbers[name] = stored
    if types == {bool}:
        raw.declared_storage[name] = "boolean"
    elif types == {dt.datetime}:
        has_time = any(value.time() != dt.time() for value in values if value)
        raw.declared_storage[name] = "timestamp" if has_time else "date"
    elif types == {dt.timedelta}:
        raw.columns[position] = pa.array(values, pa.duration("us"))


def _cell_text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).removesuffix(" 00:00:00" * hasattr(value, "year"))
