"""Comparing the tables of two runs."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

TOLERANCE = 0.1
"""In points of percent. Tables with a column `value` hold shares, and get a hundredth of it."""

IDENTICAL, CLOSE, DIFFERENT = "identical", "within tolerance", "different"


class Comparison(NamedTuple):
    table: str
    outcome: str
    detail: str = ""


def read_tables(folder: Path) -> dict[str, str]:
    return {path.name: path.read_bytes().decode() for path in sorted(folder.glob("*.csv"))}


def compare_tables(expected: Mapping[str, str], found: Mapping[str, str]) -> list[Comparison]:
    """Say of each table whether it is identical, within tolerance, or different and where."""
    return [
        Comparison(name, *_compare(expected.get(name), found.get(name)))
        for name in sorted({*expected, *found})
    ]


def _compare(expected: str | None, found: str | None) -> tuple[str, str]:
    if expected is None or found is None:
        return DIFFERENT, "only one run has it"
    if expected == found:
        return IDENTICAL, ""
    old, new = (list(csv.reader(io.StringIO(text))) for text in (expected, found))
    if old[:1] != new[:1] or list(map(len, old)) != list(map(len, new)):
        return DIFFERENT, f"other rows or columns: {len(new)} lines, not {len(old)}"
    tolerance = TOLERANCE / 100 if "value" in old[0] else TOLERANCE
    gaps = [
        (_gap(before, after), line, column, before, after)
        for line, rows in enumerate(zip(old, new, strict=True), 1)
        for column, before, after in zip(old[0], *rows, strict=False)
        if before != after
    ]
    beyond = [gap for gap in gaps if not gap[0] <= tolerance]
    if not beyond:
        return CLOSE, f"the largest difference is {max([gap[0] for gap in gaps], default=0):.2g}"
    _, line, column, before, after = beyond[0]
    more = f", and {len(beyond) - 1} more" if len(beyond) > 1 else ""
    row = ", ".join(old[line - 1][:2])
    return DIFFERENT, f"line {line} ({row}), column {column}: {after}, not {before}{more}"


def _gap(before: str, after: str) -> float:
    try:
        return abs(float(before) - float(after))
    except ValueError:
        return float("inf")
