"""A file for prediction gives the same rows however it is cut into blocks."""

import csv
import gzip
import io
import os
import random
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from carrying import predict, save_rule

from rocfront import RocfrontError
from rocfront.io.formats import files, parquet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMES = ("kind", "size", "note")
HEADER = "kind,size,note\n"
# Enough rows to leave the first block, and the lines from which the layout is detected.
MANY = "web,1,a\n" * 600
WORDS = ["", "web", "1.5", "Total", "é", "kind", "size", "note", "a b", "a,b;c", 'a "b"', "a\n\nb"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 701)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Rules that test the column of kinds only."""
    rows = "web,a,a,0\n店,a,a,1\n" * 20
    found = {}
    for name, header, encoding in [
        ("named", "kind,size,note,y\n", "utf-8"),
        ("unnamed", "", "utf-8"),
        ("japanese", "kind,size,note,y\n", "shift-jis"),
    ]:
        path = tmp_path_factory.mktemp(name) / "train.csv"
        path.write_text(header + rows, encoding)
        found[name] = save_rule(path, encoding=encoding)
    return found


@pytest.fixture
def read(models):
    """Return the rows that are predicted, or raise an error with the command's messages."""

    def run(path, model="named"):
        code, table, messages = predict(models[model], path)
        if code:
            raise RocfrontError(messages)
        return table.drop(columns=["prediction", "score"]).fillna("").to_numpy().tolist()

    return run


@pytest.mark.parametrize("seed", range(12))
def test_what_the_csv_module_writes_comes_back(save, read, seed):
    rng = random.Random(seed)
    text, expected = io.StringIO(), []
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator="\n", quoting=quoting)
    writer.writerow(NAMES)
    for _ in range(400):
        text.write("\n" * (rng.random() < 0.02))
        row = rng.choices(WORDS[: 9 + seed % 4], k=3)
        expected.append(row)
        writer.writerow(row)
    line_end = rng.choice(["\n", "\r\n", "\r"])
    content = text.getvalue().replace("\n", line_end)
    expected = [[cell.replace("\n", line_end) for cell in row] for row in expected]
    content = content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    assert read(save(gzip.compress(content) if seed % 3 == 0 else content)) == expected


@pytest.mark.parametrize("filler", ["", MANY])
@pytest.mark.parametrize(
    "row", ["average,,7", "Total,,", ",,", "kind,size,note", "Source: the bank,,", "kg,cm,none"]
)
@pytest.mark.parametrize("header", [HEADER, "Loans\n\n" + HEADER])
def test_no_row_is_dropped_for_what_it_holds(save, read, header, row, filler):
    body = f"{row}\nweb,1,2\nweb,2,3\n{filler}{row}\nweb,3,4\n{row}\n"
    found = read(save(header + body))
    assert [",".join(cells) for cells in found] == body.splitlines()


@pytest.mark.parametrize("first", ["average,,", ",,", "a;b;c;d,1,"])
def test_the_first_row_of_a_file_without_a_header_is_kept(save, read, first):
    found = read(save(f"{first}\nweb,1,2\n"), "unnamed")
    assert [",".join(cells) for cells in found] == [first, "web,1,2"]


def test_a_category_that_is_also_a_name_makes_no_header(save, read):
    assert len(read(save("web,1,a\nnote,2,\nweb,3,a\nweb,4,a\n"))) == 4


def test_an_empty_line_is_a_row_only_in_a_table_of_one_column(save, read):
    assert read(save('kind\n\n1,5\n""\n2\n\n')) == [[""], ["1,5"], [""], ["2"], [""]]
    assert read(save("kind,size\n\na,1\n  \n\n")) == [["a", "1"]]


def test_a_note_of_as_many_words_as_columns_is_no_row(save, read):
    content = "kind\tsize\tnote\nweb\t1\ta\n\nSource: the bank\n"
    assert read(save(content)) == [["web", "1", "a"]]


def test_text_below_the_table_is_skipped_with_a_warning(save, models):
    path = save(HEADER + MANY + "\nExported by Ann\n(600 rows)\n")
    _, table, messages = predict(models["named"], path)
    assert len(table) == 600
    assert "2 lines below the table, from line 603" in messages


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        (b"web,1\nweb,1,a\n", "Line 602 has 2 cells"),
        (b'web,1,"a\n\nb"\n\nweb,1\n', "Line 606 has 2 cells"),
        (b"web,1,5,a\n", "Line 602 has 4 cells"),
        (b"we", "Line 602 has 1 cell .* cut off"),
        (b"Note: more\nweb,1,a\n", "Line 602 has 1 cell"),
        (b'web,1,"a\n' + MANY.encode(), "Line 602 opens a quote"),
        (b'5" disk,1,"a\n', "Line 602 opens a quote"),
        ("é,1,a\n".encode() + MANY.encode() + b"\xe9,1,a\n", "Line 1203 is not valid UTF-8"),
        (b"web,\0,a\n", "binary or damaged"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_far_down_names_its_line(save, read, tail, message):
    with pytest.raises(RocfrontError, match=message):
        read(save((HEADER + MANY).encode() + tail))


def test_a_record_may_span_two_batches(save, read, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 2**20)
    monkeypatch.setattr(files, "BATCH_ROWS", 25)
    assert read(save(HEADER + 'web,1,"a\nb"\n' * 600)) == [["web", "1", "a\nb"]] * 600


def test_a_cut_off_gzip_file_is_refused(save, read):
    with pytest.raises(RocfrontError, match="cut off"):
        read(save(gzip.compress((HEADER + MANY).encode())[:-6]))


def test_text_that_is_not_utf8_has_the_encoding_of_training(save, read):
    path = save((HEADER + MANY + "店,1,a\n").encode("shift-jis"))
    assert read(path, "japanese")[-1] == ["店", "1", "a"]


def test_a_pipe_is_read(tmp_path, read):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_text, args=[HEADER + MANY], daemon=True)
    writer.start()
    assert len(read(pipe)) == 600


def test_parquet_comes_in_batches(tmp_path, read, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 2)
    pq.write_table(
        pa.table({"kind": ["a", "b", "c"], " b.c": ["x", "y", None]}), tmp_path / "table"
    )
    assert read(tmp_path / "table") == [["a", "x"], ["b", "y"], ["c", ""]]
