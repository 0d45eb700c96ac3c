"""Excel workbooks, xlsx and xls, read with python-calamine."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.io import layout
from rocfront.io.formats.files import SAVE_AS_ADVICE
from rocfront.messages import Message, note, suggest, warning
from rocfront.schema.cells import TEXT, caseless_key, clean_text, trim_and_normalise
from rocfront.schema.options import LayoutHints, ReadOptions
from rocfront.schema.raw_table import RawTable

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_DAMAGED_MESSAGE = "The workbook is cut off or damaged. Get it again, or save it again as xlsx."
_NOT_CALCULATED = rb"""fullCalcOnLoad=["'](1|true)|calcOnSave=["'](0|false)"""

_Rows = dict[int, list[Any]]
"""The values of the rows that have any, by row number, with None for an empty cell."""


class _Formula(NamedTuple):
    """A cell with a formula. Rows count from 1, and columns from 0."""

    name: str
    row: int
    column: int
    has_result: bool


class _Package:
    """The XML of an xlsx file, for what calamine does not tell."""

    def __init__(self, content: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        if "xl/workbook.xml" not in self._archive.namelist():
            raise RocfrontError(
                f"This is a zip archive but no xlsx workbook. Unpack it. {SAVE_AS_ADVICE}"
            )
        size = sum(part.file_size for part in self._archive.infolist())
        limits.check_bytes(size, limits.WORKBOOK_BYTES)
        book = self._archive.read("xl/workbook.xml")
        self.is_not_calculated = bool(re.search(_NOT_CALCULATED, book))
        relations = ElementTree.fromstring(self._archive.read("xl/_rels/workbook.xml.rels"))
        targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
        self._paths = {}
        for sheet in ElementTree.fromstring(book).iterfind("{*}sheets/{*}sheet"):
            target = next(targets[value] for key, value in sheet.items() if key.endswith("}id"))
            self._paths[sheet.get("name")] = "xl/" + target.lstrip("/").removeprefix("xl/")

    def check_extent(self, title: str) -> None:
        """Refuse a sheet with a far-off cell, since calamine allocates the whole rectangle."""
        xml = self._archive.read(self._paths[title])
        letters = set(re.findall(rb""" r=["']([A-Z]+)\d+["'][^>/]*>""", xml))
        last = re.match(rb""".* r=["'][A-Z]+(\d+)["'][^>/]*>""", xml, re.DOTALL)
        if last:
            limits.check_shape(int(last[1]), max(_column_index(c.decode()) for c in letters) + 1)

    def formulas(self, title: str) -> Iterator[_Formula]:
        """Yield the formulas of a sheet. calamine gives one without a result as an empty cell."""
        xml = self._archive.read(self._paths[title])
        if not re.search(rb"[<:]f[ >]", xml):
            return
        for _, element in ElementTree.iterparse(io.BytesIO(xml)):
            place = re.fullmatch(r"([A-Z]+)(\d+)", element.get("r", ""))
            if place and element.find("{*}f") is not None:
                result = element.findtext("{*}v")
                # An empty result counts only as text, and a spreadsheet program marks it so.
                is_empty_text = result == "" and element.get("t", "n") != "n"
                has_result = bool(result) or is_empty_text or element.find("{*}is") is not None
                yield _Formula(place[0], int(place[2]), _column_index(place[1]), has_result)
            elif element.tag.endswith("}row"):
                element.clear()


def is_workbook(start: bytes) -> bool:
    """Return whether a file starts like a zip archive or like the container of xls."""
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06", _XLS_SIGNATURE))


def read_workbook(content: bytes, options: ReadOptions, hints: LayoutHints) -> RawTable:
    """Read the table on one worksheet. Numeric cells keep their stored values."""
    from python_calamine import PasswordError

    is_xls = content.startswith(_XLS_SIGNATURE)
    raw = RawTable("xls" if is_xls else "xlsx", [], [], np.arange(0))
    try:
        package = None if is_xls else _Package(content)
        sheet = _select_sheet(content, package, options.sheet, raw)
        rows = dict(_filled_rows(sheet, options.skip or 0))
        formulas = [] if package is None else list(package.formulas(sheet.name))
    except (RocfrontError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except PasswordError:
        raise RocfrontError(
            "The workbook is password-protected. Save it without a password."
        ) from None
    except BaseException as error:  # a panic of the library's Rust code is no Exception
        raise RocfrontError(_DAMAGED_MESSAGE) from error
    valueless = [one for one in formulas if not one.has_result and one.row > (options.skip or 0)]
    if valueless and len(rows) < 2:
        raise _never_computed(valueless[0])
    _fill_merged(rows, sheet.merged_cell_ranges)
    kept = _extract_table(raw, rows, options, hints)
    lines = raw.line_numbers.tolist()
    unused = {kept[j] for j in _unused_columns(raw, options, hints)}
    for formula in valueless:
        if formula.column not in unused:
            raise _never_computed(formula)
    for position, j in enumerate(kept):
        values = {line: rows[line][j] if line in rows else None for line in lines}
        if j not in unused:
            own = [one for one in formulas if one.column == j and one.row in values]
            _check_results(raw, raw.names[position], values, own, package)
        _record_stored_values(raw, position, list(values.values()))
    return raw


def _select_sheet(
    content: bytes, package: _Package | None, requested: str | int | None, raw: RawTable
) -> Any:
    """Return the requested worksheet, or else the only visible one that holds a table."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    worksheets = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
    titles = [one.name for one in worksheets]

    def load(title: str) -> Any:
        if package is not None:
            package.check_extent(title)
        return book.get_sheet_by_name(title, load_merged_cells=True)

    if requested is not None:
        by_title = {title: title for title in titles}
        by_position = {str(i): title for i, title in enumerate(titles)}
        choices = by_title | by_position if type(requested) is int else by_position | by_title
        if str(requested) not in choices:
            raise RocfrontError(f"There is no sheet {requested!r}. {suggest(requested, titles)}")
        return load(choices[str(requested)])
    visible = [load(one.name) for one in worksheets if one.visible == SheetVisibleEnum.Visible]
    tables = [sheet for sheet in visible if _holds_table(sheet)]
    if len(tables) > 1:
        template = "Several sheets hold a table: {titles:names}. Name one with {sheet:option}."
        raise RocfrontError(Message(template, titles=[sheet.name for sheet in tables]))
    filled = tables or [sheet for sheet in visible if sheet.height]
    sheet = filled[0] if filled else load(titles[0])
    if len(titles) > 1:
        template = "Read the sheet {title:name}. Name another with {sheet:option}."
        raw.notices.append(note("sheet", template, title=sheet.name))
    return sheet


def _holds_table(sheet: Any) -> bool:
    rows = islice(_filled_rows(sheet, 0), 50)
    return sum(len(row) - row.count(None) > 1 for _, row in rows) > 1


def _filled_rows(sheet: Any, skip: int) -> Iterator[tuple[int, list[Any]]]:
    """Yield each row that is not empty with its number. Errors such as #N/A are kept as text."""
    if not sheet.height:
        return
    # The rows start at the sheet's first row, but at its first filled column.
    margin = [None] * sheet.start[1]
    for line, row in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1):
        if line > skip and row.count(None) < len(row):
            yield line, margin + row


def _fill_merged(rows: _Rows, ranges: list[Any]) -> None:
    """Copy each merged value to the cells that it covers.

    Empty rows stay empty, so a record whose cells are all merged over two rows counts once. A cell
    that is alone in its row is a title or a note, and stays in its column.
    """
    last_line = max(rows, default=0)
    for (top, left), (bottom, right) in sorted(ranges):
        first = rows.get(top + 1, [])
        if left >= len(first) or first[left] is None:
            continue
        is_alone = len(first) - first.count(None) == 1
        columns = range(left, left + 1 if is_alone else min(right + 1, len(first)))
        for line in rows.keys() & range(top + 1, min(bottom + 1, last_line) + 1):
            for j in columns:
                rows[line][j] = first[left]


def _extract_table(
    raw: RawTable, rows: _Rows, options: ReadOptions, hints: LayoutHints
) -> list[int]:
    """Fill `raw` with the table's cells as text, and return the positions of its columns."""
    sample = [
        layout.Row(line, [clean_text(_cell_text(value)) for value in row])
        for line, row in islice(rows.items(), layout.SAMPLE_ROWS)
    ]
    header = layout.find_header(raw, sample, options, hints)
    lines = [line for line in rows if line >= header.data_line]
    if hints.keep_all_rows and lines:
        # Below a header of several rows, pandas leaves one blank for the index's name.
        has_gap = len(header.rows) > 1 and header.data_line not in rows
        first = header.data_line + 1 if has_gap else header.data_line
        lines = list(range(first, lines[-1] + 1))
    blank = [None] * len(header.names)
    body = [rows.get(line, blank) for line in lines]
    raw.line_numbers = np.array(lines, dtype=np.int64)
    for j in range(len(blank)):
        raw.columns.append(trim_and_normalise(pa.array([_cell_text(r[j]) for r in body], TEXT)))
    if not hints.keep_all_rows:
        layout.drop_non_data(raw, header, hints.target)
    return layout.drop_blank_columns(raw, header, hints)


def _cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, dt.datetime):
        return str(value).removesuffix(" 00:00:00")
    # An error such as #N/A has its text as an attribute.
    return str(getattr(value, "value", value))


def _unused_columns(raw: RawTable, options: ReadOptions, hints: LayoutHints) -> set[int]:
    """Return the columns that are dropped, or that a model which is matched by name ignores."""
    unused = raw.option_indices(options, "drop")
    keys = list(map(caseless_key, raw.names))
    used = set(map(caseless_key, hints.used or ()))
    if hints.used is not None and raw.has_header and used <= set(keys):
        unused |= {j for j, key in enumerate(keys) if key not in used}
    return unused


def _check_results(
    raw: RawTable,
    name: str,
    values: dict[int, Any],
    formulas: list[_Formula],
    package: _Package | None,
) -> None:
    """Report a column whose formulas all have the result that programs store without computing."""
    results = (values[formula.row] for formula in formulas)
    are_defaults = all(result in (None, "", 0) and result is not False for result in results)
    if package is None:
        # In xls, calamine does not tell formulas from values.
        is_suspect = all(value in (None, "") for value in values.values())
    elif formulas and are_defaults and package.is_not_calculated:
        raise _never_computed(formulas[0])
    else:
        is_suspect = len(formulas) == len(values) and all(
            value == 0 and value is not False for value in values.values()
        )
    if is_suspect and len(values) > 1:
        template = (
            "Column {column:name} has only zeros or empty text. If its formulas were never "
            "computed, recalculate the workbook in a spreadsheet program and save it."
        )
        raw.notices.append(warning("uncomputed_formulas", template, column=name))


def _column_index(letters: str) -> int:
    index = 0
    for letter in letters:
        index = 26 * index + ord(letter) - ord("A") + 1
    return index - 1


def _never_computed(formula: _Formula) -> RocfrontError:
    return RocfrontError(
        f"Cell {formula.name} holds a formula that was never computed. Open the workbook "
        "in a spreadsheet program, recalculate it and save it."
    )


def _record_stored_values(raw: RawTable, position: int, values: list[Any]) -> None:
    """Keep the exact numbers of a column, and the type that all its cells have."""
    name = raw.names[position]
    types = {type(value) for value in values if value is not None and value != ""}
    stored = np.array([v if type(v) in (int, float) else None for v in values], dtype=np.float64)
    if not np.isnan(stored).all():
        raw.stored_numbers[name] = stored
    if types <= {int, float} and not (np.abs(stored) > 2**53).any():
        raw.columns[position] = pa.array(stored, from_pandas=True)
    elif types == {bool}:
        raw.declared_storage[name] = "boolean"
    elif types <= {dt.date, dt.datetime}:
        raw.declared_storage[name] = "timestamp" if dt.datetime in types else "date"
    elif types == {dt.timedelta}:
        durations = [None if value == "" else value for value in values]
        raw.columns[position] = pa.array(durations, pa.duration("us"))
