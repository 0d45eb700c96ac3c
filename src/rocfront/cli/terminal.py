"""Terminal output: results go to stdout, and everything else to stderr.

File names, column names and labels come from the user's data, so control characters are escaped.
"""

import json
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import IO, Any, Self, TextIO

from rocfront.errors import RocfrontError
from rocfront.escaping import escape_controls, escape_line
from rocfront.messages import Notice, as_flag


class Progress:
    """A context that shows the running step on a terminal, and erases it afterwards."""

    def __init__(self, step: str) -> None:
        self._bar: Any = None
        # The import takes a tenth of a small prediction's time, which a script is spared.
        if has_terminal():
            from tqdm import tqdm

            self._bar = tqdm(desc=step, leave=False, bar_format="{desc} ...")

    def start(self, step: str) -> None:
        """Go on to the next step."""
        if self._bar is not None:
            self._bar.set_description_str(step)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def print_result(text: str = "") -> None:
    """Print a result to stdout."""
    _print(text, _stdout())


def print_json(document: Any) -> None:
    """Print a result to stdout as strict JSON."""
    print_result(json.dumps(document, indent=2, allow_nan=False))


def print_file(file: IO[bytes], end: str = "") -> None:
    """Print a file of UTF-8 to stdout: escaped on a terminal, and otherwise byte for byte."""
    file.seek(0)
    stdout = _stdout()
    is_text = stdout.isatty() or not hasattr(stdout, "buffer")
    blocks = iter(lambda: file.read(2**20) + file.readline(), b"")
    for block in chain(blocks, [end.encode()]):
        if is_text:
            _print(block.decode(), stdout, end="")
            continue
        # An unbuffered stream may write only part of what it is given.
        pending = memoryview(block)
        while pending:
            pending = pending[stdout.buffer.write(pending) :]
        stdout.buffer.flush()


def print_message(text: str) -> None:
    """Print progress, a warning or an error to stderr, unless that is closed."""
    if sys.stderr is not None:
        _print(text, sys.stderr)


def print_notices(notices: Iterable[Notice]) -> None:
    """Print each distinct note, and then each warning, to stderr."""
    lines = []
    for notice in sorted(notices, key=lambda notice: notice.is_warning):
        prefix = "warning" if notice.is_warning else "Note"
        lines.append(f"{prefix}: {escape_line(notice.text(as_flag))}")
    for line in dict.fromkeys(lines):
        print_message(line)


def _stdout() -> TextIO:
    if sys.stdout is None:
        raise RocfrontError("Cannot print the result: stdout is closed. Redirect it to a file.")
    return sys.stdout


def has_terminal() -> bool:
    """Return whether stderr is a terminal, and not a log."""
    return sys.stderr is not None and sys.stderr.isatty()


def _print(text: str, stream: TextIO, end: str = "\n") -> None:
    encoding = stream.encoding or "utf-8"
    printable = escape_controls(text).encode(encoding, "backslashreplace").decode(encoding)
    with _above_progress(stream):
        print(printable, end=end, file=stream, flush=True)


def _above_progress(stream: TextIO) -> AbstractContextManager[None]:
    """Erase the line of `Progress` while the block prints."""
    if not has_terminal():
        return nullcontext()
    from tqdm import tqdm

    return tqdm.external_write_mode(stream)
