"""The line that shows the running step."""

import sys

from rocfront.cli.terminal import Progress, print_message


def run_two_steps():
    with Progress("Reading") as progress:
        print_message("Oh")
        progress.start("Fitting")


def test_a_log_gets_only_the_messages(capsys):
    run_two_steps()
    assert capsys.readouterr() == ("", "Oh\n")


def test_a_terminal_shows_each_step_on_a_line_that_is_erased(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run_two_steps()
    shown = [part.strip(" ") for part in capsys.readouterr().err.split("\r")]
    assert [part for part in shown if part] == ["Reading ...", "Oh\n", "Reading ...", "Fitting ..."]
    assert shown[-1] == shown[-2] == ""
