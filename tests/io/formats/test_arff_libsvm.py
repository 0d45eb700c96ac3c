"""The text formats that have a grammar of their own: ARFF and LIBSVM."""

from datetime import datetime, timedelta

import pytest
from carrying import predict, save_rule

from rocfront import RocfrontError, read_table
from rocfront.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_libsvm_query_ids_and_omitted_columns_at_prediction(tmp_path):
    path = tmp_path / "a"
    path.write_text("1 qid:7 1:2 3:4\n0 qid:7 2:5\n0 qid:9 1:1\n")
    assert list(read_table(path)[0]) == ["col1", "col2", "col3"]
    model = save_rule(path)
    path.write_text("2:8\n")
    cells = predict(model, path)[1]
    assert cells[["col1", "col2", "col3"]].astype(float).to_numpy().tolist() == [[0, 8, 0]]


def test_the_query_ids_of_libsvm_can_be_the_group(save, capsys):
    rows = "".join(f"{i % 2} qid:{i // 4} 1:{i % 2 + i / 50}\n" for i in range(80))
    path = save(rows)
    options = ["--group", "qid", "--model", "rule", "--folds", "2"]
    assert main(["fit", str(path), *options, "-o", str(path.with_name("rule.json"))]) == 0
    assert "qid" in capsys.readouterr().out


DECLARED = "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n1,a\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1:2\n0 99999999999:1\n", "limit"),
        ("1 1:2\n0 2:1 1:1\n", "Line 2"),
        ("1 1:2\n0 1:3\n0 1:", "Line 3"),
        (DECLARED + "2\n", "Line 6 is not a row of 2 cells"),
        (DECLARED + "two,b\n", "'two' in line 6"),
        (DECLARED + "{5 1}\n", "Line 6 is not a row.*indices from 0"),
        (DECLARED + "2,b,{3}\n", "weight"),
        (DECLARED.replace("real", "relational"), "Line 2"),
    ],
)
def test_malformed_rows(tmp_path, content, message):
    (tmp_path / "a").write_text(content)
    with pytest.raises(RocfrontError, match=message):
        read_table(tmp_path / "a", positive="a")


def arff(attribute, *cells):
    rows = "".join(f"{cell},{'ab'[i % 2]}\n" for i, cell in enumerate(cells))
    return f"@relation r\n@attribute x {attribute}\n@attribute y {{a,b}}\n@data\n{rows}"


@pytest.mark.parametrize(
    ("declared", "layout"),
    [
        ('"yy-MM-dd"', "%y-%m-%d"),
        ("MM/dd/yyyy", "%m/%d/%Y"),
        ("yyyy-dd-MM % the day is first", "%Y-%d-%m"),
        ("yyyyMMdd", "%Y%m%d"),
        ("yyyyMMddHHmm", "%Y%m%d%H%M"),
        ("yyyy", "%Y"),
        ("'dd MMM yyyy hh:mm a'", "%d %b %Y %I:%M %p"),
        ("'HH:mm dd.MM.yy'", "%H:%M %d.%m.%y"),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSS\"", "%Y-%m-%dT%H:%M:%S.000"),
        ("", "%Y-%m-%dT%H:%M:%S"),
    ],
)
def test_arff_dates_are_read_as_declared(save, declared, layout):
    cells = [datetime(year, 1, 5, 18).strftime(layout) for year in (2024, 2011)]
    X = read_table(save(arff(f"date {declared}", *(f"'{cell}'" for cell in cells))), positive="a")[
        0
    ]
    moments = [datetime.strptime(cell, layout) for cell in cells]
    assert X["x"].tolist() == [(m - datetime(1970, 1, 1)) / timedelta(days=1) for m in moments]


def test_an_arff_string_of_digits_is_text(save):
    assert read_table(save(arff("string", 7, 12, "07")), positive="a")[0]["x"].tolist() == [
        "7",
        "12",
        "07",
    ]


@pytest.mark.parametrize("values", ["{no yes}", "{ 'no'\t'yes' }", "{no, yes} % {0, 1}"])
def test_the_first_nominal_value_is_the_default_of_sparse_rows(save, values):
    content = f"@attribute x real\n@attribute y {values}\n@data\n{{0 1}}\n{{0 2 1 yes}}\n{{0 3}}\n"
    _, y = read_table(save(content))
    assert y.tolist() == [False, True, False]


@pytest.mark.parametrize(
    "row", ["2.5,b", "2.5\tb", "2.5 , 'b',", "2.5,b % checked", "{0 2.5, 1 b}"]
)
def test_the_rows_that_weka_allows(save, row):
    X, y = read_table(save(DECLARED.replace("real", "integer") + row), positive="b")
    assert (X["x"].tolist(), y.tolist()) == ([1, 2.5], [False, True])
