"""The ``rocfront`` command: its subcommands, its exit codes, and how failures are shown.

A subcommand is a module in `COMMANDS`. Its ``add_parser(subparsers)`` adds one parser, and its
``run(arguments)`` returns the exit code. It imports what is slow inside `run`, so that help is
instant. ``arguments.parser`` is its own parser, whose `error` method reports a wrong usage.
"""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any, NoReturn

from rocfront import __version__
from rocfront.cli import fit, predict, run, verify
from rocfront.cli.terminal import inline, note
from rocfront.errors import RocfrontError

COMMANDS: tuple[ModuleType, ...] = (run, fit, predict, verify)

BAD_INPUT, USAGE, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141

_EXAMPLES = """\
examples:
  rocfront fit loans.csv --target default --max-fpr 0.05 -o model.json
  rocfront predict model.json applications.csv -o decisions.csv
  rocfront run loans.csv --target default

'rocfront COMMAND --help' describes a command.
exit codes: 0 done, 1 bad input, 2 wrong usage, 130 interrupted"""


class _Parser(argparse.ArgumentParser):
    """A parser that takes no abbreviations, and keeps the layout of its examples."""

    def __init__(self, **settings: Any) -> None:
        settings.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        settings["allow_abbrev"] = False
        super().__init__(**settings)

    def error(self, message: str) -> NoReturn:
        note(f"{self.prog}: error: {inline(message)}\nSee '{self.prog} --help'.")
        raise SystemExit(USAGE)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    try:
        code = _reporting_failures(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        # Python flushes the streams again as it exits, and would complain then.
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                _discard_if_closed(stream)
        return CLOSED_PIPE


def _reporting_failures(argv: list[str]) -> int:
    try:
        arguments = _parse(argv)
        with warnings.catch_warnings():
            warnings.showwarning = _PlainWarnings()
            return arguments.module.run(arguments)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            note(stop.code)
            return BAD_INPUT
        return stop.code or 0
    except KeyboardInterrupt:
        note("rocfront: interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        raise
    except MemoryError:
        message = "Out of memory. Use fewer rows or columns, or a machine with more memory."
    except RocfrontError as error:
        if isinstance(error.__cause__, BrokenPipeError):
            raise error.__cause__ from None
        message = str(error)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{error.strerror or error}."
    note(f"rocfront: error: {message}")
    return BAD_INPUT


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="rocfront",
        description="Build classifiers in ROC space: the most detections for a budget of false "
        "alarms.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"rocfront {__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for module in COMMANDS:
        module.add_parser(subparsers)
        added = list(subparsers.choices.values())[-1]
        added.set_defaults(module=module, parser=added)
    if not argv:
        parser.print_help(sys.stderr)
        raise SystemExit(USAGE)
    passed_on: list[str] = []
    if argv[0] == "run":
        ours, passed_on = run.split(argv[1:])
        argv = ["run", *ours]
    arguments, unknown = parser.parse_known_args(argv)
    if unknown:
        getattr(arguments, "parser", parser).error(f"unrecognized arguments: {' '.join(unknown)}")
    if arguments.command is None:
        parser.error("name a command")
    arguments.passed_on = passed_on
    return arguments


class _PlainWarnings:
    """Shows each warning once, as one line."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def __call__(self, message: Warning | str, *origin: Any, **more: Any) -> None:
        text = " ".join(str(message).split())
        if text not in self._shown:
            self._shown.add(text)
            note(f"warning: {text}")


def _discard_if_closed(stream: Any) -> None:
    try:
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
