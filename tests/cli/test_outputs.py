"""An output replaces an earlier output of its kind, and nothing else."""

import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shortcuts import without_drawing, without_standard_baselines

from rocfront.cli.main import main

FIT = "fit in.csv --target y --model rule --max-conditions 2 --folds 2"
COMMANDS = {
    "fit": f"{FIT} -o",
    "evaluate": "evaluate m.json next.csv --max-fpr 0.2 -o",
    "card": "evaluate m.json next.csv --report",
    "predict": "predict m.json in.csv --carry-all --reasons 1 -o",
    "text": "export m.json --to text -o",
    "python": "export m.json --to python -o",
    "sql": "export m.json --dialect sqlite -o",
}


def table(seed):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, 200)).round(3)
    return pd.DataFrame({"x": x, 'this is "z",\nnot x': z, "y": (x > 0.8) | (z > 1)})


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A folder with a training file, a later file and a model."""
    folder = tmp_path_factory.mktemp("fitted")
    with chdir(folder):
        table(0).to_csv("in.csv", index=False)
        table(1).to_csv("next.csv", index=False)
        assert run(f"{FIT} -o m.json") == 0
    return folder


@pytest.fixture(autouse=True)
def home(fitted, tmp_path, monkeypatch):
    shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", os.getenv("XDG_CACHE_HOME", str(Path.home() / ".cache")))
    monkeypatch.setenv("HOME", str(tmp_path))


def run(line):
    with without_standard_baselines(), without_drawing():
        return main(line.split())


def contents():
    return {path.name: path.read_bytes() for path in Path().glob("[!.]*")}


@pytest.mark.parametrize("command", COMMANDS)
def test_only_an_output_of_the_same_kind_is_replaced(command, capsys):
    line, out = COMMANDS[command], Path("out.html")
    others = [table(2).to_csv().encode(), table(2).to_parquet(), b"SELECT 1 WHERE 1 = 1\n"]
    others += [b"prediction,score,checked\n1,0.5,yes\n", b"<!doctype html>\n<p>It is mine</p>\n"]
    others += [] if command in ("fit", "evaluate") else [Path("m.json").read_bytes()]
    Path("link.html").symlink_to(out)
    for content in others:
        out.write_bytes(content)
        before = contents()
        assert [run(f"{line} {name}") for name in (out, "link.html", "~/out.html")] == [1, 1, 1]
        assert "delete that file first" in capsys.readouterr().err and contents() == before
    out.write_bytes(b"")
    for name in ("~/out.html", "link.html"):
        assert run(f"{line} {name}") != 1 and out.stat().st_size and Path("link.html").is_symlink()


def test_parquet_predictions_are_replaced_unless_they_are_the_input(capsys):
    assert [run("predict m.json in.csv --carry-all -o out.parquet") for _ in range(2)] == [0, 0]
    Path("same.parquet").hardlink_to("out.parquet")
    before = contents()
    for source in ("~/out.parquet", "same.parquet"):
        assert run(f"predict m.json {source} -o out.parquet") == 1
        assert "would replace an input" in capsys.readouterr().err and contents() == before


def test_standard_output_is_appended_to_a_log(capsys):
    capsys.readouterr()
    run("predict m.json in.csv")
    log = Path("log")
    log.write_text("yesterday\n")
    line = [sys.executable, "-m", "rocfront", "predict", "m.json", "in.csv", "-o", "/dev/stdout"]
    with log.open("a") as stream:
        subprocess.run(line, stdout=stream, check=True)
        assert run(f"{FIT} -o /dev/fd/{stream.fileno()}") == 0
    predictions = capsys.readouterr().out.partition("\nWhat")[0].splitlines()[:201]
    assert log.read_text().splitlines() == [
        "yesterday",
        *predictions,
        Path("m.json").read_text()[:-1],
    ]


@pytest.mark.parametrize(
    "flags", ["", "--score", "--score --to python", "--score --dialect duckdb"]
)
def test_a_scorecards_export_is_replaced(flags):
    shutil.copy(Path(__file__).parents[1] / "fixtures/scorecard/point.json", "card.json")
    assert [run(f"export card.json {flags} -o out.txt") for _ in range(2)] == [0, 0]
