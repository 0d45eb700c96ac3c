"""Terminal output: results go to stdout, and everything else to stderr.

File names, column names and labels come from the user's data, so control characters are escaped.
"""

import json
import sys
import threading
from itertools import chain
from types import SimpleNamespace
from typing import IO, Any, TextIO

from rocfront.escaping import escape_controls
from rocfront.escaping import escape_line as escape_line

_status = SimpleNamespace(lock=threading.RLock(), width=0)


def print_result(text: str = "") -> None:
    """Print a result to stdout."""
    _print(escape_controls(text), sys.stdout)


def print_json(document: Any) -> None:
    """Print a result to stdout as strict JSON."""
    _print(json.dumps(document, indent=2, allow_nan=False), sys.stdout)


def print_file(file: IO[bytes], end: str = "") -> None:
    """Print a file of UTF-8 to stdout: escaped on a terminal, and otherwise byte for byte."""
    file.seek(0)
    is_text = sys.stdout.isatty() or not hasattr(sys.stdout, "buffer")
    for block in chain(iter(lambda: file.read(2**20) + file.readline(), b""), [end.encode()]):
        if is_text:
            _print(escape_controls(block.decode()), sys.stdout, end="")
            continue
        # An unbuffered stream may write only part of what it is given.
        pending = memoryview(block)
        while pending:
            pending = pending[sys.stdout.buffer.write(pending) :]
        sys.stdout.buffer.flush()


def print_message(text: str) -> None:
    """Print progress, a warning or an error to stderr."""
    _print(escape_controls(text), sys.stderr)


def print_status(text: str) -> None:
    """Show a line on the terminal's stderr until the next output, or with no text erase it."""
    with _status.lock:
        if text or _status.width:
            print(text.ljust(_status.width), end="\r", file=sys.stderr, flush=True)
        _status.width = len(text)


def _print(text: str, stream: TextIO, end: str = "\n") -> None:
    encoding = stream.encoding or "utf-8"
    printable = text.encode(encoding, "backslashreplace").decode(encoding)
    with _status.lock:
        print_status("")
        print(printable, end=end, file=stream, flush=True)
