"""What all commands share: help, usage errors, exit codes and error messages."""

import io
import json
import os
import subprocess
import sys
import warnings
from contextlib import redirect_stdout

import pytest

import rocfront
from rocfront.cli.main import main

FIT = ["fit", "data.csv", "-o", "model.json"]


@pytest.mark.parametrize("command", [[], ["fit"], ["predict"]])
def test_help_has_examples(command, capsys):
    assert main([*command, "--help"]) == 0
    assert "examples:\n" in capsys.readouterr().out


def test_version_and_help_import_no_numerical_library():
    code = (
        "import sys; from rocfront.cli.main import main; main(['--version']); main(['fit', '-h']);"
        "assert not {'numpy', 'pandas', 'snakemake'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"rocfront {rocfront.__version__}\n")


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ([], "usage: rocfront"),
        (["fitt"], "invalid choice"),
        (["fit", "data.csv"], "-o"),
        ([*FIT, "--max-f", "0.1"], "unrecognized arguments: --max-f"),
        ([*FIT, "--max-fpr", "5"], "from 0 to 1"),
        ([*FIT, "--max-fpr", "nan"], "from 0 to 1"),
        ([*FIT, "--max-fpr", "0.1", "--min-tpr", "0.9"], "not allowed with"),
        ([*FIT, "--confidence", "0.9"], "Give --max-fpr or another"),
        ([*FIT, "--max-fpr", "0", "--confidence", "0.9"], "strictly between"),
        ([*FIT, "--folds", "1"], "from 2 up"),
        ([*FIT, "--sql"], "--model rule"),
        ([*FIT, "--max-conditions", "3"], "--model rule"),
    ],
)
def test_wrong_usage_exits_with_2(argv, message, capsys):
    assert main(argv) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert message in err


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted = rocfront.BooleanCombiner().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    rocfront.save(fitted, "model.json")
    return "model.json"


@pytest.mark.parametrize("rate", ["7%", "0.07"])
def test_a_rate_may_be_a_percentage(rate, model, tmp_path, capsys):
    (tmp_path / "data.csv").write_text("x0,y\n0.5,0\n4.5,1\n")
    main(["evaluate", model, "data.csv", "--target", "y", "--max-fpr", rate, "--json"])
    assert json.loads(capsys.readouterr().out)["goal"]["max_fpr"] == 0.07


def export_to(write, model):
    """Run a command whose standard output calls `write`, and return its exit code."""
    stdout = io.StringIO()
    stdout.write = write
    with redirect_stdout(stdout):
        return main(["export", model])


@pytest.mark.parametrize(
    ("failure", "code", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (MemoryError(), 1, "Out of memory"),
        (rocfront.RocfrontError("Bad \x1b[2J name."), 1, "error: Bad \\x1b[2J name."),
        (OSError(28, "No space left on device"), 1, "No space left"),
    ],
)
def test_a_failure_is_one_line(failure, code, message, model, capsys):
    def fail(text):
        raise failure

    assert export_to(fail, model) == code
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.filterwarnings("always")
def test_a_warning_is_one_line_shown_once(model, capsys):
    def warn(text):
        for _ in range(2):
            warnings.warn("Mind\nthe gap.", stacklevel=1)

    assert export_to(warn, model) == 0
    assert capsys.readouterr().err == "warning: Mind the gap.\n"


@pytest.mark.parametrize("argv", [["--help"], ["predict", "model.json", "data.csv"]])
def test_a_broken_pipe_is_silent(argv, model, tmp_path):
    (tmp_path / "data.csv").write_text("x0\n1\n4\n")
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "rocfront", *argv]
    done = subprocess.run(command, cwd=tmp_path, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert done.stderr == ""
    assert done.returncode in (0, 141)


def test_every_option_of_the_reader_is_a_flag(capsys):
    main(["fit", "--help"])
    shown = capsys.readouterr().out
    assert [name for name in rocfront.read_table.__kwdefaults__ if f"--{name} " not in shown] == []
