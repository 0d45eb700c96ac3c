"""``rocfront export`` and ``fit --dialect``."""

import csv
import json
import os
import re
import shlex
import subprocess
import sys
import warnings
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest
from deployed import in_python
from engines import PRESENT, SERVERS, connect
from running import ROOT
from saved_columns import write_table
from shortcuts import without_standard_baselines

import rocfront
from rocfront.cli.main import main

LABELS = [i >= 20 for i in range(40)]
CONVERTED = {
    "opened >= 2024-05-17": [date(2024, 4, 27) + timedelta(days=i) for i in range(40)],
    "rate >= 12%": [f"{9 + i // 20 * 5 + i % 3 / 2}%" for i in range(40)],
    "channel is Web": ["Shop"] * 20 + ["Web"] * 14 + ["WEB"] * 6,
    "amount >= 20": ["", *range(1, 20), *range(20, 40)],
}


def fit(path, tmp_path, *flags):
    model = str(tmp_path / "rule.json")
    quick = ["--model", "rule", "--max-conditions", "1", "--folds", "2", "--positive", "True"]
    with without_standard_baselines():
        return model, main(["fit", str(path), "--target", "y", *quick, "-o", model, *flags])


def saved_point(tmp_path, name, cells):
    path = write_table(tmp_path / "t.csv", [name, "y"], zip(cells, LABELS, strict=True))
    with warnings.catch_warnings(action="ignore"):
        X, y = rocfront.read_table(path, target="y", positive="True", keep=[name])
    point = rocfront.BooleanRuleClassifier(max_conditions=1).fit(X, y).operating_point()
    rocfront.save(point, tmp_path / "rule.json")
    return path, point, str(tmp_path / "rule.json")


@pytest.mark.parametrize("text", CONVERTED)
def test_exports_of_a_converted_column(text, tmp_path, capsys):
    name = text.split()[0]
    path, _, model = saved_point(tmp_path, name, CONVERTED[text])
    assert main(["export", model]) == 0
    assert capsys.readouterr() == (f"{text}\n", "")

    for dialect in PRESENT:
        assert main(["export", model, "--to", "sql", "--dialect", dialect]) == 0
        out, err = capsys.readouterr()
        with connect(dialect) as engine:
            engine.load_as_text(path)
            assert (engine.decide(out), err) == ([LABELS], "")

    assert main(["export", model, "-o", str(tmp_path / "rule.py")]) == 0
    rows = csv.DictReader(path.read_text().splitlines())
    assert in_python((tmp_path / "rule.py").read_text("ascii"), list(rows)) == LABELS


def test_sql_needs_a_dialect(tmp_path, capsys):
    _, point, model = saved_point(tmp_path, "n", range(40))
    with pytest.raises(rocfront.RocfrontError, match=r"dialect.*sqlite, duckdb, postgres"):
        point.to_sql()
    for flags in (["--to", "sql"], ["-o", str(tmp_path / "rule.sql")]):
        assert main(["export", model, *flags]) == 2
        assert "--dialect, one of sqlite, duckdb, postgres" in capsys.readouterr().err
    assert not (tmp_path / "rule.sql").exists()


def test_fit_on_parquet_booleans(tmp_path, capsys):
    path = tmp_path / "t.parquet"
    pd.DataFrame({" late ": LABELS, "y": LABELS}).to_parquet(path)
    assert fit(path, tmp_path, "--dialect", "DuckDB", "--json")[1] == 0
    sql = json.loads(capsys.readouterr().out)["rule"]["sql"]
    with connect("duckdb") as engine:
        engine.load_by_sniffing(path)
        assert engine.decide(sql) == [LABELS]


def test_a_refusal_of_sql_loses_no_model(tmp_path, capsys):
    path = tmp_path / "t.parquet"
    pd.DataFrame({"late\0r": LABELS, "y": LABELS}).to_parquet(path)
    model, code = fit(path, tmp_path, "--sql", "--dialect", "tsql")
    assert code == 1 and "SQL cannot hold the NUL character" in capsys.readouterr().err
    assert rocfront.load(model).to_text() == r"'late\x00r' >= 1"


def test_wrong_usage(tmp_path, capsys):
    model = saved_point(tmp_path, "n", range(40))[2]
    for flags, code, message in [
        (["--dialect", "oracle"], 2, "Choose from 'sqlite'"),
        (["--to", "python", "--dialect", "mysql"], 2, "only to --to sql"),
        (["-o", model], 1, "would replace an input"),
    ]:
        assert main(["export", model, *flags]) == code
        assert message in capsys.readouterr().err


def test_the_guide_ends_with_a_rule_running_in_postgres(tmp_path, monkeypatch):
    if "postgres" not in PRESENT:
        pytest.skip(f"{SERVERS['postgres']} names no server")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/deploying.md").read_text()
    guide = page.partition("## SQL")[0]
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", guide, re.S | re.M))
    exec(blocks["python"], {})
    for command in blocks["sh"].splitlines():
        assert main(shlex.split(command)[1:]) == 0
    assert all(f'"{name}"' in (tmp_path / "rule.sql").read_text() for name in ("opened", "rate"))
    psql = ["psql", "-qAtX", "-v", "ON_ERROR_STOP=1", os.environ[SERVERS["postgres"]]]
    script = f"SET search_path = pg_temp;\n{blocks['psql']}"
    count = subprocess.run(psql, input=script, text=True, stdout=subprocess.PIPE, check=True).stdout
    assert 0 < int(count) == (pd.read_csv("predictions.csv")["prediction"] == "yes").sum()


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_an_unwritable_stdout_gets_one_message(redirection, tmp_path, monkeypatch):
    if redirection == ">/dev/full" and not Path("/dev/full").exists():
        pytest.skip("This system has no /dev/full")
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    model = saved_point(tmp_path, "n", range(40))[2]
    line = shlex.join([sys.executable, "-m", "rocfront", "export", model])
    done = subprocess.run(f"{line} {redirection}", shell=True, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert done.stderr.startswith(b"rocfront: error: ")
