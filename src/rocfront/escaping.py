"""Keeping users' text inert in a terminal, a browser, an XML parser and a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

# C0 and C1 controls except the line feed, Unicode line separators, bidirectional controls, lone
# surrogates, and the two noncharacters that XML forbids.
_CONTROLS = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|[+-]")


def escape_controls(text: object) -> str:
    """Return `text` with its control characters escaped, except line feeds."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def escape_line(text: object) -> str:
    """Return `text` with its control characters escaped, line feeds included."""
    return escape_controls(text).replace("\n", "\\n")


def csv_text(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    lines: list[str] = []
    # The writer quotes only the line breaks that it ends lines with, so it is given both.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerow(map(escape_formula, header))
    writer.writerows(map(escape_formula, row) for row in rows)
    return "".join(f"{line[:-2]}\n" for line in lines)


def escape_formula(cell: object) -> object:
    """Return a cell with a leading apostrophe if a spreadsheet would run it as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not _NUMBER.fullmatch(str(cell).strip()) else cell
