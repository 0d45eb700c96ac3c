"""Excel workbooks."""

import io
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from carrying import predict, save_rule

from rocfront import RocfrontError, limits, read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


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
    X, y = read_table(workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=rows))
    np.testing.assert_array_equal(X["x"], [1.234, 2.5, np.nan])
    assert y.tolist() == [True, False, False]


def test_several_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", old=TABLE, new=TABLE[:3])
    with pytest.raises(RocfrontError, match=r"'old', 'new'.*`sheet`"):
        read_table(path)
    assert [len(read_table(path, sheet=sheet)[1]) for sheet in ("new", 0, "1")] == [2, 3, 2]


def test_workbooks_that_cannot_be_read(tmp_path, monkeypatch):
    path = workbook(tmp_path / "a.xlsx", data=[*TABLE, ["=A2*2", True]])
    with pytest.raises(RocfrontError, match="A5 holds a formula"):
        read_table(path)
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100)
    with pytest.raises(RocfrontError, match="limit"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(RocfrontError, match="cut off"):
        read_table(path)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "x,y")
    path.write_bytes(stream.getvalue())
    with pytest.raises(RocfrontError, match="Unpack"):
        read_table(path)


def merged_workbook(path, rows, ranges):
    book = openpyxl.load_workbook(workbook(path, data=rows))
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def test_a_merged_value_counts_in_each_of_its_cells(tmp_path):
    rows = [
        ["Infections by ward"],
        ["ward", "left", "right", "ill"],
        ["North", 1, 2, 1],
        [None, 3, None, None],
        [None, None, None, 0],
        ["South", 5, 6, 0],
        [None, 7, None, 1],
        [None, 8, 9, 0],
        ["Source: the hospital's records"],
    ]
    ranges = ["A1:D1", "A3:A5", "A6:A7", "B4:C5", "D3:D4", "A9:D9"]
    X, y = read_table(merged_workbook(tmp_path / "a.xlsx", rows, ranges))
    assert X["ward"].tolist() == [*["North"] * 3, "South", "South", np.nan]
    np.testing.assert_array_equal(X["left"], [1, 3, 3, 5, 7, 8])
    np.testing.assert_array_equal(X["right"], [2, 3, 3, 6, np.nan, 9])
    assert y.tolist() == [1, 1, 0, 0, 1, 0]


@pytest.mark.parametrize("lower", [["sys", "dia"], [1, 2]])
@pytest.mark.parametrize("title", [[], [["Trial 7"]]])
def test_a_header_of_two_merged_rows(tmp_path, lower, title):
    body = [[120 + i % 5, 80 - i, 110 + i % 3, 70 + i, i % 2] for i in range(6)]
    rows = [*title, ["Before", None, "After", None, "ill"], lower * 2, *body]
    top = len(title) + 1
    ranges = [f"A{top}:B{top}", f"C{top}:D{top}", f"E{top}:E{top + 1}", *["A1:E1"] * len(title)]
    X, y = read_table(path := merged_workbook(tmp_path / "a.xlsx", rows, ranges), target="ill")
    assert list(X) == [f"{visit} {name}" for visit in ("Before", "After") for name in lower]
    assert np.column_stack([X, y]).tolist() == body
    assert predict(save_rule(path, target="ill"), path)[1][list(X)].astype(float).equals(X)


@pytest.mark.parametrize("mode", ["auto", "manual"])
def test_the_zeros_of_xlsxwriter_are_no_results(tmp_path, mode):
    def write(*results):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            book.set_calc_mode(mode)
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["name", "x", "twice", "y"])
            for i, result in enumerate(results):
                sheet.write_row(i + 1, 0, ["ab"[i % 2], i, None, i % 2])
                sheet.write_formula(i + 1, 2, f"=B{i + 2}*2", None, *result)
            sheet.write_row(len(results) + 1, 0, ["Total", "=SUM(B2:B4)"])
        return tmp_path / "a.xlsx"

    with pytest.raises(RocfrontError, match="C2 holds a formula that was never computed"):
        read_table(write([], [], []))
    assert list(read_table(write([], [], []), drop=["twice"])[0]) == ["name", "x"]
    assert read_table(write([0], [2], [4]))[0]["twice"].tolist() == [0, 2, 4]


def test_xls(tmp_path):
    path = Path(__file__).with_name("wards.xls")
    X, y = read_table(path)
    days = (datetime(2024, 1, 15) - datetime(1970, 1, 1)).days
    assert X.to_dict("list") == {
        "ward": ["North", "North", "Süd", "Süd"],
        "admitted": [days, days + 1, days + 2, days + 3],
        "stay": [1.5 * 86_400, 2.5 * 86_400, 3.5 * 86_400, 4.5 * 86_400],
        "dose": [0.1, 2.0, pytest.approx(np.nan, nan_ok=True), 4.0],
    }
    assert y.tolist() == [True, False, True, False]
    for size in (8, 600, len(path.read_bytes()) // 2):
        (tmp_path / "a").write_bytes(path.read_bytes()[:size])
        with pytest.raises(RocfrontError, match="cut off or damaged"):
            read_table(tmp_path / "a")


def written(path, rows, formats=()):
    """Write the rows as XlsxWriter does, with a number format for each of the first columns."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for j, layout in enumerate(formats):
            sheet.set_column(j, j, 10, book.add_format({"num_format": layout}))
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
    return path


def test_an_escaped_character_is_read_as_in_csv(tmp_path):
    cells = ["a\r\nb", "cook\r", "_x000D_", "cook"]
    rows = [["job", "y"], *([cell, i % 2] for i, cell in enumerate(cells))]
    X, _ = read_table(written(tmp_path / "a", rows))
    assert X["job"].tolist() == ["a\r\nb", "cook", "_x000D_", "cook"]


def test_formatted_cells_give_their_values(tmp_path):
    rows = [
        ["rate", "day", "at", "stay", "y"],
        [0.05, 25570, 0.5, 1.5, 0],
        [1, 25570.5, 0, 0.25, 1],
    ]
    X, _ = read_table(written(tmp_path / "a", rows, ["0%", "yyyy-mm-dd", "hh:mm", "[h]:mm"]))
    assert X.to_numpy().tolist() == [[0.05, 1, 12, 129_600], [1, 1.5, 0, 21_600]]


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", old=TABLE, new=TABLE[:3]))
    book["old"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert len(read_table(tmp_path / "a.xlsx")[1]) == 2
    assert len(read_table(tmp_path / "a.xlsx", sheet="old")[1]) == 3


def test_a_far_off_cell_is_refused_before_its_rectangle_is_allocated(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=TABLE))
    book["data"]["XFD1048576"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    assert len(read_table(tmp_path / "a.xlsx")[1]) == 3
    book["data"]["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(RocfrontError, match="cells, and the limit"):
        read_table(tmp_path / "a.xlsx")
