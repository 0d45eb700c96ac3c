"""Delimited text as people save it: the right values, or a message that names the remedy."""

import gzip
import json
import warnings

import numpy as np
import pandas as pd
import pytest

import rocfront
from rocfront import RocfrontError
from rocfront.tables import limits
from rocfront.tables.reader import OPTIONS, read_dataset, read_rows

CLEAN = "size,job,late\n1.5,clerk,yes\n1200,cook,no\n,clerk,no\n-3,cook,yes\n"
ROWS = CLEAN.split("\n", 1)[1]


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def column(cells, separator=";", name="x"):
    rows = (f"{cell}{separator}{'yes' if i % 2 else 'no'}\n" for i, cell in enumerate(cells))
    return f"{name}{separator}y\n{''.join(rows)}"


def said(data):
    return " ".join(data.description["warnings"] + data.description["notes"])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-8-sig"),
        gzip.compress(CLEAN.encode()),
        CLEAN.replace("\n", "\r"),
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
        CLEAN.replace("\n,", "\nsize,job,late\n,"),
        ","
        + "".join(f"{i - 1}," * (i > 0) + line for i, line in enumerate(CLEAN.splitlines(True))),
    ],
    ids=lambda content: repr(content[:24]),
)
def test_the_same_table_saved_another_way(save, content):
    clean, data = read_dataset(save(CLEAN, "clean.csv")), read_dataset(save(content))
    pd.testing.assert_frame_equal(data.X, clean.X)
    assert data.y.tolist() == [True, False, False, True]
    pd.testing.assert_frame_equal(read_rows(save(content), clean.recipe)[0], clean.X)


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234", "5,5"], {}, [1.234, 5.5]),
        (["1,234", "1,234,567"], {}, [1234, 1234567]),
        (["1,234", "5"], {"decimal": ","}, [1.234, 5]),
        (["1.234", "5"], {"decimal": ","}, [1234, 5]),
        (["1.234", "0.125"], {}, [1.234, 0.125]),
        (["1 234,5", "1'000", "−2"], {}, [1234.5, 1000, -2]),
        (["$1,200.50", "($3.00)", "-$4", "+1e3"], {}, [1200.5, -3, -4, 1000]),
        (["7%", "12,5 %", "0"], {}, [0.07, 0.125, 0]),
        (["1", "-", "None", "#DIV/0!", "2"], {}, [1, np.nan, np.nan, np.nan, 2]),
        (["1.5", "-999.0", "lost", "2"], {"missing": [-999, "lost"]}, [1.5, np.nan, np.nan, 2]),
        (["1970-01-02", "1970-01-03T12:00:00Z", "Jan 5, 1970", "6-Jan-70"], {}, [1, 2.5, 4, 5]),
        (["01/02/1970", "13/01/1970"], {}, [31, 12]),
        (["01/02/1970", "1/13/70 6:00 PM"], {}, [1, 12.75]),
        (["01/02/1970", "01/03/1970"], {"dayfirst": True}, [31, 59]),
        (["06:30", "1:00 PM"], {}, [6.5, 13]),
    ],
)
def test_written_numbers_and_dates(save, cells, options, values):
    np.testing.assert_array_equal(read_dataset(save(column(cells)), **options).X["x"], values)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ("a\n1\n2\n", {}, "one column only.*`separator`"),
        ("a,y\n1,no\n2,No\n", {}, "one class only"),
        (CLEAN, {"target": "lat"}, "Did you mean 'late'"),
        (CLEAN, {"target": 3}, "position from 0 to 2"),
        (CLEAN, {"positive": "yess"}, "Did you mean 'yes'"),
        (CLEAN, {"seperator": ";"}, "Did you mean 'separator'"),
        (CLEAN, {"encoding": "nope"}, "`encoding`"),
        (CLEAN, {"header": 0}, "true or false"),
        (CLEAN, {"skip": 9}, "leaves no lines"),
        (CLEAN, {"drop": ["size", "job"]}, "No feature is left"),
        (CLEAN, {"group": "size"}, "no value in line 4"),
        (CLEAN + "4,cook,maybe\n", {}, "3 classes.*`positive`"),
        (CLEAN + "4,co", {}, "Line 6 has 2 cells.*cut off"),
        (CLEAN + "4", {}, "Line 6 has 1 cell"),
        (CLEAN.replace("1200", "1,200"), {}, "Line 3 has 4 cells"),
        (CLEAN.replace("1200,", ""), {}, "Line 3 has 2 cells"),
        (CLEAN.replace("size,", ""), {}, "Line 1 .*`skip`"),
        ("1,2\n3,4,0\n5,6,1\n7,8,0\n", {}, "Line 1 has 2 cells"),
        (CLEAN.replace(",no", ',"no', 1), {}, "Line 3 opens a quote"),
        (CLEAN.replace(",no", ',"no'), {}, "Line 3 opens a quote"),
        (CLEAN.replace("1200", "-inf"), {}, "'size' has '-inf' in line 3"),
        (CLEAN.replace("1200", "1e999"), {}, "infinite"),
        (column(["1,234", "5"]), {}, "1234 with a decimal point and 1.234.*`decimal`"),
        (column(["1.234", "5"]), {}, "`decimal`"),
        (column(["1,5", "2.5", "3.5"]), {}, "'1,5' in line 2"),
        (column(["1.5", "2"]), {"decimal": ","}, "'1.5' in line 2"),
        (column([*range(30), "twelve"]), {}, "'twelve' in line 32.*`missing`"),
        (column(["5%", "6"]), {}, "without the percent sign"),
        (column(["$5", "€6"]), {}, "currencies"),
        (column(["01/02/2024", "03/04/2024"]), {}, "`dayfirst`"),
        (column(["13/02/2024"] * 9 + ["02/13/2024"]), {}, "not a date"),
        (column(["2024-02-01"] * 9 + ["2024-02-30"]), {}, "line 11"),
        ("2019,2020,2021\n" + "5,7,0\n8,3,1\n" * 4, {}, "`header`"),
        ("red,cat\nblue,dog\ngreen,cow\n", {}, "`header`"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "cut off"),
        (bytes(range(256)) * 4, {}, "binary"),
        (b"\xd0\xcf\x11\xe0 old", {}, "xls"),
        ('[{"a": 1, "y": 0}]', {}, "JSON"),
        ("é,y\n1,0\n".encode() + b"\xff,1\n", {}, "Line 3.*`encoding`"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_one_clear_refusal(save, content, options, message):
    with pytest.raises(RocfrontError, match=message):
        read_dataset(save(content), **options)


def test_paths_that_are_no_table(save, tmp_path):
    save(CLEAN)
    with pytest.raises(RocfrontError, match="folder"):
        read_dataset(tmp_path)
    with pytest.raises(RocfrontError, match=r"Did you mean 'table\.csv'"):
        read_dataset(tmp_path / "tabel.csv")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("0,1,2\n" + "5.5,7,0\n8,3,1\n" * 4, ["0", "1"]),
        ("400.5,401.7,label\n" + "5.5,7,0\n8,3,1\n" * 4, ["400.5", "401.7"]),
        ("red,cat,yes\nblue,dog,no\n" * 3, ["col1", "col2"]),
        ("colour,pet,y\n" + "red,cat,yes\nblue,dog,no\n" * 3, ["colour", "pet"]),
        ("1,2,3\n2,1,3\n1,2,4\n3,3,4\n", ["col1", "col2"]),
        ("Ann,?,yes\nBob,2,no\nCy,3,yes\n", ["col1", "col2"]),
        ("1,5 2,5 a\n3,5 4,5 b\n1,0 2,0 a\n", ["col1", "col2"]),
        ('"a" "y"\n"1" 2.5 0\n"2" 3.5 1\n"3" 1 1\n', ["a"]),
        ("a,b,y\nu,2,0\nv,4,1\nu,6,1\nTotal,12,2\n", ["a", "b"]),
        ("a,a,y\n1,2,0\n3,4,1\n", ["a", "a (2)"]),
        ("a,b,y\nkg,cm,\n1,2,0\n3,4,1\n5,6,1\n", ["a", "b"]),
        ("größe,y\n1,0\n2,1\n".encode("cp1252"), ["größe"]),
    ],
)
def test_names(save, content, names):
    assert list(read_dataset(save(content)).X) == names


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        ("1 0 0", None, "100"),
        ("+1 -1 1.0", None, "101"),
        ("TRUE false True", None, "101"),
        ("a b a", None, "010"),
        ("b a", None, "10"),
        *[("1.0 2 +1", positive, "101") for positive in (1, "1", "1.0", "+1", 1.0, True)],
        ("Yes no", True, "10"),
        ("Yes no", False, "01"),
        ("cat dog None DOG", "Dog", "0101"),
        ("a ? b a", "a", "101"),
    ],
)
def test_the_positive_class(save, labels, positive, expected):
    rows = "".join(f"{i}.5,{label}\n" for i, label in enumerate(labels.split()))
    data = read_dataset(save("x,y\n" + rows), "-1", positive)
    assert "".join(str(int(value)) for value in data.y) == expected
    assert ("Set `positive`" in said(data)) == (positive is None and "a" in labels.split())


def test_words_that_may_or_may_not_mean_missing(save):
    def categories(*cells, **options):
        return read_dataset(save(column(cells)), "y", **options).X["x"].cat.categories.tolist()

    assert categories("EU", "NA", "APAC") == ["APAC", "EU", "NA"]
    assert categories("None", "mild", "NA", "Mild", "mild") == ["None", "mild"]
    assert categories("red", "NA", missing=[]) == ["NA", "red"]
    assert categories("02134", "10001") == ["02134", "10001"]
    assert categories("2", "3", "5more") == ["2", "3", "5more"]
    assert categories("2", "3", categorical="x") == ["2", "3"]


@pytest.fixture
def people(save):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    frame = pd.DataFrame(
        {
            "customer_id": rng.permutation(900)[:40],
            "email": [f"p{i}@example.org" for i in range(40)],
            "remark": [f"spoke to them on day {i}" for i in range(40)],
            "paid": rng.permutation(900)[:40],
            "refund\x1b[2J": y * 10 + rng.random(40),
            "same": 1,
            "nothing": np.nan,
            "home": rng.choice(["a", "b", "c"], 40),
            "y": y,
        }
    )
    return save(pd.concat([frame, frame[:1]]).to_csv(index=False))


def test_the_account_of_what_was_read(people):
    with warnings.catch_warnings(action="error"):
        data = read_dataset(people, group="home")
    about = json.loads(json.dumps(data.description, allow_nan=False))
    assert [dropped["name"] for dropped in about["dropped"]] == ["customer_id", "email", "remark"]
    assert list(data.X) == ["paid", "refund\x1b[2J", "same", "nothing"]
    assert (about["rows"], about["positives"], about["negative"]) == (41, 20, "0")
    assert set(data.groups) == {0, 1, 2}
    for words in ("perfectly by 'refund", "1 duplicate row", "'same'", "free text", "48.8%"):
        assert words in data.summary()
    assert "\x1b" not in data.summary()


def test_read_table_warns_and_takes_every_option(people):
    with pytest.warns(UserWarning) as caught:
        X, y = rocfront.read_table(people, keep=["email"], drop="paid")
    assert len(caught) == 4
    assert (X["email"].dtype, y.dtype) == ("category", bool)
    assert tuple(rocfront.read_table.__kwdefaults__) == OPTIONS


@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "CELLS", "CATEGORIES", "BYTES"])
def test_limits(save, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 200 if limit == "BYTES" else 1)
    with pytest.raises(RocfrontError, match="limit"):
        read_dataset(save(gzip.compress((CLEAN + ROWS * 50).encode())))


TRAINING = "code;size;day;late\nA;1,5;13/01/1970;yes\n01;2,25;14/01/1970;no\nB;3;15/01/1970;no\n"


@pytest.mark.parametrize(
    ("content", "size"),
    [
        ("day,extra,size,code\n1970-02-01,x,1.234,01\n", 1.234),
        ("code;size;day;late\n1;1,234;01/02/1970;\n", 1.234),
        ("CODE,Size,day\n01,,1970-02-01\n", np.nan),
        ("01;7;01/02/1970\n", 7),
        ("01;7;01/02/1970;yes\n", 7),
    ],
)
def test_a_later_row_is_treated_as_in_training(save, content, size):
    X, original = read_rows(save(content), read_dataset(save(TRAINING, "train.csv")).recipe)
    assert (list(X), X["code"].tolist(), X["day"].tolist()) == (
        ["code", "size", "day"],
        ["01"],
        [31],
    )
    np.testing.assert_array_equal(X["size"], [size])
    assert len(original) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("code,sise,day\nA,1,\n", "'size'. Did you mean 'sise'"),
        ("code,size,day\nA,big,\n", "'big' in line 2"),
        ("code,size,day\nA,5%,\n", "percent"),
        ("code,size,day\nA,5,soon\n", "not a date"),
        ("code,size,size,day\nA,5,6,\n", "Several columns"),
        ("A,5\n", "by position"),
    ],
)
def test_a_later_file_that_does_not_fit(save, content, message):
    with pytest.raises(RocfrontError, match=message):
        read_rows(save(content), read_dataset(save(TRAINING, "train.csv")).recipe)


def test_later_files_without_a_header(save):
    recipe = read_dataset(save("M,1.5,7\nB,2.5,3\nM,0.5,4\n", "train.csv"), 0).recipe
    for content in ("5,6\n", "M,5,6\n", ",5,6\n"):
        assert read_rows(save(content), recipe)[0].to_numpy().tolist() == [[5, 6]]
    with pytest.raises(RocfrontError, match="held the target"):
        read_rows(save("5,6,\n"), recipe)
    with pytest.raises(RocfrontError, match="damaged"):
        read_rows(save("5,6\n"), {**recipe, "columns": [3]})


def test_later_files_lose_no_row(save):
    recipe = read_dataset(save(CLEAN, "train.csv")).recipe
    X, original = read_rows(save("job,size\nnew,\n,1.50\n\ncook,2\nhead of the unit,\n"), recipe)
    assert original["size"].tolist() == ["", "1.50", "2", ""]
    assert len(X) == 4
    recipe = read_dataset(save(column(["1,5", "2,5"]))).recipe
    assert read_rows(save("x\n3,5\n4,5\n"), recipe)[0]["x"].tolist() == [3.5, 4.5]
    assert list(read_rows(save(CLEAN), None)[0]) == ["size", "job", "late"]
