"""The line that shows the running step."""

import sys

import pytest
from shortcuts import without_standard_baselines

from rocfront.cli.main import main

ANNOUNCEMENT = "Fitting the combiner once to keep, and 2 times to validate.\n\n"


@pytest.fixture
def fit(save, tmp_path, capsys):
    """Return what a fit prints to stdout and to stderr."""
    table = save("x,y\n" + "".join(f"{n}.5,{n % 2}\n" for n in range(20)))

    def run():
        flags = ["--model", "combiner", "--folds", "2", "-o", str(tmp_path / "m.json")]
        with without_standard_baselines():
            assert main(["fit", str(table), *flags]) == 0
        return capsys.readouterr()

    return run


def test_a_log_gets_only_the_messages(fit):
    out, err = fit()
    assert ANNOUNCEMENT in err
    assert "\r" not in out + err and " ..." not in out + err


def test_a_terminal_shows_each_step_on_a_line_that_is_erased(fit, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    parts = [part.strip(" ") for part in fit().err.split("\r")]
    shown = [part for part in parts if part]
    assert shown[0] == "Reading the table ..."
    step = "Drawing the folds ..."
    assert shown[2:6] == [step, ANNOUNCEMENT, step, "Waiting for fit 1 of 3 ..."]
    last = parts.index("Saving the model ...")
    assert parts[last + 1 : last + 3] == ["", ""]
