"""Text for the terminal: results go to stdout, and everything else to stderr."""

import json
import re
import sys
from typing import Any, TextIO

# Control characters but the line feed, line separators, marks that reverse text, and surrogates.
_CONTROLS = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: object) -> str:
    """Return `text` with its control characters spelt out. Line feeds stay."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def inline(text: object) -> str:
    """Return `text` as one printable line."""
    return printable(text).replace("\n", "\\n")


def show(text: str = "") -> None:
    """Print a result."""
    _print(printable(text), sys.stdout)


def show_json(document: Any) -> None:
    """Print a result as strict JSON."""
    _print(json.dumps(document, indent=2, allow_nan=False), sys.stdout)


def note(text: str) -> None:
    """Print progress, a warning or an error."""
    _print(printable(text), sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
