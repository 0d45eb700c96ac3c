"""Excel workbooks (xlsx), read with openpyxl."""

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
from rocfront.tables.cells import trim_and_normalise
from rocfront.tables.formats.files import SAVE_AS_ADVICE
from rocfront.tables.formats.records import records_to_columns
from rocfront.tables.layout.extraction import extract_table
from rocfront.tables.layout.hints import LayoutHints
from rocfront.tables.options import ReadOptions
from rocfront.tables.quoting import quote_values
from rocfront.tables.raw_table import RawTable

_DAMAGED_MESSAGE = "The workbook is cut off or damaged. Get it again, or save it again as xlsx."


def read_workbook(content: bytes, options: ReadOptions, hints: LayoutHints) -> RawTable:
    """Read the table on one worksheet. Numeric cells keep their stored values."""
    notes: list[str] = []
    try:
        with warnings.catch_warnings(action="ignore"):
            has_formulas = _inspect_archive(content)
            sheet = _select_sheet(_open_workbook(content, values=True), options.sheet, notes)
            rows = dict(_iter_rows(sheet, options.skip or 0))
            if has_formulas:
                _check_formulas_cached(
                    _open_workbook(content, values=False)[sheet.title], sheet, options
                )
    except (RocfrontError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise RocfrontError(_DAMAGED_MESSAGE) from error
    records = ((line, [_cell_text(value) for value in row]) for line, row in rows.items())
    columns, line_numbers, _ = records_to_columns(records, max(map(len, rows.values()), default=1))
    raw = RawTable("xlsx", [], list(map(trim_and_normalise, columns)), line_numbers, notes=notes)
    kept = extract_table(raw, None, options, hints)
    body = [rows[line] for line in raw.line_numbers.tolist()]
    for position, (j, name) in enumerate(zip(kept, raw.names, strict=True)):
        values = [row[j] if j < len(row) else None for row in body]
        numbers = [value if type(value) in (int, float) else None for value in values]
        stored = np.array(numbers, dtype=np.float64)
        if numbers == values and not (np.abs(stored) > 2**53).any():
            raw.columns[position] = pa.array(stored, from_pandas=True)
        if not np.isnan(stored).all():
            raw.stored_numbers[name] = stored
    return raw


def _inspect_archive(content: bytes) -> bool:
    """Check the archive's type and size, and return whether it may contain formulas."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        if not any(re.fullmatch(r"xl/workbook\w*\.xml", name) for name in names):
            raise RocfrontError(
                f"This is a zip archive but no xlsx workbook. Unpack it. {SAVE_AS_ADVICE}"
            )
        limits.check_bytes(sum(i.file_size for i in archive.infolist()), limits.WORKBOOK_BYTES)
        sheets = (name for name in names if name.startswith("xl/worksheets/"))
        return any(re.search(rb"[<:]f[ >]", archive.read(name)) for name in sheets)


def _open_workbook(content: bytes, *, values: bool) -> Any:
    """Open a workbook to read the cached values of its formulas, or else the formulas."""
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(content), read_only=True, data_only=values, keep_links=False)
    for sheet in book.worksheets:
        # Some programs declare a wrong extent, and openpyxl would stop reading there.
        sheet.reset_dimensions()
    return book


def _select_sheet(book: Any, requested: str | int | None, notes: list[str]) -> Any:
    """Return the requested worksheet, or else the only visible one that holds a table."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if requested is not None:
        by_position = {str(i): sheet for i, sheet in enumerate(sheets.values())}
        if (sheet := (by_position | sheets).get(str(requested))) is None:
            raise RocfrontError(f"There is no sheet {requested!r}. {suggest(requested, sheets)}")
        return (
            book.worksheets[requested]
            if type(requested) is int and str(requested) in by_position
            else sheet
        )
    visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"]
    tables = [sheet for sheet in visible if _holds_table(sheet)]
    if len(tables) > 1:
        raise RocfrontError(
            f"Several sheets hold a table: {quote_values([sheet.title for sheet in tables], 12)}. "
            "Name one with the option `sheet`."
        )
    sheet = (tables or [s for s in visible if any(_iter_rows(s, 0))] or book.worksheets)[0]
    if len(sheets) > 1:
        notes.append(f"Read the sheet {sheet.title!r}. The option `sheet` names another.")
    return sheet


def _holds_table(sheet: Any) -> bool:
    head = islice(_iter_rows(sheet, 0), 50)
    return sum(len(row) - row.count(None) > 1 for _, row in head) > 1


def _iter_rows(sheet: Any, skip: int) -> Iterator[tuple[int, list[Any]]]:
    """Yield each non-empty row with its row number, without trailing empty cells."""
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


def _check_formulas_cached(formulas: Any, values: Any, options: ReadOptions) -> None:
    """Raise an error if a formula has no cached value, which openpyxl would read as empty."""
    rows = zip(formulas.iter_rows(), values.iter_rows(), strict=True)
    for formula_row, value_row in islice(rows, options.skip or 0, None):
        for formula, value in zip(formula_row, value_row, strict=True):
            # A formula that gave empty text has the type "str", and one never computed has none.
            if formula.data_type == "f" and value.value is None and value.data_type == "n":
                raise RocfrontError(
                    f"Cell {formula.coordinate} holds a formula that was never computed. Open "
                    "the workbook in a spreadsheet program and save it, or save it as CSV."
                )


def _cell_text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).removesuffix(" 00:00:00" * hasattr(value, "year"))
