"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from rocfront.errors import RocfrontError, suggest
from rocfront.tables import limits
from rocfront.tables.formats.content import SAVE_AS
from rocfront.tables.formats.delimited import tabulate, tidy
from rocfront.tables.grid import Grid, listed
from rocfront.tables.layout.margins import Hints
from rocfront.tables.layout.placement import place
from rocfront.tables.options import Options

_DAMAGED = "The workbook is cut off or damaged. Get it again, or save it again as xlsx."


def read_workbook(content: bytes, options: Options, hints: Hints) -> Grid:
    """Read the table on one sheet."""
    notes: list[str] = []
    try:
        with warnings.catch_warnings(action="ignore"):
            formulas = _inspect(content)
            sheet = _choose(_open(content, values=True), options.sheet, notes)
            rows = dict(_rows(sheet, options.skip or 0))
            if formulas:
                _refuse_uncomputed(_open(content, values=False)[sheet.title], sheet, options)
    except (RocfrontError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise RocfrontError(_DAMAGED) from error
    records = ((line, [_text(value) for value in row]) for line, row in rows.items())
    columns, lines, _ = tabulate(records, max(map(len, rows.values()), default=1))
    grid = Grid("xlsx", [], list(map(tidy, columns)), lines, notes=notes)
    kept = place(grid, None, options, hints)
    body = [rows[line] for line in grid.lines.tolist()]
    for position, (j, name) in enumerate(zip(kept, grid.names, strict=True)):
        values = [row[j] if j < len(row) else None for row in body]
        numbers = [value if type(value) in (int, float) else None for value in values]
        stored = np.array(numbers, dtype=np.float64)
        if numbers == values and not (np.abs(stored) > 2**53).any():
            grid.columns[position] = pa.array(stored, from_pandas=True)
        if not np.isnan(stored).all():
            grid.stored[name] = stored
    return grid


def _inspect(content: bytes) -> bool:
    """Check the archive's kind and size, and return whether it may hold formulas."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        if not any(re.fullmatch(r"xl/workbook\w*\.xml", name) for name in names):
            raise RocfrontError(f"This is a zip archive but no xlsx workbook. Unpack it. {SAVE_AS}")
        limits.check_bytes(sum(i.file_size for i in archive.infolist()), limits.WORKBOOK_BYTES)
        sheets = (name for name in names if name.startswith("xl/worksheets/"))
        return any(re.search(rb"[<:]f[ >]", archive.read(name)) for name in sheets)


def _open(content: bytes, *, values: bool) -> Any:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(content), read_only=True, data_only=values, keep_links=False)
    for sheet in book.worksheets:
        # Some programs declare a wrong extent, and openpyxl would stop reading there.
        sheet.reset_dimensions()
    return book


def _choose(book: Any, wanted: str | int | None, notes: list[str]) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if wanted is not None:
        by_position = {str(i): sheet for i, sheet in enumerate(sheets.values())}
        if (sheet := (by_position | sheets).get(str(wanted))) is None:
            raise RocfrontError(f"There is no sheet {wanted!r}. {suggest(wanted, sheets)}")
        return (
            book.worksheets[wanted] if type(wanted) is int and str(wanted) in by_position else sheet
        )
    visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"]
    tables = [sheet for sheet in visible if _holds_table(sheet)]
    if len(tables) > 1:
        raise RocfrontError(
            f"Several sheets hold a table: {listed([sheet.title for sheet in tables], 12)}. "
            "Name one with the option `sheet`."
        )
    sheet = (tables or [s for s in visible if any(_rows(s, 0))] or book.worksheets)[0]
    if len(sheets) > 1:
        notes.append(f"Read the sheet {sheet.title!r}. The option `sheet` names another.")
    return sheet


def _holds_table(sheet: Any) -> bool:
    head = islice(_rows(sheet, 0), 50)
    return sum(len(row) - row.count(None) > 1 for _, row in head) > 1


def _rows(sheet: Any, skip: int) -> Iterator[tuple[int, list[Any]]]:
    """Yield the rows that are not empty, with their numbers."""
    count = width = 0
    for line, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        limits.check_shape(line - 1, 1)
        if line > skip and cells.count(None) < len(cells):
            row = list(cells)
            while row[-1] is None:
                row.pop()
            count, width = count + 1, max(width, len(row))
            limits.check_shape(count - 1, width)
            yield line, row


def _refuse_uncomputed(formulas: Any, values: Any, options: Options) -> None:
    rows = zip(formulas.iter_rows(), values.iter_rows(), strict=True)
    for written, computed in islice(rows, options.skip or 0, None):
        for formula, value in zip(written, computed, strict=True):
            # A formula that gave empty text has the type "str", and one never computed has none.
            if formula.data_type == "f" and value.value is None and value.data_type == "n":
                raise RocfrontError(
                    f"Cell {formula.coordinate} holds a formula that was never computed. Open "
                    "the workbook in a spreadsheet program and save it, or save it as CSV."
                )


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).removesuffix(" 00:00:00" * hasattr(value, "year"))
