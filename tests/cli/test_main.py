"""What all commands share: help, usage errors, exit codes and error messages."""

import os
import subprocess
import sys
import warnings

import pytest

import rocfront
from rocfront.cli import fit
from rocfront.cli.main import main
from rocfront.cli.options import rate
from rocfront.schema.options import ReadOptions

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


def test_a_rate_may_be_a_percentage():
    assert rate("7%") == rate("0.07") == 0.07


@pytest.mark.parametrize(
    ("failure", "code", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (MemoryError(), 1, "Out of memory"),
        (rocfront.RocfrontError("Bad \x1b[2J name."), 1, "error: Bad \\x1b[2J name."),
        (OSError(28, "No space left on device"), 1, "No space left"),
    ],
)
def test_a_failure_is_one_line(failure, code, message, monkeypatch, capsys):
    def fail(arguments):
        raise failure

    monkeypatch.setattr(fit, "run", fail)
    assert main(FIT) == code
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.filterwarnings("always")
def test_a_warning_is_one_line_shown_once(monkeypatch, capsys):
    def warn(arguments):
        for _ in range(2):
            warnings.warn("Mind\nthe gap.", stacklevel=1)
        return 0

    monkeypatch.setattr(fit, "run", warn)
    assert main(FIT) == 0
    assert capsys.readouterr().err == "warning: Mind the gap.\n"


@pytest.mark.parametrize("argv", [["--help"], ["predict", "model.json", "data.csv"]])
def test_a_broken_pipe_is_silent(argv, tmp_path):
    (tmp_path / "data.csv").write_text("x0\n1\n4\n")
    model = rocfront.BooleanCombiner().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    rocfront.save(model, tmp_path / "model.json")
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
    assert [name for name in vars(ReadOptions()) if f"--{name} " not in shown] == []
