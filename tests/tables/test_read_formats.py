"""Generated tables survive every format, and each format's own traps are handled."""

import csv
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rocfront import RocfrontError
from rocfront.tables import limits
from rocfront.tables.reader import read_dataset, read_rows

WORDS = ["red", "a b", "x,y", "p;q", 'say "hi"', "it's", "Zürich", "=1+1", "<b>", "{a}", "$(ls)"]


def generate(rng, text=True):
    rows, columns = int(rng.integers(12, 60)), {}
    for j in range(rng.integers(1, 6)):
        kind = rng.integers(3 if text else 2) if j else 0
        if kind == 0:
            values = pd.Series(rng.normal(size=rows) * 10.0 ** rng.integers(-8, 9))
        elif kind == 1:
            values = pd.Series(rng.integers(-5, 5000, rows).astype(float))
        else:
            values = pd.Series(rng.choice(rng.choice(WORDS, 3, replace=False), rows))
        values = values.mask(rng.random(rows) < 0.1) if text else values * (rng.random(rows) < 0.8)
        columns[f"{rng.choice(WORDS)} {j}"] = values.astype("category") if kind == 2 else values
    return pd.DataFrame(columns), rng.permutation(rows) < rows // 3


def delimited(rng, X, y):
    separator = str(rng.choice([",", ";", "\t", "|", " "]))
    named = bool(rng.integers(2))
    text = X.assign(label=np.where(y, "yes", "no")).to_csv(
        sep=separator,
        decimal=str(rng.choice([".", ","])),
        header=named,
        index=False,
        na_rep=str(rng.choice(["?", "NA"] if separator == " " else ["?", "NA", ""])),
        quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=str(rng.choice(["\n", "\r\n"])),
    )
    title = "Monthly export\n\n" if named and rng.integers(2) else ""
    return (title + text).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), named


def arff(rng, X, y, keel=False):
    def quote(value):
        if isinstance(value, str):
            return "'" + value.replace("'", "\\'") + "'"
        return ("<null>" if keel else "?") if np.isnan(value) else repr(value)

    lines = ["% made up", "@relation r"]
    for name, values in X.items():
        kind = "real [0, 1]" if keel else "numeric"
        if values.dtype == "category":
            kind = "{" + ", ".join(map(quote, values.cat.categories)) + "}"
        lines.append(f"@attribute {quote(name)} {kind}")
    lines += ["@attribute label {no, yes}", *["@outputs label"] * keel, "@data"]
    for row, positive in zip(X.itertuples(index=False), y, strict=True):
        cells = [*map(quote, row), "yes" if positive else "no"]
        if keel or rng.integers(2):
            lines.append(", ".join(cells))
        else:
            pairs = (f"{j} {cell}" for j, cell in enumerate(cells) if cell not in ("0.0", "no"))
            lines.append("{" + ", ".join(pairs) + "}")
    return "\n".join(lines).encode(), True


def keel(rng, X, y):
    return arff(rng, X, y, keel=True)


def libsvm(rng, X, y):
    lines = ["# made up"]
    for row, positive in zip(X.itertuples(index=False), y, strict=True):
        pairs = " ".join(f"{j}:{value!r}" for j, value in enumerate(row, 1) if value)
        lines.append(f"{'+1' if positive else '-1'} {pairs} # a: b")
    return "\n".join(lines).encode(), False


def parquet(rng, X, y):
    return X.assign(label=y).set_axis(rng.permutation(len(y)) ** 2).to_parquet(), True


@pytest.mark.parametrize(
    ("write", "count"), [(delimited, 120), (arff, 15), (keel, 10), (libsvm, 15), (parquet, 5)]
)
def test_generated_tables_come_back_exactly(tmp_path, write, count):
    path = tmp_path / "table"
    for seed in range(count):
        rng = np.random.default_rng(seed)
        X, y = generate(rng, text=write is not libsvm)
        content, named = write(rng, X, y)
        path.write_bytes(gzip.compress(content) if rng.integers(2) else content)
        expected = X if named else X.set_axis([f"col{j + 1}" for j in range(X.shape[1])], axis=1)
        data = read_dataset(path)
        for found in (data.X, read_rows(path, data.recipe)[0]):
            pd.testing.assert_frame_equal(found, expected, check_exact=True, obj=f"seed {seed}")
        assert data.y.tolist() == y.tolist()


@pytest.mark.parametrize("write", [delimited, arff, libsvm, parquet])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, write):
    path, refused = tmp_path / "table", 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        content = bytearray(write(rng, *generate(rng, text=write is not libsvm))[0])
        for place in rng.integers(len(content), size=3):
            content[place] = rng.choice(list(b"\n,;\"' :{%9e-"))
        path.write_bytes(content[: rng.integers(len(content) * 3)])
        try:
            read_dataset(path).summary()
        except RocfrontError:
            refused += 1
    assert refused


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


def test_a_sheet_with_margins_and_numbers_typed_as_text(tmp_path):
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


def test_parquet_types(tmp_path):
    when = pd.to_datetime(["1970-01-02 00:00", "1970-01-03 12:00"])
    columns = {
        "day": when,
        "zoned": when.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        "code": pd.Categorical([3, 4]),
        "count": pd.array([1, None], dtype="Int64"),
        "list": [[1], [2]],
        "y": [0, 1],
    }
    pd.DataFrame(columns).to_parquet(tmp_path / "a")
    X = read_dataset(tmp_path / "a").X
    assert list(X) == ["day", "zoned", "code", "count"]
    assert X["day"].tolist() == X["zoned"].tolist() == [1, 2.5]
    assert X["code"].tolist() == ["3", "4"]


def test_libsvm_queries_and_later_rows(tmp_path):
    path = tmp_path / "a"
    path.write_text("1 qid:7 1:2 3:4\n0 qid:7 2:5\n0 qid:9 1:1\n")
    data = read_dataset(path, group="qid")
    assert (list(data.X), data.groups.tolist()) == (["col1", "col2", "col3"], [0, 0, 1])
    assert "qid" not in read_dataset(path).X
    path.write_text("2:8\n")
    assert read_rows(path, data.recipe)[0].to_numpy().tolist() == [[0, 8, 0]]


DECLARED = "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n1,a\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1:2\n0 99999999999:1\n", "limit"),
        ("1 1:2\n0 2:1 1:1\n", "Line 2"),
        ("1 1:2\n0 1:3\n0 1:", "Line 3"),
        (DECLARED + "2\n", "Line 6 has 1 cell"),
        (DECLARED + "two,b\n", "'two' in line 6"),
        (DECLARED + "{5 1}\n", "Line 6 is not a sparse row"),
        (DECLARED + "2,b,{3}\n", "weight"),
        (DECLARED.replace("real", "relational"), "Line 2"),
    ],
)
def test_malformed_rows(tmp_path, content, message):
    (tmp_path / "a").write_text(content)
    with pytest.raises(RocfrontError, match=message):
        read_dataset(tmp_path / "a")
