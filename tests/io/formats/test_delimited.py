"""Dialects, encodings and layouts of delimited text all give the same table."""

import gzip
import re

import pandas as pd
import pytest
from carrying import predict, save_rule
from table_samples import CLEAN, ROWS

from rocfront import RocfrontError, read_table
from rocfront.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-8-sig"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace("\n", "\r"),
        "size,job,late\n" + ROWS.replace(",", "\t,"),
        CLEAN.replace("\n", ",\n"),
        "size,job,late\n" + ROWS.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n,", "\n?,").replace(",", "   "),
        CLEAN.replace("clerk", ' "clerk" ').replace("cook", "'cook'").replace('"', "'"),
        CLEAN.replace("clerk", ' "clerk" '),
        CLEAN.replace("yes", "YES", 1).replace("\n,", "\nNA,"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        "Loans\nExported on Monday, by Ann\n\n" + CLEAN,
        "Loans,,\nYear,2024,\n,,\n" + CLEAN,
        "# loans\n" + CLEAN + "\nSource: the bank\n",
        CLEAN + "Total,,\n",
        CLEAN + "Total,1198.5\n",
        f"```\n{CLEAN}```\n",
        "Author,Ann,\nDate,2024-01-05,\n,,\n" + CLEAN,
        CLEAN.replace("\n", "\r\r\n") + "\x1a",
        CLEAN.replace("\n", "\r\n", 2).replace("no\n", "no\r", 1),
        CLEAN.replace("\n,", "\n?,").replace(",", "\u00a0"),
        CLEAN.replace("\n,", "\nsize,job,late\n,"),
        ","
        + "".join(f"{i - 1}," * (i > 0) + line for i, line in enumerate(CLEAN.splitlines(True))),
    ],
    ids=lambda content: repr(content[:24]),
)
def test_the_same_table_saved_another_way(save, content):
    X, y = read_table(save(content))
    pd.testing.assert_frame_equal(X, read_table(save(CLEAN, "clean.csv"))[0])
    assert y.tolist() == [True, False, False, True]


def test_a_category_in_single_quotes_is_known_as_a_database_loads_it(save, capsys):
    path = save("job,y\n" + "'cook',1\n'clerk',0\n'',1\n'cook',1\n" * 10)
    assert list(read_table(path)[0]["job"].cat.categories) == ["clerk", "cook"]
    assert main(["export", str(save_rule(path)), "--to", "sql", "--dialect", "sqlite"]) == 0
    assert re.search("'''(clerk|cook)'''", capsys.readouterr().out)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("inside", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("gap", ["", " "])
def test_a_quoted_cell_keeps_its_line_break(save, line_end, inside, gap):
    content = CLEAN.replace("\n", line_end).replace("cook", f'{gap}"head{inside}cook"')
    X, _ = read_table(save(content))
    assert X["job"].tolist() == ["clerk", f"head{inside}cook"] * 2


@pytest.mark.parametrize("header", ["", "when,y\n", "time of day,y\n"])
@pytest.mark.parametrize("moment", ["00:00:00 +0200", "00:00:00", "10:30 PM"])
def test_the_spaces_of_a_timestamp_divide_no_cells(save, header, moment):
    rows = "".join(f"2024-01-0{day} {moment},{day % 2}\n" for day in range(1, 7))
    X, y = read_table(save(header + rows))
    assert X.diff().round(6).to_numpy()[1:].tolist() == [[1]] * 5
    assert y.tolist() == [True, False] * 3


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-be", "utf-32"])
def test_a_letter_far_down_settles_the_encoding(save, encoding):
    X, _ = read_table(save((CLEAN + ROWS * 5000 + "1,café,no\n").encode(encoding)))
    assert X["job"].iloc[-1] == "café"


def test_utf8_with_a_stray_byte_is_not_taken_for_windows_1252(save):
    with pytest.raises(RocfrontError, match="Line 6 is not valid UTF-8"):
        read_table(save(CLEAN.encode() + b"1,caf\xe9,no\n" + "2,café,no\n".encode()))


@pytest.mark.parametrize("separator", ["§", " ", "^"])
def test_a_quoted_cell_may_hold_a_declared_separator(save, separator):
    content = CLEAN.replace("\n,", "\n?,").replace("cook", ' "a, ""b"""').replace(",", separator)
    X, _ = read_table(save(content), separator=separator)
    assert X["job"].tolist() == ["clerk", f'a{separator} "b"'] * 2


def test_a_question_of_many_lines_is_part_of_the_header(save):
    question = '"' + "How large is it, in your own words?\n" * 2000 + '"'
    X, _ = read_table(save(f"size,job,late\n{question},Your job?,Late?\n{ROWS * 5}"), "late")
    assert X.shape == (20, 2)


@pytest.mark.parametrize("header", ["", "size,job,\n"])
def test_a_last_column_that_is_blank_in_the_first_rows_is_read(save, header):
    content = header + "1,yes,\n2,no,\n" * 600 + "3,no,7\n"
    X, _ = read_table(save(content), target=1)
    assert X.iloc[-1].tolist() == [3, 7]


@pytest.mark.parametrize("header", ["", "a b y\n", "Loans, by month of 2024\na b y\n"])
@pytest.mark.parametrize("decimal", [None, ","])
def test_spaces_divide_numbers_with_decimal_commas(save, header, decimal):
    X, _ = read_table(save(header + "20 100,25 0\n31 250,5 1\n" * 4), decimal=decimal)
    assert X.to_numpy().tolist() == [[20, 100.25], [31, 250.5]] * 4


def test_the_header_decides_between_commas_and_spaces(save):
    rows = "ward 1,0\nward 2,1\n" * 15
    X, _ = read_table(save("ward no,y\n" + rows))
    assert X["ward no"].tolist() == ["ward 1", "ward 2"] * 15
    with pytest.raises(RocfrontError, match="`separator`"):
        read_table(save(rows))


@pytest.mark.parametrize("cells", [["dark green", "light blue"], ["3,5", "4,1"]])
def test_the_only_feature_is_not_split_without_a_header(save, cells):
    model = save_rule(save("x;y\n" + "{};0\n{};1\n".format(*cells) * 10))
    assert predict(model, save("\n".join(cells * 2)))[1]["col1"].tolist() == cells * 2
