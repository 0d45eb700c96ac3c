"""The ``rocfront`` command: dispatch to a subcommand, error reporting and exit codes.

A subcommand is a module in `COMMANDS`. Its ``add_parser(subparsers)`` adds one parser, and its
``run(arguments)`` returns the exit code. It imports the numerical libraries inside `run`, so that
help is instant. ``arguments.parser`` is its own parser, whose `error` method reports a usage error.
"""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any, NoReturn, TextIO

from rocfront import __version__
from rocfront.cli import evaluate, export, fit, predict, run, verify
from rocfront.cli.options import StoreOnce
from rocfront.cli.terminal import print_message
from rocfront.errors import RocfrontError
from rocfront.escaping import escape_line
from rocfront.messages import as_flag, warning_text

COMMANDS: tuple[ModuleType, ...] = (run, fit, predict, evaluate, export, verify)

BAD_INPUT, USAGE, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141

_EXAMPLES = """\
examples:
  rocfront fit loans.csv --target default --max-fpr 0.05 -o model.json
  rocfront predict model.json applications.csv -o decisions.csv
  rocfront export rule.json --to sql --dialect postgres
  rocfront evaluate model.json next-month.csv
  rocfront run loans.csv --target default

'rocfront COMMAND --help' describes a command.
exit codes: 0 done, 1 bad input, 2 wrong usage, 130 interrupted;
  evaluate also 3 to 6 for its findings"""


class _Parser(argparse.ArgumentParser):
    """A parser that accepts no abbreviated flags, and keeps the line breaks of its examples."""

    def __init__(self, **settings: Any) -> None:
        settings.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        settings["allow_abbrev"] = False
        super().__init__(**settings)
        self.register("action", None, StoreOnce)

    def error(self, message: str) -> NoReturn:
        print_message(f"{self.prog}: error: {escape_line(message)}\nSee '{self.prog} --help'.")
        raise SystemExit(USAGE)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except BrokenPipeError:
        return BROKEN_PIPE
    finally:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            _flush_or_discard(stream)


def _dispatch(argv: list[str]) -> int:
    """Run a command, and turn each expected exception into a message and an exit code."""
    try:
        arguments = _parse(argv)
        with warnings.catch_warnings():
            warnings.showwarning = _WarningPrinter()
            return arguments.module.run(arguments)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print_message(stop.code)
            return BAD_INPUT
        return stop.code or 0
    except KeyboardInterrupt:
        print_message("rocfront: interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        raise
    except MemoryError:
        message = "Out of memory. Use fewer rows or columns, or a machine with more memory."
    except RocfrontError as error:
        if isinstance(error.__cause__, BrokenPipeError):
            raise error.__cause__ from None
        message = error.message.text(as_flag)
    except OSError as error:
        prefix = f"{error.filename}: " if error.filename else ""
        message = f"{prefix}{error.strerror or error}."
    print_message(f"rocfront: error: {message}")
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


class _WarningPrinter:
    """A `warnings.showwarning` that prints each distinct warning once, on one line."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def __call__(self, message: Warning | str, *origin: Any, **more: Any) -> None:
        text = " ".join(warning_text(message, as_flag).split())
        if text not in self._shown:
            self._shown.add(text)
            print_message(f"warning: {text}")


def _flush_or_discard(stream: TextIO) -> None:
    """Discard what a stream cannot write. Python would fail to flush it again at exit."""
    try:
        stream.flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
