"""Excel workbooks."""

import io
import zipfile

import numpy as np
import openpyxl
import pytest

from rocfront import RocfrontError
from rocfront.tables import limits
from rocfront.tables.reader import read_dataset


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


TABLE = [["x", "y"], [1.234, True], ["2,5", False], [None, False]]


def test_a_sheet_with_a_preamble_and_numbers_stored_as_text(tmp_path):
    rows = [["Report"], [], *([None, *row] for row in TABLE)]
    data = read_dataset(workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=rows))
    np.testing.assert_array_equal(data.X["x"], [1.234, 2.5, np.nan])
    assert data.y.tolist() == [True, False, False]


def test_several_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", old=TABLE, new=TABLE[:3])
    with pytest.raises(RocfrontError, match=r"'old', 'new'.*`sheet`"):
        read_dataset(path)
    assert [len(read_dataset(path, sheet=sheet).y) for sheet in ("new", 0, "1")] == [2, 3, 2]


def test_workbooks_that_cannot_be_read(tmp_path, monkeypatch):
    path = workbook(tmp_path / "a.xlsx", data=[*TABLE, ["=A2*2", True]])
    with pytest.raises(RocfrontError, match="A5 holds a formula"):
        read_dataset(path)
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100)
    with pytest.raises(RocfrontError, match="limit"):
        read_dataset(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(RocfrontError, match="cut off"):
        read_dataset(path)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "x,y")
    path.write_bytes(stream.getvalue())
    with pytest.raises(RocfrontError, match="Unpack"):
        read_dataset(path)
