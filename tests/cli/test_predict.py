"""`rocfront predict` gives one decision per row, from that row alone, in batches of any size."""

import csv
import io
import itertools
import json
import os
import re
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from shortcuts import in_small_batches, without_standard_baselines

import rocfront
from rocfront.cli.main import main

HEADER = "rating,amount,other\n"
# More than one block of rows whose decision is the same under both decimal marks.
FILLER = "good,7,1\n" * 500


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The rule `amount >= 2000 or rating is average`, from a file with grouped thousands."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("model")
    ratings = rng.choice(["good", "average", "poor"], 200, p=[0.5, 0.2, 0.3])
    amounts = rng.choice([10, 500, 1500, 2500, 4000], 200)
    late = ((amounts > 2000) | (ratings == "average")).astype(int)
    table = {"rating": ratings, "amount": [f"{a:,}" for a in amounts], "other": 1, "late": late}
    pd.DataFrame(table).assign(other=np.arange(200) % 3).to_csv(folder / "train.csv", index=False)
    options = ["--positive", "1", "--model", "rule", "--max-conditions", "2", "--folds", "2"]
    with without_standard_baselines():
        assert main(["fit", str(folder / "train.csv"), *options, "-o", str(folder / "m.json")]) == 0
    return str(folder / "m.json")


@pytest.fixture
def predict(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(content, *options, code=0, model=model):
        if content is not None:
            Path("new").write_text(content)
        capsys.readouterr()
        found, streams = main(["predict", model, "new", *options]), capsys.readouterr()
        assert found == code, streams.err
        return streams

    with in_small_batches():
        yield run


def decisions(streams):
    return "".join(row["prediction"] for row in csv.DictReader(io.StringIO(streams.out)))


def test_any_subset_and_order_of_rows_gets_the_same_lines(predict):
    rows = ["average,,7", "Total,,", ",,", 'good,"2,500",inf', "poor,2.5,text", "'good',9,"]
    header, *lines = predict(HEADER + "\n".join(rows)).out.splitlines()
    assert [line[0] for line in lines[:2] + lines[3:]] == ["1", lines[2][0], "1", "0", "0"]
    rng = np.random.default_rng(0)
    for order in [*([i] for i in range(6)), rng.integers(0, 6, 3), rng.integers(0, 6, 150)]:
        out = predict(HEADER + "".join(f"{rows[i]}\n" for i in order)).out
        assert out.splitlines() == [header, *(lines[i] for i in order)]


def test_csv_under_the_name_of_another_format_gets_a_warning(predict):
    assert "holds plain CSV" in predict(HEADER + FILLER, "-o", "out.xlsx").err


def test_every_row_of_a_worksheet_is_predicted(predict):
    rows = [[None] * 3, ["good", 5, 1], [None] * 3, ["poor", 2500, 1], ["average", None, 7]]
    book = openpyxl.Workbook()
    for row in [HEADER.strip().split(","), *rows]:
        book.active.append(row)
    book.save("new")
    found = decisions(predict(None))
    text = "".join(",".join(str(cell or "") for cell in row) + "\n" for row in rows)
    assert found == decisions(predict(HEADER + text))
    assert (len(found), found[-2:]) == (5, "11")


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_decimal_comma_throughout_is_taken(predict, separator):
    rows = [HEADER, 'good,"2;500",1\n', FILLER, 'good,"12;5",1\ngood,"2400;5",1\n']
    content = "".join(rows).replace(";", "\0").replace(",", separator).replace("\0", ",")
    streams = predict(content)
    assert decisions(streams) == "0" * 502 + "1"
    assert "a decimal comma" in streams.err
    predict(content, "-o", "out.csv")
    assert Path("out.csv").read_text() == streams.out
    assert predict(content, "--decimal", ",").out == streams.out


@pytest.mark.parametrize("options", [[], ["--json"], ["-o", "out.csv"], ["-o", "out.parquet"]])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('good,"12,5",1\n', "'amount' has '12,5' in line 504"),
        (HEADER, "'amount' has 'amount' in line 504"),
        ("good,inf,1\n", "'amount' has 'inf' in line 504"),
    ],
)
def test_a_stray_cell_is_named_and_nothing_is_written(predict, row, message, options):
    earlier = dict.fromkeys(("out.csv", "out.parquet"), "prediction,score\n1,0.5\n")
    for name, text in earlier.items():
        Path(name).write_text(text)
    out, err = predict(HEADER + 'good,"2,500",1\n\n' + FILLER + row, *options, code=1)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert {p.name: p.read_text() for p in Path().iterdir() if p.name != "new"} == earlier


def test_parquet_json_and_csv_hold_the_same_rows(predict):
    content = HEADER + "=1+1,5,007\n" + FILLER + "average,,\n"
    out, err = predict(content, "--carry-all")
    assert "'rating' has categories that training never saw in 1 row, such as '=1+1'" in err
    expected = pd.read_csv(io.StringIO(out.replace("'=", "=")), dtype={"amount": str, "other": str})
    predict(content, "--carry-all", "-o", "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), expected)
    out = predict(content, "--carry-all", "--json").out
    summary = json.loads(out)
    assert out == json.dumps(summary, indent=2) + "\n"
    pd.testing.assert_frame_equal(pd.DataFrame(summary["predictions"]), expected.fillna(""))
    assert (summary["rows"], summary["unseen_categories"]) == (502, {"rating": 1})


def test_parquet_keeps_the_type_of_a_carried_column(predict):
    carried = {"id": [2**60 + 1, 2], "fee": [Decimal("0.10"), None], "new": [True, False]}
    table = pa.table(carried | {"tags": [["a"], []], "amount": [5, 2500], "rating": ["good"] * 2})
    pq.write_table(table, "new")
    predict(None, "--carry-all", "-o", "out.parquet")
    found = pq.read_table("out.parquet")
    assert found.select(table.column_names).equals(table)
    assert found["prediction"].to_pylist() == [0, 1]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_one_message_and_no_partial_file(model, tmp_path, stop):
    os.mkfifo(tmp_path / "new")
    line = [sys.executable, "-m", "rocfront", "predict", model, "new", "-o", "out.csv"]
    inherited = signal.signal(stop, signal.SIG_DFL)
    process = subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    signal.signal(stop, inherited)
    # The pipe opens once the command waits for its rows, with the output open.
    with process, (tmp_path / "new").open("w"):
        assert len(list(tmp_path.iterdir())) == 2
        process.send_signal(stop)
        assert process.stderr.read() == f"rocfront: stopped by {stop.name}\n"
    assert process.returncode == 128 + stop
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


def csv_line(cells):
    """Return the csv module's line, with an apostrophe before any text that is a formula."""
    escaped = []
    for cell in map(str, cells):
        is_harmless = re.fullmatch(r"[-+](\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]", cell.strip())
        is_formula = cell.lstrip().startswith(tuple("=+-@")) and not is_harmless
        escaped.append(f"'{cell}" if is_formula else cell)
    line = io.StringIO()
    csv.writer(line).writerow(escaped)
    return line.getvalue().removesuffix("\r\n") + "\n"


def test_csv_is_that_of_the_csv_module_with_formulas_escaped(predict):
    pieces = ["", *'=-+@1aé \r\n",', ".5", "e3"]
    texts = ["".join(parts) for parts in itertools.product(pieces, repeat=3)]
    pq.write_table(
        pa.table({"=text": texts, "rating": ["good"] * len(texts), "amount": [1] * len(texts)}),
        "new",
    )
    rows = json.loads(predict(None, "--carry", "=text", "--json").out)["predictions"]
    predict(None, "--carry", "=text", "-o", "out.csv")
    expected = "".join(map(csv_line, [rows[0], *(row.values() for row in rows)]))
    assert Path("out.csv").read_bytes().decode() == expected


def test_a_carried_cell_keeps_its_line_breaks(predict):
    Path("new").write_bytes(b'note,rating,amount\r\n"a\r\nb",good,1\r\n"c\nd",good,1\r\n')
    predict(None, "--carry", "note", "-o", "out.csv")
    with Path("out.csv").open(newline="") as stream:
        assert [row["note"] for row in csv.DictReader(stream)] == ["a\r\nb", "c\nd"]


def test_a_column_that_only_the_score_reads_cannot_stop_a_decision(predict):
    X = pd.DataFrame({"a": [1, 0, 0, 0, 0] * 40, "b": [0, 1, 1, 0, 0] * 40, "c": 0})
    fitted = rocfront.BooleanRuleClassifier(2).fit(X, [True, True, False, False, False] * 40)
    rocfront.save(fitted.operating_point(max_fpr=0.01), "one.json")
    out, err = predict("a,b,c\n2,oops,0\n-1,0,0\n", model="one.json")
    assert out.splitlines()[1] == "True," and out.splitlines()[2].startswith("False,-")
    assert "'oops' in line 2" in err
    out, err = predict("a\n2\n-1\n", model="one.json")
    assert out == "prediction,score\nTrue,\nFalse,\n" and "lacks 'b'" in err


def test_a_header_alone_is_refused(predict):
    assert "no rows" in predict(HEADER, code=1).err


def test_a_rule_starts_without_heavy_libraries_and_a_closed_pipe_is_quiet(model, tmp_path):
    (tmp_path / "new").write_text(HEADER + FILLER)
    code = (
        "import sys; from rocfront.cli.main import main; code = main(sys.argv[1:]); "
        "heavy = {'sklearn', 'scipy', 'numba', 'matplotlib', 'sqlglot'} & set(sys.modules); "
        "sys.exit(str(heavy) if heavy else code)"
    )
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", code, "predict", model, tmp_path / "new"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_carried_column_replaces_no_other(predict):
    out = predict("score,input_score,rating,amount\na,b,good,1\n", "--carry-all").out
    assert out.startswith("input_input_score,input_score,rating,amount,prediction,score\na,b,")


def test_a_worksheets_long_identifiers_are_carried_with_all_their_digits(model, tmp_path, capsys):
    identifiers = [12345678901, 4111111111111111, None, 2.5]
    rows = pd.DataFrame({"id": identifiers, "rating": "good", "amount": 7, "other": 1})
    rows.to_excel(tmp_path / "new.xlsx", index=False)
    assert main(["predict", model, str(tmp_path / "new.xlsx"), "--carry", "id"]) == 0
    written = [row["id"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out))]
    assert written == ["12345678901", "4111111111111111", "", "2.5"]
