"""``--report``: the model card of ``rocfront fit`` and ``rocfront evaluate``."""

import argparse
import os
from collections.abc import Callable

from rocfront.cli.output_path import check_output_path
from rocfront.cli.terminal import Progress, print_message
from rocfront.errors import RocfrontError
from rocfront.escaping import escape_line
from rocfront.files import expanded, write_file


def add_report_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report",
        metavar="FILE.html",
        help="also write a model card: one page for a reviewer, with no row of the data",
    )


def check_report_path(arguments: argparse.Namespace, *inputs: str) -> None:
    """Refuse a card that cannot be written, or that would replace an input or the saved model."""
    if (path := arguments.report) is None:
        return
    if not path.lower().endswith((".html", ".htm")):
        arguments.parser.error(
            f"--report writes a web page, and {path!r} does not end in .html: "
            "give a name such as card.html"
        )
    check_output_path(path, *inputs, kind="model card", flag="--report")
    # Neither file need exist yet, and many file systems ignore case.
    if arguments.output and _identity(path) == _identity(arguments.output):
        arguments.parser.error("--report and -o name the same file: give each its own")


def write_report(path: str, render: Callable[[], str], saved: str | None) -> None:
    """Write the card that `render` returns. Call this last, after the model is `saved`."""
    kept = "The results are complete" + (f", and {escape_line(saved)} is saved" if saved else "")
    try:
        with Progress("Drawing the model card"):
            write_file(path, render())
    except RocfrontError as error:
        raise RocfrontError(f"{error} {kept}.") from error
    except Exception as error:
        raise RocfrontError(
            f"Cannot draw {escape_line(path)}: {escape_line(repr(error))}. {kept}. "
            "Leave out --report to go on without the card."
        ) from error
    print_message(f"Wrote the model card {escape_line(path)}.")


def _identity(path: str) -> str:
    return os.path.realpath(expanded(path)).casefold()
