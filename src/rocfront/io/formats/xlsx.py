"""The worksheets of an xlsx file, read with openpyxl.

Its streaming mode gives no merged cells, and cannot tell a formula with an empty result from one
with none. Both are taken from the sheet's XML.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any
from xml.etree import ElementTree

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.io.formats.files import SAVE_AS_ADVICE
from rocfront.io.formats.worksheet import CellRange, FormulaResults, Worksheet

_STALE = rb"""fullCalcOnLoad=["'](1|true)|calcOnSave=["'](0|false)"""


def open_xlsx(content: bytes) -> list[Worksheet]:
    """Return the worksheets, after checking the archive's type and size."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = [name for name in archive.namelist() if re.fullmatch(r"xl/workbook\w*\.xml", name)]
    if not parts:
        raise RocfrontError(
            f"This is a zip archive but no xlsx workbook. Unpack it. {SAVE_AS_ADVICE}"
        )
    limits.check_bytes(sum(part.file_size for part in archive.infolist()), limits.WORKBOOK_BYTES)
    stale = bool(re.search(_STALE, archive.read(parts[0])))
    reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    reader.read()
    paths = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
    return [_XlsxSheet(sheet, archive, paths[sheet.title], stale) for sheet in reader.wb.worksheets]


class _XlsxSheet:
    def __init__(self, sheet: Any, archive: zipfile.ZipFile, path: str, stale: bool) -> None:
        self.title, self.visible = sheet.title, sheet.sheet_state == "visible"
        self._sheet, self._archive, self._path, self._stale = sheet, archive, path, stale
        # Some programs declare a wrong extent, and openpyxl would stop reading there.
        sheet.reset_dimensions()

    @cached_property
    def _xml(self) -> bytes:
        return self._archive.read(self._path)

    def rows(self) -> Iterator[Sequence[Any]]:
        return iter(self._sheet.iter_rows(values_only=True))

    def merged_ranges(self) -> list[CellRange]:
        pattern = rb"""mergeCell\s[^<>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)["'][^<>]*>"""
        bounds = (range_boundaries(found.decode()) for found in re.findall(pattern, self._xml))
        return [
            CellRange(range(top, bottom + 1), range(left - 1, right))
            for left, top, right, bottom in bounds
        ]

    def formulas(self) -> FormulaResults:
        found = FormulaResults(stale=self._stale)
        if not re.search(rb"[<:]f[ >]", self._xml):
            return found
        for row, column, cell in self._iter_cells():
            if cell.find("{*}f") is None:
                continue
            result = cell.findtext("{*}v")
            # An empty result counts only as text, and a spreadsheet program marks it so.
            if not result and (result is None or cell.get("t", "n") == "n"):
                if cell.find("{*}is") is None:
                    found.valueless.append((row, column))
            else:
                is_default = result in ("", "0") if self._stale else result == "0"
                is_default &= cell.get("t") != "b"
                rows = found.placeholders if is_default else found.computed
                rows.setdefault(column, []).append(row)
        return found

    def _iter_cells(self) -> Iterator[tuple[int, int, ElementTree.Element]]:
        """Yield each cell with its row and column, which the XML may leave implicit."""
        row = 0
        for _, element in ElementTree.iterparse(io.BytesIO(self._xml)):
            if element.tag.endswith("}row"):
                row, column = int(float(element.get("r", row + 1))), 0
                for cell in element:
                    name = cell.get("r")
                    column = coordinate_to_tuple(name)[1] if name else column + 1
                    yield row, column - 1, cell
                element.clear()
