"""Terminal output: results go to stdout, and everything else to stderr.

File names, column names and labels come from the user's data, so control characters are escaped.
"""

import json
import re
import sys
from typing import Any, TextIO

# C0 and C1 controls except the line feed, Unicode line separators, bidirectional controls, and
# lone surrogates.
_CONTROLS = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def escape_controls(text: object) -> str:
    """Return `text` with its control characters escaped, except line feeds."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def escape_line(text: object) -> str:
    """Return `text` with its control characters escaped, line feeds included."""
    return escape_controls(text).replace("\n", "\\n")


def print_result(text: str = "") -> None:
    """Print a result to stdout."""
    _print(escape_controls(text), sys.stdout)


def print_json(document: Any) -> None:
    """Print a result to stdout as strict JSON."""
    _print(json.dumps(document, indent=2, allow_nan=False), sys.stdout)


def print_csv(text: str) -> None:
    """Print CSV to stdout: escaped on a terminal, and otherwise the bytes that a file would get."""
    if sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"):
        print_result(text.removesuffix("\n"))
        return
    # An unbuffered stream may write only part of what it is given.
    pending = memoryview(text.encode())
    while pending:
        pending = pending[sys.stdout.buffer.write(pending) :]
    sys.stdout.buffer.flush()


def print_message(text: str) -> None:
    """Print progress, a warning or an error to stderr."""
    _print(escape_controls(text), sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
