"""A file for prediction gives the same rows and lines however it is cut into blocks."""

import csv
import gzip
import io
import os
import random
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rocfront import RocfrontError
from rocfront.io.formats import files, parquet
from rocfront.io.formats.opening import open_table
from rocfront.schema.options import LayoutHints, ReadOptions

NAMES = ("kind", "size", "note")
HEADER = "kind,size,note\n"
# Enough rows to leave the first block, and the lines from which the layout is detected.
MANY = "web,1,a\n" * 600
WORDS = ["", "web", "1.5", "Total", "é", "kind", "size", "note", "a b", "a,b;c", 'a "b"', "a\n\nb"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 701)


def read(path, names=NAMES, *, has_header=True, separator=",", trained_encoding=None, **options):
    """Return the head, and each row as its line and its cells."""
    hints = LayoutHints(None, names, has_header, True, separator, trained_encoding)
    with open_table(path, ReadOptions.check(options), hints) as stream:
        head, batches = stream.head, stream.batches
        return head, [
            (line, *(cells[i].as_py() for cells in raw.columns))
            for raw in batches(range(len(head.names)))
            for i, line in enumerate(raw.line_numbers.tolist())
        ]


@pytest.mark.parametrize("seed", range(12))
def test_what_the_csv_module_writes_comes_back_with_its_lines(save, seed):
    rng = random.Random(seed)
    text, expected = io.StringIO(), []
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator="\n", quoting=quoting)
    writer.writerow(NAMES)
    for _ in range(400):
        text.write("\n" * (rng.random() < 0.02))
        row = rng.choices(WORDS[: 9 + seed % 4], k=3)
        expected.append((text.getvalue().count("\n") + 1, *row))
        writer.writerow(row)
    line_end = rng.choice(["\n", "\r\n", "\r"])
    content = text.getvalue().replace("\n", line_end)
    expected = [(line, *(c.replace("\n", line_end) for c in row)) for line, *row in expected]
    content = content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    assert read(save(gzip.compress(content) if seed % 3 == 0 else content))[1] == expected


@pytest.mark.parametrize("filler", ["", MANY])
@pytest.mark.parametrize(
    "row", ["average,,7", "Total,,", ",,", "kind,size,note", "Source: the bank,,", "kg,cm,none"]
)
@pytest.mark.parametrize("header", [HEADER, "Loans\n\n" + HEADER])
def test_no_row_is_dropped_for_what_it_holds(save, header, row, filler):
    body = f"{row}\nweb,1,2\nweb,2,3\n{filler}{row}\nweb,3,4\n{row}\n"
    found = read(save(header + body))[1]
    assert [",".join(cells) for _, *cells in found] == body.splitlines()


@pytest.mark.parametrize("first", ["average,,", ",,", "a;b;c;d,1,"])
def test_the_first_row_of_a_file_without_a_header_is_kept(save, first):
    found = read(save(f"{first}\nweb,1,2\n"), ("col1", "col2", "col3"), has_header=False)[1]
    assert [",".join(cells) for _, *cells in found] == [first, "web,1,2"]


def test_a_category_that_is_also_a_name_makes_no_header(save):
    found = read(save("web,1,a\nnote,2,\nweb,3,a\nweb,4,a\n"))[1]
    assert [line for line, *_ in found] == [1, 2, 3, 4]


def test_an_empty_line_is_a_row_only_in_a_table_of_one_column(save):
    assert read(save('size\n\n1,5\n""\n2\n\n'))[1] == [
        *enumerate(["", "1,5", "", "2", ""], 2),
    ]
    assert read(save("kind,size\n\na,1\n  \n\n"))[1] == [(3, "a", "1")]


def test_text_below_the_table_is_skipped_with_a_warning(save):
    head, rows = read(save(HEADER + MANY + "\nExported by Ann\n(600 rows)\n"))
    assert len(rows) == 600
    assert "2 lines below the table, from line 603" in str(head.notices[0])


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        (b"web,1\nweb,1,a\n", "Line 602 has 2 cells"),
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
def test_a_fault_far_down_names_its_line(save, tail, message):
    with pytest.raises(RocfrontError, match=message):
        read(save((HEADER + MANY).encode() + tail))


def test_a_block_of_many_lines_is_cut_into_batches(save, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 2**20)
    monkeypatch.setattr(files, "BATCH_ROWS", 25)
    path = save(HEADER + 'web,1,"a\nb"\n' * 600)
    assert read(path)[1] == [(line, "web", "1", "a\nb") for line in range(2, 1202, 2)]
    with open_table(path, ReadOptions(), LayoutHints(keep_all_rows=True)) as stream:
        assert max(len(batch.line_numbers) for batch in stream.batches([0])) <= 50


def test_a_cut_off_gzip_file_is_refused(save):
    with pytest.raises(RocfrontError, match="cut off"):
        read(save(gzip.compress((HEADER + MANY).encode())[:-6]))


def test_text_that_is_not_utf8_has_the_encoding_of_training(save):
    path = save((HEADER + MANY + "店,1,a\n").encode("shift-jis"))
    assert read(path, trained_encoding="shift_jis")[1][-1] == (602, "店", "1", "a")


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_text, args=[HEADER + MANY], daemon=True)
    writer.start()
    assert len(read(pipe)[1]) == 600


def test_parquet_comes_in_batches_of_the_wanted_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 2)
    pq.write_table(pa.table({"a": [1, 2, 3], " b.c": ["x", "y", None]}), tmp_path / "table")
    with open_table(tmp_path / "table", ReadOptions(), LayoutHints(keep_all_rows=True)) as stream:
        found = [
            (b.names, b.columns[0].to_pylist(), list(b.line_numbers)) for b in stream.batches([1])
        ]
        assert sum(len(batch.line_numbers) for batch in stream.batches([])) == 3
    assert found == [(["b.c"], ["x", "y"], [1, 2]), (["b.c"], [""], [3])]
