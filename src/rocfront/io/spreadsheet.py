"""CSV output in which text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|[+-]")


def csv_text(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    lines: list[str] = []
    # The writer quotes only the line breaks that it ends lines with, so it is given both.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return "".join(f"{line[:-2]}\n" for line in lines)


def _inert(cell: object) -> object:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky and not _NUMBER.fullmatch(str(cell).strip()) else cell
