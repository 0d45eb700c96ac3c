"""The worksheets of an Excel 97-2003 file (xls), read with xlrd."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from rocfront.errors import RocfrontError
from rocfront.io.formats.files import SAVE_AS_ADVICE
from rocfront.io.formats.worksheet import CellRange, FormulaResults, Worksheet

_PROTECTED = "The workbook is password-protected. Save it without a password."


def open_xls(content: bytes, encoding: str | None) -> list[Worksheet]:
    """Return the worksheets. Only files from before Excel 97 can need an `encoding`."""
    log = io.StringIO()
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            logfile=log,
            encoding_override=encoding,
            formatting_info=True,
            ragged_rows=True,
        )
    except xlrd.XLRDError as error:
        # A protected xlsx file is wrapped in the container of xls.
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in content:
            raise RocfrontError(_PROTECTED) from None
        if "Can't find workbook" in str(error):
            raise RocfrontError(
                f"This is an Office document but no workbook, or a damaged one. {SAVE_AS_ADVICE}"
            ) from None
        raise
    return [_XlsSheet(sheet) for sheet in book.sheets()]


class _XlsSheet:
    def __init__(self, sheet: Any) -> None:
        self.title, self.visible, self._sheet = sheet.name, sheet.visibility == 0, sheet

    def rows(self) -> Iterator[Sequence[Any]]:
        return (list(map(self._value, row)) for row in self._sheet.get_rows())

    def merged_ranges(self) -> list[CellRange]:
        return [
            CellRange(range(top + 1, bottom + 1), range(left, right))
            for top, bottom, left, right in self._sheet.merged_cells
        ]

    def formulas(self) -> FormulaResults:
        # xlrd gives results only. Programs that compute nothing store empty text.
        found = FormulaResults()
        for line, row in enumerate(self._sheet.get_rows(), 1):
            for column, cell in enumerate(row):
                if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    rows = found.placeholders if cell.value == "" else found.computed
                    rows.setdefault(column, []).append(line)
        return found

    def _value(self, cell: Any) -> Any:
        """Return the value that openpyxl gives for the same cell in xlsx."""
        if cell.ctype == xlrd.XL_CELL_DATE:
            book = self._sheet.book
            layout = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
            epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
            try:
                return from_excel(cell.value, epoch, timedelta=is_timedelta_format(layout))
            except (OverflowError, ValueError):
                return "#VALUE!"
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return None if cell.value == "" else cell.value
